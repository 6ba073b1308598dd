//! The groups of an aggregating query, in order of first appearance.
//!
//! A table that outgrows its memory is emptied into a sort by key, each group with its number. In the end the
//! parts of each group, which that sort brings together, are merged, and a second sort restores the order.

use indexmap::IndexMap;

use super::gather::check_identity;
use super::sort::{self, Sorter};
use super::{Emit, Flow, Stage, Worker, until_break};
use crate::functions::aggregate::State;
use crate::plan::tree::Grouping;
use crate::{Context, Result, Value};

type States = Box<[State]>;

pub(super) struct Groups<'a> {
    grouping: &'a Grouping,
    table: IndexMap<Box<[Value]>, States, foldhash::fast::RandomState>,
    /// About the memory of the table, and of the values that its states keep.
    table_bytes: usize,
    kept_bytes: usize,
    /// What earlier tables held, as rows of keys, states and a number; and how many those are.
    spilled: Option<Box<(Sorter<'a>, usize)>>,
    /// The group of the row before, which is very often the next row's too.
    last: usize,
    key: Vec<Value>,
}

fn new_states(grouping: &Grouping) -> States {
    grouping.aggregates.iter().map(|of| State::new(of.aggregate, of.distinct)).collect()
}

fn add_parts(states: &mut [State], parts: &[Value]) -> Result<()> {
    states.iter_mut().zip(parts).try_for_each(|(state, part)| state.add_part(part))
}

/// The keys, and then the states as values.
fn as_row(key: Box<[Value]>, states: States) -> Result<Vec<Value>> {
    let mut row = Vec::with_capacity(key.len() + states.len() + 1);
    row.extend(key);
    states.into_iter().try_for_each(|state| state.into_part().map(|part| row.push(part)))?;
    Ok(row)
}

impl<'a> Groups<'a> {
    pub fn new(grouping: &'a Grouping) -> Self {
        let (table, spilled, key) = Default::default();
        Self { grouping, table, table_bytes: 0, kept_bytes: 0, spilled, last: 0, key }
    }

    pub fn bytes(&self) -> usize {
        self.table_bytes + self.kept_bytes
    }

    /// The position of the group with `self.key`.
    #[inline]
    fn find(&mut self, context: Context<'_>) -> Result<usize> {
        if self.table.get_index(self.last).is_some_and(|(key, _)| **key == *self.key) {
            return Ok(self.last);
        }
        self.make_room(context)?;
        self.last = self.table.get_index_of(&*self.key).unwrap_or_else(|| {
            let states = new_states(self.grouping);
            self.table_bytes += sort::size(&self.key) + size_of_val(&*states) + 2 * size_of::<States>();
            self.table.insert_full(self.key.as_slice().into(), states).0
        });
        Ok(self.last)
    }

    #[inline]
    fn make_room(&mut self, context: Context<'_>) -> Result<()> {
        let is_full = sort::is_too_much(self.table.len(), self.bytes(), context);
        if is_full { self.spill(context) } else { Ok(()) }
    }

    #[cold]
    fn spill(&mut self, context: Context<'_>) -> Result<()> {
        let by_key = || (Sorter::ascending(0..self.grouping.keys.len()), 0).into();
        let (sorter, count) = &mut **self.spilled.get_or_insert_with(by_key);
        for (key, states) in self.table.drain(..) {
            let mut row = as_row(key, states)?;
            row.push((*count).into());
            *count += 1;
            sorter.push(&row, None, context)?;
        }
        (self.table_bytes, self.kept_bytes) = (0, 0);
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
                    self.kept_bytes += if state.keeps_values() { value.size_in_memory() } else { 0 };
                    state.add(value).map_err(|error| error.at(aggregation.span))?
                }
            }
        }
        Ok(())
    }

    /// Adds the groups of the rows that follow this one's.
    pub fn merge(&mut self, later: Groups<'_>, context: Context<'_>) -> Result<()> {
        self.kept_bytes += later.kept_bytes;
        later.drain(context, |key, more| {
            self.key = key.into_vec();
            let group = self.find(context)?;
            self.table[group].iter_mut().zip(more).try_for_each(|(state, more)| state.merge(more))?;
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
        add_parts(&mut self.table[group], parts)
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
            for (state, aggregation) in states.into_iter().zip(aggregates) {
                worker.frame[aggregation.slot] =
                    state.finish().map_err(|error| error.at(aggregation.span))?;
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
            return until_break(self.table.into_iter().map(|(key, states)| visit(key, states)));
        };
        drop(self.table);
        let (grouping, keys) = (self.grouping, self.grouping.keys.len());
        in_first_order(by_key, grouping, context)?.finish(context, |row| {
            let mut states = new_states(grouping);
            add_parts(&mut states, &row[keys..])?;
            visit(row[..keys].into(), states)
        })
    }
}

/// Merges the spilled parts of each group, and sorts the groups by the numbers of their first parts.
fn in_first_order<'a>(by_key: Sorter<'_>, grouping: &Grouping, context: Context<'_>) -> Result<Sorter<'a>> {
    let (keys, number) = (grouping.keys.len(), grouping.keys.len() + grouping.aggregates.len());
    let (mut by_number, mut open) = (Sorter::ascending(number..number + 1), None);
    let mut close = |open: Option<(Box<[Value]>, States, Value)>| {
        let Some((key, states, first)) = open else { return Ok(()) };
        let mut row = as_row(key, states)?;
        row.push(first);
        by_number.push(&row, None, context)
    };
    by_key.finish(context, |row| {
        close(open.take_if(|(key, ..): &mut (Box<[Value]>, _, _)| **key != row[..keys]))?;
        let (_, states, _) =
            open.get_or_insert_with(|| (row[..keys].into(), new_states(grouping), row[number].clone()));
        add_parts(states, &row[keys..]).map(Flow::Continue)
    })?;
    close(open)?;
    Ok(by_number)
}
