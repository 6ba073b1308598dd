//! The C interface. `include/hassedb.h` is generated from it, and `docs/c.md` says who owns what.

#![allow(clippy::missing_safety_doc, reason = "every pointer is null or valid, as docs/c.md says once")]

mod database;
mod graphs;
mod parameters;
mod rows;
mod statement;
mod status;

pub use database::*;
pub use graphs::*;
pub use parameters::*;
pub use rows::*;
pub use statement::*;
pub use status::*;
