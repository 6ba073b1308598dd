//! Orders a query's loops, and puts each condition in the first place where its variables are bound.

use std::ops::Bound::{Excluded, Included};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hassedb_search::{Pruning, SearchContext};

use super::restriction::{Restriction, TestExpr};
use super::tree::{Expr, ExprKind, HashJoin, PatternExpr, Question, Scan, Search, Shape, Slot, Step};
use super::unique::order_unique_matches;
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
pub(super) fn arrange(
    mut sources: Vec<Bound>,
    mut conditions: Vec<Expr>,
    context: SearchContext<'_>,
) -> Result<Vec<Step>> {
    order_scans(&mut sources, &conditions);
    order_unique_matches(&mut sources, &conditions)?;
    conditions.sort_by_key(|condition| condition.costly);

    // `filters[i]` runs before source `i`.
    let mut filters: Vec<Vec<Expr>> = (0..=sources.len()).map(|_| Vec::new()).collect();
    for condition in conditions {
        let last = sources.iter().rposition(|source| source.binds_any(&condition.reads));
        let left = match last.map(|position| &mut sources[position].source) {
            Some(Source::Scan(scan)) => scan.take(condition, context),
            Some(Source::Match(search)) => search.take(condition),
            _ => Some(condition),
        };
        filters[last.map_or(0, |position| position + 1)].extend(left);
    }

    let mut filters = filters.into_iter();
    let mut steps: Vec<Step> = filters.next().into_iter().flatten().map(Step::Filter).collect();
    for (Bound { source, .. }, after) in sources.into_iter().zip(filters) {
        let step = match source {
            Source::Scan(scan) => Step::Scan(scan),
            Source::Match(search) => screen(search.into(), &mut steps),
            Source::Other(step) => match *step {
                Step::Match { search, .. } => screen(search, &mut steps),
                step => join_list(step, &after, &mut steps, context),
            },
        };
        steps.push(step);
        steps.extend(after.into_iter().map(Step::Filter));
    }
    Ok(steps)
}

/// The step for a `MATCH`, whose pattern also prunes the scan of its host.
fn screen(search: Arc<Search>, earlier: &mut [Step]) -> Step {
    let is_fixed = !matches!(&search.pattern, PatternExpr::Graph(pattern) if !pattern.reads.is_empty());
    let may_screen = is_fixed && !search.is_optional;
    let scan = earlier.iter_mut().find_map(|step| match step {
        Step::Scan(scan) if search.host.slot() == Some(scan.slot) && may_screen => Some(scan),
        _ => None,
    });
    let screened = scan.map(|scan| scan.screens.push(search.clone())).is_some();
    Step::Match { search, screened }
}

/// Turns `UNWIND keys AS k WHERE g.name = k` into a hash join, and restricts the scan of `g` to those keys.
fn join_list(step: Step, conditions: &[Expr], earlier: &mut [Step], context: SearchContext<'_>) -> Step {
    let Step::Unwind { list, slot, .. } = step else { return step };
    let join = conditions.iter().filter(|_| list.reads.is_empty()).find_map(|it| HashJoin::of(it, slot, 1));
    if let Some(HashJoin { key, wanted, span, .. }) = &join {
        let node = |kind, reads| Expr { kind, span: *span, shape: Shape::Unknown, reads, costly: false };
        let (list, value) = (list.clone().into(), key.clone().into());
        let keys = node(ExprKind::Comprehension { slot, list, condition: None, value }, Vec::new());
        let is_among = node(ExprKind::In([wanted.clone(), keys].into(), None), wanted.reads.clone());
        for step in earlier {
            if let Step::Scan(scan) = step
                && wanted.reads == [scan.slot]
            {
                scan.narrow_by(&is_among, None, context);
            }
        }
    }
    Step::Unwind { list, slot, join: join.map(Box::new) }
}

impl HashJoin {
    /// The join that a condition makes for the variable in a slot, with so many tables.
    fn of(condition: &Expr, slot: Slot, tables: usize) -> Option<Self> {
        let (key, TestExpr::Equal(wanted)) = condition.as_test_of(slot)? else { return None };
        if condition.costly || key.as_distance().is_some() || key.reads != [slot] || wanted.reads.is_empty() {
            return None;
        }
        let tables = (0..tables).map(|_| OnceLock::new()).collect();
        Some(Self { key: key.clone(), wanted, span: condition.span, tables })
    }
}

/// At most how many graphs a scan finds, from the conditions that compare its id with constants.
fn estimate(scan: &Scan, conditions: &[Expr]) -> u64 {
    let integer = |bound| match bound {
        Included(Expr { kind: ExprKind::Constant(Value::Int(id)), .. })
        | Excluded(Expr { kind: ExprKind::Constant(Value::Int(id)), .. }) => Some(id),
        _ => None,
    };
    let (mut low, mut high, mut most) = (0, i64::MAX, scan.collection.graph_count());
    let tests = conditions.iter().filter_map(|condition| condition.as_test_of(scan.slot));
    for (_, test) in tests.filter(|(tested, _)| tested.id_of() == Some(scan.slot)) {
        match test {
            TestExpr::Equal(id) if id.reads.is_empty() => most = most.min(1),
            TestExpr::In(Expr { kind: ExprKind::Constant(Value::List(ids)), .. }) => {
                most = most.min(ids.len() as u64)
            }
            TestExpr::Range(from, to) => {
                low = low.max(integer(from).unwrap_or(low));
                high = high.min(integer(to).unwrap_or(high));
            }
            _ => {}
        }
    }
    most.min(high.saturating_sub(low).max(0) as u64 + 1)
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
        let Some([pattern, host]) = pattern_and_host(condition) else { continue };
        let find = |expr: &Expr| {
            let position = scans.iter().position(|bound| expr.reads == [bound.slots.start])?;
            Some((position, size(&scans[position].source))).filter(|(_, graphs)| *graphs > 1)
        };
        let (Some((host, hosts)), Some((sought, patterns))) = (find(host), find(pattern)) else {
            continue;
        };
        let few_hosts = pattern.slot().is_some() && patterns / SUPERGRAPH_COST > hosts;
        let (outer, inner) = if few_hosts { (host, sought) } else { (sought, host) };
        if outer > inner {
            scans[inner..=outer].rotate_right(1);
        }
    }
}

/// The two graphs of a `CONTAINS`, or of a distance, whose first argument is looked for as a pattern is.
fn pattern_and_host(condition: &Expr) -> Option<[&Expr; 2]> {
    if let ExprKind::Search(Question::Contains, search) = &condition.kind
        && let PatternExpr::Graph(pattern) = &search.pattern
    {
        return Some([pattern, &search.host]);
    }
    let (_, [pattern, host]) = condition.distance()?.as_distance()? else { return None };
    Some([pattern, host])
}

impl Search {
    fn take(&mut self, condition: Expr) -> Option<Expr> {
        let (PatternExpr::Written(written), false) = (&mut self.pattern, self.is_optional) else {
            return Some(condition);
        };
        written.require(condition);
        None
    }
}

impl Scan {
    /// Takes a condition on this scan's graph, or gives it back to run as a step of its own.
    fn take(&mut self, condition: Expr, context: SearchContext<'_>) -> Option<Expr> {
        if let ExprKind::Search(Question::Contains, search) = &condition.kind {
            let (own, free) = (
                |expr: &Expr| expr.slot() == Some(self.slot),
                |expr: &Expr| !expr.reads.contains(&self.slot),
            );
            let list = match &search.pattern {
                PatternExpr::Written(_) if own(&search.host) => &mut self.contains,
                PatternExpr::Graph(pattern) if own(&search.host) && free(pattern) => &mut self.contains,
                PatternExpr::Graph(pattern) if pattern.reads == [self.slot] && free(&search.host) => {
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
        self.narrow_by(&condition, Some(self.filters.len()), context);
        self.filters.push(condition);
        None
    }

    /// Notes how a condition lets the scan skip graphs. `filter` is its position among the filters, if it is one.
    fn narrow_by(&mut self, condition: &Expr, filter: Option<usize>, context: SearchContext<'_>) {
        if let Some((tested, test @ (TestExpr::Equal(_) | TestExpr::In(_) | TestExpr::Range(..)))) =
            condition.as_test_of(self.slot)
            && tested.id_of() == Some(self.slot)
        {
            return self.id_tests.push((test, condition.span));
        }
        let restriction =
            Restriction::of(condition, self, filter, context).filter(|_| context.pruning != Pruning::Off);
        if self.join.is_none()
            && restriction.as_ref().is_none_or(|restriction| restriction.indexes.is_empty())
        {
            self.join = HashJoin::of(condition, self.slot, self.collection.segment_count());
            if self.join.is_some() {
                return;
            }
        }
        self.restrictions.extend(restriction);
    }
}
