//! `topology.cliques`, `topology.clique_counts` and `topology.clique_graph`.

use hassedb_cliques::{clique_graph_sizes, for_each_clique};

use super::Emit;
use super::lift::lift;
use super::subject::{Subject, blame};
use crate::procedures::arguments::{MAX_SIZE, budget, declare_budget, within};
use crate::procedures::names::{NameRow, Names};
use crate::{Arguments, GraphRef, Procedure, Result, Signature, Value};

pub(super) struct Cliques;

impl Procedure for Cliques {
    fn signature(&self) -> Signature {
        Signature::new("topology.cliques", "every clique of `size` nodes, as a list of their names")
            .required("graph")
            .optional("size", 3)
            .yields(["nodes"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let size = within(arguments, "size", 1..=MAX_SIZE)?;
        let Some(Subject { graph, simple, monitor, .. }) = Subject::new(arguments, "graph")? else {
            return Ok(());
        };
        // A query holds each row until it gets the next, so two take turns.
        let mut rows = [NameRow::new(&graph)?, NameRow::new(&graph)?];
        let mut turn = 0;
        for_each_clique(&simple, size, monitor, |clique| {
            turn ^= 1;
            emit(rows[turn].of(clique))
        })
    }
}

pub(super) struct Facets;

impl Procedure for Facets {
    fn signature(&self) -> Signature {
        let help =
            "each clique of `size` nodes as their ids, and its facets as row numbers for the size below";
        let signature = Signature::new("topology.facets", help).required("graph").optional("size", 3);
        declare_budget(signature).yields(["nodes", "facets"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let size = within(arguments, "size", 2..=MAX_SIZE)?;
        let budget = budget(arguments)?;
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let lift = lift(&graph, size, budget, arguments.monitor())?;
        let cliques = lift.cliques(size);
        (0..).zip(cliques.iter()).try_for_each(|(clique, facets)| {
            emit(&[cliques.members(clique).into(), facets.iter().copied().collect()])
        })
    }
}

pub(super) struct CliqueCounts;

impl Procedure for CliqueCounts {
    fn signature(&self) -> Signature {
        let help =
            "the nodes and edges of the clique graph of each size from 3, counted without listing them";
        Signature::new("topology.clique_counts", help).required("graph").optional("max_size", 5).yields([
            "size",
            "cliques",
            "clique_edges",
        ])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let max_size = within(arguments, "max_size", 3..=MAX_SIZE)?;
        let Some(subject) = Subject::new(arguments, "graph")? else { return Ok(()) };
        let found = subject.outcome(clique_graph_sizes(&subject.simple, max_size, subject.monitor))?;
        let number = |count: u128| u64::try_from(count).map_or(Value::Float(count as f64), Value::from);
        (3..=max_size).try_for_each(|size| {
            let counts = found.get(size - 2).copied().unwrap_or_default();
            emit(&[size.into(), number(counts.cliques), number(counts.edges)])
        })
    }
}

pub(super) struct CliqueGraph;

impl Procedure for CliqueGraph {
    fn signature(&self) -> Signature {
        let help = "the graph of the cliques of `size` nodes, adjacent when they share all but one";
        let signature = Signature::new("topology.clique_graph", help).required("graph").optional("size", 3);
        declare_budget(signature).yields(["graph"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let size = within(arguments, "size", 2..=MAX_SIZE)?;
        let budget = budget(arguments)?;
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let lift = lift(&graph, size, budget, arguments.monitor())?;
        let names = Names::new(&graph)?;
        let names: Vec<_> = (0..lift.node_count() as u32).map(|node| names.text(node)).collect();
        let lifted = lift.cliques(size).graph(&names, budget, arguments.monitor());
        emit(&[lifted.map_err(|error| blame(&graph, error))?.into()])
    }
}
