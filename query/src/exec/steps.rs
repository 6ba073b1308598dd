//! Runs a query's steps as nested loops.

use super::sink::Sink;
use super::{Flow, Stage, Visit, Worker};
use crate::plan::tree::{Call, Expr, HashJoin, Select, Slot, Step};
use crate::{Arguments, Error, Result, Value};

/// So many items whose rows are cheap take less time than reading the clock for each, to see whether to share them.
const CHEAP_SHARE: usize = 8;

impl Worker<'_> {
    pub(super) fn select(&mut self, select: &Select, emit: &mut Visit<'_>) -> Result<()> {
        if select.output.limit == Some(0) {
            return Ok(());
        }
        let mut sink = Sink::new(&select.output, emit, self.run.context.monitor);
        let _ = match self.run.parts {
            Some(rows) if select.is_split => sink.gather(rows, self)?,
            _ => self.fill(select, &mut sink)?,
        };
        sink.finish(self)
    }

    /// Passes a query's rows to its sink.
    pub(super) fn fill(&mut self, select: &Select, sink: &mut Sink<'_>) -> Result<Flow> {
        match &select.output.widening {
            Some(widening) => self.widen(widening, &select.steps, sink),
            None => self.steps(&select.steps, sink),
        }
    }

    /// Runs `steps` for the variables bound so far.
    #[inline]
    pub(super) fn steps(&mut self, steps: &[Step], sink: &mut Sink<'_>) -> Result<Flow> {
        match steps.split_first() {
            None => sink.push(self),
            Some((step, rest)) => self.step(step, rest, sink),
        }
    }

    fn step(&mut self, step: &Step, rest: &[Step], sink: &mut Sink<'_>) -> Result<Flow> {
        match step {
            Step::Scan(scan) => self.in_stage(Stage::Scan, |worker| worker.scan(scan, rest, sink)),
            Step::Filter(condition) => {
                let passes = self.filter([condition])?;
                if passes { self.steps(rest, sink) } else { Ok(Flow::Continue(())) }
            }
            Step::Match { search, screened } => {
                let flow =
                    self.in_stage(Stage::Match, |worker| worker.matches(search, *screened, rest, sink));
                flow.map_err(|error| error.at(search.span))
            }
            Step::Unwind { list, slot, join } => {
                self.in_stage(Stage::Unwind, |worker| worker.unwind(list, *slot, join.as_deref(), rest, sink))
            }
            Step::Let(value, slot) => {
                let mut held = None;
                self.frame[*slot] =
                    self.in_stage(Stage::Return, |worker| worker.evaluate_held(value, &mut held))?;
                self.steps(rest, sink)
            }
            Step::Nested(queries, slots) => self.nested(queries, slots, rest, sink),
            Step::Call(call, slots) => self.in_stage(Stage::Call, |worker| {
                worker.profile.count(Stage::Call, 1, 0);
                worker.call(call, Some(slots), &mut |worker, row| {
                    worker.profile.count(Stage::Call, 0, 1);
                    slots.iter().for_each(|&(column, slot)| worker.frame[slot] = row[column].clone());
                    worker.steps(rest, sink)
                })
            }),
        }
    }

    pub(super) fn filter<'e>(&mut self, conditions: impl IntoIterator<Item = &'e Expr>) -> Result<bool> {
        let passes = self.in_stage(Stage::Filter, |worker| worker.holds(conditions))?;
        self.profile.count(Stage::Filter, 1, passes.into());
        Ok(passes)
    }

    fn unwind(
        &mut self,
        list: &Expr,
        slot: Slot,
        join: Option<&HashJoin>,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Flow> {
        let mut held = None;
        let value = self.evaluate_held(list, &mut held)?;
        let mut items =
            if value.is_null() { [].into() } else { value.items().map_err(|error| error.at(list.span))? };
        let bind = |worker: &mut Self, position: usize| worker.frame[slot] = items[position].clone();
        if let Some(found) = join.and_then(|join| self.probe(join, &join.tables[0], || 0..items.len(), bind))
        {
            items = found.iter().map(|&position| items[position as usize].clone()).collect();
        }
        self.profile.count(Stage::Unwind, 1, items.len());
        let is_cheap = rest.is_empty()
            && sink.output.grouping.is_none()
            && sink.output.order.is_empty()
            && sink.output.columns.iter().all(|column| !column.value.costly);
        let share = if is_cheap { CHEAP_SHARE } else { 1 };
        self.spread(items.len(), share, Stage::Unwind, sink, &|worker, share, sink| {
            for item in &items[share] {
                worker.frame[slot] = item.clone();
                if worker.steps(rest, sink)?.is_break() {
                    return Ok(Flow::Break(()));
                }
            }
            Ok(Flow::Continue(()))
        })
    }

    /// Passes each row of a procedure to `visit`, until that breaks.
    pub(super) fn call(
        &mut self,
        call: &Call,
        read: Option<&[(usize, Slot)]>,
        visit: &mut dyn FnMut(&mut Self, &[Value]) -> Result<Flow>,
    ) -> Result<Flow> {
        let signature = &call.procedure.signature;
        let values = self.evaluate_all(&call.arguments)?;
        let arguments =
            Arguments { signature, values: &values, context: self.run.context, read, memos: &self.run.memos };
        if signature.stores_model {
            arguments.check_model_name().map_err(|error| error.at(call.span))?;
        }
        // Kept on our side, so that a procedure that swallows the error cannot lose it.
        let mut ended = None;
        let result = call.procedure.code.call(&arguments, &mut |row| {
            if ended.is_none() {
                match signature.check_row(row).and_then(|()| self.tick()).and_then(|()| visit(self, row)) {
                    Ok(Flow::Continue(())) => return Ok(()),
                    outcome => ended = Some(outcome),
                }
            }
            Err(Error::invalid("no more rows are wanted"))
        });
        ended.unwrap_or(result.map(Flow::Continue)).map_err(|error| error.at(call.span))
    }
}
