//! Computes the values in a scan's restrictions, ids and hash joins. Whatever fails here narrows nothing: the
//! condition also runs as a filter, which reports the failure.

use std::borrow::Cow;
use std::ops::{Bound, RangeInclusive};
use std::sync::OnceLock;

use hassedb_graph::{GraphId, Number, Property};
use hassedb_search::{Filter, Operand, RowSet, Term, Test};

use super::Worker;
use crate::Value;
use crate::plan::restriction::{FilterExpr, OperandExpr, Restriction, TermExpr, TestExpr};
use crate::plan::tree::{Expr, HashJoin, HashTable, RowsByKey, Scan};
use crate::value::{Held, Key};

/// The ids that a scan's filters allow.
pub(super) struct Ids {
    pub range: RangeInclusive<u64>,
    /// Sorted.
    pub among: Option<Vec<u64>>,
}

impl Ids {
    pub fn at_most(&self) -> u64 {
        self.among.as_ref().map_or(self.range.end() - self.range.start() + 1, |among| among.len() as u64)
    }

    /// Keeps the rows that have these ids.
    pub fn seek(&self, rows: &mut RowSet<'_>) {
        let segment = rows.segment();
        let (start, end) = (*self.range.start(), *self.range.end());
        let inside = segment.first_row_from(GraphId(start))..segment.first_row_from(GraphId(end + 1));
        match &self.among {
            _ if inside.is_empty() => rows.clear(),
            Some(among) => {
                let (low, high) = (segment.id(inside.start).0, segment.id(inside.end - 1).0);
                let ids = among[among.partition_point(|&id| id < low)..].iter().take_while(|&&id| id <= high);
                rows.keep_listed(
                    ids.filter_map(|&id| segment.row_of(GraphId(id))).map(|row| row as u32).collect(),
                );
            }
            None if inside.len() == segment.row_count() => {}
            None => rows.keep_range(inside),
        }
    }
}

impl Worker<'_> {
    pub(super) fn allowed_ids(&mut self, scan: &Scan) -> Ids {
        let (mut low, mut high, mut among) = (0, i64::MAX, None);
        for (test, _) in &scan.id_tests {
            if let TestExpr::Equal(value) = test {
                if let Ok(value) = self.evaluate(value) {
                    let id = value.as_position().map_or(-1, |id| id as i64);
                    (low, high) = (low.max(id), high.min(id));
                }
                continue;
            }
            match self.test(test) {
                Some(Test::Among(keys)) => {
                    let id = |key: &Property| {
                        if let Number::Int(id) = key.number()? { id.try_into().ok() } else { None }
                    };
                    let mut ids: Vec<u64> = keys.iter().filter_map(id).collect();
                    ids.sort_unstable();
                    low = low.max(ids.first().map_or(0, |&id| id as i64));
                    high = high.min(ids.last().map_or(-1, |&id| id as i64));
                    among = Some(ids);
                }
                Some(Test::Range(from, to)) => {
                    low = low.max(integer_in(&from).unwrap_or(low));
                    high = high.min(integer_in(&to).unwrap_or(high));
                }
                _ => {}
            }
        }
        if high < low {
            Ids { range: 0..=0, among: Some(Vec::new()) }
        } else {
            Ids { range: low as u64..=high as u64, among }
        }
    }

    pub(super) fn filter_of<'r>(&mut self, restriction: &'r Restriction) -> Option<Cow<'r, Filter>> {
        match &restriction.constant {
            Some(constant) => {
                constant.get_or_init(|| self.filter_value(&restriction.condition)).as_ref().map(Cow::Borrowed)
            }
            None => self.filter_value(&restriction.condition).map(Cow::Owned),
        }
    }

    fn filter_value(&mut self, filter: &FilterExpr) -> Option<Filter> {
        let mut all =
            |parts: &[FilterExpr]| parts.iter().map(|part| self.filter_value(part)).collect::<Option<_>>();
        Some(match filter {
            FilterExpr::All(parts) => Filter::All(all(parts)?),
            FilterExpr::Any(parts) => Filter::Any(all(parts)?),
            FilterExpr::Compare(TermExpr::Property(field), test) => {
                Filter::Compare(Term::Property(field.clone()), self.test(test)?)
            }
            FilterExpr::Compare(TermExpr::Call(function, operands), test) => {
                Filter::Compare(Term::Call(function, self.operands(operands)?), self.test(test)?)
            }
        })
    }

    pub(super) fn operands(&mut self, operands: &[OperandExpr]) -> Option<Vec<Operand>> {
        let operand = |operand: &OperandExpr| {
            Some(match operand {
                OperandExpr::Row => Operand::Row,
                OperandExpr::Property(field) => Operand::Property(field.clone()),
                OperandExpr::Fixed(expr) => match self.evaluate(expr).ok()? {
                    Value::Graph(graph) => Operand::Graph(graph),
                    value => Operand::Value(value.storable().ok()?),
                },
            })
        };
        operands.iter().map(operand).collect()
    }

    fn test(&mut self, test: &TestExpr) -> Option<Test> {
        Some(match test {
            TestExpr::Equal(value) => Test::Among([self.property_value(value)?].into_iter().collect()),
            TestExpr::NotEqual(value) => Test::NotAmong([self.known_value(value)?].into_iter().collect()),
            TestExpr::In(list) => Test::Among(self.list_values(list)?.into_iter().collect()),
            TestExpr::NotIn(list) => {
                // Null is not in an empty list, and nothing is known not to be in a list that holds null.
                let values = self.list_values(list)?;
                if values.is_empty() || values.iter().any(Property::is_null) {
                    return None;
                }
                Test::NotAmong(values.into_iter().collect())
            }
            TestExpr::Range(low, high) => Test::Range(self.bound(low)?, self.bound(high)?),
            TestExpr::Prefix(prefix) => Test::Prefix(self.evaluate(prefix).ok()?.text().ok()?.into()),
            TestExpr::IsTrue => Test::IsTrue,
            TestExpr::IsNull => Test::IsNull,
            TestExpr::IsNotNull => Test::IsNotNull,
        })
    }

    fn bound(&mut self, bound: &Bound<Expr>) -> Option<Bound<Property>> {
        let (Bound::Included(limit) | Bound::Excluded(limit)) = bound else { return Some(Bound::Unbounded) };
        let limit =
            self.known_value(limit).filter(|limit| !matches!(limit, Property::Float(it) if it.is_nan()))?;
        Some(bound.as_ref().map(|_| limit))
    }

    fn property_value(&mut self, expr: &Expr) -> Option<Property> {
        self.evaluate(expr).ok()?.storable().ok()
    }

    /// The same, unless it is null.
    pub(super) fn known_value(&mut self, expr: &Expr) -> Option<Property> {
        self.property_value(expr).filter(|value| !value.is_null())
    }

    fn list_values(&mut self, list: &Expr) -> Option<Vec<Property>> {
        let items = self.evaluate(list).ok()?.items().ok()?;
        self.run.context.monitor.reserve(4 * size_of_val(&*items)).ok()?;
        items.iter().map(|item| item.storable().ok()).collect()
    }

    /// The positions whose key may equal the one that earlier variables give. The table is made on first use, from
    /// the `positions`, for each of which `bind` sets the join's variable.
    pub(super) fn probe<'t, I: Iterator<Item = usize>>(
        &mut self,
        join: &HashJoin,
        table: &'t OnceLock<Option<HashTable>>,
        positions: impl FnOnce() -> I,
        bind: impl Fn(&mut Self, usize),
    ) -> Option<&'t [u32]> {
        let wanted = self.evaluate(&join.wanted).ok()?;
        let build = || {
            let (mut rows, mut memory) = (RowsByKey::default(), Held::new(self.run.context.monitor));
            for position in positions() {
                self.tick().ok()?;
                bind(self, position);
                let key = self.evaluate(&join.key).ok()?;
                memory.add(std::slice::from_ref(&key), 3 * size_of::<Value>()).ok()?;
                rows.entry(Key(key)).or_default().push(position as u32);
            }
            rows.remove(&Key(Value::Null));
            Some(HashTable { rows, _memory: memory })
        };
        let rows = &table.get_or_init(build).as_ref()?.rows;
        // The filter must see graphs that it refuses to compare.
        if rows.keys().next().is_some_and(|key| key.0.equals(&wanted).is_err()) {
            return None;
        }
        Some(rows.get(&Key(wanted)).map_or(&[], Vec::as_slice))
    }
}

fn integer_in(bound: &Bound<Property>) -> Option<i64> {
    if let Bound::Included(Property::Int(limit)) | Bound::Excluded(Property::Int(limit)) = bound {
        Some(*limit)
    } else {
        None
    }
}
