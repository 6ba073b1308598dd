//! Bidirectional Dijkstra. The best path so far is the shortest once the two nearest open nodes together are no nearer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hassedb_graph::{Csr, GraphView, Interrupted, Monitor, NodeId, Pulse};

use crate::trees::{Side, Trees};

type Arcs = Csr<(u32, f64)>;

/// The edges at each node, with their weights.
#[derive(Debug)]
pub struct Weights {
    outgoing: Arcs,
    /// `None` where edges go both ways.
    incoming: Option<Arcs>,
}

impl Weights {
    /// `numbers` has a weight for each edge, none negative or NaN. Unless `directed`, arrows are ignored.
    pub fn new(graph: GraphView<'_>, numbers: &[f64], directed: bool) -> Self {
        let edges: Vec<_> = graph.edges().map(|edge| [edge.source, edge.target]).collect();
        let arcs = |from: usize| {
            let arc =
                move |(ends, &weight): (&[NodeId; 2], &f64)| (ends[from].index(), (ends[1 - from].0, weight));
            edges.iter().zip(numbers).map(arc)
        };
        let rows = graph.node_count();
        if directed && graph.is_directed() {
            Self { outgoing: Csr::grouped(rows, arcs(0)), incoming: Some(Csr::grouped(rows, arcs(1))) }
        } else {
            Self { outgoing: Csr::grouped(rows, arcs(0).chain(arcs(1))), incoming: None }
        }
    }

    /// About how much memory those of a graph take.
    pub fn bytes_for(nodes: usize, edges: usize) -> usize {
        2 * (nodes * size_of::<usize>() + edges * size_of::<(u32, f64)>())
    }

    /// The same for these.
    pub fn heap_size(&self) -> usize {
        let arcs = self.outgoing.items().len();
        Self::bytes_for(self.outgoing.row_count(), if self.incoming.is_some() { arcs } else { arcs / 2 })
    }

    fn arcs(&self, side: Side, node: NodeId) -> &[(u32, f64)] {
        &self.incoming.as_ref().filter(|_| side == Side::End).unwrap_or(&self.outgoing)[node.index()]
    }
}

/// The tables of a search, which serve the next one too.
#[derive(Debug, Default)]
pub struct Dijkstra {
    trees: Trees,
    /// By node and side, where that side's tree has the node.
    distances: Vec<[f64; 2]>,
    /// By side, distances and nodes. Floats that are not negative sort as their bits do.
    open: [BinaryHeap<Reverse<(u64, NodeId)>>; 2],
}

impl Dijkstra {
    /// A path of the least weight. An edge of infinite weight cannot be taken.
    pub fn path(
        &mut self,
        weights: &Weights,
        ends: [NodeId; 2],
        monitor: &Monitor,
    ) -> Result<Option<Vec<NodeId>>, Interrupted> {
        if ends[0] == ends[1] {
            return Ok(Some(vec![ends[0]]));
        }
        self.start(weights.outgoing.row_count(), ends);
        let Self { trees, distances, open } = self;
        let (mut shortest, mut crossing, mut pulse) = (f64::INFINITY, None, Pulse::new(monitor));
        while let [Some(&Reverse(first)), Some(&Reverse(last))] = open.each_ref().map(BinaryHeap::peek)
            && f64::from_bits(first.0) + f64::from_bits(last.0) < shortest
        {
            let is_start = open[0].len() <= open[1].len();
            let (side, (bits, node)) = if is_start { (Side::Start, first) } else { (Side::End, last) };
            let (own, distance) = (side as usize, f64::from_bits(bits));
            open[own].pop();
            if distance > distances[node.index()][own] {
                continue;
            }
            let arcs = weights.arcs(side, node);
            pulse.step(1 + arcs.len())?;
            for &(next, weight) in arcs {
                let (next, further) = (NodeId(next), distance + weight);
                let known = &mut distances[next.index()];
                if trees.has(side.other(), next) && further + known[1 - own] < shortest {
                    shortest = further + known[1 - own];
                    crossing = Some((side, node, next));
                }
                if further < shortest && (!trees.has(side, next) || further < known[own]) {
                    known[own] = further;
                    trees.attach(side, next, node);
                    open[own].push(Reverse((further.to_bits(), next)));
                }
            }
        }
        Ok(crossing.map(|(side, near, far)| trees.path(side, near, far)))
    }

    fn start(&mut self, node_count: usize, ends: [NodeId; 2]) {
        self.trees.plant(node_count, ends);
        self.distances.resize(node_count.max(self.distances.len()), [0.0; 2]);
        for (side, end) in ends.into_iter().enumerate() {
            self.distances[end.index()][side] = 0.0;
            self.open[side].clear();
            self.open[side].push(Reverse((0, end)));
        }
    }
}
