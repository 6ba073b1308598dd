//! The index for edit distance: each graph's [`Sketch`], in order of size.
//!
//! Page 0 has the buckets of the labels, and each size with the number of graphs that have it. Each other page has the
//! sketches of [`PAGE_GRAPHS`] graphs, and then their rows. A search reads only the sizes that are near its own.

use hassedb_graph::varint;
use hassedb_similarity::{Buckets, Sketch};

use super::{EDIT_DISTANCE, edited_graph};
use crate::extend::{
    Argument, Content, Deriver, Index, Predicate, PredicateKind, RowSet, Selection, StoredIndex, Subject,
    Term,
};
use crate::{Error, ErrorKind, LabelId, Monitor, Result};

const PAGE_GRAPHS: usize = 4096;
/// A segment with fewer graphs is read sooner than an index.
const LEAST_GRAPHS: u64 = 64;

pub(super) struct Sketches;

struct Header {
    buckets: Buckets,
    /// The nodes and edges of each size, in order, with where its graphs lie among all.
    sizes: Vec<([i64; 2], std::ops::Range<usize>)>,
}

struct Page {
    sketches: Vec<Sketch>,
    rows: Vec<u32>,
}

fn damaged() -> Error {
    Error::new(ErrorKind::Damaged, "the sketches of a segment are damaged")
}

impl Header {
    fn decode(mut bytes: &[u8]) -> Result<Self> {
        let codes = varint::take(&mut bytes).ok_or_else(damaged)? as usize;
        let buckets =
            Buckets(bytes.split_off(..codes.saturating_mul(2)).ok_or_else(damaged)?.as_chunks().0.to_vec());
        let (mut sizes, mut end) = (Vec::new(), 0);
        while !bytes.is_empty() {
            let mut number =
                || varint::take(&mut bytes).and_then(|number| u32::try_from(number).ok()).ok_or_else(damaged);
            let (size, start) = ([number()?.into(), number()?.into()], end);
            end += number()? as usize;
            sizes.push((size, start..end));
        }
        Ok(Self { buckets, sizes })
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.buckets.0) + size_of_val(&*self.sizes)
    }
}

impl Page {
    fn decode(bytes: &[u8]) -> Result<Self> {
        let (sketches, rows) = bytes.split_at(bytes.len() / (size_of::<Sketch>() + 4) * size_of::<Sketch>());
        let sketches = sketches.chunks(size_of::<Sketch>()).map(bytemuck::pod_read_unaligned).collect();
        Ok(Self { sketches, rows: rows.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect() })
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.sketches) + size_of_val(&*self.rows)
    }
}

impl Deriver for Sketches {
    fn kind(&self) -> &'static str {
        "sketch"
    }

    fn version(&self) -> u32 {
        1
    }

    fn is_automatic(&self) -> bool {
        true
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        if content.graph_count() < LEAST_GRAPHS {
            return Ok(Vec::new());
        }
        let (buckets, mut sketches, mut order) = (Buckets::new(content.census), Vec::new(), Vec::new());
        for block in content.blocks {
            monitor.check()?;
            for view in block.views() {
                order.push((
                    (view.node_count() as u64) << 32 | view.edge_count() as u64,
                    sketches.len() as u32,
                ));
                sketches.push(Sketch::new(view, &buckets, Some));
            }
        }
        order.sort_unstable();

        let mut header = Vec::new();
        varint::put(&mut header, buckets.0.len() as u64);
        header.extend(buckets.0.as_flattened());
        for equals in order.chunk_by(|a, b| a.0 == b.0) {
            for number in [equals[0].0 >> 32, equals[0].0 & u64::from(u32::MAX), equals.len() as u64] {
                varint::put(&mut header, number);
            }
        }
        let page = |graphs: &[(u64, u32)]| {
            let own: Vec<_> = graphs.iter().map(|&(_, row)| sketches[row as usize]).collect();
            let rows: Vec<_> = graphs.iter().map(|(_, row)| row.to_le_bytes()).collect();
            [bytemuck::cast_slice(&own), rows.as_flattened()].concat()
        };
        Ok([header].into_iter().chain(order.chunks(PAGE_GRAPHS).map(page)).collect())
    }
}

impl Index for Sketches {
    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        matches!(kind, PredicateKind::Range(subject) | PredicateKind::Equality(subject) if subject == Subject::Function(EDIT_DISTANCE))
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Compare(Term::Call(_, operands), test) = predicate else {
            return Ok(Selection::Declined);
        };
        let limit = test.counts().map(|counts| *counts.end() as i64).filter(|&limit| limit < u32::MAX.into());
        let (Some(graph), Some(limit)) = (edited_graph(operands, index.member, index.context), limit) else {
            return Ok(Selection::Declined);
        };
        let header = index.pages.get(0, Header::heap_size, Header::decode)?;
        let (labels, stored_labels) = (graph.labels()?, index.member.labels()?);
        let code = |label: LabelId| labels.text(label).map_or(Some(label), |text| stored_labels.code(text));
        let (sketch, [nodes, edges]) = graph.with_view(|view| {
            (Sketch::new(view, &header.buckets, code), [view.node_count() as i64, view.edge_count() as i64])
        })?;

        let mut near = Vec::new();
        let first = header.sizes.partition_point(|(size, _)| size[0] < nodes - limit);
        for (size, graphs) in header.sizes[first..].iter().take_while(|(size, _)| size[0] <= nodes + limit) {
            let more = [size[0] - nodes, size[1] - edges];
            if more[0].abs() + more[1].abs() > limit {
                continue;
            }
            for number in graphs.start / PAGE_GRAPHS..graphs.end.div_ceil(PAGE_GRAPHS) {
                let (page, before) =
                    (index.pages.get(1 + number, Page::heap_size, Page::decode)?, number * PAGE_GRAPHS);
                let inside = page
                    .sketches
                    .iter()
                    .zip(&page.rows)
                    .take(graphs.end - before)
                    .skip(graphs.start.saturating_sub(before));
                near.extend(
                    inside.filter(|(other, _)| sketch.least_edits(other, more) <= limit).map(|(_, &row)| row),
                );
            }
        }
        near.sort_unstable();
        if near.last().is_some_and(|&row| row as usize >= index.segment.row_count()) {
            return Err(damaged());
        }
        rows.keep_listed(near);
        Ok(Selection::Superset)
    }
}
