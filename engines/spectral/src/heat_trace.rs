//! The heat trace, the sum of exp(-t λ) over the spectrum, as a signature of a graph (NetLSD: Tsitsulin and others,
//! 2018). Short times see local structure, and long ones communities and components.

use fastrand::Rng;
use hassedb_graph::{Monitor, WeightedGraph};

use crate::chebyshev::Series;
use crate::lanes::{LANES, Lanes, dots, for_panels};
use crate::null_space::{deflate, null_vector};
use crate::{Entries, Error, Kind, Laplacian, MAX_ORDER, Polynomial, Request, Result, Spectrum};

/// The graph on as many nodes whose trace a signature is divided by, so that graphs of different sizes compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// The plain trace.
    None,
    /// The graph with no edge.
    Empty,
    /// The graph with every edge.
    Complete,
}

impl Baseline {
    /// Its heat trace at a time.
    pub fn trace(self, nodes: usize, kind: Kind, time: f64) -> f64 {
        let others = nodes.saturating_sub(1) as f64;
        match self {
            Self::Empty => others + 1.0,
            Self::Complete if others > 0.0 => {
                let frequency = (others + 1.0) / if kind == Kind::Combinatorial { 1.0 } else { others };
                1.0 + others * (-time * frequency).exp()
            }
            _ => 1.0,
        }
    }
}

/// The trace at each time, from the whole spectrum.
pub fn heat_trace(graph: &WeightedGraph, kind: Kind, times: &[f64], monitor: &Monitor) -> Result<Vec<f64>> {
    let spectrum = Spectrum::new(graph, Request { vectors: false, ..Request::all(kind) }, monitor)?;
    let trace = |time: &f64| {
        monitor.check()?;
        Ok(spectrum.values().fold(0.0, |sum, value| sum + (-time * value).exp()))
    };
    times.iter().map(trace).collect()
}

/// An unbiased estimate of [`heat_trace`], from z' exp(-t L) z for random signs z (Hutchinson). The eigenvalues 0
/// are counted exactly, so the deviation is at most the root of 2 (trace - components) / `probes`.
pub fn estimated_heat_trace(
    graph: &WeightedGraph,
    kind: Kind,
    times: &[f64],
    probes: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let kind = kind.symmetric();
    let nodes = graph.node_count();
    let laplacian = &Laplacian::new(graph, kind);
    let max_frequency = Entries::new(graph, kind).bound();
    let expand = |time: &f64| {
        monitor.check()?;
        Polynomial::converged(|value| (-time * value).exp(), max_frequency)
            .ok_or(Error::NotConverged(MAX_ORDER))
    };
    let expansions = times.iter().map(expand).collect::<Result<Vec<_>>>()?;
    let terms = expansions.iter().map(|series| series.coefficients.len()).max().unwrap_or(0);
    let components = graph.components().members();
    let nulls: Vec<_> = components.rows().map(|members| null_vector(graph, kind, members)).collect();

    let mut rng = Rng::with_seed(seed);
    let seeds: Vec<u64> = (0..probes.div_ceil(LANES)).map(|_| rng.u64(..)).collect();
    let moments = for_panels(nodes, seeds.len(), |panel| {
        let mut rng = Rng::with_seed(seeds[panel]);
        let mut sign =
            |lane| if panel * LANES + lane < probes { f64::from(rng.i8(0..2) * 2 - 1) } else { 0.0 };
        let mut signs: Vec<Lanes> = (0..nodes).map(|_| Lanes::from_fn(&mut sign)).collect();
        for (members, null) in components.rows().zip(&nulls) {
            deflate(&mut signs, members.iter().map(|&node| node as usize), null);
        }
        let series = Series { laplacian, max_frequency, terms };
        let mut moments = Vec::with_capacity(terms);
        series.walk(signs.clone(), LANES, monitor, |_, term| moments.push(dots(&signs, term).sum()))?;
        Ok::<_, Error>(moments)
    })?;
    let trace = |series: &Polynomial| {
        let products = moments.iter().flat_map(|moments| moments.iter().zip(&series.coefficients));
        components.row_count() as f64 + products.map(|(moment, c)| moment * c).sum::<f64>() / probes as f64
    };
    Ok(expansions.iter().map(trace).collect())
}
