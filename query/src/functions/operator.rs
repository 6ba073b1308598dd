//! The operators. A null operand gives null.

use std::cmp::Ordering;

use hassedb_graph::Monitor;

use super::text::printed;
use super::{InnerItems, check_generated, check_list, overflow, regex, vector};
use crate::syntax::ast::Operator::{self, *};
use crate::{Error, Result, Value};

#[inline]
pub(crate) fn apply(operator: Operator, left: &Value, right: &Value, monitor: &Monitor) -> Result<Value> {
    let ordered = |test: fn(Ordering) -> bool| Ok(left.compare(right)?.map(test).into());
    match operator {
        _ if left.is_null() || right.is_null() => Ok(Value::Null),
        Equal => Ok(left.equals(right)?.into()),
        NotEqual => Ok(left.equals(right)?.map(|equal| !equal).into()),
        Less => ordered(Ordering::is_lt),
        LessOrEqual => ordered(Ordering::is_le),
        Greater => ordered(Ordering::is_gt),
        GreaterOrEqual => ordered(Ordering::is_ge),
        Add if matches!(left, Value::Text(_) | Value::List(_)) && !right.is_number() && !is_vector(right) => {
            concatenate(left, right, monitor)
        }
        Add => arithmetic(left, right, i64::checked_add, |a, b| a + b),
        Subtract => arithmetic(left, right, i64::checked_sub, |a, b| a - b),
        Multiply => arithmetic(left, right, i64::checked_mul, |a, b| a * b),
        Divide | Remainder if matches!((left, right), (Value::Int(_), Value::Int(0))) => {
            Err(division_by_zero())
        }
        Divide => on_floats(left, right, |a, b| a / b),
        Remainder => arithmetic(left, right, |a, b| Some(a.wrapping_rem(b)), |a, b| a % b),
        Concatenate => concatenate(left, right, monitor),
        StartsWith => Ok(left.text()?.starts_with(right.text()?).into()),
        EndsWith => Ok(left.text()?.ends_with(right.text()?).into()),
        Matches => regex::matches(left.text()?, right.text()?, monitor).map(Value::from),
        Index if matches!(left, Value::Map(_)) => Ok(left.entry(right.text()?)),
        Index => index(left, right.get()?),
    }
}

pub(super) fn division_by_zero() -> Error {
    Error::value("division by zero")
}

#[inline]
fn arithmetic(
    left: &Value,
    right: &Value,
    whole: fn(i64, i64) -> Option<i64>,
    real: fn(f64, f64) -> f64,
) -> Result<Value> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => whole(*a, *b).map(Value::Int).ok_or_else(overflow),
        _ => on_floats(left, right, real),
    }
}

fn is_vector(value: &Value) -> bool {
    matches!(value, Value::Vector(_))
}

#[inline]
fn on_floats(left: &Value, right: &Value, operator: fn(f64, f64) -> f64) -> Result<Value> {
    if is_vector(left) || is_vector(right) {
        return vector::combine(left, right, operator);
    }
    Ok(operator(left.get()?, right.get()?).into())
}

fn concatenate(left: &Value, right: &Value, monitor: &Monitor) -> Result<Value> {
    if left.item_count().is_some() {
        let (left, right) = (left.items()?, right.items()?);
        check_list((left.len() + right.len()) as u128, monitor)?;
        let mut inner = InnerItems::default();
        inner.add_all(&left).and_then(|()| inner.add_all(&right))?;
        return Ok(left.iter().chain(&*right).cloned().collect());
    }
    let (left, right) = (printed(left)?, printed(right)?);
    check_generated((left.len() + right.len()) as u128)?;
    Ok((left + &right).into())
}

/// A position that counts from the end if it is negative.
fn from_either_end(position: i64, length: usize) -> i64 {
    if position < 0 { position + length as i64 } else { position }
}

fn index(list: &Value, position: i64) -> Result<Value> {
    fn item<T: Clone + Into<Value>>(items: &[T], position: i64) -> Value {
        usize::try_from(from_either_end(position, items.len()))
            .ok()
            .and_then(|at| items.get(at))
            .cloned()
            .into()
    }
    match list {
        Value::List(items) => Ok(item(items, position)),
        Value::Vector(items) => Ok(item(items, position)),
        Value::Fingerprint(_) => Ok(item(&list.items()?, position)),
        _ => Err(list.mismatch("a list or vector")),
    }
}

/// `list[from..to]`, where `to` is left out.
pub(crate) fn slice(list: &Value, from: &Value, to: &Value) -> Result<Value> {
    if list.is_null() || from.is_null() || to.is_null() {
        return Ok(Value::Null);
    }
    let items = list.items()?;
    let bound = |end: &Value| {
        end.get().map(|at| from_either_end(at, items.len()).clamp(0, items.len() as i64) as usize)
    };
    let range = bound(from)?..bound(to)?;
    Ok(match list {
        Value::Vector(numbers) => numbers.get(range).unwrap_or_default().into(),
        _ => items.get(range).unwrap_or_default().iter().cloned().collect(),
    })
}

/// `item IN list`: unknown if it is not found but a null could have been it.
pub(crate) fn member(item: &Value, list: &Value) -> Result<Value> {
    if list.is_null() {
        return Ok(Value::Null);
    }
    // A member that cannot be compared matters only if no other is equal.
    let mut found = Ok(Some(false));
    for member in list.items()?.iter() {
        match item.equals(member) {
            Ok(Some(true)) => return Ok(true.into()),
            Ok(Some(false)) => {}
            other => found = found.and(other),
        }
    }
    found.map(Value::from)
}
