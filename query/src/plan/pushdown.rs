//! Orders a query's loops, and puts each condition in the first place where its variables are bound.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::tree::{Expr, ExprKind, IdTest, IdTestKind, Lookup, Question, Scan, Search, Slot, Sought, Step};
use super::unique::order_unique_matches;
use crate::syntax::ast::Operator;
use crate::{Result, Value};

/// A pattern costs about this much less to look up in an index of hosts than a host in an index of patterns.
const SUPERGRAPH_COST: u64 = 20;

/// A clause that makes rows.
pub(super) enum Source {
    Scan(Box<Scan>),
    Match(Box<Search>),
    Other(Box<Step>),
}

/// A source with the slots that it binds, and those of earlier ones that it reads.
pub(super) struct Bound {
    pub source: Source,
    pub slots: Range<Slot>,
    pub reads: Vec<Slot>,
}

/// The steps for some sources and the conditions on their rows.
pub(super) fn arrange(mut sources: Vec<Bound>, mut conditions: Vec<Expr>) -> Result<Vec<Step>> {
    order_scans(&mut sources, &conditions);
    order_unique_matches(&mut sources, &conditions)?;
    conditions.sort_by_key(|condition| condition.costly);

    // `filters[i]` runs before source `i`.
    let mut filters: Vec<Vec<Expr>> = (0..=sources.len()).map(|_| Vec::new()).collect();
    for condition in conditions {
        let last = sources.iter().rposition(|source| source.binds_any(&condition.reads));
        let left = match last.map(|position| &mut sources[position].source) {
            Some(Source::Scan(scan)) => scan.take(condition),
            Some(Source::Match(search)) => search.take(condition),
            _ => Some(condition),
        };
        filters[last.map_or(0, |position| position + 1)].extend(left);
    }

    let mut filters = filters.into_iter().map(|filters| filters.into_iter().map(Step::Filter));
    let mut steps: Vec<Step> = filters.next().into_iter().flatten().collect();
    for (Bound { source, .. }, after) in sources.into_iter().zip(filters) {
        let step = match source {
            Source::Scan(scan) => Step::Scan(scan),
            Source::Match(search) => screen(search.into(), &mut steps),
            Source::Other(step) => *step,
        };
        steps.extend([step].into_iter().chain(after));
    }
    Ok(steps)
}

/// The step for a `MATCH`, whose pattern also prunes the scan of its host.
fn screen(search: Arc<Search>, earlier: &mut [Step]) -> Step {
    let scan = earlier.iter_mut().find_map(|step| match step {
        Step::Scan(scan) if search.host.slot() == Some(scan.slot) => Some(scan),
        _ => None,
    });
    let screened = scan.map(|scan| scan.screens.push(search.clone())).is_some();
    Step::Match { search, screened }
}

/// At most how many graphs a scan finds, from the conditions that compare its id with constants.
fn estimate(scan: &Scan, conditions: &[Expr]) -> u64 {
    let (mut low, mut high, mut most) = (0, i64::MAX, scan.collection.graph_count());
    for condition in conditions {
        let operands = condition.operands();
        for &(_, other, kind) in
            comparisons(condition).iter().filter(|(own, ..)| operands[*own].id_of() == Some(scan.slot))
        {
            match (&operands[other].kind, kind) {
                (_, IdTestKind::Equal) if operands[other].reads.is_empty() => most = most.min(1),
                (ExprKind::Constant(Value::List(ids)), IdTestKind::Among) => {
                    most = most.min(ids.len() as u64)
                }
                (ExprKind::Constant(Value::Int(id)), IdTestKind::AtLeast) => low = low.max(*id),
                (ExprKind::Constant(Value::Int(id)), IdTestKind::AtMost) => high = high.min(*id),
                _ => {}
            }
        }
    }
    most.min(high.saturating_sub(low).max(0) as u64 + 1)
}

/// The ways in which a condition bounds one operand by another: the two positions, and how.
fn comparisons(condition: &Expr) -> &'static [(usize, usize, IdTestKind)] {
    use {IdTestKind::*, Operator as Op};
    match condition.kind {
        ExprKind::Binary(Op::Equal, _) => &[(0, 1, Equal), (1, 0, Equal)],
        ExprKind::Binary(Op::Less | Op::LessOrEqual, _) => &[(0, 1, AtMost), (1, 0, AtLeast)],
        ExprKind::Binary(Op::Greater | Op::GreaterOrEqual, _) => &[(0, 1, AtLeast), (1, 0, AtMost)],
        ExprKind::Between(_) => &[(0, 1, AtLeast), (0, 2, AtMost)],
        ExprKind::In(..) => &[(0, 1, Among)],
        _ => &[],
    }
}

/// Puts scans of one graph first, and of a pattern and its host the one outside that makes fewer look-ups.
fn order_scans(sources: &mut [Bound], conditions: &[Expr]) {
    let size =
        |source: &Source| if let Source::Scan(scan) = source { estimate(scan, conditions) } else { u64::MAX };
    let count = sources.iter().take_while(|bound| matches!(bound.source, Source::Scan(_))).count();
    let scans = &mut sources[..count];
    if count < 2 {
        return;
    }
    scans.sort_by_key(|bound| size(&bound.source) > 1);

    for condition in conditions {
        let ExprKind::Search(Question::Contains, search) = &condition.kind else { continue };
        let Sought::Graph(pattern) = &search.pattern else { continue };
        let find = |expr: &Expr| {
            let position = scans.iter().position(|bound| expr.reads == [bound.slots.start])?;
            Some((position, size(&scans[position].source))).filter(|(_, graphs)| *graphs > 1)
        };
        let (Some((host, hosts)), Some((sought, patterns))) = (find(&search.host), find(pattern)) else {
            continue;
        };
        let few_hosts = pattern.slot().is_some() && patterns / SUPERGRAPH_COST > hosts;
        let (outer, inner) = if few_hosts { (host, sought) } else { (sought, host) };
        if outer > inner {
            scans[inner..=outer].rotate_right(1);
        }
    }
}

impl Search {
    fn take(&mut self, condition: Expr) -> Option<Expr> {
        let Sought::Written(written) = &mut self.pattern else { return Some(condition) };
        written.require(condition);
        None
    }
}

impl Scan {
    /// Takes a condition on this scan's graph, or gives it back to run as a step of its own.
    fn take(&mut self, condition: Expr) -> Option<Expr> {
        if let ExprKind::Search(Question::Contains, search) = &condition.kind {
            let (own, free) = (
                |expr: &Expr| expr.slot() == Some(self.slot),
                |expr: &Expr| !expr.reads.contains(&self.slot),
            );
            let list = match &search.pattern {
                Sought::Written(_) if own(&search.host) => &mut self.contains,
                Sought::Graph(pattern) if own(&search.host) && free(pattern) => &mut self.contains,
                Sought::Graph(pattern) if pattern.reads == [self.slot] && free(&search.host) => {
                    &mut self.within
                }
                _ => return Some(condition),
            };
            list.push(search.clone());
            return None;
        }
        if condition.costly {
            return Some(condition);
        }
        self.filters.push(condition);
        self.seek_by(self.filters.len() - 1);
        None
    }

    /// Notes how a filter lets the scan skip graphs.
    fn seek_by(&mut self, filter: usize) {
        let (operands, tests) = (self.filters[filter].operands(), comparisons(&self.filters[filter]));
        let usable = tests.iter().filter(|(_, other, _)| !operands[*other].reads.contains(&self.slot));
        let (by_id, by_key): (Vec<_>, Vec<_>) =
            usable.partition(|(own, ..)| operands[*own].id_of() == Some(self.slot));
        let joins = |&&(own, other, kind): &&(usize, usize, IdTestKind)| {
            kind == IdTestKind::Equal
                && operands[own].reads == [self.slot]
                && !operands[other].reads.is_empty()
        };
        if let Some(&(own_operand, ..)) = by_key.into_iter().find(joins) {
            self.lookup.get_or_insert(Lookup {
                filter,
                own_operand,
                tables: (0..self.collection.segment_count()).map(|_| OnceLock::new()).collect(),
            });
        }
        self.ids.extend(by_id.into_iter().map(|&(_, operand, kind)| IdTest { filter, operand, kind }));
    }
}
