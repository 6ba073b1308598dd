//! The images still open to each unplaced node, and a matching that shows they can all be distinct.
//!
//! A node gets a domain when the first node linked to it is placed, and each further one narrows it. Changes
//! are undone from a trail. The matching needs no undoing: what is valid in narrow domains is valid in wider.

use std::ops::Range;

use hassedb_graph::NodeId;

use crate::verify::inverse::InverseMap;

pub(super) struct Domains<'h> {
    /// By node, its latest change in the trail.
    latest: Vec<Option<usize>>,
    /// The images of all domains, each in order.
    pub arena: Vec<NodeId>,
    trail: Vec<Change>,
    /// By node, its depth in the search if it is placed.
    depths: Vec<Option<u32>>,
    /// By node, its image if placed, or else its partner in the matching.
    partners: Vec<Option<NodeId>>,
    /// The inverse of `partners`.
    inverse: &'h mut InverseMap,
    /// Holds every unplaced node that has a domain and no partner.
    unmatched: Vec<usize>,
    /// The nodes that the last search for a partner reached.
    pub reached: Vec<usize>,
    /// By node, from which one that search came to it.
    reached_from: Vec<Option<usize>>,
}

/// A node's new domain.
struct Change {
    node: usize,
    images: Range<usize>,
    /// The depth of the placement that narrowed it.
    cause: Option<u32>,
    /// The node's change before this one.
    previous: Option<usize>,
}

/// A point to which changes can be undone.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    trail: usize,
    arena: usize,
}

impl<'h> Domains<'h> {
    pub fn new(nodes: usize, inverse: &'h mut InverseMap) -> Self {
        Self {
            latest: vec![None; nodes],
            arena: Vec::new(),
            trail: Vec::new(),
            depths: vec![None; nodes],
            partners: vec![None; nodes],
            inverse,
            unmatched: Vec::new(),
            reached: Vec::new(),
            reached_from: vec![None; nodes],
        }
    }

    /// Where a node's domain lies in the arena.
    pub fn range(&self, node: usize) -> Option<Range<usize>> {
        self.latest[node].map(|change| self.trail[change].images.clone())
    }

    /// The depths of the placements that narrowed a node's domain.
    pub fn causes(&self, node: usize) -> impl Iterator<Item = u32> {
        let changes = std::iter::successors(self.latest[node], |&change| self.trail[change].previous);
        changes.filter_map(|change| self.trail[change].cause)
    }

    pub fn images(&self, node: usize) -> &[NodeId] {
        &self.arena[self.range(node).unwrap_or_default()]
    }

    pub fn depth(&self, node: usize) -> Option<u32> {
        self.depths[node]
    }

    /// The placed node that maps to `image`.
    pub fn occupant(&self, image: NodeId) -> Option<usize> {
        self.inverse.get(image).filter(|&node| self.depths[node].is_some())
    }

    /// The nodes whose domains were narrowed, latest first.
    pub fn narrowed(&self) -> impl Iterator<Item = usize> {
        self.trail.iter().rev().map(|change| change.node)
    }

    /// Makes the arena from `start` on the domain of `node`, because of where `placed` is.
    pub fn set(&mut self, node: usize, start: usize, placed: Option<usize>) {
        let previous = self.latest[node].replace(self.trail.len());
        let cause = placed.and_then(|node| self.depths[node]);
        self.trail.push(Change { node, images: start..self.arena.len(), cause, previous });
        if self.partners[node].is_none_or(|partner| self.images(node).binary_search(&partner).is_err()) {
            self.release(node);
            self.unmatched.push(node);
        }
    }

    /// Places `node` on an image that has no occupant.
    pub fn place(&mut self, node: usize, image: NodeId, depth: usize) {
        self.release(node);
        if let Some(owner) = self.inverse.get(image) {
            self.partners[owner] = None;
            self.unmatched.push(owner);
        }
        self.inverse.set(image, node);
        (self.partners[node], self.depths[node]) = (Some(image), Some(depth as u32));
    }

    pub fn lift(&mut self, node: usize) {
        self.depths[node] = None;
    }

    pub fn mark(&self) -> Mark {
        Mark { trail: self.trail.len(), arena: self.arena.len() }
    }

    pub fn undo(&mut self, mark: Mark) {
        while self.trail.len() > mark.trail
            && let Some(Change { node, previous, .. }) = self.trail.pop()
        {
            if previous.is_none() {
                self.release(node);
            }
            self.latest[node] = previous;
        }
        self.arena.truncate(mark.arena);
    }

    fn release(&mut self, node: usize) {
        if let Some(partner) = self.partners[node].take() {
            self.inverse.vacate(partner);
        }
    }

    /// Completes the matching. If that fails, the nodes in `reached` have too few free images among them.
    pub fn rematch(&mut self) -> bool {
        while let Some(&node) = self.unmatched.last() {
            if self.latest[node].is_some() && self.partners[node].is_none() && !self.augment(node) {
                return false;
            }
            self.unmatched.pop();
        }
        true
    }

    fn augment(&mut self, first: usize) -> bool {
        self.reached.drain(..).for_each(|node| self.reached_from[node] = None);
        self.reached.push(first);
        let mut visited = 0;
        while let Some(&node) = self.reached.get(visited) {
            visited += 1;
            let images = &self.arena[self.range(node).unwrap_or_default()];
            if let Some(&free) = images.iter().find(|&&image| self.inverse.get(image).is_none()) {
                self.shift_partners(node, free);
                return true;
            }
            for owner in images.iter().filter_map(|&image| self.inverse.get(image)) {
                if self.depths[owner].is_none() && self.reached_from[owner].is_none() {
                    self.reached_from[owner] = Some(node);
                    self.reached.push(owner);
                }
            }
        }
        false
    }

    fn shift_partners(&mut self, last: usize, free: NodeId) {
        let mut next = (Some(last), Some(free));
        while let (Some(node), Some(image)) = next {
            self.inverse.set(image, node);
            next = (self.reached_from[node], self.partners[node].replace(image));
        }
    }
}

impl Drop for Domains<'_> {
    fn drop(&mut self) {
        (0..self.partners.len()).for_each(|node| self.release(node));
    }
}
