//! The graphs that no rung has yet ruled out: a bitmap while they are many, and then a list.

use fixedbitset::FixedBitSet;

use super::page::Members;
use crate::Error;

pub(super) struct Sieve {
    rows: usize,
    words: Vec<u64>,
    /// Takes the place of `words` once it is short.
    list: Option<Vec<u32>>,
    population: usize,
    unpacked: Vec<u64>,
}

impl Sieve {
    /// Every row.
    pub fn new(rows: usize) -> Self {
        let mut words = vec![u64::MAX; rows.div_ceil(64)];
        if let Some(last) = words.last_mut() {
            *last >>= rows.wrapping_neg() % 64;
        }
        Self { rows, unpacked: vec![0; words.len()], words, list: None, population: rows }
    }

    /// The rows left at the last [`Self::recount`].
    pub fn population(&self) -> usize {
        self.population
    }

    /// About how many steps it takes to meet a bitmap.
    pub fn effort(&self) -> usize {
        self.list.as_ref().map_or(self.words.len() / 4, Vec::len)
    }

    /// Keeps the rows that are members or are in `exempt`, a bitmap that may be empty.
    pub fn keep(&mut self, members: &Members<'_>, exempt: &[u64]) -> Result<(), Error> {
        if let (Members::Bitmap(stored), []) = (members, exempt) {
            Self::meet(&mut self.words, &mut self.list, stored, |bytes| u64::from_le_bytes(*bytes));
            return Ok(());
        }
        members.unpack(&mut self.unpacked)?;
        self.unpacked.iter_mut().zip(exempt).for_each(|(word, exempt)| *word |= exempt);
        Self::meet(&mut self.words, &mut self.list, &self.unpacked, |word| *word);
        Ok(())
    }

    /// Drops the rows that are members and are not in `exempt`.
    pub fn remove(&mut self, members: &Members<'_>, exempt: &[u64]) -> Result<(), Error> {
        members.unpack(&mut self.unpacked)?;
        self.unpacked.iter_mut().zip(exempt).for_each(|(word, exempt)| *word &= !exempt);
        Self::meet(&mut self.words, &mut self.list, &self.unpacked, |word| !word);
        Ok(())
    }

    #[inline]
    fn meet<T>(words: &mut [u64], list: &mut Option<Vec<u32>>, kept: &[T], word: impl Fn(&T) -> u64) {
        match list {
            Some(list) => retain(list, |row| word(&kept[row as usize / 64]) >> (row % 64) & 1 == 1),
            None => words.iter_mut().zip(kept).for_each(|(left, kept)| *left &= word(kept)),
        }
    }

    pub fn recount(&mut self) {
        self.population = match &self.list {
            Some(list) => list.len(),
            None => self.words.iter().map(|word| word.count_ones() as usize).sum(),
        };
        if self.list.is_none() && self.population < self.effort() {
            let mut list = Vec::with_capacity(self.population);
            for (first, mut word) in (0..).step_by(64).zip(self.words.iter().copied()) {
                while word != 0 {
                    list.push(first + word.trailing_zeros());
                    word &= word - 1;
                }
            }
            self.list = Some(list);
        }
    }

    pub fn into_rows(self) -> FixedBitSet {
        let Some(list) = self.list else {
            let blocks = bytemuck::cast_slice::<u64, usize>(&self.words).iter().copied();
            return FixedBitSet::with_capacity_and_blocks(self.rows, blocks);
        };
        let mut rows = FixedBitSet::with_capacity(self.rows);
        list.into_iter().for_each(|row| rows.insert(row as usize));
        rows
    }
}

/// As `Vec::retain`, but with no branch on the outcome, which is seldom predictable here.
#[inline]
pub(super) fn retain(items: &mut Vec<u32>, wanted: impl Fn(u32) -> bool) {
    let mut kept = 0;
    for position in 0..items.len() {
        let item = items[position];
        items[kept] = item;
        kept += usize::from(wanted(item));
    }
    items.truncate(kept);
}
