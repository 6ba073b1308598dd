//! The file formats that HasseDB reads and writes.
//!
//! Graphs come in through [`read_graphs`] and go out through a [`GraphWriter`]; rows come in through
//! [`read_table`] and go out through a [`RowWriter`]. A graph format is one file under `graphs/` and one
//! entry of the list in `graphs/formats.rs`.
//!
//! ```
//! use hassedb_formats::{Error, Options, inputs, read_graphs};
//! use hassedb_graph::Monitor;
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("water.txt"), "t # water\nv 0 O\nv 1 H\nv 2 H\ne 0 1\ne 0 2\n")?;
//!
//! let mut graphs = Vec::new();
//! for input in inputs(&format!("{}/*.txt", folder.path().display()))? {
//!     read_graphs(&input, &Options::default(), None, &Monitor::default(), &mut |record| {
//!         graphs.extend(record.ok());
//!         Ok::<_, Error>(())
//!     })?;
//! }
//! assert_eq!(graphs[0].edge_count(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod escape;
mod files;
mod graphs;
mod option_values;
mod options;
mod rows;
mod tables;

pub use error::Error;
pub use files::{Frame, Input, inputs};
pub use graphs::{
    GraphWriter, Marks, Output, ReadSummary, Rejected, chemical_text, output_kind, read_graphs,
};
pub use options::Options;
#[cfg(feature = "parquet")]
pub use rows::record_batch;
pub use rows::{RowFormat, RowWriter, Shape, is_diagram};
pub use tables::{Table, read_table};
