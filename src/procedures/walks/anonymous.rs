//! `walks.anonymous`, `walks.distribution` and `walks.sample_size`.

use hassedb_embedding::{MAX_LENGTH, Patterns, exact_distribution, sample_size, sampled_distribution};

use super::{Emit, blame, vector, walker};
use crate::procedures::arguments::{title, within, within_if_given};
use crate::{Arguments, Error, GraphRef, Procedure, Result, Signature, Value};

const USUAL_EPSILON: f64 = 0.1;
const USUAL_DELTA: f64 = 0.01;
/// About ten seconds' worth.
const MAX_WALKS: u64 = 200_000_000;

fn declare_patterns(signature: Signature) -> Signature {
    signature
        .optional("length", 3)
        .optional("epsilon", Value::Null)
        .optional("delta", Value::Null)
        .optional("lazy", false)
}

fn declare(name: &str, help: &str) -> Signature {
    let signature =
        declare_patterns(Signature::new(name, help).required("graph")).optional("samples", Value::Null);
    signature.optional("seed", 0).optional("weight", Value::Null).optional("max_walks", MAX_WALKS)
}

fn patterns(arguments: &Arguments<'_>) -> Result<Patterns> {
    Ok(Patterns::new(within(arguments, "length", 1..=MAX_LENGTH)?, arguments.get("lazy")?))
}

/// The walks that `epsilon` and `delta` call for, and whether either was given.
fn bounded_samples(arguments: &Arguments<'_>, patterns: &Patterns) -> Result<(f64, bool)> {
    let epsilon = within_if_given(arguments, "epsilon", 1e-6..=2.0)?;
    let delta = within_if_given(arguments, "delta", 1e-15..=1.0)?;
    let samples = sample_size(patterns, epsilon.unwrap_or(USUAL_EPSILON), delta.unwrap_or(USUAL_DELTA));
    Ok((samples, epsilon.or(delta).is_some()))
}

/// The probability of each pattern, unless the graph is null.
fn distribution(arguments: &Arguments<'_>, patterns: &Patterns) -> Result<Option<Vec<f64>>> {
    let samples =
        match (within_if_given(arguments, "samples", 1..=i64::MAX)?, bounded_samples(arguments, patterns)?) {
            (Some(_), (_, true)) => {
                return Err(Error::invalid("give `samples`, or `epsilon` and `delta`, but not both"));
            }
            (given, (samples, is_bounded)) => {
                given.map(|given| given as f64).or(is_bounded.then_some(samples))
            }
        };
    let limit = within(arguments, "max_walks", 0.0..=f64::INFINITY)?;
    let seed = arguments.get("seed")?;
    let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(None) };
    let walker = walker(&graph, arguments.get::<Option<String>>("weight")?.as_deref())?;
    let monitor = arguments.monitor();
    let found = match samples {
        Some(count) if count > limit => Err(hassedb_embedding::Error::TooManyWalks { count, limit }),
        Some(count) => Ok(sampled_distribution(&walker, patterns, count as u64, seed, monitor)?),
        None => exact_distribution(&walker, patterns, limit, monitor),
    };
    found.map(Some).map_err(|error| blame(&title(&graph), error))
}

pub(super) struct Anonymous;

impl Procedure for Anonymous {
    fn signature(&self) -> Signature {
        let help = "the probability of each anonymous walk of `length` edges: exact, or sampled if `epsilon` is given";
        declare("walks.anonymous", help).yields(["walk", "probability"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let patterns = patterns(arguments)?;
        let names_walks = arguments.is_read("walk");
        for (number, probability) in distribution(arguments, &patterns)?.into_iter().flatten().enumerate() {
            emit(&[names_walks.then(|| patterns.pattern(number)).into(), probability.into()])?;
        }
        Ok(())
    }
}

pub(super) struct Distribution;

impl Procedure for Distribution {
    fn signature(&self) -> Signature {
        declare("walks.distribution", "the probabilities of `walks.anonymous` as one vector")
            .yields(["vector"])
            .yields_on_request(["names"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let patterns = patterns(arguments)?;
        let Some(found) = distribution(arguments, &patterns)? else { return Ok(()) };
        let name = |number| {
            let steps: Vec<_> = patterns.pattern(number).iter().map(ToString::to_string).collect();
            steps.join("-")
        };
        let names = arguments.is_read("names").then(|| Value::from_iter((0..found.len()).map(name)));
        emit(&[vector(found), names.into()])
    }
}

pub(super) struct SampleSize;

impl Procedure for SampleSize {
    fn signature(&self) -> Signature {
        let help =
            "the walks that `walks.anonymous` samples to come within `epsilon`, but for a chance of `delta`";
        declare_patterns(Signature::new("walks.sample_size", help)).yields(["samples"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        emit(&[(bounded_samples(arguments, &patterns(arguments)?)?.0 as u64).into()])
    }
}
