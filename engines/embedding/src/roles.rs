//! Tokens that mean the same in every graph, so that one model serves a collection. They are stored with models,
//! so their hashes never change.

use hassedb_graph::{GraphView, LabelId, Labels};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The most rounds of refinement.
pub const MAX_HOPS: usize = 8;

/// For each node, a token at each of some levels of detail.
#[derive(Clone, Debug)]
pub struct Roles(pub(crate) Vec<Vec<u64>>);

impl Roles {
    /// One level: a text for each node, such as its name.
    pub fn of_texts(texts: impl Iterator<Item = impl AsRef<str>>) -> Self {
        Self(vec![texts.map(|text| xxh3_64(text.as_ref().as_bytes())).collect()])
    }

    /// The label; the label and degree; then for each hop, the last token with those of the neighbours and the
    /// labels and directions of the edges to them (Weisfeiler and Leman). Without `labels`, all are alike.
    pub fn of_structure(view: GraphView<'_>, labels: Option<&Labels>, hops: usize) -> Self {
        let hash = |code: LabelId| {
            xxh3_64(labels.and_then(|labels| labels.text(code)).map_or(&[], |text| text.as_bytes()))
        };
        let plain: Vec<u64> = view.node_labels().iter().map(|&code| hash(code)).collect();
        let with_degree =
            view.nodes().map(|node| join(plain[node.index()], view.degree(node) as u64)).collect();
        let mut levels = vec![plain, with_degree];
        for _ in 0..hops {
            let last = &levels[levels.len() - 1];
            // A sum does not depend on the order of the neighbours.
            let mut around = vec![0_u64; last.len()];
            for edge in view.edges() {
                let (source, target) = (edge.source.index(), edge.target.index());
                let label = hash(edge.label);
                around[source] = around[source].wrapping_add(join(label, last[target]));
                around[target] =
                    around[target].wrapping_add(join(label ^ u64::from(view.is_directed()), last[source]));
            }
            levels.push(last.iter().zip(around).map(|(&own, around)| join(own, around)).collect());
        }
        Self(levels)
    }
}

fn join(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}
