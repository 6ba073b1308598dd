"""Distances and common subgraphs from Python, against NetworkX."""

import itertools
import random

import networkx as nx
import pytest
from networkx.algorithms import isomorphism

import hassedb

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


def small_graphs(kind, count):
    rng = random.Random(KINDS.index(kind))
    graphs = [kind() for _ in range(count)]
    for graph in graphs:
        nodes = range(rng.randint(2, 4))
        graph.add_nodes_from((node, {"label": rng.choice("AAB")}) for node in nodes)
        for _ in range(rng.randint(1, 4)):
            graph.add_edge(*rng.sample(nodes, 2), label=rng.choice("xxy"))
    return graphs


def same_label(own, other):
    return own["label"] == other["label"]


def labels_between(graph, source, target):
    edges = graph.get_edge_data(source, target, default={})
    if graph.is_multigraph():
        return [edge["label"] for edge in edges.values()]
    return [edges["label"]] if edges else []


def contains(host, pattern):
    def fits(image):
        if not all(same_label(pattern.nodes[node], host.nodes[image[node]]) for node in pattern):
            return False
        for source, target in pattern.edges():
            own = labels_between(pattern, source, target)
            others = labels_between(host, image[source], image[target])
            if any(own.count(label) > others.count(label) for label in own):
                return False
        return True

    images = itertools.permutations(host, len(pattern))
    return any(fits(dict(zip(pattern, image, strict=True))) for image in images)


def missing_edges(pattern, host):
    isolated = set(nx.isolates(pattern))
    for count in range(pattern.number_of_edges() + 1):
        for left_out in itertools.combinations(pattern.edges, count):
            rest = pattern.copy()
            rest.remove_edges_from(left_out)
            rest.remove_nodes_from(set(nx.isolates(rest)) - isolated)
            if contains(host, rest):
                return count
    return None


@pytest.mark.parametrize("kind", KINDS)
def test_missing_edges_are_the_fewest_to_leave_out(db, kind):
    graphs = small_graphs(kind, 12)
    db.insert("nets", graphs)
    found = db.execute("FROM nets a, nets b RETURN missing_edges(a, b)").column()
    assert found == [missing_edges(*pair) for pair in itertools.product(graphs, repeat=2)]


@pytest.mark.parametrize("kind", KINDS[:2])
def test_edit_distance_is_that_of_networkx(db, kind):
    graphs = small_graphs(kind, 8)
    db.insert("nets", graphs)
    for query in graphs:
        expected = [nx.graph_edit_distance(query, it, same_label, same_label) for it in graphs]
        text = "FROM nets g RETURN edit_distance($q, g), COUNT {CALL graph.edits($q, g)}"
        assert db.execute(text, {"q": query}).fetchall() == [(it, it) for it in expected]
        text = "FROM nets g RETURN edit_distance($q, g) AS edits ORDER BY edits LIMIT 3"
        assert db.execute(text, {"q": query}).column() == sorted(expected)[:3]


def test_a_common_subgraph_has_the_most_nodes(db):
    text = "CALL graph.common_subgraph($g, $h, induced: true, connected: false) YIELD nodes, graph"
    for g, h in itertools.combinations(small_graphs(nx.Graph, 8), 2):
        nodes, shared = db.execute(text, {"g": g, "h": h}).fetchone()
        parts = (
            g.subgraph(part)
            for size in range(len(g) + 1)
            for part in itertools.combinations(g, size)
        )
        matchers = (isomorphism.GraphMatcher(h, part, same_label, same_label) for part in parts)
        assert nodes == max(len(it.G2) for it in matchers if it.subgraph_is_isomorphic())
        assert len(shared.to_networkx()) == nodes


@pytest.mark.parametrize(
    "statement",
    [
        "RETURN edit_distance($g, $h)",
        "RETURN missing_edges($g, $h)",
        "CALL graph.edits($g, $h)",
        "CALL graph.common_subgraph($g, $h)",
        "CALL graph.common_subgraph($g, $h, connected: false)",
        "CALL graph.common_subgraph($g, $h, induced: true)",
        "CALL graph.common_subgraph($g, $h, induced: true, connected: false)",
        "FROM hosts h RETURN id(h) ORDER BY missing_edges($g, h) LIMIT 1",
    ],
)
def test_a_hopeless_search_ends_with_the_timeout(db, statement):
    g, h = (nx.gnm_random_graph(70, 600, seed) for seed in range(2))
    db.insert("hosts", [h])
    db.execute("SET timeout = 0.05")
    with pytest.raises(hassedb.Error, match="timeout"):
        db.execute(statement, {"g": g, "h": h})
