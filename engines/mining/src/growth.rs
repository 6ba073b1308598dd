//! Visits one pattern: lists its occurrences, and finds the steps that lead to its children.

use std::sync::Arc;

use hassedb_containment::Scratch;
use hassedb_graph::{Pulse, Result};

use crate::code::{Code, NEW, Shape, Step};
use crate::minimal::{Judge, Verdict};
use crate::occurrences::{Lister, Occurrences};
use crate::search::{Found, Goal, Problem};

/// To ask the matcher about the steps of one kind costs about as much as to list so many embeddings.
const EMBEDDINGS_PER_KIND: usize = 64;
/// The first few unlisted graphs also pay for planning the matchers, and so must be this many times worse.
const PLANNING_FACTOR: usize = 16;

/// With so many graphs left, it pays to judge every step before they are listed; with so many, those that look frequent.
const MANY_GRAPHS: usize = 256;
const FEW_GRAPHS: usize = 8;

/// What a pattern leaves to its children.
struct Parent {
    occurrences: Occurrences,
    /// The forward steps that some descendant may yet take, sorted.
    forward: Vec<Step>,
}

/// A pattern that has yet to be visited. Its code is the least.
pub(crate) struct Task {
    pub code: Code,
    graphs: Vec<u32>,
    parent: Option<Arc<Parent>>,
}

impl Task {
    /// The pattern that is one node.
    pub fn root(root: u32, graphs: Vec<u32>) -> Self {
        Self { code: Code { root, steps: Vec::new() }, graphs, parent: None }
    }
}

/// A step, and the graphs that contain the pattern once it is taken.
type Extension = (Step, Vec<u32>);

/// One thread's buffers.
pub(crate) struct Grower {
    pub shape: Shape,
    pub scratch: Scratch,
    judge: Judge,
    lister: Lister,
    /// About how many embeddings it has listed.
    pub work: usize,
}

impl Grower {
    pub fn new(most_kinds: usize) -> Self {
        Self {
            shape: Shape::default(),
            scratch: Scratch::default(),
            judge: Judge::default(),
            lister: Lister::new(most_kinds),
            work: 0,
        }
    }

    /// Pushes a pattern's children, the first on top, and gives the pattern if it is wanted.
    pub fn visit(
        &mut self,
        problem: &Problem<impl Goal>,
        task: Task,
        stack: &mut Vec<Task>,
        pulse: &mut Pulse<'_>,
    ) -> Result<Option<Found>> {
        let Task { code, graphs, parent } = task;
        let (edges, support, goal) = (code.steps.len(), graphs.len(), &problem.goal);
        self.work += 16;
        if !goal.is_viable(edges, &graphs) {
            return Ok(None);
        }
        let mut is_wanted = edges > 0 && goal.offer(&code, &graphs);
        if edges == problem.max_edges || !is_wanted && !goal.is_viable(edges + 1, &graphs) {
            return Ok(is_wanted.then_some(Found { code, support }));
        }

        self.shape.set(&code, &problem.corpus.alphabet);
        self.judge.start();
        let mut forward = self.forward_steps(problem, &code, parent.as_deref());
        self.lister.start(&self.shape, code.steps.last().copied(), problem.closed);
        self.lister.offers.start(&self.shape, &forward);
        let (occurrences, unlisted) = self.list(problem, &code, graphs, parent.as_deref(), pulse)?;
        drop(parent);
        let extensions = self.extensions(problem, edges + 1, &forward, &unlisted);
        let is_extended_everywhere = extensions.iter().any(|(_, graphs)| graphs.len() == support);

        forward.clear();
        let mut children = Vec::new();
        for (step, mut graphs) in extensions {
            if self.judge.verdict(&mut self.shape, step, &problem.corpus.alphabet, pulse)? != Verdict::Least {
                continue;
            }
            let child = code.with(step);
            if !unlisted.is_empty() {
                self.ask_matcher(problem, &child, &unlisted, &mut graphs)?;
                if !goal.is_viable(edges + 1, &graphs) {
                    continue;
                }
            }
            children.push((child, graphs));
            forward.push(step);
        }
        forward.extend(self.judge.premature());
        forward.retain(|step| step.to == NEW);
        forward.sort_unstable();
        if is_wanted && problem.closed {
            is_wanted = !is_extended_everywhere && self.is_closed(problem, &code, &occurrences, pulse)?;
        }
        if !children.is_empty() {
            let parent = Arc::new(Parent { occurrences, forward });
            let task = |(code, graphs)| Task { code, graphs, parent: Some(parent.clone()) };
            stack.extend(children.into_iter().rev().map(task));
        }
        Ok(is_wanted.then_some(Found { code, support }))
    }

    /// The forward steps that may keep the code the least: any from a new node, and otherwise those that the parent left.
    fn forward_steps(&self, problem: &Problem<impl Goal>, code: &Code, parent: Option<&Parent>) -> Vec<Step> {
        let (alphabet, newest) = (&problem.corpus.alphabet, self.shape.newest());
        let last = code.steps.last().copied();
        let mut steps = Vec::with_capacity(16);
        if last.is_none_or(|last| last.to == NEW) {
            let label = self.shape.labels[newest as usize];
            let from_newest = self.shape.steps(newest, NEW, alphabet);
            steps.extend(from_newest.filter(|step| alphabet.arc(label, step.kind).target >= code.root));
        }
        steps.extend(parent.iter().flat_map(|parent| &parent.forward).filter(|&&step| Some(step) >= last));
        steps
    }

    /// The pattern's occurrences, and the graphs in which they are too many to list.
    fn list(
        &mut self,
        problem: &Problem<impl Goal>,
        code: &Code,
        graphs: Vec<u32>,
        parent: Option<&Parent>,
        pulse: &mut Pulse<'_>,
    ) -> Result<(Occurrences, Vec<u32>)> {
        let (corpus, width) = (&problem.corpus, self.shape.labels.len());
        let keeps = problem.closed || code.steps.len() + 1 < problem.max_edges;
        let kinds = corpus.alphabet.kinds(self.shape.labels[width - 1]).len();
        let most_images = problem.most_embeddings.unwrap_or(EMBEDDINGS_PER_KIND * (kinds + 2)) * width;

        // Each graph is also in the lists of a few children.
        let mut held = problem.monitor.reserve(32 * graphs.len())?;
        let mut allowance = problem.listing.reservation();
        let mut images = Vec::with_capacity(2 * width * graphs.len().min(4096));
        let (mut ends, mut unlisted, mut position) = (Vec::with_capacity(graphs.len()), Vec::new(), 0);
        let (min_graphs, mut next_review) = (problem.goal.min_graphs(), 0);
        for (done, &graph) in graphs.iter().enumerate() {
            if done == next_review {
                let left = graphs.len() - done;
                // A step is lost once the graphs that are left cannot make up for those that lacked it.
                let least = min_graphs.saturating_sub(left + unlisted.len());
                next_review = (done + done / 4 + 1).max(graphs.len() + 1 - min_graphs);
                if !self.review(
                    problem,
                    least,
                    left > MANY_GRAPHS || least > 1 && left > FEW_GRAPHS,
                    pulse,
                )? && !problem.closed
                {
                    break;
                }
            }
            if let Some(&later) = graphs.get(done + 2) {
                corpus.host(later).prefetch();
            }
            let (host, start) = (corpus.host(graph), images.len());
            let mut is_whole = true;
            if let Some((Parent { occurrences, .. }, &step)) = parent.zip(code.steps.last()) {
                while occurrences.graphs[position] != graph {
                    position += 1;
                }
                let limit =
                    start + most_images * if unlisted.len() < PLANNING_FACTOR { PLANNING_FACTOR } else { 1 };
                is_whole = self.lister.list(host, occurrences.of(position), step, &mut images, limit);
            } else {
                self.lister.list_roots(host, corpus.roots(graph, code.root), &mut images);
            }
            let listed = images.len() - start;
            pulse.step(listed + 1)?;
            self.work += listed / 8;

            let is_listed = is_whole && listed > 0;
            self.lister.offers.finish_graph(is_listed.then_some(graph));
            if !is_listed {
                unlisted.push(graph);
            }
            // A vector may have twice the room that it uses.
            let bytes = 2 * size_of_val(&images[start..]);
            if is_listed && keeps && allowance.grow(bytes).is_ok() {
                held.grow(bytes)?;
            } else {
                images.truncate(start);
            }
            ends.push(images.len());
        }
        Ok((Occurrences { graphs, ends, images, _held: [held, allowance] }, unlisted))
    }

    /// Stops counting the steps that fewer than `least` graphs have offered, and with `judges`, those that lead to no child.
    /// Whether any is left.
    fn review(
        &mut self,
        problem: &Problem<impl Goal>,
        least: usize,
        judges: bool,
        pulse: &mut Pulse<'_>,
    ) -> Result<bool> {
        let (shape, alphabet) = (&mut self.shape, &problem.corpus.alphabet);
        self.lister.offers.narrow(least, |step| {
            let is_new = step.to == NEW || shape.can_take(step, alphabet);
            Ok(is_new && (!judges || self.judge.verdict(shape, step, alphabet, pulse)? == Verdict::Least))
        })
    }

    /// The steps that may be viable, sorted, each with those of its graphs that are listed.
    fn extensions(
        &mut self,
        problem: &Problem<impl Goal>,
        edges: usize,
        forward: &[Step],
        unlisted: &[u32],
    ) -> Vec<Extension> {
        let (shape, alphabet) = (&self.shape, &problem.corpus.alphabet);
        let mut extensions = Vec::new();
        self.lister.offers.finish(|step, graphs| {
            if (!unlisted.is_empty() || problem.goal.is_viable(edges, graphs))
                && shape.can_take(step, alphabet)
            {
                extensions.push((step, graphs.to_vec()));
            }
        });
        if !unlisted.is_empty() {
            let backward = shape.rightmost_path().flat_map(|to| shape.steps(shape.newest(), to, alphabet));
            extensions.extend(backward.chain(forward.iter().copied()).map(|step| (step, Vec::new())));
        }
        extensions.sort_by_key(|&(step, _)| step);
        if !unlisted.is_empty() {
            extensions.dedup_by_key(|&mut (step, _)| step);
            extensions.retain(|(_, graphs)| problem.goal.is_viable(edges, &[graphs, unlisted].concat()));
        }
        extensions
    }

    /// Adds to `graphs` those of the unlisted ones that contain a pattern.
    fn ask_matcher(
        &mut self,
        problem: &Problem<impl Goal>,
        code: &Code,
        unlisted: &[u32],
        graphs: &mut Vec<u32>,
    ) -> Result<()> {
        problem.monitor.check()?;
        self.work += 256 + 16 * unlisted.len();
        let mut contains = problem.corpus.matcher(code, &mut self.scratch, &problem.monitor)?;
        for &graph in unlisted {
            if contains(graph)? {
                graphs.push(graph);
            }
        }
        graphs.sort();
        Ok(())
    }
}
