//! Ordered partitions of a graph's nodes, and colour refinement in O(m log² n).
//!
//! Cells are split by what their nodes see of another cell until nothing changes. Every choice depends on
//! positions and colours alone, so isomorphic graphs end with corresponding cells in the same places.

use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;

use hassedb_graph::Monitor;

use super::coloured::{Coloured, inverse};
use crate::Error;
use crate::hash::mix;

/// A cell is named by the position at which it starts.
#[derive(Clone)]
pub(super) struct Partition {
    pub order: Vec<u32>,
    positions: Vec<u32>,
    /// By node.
    pub cells: Vec<u32>,
    /// By cell.
    sizes: Vec<u32>,
}

/// A digest of each step of a refinement. Corresponding refinements have equal traces.
pub(super) type Trace = Vec<u64>;

/// The cells that others have yet to be split by.
struct Splitters {
    queue: VecDeque<u32>,
    queued: Vec<bool>,
}

impl Splitters {
    fn push(&mut self, cell: u32) {
        if !std::mem::replace(&mut self.queued[cell as usize], true) {
            self.queue.push_back(cell);
        }
    }
}

impl Partition {
    /// The refinement of a graph's colours.
    pub fn of(graph: &Coloured, monitor: &Monitor) -> Result<Self, Error> {
        let colour = |node: &u32| graph.colours[*node as usize];
        let mut order: Vec<_> = graph.nodes().collect();
        order.sort_unstable_by_key(colour);
        let (mut cells, mut sizes) = (vec![0; order.len()], vec![0; order.len()]);
        let mut starts = Vec::new();
        let mut start = 0;
        for members in order.chunk_by(|a, b| colour(a) == colour(b)) {
            members.iter().for_each(|&node| cells[node as usize] = start);
            sizes[start as usize] = members.len() as u32;
            starts.push(start);
            start += members.len() as u32;
        }
        let mut partition = Self { positions: inverse(&order), order, cells, sizes };
        partition.refine(graph, &starts, None, monitor)?;
        Ok(partition)
    }

    pub fn members(&self, cell: u32) -> &[u32] {
        &self.order[cell as usize..][..self.sizes[cell as usize] as usize]
    }

    /// The first of the largest cells, unless every node is alone.
    pub fn largest_cell(&self) -> Option<u32> {
        let cell = self.cells.iter().copied().min_by_key(|&cell| (Reverse(self.sizes[cell as usize]), cell));
        cell.filter(|&cell| self.sizes[cell as usize] > 1)
    }

    /// The refinement in which `node` is alone; `None` as soon as its trace is seen to exceed `bound`.
    pub fn individualised(
        &self,
        graph: &Coloured,
        node: u32,
        bound: Option<&Trace>,
        monitor: &Monitor,
    ) -> Result<Option<(Self, Trace)>, Error> {
        let mut partition = self.clone();
        let alone = partition.split_off(self.cells[node as usize], &[node]);
        Ok(partition.refine(graph, &[alone], bound, monitor)?.map(|trace| (partition, trace)))
    }

    fn refine(
        &mut self,
        graph: &Coloured,
        first: &[u32],
        mut bound: Option<&Trace>,
        monitor: &Monitor,
    ) -> Result<Option<Trace>, Error> {
        const POLL_SPLITTERS: usize = 256;

        let mut splitters = Splitters { queue: VecDeque::new(), queued: vec![false; self.order.len()] };
        first.iter().for_each(|&cell| splitters.push(cell));
        let mut weights = vec![0u64; self.order.len()];
        let mut touched = Vec::new();
        let mut trace = Trace::new();
        while let Some(splitter) = splitters.queue.pop_front() {
            if trace.len().is_multiple_of(POLL_SPLITTERS) {
                monitor.check()?;
            }
            splitters.queued[splitter as usize] = false;
            for &(far, colour) in self.members(splitter).iter().flat_map(|&node| graph.arcs(node)) {
                if weights[far as usize] == 0 {
                    touched.push(far);
                }
                // Weights of 32 bits cannot wrap around to zero.
                weights[far as usize] += mix(colour.into()) >> 32 | 1;
            }
            let digest = self.split_by(&mut touched, &weights, &mut splitters);
            touched.drain(..).for_each(|node| weights[node as usize] = 0);

            match bound.map(|bound| Some(&digest).cmp(&bound.get(trace.len()))) {
                Some(Ordering::Greater) => return Ok(None),
                Some(Ordering::Less) => bound = None,
                _ => {}
            }
            trace.push(digest);
        }
        Ok(Some(trace))
    }

    /// Splits each touched cell by weight, and returns a digest of what was seen.
    fn split_by(&mut self, touched: &mut [u32], weights: &[u64], splitters: &mut Splitters) -> u64 {
        let weight = |node: &u32| weights[*node as usize];
        touched.sort_unstable_by_key(|node| (self.cells[*node as usize], weight(node)));
        let mut digest = 0;
        let mut parts = Vec::new();
        let mut rest = &*touched;
        while let Some(&first) = rest.first() {
            let cell = self.cells[first as usize];
            let (members, later) =
                rest.split_at(rest.partition_point(|&node| self.cells[node as usize] == cell));
            rest = later;
            parts.clear();
            parts.push(cell);
            for equals in members.chunk_by(|a, b| weight(a) == weight(b)) {
                digest = mix(digest ^ weight(&equals[0])) ^ (u64::from(cell) << 32 | equals.len() as u64);
                if equals.len() < self.members(cell).len() {
                    parts.push(self.split_off(cell, equals));
                }
            }
            // What a node sees of one part follows from the whole and the other parts.
            let largest = parts.iter().copied().max_by_key(|&part| self.sizes[part as usize]);
            let implied = largest.filter(|_| !splitters.queued[cell as usize]);
            parts.iter().filter(|&&part| Some(part) != implied).for_each(|&part| splitters.push(part));
        }
        digest
    }

    /// Moves some members to the end of their cell, as a new cell.
    fn split_off(&mut self, cell: u32, members: &[u32]) -> u32 {
        self.sizes[cell as usize] -= members.len() as u32;
        let part = cell + self.sizes[cell as usize];
        self.sizes[part as usize] = members.len() as u32;
        for (position, &node) in (part..).zip(members) {
            let (old, displaced) = (self.positions[node as usize], self.order[position as usize]);
            self.order.swap(old as usize, position as usize);
            self.positions.swap(node as usize, displaced as usize);
            self.cells[node as usize] = part;
        }
        part
    }
}
