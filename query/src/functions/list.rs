//! Functions of lists and vectors, and of values of any type.

use hassedb_graph::Monitor;
use indexmap::IndexSet;

use super::aggregate::{Aggregate, State};
use super::{Function, check_generated};
use crate::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("size(x)", "the items of a list or vector, or the characters of a text", size),
    Function::new("length(x)", "the same as `size`", size),
    Function::new("range(first, last, step?)", "the integers from `first` to `last`, both included", range),
    Function::new("head(list)", "the first item", |a, _| Ok(a[0].items()?.first().cloned().into())),
    Function::new("last(list)", "the last item", |a, _| Ok(a[0].items()?.last().cloned().into())),
    Function::new("tail(list)", "all but the first item", |a, _| {
        Ok(a[0].items()?.iter().skip(1).cloned().collect())
    }),
    Function::new("reverse(x)", "a list or text backwards", |a, _| match &a[0] {
        Value::Text(text) => Ok(text.chars().rev().collect::<String>().into()),
        list => Ok(list.items()?.iter().rev().cloned().collect()),
    }),
    Function::new("sort(list)", "the items in rising order", |a, _| {
        let mut items = a[0].items()?.to_vec();
        items.sort();
        Ok(items.into())
    }),
    Function::new("unique(list)", "the items without repeats", |a, _| {
        Ok(a[0].items()?.iter().collect::<IndexSet<_>>().into_iter().cloned().collect())
    }),
    Function::new("list_sum(list)", "`sum` of the items", |a, _| fold(Aggregate::Sum, &a[0].items()?)),
    Function::new("list_avg(list)", "`avg` of the items", |a, _| fold(Aggregate::Avg, &a[0].items()?)),
    Function::new("list_min(list)", "`min` of the items", |a, _| fold(Aggregate::Min, &a[0].items()?)),
    Function::new("list_max(list)", "`max` of the items", |a, _| fold(Aggregate::Max, &a[0].items()?)),
    Function::new("vector(list)", "a list of numbers as a vector", |a, _| {
        Ok(Value::Vector(a[0].get::<Vec<f64>>()?.into()))
    }),
    Function::new("least(x, ...)", "the smallest argument that is not null", |a, _| fold(Aggregate::Min, a))
        .taking_null(),
    Function::new("greatest(x, ...)", "the largest argument that is not null", |a, _| {
        fold(Aggregate::Max, a)
    })
    .taking_null(),
    Function::new("coalesce(x, ...)", "the first argument that is not null", |a, _| {
        Ok(a.iter().find(|value| !value.is_null()).cloned().into())
    })
    .taking_null(),
    Function::new("type_of(x)", "the name of a value's type", |a, _| Ok(a[0].type_name().into()))
        .taking_null(),
];

fn size(arguments: &[Value], _: &Monitor) -> Result<Value> {
    match &arguments[0] {
        Value::Text(text) => Ok(text.chars().count().into()),
        Value::List(items) => Ok(items.len().into()),
        Value::Vector(items) => Ok(items.len().into()),
        other => Err(other.mismatch("a list, vector or text")),
    }
}

fn range(arguments: &[Value], _: &Monitor) -> Result<Value> {
    let number = |position: usize| arguments.get(position).map_or(Ok(1), Value::get::<i64>).map(i128::from);
    let (first, last, step) = (number(0)?, number(1)?, number(2)?);
    if step == 0 {
        return Err(Error::value("the step of a range cannot be 0"));
    }
    let count = ((last - first + step) / step).max(0);
    check_generated(count as u128)?;
    Ok((0..count as usize).map(|position| (first + position as i128 * step) as i64).collect())
}

fn fold(aggregate: Aggregate, items: &[Value]) -> Result<Value> {
    let mut state = State::new(aggregate, false);
    items.iter().try_for_each(|item| state.add(item.clone()))?;
    state.finish()
}
