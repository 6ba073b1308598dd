//! Node labels by a neural network.

use hassedb_learning::{Convolution, MAX_WIDTH, Matrix, NodeTraining, label_nodes};
use hassedb_spectral::Label;
use hassedb_storage::Scope;

use super::labels::Method;
use super::signal::{Missing, Signal};
use super::subject::Subject;
use crate::procedures::arguments::{feature_names, title, within};
use crate::procedures::learn::descent;
use crate::procedures::properties::column;
use crate::{Arguments, Error, ErrorKind, Result};

/// The most numbers in the features of one graph's nodes.
const MAX_FEATURES: usize = 1 << 29;

pub(super) fn train(
    subject: &Subject<'_>,
    known: &[Option<u32>],
    method: Method,
    mu: f64,
    arguments: &Arguments<'_>,
) -> Result<Vec<Option<Label>>> {
    let settings = NodeTraining {
        convolution: if method == Method::Cheb { Convolution::Cheb } else { Convolution::Gcn },
        width: within(arguments, "width", 1..=MAX_WIDTH)?,
        epochs: within(arguments, "epochs", 1..=1_000_000)?,
        mu: mu as f32,
        descent: descent(arguments, NodeTraining::default().descent)?,
        seed: arguments.get("seed")?,
    };
    if known.is_empty() {
        return Ok(Vec::new());
    }
    let features = features(subject, arguments)?;
    let monitor = arguments.monitor();
    let probabilities = arguments.install(|| {
        label_nodes(&subject.weighted, &features, known, &settings, monitor).map_err(Error::from)
    })?;
    let likeliest = |row: &[f32]| {
        let labels = (0..).zip(row).map(|(class, &score)| Label { class, score: score.into() });
        labels.reduce(|best, label| if label.score > best.score { label } else { best })
    };
    Ok(probabilities.iter().map(likeliest).collect())
}

/// The properties that `features` names, side by side. If it names none, each node has a feature of its own.
fn features(subject: &Subject<'_>, arguments: &Arguments<'_>) -> Result<Matrix> {
    let graph = &subject.graph;
    let nodes = subject.node_count();
    let names = chosen_features(subject, arguments)?;
    let read =
        |name: &String| Signal::on_nodes(graph, &column(graph, Scope::Node, name)?, name, Missing::Refused);
    let signals = names.iter().map(read).collect::<Result<Vec<_>>>()?;
    let width = if names.is_empty() { nodes } else { signals.iter().map(|signal| signal.width).sum() };
    if nodes.saturating_mul(width) > MAX_FEATURES {
        let problem =
            format!("{nodes} nodes with {width} features each pass the limit of {MAX_FEATURES} numbers");
        return Err(Error::new(
            ErrorKind::Limit,
            format!("in {}, {problem}; name shorter `features:`", title(graph)),
        ));
    }

    let mut matrix = Matrix::zeros(nodes, width);
    let normalize = arguments.get("normalize")?;
    for node in 0..nodes {
        let numbers =
            signals.iter().flat_map(|signal| &signal.numbers[node * signal.width..][..signal.width]);
        let total: f64 = numbers.clone().map(|number| number.abs()).sum();
        let scale = if normalize && total > 0.0 && width > 1 { total } else { 1.0 };
        matrix
            .row_mut(node)
            .iter_mut()
            .zip(numbers)
            .for_each(|(cell, number)| *cell = (number / scale) as f32);
        if names.is_empty() {
            matrix.row_mut(node)[node] = 1.0;
        }
    }
    Ok(matrix)
}

/// By default, `attributes` or `features` if the nodes have one.
fn chosen_features(subject: &Subject<'_>, arguments: &Arguments<'_>) -> Result<Vec<String>> {
    let known = subject.graph.property_names(Scope::Node);
    let target = arguments.get::<String>("target").ok();
    let is_usable = |name: &&str| known.contains(name) && Some(*name) != target.as_deref();
    let usual = || Vec::from_iter(["attributes", "features"].into_iter().find(is_usable).map(String::from));
    let mut names = feature_names(arguments, target.as_deref())?.unwrap_or_else(usual);
    names.retain(|name| name != "none");
    Ok(names)
}
