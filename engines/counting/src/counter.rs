//! Which patterns can be counted here, and their plans.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hassedb_containment::{Conditions, Semantics};
use hassedb_graph::{EdgeChoice, GraphView, LabelTest, Labels, Monitor, Pattern, PatternEdge, Pulse};

use crate::program::{Domain, Operation, Program};
use crate::term::{MAX_NODES, ONE, Table, Term};
use crate::weights::{EdgeTest, MAX_BUNDLE, Subject, Test};
use crate::work::Result;
use crate::{Skeleton, Weights, Work};

/// The most pairs of nodes that an induced pattern may leave unjoined. Each doubles the time to plan it.
const MAX_GAPS: usize = 15;
/// By the pattern's nodes, about how many microseconds it takes to plan.
const PLANNING: [u64; MAX_NODES + 1] = [0, 5, 10, 30, 100, 1000, 10_000, 100_000, 1_000_000];
/// With fewer stars than this of the pattern's size, a graph is listed sooner than it is made ready.
const FEW_STARS: f64 = 30_000.0;
const FEW_EDGES: usize = 10_000;

/// A pattern that can be counted by decomposition.
#[derive(Debug)]
pub struct Counter {
    pattern: Arc<Pattern>,
    semantics: Semantics,
    root: Option<usize>,
    /// For graphs that are more than their skeletons, and for the others.
    plans: [OnceLock<Option<Plan>>; 2],
}

impl Counter {
    /// With a `root`, it counts for each image of that node. `None` if the pattern is large, or has a path, an anchor or a
    /// condition on whole embeddings.
    pub fn new(pattern: &Arc<Pattern>, semantics: Semantics, root: Option<usize>) -> Option<Self> {
        let size = pattern.nodes.len();
        if !(2..=MAX_NODES).contains(&size) || pattern.conditioned {
            return None;
        }
        let counter = Self { pattern: pattern.clone(), semantics, root, plans: Default::default() };
        let is_text = |label: &LabelTest| !matches!(label, LabelTest::Codes(_));
        let fits =
            pattern.nodes.iter().all(|node| !node.anchored && node.formula.is_none() && is_text(&node.label))
                && pattern.edges.iter().all(|edge| {
                    edge.walk.is_none()
                        && is_text(&edge.label)
                        && counter.between(edge.source, edge.target).count() <= MAX_BUNDLE
                });
        (fits && counter.gaps() <= MAX_GAPS && (!semantics.unique || counter.repeats_by_symmetry()))
            .then_some(counter)
    }

    fn between(&self, a: usize, b: usize) -> impl Iterator<Item = (usize, &PatternEdge)> {
        self.pattern
            .edges
            .iter()
            .enumerate()
            .filter(move |(_, edge)| [[a, b], [b, a]].contains(&[edge.source, edge.target]))
    }

    fn gaps(&self) -> usize {
        let pairs = Term::new(self.pattern.nodes.len()).pairs();
        pairs.filter(|&[a, b]| self.semantics.induced && self.between(a, b).next().is_none()).count()
    }

    /// Whether two embeddings cover the same only if they differ by an automorphism.
    fn repeats_by_symmetry(&self) -> bool {
        fn are_equal_or_disjoint<'a>(mut tests: impl Iterator<Item = &'a LabelTest> + Clone) -> bool {
            let first = tests.clone().next();
            tests.clone().all(|test| Some(test) == first)
                || tests.all(|test| matches!(test, LabelTest::Is(_)))
        }
        let Pattern { nodes, edges, .. } = &*self.pattern;
        self.pattern.is_self_contained()
            && nodes.iter().all(|node| !node.distinguished)
            && edges.iter().all(|edge| edge.directed == edges[0].directed)
            && are_equal_or_disjoint(nodes.iter().map(|node| &node.label))
            && are_equal_or_disjoint(edges.iter().map(|edge| &edge.label))
    }

    /// Whether a graph may have so many embeddings that to list them takes longer.
    pub fn suits(&self, view: GraphView<'_>) -> bool {
        let leaves = self.pattern.nodes.len() as i32 - 1;
        let stars = |node| {
            let incoming = if view.is_directed() { view.incoming().neighbors(node).len() } else { 0 };
            ((view.outgoing().neighbors(node).len() + incoming) as f64).powi(leaves)
        };
        view.edge_count() > FEW_EDGES
            || view.edge_count() > 64 && view.nodes().map(stars).sum::<f64>() > FEW_STARS
    }

    /// Whether its labels, directions or size may leave a search little to list, in a graph that [suits](Self::suits) it.
    pub fn may_be_rare(&self) -> bool {
        let Pattern { nodes, edges, .. } = &*self.pattern;
        nodes.len() > 5
            || nodes.iter().any(|node| node.conditioned || node.label != LabelTest::Any)
            || edges.iter().any(|edge| {
                edge.conditioned
                    || edge.directed
                    || edge.label != LabelTest::Any
                    || edge.source == edge.target
            })
    }

    /// About how long it takes to make a graph ready, and the plan if there is none yet.
    pub fn preparation(&self, view: GraphView<'_>) -> Duration {
        let is_planned = self.plans.iter().any(|plan| plan.get().is_some());
        let planning = if is_planned { 0 } else { PLANNING[self.pattern.nodes.len()] + (10 << self.gaps()) };
        Duration::from_micros(planning)
            + Duration::from_nanos(30 * (view.node_count() + view.edge_count()) as u64)
    }

    /// `None` if embeddings are to be unique, and in this graph a division does not make them so.
    pub fn plan(&self, skeleton: &Skeleton, monitor: &Monitor) -> Result<Option<&Plan>> {
        let slot = &self.plans[usize::from(skeleton.is_whole)];
        if slot.get().is_none() {
            let plan = self.make_plan(skeleton.is_whole, monitor)?;
            slot.get_or_init(|| plan);
        }
        Ok(slot.get().and_then(Option::as_ref))
    }

    fn make_plan(&self, is_whole: bool, monitor: &Monitor) -> Result<Option<Plan>> {
        let Semantics { induced, unique } = self.semantics;
        let mut term = Term::new(self.pattern.nodes.len());
        let mut plan = Plan { program: Program::new(), tests: Vec::new(), term, induced, divisor: 1 };
        // Only a graph that is more than its skeleton can have edges that an induced pattern must refuse.
        let counts_edges = induced && !is_whole;
        for (position, node) in self.pattern.nodes.iter().enumerate() {
            let edges = self.edge_tests(position, position, is_whole);
            if counts_edges || node.conditioned || node.label != LabelTest::Any || !edges.is_empty() {
                let node = Some((node.label.clone(), node.conditioned.then_some(position)));
                term.nodes[position] = plan.table(Test { node, edges });
            }
        }
        for [a, b] in term.pairs() {
            let edges = self.edge_tests(a, b, is_whole);
            let table = match edges[..] {
                [] => continue,
                [
                    EdgeTest { label: LabelTest::Any, is_outward: None, condition: None, multiplies: false },
                ] if !counts_edges => ONE,
                _ => plan.table(Test { node: None, edges }),
            };
            plan.program.multiply_link(&mut term, [a, b], table);
        }

        plan.term = term.part(self.root.as_slice(), term.all());
        if unique {
            plan.divisor = term.automorphisms();
            let multiplies = plan.tests.iter().flat_map(|test| &test.edges).any(|edge| edge.multiplies);
            if multiplies || self.root.is_some() && plan.term.automorphisms() != plan.divisor {
                return Ok(None);
            }
        }
        plan.program.add_embeddings(&plan.term, induced, monitor)?;
        Ok(Some(plan))
    }

    fn edge_tests(&self, a: usize, b: usize, is_whole: bool) -> Vec<EdgeTest> {
        let test = |(position, edge): (usize, &PatternEdge)| EdgeTest {
            label: edge.label.clone(),
            is_outward: edge.directed.then_some(edge.source == a),
            condition: edge.conditioned.then_some(position),
            multiplies: edge.choice == EdgeChoice::Every && !is_whole,
        };
        let mut tests: Vec<_> = self.between(a, b).map(test).collect();
        tests.sort_by_key(|test| !test.multiplies);
        tests
    }
}

/// How a pattern is counted.
#[derive(Debug)]
pub struct Plan {
    program: Program,
    tests: Vec<Test>,
    term: Term,
    induced: bool,
    divisor: u128,
}

impl Plan {
    fn table(&mut self, test: Test) -> Table {
        let domain = if test.node.is_some() { Domain::Nodes } else { Domain::Arcs };
        let (reversed, known) =
            (test.reversed(), |test: &Test| self.tests.iter().position(|other| other == test));
        match (known(&test), known(&reversed).filter(|_| domain == Domain::Arcs)) {
            (Some(given), _) => self.program.add(Operation::Given(given), domain),
            (None, Some(given)) => {
                let table = self.program.add(Operation::Given(given), domain);
                self.program.reverse(table)
            }
            (None, None) => {
                let (given, is_symmetric) = (Operation::Given(self.tests.len()), test == reversed);
                self.tests.push(test);
                if is_symmetric {
                    self.program.add_symmetric(given, domain)
                } else {
                    self.program.add(given, domain)
                }
            }
        }
    }

    /// About how long it takes on one thread.
    pub fn cost(&self, skeleton: &Skeleton, monitor: &Monitor) -> Result<Duration> {
        Ok(Duration::from_nanos(self.program.cost(skeleton, monitor)? as u64))
    }

    /// Tries the pattern's tests on every node and edge of the graph that `skeleton` was made from.
    pub fn weights(
        &self,
        skeleton: &Skeleton,
        view: GraphView<'_>,
        labels: &Labels,
        conditions: &mut dyn Conditions,
        monitor: &Monitor,
    ) -> Result<Weights> {
        let subject =
            Subject { skeleton, view, labels, conditions, induced: self.induced, pulse: Pulse::new(monitor) };
        subject.weights(&self.tests, monitor.reservation())
    }

    /// The number of embeddings, or one for each node if there is a root. `None` if 128 bits might not hold a step on the way.
    pub fn count(&self, skeleton: &Skeleton, weights: &Weights, work: Work<'_>) -> Result<Option<Vec<u128>>> {
        let components = self.term.components(self.term.all()).into_iter();
        let stars: f64 = components
            .map(|nodes| skeleton.most_homomorphisms(nodes.count_ones() as usize).max(1.0))
            .product();
        let heaviest = weights.tables.iter().flatten().max().map_or(1.0, |&weight| weight.max(1) as f64);
        let bound = stars * heaviest.powi((self.term.size + self.term.linked_pairs().count()) as i32);
        if bound >= i128::MAX as f64 {
            return Ok(None);
        }
        let domain = if self.term.roots == 0 { Domain::Whole } else { Domain::Nodes };
        let mut counts = self.program.run(skeleton, &weights.tables, domain, bound, work)?.swap_remove(0);
        if self.divisor > 1 {
            counts.iter_mut().for_each(|count| *count /= self.divisor);
        }
        Ok(Some(counts))
    }
}
