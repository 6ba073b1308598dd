//! Builds a segment's index: counts every graph's features, then turns the counts into posting lists.

use std::sync::Arc;

use hassedb_graph::{Block, Census, GraphView, LabelId, Monitor};
use rayon::prelude::*;

use super::candidates::retain;
use super::coded::Coding;
use super::counts::Counts;
use super::depths::{self, size_of_graph};
use super::header::{MAX_ROWS, Summary};
use super::key::{Families, Key};
use super::page::PageWriter;
use crate::{Alphabet, Error};

/// Fewer graphs are searched as quickly as an index is read.
const MIN_ROWS: usize = 8;
/// The fewest nodes and edges that are worth a thread of their own.
const MIN_SHARE: usize = 1 << 16;
/// A posting list is stored only if it has at most this share of the graphs of the one below.
const MAX_OVERLAP: f32 = 0.75;

/// The pages of the index of a segment, whose graphs are those of `blocks` in order. Page 0 is read by
/// [`Index::decode`](crate::Index::decode), the others by [`Page::decode`](crate::Page::decode). There are
/// none where an index cannot pay. The bytes do not depend on the number of threads.
pub fn build_index(blocks: &[Arc<Block>], census: &Census, monitor: &Monitor) -> Result<Vec<Vec<u8>>, Error> {
    let graphs: Vec<_> = blocks.iter().flat_map(|block| block.views()).collect();
    if graphs.len() > MAX_ROWS {
        return Err(Error::TooLarge(format!("an index holds at most {MAX_ROWS} graphs")));
    }
    if graphs.len() < MIN_ROWS {
        monitor.advance(graphs.len() as u64);
        return Ok(Vec::new());
    }
    let alphabet = Alphabet::new(census);
    let codings: Vec<_> = Coding::all(&alphabet, graphs[0].is_directed()).collect();
    let depths = depths::choose(&graphs, &codings);

    let size: usize = graphs.iter().map(size_of_graph).sum();
    let share = graphs.len().div_ceil((size / MIN_SHARE).clamp(1, rayon::current_num_threads()));
    let tally = |(part, graphs): (usize, &[GraphView<'_>])| {
        Counts::of(graphs, part * share, &depths[part * share..], &codings, monitor)
    };
    let parts: Vec<_> = if share == graphs.len() {
        vec![tally((0, &graphs))?]
    } else {
        graphs.par_chunks(share).enumerate().map(tally).collect::<Result<_, _>>()?
    };
    let counted: Vec<_> = parts.iter().flat_map(|part| &part.counted).copied().collect();
    write(&summarise(&graphs, &counted, size, census), &parts, monitor)
}

/// The pages of an index that tells only which graphs have each of the keys that `list` gives.
pub(super) fn build_presence(
    graphs: &[GraphView<'_>],
    monitor: &Monitor,
    list: impl Fn(GraphView<'_>, &mut Vec<Key>),
) -> Result<Vec<Vec<u8>>, Error> {
    if !(MIN_ROWS..=MAX_ROWS).contains(&graphs.len()) {
        return Ok(Vec::new());
    }
    let mut counts = Counts::default();
    for (row, &graph) in graphs.iter().enumerate() {
        list(graph, &mut counts.keys);
        counts.post(row, |_| 1);
    }
    write(&Summary { rows: graphs.len(), ..Summary::default() }, &[counts], monitor)
}

fn summarise(graphs: &[GraphView<'_>], counted: &[Families], size: usize, census: &Census) -> Summary {
    let bitmap = |is_member: &dyn Fn(usize) -> bool| {
        let mut words = Vec::new();
        for row in (0..graphs.len()).filter(|&row| is_member(row)) {
            words.resize(graphs.len().div_ceil(64), 0);
            words[row / 64] |= 1 << (row % 64);
        }
        words
    };
    let wild_node = |row: usize| census.nodes[0] > 0 && graphs[row].node_labels().contains(&LabelId::NONE);
    let wild_edge =
        |row: usize| census.edges[0] > 0 && graphs[row].edges().any(|edge| edge.label == LabelId::NONE);
    Summary {
        rows: graphs.len(),
        directed: graphs[0].is_directed(),
        graph_size: size / graphs.len(),
        uncounted: std::array::from_fn(|family| bitmap(&|row| counted[row] >> family & 1 == 0)),
        with_wildcards: [bitmap(&wild_node), bitmap(&|row| wild_node(row) || wild_edge(row))],
    }
}

fn write(summary: &Summary, parts: &[Counts], monitor: &Monitor) -> Result<Vec<Vec<u8>>, Error> {
    const POLL_KEYS: usize = 256;

    let mut pieces: Vec<_> = parts.iter().flat_map(Counts::lists).collect();
    pieces.sort_unstable_by_key(|&(key, postings)| (key, postings[0]));
    let coordinates: Vec<_> = pieces.chunk_by(|a, b| a.0 == b.0).collect();

    let (mut writer, mut postings) = (PageWriter::new(summary.rows), Vec::new());
    for (position, pieces) in coordinates.iter().enumerate() {
        if position % POLL_KEYS == 0 {
            monitor.check()?;
        }
        writer.add_key(pieces[0].0);
        pieces.iter().for_each(|piece| postings.extend_from_slice(piece.1));
        let max_bucket = postings.iter().map(|&posting| posting as u8).max().unwrap_or(0);
        let mut below = f32::INFINITY;
        for bucket in 1..=max_bucket {
            if postings.len() as f32 <= MAX_OVERLAP * below {
                below = postings.len() as f32;
                writer.add_list(bucket, max_bucket, postings.iter().map(|posting| (posting >> 8) as u16));
            }
            retain(&mut postings, |posting| posting as u8 > bucket);
        }
    }
    writer.close_page();
    let header = summary.write(coordinates.len(), &writer.fences);
    Ok(std::iter::once(header).chain(writer.directory).chain(writer.long_lists).collect())
}
