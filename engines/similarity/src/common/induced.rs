//! The common induced subgraph with the most nodes, by partitioning (McSplit: McCreesh, Prosser and Trimble, 2017).
//!
//! The nodes that are left fall into cells. Those of one cell have the same label and the same links to the mapped
//! nodes, so a node can map only within its cell, and a cell adds at most as many nodes as its smaller side has.

use hassedb_graph::{Csr, Interrupted, Monitor, Pulse};
use multiversion::multiversion;

use super::bits::Bits;
use super::{neighbor_sets, reachable, twin_sets};
use crate::Pair;
use crate::linked::{Linked, Run, edge_count};

#[derive(Clone)]
struct Cell<B> {
    /// Its nodes in each graph. Neither is empty.
    sides: [B; 2],
    /// Whether they are linked to a mapped node.
    is_near: bool,
}

impl<B: Bits> Cell<B> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.sides[0].count().min(self.sides[1].count())
    }
}

struct Side<B> {
    neighbors: Vec<B>,
    /// By node: its neighbours by class of link, as the first graph numbers those.
    by_class: Csr<(usize, B)>,
    twins: Vec<B>,
}

impl<B: Bits> Side<B> {
    fn new(graph: &Linked, class_of: impl Fn(usize) -> Option<usize>, room: usize) -> Self {
        let (mut by_class, mut own) =
            (Csr::with_capacity(graph.node_count(), graph.node_count()), Vec::<(usize, B)>::new());
        for links in graph.links.rows() {
            for (class, node) in links.iter().filter_map(|link| Some((class_of(link.class)?, link.node))) {
                match own.iter_mut().find(|(known, _)| *known == class) {
                    Some((_, nodes)) => nodes.insert(node),
                    None => own.push((class, B::of(room, [node]))),
                }
            }
            by_class.push(own.drain(..));
        }
        Self { neighbors: neighbor_sets(graph, room), by_class, twins: twin_sets(graph, room) }
    }
}

struct Search<'a, B> {
    sides: [Side<B>; 2],
    room: usize,
    is_connected: bool,
    pulse: Pulse<'a>,
    /// Those of each depth, one after another.
    cells: Vec<Cell<B>>,
    mapped: Vec<[usize; 2]>,
    best: Vec<[usize; 2]>,
}

/// The pairs of nodes of a largest one.
pub(super) fn largest<B: Bits>(
    pair: Pair<'_>,
    [first, second]: &[Linked; 2],
    is_connected: bool,
    room: usize,
    monitor: &Monitor,
) -> Result<Vec<[usize; 2]>, Interrupted> {
    let are_equal = |own: &[Run], others: &[Run]| {
        edge_count(own) == edge_count(others) && pair.overlap(own, others) == edge_count(own)
    };
    let (mut classes, mut cells, mut pulse) = (Vec::new(), Vec::new(), Pulse::new(monitor));
    for others in second.link_classes.iter() {
        pulse.step(first.link_classes.len())?;
        classes.push(first.link_classes.iter().position(|own| are_equal(own, others)));
    }
    let members = |graph: &Linked, class| {
        B::of(room, (0..graph.node_count()).filter(|&node| graph.classes[node] == class))
    };
    for (class, own) in first.node_classes.iter().enumerate() {
        let mut others = second.node_classes.iter();
        if let Some(other) = others
            .position(|other| (pair.nodes_fit)(own.label, other.label) && are_equal(&own.loops, &other.loops))
        {
            cells.push(Cell { sides: [members(first, class), members(second, other)], is_near: false });
        }
    }
    let sides = [Side::new(first, Some, room), Side::new(second, |class| classes[class], room)];
    let mut search = Search { sides, room, is_connected, pulse, cells, mapped: Vec::new(), best: Vec::new() };
    explore(&mut search, 0)?;
    Ok(search.best)
}

/// Extends the mapping in every way that could beat the best. Its cells start at `first`.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn explore<B: Bits>(search: &mut Search<'_, B>, first: usize) -> Result<(), Interrupted> {
    if search.mapped.len() > search.best.len() {
        search.best.clone_from(&search.mapped);
    }
    loop {
        search.pulse.step(search.room)?;
        let left = search.nodes_left(first);
        let (end, bound) = (search.cells.len(), search.bound(first));
        let Some(place) = search.smallest_cell(first).filter(|_| bound > search.best.len()) else {
            return Ok(());
        };

        // A node of the smaller side is mapped to each of the other side in turn, and then left out.
        let cell = &search.cells[place];
        let side = usize::from(cell.sides[1].count() < cell.sides[0].count());
        let degree = |side: usize, node: usize| search.sides[side].neighbors[node].and(&left[side]).count();
        let node =
            cell.sides[side].members().max_by_key(|&node| degree(side, node)).expect("a side is not empty");
        let (mut images, own_degree) = (cell.sides[1 - side].clone(), degree(side, node));
        while bound > search.best.len() {
            let neighbors = &search.sides[1 - side].neighbors;
            let unlikeness =
                |&image: &usize| neighbors[image].and(&left[1 - side]).count().abs_diff(own_degree);
            let Some(image) = images.members().min_by_key(unlikeness) else { break };
            let is_free = own_degree + unlikeness(&image) == 0 && !search.is_connected;
            images = images.without(&search.sides[1 - side].twins[image]);

            let pair = if side == 0 { [node, image] } else { [image, node] };
            if search.mapped.len() + 1 + search.split(first..end, pair) > search.best.len() {
                search.mapped.push(pair);
                explore(search, end)?;
                search.mapped.pop();
            }
            search.cells.truncate(end);
            // Two nodes with no neighbours left stand in nobody's way.
            if is_free {
                return Ok(());
            }
        }
        let own = &mut search.cells[place].sides[side];
        *own = own.without(&search.sides[side].twins[node]);
        if own.is_empty() {
            search.cells.swap_remove(place);
        }
    }
}

impl<B: Bits> Search<'_, B> {
    /// The nodes that can still be mapped. Those that a connected subgraph cannot reach are dropped from their cells.
    #[inline(always)]
    fn nodes_left(&mut self, first: usize) -> [B; 2] {
        let union = |side: usize, only_near: bool| {
            let mut nodes = B::empty(self.room);
            let cells = self.cells[first..].iter().filter(|cell| cell.is_near || !only_near);
            cells.for_each(|cell| nodes.add_all(&cell.sides[side]));
            nodes
        };
        if !self.is_connected || self.mapped.is_empty() {
            return [union(0, false), union(1, false)];
        }
        let left =
            [0, 1].map(|side| reachable(union(side, true), &union(side, false), &self.sides[side].neighbors));
        for place in (first..self.cells.len()).rev() {
            let sides = &mut self.cells[place].sides;
            *sides = [sides[0].and(&left[0]), sides[1].and(&left[1])];
            if sides.iter().any(B::is_empty) {
                self.cells.swap_remove(place);
            }
        }
        left
    }

    #[inline(always)]
    fn bound(&self, first: usize) -> usize {
        self.mapped.len() + self.cells[first..].iter().map(Cell::room).sum::<usize>()
    }

    #[inline(always)]
    fn smallest_cell(&self, first: usize) -> Option<usize> {
        let must_be_near = self.is_connected && !self.mapped.is_empty();
        let allowed = (first..).zip(&self.cells[first..]).filter(|(_, cell)| cell.is_near || !must_be_near);
        allowed
            .min_by_key(|(_, cell)| cell.sides[0].count().max(cell.sides[1].count()))
            .map(|(place, _)| place)
    }

    /// Appends the cells into which some fall once a pair is mapped, and returns how many nodes those can add.
    #[inline(always)]
    fn split(&mut self, cells: std::ops::Range<usize>, [node, image]: [usize; 2]) -> usize {
        let Self { sides: [first, second], cells: all, .. } = self;
        let mut room = 0;
        for place in cells {
            let Cell { sides: [mut own, mut others], is_near } = all[place].clone();
            own.remove(node);
            others.remove(image);
            let mut add = |sides: [B; 2], is_near| {
                if !sides[0].is_empty() && !sides[1].is_empty() {
                    room += all.push_mut(Cell { sides, is_near }).room();
                }
            };
            add([own.without(&first.neighbors[node]), others.without(&second.neighbors[image])], is_near);
            if own.and(&first.neighbors[node]).is_empty() {
                continue;
            }
            for (class, neighbors) in &first.by_class[node] {
                if let Some((_, images)) = second.by_class[image].iter().find(|(other, _)| other == class) {
                    add([own.and(neighbors), others.and(images)], true);
                }
            }
        }
        room
    }
}
