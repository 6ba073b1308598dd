//! Placing one node: what follows from it, and which earlier placements are to blame if it fails.

use hassedb_graph::NodeId;

use super::{ConflictSet, Solver, WINDOW};
use crate::plan::Neighbor;
use crate::verify::Flow;
use crate::verify::lists::intersect;

impl Solver<'_, '_, '_> {
    /// Places `node` and narrows the domains linked to it. On failure the caller lifts it again.
    pub(super) fn place(&mut self, node: usize, image: NodeId, conflicts: &mut ConflictSet) -> Flow<bool> {
        if let Some(obstacle) = self.obstacle(node, image) {
            conflicts.extend(self.domains.depth(obstacle));
            return Ok(false);
        }
        self.domains.place(node, image, self.frames.len());
        self.run.work.images[node] = image;
        for neighbor in self.run.plan.neighbors(node) {
            if self.domains.depth(neighbor.other).is_some() {
                continue;
            }
            self.narrow(node, image, neighbor)?;
            if !self.domains.rematch() {
                break;
            }
        }
        if self.run.plan.semantics.induced && self.run.plan.nodes.len() <= WINDOW && self.domains.rematch() {
            self.exclude_from_non_neighbors(node, image)?;
        }
        if self.domains.rematch() {
            return Ok(true);
        }
        self.failures += 1;
        self.weights[node] += 1;
        for position in 0..self.domains.reached.len() {
            let starved = self.domains.reached[position];
            self.run.spend(1 + self.domains.images(starved).len())?;
            self.weights[starved] += 1;
            conflicts.extend(self.domains.causes(starved));
            let occupants =
                self.domains.images(starved).iter().filter_map(|&image| self.domains.occupant(image));
            conflicts.extend(occupants.filter_map(|occupant| self.domains.depth(occupant)));
        }
        Ok(false)
    }

    /// A placed node that keeps `node` from an image in its domain.
    fn obstacle(&self, node: usize, image: NodeId) -> Option<usize> {
        let placed = self.frames.iter().map(|frame| frame.node);
        (self.domains.occupant(image))
            .or_else(|| {
                self.run.lower_bound(node).filter(|&lower_bound| image < self.run.work.images[lower_bound])
            })
            .or_else(|| self.run.non_neighbor(node, image, placed, |image| self.domains.occupant(image)))
    }

    fn narrow(&mut self, node: usize, image: NodeId, neighbor: &Neighbor) -> Flow {
        let run = &mut *self.run;
        let other = neighbor.other;
        let link = &run.plan.links[neighbor.link];
        let filter = run.node_filter(other, run.host.signatures());
        let within = if neighbor.adjacent {
            run.adjacency.neighbors(image)
        } else {
            run.reach(link.walks.start, usize::from(link.ends[0] != node), image)?
        };
        let is_new = self.domains.range(other).is_none();
        self.buffer.clear();
        match &self.space {
            _ if !is_new => {
                self.buffer.extend(self.domains.images(other));
                intersect(&mut self.buffer, within);
            }
            Some(space) => self.buffer.extend(within.iter().filter(|&&far| space.allows(other, far))),
            None => filter.select(within, &mut self.buffer),
        }
        let steps = 1 + within.len();
        run.spend(steps)?;

        let start = self.domains.arena.len();
        let admitted = !is_new || self.space.is_some();
        for &far in &self.buffer {
            if (admitted || run.admits(other, far)?) && run.joins(neighbor, node, [image, far])? {
                self.domains.arena.push(far);
            }
        }
        self.domains.set(other, start, Some(node));
        Ok(())
    }

    /// Takes the neighbours of `image` from the domains of the nodes that `node` has no link to.
    fn exclude_from_non_neighbors(&mut self, node: usize, image: NodeId) -> Flow {
        let (plan, row) = (self.run.plan, self.run.adjacency.neighbors(image));
        for other in 0..plan.nodes.len() {
            if self.domains.depth(other).is_some() || plan.is_linked(node, other) {
                continue;
            }
            let images = self.domains.images(other);
            self.run.spend(1 + images.len())?;
            self.buffer.clear();
            self.buffer.extend(images.iter().filter(|far| row.binary_search(far).is_err()));
            if self.buffer.len() < images.len() {
                let start = self.domains.arena.len();
                self.domains.arena.extend_from_slice(&self.buffer);
                self.domains.set(other, start, Some(node));
            }
        }
        Ok(())
    }

    /// Gives a domain to a node that no placed one is linked to.
    pub(super) fn open_domain(&mut self, node: usize) -> Flow {
        let start = self.domains.arena.len();
        match &self.space {
            Some(space) => {
                self.domains.arena.extend(self.run.graph.nodes().filter(|&image| space.allows(node, image)));
                self.run.spend(self.run.labels.len())?;
            }
            None => self.run.collect_admitted(node, &mut self.domains.arena)?,
        }
        self.domains.set(node, start, None);
        Ok(())
    }

    /// Whether exchanging `image` with one that has just failed is an automorphism of the host that moves
    /// no placed image. Then it must fail too, and for the same reasons.
    pub(super) fn is_equivalent_to_failed(&self, image: NodeId, failed: &[NodeId]) -> bool {
        const LOOK_BACK: usize = 16;

        let run = &*self.run;
        let row = run.adjacency.neighbors(image);
        let is_equivalent = |&other: &NodeId| {
            let other_row = run.adjacency.neighbors(other);
            row.len() == other_row.len()
                && run.labels[image.index()] == run.labels[other.index()]
                && self.domains.occupant(other).is_none()
                && row.iter().filter(|&&far| far != other).eq(other_row.iter().filter(|&&far| far != image))
        };
        self.has_equivalence
            && self.domains.occupant(image).is_none()
            && failed.iter().rev().take(LOOK_BACK).any(is_equivalent)
    }
}
