//! Functions that compare two vectors.

use std::sync::Arc;

use hassedb_graph::did_you_mean;

use super::Function;
use crate::{Error, Result, Value};

/// Sums are split this many ways, always alike, so that any vector instructions give the same result.
const LANES: usize = 8;

pub(crate) const DISTANCE: &str = "distance";

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new(
        "distance(u, v, metric?)",
        "the distance between two vectors: 'euclidean', the default, or 'cosine'",
        |a, _| {
            let metric = a.get(2).map_or(Ok(Metric::Euclidean), Metric::named)?;
            let [u, v] = pair(a)?;
            Ok(metric.between(&u, &v).into())
        },
    ),
    Function::new(
        "violation(zq, zt)",
        "the sum of squares by which `zq` exceeds `zt`: 0 if it nowhere does",
        |a, _| {
            let [query, target] = pair(a)?;
            Ok(sum_over(&query, &target, |q, t| if q <= t { 0.0 } else { (q - t) * (q - t) }).into())
        },
    ),
];

/// A way to measure how far apart two vectors are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The length of their difference.
    Euclidean,
    /// 1 less the cosine of their angle.
    Cosine,
}

impl Metric {
    /// The metric that a text names, in any letter case.
    pub fn named(name: &Value) -> Result<Self> {
        match name.text()? {
            name if name.eq_ignore_ascii_case("euclidean") => Ok(Self::Euclidean),
            name if name.eq_ignore_ascii_case("cosine") => Ok(Self::Cosine),
            name => {
                let hint = did_you_mean(name, ["euclidean", "cosine"]);
                Err(Error::value(format!("`metric` is one of 'euclidean', 'cosine', not '{name}'{hint}")))
            }
        }
    }

    /// The distance between vectors of one length. A vector of zeros has no angle to any.
    pub fn between(self, u: &[f64], v: &[f64]) -> Option<f64> {
        let dot = |u, v| sum_over(u, v, |a, b| a * b);
        match self {
            Self::Euclidean => Some(sum_over(u, v, |a, b| (a - b) * (a - b)).sqrt()),
            Self::Cosine => {
                let lengths = (dot(u, u) * dot(v, v)).sqrt();
                (lengths != 0.0).then(|| (1.0 - dot(u, v) / lengths).clamp(0.0, 2.0))
            }
        }
    }
}

/// The numbers of a vector or a list.
pub(crate) fn numbers(value: &Value) -> Result<Arc<[f64]>> {
    match value {
        Value::Vector(numbers) => Ok(numbers.clone()),
        Value::List(_) => Ok(value.get::<Vec<f64>>()?.into()),
        other => Err(other.mismatch("a vector or a list of numbers")),
    }
}

fn pair(arguments: &[Value]) -> Result<[Arc<[f64]>; 2]> {
    let (u, v) = (numbers(&arguments[0])?, numbers(&arguments[1])?);
    if u.len() != v.len() {
        return Err(Error::value(format!(
            "vectors of {} and {} numbers cannot be compared",
            u.len(),
            v.len()
        )));
    }
    Ok([u, v])
}

#[inline]
fn sum_over(u: &[f64], v: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((u, u_rest), (v, v_rest)) = (u.as_chunks::<LANES>(), v.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (u, v) in u.iter().zip(v) {
        sums = std::array::from_fn(|lane| sums[lane] + term(u[lane], v[lane]));
    }
    let rest = u_rest.iter().zip(v_rest).map(|(&a, &b)| term(a, b));
    sums.into_iter().chain(rest).sum()
}
