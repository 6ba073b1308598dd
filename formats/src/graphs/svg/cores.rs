//! Draws the molecules that match one pattern with their matched atoms in the same places.

use std::collections::BTreeMap;

use hassedb_chemistry::Molecule;
use indexmap::IndexSet;

use crate::Marks;

/// What tells the matches of one pattern from those of another: the number of its nodes, and the pairs that are bonded.
type Shape = (usize, Vec<[usize; 2]>);

/// For each pattern, where each of its nodes was first drawn.
#[derive(Default)]
pub(super) struct Cores(BTreeMap<Shape, Vec<Option<[f64; 3]>>>);

impl Cores {
    /// Aligns a molecule that lies in the plane with those that came before it.
    pub fn align(&mut self, molecule: &mut Molecule, marks: &Marks) {
        let (shape, atoms) = core(molecule, marks);
        let places = self.0.entry(shape).or_insert_with(|| vec![None; atoms.len()]);
        let template = atoms.iter().zip(&*places).filter_map(|(&atom, &place)| atom.zip(place)).collect();
        molecule.align(&template);

        // A near match may be the first to have a node. It is moved onto the others, so that all share one origin.
        let point = |atom: u32| molecule.coordinates().get(atom as usize).copied();
        let anchor = template.iter().find_map(|(&atom, &place)| Some((point(atom)?, place)));
        let (from, to) = anchor.unwrap_or_default();
        for (place, atom) in places.iter_mut().zip(atoms).filter(|(place, _)| place.is_none()) {
            *place =
                atom.and_then(point).map(|at| std::array::from_fn(|axis| at[axis] - from[axis] + to[axis]));
        }
    }
}

/// The shape of what is marked, and the atom that stands for each node of that shape.
fn core(molecule: &Molecule, marks: &Marks) -> (Shape, Vec<Option<u32>>) {
    if !marks.images.is_empty() {
        let atoms = marks.images.iter().map(|image| image.map(|node| node.0));
        return ((marks.images.len(), Vec::new()), atoms.collect());
    }
    let atoms: IndexSet<_> = marks.nodes.iter().map(|node| node.0).collect();
    let mut bonds: Vec<_> =
        marks.edges.iter().filter_map(|edge| molecule.bonds().get(edge.index())).collect();
    if bonds.is_empty() {
        bonds.extend(molecule.bonds());
    }
    let pair = |ends: [u32; 2]| {
        let (a, b) = (atoms.get_index_of(&ends[0])?, atoms.get_index_of(&ends[1])?);
        Some([a.min(b), a.max(b)])
    };
    let mut pairs: Vec<_> = bonds.iter().filter_map(|bond| pair(bond.ends)).collect();
    pairs.sort_unstable();
    ((atoms.len(), pairs), atoms.into_iter().map(Some).collect())
}
