//! Finds coordinates and the members of their posting lists, and reads only the pages that hold them.

use std::ops::Range;
use std::sync::Arc;

use super::header::Index;
use super::key::Key;
use super::page::{Coordinate, Members, Page, Place, PostingList};
use crate::Error;

/// Where the pages after the first come from, by number.
pub(super) type Pages<'a, E> = dyn FnMut(usize) -> Result<Arc<Page>, E> + 'a;

pub(super) struct Directory<'a, 'p, E> {
    pub index: &'a Index,
    pages: &'a mut Pages<'p, E>,
    /// The rows of a short list.
    buffer: Vec<[u8; 2]>,
}

impl<'a, 'p, E: From<Error>> Directory<'a, 'p, E> {
    pub fn new(index: &'a Index, pages: &'a mut Pages<'p, E>) -> Self {
        Self { index, pages, buffer: Vec::new() }
    }

    /// The numbers of its pages.
    pub fn numbers(&self) -> Range<usize> {
        0..self.index.fences.len()
    }

    /// The number of the only page that can have a key.
    pub fn number_of(&self, key: Key) -> Option<usize> {
        self.index.fences.partition_point(|&fence| fence <= key).checked_sub(1)
    }

    pub fn page(&mut self, number: usize) -> Result<Arc<Page>, E> {
        (self.pages)(1 + number)
    }

    /// A key's coordinate in the page that can have it.
    #[inline]
    pub fn find<'g>(&self, page: &'g Arc<Page>, key: Key) -> Result<Option<Coordinate<'g>>, Error> {
        let position = page.keys()?.binary_search_by_key(&key.0, |&bytes| u64::from_le_bytes(bytes));
        position.ok().map(|position| page.coordinate(position, self.index.summary.rows)).transpose()
    }

    #[inline]
    pub fn with_members<T>(
        &mut self,
        list: &PostingList,
        read: impl FnOnce(Members<'_>) -> T,
    ) -> Result<T, E> {
        let rows = self.index.summary.rows;
        match &list.place {
            Place::Short(page, start) => {
                Ok(read(page.short_list(*start, list.cardinality, rows, &mut self.buffer)?))
            }
            Place::Long(number) => {
                let page = (self.pages)(1 + self.index.fences.len() + number)?;
                Ok(read(page.long_list(list.cardinality, rows)?))
            }
        }
    }
}
