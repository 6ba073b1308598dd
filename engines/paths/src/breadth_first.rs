//! Bidirectional breadth-first search. Each turn takes the smaller frontier one edge further, so a search ends once
//! either end has nowhere to go, and in a small world it sees about the square root of the graph.

use std::ops::RangeInclusive;

use hassedb_graph::NodeId;

use crate::trees::{Side, Trees};

/// The tables of a search, which serve the next one too.
#[derive(Debug, Default)]
pub struct BreadthFirst {
    trees: Trees,
    next: Vec<NodeId>,
}

impl BreadthFirst {
    /// A path with the fewest edges, if that number is among `lengths`. Those start at 0, or at 1 to find a cycle where
    /// the ends are one node. `step` lists, in an empty vector, the nodes that are one edge further from a side.
    pub fn path<E>(
        &mut self,
        node_count: usize,
        ends: [NodeId; 2],
        lengths: RangeInclusive<u32>,
        mut step: impl FnMut(NodeId, Side, &mut Vec<NodeId>) -> Result<(), E>,
    ) -> Result<Option<Vec<NodeId>>, E> {
        if ends[0] == ends[1] && lengths.contains(&0) {
            return Ok(Some(vec![ends[0]]));
        }
        let Self { trees, next } = self;
        trees.plant(node_count, ends);
        let mut frontiers = [0..1, 0..1];
        for _ in 0..*lengths.end() {
            let side = if frontiers[0].len() <= frontiers[1].len() { Side::Start } else { Side::End };
            let frontier = frontiers[side as usize].clone();
            if frontier.is_empty() {
                break;
            }
            for position in frontier.clone() {
                let node = trees.seen(side)[position];
                next.clear();
                step(node, side, next)?;
                for &neighbor in &*next {
                    if trees.has(side.other(), neighbor) {
                        return Ok(Some(trees.path(side, node, neighbor)));
                    } else if !trees.has(side, neighbor) {
                        trees.attach(side, neighbor, node);
                    }
                }
            }
            frontiers[side as usize] = frontier.end..trees.seen(side).len();
        }
        Ok(None)
    }
}
