//! Paths against a plain search, and the clauses that pass rows on against threads and indexes.

use std::collections::BTreeSet;

use hassedb::{Database, Graph, GraphBuilder, NodeId, Parameters};

fn directed(nodes: u32, edges: &[(u32, u32, &str)]) -> Graph {
    let mut builder = GraphBuilder::new(true);
    (0..nodes).for_each(|_| _ = builder.add_node(""));
    edges
        .iter()
        .for_each(|&(source, target, label)| _ = builder.add_edge(NodeId(source), NodeId(target), label));
    builder.build().unwrap()
}

/// The ends of every walk whose length is in a range, found one length after another.
fn walks(nodes: u32, arcs: &[(u32, u32)], least: u32, most: u32) -> BTreeSet<(u32, u32)> {
    let (mut ends, mut all) = (BTreeSet::from_iter((0..nodes).map(|node| (node, node))), BTreeSet::new());
    for length in 0..=most {
        if length >= least {
            all.extend(&ends);
        }
        let longer = |&(start, end): &(u32, u32)| {
            arcs.iter().filter(move |arc| arc.0 == end).map(move |arc| (start, arc.1))
        };
        ends = ends.iter().flat_map(longer).collect();
    }
    all
}

#[test]
fn paths_join_the_ends_of_walks() {
    let (db, mut random) = (Database::temporary().unwrap(), fastrand::Rng::with_seed(3));
    for _ in 0..crate::rounds("PATHS", 300) {
        let nodes = random.u32(1..16);
        let edge = |_| (random.u32(..nodes), random.u32(..nodes), ["x", "x", "y"][random.usize(..3)]);
        let edges: Vec<_> = (0..3 * nodes / 2).map(edge).collect();
        let (label, least, has_arrow) = (["", ":x"][random.usize(..2)], random.u32(..4), random.u8(..4) > 0);
        let most = random.bool().then(|| least + random.u32(..5));
        let mut arcs: Vec<_> =
            edges.iter().filter(|it| label.is_empty() || it.2 == "x").map(|it| (it.0, it.1)).collect();
        if !has_arrow {
            arcs.extend(arcs.clone().into_iter().map(|(source, target)| (target, source)));
        }
        let joined = walks(nodes, &arcs, least, most.unwrap_or(least + 2 * nodes));

        let bounds = format!("{least}..{}", most.map_or(String::new(), |most| most.to_string()));
        let path = format!("-[{label}*{bounds}]-{}", if has_arrow { ">" } else { "" });
        let graph = Parameters::new().with("g", directed(nodes, &edges));
        let check = |clauses: String, ends: &str, is_wanted: &dyn Fn(u32, u32) -> bool| {
            let query = format!("WITH $g AS g MATCH {clauses} RETURN {ends} ORDER BY 1, 2");
            let expected: Vec<_> = joined.iter().copied().filter(|&(a, b)| is_wanted(a, b)).collect();
            assert_eq!(
                db.query_with(&query, &graph).unwrap().all::<(u32, u32)>().unwrap(),
                expected,
                "{query} {edges:?}"
            );
        };
        let has_edge = |a, b| a != b && edges.iter().any(|edge| (edge.0, edge.1) == (b, a));
        check(format!("(a){path}(b)"), "id(a), id(b)", &|a, b| a != b || has_arrow || least == 0);
        check(format!("(a){path}(a)"), "id(a), id(a)", &|a, b| a == b);
        check(format!("(b)-->(a){path}(b)"), "id(a), id(b)", &has_edge);
        check(format!("(a), (b) WITH a, b WHERE (a){path}(b)"), "id(a), id(b)", &|a, b| a != b);
    }
}

/// A search from each node would take ten billion steps.
#[test]
fn the_nodes_and_edges_on_a_cycle_are_found_in_linear_time() {
    const NODES: u32 = 100_000;
    let edges: Vec<_> = (1..NODES).map(|node| (node - 1, node, "")).chain([(NODES / 2 - 1, 0, "")]).collect();
    let (db, graph) = (Database::temporary().unwrap(), Parameters::new().with("g", directed(NODES, &edges)));
    for pattern in ["(a)-[*]->(a)", "(a)-->(b)-[*]->(a)"] {
        let query = format!("SET timeout = 20; MATCH {pattern} IN $g RETURN count(*)");
        assert_eq!(db.query_with(&query, &graph).unwrap().one::<u32>().unwrap(), NODES / 2);
    }
}

#[test]
fn threads_and_indexes_change_no_row_that_is_passed_on() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("molecules.txt");
    crate::write_molecules(1500, &file);
    let databases = [1, 3].map(|threads| crate::open(None, threads));
    for db in &databases {
        db.execute(&format!("IMPORT '{}' INTO mols", file.display())).unwrap();
    }
    for query in [
        "FROM mols g WITH g ORDER BY edge_count(g) DESC MATCH (a:C)--(b)--(c) RETURN id(g), id(a), id(c) SKIP 9",
        "FROM mols g MATCH (a)--() WITH a, count(*) AS n WHERE n > 2 OPTIONAL MATCH (a)--(b:N) RETURN n, count(b)",
        "FROM mols g OPTIONAL MATCH (:N)--(b:O) WITH g, b WHERE b IS NULL OR random(1) < 0.5 RETURN id(g), id(b)",
        "FROM mols g MATCH (a:N) RETURN id(g) UNION FROM mols g MATCH (a) WHERE a:S AND (a)--(:C) RETURN id(g)",
        "FROM mols g CALL {MATCH (a:O) RETURN a LIMIT 2} CALL graph.matches((:C)--(:N), g) RETURN id(a), id(nodes[0])",
        "FROM mols g MATCH (a) RETURN label(a), avg(vector([random(2), degree(a)]))",
        "FROM mols g WITH g, missing_edges((:S)--(:N)--(:O), g) AS d RETURN id(g), d ORDER BY d LIMIT 7",
    ] {
        let plain = databases[0].query(&format!("SET pruning = 'off'; {query}")).unwrap();
        assert!(!plain.is_empty() && plain == databases[1].query(query).unwrap(), "{query}");
    }
}
