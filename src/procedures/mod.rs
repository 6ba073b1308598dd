//! The procedures that every database has. Adding one takes a file and a line here.

mod arguments;
mod components;
#[cfg(feature = "learning")]
mod learn;
mod models;
mod names;
mod properties;
mod similarity;
mod spectral;
mod topology;
mod walks;

use hassedb_query::Registry;

use crate::{Result, Value};

/// Where a procedure's rows go.
type Emit<'a> = dyn FnMut(&[Value]) -> Result<()> + 'a;

pub(crate) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(components::ConnectedComponents)?;
    #[cfg(feature = "learning")]
    learn::register(registry)?;
    similarity::register(registry)?;
    spectral::register(registry)?;
    topology::register(registry)?;
    walks::register(registry)
}

fn vector(numbers: impl IntoIterator<Item = impl Into<f64>>) -> Value {
    Value::Vector(numbers.into_iter().map(Into::into).collect())
}
