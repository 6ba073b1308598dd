//! Plans an atom as nested loops, each of which binds one node, by dynamic programming over what is bound.
//!
//! What falls apart once some nodes are bound is summed apart and multiplied. What hangs on one unbound node can be summed
//! first, into a *message*: a number for each image of that node. These are the bags of a tree decomposition, with only one
//! row of each table in memory at a time. Twins that are linked are bound in one order only.

use std::sync::OnceLock;

use foldhash::HashMap;
use hassedb_graph::Monitor;

use crate::Skeleton;
use crate::cost::{MESSAGE_FACTOR, Outlook, TYPICAL};
use crate::term::{MAX_NODES, ONE, Set, Table, Term, members, set_of};
use crate::triangles::TriangleIndex;

/// A term that no node or link separates.
#[derive(Debug)]
pub(crate) struct Atom {
    pub term: Term,
    /// Without the index of triangles, and with it.
    loops: [OnceLock<Loops>; 2],
}

impl Atom {
    pub fn new(term: Term) -> Self {
        Self { term, loops: Default::default() }
    }

    pub fn loops(&self, skeleton: &Skeleton, monitor: &Monitor) -> &Loops {
        let has_index = TriangleIndex::bytes(skeleton) < monitor.memory_limit() as f64 / 4.0;
        self.loops[usize::from(has_index)].get_or_init(|| Planner::plan(&self.term, has_index))
    }
}

#[derive(Debug)]
pub(crate) struct Loops {
    pub outermost: Loop,
    /// The orders of the twins, of which the loops meet one.
    pub symmetry: usize,
    pub messages: usize,
    /// The nodes that some loop marks.
    pub marked: Set,
    pub reads_triangles: bool,
}

/// Where a loop's images come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    All,
    /// The neighbours of a bound node's image.
    Row(usize),
    /// Those of two linked nodes, of which the first is marked.
    Thirds(usize, usize),
    /// The nodes where a message is not zero.
    Support,
}

/// What an image is weighed by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Factor {
    Node(Table),
    Message(usize),
    /// The arc to it from a marked node's image, or zero.
    Link(usize, Table),
}

/// What a loop does with the weight of each image.
#[derive(Debug)]
pub(crate) enum End {
    Sum,
    /// Adds it to the message that is being made, at this image.
    Message,
    /// Adds it to the result, at the images of the roots.
    Output,
    /// Passes it on to the loop that leads to the roots or to the message's node.
    Inner(Box<Loop>),
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub node: usize,
    pub source: Source,
    /// The table of the arcs, if the source is a row.
    pub row_table: Table,
    /// The bound twins whose images must be higher, and those whose images must be lower.
    pub twins: [Set; 2],
    /// If the source is a support, its message comes first.
    pub factors: Vec<Factor>,
    /// Whether inner loops look up the arcs from its image.
    pub marks: bool,
    /// Each with its number, and the power that it is raised to.
    pub messages: Vec<(Loop, usize, usize)>,
    /// Sums that multiply the weight, each with its power.
    pub sides: Vec<(Loop, usize)>,
    pub end: End,
    pub outlook: Outlook,
}

/// A connected part of the atom that is yet to be summed over.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Problem {
    rest: Set,
    bound: Set,
    /// The innermost bound node, as a set.
    last: Set,
    /// The nodes of `rest` that have a message, and those that have got one since `last` was bound.
    informed: Set,
    fresh: Set,
    /// The nodes of `rest` that the sum is kept by.
    keys: Set,
    /// If it makes a message: the nodes that were bound before. Its key's links to them are left to the message's reader.
    outer: Set,
}

#[derive(Clone, Copy)]
enum Choice {
    Bind(usize),
    /// From a component that hangs on a node.
    Message {
        from: Set,
        to: usize,
    },
}

/// How a node is bound.
struct Binding {
    source: Source,
    /// The bound nodes whose links to it must hold, and those of them that the source does not see to.
    linked: Set,
    checked: Set,
}

struct Planner<'a> {
    term: &'a Term,
    has_index: bool,
    /// By node, the twins that it is linked to.
    twins: [Set; MAX_NODES],
    best: HashMap<Problem, (f64, Choice)>,
    messages: usize,
    marked: Set,
    reads_triangles: bool,
}

/// By node, the messages that it has.
type Inboxes = [Vec<usize>; MAX_NODES];

impl<'a> Planner<'a> {
    fn plan(term: &'a Term, has_index: bool) -> Loops {
        let are_ordered =
            |a: usize, b: usize| a.min(b) >= term.roots && term.is_linked(a, b) && term.are_twins(a, b);
        let twins: [Set; MAX_NODES] =
            std::array::from_fn(|a| set_of((0..term.size).filter(|&b| are_ordered(a, b))));
        let best = HashMap::default();
        let mut planner =
            Self { term, has_index, twins, best, messages: 0, marked: 0, reads_triangles: false };
        let whole = Problem { rest: term.all(), keys: set_of(0..term.roots), ..Problem::default() };
        let (outermost, _) = planner.build(whole, Inboxes::default(), &mut Vec::new());
        Loops {
            outermost,
            symmetry: (0..term.size)
                .map(|node| 1 + (twins[node] & set_of(0..node)).count_ones() as usize)
                .product(),
            messages: planner.messages,
            marked: planner.marked,
            reads_triangles: planner.reads_triangles,
        }
    }

    /// `None` if nothing leads to the node yet.
    fn binding(&self, problem: Problem, node: usize) -> Option<Binding> {
        let (term, near) = (self.term, self.term.neighbors(node) & problem.bound);
        let linked = if problem.keys >> node & 1 == 1 { near & !problem.outer } else { near };
        let plain =
            set_of(members(near).filter(|&other| linked >> other & 1 == 0 || term.links[other][node] == ONE));
        // To look up the innermost node's arcs is dearest, so the source should see to its link.
        let first = members(linked & problem.last).chain(members(linked)).next();
        let partner = |first: usize| members(near & term.neighbors(first) & !problem.last).next();
        let source = match first {
            _ if problem.bound == 0 => Source::All,
            None if problem.informed >> node & 1 == 0 => return None,
            None => Source::Support,
            Some(_) if problem.fresh >> node & 1 == 1 && linked & problem.last == 0 => Source::Support,
            Some(first) => match partner(first).filter(|_| self.has_index && plain >> first & 1 == 1) {
                Some(partner) => Source::Thirds(partner, first),
                None => Source::Row(first),
            },
        };
        let seen_to = match source {
            Source::Row(other) => 1 << other,
            Source::Thirds(a, b) => (1 << a | 1 << b) & plain,
            _ => 0,
        };
        Some(Binding { source, linked, checked: linked & !seen_to })
    }

    /// The parts that are left once a node is bound, each with how many are like it. The one with the keys comes last.
    fn after_binding(&self, problem: Problem, node: usize) -> Option<Vec<(Problem, usize)>> {
        let mut parts: Vec<(Problem, usize)> = Vec::new();
        for rest in self.term.components(problem.rest & !(1 << node)) {
            let keys = problem.keys & rest;
            let is_plain = rest & (problem.informed | keys) == 0;
            let is_like = |part: &&mut (Problem, usize)| {
                part.0.informed | part.0.keys == 0 && self.are_alike(part.0.rest, rest)
            };
            if let Some((_, power)) = parts.iter_mut().find(is_like).filter(|_| is_plain) {
                *power += 1;
                continue;
            }
            let (bound, informed) = (problem.bound | 1 << node, problem.informed & rest);
            let outer = if keys == 0 { 0 } else { problem.outer };
            parts.push((Problem { rest, bound, last: 1 << node, informed, fresh: 0, keys, outer }, 1));
        }
        parts.sort_by_key(|(part, _)| part.keys != 0);
        (parts.iter().filter(|(part, _)| part.keys != 0).count() <= 1).then_some(parts)
    }

    /// Whether two parts are single nodes that are twins.
    fn are_alike(&self, a: Set, b: Set) -> bool {
        a.count_ones() == 1
            && b.count_ones() == 1
            && self.term.are_twins(a.ilog2() as usize, b.ilog2() as usize)
    }

    /// The problem of making a message, its power, and the problem that is then left.
    fn after_message(&self, problem: Problem, from: Set, to: usize) -> (Problem, usize, Problem) {
        let free = problem.rest & !(problem.informed | problem.keys | 1 << to);
        let copies =
            set_of(members(free).filter(|&other| from & free != 0 && self.are_alike(from, 1 << other)))
                | from;
        let (informed, fresh) = (problem.informed & from, problem.fresh & from);
        let making =
            Problem { rest: from | 1 << to, informed, fresh, keys: 1 << to, outer: problem.bound, ..problem };
        let rest = problem.rest & !copies;
        let left = Problem {
            rest,
            informed: problem.informed & rest | 1 << to,
            fresh: problem.fresh & rest | 1 << to,
            ..problem
        };
        (making, 1 + (copies & !from).count_ones() as usize, left)
    }

    fn solve(&mut self, problem: Problem) -> (f64, Choice) {
        if let Some(&best) = self.best.get(&problem) {
            return best;
        }
        let mut best = (f64::INFINITY, Choice::Bind(0));
        for node in members(problem.rest) {
            if let Some((binding, parts)) = self.binding(problem, node).zip(self.after_binding(problem, node))
            {
                let (mut cost, images) =
                    self.outlook(problem, node, &binding, parts.is_empty()).estimate(TYPICAL);
                for (part, _) in parts {
                    if cost < best.0 {
                        cost += images * self.solve(part).0;
                    }
                }
                if cost < best.0 {
                    best = (cost, Choice::Bind(node));
                }
            }
        }
        for to in members(problem.rest).filter(|_| problem.bound != 0) {
            for from in self.term.components(problem.rest & !(1 << to)) {
                let (making, _, left) = self.after_message(problem, from, to);
                if from & problem.keys != 0
                    || making.rest == problem.rest && problem.outer != 0 && problem.keys == 1 << to
                {
                    continue;
                }
                let cost = MESSAGE_FACTOR * self.solve(making).0;
                if cost < best.0 && cost + self.solve(left).0 < best.0 {
                    best = (cost + self.solve(left).0, Choice::Message { from, to });
                }
            }
        }
        self.best.insert(problem, best);
        best
    }

    fn outlook(&self, problem: Problem, node: usize, binding: &Binding, is_innermost: bool) -> Outlook {
        let term = self.term;
        let factors = binding.checked.count_ones()
            + u32::from(problem.informed >> node & 1)
            + u32::from(term.nodes[node] != ONE);
        let step = match (factors, problem.keys, problem.outer) {
            (0, 0, _) if is_innermost => 0.0,
            (1, 0, _) | (0, _, 1..) if is_innermost => 1.0,
            _ => 2.0 + f64::from(factors),
        };
        Outlook {
            source: binding.source,
            depth: problem.bound.count_ones(),
            is_near: term.neighbors(node) & problem.bound != 0,
            links: binding.linked.count_ones() as i32,
            closes_triangle: members(binding.linked).any(|other| term.neighbors(other) & binding.linked != 0),
            twins: (self.twins[node] & binding.linked).count_ones(),
            marks_last: binding.checked & problem.last != 0,
            step,
        }
    }

    /// The loop for a problem, and the nodes that it needs marked. The messages that must be made first go to `before`.
    fn build(
        &mut self,
        problem: Problem,
        mut inboxes: Inboxes,
        before: &mut Vec<(Loop, usize, usize)>,
    ) -> (Loop, Set) {
        match self.solve(problem).1 {
            Choice::Bind(node) => self.build_loop(problem, node, inboxes),
            Choice::Message { from, to } => {
                let (making, power, left) = self.after_message(problem, from, to);
                let mut inner = inboxes.clone();
                inner[to].clear();
                let (message, marked) = self.build(making, inner, before);
                before.push((message, self.messages, power));
                inboxes[to].insert(0, self.messages);
                self.messages += 1;
                let (reader, more) = self.build(left, inboxes, before);
                (reader, marked | more)
            }
        }
    }

    fn build_loop(&mut self, problem: Problem, node: usize, inboxes: Inboxes) -> (Loop, Set) {
        let (binding, parts) =
            self.binding(problem, node).zip(self.after_binding(problem, node)).expect("it was chosen");
        let outlook = self.outlook(problem, node, &binding, parts.is_empty());
        let (Binding { source, linked, checked }, term) = (binding, self.term);
        let is_key = problem.keys >> node & 1 == 1;
        let mut factors: Vec<_> = inboxes[node].iter().map(|&message| Factor::Message(message)).collect();
        factors.extend(members(checked).map(|other| Factor::Link(other, term.links[other][node])));
        if term.nodes[node] != ONE && !(is_key && problem.outer != 0) {
            factors.push(Factor::Node(term.nodes[node]));
        }

        let mut end = match problem.outer {
            _ if problem.keys == 0 => End::Sum,
            0 => End::Output,
            _ => End::Message,
        };
        let (mut messages, mut sides, mut marked) = (Vec::new(), Vec::new(), 0);
        for (part, power) in parts {
            let (inner, more) = self.build(part, inboxes.clone(), &mut messages);
            marked |= more;
            if part.keys == 0 {
                sides.push((inner, power));
            } else {
                end = End::Inner(inner.into());
            }
        }

        let marks = marked >> node & 1 == 1;
        marked = marked & !(1 << node) | checked;
        if let Source::Thirds(partner, _) = source {
            marked |= 1 << partner;
            self.reads_triangles = true;
        }
        self.marked |= marked;
        let row_table = if let Source::Row(other) = source { term.links[other][node] } else { ONE };
        let (twins, earlier) = (self.twins[node] & linked, set_of(0..node));
        let twins = [twins & earlier, twins & !earlier];
        (Loop { node, source, row_table, twins, factors, marks, messages, sides, end, outlook }, marked)
    }
}
