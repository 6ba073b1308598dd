//! `learn.node_embedding`, and the vectors that its models give: `embed.nodes`, `embed.pooled` and
//! `embed.virtual_node`.

use std::sync::Arc;

use hassedb_embedding::{MAX_HOPS, NodeModel, Pool, Roles, Tokens};
use hassedb_storage::Scope;

use super::settings::{MAX_SAMPLES, declare_walks, metrics, training, walks};
use super::{Emit, blame, vector, walker};
use crate::procedures::arguments::{choice, meaning, title, within};
use crate::procedures::models::{store, training_graphs};
use crate::procedures::names::{Names, chosen_nodes, emit_nodes};
use crate::procedures::properties::column;
use crate::{Arguments, GraphRef, Procedure, Result, Signature, Value};

const KIND: &str = "node_embedding";

fn roles(graph: &GraphRef, tokens: &Tokens) -> Result<Roles> {
    let nodes = 0..graph.with_view(|view| view.node_count())? as u32;
    match tokens {
        &Tokens::Structure { labels, hops } => {
            let labels = labels.then_some(&**graph.labels()?);
            graph.with_view(|view| Roles::of_structure(view, labels, hops))
        }
        Tokens::Names => Names::new(graph).map(|names| Roles::of_texts(nodes.map(|node| names.text(node)))),
        Tokens::Property(name) => {
            let values = column(graph, Scope::Node, name)?;
            Ok(Roles::of_texts(nodes.map(|node| values.get(node as usize).to_string())))
        }
    }
}

fn tokens(arguments: &Arguments<'_>) -> Result<Tokens> {
    let name = arguments.get::<String>("tokens")?;
    let hops = within(arguments, "hops", 0..=MAX_HOPS)?;
    Ok(match meaning(&name, &[("labels", Some(true)), ("structure", Some(false)), ("names", None)]) {
        Some(Some(labels)) => Tokens::Structure { labels, hops },
        Some(None) => Tokens::Names,
        None => Tokens::Property(name),
    })
}

pub(super) struct Train;

impl Procedure for Train {
    fn signature(&self) -> Signature {
        let help = "trains and stores node2vec across a collection, on `tokens` that its graphs share: 'labels', 'structure', 'names' or a property";
        let signature = Signature::new("learn.node_embedding", help).required("collection").required("name");
        declare_walks(signature, [5, 10, 3])
            .optional("tokens", "labels")
            .optional("hops", 1)
            .optional("min_count", Value::Null)
            .optional("train", Value::Null)
            .stores_model()
            .yields(["metric", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let walks = walks(arguments)?;
        let training = training(arguments)?;
        let tokens = tokens(arguments)?;
        // A role that one node alone has says nothing of any other, but a name is meant to be unique.
        let usual_count = if matches!(tokens, Tokens::Structure { .. }) { 2 } else { 1 };
        let min_count = arguments.get::<Option<u64>>("min_count")?.unwrap_or(usual_count);
        let weight = arguments.get::<Option<String>>("weight")?;
        let monitor = arguments.monitor();
        let read = |graph: &GraphRef| {
            monitor.check()?;
            Ok((walker(graph, weight.as_deref())?, roles(graph, &tokens)?))
        };
        let graphs = training_graphs(arguments)?.iter().map(read).collect::<Result<Vec<_>>>()?;

        let collection = format!("`{}`", arguments.get::<String>("collection")?);
        let trained = NodeModel::train(&graphs, (tokens, weight), min_count, walks, training, monitor);
        let (model, losses) = trained.map_err(|error| blame(&collection, error))?;
        store(
            arguments,
            KIND,
            &metrics(graphs.len(), ("tokens", model.token_count()), &losses),
            model.encode(),
            emit,
        )
    }
}

/// A graph as a model reads it.
struct Reading {
    model: Arc<NodeModel>,
    graph: GraphRef,
    roles: Roles,
}

impl Reading {
    fn new(arguments: &Arguments<'_>) -> Result<Option<Self>> {
        let model = arguments
            .model("model", &[KIND], |bytes| NodeModel::decode(bytes).map_err(|error| blame("", error)))?;
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(None) };
        Ok(Some(Self { roles: roles(&graph, &model.tokens)?, model, graph }))
    }
}

pub(super) struct Nodes;

impl Procedure for Nodes {
    fn signature(&self) -> Signature {
        let help = "each node's vector under a node embedding; null if the model knows none of its tokens";
        Signature::new("embed.nodes", help).required("graph").model().yields(["node", "vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let Some(Reading { model, graph, roles }) = Reading::new(arguments)? else { return Ok(()) };
        let nodes: Vec<u32> = graph.with_view(|view| view.nodes().map(|node| node.0).collect())?;
        emit_nodes(
            &graph,
            model.node_vectors(&roles, &nodes).map(|numbers| [numbers.map(vector).into()]),
            emit,
        )
    }
}

pub(super) struct Pooled;

impl Procedure for Pooled {
    fn signature(&self) -> Signature {
        let help = "the 'mean', 'sum' or 'max' of the vectors of a graph's nodes, or of some `nodes`";
        let signature = Signature::new("embed.pooled", help).required("graph").model();
        signature.optional("pool", "mean").optional("nodes", Value::Null).yields(["vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let pool =
            choice(arguments, "pool", &[("mean", Pool::Mean), ("sum", Pool::Sum), ("max", Pool::Max)])?;
        let Some(Reading { model, graph, roles }) = Reading::new(arguments)? else { return Ok(()) };
        emit(&[vector(model.pooled(&roles, &chosen_nodes(arguments, &graph)?, pool))])
    }
}

pub(super) struct VirtualNode;

impl Procedure for VirtualNode {
    fn signature(&self) -> Signature {
        let help = "the vector that a new node learns when it is joined to all of a graph's nodes, or to some `nodes`";
        let signature = Signature::new("embed.virtual_node", help).required("graph").model();
        signature.optional("nodes", Value::Null).optional("samples", 2000).yields(["vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let samples = within(arguments, "samples", 1..=MAX_SAMPLES)?;
        let Some(Reading { model, graph, roles }) = Reading::new(arguments)? else { return Ok(()) };
        let walker = walker(&graph, model.weight.as_deref())?;
        let nodes = chosen_nodes(arguments, &graph)?;
        let found = model.virtual_node(&walker, &roles, &nodes, samples, arguments.monitor());
        emit(&[vector(found.map_err(|error| blame(&title(&graph), error))?)])
    }
}
