//! Spectra, walk embeddings and similarity search, through the database.

use std::time::{Duration, Instant};

use fastrand::Rng;
use hassedb::{ErrorKind, Graph, GraphBuilder, Parameters, Property, Session, Value};

use crate::topology::{data, import};

fn rows(session: &mut Session, query: &str, parameters: &Parameters) -> Result<Vec<Vec<Value>>, String> {
    let rows = session.query(query, parameters).map_err(|error| error.message().to_owned())?;
    Ok(rows.iter().map(|row| row.values().to_vec()).collect())
}

fn number(session: &mut Session, query: &str) -> f64 {
    rows(session, query, &Parameters::new()).unwrap()[0][0].get().unwrap()
}

/// A graph on some nodes, each joined to `links` random earlier ones.
fn random_graph(rng: &mut Rng, nodes: usize, links: usize) -> GraphBuilder {
    let mut builder = GraphBuilder::undirected();
    let ids: Vec<_> = (0..nodes).map(|_| builder.add_node(["C", "N", "O"][rng.usize(..3)])).collect();
    for node in (1..nodes).flat_map(|node| vec![node; links]) {
        builder.add_edge(ids[rng.usize(..node)], ids[node], "");
    }
    builder
}

fn session_of(graphs: &[Graph], threads: usize) -> Session {
    let mut session = crate::open(None, threads).session();
    session.insert("data", graphs).unwrap();
    session
}

#[cfg(feature = "cli")]
#[test]
fn the_pages_run_and_the_odd_graphs_come_first() {
    use crate::documents::run_examples;
    use crate::program::Folder;
    run_examples(include_str!("../../docs/spectral.md"), &Folder::new());
    let folder = Folder::new();
    run_examples(include_str!("../../docs/embeddings.md"), &folder);
    let oddest = folder.rows("CALL learn.anomalies('mols', features: 'walks', k: 3) RETURN id LIMIT 2");
    assert_eq!(oddest, "id\n6\n5\n");
}

/// Mostly vectors on a coarse grid, so that there are ties, and now and then something awkward.
fn random_vector(rng: &mut Rng) -> Property {
    let mut numbers: Vec<f64> =
        (0..5).map(|_| 1000.0 * f64::from(rng.bool()) + f64::from(rng.i32(-3..4)) / 3.0).collect();
    match rng.usize(..100) {
        0 | 1 => return Property::Null,
        2 => return numbers.into_iter().map(Property::from).collect::<Vec<_>>().into(),
        3 => numbers.fill(0.0),
        4 => numbers[0] = [f64::NAN, f64::INFINITY, 1e200, 1e9, 1e-200][rng.usize(..5)],
        _ => {}
    }
    numbers.into()
}

#[test]
fn nearest_neighbours_are_those_of_a_full_sort() {
    let mut rng = Rng::with_seed(1);
    let mut graph = |_| {
        let mut builder = random_graph(&mut rng, 4, 1);
        builder.set_property("v", random_vector(&mut rng));
        builder.build().unwrap()
    };
    let batches = [2500, 1100, 3].map(|size| (0..size).map(&mut graph).collect::<Vec<_>>());
    let conditions = [
        "true",
        "g CONTAINS (:N)--(:O)--(:N)",
        "NOT g CONTAINS (:C) AND id(g) % 3 = 0",
        "id(g) BETWEEN 2400 AND 2600",
        "g.v IS NULL OR id(g) = 7",
        "id(g) < 0",
    ];
    for threads in [1, 3] {
        let (mut session, none) = (session_of(&batches[0], threads), Parameters::new());
        batches[1..].iter().for_each(|batch| _ = session.insert("data", batch).unwrap());
        for round in 0..60 {
            if round % 20 == 10 {
                let change = "FROM data g WHERE id(g) % 50 = $r DELETE g; FROM data g WHERE id(g) % 7 = 1 SET g.v = vector([$r, 0, 0, 0, 1])";
                session.execute(change, &none.clone().with("r", round % 50)).unwrap();
            }
            let (condition, metric) = (conditions[rng.usize(..6)], ["euclidean", "cosine"][rng.usize(..2)]);
            let (more, skip, limit) =
                (["", ", id(g) DESC"][rng.usize(..2)], rng.usize(..3), rng.usize(1..40));
            let query = |wrapper: &str| {
                let key = format!("{wrapper}(distance(g.v, $v, metric: '{metric}'))");
                format!(
                    "FROM data g WHERE {condition} RETURN id(g), {key} AS d ORDER BY d{more} SKIP {skip} LIMIT {limit}"
                )
            };
            let target = Parameters::new().with("v", random_vector(&mut rng));
            let is_pruned = |session: &mut Session, query: &str| {
                rows(session, &format!("EXPLAIN {query}"), &target)
                    .unwrap()
                    .iter()
                    .any(|row| row[0] == "nearest".into())
            };
            let (fast, plain) = (query(""), query("coalesce"));
            assert!(is_pruned(&mut session, &fast) && !is_pruned(&mut session, &plain));
            assert_eq!(rows(&mut session, &fast, &target), rows(&mut session, &plain, &target), "{fast}");
        }
    }
}

#[test]
fn a_search_measures_few_vectors_and_still_meets_one_of_another_length() {
    let (mut session, none) = (crate::open(None, 1).session(), Parameters::new());
    session
        .execute(
            "UNWIND range(1, 3000) AS i INSERT (:C) INTO data SET v = vector([sin(i), cos(i * i), 1])",
            &none,
        )
        .unwrap();
    let query = "FROM data g RETURN id(g) ORDER BY distance(g.v, [1, 0, 0]) LIMIT 5";
    let profile = rows(&mut session, &format!("PROFILE {query}"), &none).unwrap();
    let nearest = profile.iter().find(|row| row[0] == "nearest".into()).unwrap();
    assert!(nearest[1] == 3000.into() && nearest[2] < 15.into(), "{nearest:?}");

    session.execute("FROM data g WHERE id(g) = 2000 SET g.v = vector([9, 9])", &none).unwrap();
    assert_eq!(
        rows(&mut session, query, &none).unwrap_err(),
        "vectors of 2 and 3 numbers cannot be compared"
    );
}

#[test]
fn threads_change_no_result() {
    let mut rng = Rng::with_seed(2);
    let graphs: Vec<_> = [4200]
        .into_iter()
        .chain(2..60)
        .map(|nodes| random_graph(&mut rng, nodes, 3).build().unwrap())
        .collect();
    let queries = [
        "FROM data g WHERE id(g) = 0 CALL spectral.eigen(g, k: 6, laplacian: 'normalized') RETURN value, vector",
        "FROM data g CALL spectral.label_nodes(g, [n IN nodes(g) | CASE WHEN id(n) < 20 THEN id(n) END]) RETURN class, score",
        "FROM data g RETURN spectral.signature(g, times: 3, probes: 20)",
        "CALL learn.node_embedding('data', 'nodes', dimensions: 4, walks: 1, length: 3)",
        "CALL learn.walk_embedding('data', 'walks', dimensions: 4, length: 4, samples: 100, epochs: 1)",
        "FROM data g SET g.a = embed.virtual_node(g, 'nodes', samples: 50), g.b = embed.graph(g, 'walks', samples: 100)",
        "CALL learn.anomalies('data', features: ['a', 'b'], method: 'lof')",
    ];
    let [one, many] = [1, 3].map(|threads| {
        let mut session = session_of(&graphs, threads);
        queries.map(|query| rows(&mut session, query, &Parameters::new()).unwrap())
    });
    assert!(one == many && one[6].len() == graphs.len());
}

#[test]
fn large_work_is_refused_or_stopped_in_time() {
    let mut rng = Rng::with_seed(3);
    let mut session =
        session_of(&[13_000, 3000].map(|nodes| random_graph(&mut rng, nodes, 4).build().unwrap()), 1);
    session.execute("FROM data g MATCH (n) SET n.x = id(n)", &Parameters::new()).unwrap();
    let mut failure = |id: usize, call: &str, timeout: Option<Duration>| {
        session.settings.timeout = timeout;
        let (start, query) =
            (Instant::now(), format!("FROM data g WHERE id(g) = {id} CALL {call} RETURN count(*)"));
        let error = session.query(&query, &Parameters::new()).unwrap_err();
        assert!(start.elapsed() < Duration::from_secs(10), "{call}");
        error
    };
    for call in [
        "spectral.fourier(g, 'x')",
        "spectral.filter(g, 'x', 'low_pass', cutoff: 1)",
        "spectral.signature(g)",
        "walks.anonymous(g, 9)",
    ] {
        assert_eq!(failure(0, call, None).kind(), ErrorKind::Limit, "{call}");
    }
    for call in [
        "spectral.eigen(g, k: 150)",
        "spectral.eigenvalues(g)",
        "spectral.smooth(g, 'x', steps: 1000000)",
        "walks.anonymous(g, 8, max_walks: 1e15)",
        "walks.node2vec(g, epochs: 1000)",
    ] {
        assert!(failure(1, call, Some(Duration::from_millis(30))).message().starts_with("timeout"), "{call}");
    }
}

#[test]
fn cora_is_labelled_about_as_well_as_published() {
    let Some(folder) = data().map(|folder| folder.join("graphs")) else { return };
    let mut session = import(&folder.join("cora.cites.gz"));
    let path = |name: &str| folder.join(name).display().to_string();
    let files =
        Parameters::new().with("content", path("cora.content.gz")).with("split", path("cora.split.csv"));
    let setup = "IMPORT $content INTO data NODES WITH (key: 'id', columns: ['id', 'words*', 'class']);
        IMPORT $split INTO data NODES WITH (key: 'node'); FROM data g MATCH (n) SET n.known = n.split = 'train'";
    session.execute(setup, &files).unwrap();
    let mut right = |settings: &str| {
        let call = format!("spectral.label_nodes(g, target: 'class', train: 'known', {settings})");
        number(
            &mut session,
            &format!(
                "FROM data g CALL {call} WHERE node.split = 'test' AND class = node.class RETURN count(*)"
            ),
        )
    };
    assert!(right("method: 'laplacian'") >= 680.0);
    if cfg!(feature = "learning") {
        assert!(
            right("method: 'gcn', features: 'words', width: 16, epochs: 40, learning_rate: 0.05") >= 770.0
        );
    }
}

#[test]
fn vectors_that_single_precision_holds_read_back_exactly() {
    let (mut session, none) = (crate::open(None, 1).session(), Parameters::new());
    let vectors = "FROM data g RETURN g.v";
    let expected = |rows: [[f64; 2]; 3]| Ok(rows.map(|row| vec![Value::from(&row[..])]).to_vec());
    session
        .execute("UNWIND [1, 2, 3] AS i INSERT (:C) INTO data SET v = vector([i / 4.0, -i])", &none)
        .unwrap();
    assert_eq!(rows(&mut session, vectors, &none), expected([[0.25, -1.0], [0.5, -2.0], [0.75, -3.0]]));
    session
        .execute("FROM data g WHERE id(g) = 1 SET g.v = vector([0.1, 1e300]); COMPACT; CHECK", &none)
        .unwrap();
    assert_eq!(rows(&mut session, vectors, &none), expected([[0.25, -1.0], [0.1, 1e300], [0.75, -3.0]]));
}
