//! A pattern, compiled against an alphabet.
//!
//! Nodes are renumbered in the order in which the backtracking tiers place them, so "earlier" means "placed
//! before".

pub(crate) mod bitsets;
pub(crate) mod formula;
pub(crate) mod leaves;
mod links;
mod order;
pub(crate) mod symmetry;

use std::ops::Range;
use std::sync::Arc;

use hassedb_graph::{Components, EdgeChoice, GraphView, Pattern, PatternNode};

use self::formula::PlannedFormula;
use self::links::links_of;
pub(crate) use self::links::{Direction, Link, Neighbor, PlanEdge};
pub use self::links::{MAX_PARALLEL_EDGES, MAX_WALK_LENGTH};
use crate::alphabet::LabelSet;
use crate::signature::SignatureLayout;
use crate::{Alphabet, Error, Host, Semantics};

#[derive(Debug)]
pub(crate) struct Plan {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// By link; within one, edges come before walks, and narrow tests before wide ones.
    pub edges: Vec<PlanEdge>,
    neighbors: Vec<Neighbor>,
    /// The nodes from here on are *leaves*: free of conditions, with no link or one plain edge to the core.
    pub core: usize,
    pub semantics: Semantics,
    /// Whether whole embeddings have a condition.
    pub conditioned: bool,
    /// Whether any node, edge or embedding has a condition or an anchor.
    pub asks_caller: bool,
    pub has_walks: bool,
    /// The edges whose images are tried one by one, each as its link and its plan edge. Those that give an embedding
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
    pub accepts: LabelSet,
    pub formula: Option<Arc<PlannedFormula>>,
    /// Whether it has a formula, the caller has a condition on it, or it is distinguished.
    pub conditioned: bool,
    pub asks_caller: bool,
    pub anchored: bool,
    pub distinguished: bool,
    pub signature: u64,
    /// The other nodes that an edge joins it to.
    pub degree: usize,
    /// The link from the node to itself.
    pub own_link: Option<usize>,
    /// Whether, in a simple host, its label and its edges to earlier nodes are all that it asks.
    pub is_plain: bool,
    neighbors: Range<usize>,
    earlier_neighbors: usize,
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
                    .map(|formula| PlannedFormula::new(formula, alphabet).map(Arc::new))
                    .transpose()?,
                conditioned: node.conditioned || node.formula.is_some() || node.distinguished,
                asks_caller: node.conditioned,
                anchored: node.anchored,
                distinguished: node.distinguished,
                signature: 0,
                degree: 0,
                own_link: None,
                is_plain: false,
                neighbors: 0..0,
                earlier_neighbors: 0,
            })
        };
        let nodes = pattern.nodes.iter().enumerate().map(node).collect::<Result<Vec<_>, Error>>()?;
        let plan_edge = |(origin, edge)| PlanEdge::new(origin, edge, alphabet);
        let edges: Vec<_> = pattern.edges.iter().enumerate().map(plan_edge).collect();
        let labels: Vec<_> =
            nodes.iter().map(|node| order::rarity_of(alphabet.nodes.share(&node.accepts))).collect();
        let order = if defers_leaves {
            order::of(
                &nodes,
                &edges,
                &order::guess_rarities(&nodes, &edges, &labels, alphabet.mean_degree),
                true,
            )
        } else {
            order::of(&nodes, &edges, &labels, false)
        };
        let mut plan = Self::arrange(nodes, edges, order, semantics, pattern.conditioned)?;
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
            order::rarity_of((images + 1) as f32 / (count + 1) as f32) + node.degree as u32
        };
        let rarities: Vec<_> = self.nodes.iter().map(rarity).collect();
        let order = order::of(&self.nodes, &self.edges, &rarities, true);
        Self::arrange(self.nodes.clone(), self.edges.clone(), order, self.semantics, self.conditioned)
    }

    /// Puts nodes in order, and the plan edges between them into links.
    fn arrange(
        mut nodes: Vec<Node>,
        mut plan_edges: Vec<PlanEdge>,
        order: order::Order,
        semantics: Semantics,
        conditioned: bool,
    ) -> Result<Self, Error> {
        plan_edges.iter_mut().for_each(|plan_edge| plan_edge.renumber(&order.positions));
        plan_edges
            .sort_unstable_by_key(|plan_edge| (plan_edge.ends[0] as u128) << 64 | plan_edge.ends[1] as u128);
        plan_edges.chunk_by_mut(|a, b| a.ends == b.ends).for_each(<[_]>::sort_unstable);
        let edges = || plan_edges.iter().filter(|plan_edge| plan_edge.lengths.is_none());
        for (node, &position) in nodes.iter_mut().zip(&order.positions) {
            (node.degree, node.own_link) = (0, None);
            node.neighbors = position..0;
            node.earlier_neighbors = 0;
        }
        nodes.sort_unstable_by_key(|node| node.neighbors.start);

        let links = links_of(&plan_edges)?;
        let is_chosen = |&(_, plan_edge): &(usize, usize)| match plan_edges[plan_edge].choice {
            EdgeChoice::Every => true,
            EdgeChoice::Tested => conditioned,
            EdgeChoice::Any => false,
        };
        let of_links =
            links.iter().enumerate().flat_map(|(at, link)| link.edges.clone().map(move |edge| (at, edge)));
        let mut chosen: Vec<_> = of_links.filter(is_chosen).collect();
        chosen.sort_by_key(|&(_, plan_edge)| plan_edges[plan_edge].choice);

        let mut plan = Self {
            links,
            chosen,
            neighbors: Vec::new(),
            core: order.core,
            semantics,
            conditioned,
            asks_caller: conditioned
                || nodes.iter().any(|node| node.conditioned || node.anchored)
                || plan_edges.iter().any(|plan_edge| plan_edge.conditioned),
            has_walks: edges().count() < plan_edges.len(),
            impossible: nodes.iter().any(|node| node.accepts.is_empty())
                || edges().any(|edge| edge.accepts.is_empty()),
            edge_count: edges().count(),
            components: order.components,
            nodes,
            edges: plan_edges,
        };
        plan.list_neighbors();
        Ok(plan)
    }

    /// A plan for each connected component. Its nodes and plan edges keep their positions in the whole pattern.
    pub fn split(&self) -> Result<Vec<Self>, Error> {
        let components = components(self.nodes.len(), &self.edges);
        let positions = components.positions();
        let mut parts = vec![(Vec::new(), Vec::new()); components.sizes.len()];
        for (node, &component) in self.nodes.iter().zip(&components.of_node) {
            parts[component as usize].0.push(node.clone());
        }
        for edge in &self.edges {
            let (_, edges) = &mut parts[components.of_node[edge.ends[0]] as usize];
            edges.push(PlanEdge { ends: edge.ends.map(|end| positions[end] as usize), ..edge.clone() });
        }
        let plan = |(nodes, edges): (Vec<Node>, Vec<PlanEdge>)| {
            let order = order::of(&nodes, &edges, &vec![0; nodes.len()], false);
            Self::arrange(nodes, edges, order, self.semantics, false)
        };
        parts.into_iter().map(plan).collect()
    }

    /// Whether one mapping of the nodes may be several embeddings in `host`.
    pub fn multiplies_in(&self, host: Host<'_>) -> bool {
        let first = self.chosen.first().map(|&(_, edge)| self.edges[edge].choice);
        first == Some(EdgeChoice::Every) && !host.is_simple()
    }

    /// False if labels or sizes alone rule out an embedding in `graph`.
    pub fn fits(&self, graph: GraphView<'_>) -> bool {
        !self.impossible && self.nodes.len() <= graph.node_count() && self.edge_count <= graph.edge_count()
    }

    /// The nodes that a node is linked to, in order.
    #[inline]
    pub fn neighbors(&self, node: usize) -> &[Neighbor] {
        &self.neighbors[self.nodes[node].neighbors.clone()]
    }

    /// Those of them that are placed earlier: its backward neighbours.
    #[inline]
    pub fn earlier_neighbors(&self, node: usize) -> &[Neighbor] {
        &self.neighbors[self.nodes[node].neighbors.start..][..self.nodes[node].earlier_neighbors]
    }

    /// Those of them that an edge joins it to, and not only a walk.
    #[inline]
    pub fn adjacent(&self, node: usize) -> impl Iterator<Item = &Neighbor> + Clone {
        self.neighbors(node).iter().filter(|neighbor| neighbor.adjacent)
    }

    pub fn is_linked(&self, node: usize, other: usize) -> bool {
        self.neighbors(node).binary_search_by_key(&other, |neighbor| neighbor.other).is_ok()
    }

    fn list_neighbors(&mut self) {
        for link in self.links.iter().filter(|link| link.ends[0] != link.ends[1]) {
            link.ends.iter().for_each(|&end| self.nodes[end].neighbors.end += 1);
        }
        let mut total = 0;
        for node in &mut self.nodes {
            (node.neighbors, total) = (total..total, total + node.neighbors.end);
        }
        self.neighbors = vec![Neighbor::default(); total];

        for (link, Link { ends: [earlier, later], edges, walks }) in self.links.iter().enumerate() {
            if earlier == later {
                self.nodes[*earlier].own_link = Some(link);
                continue;
            }
            let adjacent = !edges.is_empty();
            let first = &self.edges[edges.start];
            let plain =
                edges.len() == 1 && walks.is_empty() && first.accepts == LabelSet::All && !first.conditioned;
            for (end, other) in [(*earlier, *later), (*later, *earlier)] {
                let node = &mut self.nodes[end];
                self.neighbors[node.neighbors.end] = Neighbor { other, link, adjacent, plain };
                node.neighbors.end += 1;
                node.degree += usize::from(adjacent);
                node.earlier_neighbors += usize::from(other < end);
            }
        }
        for position in 0..self.nodes.len() {
            let node = &self.nodes[position];
            self.nodes[position].is_plain = matches!(node.accepts, LabelSet::One(_) | LabelSet::All)
                && !(node.conditioned || node.anchored || node.own_link.is_some())
                && self.earlier_neighbors(position).iter().all(|neighbor| neighbor.plain);
        }
    }

    fn sign_nodes(&mut self, alphabet: &Alphabet) {
        for node in 0..self.nodes.len() {
            let edge_label =
                |neighbor: &Neighbor| self.edges[self.links[neighbor.link].edges.start].accepts.one();
            let seen = self
                .adjacent(node)
                .map(|neighbor| (self.nodes[neighbor.other].accepts.one(), edge_label(neighbor)));
            self.nodes[node].signature = alphabet.layout.near(seen).into();
        }
        for node in 0..self.nodes.len() {
            let neighbors = self.adjacent(node).map(|neighbor| &self.nodes[neighbor.other]);
            let known =
                neighbors.filter(|other| other.accepts.one().is_some() || !alphabet.nodes.is_varied());
            let far = known.fold(0, |far, other| {
                far | SignatureLayout::far(other.signature as u32, other.accepts.one())
            });
            self.nodes[node].signature |= far;
        }
    }
}

/// The connected components of a pattern, with walks counted as connections.
fn components(nodes: usize, edges: &[PlanEdge]) -> Components {
    Components::new(nodes, edges.iter().map(|edge| edge.ends.map(|end| end as u32)))
}
