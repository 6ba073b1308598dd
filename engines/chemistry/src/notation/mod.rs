//! Line notations: SMILES, in and out, and SMARTS.

mod chain;
pub(crate) mod cursor;
mod smarts;
mod smiles;
pub(crate) mod writer;
