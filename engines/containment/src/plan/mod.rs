//! A pattern, compiled against an alphabet.
//!
//! Nodes are renumbered in the order in which the quick tiers place them, so "earlier" means "placed
//! before". All the edges and walks between one pair of nodes form a *link*, which is checked as a whole.

pub(crate) mod leaves;
mod order;
pub(crate) mod steps;
pub(crate) mod symmetry;

use std::ops::Range;

use hassedb_graph::{GraphView, Pattern, PatternEdge};

use crate::alphabet::Accepts;
use crate::signature::Layout;
use crate::{Alphabet, Error, Semantics};

/// The greatest length that a walk may be required to reach.
pub const MAX_WALK_LENGTH: u32 = 1_000;
/// The most edges that a pattern may have between two nodes.
pub const MAX_PARALLEL_EDGES: usize = 1_000;

#[derive(Debug)]
pub(crate) struct Plan {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// By link; within one, edges come before walks, and narrow tests before wide ones.
    pub strands: Vec<Strand>,
    ties: Vec<Tie>,
    /// The nodes from here on are *leaves*: free of conditions, with no link or one plain edge to the core.
    pub core: usize,
    pub semantics: Semantics,
    /// Whether whole embeddings have a condition.
    pub conditioned: bool,
    /// Whether any node, edge or embedding has a condition or an anchor.
    pub asks_searcher: bool,
    pub has_walks: bool,
    /// Whether some node or edge accepts no label of the alphabet.
    impossible: bool,
    /// The edges that an image must have.
    edge_count: usize,
    /// The connected components, walks counted as connections.
    pub components: usize,
}

#[derive(Debug)]
pub(crate) struct Node {
    /// The position in the pattern.
    pub origin: usize,
    pub accepts: Accepts,
    pub conditioned: bool,
    pub anchored: bool,
    pub signature: u64,
    /// The other nodes that an edge joins it to.
    pub degree: usize,
    /// The link from the node to itself.
    pub own_link: Option<usize>,
    ties: Range<usize>,
    earlier_ties: usize,
}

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

impl Plan {
    pub fn new(pattern: &Pattern, semantics: Semantics, alphabet: &Alphabet) -> Result<Self, Error> {
        let accepts: Vec<_> = pattern.nodes.iter().map(|node| alphabet.nodes.resolve(&node.label)).collect();
        let shares: Vec<_> = accepts.iter().map(|test| alphabet.nodes.share(test)).collect();
        let order = order::of(pattern, &shares);
        let node = |&origin: &usize| Node {
            origin,
            accepts: accepts[origin].clone(),
            conditioned: pattern.nodes[origin].conditioned,
            anchored: pattern.nodes[origin].anchored,
            signature: 0,
            degree: 0,
            own_link: None,
            ties: 0..0,
            earlier_ties: 0,
        };
        let strand = |(origin, edge)| Strand::new(origin, edge, &order.positions, alphabet);
        let mut strands: Vec<_> = pattern.edges.iter().enumerate().map(strand).collect();
        strands.sort_unstable();
        let edges = || strands.iter().filter(|strand| strand.lengths.is_none());

        let mut plan = Self {
            nodes: order.nodes.iter().map(node).collect(),
            links: links_of(&strands)?,
            ties: Vec::new(),
            core: order.core,
            semantics,
            conditioned: pattern.conditioned,
            asks_searcher: pattern.conditioned
                || pattern.nodes.iter().any(|node| node.conditioned || node.anchored)
                || pattern.edges.iter().any(|edge| edge.conditioned),
            has_walks: edges().count() < strands.len(),
            impossible: accepts.iter().chain(edges().map(|edge| &edge.accepts)).any(Accepts::is_empty),
            edge_count: edges().count(),
            components: order.components,
            strands,
        };
        plan.tie_nodes();
        plan.sign_nodes(alphabet);
        Ok(plan)
    }

    /// False if labels or sizes alone rule out an embedding in `graph`.
    pub fn fits(&self, graph: GraphView<'_>) -> bool {
        !self.impossible && self.nodes.len() <= graph.node_count() && self.edge_count <= graph.edge_count()
    }

    /// The links from a node to others, in the order of those others.
    #[inline]
    pub fn ties(&self, node: usize) -> &[Tie] {
        &self.ties[self.nodes[node].ties.clone()]
    }

    /// The links from a node to earlier ones.
    #[inline]
    pub fn earlier_ties(&self, node: usize) -> &[Tie] {
        &self.ties[self.nodes[node].ties.start..][..self.nodes[node].earlier_ties]
    }

    /// The ties of a node that have an edge.
    #[inline]
    pub fn neighbors(&self, node: usize) -> impl Iterator<Item = &Tie> + Clone {
        self.ties(node).iter().filter(|tie| tie.adjacent)
    }

    pub fn is_tied(&self, node: usize, other: usize) -> bool {
        self.ties(node).binary_search_by_key(&other, |tie| tie.other).is_ok()
    }

    fn tie_nodes(&mut self) {
        for link in self.links.iter().filter(|link| link.ends[0] != link.ends[1]) {
            link.ends.iter().for_each(|&end| self.nodes[end].ties.end += 1);
        }
        let mut total = 0;
        for node in &mut self.nodes {
            (node.ties, total) = (total..total, total + node.ties.end);
        }
        self.ties = vec![Tie::default(); total];

        for (link, Link { ends: [earlier, later], edges, walks }) in self.links.iter().enumerate() {
            if earlier == later {
                self.nodes[*earlier].own_link = Some(link);
                continue;
            }
            let adjacent = !edges.is_empty();
            let first = &self.strands[edges.start];
            let plain =
                edges.len() == 1 && walks.is_empty() && first.accepts == Accepts::All && !first.conditioned;
            for (end, other) in [(*earlier, *later), (*later, *earlier)] {
                let node = &mut self.nodes[end];
                self.ties[node.ties.end] = Tie { other, link, adjacent, plain };
                node.ties.end += 1;
                node.degree += usize::from(adjacent);
                node.earlier_ties += usize::from(other < end);
            }
        }
    }

    fn sign_nodes(&mut self, alphabet: &Alphabet) {
        for node in 0..self.nodes.len() {
            let edge_label = |tie: &Tie| self.strands[self.links[tie.link].edges.start].accepts.one();
            let seen = self.neighbors(node).map(|tie| (self.nodes[tie.other].accepts.one(), edge_label(tie)));
            self.nodes[node].signature = alphabet.layout.near(seen).into();
        }
        for node in 0..self.nodes.len() {
            let neighbors = self.neighbors(node).map(|tie| &self.nodes[tie.other]);
            let known =
                neighbors.filter(|other| other.accepts.one().is_some() || !alphabet.nodes.is_varied());
            let far =
                known.fold(0, |far, other| far | Layout::far(other.signature as u32, other.accepts.one()));
            self.nodes[node].signature |= far;
        }
    }
}

impl Strand {
    fn new(origin: usize, edge: &PatternEdge, positions: &[usize], alphabet: &Alphabet) -> Self {
        let (source, target) = (positions[edge.source], positions[edge.target]);
        Self {
            ends: [source.min(target), source.max(target)],
            lengths: edge.walk.as_ref().map(|lengths| (*lengths.start(), *lengths.end())),
            accepts: alphabet.edges.resolve(&edge.label),
            heading: match edge.directed {
                false => Heading::Either,
                true if source <= target => Heading::Forward,
                true => Heading::Backward,
            },
            conditioned: edge.conditioned,
            origin,
        }
    }
}

fn links_of(strands: &[Strand]) -> Result<Vec<Link>, Error> {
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
