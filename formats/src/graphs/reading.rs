//! Chooses the reader for an input, and gives every reader the same way to hand over graphs.

use std::fmt::Display;

use hassedb_graph::{Graph, GraphBuilder, Monitor, NodeId, Repeats, Unit};

use super::{FORMATS, Format, Read, format_called};
use crate::files::{Lines, Member, extension, tu_part};
use crate::{Error, Input, Options};

/// The property that holds a graph's position in its file.
pub(super) const SOURCE_RECORD: &str = "source_record";

/// Extensions of formats that are not read, and whose lines might pass for edges.
const FOREIGN: &[&str] = &["adjlist", "dot", "gexf", "gml", "metis", "mtx", "mol2", "sif", "tar", "tgz"];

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

/// Hands the graphs of an input, and the records set aside, to `sink`, in the file's order.
///
/// `directed` is the kind of the collection that they are to join, if it exists. It is the default for
/// formats that declare no direction, and a file or an option that contradicts it is an error.
pub fn read_graphs<E: From<Error>>(
    input: &Input,
    options: &Options,
    directed: Option<bool>,
    monitor: &Monitor,
    sink: &mut dyn FnMut(Result<Graph, Rejected>) -> Result<(), E>,
) -> Result<ReadSummary, E> {
    let mut refusal = None;
    let mut accept = |record| sink(record).map_err(|error| refusal = Some(error)).is_ok();
    let mut reading = Reading {
        options,
        monitor,
        dialect: String::new(),
        records: 0,
        directed,
        saw_label: false,
        summary: ReadSummary::default(),
        accept: &mut accept,
    };
    let outcome = reading.read(input).map(|()| reading.summary);
    refusal.map_or_else(|| Ok(outcome?), Err)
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
    fn read(&mut self, input: &Input) -> Result<(), Error> {
        let members = input.members(self.options)?;
        let is_set = members.len() > 1
            && members.iter().any(|member| matches!(tu_part(member.name()), Some((_, "A"))));
        let named = self.options.format.or(is_set.then_some("tu")).and_then(format_called);
        if let Some(Read::Set(read)) = named.and_then(|format| format.read) {
            let size = members.iter().map(|member| member.size).sum();
            self.monitor.start(format!("reading {}", input.path().display()), Unit::Bytes, size);
            read(&members, self)?;
        } else {
            self.read_file(&input.only(members)?)?;
        }

        let place = input.path().display();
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
        Ok(())
    }

    fn read_file(&mut self, member: &Member) -> Result<(), Error> {
        self.dialect = self.options.format.map_or_else(|| extension(member.name()), str::to_owned);
        let refuse = |cause: &str| Error::in_file(member.place(), cause);
        if FOREIGN.contains(&self.dialect.as_str()) {
            let ending = &self.dialect;
            return Err(refuse(&format!(
                ".{ending} files are not read; convert it to GraphML or an edge list"
            )));
        }
        let lines = member.start(self.monitor)?;
        let format = format_called(&self.dialect).or_else(|| recognise(&lines));
        let format = format.ok_or_else(|| refuse("cannot tell the format; name it with `format:`"))?;
        if self.options.nodes.is_some() && !format.names.contains(&"edges") {
            return Err(refuse(&format!("`nodes:` goes with an edge list, but this is {}", format.names[0])));
        }
        match format.read {
            Some(Read::File(read)) => read(lines, member, self),
            Some(Read::Set(read)) => read(std::slice::from_ref(member), self),
            None => Err(refuse(&format!("{} is only written, not read", format.names[0]))),
        }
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

    /// The attributes that are the labels of nodes and of edges, in formats that have only attributes.
    pub fn label_names(&self) -> [&'a str; 2] {
        let label = self.options.label.as_deref().unwrap_or("label");
        [self.options.node_label.as_deref().unwrap_or(label), label]
    }

    /// Builds a graph that ends at the current line, and hands it over.
    pub fn emit(&mut self, mut builder: GraphBuilder, lines: &Lines) -> Result<(), Error> {
        if let Some(rule) = self.options.parallel {
            builder.set_parallel(rule);
        }
        let (graph, repeats) = builder.build_counting().map_err(|error| lines.error(error))?;
        self.summary.repeats += repeats;
        self.hand_over(graph)
    }

    /// Sets a record aside.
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

fn recognise(lines: &Lines) -> Option<&'static Format> {
    let head: Vec<_> = lines.ahead().map(str::trim_ascii).filter(|line| !line.is_empty()).take(200).collect();
    FORMATS.iter().find(|format| (format.recognise)(&head))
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
