//! `learn.anomalies`: scores the graphs of a collection by their nearest neighbours.

use hassedb_embedding::{Neighbors, Outlier};
use hassedb_storage::Scope;
use rayon::prelude::*;

use super::Emit;
use crate::extensions::vectors::Metric;
use crate::procedures::arguments::{choice, feature_names, title, within, within_if_given};
use crate::procedures::properties::{append_numbers, require};
use crate::procedures::spectral::default_signature;
use crate::{Arguments, Error, ErrorKind, GraphRef, Procedure, Result, Signature, Unit, Value};

const USUAL_NEIGHBORS: usize = 10;
const MAX_NEIGHBORS: usize = 1000;
/// The squares of larger numbers could overflow.
const MAX_NUMBER: f64 = 1e150;

pub(super) struct Anomalies;

impl Procedure for Anomalies {
    fn signature(&self) -> Signature {
        let help = "each graph's oddness among its `k` nearest, oddest first: the mean 'distance' to them, or the local outlier factor, 'lof'";
        Signature::new("learn.anomalies", help)
            .required("collection")
            .optional("features", Value::Null)
            .optional("k", Value::Null)
            .optional("method", "distance")
            .optional("metric", "euclidean")
            .optional("standardize", false)
            .optional("max_graphs", 200_000)
            .yields(["id", "score"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let outlier =
            choice(arguments, "method", &[("distance", Outlier::Distance), ("lof", Outlier::LocalFactor)])?;
        let metric = Metric::named(&arguments.get("metric")?)?;
        let graphs = graphs(arguments)?;
        let mut points = Points::read(&graphs, arguments)?;
        if arguments.get("standardize")? {
            points.standardize();
        }
        if metric == Metric::Cosine {
            points.project_to_sphere();
        }
        let count = points.vectors.len();
        let k = within_if_given(arguments, "k", 1..=MAX_NEIGHBORS)?
            .unwrap_or(USUAL_NEIGHBORS.min(count.max(2) - 1));
        if count <= k {
            return Err(Error::value(format!(
                "each graph needs {k} others to compare with, but only {count} have features"
            )));
        }

        let vectors = &points.vectors;
        let monitor = arguments.monitor();
        let distance =
            |a: usize, b: usize| Metric::Euclidean.between(&vectors[a].1, &vectors[b].1).unwrap_or_default();
        monitor.start("finding neighbours", Unit::Graphs, count as u64);
        let mut neighbors = arguments.install(|| Ok(Neighbors::new(count, k, distance, monitor)?))?;
        if metric == Metric::Cosine {
            // On the unit sphere, half the square of the distance.
            neighbors.0.iter_mut().flatten().for_each(|(distance, _)| *distance *= *distance / 2.0);
        }

        let mut scores = vec![None; graphs.len()];
        vectors
            .iter()
            .zip(neighbors.scores(outlier))
            .for_each(|(&(position, _), score)| scores[position] = Some(score));
        let mut ranking: Vec<_> = graphs.iter().zip(scores).collect();
        ranking.sort_by(|a, b| b.1.unwrap_or(-1.0).total_cmp(&a.1.unwrap_or(-1.0)));
        ranking.into_iter().try_for_each(|(graph, score)| emit(&[graph.id().into(), score.into()]))
    }
}

fn graphs(arguments: &Arguments<'_>) -> Result<Vec<GraphRef>> {
    let graphs = arguments.graphs("collection")?;
    let limit = within(arguments, "max_graphs", 0.0..=f64::INFINITY)?;
    if graphs.len() as f64 > limit {
        let problem = format!(
            "there are {} graphs, whose every pair may have to be compared, and the limit is {limit}",
            graphs.len()
        );
        return Err(Error::new(ErrorKind::Limit, format!("{problem}; raise it with `max_graphs:`")));
    }
    Ok(graphs)
}

/// The vectors, all of one length, of the graphs that have one, each after its graph's position.
struct Points {
    vectors: Vec<(usize, Vec<f64>)>,
}

impl Points {
    fn read(graphs: &[GraphRef], arguments: &Arguments<'_>) -> Result<Self> {
        let names = feature_names(arguments, None)?;
        for (graph, name) in
            graphs.first().into_iter().flat_map(|graph| names.iter().flatten().map(move |name| (graph, name)))
        {
            require(graph, Scope::Graph, name)?;
        }
        let monitor = arguments.monitor();
        monitor.start("reading features", Unit::Graphs, graphs.len() as u64);
        let read = |graph: &GraphRef| {
            monitor.check()?;
            monitor.advance(1);
            names.as_ref().map_or_else(
                || default_signature(graph.clone(), arguments).map(Some),
                |names| features(graph, names),
            )
        };
        let found: Vec<Result<_>> = arguments.install(|| Ok(graphs.par_iter().map(read).collect()))?;

        let mut vectors: Vec<(usize, Vec<f64>)> = Vec::new();
        for (position, vector) in found.into_iter().enumerate() {
            let Some(vector) = vector? else { continue };
            if let Some((first, others)) = vectors.first().filter(|(_, others)| others.len() != vector.len())
            {
                let [odd, first] = [position, *first].map(|at| title(&graphs[at]));
                let [length, usual] = [vector.len(), others.len()];
                return Err(Error::value(format!(
                    "the features of {odd} are {length} numbers, but those of {first} are {usual}"
                )));
            }
            vectors.push((position, vector));
        }
        Ok(Self { vectors })
    }

    /// Gives each coordinate the mean 0 and, unless it is constant, the deviation 1.
    fn standardize(&mut self) {
        let count = self.vectors.len() as f64;
        for coordinate in 0..self.vectors.first().map_or(0, |(_, vector)| vector.len()) {
            let origin = self.vectors[0].1[coordinate];
            let values = self.vectors.iter().map(|(_, vector)| vector[coordinate]);
            let mean = origin + values.clone().map(|value| value - origin).sum::<f64>() / count;
            let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
            for (_, vector) in &mut self.vectors {
                vector[coordinate] =
                    if deviation > 0.0 { (vector[coordinate] - mean) / deviation } else { 0.0 };
            }
        }
    }

    /// Scales each vector to length 1. One of zeros has no direction, and is dropped.
    fn project_to_sphere(&mut self) {
        self.vectors.retain_mut(|(_, vector)| {
            let length = vector.iter().map(|x| x * x).sum::<f64>().sqrt();
            vector.iter_mut().for_each(|x| *x /= length);
            length > 0.0
        });
    }
}

/// The numbers of some properties, side by side, unless one is null.
fn features(graph: &GraphRef, names: &[String]) -> Result<Option<Vec<f64>>> {
    let mut numbers = Vec::new();
    for name in names {
        let value = graph.property(name)?;
        if value.is_null() {
            return Ok(None);
        }
        if !append_numbers(&mut numbers, &value) || numbers.iter().any(|number| number.abs() > MAX_NUMBER) {
            return Err(Error::value(format!(
                "`{name}` of {} must hold only numbers, of size at most {MAX_NUMBER:e}",
                title(graph)
            )));
        }
    }
    Ok(Some(numbers))
}
