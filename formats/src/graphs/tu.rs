//! TU sets: one file of edges between nodes that are numbered from 1 across all graphs, one that gives each
//! node's graph, and optional files with a line for each node, edge or graph.
//!
//! The files are read side by side. Edges may come in any order among the graphs that are still held.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::PathBuf;

use hassedb_graph::{Column, GraphBuilder, NodeId, Property};

use super::arcs::Arcs;
use super::format::{Format, Read};
use super::reading::Reading;
use super::writing::{Encoder, Holds, Losses, Record, Target};
use crate::Error;
use crate::error::listed;
use crate::files::{Destination, Lines, Member, Spool, TU_PARTS, Words, tu_part, whole_number};
use crate::tables::inference::lone_value;

pub(super) const FORMAT: Format = Format {
    names: &["tu"],
    extensions: &[],
    recognise: |_| false,
    read: Some(Read::Set(read)),
    write: Writer::create,
};

/// The nodes and edge rows that are held before the oldest graph is handed over.
const WINDOW: usize = 2 << 20;

/// The optional files about nodes, edges or graphs.
struct Details {
    subject: &'static str,
    labels: Option<Lines>,
    attributes: Option<Lines>,
}

impl Details {
    /// The label and the attributes of the next node, edge or graph.
    #[inline]
    fn next(&mut self) -> Result<(&str, Property), Error> {
        let subject = self.subject;
        for lines in self.labels.iter_mut().chain(&mut self.attributes) {
            lines.expect(format_args!("the line of the last {subject}"))?;
        }
        let attributes = self.attributes.as_ref().map(vector).transpose()?;
        Ok((self.labels.as_ref().map_or("", |lines| lines.words().rest()), attributes.into()))
    }

    fn close(&mut self) -> Result<(), Error> {
        for lines in self.labels.iter_mut().chain(&mut self.attributes) {
            if lines.advance_to_text()? {
                return Err(
                    lines.error(format!("there are more lines here than {}s in the set", self.subject))
                );
            }
        }
        Ok(())
    }
}

fn vector(lines: &Lines) -> Result<Vec<f64>, Error> {
    let numbers: Result<_, _> = lines.line().split(',').flat_map(Words).map(str::parse).collect();
    numbers.map_err(|_| lines.unexpected("numbers between commas"))
}

/// A graph that may get more edges.
struct Held {
    first_node: u64,
    graph: GraphBuilder,
    arcs: Arcs,
}

impl Held {
    fn into_graph(mut self, directed: bool) -> GraphBuilder {
        self.arcs.add_to(&mut self.graph, directed, "attributes");
        self.graph
    }
}

struct Reader {
    directed: bool,
    indicator: Lines,
    /// The graph that the indicator's current line names; `None` past its end.
    upcoming: Option<u64>,
    nodes: Details,
    graphs: Details,
    window: VecDeque<Held>,
    held: usize,
    next_node: u64,
}

fn read(members: &[Member], reading: &mut Reading) -> Result<(), Error> {
    let [edges, indicator, node_labels, node_attributes, edge_labels, edge_attributes, classes, attributes] =
        open_parts(members, reading)?;
    let missing =
        |part| Error::in_file(members[0].place(), format!("the TU set has no file NAME_{part}.txt"));
    let mut edges = edges.ok_or_else(|| missing("A"))?;
    let mut edge_details = Details { subject: "edge", labels: edge_labels, attributes: edge_attributes };
    let mut reader = Reader {
        directed: reading.direction(None).map_err(|cause| edges.error(cause))?,
        indicator: indicator.ok_or_else(|| missing("graph_indicator"))?,
        upcoming: None,
        nodes: Details { subject: "node", labels: node_labels, attributes: node_attributes },
        graphs: Details { subject: "graph", labels: classes, attributes },
        window: VecDeque::new(),
        held: 0,
        next_node: 1,
    };
    reader.advance_indicator()?;
    reader.read_edges(&mut edges, &mut edge_details, reading)?;
    while reader.load_graph(reading)? {}
    [&mut edge_details, &mut reader.nodes, &mut reader.graphs].into_iter().try_for_each(Details::close)?;
    reader.window.into_iter().try_for_each(|held| reading.emit(held.into_graph(reader.directed), &edges))
}

/// The files in the order of [`TU_PARTS`].
fn open_parts(members: &[Member], reading: &mut Reading) -> Result<[Option<Lines>; 8], Error> {
    let parts = || members.iter().filter_map(|member| tu_part(member.name()));
    let sets: Vec<_> = parts().filter(|(_, part)| *part == "A").map(|(set, _)| set).collect();
    if sets.len() > 1 {
        let cause = format!("there are several TU sets ({}); choose with `member: 'NAME'`", listed(sets));
        return Err(Error::in_file(members[0].place(), cause));
    }
    let mut opened = [const { None }; 8];
    for member in members {
        let own = tu_part(member.name()).filter(|(set, _)| sets.contains(set));
        match own.and_then(|(_, part)| TU_PARTS.iter().position(|known| *known == part)) {
            Some(position) => opened[position] = Some(member.lines(reading.monitor)?),
            None => reading.note(format!("{}: skipped, since it is no part of the TU set", member.place())),
        }
    }
    Ok(opened)
}

#[inline]
fn ends(line: &str) -> Option<[u64; 2]> {
    let (source, target) = line.split_at(line.bytes().position(|byte| byte == b',')?);
    Some([whole_number(source.trim_ascii())?, whole_number(target[1..].trim_ascii())?])
}

/// The same for a line that NumPy or a spreadsheet wrote.
#[cold]
fn resaved_ends(line: &str) -> Option<[u64; 2]> {
    let whole = |cell: &str| {
        cell.parse::<f64>().ok().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64)
    };
    let cells = line.split([',', ';', '"', ' ', '\t']).filter(|cell| !cell.is_empty());
    cells.map(whole).collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl Reader {
    fn read_edges(
        &mut self,
        edges: &mut Lines,
        details: &mut Details,
        reading: &mut Reading,
    ) -> Result<(), Error> {
        let (mut position, mut nodes) = (0, 0..0);
        while edges.advance_to_text()? {
            let ends = ends(edges.line()).or_else(|| resaved_ends(edges.line()));
            let [source, target] = ends.ok_or_else(|| edges.unexpected("an edge `NODE, NODE`"))?;
            if !nodes.contains(&source) {
                position = self.find(source, edges, reading)?;
                let Held { first_node, graph, .. } = &self.window[position];
                nodes = *first_node..first_node + graph.node_count() as u64;
            }
            if !nodes.contains(&target) {
                let (first, last) = (nodes.start, nodes.end - 1);
                let cause =
                    format!("edge joins {source} to {target}, but its graph has the nodes {first} to {last}");
                return Err(edges.error(cause));
            }
            let (label, attributes) = details.next()?;
            let [source, target] = [source, target].map(|node| NodeId((node - nodes.start) as u32));
            self.window[position].arcs.push(source, target, label, attributes);
            self.held += 1;
        }
        Ok(())
    }

    /// The position in the window of a node's graph.
    fn find(&mut self, node: u64, edges: &Lines, reading: &mut Reading) -> Result<usize, Error> {
        while node >= self.next_node {
            if !self.load_graph(reading)? {
                return Err(edges
                    .error(format!("edge names node {node}, but the set has {} nodes", self.next_node - 1)));
            }
        }
        let position = self.window.partition_point(|held| held.first_node <= node).checked_sub(1);
        position.ok_or_else(|| match node {
            0 => edges.error("edge names node 0, but the nodes of a TU set count from 1"),
            _ => edges.error("edge belongs to a graph far above; sort the edges of so large a set by graph"),
        })
    }

    fn advance_indicator(&mut self) -> Result<(), Error> {
        let lines = &mut self.indicator;
        let more = lines.advance_to_text()?;
        let number =
            || whole_number(lines.words().rest()).ok_or_else(|| lines.unexpected("the number of a graph"));
        self.upcoming = more.then(number).transpose()?;
        Ok(())
    }

    /// Adds the nodes of the next graph to the window, if there is one.
    fn load_graph(&mut self, reading: &mut Reading) -> Result<bool, Error> {
        let Some(number) = self.upcoming else { return Ok(false) };
        while let Some(oldest) = self.window.pop_front_if(|_| self.held > WINDOW) {
            self.held -= oldest.graph.node_count() + oldest.arcs.len();
            reading.emit(oldest.into_graph(self.directed), &self.indicator)?;
        }

        let mut graph = GraphBuilder::new(self.directed);
        let (class, attributes) = self.graphs.next()?;
        graph.set_property("class", lone_value(class));
        graph.set_property("attributes", attributes);
        while self.upcoming == Some(number) {
            let (label, attributes) = self.nodes.next()?;
            let node = graph.add_node(label);
            if !attributes.is_null() {
                graph.set_node_property(node, "attributes", attributes);
            }
            self.advance_indicator()?;
        }
        if self.upcoming.is_some_and(|next| next != number + 1) {
            return Err(self.indicator.unexpected(format!("graph {number} or {}", number + 1)));
        }
        let count = graph.node_count();
        self.window.push_back(Held { first_node: self.next_node, graph, arcs: Arcs::default() });
        self.held += count;
        self.next_node += count as u64;
        Ok(true)
    }
}

/// One file of the set. An optional one is kept only if something has a value for it.
struct Part {
    lines: Spool,
    has_values: bool,
    has_gaps: bool,
}

impl Part {
    fn line(&mut self, value: Option<impl std::fmt::Display>) -> io::Result<()> {
        self.has_values |= value.is_some();
        self.has_gaps |= value.is_none();
        match value {
            Some(value) => writeln!(self.lines.out, "{value}"),
            None => self.lines.out.write_all(b"0\n"),
        }
    }
}

struct Writer {
    /// The zip, or else the set's files go into a folder.
    zip: Option<Destination>,
    path: PathBuf,
    name: String,
    overwrite: bool,
    /// In the order of [`TU_PARTS`].
    parts: Vec<Part>,
    next_node: u64,
}

impl Writer {
    fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        let (path, overwrite) = (std::path::absolute(target.path)?, target.options.overwrite);
        let zip = target.is_zip().then(|| Destination::empty(target.path, overwrite)).transpose()?;
        let name = if zip.is_some() { path.file_stem() } else { path.file_name() };
        let name = name.unwrap_or_default().to_string_lossy().into_owned();
        let beside = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let part = |_| Ok(Part { lines: Spool::new(beside)?, has_values: false, has_gaps: false });
        let parts = TU_PARTS.into_iter().map(part).collect::<io::Result<_>>()?;
        let writer = Self { zip, path, name, overwrite, parts, next_node: 1 };
        if writer.zip.is_none() && writer.path.exists() {
            TU_PARTS.into_iter().try_for_each(|part| writer.open(part).map(drop))?;
        }
        Ok(Box::new(writer))
    }

    fn file(&self, part: &str) -> String {
        format!("{}_{part}.txt", self.name)
    }

    fn open(&self, part: &str) -> Result<Destination, Error> {
        Destination::create(&self.path.join(self.file(part)), self.overwrite)
    }
}

/// Writes the label and the attributes of one node, edge or graph.
fn write_details(
    parts: &mut [Part],
    record: &Record,
    label: Option<&str>,
    attributes: Option<Property>,
) -> io::Result<()> {
    parts[0].line(label.map(|label| record.word(label)).transpose()?)?;
    let numbers = record.attributes(&attributes.unwrap_or_default())?;
    let numbers: Vec<_> = numbers.iter().map(|number| format!("{number:?}")).collect();
    parts[1].line((!numbers.is_empty()).then(|| numbers.join(", ")))
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let (graph, kept) = (record.graph, Some(&["attributes"][..]));
        let holds = Holds { node_properties: kept, edge_properties: kept, ..Holds::NOTHING };
        let holds = Holds { graph_properties: Some(&["class", "attributes"]), ..holds };
        losses.compare(record, Holds { node_labels: true, edge_labels: true, ..holds });
        if graph.node_count() == 0 {
            return Err(record.refusal("it has no nodes"));
        }

        let at = |column: Option<&Column>, position| column.map(|column| column.get(position));
        for node in graph.view().nodes() {
            self.parts[1].line(Some(record.position + 1))?;
            let attributes = at(graph.node_properties.get("attributes"), node.index());
            write_details(&mut self.parts[2..], record, graph.node_label(node), attributes)?;
        }
        for (position, edge) in graph.view().edges().enumerate() {
            let [source, target] = [edge.source, edge.target].map(|node| self.next_node + u64::from(node.0));
            let listings = if graph.is_directed() || source == target { 1 } else { 2 };
            for (from, to) in [(source, target), (target, source)].into_iter().take(listings) {
                self.parts[0].line(Some(format_args!("{from}, {to}")))?;
                let attributes = at(graph.edge_properties.get("attributes"), position);
                write_details(&mut self.parts[4..], record, graph.edge_label(edge), attributes)?;
            }
        }
        self.next_node += graph.node_count() as u64;
        let class = record.class(losses);
        write_details(
            &mut self.parts[6..],
            record,
            class.as_deref(),
            graph.properties.get("attributes").cloned(),
        )
    }

    fn finish(mut self: Box<Self>, losses: &mut Losses) -> io::Result<()> {
        let (mut files, mut stale) = (Vec::new(), Vec::new());
        for (position, (part, name)) in std::mem::take(&mut self.parts).into_iter().zip(TU_PARTS).enumerate()
        {
            let file = self.file(name);
            if part.has_values && part.has_gaps {
                losses.remark(&format!("{file} has `0` where there is no value"));
            }
            if position > 1 && !part.has_values {
                stale.push(self.path.join(file));
            } else if let Some(zip) = &mut self.zip {
                zip.start_entry(&format!("{}/{file}", self.name))?;
                part.lines.copy_to(zip)?;
            } else {
                std::fs::create_dir_all(&self.path)?;
                let mut out = self.open(name)?;
                part.lines.copy_to(&mut out)?;
                files.push(out);
            }
        }
        files.into_iter().chain(self.zip).try_for_each(Destination::commit)?;
        // A file of the set that was replaced would otherwise be read with the new one.
        stale.into_iter().filter(|file| self.overwrite && file.exists()).try_for_each(std::fs::remove_file)
    }
}
