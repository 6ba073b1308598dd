//! HasseDB's query language: text → [`syntax`] tree → [`Plan`] → rows.
//!
//! A plan is a list of steps, each of which binds variables and runs the rest, and an output that
//! groups, sorts and emits the rows that reach the end.

mod context;
mod exec;
mod functions;
mod memo;
mod model;
mod plan;
mod prepare;
mod procedure;
mod registry;
mod rows;
mod shard;
mod stored;
pub mod syntax;
mod value;

pub use context::{Context, Parameters, Threads};
pub use exec::{Written, skeleton};
pub use functions::{Function, Notes, Returns};
use hassedb_graph::{Error, ErrorKind, Result};
use hassedb_search::{EdgeRef, GraphRef, NodeRef};
pub use model::Trained;
pub use plan::{Plan, arrange, find_property};
pub use procedure::{Arguments, Procedure, Signature};
pub use registry::Registry;
pub use rows::{FromRow, Receiver, Row, Rows};
pub use shard::{IDS_PER_SHARD, Shard, unsplittable};
pub use stored::StoredProcedure;
pub use value::{Copier, Footprint, FromValue, Value, group_order};
