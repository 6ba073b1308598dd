//! The connected common subgraph with the most edges, grown from a seed.
//!
//! Each step takes a link from a mapped node to an open one. It maps the far end to each neighbour of the near end's
//! image in turn, and then gives the link up. An edge's *type* is its label and those of its ends. The bound counts,
//! for each type, the edges that can still be reached in both graphs.

use hassedb_graph::{GraphView, Interrupted, LabelId, Monitor, Pulse};
use multiversion::multiversion;

use super::bits::Bits;
use super::twin_sets;
use crate::Pair;
use crate::interner::Interner;
use crate::linked::Linked;

const OPEN: usize = usize::MAX;

/// One graph, without the edges whose type the other lacks.
struct Side<'a, B> {
    graph: &'a Linked,
    /// By node.
    neighbors: Vec<B>,
    edges: Vec<B>,
    twins: Vec<B>,
    /// By type.
    types: Vec<B>,
}

/// What is still to be decided.
#[derive(Clone)]
struct State<B> {
    /// In each graph, the nodes that are free.
    free: [B; 2],
    /// The edges of the first graph that are not given up.
    edges: B,
    /// The mapped nodes that may have links to free ones.
    border: B,
    size: usize,
}

struct Search<'a, B> {
    pair: Pair<'a>,
    sides: [Side<'a, B>; 2],
    room: usize,
    pulse: Pulse<'a>,
    /// By node of the first graph: the nodes of the second that have its label.
    equals: Vec<B>,
    images: Vec<usize>,
    best: Vec<usize>,
    best_size: usize,
}

/// The pairs of nodes of a largest one, if it has an edge.
pub(super) fn largest<B: Bits>(
    pair: Pair<'_>,
    graphs: &[Linked; 2],
    room: usize,
    monitor: &Monitor,
) -> Result<Vec<[usize; 2]>, Interrupted> {
    let mut search = Search::<B>::new(pair, graphs, room, monitor)?;
    let free = [0, 1].map(|side| B::of(room, 0..graphs[side].node_count()));
    let mut edges = B::empty(room);
    search.sides[0].types.iter().for_each(|own| edges.add_all(own));
    let mut state = State { free, edges, border: B::empty(room), size: 0 };
    // Once every subgraph with a seed has been seen, the seed is removed.
    while let Some((seed, bound)) = search.next_seed(&state) {
        let mut images = search.equals[seed].clone();
        while let Some(image) = search.likeliest(seed, &images, &state).filter(|_| bound > search.best_size) {
            images = images.without(&search.sides[1].twins[image]);
            if let Some(next) = search.map(seed, image, &state) {
                grow(&mut search, next)?;
            }
            search.images[seed] = OPEN;
        }
        for twin in search.sides[0].twins[seed].members() {
            state.free[0].remove(twin);
            state.edges = state.edges.without(&search.sides[0].edges[twin]);
        }
    }
    Ok(search
        .best
        .into_iter()
        .enumerate()
        .filter(|&(_, image)| image != OPEN)
        .map(<[usize; 2]>::from)
        .collect())
}

#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn grow<B: Bits>(search: &mut Search<'_, B>, mut state: State<B>) -> Result<(), Interrupted> {
    if state.size > search.best_size {
        search.best_size = state.size;
        search.best.clone_from(&search.images);
    }
    loop {
        search.pulse.step(search.room)?;
        let Some((step, bound)) = search.next_step(&mut state) else { return Ok(()) };
        let Step { near, node, mut images } = step;
        while let Some(image) = search.likeliest(node, &images, &state).filter(|_| bound > search.best_size) {
            images = images.without(&search.sides[1].twins[image]);
            if search.keeps(near, node, image) > 0
                && let Some(next) = search.map(node, image, &state)
            {
                grow(search, next)?;
                search.images[node] = OPEN;
            }
        }
        let first = &search.sides[0];
        for twin in first.twins[node].and(&state.free[0]).members() {
            state.edges = state.edges.without(&first.edges[near].and(&first.edges[twin]));
        }
    }
}

/// A link from a mapped node to a free one, and the images that the free one could have.
struct Step<B> {
    near: usize,
    node: usize,
    images: B,
}

impl<'a, B: Bits> Side<'a, B> {
    /// `types` gives the type of each edge, if both graphs have it.
    fn new(
        view: GraphView<'_>,
        graph: &'a Linked,
        types: &[Option<usize>],
        type_count: usize,
        room: usize,
    ) -> Self {
        let empty = |count| vec![B::empty(room); count];
        let (nodes, twins) = (graph.node_count(), twin_sets(graph, room));
        let mut side =
            Self { graph, neighbors: empty(nodes), edges: empty(nodes), twins, types: empty(type_count) };
        for (id, (edge, own_type)) in view.edges().zip(types).enumerate() {
            let Some(own_type) = *own_type else { continue };
            side.types[own_type].insert(id);
            for [near, far] in [[edge.source, edge.target], [edge.target, edge.source]] {
                side.neighbors[near.index()].insert(far.index());
                side.edges[near.index()].insert(id);
            }
        }
        side
    }

    /// The nodes that can be reached from some through free ones, and all their edges.
    #[inline(always)]
    fn reach(&self, starts: B, free: &B, room: usize) -> (B, B) {
        let (mut reached, mut frontier, mut edges) = (starts.clone(), starts, B::empty(room));
        while !frontier.is_empty() {
            let mut next = B::empty(room);
            for node in frontier.members() {
                next.add_all(&self.neighbors[node]);
                edges.add_all(&self.edges[node]);
            }
            frontier = next.and(free).without(&reached);
            reached.add_all(&frontier);
        }
        (reached, edges)
    }
}

impl<'a, B: Bits> Search<'a, B> {
    fn new(
        pair: Pair<'a>,
        [first, second]: &'a [Linked; 2],
        room: usize,
        monitor: &'a Monitor,
    ) -> Result<Self, Interrupted> {
        let mut pulse = Pulse::new(monitor);
        let ([own, others], type_count) = edge_types(pair, &mut pulse)?;
        let sides = [
            Side::new(pair.pattern, first, &own, type_count, room),
            Side::new(pair.host, second, &others, type_count, room),
        ];
        let mut by_class = Vec::new();
        for own in first.node_classes.iter() {
            pulse.step(second.node_count())?;
            let fits: Vec<_> =
                second.node_classes.iter().map(|other| (pair.nodes_fit)(own.label, other.label)).collect();
            by_class.push(B::of(room, (0..second.node_count()).filter(|&node| fits[second.classes[node]])));
        }
        let equals = first.classes.iter().map(|&class| by_class[class].clone()).collect();
        Ok(Self {
            pair,
            sides,
            room,
            pulse,
            equals,
            images: vec![OPEN; first.node_count()],
            best: Vec::new(),
            best_size: 0,
        })
    }

    /// The most edges that two sets can have in common.
    #[inline(always)]
    fn shared(&self, own: &B, others: &B) -> usize {
        let types = self.sides[0].types.iter().zip(&self.sides[1].types);
        types.map(|(first, second)| own.and(first).count().min(others.and(second).count())).sum()
    }

    /// The most that the component of a node can give.
    fn component_bound(&self, node: usize, free: &B, edges: &B) -> (B, usize) {
        let (nodes, own) = self.sides[0].reach(B::of(self.room, [node]), free, self.room);
        let types = self.sides[0].types.iter().zip(&self.sides[1].types);
        (nodes, types.map(|(first, second)| own.and(edges).and(first).count().min(second.count())).sum())
    }

    /// The node whose removal leaves the least to search, and the most that its component can give.
    fn next_seed(&self, state: &State<B>) -> Option<(usize, usize)> {
        let components = |mut left: B, edges: B| {
            let free = left.clone();
            std::iter::from_fn(move || {
                let (nodes, bound) = self.component_bound(left.first()?, &free, &edges);
                left = left.without(&nodes);
                Some((nodes, bound))
            })
        };
        let (nodes, bound) =
            components(state.free[0].clone(), state.edges.clone()).max_by_key(|&(_, bound)| bound)?;
        let remainder = |&node: &usize| {
            let mut rest = nodes.clone();
            rest.remove(node);
            let largest = components(rest, state.edges.without(&self.sides[0].edges[node]))
                .map(|(_, bound)| bound)
                .max();
            (largest, self.equals[node].count())
        };
        if bound <= self.best_size {
            return None;
        }
        Some((nodes.members().min_by_key(remainder)?, bound))
    }

    /// The link with the fewest images, and the bound, if that beats the best. Links with no image are given up.
    #[inline(always)]
    fn next_step(&self, state: &mut State<B>) -> Option<(Step<B>, usize)> {
        let [first, second] = &self.sides;
        let (mut step, mut starts) = (None::<Step<B>>, [B::empty(self.room), B::empty(self.room)]);
        for near in state.border.members() {
            let (around, mut is_open) = (second.neighbors[self.images[near]].and(&state.free[1]), false);
            for node in first.neighbors[near].and(&state.free[0]).members() {
                let (link, images) =
                    (first.edges[near].and(&first.edges[node]), around.and(&self.equals[node]));
                if images.is_empty() || link.and(&state.edges).is_empty() {
                    state.edges = state.edges.without(&link);
                    continue;
                }
                is_open = true;
                starts[0].insert(node);
                starts[1].add_all(&images);
                if step.as_ref().is_none_or(|step| images.count() < step.images.count()) {
                    step = Some(Step { near, node, images });
                }
            }
            if !is_open {
                state.border.remove(near);
            }
        }
        let step = step?;
        let [own, others] = starts;
        let own = first.reach(own, &state.free[0], self.room).1.and(&state.edges);
        if state.size + own.count() <= self.best_size {
            return None;
        }
        let others = second.reach(others, &state.free[1], self.room).1;
        let bound = state.size + self.shared(&own, &others);
        (bound > self.best_size).then_some((step, bound))
    }

    /// Of some images, the one whose free neighbours are most like those of a node.
    #[inline(always)]
    fn likeliest(&self, node: usize, images: &B, state: &State<B>) -> Option<usize> {
        let degree =
            |side: usize, node: usize| self.sides[side].neighbors[node].and(&state.free[side]).count();
        images.members().min_by_key(|&image| degree(1, image).abs_diff(degree(0, node)))
    }

    /// The edges between a mapped node and another that are kept if the other gets an image.
    #[inline(always)]
    fn keeps(&self, near: usize, node: usize, image: usize) -> usize {
        let [first, second] = &self.sides;
        let classes =
            first.graph.link_between(near, node).zip(second.graph.link_between(self.images[near], image));
        classes.map_or(0, |(own, other)| {
            self.pair.overlap(&first.graph.link_classes[own], &second.graph.link_classes[other]) as usize
        })
    }

    /// The state once a node is mapped, unless that keeps a link that was given up: such mappings have been seen.
    #[inline(always)]
    fn map(&mut self, node: usize, image: usize, state: &State<B>) -> Option<State<B>> {
        let [first, second] = &self.sides;
        let mut next = state.clone();
        let mut mapped = first.neighbors[node].without(&state.free[0]);
        while let Some(near) = mapped.pop() {
            let kept = if self.images[near] == OPEN { 0 } else { self.keeps(near, node, image) };
            if kept > 0 && first.edges[near].and(&first.edges[node]).and(&state.edges).is_empty() {
                return None;
            }
            next.size += kept;
        }
        if first.neighbors[node].contains(node) {
            let loops =
                |side: &Side<'a, B>, node: usize| &side.graph.node_classes[side.graph.classes[node]].loops;
            next.size += self.pair.overlap(loops(first, node), loops(second, image)) as usize;
        }
        next.free[0].remove(node);
        next.free[1].remove(image);
        next.border.insert(node);
        self.images[node] = image;
        Some(next)
    }
}

/// The type of each edge of a graph, if the other graph has it too.
type EdgeTypes = Vec<Option<usize>>;

/// Those of both graphs, and the number of types that they share.
fn edge_types(pair: Pair<'_>, pulse: &mut Pulse<'_>) -> Result<([EdgeTypes; 2], usize), Interrupted> {
    let list = |view: GraphView<'_>| {
        let mut types = Interner::default();
        let type_of = |edge: hassedb_graph::Edge| {
            let mut ends = [edge.source, edge.target].map(|end| view.node_labels()[end.index()]);
            if !view.is_directed() {
                ends.sort_unstable();
            }
            types.number(&(ends, edge.label, edge.source == edge.target))
        };
        (view.edges().map(type_of).collect::<Vec<_>>(), types)
    };
    let ((own, own_types), (others, other_types)) = (list(pair.pattern), list(pair.host));
    let (mut numbers, mut count) = ([vec![None; own_types.len()], vec![None; other_types.len()]], 0);
    for (position, &([source, target], label, is_loop)) in own_types.iter().enumerate() {
        pulse.step(other_types.len())?;
        let ends_fit = |[first, second]: [LabelId; 2]| {
            (pair.nodes_fit)(source, first) && (pair.nodes_fit)(target, second)
        };
        let equal = other_types.iter().position(|&([first, second], other, other_is_loop)| {
            is_loop == other_is_loop
                && (ends_fit([first, second]) || !pair.host.is_directed() && ends_fit([second, first]))
                && (pair.edges_fit)(label, other)
        });
        if let Some(equal) = equal {
            numbers[0][position] = Some(count);
            numbers[1][equal] = Some(count);
            count += 1;
        }
    }
    let renumbered =
        |edges: Vec<usize>, side: usize| edges.into_iter().map(|own| numbers[side][own]).collect();
    Ok(([renumbered(own, 0), renumbered(others, 1)], count))
}
