//! Holds output back on disk, for formats whose beginning depends on all that follows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use hassedb_graph::Property;

const BUFFER: usize = 1 << 16;

/// Bytes in a file with no name.
pub(crate) struct Spool {
    pub out: BufWriter<File>,
}

impl Spool {
    /// The output's own folder has room for it, where the temporary folder may be memory.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self { out: BufWriter::with_capacity(BUFFER, tempfile::tempfile_in(folder)?) })
    }

    fn replay(self) -> io::Result<BufReader<File>> {
        let mut file = self.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.rewind()?;
        Ok(BufReader::with_capacity(BUFFER, file))
    }

    pub fn copy_to(self, out: &mut impl Write) -> io::Result<()> {
        io::copy(&mut self.replay()?, out).map(drop)
    }
}

/// Rows of values in a file with no name.
pub(crate) struct RowSpool(Spool);

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const FLOAT: u8 = 4;
const TEXT: u8 = 5;
const LIST: u8 = 6;
const VECTOR: u8 = 7;

impl RowSpool {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Spool::new(folder).map(Self)
    }

    pub fn push(&mut self, row: &[Property]) -> io::Result<()> {
        self.0.out.write_all(&(row.len() as u32).to_le_bytes())?;
        row.iter().try_for_each(|value| put(&mut self.0.out, value))
    }

    /// Visits the rows in order.
    pub fn replay(self, mut visit: impl FnMut(&mut Vec<Property>) -> io::Result<()>) -> io::Result<()> {
        let mut bytes = self.0.replay()?;
        let mut row = Vec::new();
        while !bytes.fill_buf()?.is_empty() {
            row.clear();
            for _ in 0..u32::from_le_bytes(take(&mut bytes)?) {
                row.push(get(&mut bytes)?);
            }
            visit(&mut row)?;
        }
        Ok(())
    }
}

fn put(out: &mut BufWriter<File>, value: &Property) -> io::Result<()> {
    let mut tagged = |tag: u8, word: u64| {
        out.write_all(&[tag])?;
        out.write_all(&word.to_le_bytes())
    };
    match value {
        Property::Null => out.write_all(&[NULL]),
        Property::Bool(flag) => out.write_all(&[if *flag { TRUE } else { FALSE }]),
        Property::Int(number) => tagged(INT, number.cast_unsigned()),
        Property::Float(number) => tagged(FLOAT, number.to_bits()),
        Property::Text(text) => {
            tagged(TEXT, text.len() as u64)?;
            out.write_all(text.as_bytes())
        }
        Property::List(items) => {
            tagged(LIST, items.len() as u64)?;
            items.iter().try_for_each(|item| put(out, item))
        }
        Property::Fingerprint(fingerprint) => put(out, &fingerprint.to_list()),
        Property::Vector(items) => {
            tagged(VECTOR, items.len() as u64)?;
            items.iter().try_for_each(|item| out.write_all(&item.to_le_bytes()))
        }
    }
}

fn get(bytes: &mut BufReader<File>) -> io::Result<Property> {
    let [tag] = take(bytes)?;
    let word = if tag >= INT { u64::from_le_bytes(take(bytes)?) } else { 0 };
    Ok(match tag {
        NULL => Property::Null,
        FALSE | TRUE => Property::Bool(tag == TRUE),
        INT => Property::Int(word.cast_signed()),
        FLOAT => Property::Float(f64::from_bits(word)),
        TEXT => io::read_to_string(bytes.take(word))?.into(),
        LIST => Property::List((0..word).map(|_| get(bytes)).collect::<io::Result<_>>()?),
        _ => Property::Vector(
            (0..word).map(|_| take(bytes).map(f64::from_le_bytes)).collect::<io::Result<_>>()?,
        ),
    })
}

fn take<const N: usize>(bytes: &mut impl Read) -> io::Result<[u8; N]> {
    let mut taken = [0; N];
    bytes.read_exact(&mut taken)?;
    Ok(taken)
}
