//! What a refined partition leaves open.
//!
//! Arcs that join two cells completely say nothing that the cells do not. The others are the *residual* graph, and each of
//! its components can be ordered alone.

use hassedb_graph::UnionFind;

use super::partition::Partition;

/// Tells residual arcs from the others, for the nodes of one cell at a time.
pub(super) struct Joins {
    /// By cell, how many arcs lead to it from a node of the current one, and their colour. Mixed colours count too few.
    seen: Vec<(u32, u32)>,
}

impl Joins {
    pub fn new(partition: &Partition<'_>) -> Self {
        Self { seen: vec![(0, 0); partition.order.len()] }
    }

    /// Passes `read` a test of whether an arc from a cell to a node is residual.
    #[inline]
    fn with_test<T>(
        &mut self,
        partition: &Partition<'_>,
        cell: u32,
        read: impl FnOnce(&dyn Fn(u32) -> bool) -> T,
    ) -> T {
        let arcs = partition.graph.arcs(partition.order[cell as usize]);
        for &(far, colour) in arcs {
            let (count, first) = &mut self.seen[partition.cell_of[far as usize] as usize];
            if *count == 0 || *first == colour {
                *count += 1;
                *first = colour;
            }
        }
        let result = read(&|far| {
            let other = partition.cell_of[far as usize];
            self.seen[other as usize].0 + u32::from(other == cell) < partition.size(other)
        });
        arcs.iter().for_each(|&(far, _)| self.seen[partition.cell_of[far as usize] as usize].0 = 0);
        result
    }

    pub fn has_residual_arcs(&mut self, partition: &Partition<'_>, cell: u32) -> bool {
        let arcs = partition.graph.arcs(partition.order[cell as usize]);
        self.with_test(partition, cell, |is_residual| arcs.iter().any(|&(far, _)| is_residual(far)))
    }

    /// Whether the residual component of a node has a cycle and more than so many nodes. It reads no more of it than it must.
    pub fn is_large_and_cyclic(&mut self, partition: &Partition<'_>, start: u32, most: usize) -> bool {
        let mut is_reached = vec![false; partition.order.len()];
        is_reached[start as usize] = true;
        // Each node that is reached, with the one that it was reached from.
        let (mut queue, mut done, mut is_cyclic) = (vec![(start, start)], 0, false);
        while let Some(&(node, parent)) = queue.get(done) {
            self.with_test(partition, partition.cell_of[node as usize], |is_residual| {
                for &(far, _) in
                    partition.graph.arcs(node).iter().filter(|&&(far, _)| far != parent && is_residual(far))
                {
                    if std::mem::replace(&mut is_reached[far as usize], true) {
                        is_cyclic = true;
                    } else {
                        queue.push((far, node));
                    }
                }
            });
            if is_cyclic && queue.len() > most {
                return true;
            }
            done += 1;
        }
        false
    }
}

pub(super) struct Residual {
    /// By node, where its arcs lie in `arcs`.
    spans: Vec<(u32, u32)>,
    arcs: Vec<(u32, u32)>,
    /// The nodes of each component that is not a tree.
    pub cyclic: Vec<Vec<u32>>,
}

impl Residual {
    pub fn of(partition: &Partition<'_>, joins: &mut Joins) -> Self {
        let (graph, count) = (partition.graph, partition.order.len());
        let mut residual =
            Self { spans: vec![(0, 0); count], arcs: Vec::with_capacity(count), cyclic: Vec::new() };
        let (mut components, mut closing) = (UnionFind::new(count), Vec::new());
        for cell in partition.cells().filter(|&cell| partition.size(cell) > 1) {
            joins.with_test(partition, cell, |is_residual| {
                for &node in partition.members(cell) {
                    let start = residual.arcs.len();
                    residual.arcs.extend(graph.arcs(node).iter().filter(|&&(far, _)| is_residual(far)));
                    residual.spans[node as usize] = (start as u32, residual.arcs.len() as u32);
                }
            });
        }
        for node in graph.nodes() {
            for &(far, _) in residual.arcs(node).iter().filter(|&&(far, _)| far < node) {
                if components.find(node) != components.find(far) {
                    components.union(node, far);
                } else if closing.last() != Some(&node) {
                    closing.push(node);
                }
            }
        }
        if closing.is_empty() {
            return residual;
        }

        let mut numbers = vec![None; count];
        for node in closing {
            numbers[components.find(node) as usize].get_or_insert_with(|| {
                residual.cyclic.push(Vec::new());
                residual.cyclic.len() - 1
            });
        }
        for node in graph.nodes() {
            if let Some(number) = numbers[components.find(node) as usize] {
                residual.cyclic[number].push(node);
            }
        }
        residual
    }

    #[inline]
    pub fn arcs(&self, node: u32) -> &[(u32, u32)] {
        let (start, end) = self.spans[node as usize];
        &self.arcs[start as usize..end as usize]
    }

    /// The most nodes of a component that is not a tree.
    pub fn largest_cyclic(&self) -> usize {
        self.cyclic.iter().map(Vec::len).max().unwrap_or(0)
    }
}
