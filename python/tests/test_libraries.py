import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rustworkx as rx
import scipy.sparse
from rdkit import Chem
from rdkit.Chem import AllChem

import hassedb
from conftest import SMILES
from hassedb import Graph
from hassedb.sklearn import GraphFeatures


def rich(kind):
    graph = kind(name="rich", year=1999)
    graph.add_node("b", label="N", mass=14.5, tags=["x", 1])
    graph.add_node("7", label="C", mass=12.0)
    graph.add_node((0, 1), mass=0.25)
    graph.add_node(-3, mass=1.0)
    graph.add_edge("7", "b", label="double", weight=2.5)
    graph.add_edge((0, 1), "b", weight=1.0)
    graph.add_edge("b", "b", weight=0.5)
    return graph


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("library", ["networkx", "igraph", "rustworkx", "pyg"])
def test_names_and_attributes_survive_each_library(stored, kind, library):
    graph = rich(kind)
    there = getattr(stored(graph), f"to_{library}")()
    back = stored(there).to_networkx()
    assert type(back) is kind
    assert nx.utils.graphs_equal(back, graph)
    assert list(back) == list(graph)


def test_networkx_views_multigraphs_and_other_labels(stored):
    view = nx.karate_club_graph().subgraph(range(5, 20))
    graph = stored(view, node_label="club")
    assert set(graph.node_labels) == {"Mr. Hi", "Officer"}
    assert nx.utils.graphs_equal(graph.to_networkx(node_label="club"), nx.Graph(view))

    parallel = nx.MultiDiGraph(
        [(0, 1, {"label": "a"}), (0, 1, {"label": "b"}), (1, 0, {"label": "a"})]
    )
    assert nx.utils.graphs_equal(stored(parallel).to_networkx(), parallel)
    assert stored(parallel, directed=False).edge_labels == ["a", "a", "b"]
    with pytest.warns(hassedb.Note, match="merged 1 repeated edge"):
        assert stored(nx.DiGraph([(0, 1), (1, 0)]), directed=False).edge_count == 1
    with pytest.raises(hassedb.DataError, match="undirected"):
        stored(nx.path_graph(2), directed=True)


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("weights", [None, [1.5, 1.5, 2.5, 1.0]])
@pytest.mark.parametrize("library", ["networkx", "igraph", "rustworkx", "pyg"])
def test_parallel_edges_survive_each_library(stored, kind, weights, library):
    graph = kind()
    for at, ends in enumerate([(0, 1), (0, 1), (0, 1), (1, 2)]):
        graph.add_edge(*ends, **({"weight": weights[at]} if weights else {}))
    back = stored(getattr(stored(graph), f"to_{library}")()).to_networkx()
    assert type(back) is kind
    assert nx.utils.graphs_equal(back, graph)


@pytest.mark.parametrize("library", ["networkx", "igraph", "rustworkx", "pyg", "rdkit", "pickle"])
def test_a_graph_keeps_its_kind(db, library):
    def travelled(graph):
        if library == "pickle":
            return pickle.loads(pickle.dumps(graph))
        return Graph.of(getattr(graph, f"to_{library}")())

    molecule, pattern = (
        Graph.from_smiles("C[C@H](N)C(=O)[18O-] |&1:1|"),
        Graph.from_smarts("[N,O]C"),
    )
    both = {"m": travelled(molecule), "p": travelled(pattern), "was": molecule}
    assert (both["m"].kind, both["p"].kind, both["p"].smarts) == ("molecule", "pattern", "[N,O]C")
    query = "RETURN canonical($m) = canonical($was), count_embeddings($p, $m)"
    assert db.execute(query, both).fetchall() == [(True, 2)]


def test_no_property_makes_a_kind():
    graph = Graph(1, node_labels=["C"], properties={"smarts": "[OH]"})
    assert (graph.kind, graph.smarts, Chem.MolToSmiles(graph.to_rdkit())) == ("plain", None, "C")
    assert Graph(1, node_labels=["C"], kind="molecule").kind == "molecule"
    edited = Graph.from_smarts("CCO").to_networkx()
    edited.remove_node(0)
    with pytest.raises(hassedb.DataError, match="no longer the pattern"):
        Graph.of(edited)


def test_a_stored_zero_is_an_edge():
    square = scipy.sparse.coo_array(([0.0, 0.0, 2.0, 2.0], ([0, 1, 1, 2], [1, 0, 2, 1])))
    graph = Graph.of(square)
    assert (graph.directed, graph.edge_properties) == (False, {"weight": [0.0, 2.0]})
    assert graph.to_scipy().nnz == 4
    assert Graph.of(scipy.sparse.coo_array(([0.0], ([0], [1])), shape=(2, 2))).directed
    assert Graph.of(scipy.sparse.bsr_array(np.eye(2), blocksize=(2, 2))).edge_count == 2


@pytest.mark.parametrize("block", ["a:1,3", "&1:1,3", "o1:1,&1:3"])
def test_rdkit_stereo_groups(stored, block):
    molecule = Chem.MolFromSmiles(f"C[C@H](N)[C@H](O)F |{block}|")
    assert Chem.MolToCXSmiles(stored(molecule).to_rdkit()) == Chem.MolToCXSmiles(molecule)


def test_rdkit_atropisomers_and_bonds_of_order_zero(db):
    biaryl = Chem.MolFromSmiles("Cc1cccc(F)c1-c1c(Cl)cccc1O |wU:7.6|")
    turned = Chem.RenumberAtoms(biaryl, [6, 5, *range(5), *range(7, 16)])
    for molecule in (biaryl, turned, Chem.MolFromSmiles("N~[Pt] |Z:0|")):
        graph = Graph.of(molecule)
        same = db.execute("RETURN isomorphic($g, $back)", {"g": graph, "back": graph.to_rdkit()})
        assert same.scalar() and "|" in graph.properties["smiles"]


def test_igraph_names_that_repeat_stay_a_property(stored):
    graph = stored(igraph.Graph([(0, 1)], vertex_attrs={"name": ["C", "C"]}))
    assert (graph.nodes, graph.node_properties) == ([0, 1], {"name": ["C", "C"]})


def test_rustworkx_payloads_and_gaps(stored):
    graph = rx.PyGraph()
    graph.add_nodes_from(["a", "b", "c"])
    graph.add_edges_from([(0, 1, None), (1, 2, 2.5)])
    graph.remove_node(0)
    found = stored(graph)
    assert (found.nodes, found.edges, found.edge_properties) == (
        ["b", "c"],
        [(0, 1)],
        {"weight": [2.5]},
    )


@pytest.mark.parametrize(
    "kind", [scipy.sparse.csr_matrix, scipy.sparse.coo_array, scipy.sparse.lil_array]
)
@pytest.mark.parametrize("symmetric", [False, True])
def test_scipy_matrices(stored, kind, symmetric):
    dense = np.random.default_rng(0).random((9, 9)).round(1) * (
        np.random.default_rng(1).random((9, 9)) < 0.3
    )
    dense = dense + dense.T if symmetric else dense
    graph = stored(kind(dense))
    assert graph.directed != symmetric
    np.testing.assert_array_equal(graph.to_scipy().toarray(), dense)
    np.testing.assert_array_equal(graph.to_scipy(weight=None).toarray(), dense != 0)


@pytest.mark.parametrize("smiles", SMILES)
def test_rdkit_molecules_keep_atoms_stereo_and_properties(stored, db, smiles):
    molecule = Chem.MolFromSmiles(smiles)
    molecule = Chem.RenumberAtoms(molecule, list(range(molecule.GetNumAtoms()))[::-1])
    molecule.SetProp("_Name", "some")
    molecule.SetProp("code", "007")
    molecule.SetDoubleProp("logp", 1.5)
    molecule.GetAtomWithIdx(0).SetIntProp("mark", 3)
    AllChem.Compute2DCoords(molecule)

    back = stored(molecule).to_rdkit()
    assert Chem.MolToSmiles(back) == Chem.MolToSmiles(molecule)
    assert [it.GetSymbol() for it in back.GetAtoms()] == [
        it.GetSymbol() for it in molecule.GetAtoms()
    ]
    assert (back.GetProp("_Name"), back.GetProp("code"), back.GetDoubleProp("logp")) == (
        "some",
        "007",
        1.5,
    )
    assert back.GetAtomWithIdx(0).GetIntProp("mark") == 3
    np.testing.assert_array_equal(
        back.GetConformer().GetPositions(), molecule.GetConformer().GetPositions()
    )
    same = "RETURN canonical($m) = canonical(smiles($s))"
    assert db.execute(same, {"m": Chem.AddHs(molecule), "s": smiles}).scalar()


@pytest.mark.parametrize("smarts", ["[CX3](=O)[O-]", "[nH]", "[R2]", "C=C", "[!C;!c]~*"])
def test_rdkit_patterns_find_what_rdkit_does(db, smarts):
    molecules, pattern = [Chem.MolFromSmiles(it) for it in SMILES], Chem.MolFromSmarts(smarts)
    db.insert("mols", molecules)
    found = db.execute("FROM mols g WHERE g CONTAINS $p RETURN id(g)", {"p": pattern}).column()
    assert found == [at for at, it in enumerate(molecules) if it.HasSubstructMatch(pattern)]
    assert Chem.MolToSmarts(Graph.of(pattern).to_rdkit()) == Chem.MolToSmarts(pattern)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Graph(2, [(0, 2)]), "edge 0 names node 2"),
        (lambda: Graph(2, np.array([[0, -1]])), "edge 0 names node -1"),
        (lambda: Graph(2, node_labels=["C"]), "has 1 items, but needs 2"),
        (lambda: Graph(["a", "b"], node_labels={"a": "C", "b": "O"}), "not a dict"),
        (lambda: Graph(2, node_properties={"at": pd.DataFrame(np.eye(2))}), "not a DataFrame"),
        (lambda: Graph(2, [(0, 1)], edge_properties={"w": {(0, 1): 2}}), "`w` must be a list"),
        (lambda: Graph(10**10), "at most"),
        (lambda: Graph.of(Chem.MolFromSmiles("CCOC |Sg:n:1,2::ht|")), "polymer"),
        (lambda: Graph.of(None), "got NoneType"),
        (lambda: Graph.of(scipy.sparse.csr_array((2, 3))), "square"),
        (lambda: Graph.from_smiles("C(C"), "not valid SMILES"),
        (lambda: Graph.of(nx.path_graph(2)).to_rdkit(), "element"),
        (
            lambda: Graph(1, node_labels=["C"], node_properties={"label": [1]}).to_igraph(),
            "node_label=",
        ),
    ],
)
def test_bad_graphs(make, cause):
    with pytest.raises(hassedb.DataError, match=cause):
        make()


def test_a_label_that_no_graph_has_is_noted(db):
    graphs = [nx.path_graph(2), nx.path_graph(2)]
    graphs[1].nodes[0]["element"] = "C"
    db.insert("nets", graphs, node_label="element")
    for option in ("node_label", "edge_label"):
        with pytest.warns(hassedb.Note, match="nothing has a value for `elemnt`") as notes:
            db.insert("nets", graphs, **{option: "elemnt"})
        assert notes[0].filename == __file__


def test_keys_and_column_names_are_not_read_as_smiles(db):
    with pytest.raises(hassedb.DataError, match="expected graphs, but got a dict"):
        db.insert("mols", {"C": nx.path_graph(2)})
    with pytest.raises(hassedb.DataError, match="expected graphs, but got a DataFrame"):
        GraphFeatures().fit_transform(pd.DataFrame({"C": ["CCO"], "N": ["CCN"]}))
