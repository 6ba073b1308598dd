//! Canonical order and orbits, by individualisation and refinement (McKay and Piperno, *Practical graph
//! isomorphism, II*) with recursion on components.
//!
//! Arcs that join two cells completely say nothing that the cells do not, so they are dropped. If the rest
//! falls apart, each component is ordered alone and the components are sorted: that settles trees, stars,
//! cliques and repeated parts without any search. Otherwise each node of one cell is individualised in
//! turn, but for those that a known automorphism maps to an earlier one, and the least result is kept.

use foldhash::HashMap;
use hassedb_graph::{Components, Monitor, UnionFind};

use super::coloured::Coloured;
use super::partition::{Partition, Trace};
use crate::Error;

/// The most individualisations and splits into components within one another.
const MAX_NESTING: usize = 500;

pub(crate) struct Labelling {
    /// Isomorphic graphs are equal once their nodes are in this order.
    pub order: Vec<u32>,
    pub orbits: Orbits,
}

/// Sets of nodes that automorphisms map to one another, as a forest whose roots are the least members.
pub(crate) struct Orbits(UnionFind);

impl Orbits {
    pub fn least(&mut self, node: u32) -> u32 {
        self.0.find(node)
    }

    fn join(&mut self, pairs: impl Iterator<Item = (u32, u32)>) {
        pairs.for_each(|(a, b)| self.0.union(a, b));
    }

    /// Takes in the automorphism that maps one order to the other.
    fn identify(&mut self, a: &[u32], b: &[u32]) {
        self.join(a.iter().copied().zip(b.iter().copied()));
    }
}

/// An order with its certificate. Equal certificates reveal an isomorphism.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Form {
    certificate: Vec<(u32, u32)>,
    order: Vec<u32>,
}

impl Form {
    fn new(graph: &Coloured, order: Vec<u32>) -> Self {
        Self { certificate: graph.certificate(&order), order }
    }
}

#[derive(Clone, Copy)]
struct Labeller<'a> {
    monitor: &'a Monitor,
    /// Whether to follow only the first branch everywhere. That is not canonical, but finds most
    /// automorphisms at a fraction of the cost.
    first_path_only: bool,
    nesting: usize,
}

impl Labelling {
    pub fn of(graph: &Coloured, monitor: &Monitor) -> Result<Self, Error> {
        Labeller { monitor, first_path_only: false, nesting: 0 }.label(graph, &Partition::of(graph, monitor)?)
    }
}

impl Labeller<'_> {
    fn label(mut self, graph: &Coloured, partition: &Partition) -> Result<Labelling, Error> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Error::TooLarge(format!("a graph's symmetries may nest at most {MAX_NESTING} deep")));
        }
        let mut orbits = Orbits(UnionFind::new(graph.colours.len()));
        let Some(cell) = partition.largest_cell() else {
            return Ok(Labelling { order: partition.order.clone(), orbits });
        };
        let rest = without_complete_joins(graph, partition);
        let edges = rest.nodes().flat_map(|near| rest.arcs(near).iter().map(move |&(far, _)| [near, far]));
        let components = Components::new(rest.colours.len(), edges);
        let order = if components.sizes.len() == 1 {
            self.branch(graph, partition, cell, &mut orbits)?
        } else {
            self.assemble(&rest, &components, partition, &mut orbits)?
        };
        Ok(Labelling { order, orbits })
    }

    fn assemble(
        self,
        whole: &Coloured,
        components: &Components,
        partition: &Partition,
        orbits: &mut Orbits,
    ) -> Result<Vec<u32>, Error> {
        let mut forms = Vec::with_capacity(components.sizes.len());
        let positions = components.positions();
        let arcs = |node| whole.arcs(node).iter().map(|&(far, colour)| (positions[far as usize], colour));
        for members in components.members().rows() {
            let graph =
                &Coloured::from_rows(members.iter().map(|&node| (whole.colours[node as usize], arcs(node))));
            let outer = |node: &u32| members[*node as usize];
            let mut order = vec![0];
            if members.len() > 1 {
                let mut inner = self.label(graph, &Partition::of(graph, self.monitor)?)?;
                orbits.join(graph.nodes().map(|node| (outer(&node), outer(&inner.orbits.least(node)))));
                order = inner.order;
            }
            forms.push(Form {
                certificate: graph.certificate(&order),
                order: order.iter().map(outer).collect(),
            });
        }
        forms.sort_unstable();
        for pair in forms.windows(2).filter(|pair| pair[0].certificate == pair[1].certificate) {
            orbits.identify(&pair[0].order, &pair[1].order);
        }
        let mut order: Vec<_> = forms.into_iter().flat_map(|form| form.order).collect();
        order.sort_by_key(|&node| partition.cells[node as usize]);
        Ok(order)
    }

    fn branch(
        self,
        graph: &Coloured,
        partition: &Partition,
        cell: u32,
        orbits: &mut Orbits,
    ) -> Result<Vec<u32>, Error> {
        let mut members = partition.members(cell).to_vec();
        members.sort_unstable();
        let mut best: Option<(Trace, Form)> = None;
        let mut first_leaves: Vec<Form> = Vec::new();
        for node in members {
            if orbits.least(node) != node {
                continue;
            }
            let bound = best.as_ref().map(|(trace, _)| trace);
            let Some((child, trace)) = partition.individualised(graph, node, bound, self.monitor)? else {
                continue;
            };
            let first_leaf = Self { first_path_only: true, ..self }.label(graph, &child)?.order;
            if self.first_path_only {
                return Ok(first_leaf);
            }
            let first_leaf = Form::new(graph, first_leaf);
            if let Some(earlier) =
                first_leaves.iter().find(|earlier| earlier.certificate == first_leaf.certificate)
            {
                orbits.identify(&earlier.order, &first_leaf.order);
                continue;
            }
            if bound != Some(&trace) {
                first_leaves.clear();
            }
            first_leaves.push(first_leaf);

            let mut inner = self.label(graph, &child)?;
            orbits.join(graph.nodes().map(|node| (node, inner.orbits.least(node))));
            let result = (trace, Form::new(graph, inner.order));
            match &best {
                Some((_, form)) if form.certificate == result.1.certificate => {
                    orbits.identify(&form.order, &result.1.order)
                }
                Some(best) if *best < result => {}
                _ => best = Some(result),
            }
        }
        Ok(best.map(|(_, form)| form.order).unwrap_or_default())
    }
}

/// The graph coloured by cell, without the arcs of one colour that join two cells in every possible way.
fn without_complete_joins(graph: &Coloured, partition: &Partition) -> Coloured {
    let cell = |node: u32| partition.cells[node as usize];
    let mut counts = HashMap::<_, usize>::default();
    for near in graph.nodes() {
        graph
            .arcs(near)
            .iter()
            .for_each(|&(far, colour)| *counts.entry((cell(near), cell(far), colour)).or_default() += 1);
    }
    let is_partial = |near: u32, far: u32, colour: u32| {
        let partners = partition.members(far).len() - usize::from(near == far);
        counts[&(near, far, colour)] < partition.members(near).len() * partners
    };
    Coloured::from_rows(graph.nodes().map(|near| {
        let arcs = graph.arcs(near).iter().copied();
        (cell(near), arcs.filter(move |&(far, colour)| is_partial(cell(near), cell(far), colour)))
    }))
}
