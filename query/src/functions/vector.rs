//! Arithmetic and sums on vectors, coordinate by coordinate.

use std::sync::Arc;

use super::sum::Sum;
use crate::{Error, Result, Value};

/// About what the exact sum of one coordinate takes.
const SUM_BYTES: usize = 192;

/// A vector, or a list of numbers.
fn coordinates(value: &Value) -> Result<Arc<[f64]>> {
    match value {
        Value::Vector(numbers) => Ok(numbers.clone()),
        Value::List(_) => Ok(value.get::<Vec<f64>>()?.into()),
        _ => Err(value.mismatch("a vector")),
    }
}

fn check_lengths(first: usize, second: usize) -> Result<()> {
    if first != second {
        return Err(Error::value(format!("one vector has {first} numbers, and another {second}")));
    }
    Ok(())
}

/// An operator between two vectors, or between a vector and a number.
pub(super) fn combine(left: &Value, right: &Value, operator: fn(f64, f64) -> f64) -> Result<Value> {
    Ok(Value::Vector(if right.is_number() {
        let number = right.get()?;
        coordinates(left)?.iter().map(|&own| operator(own, number)).collect()
    } else if left.is_number() {
        let number = left.get()?;
        coordinates(right)?.iter().map(|&own| operator(number, own)).collect()
    } else {
        let (left, right) = (coordinates(left)?, coordinates(right)?);
        check_lengths(left.len(), right.len())?;
        left.iter().zip(&*right).map(|(&a, &b)| operator(a, b)).collect()
    }))
}

/// The exact sum of some vectors, of which there is at least one.
#[derive(Clone, Debug)]
pub(crate) struct VectorSum(Vec<Sum>);

impl VectorSum {
    pub fn of(first: &Value) -> Result<Self> {
        let mut sum = Self(vec![Sum::default(); coordinates(first)?.len()]);
        sum.add(first).map(|()| sum)
    }

    pub fn add(&mut self, vector: &Value) -> Result<()> {
        let numbers = coordinates(vector)?;
        check_lengths(self.0.len(), numbers.len())?;
        self.0.iter_mut().zip(&*numbers).try_for_each(|(sum, &number)| sum.add(&number.into()))
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        check_lengths(self.0.len(), other.0.len())?;
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| sum.merge(more));
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.0.len() * SUM_BYTES
    }

    /// A list of lists, by which it is told from the part of one sum.
    pub fn to_part(&self) -> Value {
        self.0.iter().map(Sum::to_part).collect()
    }

    pub fn from_part(part: &Value) -> Result<Option<Self>> {
        let parts = part.items()?;
        if parts.first().is_some_and(Value::is_number) {
            return Ok(None);
        }
        Ok(Some(Self(parts.iter().map(Sum::from_part).collect::<Result<_>>()?)))
    }

    pub fn total(&self) -> Result<Value> {
        Ok(Value::Vector(self.0.iter().map(|sum| sum.total()?.get()).collect::<Result<_>>()?))
    }

    pub fn mean(&self) -> Value {
        Value::Vector(self.0.iter().map(Sum::mean).collect())
    }
}
