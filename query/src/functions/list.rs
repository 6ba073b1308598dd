//! Functions of lists and vectors, and of values of any type.

use hassedb_graph::{Monitor, Pulse};
use hassedb_search::SearchContext;
use indexmap::IndexSet;

use super::aggregate::{Aggregate, State};
use super::{Function, Returns, check_list};
use crate::value::{Held, Key};
use crate::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("size(x)", "the items of a list or vector, or the characters of a text", size),
    Function::new("length(x)", "the same as `size`", size),
    Function::new("range(first, last, step: 1)", "the integers from `first` to `last`, both included", range),
    Function::new("head(list)", "the first item", |a, _| Ok(a[0].items()?.first().cloned().into()))
        .returning(Returns::Item),
    Function::new("last(list)", "the last item", |a, _| Ok(a[0].items()?.last().cloned().into()))
        .returning(Returns::Item),
    Function::new("tail(list)", "all but the first item", |a, _| {
        Ok(a[0].items()?.iter().skip(1).cloned().collect())
    }),
    Function::new("reverse(x)", "a list or text backwards", |a, _| match &a[0] {
        Value::Text(text) => Ok(text.chars().rev().collect::<String>().into()),
        list => Ok(list.items()?.iter().rev().cloned().collect()),
    }),
    Function::new("sort(list)", "the items in rising order", sort),
    Function::new("unique(list)", "the items without repeats", unique),
    Function::new("list_sum(list)", "`sum` of the items", |a, context| {
        fold(Aggregate::Sum, &a[0].items()?, context.monitor)
    }),
    Function::new("list_avg(list)", "`avg` of the items", |a, context| {
        fold(Aggregate::Avg, &a[0].items()?, context.monitor)
    }),
    Function::new("list_min(list)", "`min` of the items", |a, context| {
        fold(Aggregate::Min, &a[0].items()?, context.monitor)
    }),
    Function::new("list_max(list)", "`max` of the items", |a, context| {
        fold(Aggregate::Max, &a[0].items()?, context.monitor)
    }),
    Function::new("vector(list)", "a list of numbers as a vector", |a, _| {
        Ok(Value::Vector(a[0].get::<Vec<f64>>()?.into()))
    }),
    Function::new("least(x, ...)", "the smallest argument that is not null", |a, context| {
        fold(Aggregate::Min, a, context.monitor)
    })
    .taking_null(),
    Function::new("greatest(x, ...)", "the largest argument that is not null", |a, context| {
        fold(Aggregate::Max, a, context.monitor)
    })
    .taking_null(),
    Function::new("coalesce(x, ...)", "the first argument that is not null", |a, _| {
        Ok(a.iter().find(|value| !value.is_null()).cloned().into())
    })
    .taking_null(),
    Function::new("type_of(x)", "the name of a value's type", |a, _| Ok(a[0].type_name().into()))
        .taking_null(),
];

fn size(arguments: &[Value], _: &SearchContext<'_>) -> Result<Value> {
    match &arguments[0] {
        Value::Text(text) => Ok(text.chars().count().into()),
        other => other.item_count().map(Value::from).ok_or_else(|| other.mismatch("a list, vector or text")),
    }
}

fn range(arguments: &[Value], &SearchContext { monitor, .. }: &SearchContext<'_>) -> Result<Value> {
    let number = |position: usize| arguments.get(position).map_or(Ok(1), Value::get::<i64>).map(i128::from);
    let (first, last, step) = (number(0)?, number(1)?, number(2)?);
    if step == 0 {
        return Err(Error::value("the step of a range cannot be 0"));
    }
    let count = ((last - first + step) / step).max(0);
    check_list(count as u128, monitor)?;
    Ok((0..count as usize).map(|position| (first + position as i128 * step) as i64).collect())
}

fn fold(aggregate: Aggregate, items: &[Value], monitor: &Monitor) -> Result<Value> {
    let (mut state, mut held, mut pulse) =
        (State::new(aggregate, false), Held::new(monitor), Pulse::new(monitor));
    for item in items {
        pulse.step(1)?;
        state.add(item.clone(), &mut held)?;
    }
    state.finish(&mut held)
}

/// Sorts ever longer pieces, between which it can be stopped. Each sort finds its two halves in order, and merges them.
fn sort(arguments: &[Value], &SearchContext { monitor, .. }: &SearchContext<'_>) -> Result<Value> {
    let given = arguments[0].items()?;
    let _copies = monitor.reserve(2 * size_of_val(&*given))?;
    let (mut items, mut piece) = (given.to_vec(), 1 << 14);
    loop {
        for items in items.chunks_mut(piece) {
            monitor.check()?;
            items.sort();
        }
        if piece >= items.len() {
            return Ok(items.into());
        }
        piece *= 2;
    }
}

fn unique(arguments: &[Value], &SearchContext { monitor, .. }: &SearchContext<'_>) -> Result<Value> {
    let (mut seen, mut pulse) = (IndexSet::<_, foldhash::fast::RandomState>::default(), Pulse::new(monitor));
    let mut memory = monitor.reservation();
    for item in arguments[0].items()?.iter() {
        pulse.step(1)?;
        if seen.insert(Key(item.clone())) {
            memory.grow(3 * size_of::<Value>())?;
        }
    }
    Ok(seen.into_iter().map(|key| key.0).collect())
}
