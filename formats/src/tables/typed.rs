//! A cursor over the rows of a Parquet file or a data frame.

use std::cell::OnceCell;

use hassedb_graph::{Monitor, Property};

use super::values;
use crate::Error;
use crate::files::Batches;

pub(super) struct Typed {
    batches: Batches,
    place: String,
    monitor: Monitor,
    /// The current batch.
    columns: Vec<Vec<Property>>,
    /// The position in it of the row after the current one.
    next: usize,
    /// The number of the current row, from 1.
    pub number: u64,
    /// The text of those of its values that have been asked for as text.
    texts: Vec<OnceCell<String>>,
}

impl Typed {
    pub fn new(batches: Batches, place: String, monitor: &Monitor) -> Result<Self, Error> {
        if batches.names.is_empty() {
            return Err(Error::in_file(place, "the table has no columns"));
        }
        let (texts, monitor) = (vec![OnceCell::new(); batches.names.len()], monitor.clone());
        let mut typed = Self { batches, place, monitor, columns: Vec::new(), next: 0, number: 0, texts };
        typed.refill().map(|_| typed)
    }

    pub fn names(&self) -> &[String] {
        &self.batches.names
    }

    pub fn batch(&self) -> &[Vec<Property>] {
        &self.columns
    }

    /// Makes sure that the batch has a row left; false at the end of the table.
    fn refill(&mut self) -> Result<bool, Error> {
        while self.columns.first().is_none_or(|column| self.next == column.len()) {
            self.monitor.check()?;
            let Some(batch) = self.batches.columns.next() else { return Ok(false) };
            self.columns = batch.map_err(|cause| Error::in_file(&self.place, cause))?;
            self.next = 0;
        }
        Ok(true)
    }

    #[inline]
    pub fn advance(&mut self) -> Result<bool, Error> {
        let has_row = self.refill()?;
        if has_row {
            self.next += 1;
            self.number += 1;
            self.texts.fill(OnceCell::new());
        }
        Ok(has_row)
    }

    /// As [`Lines::take_number_pairs`](crate::files::Lines::take_number_pairs).
    pub fn take_number_pairs(&mut self, mut visit: impl FnMut([u64; 2])) {
        const PAST_PLAIN_NUMBERS: i64 = 10_i64.pow(18);
        let [sources, targets] = &self.columns[..] else { return };
        while let (
            Some(&Property::Int(source @ 0..PAST_PLAIN_NUMBERS)),
            Some(&Property::Int(target @ 0..PAST_PLAIN_NUMBERS)),
        ) = (sources.get(self.next), targets.get(self.next))
        {
            visit([source, target].map(i64::cast_unsigned));
            self.next += 1;
            self.number += 1;
        }
    }

    /// Values past the last column are null.
    #[inline]
    pub fn value(&self, column: usize) -> &Property {
        self.columns.get(column).map_or(&Property::Null, |values| &values[self.next - 1])
    }

    #[inline]
    pub fn text(&self, column: usize) -> &str {
        match self.value(column) {
            Property::Null => "",
            Property::Text(text) => text,
            value => self.texts[column].get_or_init(|| values::name(value)),
        }
    }
}
