//! Compressed sparse rows: many lists in one array. With a row for each node, this is an offset adjacency.

use std::ops::{Index, Range};

/// A list of items for each row. `csr[row]` is a slice.
#[derive(Clone, Debug)]
pub struct Csr<T> {
    /// Where each row starts among the items, and then where the last ends.
    offsets: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Csr<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> Csr<T> {
    /// No rows yet, and room for so many rows and items.
    pub fn with_capacity(rows: usize, items: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, items: Vec::with_capacity(items) }
    }

    /// Appends a row.
    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.offsets.push(self.items.len());
    }

    /// The number of rows.
    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where a row lies among [`Self::items`].
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    /// Every row, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.offsets.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }

    /// The items of all rows, one row after another.
    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The same, to be changed in place.
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Where each row starts, and the items.
    pub fn into_parts(self) -> (Vec<usize>, Vec<T>) {
        (self.offsets, self.items)
    }
}

impl<T: Copy + Default> Csr<T> {
    /// Puts each item into its row by a counting sort, which keeps their order within a row.
    #[inline]
    pub fn grouped(rows: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut lengths = vec![0; rows];
        entries.clone().for_each(|(row, _)| lengths[row] += 1);
        Self::with_lengths(lengths.into_iter(), entries)
    }

    /// [`Self::grouped`], in one pass, where the length of each row is known.
    #[inline]
    pub fn with_lengths(
        lengths: impl ExactSizeIterator<Item = usize>,
        entries: impl Iterator<Item = (usize, T)>,
    ) -> Self {
        // Shifted by one: each slot is its row's cursor, and ends as the start of the next row.
        let mut offsets = Self::with_capacity(lengths.len(), 0).offsets;
        let mut total = 0;
        offsets.extend(lengths.map(|length| {
            total += length;
            total - length
        }));
        let mut items = vec![T::default(); total];
        entries.for_each(|(row, item)| {
            let cursor = &mut offsets[row + 1];
            items[*cursor] = item;
            *cursor += 1;
        });
        Self { offsets, items }
    }
}

impl<T> Index<usize> for Csr<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, row: usize) -> &[T] {
        &self.items[self.span(row)]
    }
}
