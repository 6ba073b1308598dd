//! The writing half of a format of rows.

use std::io;

use hassedb_graph::Property;

use crate::files::Destination;

pub(crate) trait Encoder {
    fn write(&mut self, row: &[Property]) -> io::Result<()>;

    /// What has not reached the file as it was.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Completes the file, which then only needs its name.
    fn finish(self: Box<Self>) -> io::Result<Destination>;
}
