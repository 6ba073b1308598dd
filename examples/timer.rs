//! Times statements through the Rust API: `timer DATABASE THREADS < statements`, with one on each line.
//! It prints each one's milliseconds, from its text to its collected rows.

use std::error::Error;
use std::time::Instant;

use hassedb::{Database, Options, Parameters};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, path, threads] = &arguments[..] else { return Err("usage: timer DATABASE THREADS".into()) };
    let options = Options { threads: Some(threads.parse()?), ..Options::default() };
    let mut session = Database::with_options(Some(path.as_ref()), options)?.session();
    let mut times = Vec::new();
    for statement in std::io::read_to_string(std::io::stdin())?.lines() {
        let start = Instant::now();
        drop(session.query(statement, &Parameters::new())?);
        times.push(start.elapsed());
    }
    times.iter().for_each(|time| println!("{}", time.as_secs_f64() * 1000.0));
    Ok(())
}
