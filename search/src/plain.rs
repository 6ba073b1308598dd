//! Finds a pattern of labels in graphs of any kind.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hassedb_containment::{Alphabet, Host, HostBlock, Hosts, Matcher};
use hassedb_graph::{Census, Error, Monitor, Pattern, Result};

use crate::ball::{Ball, Reach, Visit};
use crate::{GraphRef, MatchContext, Pruning, Scratch, Semantics, Verifier};

/// A block of fewer graphs is prepared at once, as little of it can be prepared in vain.
const FEW_GRAPHS: usize = 8;
/// What a search of a ball costs beyond reading it, in nodes and edges of a graph that is decoded whole.
const BALL_WORK: usize = 256;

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
    semantics: Semantics,
    pruning: Pruning,
    alphabet: Arc<Alphabet>,
    /// These are made on first use: the indexes often leave a segment no candidate.
    matcher: OnceLock<Result<Matcher>>,
    reach: OnceLock<Option<Reach>>,
    /// Lists embeddings in one order, in a large graph and in a ball of it.
    ball_matcher: OnceLock<Result<Matcher>>,
}

/// The work that has gone into the balls of one large graph.
#[derive(Default)]
struct BallWork(AtomicUsize);

impl PlainVerifier {
    pub fn new(
        pattern: &Arc<Pattern>,
        member: &GraphRef,
        semantics: Semantics,
        pruning: Pruning,
    ) -> Result<Self> {
        let (matcher, reach, ball_matcher) = Default::default();
        let alphabet = alphabet(member)?;
        Ok(Self { pattern: pattern.clone(), semantics, pruning, alphabet, matcher, reach, ball_matcher })
    }

    fn plan(&self) -> Result<Matcher> {
        Ok(Matcher::new(&self.pattern, self.semantics, &self.alphabet)?)
    }

    pub fn matcher(&self) -> Result<&Matcher> {
        self.matcher.get_or_init(|| self.plan()).as_ref().map_err(Error::clone)
    }

    /// The block around a row, and the row's position in it.
    fn block_at(&self, member: &GraphRef, row: usize) -> Result<(Arc<HostBlock>, usize)> {
        let Some(segment) = member.segment() else {
            let prepare = || Ok(Hosts::new(member.load()?.block().clone(), &self.alphabet).into());
            return Ok((member.memo(&[], (), HostBlock::heap_size, prepare)?, 0));
        };
        let (block, position) = segment.locate(row);
        let hosts = if segment.block_rows(block).len() < FEW_GRAPHS {
            let prepare = || Ok(Hosts::new(segment.block(block)?, &self.alphabet).into());
            member.memo(&[], block, HostBlock::heap_size, prepare)?
        } else {
            let keep = |stored| HostBlock::new(stored, false, |bytes| segment.cache_holds_all(bytes));
            segment.stored_block(block, HostBlock::heap_size, keep)?
        };
        Ok((hosts, position))
    }

    /// How far the pattern reaches, if it is anchored and the graph is stored in pages.
    fn reach_in(&self, graph: &GraphRef) -> Result<Option<Reach>> {
        let reach = || *self.reach.get_or_init(|| Reach::of(&self.pattern, self.semantics));
        Ok(graph.large()?.and_then(|_| reach()))
    }

    /// The ball around the anchors, until the balls of a graph have cost as much as to decode it.
    fn ball<'g>(&self, graph: &'g GraphRef, context: &mut MatchContext<'_>) -> Result<Option<Ball<'g>>> {
        let (Some(reach), Some(large)) = (self.reach_in(graph)?, graph.undecoded()?) else { return Ok(None) };
        let work = graph.memo(&[], graph.row(), |_| 0, || Ok(BallWork::default()))?;
        let (nodes, edges) = large.size();
        if self.pruning == Pruning::Off || work.0.load(Relaxed) > nodes + edges {
            return Ok(None);
        }
        let anchored = (0..self.pattern.nodes.len()).filter(|&node| self.pattern.nodes[node].anchored);
        let anchors: Vec<_> = anchored.filter_map(|node| context.conditions.anchor(node)).collect();
        let ball = Ball::new(large, &anchors, reach, &self.alphabet, context.monitor)?;
        work.0.fetch_add(ball.as_ref().map_or(0, |ball| ball.work + BALL_WORK), Relaxed);
        Ok(ball)
    }

    fn search<T>(
        &self,
        graph: &GraphRef,
        context: &mut MatchContext<'_>,
        visit: &mut Visit<'_>,
        run: impl FnOnce(Host<'_>, &mut MatchContext<'_>, &mut Visit<'_>) -> Result<T>,
    ) -> Result<T> {
        if let Some(ball) = self.ball(graph, context)? {
            return ball.search(context, visit, run);
        }
        let (block, position) = self.block_at(graph, graph.row())?;
        block.with_host(position, &self.alphabet, |host| run(host, context, visit))
    }
}

impl Verifier for PlainVerifier {
    fn outline(&self) -> &Pattern {
        &self.pattern
    }

    fn is_self_contained(&self) -> bool {
        self.pattern.is_self_contained()
    }

    fn retain(
        &self,
        member: &GraphRef,
        rows: &mut Vec<u32>,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<()> {
        self.matcher()?.retain(rows, |row| self.block_at(member, row), &self.alphabet, scratch, monitor)
    }

    fn contains(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<bool> {
        let matcher = self.matcher()?;
        self.search(host, context, &mut |_| ControlFlow::Break(()), |host, context, _| {
            Ok(matcher.contains(host, context)?)
        })
    }

    fn count(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<u128> {
        let matcher = self.matcher()?;
        self.search(host, context, &mut |_| ControlFlow::Break(()), |host, context, _| {
            Ok(matcher.count(host, context)?)
        })
    }

    fn for_each(&self, host: &GraphRef, context: &mut MatchContext<'_>, visit: &mut Visit<'_>) -> Result<()> {
        let matcher = if self.reach_in(host)?.is_some() {
            let plan = || self.plan().map(Matcher::with_fixed_order);
            self.ball_matcher.get_or_init(plan).as_ref().map_err(Error::clone)?
        } else {
            self.matcher()?
        };
        self.search(host, context, visit, |host, context, visit| Ok(matcher.for_each(host, context, visit)?))
    }
}
