//! The candidate space: for each host node, the pattern nodes that may map to it.
//!
//! A pattern node stays only while each of its neighbours stays at some neighbour of the host node. That is
//! arc consistency; one round costs a few words for each edge of the host.

use hassedb_graph::NodeId;

use crate::host::bitsets::BitGraph;
use crate::plan::bitsets::BitsetPlan;
use crate::verify::{Flow, Run, bitsets};

/// Past these sizes the search goes without a space.
const MAX_PATTERN_NODES: usize = 512;
const MAX_WORDS: usize = 1 << 24;
/// Later rounds of refinement remove too little to pay.
const MAX_ROUNDS: usize = 12;

pub(super) struct CandidateSpace {
    /// The words in one set of pattern nodes.
    width: usize,
    sets: Vec<u64>,
    /// By pattern node, how many host nodes it may map to.
    pub sizes: Vec<usize>,
}

impl CandidateSpace {
    pub fn new(run: &mut Run<'_, '_>, bitsets: Option<(&BitsetPlan, BitGraph<'_>)>) -> Flow<Option<Self>> {
        let count = run.plan.nodes.len();
        let width = count.div_ceil(64);
        if count > MAX_PATTERN_NODES || width * run.labels.len() > MAX_WORDS {
            return Ok(None);
        }
        let mut space = Self { width, sets: vec![0; width * run.labels.len()], sizes: vec![0; count] };
        // Bitsets refine much faster than lists.
        if let Some((steps, bit_graph)) = bitsets {
            for (node, image) in bitsets::domains(run, steps, bit_graph)? {
                if run.admits(node, image)? {
                    space.insert(node, image);
                }
            }
            return Ok(Some(space));
        }
        let mut images = Vec::new();
        let mut neighbors = vec![0; width * count];
        for node in 0..count {
            images.clear();
            run.collect_admitted(node, &mut images)?;
            images.iter().for_each(|&image| space.insert(node, image));
            for neighbor in run.plan.adjacent(node) {
                neighbors[node * width + neighbor.other / 64] |= 1 << (neighbor.other % 64);
            }
        }
        space.refine(run, &neighbors)?;
        Ok(Some(space))
    }

    #[inline]
    pub fn allows(&self, node: usize, image: NodeId) -> bool {
        self.sets[image.index() * self.width + node / 64] >> (node % 64) & 1 == 1
    }

    fn insert(&mut self, node: usize, image: NodeId) {
        self.sets[image.index() * self.width + node / 64] |= 1 << (node % 64);
        self.sizes[node] += 1;
    }

    fn set(&self, image: NodeId) -> &[u64] {
        &self.sets[image.index() * self.width..][..self.width]
    }

    fn refine(&mut self, run: &mut Run<'_, '_>, neighbors: &[u64]) -> Flow {
        let mut wanted: Vec<_> = run.graph.nodes().collect();
        let mut stale = vec![true; run.labels.len()];
        let mut nearby = vec![0; self.width];
        for _ in 0..MAX_ROUNDS {
            wanted.retain(|&image| self.set(image).iter().any(|&word| word != 0));
            let mut settled = true;
            for &image in &wanted {
                if !std::mem::take(&mut stale[image.index()]) {
                    continue;
                }
                let row = run.adjacency.neighbors(image);
                run.spend(1 + row.len())?;
                for (word, nearby) in nearby.iter_mut().enumerate() {
                    *nearby =
                        row.iter().fold(0, |set, other| set | self.sets[other.index() * self.width + word]);
                }
                if self.drop_unsupported(image, &nearby, neighbors) {
                    row.iter().for_each(|other| stale[other.index()] = true);
                    settled = false;
                }
            }
            if settled || self.sizes.contains(&0) {
                break;
            }
            // Losses travel far in the direction of a sweep, so each sweep goes back the other way.
            wanted.reverse();
        }
        Ok(())
    }

    /// Whether any pattern node was dropped from `image` for want of a neighbour among those `nearby`.
    fn drop_unsupported(&mut self, image: NodeId, nearby: &[u64], neighbors: &[u64]) -> bool {
        let mut any = false;
        for word in 0..self.width {
            let set = &mut self.sets[image.index() * self.width + word];
            let mut rest = *set;
            let mut dropped = 0;
            while rest != 0 {
                let bit = rest.trailing_zeros();
                let node = 64 * word + bit as usize;
                rest &= rest - 1;
                let pairs = neighbors[node * self.width..].iter().zip(nearby);
                let unsupported = pairs.fold(0, |missing, (wanted, near)| missing | wanted & !near) != 0;
                dropped |= u64::from(unsupported) << bit;
                self.sizes[node] -= usize::from(unsupported);
            }
            *set &= !dropped;
            any |= dropped != 0;
        }
        any
    }
}

impl Run<'_, '_> {
    /// Appends, in order, every host node that `node` may map to when nothing else is known.
    pub(super) fn collect_admitted(&mut self, node: usize, images: &mut Vec<NodeId>) -> Flow {
        let filter = self.node_filter(node, self.host.signatures());
        let start = images.len();
        match (self.anchor(node), self.plan.nodes[node].accepts.one()) {
            (Some(anchor), _) => images.push(anchor),
            (_, Some(label)) => self.host.labelled(label).select(self.plan.nodes[node].signature, images),
            _ => images.extend(self.graph.nodes().filter(|&image| filter.fits(image))),
        }
        let mut kept = start;
        for position in start..images.len() {
            self.spend(1)?;
            images[kept] = images[position];
            kept += usize::from(self.admits(node, images[position])?);
        }
        images.truncate(kept);
        Ok(())
    }
}
