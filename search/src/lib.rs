//! Finds graphs in one snapshot: by containment, by the values of properties and functions, and by score.
//!
//! This crate knows no syntax. It asks three kinds of [`Extensions`] for help, once for a segment or a batch of rows:
//!
//! - an [`Index`] narrows a segment's rows to those that may satisfy a [`Predicate`];
//! - a [`Ranker`] bounds the values of a function, for thresholds and for the best k;
//! - a [`GraphKind`] says how graphs such as molecules are matched, compared and cut.
//!
//! No index or ranker may change an answer: with [`Pruning::Off`] none is asked.

mod ball;
mod columns;
mod extensions;
mod filter;
mod index;
mod kind;
mod matching;
mod nodes;
mod part;
mod pattern;
mod plain;
mod ranker;
mod reference;
mod rows;

pub use extensions::{Extensions, SearchContext};
pub use filter::{Filter, Keys, Operand, Term, Test};
pub use hassedb_containment::{Conditions, Embedding, MatchContext, Pruning, Scratch, Semantics};
pub use index::{
    Index, NodeFilter, NodeTest, Parameter, ParameterKind, Predicate, PredicateKind, Selection, StoredIndex,
    Subject,
};
pub use kind::GraphKind;
pub use matching::{CompiledPattern, Skipped, Verifier};
pub use part::{EdgeRef, NodeRef};
pub use pattern::{SearchPattern, SegmentSearch, arrow_error};
pub use plain::alphabet;
pub use ranker::{Ranker, Ranking, Scorer};
pub use reference::{Address, GraphKey, GraphRef, LabelSpace};
pub use rows::RowSet;
