//! Circular fingerprints: read from the fingerprint index, or else computed a block at a time and kept in the cache.

use std::sync::{Arc, LazyLock};

use hassedb_chemistry::{
    Circular, FINGERPRINTS_VERSION, Facts, Fingerprints, IndexLayout, Molecule, Overlaps, Postings, Probe,
    Sizes,
};
use hassedb_graph::Labels;
use rayon::prelude::*;

use super::functions::{RADIUS, WIDTH};
use super::{FACTS, facts, molecule, refuse_pattern, tanimoto};
use crate::extend::{
    Argument, Block, Content, Deriver, Field, Index, PAGE_ROWS, Pages, Parameter, ParameterKind, Predicate,
    PredicateKind, RowSet, Segment, Selection, StoredIndex, Subject, Term,
};
use crate::{Column, Error, ErrorKind, GraphRef, Monitor, Property, Pruning, Result, Unit};

/// The fields that a fingerprint or a descriptor depends on: the facts, and then the kinds of the graphs.
pub(super) static FIELDS: LazyLock<Vec<Field>> =
    LazyLock::new(|| FACTS.iter().cloned().chain([Field::KINDS]).collect());

pub(super) struct FingerprintIndex;

impl Deriver for FingerprintIndex {
    fn kind(&self) -> &'static str {
        "fingerprint"
    }

    fn version(&self) -> u32 {
        FINGERPRINTS_VERSION
    }

    fn reads(&self) -> &[Field] {
        &FIELDS
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let lost = || Error::new(ErrorKind::Damaged, "an index has lost its arguments");
        let circular = circular_of(content.arguments).ok_or_else(lost)?;
        let kinds = &content.columns[FACTS.len()];
        let is_pattern = |row: usize| kinds.get(row / PAGE_ROWS).is_some_and(|page| holds_pattern(page, row));
        let ends = content.blocks.iter().scan(0, |end, block| {
            *end += block.len();
            Some(*end)
        });
        let compute = |(number, end): (usize, usize)| {
            let block = &content.blocks[number];
            monitor.check()?;
            monitor.advance(block.len() as u64);
            let facts = facts(|fact| content.columns[fact].get(number).copied());
            let patterns = (end - block.len()..end).map(is_pattern);
            Ok(of_block(block, &content.census.labels, facts, patterns, circular))
        };
        let compute_all = || Vec::from_iter(ends).into_par_iter().enumerate().map(compute).collect();
        let blocks: Result<Vec<_>> =
            monitor.interject("computing fingerprints", Unit::Graphs, content.graph_count(), compute_all);
        Ok(IndexLayout::build(&blocks?, circular))
    }
}

impl Index for FingerprintIndex {
    fn parameters(&self) -> &[Parameter] {
        const RADII: ParameterKind =
            ParameterKind::Integer { default: RADIUS as u64, range: 0..=Circular::MAX_RADIUS as u64 };
        const WIDTHS: ParameterKind =
            ParameterKind::Integer { default: WIDTH as u64, range: 1..=Circular::MAX_WIDTH as u64 };
        &[Parameter { name: "radius", kind: RADII }, Parameter { name: "bits", kind: WIDTHS }]
    }

    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        kind == PredicateKind::Range(Subject::Function(tanimoto::FUNCTION))
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Compare(Term::Call(_, operands), test) = predicate else {
            return Ok(Selection::Declined);
        };
        tanimoto::select(index, operands, test, rows)
    }
}

/// The size of an index's fingerprints.
fn circular_of(arguments: &[Argument]) -> Option<Circular> {
    let &[Argument::Integer(radius), Argument::Integer(width)] = arguments else { return None };
    Circular::new(radius.try_into().ok()?, width.try_into().ok()?).ok()
}

/// Whether a row is a pattern, by its page of [`Field::KINDS`].
fn holds_pattern(kinds: &Column, row: usize) -> bool {
    matches!(kinds.get(row % PAGE_ROWS), Property::Text(_))
}

/// The fingerprints of a block. `patterns` tells for each graph whether it is a pattern.
fn of_block(
    block: &Block,
    labels: &Labels,
    facts: Facts<'_>,
    patterns: impl Iterator<Item = bool>,
    circular: Circular,
) -> Fingerprints {
    Fingerprints::new(patterns.enumerate().map(|(position, is_pattern)| {
        let molecule = Molecule::from_view(block.view(position), labels, facts.at(block, position));
        molecule.ok().filter(|_| !is_pattern).map(|molecule| circular.of(&molecule))
    }))
}

/// The pages of a segment's index, if it has one of this size.
fn stored(segment: &Segment, circular: Circular) -> Option<Pages<'_>> {
    let mut indexes = segment.collection().indexes_of(&FingerprintIndex);
    let (name, _) = indexes.find(|(_, arguments)| circular_of(arguments) == Some(circular))?;
    segment.derived(name, FINGERPRINTS_VERSION)
}

/// The fingerprints of one of a segment's blocks.
pub(super) fn fingerprints_of(
    segment: &Segment,
    number: usize,
    circular: Circular,
    pruning: Pruning,
) -> Result<Arc<Fingerprints>> {
    let rows = segment.block_rows(number);
    if let Some(pages) = stored(segment, circular).filter(|_| pruning != Pruning::Off) {
        return pages
            .get(number, Fingerprints::heap_size, |page| Ok(Fingerprints::decode(page, rows.len())?));
    }
    segment.memo_of(&FIELDS, (number, circular), Fingerprints::heap_size, || {
        let pages = FACTS.iter().map(|field| segment.page(field, number)).collect::<Result<Vec<_>, _>>()?;
        let is_pattern = |row: usize| {
            Ok(segment.page(&Field::KINDS, row / PAGE_ROWS)?.is_some_and(|page| holds_pattern(&page, row)))
        };
        let patterns = rows.map(is_pattern).collect::<Result<Vec<_>>>()?;
        let (block, facts) = (segment.block(number)?, facts(|fact| pages[fact].as_deref()));
        Ok(of_block(&block, &segment.census()?.labels, facts, patterns.into_iter(), circular))
    })
}

/// A probe, set against a segment's postings, if it has them for fingerprints of this size.
pub(super) fn overlaps(segment: &Segment, probe: &Probe, circular: Circular) -> Result<Option<Overlaps>> {
    let layout = IndexLayout { rows: segment.row_count(), blocks: segment.block_count() };
    let Some((pages, number)) = stored(segment, circular).zip(layout.sizes_page()) else { return Ok(None) };
    let sizes =
        pages.get(number, Sizes::heap_size, |page| Sizes::decode(page, layout).map_err(Error::from))?;
    let postings =
        |number| pages.get(number, Postings::heap_size, |page| Ok(Postings::decode(page, layout)?));
    Overlaps::new(probe, layout, sizes, postings).map(Some)
}

/// Calls `read` with the bits of a graph's fingerprint.
pub(super) fn with_fingerprint<T>(
    graph: &GraphRef,
    circular: Circular,
    pruning: Pruning,
    read: impl FnOnce(&[u16]) -> T,
) -> Result<T> {
    if let Some(segment) = graph.segment() {
        let (number, position) = segment.locate(graph.row());
        if let Some(bits) = fingerprints_of(segment, number, circular, pruning)?.get(position) {
            return Ok(read(bits));
        }
    }
    // A stored graph that has none in its block comes here to give the reason.
    refuse_pattern(graph)?;
    let size = |bits: &Vec<u16>| size_of_val(&**bits);
    Ok(read(&graph.memo(&FACTS, (graph.row(), circular), size, || Ok(circular.of(&molecule(graph)?)))?))
}
