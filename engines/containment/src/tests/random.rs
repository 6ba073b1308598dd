//! Random graphs and patterns from a seed.

use hassedb_graph::{
    EdgeChoice, Graph, GraphBuilder, LabelTest, NodeId, Parallel, Pattern, PatternEdge, mix,
};

use super::pattern_of;

pub struct Random(pub u64);

/// What a random graph may have.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub directed: bool,
    pub node_labels: usize,
    pub edge_labels: usize,
    /// Whether there are loops and parallel edges.
    pub tangled: bool,
    /// Whether one of the labels is no label.
    pub blanks: bool,
}

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        (mix(mix(self.0)) % bound as u64) as usize
    }

    /// A generator whose numbers have nothing to do with those of the next seed.
    pub fn new(seed: u64) -> Self {
        Self(seed << 32)
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn kind(&mut self) -> Kind {
        Kind {
            directed: self.one_in(3),
            node_labels: [1, 1, 2, 2, 3, 12][self.below(6)],
            edge_labels: [1, 1, 2, 3][self.below(4)],
            tangled: self.one_in(3),
            blanks: self.one_in(2),
        }
    }

    pub fn label(&mut self, choices: usize, blanks: bool) -> String {
        match self.below(choices) {
            0 if blanks => String::new(),
            label => format!("l{label}"),
        }
    }

    pub fn graph(&mut self, kind: Kind, nodes: usize, edges: usize) -> Graph {
        let mut builder = GraphBuilder::new(kind.directed);
        builder.set_parallel(Parallel::Keep);
        (0..nodes).for_each(|_| _ = builder.add_node(&self.label(kind.node_labels, kind.blanks)));
        let mut joined = std::collections::HashMap::new();
        for _ in 0..if nodes > 0 { edges } else { 0 } {
            let (a, b) = (self.below(nodes) as u32, self.below(nodes) as u32);
            let times = *joined.entry((a.min(b), a.max(b))).and_modify(|times| *times += 1).or_insert(1);
            // The oracle lists every order of parallel edges, so there are few.
            if (kind.tangled && times <= 3) || (a != b && times == 1) {
                builder.add_edge(NodeId(a), NodeId(b), &self.label(kind.edge_labels, kind.blanks));
            }
        }
        builder.build().unwrap()
    }

    pub fn permutation(&mut self, length: usize) -> Vec<NodeId> {
        let mut order: Vec<_> = (0..length as u32).map(NodeId).collect();
        (1..length).for_each(|last| order.swap(last, self.below(last + 1)));
        order
    }

    /// The same graph, with its nodes and its labels numbered afresh.
    pub fn renumbered(&mut self, graph: &Graph) -> Graph {
        let order = self.permutation(graph.node_count());
        self.restricted(graph, &order, usize::MAX)
    }

    /// The graph among `nodes`, in their order, less one edge in `drop_one_in`.
    fn restricted(&mut self, graph: &Graph, nodes: &[NodeId], drop_one_in: usize) -> Graph {
        let mut builder = GraphBuilder::new(graph.is_directed());
        builder.set_parallel(Parallel::Keep);
        let mut renamed = vec![None; graph.node_count()];
        for &node in nodes {
            renamed[node.index()] = Some(builder.add_node(graph.node_label(node).unwrap_or("")));
        }
        for edge in graph.view().edges() {
            if let (Some(source), Some(target)) = (renamed[edge.source.index()], renamed[edge.target.index()])
                && !self.one_in(drop_one_in)
            {
                builder.add_edge(source, target, graph.edge_label(edge).unwrap_or(""));
            }
        }
        builder.build().unwrap()
    }

    /// A subgraph of up to `size` nodes, mostly connected.
    pub fn part(&mut self, graph: &Graph, size: usize) -> Graph {
        let (view, mut nodes) = (graph.view(), Vec::new());
        for _ in 0..if graph.node_count() > 0 { 3 * size } else { 0 } {
            let mut next = NodeId(self.below(graph.node_count()) as u32);
            if !nodes.is_empty() && !self.one_in(12) {
                let from = nodes[self.below(nodes.len())];
                let around = [view.outgoing().neighbors(from), view.incoming().neighbors(from)].concat();
                next = around.get(self.below(around.len().max(1))).copied().unwrap_or(from);
            }
            if nodes.len() < size && !nodes.contains(&next) {
                nodes.push(next);
            }
        }
        let drop_one_in = [3, 8, usize::MAX][self.below(3)];
        self.restricted(graph, &nodes, drop_one_in)
    }

    /// A part of `graph` as a pattern; every second one has some of everything that a pattern can have.
    pub fn pattern(&mut self, graph: &Graph, kind: Kind, size: usize) -> Pattern {
        let mut pattern = pattern_of(&self.part(graph, size));
        let nodes = pattern.nodes.len();
        if nodes == 0 || self.one_in(2) {
            return pattern;
        }
        if self.one_in(3) {
            let (source, target) = (self.below(nodes), self.below(nodes));
            pattern.edges.push(PatternEdge { source, target, directed: kind.directed, ..Default::default() });
        }
        let conditions = self.one_in(3);
        for node in &mut pattern.nodes {
            self.loosen(&mut node.label, kind.node_labels);
            (node.conditioned, node.anchored) = (conditions && self.one_in(4), conditions && self.one_in(8));
            node.distinguished = self.one_in(12);
        }
        for edge in &mut pattern.edges {
            self.loosen(&mut edge.label, kind.edge_labels);
            edge.directed &= !self.one_in(4);
            edge.conditioned = conditions && self.one_in(4);
            edge.choice = [EdgeChoice::Every, EdgeChoice::Tested, EdgeChoice::Any][self.below(3)];
            let least = self.below(3) as u32;
            edge.walk = self.one_in(8).then_some(least..=least + self.below(3) as u32);
        }
        pattern.conditioned = conditions && self.one_in(2);
        pattern
    }

    /// The extra label is one that no graph has.
    fn loosen(&mut self, test: &mut LabelTest, labels: usize) {
        let some = |random: &mut Self| (0..2).map(|_| random.label(labels + 1, false).into()).collect();
        match self.below(12) {
            0..3 => *test = LabelTest::Any,
            3 => *test = LabelTest::OneOf(some(self)),
            4 => *test = LabelTest::NoneOf(some(self)),
            _ => {}
        }
    }
}
