//! Rows as JSON objects, one a line.

use std::io::{self, Write};

use hassedb_graph::Property;

use super::encoder::Encoder;
use crate::files::Destination;
use crate::tables::values::{NON_FINITE_TEXT, has_non_finite_text};

/// Each column's name as it stands before a value.
pub(crate) struct Keys(Vec<String>);

impl Keys {
    pub fn new(columns: &[String]) -> Self {
        let key = |(position, name): (usize, &String)| {
            format!("{}{}:", if position > 0 { "," } else { "" }, serde_json::Value::from(name.as_str()))
        };
        Self(columns.iter().enumerate().map(key).collect())
    }

    pub fn write_row(&self, out: &mut impl Write, row: &[Property]) -> io::Result<()> {
        out.write_all(b"{")?;
        for (key, value) in self.0.iter().zip(row) {
            out.write_all(key.as_bytes())?;
            write_value(out, value)?;
        }
        out.write_all(b"}\n")
    }
}

pub(super) struct Writer {
    pub out: Destination,
    pub keys: Keys,
    pub has_non_finite_text: bool,
}

impl Encoder for Writer {
    fn write(&mut self, row: &[Property]) -> io::Result<()> {
        self.has_non_finite_text |= row.iter().any(has_non_finite_text);
        self.keys.write_row(&mut self.out, row)
    }

    fn notes(&self) -> Vec<String> {
        if self.has_non_finite_text { vec![NON_FINITE_TEXT.to_owned()] } else { Vec::new() }
    }

    fn finish(self: Box<Self>) -> io::Result<Destination> {
        Ok(self.out)
    }
}

pub(crate) fn write_value(out: &mut impl Write, value: &Property) -> io::Result<()> {
    match value {
        Property::Text(text) => Ok(serde_json::to_writer(out, &**text)?),
        _ => Ok(serde_json::to_writer(out, &value.to_json())?),
    }
}
