//! Line notations: SMILES and CXSMILES, in and out, and SMARTS.

mod chain;
pub(crate) mod cursor;
pub(crate) mod extensions;
mod smarts;
mod smiles;
pub(crate) mod writer;
