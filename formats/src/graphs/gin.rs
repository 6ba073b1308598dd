//! The text layout of GIN and DGCNN: the number of graphs; for each a line `NODES CLASS`; for each node a
//! line `LABEL COUNT NEIGHBOUR... [ATTRIBUTE...]`.

use std::io::{self, Write};

use hassedb_graph::{GraphBuilder, Property};

use super::arcs::Arcs;
use super::format::{Format, Read};
use super::reading::{Reading, node_at};
use super::writing::{Encoder, Holds, Losses, Record, Target};
use crate::Error;
use crate::files::{Destination, Lines, Member, Spool, Words, whole_number};
use crate::tables::inference::lone_value;

pub(super) const FORMAT: Format = Format {
    names: &["gin"],
    extensions: &[],
    recognise,
    read: Some(Read::File(read)),
    write: Writer::create,
};

fn recognise(head: &[&str]) -> bool {
    let [graphs, first, rest @ ..] = head else { return false };
    let is_node = |line: &&str| {
        let mut words = Words(line);
        words.nth(1).and_then(whole_number).is_some_and(|count| count <= words.count() as u64)
    };
    let nodes = Words(first).number().filter(|&nodes| nodes > 0 && Words(first).count() == 2);
    whole_number(graphs).is_some()
        && nodes.is_some_and(|nodes| !rest.is_empty() && rest.iter().take(nodes as usize).all(is_node))
}

fn read(mut lines: Lines, _: &Member, reading: &mut Reading) -> Result<(), Error> {
    let directed = reading.direction(None).map_err(|cause| lines.error(cause))?;
    let count = lines.count("the number of graphs")?;
    for record in 0..count {
        lines.expect(format_args!("graph {record} of the {count} that are declared"))?;
        let mut words = lines.words();
        let (Some(nodes), Some(class), None) = (words.number(), words.next(), words.next()) else {
            return Err(lines.unexpected("`NODES CLASS` to begin a graph"));
        };
        let mut graph = GraphBuilder::new(directed);
        graph.set_property("class", lone_value(class));
        let mut arcs = Arcs::default();
        for _ in 0..nodes {
            lines.expect("the last node that is declared")?;
            read_node(&mut graph, &mut arcs, nodes as usize, record, &lines)?;
        }
        arcs.add_to(&mut graph, directed, "");
        reading.emit(graph, &lines)?;
    }
    if lines.advance_to_text()? {
        return Err(lines.error(format!("{count} graphs are declared, but more follows them")));
    }
    Ok(())
}

fn read_node(
    graph: &mut GraphBuilder,
    arcs: &mut Arcs,
    nodes: usize,
    record: u64,
    lines: &Lines,
) -> Result<(), Error> {
    let malformed = || lines.unexpected("`LABEL COUNT` and that many neighbours");
    let mut words = lines.words();
    let node = graph.add_node(words.next().ok_or_else(malformed)?);
    for _ in 0..words.number().ok_or_else(malformed)? {
        let neighbor = node_at(words.number().ok_or_else(malformed)?, nodes, record, lines)?;
        arcs.push(node, neighbor, "", Property::Null);
    }
    if !words.rest().is_empty() {
        let attributes: Result<Vec<f64>, _> = words.map(str::parse).collect();
        graph.set_node_property(node, "attributes", attributes.map_err(|_| malformed())?);
    }
    Ok(())
}

struct Writer {
    out: Destination,
    body: Spool,
    count: u64,
}

impl Writer {
    fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        let out = target.open()?;
        Ok(Box::new(Self { body: Spool::new(out.folder())?, out, count: 0 }))
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let holds = Holds { node_labels: true, graph_properties: Some(&["class"]), ..Holds::NOTHING };
        losses.compare(record, Holds { node_properties: Some(&["attributes"]), ..holds });

        let (graph, out) = (record.graph, &mut self.body.out);
        let class = record.class(losses);
        writeln!(out, "{} {}", graph.node_count(), record.required_word(class.as_deref(), losses)?)?;
        let attributes = graph.node_properties.get("attributes");
        for node in graph.view().nodes() {
            let neighbors = graph.view().outgoing().neighbors(node);
            write!(out, "{} {}", record.required_word(graph.node_label(node), losses)?, neighbors.len())?;
            neighbors.iter().try_for_each(|neighbor| write!(out, " {neighbor}"))?;
            let vector =
                record.attributes(&attributes.map(|column| column.get(node.index())).unwrap_or_default())?;
            vector.iter().try_for_each(|number| write!(out, " {number:?}"))?;
            writeln!(out)?;
        }
        self.count += 1;
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        writeln!(self.out, "{}", self.count)?;
        self.body.copy_to(&mut self.out)?;
        self.out.commit()
    }
}
