//! Sets of small numbers, as slices of words.

/// Adds an item.
#[inline]
pub fn insert(set: &mut [u64], item: usize) {
    set[item / 64] |= 1 << (item % 64);
}

/// Takes an item out.
#[inline]
pub fn remove(set: &mut [u64], item: usize) {
    set[item / 64] &= !(1 << (item % 64));
}

/// The number of items.
#[inline]
pub fn count(set: &[u64]) -> usize {
    set.iter().map(|word| word.count_ones() as usize).sum()
}

/// The number of items that two sets share.
#[inline]
pub fn count_both(a: &[u64], b: &[u64]) -> usize {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as usize).sum()
}

/// Makes `into` the items that two sets share.
#[inline]
pub fn intersect(into: &mut [u64], a: &[u64], b: &[u64]) {
    into.iter_mut().zip(a.iter().zip(b)).for_each(|(word, (a, b))| *word = a & b);
}

/// Makes the set `0..size`.
pub fn fill(set: &mut [u64], size: usize) {
    for (index, word) in set.iter_mut().enumerate() {
        let left = size.saturating_sub(64 * index);
        *word = if left >= 64 { u64::MAX } else { (1 << left) - 1 };
    }
}

/// The items in the word at `index` of a set, in order.
#[inline]
pub fn in_word(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let item = (word != 0).then(|| 64 * index + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        item
    })
}

/// The items, in order.
#[inline]
pub fn items(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(index, &word)| in_word(index, word))
}
