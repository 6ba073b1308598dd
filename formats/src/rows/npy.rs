//! NumPy's `.npy`, version 1.0: one matrix of 64-bit floats. A row holds its values side by side, each
//! list or vector spread over as many columns as it has items.

use std::io::{self, Write};

use hassedb_graph::Property;

use super::encoder::Encoder;
use crate::Options;
use crate::files::{Destination, Spool};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;
/// Integers past this have no float of their own.
const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

struct Writer {
    out: Destination,
    data: Spool,
    columns: Vec<String>,
    /// The numbers in each value of the first row.
    widths: Vec<usize>,
    rows: u64,
}

pub(super) fn create(out: Destination, _: &Options, columns: &[String]) -> io::Result<Box<dyn Encoder>> {
    Ok(Box::new(Writer {
        data: Spool::new(out.folder())?,
        out,
        columns: columns.into(),
        widths: Vec::new(),
        rows: 0,
    }))
}

/// Appends the numbers in a value; null is NaN.
fn flatten(value: &Property, numbers: &mut Vec<f64>) -> Result<(), String> {
    match value {
        Property::Null => numbers.push(f64::NAN),
        Property::Bool(flag) => numbers.push(f64::from(*flag)),
        Property::Int(number) if number.unsigned_abs() <= EXACT => numbers.push(*number as f64),
        Property::Int(number) => return Err(format!("holds {number}, which no float is equal to")),
        Property::Float(number) => numbers.push(*number),
        Property::Vector(items) => numbers.extend_from_slice(items),
        Property::List(items) => return items.iter().try_for_each(|item| flatten(item, numbers)),
        Property::Fingerprint(fingerprint) => return flatten(&fingerprint.to_list(), numbers),
        Property::Text(_) => return Err("holds text, and a matrix holds numbers only".into()),
    }
    Ok(())
}

impl Encoder for Writer {
    fn write(&mut self, row: &[Property]) -> io::Result<()> {
        let mut numbers = Vec::new();
        for (position, (value, name)) in row.iter().zip(&self.columns).enumerate() {
            let fail =
                |cause: String| io::Error::other(format!("in row {}, `{name}` {cause}", self.rows + 1));
            numbers.clear();
            flatten(value, &mut numbers).map_err(fail)?;
            match self.widths.get(position) {
                None => self.widths.push(numbers.len()),
                Some(&width) if value.is_null() => numbers.resize(width, f64::NAN),
                Some(&width) if width == numbers.len() => {}
                Some(width) => {
                    return Err(fail(format!(
                        "has {} numbers, but in the first row it has {width}",
                        numbers.len()
                    )));
                }
            }
            numbers.iter().try_for_each(|number| self.data.out.write_all(&number.to_le_bytes()))?;
        }
        self.rows += 1;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Destination> {
        let (rows, width) = (self.rows, self.widths.iter().sum::<usize>());
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({rows}, {width}), }}");
        let before = MAGIC.len() + size_of::<u16>();
        let padded = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
        self.out.write_all(MAGIC)?;
        self.out.write_all(&(padded as u16).to_le_bytes())?;
        writeln!(self.out, "{header:<0$}", padded - 1)?;
        self.data.copy_to(&mut self.out)?;
        Ok(self.out)
    }
}
