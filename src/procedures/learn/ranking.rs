//! `learn.near_matches`: a best-first search, which embeds only the graphs that the index's bounds cannot rule out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use hassedb_learning::{Matrix, NeuroMatch, QueryAnchors, Vote};
use rayon::prelude::*;

use super::near::APPROXIMATE;
use super::order::{Anchored, neuromatch};
use crate::extensions::containment::StoredAnchors;
use crate::procedures::Emit;
use crate::procedures::arguments::within;
use crate::{Arguments, GraphId, GraphRef, Procedure, Pruning, Result, Signature, Unit};

/// The close bounds that one thread computes at a time. They cost little, so a few may be in vain.
const BOUNDS_AT_ONCE: usize = 16;

pub(super) struct NearMatches;

impl Procedure for NearMatches {
    fn signature(&self) -> Signature {
        let help = "approximately, the k graphs that come closest to containing a query, the closest first";
        let signature = Signature::new("learn.near_matches", help).required("collection").required("query");
        signature.model().optional("k", 10).yields(["id", "violation", "votes", "approximate"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let model = neuromatch(arguments)?;
        let k = within(arguments, "k", 1..=u32::MAX as usize)?;
        let members = arguments.segments("collection")?;
        let Some(query) = Anchored::read(arguments, "query")? else { return Ok(()) };
        let query = query.embed(&model, arguments)?;

        let token = arguments.model_token("model")?;
        let is_pruned = arguments.search().pruning != Pruning::Off;
        let indexes =
            members.iter().map(|member| StoredAnchors::of(member.segment()?, token).filter(|_| is_pruned));
        let search = NearSearch {
            arguments,
            model: &model,
            anchors: QueryAnchors::new(&query),
            query,
            segments: members.iter().zip(indexes).collect(),
        };
        for (id, vote) in arguments.install(|| search.best(k))? {
            emit(&[id.into(), vote.violation.into(), vote.votes.into(), APPROXIMATE])?;
        }
        Ok(())
    }
}

/// What a candidate's violation was taken from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Ceiling,
    Anchors,
    /// The graph itself, which also gave these votes, as the bits of a float.
    Exact(u64),
}

/// A graph with its violation, or a bound on that. The least is the best, and of equals the first stored.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a float that is not negative, which are in the order of the floats.
    violation: u64,
    segment: u32,
    row: u32,
    stage: Stage,
}

struct NearSearch<'a> {
    arguments: &'a Arguments<'a>,
    model: &'a NeuroMatch,
    query: Matrix,
    anchors: QueryAnchors,
    /// Some graph of each segment, and the segment's index.
    segments: Vec<(&'a GraphRef, Option<StoredAnchors<'a>>)>,
}

impl NearSearch<'_> {
    /// No candidate gets better by being refined, so an exact one that leads is the best of those left.
    fn best(&self, k: usize) -> Result<Vec<(Option<GraphId>, Vote)>> {
        let mut queue: BinaryHeap<_> = self.candidates()?.into_iter().map(Reverse).collect();
        let (mut best, monitor) = (Vec::new(), self.arguments.monitor());
        monitor.start("ranking", Unit::Graphs, k.min(queue.len()) as u64);
        while best.len() < k
            && let Some(Reverse(first)) = queue.pop()
        {
            let at_once = match first.stage {
                Stage::Ceiling => rayon::current_num_threads() * BOUNDS_AT_ONCE,
                Stage::Anchors => rayon::current_num_threads(),
                Stage::Exact(votes) => {
                    let [violation, votes] = [first.violation, votes].map(f64::from_bits);
                    best.push((self.graph(first).id(), Vote { violation, votes }));
                    monitor.advance(1);
                    continue;
                }
            };
            let mut batch = vec![first];
            while batch.len() < at_once
                && let Some(next) = queue.peek_mut().filter(|next| next.0.stage == first.stage)
            {
                batch.push(PeekMut::pop(next).0);
            }
            let refined = batch.into_par_iter().map(|candidate| self.refined(candidate).map(Reverse));
            queue.extend(refined.collect::<Result<Vec<_>>>()?);
        }
        Ok(best)
    }

    /// Every graph, with its coarse bound. Those that have none are scored.
    fn candidates(&self) -> Result<Vec<Candidate>> {
        let monitor = self.arguments.monitor();
        let (mut candidates, mut unbounded) = (Vec::new(), Vec::new());
        for (segment, (member, index)) in (0..).zip(&self.segments) {
            let bounds = index.map_or(Ok(Vec::new()), |index| index.coarse_bounds(&self.anchors, monitor))?;
            for row in member.segment().into_iter().flat_map(|segment| segment.live_rows().into_ones()) {
                let candidate = Candidate { violation: 0, segment, row: row as u32, stage: Stage::Ceiling };
                match bounds.get(row).copied().flatten() {
                    Some(bound) => candidates.push(Candidate { violation: bound.to_bits(), ..candidate }),
                    None => unbounded.push(candidate),
                }
            }
        }
        monitor.start("embedding", Unit::Graphs, unbounded.len() as u64);
        let score = |candidate| {
            monitor.advance(1);
            self.scored(candidate)
        };
        candidates.extend(unbounded.into_par_iter().map(score).collect::<Result<Vec<_>>>()?);
        Ok(candidates)
    }

    fn graph(&self, candidate: Candidate) -> GraphRef {
        self.segments[candidate.segment as usize].0.sibling(candidate.row as usize)
    }

    fn refined(&self, candidate: Candidate) -> Result<Candidate> {
        let (Stage::Ceiling, Some(index)) = (candidate.stage, self.segments[candidate.segment as usize].1)
        else {
            return self.scored(candidate);
        };
        let bound = index.close_bound(&self.anchors, candidate.row as usize, self.arguments.monitor())?;
        Ok(Candidate { violation: bound.to_bits(), stage: Stage::Anchors, ..candidate })
    }

    fn scored(&self, candidate: Candidate) -> Result<Candidate> {
        let target =
            Anchored { graph: self.graph(candidate), node: None }.embed(self.model, self.arguments)?;
        let Vote { violation, votes } = self.model.vote(&self.query, &target, self.arguments.monitor())?;
        Ok(Candidate { violation: violation.to_bits(), stage: Stage::Exact(votes.to_bits()), ..candidate })
    }
}
