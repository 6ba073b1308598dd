//! `learn.walk_embedding`, and the vectors that its models give: `embed.graph` and `embed.walks`.

use std::sync::Arc;

use hassedb_embedding::{MAX_LENGTH, Sentences, WalkModel};

use super::settings::{MAX_SAMPLES, declare_descent, metrics, training};
use super::{Emit, blame, vector, walker};
use crate::procedures::arguments::{title, within};
use crate::procedures::models::{store, training_graphs};
use crate::{Arguments, GraphRef, Procedure, Result, Signature, Value};

const KIND: &str = "walk_embedding";

pub(super) struct Train;

impl Procedure for Train {
    fn signature(&self) -> Signature {
        let help =
            "trains and stores vectors of anonymous walks, from which that of any graph can be inferred";
        let signature = Signature::new("learn.walk_embedding", help)
            .required("collection")
            .required("name")
            .optional("dimensions", 128)
            .optional("length", 7)
            .optional("window", 16)
            .optional("samples", 2000)
            .optional("seed", 0);
        declare_descent(signature, 5)
            .optional("train", Value::Null)
            .stores_model()
            .yields(["metric", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let sentences = Sentences {
            length: within(arguments, "length", 2..=MAX_LENGTH)?,
            window: within(arguments, "window", 1..=Sentences::MAX_WINDOW)?,
            samples: within(arguments, "samples", 1..=MAX_SAMPLES)?,
        };
        let training = training(arguments)?;
        let weight = arguments.get::<Option<String>>("weight")?;
        let read = |graph: &GraphRef| {
            arguments.monitor().check()?;
            walker(graph, weight.as_deref())
        };
        let graphs = training_graphs(arguments)?.iter().map(read).collect::<Result<Vec<_>>>()?;

        let collection = format!("`{}`", arguments.get::<String>("collection")?);
        let trained = WalkModel::train(&graphs, weight, sentences, training, arguments.monitor());
        let (model, losses) = trained.map_err(|error| blame(&collection, error))?;
        store(
            arguments,
            KIND,
            &metrics(graphs.len(), ("walks", model.patterns().count()), &losses),
            model.encode(),
            emit,
        )
    }
}

fn model(arguments: &Arguments<'_>) -> Result<Arc<WalkModel>> {
    arguments.model("model", &[KIND], |bytes| WalkModel::decode(bytes).map_err(|error| blame("", error)))
}

pub(super) struct Embed;

impl Procedure for Embed {
    fn signature(&self) -> Signature {
        let help = "the vector that a graph learns from `samples` anonymous walks, under a walk embedding";
        Signature::new("embed.graph", help)
            .required("graph")
            .model()
            .optional("samples", 10_000)
            .yields(["vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let model = model(arguments)?;
        let samples = within(arguments, "samples", 1..=MAX_SAMPLES)?;
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let found = model.infer(&walker(&graph, model.weight.as_deref())?, samples, arguments.monitor());
        emit(&[vector(found.map_err(|error| blame(&title(&graph), error))?)])
    }
}

pub(super) struct PatternVectors;

impl Procedure for PatternVectors {
    fn signature(&self) -> Signature {
        Signature::new("embed.walks", "each anonymous walk that a walk embedding knows, with its vector")
            .model()
            .yields(["walk", "vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        model(arguments)?.patterns().try_for_each(|(walk, numbers)| emit(&[walk.into(), vector(numbers)]))
    }
}
