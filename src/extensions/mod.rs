//! What every database has beyond the language itself. Each part registers its indexes, rankers, kind of graph and
//! functions through the interface that a host program uses.

#[cfg(feature = "chemistry")]
pub(crate) mod chemistry;
pub(crate) mod containment;
mod property;
pub(crate) mod similarity;
pub(crate) mod vectors;

use std::sync::{Arc, LazyLock};

use hassedb_query::Registry;

use crate::Result;

pub(crate) static BUILT_IN: LazyLock<Arc<Registry>> =
    LazyLock::new(|| built_in().expect("the built-in names are distinct").into());

/// Indexes are asked in this order, so the cheap ones come first.
fn built_in() -> Result<Registry> {
    let mut registry = Registry::default();
    registry.extensions.add_index(Arc::new(containment::Dominance))?;
    #[cfg(feature = "chemistry")]
    chemistry::register(&mut registry)?;
    registry.extensions.add_index(Arc::new(containment::Cliques))?;
    registry.extensions.add_index(Arc::new(containment::NodeEmbedding))?;
    registry.extensions.add_index(Arc::new(containment::OrderEmbedding))?;
    #[cfg(feature = "learning")]
    registry.extensions.add_index(Arc::new(containment::AnchorEmbedding))?;
    registry.extensions.add_index(Arc::new(property::PropertyIndex))?;
    similarity::register(&mut registry)?;
    vectors::register(&mut registry)?;
    crate::procedures::register(&mut registry)?;
    Ok(registry)
}
