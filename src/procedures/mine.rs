//! `mine.frequent` and `mine.discriminative`.

use std::sync::Arc;

use foldhash::HashMap;
use hassedb_graph::{Block, Key, MAX_EDGES, MAX_NODES};
use hassedb_mining::{Frequent, FrequentOptions, Graphs, discriminative};
use hassedb_storage::Scope;

use super::Emit;
use super::arguments::{title, within, within_if_given};
use super::properties::{flagged, require};
use crate::{
    Arguments, Edge, Error, ErrorKind, Graph, GraphRef, Kind, LabelId, Labels, Procedure, Property, Result,
    Signature, Unit, Value,
};

const USUAL_SUPPORT: f64 = 0.1;
const MAX_K: usize = 1_000_000;

pub(super) struct FrequentPatterns;

impl Procedure for FrequentPatterns {
    fn signature(&self) -> Signature {
        let help = "each connected pattern that a share `support` of the graphs contain (0.1 unless given), or `min_graphs` of them";
        Signature::new("mine.frequent", help)
            .required("collection")
            .optional("support", Value::Null)
            .optional("min_graphs", Value::Null)
            .optional("max_edges", Value::Null)
            .optional("closed", false)
            .optional("among", Value::Null)
            .yields(["pattern", "edges", "support"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let graphs = flagged(arguments, "among", arguments.graphs("collection")?)?;
        let options = FrequentOptions {
            min_graphs: min_graphs(arguments, graphs.len())?,
            max_edges: max_edges(arguments)?,
            closed: arguments.get("closed")?,
        };
        let (graphs, are_molecules) = gather(arguments, &graphs)?;
        let mut search = Frequent::new(graphs, options, arguments.monitor())?;
        let is_read = arguments.is_read("pattern");
        while let Some(batch) = arguments.install(|| search.next_batch())? {
            for found in batch {
                let pattern = is_read.then(|| pattern(search.graph(&found), are_molecules));
                emit(&[pattern.into(), found.edge_count().into(), found.support.into()])?;
            }
        }
        Ok(())
    }
}

pub(super) struct DiscriminativePatterns;

impl Procedure for DiscriminativePatterns {
    fn signature(&self) -> Signature {
        let help = "the `k` connected patterns whose presence tells most about `target`, by chi-squared, each with the class that has it most";
        Signature::new("mine.discriminative", help)
            .required("collection")
            .optional("target", "class")
            .optional("k", 20)
            .optional("max_edges", 10)
            .optional("among", Value::Null)
            .yields(["pattern", "edges", "support", "score", "class"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let (k, max_edges) = (within(arguments, "k", 1..=MAX_K)?, max_edges(arguments)?);
        let graphs = flagged(arguments, "among", arguments.graphs("collection")?)?;
        if graphs.is_empty() {
            return Ok(());
        }
        let Classes { graphs, numbers, values } = Classes::read(graphs, &arguments.get::<String>("target")?)?;
        let (graphs, are_molecules) = gather(arguments, &graphs)?;
        let monitor = arguments.monitor();
        for best in arguments.install(|| discriminative(graphs, &numbers, k, max_edges, monitor))? {
            let edges = best.pattern.edge_count();
            let (pattern, class) = (pattern(best.pattern, are_molecules), values[best.class].clone());
            emit(&[pattern, edges.into(), best.support.into(), best.score.into(), class.into()])?;
        }
        Ok(())
    }
}

fn max_edges(arguments: &Arguments<'_>) -> Result<usize> {
    Ok(within_if_given(arguments, "max_edges", 1..=MAX_EDGES)?.unwrap_or(usize::MAX))
}

fn min_graphs(arguments: &Arguments<'_>, graphs: usize) -> Result<usize> {
    match (arguments.get::<Option<f64>>("support")?, within_if_given(arguments, "min_graphs", 1..=i64::MAX)?)
    {
        (Some(_), Some(_)) => Err(Error::invalid("give `support` or `min_graphs`, but not both")),
        (None, Some(count)) => Ok(count.try_into().unwrap_or(usize::MAX)),
        (Some(share), None) if !(share > 0.0 && share <= 1.0) => Err(Error::value(format!(
            "`support` is a share of the graphs, above 0 and at most 1, not {share}; give a number of graphs as `min_graphs`"
        ))),
        (share, None) => {
            // 7% of 100 graphs is 7, though the product of the floats is a little more.
            let count = share.unwrap_or(USUAL_SUPPORT) * graphs as f64 * (1.0 - 4.0 * f64::EPSILON);
            Ok((count.ceil() as usize).max(1))
        }
    }
}

/// The graphs whose target is not null, with their classes.
struct Classes {
    graphs: Vec<GraphRef>,
    /// By graph, a position in `values`.
    numbers: Vec<u32>,
    values: Vec<Property>,
}

impl Classes {
    fn read(all: Vec<GraphRef>, target: &str) -> Result<Self> {
        require(&all[0], Scope::Graph, target)?;
        let mut classes = Self { graphs: Vec::new(), numbers: Vec::new(), values: Vec::new() };
        let mut known = HashMap::default();
        let mut has_fractions = false;
        for graph in all {
            let value = graph.property(target)?;
            match value {
                Property::Null => continue,
                Property::Float(number) => has_fractions |= number.fract() != 0.0,
                Property::Bool(_) | Property::Int(_) | Property::Text(_) => {}
                _ => {
                    let (graph, found) = (title(&graph), value.type_name());
                    let wanted = "a class is a boolean, a number or text";
                    return Err(Error::value(format!(
                        "{wanted}, but `{target}` of {graph} is of type {found}"
                    )));
                }
            }
            let number = *known.entry(Key(value.clone())).or_insert_with(|| {
                classes.values.push(value);
                classes.values.len() as u32 - 1
            });
            classes.numbers.push(number);
            classes.graphs.push(graph);
        }
        match classes.values.len() {
            count @ (0 | 1) => Err(Error::value(format!(
                "`{target}` must have two classes or more to tell apart, but among these graphs it has {count}"
            ))),
            3.. if has_fractions => Err(Error::value(format!(
                "`{target}` holds measurements, not classes; make a class of them first, as in SET g.high = g.{target} > 5"
            ))),
            _ => Ok(classes),
        }
    }
}

/// Copies the graphs' structure, and tells whether all are molecules. It then starts the task of mining.
fn gather(arguments: &Arguments<'_>, graphs: &[GraphRef]) -> Result<(Graphs, bool)> {
    let (collection, monitor) = (arguments.get::<String>("collection")?, arguments.monitor());
    monitor.start(format!("reading {collection}"), Unit::Graphs, graphs.len() as u64);
    let mut block = Block::new(graphs.first().is_some_and(GraphRef::is_directed));
    let (mut labels, mut held, mut are_molecules) = (Labels::default(), monitor.reservation(), true);
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for of_segment in graphs.chunk_by(|a, b| a.key().0 == b.key().0) {
        let mut codes = vec![LabelId::NONE];
        codes.extend(of_segment[0].labels()?.iter().map(|(_, text)| labels.intern(text)));
        for graph in of_segment {
            monitor.check()?;
            monitor.advance(1);
            match graph.kind()? {
                Kind::Molecule => {}
                Kind::Plain => are_molecules = false,
                Kind::Pattern(_) => {
                    return Err(Error::value(format!(
                        "{} is a SMARTS pattern, which cannot be mined",
                        title(graph)
                    )));
                }
            }
            nodes.clear();
            edges.clear();
            graph.with_view(|view| {
                nodes.extend(view.node_labels().iter().map(|label| codes[label.index()]));
                view.edges().for_each(|edge| edges.push(Edge { label: codes[edge.label.index()], ..edge }));
            })?;
            if block.node_count() + nodes.len() > MAX_NODES || block.edge_count() + edges.len() > MAX_EDGES {
                let limit =
                    format!("the graphs to mine may have {MAX_NODES} nodes and {MAX_EDGES} edges in all");
                return Err(Error::new(ErrorKind::Limit, limit));
            }
            edges.sort_unstable();
            block.push(&nodes, &edges);
            held.grow(block.heap_size() - held.bytes())?;
        }
    }
    monitor.start(format!("mining {collection}"), Unit::Patterns, 0);
    Ok((Graphs { block, labels: Arc::new(labels) }, are_molecules))
}

/// A pattern as a value. One of molecules is a molecule.
fn pattern(graph: Graph, of_molecules: bool) -> Value {
    match of_molecules {
        #[cfg(feature = "chemistry")]
        true => hassedb_chemistry::as_molecule(graph).into(),
        _ => graph.into(),
    }
}
