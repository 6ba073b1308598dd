//! A whole table in memory.

use hassedb_graph::Column;

/// Properties to join onto graphs or nodes.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The columns, in the file's order. A column ends with its last value that is not null.
    pub columns: Vec<(String, Column)>,
    /// The position among the columns of the key, whose values are text, or null where a row has none.
    pub key: usize,
    /// The line of each row in the file; for Parquet, its number from 1.
    pub lines: Vec<u64>,
    /// What was passed over or assumed.
    pub notes: Vec<String>,
}
