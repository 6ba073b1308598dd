//! One property's values for a run of nodes, edges or graphs.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Property;

/// Columns by property name.
pub type Columns = BTreeMap<String, Column>;

/// Values by position; every position past the end is null. Plain numbers take eight bytes each.
#[derive(Clone, Debug)]
pub enum Column {
    /// Integers, with no null among them.
    Ints(Vec<i64>),
    /// Floats, with no null among them.
    Floats(Vec<f64>),
    /// Anything else.
    Mixed(Vec<Property>),
}

impl Default for Column {
    fn default() -> Self {
        Self::Ints(Vec::new())
    }
}

impl Column {
    /// The number of positions held.
    pub fn len(&self) -> usize {
        match self {
            Self::Ints(values) => values.len(),
            Self::Floats(values) => values.len(),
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
        self.select(range.start..range.end.min(self.len()))
    }

    /// About how many bytes of memory the column holds.
    pub fn heap_size(&self) -> usize {
        match self {
            Self::Mixed(values) => values.iter().map(Property::size_in_memory).sum(),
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
