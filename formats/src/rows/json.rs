//! Rows as JSON objects, one a line.

use std::io::{self, Write};

use hassedb_graph::Property;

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

pub(crate) fn write_value(out: &mut impl Write, value: &Property) -> io::Result<()> {
    match value {
        Property::Text(text) => Ok(serde_json::to_writer(out, &**text)?),
        _ => Ok(serde_json::to_writer(out, &value.to_json())?),
    }
}
