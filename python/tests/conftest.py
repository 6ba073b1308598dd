import random
from pathlib import Path

import networkx as nx
import pytest

import hassedb

ROOT = Path(__file__).parents[2]
# No machine finds all of these embeddings.
ENDLESS = "UNWIND [$host] AS host MATCH (a)--(b)--(c)--(d)--(e)--(f)--(h)--(i) IN host RETURN sum(id(a) * id(i))"
SMILES = [
    "C[C@H](N)C(=O)[O-]",
    "F/C=C/c1cc[nH]c1",
    "[13CH4].[Na+]",
    "[2H]O[CH3:4]",
    "c1ccc2ccccc2c1",
    "[H][H]",
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ImportError as error:
        if error.name in ("torch", "torch_geometric"):
            pytest.skip("it needs PyTorch, which `scripts/test --torch` installs")
        raise


@pytest.fixture
def db():
    with hassedb.connect() as connection:
        yield connection


@pytest.fixture
def stored(db):
    """A graph's way through a database."""

    def through(graph, **options):
        db.execute("DROP COLLECTION IF EXISTS nets")
        db.insert("nets", graph, **options)
        return db.execute("FROM nets g RETURN g").scalar()

    return through


@pytest.fixture
def endless():
    return ENDLESS, {"host": nx.complete_graph(60)}


def random_graphs(count, seed=0):
    """Small labelled graphs with names, weights and classes."""
    rng = random.Random(seed)
    graphs = []
    for number in range(count):
        graph = nx.gnm_random_graph(
            rng.randint(3, 11), rng.randint(2, 16), seed=rng.getrandbits(32)
        )
        nx.set_node_attributes(graph, {node: rng.choice("CCNO") for node in graph}, "label")
        graph.graph.update(
            name=f"g{seed}-{number}", weight=rng.uniform(-1, 1) * 10 ** rng.randint(-8, 8)
        )
        graph.graph["class"] = rng.randrange(3)
        graphs.append(graph)
    return graphs
