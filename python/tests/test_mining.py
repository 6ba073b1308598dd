import itertools

import networkx as nx
import pytest
from networkx.algorithms.isomorphism import GraphMatcher, categorical_node_match
from scipy.stats import chi2_contingency

from conftest import random_graphs


def contains(graph, pattern):
    matcher = GraphMatcher(graph, pattern, node_match=categorical_node_match("label", None))
    return matcher.subgraph_is_monomorphic()


def test_frequent_patterns_come_as_graphs_with_their_support(db):
    graphs = random_graphs(30)
    db.insert("nets", graphs)
    rows = db.execute(
        "CALL mine.frequent('nets', support: $s, max_edges: 3)", {"s": 0.4}
    ).fetchall()
    assert len(rows) > 10
    for pattern, edges, support in rows:
        copy = pattern.to_networkx()
        assert copy.number_of_edges() == edges
        assert sum(contains(graph, copy) for graph in graphs) == support >= 12
        query = "FROM nets g WHERE g CONTAINS $p RETURN count(*)"
        assert db.execute(query, {"p": pattern}).scalar() == support


def test_discriminative_scores_are_scipys(db):
    graphs = random_graphs(30)
    db.insert("nets", graphs)
    frame = db.execute("CALL mine.discriminative('nets', k: 5, max_edges: 3)").to_pandas()
    assert len(frame) == 5 and frame["score"].is_monotonic_decreasing
    for pattern, score in zip(frame["pattern"], frame["score"], strict=True):
        table = [[0, 0] for _ in range(3)]
        for graph in graphs:
            table[graph.graph["class"]][contains(graph, pattern.to_networkx())] += 1
        assert score == pytest.approx(chi2_contingency(table).statistic)


def test_motifs_and_orbits_of_a_networkx_graph(db):
    graph = nx.gnm_random_graph(14, 40, seed=0)
    parts = [graph.subgraph(nodes) for nodes in itertools.combinations(graph, 4)]
    motifs = db.execute("CALL graph.motifs($g)", {"g": graph}).fetchall()
    assert len(motifs) == 6
    for pattern, count in motifs:
        assert count == sum(nx.is_isomorphic(part, pattern.to_networkx()) for part in parts)
    orbits = db.execute("CALL graph.orbits($g) RETURN vector", {"g": graph}).to_numpy()
    assert orbits.shape == (14, 15)
    assert orbits[:, 3].tolist() == list(nx.triangles(graph).values())
