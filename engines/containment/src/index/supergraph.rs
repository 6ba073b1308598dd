//! Supergraph search: the feature counts of a host from outside the segment, whose graphs are the patterns.

use hassedb_graph::{Graph, LabelId};

use super::coded::Coding;
use super::depths::STEPS;
use super::features::{FeatureCounter, Vector};
use super::key::{Detail, Families, MAX_DEPTH};
use crate::Alphabet;

/// The counts of a graph in a segment's codes, with trees of at most `deepest` edges, and the families in
/// which they are whole. A label that the segment lacks can only serve a wildcard, so it counts in unlabelled
/// features alone.
pub(crate) fn vector(
    host: &Graph,
    alphabet: &Alphabet,
    directed: bool,
    deepest: usize,
) -> (Vector, Families) {
    const TREES: Families = (2 << MAX_DEPTH) - 1;

    let mut vector = Vector::default();
    let mut counted = Families::MAX;
    let mut counter = FeatureCounter::default();
    let recode = |label: LabelId| alphabet.code(host.labels().text(label)?);
    for coding in Coding::all(alphabet, directed).chain([Coding::new(Detail::Unlabelled, alphabet, directed)])
    {
        counter.coded.load(host.view(), &coding, recode);
        let depth = counter.affordable_depth(STEPS).min(deepest);
        let whole = counter.count(&coding, depth, &mut vector, |key| key.has(coding.detail));
        // There are no unlabelled trees to miss.
        counted &= if coding.detail == Detail::Unlabelled { whole | TREES } else { whole };
    }
    (vector, counted)
}
