//! Joins the planner to the executor, which computes the planner's constants for it.

use std::num::NonZeroUsize;
use std::sync::Arc;

use hassedb_graph::Monitor;

use crate::exec::Run;
use crate::plan::tree::{Expr, Once};
use crate::plan::{Binder, Evaluator};
use crate::syntax::ast;
use crate::value::Held;
use crate::{Context, Parameters, Plan, Registry, Result, Threads, Value};

struct Executor;

impl Evaluator for Executor {
    fn prepare(&self, context: Context<'_>, slots: usize, prelude: &[Arc<Once>]) {
        Run::new(context, false).worker(slots).prepare(prelude);
    }

    fn evaluate(
        &self,
        context: Context<'_>,
        slots: usize,
        expr: &Expr,
        held: &mut Option<Held>,
    ) -> Result<Value> {
        Run::new(context, false).worker(slots).evaluate_held(expr, held)
    }
}

impl Plan {
    /// Checks and plans a query.
    pub fn new(query: &ast::Query, context: Context<'_>) -> Result<Self> {
        Binder::new(context, &Executor).plan(query, false)
    }

    /// The same, with one more column, unnamed: a list of lists of the nodes and edges that the
    /// query's patterns matched in that row.
    pub fn with_matches(query: &ast::Query, context: Context<'_>) -> Result<Self> {
        Binder::new(context, &Executor).plan(query, true)
    }

    /// Plans a query over one collection that computes a feature, and may `SET` it. `fitted` is what
    /// [`Self::fit`] once returned for its expression.
    pub fn of_feature(query: &ast::Query, context: Context<'_>, fitted: Option<Vec<Value>>) -> Result<Self> {
        Binder::new(context, &Executor).for_feature(fitted).plan(query, false)
    }
}

impl Context<'_> {
    /// The value of an expression that uses no variable and no collection.
    pub fn evaluate(self, expr: &ast::Expr) -> Result<Value> {
        Binder::new(Context { snapshot: None, shard: None, trained: None, ..self }, &Executor).constant(expr)
    }
}

impl Registry {
    /// [`Context::evaluate`], outside any statement.
    pub fn evaluate(&self, expr: &ast::Expr, parameters: &Parameters) -> Result<Value> {
        let context = Context {
            snapshot: None,
            registry: self,
            parameters,
            pruning: <_>::default(),
            threads: &Threads::new(NonZeroUsize::MIN),
            monitor: &Monitor::default(),
            nesting: 0,
            trained: None,
            shard: None,
        };
        context.evaluate(expr)
    }

    /// What a user means by some text outside any statement: the number, boolean, null, quoted text,
    /// list or graph that it spells in the language, or else the text itself.
    pub fn parse_value(&self, text: &str) -> Value {
        match crate::syntax::literal(text)
            .and_then(|literal| self.evaluate(&literal, &Parameters::new()).ok())
        {
            // `007` is a code, not a number.
            Some(Value::Int(number)) if number.to_string() != text.trim() => text.into(),
            value => value.unwrap_or_else(|| text.into()),
        }
    }
}
