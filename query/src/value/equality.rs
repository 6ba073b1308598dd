//! The language's one equality, for `=`, `IN`, joins, groups and `DISTINCT`.
//!
//! 1 equals 1.0, and text equals a number only if it is that number's shortest spelling. Graphs are equal if they are
//! one graph. `=` refuses to compare two that could never be one, since whoever asks that means `isomorphic`.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use hassedb_graph::{Number, Reservation};
use indexmap::{Equivalent, IndexSet};

use super::{GraphRef, Value};
use crate::{Error, Result};

impl Value {
    /// The number that this equals, if any.
    #[inline]
    pub(crate) fn number(&self) -> Option<Number> {
        match self {
            Self::Int(whole) => Some(Number::Int(*whole)),
            Self::Float(float) => Some((*float).into()),
            Self::Text(text) => Number::spelt(text),
            _ => None,
        }
    }

    /// The id or position that this equals, if any.
    pub fn as_position(&self) -> Option<u64> {
        if let Some(Number::Int(whole)) = self.number() { whole.try_into().ok() } else { None }
    }

    /// `=`: unknown if either is null.
    #[inline]
    pub(crate) fn equals(&self, other: &Self) -> Result<Option<bool>> {
        if self.is_null() || other.is_null() {
            return Ok(None);
        }
        let is_equal = are_equal(self, other);
        if !is_equal {
            check_graphs(self, other)?;
        }
        Ok(Some(is_equal))
    }
}

#[inline]
fn are_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Text(a), Value::Text(b)) => a == b,
        _ => group_order(a, b).is_eq(),
    }
}

/// An order in which exactly the equal values tie. Null ties with null.
pub fn group_order(a: &Value, b: &Value) -> Ordering {
    match (a.number(), b.number()) {
        (None, None) if a.item_count().is_some() && b.item_count().is_some() => {
            let [a, b] = [a, b].map(|list| list.items().unwrap_or_default());
            let mut orders = a.iter().zip(&*b).map(|(a, b)| group_order(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
        }
        (None, None) if matches!((a, b), (Value::Map(_), Value::Map(_))) => {
            group_order(&a.sorted_entries(), &b.sorted_entries())
        }
        (None, None) => a.cmp(b),
        (number, other) => number.cmp(&other),
    }
}

#[inline]
fn hash(value: &Value, state: &mut impl Hasher) {
    match (value.number(), value) {
        (Some(number), _) => number.hash(state),
        (None, Value::List(items)) => items.iter().for_each(|item| hash(item, state)),
        (None, Value::Map(_)) => hash(&value.sorted_entries(), state),
        _ => value.hash(state),
    }
}

/// Fails if two values that differ hold, in the same place, graphs that could never be one.
fn check_graphs(a: &Value, b: &Value) -> Result<()> {
    match (a, b) {
        (Value::Graph(a), Value::Graph(b)) if !could_be_one(a, b) => Err(Error::value(
            "`=` and IN tell whether two graphs of one collection are the same record; \
             to compare their structure, use isomorphic(g, h) or canonical(g)",
        )),
        (Value::List(a), Value::List(b)) => a.iter().zip(&**b).try_for_each(|(a, b)| check_graphs(a, b)),
        _ => Ok(()),
    }
}

/// Whether both are of one collection, or are one graph.
fn could_be_one(graph: &GraphRef, other: &GraphRef) -> bool {
    match (graph.address(), other.address()) {
        (Some(own), Some(other)) => (own.0, own.1) == (other.0, other.1),
        _ => graph == other,
    }
}

/// A value, or a row of them, as the key of a table. Null equals null.
#[derive(Clone, Debug)]
pub(crate) struct Key<T>(pub T);

/// What a [`Key`] can hold.
pub(crate) trait Values {
    fn values(&self) -> &[Value];
}

impl Values for Value {
    fn values(&self) -> &[Value] {
        std::slice::from_ref(self)
    }
}

impl Values for Box<[Value]> {
    fn values(&self) -> &[Value] {
        self
    }
}

impl Values for &[Value] {
    fn values(&self) -> &[Value] {
        self
    }
}

impl<A: Values, B: Values> PartialEq<Key<B>> for Key<A> {
    #[inline]
    fn eq(&self, other: &Key<B>) -> bool {
        self.0.values().iter().zip(other.0.values()).all(|(a, b)| are_equal(a, b))
    }
}

impl<T: Values> Eq for Key<T> {}

impl<T: Values> Hash for Key<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.values().iter().for_each(|value| hash(value, state));
    }
}

impl Equivalent<Key<Box<[Value]>>> for Key<&[Value]> {
    #[inline]
    fn equivalent(&self, stored: &Key<Box<[Value]>>) -> bool {
        self == stored
    }
}

/// `IN` against a list that is the same for every row. It answers as `=` against each member would, in constant time.
#[derive(Debug, Default)]
pub(crate) struct ValueSet {
    members: IndexSet<Key<Value>, foldhash::fast::RandomState>,
    /// Of its members that hold graphs, one for each run from one collection.
    with_graphs: Vec<Value>,
    _memory: Reservation,
}

impl ValueSet {
    pub fn new(items: &[Value], memory: Reservation) -> Self {
        let mut with_graphs: Vec<_> =
            items.iter().filter(|item| item.has_graph(&|_| true)).cloned().collect();
        with_graphs.dedup_by(|a, b| a.type_name() == b.type_name() && check_graphs(a, b).is_ok());
        Self { members: items.iter().cloned().map(Key).collect(), with_graphs, _memory: memory }
    }

    pub fn contains(&self, item: Value) -> Result<Option<bool>> {
        let item = Key(item);
        if item.0.is_null() {
            return Ok(self.members.is_empty().then_some(false));
        } else if self.members.contains(&item) {
            return Ok(Some(true));
        }
        self.with_graphs.iter().try_for_each(|member| check_graphs(&item.0, member))?;
        Ok((!self.members.contains(&Key(Value::Null))).then_some(false))
    }
}
