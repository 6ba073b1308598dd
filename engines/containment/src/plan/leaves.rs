//! A pattern's leaves, sorted so that their images can be counted without being listed.

use super::Plan;

/// The most partial choices that are kept while the images of one group are counted.
const MAX_STATES: usize = 1 << 10;

/// Leaves with the same parent and the same tests, in order.
#[derive(Debug)]
pub(crate) struct Twins(pub Vec<usize>);

impl Twins {
    /// Every leaf, by label test.
    pub fn of(plan: &Plan) -> Vec<Self> {
        let key = |&leaf: &usize| {
            let edge = plan
                .neighbors(leaf)
                .first()
                .map(|neighbor| &plan.edges[plan.links[neighbor.link].edges.start]);
            (&plan.nodes[leaf].accepts, edge.map(|edge| (edge.ends[0], &edge.accepts, edge.direction)))
        };
        let mut leaves: Vec<_> = (plan.core..plan.nodes.len()).collect();
        leaves.sort_by_key(key);
        leaves.chunk_by(|a, b| key(a) == key(b)).map(|twins| Self(twins.to_vec())).collect()
    }
}

/// Groups of twins. Leaves of different groups never want the same host node.
#[derive(Debug)]
pub(crate) struct Leaves {
    pub groups: Vec<Vec<Twins>>,
}

impl Leaves {
    /// `None` if there are no leaves, or if they are better placed one by one.
    pub fn new(plan: &Plan, all: Vec<Twins>) -> Option<Self> {
        let label = |twins: &Twins| plan.nodes[twins.0[0]].accepts.one();
        let by_label = all.iter().all(|twins| label(twins).is_some());
        let mut groups: Vec<Vec<Twins>> = Vec::new();
        for twins in all {
            match groups.last_mut() {
                Some(group) if !by_label || label(&group[0]) == label(&twins) => group.push(twins),
                _ => groups.push(vec![twins]),
            }
        }
        let countable = groups.iter().all(|group| group.len() == 1 || states(group) <= MAX_STATES);
        (countable && !groups.is_empty() && !plan.semantics.induced).then_some(Self { groups })
    }
}

/// In how many ways it can be said how many leaves of each set of twins are served.
pub(crate) fn states(group: &[Twins]) -> usize {
    group.iter().fold(1, |states, twins| states.saturating_mul(twins.0.len() + 1))
}
