//! What every writer is given, and the account of what its format cannot hold.

use std::io;
use std::path::Path;

use foldhash::HashSet;
use hassedb_graph::{Columns, EdgeId, Graph, Kind, LabelId, NodeId, Property};
use indexmap::{IndexMap, IndexSet};

use super::reading::SOURCE_RECORD;
use crate::error::{listed, shown};
use crate::files::{Destination, extension};
use crate::tables::inference::lone_value;
use crate::tables::values::{exact_float, numbers};
use crate::{Error, Options};

/// What a picture should point out. Other formats ignore it.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// The nodes to highlight.
    pub nodes: Vec<NodeId>,
    /// The edges to highlight.
    pub edges: Vec<EdgeId>,
    /// Of a near match, the node that stands for each node of the pattern. Molecules are aligned by these, or if there
    /// are none, by the order of [`Self::nodes`].
    pub images: Vec<Option<NodeId>>,
    /// The labels of nodes that the graph lacks. They are numbered after its own.
    pub missing_nodes: Vec<String>,
    /// The ends and labels of edges that it lacks.
    pub missing_edges: Vec<([NodeId; 2], String)>,
    /// The text under the graph; if empty, the graph's name.
    pub caption: String,
}

/// Where graphs are to go.
pub(super) struct Target<'a> {
    pub path: &'a Path,
    pub options: &'a Options,
    /// The name of the format as the options give it, or else the extension.
    pub dialect: String,
}

impl<'a> Target<'a> {
    pub fn new(path: &'a Path, options: &'a Options) -> Self {
        Self { path, options, dialect: options.format.map_or_else(|| extension(path), str::to_owned) }
    }

    pub fn is_zip(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))
    }

    pub fn open(&self) -> Result<Destination, Error> {
        Destination::create(self.path, self.options.overwrite)
    }
}

/// The writing half of a format.
pub(super) trait Encoder: Send {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()>;
    fn finish(self: Box<Self>, losses: &mut Losses) -> io::Result<()>;
}

/// One graph on its way out.
pub(super) struct Record<'a> {
    pub graph: &'a Graph,
    pub marks: &'a Marks,
    /// Its position in the file.
    pub position: u64,
}

impl Record<'_> {
    /// The graph's properties, without the one that every import sets anew.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &Property)> {
        let all = self.graph.properties.iter().map(|(name, value)| (name.as_str(), value));
        all.filter(|(name, _)| *name != SOURCE_RECORD)
    }

    /// The graph's name if it fits on a line, or else its position.
    pub fn title(&self, losses: &mut Losses) -> String {
        let Some(name) = self.graph.properties.get("name").map(Property::to_string) else {
            return self.position.to_string();
        };
        if name.is_empty() || name == "-1" || name.contains(['\n', '\r']) || name.trim() != name {
            losses.remark("a graph name that the format cannot hold was replaced by the graph's position");
            return self.position.to_string();
        }
        name
    }

    /// The nodes' names, or their positions if two have the same name.
    pub fn node_names(&self, losses: &mut Losses) -> Vec<Property> {
        let graph = self.graph;
        let positions = graph.view().nodes().map(|node| Property::from(node.0));
        if graph.node_names.is_empty() {
            return positions.collect();
        }
        let names: Vec<_> = graph.view().nodes().map(|node| graph.node_name(node)).collect();
        if names.iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len() < names.len() {
            losses.remark("where node names repeat or are empty, positions were written in their place");
            return positions.collect();
        }
        names.iter().map(|name| Property::name(name)).collect()
    }

    /// A label, for a format that splits lines into words.
    pub fn word<'l>(&self, label: &'l str) -> io::Result<&'l str> {
        if label.contains(|letter: char| letter.is_ascii_whitespace() || letter == '\0') {
            return Err(self.refusal(&format!("the label {} is not one word", shown(label))));
        }
        Ok(label)
    }

    /// A label, for a format that needs a word for every node or edge.
    pub fn required_word<'l>(&self, label: Option<&'l str>, losses: &mut Losses) -> io::Result<&'l str> {
        self.word(label.unwrap_or_else(|| {
            losses.remark("the format needs a label everywhere, so `0` was written where there is none");
            "0"
        }))
    }

    /// The property `class`, for a format that does not give its type.
    pub fn class(&self, losses: &mut Losses) -> Option<String> {
        let class = self.graph.properties.get("class")?;
        let text = class.to_string();
        if lone_value(&text).type_name() != class.type_name() {
            losses.remark("some values of `class` will read back as another type");
        }
        Some(text).filter(|text| !text.is_empty())
    }

    /// The numbers of the property `attributes`.
    pub fn attributes(&self, value: &Property) -> io::Result<Vec<f64>> {
        let numbers = numbers(value).or_else(|| exact_float(value).map(|number| vec![number]));
        let numbers = numbers.or_else(|| value.is_null().then(Vec::new));
        numbers.ok_or_else(|| self.refusal("`attributes` is not a vector"))
    }

    pub fn has_parallel_edges(&self) -> bool {
        let (view, is_parallel) = (self.graph.view(), |pair: &[NodeId]| pair[0] == pair[1]);
        view.nodes().any(|node| view.outgoing().neighbors(node).windows(2).any(is_parallel))
    }

    /// Whether two parallel edges have nothing that a format holds to tell them from a repeat.
    fn has_bare_repeats(&self, holds: Holds) -> bool {
        let is_held = |name: &str| holds.edge_properties.is_none_or(|kept| kept.contains(&name));
        let columns = || self.graph.edge_properties.iter().filter(|(name, _)| is_held(name));
        let is_bare = |position: usize| columns().all(|(_, column)| column.get(position).is_null());
        let bare = self.graph.view().edges().enumerate().filter(|&(position, _)| is_bare(position));
        let mut previous = None;
        bare.map(|(_, edge)| (edge.source, edge.target, Some(edge.label).filter(|_| holds.edge_labels)))
            .any(|edge| previous.replace(edge) == Some(edge))
    }

    pub fn refusal(&self, cause: &str) -> io::Error {
        let position = self.position;
        io::Error::other(format!(
            "graph {position}: {cause}, which this format cannot hold; use .graphml or .jsonl"
        ))
    }
}

/// What a format can hold beside nodes and edges.
#[derive(Clone, Copy)]
pub(super) struct Holds {
    pub direction: bool,
    /// Whether it says that repeated edges are parallel edges.
    pub multigraphs: bool,
    /// Whether a molecule or a pattern reads back as one.
    pub kinds: bool,
    pub node_names: bool,
    pub node_labels: bool,
    pub edge_labels: bool,
    /// The properties that are kept, or `None` for all.
    pub graph_properties: Option<&'static [&'static str]>,
    pub node_properties: Option<&'static [&'static str]>,
    pub edge_properties: Option<&'static [&'static str]>,
}

impl Holds {
    pub const NOTHING: Self = Self {
        direction: false,
        multigraphs: false,
        kinds: false,
        node_names: false,
        node_labels: false,
        edge_labels: false,
        graph_properties: Some(&[]),
        node_properties: Some(&[]),
        edge_properties: Some(&[]),
    };
}

/// What did not reach the file as it was.
#[derive(Default)]
pub(super) struct Losses {
    /// Each kind of thing that was left out, with the names of the properties among them.
    omitted: IndexMap<&'static str, IndexSet<String>>,
    remarks: IndexSet<String>,
}

impl Losses {
    pub fn remark(&mut self, remark: &str) {
        if !self.remarks.contains(remark) {
            self.remarks.insert(remark.to_owned());
        }
    }

    /// Records all that a graph has and a format does not hold.
    pub fn compare(&mut self, record: &Record, holds: Holds) {
        let (graph, view) = (record.graph, record.graph.view());
        if !holds.direction && graph.is_directed() {
            self.remark("the format does not say that edges are directed; import it with `directed: true`");
        }
        if !holds.multigraphs && record.has_parallel_edges() && record.has_bare_repeats(holds) {
            self.remark(
                "the format does not say that repeated edges are parallel; import it with `parallel: 'keep'`",
            );
        }
        if !holds.kinds && graph.kind != Kind::Plain {
            self.remark("molecules and patterns will read back as plain graphs");
        }
        let is_label = |label: LabelId| label != LabelId::NONE;
        let lost = [
            ("node names", !holds.node_names && !graph.node_names.is_empty()),
            ("node labels", !holds.node_labels && view.node_labels().iter().copied().any(is_label)),
            ("edge labels", !holds.edge_labels && view.edges().any(|edge| is_label(edge.label))),
        ];
        for (what, _) in lost.into_iter().filter(|&(_, is_lost)| is_lost) {
            self.omitted.entry(what).or_default();
        }
        self.properties(
            "graph properties",
            holds.graph_properties,
            record.properties().map(|(name, _)| name),
        );
        self.properties("node properties", holds.node_properties, names(&graph.node_properties));
        self.properties("edge properties", holds.edge_properties, names(&graph.edge_properties));
    }

    fn properties<'n>(
        &mut self,
        what: &'static str,
        kept: Option<&[&str]>,
        all: impl Iterator<Item = &'n str>,
    ) {
        for name in all.filter(|name| kept.is_some_and(|kept| !kept.contains(name))) {
            let lost = self.omitted.entry(what).or_default();
            if !lost.contains(name) {
                lost.insert(name.to_owned());
            }
        }
    }

    /// The name to write a property under, where the format gives some names a meaning of its own.
    pub fn free_name(&mut self, name: &str, is_reserved: impl Fn(&str) -> bool) -> String {
        // `label_` becomes `label__`, so that it does not meet a renamed `label`.
        if !is_reserved(name.trim_end_matches('_')) {
            return name.to_owned();
        }
        self.remark(&format!(
            "the property `{name}` was written as `{name}_`, since the format uses that name"
        ));
        format!("{name}_")
    }

    pub fn notes(self) -> impl Iterator<Item = String> {
        let describe = |(what, names): (&&str, &IndexSet<String>)| match names.len() {
            0 => what.to_string(),
            _ => format!("{what} ({})", listed(names)),
        };
        let omitted: Vec<_> = self.omitted.iter().map(describe).collect();
        let summary = format!("left out {}; .graphml and .jsonl hold everything", omitted.join(", "));
        (!omitted.is_empty()).then_some(summary).into_iter().chain(self.remarks)
    }
}

fn names(columns: &Columns) -> impl Iterator<Item = &str> {
    columns.iter().filter(|(_, column)| !column.is_empty()).map(|(name, _)| name.as_str())
}
