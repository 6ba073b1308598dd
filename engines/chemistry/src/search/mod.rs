//! Substructure search: atoms get types, and a query becomes a pattern over the types of one segment.

mod aromatic_rings;
mod conditions;
mod hydrogens;
mod part;
mod query;
mod resolve;
mod test;
pub(crate) mod traits;
mod types;
mod verifier;

pub use query::Query;
pub use resolve::Resolved;
pub(crate) use test::{AtomTest, BondTest};
pub(crate) use traits::{MAX_RING_SIZE, Trait};
pub use types::{TYPES_VERSION, Types, build_types};
pub use verifier::Verifier;
