//! The `spectral` procedures.

use hassedb_query::Registry;

use crate::Result;

pub(super) fn register(_registry: &mut Registry) -> Result<()> {
    Ok(())
}
