//! Writes an edge list, and a node table if `nodes:` asks for one.

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashSet;
use hassedb_graph::{Column, Columns, Property};
use indexmap::IndexSet;

use super::roles::GRAPH;
use crate::Options;
use crate::files::{Destination, RowSpool};
use crate::graphs::writing::{Encoder, Holds, Losses, Record, Target};
use crate::rows::TableFormat;
use crate::rows::csv::CsvStyle;

const ENDS: &[&str] = &["source", "target"];

pub(super) struct Writer {
    edges: Sheet,
    nodes: Option<Sheet>,
    graph_names: HashSet<String>,
    has_named_graph: bool,
    has_empty_graph: bool,
}

/// A table whose columns are known only after its last row: its own, `label`, `graph`, then properties.
struct Sheet {
    out: Destination,
    style: CsvStyle,
    has_header: bool,
    columns: IndexSet<String>,
    own: &'static [&'static str],
    has_labels: bool,
    rows: RowSpool,
    row: Vec<Property>,
}

impl Writer {
    pub fn new(target: &Target) -> io::Result<Self> {
        let options = target.options;
        if options.nodes.as_ref().is_some_and(|path| Path::new(path) == target.path) {
            return Err(io::Error::other("`nodes:` must name another file than that of the edges"));
        }
        let nodes = options.nodes.as_ref().map(|path| Sheet::new(Path::new(path), options, &["id"]));
        Ok(Self {
            edges: Sheet::new(target.path, options, ENDS)?,
            nodes: nodes.transpose()?,
            graph_names: HashSet::default(),
            has_named_graph: false,
            has_empty_graph: false,
        })
    }

    /// The graph's entry in the graph column, which no other graph may share.
    fn graph_name(&mut self, record: &Record, losses: &mut Losses) -> Property {
        self.has_named_graph |= record.graph.properties.contains_key("name");
        self.has_empty_graph |= record.graph.node_count() == 0;
        let mut name = record.title(losses);
        while !self.graph_names.insert(name.clone()) {
            losses.remark("where graphs have the same name, the position was added to it");
            name = format!("{name}_{}", record.position);
        }
        name.into()
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let edges = Holds { node_names: true, edge_labels: true, edge_properties: None, ..Holds::NOTHING };
        let nodes = Holds { node_labels: true, node_properties: None, ..edges };
        let holds = if self.nodes.is_some() { nodes } else { edges };
        losses.compare(record, Holds { graph_properties: Some(&["name"]), ..holds });

        let (graph, view) = (record.graph, record.graph.view());
        let title = self.graph_name(record, losses);
        let names = record.node_names(losses);
        let columns = self.edges.place(&graph.edge_properties, losses);
        for (position, edge) in view.edges().enumerate() {
            let ends = [edge.source, edge.target].map(|node| names[node.index()].clone());
            self.edges.push(ends, graph.edge_label(edge), &title, &columns, position)?;
        }
        if let Some(sheet) = &mut self.nodes {
            let columns = sheet.place(&graph.node_properties, losses);
            for (node, name) in view.nodes().zip(names) {
                sheet.push([name], graph.node_label(node), &title, &columns, node.index())?;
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
        let sheets = self.nodes.into_iter().chain([self.edges]);
        let written = sheets.map(|sheet| sheet.write(has_graphs)).collect::<io::Result<Vec<_>>>()?;
        written.into_iter().try_for_each(Destination::commit)
    }
}

impl Sheet {
    fn new(path: &Path, options: &Options, own: &'static [&'static str]) -> io::Result<Self> {
        let out = Destination::create(path, options.overwrite)?;
        let format = TableFormat::of(path, options).or_else(|| TableFormat::of(path, &Options::default()));
        if matches!(format, Some(TableFormat::Json | TableFormat::Parquet)) {
            return Err(io::Error::other("an edge list and its node table are written as delimited text"));
        }
        Ok(Self {
            rows: RowSpool::new(out.folder())?,
            out,
            style: CsvStyle::for_file(format, options),
            has_header: options.header.unwrap_or(true),
            columns: own.iter().chain(&["label", GRAPH[0]]).map(|&name| name.to_owned()).collect(),
            own,
            has_labels: false,
            row: Vec::new(),
        })
    }

    /// The position in a row of each of a graph's properties.
    fn place<'g>(&mut self, properties: &'g Columns, losses: &mut Losses) -> Vec<(usize, &'g Column)> {
        let reserved = [self.own, &["label"], GRAPH].concat();
        let place = |(name, column): (&String, _)| {
            (self.columns.insert_full(losses.free_name(name, &reserved)).0, column)
        };
        properties.iter().map(place).collect()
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
        self.row.clear();
        self.row.extend(own.into_iter().chain([label.into(), graph.clone()]));
        self.row.resize(self.columns.len(), Property::Null);
        for &(place, column) in properties {
            self.row[place] = column.get(position);
        }
        self.rows.push(&self.row)
    }

    fn write(mut self, has_graphs: bool) -> io::Result<Destination> {
        // Programs that read edges separated by spaces pass over a header only if it is a comment.
        if self.has_header && self.style.is_spaced() && self.own == ENDS {
            self.out.write_all(b"# ")?;
        }
        let mut write = |row: &mut Vec<Property>| {
            row.resize(self.columns.len(), Property::Null);
            for (column, is_used) in [(self.own.len() + 1, has_graphs), (self.own.len(), self.has_labels)] {
                if !is_used {
                    row.remove(column);
                }
            }
            self.style.write_row(&mut self.out, row)
        };
        if self.has_header {
            write(&mut self.columns.iter().map(|name| name.as_str().into()).collect())?;
        }
        self.rows.replay(write)?;
        Ok(self.out)
    }
}
