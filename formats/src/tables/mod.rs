//! Tables of properties.
use crate::{Error, Input, Options};
use hassedb_graph::{Column, Monitor};
/// A table of properties to join onto graphs or nodes.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The columns, by name.
    pub columns: Vec<(String, Column)>,
    /// The position of the key among the columns.
    pub key: usize,
    /// The line of each row in the file.
    pub lines: Vec<u64>,
    /// What was passed over or assumed.
    pub notes: Vec<String>,
}
/// Reads a table.
pub fn read_table(_: &Input, _: &Options, _: &str, _: &Monitor) -> Result<Table, Error> {
    Err(Error::new("tables cannot be read yet"))
}
