//! The connected graphs of up to five nodes, and the orbits of their nodes, as Pržulj and ORCA number them.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use hassedb_graph::{Graph, GraphBuilder, Monitor, NodeId};

use crate::program::{Domain, Program};
use crate::term::Term;
use crate::work::Result;
use crate::{Skeleton, Work};

/// The sizes that [`motifs`] and [`orbits`] take.
pub const GRAPHLET_SIZES: RangeInclusive<usize> = 3..=5;

/// Each as its edges, and how many orbits it has. Its first nodes are one of each orbit, in order.
const GRAPHLETS: [(&str, usize); 30] = [
    ("01", 1),
    ("01 12", 2),                         // path
    ("01 02 12", 1),                      // triangle
    ("01 12 23", 2),                      // path
    ("01 12 13", 2),                      // star
    ("01 12 23 03", 1),                   // cycle
    ("02 12 13 23", 3),                   // tailed triangle
    ("01 02 12 13 23", 2),                // diamond
    ("01 02 03 12 13 23", 1),             // clique
    ("01 12 23 34", 3),                   // path
    ("02 23 13 34", 4),                   // fork
    ("01 12 13 14", 2),                   // star
    ("02 12 13 23 34", 3),                // bull
    ("01 13 23 24 34", 4),                // triangle with a long tail
    ("02 12 13 23 24", 3),                // cricket
    ("01 12 23 34 04", 1),                // cycle
    ("03 12 14 23 34", 4),                // tailed square
    ("03 12 13 23 24 34", 4),             // dart
    ("01 02 12 13 14 34", 2),             // bow tie
    ("02 13 14 23 24 34", 4),             // kite
    ("01 02 13 14 23 24", 2),             // K(2,3)
    ("02 03 12 14 24 34", 3),             // house
    ("01 02 12 13 14 23 24", 2),          // book
    ("02 12 13 14 23 24 34", 3),          // tailed clique
    ("01 02 12 13 23 24 34", 3),          // gem
    ("01 03 12 14 23 24 34", 3),          // K(2,3) and an edge
    ("02 03 12 13 14 23 24 34", 3),       // clique with a hat
    ("01 02 04 12 13 14 23 34", 2),       // wheel
    ("01 02 03 12 13 14 23 24 34", 2),    // clique less an edge
    ("01 02 03 04 12 13 14 23 24 34", 1), // clique
];

fn term(edges: &str) -> Term {
    let mut term = Term::new(0);
    for edge in edges.split(' ') {
        let [a, b] = [0, 1].map(|end| usize::from(edge.as_bytes()[end] - b'0'));
        term.size = term.size.max(b + 1);
        term.set_plain_link(a, b);
    }
    term
}

/// One program for several terms, each with the number of its automorphisms.
struct Census {
    program: Program,
    terms: Vec<(Term, u128)>,
}

impl Census {
    fn new(terms: impl Iterator<Item = Term>, induced: bool) -> Self {
        let mut census =
            Self { program: Program::new(), terms: terms.map(|term| (term, term.automorphisms())).collect() };
        for (term, _) in &census.terms {
            census.program.add_embeddings(term, induced, &Monitor::default()).expect("nothing stops it");
        }
        census
    }

    fn count(
        &self,
        skeleton: &Skeleton,
        size: usize,
        domain: Domain,
        work: Work<'_>,
    ) -> Result<Vec<Vec<u128>>> {
        let mut outputs = self.program.run(skeleton, &[], domain, skeleton.most_homomorphisms(size), work)?;
        for (counts, (_, automorphisms)) in outputs.iter_mut().zip(&self.terms) {
            counts.iter_mut().for_each(|count| *count /= automorphisms);
        }
        Ok(outputs)
    }
}

/// Each connected graph of so many nodes, with the number of the skeleton's subgraphs, induced or not, that are like it.
pub fn motifs(skeleton: &Skeleton, size: usize, induced: bool, work: Work<'_>) -> Result<Vec<(Graph, u128)>> {
    static CENSUSES: [[OnceLock<Census>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
    let terms = GRAPHLETS.iter().map(|(edges, _)| term(edges)).filter(|term| term.size == size);
    let census = CENSUSES[size - GRAPHLET_SIZES.start()][usize::from(induced)]
        .get_or_init(|| Census::new(terms, induced));
    let graph = |term: &Term| {
        let mut builder = GraphBuilder::undirected();
        let nodes: Vec<NodeId> = (0..size).map(|_| builder.add_node("")).collect();
        term.linked_pairs().for_each(|[a, b]| _ = builder.add_edge(nodes[a], nodes[b], ""));
        builder.build().expect("its edges join its nodes")
    };
    let counts = census.count(skeleton, size, Domain::Whole, work)?;
    Ok(census.terms.iter().zip(counts).map(|((term, _), count)| (graph(term), count[0])).collect())
}

/// For each orbit of the connected graphs of up to so many nodes, the induced subgraphs in which each node has it.
pub fn orbits(skeleton: &Skeleton, size: usize, work: Work<'_>) -> Result<Vec<Vec<u128>>> {
    static CENSUSES: [OnceLock<Census>; 3] = [const { OnceLock::new() }; 3];
    let rooted = |&(edges, orbits): &(&str, usize)| {
        let term = term(edges);
        (0..orbits).map(move |root| term.part(&[root], term.all()))
    };
    let terms = GRAPHLETS.iter().flat_map(rooted).filter(|term| term.size <= size);
    CENSUSES[size - GRAPHLET_SIZES.start()].get_or_init(|| Census::new(terms, true)).count(
        skeleton,
        size,
        Domain::Nodes,
        work,
    )
}
