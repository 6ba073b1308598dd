//! Reading results.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use hassedb::{Property, Receiver, Result, Value};

use crate::status::c_text;

/// The rows of a statement, which outlive its connection. A graph, node or edge is there as it prints.
#[derive(Default)]
pub struct HasseRows {
    columns: Vec<CString>,
    /// Row after row.
    cells: Vec<Property>,
    /// The memory of the cells.
    bytes: usize,
    messages: CString,
    /// The cells that have been read as text.
    texts: Mutex<HashMap<(usize, usize), CString>>,
}

/// What a cell holds.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HasseType {
    /// No value, or no such cell.
    Null = 0,
    /// Read it with `hasse_int`.
    Bool = 1,
    /// Read it with `hasse_int`.
    Int = 2,
    /// Read it with `hasse_float`.
    Float = 3,
    /// Read it with `hasse_text`.
    Text = 4,
    /// `hasse_text` gives it as JSON.
    List = 5,
    /// Read it with `hasse_vector`.
    Vector = 6,
}

impl Receiver for HasseRows {
    fn columns(&mut self, names: Vec<String>) -> Result<()> {
        *self = Self { columns: names.iter().map(|name| c_text(name)).collect(), ..Self::default() };
        Ok(())
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        for value in values {
            let cell = value.printable()?;
            self.bytes += cell.size_in_memory();
            self.cells.push(cell);
        }
        Ok(())
    }

    fn bytes_held(&self) -> usize {
        self.bytes + size_of::<Property>() * (self.cells.capacity() - self.cells.len())
    }
}

impl HasseRows {
    pub(crate) fn set_messages(&mut self, messages: &[String]) {
        self.messages = c_text(&messages.join("\n"));
    }
}

fn cell(rows: Option<&HasseRows>, row: usize, column: usize) -> &Property {
    let found = rows.and_then(|rows| rows.cells.chunks(rows.columns.len().max(1)).nth(row)?.get(column));
    found.unwrap_or(&Property::Null)
}

/// The number of rows.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_row_count(rows: Option<&HasseRows>) -> usize {
    rows.map_or(0, |rows| rows.cells.len() / rows.columns.len().max(1))
}

/// The number of columns.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_column_count(rows: Option<&HasseRows>) -> usize {
    rows.map_or(0, |rows| rows.columns.len())
}

/// The name of a column, or null if there is no such column.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_column_name(rows: Option<&HasseRows>, column: usize) -> *const c_char {
    rows.and_then(|rows| rows.columns.get(column)).map_or(std::ptr::null(), |name| name.as_ptr())
}

/// The last statement's summary, and what it merged, missed or left out, a line each.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_messages(rows: Option<&HasseRows>) -> *const c_char {
    rows.map_or(c"", |rows| &rows.messages).as_ptr()
}

/// What a cell holds.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_type(rows: Option<&HasseRows>, row: usize, column: usize) -> HasseType {
    match cell(rows, row, column) {
        Property::Null => HasseType::Null,
        Property::Bool(_) => HasseType::Bool,
        Property::Int(_) => HasseType::Int,
        Property::Float(_) => HasseType::Float,
        Property::Text(_) => HasseType::Text,
        Property::List(_) | Property::Fingerprint(_) => HasseType::List,
        Property::Vector(_) => HasseType::Vector,
    }
}

/// An integer, or 1 for true; 0 for anything else.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_int(rows: Option<&HasseRows>, row: usize, column: usize) -> i64 {
    match cell(rows, row, column) {
        Property::Int(number) => *number,
        other => (*other == Property::Bool(true)).into(),
    }
}

/// A float or an integer; NaN for anything else.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_float(rows: Option<&HasseRows>, row: usize, column: usize) -> f64 {
    match cell(rows, row, column) {
        Property::Float(number) => *number,
        Property::Int(number) => *number as f64,
        _ => f64::NAN,
    }
}

/// Any value as it prints, or null if there is none. The text lasts as long as the rows.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_text(rows: Option<&HasseRows>, row: usize, column: usize) -> *const c_char {
    let value = cell(rows, row, column);
    let Some(rows) = rows.filter(|_| !value.is_null()) else { return std::ptr::null() };
    let mut texts = rows.texts.lock().unwrap_or_else(PoisonError::into_inner);
    texts.entry((row, column)).or_insert_with(|| c_text(&value.to_string())).as_ptr()
}

/// The numbers of a vector and their `count`, or null for anything else. They last as long as the rows.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_vector(
    rows: Option<&HasseRows>,
    row: usize,
    column: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f64 {
    let items = if let Property::Vector(items) = cell(rows, row, column) { Some(items) } else { None };
    count.map(|count| count.write(items.map_or(0, |items| items.len())));
    items.map_or(std::ptr::null(), |items| items.as_ptr())
}

/// Frees rows.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_rows_free(rows: Option<Box<HasseRows>>) {
    drop(rows);
}
