//! The index of a graph property: its values in sorted order, each with its row.
//!
//! Page 0 is the directory: the first value of each run of [`RUN`] entries, and then the last value of all. Each run
//! has two pages, its values and its rows. Nulls are left out.

use std::cmp::Ordering;
use std::ops::Bound;
use std::sync::Arc;

use hassedb_graph::Number;
use hassedb_storage::{Pages, decode_column, encode_column};

use crate::extend::{
    Argument, Content, Deriver, Index, PAGE_ROWS, Parameter, ParameterKind, Predicate, PredicateKind, RowSet,
    Selection, StoredIndex, Subject, Test,
};
use crate::{Column, Error, ErrorKind, Monitor, Property, Result};

const RUN: usize = 512;

/// To look up one key costs about as much as to test this many rows of the column.
const ROWS_PER_KEY: usize = 16;

pub(super) struct PropertyIndex;

/// Booleans and lists, then numbers, then text. Unlike the order of equality, it keeps `'7'` among the texts, so
/// that a range of text is a range of entries.
#[inline]
fn order(a: &Property, b: &Property) -> Ordering {
    match (a, b) {
        (Property::Int(a), Property::Int(b)) => a.cmp(b),
        (Property::Text(a), Property::Text(b)) => a.cmp(b),
        (Property::Text(_), _) => Ordering::Greater,
        (_, Property::Text(_)) => Ordering::Less,
        _ => a.order(b),
    }
}

impl Deriver for PropertyIndex {
    fn kind(&self) -> &'static str {
        "property"
    }

    fn version(&self) -> u32 {
        1
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        monitor.check()?;
        let mut entries = Vec::new();
        for (page, column) in content.columns.iter().flatten().enumerate() {
            entries
                .extend(column.iter().zip((page * PAGE_ROWS) as i64..).filter(|(value, _)| !value.is_null()));
        }
        entries.sort_by(|a, b| order(&a.0, &b.0));

        let directory = entries.iter().step_by(RUN).chain(entries.last());
        let mut pages = vec![encode_column(&directory.map(|(value, _)| value.clone()).collect())];
        for run in entries.chunks(RUN) {
            pages.push(encode_column(&run.iter().map(|(value, _)| value.clone()).collect()));
            pages.push(encode_column(&Column::Ints(run.iter().map(|&(_, row)| row).collect())));
        }
        Ok(pages)
    }
}

impl Index for PropertyIndex {
    fn parameters(&self) -> &[Parameter] {
        &[Parameter { name: "name", kind: ParameterKind::Property }]
    }

    fn serves(&self, arguments: &[Argument], kind: PredicateKind<'_>) -> bool {
        let (PredicateKind::Equality(Subject::Property(field))
        | PredicateKind::Range(Subject::Property(field))) = kind
        else {
            return false;
        };
        arguments.first().and_then(Argument::property) == Some(field)
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Compare(_, test) = predicate else { return Ok(Selection::Declined) };
        let entries = Entries { directory: values(index.pages, 0)?, pages: index.pages };
        let mut found = Vec::new();
        // Values of other types make a range fail, or are converted, which is the query's to do.
        let suits =
            |end: Option<&Property>| end.is_none_or(|end| test.accepts(end).is_some() && !is_nan(end));
        match test {
            Test::Among(keys) if keys.iter().len() > 1 + index.segment.row_count() / ROWS_PER_KEY => {
                return Ok(Selection::Declined);
            }
            Test::Among(keys) => {
                for key in keys.iter() {
                    index.context.monitor.check()?;
                    entries.find_equal(key, &mut found)?;
                }
            }
            _ if !suits(entries.directory.first()) || !suits(entries.directory.last()) => {
                return Ok(Selection::Declined);
            }
            Test::Range(low, _) => {
                let is_before = |value: &Property| match low {
                    Bound::Included(low) => order(value, low).is_lt(),
                    Bound::Excluded(low) => order(value, low).is_le(),
                    Bound::Unbounded => false,
                };
                entries.find(is_before, |value| test.accepts(value) == Some(true), &mut found)?;
            }
            Test::Prefix(prefix) => {
                let prefix = Property::Text(prefix.clone());
                entries.find(
                    |value| order(value, &prefix).is_lt(),
                    |value| test.accepts(value) == Some(true),
                    &mut found,
                )?;
            }
            Test::IsTrue => entries.find_equal(&true.into(), &mut found)?,
            _ => return Ok(Selection::Declined),
        }
        keep(rows, found)?;
        Ok(Selection::Exact)
    }
}

fn is_nan(value: &Property) -> bool {
    matches!(value, Property::Float(number) if number.is_nan())
}

fn damaged() -> Error {
    Error::new(ErrorKind::Damaged, "a property index does not fit its segment; REPAIR makes it again")
}

/// Keeps the rows that were found, in any order.
fn keep(rows: &mut RowSet<'_>, mut found: Vec<u32>) -> Result<()> {
    let count = rows.segment().row_count();
    if found.iter().any(|&row| row as usize >= count) {
        return Err(damaged());
    }
    if found.len() < RUN {
        found.sort_unstable();
        rows.keep_listed(found);
    } else {
        let mut bits = fixedbitset::FixedBitSet::with_capacity(count);
        found.into_iter().for_each(|row| bits.insert(row as usize));
        rows.keep_marked(&bits);
    }
    Ok(())
}

fn values(pages: Pages<'_>, page: usize) -> Result<Arc<Vec<Property>>> {
    let size = |values: &Vec<Property>| values.iter().map(Property::size_in_memory).sum();
    pages.get(page, size, |bytes| Ok(decode_column(bytes)?.iter().collect()))
}

struct Entries<'a> {
    directory: Arc<Vec<Property>>,
    pages: Pages<'a>,
}

impl Entries<'_> {
    /// Adds the rows whose values equal a key. A number also equals the text that is its shortest spelling.
    fn find_equal(&self, key: &Property, found: &mut Vec<u32>) -> Result<()> {
        let other = match (key, key.number()) {
            (_, None) => None,
            (Property::Text(_), Some(Number::Int(whole))) => Some(whole.into()),
            (Property::Text(_), Some(Number::Float(float))) => Some(float.into()),
            (_, Some(Number::Int(whole))) => Some(whole.to_string().into()),
            (_, Some(Number::Float(float))) => Some(format!("{float:?}").into()),
        };
        for key in [key].into_iter().chain(other.as_ref().filter(|other: &&Property| other.equals(key))) {
            self.find(|value| order(value, key).is_lt(), |value| order(value, key).is_eq(), found)?;
        }
        Ok(())
    }

    /// Skips the entries that are before the wanted ones, and adds rows for as long as their values are wanted.
    fn find(
        &self,
        is_before: impl Fn(&Property) -> bool,
        is_wanted: impl Fn(&Property) -> bool,
        found: &mut Vec<u32>,
    ) -> Result<()> {
        let Some((_, firsts)) = self.directory.split_last().filter(|(last, _)| !is_before(last)) else {
            return Ok(());
        };
        for (run, first) in
            firsts.iter().enumerate().skip(firsts.partition_point(&is_before).saturating_sub(1))
        {
            if !is_before(first) && !is_wanted(first) {
                break;
            }
            let values = values(self.pages, 1 + 2 * run)?;
            let start = values.partition_point(&is_before);
            let wanted = start..start + values[start..].partition_point(&is_wanted);
            if !wanted.is_empty() {
                let rows = self.pages.get(2 + 2 * run, Column::heap_size, decode_column)?;
                let Column::Ints(rows) = &*rows else { return Err(damaged()) };
                found.extend(rows.get(wanted).ok_or_else(damaged)?.iter().map(|&row| row as u32));
            }
        }
        Ok(())
    }
}
