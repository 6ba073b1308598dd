//! `walks.node2vec` and `walks.random`: walks on one graph.

use hassedb_embedding::{Walker, node2vec};
use hassedb_graph::Arcs;

use super::settings::{bias, declare_walks, training, walk_count, walk_length, walks};
use super::{Emit, blame, vector, walker};
use crate::procedures::arguments::title;
use crate::procedures::names::{Names, emit_nodes};
use crate::procedures::properties::weights;
use crate::{Arguments, Error, GraphRef, Procedure, Result, Signature, Value};

/// The graph and its walker, which follows directions if `directed` says so, unless the graph is null.
fn subject(arguments: &Arguments<'_>) -> Result<Option<(GraphRef, Walker)>> {
    let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(None) };
    let walker = match (arguments.get("directed")?, graph.is_directed()) {
        (true, false) => {
            return Err(Error::invalid(format!("`directed` is true, but {} is undirected", title(&graph))));
        }
        (true, true) => {
            let weights = weights(arguments, &graph)?;
            graph.with_view(|view| Walker::new(Arcs::new(view, weights.as_deref())))?
        }
        (false, _) => walker(&graph, arguments.get::<Option<String>>("weight")?.as_deref())?,
    };
    Ok(Some((graph, walker)))
}

pub(super) struct Node2Vec;

impl Procedure for Node2Vec {
    fn signature(&self) -> Signature {
        let help =
            "a vector for each node of one graph, learned from random walks; with `p` and `q` at 1, DeepWalk";
        let signature = declare_walks(Signature::new("walks.node2vec", help).required("graph"), [10, 80, 10]);
        signature.optional("directed", false).yields(["node", "vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let walks = walks(arguments)?;
        let training = training(arguments)?;
        let Some((graph, walker)) = subject(arguments)? else { return Ok(()) };
        let vectors = node2vec(&walker, walks, &training, arguments.monitor());
        let vectors = vectors.map_err(|error| blame(&title(&graph), error))?;
        emit_nodes(&graph, vectors.map(|numbers| [vector(numbers)]), emit)
    }
}

pub(super) struct Random;

impl Procedure for Random {
    fn signature(&self) -> Signature {
        Signature::new(
            "walks.random",
            "random walks from each node, biased as in node2vec, as lists of node names",
        )
        .required("graph")
        .optional("length", 80)
        .optional("walks", 1)
        .optional("p", 1)
        .optional("q", 1)
        .optional("seed", 0)
        .optional("weight", Value::Null)
        .optional("directed", false)
        .yields(["nodes"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let count = walk_count(arguments)?;
        let length = walk_length(arguments)?;
        let bias = bias(arguments)?;
        let seed = arguments.get("seed")?;
        let Some((graph, walker)) = subject(arguments)? else { return Ok(()) };
        let mut names = Names::new(&graph)?;
        walker.walks(count, length, bias, seed).try_for_each(|walk| emit(&[names.list(&walk)]))
    }
}
