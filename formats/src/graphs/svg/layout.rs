//! Places nodes so that distances on the page follow distances in the graph.
//!
//! Stress, the sum over pairs of (drawn - wanted)^2 / wanted^2, is lowered one pair at a time in a seeded
//! random order (Zheng, Pawar and Goodman's stochastic gradient descent). A large component keeps only its
//! edges and the pairs with one of a few pivots, each standing for the nodes around it, so that the cost is
//! linear in its size. Components are then packed in rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use hassedb_graph::{Components, GraphView, NodeId, SimpleGraph};

use super::point::Point;

/// Components of up to this many nodes keep every pair.
const EXACT_NODES: usize = 400;
const PIVOTS: usize = 100;
const EPOCHS: usize = 40;
/// Descent is restarted, and the best result kept, while the pairs of all runs stay within this number.
const RESTART_PAIRS: usize = 6000;
/// In lengths of an ordinary edge, as all distances here.
const CLEARANCE: f32 = 0.72;

/// The position of each node, and the far corner of the box from the origin that holds them.
pub(super) fn layout(graph: GraphView) -> (Vec<Point>, Point) {
    let mut parts: Vec<_> = components(graph).into_iter().map(|part| (part.place(), part.nodes)).collect();
    parts.sort_by_key(|(_, nodes)| Reverse(nodes.len()));

    let sizes: Vec<_> = parts.iter().map(|(points, _)| extent(points) + Point::new(1.0, 1.0)).collect();
    let area: f32 = sizes.iter().map(|size| size.x * size.y).sum();
    let width = sizes.iter().map(|size| size.x).fold((1.6 * area).sqrt(), f32::max);
    let mut positions = vec![Point::default(); graph.node_count()];
    let (mut corner, mut bottom) = (Point::default(), 0.0);
    for ((points, nodes), size) in parts.into_iter().zip(sizes) {
        if corner.x + size.x > width {
            corner = Point::new(0.0, bottom);
        }
        nodes.into_iter().zip(points).for_each(|(node, point)| positions[node.index()] = corner + point);
        corner.x += size.x;
        bottom = bottom.max(corner.y + size.y);
    }
    let size = extent(&positions);
    (positions, size)
}

fn extent(points: &[Point]) -> Point {
    points.iter().copied().fold(Point::default(), Point::max)
}

/// A connected part, with direction, loops and parallel edges dropped.
struct Component {
    nodes: Vec<NodeId>,
    /// By position in `nodes`.
    neighbors: Vec<Vec<usize>>,
}

fn components(graph: GraphView) -> Vec<Component> {
    let simple = SimpleGraph::new(graph);
    let components = Components::new(simple.node_count(), simple.edges().iter().copied());
    let positions = components.positions();
    let neighbors = |&node: &u32| {
        simple.neighbors(node).iter().map(|&other| positions[other as usize] as usize).collect()
    };
    let component = |nodes: &[u32]| Component {
        nodes: nodes.iter().copied().map(NodeId).collect(),
        neighbors: nodes.iter().map(neighbors).collect(),
    };
    components.members().rows().map(component).collect()
}

/// Two nodes, how far apart they should be, and how much each of them cares.
struct Pair {
    nodes: [u32; 2],
    distance: f32,
    weights: [f32; 2],
}

impl Pair {
    fn new(one: usize, other: usize, distance: f32, shares: [f32; 2]) -> Self {
        Self {
            nodes: [one as u32, other as u32],
            distance,
            weights: shares.map(|it| it / (distance * distance)),
        }
    }

    fn offset(&self, points: &[Point]) -> Point {
        points[self.nodes[0] as usize] - points[self.nodes[1] as usize]
    }

    /// Moves each node its share of half the way to the wanted distance.
    fn relax(&self, points: &mut [Point], step: f32) {
        let offset = self.offset(points);
        let excess = (offset - offset.unit() * self.distance) * 0.5;
        let [one, other] = self.nodes.map(|node| node as usize);
        points[one] = points[one] - excess * (self.weights[0] * step).min(1.0);
        points[other] = points[other] + excess * (self.weights[1] * step).min(1.0);
    }
}

impl Component {
    fn place(&self) -> Vec<Point> {
        let count = self.nodes.len();
        let mut pairs = if count <= EXACT_NODES { self.all_pairs() } else { self.pivot_pairs() };
        let mut random = Rng::with_seed(0);
        let runs = (RESTART_PAIRS / pairs.len().max(1)).clamp(1, 8);
        let results = (0..runs).map(|_| descend(count, &mut pairs, &mut random));
        let (_, mut points) = results.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        separate(&mut points);
        lay_flat(&mut points);
        points
    }

    /// An edge at a crowded node is longer, which leaves room around hubs and inside cliques.
    fn length(&self, one: usize, other: usize) -> f32 {
        let crowd = self.neighbors[one].len().max(self.neighbors[other].len());
        (crowd as f32 / 4.0).sqrt().max(1.0)
    }

    fn distances(&self, from: usize) -> Vec<f32> {
        let mut distances = vec![f32::INFINITY; self.nodes.len()];
        distances[from] = 0.0;
        // Floats that are not negative sort as their bits do.
        let mut queue = BinaryHeap::from([Reverse((0, from))]);
        while let Some(Reverse((bits, node))) = queue.pop() {
            if f32::from_bits(bits) > distances[node] {
                continue;
            }
            for &other in &self.neighbors[node] {
                let distance = distances[node] + self.length(node, other);
                if distance < distances[other] {
                    distances[other] = distance;
                    queue.push(Reverse((distance.to_bits(), other)));
                }
            }
        }
        distances
    }

    fn all_pairs(&self) -> Vec<Pair> {
        let pairs_below = |one| {
            let distances = self.distances(one).into_iter().take(one).enumerate();
            distances.map(move |(other, distance)| Pair::new(one, other, distance, [1.0; 2]))
        };
        (0..self.nodes.len()).flat_map(pairs_below).collect()
    }

    fn pivot_pairs(&self) -> Vec<Pair> {
        // Each pivot is the node farthest from those before it.
        let mut nearest = vec![(f32::INFINITY, 0); self.nodes.len()];
        let mut pivots = Vec::new();
        for _ in 0..PIVOTS {
            let pivot =
                (0..nearest.len()).max_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0)).unwrap_or(0);
            let distances = self.distances(pivot);
            for (best, &distance) in nearest.iter_mut().zip(&distances).filter(|(best, new)| **new < best.0) {
                *best = (distance, pivot);
            }
            pivots.push((pivot, distances));
        }

        let mut pairs = Vec::new();
        for (pivot, distances) in pivots {
            let mut region: Vec<_> = nearest.iter().filter(|it| it.1 == pivot).map(|it| it.0).collect();
            region.sort_by(f32::total_cmp);
            for (node, distance) in distances.into_iter().enumerate().filter(|&(node, _)| node != pivot) {
                let stands_for = region.partition_point(|&member| member <= distance / 2.0);
                pairs.push(Pair::new(node, pivot, distance, [stands_for as f32, 0.0]));
            }
        }
        for (node, row) in self.neighbors.iter().enumerate() {
            let earlier = row.iter().filter(|&&other| other < node);
            pairs.extend(earlier.map(|&other| Pair::new(node, other, self.length(node, other), [1.0; 2])));
        }
        pairs
    }
}

/// One descent from random positions, with the stress that it ends at.
fn descend(count: usize, pairs: &mut [Pair], random: &mut Rng) -> (f32, Vec<Point>) {
    const LAST_STEP: f32 = 0.02;
    let mut points: Vec<_> = (0..count).map(|_| Point::new(random.f32(), random.f32())).collect();
    let first_step = pairs.iter().map(|pair| 1.0 / pair.weights[0]).fold(1.0, f32::max);
    for epoch in 0..EPOCHS {
        let step = first_step * (LAST_STEP / first_step).powf(epoch as f32 / (EPOCHS - 1) as f32);
        random.shuffle(pairs);
        pairs.iter().for_each(|pair| pair.relax(&mut points, step));
    }
    let stress = |pair: &Pair| pair.weights[0] * (pair.offset(&points).length() - pair.distance).powi(2);
    (pairs.iter().map(stress).sum(), points)
}

/// Pushes apart nodes that would cover each other.
fn separate(points: &mut [Point]) {
    let mut order: Vec<_> = (0..points.len()).collect();
    for _ in 0..30 {
        order.sort_by(|&a, &b| points[a].x.total_cmp(&points[b].x));
        for (rank, &one) in order.iter().enumerate() {
            for &other in &order[rank + 1..] {
                let offset = points[other] - points[one];
                if offset.x > CLEARANCE {
                    break;
                }
                if offset.y.abs() < CLEARANCE && offset.length() < CLEARANCE {
                    Pair::new(one, other, CLEARANCE, [1.0; 2]).relax(points, 1.0);
                }
            }
        }
    }
}

/// Turns the longest axis to the horizontal, and moves the box around the points to the origin.
fn lay_flat(points: &mut [Point]) {
    let centre =
        points.iter().fold(Point::default(), |sum, &point| sum + point) * (1.0 / points.len() as f32);
    // Squaring doubles each angle, so that opposite directions add up.
    let doubled = points.iter().fold(Point::default(), |sum, &it| sum + (it - centre).turned(it - centre));
    let turn = Point::at_angle(-doubled.y.atan2(doubled.x) / 2.0);
    points.iter_mut().for_each(|point| *point = point.turned(turn));
    let corner = points.iter().copied().reduce(Point::min).unwrap_or_default();
    points.iter_mut().for_each(|point| *point = *point - corner);
}
