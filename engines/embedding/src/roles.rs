//! Tokens that mean the same in every graph, so that one model serves a collection. They are stored with models,
//! so their hashes never change.

use hassedb_graph::{GraphView, Interrupted, LabelId, Labels, Monitor, Pulse};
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
        let plain = label_tokens(view, labels);
        let with_degree =
            view.nodes().map(|node| join(plain[node.index()], view.degree(node) as u64)).collect();
        let mut levels = vec![plain, with_degree];
        for _ in 0..hops {
            levels.push(refined(view, labels, &levels[levels.len() - 1]));
        }
        Self(levels)
    }
}

/// How many nodes have each colour after 0 to `hops` rounds of refinement, with the colours hashed to `dimensions` places.
/// The dot product of two such vectors is the Weisfeiler-Leman subtree kernel (Shervashidze et al.), but for collisions.
pub fn colour_counts(
    view: GraphView<'_>,
    labels: Option<&Labels>,
    hops: usize,
    dimensions: usize,
    monitor: &Monitor,
) -> Result<Vec<f64>, Interrupted> {
    let (mut counts, mut colours) = (vec![0.0; dimensions], label_tokens(view, labels));
    let mut pulse = Pulse::new(monitor);
    for round in 0..=hops {
        if round > 0 {
            pulse.step(view.node_count() + view.edge_count())?;
            colours = refined(view, labels, &colours);
        }
        colours.iter().for_each(|colour| counts[(colour % dimensions as u64) as usize] += 1.0);
    }
    Ok(counts)
}

fn label_token(labels: Option<&Labels>, code: LabelId) -> u64 {
    xxh3_64(labels.and_then(|labels| labels.text(code)).map_or(&[], |text| text.as_bytes()))
}

fn label_tokens(view: GraphView<'_>, labels: Option<&Labels>) -> Vec<u64> {
    view.node_labels().iter().map(|&code| label_token(labels, code)).collect()
}

/// Each node's token, joined with those of its neighbours and of the edges to them.
fn refined(view: GraphView<'_>, labels: Option<&Labels>, tokens: &[u64]) -> Vec<u64> {
    // A sum does not depend on the order of the neighbours.
    let mut around = vec![0_u64; tokens.len()];
    for edge in view.edges() {
        let (source, target) = (edge.source.index(), edge.target.index());
        let label = label_token(labels, edge.label);
        around[source] = around[source].wrapping_add(join(label, tokens[target]));
        around[target] =
            around[target].wrapping_add(join(label ^ u64::from(view.is_directed()), tokens[source]));
    }
    tokens.iter().zip(around).map(|(&own, around)| join(own, around)).collect()
}

fn join(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}
