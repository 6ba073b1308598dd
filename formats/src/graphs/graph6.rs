//! graph6, sparse6 and digraph6, as nauty defines them: a graph a line, six bits a character.

use std::io::{self, Write};

use hassedb_graph::{GraphBuilder, GraphView, NodeId, Parallel};

use super::format::{Format, Read};
use super::reading::{FREE_NODES, NODES_PER_BYTE, Reading};
use super::writing::{Encoder, Holds, Losses, Record, Target};
use crate::Error;
use crate::files::{Destination, Lines, MAX_LINE, Member};

pub(super) const FORMAT: Format = Format {
    names: &["graph6", "sparse6", "digraph6"],
    extensions: &["g6", "s6", "d6"],
    recognise: |head| !head.is_empty() && head.iter().all(|line| Code::new(line).is_ok()),
    read: Some(Read::File(read)),
    write: Writer::create,
};

const OFFSET: u8 = 63;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Dense,
    Sparse,
    Directed,
}

/// One line, whose length fits its number of nodes.
struct Code<'a> {
    dialect: Dialect,
    nodes: u64,
    body: &'a [u8],
}

impl<'a> Code<'a> {
    fn new(line: &'a str) -> Result<Self, String> {
        let line = [">>graph6<<", ">>sparse6<<", ">>digraph6<<"]
            .iter()
            .fold(line, |line, header| line.strip_prefix(header).unwrap_or(line));
        let (dialect, bytes) = match line.as_bytes() {
            [b':', rest @ ..] => (Dialect::Sparse, rest),
            [b'&', rest @ ..] => (Dialect::Directed, rest),
            [b';', ..] => {
                return Err("incremental sparse6 is not read; expand it with nauty's `copyg`".into());
            }
            bytes => (Dialect::Dense, bytes),
        };
        if let Some(byte) = bytes.iter().find(|byte| !(OFFSET..=b'~').contains(byte)) {
            return Err(format!("graph6 has no character `{}`", byte.escape_ascii()));
        }
        let split = match bytes {
            [b'~', b'~', rest @ ..] => rest.split_at_checked(6),
            [b'~', rest @ ..] => rest.split_at_checked(3),
            _ => bytes.split_at_checked(1),
        };
        let (size, body) = split.ok_or("the line ends within its number of nodes")?;
        let nodes = size.iter().fold(0, |nodes, byte| nodes << 6 | u64::from(byte - OFFSET));
        let found = body.len();
        match matrix_bytes(dialect, nodes) {
            Some(needed) if needed != found as u128 => Err(format!(
                "{nodes} nodes need {needed} characters after their number, but there are {found}"
            )),
            _ => Ok(Self { dialect, nodes, body }),
        }
    }

    fn edges(&self, mut add: impl FnMut(u64, u64)) {
        let mut bits =
            self.body.iter().flat_map(|byte| (0..6).rev().map(move |bit| (byte - OFFSET) >> bit & 1));
        if self.dialect != Dialect::Sparse {
            for row in 0..self.nodes {
                let columns = 0..if self.dialect == Dialect::Dense { row } else { self.nodes };
                columns.zip(&mut bits).filter(|&(_, bit)| bit == 1).for_each(|(column, _)| add(row, column));
            }
            return;
        }
        let mut take = |count| (0..count).try_fold(0, |value, _| Some(value << 1 | u64::from(bits.next()?)));
        let mut current = 0;
        while let (Some(step), Some(node)) = (take(1), take(node_bits(self.nodes))) {
            current += step;
            if node > current {
                current = node;
            } else if current < self.nodes {
                add(node, current);
            }
        }
    }
}

/// The length of the adjacency matrix, for the dialects that have one.
fn matrix_bytes(dialect: Dialect, nodes: u64) -> Option<u128> {
    let nodes = u128::from(nodes);
    match dialect {
        Dialect::Dense => Some((nodes * nodes.saturating_sub(1) / 2).div_ceil(6)),
        Dialect::Directed => Some((nodes * nodes).div_ceil(6)),
        Dialect::Sparse => None,
    }
}

fn node_bits(nodes: u64) -> u32 {
    u64::BITS - nodes.saturating_sub(1).leading_zeros()
}

fn read(mut lines: Lines, _: &Member, reading: &mut Reading) -> Result<(), Error> {
    let mut nodes_left = FREE_NODES;
    while lines.advance_to_text()? {
        let line = lines.words().rest();
        if line.starts_with('#') || line.starts_with(">>") && line.ends_with("<<") {
            continue;
        }
        let code = Code::new(line).map_err(|cause| lines.error(cause))?;
        nodes_left =
            (nodes_left + NODES_PER_BYTE * line.len() as u64).checked_sub(code.nodes).ok_or_else(|| {
                let most = format!("{FREE_NODES}, and {NODES_PER_BYTE} for each character");
                lines.error(format!("{} nodes are declared; a sparse6 file may have {most}", code.nodes))
            })?;
        let directed = reading.direction(Some(code.dialect == Dialect::Directed));
        let mut graph = GraphBuilder::new(directed.map_err(|cause| lines.error(cause))?);
        // sparse6 is defined for multigraphs.
        if code.dialect == Dialect::Sparse {
            graph.set_parallel(Parallel::Keep);
        }
        for _ in 0..code.nodes {
            graph.add_node("");
        }
        code.edges(|source, target| {
            graph.add_edge(NodeId(source as u32), NodeId(target as u32), "");
        });
        reading.emit(graph, &lines)?;
    }
    Ok(())
}

/// Bits, six to a byte.
#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    length: usize,
}

impl Bits {
    fn set(&mut self, position: usize) {
        self.bytes[position / 6] |= 32 >> (position % 6);
    }

    fn push(&mut self, value: u64, count: u32) {
        for bit in (0..count).rev() {
            if self.length.is_multiple_of(6) {
                self.bytes.push(0);
            }
            if value >> bit & 1 == 1 {
                self.set(self.length);
            }
            self.length += 1;
        }
    }

    fn push_size(&mut self, nodes: u64) {
        let (escapes, digits) = match nodes {
            0..63 => (0, 1),
            63..258_048 => (1, 3),
            _ => (2, 6),
        };
        self.push(u64::MAX, 6 * escapes);
        self.push(nodes, 6 * digits);
    }

    fn push_sparse(&mut self, graph: GraphView) {
        let nodes = graph.node_count() as u64;
        let width = node_bits(nodes);
        let mut current = 0;
        for node in graph.nodes() {
            for neighbor in graph.outgoing().neighbors(node).iter().take_while(|&&neighbor| neighbor <= node)
            {
                let gap = u64::from(node.0) - current;
                if gap > 1 {
                    self.push(1 << width | u64::from(node.0), width + 1);
                }
                self.push(u64::from(gap == 1) << width | u64::from(neighbor.0), width + 1);
                current = node.0.into();
            }
        }
        let mut padding = (self.length.next_multiple_of(6) - self.length) as u32;
        // Ones alone would read as a loop at the last node.
        if padding > width && nodes == 1 << width && current + 2 == nodes {
            self.push(0, 1);
            padding -= 1;
        }
        self.push(u64::MAX, padding);
    }
}

struct Writer {
    out: Destination,
    dialect: Dialect,
}

impl Writer {
    fn create(target: &Target) -> io::Result<Box<dyn Encoder>> {
        let dialect = match target.dialect.as_str() {
            "sparse6" | "s6" => Dialect::Sparse,
            "digraph6" | "d6" => Dialect::Directed,
            _ => Dialect::Dense,
        };
        Ok(Box::new(Self { out: target.open()?, dialect }))
    }

    /// Why the dialect cannot hold a graph.
    fn objection(&self, graph: GraphView) -> Option<&'static str> {
        let is_long =
            matrix_bytes(self.dialect, graph.node_count() as u64).is_some_and(|it| it >= MAX_LINE as u128);
        match self.dialect {
            Dialect::Directed if !graph.is_directed() => Some("is undirected; use graph6 or sparse6"),
            Dialect::Dense | Dialect::Sparse if graph.is_directed() => Some("is directed; use digraph6"),
            Dialect::Dense if graph.edges().any(|edge| edge.source == edge.target) => {
                Some("has a loop; use sparse6")
            }
            _ => is_long.then_some("is too large to write as a matrix; use sparse6 or an edge list"),
        }
    }
}

impl Encoder for Writer {
    fn write(&mut self, record: &Record, losses: &mut Losses) -> io::Result<()> {
        let graph = record.graph.view();
        if let Some(objection) = self.objection(graph) {
            return Err(io::Error::other(format!("graph {} {objection}", record.position)));
        }
        losses.compare(record, Holds { direction: true, multigraphs: true, ..Holds::NOTHING });
        if self.dialect != Dialect::Sparse && record.has_parallel_edges() {
            losses.remark("parallel edges were written as one; sparse6, .graphml and .jsonl hold them");
        }

        let nodes = graph.node_count();
        let mut bits = Bits::default();
        bits.push_size(nodes as u64);
        if let Some(length) = matrix_bytes(self.dialect, nodes as u64) {
            bits.bytes.resize(bits.bytes.len() + length as usize, 0);
            for (source, target) in graph.edges().map(|edge| (edge.source.index(), edge.target.index())) {
                let cell = if graph.is_directed() {
                    source * nodes + target
                } else {
                    target * (target - 1) / 2 + source
                };
                bits.set(bits.length + cell);
            }
        } else {
            bits.push_sparse(graph);
        }
        bits.bytes.iter_mut().for_each(|byte| *byte += OFFSET);
        let mark: &[u8] = match self.dialect {
            Dialect::Dense => b"",
            Dialect::Sparse => b":",
            Dialect::Directed => b"&",
        };
        [mark, &bits.bytes, b"\n"].into_iter().try_for_each(|part| self.out.write_all(part))
    }

    fn finish(self: Box<Self>, _: &mut Losses) -> io::Result<()> {
        self.out.commit()
    }
}
