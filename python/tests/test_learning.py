import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hassedb
from conftest import random_graphs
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
