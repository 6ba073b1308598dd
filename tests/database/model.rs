//! Random writes, rollbacks, compactions and reopenings, against a map in memory.

use std::collections::BTreeMap;

use hassedb::{Graph, GraphBuilder, NodeId, Parameters, Property, Session};

fn random_graph(random: &mut fastrand::Rng, most_nodes: u32) -> Graph {
    let value = |random: &mut fastrand::Rng| match random.u8(..6) {
        0 => Property::Null,
        1 => random.f64().into(),
        2 => format!("é{}", random.u8(..)).into(),
        3 => vec![Property::from(true), vec![random.f64()].into()].into(),
        _ => random.i64(..).into(),
    };
    let label = |random: &mut fastrand::Rng| ["", "a", "b", "c", "d"][random.usize(..5)];
    let (mut builder, nodes) = (GraphBuilder::undirected(), random.u32(0..=most_nodes));
    for _ in 0..nodes {
        let node = builder.add_node(label(random));
        builder.set_node_property(node, "n", value(random));
        random.bool().then(|| builder.set_node_name(node, &format!("{:02}", random.u8(..))));
    }
    for _ in 0..2 * nodes {
        let edge = builder.add_edge(NodeId(random.u32(..nodes)), NodeId(random.u32(..nodes)), label(random));
        builder.set_edge_property(edge, "e", value(random));
    }
    builder.set_property("g", value(random));
    builder.build().unwrap()
}

/// All that a graph holds, apart from the order of parallel edges.
fn contents(graph: &Graph) -> String {
    let copy = graph.to_petgraph::<hassedb::petgraph::Undirected>();
    let nodes: Vec<_> = graph
        .view()
        .nodes()
        .zip(copy.node_weights())
        .map(|(id, node)| (graph.node_name(id), &node.label, &node.properties))
        .collect();
    let mut edges: Vec<_> = copy
        .raw_edges()
        .iter()
        .map(|edge| format!("{:?}", (edge.source(), edge.target(), &edge.weight)))
        .collect();
    edges.sort();
    format!("{:?}", (nodes, edges, &graph.properties))
}

fn change(session: &mut Session, model: &mut BTreeMap<u64, Graph>, random: &mut fastrand::Rng) {
    let (modulus, rest, value) = (random.u64(2..6), random.u64(..2), random.i64(..));
    let parameters = Parameters::new().with("value", value);
    let mut run = |ending: &str| {
        session.execute(&format!("FROM t g WHERE id(g) % {modulus} = {rest} {ending}"), &parameters).unwrap()
    };
    let chosen = model.iter_mut().filter(|(id, _)| *id % modulus == rest).map(|(_, graph)| graph);
    match random.u8(..10) {
        0 => {
            run("DELETE g");
            model.retain(|id, _| id % modulus != rest);
        }
        1 => {
            run("SET g.g = $value");
            chosen.for_each(|graph| _ = graph.properties.insert("g".into(), value.into()));
        }
        2 => {
            run("MATCH (n) WHERE id(n) = 1 SET n.n = $value");
            chosen
                .filter(|graph| graph.node_count() > 1)
                .for_each(|graph| graph.node_properties.entry("n".into()).or_default().set(1, value.into()));
        }
        kind => {
            // Now and then, more graphs than a page of properties holds, or one larger than a block.
            let (count, most_nodes) = [(1100, 3), (1, 12_000)]
                .get(random.usize(..16))
                .copied()
                .unwrap_or((u32::from(kind).pow(2) / 9, 5));
            let graphs: Vec<_> = (0..count).map(|_| random_graph(random, most_nodes)).collect();
            model.extend(session.insert("t", &graphs).unwrap().zip(graphs));
        }
    }
}

#[test]
fn the_database_holds_what_was_committed() {
    let (folder, none) = (tempfile::tempdir().unwrap(), Parameters::new());
    let (random, mut model) = (&mut fastrand::Rng::with_seed(11), BTreeMap::new());
    for round in 0..12 {
        let mut session = crate::open(Some(folder.path()), 2).session();
        session.execute("CREATE COLLECTION IF NOT EXISTS t", &none).unwrap();
        (0..6).for_each(|_| change(&mut session, &mut model, random));

        let mut tentative = model.clone();
        session.execute("BEGIN", &none).unwrap();
        (0..3).for_each(|_| change(&mut session, &mut tentative, random));
        let ending = ["COMMIT", "ROLLBACK", "COMMIT; COMPACT"][round % 3];
        session.execute(ending, &none).unwrap();
        if ending != "ROLLBACK" {
            model = tentative;
        }

        let stored =
            session.query("CHECK; FROM t g RETURN id(g), g", &none).unwrap().all::<(u64, Graph)>().unwrap();
        assert!(stored.iter().map(|(id, _)| id).eq(model.keys()), "round {round}");
        for (id, graph) in stored {
            assert!(contents(&graph) == contents(&model[&id]), "round {round}, graph {id}");
        }
    }
    assert!(model.len() > 100);
}
