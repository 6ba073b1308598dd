//! Tests a graph property a page at a time, where no index serves.

use std::ops::{Bound, RangeInclusive};

use hassedb_graph::{Column, Monitor, Number, Property, Result};
use hassedb_storage::{Field, PAGE_ROWS};
use multiversion::multiversion;

use crate::{RowSet, Selection, Test};

/// The rows in a word of a bit set.
const WORD: usize = usize::BITS as usize;

/// Fewer rows than this are read one by one: to mark them would cost more.
const FEW_ROWS: usize = 8;

pub(crate) fn filter(
    field: &Field,
    test: &Test,
    rows: &mut RowSet<'_>,
    monitor: &Monitor,
) -> Result<Selection> {
    let segment = rows.segment();
    let mut selection = Selection::Exact;
    let mut passes = |value: &Property| {
        test.accepts(value).unwrap_or_else(|| {
            selection = Selection::Superset;
            true
        })
    };
    if rows.len() < FEW_ROWS {
        let mut kept = Vec::new();
        for row in rows.to_list() {
            if passes(&segment.value(field, row as usize, 0)?) {
                kept.push(row);
            }
        }
        rows.keep_listed(kept);
        return Ok(selection);
    }
    monitor.check()?;
    let (integers, floats) = (integer_range(test), float_range(test));
    for (page, words) in rows.bits().as_mut_slice().chunks_mut(PAGE_ROWS / WORD).enumerate() {
        if words.iter().all(|&word| word == 0) {
            continue;
        }
        let column = segment.page(field, page)?.unwrap_or_default();
        match (&*column, &integers, &floats) {
            (Column::Ints(values), Some(range), _) => keep_within(words, values, range),
            (Column::Floats(values), _, Some(range)) => keep_within(words, values, range),
            (Column::Mixed(values), ..) => {
                keep_each(words, |row| passes(values.get(row).unwrap_or(&Property::Null)))
            }
            _ => keep_each(words, |row| passes(&column.get(row))),
        }
    }
    Ok(selection)
}

/// Clears the bit of each row that fails a test.
#[inline]
fn keep_each(words: &mut [usize], mut test: impl FnMut(usize) -> bool) {
    for (number, word) in words.iter_mut().enumerate() {
        let mut left = *word;
        while left != 0 {
            let bit = left.trailing_zeros() as usize;
            left &= left - 1;
            *word &= !(usize::from(!test(number * WORD + bit)) << bit);
        }
    }
}

/// Clears the bit of each row whose value is outside a range, or missing.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn keep_within<T: Copy + PartialOrd>(words: &mut [usize], values: &[T], range: &RangeInclusive<T>) {
    let (low, high) = (*range.start(), *range.end());
    let mut chunks = values.chunks(WORD);
    for word in words {
        let mut inside = 0;
        for (bit, &value) in chunks.next().unwrap_or_default().iter().enumerate() {
            inside |= usize::from((low <= value) & (value <= high)) << bit;
        }
        *word &= inside;
    }
}

/// The bounds of a test that passes one range of numbers.
fn number_bounds(test: &Test) -> Option<[Bound<Number>; 2]> {
    let number = |bound: &Bound<Property>| match bound {
        Bound::Included(Property::Text(_)) | Bound::Excluded(Property::Text(_)) => None,
        Bound::Included(limit) => limit.number().map(Bound::Included),
        Bound::Excluded(limit) => limit.number().map(Bound::Excluded),
        Bound::Unbounded => Some(Bound::Unbounded),
    };
    match test {
        Test::Range(low, high) => Some([number(low)?, number(high)?]),
        Test::Among(keys) if keys.iter().len() == 1 => {
            Some([Bound::Included(keys.iter().next()?.number()?); 2])
        }
        _ => None,
    }
}

/// Exactly the integers that pass a test, if they are a range with whole bounds.
fn integer_range(test: &Test) -> Option<RangeInclusive<i64>> {
    let end = |bound, inward: i64, farthest| match bound {
        Bound::Included(Number::Int(limit)) => Some(limit),
        Bound::Excluded(Number::Int(limit)) => limit.checked_add(inward),
        Bound::Unbounded => Some(farthest),
        _ => None,
    };
    let [low, high] = number_bounds(test)?;
    Some(end(low, 1, i64::MIN)?..=end(high, -1, i64::MAX)?)
}

/// Exactly the floats that pass a test, if they are a range whose bounds are finite floats.
fn float_range(test: &Test) -> Option<RangeInclusive<f64>> {
    let float = |number| match number {
        Number::Int(whole) => (Number::from(whole as f64) == number).then_some(whole as f64),
        Number::Float(float) => float.is_finite().then_some(float),
    };
    let end = |bound, inward: fn(f64) -> f64, farthest| match bound {
        Bound::Included(limit) => float(limit),
        Bound::Excluded(limit) => float(limit).map(inward),
        Bound::Unbounded => Some(farthest),
    };
    let [low, high] = number_bounds(test)?;
    Some(end(low, f64::next_up, f64::NEG_INFINITY)?..=end(high, f64::next_down, f64::INFINITY)?)
}
