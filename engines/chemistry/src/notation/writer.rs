//! Writes SMILES, depth first from the lowest atom of each part. The text depends on the numbering alone.

use std::fmt::Write;

use super::chain::{Written, planes};
use crate::molecule::Arm;
use crate::perception::rings::Rings;
use crate::stereo::Plane;
use crate::{Element, Molecule, Order};

/// A molecule as SMILES.
#[derive(Clone, Debug)]
pub struct Spelling {
    /// The text, with a CXSMILES block if it has stereo groups, axes or bonds of order zero.
    pub text: String,
    /// The atoms in the order of the text.
    pub atoms: Vec<u32>,
    /// False if slopes cannot tell just the geometries that are known, as when a double bond of unknown
    /// geometry is conjugated on both sides.
    pub is_faithful: bool,
}

/// An atom's place in the spanning forest.
#[derive(Clone, Default)]
struct Branching {
    parent: Option<Arm>,
    closures: Vec<Arm>,
    children: Vec<u32>,
}

enum Task {
    Atom(u32),
    Text(char),
}

/// What a SMARTS writes for each atom, in its brackets, and for each bond that is more than an order.
pub(crate) struct Symbols {
    pub atoms: Vec<String>,
    pub bonds: Vec<Option<String>>,
}

struct Writer<'a> {
    molecule: &'a Molecule,
    symbols: Option<&'a Symbols>,
    /// The bonds so far, each ring closure where it closes.
    bonds: Vec<u32>,
    /// By bond, its lower end if it has a slope.
    slopes: Vec<Option<u32>>,
    /// By ring number from 1, the bond that it stands for.
    open: Vec<Option<u32>>,
    text: String,
}

impl Molecule {
    /// The molecule as SMILES.
    pub fn to_smiles(&self) -> Spelling {
        self.spelled(None)
    }

    /// The same, or a SMARTS with these symbols.
    pub(crate) fn spelled(&self, symbols: Option<&Symbols>) -> Spelling {
        let (forest, atoms) = self.spanning_forest();
        let mut writer = Writer {
            molecule: self,
            symbols,
            bonds: Vec::with_capacity(self.bonds.len()),
            slopes: self.slopes(),
            open: Vec::new(),
            text: String::new(),
        };
        for &root in atoms.iter().filter(|&&atom| forest[atom as usize].parent.is_none()) {
            let mut tasks = vec![Task::Atom(root)];
            tasks.extend((!writer.text.is_empty()).then_some(Task::Text('.')));
            while let Some(task) = tasks.pop() {
                match task {
                    Task::Text(letter) => writer.text.push(letter),
                    Task::Atom(atom) => {
                        writer.step(atom, &forest[atom as usize]);
                        let mut children =
                            forest[atom as usize].children.iter().rev().map(|&it| Task::Atom(it));
                        tasks.extend(children.next());
                        tasks.extend(children.flat_map(|child| [Task::Text(')'), child, Task::Text('(')]));
                    }
                }
            }
        }
        if symbols.is_none() {
            writer.text += &self.extensions(&atoms, &writer.bonds);
        }
        Spelling { is_faithful: self.is_told_by(&writer.slopes), text: writer.text, atoms }
    }

    fn spanning_forest(&self) -> (Vec<Branching>, Vec<u32>) {
        let mut forest = vec![Branching::default(); self.atoms.len()];
        let (mut seen, mut order) = (vec![false; self.atoms.len()], Vec::with_capacity(self.atoms.len()));
        let mut stack: Vec<(u32, Option<Arm>)> = self.positions().rev().map(|root| (root, None)).collect();
        while let Some((atom, parent)) = stack.pop() {
            if std::mem::replace(&mut seen[atom as usize], true) {
                continue;
            }
            order.push(atom);
            forest[atom as usize].parent = parent;
            parent.inspect(|parent| forest[parent.atom as usize].children.push(atom));
            for arm in self.arms(atom).iter().rev().filter(|arm| parent.is_none_or(|it| it.bond != arm.bond))
            {
                let back = Arm { atom, bond: arm.bond };
                if seen[arm.atom as usize] {
                    forest[atom as usize].closures.push(*arm);
                    forest[arm.atom as usize].closures.push(back);
                } else {
                    stack.push((arm.atom, Some(back)));
                }
            }
        }
        (forest, order)
    }

    /// Chooses a bond to slope at each end of each known double bond, and makes the slopes agree.
    fn slopes(&self) -> Vec<Option<u32>> {
        let planes: Vec<_> = self.planes.iter().filter(|plane| !self.is_axis(plane)).collect();
        let mut plane_at = vec![None; if planes.is_empty() { 0 } else { self.atoms.len() }];
        planes
            .iter()
            .for_each(|&plane| plane.ends.iter().for_each(|&end| plane_at[end as usize] = Some(plane)));
        let mut chosen = vec![false; self.bonds.len()];
        for end in planes.iter().flat_map(|plane| plane.ends) {
            let may_slope = |arm: &&Arm| matches!(self.order(arm), Order::Single | Order::Aromatic);
            let misleads = |arm: &Arm| {
                plane_at[arm.atom as usize].is_none()
                    && self.arms(arm.atom).iter().any(|it| self.order(it) == Order::Double)
            };
            let best = self
                .arms(end)
                .iter()
                .filter(may_slope)
                .min_by_key(|arm| (!chosen[arm.bond as usize], misleads(arm)));
            best.inspect(|arm| chosen[arm.bond as usize] = true);
        }

        let mut slopes = vec![None; self.bonds.len()];
        let mut waiting: Vec<&Plane> = planes.into_iter().rev().collect();
        while let Some(plane) = waiting.pop() {
            // Each chosen bond, and whether its far atom is on the side of the first reference.
            let around = || {
                let arms =
                    (0..2).flat_map(|side| self.arms(plane.ends[side]).iter().map(move |arm| (side, arm)));
                arms.filter(|(_, arm)| chosen[arm.bond as usize]).map(|(side, arm)| {
                    (plane.ends[side], arm, (arm.atom == plane.references[side]) == (side == 0 || plane.cis))
                })
            };
            let settled =
                around().find_map(|(end, arm, beside)| Some((slopes[arm.bond as usize]? == end) == beside));
            for (end, arm, beside) in around() {
                if slopes[arm.bond as usize].is_none() {
                    slopes[arm.bond as usize] =
                        Some(if beside == settled.unwrap_or(false) { end } else { arm.atom });
                    waiting.extend(plane_at[arm.atom as usize]);
                }
            }
        }
        slopes
    }

    fn is_told_by(&self, slopes: &[Option<u32>]) -> bool {
        if self.planes.is_empty() {
            return true;
        }
        let rising = self
            .bonds
            .iter()
            .zip(slopes)
            .filter_map(|(bond, &low)| Some([low?, bond.ends[0] ^ bond.ends[1] ^ low?]));
        let mut told = self.clone();
        told.planes = planes(self, &rising.collect::<Vec<_>>());
        told.planes.extend(self.axes());
        Rings::of(self).inspect(|rings| told.drop_impossible_stereo(rings)).is_ok()
            && told.sorted_planes() == self.sorted_planes()
    }

    pub(crate) fn sorted_planes(&self) -> Vec<Plane> {
        let mut planes: Vec<_> = self.planes.iter().filter_map(|plane| plane.among(self, |_| true)).collect();
        planes.sort_unstable();
        planes
    }
}

impl Writer<'_> {
    /// The bond that leads to an atom, the atom, and its ring closures.
    fn step(&mut self, atom: u32, branching: &Branching) {
        branching.parent.inspect(|parent| self.bond(parent.atom, Arm { atom, ..*parent }));
        self.bonds.extend(branching.parent.map(|parent| parent.bond));
        self.atom(atom, branching);
        let mut closed = Vec::new();
        for &arm in &branching.closures {
            let known = self.open.iter().position(|&open| open == Some(arm.bond));
            let number = known.unwrap_or_else(|| {
                self.bond(atom, arm);
                let free = self.open.iter().position(Option::is_none).unwrap_or(self.open.len());
                self.open.resize(self.open.len().max(free + 1), None);
                self.open[free] = Some(arm.bond);
                free
            });
            closed.extend(known);
            self.bonds.extend(known.map(|_| arm.bond));
            _ = match number + 1 {
                number @ ..10 => write!(self.text, "{number}"),
                number @ ..100 => write!(self.text, "%{number}"),
                number => write!(self.text, "%({number})"),
            };
        }
        closed.into_iter().for_each(|number| self.open[number] = None);
    }

    fn is_small(&self, atom: u32) -> bool {
        let own = self.molecule.atom(atom);
        own.aromatic && own.element.has_aromatic_form()
    }

    fn bond(&mut self, from: u32, arm: Arm) {
        let bond = self.molecule.bonds[arm.bond as usize];
        let is_aromatic_unsaid = self.is_small(from) && self.is_small(arm.atom);
        let slope = self.slopes[arm.bond as usize].map(|low| ["\\", "/"][usize::from(low == from)]);
        let own =
            if bond.order == Order::Dative && bond.ends[0] != from { "<-" } else { bond.order.symbol() };
        if let Some(symbols) = self.symbols {
            let test = symbols.bonds[arm.bond as usize].as_deref().unwrap_or(own);
            self.text.push_str(test);
            // In a SMARTS a slope allows only a single or an aromatic bond.
            if let Some(slope) = slope.filter(|_| !test.contains(['=', '~'])) {
                self.text.extend([";", slope]);
            }
            return;
        }
        self.text.push_str(match bond.order {
            _ if let Some(slope) = slope => slope,

            Order::Single if !is_aromatic_unsaid => "",
            Order::Aromatic if is_aromatic_unsaid => "",
            _ => own,
        });
    }

    fn atom(&mut self, atom: u32, branching: &Branching) {
        let (molecule, own) = (self.molecule, self.molecule.atom(atom));
        let mark = molecule.centres.iter().find(|centre| centre.atom == atom).and_then(|centre| {
            let before = branching.parent.iter().chain(&branching.closures).map(|arm| arm.atom);
            let written = Written {
                neighbors: before.chain(branching.children.iter().copied()).collect(),
                is_first: branching.parent.is_none(),
                closures: branching.closures.len(),
            };
            centre.mark(written.ligands(centre.shape, own.hydrogens, molecule.is_saturated(atom)))
        });
        if let Some(symbols) = self.symbols {
            let mark = mark.map(|mark| format!(";{mark}")).unwrap_or_default();
            _ = write!(self.text, "[{}{mark}]", symbols.atoms[atom as usize]);
            return;
        }
        let is_bare = own.element.is_organic()
            && (own.charge, own.isotope, own.map, mark) == (0, 0, 0, None)
            && molecule.missing_hydrogens(atom, 0, 0) == i32::from(own.hydrogens)
            && (own.element == Element::PLACEHOLDER
                || !molecule.neighbors(atom).any(|it| molecule.atom(it).element.is_metal()));

        let (is_small, text) = (self.is_small(atom), &mut self.text);
        text.extend((!is_bare).then_some('['));
        _ = (own.isotope != 0).then(|| write!(text, "{}", own.isotope));
        text.extend(
            own.element
                .symbol()
                .chars()
                .map(|letter| if is_small { letter.to_ascii_lowercase() } else { letter }),
        );
        if is_bare {
            return;
        }
        _ = mark.map(|mark| write!(text, "{mark}"));
        let charge = if own.charge > 0 { '+' } else { '-' };
        for (symbol, count) in [('H', own.hydrogens), (charge, own.charge.unsigned_abs())] {
            text.extend((count > 0).then_some(symbol));
            _ = (count > 1).then(|| write!(text, "{count}"));
        }
        _ = (own.map != 0).then(|| write!(text, ":{}", own.map));
        text.push(']');
    }
}
