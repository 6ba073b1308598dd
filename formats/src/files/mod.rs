//! From paths to lines of text and back: globs, archives, compression and safe replacement.

mod destination;
mod expansion;
mod frame;
mod input;
mod lines;
mod member;
mod names;
mod spool;

pub(crate) use destination::Destination;
pub(crate) use expansion::Expansion;
pub(crate) use frame::Batches;
pub use frame::Frame;
pub use input::{Input, inputs};
pub(crate) use lines::{Lines, MAX_LINE, Words, is_comment, leading_number, whole_number};
pub(crate) use member::Member;
pub(crate) use names::{TU_PARTS, extension, tu_part, uncompressed_name};
pub(crate) use spool::{RowSpool, Spool};
