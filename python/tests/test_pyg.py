import itertools

import networkx as nx
import pytest

pytest.importorskip("torch_geometric")

import torch
from rdkit import Chem
from rdkit.Chem import AllChem
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.loader import DataLoader
from torch_geometric.utils import from_networkx

import hassedb
from conftest import SMILES, random_graphs
from hassedb import Graph
from hassedb.pyg import GraphDataset


@pytest.fixture
def saved(tmp_path):
    graphs = [*random_graphs(24), nx.empty_graph(2)]
    graphs[-1].graph["class"] = 0
    for graph in graphs:
        nx.set_node_attributes(graph, {node: [node, 0.5] for node in graph}, "attributes")
        nx.set_edge_attributes(graph, {edge: sum(edge) for edge in graph.edges}, "attributes")
    with hassedb.connect(tmp_path / "db") as db:
        db.insert("nets", graphs)
        db.execute("CREATE INDEX ON nets USING cliques(max_size: 4)")
    return tmp_path / "db", graphs


def test_a_dataset_has_features_targets_and_cliques(saved):
    path, graphs = saved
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
def test_loader_workers_read_and_batches_keep_facets(saved, context):
    dataset = GraphDataset(saved[0], "nets", target="class", cliques=4).shuffle()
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


def test_pyg_tells_whose_an_attribute_is():
    path = nx.Graph([(0, 1, {"weight": 5.0, "tag": "a"}), (1, 2, {"weight": 7.0, "tag": "b"})])
    assert Graph.of(from_networkx(path)).edge_properties == {"weight": [5, 7], "tag": ["a", "b"]}
    arc = Graph(2, [(0, 1)], directed=True, properties={"year": 1999})
    assert Graph.of(arc.to_pyg()).properties == {"year": 1999}
    index = torch.tensor([[0, 0, 1, 1], [1, 1, 0, 0]])
    assert not Graph.of(Data(edge_index=index, w=torch.tensor([1, 2, 2, 1]), num_nodes=2)).directed


def test_any_molecules_make_a_batch():
    placed = Chem.MolFromSmiles("OCCN")
    placed.SetProp("_Name", "placed")
    AllChem.Compute2DCoords(placed)
    graphs = [Graph.of(placed), *map(Graph.from_smiles, ["C", *SMILES])]
    for first in range(len(graphs)):
        batch = Batch.from_data_list([it.to_pyg() for it in graphs[first:] + graphs[:first]])
        assert (int(batch.isotope.sum()), len(batch.pos)) == (15, batch.num_nodes)


def test_pyg_tensors(stored):
    data = Data(
        x=torch.rand(3, 2, requires_grad=True),
        edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]),
        edge_attr=torch.tensor([[1.0], [1.0], [2.0], [2.0]]),
        y=torch.tensor([4]),
    )
    graph = stored(data)
    assert (graph.directed, graph.edge_count, graph.properties) == (False, 2, {"y": 4})
    back = graph.to_pyg()
    assert all(torch.equal(back[key], value) for key, value in data.items())
    data.edge_attr[0] = 5
    assert stored(data).directed


def test_a_graph_with_no_node_has_features_of_the_same_width(db):
    db.insert("nets", [Graph(0), Graph(1, node_properties={"at": [[1.0, 2.0]]})])
    dataset = GraphDataset(db, "nets", node_features=["at"])
    assert Batch.from_data_list(list(dataset)).x.tolist() == [[1.0, 2.0]]


def test_several_graphs_or_kinds_of_node_in_one_object_are_refused(db):
    mixed = HeteroData()
    mixed["author"].x = torch.eye(2)
    with pytest.raises(hassedb.DataError, match="to_homogeneous"):
        db.insert("nets", mixed)
    with pytest.raises(hassedb.DataError, match="to_data_list"):
        db.insert("nets", Batch.from_data_list([Data(x=torch.eye(2))] * 2))
