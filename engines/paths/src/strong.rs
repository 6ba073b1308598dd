//! Strong components in linear time, by Tarjan's algorithm with one number for each node, as Pearce has it.

use hassedb_graph::{Interrupted, Monitor, NodeId, Pulse};

/// The sets of nodes that all reach one another.
#[derive(Debug)]
pub struct StrongComponents {
    /// While a node is open, the least number of an open node that it is known to reach, counted from 1. After that,
    /// its component, counted down from `u32::MAX`: so no edge leads to a lower one.
    numbers: Vec<u32>,
}

/// A node on the path of the depth-first search.
struct Visit<'a> {
    node: NodeId,
    number: u32,
    rest: std::slice::Iter<'a, NodeId>,
}

impl StrongComponents {
    /// Those of a graph in which `successors` lists the ends of a node's arcs.
    pub fn new<'a>(
        node_count: usize,
        successors: impl Fn(NodeId) -> &'a [NodeId],
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let mut numbers = vec![0_u32; node_count];
        let (mut path, mut waiting) = (Vec::<Visit<'a>>::new(), Vec::<NodeId>::new());
        let (mut count, mut component, mut pulse) = (0, u32::MAX, Pulse::new(monitor));
        for root in (0..node_count as u32).map(NodeId) {
            let mut unseen = Some(root).filter(|root| numbers[root.index()] == 0);
            loop {
                if let Some(node) = unseen.take() {
                    count += 1;
                    numbers[node.index()] = count;
                    pulse.step(1 + successors(node).len())?;
                    path.push(Visit { node, number: count, rest: successors(node).iter() });
                }
                let Some(Visit { node, number, rest }) = path.last_mut() else { break };
                let (node, number, mut least) = (*node, *number, numbers[node.index()]);
                for &next in rest {
                    if numbers[next.index()] == 0 {
                        unseen = Some(next);
                        break;
                    }
                    least = least.min(numbers[next.index()]);
                }
                numbers[node.index()] = least;
                if unseen.is_some() {
                    continue;
                }

                path.pop();
                waiting.push(node);
                if least == number {
                    while let Some(member) = waiting.pop_if(|member| numbers[member.index()] >= number) {
                        numbers[member.index()] = component;
                    }
                    component -= 1;
                } else if let Some(parent) = path.last() {
                    numbers[parent.node.index()] = least.min(numbers[parent.node.index()]);
                }
            }
        }
        Ok(Self { numbers })
    }

    /// Whether each of two nodes reaches the other.
    pub fn are_together(&self, a: NodeId, b: NodeId) -> bool {
        self.numbers[a.index()] == self.numbers[b.index()]
    }

    /// False if the order of the components shows that there is no path.
    pub fn may_reach(&self, from: NodeId, to: NodeId) -> bool {
        self.numbers[from.index()] <= self.numbers[to.index()]
    }

    /// The component of each node. They are numbered from 0 in the order of their first nodes.
    pub fn by_first_node(mut self) -> Vec<u32> {
        let (mut renumbered, mut count) = (vec![None; self.numbers.len()], 0);
        for number in &mut self.numbers {
            let known = renumbered[(u32::MAX - *number) as usize].get_or_insert(count);
            count = count.max(*known + 1);
            *number = *known;
        }
        self.numbers
    }
}
