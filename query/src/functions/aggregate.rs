//! Aggregates, as partial states that merge. Merging in order of the rows gives what one pass would.

use hassedb_graph::Number;
use indexmap::IndexSet;

use super::sum::{Moments, Sum};
use super::vector::VectorSum;
use super::{name_in, overflow};
use crate::value::{Held, Key};
use crate::{Error, Result, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aggregate {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    Collect,
    Median,
    Stdev,
}

pub(crate) const AGGREGATES: &[(Aggregate, &str, &str)] = &[
    (Aggregate::Count, "count(x)", "aggregate: the values that are not null; `count(*)` counts rows"),
    (
        Aggregate::Sum,
        "sum(number)",
        "aggregate: the exact sum of numbers or vectors, rounded once; true counts 1",
    ),
    (Aggregate::Avg, "avg(number)", "aggregate: the mean of numbers or vectors"),
    (Aggregate::Min, "min(x)", "aggregate: the smallest value"),
    (Aggregate::Max, "max(x)", "aggregate: the largest value"),
    (Aggregate::Collect, "collect(x)", "aggregate: the list of the values, in order of the rows"),
    (Aggregate::Median, "median(number)", "aggregate: the middle value, or the mean of the middle two"),
    (Aggregate::Stdev, "stdev(number)", "aggregate: the sample standard deviation"),
];

impl Aggregate {
    pub fn find(name: &str) -> Option<Self> {
        AGGREGATES.iter().find(|(_, usage, _)| name_in(usage).eq_ignore_ascii_case(name)).map(|entry| entry.0)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum State {
    Count(u128),
    Sum(Sum),
    Avg(Sum),
    /// What either of those becomes if its first value is a vector.
    Vectors(Aggregate, VectorSum),
    Stdev(Box<Moments>),
    Min(Value),
    Max(Value),
    Median(Vec<Number>),
    Collect(Vec<Value>),
    Distinct(Aggregate, Box<IndexSet<Key<Value>, foldhash::fast::RandomState>>),
}

/// A list that grows, and is copied in the end, takes for a while this many times the memory of its items.
const GROWTH: usize = 2;

impl State {
    pub fn new(aggregate: Aggregate, distinct: bool) -> Self {
        match aggregate {
            _ if distinct => Self::Distinct(aggregate, Box::default()),
            Aggregate::Count => Self::Count(0),
            Aggregate::Sum => Self::Sum(Sum::default()),
            Aggregate::Avg => Self::Avg(Sum::default()),
            Aggregate::Stdev => Self::Stdev(Box::default()),
            Aggregate::Min => Self::Min(Value::Null),
            Aggregate::Max => Self::Max(Value::Null),
            Aggregate::Median => Self::Median(Vec::new()),
            Aggregate::Collect => Self::Collect(Vec::new()),
        }
    }

    /// Takes a value, and counts in `held` what it keeps of it.
    #[inline]
    pub fn add(&mut self, value: Value, held: &mut Held) -> Result<()> {
        match self {
            _ if value.is_null() => {}
            Self::Count(count) => *count += 1,
            Self::Sum(_) | Self::Avg(_) if matches!(value, Value::Vector(_)) => {
                self.add_vectors(VectorSum::of(&value)?, held)?
            }
            Self::Sum(sum) | Self::Avg(sum) => sum.add(&value)?,
            Self::Vectors(_, sum) if matches!(value, Value::Vector(_)) => sum.add(&value)?,
            Self::Vectors(..) => return Err(mixed()),
            Self::Stdev(moments) => moments.add(&value)?,
            Self::Min(kept) | Self::Max(kept) if kept.is_null() => {
                held.add(std::slice::from_ref(&value), 0)?;
                *kept = value;
            }
            Self::Min(least) if value < *least => *least = value,
            Self::Max(greatest) if value > *greatest => *greatest = value,
            Self::Min(_) | Self::Max(_) => {}
            Self::Median(numbers) => {
                held.add(&[], GROWTH * size_of::<Number>())?;
                numbers.push(
                    value.number().filter(|_| value.is_number()).ok_or_else(|| value.mismatch("a number"))?,
                );
            }
            Self::Collect(values) => {
                held.add(std::slice::from_ref(&value), (GROWTH - 1) * size_of::<Value>())?;
                values.push(value);
            }
            Self::Distinct(_, values) => {
                if let (position, true) = values.insert_full(Key(value)) {
                    held.add(std::slice::from_ref(&values[position].0), GROWTH * size_of::<Value>())?;
                }
            }
        }
        Ok(())
    }

    fn add_vectors(&mut self, more: VectorSum, held: &mut Held) -> Result<()> {
        let aggregate = match self {
            Self::Vectors(_, sum) => return sum.merge(more),
            Self::Sum(sum) if sum.terms == 0 => Aggregate::Sum,
            Self::Avg(sum) if sum.terms == 0 => Aggregate::Avg,
            _ => return Err(mixed()),
        };
        held.add(&[], more.bytes())?;
        *self = Self::Vectors(aggregate, more);
        Ok(())
    }

    /// Adds the state of the rows that follow this one's.
    pub fn merge(&mut self, later: Self, held: &mut Held) -> Result<()> {
        match (self, later) {
            (Self::Count(count), Self::Count(more)) => *count = count.saturating_add(more),
            (Self::Sum(sum) | Self::Avg(sum), Self::Sum(more) | Self::Avg(more)) => sum.merge(more),
            (state, Self::Vectors(_, more)) => state.add_vectors(more, held)?,
            (Self::Vectors(..), Self::Sum(more) | Self::Avg(more)) if more.terms == 0 => {}
            (Self::Vectors(..), _) => return Err(mixed()),
            (Self::Stdev(moments), Self::Stdev(more)) => moments.merge(*more),
            (state, Self::Min(value) | Self::Max(value)) => state.add(value, held)?,
            (state, Self::Median(numbers)) => state.add_all(numbers.into_iter().map(Value::from), held)?,
            (state, Self::Collect(values)) => state.add_all(values, held)?,
            (state, Self::Distinct(_, values)) => state.add_all(values.into_iter().map(|key| key.0), held)?,
            _ => unreachable!("states of one aggregate are of one kind"),
        }
        Ok(())
    }

    pub fn add_all(&mut self, values: impl IntoIterator<Item = Value>, held: &mut Held) -> Result<()> {
        values.into_iter().try_for_each(|value| self.add(value, held))
    }

    /// The state as a value that can go to a file or to another process.
    pub fn into_part(self) -> Result<Value> {
        Ok(match self {
            Self::Count(count) => count_value(count)?,
            Self::Sum(sum) | Self::Avg(sum) => sum.to_part(),
            Self::Vectors(_, sum) => sum.to_part(),
            Self::Stdev(moments) => moments.to_part(),
            Self::Min(value) | Self::Max(value) => value,
            Self::Median(numbers) => numbers.into(),
            Self::Collect(values) => values.into(),
            Self::Distinct(_, values) => values.into_iter().map(|key| key.0).collect(),
        })
    }

    /// [`Self::merge`], with what [`Self::into_part`] gave.
    pub fn add_part(&mut self, part: &Value, held: &mut Held) -> Result<()> {
        match self {
            Self::Count(count) => *count = count.saturating_add(part.get::<u64>()?.into()),
            Self::Sum(_) | Self::Avg(_) | Self::Vectors(..) => match VectorSum::from_part(part)? {
                Some(more) => self.add_vectors(more, held)?,
                None => self.merge(Self::Sum(Sum::from_part(part)?), held)?,
            },
            Self::Stdev(moments) => moments.merge(Moments::from_part(part)?),
            Self::Min(_) | Self::Max(_) => self.add(part.clone(), held)?,
            Self::Median(_) | Self::Collect(_) | Self::Distinct(..) => {
                self.add_all(part.items()?.iter().cloned(), held)?
            }
        }
        Ok(())
    }

    pub fn finish(self, held: &mut Held) -> Result<Value> {
        Ok(match self {
            Self::Count(count) => count_value(count)?,
            Self::Sum(sum) | Self::Avg(sum) if sum.terms == 0 => Value::Null,
            Self::Sum(sum) => sum.total()?,
            Self::Avg(sum) => sum.mean().into(),
            Self::Vectors(Aggregate::Sum, sum) => sum.total()?,
            Self::Vectors(_, sum) => sum.mean(),
            Self::Stdev(moments) => moments.deviation().into(),
            Self::Min(value) | Self::Max(value) => value,
            Self::Median(numbers) => median(numbers)?,
            Self::Collect(values) => values.into(),
            Self::Distinct(Aggregate::Count, values) => values.len().into(),
            Self::Distinct(Aggregate::Collect, values) => values.into_iter().map(|key| key.0).collect(),
            Self::Distinct(aggregate, values) => {
                let mut state = Self::new(aggregate, false);
                state.add_all(values.into_iter().map(|key| key.0), held)?;
                state.finish(held)?
            }
        })
    }
}

fn mixed() -> Error {
    Error::value("vectors can be summed only with other vectors")
}

pub(crate) fn count_value(count: u128) -> Result<Value> {
    i64::try_from(count).map(Value::Int).map_err(|_| overflow())
}

/// NaN if any number is. It is a float, unless it is an integer that no float holds.
fn median(mut numbers: Vec<Number>) -> Result<Value> {
    if numbers.is_empty() {
        return Ok(Value::Null);
    } else if numbers.contains(&f64::NAN.into()) {
        return Ok(f64::NAN.into());
    }
    let (middle, is_even) = (numbers.len() / 2, numbers.len().is_multiple_of(2));
    let (lower, &mut high, _) = numbers.select_nth_unstable(middle);
    let low = lower.iter().max().filter(|_| is_even).copied().unwrap_or(high);
    if let (Number::Int(low), Number::Int(high)) = (low, high)
        && (low ^ high) & 1 == 0
    {
        let exact = Value::Int(low.midpoint(high));
        let rounded = Value::Float(exact.get()?);
        return Ok(if rounded == exact { rounded } else { exact });
    }
    Ok(Value::from(low).get::<f64>()?.midpoint(Value::from(high).get()?).into())
}
