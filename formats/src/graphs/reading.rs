//! Gives every reader the same way to hand over graphs.

use std::fmt::Display;

use hassedb_graph::{Graph, GraphBuilder, MAX_NODES, Monitor, NodeId, Repeats};

use super::kinds;
use crate::files::{Lines, whole_number};
use crate::{Error, Options};

/// A node with no edge may cost a file no bytes. It may declare so many nodes, and more for each of its bytes.
pub(super) const FREE_NODES: u64 = 10_000_000;
pub(super) const NODES_PER_BYTE: u64 = 100;

/// The property that holds a graph's position in its file.
pub(super) const SOURCE_RECORD: &str = "source_record";

/// What reading did beside making graphs.
#[derive(Clone, Debug, Default)]
pub struct ReadSummary {
    /// The edges that were listed more than once.
    pub repeats: Repeats,
    /// What was passed over or assumed.
    pub notes: Vec<String>,
}

/// A record that is not a valid molecule or pattern, and was set aside.
#[derive(Clone, Debug)]
pub struct Rejected {
    /// What messages call its file.
    pub file: String,
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Its position among the file's records, from 0.
    pub record: u64,
    /// All of it.
    pub text: String,
    /// What is wrong with it.
    pub reason: String,
}

/// One input's reading in progress.
pub(super) struct Reading<'a> {
    pub options: &'a Options,
    pub monitor: &'a Monitor,
    /// The name of the format as the options give it, or else the file's extension.
    pub dialect: String,
    /// The graphs handed over or set aside so far.
    pub records: u64,
    /// The kind of the collection, or of the graphs so far.
    directed: Option<bool>,
    saw_label: bool,
    summary: ReadSummary,
    accept: &'a mut dyn FnMut(Result<Graph, Rejected>) -> bool,
}

pub(super) fn kind(directed: bool) -> &'static str {
    if directed { "directed" } else { "undirected" }
}

impl<'a> Reading<'a> {
    pub fn new(
        options: &'a Options,
        directed: Option<bool>,
        monitor: &'a Monitor,
        accept: &'a mut dyn FnMut(Result<Graph, Rejected>) -> bool,
    ) -> Self {
        let (dialect, summary) = Default::default();
        Self { options, monitor, dialect, records: 0, directed, saw_label: false, summary, accept }
    }

    /// Ends the reading of the input that messages call `place`.
    pub fn finish(mut self, place: impl Display) -> Result<ReadSummary, Error> {
        if self.records == 0 {
            self.note(format!("{place}: the file holds no graphs"));
        } else if let Some(name) = self.options.label.as_ref().or(self.options.node_label.as_ref())
            && !self.saw_label
        {
            return Err(Error::in_file(
                place,
                format!("nothing has a value for `{name}` to take as its label"),
            ));
        }
        Ok(self.summary)
    }

    /// Whether the next graph is directed, given what its file says. `directed: false` drops arrows.
    pub fn direction(&mut self, declared: Option<bool>) -> Result<bool, String> {
        let asked = self.options.directed;
        if asked == Some(true) && declared == Some(false) {
            return Err("`directed: true` is given, but the file says that the graph is undirected".into());
        }
        let directed = asked.or(declared).or(self.directed).unwrap_or(false);
        if *self.directed.get_or_insert(directed) == directed {
            return Ok(directed);
        }
        let (own, others) = (kind(directed), kind(!directed));
        Err(match asked {
            Some(_) => format!("`directed: {directed}` is given, but the collection is {others}"),
            None if directed => format!(
                "the graph is {own}, but the collection is {others}; add `directed: false` to drop the arrows"
            ),
            None => format!("the graph is {own}, but the collection is {others}"),
        })
    }

    /// Fails if an edge's own direction is not that of its graph, unless arrows are being dropped.
    pub fn check_edge_direction(&self, own: Option<bool>) -> Result<(), String> {
        if own.is_none() || own == self.directed || self.options.directed == Some(false) {
            return Ok(());
        }
        Err("directed and undirected edges are mixed; add `directed: false`".into())
    }

    /// The attributes that are the labels of nodes and of edges, in formats that have only attributes.
    pub fn label_names(&self) -> [&'a str; 2] {
        let label = self.options.label.as_deref().unwrap_or("label");
        [self.options.node_label.as_deref().unwrap_or(label), label]
    }

    /// Builds a graph that ends at the current line, and hands it over.
    pub fn emit(&mut self, builder: GraphBuilder, lines: &Lines) -> Result<(), Error> {
        self.emit_at(builder, lines.place(), lines.number())
    }

    pub fn emit_at(&mut self, mut builder: GraphBuilder, place: &str, line: u64) -> Result<(), Error> {
        if let Some(rule) = self.options.parallel {
            builder.set_parallel(rule);
        }
        let (graph, repeats) = builder.build_counting().map_err(|error| Error::at(place, line, error))?;
        kinds::check(&graph).map_err(|cause| Error::at(place, line, cause))?;
        self.summary.repeats += repeats;
        self.hand_over(graph)
    }

    /// Sets a record aside.
    #[cfg(feature = "chemistry")]
    pub fn reject(&mut self, file: &str, line: u64, text: &str, reason: impl Display) -> Result<(), Error> {
        let (file, text, reason) = (file.to_owned(), text.to_owned(), reason.to_string());
        self.pass_on(Err(Rejected { file, line, record: self.records, text, reason }))
    }

    pub fn hand_over(&mut self, mut graph: Graph) -> Result<(), Error> {
        graph.properties.insert(SOURCE_RECORD.to_owned(), self.records.cast_signed().into());
        self.saw_label |= graph.labels().code_count() > 1;
        self.pass_on(Ok(graph))
    }

    fn pass_on(&mut self, record: Result<Graph, Rejected>) -> Result<(), Error> {
        self.records += 1;
        self.monitor.check()?;
        if (self.accept)(record) { Ok(()) } else { Err(Error::new("the record was refused")) }
    }

    /// Tells the user, once.
    pub fn note(&mut self, note: String) {
        const MOST: usize = 50;
        if self.summary.notes.len() < MOST && !self.summary.notes.contains(&note) {
            self.summary.notes.push(note);
        }
    }
}

/// A graph whose nodes a file of this size only counts, and which are named by their numbers from 1.
pub(super) fn numbered_nodes(count: u64, directed: bool, file_size: u64) -> Result<GraphBuilder, String> {
    if count > FREE_NODES.saturating_add(file_size.saturating_mul(NODES_PER_BYTE)).min(MAX_NODES as u64) {
        return Err(format!(
            "{count} nodes are declared; a file may declare {FREE_NODES}, and {NODES_PER_BYTE} for each byte"
        ));
    }
    let mut graph = GraphBuilder::new(directed);
    for number in 1..=count {
        let node = graph.add_node("");
        graph.set_node_name(node, itoa::Buffer::new().format(number));
    }
    Ok(graph)
}

/// The node that a word names by its number from 1.
pub(super) fn numbered_node(word: Option<&str>, nodes: u64, lines: &Lines) -> Result<NodeId, Error> {
    match word.and_then(whole_number) {
        Some(number) if (1..=nodes).contains(&number) => Ok(NodeId((number - 1) as u32)),
        Some(number) => Err(lines.error(format!("node {number} is named, but the nodes are 1 to {nodes}"))),
        None => Err(lines.unexpected("the number of a node")),
    }
}

/// The node at a position that an edge names.
#[inline]
pub(super) fn node_at(position: u64, nodes: usize, record: u64, lines: &Lines) -> Result<NodeId, Error> {
    let node = u32::try_from(position).ok().map(NodeId).filter(|node| node.index() < nodes);
    node.ok_or_else(|| no_such_node(position, nodes, record, lines))
}

pub(super) fn no_such_node(name: impl Display, nodes: usize, record: u64, lines: &Lines) -> Error {
    lines.error(format!("edge names node {name}, but graph {record} has {nodes} nodes"))
}
