//! The index for patterns whose labels are sets: which graphs have each label, and each labelled edge.
//!
//! A host has, for each node and each edge of the pattern, one of the features that could be its image. So
//! the candidates are an intersection of unions. A formula adds the candidates of the patterns that it needs.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Block, Formula, LabelId, Monitor, Pattern};

use super::build::build_presence;
use super::candidates::mark;
use super::directory::Directory;
use super::key::Key;
use super::page::{Members, PostingList};
use super::{Candidates, Index, Page, Pruning};
use crate::alphabet::LabelSet;
use crate::{Alphabet, Error};

/// Costs in nanoseconds: verifying a packed host, and looking at one coordinate.
const VERIFY_STEPS: usize = 100;
const SCAN_STEPS: usize = 2;

/// From the highest bits: a node's label; for an edge, one more than the lesser label, and the edge's own.
fn key(node: LabelId, edge: Option<(LabelId, LabelId)>) -> Key {
    Key(u64::from(node.0) << 28
        | edge.map_or(0, |(other, label)| u64::from(other.0 + 1) << 4 | u64::from(label.0)))
}

fn parts(Key(key): Key) -> (LabelId, Option<(LabelId, LabelId)>) {
    let other = (key as u32 >> 4 & 0xff_ffff).checked_sub(1);
    (LabelId((key >> 28) as u32), other.map(|other| (LabelId(other), LabelId(key as u32 & 15))))
}

/// The pages of the index of some blocks that can be packed; read them as those of [`build_index`](crate::build_index).
pub fn build_set_index(blocks: &[Block], monitor: &Monitor) -> Result<Vec<Vec<u8>>, Error> {
    let graphs: Vec<_> = blocks.iter().flat_map(Block::views).collect();
    build_presence(&graphs, monitor, |graph, keys| {
        let labels = graph.node_labels();
        keys.extend(labels.iter().map(|&label| key(label, None)));
        keys.extend(graph.edges().map(|edge| {
            let (a, b) = (labels[edge.source.index()], labels[edge.target.index()]);
            key(a.max(b), Some((a.min(b), edge.label)))
        }));
    })
}

struct SetQuery<'a, 'p, E> {
    directory: Directory<'a, 'p, E>,
    alphabet: &'a Alphabet,
    pruning: Pruning,
}

impl Index {
    /// Narrows the candidates of an index from [`build_set_index`] for a pattern that is not induced.
    pub fn narrow<E: From<Error>>(
        &self,
        candidates: &mut Candidates,
        pattern: &Pattern,
        alphabet: &Alphabet,
        pruning: Pruning,
        page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<(), E> {
        let is_feature = matches!((pattern.nodes.len(), pattern.edges.len()), (1, 0) | (2, 1))
            && pattern.is_self_contained()
            && pattern.nodes.iter().all(|node| node.formula.is_none());
        let pruning = if is_feature { Pruning::Full } else { pruning };
        SetQuery { directory: Directory::new(self, page), alphabet, pruning }
            .pattern(pattern, &mut candidates.rows)?;
        candidates.exact = is_feature;
        Ok(())
    }
}

impl<E: From<Error>> SetQuery<'_, '_, E> {
    /// Whether so many steps could be repaid.
    fn affords(&self, rows: &FixedBitSet, steps: usize) -> bool {
        let left = rows.count_ones(..);
        left > 0 && (self.pruning == Pruning::Full || steps < left * VERIFY_STEPS)
    }

    fn pattern(&mut self, pattern: &Pattern, rows: &mut FixedBitSet) -> Result<(), E> {
        let Alphabet { nodes, edges, .. } = self.alphabet;
        let scan = SCAN_STEPS * self.directory.index.coordinate_count;
        if !self.affords(rows, scan) {
            return Ok(());
        }
        let accepts: Vec<_> = pattern.nodes.iter().map(|node| nodes.resolve(&node.label)).collect();
        let shares: Vec<_> = accepts.iter().map(|accepts| nodes.share(accepts)).collect();
        let mut links: Vec<_> =
            pattern.edges.iter().map(|it| ([it.source, it.target], edges.resolve(&it.label))).collect();
        links.sort_by_cached_key(|([a, b], _)| (shares[*a] * shares[*b]).to_bits());
        for lone in (0..accepts.len()).filter(|node| !links.iter().any(|link| link.0.contains(node))) {
            self.label(&accepts[lone], rows)?;
        }

        let mut asked = Vec::new();
        let mut wasted = 0;
        for ([a, b], label) in &links {
            let (a, b) = ((&accepts[*a]).min(&accepts[*b]), (&accepts[*a]).max(&accepts[*b]));
            if asked.contains(&(a, b, label)) {
                continue;
            } else if !self.affords(rows, scan + 8 * wasted) {
                break;
            }
            asked.push((a, b, label));
            let before = rows.count_ones(..);
            let lists = self.lists(&[a, b], |near, edge| {
                let fits = |(far, edge)| {
                    label.holds(edge) && (a.holds(near) && b.holds(far) || b.holds(near) && a.holds(far))
                };
                edge.is_some_and(fits)
            })?;
            wasted += scan + self.keep_any(&lists, rows)?;
            wasted = wasted.saturating_sub((before - rows.count_ones(..)) * VERIFY_STEPS);
        }
        pattern
            .nodes
            .iter()
            .filter_map(|node| node.formula.as_deref())
            .try_for_each(|formula| self.formula(formula, rows))
    }

    fn label(&mut self, accepts: &LabelSet, rows: &mut FixedBitSet) -> Result<(), E> {
        let lists = self.lists(&[accepts], |label, edge| edge.is_none() && accepts.holds(label))?;
        self.keep_any(&lists, rows).map(drop)
    }

    /// The posting lists of the features that are wanted, all of which start with a label of one of some sets.
    fn lists(
        &mut self,
        starts: &[&LabelSet],
        is_wanted: impl Fn(LabelId, Option<(LabelId, LabelId)>) -> bool,
    ) -> Result<Vec<PostingList>, E> {
        let (index, mut lists) = (self.directory.index, Vec::new());
        let last_label = self.alphabet.nodes.code_count() as u32;
        for number in self.directory.numbers() {
            let first = parts(index.fences[number]).0.0;
            let last =
                index.fences.get(number + 1).map_or(last_label, |&next| parts(next).0.0.min(last_label));
            if !(first..=last).any(|label| starts.iter().any(|set| set.holds(LabelId(label)))) {
                continue;
            }
            let page = self.directory.page(number)?;
            let (keys, mut position) = (page.keys()?, 0);
            let parts_of = |key: &[u8; 8]| parts(Key(u64::from_le_bytes(*key)));
            while let Some((label, _)) = keys.get(position).map(parts_of) {
                let length = keys[position..].iter().take_while(|key| parts_of(key).0 == label).count();
                if starts.iter().any(|set| set.holds(label)) {
                    for at in
                        (position..position + length).filter(|&at| is_wanted(label, parts_of(&keys[at]).1))
                    {
                        lists.push(page.coordinate(at, index.summary.rows)?.reaching(1));
                    }
                }
                position += length;
            }
        }
        Ok(lists)
    }

    fn formula(&mut self, formula: &Formula, rows: &mut FixedBitSet) -> Result<(), E> {
        match formula {
            Formula::Not(_) => Ok(()),
            Formula::Label(test) => self.label(&self.alphabet.nodes.resolve(test), rows),
            Formula::Rooted(pattern) => self.pattern(pattern, rows),
            Formula::All(parts) => parts.iter().try_for_each(|part| self.formula(part, rows)),
            Formula::Any(parts) => {
                let mut failing = rows.clone();
                for part in parts {
                    let mut passing = failing.clone();
                    self.formula(part, &mut passing)?;
                    failing.difference_with(&passing);
                }
                rows.difference_with(&failing);
                Ok(())
            }
        }
    }

    /// Keeps the rows that are in one of the posting lists, if that pays. Returns about how many steps it took.
    fn keep_any(&mut self, lists: &[PostingList], rows: &mut FixedBitSet) -> Result<usize, E> {
        let total = self.directory.index.summary.rows;
        let steps = lists.iter().map(|list| 20 + list.cardinality.min(total / 256)).sum::<usize>();
        // The share that would fail if features fell independently.
        let failing = lists.iter().map(|list| 1.0 - list.cardinality as f32 / total as f32).product::<f32>();
        if !self.affords(rows, (steps as f32 / (failing + 0.01)) as usize) {
            return Ok(0);
        }
        let mut union = vec![[0; 8]; total.div_ceil(64)];
        for list in lists {
            self.directory.with_members(list, |members| match members {
                Members::Bitmap(words) => {
                    union
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(words.as_flattened())
                        .for_each(|(all, byte)| *all |= byte);
                }
                Members::List(members) => mark(members, &mut union),
            })?;
        }
        let left: &mut [u64] = bytemuck::cast_slice_mut(rows.as_mut_slice());
        left.iter_mut().zip(union).for_each(|(left, word)| *left &= u64::from_le_bytes(word));
        Ok(steps)
    }
}
