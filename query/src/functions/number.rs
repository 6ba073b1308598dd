//! Functions of numbers, and conversions to them.

use super::{Function, overflow};
use crate::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("abs(number)", "the absolute value", |a, _| match a[0] {
        Value::Int(value) => value.checked_abs().map(Value::Int).ok_or_else(overflow),
        _ => real(&a[0], f64::abs),
    }),
    Function::new("sign(number)", "-1, 0 or 1", |a, _| {
        Ok(a[0].get::<f64>()?.partial_cmp(&0.0).map(|order| order as i64).into())
    }),
    Function::new("floor(number)", "the integer at or below", |a, _| whole(&a[0], f64::floor)),
    Function::new("ceil(number)", "the integer at or above", |a, _| whole(&a[0], f64::ceil)),
    Function::new(
        "round(number, digits?)",
        "the nearest integer, or with `digits` the nearest decimal, also for each item of a list or vector; halves go away from 0",
        |a, _| round(&a[0], a.get(1).map(Value::get).transpose()?),
    ),
    Function::new("div(integer, divisor)", "the quotient without its fraction", |a, _| match a[1].get()? {
        0 => Err(super::operator::division_by_zero()),
        divisor => a[0].get::<i64>()?.checked_div(divisor).map(Value::Int).ok_or_else(overflow),
    }),
    Function::new("sqrt(number)", "the square root", |a, _| real(&a[0], f64::sqrt)),
    Function::new("exp(number)", "e to this power", |a, _| real(&a[0], f64::exp)),
    Function::new("log(number)", "the natural logarithm", |a, _| real(&a[0], f64::ln)),
    Function::new("log2(number)", "the logarithm to base 2", |a, _| real(&a[0], f64::log2)),
    Function::new("log10(number)", "the logarithm to base 10", |a, _| real(&a[0], f64::log10)),
    Function::new("sin(radians)", "the sine", |a, _| real(&a[0], f64::sin)),
    Function::new("cos(radians)", "the cosine", |a, _| real(&a[0], f64::cos)),
    Function::new("pow(number, exponent)", "the power, as a float", |a, _| {
        Ok(a[0].get::<f64>()?.powf(a[1].get()?).into())
    }),
    Function::new("pi()", "3.14159...", |_, _| Ok(std::f64::consts::PI.into())),
    Function::new(
        "to_integer(x)",
        "a number, text or boolean as an integer; null if text spells no number",
        |a, _| number(&a[0])?.map_or(Ok(Value::Null), |number| whole(&number, f64::trunc)),
    ),
    Function::new(
        "to_float(x)",
        "a number, text or boolean as a float; null if text spells no number",
        |a, _| number(&a[0])?.map_or(Ok(Value::Null), |number| real(&number, std::convert::identity)),
    ),
];

fn real(value: &Value, function: fn(f64) -> f64) -> Result<Value> {
    Ok(function(value.get()?).into())
}

fn round(value: &Value, digits: Option<i32>) -> Result<Value> {
    Ok(match (value, digits) {
        (Value::Null, _) => Value::Null,
        (Value::List(items), _) => {
            Value::List(items.iter().map(|item| round(item, digits)).collect::<Result<_>>()?)
        }
        (Value::Vector(items), _) => {
            Value::Vector(items.iter().map(|&item| to_decimal(item, digits.unwrap_or(0))).collect())
        }
        (_, None) => whole(value, f64::round)?,
        // An integer that no float holds.
        (_, Some(0..)) if *value != Value::Float(value.get()?) => value.clone(),
        (_, Some(digits)) => to_decimal(value.get()?, digits).into(),
    })
}

fn to_decimal(value: f64, digits: i32) -> f64 {
    let scale = 10_f64.powi(digits.saturating_abs().min(308));
    let rounded = if digits < 0 { (value / scale).round() * scale } else { (value * scale).round() / scale };
    if rounded.is_finite() { rounded } else { value }
}

fn whole(value: &Value, round: fn(f64) -> f64) -> Result<Value> {
    if let Value::Int(_) = value {
        return Ok(value.clone());
    }
    let rounded = round(value.get()?);
    if !(i64::MIN as f64..i64::MAX as f64).contains(&rounded) {
        return Err(Error::value(format!("{rounded:?} does not fit in a 64-bit integer")));
    }
    Ok(Value::Int(rounded as i64))
}

fn number(value: &Value) -> Result<Option<Value>> {
    match value {
        Value::Int(_) | Value::Float(_) => Ok(Some(value.clone())),
        Value::Bool(flag) => Ok(Some(Value::Int((*flag).into()))),
        Value::Text(text) => Ok(Value::number_in(text)),
        _ => Err(value.mismatch("a number, text or boolean")),
    }
}
