//! Reads what a model is to predict, and which graphs must stay together when they are split.

use hassedb_learning::Targets;
use hassedb_query::group_order;
use hassedb_storage::Scope;

use crate::procedures::arguments::choice;
use crate::procedures::models::training_graphs;
use crate::procedures::properties::require;
use crate::{Arguments, Error, GraphRef, Property, Result, Value};

/// The graphs to learn from that have a target.
pub(super) struct Labelled {
    pub graphs: Vec<GraphRef>,
    pub targets: Targets,
    /// Those whose target is null.
    pub skipped: usize,
}

impl Labelled {
    pub fn read(arguments: &Arguments<'_>) -> Result<Self> {
        type Reader = fn(&[Property]) -> hassedb_learning::Result<Targets>;
        let tasks: [(_, Reader); 3] = [
            ("auto", Targets::guess),
            ("classification", Targets::classes),
            ("regression", Targets::numbers),
        ];
        let task = choice(arguments, "task", &tasks)?;
        let target = arguments.get::<String>("target")?;
        let all = training_graphs(arguments)?;
        require(&all[0], Scope::Graph, &target)?;

        let (mut graphs, mut values, mut skipped) = (Vec::new(), Vec::new(), 0);
        for graph in all {
            arguments.monitor().check()?;
            let value = graph.property(&target)?;
            if value.is_null() {
                skipped += 1;
            } else {
                graphs.push(graph);
                values.push(value);
            }
        }
        let about_target =
            |error: Error| Error::new(error.kind(), format!("`{target}`: {}", error.message()));
        let mut targets = task(&values).map_err(Error::from).map_err(about_target)?;
        if let Some(name) = arguments.get::<Option<String>>("groups")? {
            targets = targets.grouped(numbered(&group_keys(arguments, &graphs, &name)?));
        }
        Ok(Self { graphs, targets, skipped })
    }
}

/// A property of each graph. Where there is none called `scaffold`, that name stands for the scaffolds of molecules.
fn group_keys(arguments: &Arguments<'_>, graphs: &[GraphRef], name: &str) -> Result<Vec<Value>> {
    let key = |graph: &GraphRef| match require(graph, Scope::Graph, name) {
        Ok(()) => Ok(graph.property(name)?.into()),
        #[cfg(feature = "chemistry")]
        Err(_) if name == "scaffold" => {
            crate::extensions::chemistry::scaffold_key(graph, arguments.monitor())
        }
        Err(error) => Err(error),
    };
    let checked = |graph| {
        arguments.monitor().check()?;
        key(graph)
    };
    graphs.iter().map(checked).collect()
}

/// For each key, the position of the first that `GROUP BY` would put with it.
fn numbered(keys: &[Value]) -> Vec<usize> {
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| group_order(&keys[a], &keys[b]));
    let mut numbers = vec![0; keys.len()];
    for group in order.chunk_by(|&a, &b| group_order(&keys[a], &keys[b]).is_eq()) {
        group.iter().for_each(|&member| numbers[member] = group[0]);
    }
    numbers
}
