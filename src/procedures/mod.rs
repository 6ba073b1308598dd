//! The procedures that every database has. Adding one takes a file and a line here.

mod arguments;
mod components;
#[cfg(feature = "learning")]
mod learn;
mod models;
mod names;
mod properties;
mod spectral;
mod topology;
mod walks;

use std::sync::{Arc, LazyLock};

use hassedb_query::Registry;

use crate::{Result, Value};

/// Where a procedure's rows go.
type Emit<'a> = dyn FnMut(&[Value]) -> Result<()> + 'a;

pub(crate) static BUILT_IN: LazyLock<Arc<Registry>> =
    LazyLock::new(|| built_in().expect("the built-in procedures have distinct names").into());

fn built_in() -> Result<Registry> {
    let mut registry = Registry::default();
    registry.register(components::ConnectedComponents)?;
    #[cfg(feature = "learning")]
    learn::register(&mut registry)?;
    spectral::register(&mut registry)?;
    topology::register(&mut registry)?;
    walks::register(&mut registry)?;
    Ok(registry)
}

fn vector(numbers: impl IntoIterator<Item = impl Into<f64>>) -> Value {
    Value::Vector(numbers.into_iter().map(Into::into).collect())
}
