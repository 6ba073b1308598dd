//! What a host program needs to add functions, indexes and rankers of its own. `examples/extension.rs` adds one of
//! each, and `docs/rust.md` gives the rules.

pub use hassedb_graph::{Block, Bounds, Pattern};
pub use hassedb_query::{Function, Notes, Returns};
pub use hassedb_search::{
    Index, Keys, NodeFilter, NodeTest, Operand, Parameter, ParameterKind, Predicate, PredicateKind, Ranker,
    RowSet, Scorer, SearchContext, Selection, Semantics, StoredIndex, Subject, Term, Test,
};
pub use hassedb_storage::{Argument, Collection, Content, Deriver, Field, PAGE_ROWS, Pages, Scope, Segment};
