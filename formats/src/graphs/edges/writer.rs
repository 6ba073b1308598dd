//! Writes an edge list, and a node table if `nodes:` asks for one.

use std::io;
use std::path::Path;

use foldhash::HashSet;
use hassedb_graph::{Column, Columns, Property};

use crate::Options;
use crate::files::Destination;
use crate::graphs::groups::GRAPH;
use crate::graphs::sheet::Sheet;
use crate::graphs::writing::{Encoder, Holds, Losses, Record, Target};
use crate::tables::layout::is_spelling;

pub(super) struct Writer {
    edges: Elements,
    nodes: Option<Elements>,
    graph_names: HashSet<String>,
    has_named_graph: bool,
    has_empty_graph: bool,
}

/// A table of edges or of nodes: its own columns, `label`, `graph`, then properties.
struct Elements {
    sheet: Sheet,
    own: &'static [&'static str],
    has_labels: bool,
}

impl Writer {
    pub fn new(target: &Target) -> io::Result<Self> {
        let options = target.options;
        if options.nodes.as_ref().is_some_and(|path| Path::new(path) == target.path) {
            return Err(io::Error::other("`nodes:` must name another file than that of the edges"));
        }
        let nodes = options.nodes.as_ref().map(|path| Elements::new(Path::new(path), options, &["id"]));
        let mut edges = Elements::new(target.path, options, &["source", "target"])?;
        edges.sheet.hide_header()?;
        let graph_names = HashSet::default();
        Ok(Self {
            edges,
            nodes: nodes.transpose()?,
            graph_names,
            has_named_graph: false,
            has_empty_graph: false,
        })
    }

    /// The graph's entry in the graph column, which no other graph may share.
    fn graph_name(&mut self, record: &Record, losses: &mut Losses) -> String {
        let own =
            record.graph.properties.get("name").map(Property::to_string).filter(|name| !name.is_empty());
        self.has_named_graph |= record.graph.properties.contains_key("name");
        self.has_empty_graph |= record.graph.node_count() == 0;
        let mut name = own.unwrap_or_else(|| record.title(losses));
        while !self.graph_names.insert(name.clone()) {
            losses.remark("where graphs have the same name, the position was added to it");
            name = format!("{name}_{}", record.position);
        }
        name
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let edges = Holds { node_names: true, edge_labels: true, edge_properties: None, ..Holds::NOTHING };
        let nodes = Holds { node_labels: true, node_properties: None, ..edges };
        let holds = if self.nodes.is_some() { nodes } else { edges };
        losses.compare(record, Holds { graph_properties: Some(&["name"]), ..holds });

        let (graph, view) = (record.graph, record.graph.view());
        let title = Property::from(self.graph_name(record, losses));
        let names = record.node_names(losses);
        let columns = self.edges.place(&graph.edge_properties, losses);
        for (position, edge) in view.edges().enumerate() {
            let ends = [edge.source, edge.target].map(|node| names[node.index()].clone());
            self.edges.push(ends, graph.edge_label(edge), &title, &columns, position)?;
        }
        if let Some(table) = &mut self.nodes {
            let columns = table.place(&graph.node_properties, losses);
            for (node, name) in view.nodes().zip(names) {
                table.push([name], graph.node_label(node), &title, &columns, node.index())?;
            }
        } else {
            for (_, name) in view.nodes().zip(names).filter(|&(node, _)| view.degree(node) == 0) {
                losses.remark("a node with no edge is a row with no target; `nodes:` writes a node table");
                self.edges.push([name, Property::Null], None, &title, &[], 0)?;
            }
        }
        match graph.node_count() {
            0 => self.edges.push([Property::Null, Property::Null], None, &title, &[], 0),
            _ => Ok(()),
        }
    }

    fn finish(self: Box<Self>, losses: &mut Losses) -> io::Result<()> {
        let has_graphs = self.graph_names.len() > 1 || self.has_empty_graph;
        if self.has_named_graph && !has_graphs {
            losses.remark("left out the graph's name, since one graph needs no graph column");
        }
        let tables = self.nodes.into_iter().chain([self.edges]);
        let written = tables.map(|table| table.write(has_graphs, losses)).collect::<io::Result<Vec<_>>>()?;
        written.into_iter().try_for_each(Destination::commit)
    }
}

impl Elements {
    fn new(path: &Path, options: &Options, own: &'static [&'static str]) -> io::Result<Self> {
        Ok(Self {
            sheet: Sheet::new(path, options, &[own, &["label", GRAPH[0]]].concat())?,
            own,
            has_labels: false,
        })
    }

    /// The position in a row of each of a graph's properties.
    fn place<'g>(&mut self, properties: &'g Columns, losses: &mut Losses) -> Vec<(usize, &'g Column)> {
        let reserved = [self.own, &["label"], GRAPH].concat();
        let is_reserved = |name: &str| reserved.iter().any(|word| is_spelling(name, word));
        properties
            .iter()
            .map(|(name, column)| (self.sheet.column(&losses.free_name(name, is_reserved)), column))
            .collect()
    }

    fn push<const N: usize>(
        &mut self,
        own: [Property; N],
        label: Option<&str>,
        graph: &Property,
        properties: &[(usize, &Column)],
        position: usize,
    ) -> io::Result<()> {
        self.has_labels |= label.is_some();
        let values = properties.iter().map(|&(place, column)| (place, column.get(position)));
        self.sheet.push(own.into_iter().chain([label.into(), graph.clone()]), values)
    }

    fn write(self, has_graphs: bool, losses: &mut Losses) -> io::Result<Destination> {
        let optional = [(self.own.len(), self.has_labels), (self.own.len() + 1, has_graphs)];
        let unused: Vec<_> =
            optional.into_iter().filter(|(_, is_used)| !is_used).map(|(column, _)| column).collect();
        self.sheet.write(self.own.len() + 2 - unused.len(), &unused, losses)
    }
}
