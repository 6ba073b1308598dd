//! The definitions, applied to every mapping of nodes.

use fastrand::Rng;
use hassedb_graph::{Components, Graph, GraphBuilder, NodeId, Parallel};

use crate::Variant;

#[derive(Clone, Debug)]
pub struct Plain {
    pub directed: bool,
    pub nodes: Vec<&'static str>,
    pub edges: Vec<(usize, usize, &'static str)>,
}

/// Visits each one-to-one mapping of some nodes of one graph to nodes of another.
pub fn each_mapping(first: &Plain, second: &Plain, visit: &mut dyn FnMut(&[Option<usize>])) {
    fn extend(images: &mut Vec<Option<usize>>, sizes: [usize; 2], visit: &mut dyn FnMut(&[Option<usize>])) {
        if images.len() == sizes[0] {
            return visit(images);
        }
        for image in (0..sizes[1]).map(Some).chain([None]) {
            if image.is_none() || !images.contains(&image) {
                images.push(image);
                extend(images, sizes, visit);
                images.pop();
            }
        }
    }
    extend(&mut Vec::new(), [first.nodes.len(), second.nodes.len()], visit);
}

impl Plain {
    pub fn build(&self) -> Graph {
        let mut builder = GraphBuilder::new(self.directed);
        builder.set_parallel(Parallel::Keep);
        self.nodes.iter().for_each(|label| _ = builder.add_node(label));
        for &(source, target, label) in &self.edges {
            builder.add_edge(NodeId(source as u32), NodeId(target as u32), label);
        }
        builder.build().unwrap()
    }

    pub fn shuffled(&self, rng: &mut Rng) -> Self {
        let mut numbers: Vec<_> = (0..self.nodes.len()).collect();
        rng.shuffle(&mut numbers);
        let mut nodes = self.nodes.clone();
        numbers.iter().zip(&self.nodes).for_each(|(&number, label)| nodes[number] = label);
        let edges =
            self.edges.iter().map(|&(source, target, label)| (numbers[source], numbers[target], label));
        Self { directed: self.directed, nodes, edges: edges.collect() }
    }

    pub fn has_edge(&self, source: usize, target: usize) -> bool {
        self.edges.iter().any(|edge| {
            (edge.0, edge.1) == (source, target) || !self.directed && (edge.1, edge.0) == (source, target)
        })
    }

    /// Which edges find an edge of their own that passes a test, those with a label choosing first.
    fn kept(
        &self,
        other: &Self,
        images: &[Option<usize>],
        fits: fn(&str, &str) -> bool,
    ) -> Vec<(usize, usize)> {
        let (mut kept, mut taken) = (Vec::new(), 0_u64);
        for has_label in [true, false] {
            for &(source, target, label) in self.edges.iter().filter(|edge| edge.2.is_empty() != has_label) {
                let ends = (images[source], images[target]);
                let lands = |&(position, &(a, b, other)): &(usize, &(usize, usize, &str))| {
                    (ends == (Some(a), Some(b)) || !self.directed && ends == (Some(b), Some(a)))
                        && taken >> position & 1 == 0
                        && fits(label, other)
                };
                if let Some((position, _)) = other.edges.iter().enumerate().find(lands) {
                    taken |= 1 << position;
                    kept.push((source, target));
                }
            }
        }
        kept
    }

    fn mapped(images: &[Option<usize>]) -> impl Iterator<Item = (usize, usize)> {
        images.iter().enumerate().filter_map(|(node, image)| Some((node, (*image)?)))
    }

    pub fn edits(&self, other: &Self, images: &[Option<usize>]) -> i64 {
        let nodes: usize = Self::mapped(images)
            .map(|(node, image)| 1 + usize::from(self.nodes[node] == other.nodes[image]))
            .sum();
        let edges =
            self.kept(other, images, |_, _| true).len() + self.kept(other, images, |a, b| a == b).len();
        (self.nodes.len() + self.edges.len() + other.nodes.len() + other.edges.len() - nodes - edges) as i64
    }

    pub fn missing(&self, other: &Self, images: &[Option<usize>]) -> Option<i64> {
        let accepts = |own: &str, other: &str| own.is_empty() || own == other;
        let is_allowed = |(node, image): (usize, &Option<usize>)| match *image {
            Some(image) => accepts(self.nodes[node], other.nodes[image]),
            None => self.edges.iter().any(|edge| edge.0 == node || edge.1 == node),
        };
        let is_allowed = images.iter().enumerate().all(is_allowed);
        is_allowed.then(|| (self.edges.len() - self.kept(other, images, accepts).len()) as i64)
    }

    /// The size of the common subgraph that a mapping gives, if it is one.
    pub fn common(&self, other: &Self, images: &[Option<usize>], variant: Variant) -> Option<usize> {
        if Self::mapped(images).any(|(node, image)| self.nodes[node] != other.nodes[image]) {
            return None;
        }
        let kept = self.kept(other, images, |a, b| a == b);
        let own = self.edges.iter().filter(|edge| images[edge.0].and(images[edge.1]).is_some());
        let others = other
            .edges
            .iter()
            .filter(|edge| images.contains(&Some(edge.0)) && images.contains(&Some(edge.1)));
        if variant.induced && (own.count() != kept.len() || others.count() != kept.len()) {
            return None;
        }
        let components =
            Components::new(images.len(), kept.iter().map(|&(a, b)| [a as u32, b as u32])).of_node;
        let mut own = Self::mapped(images).map(|(node, _)| components[node]);
        if variant.connected && own.next().is_some_and(|first| own.any(|component| component != first)) {
            return None;
        }
        Some(if variant.induced { Self::mapped(images).count() } else { kept.len() })
    }
}
