//! The quick tier for hosts of any size: backtracking along sorted neighbour lists.
//!
//! It prepares nothing, so its cost depends only on the part of the host that it visits.

use std::mem::take;
use std::ops::Range;

use hassedb_graph::NodeId;

use super::holders::Holders;
use super::sketch::Sketch;
use super::{Flow, Run};
use crate::host::Listing;
use crate::prefetch::prefetch_around;

/// The images that a node has yet to try.
struct Pool<'a> {
    source: Source<'a>,
    rest: Range<usize>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Listed(&'a [NodeId]),
    /// The node's buffer in the workspace.
    Buffered,
    /// The same, with more images that wait to be screened into it.
    Screened(Listing<'a>),
    EveryNode,
}

struct Lists<'r, 'a, 'v> {
    run: &'r mut Run<'a, 'v>,
    signatures: &'a [u64],
    holders: &'r mut Holders,
    buffers: Vec<Vec<NodeId>>,
    /// The nodes before this one hold their images.
    placed: usize,
}

pub(crate) fn search(run: &mut Run<'_, '_>) -> Flow {
    if run.depth() == 0 {
        return run.complete();
    }
    run.with_holders(|run, holders| {
        let mut buffers = take(&mut run.work.pools);
        buffers.resize_with(buffers.len().max(run.depth()), Vec::new);
        let mut lists = Lists { signatures: run.host.signatures(), run, holders, buffers, placed: 0 };
        let outcome = lists.backtrack();
        lists.run.work.images[..lists.placed].iter().for_each(|&image| lists.holders.vacate(image));
        lists.run.work.pools = lists.buffers;
        outcome
    })
}

impl<'a> Lists<'_, 'a, '_> {
    fn backtrack(&mut self) -> Flow {
        let last = self.run.depth() - 1;
        let mut pools = Vec::with_capacity(last);
        let mut pool = self.pool(0)?;
        loop {
            let node = self.placed;
            let Some(image) = self.next_image(node, &mut pool)? else {
                let Some(earlier) = pools.pop() else { return Ok(()) };
                pool = earlier;
                self.placed -= 1;
                self.holders.vacate(self.run.work.images[self.placed]);
                continue;
            };
            self.run.work.images[node] = image;
            self.run.keep_budget(node)?;
            if node == last {
                self.run.complete()?;
            } else {
                self.holders.set(image, node);
                self.placed += 1;
                pools.push(std::mem::replace(&mut pool, self.pool(node + 1)?));
            }
        }
    }

    /// The narrowest source of images for `node`. All of them are next to its earlier neighbours' images.
    #[inline(always)]
    fn pool(&mut self, node: usize) -> Flow<Pool<'a>> {
        let run = &mut *self.run;
        let least = run.floor(node).map_or(NodeId(0), |floor| NodeId(run.work.images[floor].0 + 1));
        let listed = |list: &'a [NodeId]| {
            let start = if least.0 == 0 { 0 } else { list.partition_point(|&image| image < least) };
            Pool { source: Source::Listed(list), rest: start..list.len() }
        };
        let ties = run.plan.earlier_ties(node);
        if run.anchor(node).is_none() {
            match (ties, run.plan.nodes[node].accepts.one()) {
                ([tie], _) if tie.adjacent => {
                    return Ok(listed(run.skeleton.neighbors(run.work.images[tie.other])));
                }
                ([], Some(label)) => {
                    let list = run.host.labelled(label);
                    let (_, waiting) = list.split_at(listed(list.nodes).rest.start);
                    return Ok(Pool { source: Source::Screened(waiting), rest: 0..0 });
                }
                ([], None) => {
                    return Ok(Pool { source: Source::EveryNode, rest: least.index()..run.labels.len() });
                }
                _ => {}
            }
        }
        self.fill_buffer(node, least)?;
        Ok(Pool { source: Source::Buffered, rest: 0..self.buffers[node].len() })
    }

    #[inline(never)]
    fn fill_buffer(&mut self, node: usize, least: NodeId) -> Flow {
        let (run, buffer) = (&mut *self.run, &mut self.buffers[node]);
        let (plan, skeleton) = (run.plan, run.skeleton);
        let ties = plan.earlier_ties(node);
        let adjacent = ties.iter().filter(|tie| tie.adjacent).map(|tie| tie.other);
        let narrowest =
            adjacent.clone().min_by_key(|&other| skeleton.neighbors(run.work.images[other]).len());
        let anchor = run.anchor(node);
        let sketch = run.sketch(node, self.signatures);
        let start = match narrowest {
            _ if anchor.is_some() => anchor.as_slice(),
            Some(other) => skeleton.neighbors(run.work.images[other]),
            None => run.reach(plan.links[ties[0].link].walks.start, 0, run.work.images[ties[0].other])?,
        };
        let start = &start[start.partition_point(|&image| image < least)..];
        buffer.clear();
        sketch.select(start, buffer);

        let mut steps = start.len();
        for other in adjacent.filter(|&other| anchor.is_some() || Some(other) != narrowest) {
            steps += buffer.len();
            intersect(buffer, skeleton.neighbors(run.work.images[other]));
        }
        run.spend(steps)
    }

    #[inline]
    fn next_image(&mut self, node: usize, pool: &mut Pool<'a>) -> Flow<Option<NodeId>> {
        let (sketch, holders) = (self.run.sketch(node, self.signatures), &*self.holders);
        let wanted = &self.run.plan.nodes[node];
        let is_plain = self.run.simple && wanted.is_plain && !self.run.plan.semantics.induced;
        loop {
            let fits = |image: &NodeId| sketch.fits(*image) && holders.get(*image).is_none();
            let start = pool.rest.start;
            let image = match pool.source {
                Source::Listed(list) => pool.rest.by_ref().map(|at| list[at]).find(fits),
                Source::Buffered | Source::Screened(_) => {
                    pool.rest.by_ref().map(|at| self.buffers[node][at]).find(fits)
                }
                Source::EveryNode => pool.rest.by_ref().map(|at| NodeId(at as u32)).find(fits),
            };
            self.run.spend(1 + pool.rest.start - start)?;
            let Some(image) = image else {
                let Source::Screened(waiting @ Listing { nodes: [_, ..], .. }) = pool.source else {
                    return Ok(None);
                };
                *pool = screen(self.run, &sketch, waiting, &mut self.buffers[node])?;
                continue;
            };
            if is_plain {
                if self.run.passes_screen(node, image) {
                    return Ok(Some(image));
                }
            } else if self.run.admits(node, image)?
                && self.run.stranger(node, image, 0..node, |image| holders.get(image)).is_none()
                && self.run.joins_earlier(node, image)?
            {
                return Ok(Some(image));
            }
        }
    }
}

/// Takes the next few roots that fit, and asks together for what lies around them, as each is a likely cache
/// miss. In most files, nodes that are near in the graph are near in number.
#[inline(never)]
fn screen<'a>(
    run: &mut Run<'a, '_>,
    sketch: &Sketch<'_>,
    mut waiting: Listing<'a>,
    buffer: &mut Vec<NodeId>,
) -> Flow<Pool<'a>> {
    const BATCH: usize = 128;
    const ROOTS: usize = 8;

    let listed = waiting.nodes.len();
    buffer.clear();
    while buffer.len() < ROOTS && !waiting.nodes.is_empty() {
        let batch;
        (batch, waiting) = waiting.split_at(waiting.nodes.len().min(BATCH));
        batch.select(sketch.signature, buffer);
    }
    for &root in buffer.iter() {
        prefetch_around(&run.labels[root.index()], 1);
        prefetch_around(&sketch.signatures[root.index()], 2);
    }
    for &root in buffer.iter() {
        prefetch_around(run.skeleton.neighbors(root).as_ptr(), 2);
    }
    run.spend(listed - waiting.nodes.len())?;
    Ok(Pool { source: Source::Screened(waiting), rest: 0..buffer.len() })
}

/// Keeps those of `nodes` that are in `row`. Both are sorted.
pub(super) fn intersect(nodes: &mut Vec<NodeId>, row: &[NodeId]) {
    const LOPSIDED: usize = 8;

    if row.len() > LOPSIDED * nodes.len() {
        return nodes.retain(|node| row.binary_search(node).is_ok());
    }
    let (mut read, mut kept) = (0, 0);
    let mut in_row = nodes.first().map_or(0, |first| row.partition_point(|other| other < first));
    while let (Some(&node), Some(&other)) = (nodes.get(read), row.get(in_row)) {
        nodes[kept] = node;
        kept += usize::from(node == other);
        read += usize::from(node <= other);
        in_row += usize::from(other <= node);
    }
    nodes.truncate(kept);
}
