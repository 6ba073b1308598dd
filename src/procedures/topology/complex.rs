//! The complexes that a filtered graph gives, and their diagrams.

use std::sync::Arc;

use hassedb_cliques::{Budget, Lift};
use hassedb_topology::{
    Diagram, Direction, Filtration, Levels, MAX_DIM, clique_graph_diagram, clique_levels, flag_diagram,
    graph_diagram,
};

use super::filtration::{BuiltIn, Filter, Source};
use super::rips;
use super::subject::Subject;
use crate::procedures::arguments::{MAX_SIZE, budget, choice, declare_budget, within};
use crate::{Arguments, Error, Result, Signature, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Complex {
    Graph,
    Flag,
    /// The clique graph of this size.
    Cliques(usize),
}

/// Declares the arguments that every procedure with a `complex` ends with.
pub(super) fn declare_options(signature: Signature) -> Signature {
    let signature = signature.optional("direction", "rising").optional("weight", Value::Null);
    declare_budget(signature.optional("threshold", Value::Null))
        .optional("nodes", Value::Null)
        .optional("points", Value::Null)
        .optional("distances", Value::Null)
}

/// The arguments that [`Filtered::new`] reads, but for the graph.
pub(super) const OPTIONS: [&str; 10] = [
    "complex",
    "size",
    "filtration",
    "direction",
    "weight",
    "threshold",
    "max_cliques",
    "nodes",
    "points",
    "distances",
];

pub(super) fn dimension(arguments: &Arguments<'_>, name: &str) -> Result<usize> {
    within(arguments, name, 0..=MAX_DIM)
}

/// A graph with its filtration, and the complex that was asked for.
pub(super) struct Filtered<'a> {
    pub subject: Subject<'a>,
    pub filtration: Filtration,
    pub complex: Complex,
    pub budget: Budget,
    /// The direction, if cliques are filtered by their degrees in the clique graph.
    by_clique_degree: Option<Direction>,
}

impl<'a> Filtered<'a> {
    /// The graph in the argument `graph`, unless that is null. The argument `size` gives the size of clique.
    pub fn new(arguments: &'a Arguments<'_>, graph: &str, size: &str) -> Result<Option<Self>> {
        let filter = Filter::new(arguments)?.with_entry(arguments)?;
        let size = within(arguments, size, 2..=MAX_SIZE)?;
        let complexes =
            [("graph", Complex::Graph), ("flag", Complex::Flag), ("cliques", Complex::Cliques(size))];
        let mut complex = choice(arguments, "complex", &complexes)?;
        let budget = budget(arguments)?;
        if filter.is_rips() {
            complex = Complex::Flag;
        } else {
            for name in rips::SOURCES {
                if !arguments.get::<Value>(name)?.is_null() {
                    return Err(Error::invalid(format!("`{name}` goes with `filtration: 'rips'`")));
                }
            }
        }
        let by_clique_degree =
            matches!(filter.source, Source::BuiltIn(BuiltIn::CliqueDegree)).then_some(filter.direction);
        if by_clique_degree.is_some() && complex == Complex::Flag {
            return Err(Error::invalid("the filtration 'clique_degree' goes with `complex: 'cliques'`"));
        }

        let Some(mut subject) = Subject::new(arguments, graph)? else { return Ok(None) };
        let filtration = filter.apply(&mut subject, arguments)?;
        Ok(Some(Self { subject, filtration, complex, budget, by_clique_degree }))
    }

    pub fn lift(&self, max_size: usize) -> Result<Arc<Lift>> {
        self.subject.lift(max_size, self.budget)
    }

    /// Whether cliques have values that the graph's own do not bound.
    pub fn cliques_have_own_values(&self) -> bool {
        self.by_clique_degree.is_some()
    }

    pub fn clique_levels(&self, lift: &Lift, size: usize) -> Levels {
        match self.by_clique_degree {
            Some(direction) => Levels::from_counts(&lift.cliques(size).degrees(), direction),
            None => clique_levels(lift, size, &self.filtration),
        }
    }

    pub fn clique_diagram(&self, lift: &Lift, size: usize) -> Result<Diagram> {
        Ok(clique_graph_diagram(lift.cliques(size), &self.clique_levels(lift, size), self.subject.monitor)?)
    }

    /// The diagram of one complex, to dimension `max_dim`.
    pub fn diagram(&self, complex: Complex, max_dim: usize) -> Result<Diagram> {
        let Subject { simple, monitor, .. } = &self.subject;
        let mut diagram = match complex {
            Complex::Graph => graph_diagram(simple, &self.filtration),
            Complex::Flag => {
                self.subject.outcome(flag_diagram(simple, &self.filtration, max_dim, self.budget, monitor))?
            }
            Complex::Cliques(size) => self.clique_diagram(&*self.lift(size)?, size)?,
        };
        diagram.bars.truncate(diagram.bars.partition_point(|bar| bar.dim <= max_dim));
        Ok(diagram)
    }
}
