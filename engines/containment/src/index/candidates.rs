//! The graphs that no posting list has yet ruled out: a bitmap while they are many, and then a list.

use fixedbitset::FixedBitSet;

use super::page::Members;

pub(super) struct CandidateSet {
    rows: usize,
    left: Left,
    cardinality: usize,
    unpacked: Vec<[u8; 8]>,
}

enum Left {
    All,
    Bitmap(Vec<u64>),
    List(Vec<u32>),
}

impl CandidateSet {
    /// What a binary search costs, in steps of a scan.
    const SEARCH_STEPS: usize = 16;

    /// Every row, or only some that ascend.
    pub fn new(rows: usize, among: Option<&[u32]>) -> Self {
        let left = among.map_or(Left::All, |among| Left::List(among.to_vec()));
        Self { rows, left, cardinality: among.map_or(rows, <[_]>::len), unpacked: Vec::new() }
    }

    /// The rows left; while they are many, at the last [`Self::recount`].
    pub fn cardinality(&self) -> usize {
        if let Left::List(list) = &self.left { list.len() } else { self.cardinality }
    }

    /// Keeps the rows that are members or are in `exempt`, a bitmap that may be empty. Returns about how
    /// many steps that took.
    pub fn keep(&mut self, members: Members<'_>, exempt: &[u64]) -> usize {
        let words = self.rows.div_ceil(64);
        let is_exempt =
            |row: u32| exempt.get(row as usize / 64).is_some_and(|word| word >> (row % 64) & 1 == 1);
        match (members, &mut self.left) {
            (Members::List(members), Left::All) if exempt.is_empty() && members.len() < words => {
                let rows = members.iter().map(|&row| u32::from(u16::from_le_bytes(row)));
                self.left = Left::List(rows.filter(|&row| (row as usize) < self.rows).collect());
                members.len()
            }
            (Members::List(members), Left::List(list))
                if Self::SEARCH_STEPS * list.len() < members.len() + words / 4 =>
            {
                let steps = Self::SEARCH_STEPS * list.len();
                let is_member = |row: u32| {
                    members.binary_search_by_key(&(row as u16), |&it| u16::from_le_bytes(it)).is_ok()
                };
                retain(list, |row| is_member(row) || is_exempt(row));
                steps
            }
            _ => self.meet(members, exempt, |member, exempt| member | exempt),
        }
    }

    /// Drops the rows that are members and are not in `exempt`.
    pub fn remove(&mut self, members: Members<'_>, exempt: &[u64]) {
        let (Members::List(members), Left::Bitmap(words)) = (members, &mut self.left) else {
            self.meet(members, exempt, |member, exempt| !member | exempt);
            return;
        };
        for row in members.iter().map(|&row| usize::from(u16::from_le_bytes(row))) {
            if let Some(word) = words.get_mut(row / 64) {
                *word &= !(1 << (row % 64)) | exempt.get(row / 64).copied().unwrap_or(0);
            }
        }
    }

    /// Keeps the rows that `kept` selects from a word of members and one of exempt rows.
    #[inline]
    fn meet(&mut self, members: Members<'_>, exempt: &[u64], kept: impl Fn(u64, u64) -> u64) -> usize {
        let length = self.rows.div_ceil(64);
        let (members, unpacking) = match members {
            Members::Bitmap(words) => (words, 0),
            Members::List(rows) => {
                self.unpacked.clear();
                self.unpacked.resize(length, [0; 8]);
                mark(rows, &mut self.unpacked);
                (&self.unpacked[..], rows.len())
            }
        };
        let kept_of =
            |word: usize| kept(u64::from_le_bytes(members[word]), exempt.get(word).copied().unwrap_or(0));
        if let Left::All = self.left {
            self.left = Left::Bitmap(all_rows(self.rows));
        }
        match &mut self.left {
            Left::List(list) => {
                retain(list, |row| kept_of(row as usize / 64) >> (row % 64) & 1 == 1);
                return unpacking + list.len();
            }
            Left::Bitmap(words) if exempt.is_empty() => {
                words
                    .iter_mut()
                    .zip(members)
                    .for_each(|(left, &word)| *left &= kept(u64::from_le_bytes(word), 0));
            }
            Left::Bitmap(words) => {
                words.iter_mut().enumerate().for_each(|(word, left)| *left &= kept_of(word))
            }
            Left::All => {}
        }
        unpacking + length
    }

    pub fn recount(&mut self) {
        let Left::Bitmap(words) = &self.left else { return };
        self.cardinality = words.iter().map(|word| word.count_ones() as usize).sum();
        if 4 * self.cardinality < words.len() {
            let mut list = Vec::with_capacity(self.cardinality);
            for (first, mut word) in (0..).step_by(64).zip(words.iter().copied()) {
                while word != 0 {
                    list.push(first + word.trailing_zeros());
                    word &= word - 1;
                }
            }
            self.left = Left::List(list);
        }
    }

    /// A bit for each row, or none at all if no row is left.
    pub fn into_rows(self) -> FixedBitSet {
        let words = match self.left {
            Left::List(list) if list.is_empty() => return FixedBitSet::new(),
            Left::List(list) => {
                let mut rows = FixedBitSet::with_capacity(self.rows);
                list.into_iter().for_each(|row| rows.insert(row as usize));
                return rows;
            }
            Left::Bitmap(words) => words,
            Left::All => all_rows(self.rows),
        };
        FixedBitSet::with_capacity_and_blocks(self.rows, bytemuck::cast_slice(&words).iter().copied())
    }
}

fn all_rows(rows: usize) -> Vec<u64> {
    let mut words = vec![u64::MAX; rows.div_ceil(64)];
    if let Some(last) = words.last_mut() {
        *last >>= rows.wrapping_neg() % 64;
    }
    words
}

/// Sets the bits of some rows in a bitmap.
pub(super) fn mark(rows: &[[u8; 2]], words: &mut [[u8; 8]]) {
    let bytes = words.as_flattened_mut();
    for row in rows.iter().map(|&row| u16::from_le_bytes(row)) {
        if let Some(byte) = bytes.get_mut(usize::from(row / 8)) {
            *byte |= 1 << (row % 8);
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
