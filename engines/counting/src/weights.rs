//! What a pattern asks of one node, or of the edges between two, as a table.

use hassedb_containment::Conditions;
use hassedb_graph::{EdgeId, GraphView, LabelId, LabelTest, Labels, NodeId, Pulse, Reservation};

use crate::Skeleton;
use crate::work::Result;

/// The most pattern edges between two nodes, or from one to itself.
pub(crate) const MAX_BUNDLE: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EdgeTest {
    pub label: LabelTest,
    /// Whether it must leave the first end; `None` if it may run either way.
    pub is_outward: Option<bool>,
    /// Its position in the pattern, if the caller has a condition on it.
    pub condition: Option<usize>,
    /// Whether each edge that fits gives an embedding of its own.
    pub multiplies: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    /// For a node, its labels, and its position in the pattern if the caller has a condition on it.
    pub node: Option<(LabelTest, Option<usize>)>,
    /// The edges of the link, or the loops of the node. Those that multiply come first.
    pub edges: Vec<EdgeTest>,
}

impl PartialEq for Test {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
            && (self.edges == other.edges || self.edges.iter().eq(other.edges.iter().rev()))
    }
}

impl Test {
    pub fn reversed(&self) -> Self {
        let turn = |edge: &EdgeTest| EdgeTest {
            is_outward: edge.is_outward.map(|outward| !outward),
            ..edge.clone()
        };
        Self { node: None, edges: self.edges.iter().map(turn).collect() }
    }
}

/// The tables of a pattern's tests in one graph.
#[derive(Debug)]
pub struct Weights {
    pub(crate) tables: Vec<Vec<u64>>,
    _held: Reservation,
}

/// A graph, and the caller's conditions on it.
pub(crate) struct Subject<'a> {
    pub skeleton: &'a Skeleton,
    pub view: GraphView<'a>,
    pub labels: &'a Labels,
    pub conditions: &'a mut dyn Conditions,
    pub induced: bool,
    pub pulse: Pulse<'a>,
}

impl Subject<'_> {
    pub fn weights(mut self, tests: &[Test], mut held: Reservation) -> Result<Weights> {
        let mut tables = Vec::new();
        for test in tests {
            let size =
                if test.node.is_some() { self.skeleton.node_count() } else { self.skeleton.arc_count() };
            held.grow(size * size_of::<u64>())?;
            tables.push(self.table(test, size)?);
        }
        Ok(Weights { tables, _held: held })
    }

    fn table(&mut self, test: &Test, size: usize) -> Result<Vec<u64>> {
        let accepted = |label: &LabelTest| -> Vec<bool> {
            let texts = (0..self.labels.code_count() as u32).map(|code| self.labels.text(LabelId(code)));
            texts.map(|text| label.accepts(text.map(|text| &**text))).collect()
        };
        let edges: Vec<_> = test.edges.iter().map(|edge| (edge, accepted(&edge.label))).collect();
        let node_test = test.node.as_ref().map(|(label, condition)| (accepted(label), *condition));
        let (skeleton, mut table) = (self.skeleton, Vec::with_capacity(size));
        for (node, &source) in skeleton.nodes().zip(&skeleton.originals) {
            if let Some((labels, condition)) = &node_test {
                self.pulse.step(16)?;
                let fits = labels[self.view.node_labels()[source.index()].index()]
                    && condition.is_none_or(|position| self.conditions.node(position, source));
                table.push(if fits { self.assignments(&edges, source, source) } else { 0 });
                continue;
            }
            for &target in skeleton.row(node) {
                self.pulse.step(16)?;
                table.push(self.assignments(&edges, source, skeleton.originals[target as usize]));
            }
        }
        Ok(table)
    }

    /// In how many ways that count the tests can be given distinct edges between two nodes.
    fn assignments(&mut self, tests: &[(&EdgeTest, Vec<bool>)], source: NodeId, target: NodeId) -> u64 {
        if tests.is_empty() && !self.induced {
            return 1;
        }
        // The edges that fit neither test, the first alone, the second alone, and both.
        let mut fitting = [0_u64; 1 << MAX_BUNDLE];
        let mut sort = |edges: &mut dyn Iterator<Item = (EdgeId, LabelId)>, is_outward: bool| {
            for (edge, label) in edges {
                let mut fits = |(test, labels): &(&EdgeTest, Vec<bool>)| {
                    labels[label.index()]
                        && test.is_outward.is_none_or(|wanted| wanted == is_outward || source == target)
                        && test.condition.is_none_or(|position| self.conditions.edge(position, edge))
                };
                fitting[(0..tests.len()).map(|at| usize::from(fits(&tests[at])) << at).sum::<usize>()] += 1;
            }
        };
        sort(&mut self.view.edges_between(source, target), true);
        if self.view.is_directed() && source != target {
            sort(&mut self.view.edges_between(target, source), false);
        }
        if self.induced && fitting.iter().sum::<u64>() != tests.len() as u64 {
            return 0;
        }

        let [_, first, second, both] = fitting;
        let counted = |choices: u64, test: &EdgeTest| if test.multiplies { choices } else { choices.min(1) };
        match *tests {
            [] => 1,
            [(only, _)] => counted(first, only),
            [(one, _), (other, _), ..] => {
                let after_both = counted((second + both).saturating_sub(1), other);
                counted(first * counted(second + both, other) + both * after_both, one)
            }
        }
    }
}
