//! The verifier: several ways to place a pattern's nodes, around one definition of an embedding.
//!
//! A [`Run`] knows what a node may map to, what a link asks, and what to do with a whole mapping. The tiers
//! differ only in how they come to mappings:
//!
//! - [`bitsets`] and [`lists`], the *backtracking* tiers, go in the plan's order, through images in ascending
//!   order, under a budget of steps;
//! - [`packed`] and [`records`] do the same in graphs as they are stored, but leave to the others all that they cannot
//!   soon decide;
//! - [`solver`] takes over when the budget runs out, and passes over every mapping that sorts before the
//!   point where the backtracking tier stopped. So each is found once.
//!
//! Before the solver, [`isomorphism`], [`matching`] and [`set_packing`] settle what a search is bad at.

pub(crate) mod bitsets;
mod goal;
mod inverse;
pub(crate) mod isomorphism;
mod leaves;
mod links;
pub(crate) mod lists;
pub(crate) mod matching;
mod node_filter;
pub(crate) mod packed;
pub(crate) mod records;
pub(crate) mod set_packing;
pub(crate) mod solver;
mod walks;

use foldhash::HashMap;
use hassedb_graph::stored::PackedNodes;
use hassedb_graph::{Adjacency, GraphView, LabelId, Monitor, NodeId};

pub use self::goal::Covers;
pub(crate) use self::goal::Goal;
use self::inverse::InverseMap;
use crate::plan::Plan;
use crate::plan::formula::FormulaCache;
use crate::{Conditions, Error, Host, MatchContext, Scratch};

/// Steps between two looks at the monitor.
const POLL_STEPS: usize = 1 << 13;

/// Why a tier stops before it has tried everything.
#[derive(Debug)]
pub(crate) enum Halt {
    /// The goal wants no more.
    Satisfied,
    /// The budget is spent.
    Exhausted,
    Failed(Error),
}

pub(crate) type Flow<T = ()> = Result<T, Halt>;

/// The buffers behind [`Scratch`](crate::Scratch).
#[derive(Default)]
pub(crate) struct Workspace {
    /// By node of the plan.
    images: Vec<NodeId>,
    inverse: InverseMap,
    /// What the caller said of a pattern node and a node, or of a pattern edge and an edge.
    condition_cache: HashMap<(Element, u32), bool>,
    formula_cache: FormulaCache,
    /// Those of the search that this one is a part of.
    pub shared_formula_cache: Option<FormulaCache>,
    /// For the searches that formulas make.
    inner: Option<Box<Scratch>>,
    image_buffers: Vec<Vec<NodeId>>,
    leaves: leaves::Buffers,
    assignment: links::Assignment,
    walks: walks::Buffers,
    goal: goal::Buffers,
    pub bitsets: bitsets::Stacks,
    /// Made on first use, as they take some pages.
    pub packed: Option<Box<PackedNodes>>,
    pub records: Option<Box<records::Buffers>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Element {
    Node(u32),
    Edge(u32),
}

/// One search of one host.
pub(crate) struct Run<'a, 'v> {
    plan: &'a Plan,
    host: Host<'a>,
    graph: GraphView<'a>,
    adjacency: Adjacency<'a>,
    labels: &'a [LabelId],
    simple: bool,
    /// Whether the caller can rule out images.
    screened: bool,
    conditions: &'a mut dyn Conditions,
    monitor: &'a Monitor,
    work: &'a mut Workspace,
    /// The images of the anchored nodes, which come first in the plan.
    anchors: Vec<NodeId>,
    pub goal: Goal<'a, 'v>,
    steps: usize,
    next_poll: usize,
    /// The step at which a backtracking tier gives up.
    pub budget: usize,
    /// The images that the backtracking tier had placed when it gave up.
    resume_from: Vec<NodeId>,
}

impl<'a, 'v> Run<'a, 'v> {
    /// `None` if it is plain that there is no embedding.
    pub fn new(
        plan: &'a Plan,
        host: Host<'a>,
        search: &'a mut MatchContext<'_>,
        goal: Goal<'a, 'v>,
    ) -> Option<Self> {
        let graph = host.view();
        if !plan.fits(graph) {
            return None;
        }
        let mut anchors = Vec::new();
        for node in plan.nodes.iter().take_while(|node| node.anchored) {
            let anchor =
                search.conditions.anchor(node.origin).filter(|image| image.index() < graph.node_count())?;
            anchors.push(anchor);
        }
        let work = &mut search.scratch.0;
        work.reset(plan);
        Some(Self {
            plan,
            host,
            graph,
            adjacency: host.simple_view().outgoing(),
            labels: graph.node_labels(),
            simple: host.is_simple(),
            screened: search.conditions.screens(),
            conditions: &mut *search.conditions,
            monitor: search.monitor,
            work,
            anchors,
            goal,
            steps: 0,
            next_poll: POLL_STEPS,
            budget: usize::MAX,
            resume_from: Vec::new(),
        })
    }

    /// Counts work done, and polls the monitor every so often.
    #[inline]
    fn spend(&mut self, steps: usize) -> Flow {
        self.steps += steps;
        if self.steps >= self.next_poll {
            self.next_poll = self.steps + POLL_STEPS;
            self.monitor.check().map_err(|cause| Halt::Failed(cause.into()))?;
        }
        Ok(())
    }

    /// Gives up if the budget is spent. A backtracking tier calls it with `node` just placed, and not yet built on.
    #[inline]
    fn keep_budget(&mut self, node: usize) -> Flow {
        if self.steps < self.budget {
            return Ok(());
        }
        self.resume_from = self.work.images[..=node].to_vec();
        Err(Halt::Exhausted)
    }

    #[inline]
    fn anchor(&self, node: usize) -> Option<NodeId> {
        self.anchors.get(node).copied()
    }

    #[inline]
    fn passes_screen(&mut self, node: usize, image: NodeId) -> bool {
        !self.screened || self.conditions.may_map(self.plan.nodes[node].origin, image)
    }

    /// Whether `node` may map to `image`, whatever the other nodes do.
    #[inline]
    fn admits(&mut self, node: usize, image: NodeId) -> Flow<bool> {
        let wanted = &self.plan.nodes[node];
        if !wanted.accepts.holds(self.labels[image.index()])
            || self.adjacency.neighbors(image).len() < wanted.degree
            || (wanted.anchored && self.anchor(node) != Some(image))
            || !self.passes_screen(node, image)
        {
            return Ok(false);
        }
        if let Some(formula) = &wanted.formula {
            let Workspace { formula_cache, shared_formula_cache, inner, .. } = &mut *self.work;
            let formula_cache = shared_formula_cache.as_mut().unwrap_or(formula_cache);
            match formula.holds_in(
                self.host,
                image,
                formula_cache,
                inner.get_or_insert_default(),
                self.monitor,
            ) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => return Err(Halt::Failed(error)),
            }
        }
        if wanted.asks_caller {
            let verdict = self.work.condition_cache.entry((Element::Node(node as u32), image.0));
            if !*verdict.or_insert_with(|| self.conditions.node(wanted.origin, image)) {
                return Ok(false);
            }
        }
        match wanted.own_link {
            Some(link) => self.link_holds(link, [image, image], 0),
            None => Ok(self.simple
                || !self.plan.semantics.induced
                || self.graph.outgoing().find(image, image).is_empty()),
        }
    }

    /// Whether the links from `node` to earlier nodes hold, given that the simple graph has their edges.
    #[inline]
    fn joins_earlier(&mut self, node: usize, image: NodeId) -> Flow<bool> {
        for neighbor in self.plan.earlier_neighbors(node) {
            if !self.joins(neighbor, neighbor.other, [self.work.images[neighbor.other], image])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// In an induced search, a placed node that `node` has no link to, but whose image is next to `image`.
    #[inline]
    fn non_neighbor(
        &self,
        node: usize,
        image: NodeId,
        mut placed: impl ExactSizeIterator<Item = usize>,
        occupant: impl Fn(NodeId) -> Option<usize>,
    ) -> Option<usize> {
        const SEARCH_STEPS: usize = 8;

        if !self.plan.semantics.induced {
            return None;
        }
        let is_non_neighbor = |other: &usize| !self.plan.is_linked(node, *other);
        let neighbors = self.adjacency.neighbors(image);
        if neighbors.len() > SEARCH_STEPS * placed.len() {
            placed.find(|other| is_non_neighbor(other) && self.are_adjacent(image, self.work.images[*other]))
        } else {
            neighbors.iter().filter_map(|&neighbor| occupant(neighbor)).find(is_non_neighbor)
        }
    }

    #[inline]
    fn are_adjacent(&self, a: NodeId, b: NodeId) -> bool {
        let (of_a, of_b) = (self.adjacency.neighbors(a), self.adjacency.neighbors(b));
        if of_a.len() <= of_b.len() { of_a.binary_search(&b) } else { of_b.binary_search(&a) }.is_ok()
    }

    /// Lends the inverse map to `search`, which must leave every entry vacant.
    fn with_inverse<T>(&mut self, search: impl FnOnce(&mut Self, &mut InverseMap) -> T) -> T {
        let mut inverse = std::mem::take(&mut self.work.inverse);
        inverse.fit(self.labels.len());
        let outcome = search(self, &mut inverse);
        self.work.inverse = inverse;
        outcome
    }
}

impl Workspace {
    /// A table that one large search has grown is dropped, as clearing it would slow every later one.
    const KEPT_ENTRIES: usize = 1 << 12;

    fn reset(&mut self, plan: &Plan) {
        self.images.resize(plan.nodes.len(), NodeId(0));
        if !self.condition_cache.is_empty() {
            self.condition_cache.clear();
            self.condition_cache.shrink_to(Self::KEPT_ENTRIES);
        }
        if !self.formula_cache.is_empty() {
            self.formula_cache.clear();
            self.formula_cache.shrink_to(Self::KEPT_ENTRIES);
        }
        if plan.has_walks {
            self.walks.reset(plan);
        }
    }
}
