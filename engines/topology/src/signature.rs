//! A digest of diagrams under filtrations that renumbering cannot change: equal for isomorphic graphs.
//!
//! The graph and each clique graph are filtered by their own degrees, as in CliquePH, and by each node's
//! *profile*. That is its colour under colour refinement; and where this leaves nodes alike, also what
//! refinement sees once the node and one other are marked, over all such others. Marked pairs are what tell
//! strongly regular graphs apart. They cost a refinement each, so a graph with too many goes without.

use hassedb_cliques::Lift;
use hassedb_graph::{Interrupted, Monitor, Pulse, SimpleGraph, mix};

use crate::{Diagram, Direction, Filtration, Levels, clique_graph_diagram, clique_levels, graph_diagram};

const PLAIN_ROUNDS: usize = 8;
const MARKED_ROUNDS: usize = 3;
/// The most pairs, times nodes and edges, that are refined.
const MARKED_WORK: f64 = (1 << 25) as f64;

/// The signature of a graph, from its clique graphs of 3 to `max_size` nodes, which the lift must hold.
pub fn signature(
    graph: &SimpleGraph,
    lift: &Lift,
    max_size: usize,
    monitor: &Monitor,
) -> Result<u128, Interrupted> {
    let by_degree = |degrees: &[u32]| Levels::from_counts(degrees, Direction::Rising);
    let profiles = profiles(graph, &mut Pulse::new(monitor))?;
    let values: Vec<_> = profiles.iter().map(|profile| (profile >> 11) as f64).collect();
    let by_profile = Filtration::on_nodes(graph, Levels::new(&values, Direction::Rising));

    let mut digest = Digest::default();
    digest.add(profiles.iter().fold(0, |sum, &profile| mix(profile).wrapping_add(sum)));
    digest.add_diagram(&graph_diagram(graph, &Filtration::on_nodes(graph, by_degree(graph.degrees()))));
    digest.add_diagram(&graph_diagram(graph, &by_profile));
    for size in (3..=max_size).take_while(|&size| !lift.cliques(size).is_empty()) {
        let cliques = lift.cliques(size);
        digest.add_diagram(&clique_graph_diagram(cliques, &by_degree(&cliques.degrees()), monitor)?);
        digest.add_diagram(&clique_graph_diagram(cliques, &clique_levels(lift, size, &by_profile), monitor)?);
    }
    Ok(u128::from(digest.0) << 64 | u128::from(digest.1))
}

fn profiles(graph: &SimpleGraph, pulse: &mut Pulse<'_>) -> Result<Vec<u64>, Interrupted> {
    let (mut colours, mut sums) = (vec![1; graph.node_count()], vec![0; graph.node_count()]);
    refine(graph, &mut colours, &mut sums, PLAIN_ROUNDS, pulse)?;

    let mut order: Vec<_> = (0..graph.node_count()).collect();
    order.sort_unstable_by_key(|&node| colours[node]);
    let classes = order.chunk_by(|&a, &b| colours[a] == colours[b]);
    let alike: Vec<_> = classes.filter(|class| class.len() > 1).flatten().copied().collect();
    let size = graph.node_count() + graph.edges().len();
    if (alike.len() as f64).powi(2) / 2.0 * size as f64 > MARKED_WORK {
        return Ok(colours);
    }

    let (mut profiles, mut marked) = (colours.clone(), colours.clone());
    for (a, b) in alike.iter().enumerate().flat_map(|(at, &a)| alike[..at].iter().map(move |&b| (a, b))) {
        marked.copy_from_slice(&colours);
        (marked[a], marked[b]) = (mix(!marked[a]), mix(!marked[b]));
        refine(graph, &mut marked, &mut sums, MARKED_ROUNDS, pulse)?;
        let seen = marked.iter().fold(0, |sum, colour| colour.wrapping_add(sum));
        for node in [a, b] {
            profiles[node] = profiles[node].wrapping_add(mix(seen ^ marked[node]));
        }
    }
    Ok(profiles)
}

/// Mixes each colour with the multiset of its neighbours' colours, so many times.
fn refine(
    graph: &SimpleGraph,
    colours: &mut [u64],
    sums: &mut [u64],
    rounds: usize,
    pulse: &mut Pulse<'_>,
) -> Result<(), Interrupted> {
    for _ in 0..rounds {
        pulse.step(graph.edges().len())?;
        for (node, sum) in (0..).zip(&mut *sums) {
            *sum =
                graph.neighbors(node).iter().fold(0, |sum, &other| colours[other as usize].wrapping_add(sum));
        }
        colours.iter_mut().zip(&*sums).for_each(|(colour, &sum)| *colour = mix(colour.rotate_left(21) ^ sum));
    }
    Ok(())
}

#[derive(Default)]
struct Digest(u64, u64);

impl Digest {
    fn add(&mut self, word: u64) {
        self.0 = mix(self.0 ^ word).wrapping_add(self.1);
        self.1 = mix(self.1.rotate_left(32) ^ self.0);
    }

    fn add_diagram(&mut self, diagram: &Diagram) {
        self.add(diagram.bars.len() as u64);
        for bar in &diagram.bars {
            [bar.dim as u64, bar.birth.to_bits(), bar.death.to_bits(), bar.count]
                .into_iter()
                .for_each(|word| self.add(word));
        }
    }
}
