//! Circular fingerprints, computed a block of graphs at a time and kept in the cache.

use hassedb_chemistry::{Circular, Molecule};

use super::{FACTS, facts, molecule, no_molecule, refuse_pattern};
use crate::{GraphRef, Result};

/// The fingerprints of a block's graphs, or why one is not a molecule.
struct Fingerprints {
    bits: Vec<u16>,
    ranges: Vec<Result<std::ops::Range<usize>>>,
}

impl Fingerprints {
    fn new(molecules: impl Iterator<Item = Result<Molecule>>, circular: Circular) -> Self {
        let mut bits = Vec::new();
        let mut add = |molecule: Molecule| {
            let start = bits.len();
            bits.extend(circular.of(&molecule));
            start..bits.len()
        };
        let ranges = molecules.map(|molecule| molecule.map(&mut add)).collect();
        bits.shrink_to_fit();
        Self { bits, ranges }
    }
}

/// Calls `read` with the bits of a graph's fingerprint.
pub(super) fn with_fingerprint<T>(
    graph: &GraphRef,
    circular: Circular,
    read: impl FnOnce(&[u16]) -> T,
) -> Result<T> {
    refuse_pattern(graph)?;
    let (number, position) = graph.segment().map_or((0, 0), |segment| segment.locate(graph.row()));
    let make = || {
        let Some(segment) = graph.segment() else {
            return Ok(Fingerprints::new([molecule(graph)].into_iter(), circular));
        };
        let (block, labels) = (segment.block(number)?, graph.labels()?);
        let pages = FACTS.iter().map(|field| segment.page(field, number)).collect::<Result<Vec<_>, _>>()?;
        let molecule = |(position, row)| {
            let facts = facts(|fact| pages[fact].as_deref()).at(&block, position);
            Molecule::from_view(block.view(position), labels, facts)
                .map_err(|cause| no_molecule(&graph.sibling(row), cause))
        };
        Ok(Fingerprints::new(segment.block_rows(number).enumerate().map(molecule), circular))
    };
    let size = |all: &Fingerprints| size_of_val(&*all.bits) + size_of_val(&*all.ranges);
    let all = graph.memo(&FACTS, (number, circular), size, make)?;
    Ok(read(&all.bits[all.ranges[position].clone()?]))
}
