//! `spectral.label_nodes`: classes for all the nodes of a graph, from those of a few.

use std::collections::BTreeSet;

use hassedb_spectral::{Kind, Label, Regularization, label_nodes};

use super::Emit;
#[cfg(feature = "learning")]
use super::network::train;
use super::signal::node_values;
use super::subject::{Subject, declare_laplacian, kind};
use crate::procedures::arguments::{choice, title, within, within_if_given};
use crate::procedures::names::emit_nodes;
use crate::procedures::properties::unfit;
use crate::{Arguments, Error, Procedure, Property, Result, Signature, Value};

const MAX_CLASSES: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Laplacian,
    Gcn,
    Cheb,
}

pub(super) struct LabelNodes;

impl Procedure for LabelNodes {
    fn signature(&self) -> Signature {
        let help = "each node's class, from the `target` of the nodes in `train`: by the 'laplacian' alone, or a 'gcn' or 'cheb' network";
        let signature = Signature::new("spectral.label_nodes", help)
            .required("graph")
            .optional("target", "class")
            .optional("train", Value::Null)
            .optional("method", "laplacian")
            .optional("mu", 0.0);
        declare_laplacian(signature, "combinatorial")
            .optional("max_iterations", Value::Null)
            .optional("features", Value::Null)
            .optional("normalize", true)
            .optional("width", 64)
            .optional("epochs", 200)
            .optional("learning_rate", 0.01)
            .optional("weight_decay", 5e-4)
            .optional("dropout", 0.5)
            .optional("seed", 0)
            .yields(["node", "class", "score"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let methods = [("laplacian", Method::Laplacian), ("gcn", Method::Gcn), ("cheb", Method::Cheb)];
        let method = choice(arguments, "method", &methods)?;
        let mu = within(arguments, "mu", 0.0..=1e12)?;
        let Some(subject) = Subject::new(arguments)? else { return Ok(()) };
        let (classes, known) = known_classes(&subject, arguments)?;
        let labels = match method {
            Method::Laplacian => regularize(&subject, &known, mu, arguments)?,
            network => train(&subject, &known, network, mu, arguments)?,
        };
        let columns = |label: Option<Label>| {
            label.map_or([Value::Null, Value::Null], |Label { class, score }| {
                [classes[class as usize].clone(), score.into()]
            })
        };
        emit_nodes(&subject.graph, labels.into_iter().map(columns), emit)
    }
}

/// The classes in order, and for each node that is trained on, the position of its own.
fn known_classes(subject: &Subject<'_>, arguments: &Arguments<'_>) -> Result<(Vec<Value>, Vec<Option<u32>>)> {
    let graph = &subject.graph;
    let nodes = subject.node_count();
    let (targets, name) = node_values(arguments, "target", graph)?;
    let train = arguments
        .get::<Option<Value>>("train")?
        .map(|_| node_values(arguments, "train", graph))
        .transpose()?;
    let own_class = |node: usize| match train.as_ref().map(|(column, name)| (column.get(node), name)) {
        None | Some((Property::Bool(true), _)) => Ok(Value::from(targets.get(node))),
        Some((Property::Bool(false) | Property::Null, _)) => Ok(Value::Null),
        Some((other, name)) => Err(unfit(graph, &[node as u32], name, other, "true or false")),
    };
    let own = (0..nodes).map(own_class).collect::<Result<Vec<_>>>()?;

    let classes =
        Vec::from_iter(own.iter().filter(|class| !class.is_null()).cloned().collect::<BTreeSet<_>>());
    if classes.is_empty() && nodes > 0 {
        let among = train.map_or(String::new(), |(_, name)| format!(" for which `{name}` is true"));
        return Err(Error::value(format!(
            "in {}, no node{among} has a `{name}` to learn from",
            title(graph)
        )));
    }
    if classes.len() > MAX_CLASSES {
        let graph = title(graph);
        let count = classes.len();
        return Err(Error::value(format!(
            "in {graph}, `{name}` has {count} classes, and the limit is {MAX_CLASSES}"
        )));
    }
    let known =
        own.iter().map(|class| classes.binary_search(class).ok().map(|position| position as u32)).collect();
    Ok((classes, known))
}

fn regularize(
    subject: &Subject<'_>,
    known: &[Option<u32>],
    mu: f64,
    arguments: &Arguments<'_>,
) -> Result<Vec<Option<Label>>> {
    let kind = kind(arguments)?;
    if kind == Kind::RandomWalk {
        return Err(Error::invalid("labels need a symmetric Laplacian: 'combinatorial' or 'normalized'"));
    }
    if !arguments.get::<Value>("features")?.is_null() {
        return Err(Error::invalid("the method 'laplacian' reads no `features`; use 'gcn' or 'cheb'"));
    }
    let max_iterations = within_if_given(arguments, "max_iterations", 1..=u32::MAX as usize)?
        .unwrap_or(10 * known.len() + 1000);
    let problem = Regularization { normalized: kind == Kind::Normalized, mu, max_iterations };
    subject.solve("", |graph, monitor| label_nodes(graph, known, problem, monitor))
}

#[cfg(not(feature = "learning"))]
fn train(
    _: &Subject<'_>,
    _: &[Option<u32>],
    _: Method,
    _: f64,
    _: &Arguments<'_>,
) -> Result<Vec<Option<Label>>> {
    Err(Error::invalid(
        "'gcn' and 'cheb' need the Cargo feature `learning`, which this build lacks; use 'laplacian'",
    ))
}
