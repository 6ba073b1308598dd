//! Counts the embeddings of a small pattern in one graph without listing them.
//!
//! The embeddings are an integer combination of the homomorphisms of the pattern's quotients (Lovász; Curticapean, Dell
//! and Marx). Homomorphisms factor where a node or an edge separates the pattern, so they are sums and products of
//! *tables* with a number for each node or arc of the graph. A piece that nothing separates is an *atom*. Cliques and short
//! cycles are counted from their end of highest or lowest degree, and other atoms by nested loops that a planner orders.
//!
//! Labels, directions, parallel edges and conditions are tables too, so the graph itself is only a [`Skeleton`].

mod cliques;
mod cost;
mod counter;
mod cycles;
mod evaluate;
mod graphlets;
mod joins;
mod loops;
mod program;
mod skeleton;
mod term;
#[cfg(test)]
mod tests;
mod triangles;
mod weights;
mod work;

pub use counter::{Counter, Plan};
pub use graphlets::{GRAPHLET_SIZES, motifs, orbits};
pub use skeleton::Skeleton;
pub use weights::Weights;
pub use work::Work;
