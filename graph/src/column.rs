//! One property's values for a run of nodes, edges or graphs.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{GraphError, Property};

/// Columns by property name.
pub type Columns = BTreeMap<String, Column>;

/// Values by position; every position past the end is null. Plain numbers take eight bytes each.
#[derive(Clone, Debug)]
pub enum Column {
    /// Integers, with no null among them.
    Ints(Vec<i64>),
    /// Floats, with no null among them.
    Floats(Vec<f64>),
    /// Vectors of one `width`, with no null among them, whose numbers single precision holds exactly.
    Singles {
        /// The numbers in each; at least 1.
        width: usize,
        /// All the numbers, vector after vector.
        numbers: Vec<f32>,
    },
    /// Anything else.
    Mixed(Vec<Property>),
}

impl Default for Column {
    fn default() -> Self {
        Self::Ints(Vec::new())
    }
}

impl Column {
    /// A column of these values. Learned vectors and those from most files then take half the memory.
    pub fn compact(values: Vec<Property>) -> Self {
        let width = if let Some(Property::Vector(first)) = values.first() { first.len() } else { 0 };
        let is_single = |number: &f64| f64::from(*number as f32).to_bits() == number.to_bits();
        let fits = |value: &Property| matches!(value, Property::Vector(items) if items.len() == width && items.iter().all(is_single));
        if width == 0 || !values.iter().all(fits) {
            return Self::Mixed(values);
        }
        let mut numbers = Vec::with_capacity(width * values.len());
        for value in values {
            if let Property::Vector(items) = value {
                numbers.extend(items.iter().map(|&item| item as f32));
            }
        }
        Self::Singles { width, numbers }
    }

    /// The number of positions held.
    pub fn len(&self) -> usize {
        match self {
            Self::Ints(values) => values.len(),
            Self::Floats(values) => values.len(),
            Self::Singles { width, numbers } => numbers.len() / width,
            Self::Mixed(values) => values.len(),
        }
    }

    /// Whether no position is held.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value at a position.
    #[inline]
    pub fn get(&self, position: usize) -> Property {
        match self {
            Self::Ints(values) => values.get(position).copied().into(),
            Self::Floats(values) => values.get(position).copied().into(),
            Self::Singles { width, numbers } => {
                let vector =
                    |items: &[f32]| Property::Vector(items.iter().map(|&item| item.into()).collect());
                numbers.chunks_exact(*width).nth(position).map_or(Property::Null, vector)
            }
            Self::Mixed(values) => values.get(position).cloned().unwrap_or_default(),
        }
    }

    /// Sets the value at a position, which may lie past the end.
    pub fn set(&mut self, position: usize, value: Property) {
        fn put<T: Default + Clone>(values: &mut Vec<T>, position: usize, value: T) {
            if position >= values.len() {
                values.resize(position + 1, T::default());
            }
            values[position] = value;
        }

        let length = self.len();
        match (&mut *self, value) {
            (_, Property::Null) if position >= length => {}
            (Self::Mixed(values), value) => put(values, position, value),
            (Self::Ints(values), Property::Int(value)) if position <= length => put(values, position, value),
            (Self::Floats(values), Property::Float(value)) if position <= length => {
                put(values, position, value)
            }
            (_, Property::Float(value)) if length == 0 && position == 0 => *self = Self::Floats(vec![value]),
            (_, value) => {
                let mut values = self.iter().collect();
                put(&mut values, position, value);
                *self = Self::Mixed(values);
            }
        }
    }

    /// The values held, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Property> + '_ {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The values at the given positions, in that order.
    pub fn select(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        positions.into_iter().map(|position| self.get(position)).collect()
    }

    /// The values of a range of positions.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let range = range.start.min(self.len())..range.end.min(self.len());
        match self {
            Self::Ints(values) => Self::Ints(values[range].to_vec()),
            Self::Floats(values) => Self::Floats(values[range].to_vec()),
            _ => self.select(range),
        }
    }

    /// About how many bytes of memory the column holds.
    pub fn heap_size(&self) -> usize {
        match self {
            Self::Mixed(values) => values.iter().map(Property::size_in_memory).sum(),
            Self::Singles { numbers, .. } => size_of_val(&**numbers),
            _ => self.len() * size_of::<i64>(),
        }
    }
}

impl FromIterator<Property> for Column {
    fn from_iter<I: IntoIterator<Item = Property>>(values: I) -> Self {
        let mut column = Self::default();
        values.into_iter().enumerate().for_each(|(position, value)| column.set(position, value));
        column
    }
}

/// Columns are equal when their values are, however they are held.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        (0..self.len().max(other.len())).all(|position| self.get(position) == other.get(position))
    }
}

/// Counts the values put into some columns. A null takes as much memory as a value, so rows that each bring a new
/// column would take memory with the square of their number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fill {
    values: usize,
    is_too_sparse: bool,
}

impl Fill {
    const FREE_CELLS: usize = 1 << 24;
    const CELLS_PER_VALUE: usize = 100;

    /// Counts more values in a table of this size, and fails from then on if the table is too sparse.
    #[inline]
    pub fn add(&mut self, values: usize, rows: usize, columns: usize) -> Result<(), GraphError> {
        self.values += values;
        self.check(rows, columns).inspect_err(|_| self.is_too_sparse = true)
    }

    /// Fails if the values so far are too few for a table of this size, or ever were.
    #[inline]
    pub fn check(&self, rows: usize, columns: usize) -> Result<(), GraphError> {
        let most = (self.values + rows).saturating_mul(Self::CELLS_PER_VALUE).max(Self::FREE_CELLS);
        if self.is_too_sparse || rows.saturating_mul(columns) > most {
            Err(GraphError::TooSparse)
        } else {
            Ok(())
        }
    }
}
