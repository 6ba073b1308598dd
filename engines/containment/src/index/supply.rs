//! What a graph from outside a segment supplies to the segment's graphs, when those are the patterns.

use hassedb_graph::{Graph, LabelId};

use super::depths::STEPS;
use super::features::{Embedder, Vector};
use super::key::{Detail, Families, MAX_DEPTH};
use super::outline::Coding;
use crate::Alphabet;

/// The counts of a graph in a segment's codes, with trees of at most `deepest` edges, and the families in
/// which they are whole. A label that the segment lacks can only serve a wildcard, so it counts in bare
/// features alone.
pub(crate) fn vector(
    host: &Graph,
    alphabet: &Alphabet,
    directed: bool,
    deepest: usize,
) -> (Vector, Families) {
    const TREES: Families = (2 << MAX_DEPTH) - 1;

    let (mut vector, mut counted) = (Vector::default(), Families::MAX);
    let mut embedder = Embedder::default();
    let recode = |label: LabelId| alphabet.code(host.labels().text(label)?);
    for coding in Coding::all(alphabet, directed).chain([Coding::new(Detail::Bare, alphabet, directed)]) {
        embedder.outline.trace(host.view(), &coding, recode);
        let depth = embedder.affordable_depth(STEPS).min(deepest);
        let whole = embedder.count(&coding, depth, &mut vector, |key| key.has(coding.detail));
        // There are no bare trees to miss.
        counted &= if coding.detail == Detail::Bare { whole | TREES } else { whole };
    }
    (vector, counted)
}
