//! The standard InChI and its key, from IUPAC's library.
//!
//! The entry points that are used here neither end the process nor print: their messages come back as text. Their
//! only shared state is a few constants that they fill in on first use, so after one first call any number of threads
//! may call them.

use std::ffi::{CStr, CString, c_char};
use std::sync::Once;

use hassedb_graph::Monitor;
use inchi_sys as library;

use crate::descriptors::Site;
use crate::element::numbers::{BR, CL, I, O};
use crate::error::{Result, invalid};
use crate::stereo::{Centre, HYDROGEN, Plane, Shape};
use crate::{Atom, Element, Molecule, Order};

/// The limits of the standard: on atoms, on the bonds and hydrogens of one, and on its charge.
const MAX_ATOMS: usize = 1023;
const MAX_CONNECTIONS: i32 = library::MAXVAL as i32;
const MAX_CHARGE: u8 = 20;
/// The library cannot be interrupted, so it gets a time limit, which doubles for as long as the statement may go on.
const FIRST_MILLISECONDS: u64 = 250;

impl Molecule {
    /// `None` where the standard defines none: for no atoms, a placeholder, a fragment of an aromatic ring, and
    /// beyond its limits.
    pub fn inchi(&self, monitor: &Monitor) -> Result<Option<String>> {
        static FIRST_CALL: Once = Once::new();
        FIRST_CALL
            .call_once(|| _ = Self::from_smiles("C[Hg]Cl").and_then(|it| it.identify(FIRST_MILLISECONDS)));

        if !self.has_inchi() {
            return Ok(None);
        }
        let mut molecule = self.kekulized()?;
        if molecule.atoms.iter().any(|atom| atom.aromatic) {
            return Ok(None);
        }
        molecule.join_halogen_oxides();
        let mut milliseconds = FIRST_MILLISECONDS;
        loop {
            if let Some(text) = molecule.identify(milliseconds)? {
                return Ok(Some(text));
            }
            monitor.check().map_err(hassedb_containment::Error::from)?;
            milliseconds *= 2;
        }
    }

    /// The 27 characters that are hashed from [`Self::inchi`].
    pub fn inchi_key(&self, monitor: &Monitor) -> Result<Option<String>> {
        let Some(text) = self.inchi(monitor)? else { return Ok(None) };
        let text = CString::new(text).map_err(invalid)?;
        let mut key = [0_u8; 28];
        // SAFETY: the text ends with a zero, and the key has room for its 27 characters and a zero.
        let status = unsafe { library::GetStdINCHIKeyFromStdINCHI(text.as_ptr(), key.as_mut_ptr().cast()) };
        if status != 0 {
            return Err(invalid(format!(
                "the InChI library could not make a key, and gave the code {status}"
            )));
        }
        Ok(Some(String::from_utf8_lossy(&key[..27]).into_owned()))
    }

    fn has_inchi(&self) -> bool {
        let fits = |position: u32| {
            let atom = self.atom(position);
            let shift = (i32::from(atom.isotope) - atom.element.usual_mass()).unsigned_abs();
            atom.element != Element::PLACEHOLDER
                && self.connections(position) <= MAX_CONNECTIONS
                && atom.charge.unsigned_abs() <= MAX_CHARGE
                && (atom.isotope == 0 || atom.isotope > 0 && shift < library::ISOTOPIC_SHIFT_MAX)
        };
        (1..=MAX_ATOMS).contains(&self.atoms.len()) && self.positions().all(fits)
    }

    /// Gives a perchlorate and its like their double bonds back. The library reads separated charges there as
    /// another structure.
    fn join_halogen_oxides(&mut self) {
        for atom in self.positions() {
            let site = Site::new(self, atom);
            if !matches!(site.number(), CL | BR | I) || site.neighbors().any(|other| other.number() != O) {
                continue;
            }
            let oxides = site.across(Order::Single).filter(|other| other.charge == -1 && other.degree() == 1);
            let oxides = oxides.filter_map(|oxide| self.arm_to(atom, oxide.position).copied());
            for arm in oxides.take(site.charge.max(0) as usize).collect::<Vec<_>>() {
                self.bonds[arm.bond as usize].order = Order::Double;
                self.atoms[arm.atom as usize].charge = 0;
                self.atoms[atom as usize].charge -= 1;
            }
        }
    }

    /// Calls the library on a molecule that is within its limits and has no aromatic bond. `None` if time ran out.
    fn identify(&self, milliseconds: u64) -> Result<Option<String>> {
        let mut atoms: Vec<_> = self.atoms.iter().map(unbonded).collect();
        for bond in &self.bonds {
            let order = match bond.order {
                Order::Zero => continue,
                Order::Double => library::INCHI_BOND_TYPE_DOUBLE,
                Order::Triple | Order::Quadruple => library::INCHI_BOND_TYPE_TRIPLE,
                _ => library::INCHI_BOND_TYPE_SINGLE,
            };
            let [low, high] = bond.sorted_ends();
            let atom = &mut atoms[low as usize];
            atom.neighbor[atom.num_bonds as usize] = high as i16;
            atom.bond_type[atom.num_bonds as usize] = order as i8;
            atom.num_bonds += 1;
        }
        let doubles = self.planes.iter().filter(|plane| !self.is_axis(plane)).map(double_bond);
        let mut parities: Vec<_> = self.centres.iter().filter_map(tetrahedron).chain(doubles).collect();
        let prefix = if cfg!(windows) { '/' } else { '-' };
        let mut options = format!("{prefix}AuxNone {prefix}WM{milliseconds}\0").into_bytes();
        let mut input = library::inchi_Input {
            atom: atoms.as_mut_ptr(),
            stereo0D: parities.as_mut_ptr(),
            szOptions: options.as_mut_ptr().cast(),
            num_atoms: atoms.len() as i16,
            num_stereo0D: parities.len() as i16,
        };

        let mut output = library::inchi_Output::default();
        // SAFETY: the input points to vectors of the lengths that it states, whose numbers are those of its atoms.
        // Each text of the output is null or ends with a zero, and is copied before it is freed.
        let (status, [text, message]) = unsafe {
            let status = library::GetINCHI(&mut input, &mut output);
            let copy = |text: *mut c_char| {
                if text.is_null() {
                    String::new()
                } else {
                    CStr::from_ptr(text).to_string_lossy().into_owned()
                }
            };
            let texts = [output.szInChI, output.szMessage].map(copy);
            library::FreeINCHI(&mut output);
            (status, texts)
        };
        match status {
            library::inchi_Ret_OKAY | library::inchi_Ret_WARNING if !text.is_empty() => Ok(Some(text)),
            _ if message.contains("Time limit") => Ok(None),
            _ => Err(invalid(format!("the InChI library refuses it: {message}"))),
        }
    }
}

fn unbonded(atom: &Atom) -> library::inchi_Atom {
    let mut elname = [0; library::ATOM_EL_LEN as usize];
    for (place, letter) in elname.iter_mut().zip(atom.element.symbol().bytes()) {
        *place = letter as c_char;
    }
    library::inchi_Atom {
        elname,
        num_iso_H: [atom.hydrogens as i8, 0, 0, 0],
        isotopic_mass: atom.isotope,
        charge: atom.charge,
        ..Default::default()
    }
}

/// The centre itself stands for its hydrogen or its lone pair, and comes first.
fn tetrahedron(centre: &Centre) -> Option<library::inchi_Stereo0D> {
    let is_drawn = |turn: &[u32; 6]| turn[1..4].iter().all(|&ligand| ligand < HYDROGEN);
    let turn = centre.turns().find(is_drawn).filter(|_| centre.shape == Shape::Tetrahedron)?;
    Some(library::inchi_Stereo0D {
        neighbor: std::array::from_fn(|at| if turn[at] < HYDROGEN { turn[at] } else { centre.atom } as i16),
        central_atom: centre.atom as i16,
        type_: library::INCHI_StereoType_Tetrahedral as i8,
        // From the first ligand, the others run anticlockwise.
        parity: library::INCHI_PARITY_ODD as i8,
    })
}

fn double_bond(plane: &Plane) -> library::inchi_Stereo0D {
    library::inchi_Stereo0D {
        neighbor: [plane.references[0], plane.ends[0], plane.ends[1], plane.references[1]]
            .map(|it| it as i16),
        central_atom: library::NO_ATOM as i16,
        type_: library::INCHI_StereoType_DoubleBond as i8,
        parity: if plane.cis { library::INCHI_PARITY_ODD } else { library::INCHI_PARITY_EVEN } as i8,
    }
}
