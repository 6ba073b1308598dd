//! Edge lists: delimited text with an edge in each row, and perhaps a table of nodes beside it.
//!
//! A row with a source and no target is a node on its own. With a graph column the rows of a graph may lie
//! anywhere: a first pass finds where each graph ends, so that it is held no longer than it must be.

mod node_table;
mod roles;
mod writer;

use indexmap::IndexMap;

use self::node_table::NodeTable;
use self::roles::Roles;
use super::draft::Draft;
use super::{Format, Read, Reading, molecules};
use crate::Error;
use crate::error::shown;
use crate::files::{Lines, Member};
use crate::tables::inference::Kind;
use crate::tables::json;
use crate::tables::layout::{HeaderTest, Layout};
use crate::tables::rows::{Rows, Tally};
use crate::tables::sample::Sample;

pub(super) const FORMAT: Format = Format {
    names: &["edges", "csv", "tsv"],
    extensions: &["edgelist", "el", "ncol"],
    recognise: |_| true,
    read: Some(Read::File(read)),
    write: |target| molecules::or_table(Box::new(writer::Writer::new(target)?), target),
};

/// A graph that has not been handed over yet.
#[derive(Default)]
struct Pending {
    last_line: u64,
    node_rows: Vec<usize>,
    draft: Option<Box<Draft>>,
}

struct Reader<'a> {
    layout: &'a Layout,
    roles: &'a Roles,
    /// By property.
    kinds: Vec<Kind>,
    directed: bool,
    nodes: Option<NodeTable>,
    /// By name, in order of first mention.
    graphs: IndexMap<Box<str>, Pending, foldhash::fast::RandomState>,
    emitted: usize,
    lone_nodes: Tally,
    unlisted_nodes: Tally,
}

fn read(mut lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    let options = reading.options;
    if options.format.is_none() && lines.ahead().next().is_some_and(|line| line.starts_with("%%MatrixMarket"))
    {
        return Err(
            lines.error("Matrix Market files are not read; remove the line of sizes to get an edge list")
        );
    }
    let sample = Sample::take(&lines, options);
    if let Some(notation) =
        molecules::notation_in(&sample, options, |row| roles::is_header(row, &sample, options))
    {
        return molecules::read_text(notation, lines, member, reading);
    }
    let test = HeaderTest { is_header: &|row| roles::is_header(row, &sample, options), is_expected: false };
    let layout = Layout::new(&sample, &lines, options, &test)?;
    let mut notes = layout.notes.clone();
    let roles = Roles::new(&layout, &sample, options, lines.place(), &mut notes)?;
    let mut reader = Reader {
        layout: &layout,
        roles: &roles,
        kinds: Vec::new(),
        directed: reading.direction(roles.directed).map_err(|cause| lines.error(cause))?,
        nodes: NodeTable::read(&layout, &roles, reading)?,
        graphs: IndexMap::default(),
        emitted: 0,
        lone_nodes: Tally::default(),
        unlisted_nodes: Tally::default(),
    };
    reader.place_nodes();
    if roles.graph.is_some() || !roles.properties.is_empty() {
        reader.survey(Rows::new(lines, &layout)?, &mut notes)?;
        lines = member.start(reading.monitor)?;
    }
    notes.into_iter().for_each(|note| reading.note(note));
    reader.read(Rows::new(lines, &layout)?, reading)
}

impl Reader<'_> {
    fn position(&mut self, graph: &str) -> usize {
        let known = self.graphs.get_index_of(graph);
        known.unwrap_or_else(|| self.graphs.insert_full(graph.into(), Pending::default()).0)
    }

    fn place_nodes(&mut self) {
        for (row, graph) in self.nodes.iter().flat_map(NodeTable::graphs).enumerate() {
            self.graphs.entry(graph.into()).or_default().node_rows.push(row);
        }
    }

    /// Learns the type of each property and the last line of each graph.
    fn survey(&mut self, rows: Rows, notes: &mut Vec<String>) -> Result<(), Error> {
        let fields: Vec<_> = self.roles.properties.iter().map(|&(field, _)| field).collect();
        self.kinds = rows.infer(&fields, notes, |rows| {
            if let Some(field) = self.roles.graph {
                let position = self.position(rows.text(field));
                self.graphs[position].last_line = rows.line();
            }
        })?;
        Ok(())
    }

    fn read(mut self, mut rows: Rows, reading: &mut Reading) -> Result<(), Error> {
        let are_pairs_edges = self.are_pairs_edges();
        let mut more = rows.advance()?;
        while more {
            let name = rows.optional(self.roles.graph).to_owned();
            let position = self.position(&name);
            let mut draft = self.take_draft(position)?;
            while more && self.roles.graph.is_none_or(|field| rows.text(field) == name) {
                self.add_row(&mut draft, &rows)?;
                if are_pairs_edges {
                    rows.lines.take_number_pairs(self.layout.delimiter, |ends| draft.link_numbers(ends));
                }
                more = rows.advance()?;
            }
            self.graphs[position].draft = Some(draft);
            self.emit_before(rows.line(), &rows.lines, reading)?;
        }
        self.emit_before(u64::MAX, &rows.lines, reading)?;

        let place = rows.lines.place();
        let lone = self.lone_nodes.note(place, "the row has no target, so it adds a node and no edge");
        let unlisted = self.unlisted_nodes.note(place, "added a node that the node table lacks");
        rows.notes().chain(lone).chain(unlisted).for_each(|note| reading.note(note));
        Ok(())
    }

    /// Whether a row of two numbers is an edge from the first to the second, and needs no further look.
    fn are_pairs_edges(&self) -> bool {
        let columns =
            [self.roles.source, self.roles.target].map(|field| self.layout.fields[field].cells.start);
        columns == [0, 1]
            && self.layout.header.len() <= 2
            && self.roles.graph.is_none()
            && self.nodes.is_none()
    }

    /// A graph's draft, begun from the node table if need be.
    fn take_draft(&mut self, position: usize) -> Result<Box<Draft>, Error> {
        let pending = &mut self.graphs[position];
        if let Some(draft) = pending.draft.take() {
            return Ok(draft);
        }
        let mut draft = Box::new(Draft::new(self.directed));
        if let Some(table) = &self.nodes {
            std::mem::take(&mut pending.node_rows)
                .into_iter()
                .try_for_each(|row| table.add(row, &mut draft))?;
        }
        Ok(draft)
    }

    /// Hands over, in order, the graphs that end above a line.
    fn emit_before(&mut self, line: u64, lines: &Lines, reading: &mut Reading) -> Result<(), Error> {
        while let Some((name, _)) = self.graphs.get_index(self.emitted).filter(|(_, it)| it.last_line < line)
        {
            let name = Kind::Text.parse(name);
            let mut draft = self.take_draft(self.emitted)?;
            draft.settle();
            if let Some(doubt) = draft.doubtful_name() {
                reading.note(format!("{}: {doubt}", lines.place()));
            }
            let mut graph = draft.into_graph();
            graph.set_property("name", name);
            reading.emit(graph, lines)?;
            self.emitted += 1;
        }
        Ok(())
    }

    #[inline]
    fn add_row(&mut self, draft: &mut Draft, rows: &Rows) -> Result<(), Error> {
        let (source, target) = (rows.text(self.roles.source), rows.text(self.roles.target));
        if source.is_empty() || target.is_empty() {
            return self.add_lone_node(draft, rows);
        }
        if self.nodes.is_some() && [source, target].iter().any(|name| draft.find(name).is_none()) {
            self.unlisted_nodes.add(rows.line());
            draft.node(source);
            draft.node(target);
        }
        let edge = draft.link(source, target, rows.optional(self.roles.label));
        if rows.width() > 2 { self.add_properties(draft, edge, rows) } else { Ok(()) }
    }

    fn add_properties(&self, draft: &mut Draft, edge: usize, rows: &Rows) -> Result<(), Error> {
        for ((field, name), &kind) in self.roles.properties.iter().zip(&self.kinds) {
            draft.graph.set_edge_property(edge, name, rows.value(*field, kind)?);
        }
        match rows.optional(self.roles.loose) {
            "" | "{}" => {}
            cell if cell.starts_with('{') => {
                let malformed = || rows.error(format!("{} is not a dictionary of plain values", shown(cell)));
                for (name, value) in json::python_dictionary(cell).ok_or_else(malformed)? {
                    if name == "label" {
                        draft.settle();
                        draft.graph.set_edge_label(edge, &json::text(value));
                    } else {
                        draft.graph.set_edge_property(edge, &name, json::property(value));
                    }
                }
            }
            cell => {
                let malformed =
                    |_| rows.error(format!("expected a weight, found {}; give `columns:`", shown(cell)));
                draft.graph.set_edge_property(edge, "weight", cell.parse::<f64>().map_err(malformed)?);
            }
        }
        match (rows.optional(self.roles.direction), self.roles.directed) {
            (cell, declared) if roles::direction(cell).is_none_or(|own| Some(own) == declared) => Ok(()),
            _ => Err(rows.error("directed and undirected edges are mixed; choose with `directed:`")),
        }
    }

    #[cold]
    fn add_lone_node(&mut self, draft: &mut Draft, rows: &Rows) -> Result<(), Error> {
        let (source, target) = (rows.text(self.roles.source), rows.text(self.roles.target));
        let is_cut_short = rows.width() <= self.layout.fields[self.roles.target].cells.start;
        let has_more = self.roles.properties.iter().any(|&(field, _)| !rows.text(field).is_empty());
        if is_cut_short || !target.is_empty() || has_more || !rows.optional(self.roles.label).is_empty() {
            return Err(rows.lines.unexpected("an edge with a source and a target"));
        }
        if !source.is_empty() {
            draft.settle();
            draft.node(source);
            self.lone_nodes.add(rows.line());
        }
        Ok(())
    }
}
