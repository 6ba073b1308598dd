//! From a syntax tree to a plan: names become slots of a frame, and conditions move to where they cost least.

mod binder;
mod call;
mod clauses;
mod explain;
mod expression;
mod fit;
mod nearest;
mod origin;
mod output;
mod pattern;
mod pushdown;
mod split;
pub(crate) mod tree;
mod unique;

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use hassedb_graph::Monitor;

use self::binder::Binder;
pub use self::call::arrange;
pub(crate) use self::expression::find_property;
pub(crate) use self::nearest::Nearest;
pub(crate) use self::pattern::arrow_error;
use self::tree::{Action, Expr, Once, Select, Shape};
use crate::syntax::ast;
use crate::value::Held;
use crate::{Context, Parameters, Registry, Result, Threads, Value};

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
    /// A subquery that must be merged from all shards before the rest can be planned.
    pub(crate) pending: Option<Expr>,
    pub(crate) hints: OnceLock<Vec<String>>,
    _constants: Option<Held>,
}

impl Plan {
    /// Checks and plans a query.
    pub fn new(query: &ast::Query, context: Context<'_>) -> Result<Self> {
        Self::bind(query, Binder::new(context), false)
    }

    /// The same, with one more column, unnamed: a list of lists of the nodes and edges that the
    /// query's patterns matched in that row.
    pub fn with_matches(query: &ast::Query, context: Context<'_>) -> Result<Self> {
        Self::bind(query, Binder::new(context), true)
    }

    /// Plans a query over one collection that computes a feature, and may `SET` it. `fitted` is what
    /// [`Self::fit`] once returned for its expression.
    pub fn of_feature(query: &ast::Query, context: Context<'_>, fitted: Option<Vec<Value>>) -> Result<Self> {
        let mut binder = Binder::new(context);
        (binder.for_feature, binder.fits.given) = (true, fitted);
        Self::bind(query, binder, false)
    }

    fn bind(query: &ast::Query, mut binder: Binder<'_>, with_matches: bool) -> Result<Self> {
        let (bound, pending) = (binder.query(query, with_matches), binder.rounds.pending.take());
        let (select, action) = if pending.is_some() { (Select::default(), Action::Return) } else { bound? };
        let Binder { slots: frame_size, prelude, searches, fits, for_feature, constants, .. } = binder;
        Ok(Self {
            select,
            action,
            frame_size,
            prelude,
            searches: searches > 0,
            fits: fits.values,
            for_feature,
            pending,
            hints: OnceLock::new(),
            _constants: constants,
        })
    }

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

impl Parameters {
    /// The value of an expression that uses no variable and no collection.
    pub fn evaluate(&self, expr: &ast::Expr) -> Result<Value> {
        let (registry, threads, monitor) =
            (&Registry::default(), &Threads::new(NonZeroUsize::MIN), &Monitor::default());
        let context = Context {
            snapshot: None,
            registry,
            parameters: self,
            pruning: <_>::default(),
            threads,
            monitor,
            nesting: 0,
            trained: None,
            shard: None,
        };
        Binder::new(context).constant(expr)
    }
}

impl Value {
    /// What a user means by some text outside any statement: the number, boolean, null, quoted text,
    /// list or graph that it spells in the language, or else the text itself.
    pub fn spelt(text: &str) -> Self {
        let value =
            crate::syntax::literal(text).and_then(|literal| Parameters::new().evaluate(&literal).ok());
        match value {
            // `007` is a code, not a number.
            Some(Self::Int(number)) if number.to_string() != text.trim() => text.into(),
            value => value.unwrap_or_else(|| text.into()),
        }
    }
}
