//! Aggregates, as partial states that merge. Merging in order of the rows gives what one pass would.

use indexmap::IndexSet;

use super::sum::Sum;
use super::{name_in, overflow};
use crate::{Result, Value};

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

pub(super) const AGGREGATES: &[(Aggregate, &str, &str)] = &[
    (Aggregate::Count, "count(x)", "aggregate: the values that are not null; `count(*)` counts rows"),
    (Aggregate::Sum, "sum(number)", "aggregate: the exact sum, rounded once; true counts 1"),
    (Aggregate::Avg, "avg(number)", "aggregate: the mean"),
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
    Min(Value),
    Max(Value),
    /// For the aggregates that need every value.
    Values(Aggregate, Vec<Value>),
    Distinct(Aggregate, Box<IndexSet<Value, foldhash::fast::RandomState>>),
}

impl State {
    pub fn new(aggregate: Aggregate, distinct: bool) -> Self {
        match aggregate {
            _ if distinct => Self::Distinct(aggregate, Box::default()),
            Aggregate::Count => Self::Count(0),
            Aggregate::Sum => Self::Sum(Sum::default()),
            Aggregate::Avg => Self::Avg(Sum::default()),
            Aggregate::Min => Self::Min(Value::Null),
            Aggregate::Max => Self::Max(Value::Null),
            Aggregate::Collect | Aggregate::Median | Aggregate::Stdev => Self::Values(aggregate, Vec::new()),
        }
    }

    /// Whether it grows with every value.
    #[inline]
    pub fn keeps_values(&self) -> bool {
        matches!(self, Self::Values(..) | Self::Distinct(..))
    }

    #[inline]
    pub fn add(&mut self, value: Value) -> Result<()> {
        match self {
            _ if value.is_null() => {}
            Self::Count(count) => *count += 1,
            Self::Sum(sum) | Self::Avg(sum) => sum.add(&value)?,
            Self::Min(least) if value < *least => *least = value,
            Self::Max(greatest) if greatest.is_null() || value > *greatest => *greatest = value,
            Self::Min(_) | Self::Max(_) => {}
            Self::Values(_, values) => values.push(value),
            Self::Distinct(_, values) => _ = values.insert(value),
        }
        Ok(())
    }

    /// Adds the state of the rows that follow this one's.
    pub fn merge(&mut self, later: Self) -> Result<()> {
        match (self, later) {
            (Self::Count(count), Self::Count(more)) => *count = count.saturating_add(more),
            (Self::Sum(sum) | Self::Avg(sum), Self::Sum(more) | Self::Avg(more)) => sum.merge(more),
            (state, Self::Min(value) | Self::Max(value)) => state.add(value)?,
            (state, Self::Values(_, values)) => values.into_iter().try_for_each(|value| state.add(value))?,
            (state, Self::Distinct(_, values)) => {
                values.into_iter().try_for_each(|value| state.add(value))?
            }
            _ => unreachable!("states of one aggregate are of one kind"),
        }
        Ok(())
    }

    /// The state as a value that can go to another process.
    pub fn into_part(self) -> Result<Value> {
        Ok(match self {
            Self::Count(count) => count_value(count)?,
            Self::Sum(sum) | Self::Avg(sum) => sum.into_part(),
            Self::Min(value) | Self::Max(value) => value,
            Self::Values(_, values) => values.into(),
            Self::Distinct(_, values) => values.into_iter().collect(),
        })
    }

    /// [`Self::merge`], with what [`Self::into_part`] gave.
    pub fn add_part(&mut self, part: &Value) -> Result<()> {
        let later = match self {
            Self::Count(_) => Self::Count(part.get::<u64>()?.into()),
            Self::Sum(_) | Self::Avg(_) => Self::Sum(Sum::from_part(part)?),
            Self::Min(_) | Self::Max(_) => Self::Min(part.clone()),
            Self::Values(aggregate, _) | Self::Distinct(aggregate, _) => {
                Self::Values(*aggregate, part.get()?)
            }
        };
        self.merge(later)
    }

    pub fn finish(self) -> Result<Value> {
        Ok(match self {
            Self::Count(count) => count_value(count)?,
            Self::Sum(sum) | Self::Avg(sum) if sum.terms == 0 => Value::Null,
            Self::Sum(sum) => sum.total()?,
            Self::Avg(sum) => mean(sum).into(),
            Self::Min(value) | Self::Max(value) => value,
            Self::Values(Aggregate::Median, values) => median(numbers(&values)?).into(),
            Self::Values(Aggregate::Stdev, values) => deviation(&numbers(&values)?)?.into(),
            Self::Values(_, values) => values.into(),
            Self::Distinct(aggregate, values) => {
                let mut state = Self::new(aggregate, false);
                values.into_iter().try_for_each(|value| state.add(value))?;
                state.finish()?
            }
        })
    }
}

pub(crate) fn count_value(count: u128) -> Result<Value> {
    i64::try_from(count).map(Value::Int).map_err(|_| overflow())
}

fn mean(sum: Sum) -> f64 {
    let terms = sum.terms as f64;
    sum.rounded() / terms
}

fn numbers(values: &[Value]) -> Result<Vec<f64>> {
    values.iter().map(Value::get).collect()
}

fn median(mut numbers: Vec<f64>) -> Option<f64> {
    numbers.sort_by(f64::total_cmp);
    Some(numbers.get(numbers.len() / 2)?.midpoint(numbers[(numbers.len() - 1) / 2]))
}

fn deviation(numbers: &[f64]) -> Result<Option<f64>> {
    let sum_of = |term: &dyn Fn(f64) -> f64| {
        let mut sum = Sum::default();
        numbers.iter().try_for_each(|&number| sum.add(&term(number).into())).map(|()| sum)
    };
    let center = mean(sum_of(&|number| number)?);
    let squares = sum_of(&|number| (number - center).powi(2))?.rounded();
    Ok((numbers.len() > 1).then(|| (squares / (numbers.len() - 1) as f64).sqrt()))
}
