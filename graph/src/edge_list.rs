//! The edges of a graph under construction, in order of addition, and the ways to sort them.

use std::ops::{Index, IndexMut};

use crate::{Block, Edge, LabelId, NodeId};

/// A long list grows in pieces: one that doubled would need three times its size while it moved.
const PIECE: usize = if cfg!(test) { 1 << 6 } else { 1 << 20 };

#[derive(Clone, Debug, Default)]
pub(crate) struct EdgeList {
    full: Vec<Vec<Edge>>,
    open: Vec<Edge>,
    /// A bit for each edge: whether it was listed from its larger end, and so was turned round.
    reversed: Vec<u64>,
}

impl Index<usize> for EdgeList {
    type Output = Edge;

    fn index(&self, at: usize) -> &Edge {
        self.full
            .get(at / PIECE)
            .map_or_else(|| &self.open[at - self.full.len() * PIECE], |full| &full[at % PIECE])
    }
}

impl IndexMut<usize> for EdgeList {
    fn index_mut(&mut self, at: usize) -> &mut Edge {
        match at.checked_sub(self.full.len() * PIECE) {
            Some(at) => &mut self.open[at],
            None => &mut self.full[at / PIECE][at % PIECE],
        }
    }
}

impl EdgeList {
    #[inline]
    pub fn len(&self) -> usize {
        self.full.len() * PIECE + self.open.len()
    }

    #[inline]
    pub fn push(&mut self, edge: Edge, is_reversed: bool) {
        let listing = self.len();
        if listing.is_multiple_of(64) {
            self.reversed.push(0);
        }
        self.reversed[listing / 64] |= u64::from(is_reversed) << (listing % 64);
        if self.open.len() == PIECE {
            self.full.push(std::mem::replace(&mut self.open, Vec::with_capacity(PIECE)));
        }
        self.open.push(edge);
    }

    pub fn edge(&self, listing: u32) -> Edge {
        self[listing as usize]
    }

    pub fn is_reversed(&self, listing: u32) -> bool {
        self.reversed[listing as usize / 64] >> (listing % 64) & 1 == 1
    }

    pub fn iter(&self) -> impl Iterator<Item = &Edge> {
        self.full.iter().flatten().chain(&self.open)
    }

    /// An item for each edge, grouped by source, and where each source's group ends.
    fn by_source<T: Copy + Default>(
        &self,
        nodes: usize,
        item: impl Fn(u32, &Edge) -> T,
    ) -> (Vec<T>, Vec<u32>) {
        // Each source's slot holds its count, then its start, and ends up at its end.
        let mut cursors = vec![0_u32; nodes];
        self.iter().for_each(|edge| cursors[edge.source.index()] += 1);
        let mut total = 0;
        cursors.iter_mut().for_each(|cursor| (*cursor, total) = (total, total + *cursor));
        let mut items = vec![T::default(); self.len()];
        self.iter().enumerate().for_each(|(listing, edge)| {
            let cursor = &mut cursors[edge.source.index()];
            items[*cursor as usize] = item(listing as u32, edge);
            *cursor += 1;
        });
        (items, cursors)
    }

    /// The numbers of the edges in sorted order, repeats in the order of their addition.
    pub fn sorted_listings(&self, nodes: usize) -> Vec<u32> {
        let (mut order, ends) = self.by_source(nodes, |listing, _| listing);
        let (mut start, mut keyed) = (0, Vec::new());
        for end in ends {
            let row = &mut order[start..end as usize];
            keyed.extend(row.iter().map(|&listing| (self[listing as usize], listing)));
            keyed.sort_unstable();
            row.iter_mut().zip(keyed.drain(..)).for_each(|(slot, (_, listing))| *slot = listing);
            start = end as usize;
        }
        order
    }

    /// Adds the graph of these nodes and edges to a block. If it `merges`, repeated edges become one.
    pub fn into_block(self, node_labels: &[LabelId], merges: bool, block: &mut Block) {
        const FEW: usize = 64;

        let key = |edge: &Edge| (u64::from(edge.source.0) << 32 | u64::from(edge.target.0), edge.label);
        let is_ready = self.full.is_empty() && self.open.is_sorted_by_key(key);
        if !is_ready && self.len() >= FEW && self.iter().all(|edge| edge.label == LabelId::NONE) {
            return self.deal_into(node_labels, merges, block);
        }
        let (length, Self { full, open: mut edges, .. }) = (self.len(), self);
        edges.reserve_exact(length - edges.len());
        full.into_iter().for_each(|piece| edges.extend(piece));
        if !is_ready {
            edges.sort_unstable_by_key(key);
        }
        if merges {
            edges.dedup();
        }
        block.push(node_labels, &edges);
    }

    /// Sorts unlabelled edges by dealing their targets out to their sources.
    fn deal_into(self, node_labels: &[LabelId], merges: bool, block: &mut Block) {
        let (mut targets, mut ends) = self.by_source(node_labels.len(), |_, edge| edge.target);
        drop(self);
        let (mut start, mut kept) = (0, 0);
        for end in &mut ends {
            targets[start..*end as usize].sort_unstable();
            let first = kept;
            for at in start..*end as usize {
                targets[kept] = targets[at];
                kept += usize::from(!merges || kept == first || targets[kept - 1] != targets[kept]);
            }
            (start, *end) = (*end as usize, kept as u32);
        }
        let edges_from = |source: usize| {
            let row = &targets
                [source.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[source] as usize];
            row.iter().map(move |&target| Edge {
                source: NodeId(source as u32),
                target,
                label: LabelId::NONE,
            })
        };
        block.push_from(node_labels, (0..ends.len()).flat_map(edges_from));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn long_lists_sort_as_a_set_does() {
        for (count, labels) in [(5, 1), (64, 1), (65, 3), (500, 1), (500, 3)] {
            let (mut list, mut set, mut block) = (EdgeList::default(), BTreeSet::new(), Block::new(true));
            for at in 0..count {
                let [source, target] = [at * at % 13, at * 7 % 11].map(NodeId);
                list.push(Edge { source, target, label: LabelId::NONE }, false);
                list[at as usize].label = LabelId(at % labels);
                set.insert(Edge { source, target, label: LabelId(at % labels) });
            }
            assert!(list.sorted_listings(13).is_sorted_by_key(|&at| (list[at as usize], at)));
            list.into_block(&[LabelId::NONE; 13], true, &mut block);
            assert!(block.view(0).edges().eq(set));
        }
    }
}
