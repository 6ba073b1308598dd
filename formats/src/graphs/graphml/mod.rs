//! GraphML, as NetworkX, igraph, Gephi, yEd and TinkerPop write it. The attribute `label` is the label.
//!
//! What GraphML cannot say is in attributes of our own namespace, which other programs pass over: a graph's kind,
//! that its repeated edges are parallel, and the type of a value if it is a list or differs from its key's.

mod reader;
mod writer;

use super::format::{Format, Read};

pub(super) const FORMAT: Format = Format {
    names: &["graphml"],
    extensions: &["graphmlz"],
    recognise: |head| {
        head.first().is_some_and(|line| ["<?xml", "<graphml", "<!"].iter().any(|it| line.starts_with(it)))
    },
    read: Some(Read::File(reader::read)),
    write: writer::Writer::create,
};
