//! Substructure search: atoms get types, and a query becomes a pattern over the types of one segment.

mod query;
mod resolve;
mod test;
mod traits;
mod types;

pub use query::Query;
pub use resolve::Resolved;
pub(crate) use test::{AtomTest, BondTest};
pub(crate) use traits::{MAX_RING_SIZE, Trait};
pub use types::{TYPES_VERSION, Types, build_types};
