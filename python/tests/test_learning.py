import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch_geometric.loader import DataLoader

import hassedb
from conftest import random_graphs
from hassedb.pyg import GraphDataset
from hassedb.sklearn import GraphFeatures


class OnRows(GraphFeatures):
    """The checks bring tables of numbers, so here each row stands for a graph."""

    def _graphs(self, X):
        sizes = [3 + int(abs(float(row[0])) * 7) % 6 for row in np.asarray(X)]
        return super()._graphs([nx.wheel_graph(size) for size in sizes])

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.no_validation = True, True
        return tags


ABOUT_TABLES = ("check_estimator_sparse", "check_fit1d", "check_transformer_general")


@parametrize_with_checks([OnRows(spectral=True, walks=True, threads=1)])
def test_the_estimator_checks(estimator, check):
    if check.func.__name__.startswith(ABOUT_TABLES):
        pytest.skip("it is about the shape of a table of numbers")
    check(estimator)


def test_ranges_are_fitted_to_the_training_graphs_alone(db):
    training, later = random_graphs(30), [nx.complete_graph(14)]
    features = GraphFeatures(topology={"method": "image", "max_size": 3}, walks={"length": 2})
    fitted = features.fit_transform(training)
    db.insert("training", training)
    db.execute(
        "CREATE FEATURE shape ON training g AS topology.features(g, method: 'image', max_size: 3)"
    )
    db.insert("training", later)
    expected = db.execute(
        "FROM training g RETURN g.shape, walks.distribution(g, length: 2)"
    ).to_numpy()
    np.testing.assert_array_equal(fitted, expected[:30])
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(features)).transform(later), expected[30:]
    )
    assert len(features.get_feature_names_out()) == fitted.shape[1]


def test_columns_are_named_for_what_they_hold():
    features = GraphFeatures({"max_size": 3}, {"times": [0.5]}, {"length": 2}, eigenvalues={"k": 5})
    features.set_output(transform="pandas")
    frame = features.fit_transform([nx.complete_graph(4), nx.star_graph(5)])
    assert frame.columns.is_unique
    assert frame["topology_graph_h1_infinite_bars"].tolist() == [3, 0]
    assert frame["topology_graph_h0_birth_min"].tolist() == [3, 1]
    assert frame["topology_cliques3_h0_infinite_bars"].tolist() == [1, 0]
    np.testing.assert_allclose(frame["walks_0-1-0"], [1 / 3, (1 + 5 / 5) / 6])
    np.testing.assert_allclose(frame["eigenvalues_3"], [4, 1])
    np.testing.assert_allclose(frame["eigenvalues_4"], [0, 1])
    assert "spectral_heat_trace_0.5" in frame


def test_a_pipeline_learns_from_a_column_of_graphs():
    graphs = [nx.random_labeled_tree(12, seed=seed) for seed in range(15)]
    graphs += [nx.watts_strogatz_graph(12, 4, 0.2, seed=seed) for seed in range(15)]
    frame = pd.DataFrame({"graph": [hassedb.Graph.of(it) for it in graphs]})
    columns = make_column_transformer((GraphFeatures(), ["graph"]))
    grid = {"columntransformer__graphfeatures__spectral": [False, {"times": 8}]}
    pipeline = make_pipeline(columns, StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise")
    assert search.fit(frame, [0] * 15 + [1] * 15).best_score_ == 1


@pytest.fixture
def stored(tmp_path):
    graphs = [*random_graphs(24), nx.empty_graph(2)]
    graphs[-1].graph["class"] = 0
    for graph in graphs:
        nx.set_node_attributes(graph, {node: [node, 0.5] for node in graph}, "attributes")
        nx.set_edge_attributes(graph, {edge: sum(edge) for edge in graph.edges}, "attributes")
    with hassedb.connect(tmp_path / "db") as db:
        db.insert("nets", graphs)
        db.execute("CREATE INDEX ON nets USING cliques(max_size: 4)")
    return tmp_path / "db", graphs


def test_a_dataset_has_features_targets_and_cliques(stored):
    path, graphs = stored
    dataset = GraphDataset(path, "nets", target="class", cliques=4)
    assert (len(dataset), dataset.num_classes, dataset.num_node_features) == (25, 3, 5)
    for data, graph in zip(dataset, graphs, strict=True):
        assert data.validate() and data.y.item() == graph.graph["class"]
        assert torch.equal(data.edge_attr[:, 0], data.edge_index.sum(0).float())
        assert data.x[:, 2:].tolist() == [
            [it == label for label in "CNO"] for _, it in graph.nodes("label")
        ]
        cliques = [sorted(it) for it in nx.enumerate_all_cliques(graph)]
        for size in (2, 3, 4):
            assert sorted(data[f"cliques_{size}"].tolist()) == sorted(
                it for it in cliques if len(it) == size
            )
    assert len(GraphDataset(path, "nets", where="node_count(g) < $n", parameters={"n": 3})) == 1


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_loader_workers_read_and_batches_keep_facets(stored, context):
    dataset = GraphDataset(stored[0], "nets", target="class", cliques=4).shuffle()
    assert dataset[0].num_nodes > 0
    batches = list(
        DataLoader(dataset, batch_size=7, num_workers=2, multiprocessing_context=context)
    )
    assert sorted(torch.cat([it.id for it in batches]).tolist()) == list(range(25))
    assert sum(len(it.cliques_4) for it in batches) > 0
    for batch, size in itertools.product(batches, (3, 4)):
        below = batch[f"cliques_{size - 1}"]
        for nodes, facets in zip(
            batch[f"cliques_{size}"].tolist(), batch[f"facets_{size}"], strict=True
        ):
            assert sorted(map(tuple, below[facets].tolist())) == list(
                itertools.combinations(nodes, size - 1)
            )


def test_integer_targets_keep_their_values(db):
    db.insert("m", [nx.path_graph(n) for n in (2, 3, 4)])
    db.execute("FROM m g SET g.boils = 10 * node_count(g)")
    assert [it.y.tolist() for it in GraphDataset(db, "m", target="boils")] == [[20], [30], [40]]
    coded = GraphDataset(db, "m", target="boils", as_classes=True)
    assert (coded.classes, [int(it.y) for it in coded]) == ([20, 30, 40], [0, 1, 2])
