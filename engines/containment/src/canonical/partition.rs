//! Ordered partitions of a graph's nodes, and colour refinement in O(m log² n).
//!
//! Cells are split by what their nodes see of another cell until nothing changes. Every choice depends on
//! positions and colours alone, so isomorphic graphs end with corresponding cells in the same places.

use std::collections::VecDeque;

use hassedb_graph::{Interrupted, Pulse, mix};

use super::coloured::{Coloured, inverse};

/// What an arc of some colour adds to the weight of its far node.
#[inline]
fn weight_of(colour: u32) -> u64 {
    const FIRST: [u64; 4] = [mix(0), mix(1), mix(2), mix(3)];

    FIRST.get(colour as usize).copied().unwrap_or_else(|| mix(colour.into()))
}

#[derive(Clone, Copy, Default)]
struct Cell {
    size: u32,
    /// How many of its nodes the current splitter sees. They are moved to its end.
    touched: u32,
    /// Whether others have yet to be split by it.
    is_queued: bool,
}

/// A cell is named by the position at which it starts.
pub(super) struct Partition<'a> {
    pub graph: &'a Coloured,
    pub order: Vec<u32>,
    positions: Vec<u32>,
    /// By node.
    pub cell_of: Vec<u32>,
    cells: Vec<Cell>,
    /// Every cell but the first, in the order in which they were split off.
    trail: Vec<u32>,
    /// The arcs that it has followed so far.
    pub work: usize,

    splitters: VecDeque<u32>,
    /// By node, a hash of the colours of its arcs from the current splitter.
    weights: Vec<u64>,
    touched_nodes: Vec<u32>,
    touched_cells: Vec<u32>,
}

impl<'a> Partition<'a> {
    /// The refinement of a graph's colours.
    pub fn of(graph: &'a Coloured, pulse: &mut Pulse<'_>) -> Result<Self, Interrupted> {
        let count = graph.colours.len();
        let key = |node: u32| (graph.colours[node as usize], graph.arcs(node).len() as u32);
        let mut keyed: Vec<_> =
            graph.nodes().map(|node| (u64::from(key(node).0) << 32 | u64::from(key(node).1), node)).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        let order: Vec<_> = keyed.iter().map(|&(_, node)| node).collect();
        let mut partition = Self {
            graph,
            positions: inverse(&order),
            order,
            cell_of: vec![0; count],
            cells: vec![Cell::default(); count],
            trail: Vec::with_capacity(count),
            work: 0,
            splitters: VecDeque::with_capacity(count),
            weights: vec![0; count],
            touched_nodes: vec![0; count + 1],
            touched_cells: Vec::with_capacity(count / 2),
        };
        let mut start = 0;
        for members in keyed.chunk_by(|a, b| a.0 == b.0) {
            partition.make_cell(start, members.len() as u32);
            partition.enqueue(start);
            start += members.len() as u32;
        }
        partition.refine(&mut |_| true, pulse)?;
        Ok(partition)
    }

    #[inline]
    pub fn size(&self, cell: u32) -> u32 {
        self.cells[cell as usize].size
    }

    #[inline]
    pub fn members(&self, cell: u32) -> &[u32] {
        &self.order[cell as usize..][..self.size(cell) as usize]
    }

    /// Every cell, in order.
    pub fn cells(&self) -> impl Iterator<Item = u32> {
        let within = |cell: u32| Some(cell).filter(|&cell| (cell as usize) < self.order.len());
        std::iter::successors(within(0), move |&cell| within(cell + self.size(cell)))
    }

    pub fn cell_count(&self) -> usize {
        self.trail.len() + 1
    }

    pub fn is_discrete(&self) -> bool {
        self.cell_count() >= self.order.len()
    }

    /// Goes back to when it had so many cells.
    pub fn undo(&mut self, cell_count: usize) {
        for part in self.trail.drain(cell_count - 1..).rev() {
            let (cell, size) =
                (self.cell_of[self.order[part as usize - 1] as usize], self.cells[part as usize].size);
            self.order[part as usize..][..size as usize]
                .iter()
                .for_each(|&node| self.cell_of[node as usize] = cell);
            self.cells[cell as usize].size += size;
        }
    }

    /// Puts a node in a cell of its own, and refines. `trace` gets a digest of each step, which is equal in corresponding
    /// refinements. Once it gives false, so does this, and the partition must be undone.
    pub fn individualise(
        &mut self,
        node: u32,
        trace: &mut impl FnMut(u64) -> bool,
        pulse: &mut Pulse<'_>,
    ) -> Result<bool, Interrupted> {
        let cell = self.cell_of[node as usize];
        self.cells[cell as usize].size -= 1;
        let alone = cell + self.size(cell);
        self.move_to(node, alone);
        self.make_cell(alone, 1);
        self.enqueue(alone);
        self.refine(trace, pulse)
    }

    /// Splits the cells by a number for each node that depends on no numbering, and refines.
    pub fn distinguish(&mut self, numbers: &[u64], pulse: &mut Pulse<'_>) -> Result<(), Interrupted> {
        for node in self.graph.nodes() {
            self.weights[node as usize] = numbers[node as usize];
            self.touched_nodes[node as usize] = node;
        }
        self.split_touched(numbers.len());
        self.refine(&mut |_| true, pulse).map(drop)
    }

    fn refine(
        &mut self,
        trace: &mut impl FnMut(u64) -> bool,
        pulse: &mut Pulse<'_>,
    ) -> Result<bool, Interrupted> {
        let mut goes_on = true;
        while let Some(splitter) = self.splitters.pop_front() {
            self.cells[splitter as usize].is_queued = false;
            if !goes_on || self.is_discrete() {
                continue;
            }
            let (weights, touched_nodes) = (&mut self.weights[..], &mut self.touched_nodes[..]);
            let (mut touched, mut work) = (0, 8);
            for &node in &self.order[splitter as usize..][..self.cells[splitter as usize].size as usize] {
                work += self.graph.arcs(node).len();
                for &(far, colour) in self.graph.arcs(node) {
                    let weight = &mut weights[far as usize];
                    touched_nodes[touched] = far;
                    touched += usize::from(*weight == 0);
                    *weight = weight.wrapping_add(weight_of(colour));
                }
            }
            self.work += work;
            pulse.step(work)?;
            goes_on = trace(self.split_touched(touched));
        }
        Ok(goes_on && trace(self.cell_count() as u64))
    }

    /// Splits the cells of the first so many touched nodes by weight, and returns a digest of what was seen.
    #[inline]
    fn split_touched(&mut self, count: usize) -> u64 {
        let mut digest = 0_u64;
        for at in 0..count {
            let node = self.touched_nodes[at];
            let start = self.cell_of[node as usize];
            digest = digest.wrapping_add(mix(self.weights[node as usize] ^ u64::from(start)));
            let cell = &mut self.cells[start as usize];
            if cell.size > 1 {
                cell.touched += 1;
                let position = start + cell.size - cell.touched;
                if cell.touched == 1 {
                    self.touched_cells.push(start);
                }
                self.move_to(node, position);
            }
        }
        self.touched_cells.sort_unstable();
        while let Some(cell) = self.touched_cells.pop() {
            self.split(cell);
        }
        self.touched_nodes[..count].iter().for_each(|&node| self.weights[node as usize] = 0);
        digest
    }

    #[inline]
    fn split(&mut self, cell: u32) {
        let Cell { size, touched, is_queued } = self.cells[cell as usize];
        self.cells[cell as usize].touched = 0;
        let (first_touched, end) = (cell + size - touched, cell + size);
        let members = &mut self.order[first_touched as usize..end as usize];
        let weight = |node: &u32| self.weights[*node as usize];
        let are_alike = members[1..].iter().all(|node| weight(node) == weight(&members[0]));
        if are_alike && touched == size {
            return;
        } else if !are_alike {
            members.sort_unstable_by_key(weight);
            (first_touched..)
                .zip(members)
                .for_each(|(position, node)| self.positions[*node as usize] = position);
        }

        let (mut start, first_part) = (first_touched, self.trail.len());
        self.cells[cell as usize].size -= touched;
        while start < end {
            let weights =
                self.order[start as usize..end as usize].iter().map(|&node| self.weights[node as usize]);
            let own = self.weights[self.order[start as usize] as usize];
            let size =
                if are_alike { touched } else { weights.take_while(|&weight| weight == own).count() as u32 };
            if start == cell {
                self.cells[cell as usize].size = size;
            } else {
                self.make_cell(start, size);
            }
            start += size;
        }

        // What a node sees of one part follows from the whole and the other parts.
        let larger =
            |largest: u32, &part: &u32| if self.size(part) > self.size(largest) { part } else { largest };
        let implied = if is_queued { cell } else { self.trail[first_part..].iter().fold(cell, larger) };
        for at in first_part..self.trail.len() {
            self.enqueue(if self.trail[at] == implied { cell } else { self.trail[at] });
        }
    }

    #[inline]
    fn make_cell(&mut self, start: u32, size: u32) {
        self.cells[start as usize].size = size;
        self.order[start as usize..][..size as usize]
            .iter()
            .for_each(|&node| self.cell_of[node as usize] = start);
        if start > 0 {
            self.trail.push(start);
        }
    }

    /// Single nodes split most for their cost, so they go first.
    #[inline]
    fn enqueue(&mut self, cell: u32) {
        self.cells[cell as usize].is_queued = true;
        if self.size(cell) == 1 { self.splitters.push_front(cell) } else { self.splitters.push_back(cell) }
    }

    #[inline]
    fn move_to(&mut self, node: u32, position: u32) {
        let (old, displaced) = (self.positions[node as usize], self.order[position as usize]);
        self.order[old as usize] = displaced;
        self.positions[displaced as usize] = old;
        self.order[position as usize] = node;
        self.positions[node as usize] = position;
    }
}
