//! The edges and walks of a plan. All those between one pair of nodes form a *link*, checked as a whole.

use std::ops::Range;

use hassedb_graph::{EdgeChoice, PatternEdge};

use crate::alphabet::Accepts;
use crate::{Alphabet, Error};

/// The greatest length that a walk may be required to reach.
pub const MAX_WALK_LENGTH: u32 = 1_000;
/// The most edges that a pattern may have between two nodes.
pub const MAX_PARALLEL_EDGES: usize = 1_000;

/// A link as one of its two different ends sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tie {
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

/// An edge or walk of the pattern. Its fields are in the order by which strands sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Strand {
    pub ends: [usize; 2],
    /// The least and greatest length of a walk.
    pub lengths: Option<(u32, u32)>,
    pub accepts: Accepts,
    pub heading: Heading,
    pub conditioned: bool,
    pub choice: EdgeChoice,
    /// The position in the pattern.
    pub origin: usize,
}

/// Which way a strand runs, seen from the earlier end of its link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Heading {
    Forward,
    Backward,
    Either,
}

impl Heading {
    pub fn reversed(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
            Self::Either => Self::Either,
        }
    }
}

impl Strand {
    pub(super) fn new(origin: usize, edge: &PatternEdge, alphabet: &Alphabet) -> Self {
        Self {
            ends: [edge.source, edge.target],
            lengths: edge.walk.as_ref().map(|lengths| (*lengths.start(), *lengths.end())),
            accepts: alphabet.edges.resolve(&edge.label),
            heading: if edge.directed { Heading::Forward } else { Heading::Either },
            conditioned: edge.conditioned,
            choice: if edge.walk.is_some() { EdgeChoice::Any } else { edge.choice },
            origin,
        }
    }

    pub(super) fn renumber(&mut self, positions: &[usize]) {
        let [a, b] = self.ends.map(|end| positions[end]);
        self.ends = [a.min(b), a.max(b)];
        self.heading = if a > b { self.heading.reversed() } else { self.heading };
    }
}

/// Bundles sorted strands.
pub(super) fn links_of(strands: &[Strand]) -> Result<Vec<Link>, Error> {
    if let Some((least, _)) = strands.iter().filter_map(|strand| strand.lengths).max()
        && least > MAX_WALK_LENGTH
    {
        let limit = format!("a path's least length is {least}, but may be at most {MAX_WALK_LENGTH}");
        return Err(Error::TooLarge(limit));
    }
    let mut links = Vec::with_capacity(strands.len());
    let mut start = 0;
    for bundle in strands.chunk_by(|a, b| a.ends == b.ends) {
        let edges = bundle.partition_point(|strand| strand.lengths.is_none());
        if edges > MAX_PARALLEL_EDGES {
            let limit = format!("a pattern may have at most {MAX_PARALLEL_EDGES} edges between two nodes");
            return Err(Error::TooLarge(limit));
        }
        let (middle, end) = (start + edges, start + bundle.len());
        links.push(Link { ends: bundle[0].ends, edges: start..middle, walks: middle..end });
        start = end;
    }
    Ok(links)
}
