//! The product from outside: through its Rust API and its program.

mod answers;
mod api;
mod chemistry;
mod clauses;
#[cfg(feature = "cli")]
mod cli;
mod contents;
#[cfg(all(unix, feature = "cli"))]
mod crash;
mod damage;
mod definitions;
#[cfg(feature = "cli")]
mod documents;
mod extensions;
mod fingerprints;
#[cfg(feature = "learning")]
mod fixture;
mod image;
mod inserts;
mod large;
#[cfg(feature = "learning")]
mod learning;
#[cfg(all(unix, feature = "cli"))]
mod limits;
#[cfg(all(unix, feature = "cli"))]
mod memory;
mod mining;
mod model;
#[path = "../../examples/molecules.rs"]
mod molecules;
mod oracle;
#[cfg(all(target_os = "linux", feature = "cli"))]
mod power_cut;
#[cfg(all(target_os = "linux", feature = "cli"))]
mod processes;
#[cfg(feature = "cli")]
mod program;
mod random;
mod safety;
mod scale;
mod scripts;
#[cfg(all(unix, feature = "cli"))]
mod shell;
mod similarity;
mod spectral;
mod stopping;
mod topology;
#[cfg(all(unix, feature = "cli"))]
mod workload;

use std::num::NonZeroUsize;
use std::path::Path;

use hassedb::{Database, Options};

fn open(path: Option<&Path>, threads: usize) -> Database {
    Database::with_options(path, Options { threads: NonZeroUsize::new(threads), ..Options::default() })
        .unwrap()
}

/// Writes generated graphs to a file.
fn write_molecules(count: usize, path: &Path) {
    molecules::write(count, 1, std::fs::File::create(path).unwrap()).unwrap();
}

/// How many rounds a random test takes: a few, unless an environment variable asks for its long form.
fn rounds(variable: &str, few: usize) -> usize {
    std::env::var(variable).map_or(few, |rounds| rounds.parse().unwrap())
}
