//! `spectral.signature`: the heat trace of a graph, as a vector.

use hassedb_spectral::{Baseline, Kind, estimated_heat_trace, heat_trace};

use super::Emit;
use super::subject::{Subject, declare_laplacian, kind};
use crate::procedures::arguments::{choice, within, within_if_given};
use crate::{Arguments, Error, GraphRef, Procedure, Result, Signature, Value};

const USUAL_TIMES: usize = 250;
const MAX_TIMES: usize = 10_000;
const MAX_PROBES: usize = 100_000;

pub(super) struct HeatTrace;

impl Procedure for HeatTrace {
    fn signature(&self) -> Signature {
        let help = "the heat trace at each of some `times` (NetLSD); with `probes`, an estimate from that many random signals";
        let signature =
            Signature::new("spectral.signature", help).required("graph").optional("times", USUAL_TIMES);
        let signature = declare_laplacian(signature.optional("normalization", "empty"), "normalized");
        signature
            .optional("probes", Value::Null)
            .optional("seed", 0)
            .yields(["vector"])
            .yields_on_request(["names"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let baselines =
            [("empty", Baseline::Empty), ("complete", Baseline::Complete), ("none", Baseline::None)];
        let kind = kind(arguments)?;
        let baseline = choice(arguments, "normalization", &baselines)?;
        let times = times(arguments)?;
        let probes = within_if_given(arguments, "probes", 1..=MAX_PROBES)?;
        let sampling = probes.zip(Some(arguments.get("seed")?));
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let names = || Value::from_iter(times.iter().map(|&time| format!("heat_trace_{}", time as f32)));
        let vector = Value::Vector(signature(&subject, kind, baseline, &times, sampling)?.into());
        emit(&[vector, arguments.is_read("names").then(names).into()])
    }
}

/// What `spectral.signature(graph)` gives.
pub(in crate::procedures) fn default_signature(
    graph: GraphRef,
    arguments: &Arguments<'_>,
) -> Result<Vec<f64>> {
    signature(
        &Subject::weighed(None, graph, arguments)?,
        Kind::Normalized,
        Baseline::Empty,
        &spaced(USUAL_TIMES),
        None,
    )
}

/// `sampling` is the number of probes, and their seed.
fn signature(
    subject: &Subject<'_>,
    kind: Kind,
    baseline: Baseline,
    times: &[f64],
    sampling: Option<(usize, u64)>,
) -> Result<Vec<f64>> {
    let traces =
        subject.solve(
            "estimate it with `probes:` of `spectral.signature`",
            |graph, monitor| match sampling {
                Some((probes, seed)) => estimated_heat_trace(graph, kind, times, probes, seed, monitor),
                None => heat_trace(graph, kind, times, monitor),
            },
        )?;
    Ok(traces
        .into_iter()
        .zip(times)
        .map(|(trace, &time)| trace / baseline.trace(subject.node_count(), kind, time))
        .collect())
}

/// From 0.01 to 100, in equal ratios.
fn spaced(count: usize) -> Vec<f64> {
    (0..count).map(|step| 10_f64.powf(4.0 * step as f64 / (count - 1) as f64 - 2.0)).collect()
}

fn times(arguments: &Arguments<'_>) -> Result<Vec<f64>> {
    if let Value::Int(_) = arguments.get("times")? {
        return Ok(spaced(within(arguments, "times", 2..=MAX_TIMES)?));
    }
    let times: Vec<f64> = arguments.get("times")?;
    if times.len() > MAX_TIMES || !times.iter().all(|time| (0.0..f64::INFINITY).contains(time)) {
        return Err(Error::value(format!(
            "`times` is a count, or a list of up to {MAX_TIMES} finite numbers that are not negative"
        )));
    }
    Ok(times)
}
