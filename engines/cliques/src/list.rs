//! Lists the cliques of one size, in degeneracy order with bitsets.
//!
//! With degeneracy d, cliques of k nodes take O(m d^(k-2)) time at worst, and no memory beyond the graph's.

use hassedb_graph::{Interrupted, Monitor, Pulse, SimpleGraph};

use crate::bits;
use crate::neighborhood::Neighborhood;
use crate::orientation::Orientation;

/// Passes `visit` each clique of `size` nodes once, its nodes in order.
pub fn for_each_clique<E: From<Interrupted>>(
    graph: &SimpleGraph,
    size: usize,
    monitor: &Monitor,
    mut visit: impl FnMut(&[u32]) -> Result<(), E>,
) -> Result<(), E> {
    match size {
        0 => return Ok(()),
        1 => return (0..graph.node_count() as u32).try_for_each(|node| visit(&[node])),
        _ => {}
    }
    let orientation = Orientation::new(graph);
    let mut neighborhood = Neighborhood::new(graph.node_count());
    let mut stack = Vec::new();
    let mut pulse = Pulse::new(monitor);
    let mut clique = Vec::new();
    for (root, nodes) in orientation.roots().filter(|(_, nodes)| nodes.len() >= size - 1) {
        neighborhood.load(&orientation, nodes);
        neighborhood.start(&mut stack, nodes.len(), size);
        clique.resize(size, root);
        let mut lister =
            CliqueLister { neighborhood: &neighborhood, root, nodes, clique: &mut clique, pulse: &mut pulse };
        lister.extend(0, &mut stack, &mut visit)?;
    }
    Ok(())
}

/// The search below one root.
struct CliqueLister<'a, 'm> {
    neighborhood: &'a Neighborhood,
    root: u32,
    nodes: &'a [u32],
    clique: &'a mut [u32],
    pulse: &'a mut Pulse<'m>,
}

impl CliqueLister<'_, '_> {
    /// Completes a clique that has `chosen` nodes beside the root, from the first set on the stack.
    fn extend<E: From<Interrupted>>(
        &mut self,
        chosen: usize,
        stack: &mut [u64],
        visit: &mut impl FnMut(&[u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (candidates, deeper) = stack.split_at_mut(self.neighborhood.width);
        let missing = self.clique.len() - 1 - chosen;
        let mut left = bits::count(candidates);
        self.pulse.step(left + 1)?;
        // The larger of the root and the last node chosen, which smaller nodes push along.
        let carried = if chosen == 0 { self.root } else { self.clique[chosen] };
        for index in 0..candidates.len() {
            for position in bits::in_word(index, candidates[index]) {
                if left < missing {
                    return Ok(());
                }
                left -= 1;
                let node = self.nodes[position];
                (self.clique[chosen], self.clique[chosen + 1]) = (node.min(carried), node.max(carried));
                if missing == 1 {
                    visit(self.clique)?;
                } else {
                    bits::remove(candidates, position);
                    bits::intersect(deeper, candidates, self.neighborhood.row(position));
                    self.extend(chosen + 1, deeper, visit)?;
                }
            }
        }
        Ok(())
    }
}
