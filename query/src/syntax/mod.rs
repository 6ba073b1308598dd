//! From text to syntax trees.

pub mod ast;
mod cursor;
mod definition;
mod expression;
mod lexer;
mod pattern;
mod query;
mod statement;

pub use hassedb_graph::Span;
pub use lexer::{KEYWORDS, Token, tokens};
pub use statement::Script;
pub(crate) use statement::{literal, whole_expression};
