//! METIS: a line `NODES EDGES [FLAGS [WEIGHTS]]`, then for each node a line of its neighbours, counted from 1.
//!
//! The three digits of `FLAGS` say whether nodes have a size, whether they have weights, and whether edges have.

use hassedb_graph::{NodeId, Property};

use super::arcs::Arcs;
use super::format::{Format, Read, only_read};
use super::reading::{Reading, numbered_nodes};
use crate::Error;
use crate::files::{Lines, Member, Words, whole_number};

pub(super) const FORMAT: Format = Format {
    names: &["metis"],
    extensions: &[],
    recognise: |_| false,
    read: Some(Read::File(read)),
    write: only_read,
};

struct Header {
    nodes: u64,
    edges: u64,
    has_sizes: bool,
    node_weights: usize,
    has_edge_weights: bool,
}

struct Row {
    size: Property,
    weights: Vec<Property>,
    neighbors: Vec<(NodeId, Property)>,
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        let numbers: Vec<_> = Words(line).map(whole_number).collect::<Option<_>>()?;
        let (nodes, edges, flags, weights) = match numbers[..] {
            [nodes, edges] => (nodes, edges, 0, 1),
            [nodes, edges, flags] => (nodes, edges, flags, 1),
            [nodes, edges, flags, weights] => (nodes, edges, flags, weights.max(1)),
            _ => return None,
        };
        [0, 1, 10, 11, 100, 101, 110, 111].contains(&flags).then_some(Self {
            nodes,
            edges,
            has_sizes: flags >= 100,
            node_weights: if flags % 100 >= 10 { weights as usize } else { 0 },
            has_edge_weights: flags % 10 == 1,
        })
    }

    fn row(&self, line: &str) -> Option<Row> {
        let mut words = Words(line);
        let amount = |words: &mut Words, is_given: bool| match is_given {
            true => words.next().and_then(|word| {
                word.parse().map(Property::Int).or_else(|_| word.parse().map(Property::Float)).ok()
            }),
            false => Some(Property::Null),
        };
        let size = amount(&mut words, self.has_sizes)?;
        let weights = (0..self.node_weights).map(|_| amount(&mut words, true)).collect::<Option<_>>()?;
        let mut neighbors = Vec::new();
        while let Some(word) = words.next() {
            let number = whole_number(word).filter(|number| (1..=self.nodes).contains(number))?;
            neighbors
                .push((NodeId(u32::try_from(number - 1).ok()?), amount(&mut words, self.has_edge_weights)?));
        }
        Some(Row { size, weights, neighbors })
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_ascii_start().starts_with('%')
}

/// Whether the lines to come obey this format. An edge list does so by chance only if it is tiny.
pub(super) fn fits(lines: &Lines) -> bool {
    let mut ahead = lines.ahead().filter(|line| !is_comment(line)).skip_while(|line| line.trim().is_empty());
    let Some(header) = ahead.next().and_then(Header::of) else { return false };
    let (mut ends, mut seen) = (Vec::new(), 0);
    for line in ahead {
        match header.row(line) {
            _ if seen == header.nodes && line.trim().is_empty() => continue,
            Some(row) if seen < header.nodes => {
                ends.extend(row.neighbors.into_iter().map(|it| (NodeId(seen as u32), it)))
            }
            _ => return false,
        }
        seen += 1;
    }
    if lines.is_all_ahead() && ends.len() as u64 != 2 * header.edges {
        return false;
    }
    let mut arcs = Arcs::default();
    for (node, (neighbor, weight)) in
        ends.into_iter().filter(|(_, (neighbor, _))| u64::from(neighbor.0) < seen)
    {
        if node == neighbor {
            return false;
        }
        arcs.push(node, neighbor, "", weight);
    }
    arcs.len() > 0 && arcs.is_symmetric()
}

pub(super) fn read(mut lines: Lines, member: &Member, reading: &mut Reading) -> Result<(), Error> {
    while lines.advance_to_text()? && is_comment(lines.line()) {}
    let header =
        Header::of(lines.line()).ok_or_else(|| lines.unexpected("`NODES EDGES [FLAGS [WEIGHTS]]`"))?;
    let directed = reading.direction(None).map_err(|cause| lines.error(cause))?;
    let mut graph =
        numbered_nodes(header.nodes, directed, member.size).map_err(|cause| lines.error(cause))?;

    let (mut arcs, mut nodes, first_line) =
        (Arcs::default(), (0..header.nodes as u32).map(NodeId), lines.number());
    while lines.advance()? {
        if is_comment(lines.line()) {
            continue;
        }
        let node = match nodes.next() {
            Some(node) => node,
            None if lines.words().rest().is_empty() => continue,
            None => {
                return Err(
                    lines.error(format!("{} nodes are declared, but more lines follow", header.nodes))
                );
            }
        };
        let malformed = || {
            lines.unexpected(format_args!(
                "the weights that are declared, and neighbours from 1 to {}",
                header.nodes
            ))
        };
        let Row { size, mut weights, neighbors } = header.row(lines.line()).ok_or_else(malformed)?;
        graph.set_node_property(node, "size", size);
        graph.set_node_property(
            node,
            "weight",
            if weights.len() > 1 { Some(weights.into()) } else { weights.pop() },
        );
        neighbors.into_iter().for_each(|(neighbor, weight)| arcs.push(node, neighbor, "", weight));
    }
    let fail = |cause: String| Err(Error::at(lines.place(), first_line, cause));
    if arcs.len() as u64 != 2 * header.edges {
        return fail(format!("{} edges are declared, but {} ends of edges follow", header.edges, arcs.len()));
    } else if !arcs.is_symmetric() {
        return fail("an edge is not listed from both its ends, or has two weights".into());
    }
    arcs.add_to(&mut graph, directed, "weight");
    reading.emit(graph, &lines)
}
