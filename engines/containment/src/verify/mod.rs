//! The verifier: four ways to place a pattern's nodes, around one definition of an embedding.
//!
//! A [`Run`] knows what a node may map to, what a link asks, and what to do with a whole mapping. The tiers
//! differ only in how they come to mappings:
//!
//! - [`masks`] and [`lists`], the *quick* tiers, backtrack in the plan's order, through images in ascending
//!   order, under a budget of steps;
//! - [`cells`] does the same in packed hosts, but leaves to the others all that it cannot soon decide;
//! - [`strong`] takes over when the budget runs out, and passes over every mapping that sorts before the
//!   point where the quick tier stopped. So each is found once.
//!
//! Before the strong tier, [`whole`], [`pairs`] and [`packing`] settle some questions that a search is bad at.

pub(crate) mod cells;
mod goal;
mod holders;
mod leaves;
mod links;
pub(crate) mod lists;
pub(crate) mod masks;
pub(crate) mod packing;
pub(crate) mod pairs;
mod sketch;
pub(crate) mod strong;
mod walks;
pub(crate) mod whole;

use foldhash::HashMap;
use hassedb_graph::{Adjacency, GraphView, LabelId, Monitor, NodeId};

pub use self::goal::Covers;
pub(crate) use self::goal::Goal;
use self::holders::Holders;
use crate::plan::Plan;
use crate::plan::formula::Findings;
use crate::{Conditions, Error, Host, Scratch, Search};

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
    holders: Holders,
    /// What the searcher said of a pattern node and a node, or of a pattern edge and an edge.
    verdicts: HashMap<(Subject, u32), bool>,
    findings: Findings,
    /// Those of the search that this one is a part of.
    pub lent_findings: Option<Findings>,
    /// For the searches that formulas make.
    inner: Option<Box<Scratch>>,
    pools: Vec<Vec<NodeId>>,
    leaves: leaves::Buffers,
    assignment: links::Assignment,
    walks: walks::Buffers,
    goal: goal::Buffers,
    pub masks: masks::Stacks,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Node(u32),
    Edge(u32),
}

/// One search of one host.
pub(crate) struct Run<'a, 'v> {
    plan: &'a Plan,
    host: Host<'a>,
    graph: GraphView<'a>,
    skeleton: Adjacency<'a>,
    labels: &'a [LabelId],
    simple: bool,
    /// Whether the searcher can rule out images.
    screened: bool,
    conditions: &'a mut dyn Conditions,
    monitor: &'a Monitor,
    work: &'a mut Workspace,
    /// The images of the anchored nodes, which come first in the plan.
    anchors: Vec<NodeId>,
    pub goal: Goal<'a, 'v>,
    steps: usize,
    next_poll: usize,
    /// The step at which a quick tier gives up.
    pub budget: usize,
    /// The images that the quick tier had placed when it gave up.
    resume_from: Vec<NodeId>,
}

impl<'a, 'v> Run<'a, 'v> {
    /// `None` if it is plain that there is no embedding.
    pub fn new(
        plan: &'a Plan,
        host: Host<'a>,
        search: &'a mut Search<'_>,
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
            skeleton: host.skeleton().outgoing(),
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

    /// Gives up if the budget is spent. A quick tier calls it with `node` just placed, and not yet built on.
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
            || self.skeleton.neighbors(image).len() < wanted.degree
            || (wanted.anchored && self.anchor(node) != Some(image))
            || !self.passes_screen(node, image)
        {
            return Ok(false);
        }
        if let Some(formula) = &wanted.formula {
            let Workspace { findings, lent_findings, inner, .. } = &mut *self.work;
            let findings = lent_findings.as_mut().unwrap_or(findings);
            match formula.holds_in(self.host, image, findings, inner.get_or_insert_default(), self.monitor) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => return Err(Halt::Failed(error)),
            }
        }
        if wanted.asks_searcher {
            let verdict = self.work.verdicts.entry((Subject::Node(node as u32), image.0));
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

    /// Whether the links from `node` to earlier nodes hold, given that the skeleton has their edges.
    #[inline]
    fn joins_earlier(&mut self, node: usize, image: NodeId) -> Flow<bool> {
        for tie in self.plan.earlier_ties(node) {
            if !self.joins(tie, tie.other, [self.work.images[tie.other], image])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// In an induced search, a placed node that `node` has no link to, but whose image is next to `image`.
    #[inline]
    fn stranger(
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
        let is_stranger = |other: &usize| !self.plan.is_tied(node, *other);
        let neighbors = self.skeleton.neighbors(image);
        if neighbors.len() > SEARCH_STEPS * placed.len() {
            placed.find(|other| is_stranger(other) && self.are_adjacent(image, self.work.images[*other]))
        } else {
            neighbors.iter().filter_map(|&neighbor| occupant(neighbor)).find(is_stranger)
        }
    }

    #[inline]
    fn are_adjacent(&self, a: NodeId, b: NodeId) -> bool {
        let (of_a, of_b) = (self.skeleton.neighbors(a), self.skeleton.neighbors(b));
        if of_a.len() <= of_b.len() { of_a.binary_search(&b) } else { of_b.binary_search(&a) }.is_ok()
    }

    /// Lends the table of holders to `search`, which must leave every entry vacant.
    fn with_holders<T>(&mut self, search: impl FnOnce(&mut Self, &mut Holders) -> T) -> T {
        let mut holders = std::mem::take(&mut self.work.holders);
        holders.fit(self.labels.len());
        let outcome = search(self, &mut holders);
        self.work.holders = holders;
        outcome
    }
}

impl Workspace {
    /// A table that one large search has grown is dropped, as clearing it would slow every later one.
    const KEPT_ENTRIES: usize = 1 << 12;

    fn reset(&mut self, plan: &Plan) {
        self.images.resize(plan.nodes.len(), NodeId(0));
        if !self.verdicts.is_empty() {
            self.verdicts.clear();
            self.verdicts.shrink_to(Self::KEPT_ENTRIES);
        }
        if !self.findings.is_empty() {
            self.findings.clear();
            self.findings.shrink_to(Self::KEPT_ENTRIES);
        }
        if plan.has_walks {
            self.walks.reset(plan);
        }
    }
}
