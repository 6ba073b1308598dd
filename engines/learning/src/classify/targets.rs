//! What is to be predicted, and how predictions are scored.

use hassedb_graph::Property;
use serde::{Deserialize, Serialize};

use crate::metrics::{Metrics, auroc, metrics, share};
use crate::{Error, Matrix, Result};

const MAX_CLASSES: usize = 1000;

/// The value of a class.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) enum Class {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Class {
    fn new(value: &Property) -> Result<Self> {
        Ok(match value {
            Property::Bool(truth) => Self::Bool(*truth),
            Property::Int(number) => Self::Int(*number),
            Property::Float(number) if number.is_finite() => Self::Float(*number),
            Property::Text(text) => Self::Text(text.to_string()),
            other => return Err(unsuitable(other, "a boolean, a finite number or text")),
        })
    }

    pub fn to_property(&self) -> Property {
        match self {
            Self::Bool(truth) => Property::Bool(*truth),
            Self::Int(number) => Property::Int(*number),
            Self::Float(number) => Property::Float(*number),
            Self::Text(text) => Property::Text(text.as_str().into()),
        }
    }
}

fn unsuitable(value: &Property, wanted: &str) -> Error {
    Error::Unsuitable(format!("a target must be {wanted}, but one is the {} {value}", value.type_name()))
}

/// A class or a number for each graph.
#[derive(Clone, Debug)]
pub struct Targets {
    /// In order; none if the targets are numbers.
    pub(super) classes: Vec<Class>,
    /// The number, or the position of the class.
    pub(super) values: Vec<f64>,
    /// Graphs with the same number are never split apart.
    pub(super) groups: Option<Vec<usize>>,
}

/// How good some predictions are. A score is absent where it has no meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores {
    /// The share of classes that are right.
    pub accuracy: Option<f64>,
    /// The area under the ROC curve: the mean over the classes, each against the rest.
    pub auroc: Option<f64>,
    /// The root of the mean squared error of numbers.
    pub rmse: Option<f64>,
    /// The share of their variance that is explained.
    pub r2: Option<f64>,
}

impl Scores {
    /// Each name follows `prefix`.
    pub(super) fn named(self, prefix: &str) -> Metrics {
        let named = metrics([
            ("accuracy", self.accuracy),
            ("auroc", self.auroc),
            ("rmse", self.rmse),
            ("r2", self.r2),
        ]);
        named.into_iter().map(|(name, value)| (format!("{prefix}{name}"), value)).collect()
    }
}

impl Targets {
    /// Numbers if some value is a float and there are more than two values; otherwise classes.
    pub fn guess(values: &[Property]) -> Result<Self> {
        let mut others = values.iter().filter(|&value| *value != values[0]);
        let is_binary = others.next().is_none_or(|second| others.all(|value| value == second));
        let has_floats = values.iter().any(|value| matches!(value, Property::Float(_)));
        if has_floats && !is_binary { Self::numbers(values) } else { Self::classes(values) }
    }

    /// Each distinct value is a class.
    pub fn classes(values: &[Property]) -> Result<Self> {
        let order = |a: &Class, b: &Class| a.partial_cmp(b).expect("classes are finite");
        let each = values.iter().map(Class::new).collect::<Result<Vec<_>>>()?;
        let mut classes = each.clone();
        classes.sort_by(order);
        classes.dedup();
        if classes.len() > MAX_CLASSES {
            let problem = format!("the target has {} classes, and the limit is {MAX_CLASSES}", classes.len());
            return Err(Error::TooLarge(format!("{problem}; for numbers, say `task: 'regression'`")));
        }
        let position = |class| classes.partition_point(|other| order(other, class).is_lt()) as f64;
        Self { values: each.iter().map(position).collect(), classes, groups: None }.varied(values)
    }

    /// Each value is a number.
    pub fn numbers(values: &[Property]) -> Result<Self> {
        let number = |value: &Property| match *value {
            Property::Int(number) => Ok(number as f64),
            Property::Float(number) if (number as f32).is_finite() => Ok(number),
            _ => Err(unsuitable(value, "a finite number")),
        };
        let numbers = values.iter().map(number).collect::<Result<_>>()?;
        Self { classes: Vec::new(), values: numbers, groups: None }.varied(values)
    }

    fn varied(self, values: &[Property]) -> Result<Self> {
        match values.first() {
            None => Err(Error::Unsuitable("no graph has a target to learn from".into())),
            Some(only) if self.values.iter().all(|&value| value == self.values[0]) => {
                Err(Error::Unsuitable(format!(
                    "every target is {only}: a single class leaves nothing to learn; at least two are needed"
                )))
            }
            Some(_) => Ok(self),
        }
    }

    /// Scores a row of probabilities, or a number, for each of some graphs.
    pub(super) fn score(&self, graphs: &[usize], predictions: &Matrix) -> Scores {
        let cases = || graphs.iter().map(|&graph| self.values[graph]).zip(predictions.iter());
        if self.classes.is_empty() {
            let center = mean(cases().map(|case| case.0)).unwrap_or(0.0);
            let variance = mean(cases().map(|case| (case.0 - center).powi(2))).filter(|&spread| spread > 0.0);
            let error = mean(cases().map(|(truth, row)| (truth - f64::from(row[0])).powi(2)));
            let r2 = error.zip(variance).map(|(error, variance)| 1.0 - error / variance);
            return Scores { rmse: error.map(f64::sqrt), r2, ..Scores::default() };
        }
        let against_rest = |class| auroc(cases().map(|(truth, row)| (row[class], truth as usize == class)));
        Scores {
            accuracy: mean(cases().map(|(truth, row)| f64::from(likeliest(row) == truth as usize))),
            auroc: mean((0..self.classes.len()).filter_map(against_rest)),
            ..Scores::default()
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    share(sum, count)
}

/// The first position of the highest probability.
fn likeliest(row: &[f32]) -> usize {
    (0..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
}
