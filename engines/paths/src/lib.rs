//! Which nodes reach which: shortest paths, searched from both ends at once, and strong components.

mod breadth_first;
mod dijkstra;
mod strong;
#[cfg(test)]
mod tests;
mod trees;

pub use breadth_first::BreadthFirst;
pub use dijkstra::{Dijkstra, Weights};
pub use strong::StrongComponents;
pub use trees::Side;
