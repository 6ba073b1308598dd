//! Edge lists: a table with an edge in each row, and perhaps a table of nodes beside it.
//!
//! A row with a source and no target is a node on its own.

use super::lookalikes::{self, Counts};
use super::node_table::NodeTable;
use super::roles::{self, Roles};
use crate::Error;
use crate::error::shown;
use crate::graphs::draft::Draft;
use crate::graphs::groups::{Groups, RowReader};
use crate::graphs::reading::Reading;
use crate::tables::inference::Kind;
use crate::tables::layout::{HeaderTest, Layout};
use crate::tables::rows::{Rows, Source, Tally};
use crate::tables::values;

struct Reader<'a> {
    layout: &'a Layout,
    roles: &'a Roles,
    /// By property.
    kinds: Vec<Kind>,
    directed: bool,
    /// Whether sources and targets are different nodes even if they have the same name.
    is_bipartite: bool,
    /// Whether a row of two numbers is an edge from the first to the second, and needs no further look.
    are_pairs_edges: bool,
    counts: Option<Counts>,
    nodes: Option<NodeTable>,
    lone_nodes: Tally,
    unlisted_nodes: Tally,
}

pub(super) fn read(mut source: Source, reading: &mut Reading) -> Result<(), Error> {
    let (options, sample, place) = (reading.options, &source.sample, source.member.place());
    let is_header = |row: &_| roles::is_header(row, sample, options) || roles::numbers_columns(row, sample);
    let test = HeaderTest { is_header: &is_header, is_expected: false };
    let layout = source.layout(options, &test)?;
    let mut notes = layout.notes.clone();
    let roles = Roles::new(&layout, sample, options, &place, &mut notes)?;
    let counts = Counts::of(sample, options);
    let is_bipartite = source.unread_lines().is_some_and(lookalikes::is_bipartite);
    if is_bipartite {
        notes.push(format!(
            "{place}: each side of the bipartite graph is numbered from 1, so names begin with `u` and `v`"
        ));
    }
    let directed =
        reading.direction(roles.directed).map_err(|cause| Error::at(&place, layout.line, cause))?;

    let mut groups = Groups::new(roles.graph);
    let nodes = NodeTable::read(&layout, &roles, reading)?;
    for graph in nodes.iter().flat_map(NodeTable::graphs) {
        groups.mention(graph);
    }
    let fields: Vec<_> = roles.properties.iter().map(|&(field, _)| field).collect();
    let kinds = groups.survey(&mut source, &layout, &fields, &mut notes)?;
    notes.into_iter().for_each(|note| reading.note(note));

    let ends = [roles.source, roles.target].map(|field| layout.fields[field].cells.start);
    let has_only_ends = ends == [0, 1] && layout.header.len() <= 2 && roles.graph.is_none();
    let mut reader = Reader {
        layout: &layout,
        roles: &roles,
        kinds,
        directed,
        is_bipartite,
        are_pairs_edges: has_only_ends && nodes.is_none() && !is_bipartite,
        counts,
        nodes,
        lone_nodes: Tally::default(),
        unlisted_nodes: Tally::default(),
    };
    groups.read(&mut source.rows(&layout)?, &mut reader, reading)?;

    let lone = reader.lone_nodes.note(&place, "the row has no target, so it adds a node and no edge");
    let unlisted = reader.unlisted_nodes.note(&place, "added a node that the node table lacks");
    lone.into_iter().chain(unlisted).for_each(|note| reading.note(note));
    Ok(())
}

impl RowReader for Reader<'_> {
    fn begin(&mut self, graph: &str) -> Result<Draft, Error> {
        let mut draft = Draft::new(self.directed);
        if let Some(table) = &self.nodes {
            table.add_nodes(graph, &mut draft)?;
        }
        Ok(draft)
    }

    #[inline]
    fn add(&mut self, draft: &mut Draft, rows: &mut Rows) -> Result<(), Error> {
        match (rows.text(self.roles.source), rows.text(self.roles.target)) {
            ("", _) | (_, "") => self.add_lone_node(draft, rows),
            (source, target) if self.is_bipartite => {
                self.add_edge(draft, &format!("u{source}"), &format!("v{target}"), rows)
            }
            (source, target) => self.add_edge(draft, source, target, rows),
        }?;
        if self.are_pairs_edges {
            rows.take_number_pairs(|ends| draft.link_numbers(ends));
        }
        Ok(())
    }

    fn end(&mut self, draft: &Draft, place: &str) -> Result<(), Error> {
        let Some(counts) = &self.counts else { return Ok(()) };
        counts.check(&draft.graph).map_err(|cause| Error::at(place, self.layout.line, cause))
    }
}

impl Reader<'_> {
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
