//! A plan, flattened for hosts that are held as bitsets.

use super::Plan;
use crate::Alphabet;
use crate::host::bitsets::{DISTINCT_LABELS, LABEL_PLANES, label_planes};

/// How to find the images of one node.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BitsetStep {
    /// Planes that hold every image. Their number is fixed so that reading them takes no branch.
    pub planes: [u8; 4],
    /// An earlier neighbour, or the node itself if it has none.
    pub parent: u8,
    /// Whether the node has any number of earlier neighbours but one.
    pub irregular: bool,
}

#[derive(Debug)]
pub(crate) struct BitsetPlan {
    /// By node.
    pub steps: Vec<BitsetStep>,
    /// The planes that did not fit their step, each after its node.
    pub further_planes: Vec<(u8, u8)>,
    /// Whether, in a simple host, bitsets alone decide what is an embedding.
    pub suffice: bool,
}

impl BitsetPlan {
    /// `None` if the pattern is too large.
    pub fn new(plan: &Plan, alphabet: &Alphabet) -> Option<Self> {
        if plan.nodes.len() > usize::from(u8::MAX) {
            return None;
        }
        let mut further_planes = Vec::new();
        let mut steps = Vec::with_capacity(plan.nodes.len());
        let mut suffice = !plan.asks_caller;
        for (position, node) in plan.nodes.iter().enumerate() {
            let rank = node.accepts.one().and_then(|label| alphabet.nodes.rank(label));
            let mut wanted = u64::from(alphabet.layout.peaks(node.signature as u32)) << LABEL_PLANES;
            wanted |= rank.map_or(0, label_planes);
            let mut planes = std::iter::from_fn(|| {
                let plane = (wanted != 0).then(|| wanted.trailing_zeros() as u8);
                wanted &= wanted.wrapping_sub(1);
                plane
            });
            let mut earlier = plan.earlier_neighbors(position).iter().filter(|neighbor| neighbor.adjacent);
            let parent = earlier.next().map(|neighbor| neighbor.other);
            steps.push(BitsetStep {
                planes: std::array::from_fn(|_| planes.next().unwrap_or(0)),
                parent: parent.unwrap_or(position) as u8,
                irregular: parent.is_none() || earlier.next().is_some(),
            });
            further_planes.extend(planes.map(|plane| (position as u8, plane)));

            let told_apart = |rank| {
                label_planes(rank).is_power_of_two() || alphabet.nodes.ranking.len() <= DISTINCT_LABELS
            };
            suffice &= node.is_plain && rank.is_none_or(told_apart);
        }
        Some(Self { steps, further_planes, suffice })
    }
}
