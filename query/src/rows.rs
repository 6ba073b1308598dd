//! The rows of a query: as they come, or collected.

use hassedb_graph::did_you_mean;

use crate::{Error, Footprint, FromValue, Result, Value};

/// Takes a statement's rows as they are found, on the thread that runs the statement.
/// A closure on `&[Value]` is one. An error stops the statement.
pub trait Receiver {
    /// Called once, before any row, if the statement has columns.
    fn columns(&mut self, _names: Vec<String>) -> Result<()> {
        Ok(())
    }

    /// Called for each row.
    fn row(&mut self, values: &[Value]) -> Result<()>;

    /// About how many bytes it holds of this statement's rows, which count against the statement's memory.
    fn bytes_held(&self) -> usize {
        0
    }
}

impl<F: FnMut(&[Value]) -> Result<()>> Receiver for F {
    fn row(&mut self, values: &[Value]) -> Result<()> {
        self(values)
    }
}

/// A whole result, in memory.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    columns: Vec<String>,
    values: Vec<Value>,
    footprint: Footprint,
    bytes: usize,
}

impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns && self.values == other.values
    }
}

impl Receiver for Rows {
    fn columns(&mut self, names: Vec<String>) -> Result<()> {
        *self = Self { columns: names, ..Self::default() };
        Ok(())
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        self.bytes += values.iter().map(|value| self.footprint.of(value)).sum::<usize>();
        self.values.extend_from_slice(values);
        Ok(())
    }

    fn bytes_held(&self) -> usize {
        self.bytes + size_of::<Value>() * (self.values.capacity() - self.values.len())
    }
}

impl Rows {
    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The rows, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.values.chunks(self.columns.len().max(1)).map(|values| Row { columns: &self.columns, values })
    }

    /// Every row as a tuple, or as a plain value if there is one column.
    pub fn all<T: FromRow>(&self) -> Result<Vec<T>> {
        self.iter().map(T::from_row).collect()
    }

    /// The only row, as a tuple or a plain value.
    pub fn one<T: FromRow>(&self) -> Result<T> {
        match self.iter().next() {
            Some(row) if self.len() == 1 => T::from_row(row),
            _ => Err(Error::value(format!("expected one row, but got {}", self.len()))),
        }
    }
}

/// One row of [`Rows`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: &'a [String],
    values: &'a [Value],
}

impl<'a> Row<'a> {
    /// Its values, in order of the columns.
    pub fn values(&self) -> &'a [Value] {
        self.values
    }

    /// The value in the column of this name, as a Rust type. Use `Option` where it may be null.
    pub fn get<T: FromValue>(&self, column: &str) -> Result<T> {
        let missing =
            || Error::invalid(format!("there is no column `{column}`{}", did_you_mean(column, self.columns)));
        self.at(self.columns.iter().position(|name| name == column).ok_or_else(missing)?)
    }

    fn at<T: FromValue>(&self, position: usize) -> Result<T> {
        let blame =
            |error: Error| Error::new(error.kind(), format!("column `{}`: {error}", self.columns[position]));
        self.values[position].get().map_err(blame)
    }

    fn check_width(&self, width: usize) -> Result<()> {
        if self.values.len() == width {
            return Ok(());
        }
        Err(Error::value(format!("the row has {} columns, but is read as {width}", self.values.len())))
    }
}

/// A Rust type that a [`Row`] can be read as.
pub trait FromRow: Sized {
    /// Fails if the row has other columns than the type needs.
    fn from_row(row: Row<'_>) -> Result<Self>;
}

impl<T: FromValue> FromRow for T {
    fn from_row(row: Row<'_>) -> Result<Self> {
        row.check_width(1)?;
        row.at(0)
    }
}

macro_rules! tuples_from_row {
    ($(($($position:literal $type:ident),+))+) => {$(
        impl<$($type: FromValue),+> FromRow for ($($type,)+) {
            fn from_row(row: Row<'_>) -> Result<Self> {
                row.check_width([$($position),+].len())?;
                Ok(($(row.at::<$type>($position)?,)+))
            }
        }
    )+};
}

tuples_from_row! {
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
}
