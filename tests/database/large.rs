//! An anchored query reads only a part of a large graph, and gives what the whole would.

use hassedb::{Database, Graph, GraphBuilder, NodeId, Parallel};

const NODES: u32 = 120_000;

/// Most edges join nodes that are near in number. Some are loops, and some are parallel.
fn graph(directed: bool) -> Graph {
    let (mut builder, mut random) = (GraphBuilder::new(directed), fastrand::Rng::with_seed(1));
    builder.set_parallel(Parallel::Keep);
    for position in 0..NODES {
        let node = builder.add_node(["A", "B", ""][random.usize(..3)]);
        builder.set_node_name(node, &format!("n{position}"));
        builder.set_node_property(node, "x", random.u32(..4));
    }
    for source in (0..NODES).chain(0..NODES) {
        let target =
            if random.u8(..12) == 0 { random.u32(..NODES) } else { (source + random.u32(..5)) % NODES };
        let [source, target] = if random.bool() { [source, target] } else { [target, source] }.map(NodeId);
        let edge = builder.add_edge(source, target, ["r", "s"][random.usize(..2)]);
        builder.set_edge_property(edge, "w", random.u32(..1000));
    }
    builder.build().unwrap()
}

fn printed(db: &Database, query: &str) -> Vec<String> {
    let rows = db.query(query).unwrap_or_else(|error| panic!("{query}: {error}"));
    rows.iter().flat_map(|row| row.values()).map(|value| value.printable().unwrap().to_string()).collect()
}

/// `@` stands for a node's id, and `>` is left out in an undirected graph.
const QUERIES: &[&str] = &[
    "MATCH (a)--(b)--(c)--(a) WHERE id(a) = @ RETURN count(*)",
    "MATCH (a)-[e]->(b)-[f]-(c) WHERE id(a) = @ RETURN id(e), id(f), name(c), label(c), label(f), f.w, degree(c)",
    "MATCH (a)--(b:A)-[:r]-(c:B) WHERE id(a) = @ RETURN id(b), id(c), in_degree(b), out_degree(c)",
    "MATCH (a)--(b)-[e]-(c) WHERE name(a) = 'n@' AND e.w < 500 AND c.x > b.x RETURN source(e), target(e), e.w",
    "MATCH (a)-[*1..3]->(b) WHERE id(a) = @ RETURN id(b), size(neighbors(b))",
    "MATCH (a)--(b)--(c), (d)--(c) WHERE id(a) = @ AND id(d) = @ + 3 RETURN id(b), id(c)",
    "MATCH (a) WHERE id(a) = @ AND g CONTAINS INDUCED (a)--(b)--(c) RETURN a.x",
    "MATCH (a)-[e]-(a) WHERE id(a) = @ RETURN id(e), node_count(g), edge_count(g)",
    "MATCH (a) WHERE id(a) = @ RETURN canonical(neighborhood(a, 1))",
];

#[test]
fn balls_of_a_large_graph_give_the_rows_of_the_whole_in_order() {
    for directed in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let [paged, whole] = ["paged", "whole"].map(|name| {
            let path = folder.path().join(name);
            Database::open(&path).unwrap().insert("large", [graph(directed)]).unwrap();
            Database::open(&path).unwrap()
        });
        whole.query("CHECK; FROM large g WHERE g CONTAINS (:A)--(:B) RETURN count(*)").unwrap();
        let mut values = 0;
        for anchor in (0..NODES + 1999).step_by(1999) {
            for query in QUERIES {
                let query = format!("FROM large g {}", query.replace('@', &anchor.to_string()));
                let query = if directed { query } else { query.replace("]->", "]-") };
                let expected = printed(&whole, &query);
                assert_eq!(printed(&paged, &query), expected, "{query}");
                values += expected.len();
            }
        }
        assert!(values > 3000, "{values}");

        let is_decoded = |db: &Database| {
            let graph: hassedb::GraphRef = db.query("FROM large g RETURN g").unwrap().one().unwrap();
            graph.segment().unwrap().is_decoded(0)
        };
        assert!(is_decoded(&whole) && !is_decoded(&paged));
    }
}
