//! Thresholds and the best k for `tanimoto`: by the postings of the fingerprint index, or one fingerprint at a time.

use std::collections::VecDeque;
use std::ops::Bound;
use std::sync::{Arc, Mutex, PoisonError};

use hassedb_chemistry::{Circular, Overlaps, Probe, TILE_ROWS};
use hassedb_storage::SegmentKey;

use super::fingerprints::{fingerprints_of, overlaps};
use super::functions::{shared_size, with_bits};
use crate::extend::{
    Bounds, Field, Operand, PAGE_ROWS, Ranker, RowSet, Scorer, Segment, Selection, StoredIndex, Test,
};
use crate::{GraphRef, Monitor, Property, Pruning, Result, Value};

pub(super) const FUNCTION: &str = "tanimoto";

/// The segments whose postings a search keeps at hand: threads work on several at once.
const RECENT_SEGMENTS: usize = 64;

const _: () = assert!(TILE_ROWS == PAGE_ROWS, "a ranker is asked about one tile at a time");

/// A call of `tanimoto` that compares each row with one fingerprint.
struct Comparison {
    /// The property that holds a row's fingerprint, unless that is the molecule's own.
    field: Option<Field>,
    circular: Circular,
    probe: Probe,
}

impl Comparison {
    /// `None` for any other call, and for one that is null or an error whatever the row.
    fn of(operands: &[Operand]) -> Option<Self> {
        let value = |operand: &Operand| match operand {
            Operand::Graph(graph) => Some(Value::from(graph.clone())),
            Operand::Value(value) => Some(value.clone().into()),
            Operand::Row | Operand::Property(_) => None,
        };
        let [first, second, size @ ..] = operands else { return None };
        let (scanned, fixed) =
            value(second).map(|it| (first, it)).or_else(|| Some((second, value(first)?)))?;
        let field = match scanned {
            Operand::Row => None,
            Operand::Property(field) => Some(field.clone()),
            Operand::Graph(_) | Operand::Value(_) => return None,
        };
        let arguments = [Some(fixed), Some(Value::Null)].into_iter().chain(size.iter().map(value));
        let arguments = arguments.collect::<Option<Vec<_>>>()?;
        let circular = shared_size(&arguments).ok()?;
        Some(Self {
            field,
            circular,
            probe: with_bits(&arguments[0], circular, Pruning::Auto, Probe::new).ok()?,
        })
    }

    fn overlaps(&self, segment: &Segment) -> Result<Option<Overlaps>> {
        if self.field.is_some() { Ok(None) } else { overlaps(segment, &self.probe, self.circular) }
    }

    /// Shows the similarity of each of some ascending rows of one page, or none where the function must decide.
    /// Null is shown as minus infinity.
    fn visit(
        &self,
        segment: &Segment,
        mut rows: &[u32],
        mut visit: impl FnMut(usize, Option<f64>),
    ) -> Result<()> {
        if let (Some(field), Some(&first)) = (&self.field, rows.first()) {
            let column = segment.page(field, first as usize / PAGE_ROWS)?.unwrap_or_default();
            for row in rows.iter().map(|&row| row as usize) {
                visit(row, self.similarity_of(&column.get(row % PAGE_ROWS)));
            }
            return Ok(());
        }
        while let Some(&first) = rows.first() {
            let number = segment.locate(first as usize).0;
            let (block, all) =
                (fingerprints_of(segment, number, self.circular, Pruning::Auto)?, segment.block_rows(number));
            let inside = rows.split_off(..rows.partition_point(|&row| (row as usize) < all.end));
            for row in inside.into_iter().flatten().map(|&row| row as usize) {
                visit(row, block.get(row - all.start).map(|bits| self.probe.tanimoto(bits)));
            }
        }
        Ok(())
    }

    fn similarity_of(&self, value: &Property) -> Option<f64> {
        match value {
            Property::Null => Some(f64::NEG_INFINITY),
            Property::Fingerprint(it)
                if (it.radius, it.width) == (self.circular.radius(), self.circular.width()) =>
            {
                Some(self.probe.tanimoto(&it.bits))
            }
            _ => None,
        }
    }
}

/// Keeps the rows whose similarity lies in a range, and those that have no fingerprint.
pub(super) fn select(
    index: StoredIndex<'_>,
    operands: &[Operand],
    test: &Test,
    rows: &mut RowSet<'_>,
) -> Result<Selection> {
    let (Test::Range(low, _), Some(_)) = (test, test.accepts(&Property::Float(0.0))) else {
        return Ok(Selection::Declined);
    };
    let overlaps = Comparison::of(operands).map(|comparison| comparison.overlaps(index.segment));
    let Some(overlaps) = overlaps.transpose()?.flatten() else { return Ok(Selection::Declined) };
    let least = match low {
        Bound::Included(Property::Float(least)) | Bound::Excluded(Property::Float(least)) => *least,
        Bound::Included(Property::Int(least)) | Bound::Excluded(Property::Int(least)) => *least as f64,
        _ => 0.0,
    };

    index.context.monitor.check()?;
    let (mut kept, mut selection, wanted) = (Vec::new(), Selection::Exact, &*rows.bits());
    let tiles = wanted.as_slice().chunks(TILE_ROWS / usize::BITS as usize).enumerate();
    for (tile, _) in tiles.filter(|(_, words)| words.iter().any(|&word| word != 0)) {
        overlaps.visit(tile, least, |row, similarity| match similarity {
            _ if !wanted.contains(row) => {}
            Some(similarity) if test.accepts(&Property::Float(similarity)) == Some(false) => {}
            Some(_) => kept.push(row as u32),
            None => {
                kept.push(row as u32);
                selection = Selection::Superset;
            }
        });
    }
    rows.keep_listed(kept);
    Ok(selection)
}

pub(super) struct TanimotoRanker;

impl Ranker for TanimotoRanker {
    fn function(&self) -> &str {
        FUNCTION
    }

    fn is_similarity(&self) -> bool {
        true
    }

    fn scorer(&self, operands: &[Operand]) -> Option<Box<dyn Scorer>> {
        Some(Box::new(TanimotoScorer { comparison: Comparison::of(operands)?, recent: Mutex::default() }))
    }
}

struct TanimotoScorer {
    comparison: Comparison,
    /// The latest first.
    recent: Mutex<VecDeque<(SegmentKey, Option<Arc<Overlaps>>)>>,
}

impl TanimotoScorer {
    fn overlaps(&self, segment: &Segment) -> Result<Option<Arc<Overlaps>>> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = recent().iter().find(|(key, _)| *key == segment.key()) {
            return Ok(known.clone());
        }
        let overlaps = self.comparison.overlaps(segment)?.map(Arc::new);
        let mut recent = recent();
        recent.push_front((segment.key(), overlaps.clone()));
        recent.truncate(RECENT_SEGMENTS);
        Ok(overlaps)
    }
}

impl Scorer for TanimotoScorer {
    fn bounds(&self, member: &GraphRef, rows: &[u32], limit: f64, _: &Monitor) -> Result<Vec<(u32, Bounds)>> {
        let (Some(segment), Some(&first)) = (member.segment(), rows.first()) else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        let offer = |row: usize, similarity: Option<f64>| {
            let bounds = similarity.map_or(Bounds::UNKNOWN, |similarity| Bounds::exact(-similarity));
            if bounds.low <= limit && rows.binary_search(&(row as u32)).is_ok() {
                found.push((row as u32, bounds));
            }
        };
        match self.overlaps(segment)? {
            Some(overlaps) => overlaps.visit(first as usize / TILE_ROWS, -limit, offer),
            None => self.comparison.visit(segment, rows, offer)?,
        }
        Ok(found)
    }
}
