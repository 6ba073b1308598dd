//! A pattern, compiled against an alphabet.
//!
//! Nodes are renumbered in the order in which the quick tiers place them, so "earlier" means "placed
//! before".

pub(crate) mod formula;
pub(crate) mod leaves;
mod links;
mod order;
pub(crate) mod steps;
pub(crate) mod symmetry;

use std::ops::Range;
use std::sync::Arc;

use hassedb_graph::{Components, EdgeChoice, GraphView, Pattern, PatternNode};

use self::formula::Test;
use self::links::links_of;
pub(crate) use self::links::{Heading, Link, Strand, Tie};
pub use self::links::{MAX_PARALLEL_EDGES, MAX_WALK_LENGTH};
use crate::alphabet::Accepts;
use crate::signature::Layout;
use crate::{Alphabet, Error, Host, Semantics};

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
    /// The edges whose images are tried one by one, each as its link and its strand. Those that give an embedding
    /// for every image come first.
    pub chosen: Vec<(usize, usize)>,
    /// Whether some node or edge accepts no label of the alphabet.
    impossible: bool,
    /// The edges that an image must have.
    edge_count: usize,
    /// The connected components, walks counted as connections.
    pub components: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// The position in the pattern.
    pub origin: usize,
    pub accepts: Accepts,
    pub formula: Option<Arc<Test>>,
    /// Whether it has a formula, the searcher has a condition on it, or it is distinguished.
    pub conditioned: bool,
    pub asks_searcher: bool,
    pub anchored: bool,
    pub distinguished: bool,
    pub signature: u64,
    /// The other nodes that an edge joins it to.
    pub degree: usize,
    /// The link from the node to itself.
    pub own_link: Option<usize>,
    /// Whether, in a simple host, its label and its edges to earlier nodes are all that it asks.
    pub is_plain: bool,
    ties: Range<usize>,
    earlier_ties: usize,
}

impl Plan {
    /// With `defers_leaves`, leaves come last, which suits hosts whose nodes have signatures.
    pub fn new(
        pattern: &Pattern,
        semantics: Semantics,
        alphabet: &Alphabet,
        defers_leaves: bool,
    ) -> Result<Self, Error> {
        let node = |(origin, node): (usize, &PatternNode)| {
            Ok(Node {
                origin,
                accepts: alphabet.nodes.resolve(&node.label),
                formula: node
                    .formula
                    .as_ref()
                    .map(|formula| Test::new(formula, alphabet).map(Arc::new))
                    .transpose()?,
                conditioned: node.conditioned || node.formula.is_some() || node.distinguished,
                asks_searcher: node.conditioned,
                anchored: node.anchored,
                distinguished: node.distinguished,
                signature: 0,
                degree: 0,
                own_link: None,
                is_plain: false,
                ties: 0..0,
                earlier_ties: 0,
            })
        };
        let nodes = pattern.nodes.iter().enumerate().map(node).collect::<Result<Vec<_>, Error>>()?;
        let strand = |(origin, edge)| Strand::new(origin, edge, alphabet);
        let strands: Vec<_> = pattern.edges.iter().enumerate().map(strand).collect();
        let labels: Vec<_> =
            nodes.iter().map(|node| order::surprise(alphabet.nodes.share(&node.accepts))).collect();
        let order = match defers_leaves {
            true => order::of(
                &nodes,
                &strands,
                &order::guess_rarities(&nodes, &strands, &labels, alphabet.mean_degree),
                true,
            ),
            false => order::of(&nodes, &strands, &labels, false),
        };
        let mut plan = Self::arrange(nodes, strands, order, semantics, pattern.conditioned)?;
        plan.sign_nodes(alphabet);
        Ok(plan)
    }

    /// The same pattern, ordered by how many nodes of a typical host have each node's label and signature.
    /// Label counts alone cannot tell a common arrangement of common labels from a rare one.
    pub fn informed_by(&self, host: Host<'_>) -> Result<Self, Error> {
        const SAMPLE: usize = 1024;

        let (signatures, count) = (host.signatures(), host.view().node_count());
        let rarity = |node: &Node| {
            let pool = node.accepts.one().map_or(signatures, |label| host.labelled(label).signatures);
            let stride = pool.len().div_ceil(SAMPLE).max(1);
            let images =
                stride * pool.iter().step_by(stride).filter(|&image| node.signature & !image == 0).count();
            order::surprise((images + 1) as f32 / (count + 1) as f32) + node.degree as u32
        };
        let rarities: Vec<_> = self.nodes.iter().map(rarity).collect();
        let order = order::of(&self.nodes, &self.strands, &rarities, true);
        Self::arrange(self.nodes.clone(), self.strands.clone(), order, self.semantics, self.conditioned)
    }

    /// Puts nodes in order, and the strands between them into links.
    fn arrange(
        mut nodes: Vec<Node>,
        mut strands: Vec<Strand>,
        order: order::Order,
        semantics: Semantics,
        conditioned: bool,
    ) -> Result<Self, Error> {
        strands.iter_mut().for_each(|strand| strand.renumber(&order.positions));
        strands.sort_unstable_by_key(|strand| (strand.ends[0] as u128) << 64 | strand.ends[1] as u128);
        strands.chunk_by_mut(|a, b| a.ends == b.ends).for_each(<[_]>::sort_unstable);
        let edges = || strands.iter().filter(|strand| strand.lengths.is_none());
        for (node, &position) in nodes.iter_mut().zip(&order.positions) {
            (node.degree, node.own_link, node.ties, node.earlier_ties) = (0, None, position..0, 0);
        }
        nodes.sort_unstable_by_key(|node| node.ties.start);

        let links = links_of(&strands)?;
        let is_chosen = |&(_, strand): &(usize, usize)| match strands[strand].choice {
            EdgeChoice::Every => true,
            EdgeChoice::Tested => conditioned,
            EdgeChoice::Any => false,
        };
        let of_links =
            links.iter().enumerate().flat_map(|(at, link)| link.edges.clone().map(move |edge| (at, edge)));
        let mut chosen: Vec<_> = of_links.filter(is_chosen).collect();
        chosen.sort_by_key(|&(_, strand)| strands[strand].choice);

        let mut plan = Self {
            links,
            chosen,
            ties: Vec::new(),
            core: order.core,
            semantics,
            conditioned,
            asks_searcher: conditioned
                || nodes.iter().any(|node| node.conditioned || node.anchored)
                || strands.iter().any(|strand| strand.conditioned),
            has_walks: edges().count() < strands.len(),
            impossible: nodes.iter().any(|node| node.accepts.is_empty())
                || edges().any(|edge| edge.accepts.is_empty()),
            edge_count: edges().count(),
            components: order.components,
            nodes,
            strands,
        };
        plan.tie_nodes();
        Ok(plan)
    }

    /// A plan for each connected component. Its nodes and strands keep their positions in the whole pattern.
    pub fn split(&self) -> Result<Vec<Self>, Error> {
        let components = components(self.nodes.len(), &self.strands);
        let positions = components.positions();
        let mut parts = vec![(Vec::new(), Vec::new()); components.sizes.len()];
        for (node, &component) in self.nodes.iter().zip(&components.of_node) {
            parts[component as usize].0.push(node.clone());
        }
        for strand in &self.strands {
            let (_, strands) = &mut parts[components.of_node[strand.ends[0]] as usize];
            strands.push(Strand { ends: strand.ends.map(|end| positions[end] as usize), ..strand.clone() });
        }
        let plan = |(nodes, strands): (Vec<Node>, Vec<Strand>)| {
            let order = order::of(&nodes, &strands, &vec![0; nodes.len()], false);
            Self::arrange(nodes, strands, order, self.semantics, false)
        };
        parts.into_iter().map(plan).collect()
    }

    /// Whether one mapping of the nodes may be several embeddings in `host`.
    pub fn multiplies_in(&self, host: Host<'_>) -> bool {
        let first = self.chosen.first().map(|&(_, strand)| self.strands[strand].choice);
        first == Some(EdgeChoice::Every) && !host.is_simple()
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
        for position in 0..self.nodes.len() {
            let node = &self.nodes[position];
            self.nodes[position].is_plain = matches!(node.accepts, Accepts::One(_) | Accepts::All)
                && !(node.conditioned || node.anchored || node.own_link.is_some())
                && self.earlier_ties(position).iter().all(|tie| tie.plain);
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

/// The connected components of a pattern, with walks counted as connections.
fn components(nodes: usize, strands: &[Strand]) -> Components {
    Components::new(nodes, strands.iter().map(|strand| strand.ends.map(|end| end as u32)))
}
