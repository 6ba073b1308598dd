//! Graphs, patterns, property values and errors: the vocabulary that every other HasseDB crate shares.
//!
//! A [`Graph`] owns its structure, labels and properties. Engines read the structure alone, through a
//! [`GraphView`], which borrows from a graph or from a [`Block`] of many. What several engines need is here
//! once: the [`SimpleGraph`] under a graph, offset adjacency ([`Csr`]), [`Components`] and top-k ([`Shortlist`]).

mod block;
mod builder;
mod column;
mod components;
mod csr;
mod edge_list;
mod equality;
mod error;
mod graph;
mod hash;
mod ids;
mod kind;
mod labels;
mod memory;
pub mod model;
mod monitor;
mod parallel;
mod pattern;
mod petgraph;
mod property;
mod pulse;
mod shortlist;
mod simple;
mod span;
mod spelling;
mod star;
pub mod stored;
pub mod varint;
mod view;
mod weighted;

pub use self::petgraph::Element;
pub use block::Block;
pub use builder::{GraphBuilder, GraphError, MAX_EDGES, MAX_NODES};
pub use column::{Column, Columns, Fill};
pub use components::{Components, UnionFind};
pub use csr::Csr;
pub use equality::{Key, Number};
pub use error::{Error, ErrorKind, Location, Result};
pub use graph::Graph;
pub use hash::mix;
pub use ids::{EdgeId, GraphId, LabelId, NodeId};
pub use kind::Kind;
pub use labels::{Census, Labels};
pub use memory::Reservation;
pub use monitor::{Interrupted, Monitor, Progress, Unit};
pub use parallel::{Parallel, Repeats};
pub use pattern::{EdgeChoice, Formula, LabelTest, Pattern, PatternEdge, PatternNode};
pub use property::{Fingerprint, Properties, Property};
pub use pulse::Pulse;
pub use shortlist::{Bounds, Shortlist};
pub use simple::SimpleGraph;
pub use span::Span;
pub use spelling::{counted, did_you_mean, nearest, same_name};
pub use star::Star;
pub use view::{Adjacency, Edge, GraphView};
pub use weighted::{Arcs, WeightedGraph};
