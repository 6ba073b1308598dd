//! Collections of graphs on disk.
//!
//! Everything but the catalog lives in immutable *files*. A [`Transaction`] writes new files and then
//! publishes them with one synced write of the catalog; a [`Snapshot`] is a catalog, and keeps the files
//! that it names. `docs/storage.md` gives the format and the argument for crash safety.

mod append;
mod backup;
mod cache;
mod catalog;
mod check;
mod codec;
mod define;
mod derived;
mod directory;
mod disk;
mod draft;
mod error;
mod folder;
mod format1;
mod handle;
mod large;
mod layout;
mod lock;
mod merge;
mod model;
pub mod portable;
mod process;
mod receipt;
mod recent;
mod records;
mod rejects;
mod repair;
mod rocks;
mod segment;
mod spellings;
mod store;
mod task;
#[cfg(test)]
mod tests;
mod transaction;
mod update;
mod writer;

pub use append::Appender;
pub use backup::Tables;
pub use cache::Cache;
pub use catalog::{Collection, Field, Scope, Source};
pub use codec::{decode_column, encode_column};
pub use define::{Argument, Feature, IndexDefinition};
pub use derived::{Content, Derivation, Deriver, Pages};
pub use directory::{Access, FORMAT_VERSION, check_outside_databases};
pub use error::{Error, Result};
pub use large::LargeGraph;
pub use model::{Model, Training};
pub use rejects::Reject;
pub use segment::{PAGE_ROWS, Segment, SegmentKey};
pub use spellings::Spellings;
pub use store::{Snapshot, Store};
pub use transaction::{Changed, Transaction};
pub use update::Change;
