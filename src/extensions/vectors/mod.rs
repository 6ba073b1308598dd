//! Functions that compare two vectors, and the ranker that finds the nearest.

mod quantized;

use std::sync::Arc;

use hassedb_graph::did_you_mean;
use hassedb_query::Registry;

use self::quantized::{QuantizedPage, Target};
use crate::extend::{Bounds, Field, Function, Operand, PAGE_ROWS, Ranker, Scorer};
use crate::{Error, GraphRef, Monitor, Result, Value};

/// Sums are split this many ways, always alike, so that any vector instructions give the same result.
const LANES: usize = 8;

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    FUNCTIONS.iter().try_for_each(|function| registry.register_function(function.comparing_vectors()))?;
    registry.extensions.add_ranker(Arc::new(DistanceRanker))
}

const FUNCTIONS: &[Function] = &[
    Function::new(
        "distance(u, v, metric: 'euclidean')",
        "the distance between two vectors: 'euclidean' or 'cosine'",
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
pub(crate) enum Metric {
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
fn numbers(value: &Value) -> Result<Arc<[f64]>> {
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

struct DistanceRanker;

impl Ranker for DistanceRanker {
    fn function(&self) -> &str {
        "distance"
    }

    fn scorer(&self, operands: &[Operand]) -> Option<Box<dyn Scorer>> {
        use Operand::{Property, Value};
        let ([Property(field), Value(target), rest @ ..] | [Value(target), Property(field), rest @ ..]) =
            operands
        else {
            return None;
        };
        let metric = match rest {
            [] => Metric::Euclidean,
            [Value(name)] => Metric::named(&name.clone().into()).ok()?,
            _ => return None,
        };
        Some(Box::new(DistanceScorer {
            field: field.clone(),
            target: Target::new(&target.clone().into(), metric)?,
        }))
    }
}

/// Bounds the distance of a property from a target.
struct DistanceScorer {
    field: Field,
    target: Target,
}

impl Scorer for DistanceScorer {
    fn bounds(&self, member: &GraphRef, rows: &[u32], limit: f64, _: &Monitor) -> Result<Vec<(u32, Bounds)>> {
        let (Some(segment), Some(&row)) = (member.segment(), rows.first()) else { return Ok(Vec::new()) };
        let (number, metric) = (row as usize / PAGE_ROWS, self.target.metric);
        let is_cosine = metric == Metric::Cosine;
        let make = || Ok(QuantizedPage::new(&segment.page(&self.field, number)?.unwrap_or_default(), metric));
        let page = member.memo(
            std::slice::from_ref(&self.field),
            (number, is_cosine),
            QuantizedPage::heap_size,
            make,
        )?;

        // Unit vectors at a cosine distance d lie √(2d) apart.
        let radius = if is_cosine { (2.0 * limit.max(0.0)).sqrt().next_up() } else { limit.max(0.0) };
        let mut near = page.near(&self.target, rows, number * PAGE_ROWS, radius);
        for (_, bounds) in &mut near {
            if *bounds == quantized::UNKNOWN_DISTANCE {
                *bounds = Bounds::UNKNOWN;
            } else if is_cosine {
                *bounds = Bounds { low: bounds.low.max(0.0).powi(2) / 2.0, high: bounds.high.powi(2) / 2.0 };
            }
        }
        Ok(near)
    }
}
