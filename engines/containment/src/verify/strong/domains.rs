//! The images still open to each unplaced node, and a matching that shows they can all be distinct.
//!
//! A node gets a domain when the first node tied to it is placed, and each further one narrows it. Changes
//! are undone from a trail. The matching needs no undoing: what is valid in narrow domains is valid in wider.

use std::ops::Range;

use hassedb_graph::NodeId;

use super::Blame;
use crate::verify::FREE;

pub(super) struct Domains<'h> {
    domains: Vec<Option<Domain>>,
    /// The images of all domains, each in order.
    pub arena: Vec<NodeId>,
    /// The reasons of all domains.
    reasons: Vec<u32>,
    /// Each change: the node, and its domain before.
    trail: Vec<(usize, Option<Domain>)>,
    /// By node, its depth in the search if it is placed.
    depths: Vec<Option<u32>>,
    /// By node, its image if placed, or else its partner in the matching.
    partners: Vec<Option<NodeId>>,
    /// The inverse of `partners`.
    holders: &'h mut [u32],
    /// Holds every unplaced node that has a domain and no partner.
    wanting: Vec<usize>,
    /// The nodes that the last search for a partner reached.
    pub reached: Vec<usize>,
    /// By node, from which one that search came to it.
    reached_from: Vec<Option<usize>>,
}

#[derive(Clone)]
struct Domain {
    images: Range<usize>,
    /// The depths of the placements that rule out every other image.
    reasons: Range<usize>,
}

/// A point to which changes can be undone.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    trail: usize,
    arena: usize,
    reasons: usize,
}

impl<'h> Domains<'h> {
    pub fn new(nodes: usize, holders: &'h mut [u32]) -> Self {
        Self {
            domains: vec![None; nodes],
            reasons: Vec::new(),
            arena: Vec::new(),
            trail: Vec::new(),
            depths: vec![None; nodes],
            partners: vec![None; nodes],
            holders,
            wanting: Vec::new(),
            reached: Vec::new(),
            reached_from: vec![None; nodes],
        }
    }

    /// Where a node's domain lies in the arena.
    pub fn range(&self, node: usize) -> Option<Range<usize>> {
        self.domains[node].as_ref().map(|domain| domain.images.clone())
    }

    /// The depths of the placements that narrowed a node's domain.
    pub fn reasons(&self, node: usize) -> impl Iterator<Item = u32> {
        self.domains[node].iter().flat_map(|domain| &self.reasons[domain.reasons.clone()]).copied()
    }

    pub fn images(&self, node: usize) -> &[NodeId] {
        &self.arena[self.range(node).unwrap_or_default()]
    }

    pub fn depth(&self, node: usize) -> Option<u32> {
        self.depths[node]
    }

    /// The placed node that maps to `image`.
    pub fn occupant(&self, image: NodeId) -> Option<usize> {
        let holder = self.holders[image.index()];
        Some(holder as usize).filter(|&node| holder != FREE && self.depths[node].is_some())
    }

    /// The nodes whose domains were narrowed, latest first.
    pub fn narrowed(&self) -> impl Iterator<Item = usize> {
        self.trail.iter().rev().map(|change| change.0)
    }

    /// The node of the change at a position of the trail.
    pub fn change(&self, position: usize) -> Option<usize> {
        self.trail.get(position).map(|change| change.0)
    }

    pub fn changes(&self) -> usize {
        self.trail.len()
    }

    /// Makes the arena from `start` on the domain of `node`, for the given reasons and those it had.
    pub fn set(&mut self, node: usize, start: usize, because: &mut Blame) {
        because.extend(self.reasons(node));
        let reasons = self.reasons.len()..self.reasons.len() + because.0.len();
        self.reasons.append(&mut because.0);
        let before = self.domains[node].replace(Domain { images: start..self.arena.len(), reasons });
        self.trail.push((node, before));
        if self.partners[node].is_none_or(|partner| self.images(node).binary_search(&partner).is_err()) {
            self.release(node);
            self.wanting.push(node);
        }
    }

    /// Places `node` on an image that has no occupant.
    pub fn place(&mut self, node: usize, image: NodeId, depth: usize) {
        self.release(node);
        let holder = std::mem::replace(&mut self.holders[image.index()], node as u32);
        if holder != FREE {
            self.partners[holder as usize] = None;
            self.wanting.push(holder as usize);
        }
        (self.partners[node], self.depths[node]) = (Some(image), Some(depth as u32));
    }

    pub fn lift(&mut self, node: usize) {
        self.depths[node] = None;
    }

    pub fn mark(&self) -> Mark {
        Mark { trail: self.trail.len(), arena: self.arena.len(), reasons: self.reasons.len() }
    }

    pub fn undo(&mut self, mark: Mark) {
        while self.trail.len() > mark.trail
            && let Some((node, before)) = self.trail.pop()
        {
            if before.is_none() {
                self.release(node);
            }
            self.domains[node] = before;
        }
        self.arena.truncate(mark.arena);
        self.reasons.truncate(mark.reasons);
    }

    fn release(&mut self, node: usize) {
        if let Some(partner) = self.partners[node].take() {
            self.holders[partner.index()] = FREE;
        }
    }

    /// Completes the matching. If that fails, the nodes in `reached` have too few free images among them.
    pub fn rematch(&mut self) -> bool {
        while let Some(&node) = self.wanting.last() {
            if self.domains[node].is_some() && self.partners[node].is_none() && !self.augment(node) {
                return false;
            }
            self.wanting.pop();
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
            if let Some(&free) = images.iter().find(|image| self.holders[image.index()] == FREE) {
                self.shift_partners(node, free);
                return true;
            }
            for holder in images.iter().map(|image| self.holders[image.index()] as usize) {
                if self.depths[holder].is_none() && self.reached_from[holder].is_none() {
                    self.reached_from[holder] = Some(node);
                    self.reached.push(holder);
                }
            }
        }
        false
    }

    fn shift_partners(&mut self, last: usize, free: NodeId) {
        let mut next = (Some(last), Some(free));
        while let (Some(node), Some(image)) = next {
            self.holders[image.index()] = node as u32;
            next = (self.reached_from[node], self.partners[node].replace(image));
        }
    }
}

impl Drop for Domains<'_> {
    fn drop(&mut self) {
        (0..self.partners.len()).for_each(|node| self.release(node));
    }
}
