//! Searches for the parts of a pattern, through every index that serves containment.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use hassedb_search::{Embedding, MatchContext, Scratch, SearchPattern, SegmentSearch};
use hassedb_similarity::Part;

use crate::extend::{RowSet, SearchContext, Selection, Semantics};
use crate::{GraphRef, Pruning, Result};

/// To ask the indexes about a part costs about as much as to compute this many distances.
const ROWS_PER_PART: usize = 16;
/// The parts whose candidates are held at once.
const SORTED_PARTS: usize = 256;

/// A part of a pattern, ready for the graphs that share the labels of one.
pub(super) struct PartSearch {
    search: SegmentSearch,
}

impl PartSearch {
    /// With `only_existence`, its embeddings are not asked for.
    pub fn new(
        pattern: &SearchPattern,
        part: &Part,
        member: &GraphRef,
        only_existence: bool,
        context: SearchContext<'_>,
    ) -> Result<Self> {
        context.monitor.check()?;
        let part = pattern.part(&part.nodes, &part.edges, context).into();
        let search = SegmentSearch::new(part, member, Semantics::default(), only_existence, context)?;
        Ok(Self { search })
    }

    /// Whether it has conditions on several nodes at once, as a stereo mark is.
    pub fn is_conditioned(&self) -> bool {
        !self.search.verifier().is_self_contained()
    }

    /// Keeps those of some ascending rows that contain it.
    fn retain(
        &self,
        member: &GraphRef,
        rows: &mut Vec<u32>,
        scratch: &mut Scratch,
        context: SearchContext<'_>,
    ) -> Result<()> {
        if !self.is_conditioned() {
            return self.search.verifier().retain(member, rows, scratch, context.monitor);
        }
        for row in std::mem::take(rows) {
            if self.is_in(&member.sibling(row as usize), scratch, context)? {
                rows.push(row);
            }
        }
        Ok(())
    }

    pub fn is_in(&self, host: &GraphRef, scratch: &mut Scratch, context: SearchContext<'_>) -> Result<bool> {
        self.search
            .verifier()
            .contains(host, &mut MatchContext { scratch, conditions: &mut (), monitor: context.monitor })
    }

    pub fn for_each(
        &self,
        host: &GraphRef,
        scratch: &mut Scratch,
        context: SearchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.search.verifier().for_each(
            host,
            &mut MatchContext { scratch, conditions: &mut (), monitor: context.monitor },
            visit,
        )
    }
}

/// Whether there are enough rows to ask the indexes about the parts for a limit.
pub(super) fn may_pay(limit: usize, rows: &RowSet<'_>, context: SearchContext<'_>) -> bool {
    context.pruning == Pruning::Full || rows.len() / ROWS_PER_PART > limit
}

/// Keeps the rows that contain one of some parts, if the pattern was large enough to be cut into them. To verify a part
/// costs far less than a distance.
pub(super) fn keep_with_some_part(
    pattern: &SearchPattern,
    parts: Option<Vec<Part>>,
    member: &GraphRef,
    rows: &mut RowSet<'_>,
    context: SearchContext<'_>,
) -> Result<Selection> {
    let Some(parts) = parts else { return Ok(Selection::Declined) };
    keep_containing_any(pattern, parts.into_iter(), member, rows, context)?;
    Ok(Selection::Superset)
}

/// Keeps the rows that contain one of some parts.
pub(super) fn keep_containing_any(
    pattern: &SearchPattern,
    parts: impl Iterator<Item = Part>,
    member: &GraphRef,
    rows: &mut RowSet<'_>,
    context: SearchContext<'_>,
) -> Result<()> {
    let scratch = &mut Scratch::default();
    let (mut others, mut parts) = (rows.clone(), parts.peekable());
    while parts.peek().is_some() && !others.is_empty() {
        let mut searches = Vec::new();
        for part in parts.by_ref().take(SORTED_PARTS) {
            let search = PartSearch::new(pattern, &part, member, true, context)?;
            let mut candidates = others.clone();
            let selection = search.search.prune(member, &mut candidates, context)?;
            searches.push((search, candidates, selection));
        }
        // The commonest first, so that few graphs are tried with several.
        searches.sort_by_cached_key(|(_, candidates, selection)| Reverse((*selection, candidates.len())));
        for (search, mut candidates, selection) in searches {
            candidates.keep_marked(others.bits());
            let mut found = candidates.to_list();
            if selection != Selection::Exact {
                search.retain(member, &mut found, scratch, context)?;
            }
            let others = others.bits();
            found.into_iter().for_each(|row| others.remove(row as usize));
        }
    }
    rows.bits().difference_with(others.bits());
    Ok(())
}
