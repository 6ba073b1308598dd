//! The graph that a call is about, with its weights and its kind of Laplacian.

use hassedb_graph::WeightedGraph;
use hassedb_spectral::{Kind, PARALLEL_NODES, Request};

use crate::procedures::arguments::{choice, title, within};
use crate::procedures::properties::weights;
use crate::{Arguments, Error, ErrorKind, GraphRef, Monitor, Result, Signature, Value};

const KINDS: [(&str, Kind); 4] = [
    ("combinatorial", Kind::Combinatorial),
    ("normalized", Kind::Normalized),
    ("normalised", Kind::Normalized),
    ("random_walk", Kind::RandomWalk),
];

/// Declares `laplacian`, with a default, and `weight`.
pub(super) fn declare_laplacian(signature: Signature, default: &str) -> Signature {
    signature.optional("laplacian", default).optional("weight", Value::Null)
}

pub(super) fn declare_iterations(signature: Signature) -> Signature {
    signature.optional("max_iterations", Request::all(Kind::Normalized).max_iterations)
}

pub(super) fn kind(arguments: &Arguments<'_>) -> Result<Kind> {
    choice(arguments, "laplacian", &KINDS)
}

/// The number in the argument `k`; null asks for all.
pub(super) fn count(arguments: &Arguments<'_>) -> Result<usize> {
    match arguments.get::<Option<usize>>("k")? {
        Some(0) => Err(Error::value("`k` must be at least 1")),
        count => Ok(count.unwrap_or(usize::MAX)),
    }
}

/// The eigenpairs that `laplacian`, `k` and `max_iterations` ask for.
pub(super) fn request(arguments: &Arguments<'_>) -> Result<Request> {
    let max_iterations = within(arguments, "max_iterations", 1..=1_000_000)?;
    Ok(Request { count: count(arguments)?, max_iterations, ..Request::all(kind(arguments)?) })
}

pub(super) struct Subject<'a> {
    pub graph: GraphRef,
    pub weighted: WeightedGraph,
    arguments: &'a Arguments<'a>,
}

impl<'a> Subject<'a> {
    /// The graph in the argument `graph`, unless that is null.
    pub fn new(arguments: &'a Arguments<'a>) -> Result<Option<Self>> {
        let of_graph = |graph| Self::weighed(weights(arguments, &graph)?, graph, arguments);
        arguments.get::<Option<GraphRef>>("graph")?.map(of_graph).transpose()
    }

    pub fn weighed(weights: Option<Vec<f64>>, graph: GraphRef, arguments: &'a Arguments<'a>) -> Result<Self> {
        Ok(Self {
            weighted: graph.with_view(|view| WeightedGraph::new(view, weights.as_deref()))?,
            graph,
            arguments,
        })
    }

    pub fn node_count(&self) -> usize {
        self.weighted.node_count()
    }

    /// Runs the engine, on the statement's threads if it will use any. `smaller` tells how to keep within its limits.
    pub fn solve<T: Send>(
        &self,
        smaller: &str,
        work: impl FnOnce(&WeightedGraph, &Monitor) -> hassedb_spectral::Result<T> + Send,
    ) -> Result<T> {
        use hassedb_spectral::Error::*;
        let run = || {
            work(&self.weighted, self.arguments.monitor()).map_err(|error| {
                let message = format!("in {}, {error}", title(&self.graph));
                match error {
                    Interrupted(cause) => cause.into(),
                    TooManyNodes(_) | TooManyNumbers(_) => {
                        Error::new(ErrorKind::Limit, format!("{message}; {smaller}"))
                    }
                    NotConverged(_) if self.arguments.get::<Value>("max_iterations").is_ok() => {
                        Error::new(ErrorKind::Limit, format!("{message}; raise `max_iterations:`"))
                    }
                    NotConverged(_) => Error::new(ErrorKind::Limit, message),
                }
            })
        };
        if self.node_count() < PARALLEL_NODES { run() } else { self.arguments.install(run) }
    }
}
