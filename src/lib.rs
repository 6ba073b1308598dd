#![doc = include_str!("../docs/rust.md")]

mod cell;
#[cfg(feature = "cli")]
pub mod cli;
mod database;
mod indexes;
mod memory;
mod procedures;
mod session;
mod settings;
pub mod shard;
mod statement;
mod statements;
mod upgrade;

pub use cell::cell;
pub use database::{Database, Options};
pub use hassedb_containment::Pruning;
pub use hassedb_formats::{RowFormat, RowWriter};
pub use hassedb_graph::{
    Column, Edge, EdgeId, Element, Fingerprint, Graph, GraphBuilder, GraphError, GraphId, GraphView,
    Interrupted, Kind, LabelId, Labels, Monitor, NodeId, Parallel, Progress, Property, Repeats, Unit,
};
pub use hassedb_query::{
    Arguments, Copier, EdgeRef, Error, ErrorKind, Footprint, FromRow, FromValue, GraphRef, Location, NodeRef,
    Parameters, Procedure, Receiver, Result, Row, Rows, Signature, Value,
};
pub use hassedb_storage::{Access, Cache};
pub use petgraph;
pub use session::{Report, Session};
pub use settings::Settings;
pub use statement::Statement;

/// The words and tokens of the language, for editors.
pub mod language {
    pub use hassedb_query::functions;
    pub use hassedb_query::syntax::{KEYWORDS, Span, Token, tokens};
}
