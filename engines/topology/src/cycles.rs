//! Representative cycles of a graph.
//!
//! A class of H1 that never dies is stood for by a shortest cycle through the edge that closed it, among the
//! edges before that one. Searching from both ends keeps this local.

use hassedb_graph::{Csr, Interrupted, Monitor, Pulse, SimpleGraph};

use crate::levels::entry_order;
use crate::{Filtration, Pairing};

/// One class of non-zero length, with a cycle that is born and dies with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cycle {
    /// Its dimension.
    pub dim: usize,
    /// The value at which it is born.
    pub birth: f64,
    /// The value at which it dies, or infinity.
    pub death: f64,
    /// The nodes of each simplex. A component has just the node that made it.
    pub simplices: Vec<Vec<u32>>,
}

/// Passes `visit` the classes of a graph to dimension `max_dim`. The edges of a cycle come in order along it.
pub fn graph_cycles<E: From<Interrupted>>(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_dim: usize,
    monitor: &Monitor,
    mut visit: impl FnMut(Cycle) -> Result<(), E>,
) -> Result<(), E> {
    let order = entry_order(&filtration.edges, filtration.scale());
    let pairing = Pairing::in_order(graph, filtration, &order);
    components(&pairing, filtration).try_for_each(&mut visit)?;
    if max_dim == 0 {
        return Ok(());
    }
    let mut shortest_cycles = ShortestCycles::new(graph, &order, monitor);
    pairing.cycles.iter().try_for_each(|&edge| visit(shortest_cycles.essential(edge, filtration)?))
}

pub(crate) fn components(pairing: &Pairing, filtration: &Filtration) -> impl Iterator<Item = Cycle> {
    let ended = pairing.merges.iter().map(|&(node, edge)| (node, filtration.edge_value(edge)));
    let lasting = pairing.components.iter().map(|&node| (node, f64::INFINITY));
    ended.chain(lasting).filter_map(|(node, death)| {
        let birth = filtration.node_value(node);
        (birth != death).then(|| Cycle { dim: 0, birth, death, simplices: vec![vec![node]] })
    })
}

/// Finds shortest cycles.
pub(crate) struct ShortestCycles<'a> {
    graph: &'a SimpleGraph,
    /// Each edge's place in the order of entry.
    places: Vec<u32>,
    /// Each node's neighbours with the places of the edges to them, in order of place.
    arcs: Csr<(u32, u32)>,
    /// For each node that this search has reached, the side that did and the node before.
    visits: Vec<Option<(usize, u32)>>,
    queues: [Vec<u32>; 2],
    pulse: Pulse<'a>,
}

impl<'a> ShortestCycles<'a> {
    pub fn new(graph: &'a SimpleGraph, order: &[u32], monitor: &'a Monitor) -> Self {
        let mut places = vec![0; graph.edges().len()];
        (0..).zip(order).for_each(|(place, &edge)| places[edge as usize] = place);
        let edges = order.iter().map(|&edge| graph.edges()[edge as usize]).zip(0..);
        let arcs = edges.flat_map(|([a, b], place)| [(a as usize, (b, place)), (b as usize, (a, place))]);
        let arcs = Csr::grouped(graph.node_count(), arcs);
        let visits = vec![None; graph.node_count()];
        Self { graph, places, arcs, visits, queues: Default::default(), pulse: Pulse::new(monitor) }
    }

    /// The class that an edge closes and nothing ends.
    pub fn essential(&mut self, edge: u32, filtration: &Filtration) -> Result<Cycle, Interrupted> {
        let meeting = self.meet(edge)?;
        let trail = |from| {
            std::iter::successors(Some(from), |&node| {
                self.visits[node as usize].map(|(_, before)| before).filter(|&before| before != node)
            })
        };
        let mut ring: Vec<_> = trail(meeting[0]).collect();
        ring.reverse();
        ring.extend(trail(meeting[1]));
        ring.push(ring[0]);
        for queue in &mut self.queues {
            queue.drain(..).for_each(|node| self.visits[node as usize] = None);
        }
        let simplices = ring.windows(2).map(<[u32]>::to_vec).collect();
        Ok(Cycle { dim: 1, birth: filtration.edge_value(edge), death: f64::INFINITY, simplices })
    }

    /// Grows a search from each end of an edge, and gives the earlier edge across which they first meet.
    fn meet(&mut self, edge: u32) -> Result<[u32; 2], Interrupted> {
        let (ends, place) = (self.graph.edges()[edge as usize], self.places[edge as usize]);
        for (side, end) in ends.into_iter().enumerate() {
            self.visits[end as usize] = Some((side, end));
            self.queues[side].push(end);
        }
        let mut done = [0, 0];
        let mut costs = ends.map(|end| self.arcs[end as usize].len());
        while costs[0].min(costs[1]) > 0 {
            let side = usize::from(costs[1] < costs[0]);
            let layer = done[side]..self.queues[side].len();
            self.pulse.step(std::mem::take(&mut costs[side]))?;
            done[side] = layer.end;
            for at in layer {
                let node = self.queues[side][at];
                for &(next, _) in self.arcs[node as usize].iter().take_while(|&&(_, other)| other < place) {
                    match self.visits[next as usize] {
                        Some((other, _)) if other != side => return Ok([node, next]),
                        Some(_) => {}
                        None => {
                            self.visits[next as usize] = Some((side, node));
                            self.queues[side].push(next);
                            costs[side] += self.arcs[next as usize].len();
                        }
                    }
                }
            }
        }
        unreachable!("earlier edges connect the ends of an edge that closes a cycle")
    }
}
