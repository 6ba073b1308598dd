//! Finds a pattern of labels in graphs of any kind.

use std::ops::ControlFlow;
use std::sync::Arc;

use hassedb_containment::{Alphabet, Host, Hosts, Matcher};
use hassedb_graph::{Census, Error, Monitor, Pattern, Result};
use hassedb_storage::Segment;

use crate::{Embedding, GraphRef, MatchContext, Scratch, Semantics, Verifier};

/// About what a node or an edge of a small graph takes when it is ready for search, with room for the index.
const PREPARED_BYTES: u64 = 40;
/// Graphs with more nodes and edges than this are few to a block, so little of one is made ready in vain.
const SMALL_GRAPH: u64 = 4096;

/// The label statistics that searches among the graphs that share the labels of `member` are planned from.
pub fn alphabet(member: &GraphRef) -> Result<Arc<Alphabet>> {
    member.memo(&[], (), Alphabet::heap_size, || match member.segment() {
        Some(segment) => Ok(Alphabet::new(segment.census()?)),
        None => {
            let labels = member.labels()?.clone();
            member.with_view(|view| Alphabet::new(&Census::of(labels, [view])))
        }
    })
}

pub(crate) struct PlainVerifier {
    pattern: Arc<Pattern>,
    alphabet: Arc<Alphabet>,
    matcher: Matcher,
}

/// A block, its first row, and the rows of it that are wanted.
type BlockRows<'a> = (Arc<Hosts>, usize, &'a [u32]);

impl PlainVerifier {
    pub fn new(pattern: &Arc<Pattern>, member: &GraphRef, semantics: Semantics) -> Result<Self> {
        let alphabet = alphabet(member)?;
        Ok(Self { matcher: Matcher::new(pattern, semantics, &alphabet)?, pattern: pattern.clone(), alphabet })
    }

    /// The block around a row, ready to be searched, and the row's position in it.
    fn block_at(&self, member: &GraphRef, row: usize) -> Result<(Arc<Hosts>, usize)> {
        let Some(segment) = member.segment() else {
            let prepare = || Ok(Hosts::new(member.load()?.block().clone(), &self.alphabet));
            return Ok((member.memo(&[], (), Hosts::heap_size, prepare)?, 0));
        };
        let (block, position) = segment.locate(row);
        let prepare = || Ok::<_, Error>(Hosts::new(segment.block(block)?, &self.alphabet));
        Ok((segment.memo(block, Hosts::heap_size, prepare)?, position))
    }

    fn blocks_of<'a>(&self, member: &GraphRef, mut rows: &'a [u32]) -> Result<Vec<BlockRows<'a>>> {
        let mut blocks = Vec::new();
        while let Some(&row) = rows.first() {
            let (hosts, position) = self.block_at(member, row as usize)?;
            let start = row as usize - position;
            let inside = rows.partition_point(|&row| (row as usize) < start + hosts.block().len());
            blocks.push((hosts, start, &rows[..inside]));
            rows = &rows[inside..];
        }
        Ok(blocks)
    }

    fn in_host<T>(
        &self,
        graph: &GraphRef,
        search: impl FnOnce(Host<'_>) -> Result<T, hassedb_containment::Error>,
    ) -> Result<T> {
        let (hosts, position) = self.block_at(graph, graph.row())?;
        Ok(search(hosts.get(position))?)
    }
}

/// Whether only the candidates are made ready, each time, because whole blocks would not stay in the cache.
fn is_streamed(segment: &Segment) -> bool {
    segment.mean_size() < SMALL_GRAPH && !segment.cache_holds_all(PREPARED_BYTES)
}

impl Verifier for PlainVerifier {
    fn outline(&self) -> &Pattern {
        &self.pattern
    }

    fn is_self_contained(&self) -> bool {
        self.pattern.is_self_contained()
    }

    /// The rows go to the matcher together, so that it can prefetch.
    fn retain(
        &self,
        member: &GraphRef,
        rows: &mut Vec<u32>,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let (gathered, blocks);
        let mut hosts = Vec::with_capacity(rows.len());
        if let Some(segment) = member.segment().filter(|segment| is_streamed(segment)) {
            gathered = Hosts::new(segment.gather(rows)?.into(), &self.alphabet);
            hosts.extend((0..rows.len()).map(|position| gathered.get(position)));
        } else {
            blocks = self.blocks_of(member, rows)?;
            for (block, start, inside) in &blocks {
                hosts.extend(inside.iter().map(|&row| block.get(row as usize - start)));
            }
        }
        let mut found = vec![false; rows.len()];
        self.matcher.contains_each(&hosts, &mut found, scratch, monitor)?;
        let mut found = found.into_iter();
        rows.retain(|_| found.next() == Some(true));
        Ok(())
    }

    fn contains(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<bool> {
        self.in_host(host, |host| self.matcher.contains(host, context))
    }

    fn count(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<u128> {
        self.in_host(host, |host| self.matcher.count(host, context))
    }

    fn for_each(
        &self,
        host: &GraphRef,
        context: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.in_host(host, |host| self.matcher.for_each(host, context, visit))
    }
}
