//! The names in scope while a statement is planned.

use std::sync::Arc;

use hassedb_graph::did_you_mean;
use indexmap::IndexMap;

use super::fit::Fits;
use super::split::Rounds;
use super::tree::{Aggregation, Expr, ExprKind, Once, Shape, Slot};
use crate::syntax::{Span, ast};
use crate::value::Held;
use crate::{Context, Error, Result, Value};

type Scope = IndexMap<String, Variable, foldhash::fast::RandomState>;

#[derive(Clone)]
pub(crate) struct Variable {
    pub slot: Slot,
    pub shape: Shape,
    /// Whether a `FROM` declares it.
    pub scanned: bool,
}

/// The groups that the columns of a query are being bound against.
#[derive(Default)]
pub(crate) struct Groups {
    /// Each key as it was written, with its slot and shape.
    pub keys: Vec<(ast::Expr, Slot, Shape)>,
    pub aggregates: Vec<(ast::Call, Aggregation)>,
}

/// Computes values while a query is planned. `slots` is the size of the frame so far.
pub(crate) trait Evaluator {
    /// Fills in the values that a prelude lacks.
    fn prepare(&self, context: Context<'_>, slots: usize, prelude: &[Arc<Once>]);

    /// The value of an expression that reads no variable. `held` counts its memory if it is large.
    fn evaluate(
        &self,
        context: Context<'_>,
        slots: usize,
        expr: &Expr,
        held: &mut Option<Held>,
    ) -> Result<Value>;
}

pub(crate) struct Binder<'a> {
    pub context: Context<'a>,
    evaluator: &'a dyn Evaluator,
    /// The innermost last.
    scopes: Vec<Scope>,
    /// The names that a `WITH` has left behind.
    dropped: Vec<String>,
    /// By slot, the values of `WITH` that are put in place of their variables.
    pub(super) definitions: foldhash::HashMap<Slot, Expr>,
    /// The slots that tell the current query's rows apart.
    pub(super) row: Vec<Slot>,
    pub slots: usize,
    /// Every read of a slot so far; an expression's reads are those logged while it was bound.
    reads: Vec<Slot>,
    ever_read: foldhash::HashSet<Slot>,
    /// The costly constructs bound so far.
    pub costly: usize,
    pub searches: usize,
    pub reads_data: bool,
    pub prelude: Vec<Arc<Once>>,
    /// Present where an aggregate may stand.
    pub groups: Option<Groups>,
    pub(super) fits: Fits,
    pub(super) rounds: Rounds,
    /// Whether the query computes a feature.
    pub for_feature: bool,
    /// The memory of the large constants.
    pub constants: Option<Held>,
}

impl<'a> Binder<'a> {
    pub fn new(context: Context<'a>, evaluator: &'a dyn Evaluator) -> Self {
        Self {
            context,
            evaluator,
            scopes: Vec::new(),
            dropped: Vec::new(),
            definitions: <_>::default(),
            row: Vec::new(),
            slots: 0,
            reads: Vec::new(),
            ever_read: <_>::default(),
            costly: 0,
            searches: 0,
            reads_data: false,
            prelude: Vec::new(),
            groups: None,
            fits: Fits::default(),
            rounds: Rounds::default(),
            for_feature: false,
            constants: None,
        }
    }

    /// A binder for another text, in the same context.
    pub fn fresh(&self) -> Self {
        Self::new(self.context, self.evaluator)
    }

    /// Makes it bind a feature's query, with the fitted values that the feature has stored, if any.
    pub fn for_feature(mut self, fitted: Option<Vec<Value>>) -> Self {
        self.for_feature = true;
        self.fits.given = fitted;
        self
    }

    /// Computes the prelude so far.
    pub fn prepare(&self) {
        self.evaluator.prepare(self.context, self.slots, &self.prelude);
    }

    /// Binds something whose variables end with it, and in which no outer aggregate may stand.
    pub fn scoped<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(IndexMap::default());
        let (groups, width) = (self.groups.take(), self.row.len());
        let bound = bind(self);
        self.groups = groups;
        self.row.truncate(width);
        self.scopes.pop();
        bound
    }

    pub fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    pub fn declare(&mut self, name: &ast::Name, shape: Shape, scanned: bool) -> Result<Slot> {
        let slot = self.new_slot();
        self.add_variable(name, Variable { slot, shape, scanned })?;
        self.row.push(slot);
        Ok(slot)
    }

    /// Gives a slot a name that is new in this scope.
    pub fn add_variable(&mut self, name: &ast::Name, variable: Variable) -> Result<()> {
        if self.scopes.last().is_some_and(|scope| scope.contains_key(&name.text)) {
            return Err(
                Error::invalid(format!("the variable `{}` is declared twice", name.text)).at(name.span)
            );
        }
        self.name_slot(&name.text, variable);
        Ok(())
    }

    /// Ends the variables of this scope.
    pub fn drop_variables(&mut self) {
        let scope = self.scopes.last_mut().map(std::mem::take).unwrap_or_default();
        self.dropped.extend(scope.into_keys());
    }

    pub fn has_dropped(&self) -> bool {
        !self.dropped.is_empty()
    }

    /// Gives a slot a name, hiding any variable that has it.
    pub fn name_slot(&mut self, name: &str, variable: Variable) {
        self.scopes.last_mut().expect("variables are declared in a scope").insert(name.to_owned(), variable);
    }

    pub fn find(&self, name: &str) -> Option<&Variable> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// The variables of each scope in order of declaration, from the innermost scope outwards.
    pub fn scopes(&self) -> impl Iterator<Item = impl Iterator<Item = (&String, &Variable)>> {
        self.scopes.iter().rev().map(|scope| scope.iter())
    }

    pub fn variable(&mut self, name: &str) -> Result<(ExprKind, Shape)> {
        let Some(Variable { slot, shape, .. }) = self.find(name) else {
            if self.dropped.iter().any(|dropped| dropped == name) {
                return Err(Error::invalid(format!(
                    "`{name}` ends at the WITH before; list it there to keep it"
                )));
            }
            let mut hint = did_you_mean(name, self.scopes().flatten().map(|(name, _)| name));
            if hint.is_empty() {
                let graph = self.scopes().flatten().find(|(_, variable)| {
                    variable.shape.collection().is_some_and(|collection| {
                        collection
                            .properties(hassedb_storage::Scope::Graph)
                            .any(|(property, _)| property == name)
                    })
                });
                hint = graph.map_or(hint, |(graph, _)| format!("; did you mean `{graph}.{name}`?"));
            }
            return Err(Error::invalid(format!("there is no variable `{name}`{hint}")));
        };
        let (slot, shape) = (*slot, shape.clone());
        // An inner scope is a loop, which would compute the value again for each turn.
        let is_innermost = self.scopes.last().is_some_and(|scope| scope.contains_key(name));
        match self.definitions.get(&slot).filter(|value| is_innermost || value.reads.is_empty()).cloned() {
            Some(Expr { kind, reads, .. }) => {
                self.read_all(&reads);
                Ok((kind, shape))
            }
            None => Ok((self.read(slot), shape)),
        }
    }

    pub fn read_all(&mut self, slots: &[Slot]) {
        self.reads.extend(slots);
        self.ever_read.extend(slots);
    }

    pub fn read(&mut self, slot: Slot) -> ExprKind {
        self.reads.push(slot);
        self.ever_read.insert(slot);
        ExprKind::Slot(slot)
    }

    /// Makes an expression of what `bind` returns, noting what it reads. One that reads nothing is
    /// computed now, or once before the first row if it is costly.
    pub fn node(
        &mut self,
        span: Span,
        bind: impl FnOnce(&mut Self) -> Result<(ExprKind, Shape)>,
    ) -> Result<Expr> {
        self.context.monitor.check()?;
        let (first_read, first_own_slot, costly) = (self.reads.len(), self.slots, self.costly);
        let (kind, shape) = bind(self).map_err(|error| error.at(span))?;
        // A new aggregate's slot is filled from outside, though it was made while this was bound.
        let aggregated =
            |slot| self.groups.iter().flat_map(|groups| &groups.aggregates).any(|(_, of)| of.slot == slot);
        let mut reads = self.reads.split_off(first_read);
        reads.retain(|&slot| slot < first_own_slot || aggregated(slot));
        reads.sort_unstable();
        reads.dedup();
        self.reads.extend(&reads);
        let (expr, value) = self.settle(Expr { kind, span, shape, reads, costly: self.costly > costly })?;

        // A distance waits for what it may be compared with.
        let waits = expr.as_distance().is_some() && !expr.costly;
        if !expr.reads.is_empty() || waits || matches!(expr.kind, ExprKind::Constant(_) | ExprKind::Once(_)) {
            return Ok(expr);
        }
        let shape = expr.shape.clone();
        let kind = if expr.costly {
            self.costly = costly;
            let once = Arc::new(Once { expr, value });
            self.prelude.push(once.clone());
            ExprKind::Once(once)
        } else {
            // What fails here may lie in a branch that is never taken, or need the prelude.
            let Ok(value) = self.evaluator.evaluate(self.context, self.slots, &expr, &mut self.constants)
            else {
                return Ok(expr);
            };
            ExprKind::Constant(value)
        };
        Ok(Expr { kind, span, shape, reads: Vec::new(), costly: false })
    }

    /// Whether any expression bound so far reads a slot.
    pub fn is_read(&self, slot: Slot) -> bool {
        self.ever_read.contains(&slot)
    }

    /// Binds something, and also returns the slots from before it that it reads.
    pub fn noting_reads<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Vec<Slot>)> {
        let (first_read, first_own_slot) = (self.reads.len(), self.slots);
        let bound = bind(self)?;
        Ok((bound, self.reads[first_read..].iter().copied().filter(|&slot| slot < first_own_slot).collect()))
    }

    /// Forgets the reads of something that is computed elsewhere than where it is written.
    pub fn apart<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let first_read = self.reads.len();
        let bound = self.scoped(bind);
        self.reads.truncate(first_read);
        bound
    }

    /// The value of an expression that must be known before the query runs.
    pub fn constant(&mut self, written: &ast::Expr) -> Result<Value> {
        let expr = self.expr(written)?;
        if let ExprKind::Constant(value) = expr.kind {
            return Ok(value);
        }
        if !expr.reads.is_empty() {
            return Err(Error::invalid("this must be a constant or a parameter").at(expr.span));
        }
        self.prepare();
        self.evaluator.evaluate(self.context, self.slots, &expr, &mut None)
    }

    pub fn constant_as<T: crate::FromValue>(&mut self, written: &ast::Expr) -> Result<T> {
        self.constant(written)?.get().map_err(|error| error.at(written.span))
    }
}

pub(super) fn constant(value: Value, span: Span) -> Expr {
    Expr { kind: ExprKind::Constant(value), span, shape: Shape::Unknown, reads: Vec::new(), costly: false }
}
