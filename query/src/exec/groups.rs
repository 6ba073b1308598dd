//! The groups of an aggregating query, in order of first appearance.
//!
//! A table that outgrows its memory is emptied into a sort by key, each group with its number. In the end the
//! parts of each group, which that sort brings together, are merged, and a second sort restores the order.

use hassedb_graph::Monitor;
use indexmap::IndexMap;

use super::gather::check_identity;
use super::sort::{self, Sorter};
use super::{Emit, Flow, Stage, Worker, until_break};
use crate::functions::aggregate::State;
use crate::plan::tree::Grouping;
use crate::value::{Held, Key};
use crate::{Context, Result, Value};

type States = Box<[State]>;

pub(super) struct Groups<'a> {
    grouping: &'a Grouping,
    table: IndexMap<Key<Box<[Value]>>, States, foldhash::fast::RandomState>,
    /// The memory of the table, with the values that its states keep.
    held: Held,
    /// What earlier tables held, as rows of keys, states and a number; and how many those are.
    spilled: Option<Box<(Sorter<'a>, usize)>>,
    /// The group of the row before, which is very often the next row's too.
    last: usize,
    key: Vec<Value>,
}

fn new_states(grouping: &Grouping) -> States {
    grouping.aggregates.iter().map(|of| State::new(of.aggregate, of.distinct)).collect()
}

fn add_parts(states: &mut [State], parts: &[Value], held: &mut Held) -> Result<()> {
    states.iter_mut().zip(parts).try_for_each(|(state, part)| state.add_part(part, held))
}

/// The keys, and then the states as values.
fn as_row(key: Box<[Value]>, states: States) -> Result<Vec<Value>> {
    let mut row = Vec::with_capacity(key.len() + states.len() + 1);
    row.extend(key);
    states.into_iter().try_for_each(|state| state.into_part().map(|part| row.push(part)))?;
    Ok(row)
}

impl<'a> Groups<'a> {
    pub fn new(grouping: &'a Grouping, monitor: &Monitor) -> Self {
        let (table, spilled, key) = Default::default();
        Self { grouping, table, held: Held::new(monitor), spilled, last: 0, key }
    }

    pub fn bytes(&self) -> usize {
        self.held.bytes()
    }

    /// The position of the group with `self.key`.
    #[inline]
    fn find(&mut self, context: Context<'_>) -> Result<usize> {
        if self.table.get_index(self.last).is_some_and(|(key, _)| *key == Key(&*self.key)) {
            return Ok(self.last);
        }
        self.make_room(context)?;
        self.last = match self.table.get_index_of(&Key(&*self.key)) {
            Some(position) => position,
            None => {
                let states = new_states(self.grouping);
                self.held.add(&self.key, size_of_val(&*states) + 4 * size_of::<States>())?;
                self.table.insert_full(Key(self.key.as_slice().into()), states).0
            }
        };
        Ok(self.last)
    }

    #[inline]
    fn make_room(&mut self, context: Context<'_>) -> Result<()> {
        let is_full = sort::is_too_much(self.table.len(), self.bytes(), context);
        if is_full { self.spill(context) } else { Ok(()) }
    }

    #[cold]
    fn spill(&mut self, context: Context<'_>) -> Result<()> {
        let by_key = || (Sorter::grouping(0..self.grouping.keys.len(), context.monitor), 0).into();
        let (sorter, count) = &mut **self.spilled.get_or_insert_with(by_key);
        self.held.clear();
        for (Key(key), states) in self.table.drain(..) {
            let mut row = as_row(key, states)?;
            row.push((*count).into());
            *count += 1;
            sorter.push(&row, None, context)?;
        }
        sorter.spill(context)
    }

    /// Adds the current row `times` times, which only `count(*)` can tell from once.
    #[inline]
    pub fn add(&mut self, worker: &mut Worker<'_>, times: u128) -> Result<()> {
        let (Grouping { keys, aggregates }, mut group) = (self.grouping, 0);
        if !keys.is_empty() || self.table.is_empty() {
            self.key.clear();
            for (key, _) in keys {
                self.key.push(worker.evaluate(key)?);
            }
            group = self.find(worker.run.context)?;
        }
        for (state, aggregation) in self.table[group].iter_mut().zip(aggregates) {
            match (&aggregation.argument, state) {
                (None, State::Count(count)) => *count = count.saturating_add(times),
                (None, _) => {}
                (Some(argument), state) => {
                    let value = worker.evaluate(argument)?;
                    state.add(value, &mut self.held).map_err(|error| error.at(aggregation.span))?
                }
            }
        }
        Ok(())
    }

    /// Adds the groups of the rows that follow this one's.
    pub fn merge(&mut self, later: Groups<'_>, context: Context<'_>) -> Result<()> {
        later.drain(context, |key, more| {
            self.key = key.into_vec();
            let group = self.find(context)?;
            let mut pairs = self.table[group].iter_mut().zip(more);
            pairs.try_for_each(|(state, more)| state.merge(more, &mut self.held))?;
            Ok(Flow::Continue(()))
        })
    }

    /// Emits each group's keys and states, for [`Self::add_part`] in a merge.
    pub fn emit_part(self, context: Context<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let grouping = self.grouping;
        self.drain(context, |key, states| {
            let row = as_row(key, states)?;
            let (key, parts) = row.split_at(grouping.keys.len());
            check_identity(key)?;
            for (part, _) in parts.chunks(1).zip(&grouping.aggregates).filter(|(_, of)| of.distinct) {
                check_identity(part)?;
            }
            emit(&row).map(Flow::Continue)
        })
    }

    pub fn add_part(&mut self, row: &[Value], context: Context<'_>) -> Result<()> {
        let (key, parts) = row.split_at(self.grouping.keys.len());
        key.clone_into(&mut self.key);
        let group = self.find(context)?;
        add_parts(&mut self.table[group], parts, &mut self.held)
    }

    /// Puts each group's keys and aggregates in their slots and calls `visit`, until that breaks.
    pub fn finish(
        mut self,
        worker: &mut Worker<'_>,
        mut visit: impl FnMut(&mut Worker<'_>) -> Result<Flow>,
    ) -> Result<()> {
        let (Grouping { keys, aggregates }, context) = (self.grouping, worker.run.context);
        if keys.is_empty() {
            self.find(context)?;
        }
        self.drain(context, |key, states| {
            worker.tick()?;
            worker.profile.count(Stage::Aggregate, 0, 1);
            for (value, (_, slot)) in key.into_iter().zip(keys) {
                worker.frame[*slot] = value;
            }
            let mut held = Held::new(context.monitor);
            for (state, aggregation) in states.into_iter().zip(aggregates) {
                worker.frame[aggregation.slot] =
                    state.finish(&mut held).map_err(|error| error.at(aggregation.span))?;
            }
            visit(worker)
        })
    }

    /// Hands over each group in order, until `visit` breaks.
    fn drain(
        mut self,
        context: Context<'_>,
        mut visit: impl FnMut(Box<[Value]>, States) -> Result<Flow>,
    ) -> Result<()> {
        if self.spilled.is_some() {
            self.spill(context)?;
        }
        let Some((by_key, _)) = self.spilled.map(|spilled| *spilled) else {
            return until_break(self.table.into_iter().map(|(Key(key), states)| visit(key, states)));
        };
        drop(self.table);
        let (grouping, keys) = (self.grouping, self.grouping.keys.len());
        in_first_order(by_key, grouping, context)?.finish(context, |row| {
            let (mut states, mut held) = (new_states(grouping), Held::new(context.monitor));
            add_parts(&mut states, &row[keys..], &mut held)?;
            visit(row[..keys].into(), states)
        })
    }
}

/// Merges the spilled parts of each group, and sorts the groups by the numbers of their first parts.
fn in_first_order<'a>(by_key: Sorter<'_>, grouping: &Grouping, context: Context<'_>) -> Result<Sorter<'a>> {
    let (keys, number) = (grouping.keys.len(), grouping.keys.len() + grouping.aggregates.len());
    let mut by_number = Sorter::grouping(number..number + 1, context.monitor);
    let mut close = |open: Option<Open>| {
        let Some(Open { key, states, first, held }) = open else { return Ok(()) };
        let mut row = as_row(key.0, states)?;
        row.push(first);
        drop(held);
        by_number.push(&row, None, context)
    };
    let mut open = None;
    by_key.finish(context, |row| {
        close(open.take_if(|open: &mut Open| open.key != Key(&row[..keys])))?;
        let open = open.get_or_insert_with(|| Open {
            key: Key(row[..keys].into()),
            states: new_states(grouping),
            first: row[number].clone(),
            held: Held::new(context.monitor),
        });
        add_parts(&mut open.states, &row[keys..], &mut open.held).map(Flow::Continue)
    })?;
    close(open)?;
    Ok(by_number)
}

/// The group whose spilled parts are being merged.
struct Open {
    key: Key<Box<[Value]>>,
    states: States,
    /// The number of its first part.
    first: Value,
    held: Held,
}
