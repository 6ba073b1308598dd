//! Small sparse graphs in eight bytes a node, so that millions of them stay in memory.

use std::sync::Arc;

use hassedb_graph::{Block, Edge, LabelId, NodeId};

use crate::index::bytes::{Reader, put};
use crate::{Alphabet, Error, Hosts};

/// The edge label of a slot that holds no edge.
pub(crate) const NO_EDGE: u16 = 15;

/// A node with up to four edges.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PackedNode {
    pub label: u16,
    /// Four bits for each slot.
    edge_labels: u16,
    pub neighbors: [u8; 4],
}

impl PackedNode {
    #[inline(always)]
    pub fn edge_label(&self, slot: usize) -> u16 {
        self.edge_labels >> (4 * slot) & 15
    }

    /// False if all slots are taken.
    fn add(&mut self, neighbor: u8, label: u16) -> bool {
        let Some(slot) = (0..4).find(|&slot| self.edge_label(slot) == NO_EDGE) else { return false };
        self.edge_labels ^= (NO_EDGE ^ label) << (4 * slot);
        self.neighbors[slot] = neighbor;
        true
    }
}

/// A block of simple undirected graphs.
#[derive(Debug)]
pub struct Packed {
    nodes: Vec<PackedNode>,
    nodes_before: Vec<u32>,
    /// The graphs that do not fit in packed nodes, and their positions.
    others: Arc<Hosts>,
    other_positions: Vec<usize>,
}

impl Packed {
    /// The bytes of a block: its sizes, its node labels, and then its edges, each as a step from the last.
    pub fn encode(block: &Block) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(4 * block.node_count());
        put(&mut bytes, block.len() as u64);
        for graph in block.views() {
            put(&mut bytes, graph.node_count() as u64);
            put(&mut bytes, graph.edge_count() as u64);
        }
        block.views().flat_map(|graph| graph.node_labels()).for_each(|label| put(&mut bytes, label.0.into()));
        for graph in block.views() {
            let mut previous = 0;
            for Edge { source, target, label } in graph.edges() {
                put(&mut bytes, u64::from(source.0 - previous) << 4 | u64::from(label.0));
                put(&mut bytes, (target.0 - source.0).into());
                previous = source.0;
            }
        }
        bytes
    }

    /// Reads a block whose labels the alphabet covers, and whose edge labels have codes below 15.
    pub fn decode(bytes: &[u8], alphabet: &Alphabet) -> Result<Self, Error> {
        let reader = &mut Reader(bytes);
        let sizes = (0..reader.number()?).map(|_: usize| Ok([reader.number::<u32>()?, reader.number()?]));
        let sizes = sizes.collect::<Result<Vec<_>, Error>>()?;
        let labels =
            (0..sizes.iter().map(|size| size[0] as usize).sum()).map(|_: usize| reader.number().map(LabelId));
        let labels = labels.collect::<Result<Vec<_>, _>>()?;
        if labels.iter().any(|&label| alphabet.nodes.rank(label).is_none()) {
            return Err(Error::Damaged("a label is not in the dictionary"));
        }

        let mut nodes = Vec::with_capacity(labels.len());
        let mut nodes_before = vec![0];
        let mut others = Block::new(false);
        let (mut other_positions, mut edges) = (Vec::new(), Vec::new());
        let mut rest = &labels[..];
        for (position, [node_count, edge_count]) in sizes.into_iter().enumerate() {
            let own = rest.split_off(..node_count as usize).unwrap_or_default();
            let mut source = 0u32;
            edges.clear();
            for _ in 0..edge_count {
                let (head, span): (u32, u32) = (reader.number()?, reader.number()?);
                source = source.saturating_add(head >> 4);
                let edge = Edge {
                    source: NodeId(source),
                    target: NodeId(source.saturating_add(span)),
                    label: LabelId(head & 15),
                };
                if edge.target.0 >= node_count || edges.last().is_some_and(|last| *last >= edge) {
                    return Err(Error::Damaged("an edge is out of place"));
                }
                edges.push(edge);
            }
            let start = nodes.len();
            if pack(own, &edges, &mut nodes).is_none() {
                nodes.truncate(start);
                others.push(own, &edges);
                other_positions.push(position);
            }
            nodes_before.push(nodes.len() as u32);
        }
        Ok(Self { nodes, nodes_before, others: Hosts::new(others.into(), alphabet).into(), other_positions })
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        size_of::<PackedNode>() * self.nodes.capacity()
            + size_of_val(&*self.nodes_before)
            + self.others.heap_size()
    }

    /// Empty if the graph is, or does not fit in packed nodes.
    #[inline]
    pub(crate) fn nodes(&self, graph: usize) -> &[PackedNode] {
        &self.nodes[self.nodes_before[graph] as usize..self.nodes_before[graph + 1] as usize]
    }

    /// A graph made ready for every kind of search, and its position among the hosts.
    pub fn unpack(&self, graph: usize, alphabet: &Alphabet) -> (Arc<Hosts>, usize) {
        if let Ok(position) = self.other_positions.binary_search(&graph) {
            return (self.others.clone(), position);
        }
        let nodes = self.nodes(graph);
        let mut edges = Vec::new();
        for (source, node) in (0..).map(NodeId).zip(nodes) {
            let slots = (0..4).filter(|&slot| node.edge_label(slot) != NO_EDGE);
            let edge = |slot: usize| Edge {
                source,
                target: NodeId(node.neighbors[slot].into()),
                label: LabelId(node.edge_label(slot).into()),
            };
            edges.extend(slots.map(edge).filter(|edge| edge.source < edge.target));
        }
        let mut block = Block::new(false);
        block.push(&nodes.iter().map(|node| LabelId(node.label.into())).collect::<Vec<_>>(), &edges);
        (Hosts::new(block.into(), alphabet).into(), 0)
    }
}

fn pack(labels: &[LabelId], edges: &[Edge], nodes: &mut Vec<PackedNode>) -> Option<()> {
    let start = nodes.len();
    u8::try_from(labels.len()).ok()?;
    for label in labels {
        nodes.push(PackedNode { label: label.0.try_into().ok()?, edge_labels: u16::MAX, neighbors: [0; 4] });
    }
    let nodes = &mut nodes[start..];
    let mut add =
        |near: NodeId, far: NodeId, label: LabelId| nodes[near.index()].add(far.0 as u8, label.0 as u16);
    edges
        .iter()
        .all(|edge| add(edge.source, edge.target, edge.label) && add(edge.target, edge.source, edge.label))
        .then_some(())
}
