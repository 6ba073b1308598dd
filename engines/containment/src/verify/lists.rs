//! The backtracking tier for hosts of any size, along sorted neighbour lists.
//!
//! It prepares nothing, so its cost depends only on the part of the host that it visits.

use std::mem::take;
use std::ops::Range;

use hassedb_graph::NodeId;

use super::inverse::InverseMap;
use super::node_filter::NodeFilter;
use super::{Flow, Run};
use crate::host::NodeList;
use crate::prefetch::prefetch_around;

/// The images that a node has yet to try.
struct Cursor<'a> {
    source: Source<'a>,
    rest: Range<usize>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Listed(&'a [NodeId]),
    /// The node's buffer in the workspace.
    Buffered,
    /// The same, with more images that wait to be screened into it.
    Screened(NodeList<'a>),
    EveryNode,
}

struct Lists<'r, 'a, 'v> {
    run: &'r mut Run<'a, 'v>,
    signatures: &'a [u64],
    inverse: &'r mut InverseMap,
    buffers: Vec<Vec<NodeId>>,
    /// The nodes before this one hold their images.
    placed: usize,
}

pub(crate) fn search(run: &mut Run<'_, '_>) -> Flow {
    if run.depth() == 0 {
        return run.complete();
    }
    run.with_inverse(|run, inverse| {
        let mut buffers = take(&mut run.work.image_buffers);
        buffers.resize_with(buffers.len().max(run.depth()), Vec::new);
        let mut lists = Lists { signatures: run.host.signatures(), run, inverse, buffers, placed: 0 };
        let outcome = lists.backtrack();
        lists.run.work.images[..lists.placed].iter().for_each(|&image| lists.inverse.vacate(image));
        lists.run.work.image_buffers = lists.buffers;
        outcome
    })
}

impl<'a> Lists<'_, 'a, '_> {
    fn backtrack(&mut self) -> Flow {
        let last = self.run.depth() - 1;
        let mut cursors = Vec::with_capacity(last);
        let mut cursor = self.cursor(0)?;
        loop {
            let node = self.placed;
            let Some(image) = self.next_image(node, &mut cursor)? else {
                let Some(earlier) = cursors.pop() else { return Ok(()) };
                cursor = earlier;
                self.placed -= 1;
                self.inverse.vacate(self.run.work.images[self.placed]);
                continue;
            };
            self.run.work.images[node] = image;
            self.run.keep_budget(node)?;
            if node == last {
                self.run.complete()?;
            } else {
                self.inverse.set(image, node);
                self.placed += 1;
                cursors.push(std::mem::replace(&mut cursor, self.cursor(node + 1)?));
            }
        }
    }

    /// The narrowest source of images for `node`. All of them are next to its earlier neighbours' images.
    #[inline(always)]
    fn cursor(&mut self, node: usize) -> Flow<Cursor<'a>> {
        let run = &mut *self.run;
        let least =
            run.lower_bound(node).map_or(NodeId(0), |lower_bound| NodeId(run.work.images[lower_bound].0 + 1));
        let listed = |list: &'a [NodeId]| {
            let start = if least.0 == 0 { 0 } else { list.partition_point(|&image| image < least) };
            Cursor { source: Source::Listed(list), rest: start..list.len() }
        };
        let neighbors = run.plan.earlier_neighbors(node);
        if run.anchor(node).is_none() {
            match (neighbors, run.plan.nodes[node].accepts.one()) {
                ([neighbor], _) if neighbor.adjacent => {
                    return Ok(listed(run.adjacency.neighbors(run.work.images[neighbor.other])));
                }
                ([], Some(label)) => {
                    let list = run.host.labelled(label);
                    let (_, waiting) = list.split_at(listed(list.nodes).rest.start);
                    return Ok(Cursor { source: Source::Screened(waiting), rest: 0..0 });
                }
                ([], None) => {
                    return Ok(Cursor { source: Source::EveryNode, rest: least.index()..run.labels.len() });
                }
                _ => {}
            }
        }
        self.fill_buffer(node, least)?;
        Ok(Cursor { source: Source::Buffered, rest: 0..self.buffers[node].len() })
    }

    #[inline(never)]
    fn fill_buffer(&mut self, node: usize, least: NodeId) -> Flow {
        let (run, buffer) = (&mut *self.run, &mut self.buffers[node]);
        let (plan, adjacency) = (run.plan, run.adjacency);
        let neighbors = plan.earlier_neighbors(node);
        let adjacent = neighbors.iter().filter(|neighbor| neighbor.adjacent).map(|neighbor| neighbor.other);
        let narrowest =
            adjacent.clone().min_by_key(|&other| adjacency.neighbors(run.work.images[other]).len());
        let anchor = run.anchor(node);
        let filter = run.node_filter(node, self.signatures);
        let start = match narrowest {
            _ if anchor.is_some() => anchor.as_slice(),
            Some(other) => adjacency.neighbors(run.work.images[other]),
            None => {
                run.reach(plan.links[neighbors[0].link].walks.start, 0, run.work.images[neighbors[0].other])?
            }
        };
        let start = &start[start.partition_point(|&image| image < least)..];
        buffer.clear();
        filter.select(start, buffer);

        let mut steps = start.len();
        for other in adjacent.filter(|&other| anchor.is_some() || Some(other) != narrowest) {
            steps += buffer.len();
            intersect(buffer, adjacency.neighbors(run.work.images[other]));
        }
        run.spend(steps)
    }

    #[inline]
    fn next_image(&mut self, node: usize, cursor: &mut Cursor<'a>) -> Flow<Option<NodeId>> {
        let filter = self.run.node_filter(node, self.signatures);
        let inverse = &*self.inverse;
        let wanted = &self.run.plan.nodes[node];
        let is_plain = self.run.simple && wanted.is_plain && !self.run.plan.semantics.induced;
        loop {
            let fits = |image: &NodeId| filter.fits(*image) && inverse.get(*image).is_none();
            let start = cursor.rest.start;
            let image = match cursor.source {
                Source::Listed(list) => cursor.rest.by_ref().map(|at| list[at]).find(fits),
                Source::Buffered | Source::Screened(_) => {
                    cursor.rest.by_ref().map(|at| self.buffers[node][at]).find(fits)
                }
                Source::EveryNode => cursor.rest.by_ref().map(|at| NodeId(at as u32)).find(fits),
            };
            self.run.spend(1 + cursor.rest.start - start)?;
            let Some(image) = image else {
                let Source::Screened(waiting @ NodeList { nodes: [_, ..], .. }) = cursor.source else {
                    return Ok(None);
                };
                *cursor = screen(self.run, &filter, waiting, &mut self.buffers[node])?;
                continue;
            };
            if is_plain {
                if self.run.passes_screen(node, image) {
                    return Ok(Some(image));
                }
            } else if self.run.admits(node, image)?
                && self.run.non_neighbor(node, image, 0..node, |image| inverse.get(image)).is_none()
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
    filter: &NodeFilter<'_>,
    mut waiting: NodeList<'a>,
    buffer: &mut Vec<NodeId>,
) -> Flow<Cursor<'a>> {
    const BATCH: usize = 128;
    const ROOTS: usize = 8;

    let listed = waiting.nodes.len();
    buffer.clear();
    while buffer.len() < ROOTS && !waiting.nodes.is_empty() {
        let batch;
        (batch, waiting) = waiting.split_at(waiting.nodes.len().min(BATCH));
        batch.select(filter.signature, buffer);
    }
    for &root in buffer.iter() {
        prefetch_around(&run.labels[root.index()], 1);
        prefetch_around(&filter.signatures[root.index()], 2);
    }
    for &root in buffer.iter() {
        prefetch_around(run.adjacency.neighbors(root).as_ptr(), 2);
    }
    run.spend(listed - waiting.nodes.len())?;
    Ok(Cursor { source: Source::Screened(waiting), rest: 0..buffer.len() })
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
