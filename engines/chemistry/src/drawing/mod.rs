//! A structure as a molfile or a CXSMILES gives it, before it is known to be a molecule or a query.

mod query;

use std::collections::{BTreeMap, BTreeSet};

use hassedb_graph::Monitor;

pub(crate) use self::query::{Demand, generic_atom};
use crate::error::{Result, invalid};
use crate::molecule::repeated_pair;
use crate::perception::hydrogens::fold;
use crate::stereo::{Centre, Group, Plane, Shape};
use crate::{Atom, Bond, Element, Molecule, Order, Wedge};

/// How a bond is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Stroke {
    #[default]
    Plain,
    Up,
    Down,
    /// Wavy or crossed: the configuration is unknown.
    Either,
}

/// A bond as it is drawn. A wedge starts at the first end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub bond: Bond,
    pub stroke: Stroke,
    /// The SMARTS of a query bond that allows several orders.
    pub orders: Option<&'static str>,
    /// Whether a query bond must be in a ring, or must not.
    pub in_ring: Option<bool>,
}

impl From<Bond> for Line {
    fn from(bond: Bond) -> Self {
        Self { bond, stroke: Stroke::Plain, orders: None, in_ring: None }
    }
}

/// Atoms and bonds as they were drawn, with any query features.
#[derive(Debug, Default)]
pub struct Drawing {
    pub(crate) atoms: Vec<Atom>,
    pub(crate) lines: Vec<Line>,
    /// Of every atom, or of none.
    pub(crate) coordinates: Vec<[f64; 3]>,
    /// Each atom whose valence is stated, with that.
    pub(crate) valences: Vec<(u32, i32)>,
    /// By atom, its query features.
    pub(crate) demands: BTreeMap<u32, Vec<Demand>>,
    pub(crate) groups: BTreeMap<u32, Group>,
    /// The marks of a SMILES.
    pub(crate) centres: Vec<Centre>,
    /// The same. Without them, double bonds have the geometry that the coordinates show.
    pub(crate) planes: Option<Vec<Plane>>,
    /// The chiral flag of a molfile.
    pub is_chiral: bool,
}

/// Why a record with an S-group of some kind is not read.
pub(crate) fn no_structure(what: &str) -> crate::Error {
    invalid(format!("it has {what}, and so is not one definite structure"))
}

impl Molecule {
    /// The neighbours that alone tell the geometry of a double bond at an atom other than carbon.
    fn pinned_hydrogens(&self) -> Vec<u32> {
        let sides =
            self.planes.iter().flat_map(|plane| [0, 1].map(|end| [plane.ends[end], plane.references[end]]));
        self.lone_substituents(sides.filter(|&[end, _]| self.atom(end).element != Element::C))
    }
}

impl Drawing {
    /// Whether an atom or a bond has a query feature.
    pub fn is_query(&self) -> bool {
        !self.demands.is_empty() || self.lines.iter().any(|it| it.orders.is_some() || it.in_ring.is_some())
    }

    pub(crate) fn demand(&mut self, atom: u32, demand: Demand) {
        self.demands.entry(atom).or_default().push(demand);
    }

    /// The molecule that it shows, unless it is a query.
    pub fn to_molecule(&self, monitor: &Monitor) -> Result<Molecule> {
        let mut molecule = self.perceived()?;
        molecule.drop_idle_stereo(monitor)?;
        let pinned = molecule.pinned_hydrogens();
        Ok(fold(molecule, &pinned))
    }

    /// The same, with the marks that make no difference.
    pub(crate) fn perceived(&self) -> Result<Molecule> {
        if self.is_query() {
            return Err(invalid(
                "it has query features, so it is a pattern; import it with `as: 'patterns'`",
            ));
        }
        let molecule = self.as_drawn()?;
        let pinned = molecule.pinned_hydrogens();
        molecule.perceive(&pinned)
    }

    /// Its atoms, bonds and stereo marks, before perception.
    fn as_drawn(&self) -> Result<Molecule> {
        let bonds = self.lines.iter().map(|line| line.bond);
        if let Some([a, b]) = repeated_pair(bonds.clone().map(|bond| bond.ends)) {
            return Err(invalid(format!("atoms {} and {} are bonded twice", a + 1, b + 1)));
        }
        let mut molecule = Molecule::new(self.atoms.clone(), bonds.collect());
        for &(atom, valence) in self.valences.iter().filter(|it| self.atoms[it.0 as usize].unfilled.is_some())
        {
            let hydrogens = (valence - molecule.valence_with(atom, 0)).clamp(0, 15) as u8;
            molecule.atoms[atom as usize] = Atom { hydrogens, unfilled: None, ..*molecule.atom(atom) };
        }
        if self.coordinates.iter().flatten().any(|&part| part != 0.0) {
            molecule.coordinates.clone_from(&self.coordinates);
        }
        let mut wedges = BTreeMap::<u32, Vec<Wedge>>::new();
        for &Line { bond, stroke, .. } in self.lines.iter().filter(|line| !line.bond.order.is_multiple()) {
            if matches!(stroke, Stroke::Up | Stroke::Down) {
                wedges
                    .entry(bond.ends[0])
                    .or_default()
                    .push(Wedge { ends: bond.ends, up: stroke == Stroke::Up });
            }
        }
        molecule.centres = self.centres_of(&molecule, &wedges);
        molecule.planes = self.planes_of(&molecule, &wedges);
        Ok(molecule)
    }

    fn centres_of(&self, molecule: &Molecule, wedges: &BTreeMap<u32, Vec<Wedge>>) -> Vec<Centre> {
        let mut centres = Vec::new();
        if molecule.is_spatial() {
            centres.extend(molecule.positions().filter_map(|atom| molecule.centre_in_space(atom)));
        } else if !molecule.coordinates.is_empty() {
            centres.extend(wedges.iter().filter_map(|(&atom, wedges)| molecule.centre_shown(atom, wedges)));
        }
        centres.retain(|shown| self.centres.iter().all(|marked| marked.atom != shown.atom));
        centres.extend(&self.centres);
        for line in self.lines.iter().filter(|it| it.stroke == Stroke::Either && !it.bond.order.is_multiple())
        {
            centres.retain(|centre| centre.atom != line.bond.ends[0]);
        }
        for centre in centres.iter_mut().filter(|centre| centre.shape == Shape::Tetrahedron) {
            centre.group = self.groups.get(&centre.atom).copied().unwrap_or_default();
        }
        centres
    }

    fn planes_of(&self, molecule: &Molecule, wedges: &BTreeMap<u32, Vec<Wedge>>) -> Vec<Plane> {
        let (mut crossed, mut is_wavy) = (foldhash::HashSet::default(), vec![false; self.atoms.len()]);
        for Line { bond, .. } in self.lines.iter().filter(|line| line.stroke == Stroke::Either) {
            if bond.order.is_multiple() {
                crossed.insert(bond.sorted_ends());
            } else {
                bond.ends.iter().for_each(|&end| is_wavy[end as usize] = true);
            }
        }
        let mut planes = match &self.planes {
            Some(planes) => planes.clone(),
            None => molecule.planes_shown(),
        };
        let axes: BTreeSet<_> =
            wedges.values().flatten().flat_map(|wedge| molecule.axes_beside(wedge)).collect();
        for ends in axes {
            let wedges: Vec<_> = ends.iter().filter_map(|end| wedges.get(end)).flatten().copied().collect();
            let read =
                if molecule.coordinates.is_empty() { Molecule::axis_told } else { Molecule::axis_shown };
            let group = ends.iter().find_map(|end| self.groups.get(end)).copied().unwrap_or_default();
            planes.extend(read(molecule, ends, &wedges).map(|axis| Plane { group, ..axis }));
        }
        planes.retain(|it| !crossed.contains(&it.ends) && !it.ends.iter().any(|&end| is_wavy[end as usize]));
        planes
    }

    /// Makes a bond dative, from one of its ends.
    pub(crate) fn donate(&mut self, line: usize, donor: u32) {
        let [a, b] = self.lines[line].bond.ends;
        self.lines[line] = Bond { ends: [donor, a ^ b ^ donor], order: Order::Dative }.into();
    }
}
