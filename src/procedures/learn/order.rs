//! `learn.order_embedding` and `embed.order`.

use std::sync::Arc;

use hassedb_containment::learned::{Monotone, Side, Subject};
use hassedb_learning::{Corpus, MAX_DEPTH, MAX_HOPS, MAX_WIDTH, NeuroMatch, OrderTraining, train_monotone};

use super::settings::{LEARNING_RATES, MAX_BATCH, MAX_STEPS};
use super::{structure, vector};
use crate::extensions::containment::{MONOTONE, NEUROMATCH};
use crate::procedures::Emit;
use crate::procedures::arguments::{choice, within, within_if_given};
use crate::procedures::models::{store, training_graphs};
use crate::{
    Arguments, Error, ErrorKind, Graph, GraphRef, Monitor, NodeId, Procedure, Result, Signature, Value,
};

pub(super) struct Train;

impl Procedure for Train {
    fn signature(&self) -> Signature {
        let help = "trains and stores an order embedding: 'monotone' for the exact index, 'neuromatch' for near matches";
        let signature = Signature::new("learn.order_embedding", help)
            .required("collection")
            .required("name")
            .optional("kind", MONOTONE)
            .optional("seed", 0)
            .optional("queries", Value::Null)
            .optional("train", Value::Null)
            .optional("graphs", 10_000)
            .optional("hops", 4);
        let by_kind = ["steps", "batch", "width", "depth", "dimensions", "margin", "learning_rate"];
        let signature =
            by_kind.into_iter().fold(signature, |signature, name| signature.optional(name, Value::Null));
        signature.stores_model().yields(["metric", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let kinds = [
            (MONOTONE, (MONOTONE, OrderTraining::MONOTONE)),
            (NEUROMATCH, (NEUROMATCH, OrderTraining::NEUROMATCH)),
        ];
        let (kind, defaults) = choice(arguments, "kind", &kinds)?;
        let settings = settings(arguments, defaults)?;
        let queries = queries(arguments, kind)?;
        let corpus = corpus(arguments, settings.seed)?;
        let monitor = arguments.monitor();
        let train = || match kind {
            MONOTONE => train_monotone(&corpus, queries, &settings, monitor)
                .map(|(model, metrics)| (model.encode(), metrics)),
            _ => NeuroMatch::train(&corpus, &settings, monitor)
                .map(|(model, metrics)| (model.encode(), metrics)),
        };
        let (weights, metrics) = arguments.install(|| train().map_err(Error::from))?;
        store(arguments, kind, &metrics, weights, emit)
    }
}

fn settings(arguments: &Arguments<'_>, defaults: OrderTraining) -> Result<OrderTraining> {
    Ok(OrderTraining {
        width: within_if_given(arguments, "width", 1..=MAX_WIDTH)?.unwrap_or(defaults.width),
        depth: within_if_given(arguments, "depth", 0..=MAX_DEPTH)?.unwrap_or(defaults.depth),
        dimensions: within_if_given(arguments, "dimensions", 1..=MAX_WIDTH)?.unwrap_or(defaults.dimensions),
        hops: within(arguments, "hops", 1..=MAX_HOPS)?,
        steps: within_if_given(arguments, "steps", 1..=MAX_STEPS)?.unwrap_or(defaults.steps),
        batch: within_if_given(arguments, "batch", 2..=MAX_BATCH)?.unwrap_or(defaults.batch),
        margin: within_if_given(arguments, "margin", 1e-6..=1e6)?.unwrap_or(defaults.margin.into()) as f32,
        learning_rate: within_if_given(arguments, "learning_rate", LEARNING_RATES)?
            .unwrap_or(defaults.learning_rate.into()) as f32,
        seed: arguments.get("seed")?,
    })
}

fn queries(arguments: &Arguments<'_>, kind: &str) -> Result<Option<Vec<Graph>>> {
    let Some(collection) = arguments.get::<Option<String>>("queries")? else { return Ok(None) };
    if kind != MONOTONE {
        return Err(Error::invalid("only a 'monotone' model learns from `queries:`"));
    }
    match &arguments.graphs("queries")?[..] {
        [] => Err(Error::invalid(format!("`{collection}` has no queries to learn from"))),
        queries => queries.iter().map(structure).collect::<Result<_>>().map(Some),
    }
}

/// As many of the training graphs as `graphs` allows, drawn at random.
fn corpus(arguments: &Arguments<'_>, seed: u64) -> Result<Corpus> {
    let graphs = training_graphs(arguments)?;
    let drawn = Corpus::draw(graphs.len(), within(arguments, "graphs", 1..=Corpus::MAX_GRAPHS)?, seed);
    let graphs =
        drawn.into_iter().map(|position| structure(&graphs[position])).collect::<Result<Vec<_>>>()?;
    Corpus::new(&graphs).map_err(Error::from)
}

/// A graph, or one node of it.
pub(super) struct Anchored {
    pub graph: GraphRef,
    pub node: Option<NodeId>,
}

impl Anchored {
    /// `None` for null.
    pub fn read(arguments: &Arguments<'_>, name: &str) -> Result<Option<Self>> {
        Ok(match arguments.get(name)? {
            Value::Node(node) => Some(Self { graph: node.graph().clone(), node: Some(node.id()) }),
            _ => arguments.get::<Option<_>>(name)?.map(|graph| Self { graph, node: None }),
        })
    }

    /// The node, or else every node.
    pub fn anchors(&self) -> Result<Vec<NodeId>> {
        self.graph.with_view(|view| self.node.map_or_else(|| view.nodes().collect(), |node| vec![node]))
    }

    /// A row for each anchor.
    pub fn embed(&self, model: &NeuroMatch, arguments: &Arguments<'_>) -> Result<hassedb_learning::Matrix> {
        let (anchors, labels) = (self.anchors()?, self.graph.labels()?);
        let monitor = arguments.monitor();
        arguments.install(|| {
            self.graph.with_view(|view| model.embed(view, labels, &anchors, monitor))?.map_err(Error::from)
        })
    }
}

pub(super) fn neuromatch(arguments: &Arguments<'_>) -> Result<Arc<NeuroMatch>> {
    arguments.model("model", &[NEUROMATCH], decode)
}

fn decode(bytes: &[u8]) -> Result<NeuroMatch> {
    NeuroMatch::decode(bytes).map_err(Error::from)
}

pub(super) struct Embed;

impl Procedure for Embed {
    fn signature(&self) -> Signature {
        let help = "the vector of a graph or a node in an order embedding; compare two with `violation`";
        Signature::new("embed.order", help)
            .required("graph")
            .model()
            .optional("side", "host")
            .yields(["vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let side = choice(arguments, "side", &[("host", Side::Host), ("pattern", Side::Pattern)])?;
        let subject = Anchored::read(arguments, "graph")?;
        match arguments.model("model", &[MONOTONE], |bytes| Ok(Monotone::decode(bytes)?)) {
            Err(error) if error.kind() == ErrorKind::Invalid => {}
            model => {
                let (model, Some(subject)) = (model?, subject) else { return Ok(()) };
                return emit(&[vector(embed_monotone(&model, &subject, side, arguments.monitor())?)]);
            }
        }
        // The model is not monotone, but the error for one of a third kind should name both.
        let model = arguments.model("model", &[MONOTONE, NEUROMATCH], decode)?;
        let Some(subject) = subject else { return Ok(()) };
        // The least vector above those of all the anchors.
        let anchors = subject.embed(&model, arguments)?;
        let highest = |column: usize| anchors.iter().fold(0.0_f32, |highest, row| highest.max(row[column]));
        emit(&[vector((0..anchors.columns()).map(highest))])
    }
}

fn embed_monotone(
    model: &Monotone,
    Anchored { graph, node }: &Anchored,
    side: Side,
    monitor: &Monitor,
) -> Result<Vec<u16>> {
    let labels = graph.labels()?;
    let subject = graph.with_view(|view| Subject::new(view, labels, side))?;
    let Some(node) = node else {
        return Ok(model.embed(&subject, monitor)?.into_iter().map(Into::into).collect());
    };
    let mut position = 0;
    let mut found = Vec::new();
    model.embed_nodes(&subject, monitor, |readout| {
        if position == node.index() {
            found = readout.to_vec();
        }
        position += 1;
    })?;
    Ok(found)
}
