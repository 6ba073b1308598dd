//! The molecules of a segment as graphs whose labels are types, and the dictionary of those.
//!
//! Page 0 is the dictionary, the next are the blocks of graphs, and the rest are their index.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_containment::{Alphabet, Packed, build_set_index};
use hassedb_graph::{Block, Census, Edge, LabelId, Labels, Monitor, NodeId, varint};
use indexmap::IndexSet;

use super::traits::AtomType;
use super::{BondTest, Trait};
use crate::error::Result;
use crate::perception::rings::Rings;
use crate::{Facts, Molecule};

/// Changes whenever the pages would be read differently, or an atom would get another type.
pub const TYPES_VERSION: u32 = 2;

/// The pages for some blocks, each with the columns of its facts. A graph that is not a molecule is left empty.
pub fn build_types(
    blocks: &[(&Block, Facts<'_>)],
    labels: &Labels,
    monitor: &Monitor,
) -> Result<Vec<Vec<u8>>> {
    let mut dictionary = IndexSet::<AtomType, foldhash::fast::RandomState>::default();
    let (mut typed, mut non_molecules) = (Vec::new(), Vec::new());
    let (mut types, mut nodes, mut edges, mut row) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (block, facts) in blocks {
        monitor.check().map_err(hassedb_containment::Error::from)?;
        let mut result = Block::new(false);
        result.reserve(block.node_count(), block.edge_count());
        for (position, view) in block.views().enumerate() {
            let molecule = Molecule::from_view(view, labels, facts.at(block, position));
            match molecule.and_then(|molecule| Ok((Rings::of(&molecule)?, molecule))) {
                Ok((rings, molecule)) => {
                    molecule.atom_types(&rings, &mut types);
                    nodes.extend(types.iter().map(|&it| LabelId(dictionary.insert_full(it).0 as u32)));
                    edges.extend(molecule.bonds.iter().zip(&rings.cyclic).map(|(bond, &in_ring)| {
                        let [source, target] = bond.sorted_ends().map(NodeId);
                        Edge { source, target, label: LabelId(BondTest::code(bond.order, in_ring)) }
                    }));
                }
                Err(_) => non_molecules.push(row),
            }
            result.push(&nodes, &edges);
            nodes.clear();
            edges.clear();
            row += 1;
        }
        typed.push(result);
    }

    let (mut atom_counts, mut bond_counts) = (vec![0; dictionary.len()], [0; BondTest::TYPES]);
    for view in typed.iter().flat_map(Block::views) {
        view.node_labels().iter().for_each(|label| atom_counts[label.index()] += 1);
        view.edges().for_each(|edge| bond_counts[edge.label.index()] += 1);
    }
    let mut header = Vec::new();
    let sizes = [typed.len(), non_molecules.len(), dictionary.len()].map(|size| size as u64);
    sizes
        .into_iter()
        .chain(bond_counts)
        .chain(non_molecules)
        .for_each(|number| varint::put(&mut header, number));
    for (AtomType { values, ring_sizes }, count) in dictionary.into_iter().zip(atom_counts) {
        let values = values.map(|value| value.cast_unsigned().into());
        [count, ring_sizes].into_iter().chain(values).for_each(|number| varint::put(&mut header, number));
    }
    let index = build_set_index(&typed, monitor)?;
    Ok([header].into_iter().chain(typed.iter().map(Packed::encode)).chain(index).collect())
}

/// The atom types of a segment.
#[derive(Debug)]
pub struct Types {
    /// The page on which the index starts, if the segment is large enough to have one.
    pub index_page: usize,
    /// The rows whose graphs are not molecules.
    pub non_molecules: Vec<usize>,
    /// How common each type is.
    pub alphabet: Arc<Alphabet>,
    pub(super) atoms: Vec<AtomType>,
    /// By trait, each value in ascending order, with the types that have it or a higher one.
    pub(super) reaching: [Vec<(i16, FixedBitSet)>; Trait::COUNT],
}

impl Types {
    /// Reads page 0.
    pub fn decode(mut bytes: &[u8]) -> Result<Self> {
        let mut number = || {
            varint::take(&mut bytes).ok_or(hassedb_containment::Error::Damaged("the atom types end early"))
        };
        let mut numbers = |count: u64| (0..count).map(|_| number()).collect::<Result<Vec<_>, _>>();
        let sizes = numbers(3)?;
        let (edges, non_molecules) = (numbers(BondTest::TYPES as u64)?, numbers(sizes[1])?);
        let records = numbers(sizes[2].saturating_mul(Trait::COUNT as u64 + 2))?;
        let records = records.chunks(Trait::COUNT + 2);
        let atom = |record: &[u64]| AtomType {
            ring_sizes: record[1],
            values: std::array::from_fn(|at| record[2 + at] as i16),
        };
        let atoms: Vec<_> = records.clone().map(atom).collect();
        let census =
            Census { labels: Arc::default(), nodes: records.map(|record| record[0]).collect(), edges };
        Ok(Self {
            index_page: 1 + sizes[0] as usize,
            non_molecules: non_molecules.into_iter().map(|row| row as usize).collect(),
            alphabet: Alphabet::new(&census).into(),
            reaching: std::array::from_fn(|what| reaching(&atoms, what)),
            atoms,
        })
    }

    /// About how many bytes of memory it holds.
    pub fn heap_size(&self) -> usize {
        let sets = self.reaching.iter().map(Vec::len).sum::<usize>() * (32 + self.atoms.len() / 8);
        sets + size_of_val(&*self.atoms) + size_of_val(&*self.non_molecules) + self.alphabet.heap_size()
    }
}

fn reaching(atoms: &[AtomType], what: usize) -> Vec<(i16, FixedBitSet)> {
    let mut order: Vec<_> = atoms.iter().map(|atom| atom.values[what]).zip(0..).collect();
    order.sort_unstable();
    let (mut sets, mut higher) = (Vec::new(), FixedBitSet::with_capacity(atoms.len()));
    for equals in order.chunk_by(|a, b| a.0 == b.0).rev() {
        equals.iter().for_each(|&(_, atom)| higher.insert(atom));
        sets.push((equals[0].0, higher.clone()));
    }
    sets.reverse();
    sets
}
