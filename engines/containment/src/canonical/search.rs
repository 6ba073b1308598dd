//! The search tree of individualisation and refinement (McKay and Piperno, *Practical graph isomorphism, II*).
//!
//! A node's children each put one member of a cell alone. The canonical leaf is the one with the least *trace*: the digests
//! of the refinements on its way, and last a hash of the graph in its order. A branch ends once its trace exceeds the least
//! so far. Two leaves that give one graph reveal an automorphism, which maps a finished branch to the current one, and
//! prunes others. Now and then a branch that has lost is followed to a leaf all the same, to find automorphisms there too.

use std::cmp::Ordering;

use foldhash::HashMap;
use hassedb_graph::{Reservation, UnionFind};

use super::coloured::inverse;
use super::labelling::{Labeller, Labelling, Orbits};
use super::partition::Partition;
use super::residual::{Joins, Residual};
use crate::Error;

/// The search does so many times the work of one such experimental path between two of them.
const EXPERIMENT_INTERVAL: usize = 8;
/// A root with so many children has them compared first, for at most this many times the work of reading the graph.
const MANY_CHILDREN: usize = 32;
const MOST_COMPARING: usize = 64;
/// The most nodes in all the leaves that are remembered.
const LEAF_NODES: usize = 1 << 22;

/// The least trace so far, and how far along it the current path is.
#[derive(Default)]
struct Trace {
    least: Vec<u64>,
    position: usize,
    /// By depth, the cell that was chosen after this trace.
    targets: Vec<u32>,
}

impl Trace {
    /// Takes a digest from the way to a node at some depth. False if the path has lost.
    #[inline]
    fn admits(&mut self, digest: u64, depth: usize) -> bool {
        match self.least.get(self.position).map_or(Ordering::Less, |least| digest.cmp(least)) {
            Ordering::Greater => return false,
            Ordering::Equal => {}
            Ordering::Less => {
                self.least.truncate(self.position);
                self.least.push(digest);
                self.targets.truncate(depth);
            }
        }
        self.position += 1;
        true
    }
}

/// A node of the tree on the current path.
struct Level {
    cell: u32,
    cell_count: usize,
    trace_position: usize,
    children: Option<Children>,
}

/// What a node needs once its first child, the least member of the cell, is done.
struct Children {
    members: Vec<u32>,
    next: usize,
    /// Of positions in `members`, under the first so many generators.
    orbits: UnionFind,
    generators: usize,
}

struct Leaf {
    order: Vec<u32>,
    path: Vec<u32>,
}

struct Search<'a, 'm> {
    labeller: &'a mut Labeller<'m>,
    partition: Partition<'a>,
    joins: Joins,
    trace: Trace,
    levels: Vec<Level>,
    /// The nodes that have been put alone.
    path: Vec<u32>,
    /// By the hash of their graphs.
    leaves: HashMap<u64, Leaf>,
    best: Option<u64>,
    /// Automorphisms, each as the nodes that it moves with their images. One may also be all the orbits of a leaf.
    generators: Vec<Vec<(u32, u32)>>,
    held: Reservation,
    /// The partition's work at which an experimental path is next due.
    next_experiment: usize,
}

pub(super) fn search<'a>(
    labeller: &'a mut Labeller<'_>,
    partition: Partition<'a>,
    joins: Joins,
) -> Result<Labelling, Error> {
    let mut search = Search {
        held: labeller.monitor.reservation(),
        labeller,
        partition,
        joins,
        trace: Trace::default(),
        levels: Vec::new(),
        path: Vec::new(),
        leaves: HashMap::default(),
        best: None,
        generators: Vec::new(),
        next_experiment: 0,
    };
    let mut child = search.enter()?;
    search.compare_roots_children()?;
    while let Some(node) = child.or_else(|| search.next_child()) {
        child = search.visit(node)?;
    }

    let mut orbits = Orbits::new(search.partition.order.len());
    orbits.join(search.generators.into_iter().flatten());
    let best =
        search.best.and_then(|hash| search.leaves.remove(&hash)).expect("the first path ends in a leaf");
    Ok(Labelling { order: best.order, orbits })
}

impl Search<'_, '_> {
    /// Finds the least trace of the root's children before any is searched, since a later and lesser one would waste that search.
    /// It stops once many tie: automorphisms rule those out for less.
    fn compare_roots_children(&mut self) -> Result<(), Error> {
        let Some(&Level { cell, cell_count, trace_position, .. }) = self.levels.first() else {
            return Ok(());
        };
        if self.partition.members(cell).len() < MANY_CHILDREN {
            return Ok(());
        }
        let most_work = self.partition.work + MOST_COMPARING * self.partition.graph.arc_count();
        let (children, mut admitted) = (self.partition.members(cell).to_vec(), 0);
        for (compared, node) in children.into_iter().enumerate() {
            let trace = &mut |digest| self.trace.admits(digest, 1);
            admitted += usize::from(self.partition.individualise(node, trace, &mut self.labeller.pulse)?);
            self.partition.undo(cell_count);
            self.trace.position = trace_position;
            if admitted > 3 + compared / 4 || self.partition.work > most_work {
                break;
            }
        }
        self.next_experiment = 2 * self.partition.work;
        Ok(())
    }

    /// Goes down to a child of the deepest level. Gives that child's first child, if it has one that is worth a visit.
    fn visit(&mut self, node: u32) -> Result<Option<u32>, Error> {
        self.path.push(node);
        let (depth, cell_count) = (self.path.len(), self.partition.cell_count());
        let trace = &mut |digest| self.trace.admits(digest, depth);
        if self.partition.individualise(node, trace, &mut self.labeller.pulse)? {
            return self.enter();
        }
        if self.partition.work >= self.next_experiment {
            self.partition.undo(cell_count);
            self.experiment(node)?;
        }
        Ok(None)
    }

    /// Makes a level or a leaf of the current partition, and gives the level's first child.
    fn enter(&mut self) -> Result<Option<u32>, Error> {
        let (depth, finished) = (self.path.len(), self.finish()?);
        let known = self.trace.targets.get(depth).copied();
        let target = if finished.is_none() { known.or_else(|| self.target()) } else { None };
        let is_admitted = self.trace.admits(target.is_some().into(), depth);
        let Some(cell) = target else { return self.reach_leaf(finished, is_admitted).map(|()| None) };
        if !is_admitted {
            return Ok(None);
        }
        if self.trace.targets.len() == depth {
            self.trace.targets.push(cell);
        }
        let (cell_count, trace_position) = (self.partition.cell_count(), self.trace.position);
        self.levels.push(Level { cell, cell_count, trace_position, children: None });
        Ok(self.partition.members(cell).iter().copied().min())
    }

    /// The first of the largest cells that have residual arcs.
    fn target(&mut self) -> Option<u32> {
        let (mut target, mut size) = (None, 1);
        for cell in self.partition.cells() {
            if self.partition.size(cell) > size && self.joins.has_residual_arcs(&self.partition, cell) {
                (target, size) = (Some(cell), self.partition.size(cell));
            }
        }
        target
    }

    /// The order of a leaf, if what is left has fallen into small pieces. Only a few depths are looked at, as that takes a pass
    /// over the graph.
    fn finish(&mut self) -> Result<Option<Labelling>, Error> {
        let (depth, count) = (self.path.len(), self.partition.order.len());
        if self.partition.is_discrete() || !(depth.is_power_of_two() && depth.ilog2() % 2 == 1) {
            return Ok(None);
        }
        let most = (count / 2).min(2 * count.isqrt());
        if let Some(cell) = self.target()
            && self.joins.is_large_and_cyclic(&self.partition, self.partition.members(cell)[0], most)
        {
            return Ok(None);
        }
        let residual = Residual::of(&self.partition, &mut self.joins);
        let is_small = residual.largest_cyclic() <= most;
        is_small.then(|| self.labeller.assemble(&self.partition, &residual)).transpose()
    }

    /// Follows a child that has lost, and then first children, to a leaf.
    fn experiment(&mut self, mut node: u32) -> Result<(), Error> {
        let before = self.partition.work;
        let finished = loop {
            self.partition.individualise(node, &mut |_| true, &mut self.labeller.pulse)?;
            let finished = self.finish()?;
            let target = if finished.is_none() { self.target() } else { None };
            match target.and_then(|cell| self.partition.members(cell).iter().min()) {
                Some(&first) => node = first,
                None => break finished,
            }
            self.path.push(node);
        };
        let work = self.partition.work - before + self.partition.graph.arc_count();
        self.next_experiment = self.partition.work + EXPERIMENT_INTERVAL * work;
        self.reach_leaf(finished, false)
    }

    /// Unless it is `finished`, the partition has no residual arc, so that the nodes of each cell are interchangeable.
    fn reach_leaf(&mut self, finished: Option<Labelling>, may_be_best: bool) -> Result<(), Error> {
        let (graph, partition) = (self.partition.graph, &self.partition);
        let (order, orbits) =
            finished.map_or_else(|| (partition.order.clone(), None), |it| (it.order, Some(it.orbits)));
        let positions = inverse(&order);
        let hash = graph.hash(&positions);
        self.labeller.pulse.step(graph.arc_count())?;

        if let Some(earlier) = self.leaves.get(&hash) {
            let image = |node: u32| earlier.order[positions[node as usize] as usize];
            if graph.has_automorphism(image) {
                let shared = earlier.path.iter().zip(&self.path).take_while(|(a, b)| a == b).count();
                self.levels.truncate(shared + 1);
                let moved = graph.nodes().map(|node| (node, image(node))).collect();
                return self.add_generator(moved);
            }
        }
        if may_be_best && self.trace.admits(hash, self.path.len()) {
            if self.best.replace(hash).is_none() {
                self.next_experiment = EXPERIMENT_INTERVAL * (partition.work + graph.arc_count());
            }
            let alike = match orbits {
                Some(mut orbits) => graph.nodes().map(|node| (node, orbits.least(node))).collect(),
                None => graph
                    .nodes()
                    .map(|node| (node, order[partition.cell_of[node as usize] as usize]))
                    .collect(),
            };
            self.add_generator(alike)?;
        }
        if self.leaves.len() * order.len() > LEAF_NODES {
            self.leaves.retain(|&other, _| Some(other) == self.best);
        }
        self.leaves.insert(hash, Leaf { order, path: self.path.clone() });
        Ok(())
    }

    fn add_generator(&mut self, mut pairs: Vec<(u32, u32)>) -> Result<(), Error> {
        pairs.retain(|(node, image)| node != image);
        pairs.shrink_to_fit();
        self.held.grow(size_of_val(&pairs[..]))?;
        self.generators.push(pairs);
        Ok(())
    }

    /// Goes back up to the deepest level that has a child which no known automorphism maps to an earlier one.
    fn next_child(&mut self) -> Option<u32> {
        loop {
            self.path.truncate(self.levels.len().checked_sub(1)?);
            let level = self.levels.last_mut()?;
            self.partition.undo(level.cell_count);
            self.trace.position = level.trace_position;
            let children = level.children.get_or_insert_with(|| {
                let mut members = self.partition.members(level.cell).to_vec();
                members.sort_unstable();
                Children { orbits: UnionFind::new(members.len()), members, next: 1, generators: 0 }
            });
            if children.next < children.members.len() {
                children.learn(&self.generators, &self.partition, level.cell);
            }
            let unlike = (children.next..children.members.len())
                .find(|&at| children.orbits.find(at as u32) == at as u32);
            if let Some(at) = unlike {
                children.next = at + 1;
                return Some(children.members[at]);
            }
            self.levels.pop();
        }
    }
}

impl Children {
    /// Takes in the new generators that keep the partition, and so the path to it.
    fn learn(&mut self, generators: &[Vec<(u32, u32)>], partition: &Partition<'_>, cell: u32) {
        let cell_of = |node: u32| partition.cell_of[node as usize];
        let position = |node: u32| self.members.partition_point(|&member| member < node) as u32;
        for pairs in &generators[self.generators..] {
            if pairs.iter().all(|&(node, image)| cell_of(node) == cell_of(image)) {
                for &(node, image) in pairs.iter().filter(|&&(node, _)| cell_of(node) == cell) {
                    self.orbits.union(position(node), position(image));
                }
            }
        }
        self.generators = generators.len();
    }
}
