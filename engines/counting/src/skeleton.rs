//! The simple undirected graph under a stored one, with its nodes renumbered by ascending degree.

use std::ops::Range;

use hassedb_graph::{Csr, GraphView, NodeId, SimpleGraph};

/// The most arcs whose triangles are counted to estimate those of all.
const SAMPLE: usize = 512;

/// A graph that is ready for counting.
#[derive(Debug)]
pub struct Skeleton {
    /// By node, its number in the stored graph.
    pub(crate) originals: Vec<NodeId>,
    /// Where each node's arcs start, and then where the last end.
    starts: Vec<u32>,
    /// Where each node's arcs to higher nodes start.
    middles: Vec<u32>,
    /// By arc. Rows are sorted.
    pub(crate) targets: Vec<u32>,
    pub(crate) reverses: Vec<u32>,
    /// Whether the stored graph has no loop, and at most one edge between two nodes.
    pub(crate) is_whole: bool,
    pub(crate) statistics: Statistics,
}

/// What plans are costed by. Each pair is a mean, and the mean that is met by following an edge or a triangle.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Statistics {
    pub nodes: f64,
    pub degree: [f64; 2],
    /// Of the triangles on one edge.
    pub triangles: [f64; 2],
    /// The lower degree of an arc's ends, summed over the arcs.
    pub lower_degrees: f64,
}

impl Statistics {
    pub fn arcs(self) -> f64 {
        self.nodes * self.degree[0]
    }
}

impl Skeleton {
    /// About the most bytes that it takes to make one for a graph.
    pub fn bytes_for(view: GraphView<'_>) -> usize {
        40 * (view.node_count() + view.edge_count())
    }

    /// It takes linear time.
    pub fn new(view: GraphView<'_>) -> Self {
        let simple = SimpleGraph::new(view);
        let degrees = simple.degrees();
        let most = degrees.iter().max().map_or(0, |&most| most as usize);
        let by_degree = view.nodes().map(|node| (degrees[node.index()] as usize, node));
        let (_, originals) = Csr::grouped(most + 1, by_degree).into_parts();
        let (mut numbers, mut starts) = (vec![0; originals.len()], vec![0]);
        for (node, original) in originals.iter().enumerate() {
            numbers[original.index()] = node;
            starts.push(starts[node] + degrees[original.index()]);
        }

        // Each row gets its neighbours in order. When a node's turn comes, it has just those below it.
        let (mut ends, mut middles) = (starts.clone(), Vec::with_capacity(originals.len()));
        let mut targets = vec![0; 2 * simple.edges().len()];
        for (node, original) in originals.iter().enumerate() {
            middles.push(ends[node]);
            for &neighbor in simple.neighbors(original.0) {
                let end = &mut ends[numbers[neighbor as usize]];
                targets[*end as usize] = node as u32;
                *end += 1;
            }
        }
        ends.copy_from_slice(&starts);
        let next_arc = |&target: &u32| {
            ends[target as usize] += 1;
            ends[target as usize] - 1
        };
        let reverses = targets.iter().map(next_arc).collect();

        let is_whole = simple.edges().len() == view.edge_count();
        let mut skeleton = Self {
            originals,
            starts,
            middles,
            targets,
            reverses,
            is_whole,
            statistics: Statistics::default(),
        };
        skeleton.statistics = skeleton.measure();
        skeleton
    }

    fn measure(&self) -> Statistics {
        let means = |values: &mut dyn Iterator<Item = usize>| {
            let add = |[count, sum, squares]: [f64; 3], value: f64| {
                [count + 1.0, sum + value, squares + value * value]
            };
            let [count, sum, squares] = values.map(|value| value as f64).fold([0.0; 3], add);
            [sum / count.max(1.0), squares / sum.max(1.0)]
        };
        let triangles = |arc: usize| {
            let ends = [self.targets[arc], self.targets[self.reverses[arc] as usize]];
            let [low, high] = [ends[0].min(ends[1]), ends[0].max(ends[1])].map(|end| self.row(end));
            low.iter().filter(|node| high.binary_search(node).is_ok()).count()
        };
        let stride = (self.arc_count() / SAMPLE).max(64);
        let as_lower_end = |node| 2.0 * self.upward(node).len() as f64 * self.arcs(node).len() as f64;
        Statistics {
            nodes: self.node_count() as f64,
            degree: means(&mut self.nodes().map(|node| self.arcs(node).len())),
            triangles: means(&mut (stride / 2..self.arc_count()).step_by(stride).map(triangles)),
            lower_degrees: self.nodes().map(as_lower_end).sum(),
        }
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        size_of::<u32>() * (3 * self.node_count() + 2 * self.arc_count())
    }

    pub(crate) fn node_count(&self) -> usize {
        self.originals.len()
    }

    pub(crate) fn arc_count(&self) -> usize {
        self.targets.len()
    }

    pub(crate) fn nodes(&self) -> Range<u32> {
        0..self.node_count() as u32
    }

    #[inline]
    pub(crate) fn arcs(&self, node: u32) -> Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    /// The arcs to lower nodes.
    #[inline]
    pub(crate) fn downward(&self, node: u32) -> Range<usize> {
        self.starts[node as usize] as usize..self.middles[node as usize] as usize
    }

    /// The arcs to higher nodes. There are at most the square root of all.
    #[inline]
    pub(crate) fn upward(&self, node: u32) -> Range<usize> {
        self.middles[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    #[inline]
    pub(crate) fn row(&self, node: u32) -> &[u32] {
        &self.targets[self.arcs(node)]
    }
}
