//! The text of RI and GRAPES: `#NAME`, the number of nodes, a label a line, the number of edges, and
//! `ID ID [LABEL]` a line.
//!
//! The extension gives the dialect: `gf` has no edge labels and `ge` has; `u` is undirected and `d` directed.

use std::io::{self, Write};

use hassedb_graph::GraphBuilder;

use super::format::{Format, Read};
use super::reading::{Reading, kind, node_at};
use super::writing::{Encoder, Holds, Losses, Record, Target};
use crate::Error;
use crate::files::{Destination, Lines, Member, Words, whole_number};

pub(super) const FORMAT: Format = Format {
    names: &["gfu", "gfd", "geu", "ged"],
    extensions: &[],
    recognise,
    read: Some(Read::File(read)),
    write: Writer::create,
};

fn recognise(head: &[&str]) -> bool {
    let [name, nodes, next, ..] = head else { return false };
    name.starts_with('#')
        && whole_number(nodes).is_some()
        && Words(next).count() == 1
        && !next.contains([',', ';'])
}

fn read(mut lines: Lines, _: &Member, reading: &mut Reading) -> Result<(), Error> {
    let declared = FORMAT.names.contains(&reading.dialect.as_str()).then(|| reading.dialect.ends_with('d'));
    let directed = reading.direction(declared).map_err(|cause| lines.error(cause))?;
    while lines.advance_to_text()? {
        let Some(name) = lines.words().rest().strip_prefix('#').map(str::trim_ascii) else {
            return Err(lines.unexpected("`#NAME` to begin a graph (is a count above too small?)"));
        };
        let mut graph = GraphBuilder::new(directed);
        graph.set_property("name", Some(name).filter(|name| !name.is_empty()));
        for _ in 0..lines.count("the number of nodes")? {
            lines.expect("the last node that is declared")?;
            graph.add_node(lines.words().rest());
        }
        for _ in 0..lines.count("the number of edges (is that of the nodes wrong?)")? {
            lines.expect("the last edge that is declared")?;
            let mut words = lines.words();
            let mut end = || {
                let number = words.number().ok_or_else(|| lines.unexpected("an edge `ID ID [LABEL]`"))?;
                node_at(number, graph.node_count(), reading.records, &lines)
            };
            let (source, target) = (end()?, end()?);
            graph.add_edge(source, target, words.rest());
        }
        reading.emit(graph, &lines)?;
    }
    Ok(())
}

struct Writer {
    out: Destination,
    directed: bool,
    edge_labels: bool,
}

impl Writer {
    fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        let (directed, edge_labels) = (target.dialect.ends_with('d'), target.dialect.starts_with("ge"));
        Ok(Box::new(Self { out: target.open()?, directed, edge_labels }))
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let graph = record.graph;
        if graph.is_directed() != self.directed {
            let (kind, fitting) =
                (kind(graph.is_directed()), if self.directed { "gfu or geu" } else { "gfd or ged" });
            return Err(io::Error::other(format!("the graphs are {kind}, so the format must be {fitting}")));
        }
        let labels =
            Holds { direction: true, node_labels: true, edge_labels: self.edge_labels, ..Holds::NOTHING };
        losses.compare(record, Holds { graph_properties: Some(&["name"]), ..labels });

        writeln!(self.out, "#{}\n{}", record.title(losses), graph.node_count())?;
        for node in graph.view().nodes() {
            writeln!(self.out, "{}", record.required_word(graph.node_label(node), losses)?)?;
        }
        writeln!(self.out, "{}", graph.edge_count())?;
        for edge in graph.view().edges() {
            write!(self.out, "{} {}", edge.source, edge.target)?;
            if self.edge_labels {
                write!(self.out, " {}", record.required_word(graph.edge_label(edge), losses)?)?;
            }
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        self.out.commit()
    }
}
