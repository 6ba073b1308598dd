//! Canonical forms.

use hassedb_graph::{Graph, Monitor};

use crate::Error;

/// Whether two graphs are the same but for the numbering of their nodes.
pub fn isomorphic(a: &Graph, b: &Graph, monitor: &Monitor) -> Result<bool, Error> {
    Ok(canonical(a, monitor)? == canonical(b, monitor)?)
}

/// Text that is equal exactly for isomorphic graphs.
pub fn canonical(_graph: &Graph, _monitor: &Monitor) -> Result<String, Error> {
    Err(Error::TooLarge("canonical forms are not available".into()))
}
