//! Numbers distinct items in the order of their coming. There are seldom more than a few.

use std::hash::Hash;

use foldhash::HashMap;

/// Up to this many items, comparing with each is faster than hashing.
const FEW: usize = 12;

pub(crate) struct Interner<T> {
    items: Vec<T>,
    /// Of those after the first few.
    numbers: Option<HashMap<T, usize>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::with_capacity(FEW), numbers: None }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    #[inline(always)]
    pub fn find(&self, item: &T) -> Option<usize> {
        self.items
            .iter()
            .take(FEW)
            .position(|known| known == item)
            .or_else(|| self.numbers.as_ref()?.get(item).copied())
    }

    #[inline(always)]
    pub fn number(&mut self, item: &T) -> usize {
        self.find(item).unwrap_or_else(|| self.add(item))
    }

    fn add(&mut self, item: &T) -> usize {
        if self.items.len() >= FEW {
            self.numbers.get_or_insert_default().insert(item.clone(), self.items.len());
        }
        self.items.push(item.clone());
        self.items.len() - 1
    }
}

impl<T> std::ops::Deref for Interner<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}
