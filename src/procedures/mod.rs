//! The procedures that every database has. Adding one takes a file and a line here.

mod components;
mod topology;

use hassedb_query::Registry;

use crate::Result;

pub(crate) fn built_in() -> Result<Registry> {
    let mut registry = Registry::default();
    registry.register(components::Components)?;
    topology::register(&mut registry)?;
    Ok(registry)
}
