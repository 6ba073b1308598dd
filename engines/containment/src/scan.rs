//! Verifies many rows together, each in the form in which its block is at hand.

use std::sync::Arc;

use hassedb_graph::Monitor;
use hassedb_graph::stored::PackedNode;

use crate::host::stored::{Gathered, PREPARING_EFFORT, Packed, UNPACKING_EFFORT};
use crate::verify::packed;
use crate::{Alphabet, Error, HostBlock, Matcher, Scratch};

/// With this many rows of a block or more, the processor foresees by itself what will be read.
const FEW_ROWS: usize = 32;

/// A block, its first row, and the positions of its rows among those that are asked about.
type BlockRows = (Arc<HostBlock>, usize, std::ops::Range<usize>);

impl Matcher {
    /// Whether a graph has an embedding, the caller's conditions aside, if its record quickly tells.
    #[inline]
    pub fn quick_check(
        &self,
        block: &HostBlock,
        position: usize,
        alphabet: &Alphabet,
        scratch: &mut Scratch,
    ) -> Option<bool> {
        self.decide_stored(block.packed(1)?, position, alphabet, scratch)
    }

    #[inline(always)]
    fn decide_stored(
        &self,
        source: Packed<'_>,
        position: usize,
        alphabet: &Alphabet,
        scratch: &mut Scratch,
    ) -> Option<bool> {
        let work = &mut scratch.0;
        if let (Packed::Records(stored), false) = (source, self.prefers_packed)
            && let Some(plan) = self.record_plan()
        {
            return plan.decide(
                &self.plan,
                stored.record(position)?,
                work.records.get_or_insert_default(),
                &mut work.bitsets,
            );
        }
        let room = work.packed.get_or_insert_with(|| Box::new([PackedNode::default(); _]));
        packed::decide(&self.plan, self.packed_plan(alphabet)?, source.nodes(position, room))
    }

    /// Keeps those of some ascending rows that have an embedding of a pattern with no conditions. `block_at` gives
    /// the block of a row, and the row's position in it.
    pub fn retain<E: From<Error>>(
        &self,
        rows: &mut Vec<u32>,
        block_at: impl Fn(usize) -> Result<(Arc<HostBlock>, usize), E>,
        alphabet: &Alphabet,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<(), E> {
        let (mut blocks, mut done) = (Vec::new(), 0);
        while let Some(&row) = rows.get(done) {
            let (block, position) = block_at(row as usize)?;
            let first = row as usize - position;
            let inside =
                rows[done..].iter().take_while(|&&row| (row as usize) < first + block.graph_count()).count();
            if inside == 0 {
                return Err(Error::Damaged("a block has too few graphs").into());
            }
            blocks.push((block, first, done..done + inside));
            done += inside;
        }
        let mut found = self.decide_rows(rows, &blocks, alphabet, scratch, monitor)?.into_iter();
        rows.retain(|_| found.next() == Some(true));
        Ok(())
    }

    fn decide_rows(
        &self,
        rows: &[u32],
        blocks: &[BlockRows],
        alphabet: &Alphabet,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<Vec<bool>, Error> {
        let mut sources = Vec::with_capacity(blocks.len());
        for (block, first, inside) in blocks {
            let source = self.packed_source(block, inside.len(), alphabet)?;
            if let Some(nodes) = source.filter(|_| inside.len() < FEW_ROWS) {
                rows[inside.clone()].iter().for_each(|&row| nodes.prefetch(row as usize - first));
            }
            sources.push(source);
        }

        // The graphs that packed nodes do not settle, each after its position in `rows`.
        let (mut prepared_at, mut hosts) = (Vec::new(), Vec::new());
        let (mut gathered_at, mut gathered) = (Vec::new(), Gathered::default());
        let (mut found, mut open) = (vec![false; rows.len()], Vec::new());
        for ((block, first, inside), source) in blocks.iter().zip(sources) {
            let position = |at: usize| rows[at] as usize - first;
            open.clear();
            if let Some(source) = source {
                for at in inside.clone() {
                    match self.decide_stored(source, position(at), alphabet, scratch) {
                        Some(is_found) => found[at] = is_found,
                        None => open.push(at),
                    }
                }
            } else {
                open.extend(inside.clone());
            }
            if open.is_empty() {
                continue;
            }
            if let Some(prepared) = block.prepared(PREPARING_EFFORT * open.len(), alphabet)? {
                hosts.extend(open.iter().map(|&at| prepared.get(position(at))));
                prepared_at.extend_from_slice(&open);
            } else {
                open.iter().try_for_each(|&at| gathered.push(block, position(at)))?;
                gathered_at.extend_from_slice(&open);
            }
        }

        let gathered = (!gathered_at.is_empty()).then(|| gathered.prepare(alphabet));
        hosts
            .extend(gathered.iter().flat_map(|own| (0..gathered_at.len()).map(|position| own.get(position))));
        let mut verdicts = vec![false; hosts.len()];
        self.contains_each(&hosts, &mut verdicts, scratch, monitor)?;
        for (&at, verdict) in prepared_at.iter().chain(&gathered_at).zip(verdicts) {
            found[at] = verdict;
        }
        Ok(found)
    }

    /// What to search, if so many graphs of a block are best searched without preparing them.
    fn packed_source<'b>(
        &self,
        block: &'b HostBlock,
        graphs: usize,
        alphabet: &Alphabet,
    ) -> Result<Option<Packed<'b>>, Error> {
        if !self.prefers_packed && block.prepared(UNPACKING_EFFORT * graphs, alphabet)?.is_some() {
            return Ok(None);
        }
        Ok(block.packed(graphs))
    }
}
