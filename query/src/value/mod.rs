//! The values that queries compute with.

mod compare;
mod convert;
mod describe;
mod equality;
mod footprint;
mod map;
mod portable;

use std::sync::Arc;

use hassedb_graph::{EdgeId, Fingerprint, NodeId, Property};

pub use convert::FromValue;
pub use equality::group_order;
pub(crate) use equality::{Key, ValueSet};
pub use footprint::Footprint;
pub(crate) use footprint::Held;
pub use portable::Copier;
pub(crate) use portable::{Packed, PackedRef};

use crate::{EdgeRef, Error, ErrorKind, GraphRef, NodeRef, Result};

/// How deep the lists of a stored property may nest.
const MAX_LIST_DEPTH: usize = 32;

/// A value in a row or a parameter.
///
/// `Ord` is the order of `ORDER BY`, and `==` and `Hash` agree with it: null equals null and `1` equals `1.0`.
/// Unlike the language's `=`, they tell the text `'1'` from the number.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
// With a tag of one byte, values are moved in unaligned pieces, on which the processor stalls.
#[repr(u64)]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// Text.
    Text(Arc<str>),
    /// Values of any type.
    List(Arc<[Value]>),
    /// Floating-point numbers.
    Vector(Arc<[f64]>),
    /// The bits of a fingerprint, which serve as a list.
    Fingerprint(Arc<Fingerprint>),
    /// Values under distinct keys, such as a row of a data frame. It is stored and printed as JSON text.
    Map(Arc<[(Arc<str>, Value)]>),
    /// A graph, stored or not.
    Graph(GraphRef),
    /// A node of a graph.
    Node(NodeRef),
    /// An edge of a graph.
    Edge(EdgeRef),
}

impl Value {
    /// Whether this is [`Value::Null`].
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The name of the type, as the language spells it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Int(_) => "integer",
            Self::Float(_) => "float",
            Self::Text(_) => "text",
            Self::List(_) => "list",
            Self::Vector(_) => "vector",
            Self::Fingerprint(_) => "fingerprint",
            Self::Map(_) => "map",
            Self::Graph(_) => "graph",
            Self::Node(_) => "node",
            Self::Edge(_) => "edge",
        }
    }

    /// The value as a Rust type.
    pub fn get<T: FromValue>(&self) -> Result<T> {
        T::from_value(self)
    }

    /// The error for finding this value where `wanted` should be.
    pub fn mismatch(&self, wanted: &str) -> Error {
        let shown = match self {
            Self::Text(text) => format!(" '{}'", text.chars().take(40).collect::<String>()),
            Self::Bool(_) | Self::Int(_) | Self::Float(_) => {
                format!(" {}", self.printable().unwrap_or_default())
            }
            _ => String::new(),
        };
        Error::value(format!("expected {wanted}, but got {}{shown}", self.type_name()))
    }

    /// The value as a property to store. Graphs, nodes and edges cannot be stored so.
    pub fn storable(&self) -> Result<Property> {
        self.to_property(0, |value| match value {
            Self::Fingerprint(fingerprint) => Ok(Property::Fingerprint(fingerprint.clone())),
            _ => Err(value.mismatch("a boolean, number, text, list or vector")),
        })
    }

    /// The value as it is printed: a graph, node or edge becomes a short description.
    #[inline]
    pub fn printable(&self) -> Result<Property> {
        self.to_property(0, |value| match value {
            Self::Fingerprint(fingerprint) => Ok(fingerprint.to_list()),
            _ => Ok(describe::describe(value)?.into()),
        })
    }

    fn to_property(&self, depth: usize, other: fn(&Self) -> Result<Property>) -> Result<Property> {
        Ok(match self {
            Self::Null => Property::Null,
            Self::Bool(value) => Property::Bool(*value),
            Self::Int(value) => Property::Int(*value),
            Self::Float(value) => Property::Float(*value),
            Self::Text(text) => Property::Text(text.clone()),
            Self::Vector(items) => Property::Vector(items.clone()),
            Self::List(_) | Self::Map(_) if depth == MAX_LIST_DEPTH => {
                return Err(Error::new(ErrorKind::Limit, format!("lists may nest {MAX_LIST_DEPTH} deep")));
            }
            Self::List(items) => Property::List(
                items.iter().map(|item| item.to_property(depth + 1, other)).collect::<Result<_>>()?,
            ),
            Self::Map(_) => self.to_json(depth, other)?.into(),
            Self::Fingerprint(_) | Self::Graph(_) | Self::Node(_) | Self::Edge(_) => other(self)?,
        })
    }

    /// The number of items, if it is a list, a vector or a fingerprint.
    #[inline]
    pub(crate) fn item_count(&self) -> Option<usize> {
        match self {
            Self::List(items) => Some(items.len()),
            Self::Vector(items) => Some(items.len()),
            Self::Fingerprint(fingerprint) => Some(fingerprint.bits.len()),
            _ => None,
        }
    }

    /// The items of a list, a vector or a fingerprint.
    pub(crate) fn items(&self) -> Result<Arc<[Value]>> {
        match self {
            Self::List(items) => Ok(items.clone()),
            Self::Vector(items) => Ok(items.iter().map(|&item| Self::Float(item)).collect()),
            Self::Fingerprint(it) => Ok(it.bits.iter().map(|&bit| Self::Int(bit.into())).collect()),
            _ => Err(self.mismatch("a list")),
        }
    }

    /// The text, if it is text.
    pub fn text(&self) -> Result<&str> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.mismatch("text")) }
    }

    /// The graph, if it is a graph.
    pub fn graph(&self) -> Result<&GraphRef> {
        if let Self::Graph(graph) = self { Ok(graph) } else { Err(self.mismatch("a graph")) }
    }

    /// The graph that this is, or is part of.
    pub fn owner(&self) -> Option<&GraphRef> {
        match self {
            Self::Graph(graph) | Self::Node(NodeRef { graph, .. }) | Self::Edge(EdgeRef { graph, .. }) => {
                Some(graph)
            }
            _ => None,
        }
    }

    // A scan rebinds its variables for every row. These three leave the reference count alone while
    // the segment stays the same, which threads would otherwise contend for.

    #[inline]
    pub(crate) fn set_graph(&mut self, first: &GraphRef, row: usize) {
        match self {
            Self::Graph(graph) => graph.move_to(first, row),
            _ => *self = Self::Graph(first.sibling(row)),
        }
    }

    #[inline]
    pub(crate) fn set_node(&mut self, host: &GraphRef, id: NodeId) {
        match self {
            Self::Node(node) => {
                node.graph.move_to(host, host.row());
                node.id = id;
            }
            _ => *self = Self::Node(NodeRef { graph: host.clone(), id }),
        }
    }

    #[inline]
    pub(crate) fn set_edge(&mut self, host: &GraphRef, id: EdgeId) {
        match self {
            Self::Edge(edge) => {
                edge.graph.move_to(host, host.row());
                edge.id = id;
            }
            _ => *self = Self::Edge(EdgeRef { graph: host.clone(), id }),
        }
    }
}
