//! Twins: nodes that can swap places while all others stay, such as the hydrogens of one carbon.
//!
//! A search loses nothing if it takes a node only after its earlier twin.

use crate::alphabet::{Kind, Label};

/// An edge as one of its ends sees it. A loop is one arc.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arc {
    pub target: u32,
    pub kind: Kind,
}

/// For each node, the twin that comes last before it. Rows are sorted. Some twins may be missed.
pub(crate) fn earlier_twins<'a>(labels: &[Label], row: impl Fn(u32) -> &'a [Arc]) -> Vec<Option<u32>> {
    let spread = |node: u32| (node + 1).wrapping_mul(0x9e37_79b9).rotate_left(15).wrapping_mul(0x85eb_ca6b);
    let are_twins = |a: u32, b: u32| {
        let to_others = |node| row(node).iter().filter(|arc| arc.target != a && arc.target != b);
        let kinds = |from, to| row(from).iter().filter(move |arc| arc.target == to).map(|arc| arc.kind);
        labels[a as usize] == labels[b as usize]
            && to_others(a).eq(to_others(b))
            && kinds(a, b).eq(kinds(b, a))
            && kinds(a, a).eq(kinds(b, b))
    };

    // Twins that are not joined have equal neighbours. Those that are have them once each counts itself.
    let (mut twins, mut latest) = (vec![None; labels.len()], vec![(0, 0); 4 * labels.len()]);
    for (node, &label) in (0..).zip(labels) {
        let mut meet = |key: u32| {
            let slot = (u64::from(key) * latest.len() as u64) >> 32;
            let (earlier_key, earlier) = std::mem::replace(&mut latest[slot as usize], (key, node));
            if earlier_key == key && earlier < node && are_twins(earlier, node) {
                twins[node as usize] = Some(earlier);
            }
        };
        let open = row(node).iter().fold(label, |sum, arc| sum.wrapping_add(spread(arc.target)));
        meet(open);
        if row(node).len() > 4 {
            meet(open.wrapping_add(spread(node)));
        }
    }
    twins
}
