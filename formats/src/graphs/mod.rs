//! The graph formats, and how one is chosen for a file.

mod adjacency;
mod arcs;
mod dimacs;
mod dot;
mod draft;
mod edges;
mod export;
mod format;
mod formats;
mod gexf;
mod gfu;
mod gin;
mod gml;
mod graph6;
mod graphml;
mod groups;
mod gspan;
mod import;
mod kinds;
mod matrix_market;
mod metis;
#[cfg_attr(not(feature = "chemistry"), path = "molecules/absent.rs")]
mod molecules;
mod node_link;
mod points;
mod reading;
mod scanner;
mod sheet;
mod svg;
mod tu;
mod writing;
mod xml;

pub use export::{GraphWriter, Output, output_kind};
pub(crate) use formats::format_names;
pub use import::read_graphs;
pub use kinds::chemical_text;
pub use reading::{ReadSummary, Rejected};
pub use writing::Marks;
