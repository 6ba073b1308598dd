//! Edge lists: a table with an edge in each row, and perhaps a table of nodes beside it.
//!
//! A row with a source and no target is a node on its own. With a graph column the rows of a graph may lie
//! anywhere: a first pass finds where each graph ends, so that it is held no longer than it must be.

use indexmap::IndexMap;

use super::lookalikes;
use super::node_table::NodeTable;
use super::roles::{self, Roles};
use crate::Error;
use crate::error::shown;
use crate::graphs::draft::Draft;
use crate::graphs::reading::Reading;
use crate::tables::inference::Kind;
use crate::tables::layout::{HeaderTest, Layout};
use crate::tables::rows::{Rows, Source, Tally};
use crate::tables::values;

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
    /// Whether sources and targets are different nodes even if they have the same name.
    is_bipartite: bool,
    nodes: Option<NodeTable>,
    /// By name, in order of first mention.
    graphs: IndexMap<Box<str>, Pending, foldhash::fast::RandomState>,
    emitted: usize,
    lone_nodes: Tally,
    unlisted_nodes: Tally,
}

pub(super) fn read(mut source: Source, reading: &mut Reading) -> Result<(), Error> {
    let (options, sample, place) = (reading.options, &source.sample, source.member.place());
    let test = HeaderTest { is_header: &|row| roles::is_header(row, sample, options), is_expected: false };
    let layout = source.layout(options, &test)?;
    let mut notes = layout.notes.clone();
    let roles = Roles::new(&layout, sample, options, &place, &mut notes)?;
    let is_bipartite = source.unread_lines().is_some_and(lookalikes::is_bipartite);
    if is_bipartite {
        notes.push(format!(
            "{place}: each side of the bipartite graph is numbered from 1, so names begin with `u` and `v`"
        ));
    }
    let mut reader = Reader {
        layout: &layout,
        roles: &roles,
        kinds: Vec::new(),
        directed: reading.direction(roles.directed).map_err(|cause| Error::at(&place, layout.line, cause))?,
        is_bipartite,
        nodes: NodeTable::read(&layout, &roles, reading)?,
        graphs: IndexMap::default(),
        emitted: 0,
        lone_nodes: Tally::default(),
        unlisted_nodes: Tally::default(),
    };
    reader.place_nodes();
    reader.survey(&mut source, &mut notes)?;
    notes.into_iter().for_each(|note| reading.note(note));
    reader.read(source.rows(&layout)?, reading)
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
    fn survey(&mut self, source: &mut Source, notes: &mut Vec<String>) -> Result<(), Error> {
        let (layout, graph) = (self.layout, self.roles.graph);
        let fields: Vec<_> = self.roles.properties.iter().map(|&(field, _)| field).collect();
        let mut extend_graph = |rows: &Rows| {
            let position = self.position(rows.optional(graph));
            self.graphs[position].last_line = rows.line();
        };
        self.kinds = source.infer(
            layout,
            &fields,
            notes,
            if graph.is_some() { Some(&mut extend_graph) } else { None },
        )?;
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
                    rows.take_number_pairs(|ends| draft.link_numbers(ends));
                }
                more = rows.advance()?;
            }
            self.graphs[position].draft = Some(draft);
            self.emit_before(rows.line(), &rows, reading)?;
        }
        self.emit_before(u64::MAX, &rows, reading)?;

        let place = &rows.place;
        let lone = self.lone_nodes.note(place, "the row has no target, so it adds a node and no edge");
        let unlisted = self.unlisted_nodes.note(place, "added a node that the node table lacks");
        rows.notes().into_iter().chain(lone).chain(unlisted).for_each(|note| reading.note(note));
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
            && !self.is_bipartite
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
    fn emit_before(&mut self, line: u64, rows: &Rows, reading: &mut Reading) -> Result<(), Error> {
        while let Some((name, _)) = self.graphs.get_index(self.emitted).filter(|(_, it)| it.last_line < line)
        {
            let name = Kind::Text.parse(name);
            let mut draft = self.take_draft(self.emitted)?;
            draft.settle();
            if let Some(doubt) = draft.doubtful_name() {
                reading.note(format!("{}: {doubt}", rows.place));
            }
            let mut graph = draft.into_graph();
            graph.set_property("name", name);
            reading.emit_at(graph, &rows.place, rows.line())?;
            self.emitted += 1;
        }
        Ok(())
    }

    #[inline]
    fn add_row(&mut self, draft: &mut Draft, rows: &Rows) -> Result<(), Error> {
        rows.check_width().map_err(|cause| rows.error(cause))?;
        match (rows.text(self.roles.source), rows.text(self.roles.target)) {
            ("", _) | (_, "") => self.add_lone_node(draft, rows),
            (source, target) if self.is_bipartite => {
                self.add_edge(draft, &format!("u{source}"), &format!("v{target}"), rows)
            }
            (source, target) => self.add_edge(draft, source, target, rows),
        }
    }

    #[inline]
    fn add_edge(&mut self, draft: &mut Draft, source: &str, target: &str, rows: &Rows) -> Result<(), Error> {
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
                for (name, value) in values::python_dictionary(cell).ok_or_else(malformed)? {
                    if name == "label" {
                        draft.settle();
                        draft.graph.set_edge_label(edge, &values::text(value));
                    } else {
                        draft.graph.set_edge_property(edge, &name, values::property(value));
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
            let row = shown(rows.whole_text().trim());
            return Err(rows.error(format!("expected an edge with a source and a target, found {row}")));
        }
        if !source.is_empty() {
            draft.settle();
            draft.node(source);
            self.lone_nodes.add(rows.line());
        }
        Ok(())
    }
}
