//! `hassedb._native`: conversions between Python and the `hassedb` crate. `_native.pyi` declares its types.

mod arrow;
mod batch;
mod columns;
mod connection;
mod errors;
mod graph;
mod interrupt;
mod matrix;
mod networkx;
mod parts;
mod procedure;
mod rows;
mod sessions;
mod shard;
mod stream;
mod values;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `hasse` program, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| hassedb::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrow::is_frame,
        batch::Batch,
        connection::{Cache, Connection, Prepared},
        graph::Graph,
        interrupt::set_main_thread,
        main,
        networkx::from_networkx,
        parts::{Edge, Node},
        rows::Rows,
        shard::{Shard, count_statements},
        stream::Stream,
        values::{pack, unpack},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
