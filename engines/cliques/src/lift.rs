//! A graph's cliques up to some size, each with its facets.
//!
//! In degeneracy order, the cliques that extend a clique by one later node are its children, and are numbered
//! consecutively. A child's facets are its parent and one child of each of the parent's facets, so merging
//! sorted lists of children finds both the cliques and their facets, with no table to look them up in.

use hassedb_graph::{Csr, Graph, GraphBuilder, MAX_NODES, Monitor, NodeId, Property, Pulse, SimpleGraph};

use crate::orientation::Orientation;
use crate::{Budget, Error, Result};

/// The cliques of 2 to `max_size` nodes. Those of 2 are the edges of the [`SimpleGraph`], in its order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lift {
    pub(crate) node_count: usize,
    pub(crate) max_size: usize,
    /// From size 2, as far as there are cliques: for each, as many facets as it has nodes. The first facet
    /// lacks the clique's last node in degeneracy order, and the last facet its first.
    pub(crate) layers: Vec<Vec<u32>>,
}

/// The cliques of one size in a [`Lift`], numbered from 0.
#[derive(Clone, Copy, Debug)]
pub struct Cliques<'a> {
    lift: &'a Lift,
    size: usize,
    facets: &'a [u32],
}

impl Lift {
    /// Finds the cliques, unless they would pass the budget.
    pub fn new(graph: &SimpleGraph, max_size: usize, budget: Budget, monitor: &Monitor) -> Result<Self> {
        let orientation = Orientation::new(graph);
        budget.admit_oriented(graph, &orientation, max_size, monitor)?;

        let arcs = orientation.roots().flat_map(|(from, row)| row.iter().flat_map(move |&to| [from, to]));
        let mut layers = vec![arcs.collect::<Vec<_>>()];
        let mut children = orientation.successors.clone();
        let mut pulse = Pulse::new(monitor);
        for size in 2..max_size {
            let (larger, facets) = extend(&layers[size - 2], size, &children, &mut pulse)?;
            if facets.is_empty() {
                break;
            }
            children = larger;
            layers.push(facets);
        }

        // Edges were numbered by their earlier end; filtrations know them in the graph's order.
        let (mut cursors, _) = orientation.successors.clone().into_parts();
        let mut numbers = vec![0; graph.edges().len()];
        layers[0].clear();
        for (number, &edge) in (0..).zip(graph.edges()) {
            let arc = orientation.direct(edge);
            numbers[cursors[arc[0] as usize]] = number;
            cursors[arc[0] as usize] += 1;
            layers[0].extend(arc);
        }
        layers.get_mut(1).into_iter().flatten().for_each(|facet| *facet = numbers[*facet as usize]);
        Ok(Self { node_count: graph.node_count(), max_size: max_size.max(2), layers })
    }

    /// The number of nodes in the graph.
    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// The largest size that was looked for.
    pub fn max_size(&self) -> usize {
        self.max_size
    }

    /// The cliques of a size from 2 to [`Self::max_size`]; none for any other.
    pub fn cliques(&self, size: usize) -> Cliques<'_> {
        let facets = size.checked_sub(2).and_then(|layer| self.layers.get(layer));
        Cliques { lift: self, size: size.max(1), facets: facets.map_or(&[], Vec::as_slice) }
    }

    /// About how many bytes of memory it holds.
    pub fn heap_size(&self) -> usize {
        self.layers.iter().map(|layer| size_of::<Vec<u32>>() + size_of_val(&**layer)).sum()
    }
}

/// From the facets of the cliques of one size and the children of those facets, the same one size up.
fn extend(
    layer: &[u32],
    size: usize,
    children: &Csr<u32>,
    pulse: &mut Pulse<'_>,
) -> Result<(Csr<u32>, Vec<u32>)> {
    let mut larger = Csr::with_capacity(layer.len() / size, 0);
    let (mut facets, mut common) = (Vec::new(), Vec::new());
    let mut cursors = vec![0; size];
    for (clique, own) in (0..).zip(layer.chunks_exact(size)) {
        let (first, last) = (&children[own[0] as usize], &children[own[size - 1] as usize]);
        pulse.step(first.len() + last.len() + 1)?;
        cursors
            .iter_mut()
            .zip(own)
            .for_each(|(cursor, &facet)| *cursor = children.span(facet as usize).start);
        let (mut i, mut j) = (0, 0);
        while let (Some(&node), Some(&other)) = (first.get(i), last.get(j)) {
            i += usize::from(node <= other);
            j += usize::from(other <= node);
            if node == other {
                common.push(node);
                facets.push(clique);
                facets.extend(cursors.iter_mut().map(|cursor| {
                    while children.items()[*cursor] != node {
                        *cursor += 1;
                    }
                    *cursor as u32
                }));
            }
        }
        larger.push(common.drain(..));
    }
    facets.shrink_to_fit();
    Ok((larger, facets))
}

impl<'a> Cliques<'a> {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.facets.len() / self.size
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.facets.is_empty()
    }

    /// How many cliques are one smaller: every facet's number is below this.
    pub fn facet_count(&self) -> usize {
        if self.size == 2 { self.lift.node_count } else { self.lift.cliques(self.size - 1).len() }
    }

    /// The facets of one clique.
    #[inline]
    pub fn facets(&self, clique: u32) -> &'a [u32] {
        &self.facets[clique as usize * self.size..][..self.size]
    }

    /// The facets of each clique.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a [u32]> + use<'a> {
        self.facets.chunks_exact(self.size)
    }

    /// The nodes of one clique, in order.
    pub fn members(&self, mut clique: u32) -> Vec<u32> {
        let mut members = Vec::with_capacity(self.size);
        for size in (2..=self.size).rev() {
            let last_facet = |clique, size| self.lift.cliques(size).facets(clique)[size - 1];
            members.push((2..=size).rev().fold(clique, last_facet));
            clique = self.lift.cliques(size).facets(clique)[0];
        }
        members.push(clique);
        members.sort_unstable();
        members
    }

    /// For each facet, the number of cliques that have it.
    fn sharing(&self) -> Vec<u32> {
        let mut sharing = vec![0; self.facet_count()];
        self.facets.iter().for_each(|&facet| sharing[facet as usize] += 1);
        sharing
    }

    /// Each clique's degree in the clique graph.
    pub fn degrees(&self) -> Vec<u32> {
        let sharing = self.sharing();
        self.iter().map(|facets| facets.iter().map(|&facet| sharing[facet as usize] - 1).sum()).collect()
    }

    /// The clique graph with its edges written out, unless they would pass the budget.
    pub fn simple_graph(&self, budget: Budget, monitor: &Monitor) -> Result<SimpleGraph> {
        let sharing = self.sharing();
        let count: f64 = sharing.iter().map(|&k| f64::from(k) * (f64::from(k) - 1.0) / 2.0).sum();
        budget.admit(count, || format!("edges among the cliques of {} nodes", self.size))?;

        let incidences = (0..)
            .zip(self.iter())
            .flat_map(|(clique, facets)| facets.iter().map(move |&facet| (facet as usize, clique)));
        let around = Csr::with_lengths(sharing.iter().map(|&count| count as usize), incidences);
        let mut edges = Vec::with_capacity(count as usize);
        let mut pulse = Pulse::new(monitor);
        for (clique, facets) in (0..).zip(self.iter()) {
            let start = edges.len();
            let others = facets.iter().flat_map(|&facet| &around[facet as usize]);
            edges.extend(others.filter(|&&other| other > clique).map(|&other| [clique, other]));
            edges[start..].sort_unstable();
            pulse.step(edges.len() - start + 1)?;
        }
        Ok(SimpleGraph::from_edges(self.len(), edges))
    }

    /// The clique graph as an ordinary graph, given the names of the lifted graph's nodes. A node is named
    /// by its members' names, joined by `+`, and lists them in the property `members`.
    pub fn graph(&self, names: &[String], budget: Budget, monitor: &Monitor) -> Result<Graph> {
        let simple = self.simple_graph(budget, monitor)?;
        let mut builder = GraphBuilder::undirected();
        let mut pulse = Pulse::new(monitor);
        for clique in 0..self.len() as u32 {
            pulse.step(64)?;
            let members: Vec<_> = self.members(clique).iter().map(|&node| &*names[node as usize]).collect();
            let node = builder.add_node("");
            builder.set_node_name(node, &members.join("+"));
            builder.set_node_property(
                node,
                "members",
                members.into_iter().map(Into::into).collect::<Vec<Property>>(),
            );
        }
        simple.edges().iter().for_each(|&[a, b]| _ = builder.add_edge(NodeId(a), NodeId(b), ""));
        let estimate = simple.edges().len().max(self.len()) as f64;
        let limit = MAX_NODES as u64;
        builder.build().map_err(|_| Error::OverBudget { what: "nodes or edges".into(), estimate, limit })
    }
}
