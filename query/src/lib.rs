//! HasseDB's query language: text → [`syntax`] tree → [`Plan`] → rows.
//!
//! A plan is a list of steps, each of which binds variables and runs the rest, and an output that
//! groups, sorts and emits the rows that reach the end.

mod context;
mod error;
mod exec;
mod functions;
mod model;
mod plan;
mod procedure;
mod rows;
mod shard;
mod stored;
pub mod syntax;
mod value;

pub use context::{Context, Parameters, Threads};
pub use error::{Error, ErrorKind, Location, Result};
pub use exec::{CLIQUE_INDEX, DOMINANCE_INDEX, NODE_INDEX, ORDER_INDEX, Written};
pub use functions::functions;
pub use functions::vector::Metric;
pub use model::Trained;
pub use plan::{Plan, arrange};
pub use procedure::{Arguments, Procedure, Registry, Signature};
pub use rows::{FromRow, Receiver, Row, Rows};
pub use shard::{IDS_PER_SHARD, Shard, unsplittable};
pub use stored::StoredProcedure;
pub use value::{AtomTypes, Copier, EdgeRef, Footprint, FromValue, GraphRef, NodeRef, Value};
