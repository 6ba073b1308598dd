//! The graphs that no posting list has yet ruled out: a bitmap while they are many, and then a list.

use fixedbitset::FixedBitSet;

use super::page::Members;

pub(super) struct CandidateSet {
    rows: usize,
    words: Vec<u64>,
    /// Takes the place of `words` once it is short.
    list: Option<Vec<u32>>,
    cardinality: usize,
    unpacked: Vec<u64>,
}

impl CandidateSet {
    /// What a binary search costs, in steps of a scan.
    const SEARCH_STEPS: usize = 16;

    /// Every row.
    pub fn new(rows: usize) -> Self {
        let mut words = vec![u64::MAX; rows.div_ceil(64)];
        if let Some(last) = words.last_mut() {
            *last >>= rows.wrapping_neg() % 64;
        }
        Self { rows, words, list: None, cardinality: rows, unpacked: Vec::new() }
    }

    /// The rows left at the last [`Self::recount`].
    pub fn cardinality(&self) -> usize {
        self.cardinality
    }

    /// Keeps the rows that are members or are in `exempt`, a bitmap that may be empty. Returns about how
    /// many steps that took.
    pub fn keep(&mut self, members: Members<'_>, exempt: &[u64]) -> usize {
        let is_exempt =
            |row: u32| exempt.get(row as usize / 64).is_some_and(|word| word >> (row % 64) & 1 == 1);
        match (members, &mut self.list) {
            (Members::List(members), Some(list))
                if Self::SEARCH_STEPS * list.len() < members.len() + self.words.len() / 4 =>
            {
                let steps = Self::SEARCH_STEPS * list.len();
                retain(list, |row| members.binary_search(&(row as u16)).is_ok() || is_exempt(row));
                steps
            }
            _ => self.meet(members, exempt, |member, exempt| member | exempt),
        }
    }

    /// Drops the rows that are members and are not in `exempt`.
    pub fn remove(&mut self, members: Members<'_>, exempt: &[u64]) {
        let (Members::List(members), None) = (members, &self.list) else {
            self.meet(members, exempt, |member, exempt| !member | exempt);
            return;
        };
        for &row in members {
            if let Some(word) = self.words.get_mut(usize::from(row / 64)) {
                *word &= !(1 << (row % 64)) | exempt.get(usize::from(row / 64)).copied().unwrap_or(0);
            }
        }
    }

    /// Keeps the rows that `kept` selects from a word of members and one of exempt rows.
    #[inline]
    fn meet(&mut self, members: Members<'_>, exempt: &[u64], kept: impl Fn(u64, u64) -> u64) -> usize {
        let (members, unpacking) = match members {
            Members::Bitmap(words) => (words, 0),
            Members::List(rows) => (unpack(rows, self.words.len(), &mut self.unpacked), rows.len()),
        };
        let kept_of = |word: usize| kept(members[word], exempt.get(word).copied().unwrap_or(0));
        match &mut self.list {
            Some(list) => retain(list, |row| kept_of(row as usize / 64) >> (row % 64) & 1 == 1),
            None if exempt.is_empty() => {
                self.words.iter_mut().zip(members).for_each(|(left, &word)| *left &= kept(word, 0))
            }
            None => self.words.iter_mut().enumerate().for_each(|(word, left)| *left &= kept_of(word)),
        }
        unpacking + self.list.as_ref().map_or(self.words.len(), Vec::len)
    }

    pub fn recount(&mut self) {
        self.cardinality = match &self.list {
            Some(list) => list.len(),
            None => self.words.iter().map(|word| word.count_ones() as usize).sum(),
        };
        if self.list.is_none() && 4 * self.cardinality < self.words.len() {
            let mut list = Vec::with_capacity(self.cardinality);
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

fn unpack<'w>(rows: &[u16], length: usize, words: &'w mut Vec<u64>) -> &'w [u64] {
    words.clear();
    words.resize(length, 0);
    mark(rows, words);
    words
}

pub(super) fn mark(rows: &[u16], words: &mut [u64]) {
    for &row in rows {
        if let Some(word) = words.get_mut(usize::from(row / 64)) {
            *word |= 1 << (row % 64);
        }
    }
}

/// As `Vec::retain`, but with no branch on the outcome, which is seldom predictable here.
#[inline]
pub(super) fn retain(items: &mut Vec<u32>, wanted: impl Fn(u32) -> bool) {
    let slice = &mut items[..];
    let mut kept = 0;
    for position in 0..slice.len() {
        let item = slice[position];
        slice[kept] = item;
        kept += usize::from(wanted(item));
    }
    items.truncate(kept);
}
