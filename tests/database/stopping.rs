//! Every procedure and family of functions obeys the timeout, on work that would take far longer.

use std::time::{Duration, Instant};

use hassedb::{Database, ErrorKind, Graph, GraphBuilder, NodeId, Parameters};

const TIMEOUT: f64 = 0.25;
/// Far beyond any step between two looks at the monitor, and far below what the work would take.
const PATIENCE: Duration = Duration::from_secs(30);

/// A connected graph with so many random edges at each node.
fn graph(nodes: u32, degree: u32) -> Graph {
    let (mut builder, mut random) = (GraphBuilder::undirected(), fastrand::Rng::with_seed(nodes.into()));
    for position in 0..nodes {
        let node = builder.add_node(["a", "b"][random.usize(..2)]);
        builder.set_node_property(node, "x", random.f64());
        builder.set_node_property(node, "class", (position % 10 == 0).then_some(position % 3000));
        for _ in 0..degree.min(position) {
            builder.add_edge(node, NodeId(random.u32(..position)), "");
        }
    }
    builder.set_property("class", nodes % 2);
    builder.build().unwrap()
}

/// A procedure on a collection, and its further arguments. Each is called over and over, so it times out in any case.
const CALLS: &[(&str, &str, &str)] = &[
    ("graph.common_subgraph", "dense", "g, neighborhood(nodes(g)[399], 1), connected: false"),
    ("graph.components", "large", "g"),
    ("graph.edits", "dense", "g, subgraph(g, [x IN range(0, 199) | nodes(g)[2 * x]])"),
    ("graph.matches", "dense", "(a)--(b)--(c)--(d)--(e)--(f)--(a), g, unique: true"),
    ("graph.motifs", "dense", "g, size: 5"),
    ("graph.orbits", "dense", "g, size: 5"),
    ("embed.graph", "large", "g, model: 'walks', samples: 100000000"),
    ("embed.nodes", "large", "g, model: 'nodes'"),
    ("embed.pooled", "large", "g, model: 'nodes'"),
    ("embed.virtual_node", "large", "g, model: 'nodes', samples: 100000000"),
    ("embed.walks", "large", "model: 'walks'"),
    ("embed.wl", "large", "g, hops: 100"),
    ("learn.anomalies", "large", "'many', features: 'v', k: 1000"),
    ("learn.node_embedding", "", "'large', name: 'm', dimensions: 1024, epochs: 100"),
    ("learn.walk_embedding", "", "'large', name: 'm', dimensions: 1024, samples: 10000000"),
    ("mine.discriminative", "", "'pair', max_edges: null"),
    ("mine.frequent", "", "'few', min_graphs: 1"),
    ("spectral.cluster", "large", "g, k: 2000"),
    ("spectral.eigen", "large", "g, k: 2000"),
    ("spectral.eigenvalues", "medium", "g"),
    ("spectral.filter", "medium", "g, 'x', kind: 'heat', time: 1, method: 'exact'"),
    ("spectral.fit_filter", "large", "'large', 'x', 'x', order: 100"),
    ("spectral.fourier", "medium", "g, 'x'"),
    ("spectral.inverse_fourier", "medium", "g, range(1, 6000)"),
    ("spectral.label_nodes", "large", "g"),
    ("spectral.laplacian", "large", "g"),
    ("spectral.signature", "medium", "g"),
    ("spectral.smooth", "large", "g, 'x', steps: 1000000"),
    ("spectral.smoothness", "large", "g, 'x'"),
    ("topology.clique_counts", "dense", "g, max_size: 30"),
    ("topology.clique_graph", "dense", "g, size: 2"),
    ("topology.cliques", "dense", "g, size: 12"),
    ("topology.cycles", "large", "g, filtration: 'x'"),
    ("topology.diagram", "medium", "g, filtration: 'rips', points: 'x'"),
    ("topology.distance", "large", "g, g, metric: 'wasserstein', filtration: 'x', complex: 'graph'"),
    ("topology.extended", "large", "g, filtration: 'x'"),
    ("topology.facets", "dense", "g, size: 3"),
    ("topology.features", "dense", "g, max_size: 3, method: 'image', resolution: 100"),
    ("topology.persistence", "medium", "g, complex: 'flag', filtration: 'rips'"),
    ("topology.signature", "dense", "g, max_size: 3"),
    ("walks.anonymous", "large", "g, length: 7, samples: 100000000"),
    ("walks.distribution", "large", "g, length: 7, samples: 100000000"),
    ("walks.node2vec", "large", "g, dimensions: 1024"),
    ("walks.random", "large", "g, length: 1000, walks: 1000"),
    ("walks.sample_size", "large", "length: 7, epsilon: 0.1"),
];

const LEARNING_CALLS: &[(&str, &str, &str)] = &[
    ("embed.classifier", "large", "g, model: 'classes'"),
    ("embed.order", "large", "g, model: 'order'"),
    ("learn.alignment", "large", "g, g, model: 'near'"),
    ("learn.classifier", "", "'pair', name: 'm', width: 256, depth: 8, validation: 0"),
    ("learn.cross_validate", "large", "'many', width: 512, depth: 16"),
    ("learn.folds", "large", "'many'"),
    ("learn.match_score", "large", "g, g, model: 'near'"),
    ("learn.near_matches", "medium", "'large', g, model: 'near'"),
    ("learn.order_embedding", "", "'large', name: 'm', steps: 1000000"),
    ("learn.predict", "large", "g, model: 'classes'"),
];

/// Of the graph `g` and the long list `long`.
const EXPRESSIONS: &[&str] = &[
    "[text IN [join([x IN range(1, 100000) | 'a'], '')] | [y IN range(1, 10000) | text || y =~ '(.*a){2000}b']]",
    "[x IN range(1, 100000) | list_sum(long) + x]",
    "[x IN range(1, 100000) | -x IN long]",
    "[x IN range(1, 100000) | size(reverse(long)) + x]",
    "[x IN range(1, 100000) | size(sort(long)) + x]",
    "[x IN range(1, 100000) | size(unique(long)) + x]",
    "[x IN range(1, 100000) | size(split(join(long, ','), '1')) + x]",
    "[x IN range(1, 100000) | distance(long, long) + x]",
    "[x IN range(1, 100000) | node_count(neighborhood(nodes(g)[0], x))]",
    "[x IN range(1, 100000) | size(canonical(g)) + x]",
    "[x IN range(1, 100000) | size(to_smiles(smiles(join([y IN range(1, 15000) | 'C'], '') || left('O', x)))) + x]",
    "count_embeddings((a)--()--()--()--()--()--()--()--()--()--(a), g)",
    "[x IN range(1, 100000) | count_embeddings((a)--()--()--()--()--()--(a), g) + x]",
];

#[test]
fn everything_stops_at_the_timeout() {
    let db = Database::temporary().unwrap();
    db.insert("large", [graph(40_000, 3)]).unwrap();
    db.insert("medium", [graph(6_000, 3)]).unwrap();
    db.insert("dense", [graph(400, 300)]).unwrap();
    db.insert("pair", [graph(10_000, 3), graph(10_001, 3)]).unwrap();
    db.insert("few", (8..20).map(|nodes| graph(nodes, 2))).unwrap();
    db.insert("many", (0..30_000).map(|number| graph(4 + number % 5, 2))).unwrap();
    db.execute(
        "FROM many g SET g.v = [x IN range(1, 20) | sin(x * id(g))];
         CALL learn.node_embedding('few', name: 'nodes', dimensions: 8);
         CALL learn.walk_embedding('few', name: 'walks', dimensions: 8, length: 3, window: 2, samples: 100)",
    )
    .unwrap();
    let mut calls = CALLS.to_vec();
    if cfg!(feature = "learning") {
        db.execute(
            "CALL learn.classifier('few', name: 'classes', topology: 'cliqueph', width: 256, epochs: 1, validation: 0);
             CALL learn.order_embedding('few', name: 'order', steps: 1);
             CALL learn.order_embedding('few', name: 'near', kind: 'neuromatch', steps: 1)",
        )
        .unwrap();
        calls.extend(LEARNING_CALLS);
    }
    for signature in db.procedures() {
        assert!(
            calls.iter().any(|(name, ..)| *name == signature.name()),
            "{} is not tried",
            signature.name()
        );
    }

    let call = |&(name, collection, arguments): &(&str, &str, &str)| match collection {
        "" => format!("CALL {name}({arguments})"),
        _ => format!(
            "FROM {collection} g UNWIND range(1, 99999) AS i UNWIND range(1, 99999) AS j CALL {name}({arguments}) RETURN count(*)"
        ),
    };
    let evaluate = |expression| format!("FROM large g UNWIND [$long] AS long RETURN {expression}");
    let long =
        Parameters::new().with("long", Vec::from_iter((0..2_000_000_i64).map(|at| at * 7919 % 1_000_003)));
    let mut session = db.session();
    session.settings.timeout = Some(Duration::from_secs_f64(TIMEOUT));
    let mut faults = Vec::new();
    for statement in calls.iter().map(call).chain(EXPRESSIONS.iter().map(evaluate)) {
        let start = Instant::now();
        let outcome = session.execute(&statement, &long);
        println!("{:6.2} s  {statement}", start.elapsed().as_secs_f64());
        if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Timeout)
            || start.elapsed() > PATIENCE
        {
            faults.push(format!("{statement}: {outcome:?} after {:?}", start.elapsed()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
