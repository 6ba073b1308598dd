//! The molecules of a segment as graphs whose labels are types, and the dictionary of those.
//!
//! Page 0 is the dictionary, the next are the blocks of graphs, and the rest are their index.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use hassedb_containment::{Alphabet, build_set_index};
use hassedb_graph::stored::StoredBlock;
use hassedb_graph::{Block, Census, Edge, LabelId, Labels, Monitor, NodeId, varint};
use indexmap::IndexSet;

use super::aromatic_rings::is_partly_aromatic;
use super::traits::AtomType;
use super::{BondTest, Trait};
use crate::error::Result;
use crate::perception::rings::Rings;
use crate::{Facts, Molecule};

/// Changes whenever the pages would be read differently, or an atom would get another type.
pub const TYPES_VERSION: u32 = 3;

/// The pages for some blocks, each with the columns of its facts. A graph that is not a molecule is left empty.
pub fn build_types(
    blocks: &[(&Block, Facts<'_>)],
    labels: &Labels,
    monitor: &Monitor,
) -> Result<Vec<Vec<u8>>> {
    let mut dictionary = IndexSet::<AtomType, foldhash::fast::RandomState>::default();
    let (mut typed, mut non_molecules, mut partly_aromatic) = (Vec::new(), Vec::new(), Vec::new());
    let (mut types, mut nodes, mut edges, mut row) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (block, facts) in blocks {
        monitor.check().map_err(hassedb_containment::Error::from)?;
        let mut result = Block::new(false);
        result.reserve(block.node_count(), block.edge_count());
        for (position, view) in block.views().enumerate() {
            let molecule = Molecule::from_view(view, labels, facts.at(block, position));
            match molecule.and_then(|molecule| Ok((Rings::of(&molecule)?, molecule))) {
                Ok((rings, molecule)) => {
                    if is_partly_aromatic(&molecule) {
                        partly_aromatic.push(row);
                    }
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
    let sizes =
        [typed.len(), non_molecules.len(), partly_aromatic.len(), dictionary.len()].map(|size| size as u64);
    sizes
        .into_iter()
        .chain(bond_counts)
        .chain(non_molecules)
        .chain(partly_aromatic)
        .for_each(|number| varint::put(&mut header, number));
    for (AtomType { values, ring_sizes }, count) in dictionary.into_iter().zip(atom_counts) {
        let values = values.map(|value| value.cast_unsigned().into());
        [count, ring_sizes].into_iter().chain(values).for_each(|number| varint::put(&mut header, number));
    }
    let index = build_set_index(&typed, monitor)?;
    Ok([header].into_iter().chain(typed.iter().map(StoredBlock::encode_packed)).chain(index).collect())
}

/// The atom types of a segment.
#[derive(Debug)]
pub struct Types {
    /// The page on which the index starts, if the segment is large enough to have one.
    pub index_page: usize,
    /// The rows whose graphs are not molecules.
    pub non_molecules: Vec<usize>,
    /// The rows with a ring of up to six aromatic atoms in which some bond is not aromatic.
    pub partly_aromatic: Vec<u32>,
    /// How common each type is.
    pub alphabet: Arc<Alphabet>,
    pub(super) atoms: Vec<AtomType>,
    /// By trait, made on first use.
    reaching: [OnceLock<Vec<(i16, FixedBitSet)>>; Trait::COUNT],
}

impl Types {
    /// Reads page 0.
    pub fn decode(mut bytes: &[u8]) -> Result<Self> {
        let mut number = || {
            varint::take(&mut bytes).ok_or(hassedb_containment::Error::Damaged("the atom types end early"))
        };
        let mut numbers = |count: u64| {
            let mut numbers = Vec::with_capacity(count.min(1 << 16) as usize);
            (0..count).try_for_each(|_| number().map(|number| numbers.push(number))).map(|()| numbers)
        };
        let sizes = numbers(4)?;
        let edges = numbers(BondTest::TYPES as u64)?;
        let (non_molecules, partly_aromatic) = (numbers(sizes[1])?, numbers(sizes[2])?);
        let records = numbers(sizes[3].saturating_mul(Trait::COUNT as u64 + 2))?;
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
            partly_aromatic: partly_aromatic.into_iter().map(|row| row as u32).collect(),
            alphabet: Alphabet::new(&census).into(),
            reaching: Default::default(),
            atoms,
        })
    }

    /// The labels of its graphs, on nodes and on edges, have codes below this.
    pub fn code_count(&self) -> usize {
        self.atoms.len().max(BondTest::TYPES)
    }

    /// About how many bytes of memory it holds or may come to hold.
    pub fn heap_size(&self) -> usize {
        const VALUES_OF_A_TRAIT: usize = 8;

        let sets = Trait::COUNT * VALUES_OF_A_TRAIT * (32 + self.atoms.len() / 8);
        let rows = size_of_val(&*self.non_molecules) + size_of_val(&*self.partly_aromatic);
        sets + rows + size_of_val(&*self.atoms) + self.alphabet.heap_size()
    }

    /// Each value of a trait in ascending order, with the types that have it or a higher one.
    pub(super) fn reaching(&self, what: Trait) -> &[(i16, FixedBitSet)] {
        self.reaching[what as usize].get_or_init(|| {
            let mut sets: Vec<(i16, FixedBitSet)> = Vec::new();
            for (atom, value) in self.atoms.iter().map(|atom| atom.values[what as usize]).enumerate() {
                let position = sets.partition_point(|&(other, _)| other < value);
                if sets.get(position).is_none_or(|&(other, _)| other != value) {
                    sets.insert(position, (value, FixedBitSet::with_capacity(self.atoms.len())));
                }
                sets[position].1.insert(atom);
            }
            for higher in (1..sets.len()).rev() {
                let (below, from) = sets.split_at_mut(higher);
                below[higher - 1].1.union_with(&from[0].1);
            }
            sets
        })
    }
}
