//! Models of whole graphs: cross-validation, training, prediction, and the vector that a model predicts from.

use hassedb_cliques::Budget;
use hassedb_learning::{Classifier, Example, Scores, cross_validate, metrics};

use super::examples::{TrainingSet, example};
use super::settings::{declare_budget, declare_model, declare_training, network, schedule};
use super::targets::Labelled;
use super::vector;
use crate::procedures::Emit;
use crate::procedures::arguments::{budget, within};
use crate::procedures::models::store;
use crate::{Arguments, Error, GraphRef, Monitor, Procedure, Result, Signature, Value};

const KIND: &str = "classifier";
const MAX_FOLDS: usize = 1000;

pub(super) struct CrossValidate;

impl Procedure for CrossValidate {
    fn signature(&self) -> Signature {
        let help = "the scores of a model on each stratified fold, trained on the others";
        let signature = declare_model(Signature::new("learn.cross_validate", help).required("collection"));
        declare_training(signature.optional("folds", 10))
            .yields(["fold", "accuracy", "auroc", "rmse", "r2", "skipped"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let network = network(arguments)?;
        let folds = within(arguments, "folds", 2..=MAX_FOLDS)?;
        let schedule = schedule(arguments, network)?;
        let monitor = arguments.monitor();
        let TrainingSet { dataset, skipped, .. } = TrainingSet::read(arguments, network)?;
        let folds =
            arguments.install(|| cross_validate(&dataset, folds, &schedule, monitor).map_err(Error::from))?;
        for (fold, Scores { accuracy, auroc, rmse, r2 }) in folds.into_iter().enumerate() {
            emit(&[fold.into(), accuracy.into(), auroc.into(), rmse.into(), r2.into(), skipped.into()])?;
        }
        Ok(())
    }
}

pub(super) struct Folds;

impl Procedure for Folds {
    fn signature(&self) -> Signature {
        Signature::new("learn.folds", "the fold in which learn.cross_validate tests each graph")
            .required("collection")
            .optional("target", "class")
            .optional("folds", 10)
            .optional("groups", Value::Null)
            .optional("seed", 0)
            .optional("train", Value::Null)
            .optional("task", "auto")
            .yields(["id", "fold"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let count = within(arguments, "folds", 2..=MAX_FOLDS)?;
        let Labelled { graphs, targets, .. } = Labelled::read(arguments)?;
        let mut folds = vec![0; graphs.len()];
        for (fold, members) in targets.folds(count, arguments.get("seed")?)?.into_iter().enumerate() {
            members.into_iter().for_each(|member| folds[member] = fold);
        }
        graphs.iter().zip(folds).try_for_each(|(graph, fold)| emit(&[graph.id().into(), fold.into()]))
    }
}

pub(super) struct Train;

impl Procedure for Train {
    fn signature(&self) -> Signature {
        let help = "trains and stores a model that predicts a class or a number for a graph";
        let signature = Signature::new("learn.classifier", help).required("collection").required("name");
        declare_training(declare_model(signature)).stores_model().yields(["metric", "value"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let network = network(arguments)?;
        let schedule = schedule(arguments, network)?;
        let monitor = arguments.monitor();
        let TrainingSet { dataset, graphs, skipped } = TrainingSet::read(arguments, network)?;
        let (model, measured) =
            arguments.install(|| Classifier::train(&dataset, &schedule, monitor).map_err(Error::from))?;
        let counts = metrics([("graphs", Some(graphs as f64)), ("skipped", Some(skipped as f64))]);
        store(arguments, KIND, &[counts, measured].concat(), model.encode(), emit)
    }
}

/// Applies the model to the graph, unless that or one of its features is null.
fn apply<T: Send>(
    arguments: &Arguments<'_>,
    work: fn(&Classifier, Example, Budget, &Monitor) -> hassedb_learning::Result<T>,
) -> Result<Option<T>> {
    let model = arguments.model("model", &[KIND], |bytes| Classifier::decode(bytes).map_err(Error::from))?;
    let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(None) };
    let Ok(example) = example(&graph, model.design())? else { return Ok(None) };
    let budget = budget(arguments)?;
    let monitor = arguments.monitor();
    arguments.install(|| work(&model, example, budget, monitor).map_err(Error::from)).map(Some)
}

pub(super) struct Predict;

impl Procedure for Predict {
    fn signature(&self) -> Signature {
        let help = "a graph's likeliest class, or with `all` every class; for a numeric target, the number";
        let signature =
            Signature::new("learn.predict", help).required("graph").model().optional("all", false);
        declare_budget(signature).yields(["class", "probability"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let rows = if arguments.get("all")? { usize::MAX } else { 1 };
        let mut ranking = apply(arguments, Classifier::predict)?.into_iter().flatten().take(rows);
        ranking.try_for_each(|(class, probability)| emit(&[class.into(), probability.into()]))
    }
}

pub(super) struct GraphVector;

impl Procedure for GraphVector {
    fn signature(&self) -> Signature {
        let help = "the vector of a graph from which a classifier predicts";
        declare_budget(Signature::new("embed.classifier", help).required("graph").model()).yields(["vector"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        apply(arguments, Classifier::embed)?.map_or(Ok(()), |numbers| emit(&[vector(numbers)]))
    }
}
