//! Keeps the answer of a `MATCH UNIQUE` independent of the order of clauses.
//!
//! It picks one embedding for each covered part, after its conditions. A condition that ran later would test whichever
//! embedding happened to be picked. So the match runs after the clauses that its conditions need, and a node that it
//! shares with a later match tells embeddings apart, just as it would as an anchor.

use super::pushdown::{Bound, Source};
use super::tree::{Expr, PatternExpr, Slot};
use crate::{Error, Result};

impl Bound {
    fn is_unique(&self) -> bool {
        matches!(&self.source, Source::Match(search) if search.semantics.unique)
    }

    fn is_match(&self) -> bool {
        matches!(self.source, Source::Match(_))
    }

    pub(super) fn binds_any(&self, slots: &[Slot]) -> bool {
        slots.iter().any(|slot| self.slots.contains(slot))
    }
}

pub(super) fn order_unique_matches(sources: &mut Vec<Bound>, conditions: &[Expr]) -> Result<()> {
    let is_linked = |position: usize, condition: &Expr| {
        sources[position].binds_any(&condition.reads)
            && sources[position + 1..].iter().any(|later| later.binds_any(&condition.reads))
    };
    let mut unique = (0..sources.len()).filter(|&position| sources[position].is_unique());
    if unique.any(|position| conditions.iter().any(|condition| is_linked(position, condition))) {
        let mut late: Vec<Bound> = Vec::new();
        for source in std::mem::take(sources) {
            let waits = source.is_unique() || late.iter().any(|earlier| earlier.binds_any(&source.reads));
            if waits { late.push(source) } else { sources.push(source) }
        }
        sources.extend(late);
    }
    for position in 0..sources.len() {
        if let [first, later @ ..] = &mut sources[position..]
            && first.is_unique()
        {
            share_nodes(first, later, conditions)?;
        }
    }
    Ok(())
}

fn share_nodes(unique: &mut Bound, later: &[Bound], conditions: &[Expr]) -> Result<()> {
    let later_matches = || later.iter().filter(|source| source.is_match());
    let shared: Vec<Slot> = later_matches().flat_map(|source| source.reads.clone()).collect();
    let is_private = |slot: &Slot| unique.slots.contains(slot) && !shared.contains(slot);
    let comes_too_late = |condition: &&Expr| {
        condition.reads.iter().any(is_private)
            && later_matches().any(|source| source.binds_any(&condition.reads))
    };
    if let Some(condition) = conditions.iter().find(comes_too_late) {
        let cause = "this condition would test only the embedding that UNIQUE happens to pick; \
                     write the two patterns as one, or put the only MATCH UNIQUE last";
        return Err(Error::invalid(cause).at(condition.span));
    }
    if let Source::Match(search) = &mut unique.source
        && let PatternExpr::Written(written) = &mut search.pattern
    {
        shared.into_iter().for_each(|slot| written.distinguish(slot));
    }
    Ok(())
}
