//! Goes on with the rows of nested queries. They are taken in batches that grow, so that threads can share the rest
//! of the work and a `LIMIT` still ends it soon.

use super::sink::Sink;
use super::{Flow, Stage, Worker};
use crate::plan::tree::{Nested, Slot, Step};
use crate::value::Held;
use crate::{Result, Value};

const MAX_BATCH_ROWS: usize = 4096;
const MAX_BATCH_BYTES: usize = 1 << 20;

/// Rows that wait for the steps after a nested query.
struct Batch<'a> {
    slots: &'a [Slot],
    rest: &'a [Step],
    /// Row after row.
    values: Vec<Value>,
    count: usize,
    room: usize,
    held: Held,
    /// Whether those steps want no more, or have failed.
    has_ended: bool,
}

impl Batch<'_> {
    fn push(&mut self, row: &[Value], worker: &mut Worker<'_>, sink: &mut Sink<'_>) -> Result<Flow> {
        self.held.add(row, 0)?;
        self.values.extend_from_slice(row);
        self.count += 1;
        if self.count < self.room && self.held.bytes() < MAX_BATCH_BYTES {
            return Ok(Flow::Continue(()));
        }
        self.room = MAX_BATCH_ROWS.min(2 * self.room);
        self.run(worker, sink)
    }

    fn run(&mut self, worker: &mut Worker<'_>, sink: &mut Sink<'_>) -> Result<Flow> {
        let Self { slots, rest, values, count, .. } = &*self;
        let flow = worker.spread(*count, 1, Stage::Return, sink, &|worker, share, sink| {
            for row in share {
                for (&slot, value) in slots.iter().zip(&values[row * slots.len()..]) {
                    worker.frame[slot] = value.clone();
                }
                if worker.steps(rest, sink)?.is_break() {
                    return Ok(Flow::Break(()));
                }
            }
            Ok(Flow::Continue(()))
        });
        self.values.clear();
        self.held.clear();
        self.count = 0;
        self.has_ended = !matches!(flow, Ok(Flow::Continue(())));
        flow
    }
}

impl Worker<'_> {
    pub(super) fn nested(
        &mut self,
        queries: &[Nested],
        slots: &[Slot],
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Flow> {
        let held = Held::new(self.run.context.monitor);
        let mut batch = Batch { slots, rest, values: Vec::new(), count: 0, room: 1, held, has_ended: false };
        for query in queries {
            let outcome = match query {
                Nested::Streamed(select) => {
                    self.select(select, &mut |worker, row| batch.push(row, worker, sink))
                }
                Nested::Merged(rows) => {
                    let rows = self.evaluate(rows)?.items()?;
                    super::until_break(rows.iter().map(|row| batch.push(&row.items()?, self, sink)))
                }
            };
            if batch.has_ended {
                return outcome.map(Flow::Break);
            }
            // An error waits until the rows before it have had their turn.
            if batch.run(self, sink)?.is_break() {
                return Ok(Flow::Break(()));
            }
            outcome?;
        }
        Ok(Flow::Continue(()))
    }
}
