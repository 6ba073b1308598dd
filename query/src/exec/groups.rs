//! The groups of an aggregating query, in order of first appearance.

use indexmap::IndexMap;

use super::gather::check_identity;
use super::{Emit, Worker};
use crate::functions::aggregate::State;
use crate::plan::tree::Grouping;
use crate::{Result, Value};

#[derive(Default)]
pub(super) struct Groups {
    states: IndexMap<Box<[Value]>, Box<[State]>, foldhash::fast::RandomState>,
    /// The group of the row before, which is very often the next row's too.
    last: usize,
    key: Vec<Value>,
}

fn new_states(grouping: &Grouping) -> Box<[State]> {
    grouping.aggregates.iter().map(|of| State::new(of.aggregate, of.distinct)).collect()
}

impl Groups {
    /// The states of the current row's group.
    #[inline]
    fn current(&mut self, grouping: &Grouping, worker: &mut Worker<'_>) -> Result<&mut [State]> {
        if grouping.keys.is_empty() && !self.states.is_empty() {
            return Ok(&mut self.states[0]);
        }
        self.key.clear();
        for (key, _) in &grouping.keys {
            self.key.push(worker.evaluate(key)?);
        }
        if self.states.get_index(self.last).is_none_or(|(key, _)| **key != *self.key) {
            self.last = self.states.get_index_of(&*self.key).unwrap_or_else(|| {
                self.states.insert_full(self.key.as_slice().into(), new_states(grouping)).0
            });
        }
        Ok(&mut self.states[self.last])
    }

    /// Adds the current row `times` times, which only `count(*)` can tell from once.
    #[inline]
    pub fn add(&mut self, grouping: &Grouping, worker: &mut Worker<'_>, times: u128) -> Result<()> {
        for (state, aggregation) in self.current(grouping, worker)?.iter_mut().zip(&grouping.aggregates) {
            match (&aggregation.argument, state) {
                (None, State::Count(count)) => *count = count.saturating_add(times),
                (None, _) => {}
                (Some(argument), state) => {
                    state.add(worker.evaluate(argument)?).map_err(|error| error.at(aggregation.span))?
                }
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, later: Self) -> Result<()> {
        for (key, more) in later.states {
            match self.states.get_mut(&key) {
                Some(states) => {
                    states.iter_mut().zip(more).try_for_each(|(state, more)| state.merge(more))?
                }
                None => _ = self.states.insert(key, more),
            }
        }
        Ok(())
    }

    /// Emits each group's keys and states, for [`Self::add_part`] in a merge.
    pub fn emit_part(self, emit: &mut Emit<'_>) -> Result<()> {
        for (key, states) in self.states {
            let mut row = key.into_vec();
            check_identity(&row)?;
            for state in states {
                let is_distinct = matches!(state, State::Distinct(..));
                let part = state.into_part()?;
                if is_distinct {
                    check_identity(std::slice::from_ref(&part))?;
                }
                row.push(part);
            }
            emit(&row)?;
        }
        Ok(())
    }

    pub fn add_part(&mut self, grouping: &Grouping, row: &[Value]) -> Result<()> {
        let (key, parts) = row.split_at(grouping.keys.len());
        let states = self.states.entry(key.into()).or_insert_with(|| new_states(grouping));
        states.iter_mut().zip(parts).try_for_each(|(state, part)| state.add_part(part))
    }

    /// Puts each group's keys and aggregates in their slots and calls `visit`, until that breaks.
    pub fn finish(
        mut self,
        grouping: &Grouping,
        worker: &mut Worker<'_>,
        mut visit: impl FnMut(&mut Worker<'_>) -> Result<super::Flow>,
    ) -> Result<()> {
        if grouping.keys.is_empty() {
            self.current(grouping, worker)?;
        }
        worker.profile.count(super::Stage::Aggregate, 0, self.states.len());
        for (key, states) in self.states {
            worker.tick()?;
            for (value, (_, slot)) in key.into_iter().zip(&grouping.keys) {
                worker.frame[*slot] = value;
            }
            for (state, aggregation) in states.into_iter().zip(&grouping.aggregates) {
                worker.frame[aggregation.slot] =
                    state.finish().map_err(|error| error.at(aggregation.span))?;
            }
            if visit(worker)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
