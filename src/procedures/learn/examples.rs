//! Reads what a model learns from: its features.

use hassedb_graph::did_you_mean;
use hassedb_learning::{Dataset, Design, Example, LabelUse, Matrix, Network};
use hassedb_storage::Scope;

use super::structure;
use super::targets::Labelled;
use crate::extensions::containment::stored_lift;
use crate::procedures::arguments::{budget, feature_names, title};
use crate::procedures::properties::{append_numbers, require};
use crate::{Arguments, Error, GraphRef, Property, Result};

/// The graphs that have a target, ready for training.
pub(super) struct TrainingSet {
    pub dataset: Dataset,
    pub graphs: usize,
    /// Those whose target is null.
    pub skipped: usize,
}

impl TrainingSet {
    pub fn read(arguments: &Arguments<'_>, network: Option<Network>) -> Result<Self> {
        let Labelled { graphs, targets, skipped } = Labelled::read(arguments)?;
        let mut design = design(arguments, network, &graphs[0], &arguments.get::<String>("target")?)?;

        let mut examples = Vec::new();
        let mut widths = Widths::default();
        for graph in &graphs {
            arguments.monitor().check()?;
            let example = example(graph, &design)?.map_err(|name| {
                Error::value(format!("the feature `{name}` is null in {}, which has a target", title(graph)))
            })?;
            widths.check(graph, &example)?;
            examples.push(example);
        }
        if arguments.get("edge_labels")? && network.is_some() && design.labels == LabelUse::Nodes {
            design.labels = LabelUse::all_of(&examples);
        }
        let budget = budget(arguments)?;
        let monitor = arguments.monitor();
        let dataset = arguments
            .install(|| Dataset::new(design, examples, targets, budget, monitor).map_err(Error::from))?;
        Ok(Self { dataset, graphs: graphs.len(), skipped })
    }
}

/// How many numbers the features of the first graph had, and those of the first node.
#[derive(Default)]
struct Widths([Option<usize>; 2]);

impl Widths {
    fn check(&mut self, graph: &GraphRef, example: &Example) -> Result<()> {
        let own = [Some(example.graph_values.len()), example.node_values.iter().next().map(<[_]>::len)];
        for (first, own) in self.0.iter_mut().zip(own).filter_map(|(first, own)| Some((first, own?))) {
            let first = *first.get_or_insert(own);
            if own != first {
                let graph = title(graph);
                return Err(Error::value(format!(
                    "the features of {graph} are {own} numbers, but others are {first}"
                )));
            }
        }
        Ok(())
    }
}

/// Sorts the names in `features` into labels, properties of nodes and properties of graphs.
fn design(
    arguments: &Arguments<'_>,
    network: Option<Network>,
    first: &GraphRef,
    target: &str,
) -> Result<Design> {
    let mut design = Design {
        network,
        labels: LabelUse::Nothing,
        node_properties: Vec::new(),
        graph_properties: Vec::new(),
    };
    let (of_nodes, of_graphs) = (first.property_names(Scope::Node), first.property_names(Scope::Graph));
    // A property of the nodes, or a keyword, may have the name of the graphs' target.
    let is_other = ["none", "labels"].contains(&target) || network.is_some() && of_nodes.contains(&target);
    for name in feature_names(arguments, (!is_other).then_some(target))?.into_iter().flatten() {
        match name.as_str() {
            "none" => {}
            "labels" => design.labels = LabelUse::Nodes,
            known if network.is_some() && of_nodes.contains(&known) => design.node_properties.push(name),
            known if of_graphs.contains(&known) => design.graph_properties.push(name),
            _ if network.is_none() => return require(first, Scope::Graph, &name).map(|()| design),
            _ => {
                let hint = did_you_mean(&name, of_nodes.iter().chain(&of_graphs).chain(&["none", "labels"]));
                return Err(Error::invalid(format!(
                    "no node or graph has a property `{name}` for `features`{hint}"
                )));
            }
        }
    }
    if network.is_none() && design.graph_properties.is_empty() {
        return Err(Error::invalid(
            "a linear model needs `features:` to name a number or a vector of the graphs",
        ));
    }
    Ok(design)
}

/// A graph as a model reads it, or the name of a feature that is null in it.
pub(super) fn example<'a>(graph: &GraphRef, design: &'a Design) -> Result<Result<Example, &'a str>> {
    let mut example = Example { name: title(graph), ..structure(graph)?.into() };
    for name in &design.graph_properties {
        if !append(&mut example.graph_values, graph.property(name)?, name, graph)? {
            return Ok(Err(name));
        }
    }

    let column = |name: &'a String| Ok((name, graph.column(Scope::Node, name)?));
    let columns = design.node_properties.iter().map(column).collect::<Result<Vec<_>>>()?;
    let nodes = example.graph.node_count();
    let mut values = Vec::new();
    let mut width = None;
    for node in 0..nodes {
        for (name, column) in &columns {
            if !append(&mut values, column.get(node), name, graph)? {
                return Ok(Err(name));
            }
        }
        if *width.get_or_insert(values.len()) * (node + 1) != values.len() {
            let graph = title(graph);
            return Err(Error::value(format!(
                "in {graph}, the features of nodes 0 and {node} differ in length"
            )));
        }
    }
    example.node_values = Matrix::new(nodes, width.unwrap_or(0), values);

    if let Some(topology) = design.network.and_then(|network| network.topology).filter(|it| it.max_size >= 3)
    {
        example.lift = stored_lift(graph, topology.max_size)?;
    }
    Ok(Ok(example))
}

/// Appends the numbers of a value. False if it is null.
fn append(numbers: &mut Vec<f32>, value: Property, name: &str, graph: &GraphRef) -> Result<bool> {
    let mut wide = Vec::new();
    let is_numeric =
        append_numbers(&mut wide, &value) && wide.iter().all(|&number| (number as f32).is_finite());
    if !is_numeric && !value.is_null() {
        return Err(Error::value(format!(
            "the feature `{name}` must hold finite numbers, but in {} it does not",
            title(graph)
        )));
    }
    numbers.extend(wide.into_iter().map(|number| number as f32));
    Ok(is_numeric)
}
