//! The procedures that every database has. Adding one takes a file and a line here.

mod arguments;
mod components;
mod graphlets;
#[cfg(feature = "learning")]
mod learn;
mod mine;
mod models;
mod names;
mod properties;
mod similarity;
mod spectral;
mod topology;
mod walks;
mod weisfeiler_leman;

use hassedb_query::Registry;

use crate::{Result, Value};

/// Where a procedure's rows go.
type Emit<'a> = dyn FnMut(&[Value]) -> Result<()> + 'a;

pub(crate) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(components::ConnectedComponents)?;
    registry.register(graphlets::Motifs)?;
    registry.register(graphlets::Orbits)?;
    #[cfg(feature = "learning")]
    learn::register(registry)?;
    registry.register(mine::DiscriminativePatterns)?;
    registry.register(mine::FrequentPatterns)?;
    registry.register(weisfeiler_leman::ColourCounts)?;
    similarity::register(registry)?;
    spectral::register(registry)?;
    topology::register(registry)?;
    walks::register(registry)
}

fn vector(numbers: impl IntoIterator<Item = impl Into<f64>>) -> Value {
    Value::Vector(numbers.into_iter().map(Into::into).collect())
}
