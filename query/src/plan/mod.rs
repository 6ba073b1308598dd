//! From a syntax tree to a plan: names become slots of a frame, and conditions move to where they cost least.

mod binder;
mod call;
mod clauses;
mod explain;
mod expression;
mod fit;
mod host;
mod origin;
mod output;
mod pattern;
mod pushdown;
pub(crate) mod restriction;
mod split;
mod top_k;
pub(crate) mod tree;
mod unique;
mod widening;
mod with;

use std::sync::{Arc, OnceLock};

pub(crate) use self::binder::{Binder, Evaluator};
pub use self::call::arrange;
pub use self::expression::find_property;
pub(crate) use self::top_k::TopK;
use self::tree::{Action, Expr, Once, Select, Shape};
use crate::Result;
use crate::syntax::ast;
use crate::value::Held;

/// A query that is ready to run, once, in the context that it was planned in.
pub struct Plan {
    pub(crate) select: Select,
    pub(crate) action: Action,
    pub(crate) frame_size: usize,
    /// What is the same for every row, in the order in which it can be computed.
    pub(crate) prelude: Vec<Arc<Once>>,
    /// Whether it searches for a pattern anywhere.
    pub(crate) searches: bool,
    /// The part of the prelude that fits arguments to collections.
    pub(crate) fits: Vec<Arc<Once>>,
    pub(crate) for_feature: bool,
    /// Whether it scans a collection, or calls a procedure, which may.
    pub(crate) reads_data: bool,
    /// A subquery that must be merged from all shards before the rest can be planned.
    pub(crate) pending: Option<Expr>,
    pub(crate) hints: OnceLock<Vec<String>>,
    _constants: Option<Held>,
}

impl Binder<'_> {
    pub fn plan(mut self, query: &ast::Query, with_matches: bool) -> Result<Plan> {
        let bound = self.query(query, with_matches);
        let pending = self.rounds.pending.take();
        let (select, action) = if pending.is_some() { (Select::default(), Action::Return) } else { bound? };
        Ok(Plan {
            select,
            action,
            frame_size: self.slots,
            prelude: self.prelude,
            searches: self.searches > 0,
            fits: self.fits.values,
            for_feature: self.for_feature,
            reads_data: self.reads_data,
            pending,
            hints: OnceLock::new(),
            _constants: self.constants,
        })
    }
}

impl Plan {
    /// The names of its columns: each one's alias, or else its text in `script`.
    pub fn columns(&self, script: &str) -> Vec<String> {
        let columns = self.select.output.columns.iter().filter(|column| !column.hidden);
        columns
            .map(|column| column.alias.clone().unwrap_or_else(|| column.value.span.of(script).to_owned()))
            .collect()
    }

    /// Whether some column is known to hold graphs.
    pub fn returns_graphs(&self) -> bool {
        self.select.output.columns.iter().any(|column| matches!(column.value.shape, Shape::Graph(_)))
    }
}
