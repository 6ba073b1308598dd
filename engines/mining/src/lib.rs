//! Mines the connected patterns that many graphs contain, or that set classes of graphs apart.
//!
//! Patterns grow an edge at a time, and each is met once, by its least depth-first code (Yan and Han, *gSpan*). A pattern's
//! occurrences give the supports of all its extensions in one pass. In a graph where they are too many to list, the
//! matcher is asked about each extension instead.
//!
//! Support is what containment says it is: not induced, and a node or edge with no label matches any.

mod alphabet;
mod closed;
mod code;
mod corpus;
mod discriminative;
mod frequent;
mod growth;
mod minimal;
mod occurrences;
mod offers;
mod search;
#[cfg(test)]
mod tests;
mod twins;

pub use corpus::Graphs;
pub use discriminative::{Scored, discriminative};
pub use frequent::{Frequent, FrequentOptions};
pub use search::Found;
