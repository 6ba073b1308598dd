//! The arguments that say how a graph is filtered, and the values that they lead to.

use std::sync::Arc;

use hassedb_graph::did_you_mean;
use hassedb_storage::Scope;
use hassedb_topology::{Direction, Filtration, Levels, Measure, NearPairs};

use super::rips::near_pairs;
use super::subject::Subject;
use crate::procedures::arguments::{choice, meaning, title, within_if_given};
use crate::procedures::properties::{column, finite, unfit};
use crate::{Arguments, Column, Error, GraphRef, Result, Value};

const BUILT_IN: [(&str, BuiltIn); 10] = [
    ("degree", BuiltIn::Measure(Measure::Degree)),
    ("core", BuiltIn::Measure(Measure::Core)),
    ("clustering", BuiltIn::Measure(Measure::Clustering)),
    ("closeness", BuiltIn::Measure(Measure::Closeness)),
    ("common_neighbors", BuiltIn::Measure(Measure::CommonNeighbors)),
    ("jaccard", BuiltIn::Measure(Measure::Jaccard)),
    ("forman", BuiltIn::Measure(Measure::Forman)),
    ("augmented_forman", BuiltIn::Measure(Measure::AugmentedForman)),
    ("clique_degree", BuiltIn::CliqueDegree),
    ("rips", BuiltIn::Rips),
];

#[derive(Clone, Copy)]
pub(super) enum BuiltIn {
    Measure(Measure),
    /// Each clique graph by its own degrees, and so the graph itself by degree.
    CliqueDegree,
    Rips,
}

pub(super) enum Source {
    BuiltIn(BuiltIn),
    Property(Arc<str>),
    /// One for each node.
    Values(Vec<Value>),
}

/// How to filter any graph.
pub(super) struct Filter {
    pub source: Source,
    pub direction: Direction,
    /// When the nodes enter, where the values are on edges.
    nodes: Option<Entry>,
    threshold: Option<f64>,
}

enum Entry {
    At(f64),
    Property(Arc<str>),
}

impl Filter {
    /// Reads `filtration` and `direction`.
    pub fn new(arguments: &Arguments<'_>) -> Result<Self> {
        let source = match arguments.get("filtration")? {
            Value::Text(name) => meaning(&name, &BUILT_IN).map_or(Source::Property(name), Source::BuiltIn),
            Value::List(_) | Value::Vector(_) => Source::Values(arguments.get("filtration")?),
            other => return Err(other.mismatch("a name or a list of numbers for `filtration`")),
        };
        let directions = [("rising", Direction::Rising), ("falling", Direction::Falling)];
        Ok(Self {
            source,
            direction: choice(arguments, "direction", &directions)?,
            nodes: None,
            threshold: None,
        })
    }

    /// Also reads `nodes` and `threshold`. An infinite threshold is none.
    pub fn with_entry(self, arguments: &Arguments<'_>) -> Result<Self> {
        let nodes = match arguments.get("nodes")? {
            Value::Null => None,
            Value::Text(name) => Some(Entry::Property(name)),
            Value::Int(value) => Some(Entry::At(value as f64)),
            Value::Float(value) if value.is_finite() => Some(Entry::At(value)),
            other => return Err(other.mismatch("a finite number or the name of a property for `nodes`")),
        };
        let least = if self.is_rips() { 0.0 } else { f64::NEG_INFINITY };
        let threshold = within_if_given(arguments, "threshold", least..=f64::INFINITY)?;
        Ok(Self { nodes, threshold: threshold.filter(|&threshold| threshold != f64::INFINITY), ..self })
    }

    pub fn is_rips(&self) -> bool {
        matches!(self.source, Source::BuiltIn(BuiltIn::Rips))
    }

    /// The filtration of a graph. The subject is left with the edges that enter.
    pub fn apply(&self, subject: &mut Subject<'_>, arguments: &Arguments<'_>) -> Result<Filtration> {
        let mut filtration = self.whole(subject, arguments)?;
        if filtration.node_levels().is_some() && (self.nodes.is_some() || self.threshold.is_some()) {
            return Err(Error::invalid("`nodes` and `threshold` go with `'rips'`, or with values on edges"));
        }
        if let Some(rest) =
            self.threshold.and_then(|threshold| filtration.stop_at(&subject.simple, threshold))
        {
            subject.replace_edges(rest);
        }
        Ok(filtration)
    }

    fn whole(&self, subject: &mut Subject<'_>, arguments: &Arguments<'_>) -> Result<Filtration> {
        let on_nodes = |column: &Column, what: &str| {
            let levels = Levels::new(&node_values(subject, column, what)?, self.direction);
            Ok(Filtration::on_nodes(&subject.simple, levels))
        };
        match &self.source {
            Source::BuiltIn(BuiltIn::Measure(measure)) => self.measured(subject, *measure),
            Source::BuiltIn(BuiltIn::CliqueDegree) => self.measured(subject, Measure::Degree),
            Source::BuiltIn(BuiltIn::Rips) => self.rips(subject, arguments),
            Source::Values(values) if values.len() != subject.simple.node_count() => {
                Err(Error::value(format!(
                    "`filtration` needs a value for each node: {} has {}, but the list has {}",
                    title(&subject.graph),
                    subject.simple.node_count(),
                    values.len()
                )))
            }
            Source::Values(values) => {
                on_nodes(&values.iter().map(Value::printable).collect::<Result<_>>()?, "filtration")
            }
            Source::Property(written) => match find_property(&subject.graph, written)? {
                (Scope::Node, name) => on_nodes(&subject.graph.column(Scope::Node, name)?, name),
                (_, name) => {
                    self.on_edges(subject, edge_values(subject, name, self.direction)?, self.nodes.as_ref())
                }
            },
        }
    }

    fn measured(&self, subject: &Subject<'_>, measure: Measure) -> Result<Filtration> {
        let filtration = measure.filtration(&subject.simple, self.direction, subject.monitor)?;
        if self.nodes.is_none() || filtration.node_levels().is_some() {
            return Ok(filtration);
        }
        self.on_edges(subject, filtration.edge_values().collect(), self.nodes.as_ref())
    }

    fn on_edges(&self, subject: &Subject<'_>, edges: Vec<f64>, nodes: Option<&Entry>) -> Result<Filtration> {
        let nodes = match nodes {
            None => return Ok(Filtration::on_edges(&subject.simple, &edges, self.direction)),
            Some(Entry::At(value)) => vec![*value; subject.simple.node_count()],
            Some(Entry::Property(name)) => {
                node_values(subject, &column(&subject.graph, Scope::Node, name)?, name)?
            }
        };
        Ok(Filtration::on_nodes_and_edges(&subject.simple, &nodes, edges, self.direction))
    }

    fn rips(&self, subject: &mut Subject<'_>, arguments: &Arguments<'_>) -> Result<Filtration> {
        if self.direction == Direction::Falling {
            return Err(Error::value("the filtration 'rips' can only rise"));
        }
        let NearPairs { graph, distances } =
            near_pairs(subject, arguments, self.threshold.unwrap_or(f64::INFINITY))?;
        subject.replace_edges(graph);
        self.on_edges(subject, distances, self.nodes.as_ref().or(Some(&Entry::At(0.0))))
    }
}

/// The node or edge property that a name means. `node.` or `edge.` before it settles a doubt.
fn find_property<'n>(graph: &GraphRef, written: &'n str) -> Result<(Scope, &'n str)> {
    let has = |scope, name: &str| graph.property_names(scope).contains(&name);
    let unknown = || {
        let properties = [Scope::Node, Scope::Edge].map(|scope| graph.property_names(scope)).concat();
        let bare = written.split_once('.').map_or(written, |(_, name)| name);
        let hint = did_you_mean(bare, properties.into_iter().chain(BUILT_IN.map(|(name, _)| name)));
        format!(
            "`{written}` is neither a filtration nor a property of the nodes or edges of {}{hint}",
            title(graph)
        )
    };
    match (has(Scope::Node, written), has(Scope::Edge, written), written.split_once('.')) {
        (true, true, _) => Err(Error::invalid(format!(
            "both nodes and edges have a property `{written}`; write 'node.{written}' or 'edge.{written}'"
        ))),
        (true, ..) => Ok((Scope::Node, written)),
        (_, true, _) => Ok((Scope::Edge, written)),
        (.., Some(("node", name))) if has(Scope::Node, name) => Ok((Scope::Node, name)),
        (.., Some(("edge", name))) if has(Scope::Edge, name) => Ok((Scope::Edge, name)),
        _ => Err(Error::invalid(unknown())),
    }
}

fn node_values(subject: &Subject<'_>, column: &Column, what: &str) -> Result<Vec<f64>> {
    let fault =
        |node: usize| unfit(&subject.graph, &[node as u32], what, column.get(node), "a finite number");
    (0..subject.simple.node_count()).map(|node| finite(column, node).ok_or_else(|| fault(node))).collect()
}

/// A value for each edge of the simple graph: of parallel edges, that of the first to enter.
pub(super) fn edge_values(subject: &Subject<'_>, name: &str, direction: Direction) -> Result<Vec<f64>> {
    let column = subject.graph.column(Scope::Edge, name)?;
    let simple = &subject.simple;
    subject.graph.with_view(|view| {
        let mut times = vec![f64::INFINITY; simple.edges().len()];
        for (id, edge) in view.edges().enumerate() {
            let ends = [edge.source.0, edge.target.0];
            let number = if simple.edges().get(id) == Some(&ends) {
                Some(id)
            } else {
                simple.edge_between(ends[0], ends[1])
            };
            if let Some(number) = number {
                let fault = || unfit(&subject.graph, &ends, name, column.get(id), "a finite number");
                times[number] = times[number].min(direction.turn(finite(&column, id).ok_or_else(fault)?));
            }
        }
        Ok(times.into_iter().map(|time| direction.turn(time)).collect())
    })?
}
