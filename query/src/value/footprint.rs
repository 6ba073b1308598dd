//! How much memory values take.

use std::sync::Arc;

use foldhash::HashSet;
use hassedb_graph::{Monitor, Reservation};
use hassedb_search::LabelSpace;

use super::Value;
use crate::Result;

/// Measures values that are kept together. A graph that is not stored counts once, however many of them refer to it.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    graphs: HashSet<LabelSpace>,
}

impl Footprint {
    /// About how many bytes a value adds, with all that it points to.
    #[inline]
    pub fn of(&mut self, value: &Value) -> usize {
        match value {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => size_of::<Value>(),
            _ => size_of::<Value>() + self.behind(value),
        }
    }

    fn behind(&mut self, value: &Value) -> usize {
        const REFERENCE_COUNTS: usize = 2 * size_of::<usize>();
        match value {
            Value::Text(text) => REFERENCE_COUNTS + text.len(),
            Value::List(items) => REFERENCE_COUNTS + items.iter().map(|item| self.of(item)).sum::<usize>(),
            Value::Map(entries) => {
                REFERENCE_COUNTS
                    + entries.iter().map(|(key, value)| size_of_val(key) + self.of(value)).sum::<usize>()
            }
            Value::Vector(items) => REFERENCE_COUNTS + size_of_val(&**items),
            Value::Fingerprint(it) => REFERENCE_COUNTS + size_of_val(&**it) + size_of_val(&*it.bits),
            _ => match value.owner().filter(|graph| graph.segment().is_none()) {
                Some(graph) if self.graphs.insert(graph.key().0) => graph.heap_size(),
                _ => 0,
            },
        }
    }
}

/// The memory of values that some part of a statement keeps, counted against the statement's limit.
#[derive(Debug)]
pub(crate) struct Held {
    footprint: Footprint,
    reservation: Reservation,
}

impl Held {
    pub fn new(monitor: &Monitor) -> Self {
        Self { footprint: Footprint::default(), reservation: monitor.reservation() }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.reservation.bytes()
    }

    /// Counts some values, and the bytes that keeping them takes beyond their own.
    #[inline]
    pub fn add(&mut self, values: &[Value], overhead: usize) -> Result<()> {
        let bytes = values.iter().map(|value| self.footprint.of(value)).sum::<usize>();
        Ok(self.reservation.grow(bytes + overhead)?)
    }

    pub fn clear(&mut self) {
        self.footprint = Footprint::default();
        self.reservation.clear();
    }
}

impl Value {
    /// Whether work on it may take long enough to be worth a look at the clock.
    #[inline]
    pub(crate) fn is_large(&self) -> bool {
        const LARGE: usize = 512;
        match self {
            Self::Text(text) => text.len() > 8 * LARGE,
            Self::Vector(items) => items.len() > 8 * LARGE,
            Self::List(items) => {
                items.len() > LARGE || matches!(items.first(), Some(Self::List(_) | Self::Map(_)))
            }
            Self::Map(_) => true,
            Self::Graph(graph) => graph.segment().is_none(),
            _ => false,
        }
    }

    /// Whether it is a text or a list that nothing else refers to, so that it has just been made.
    #[inline]
    pub(crate) fn is_unshared(&self) -> bool {
        match self {
            Self::Text(text) => Arc::strong_count(text) == 1,
            Self::Vector(items) => Arc::strong_count(items) == 1,
            Self::List(items) => Arc::strong_count(items) == 1,
            Self::Map(entries) => Arc::strong_count(entries) == 1,
            _ => false,
        }
    }
}
