#![doc = include_str!("../docs/rust.md")]

mod cell;
#[cfg(feature = "cli")]
pub mod cli;
mod database;
pub mod extend;
mod extensions;
mod many;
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
#[cfg(feature = "chemistry")]
pub use extensions::chemistry::{smarts, smiles};
pub use hassedb_formats::{RowFormat, RowWriter};
pub use hassedb_graph::{
    Column, Edge, EdgeId, Element, Error, ErrorKind, Fingerprint, Graph, GraphBuilder, GraphError, GraphId,
    GraphView, Interrupted, Kind, LabelId, Labels, Location, Monitor, NodeId, Parallel, Progress, Property,
    Repeats, Result, Unit,
};
pub use hassedb_query::{
    Arguments, Copier, Footprint, FromRow, FromValue, Parameters, Procedure, Receiver, Row, Rows, Signature,
    Value,
};
pub use hassedb_search::{EdgeRef, GraphRef, NodeRef, Pruning};
pub use hassedb_storage::{Access, Cache};
pub use petgraph;
pub use session::{Report, Session};
pub use settings::Settings;
pub use statement::Statement;

/// The words and tokens of the language, for editors.
pub mod language {
    pub use hassedb_query::syntax::{KEYWORDS, Span, Token, tokens};

    /// The name, usage and help of every built-in function and aggregate.
    pub fn functions() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
        crate::extensions::BUILT_IN.functions()
    }
}
