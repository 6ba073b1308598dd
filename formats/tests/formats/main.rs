//! The readers and writers, tried through files as a user has them.

mod broken;
mod collections;
mod dialects;
mod edge_lists;
mod exchange;
mod files;
mod fuzzing;
mod guesses;
mod losses;
mod pictures;
mod points;
mod round_trips;
mod rows;
mod scratch;
mod tables;
#[cfg(feature = "parquet")]
mod typed_tables;
