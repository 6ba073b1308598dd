//! The edges and walks of a plan. All those between one pair of nodes form a *link*, checked as a whole.

use std::ops::Range;

use hassedb_graph::{EdgeChoice, PatternEdge};

use crate::alphabet::LabelSet;
use crate::{Alphabet, Error};

/// The greatest length that a walk may be required to reach.
pub const MAX_WALK_LENGTH: u32 = 1_000;
/// The most edges that a pattern may have between two nodes.
pub const MAX_PARALLEL_EDGES: usize = 1_000;

/// Another pattern node, and the link to it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Neighbor {
    pub other: usize,
    pub link: usize,
    /// Whether the link has an edge, so that the images are neighbours.
    pub adjacent: bool,
    /// Whether, in a simple host, being neighbours is all that the link asks.
    pub plain: bool,
}

#[derive(Debug)]
pub(crate) struct Link {
    /// The earlier end, then the later.
    pub ends: [usize; 2],
    pub edges: Range<usize>,
    pub walks: Range<usize>,
}

/// An edge or walk of the pattern. Its fields are in the order by which plan edges sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PlanEdge {
    pub ends: [usize; 2],
    /// The least and greatest length of a walk.
    pub lengths: Option<(u32, u32)>,
    pub accepts: LabelSet,
    pub direction: Direction,
    pub conditioned: bool,
    pub choice: EdgeChoice,
    /// The position in the pattern.
    pub origin: usize,
}

/// Which way a plan edge runs, seen from the earlier end of its link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Direction {
    Forward,
    Backward,
    Either,
}

impl Direction {
    pub fn reversed(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
            Self::Either => Self::Either,
        }
    }
}

impl PlanEdge {
    pub(super) fn new(origin: usize, edge: &PatternEdge, alphabet: &Alphabet) -> Self {
        Self {
            ends: [edge.source, edge.target],
            lengths: edge.walk.as_ref().map(|lengths| (*lengths.start(), *lengths.end())),
            accepts: alphabet.edges.resolve(&edge.label),
            direction: if edge.directed { Direction::Forward } else { Direction::Either },
            conditioned: edge.conditioned,
            choice: if edge.walk.is_some() { EdgeChoice::Any } else { edge.choice },
            origin,
        }
    }

    pub(super) fn renumber(&mut self, positions: &[usize]) {
        let [a, b] = self.ends.map(|end| positions[end]);
        self.ends = [a.min(b), a.max(b)];
        self.direction = if a > b { self.direction.reversed() } else { self.direction };
    }
}

/// Bundles sorted plan edges.
pub(super) fn links_of(plan_edges: &[PlanEdge]) -> Result<Vec<Link>, Error> {
    if let Some((least, _)) = plan_edges.iter().filter_map(|edge| edge.lengths).max()
        && least > MAX_WALK_LENGTH
    {
        let limit = format!("a path's least length is {least}, but may be at most {MAX_WALK_LENGTH}");
        return Err(Error::TooLarge(limit));
    }
    let mut links = Vec::with_capacity(plan_edges.len());
    let mut start = 0;
    for bundle in plan_edges.chunk_by(|a, b| a.ends == b.ends) {
        let edges = bundle.partition_point(|edge| edge.lengths.is_none());
        if edges > MAX_PARALLEL_EDGES {
            let limit = format!("a pattern may have at most {MAX_PARALLEL_EDGES} edges between two nodes");
            return Err(Error::TooLarge(limit));
        }
        let middle = start + edges;
        let end = start + bundle.len();
        links.push(Link { ends: bundle[0].ends, edges: start..middle, walks: middle..end });
        start = end;
    }
    Ok(links)
}
