//! Sets of a segment's rows.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use hassedb_storage::Segment;

/// Some of a segment's rows. A row is a graph's position in the segment.
#[derive(Clone, Debug)]
pub struct RowSet<'a> {
    segment: &'a Segment,
    rows: Rows,
}

#[derive(Clone, Debug)]
enum Rows {
    /// All that are not deleted.
    Live,
    /// In ascending order.
    Listed(Vec<u32>),
    Marked(FixedBitSet),
}

impl<'a> RowSet<'a> {
    /// Every row that is not deleted.
    pub fn live(segment: &'a Segment) -> Self {
        Self { segment, rows: Rows::Live }
    }

    /// Every row, deleted or not.
    pub fn all(segment: &'a Segment) -> Self {
        if !segment.has_deleted_rows() {
            return Self::live(segment);
        }
        let mut rows = FixedBitSet::with_capacity(segment.row_count());
        rows.insert_range(..);
        Self { segment, rows: Rows::Marked(rows) }
    }

    /// The segment.
    pub fn segment(&self) -> &'a Segment {
        self.segment
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.rows {
            Rows::Live => self.segment.graph_count(),
            Rows::Listed(rows) => rows.len(),
            Rows::Marked(rows) => rows.count_ones(..),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        match &self.rows {
            Rows::Marked(rows) => rows.is_clear(),
            _ => self.len() == 0,
        }
    }

    /// Keeps the rows that are among some others, which are given in ascending order.
    pub fn keep_listed(&mut self, mut allowed: Vec<u32>) {
        match &self.rows {
            Rows::Live => allowed.retain(|&row| !self.segment.is_deleted(row as usize)),
            Rows::Listed(rows) => allowed.retain(|row| rows.binary_search(row).is_ok()),
            Rows::Marked(rows) => allowed.retain(|&row| rows.contains(row as usize)),
        }
        self.rows = Rows::Listed(allowed);
    }

    /// Keeps a range of the segment's rows.
    pub fn keep_range(&mut self, allowed: Range<usize>) {
        if allowed.len() <= self.segment.row_count() / usize::BITS as usize {
            self.keep_listed(allowed.map(|row| row as u32).collect());
        } else if let Rows::Listed(rows) = &mut self.rows {
            rows.retain(|&row| allowed.contains(&(row as usize)));
        } else {
            self.bits().remove_range(..allowed.start);
            self.bits().remove_range(allowed.end..);
        }
    }

    /// Keeps the rows whose bits are set.
    pub fn keep_marked(&mut self, allowed: &FixedBitSet) {
        match &mut self.rows {
            _ if allowed.is_clear() => self.clear(),
            Rows::Listed(rows) => rows.retain(|&row| allowed.contains(row as usize)),
            _ => self.bits().intersect_with(allowed),
        }
    }

    /// Keeps the rows that pass a test.
    pub fn retain(&mut self, mut test: impl FnMut(usize) -> bool) {
        let mut rows = self.to_list();
        rows.retain(|&row| test(row as usize));
        self.rows = Rows::Listed(rows);
    }

    /// Removes every row.
    pub fn clear(&mut self) {
        self.rows = Rows::Listed(Vec::new());
    }

    /// A bit for each row of the segment. To clear one removes that row.
    pub fn bits(&mut self) -> &mut FixedBitSet {
        match &self.rows {
            Rows::Live => self.rows = Rows::Marked(self.segment.live_rows()),
            Rows::Listed(rows) => {
                let mut bits = FixedBitSet::with_capacity(self.segment.row_count());
                rows.iter().for_each(|&row| bits.insert(row as usize));
                self.rows = Rows::Marked(bits);
            }
            Rows::Marked(_) => {}
        }
        let Rows::Marked(bits) = &mut self.rows else { unreachable!("the rows have just been marked") };
        bits
    }

    /// A bit for each row of the segment, or none at all if no row is left.
    pub(crate) fn into_bits(mut self) -> FixedBitSet {
        if self.is_empty() { FixedBitSet::new() } else { std::mem::take(self.bits()) }
    }

    /// The rows, in ascending order.
    pub fn to_list(&self) -> Vec<u32> {
        let list = |bits: &FixedBitSet| {
            let mut rows = Vec::with_capacity(bits.count_ones(..));
            rows.extend(bits.ones().map(|row| row as u32));
            rows
        };
        match &self.rows {
            Rows::Live if self.len() == self.segment.row_count() => (0..self.len() as u32).collect(),
            Rows::Live => list(&self.segment.live_rows()),
            Rows::Listed(rows) => rows.clone(),
            Rows::Marked(bits) => list(bits),
        }
    }
}
