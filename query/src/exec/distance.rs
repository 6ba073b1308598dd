//! Computes no more of a distance than a comparison or a `LIMIT` needs.

use std::ops::RangeInclusive;

use super::sink::Sink;
use super::{Flow, Worker, emitting};
use crate::functions::{Function, operator};
use crate::plan::tree::{Expr, Output, Step, Widening};
use crate::syntax::ast::Operator::{self, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use crate::{Result, Value};

/// A round covers one distance up to this, and from there on about this share of its least.
const SINGLE_ROUNDS: i64 = 32;

/// The counts `c` for which it is enough to know whether a count is at most `c`, to tell whether `count operator
/// value`. `None` if all of the count is needed.
fn cuts(operator: Operator, value: &Value) -> Option<[i64; 2]> {
    let (floor, ceiling) = match *value {
        Value::Int(whole) => (whole, whole),
        Value::Float(float) => (float.floor() as i64, float.ceil() as i64),
        Value::Null => (0, 1),
        _ => return None,
    };
    let below = ceiling.saturating_sub(1);
    match operator {
        LessOrEqual | Greater => Some([floor; 2]),
        Less | GreaterOrEqual => Some([below; 2]),
        Equal | NotEqual => Some([below, floor]),
        _ => None,
    }
}

fn mirrored(operator: Operator) -> Operator {
    match operator {
        Less => Greater,
        Greater => Less,
        LessOrEqual => GreaterOrEqual,
        GreaterOrEqual => LessOrEqual,
        other => other,
    }
}

impl Worker<'_> {
    /// A distance, clamped to a range.
    pub(super) fn clamped(
        &mut self,
        function: &Function,
        arguments: &[Value],
        range: RangeInclusive<i64>,
    ) -> Result<Option<i64>> {
        function.clamped(
            arguments,
            range,
            self.cache.notes.entry(function.usage).or_default(),
            &self.run.search,
        )
    }

    /// A value that compares with some others as that of an expression does. Of a distance, it is only asked whether
    /// that is at most each of the cuts.
    pub(super) fn stand_in(&mut self, expr: &Expr, cuts: Option<Vec<i64>>) -> Result<Value> {
        let (Some((function, arguments)), Some(mut cuts)) = (expr.as_distance(), cuts) else {
            return self.evaluate(expr);
        };
        let arguments = self.evaluate_all(arguments)?;
        cuts.sort_unstable();
        cuts.dedup();
        // Most rows lie beyond the last cut.
        let mut value = Some(0);
        for cut in cuts.into_iter().rev().map(|cut| cut.clamp(-1, i64::MAX / 4)) {
            value = self.clamped(function, &arguments, cut..=cut + 1).map_err(|error| error.at(expr.span))?;
            if value != Some(cut) {
                break;
            }
        }
        Ok(value.into())
    }

    /// An operator with a distance on one side.
    pub(super) fn apply_to_distance(
        &mut self,
        operator: Operator,
        [left, right]: &[Expr; 2],
    ) -> Result<Value> {
        let monitor = self.run.context.monitor;
        if left.as_distance().is_some() {
            let right = self.evaluate(right)?;
            let left = self.stand_in(left, cuts(operator, &right).map(Vec::from))?;
            return operator::apply(operator, &left, &right, monitor);
        }
        let left = self.evaluate(left)?;
        let right = self.stand_in(right, cuts(mirrored(operator), &left).map(Vec::from))?;
        operator::apply(operator, &left, &right, monitor)
    }

    /// The values of `BETWEEN`'s operands, of which the first may be a stand-in.
    pub(super) fn between_operands(&mut self, [value, low, high]: &[Expr; 3]) -> Result<[Value; 3]> {
        let (low, high) = (self.evaluate(low)?, self.evaluate(high)?);
        let both =
            cuts(GreaterOrEqual, &low).zip(cuts(LessOrEqual, &high)).map(|(low, high)| [low, high].concat());
        Ok([self.stand_in(value, both)?, low, high])
    }

    /// `IN`, for a distance.
    pub(super) fn distance_in(&mut self, [distance, list]: &[Expr; 2]) -> Result<Value> {
        let list = self.evaluate(list)?;
        let each = list
            .items()
            .ok()
            .and_then(|items| items.iter().map(|item| cuts(Equal, item)).collect::<Option<Vec<_>>>());
        let distance =
            self.stand_in(distance, each.filter(|each| !each.is_empty()).map(|each| each.concat()))?;
        operator::member(&distance, &list)
    }

    /// Runs the steps for ever greater distances, until the sink has the nearest rows.
    pub(super) fn widen(&mut self, widening: &Widening, steps: &[Step], sink: &mut Sink<'_>) -> Result<Flow> {
        let Widening { slots: [low_slot, high_slot], count } = *widening;
        let run = |worker: &mut Self, round: Option<(i64, i64)>, sink: &mut Sink<'_>| {
            worker.frame[low_slot] = round.map(|(low, _)| low).into();
            worker.frame[high_slot] = round.map(|(_, high)| high).into();
            worker.steps(steps, sink)
        };

        // If too few rows have a distance, no round would be the last, and every distance is wanted anyway.
        let (enough, mut found) = (Output { limit: Some(count as u64), ..Output::default() }, 0);
        let mut counter = emitting(|_| {
            found += 1;
            Ok(())
        });
        let profile = std::mem::replace(&mut self.profile, super::Profile::new(false));
        let counted =
            run(self, Some((0, i64::MAX)), &mut Sink::new(&enough, &mut counter, self.run.context.monitor));
        self.profile = profile;
        drop(counter);
        let _ = counted?;
        if found < count {
            return run(self, None, sink);
        }

        let mut low = 0_i64;
        while sink.sorted_rows() < count && low < i64::MAX {
            let high = low.saturating_add(low / SINGLE_ROUNDS);
            // Rows that tie in every key stay in the order of their coming.
            if low == high && sink.output.order.len() == 1 {
                sink.stop_sorting_at(count);
            } else {
                sink.stop_sorting_at(usize::MAX);
            }
            let _ = run(self, Some((low, high)), sink)?;
            low = high.saturating_add(1);
        }
        Ok(Flow::Continue(()))
    }
}
