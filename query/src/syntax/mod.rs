//! From text to syntax trees.

mod advice;
pub mod ast;
mod cursor;
mod definition;
mod expression;
mod lexer;
mod pattern;
mod query;
mod statement;

pub(crate) use advice::instead_of_call;
pub use hassedb_graph::Span;
pub use lexer::{KEYWORDS, Token, tokens};
pub use statement::Script;
pub(crate) use statement::{literal, whole_expression};
