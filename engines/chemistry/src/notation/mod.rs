//! Line notations: SMILES and CXSMILES, in and out, and SMARTS.

mod chain;
pub(crate) mod cursor;
pub(crate) mod extensions;
mod smarts;
pub(crate) mod smarts_writer;
mod smiles;
pub(crate) mod writer;
