"""PyTorch Geometric's `Data`, which lists an undirected edge in both directions."""

from collections import Counter
from typing import Any

import numpy as np

from .._convert import library
from .._native import Graph
from ..errors import DataError
from . import KIND, Columns, assemble, attributes, own_attributes

NAMES = "node_name"
# The one edge attribute whose property keeps the prefix.
FEATURES = "edge_attr"
# Attributes that start with `_` are left out of a batch. These two hold the properties that only
# some molecules have, and the keys that belong to the graph, whatever their length.
ASIDE, OWN_KEYS = "_hassedb_aside", "_hassedb_own"

# The attributes that every molecule gets, so that any two make a batch, each with its default.
OF_ATOMS = {"hydrogens": 0, "charge": 0, "isotope": 0, "atom_map": 0}
OF_ATOMS_AS_TEXT, OF_BONDS = ("chirality", "stereo_group"), ("donor", "geometry")
AXES = ("x", "y", "z")


def _array(value: Any) -> Any:
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _pick(column: Any, positions: Any) -> Any:
    return column[positions] if isinstance(column, np.ndarray) else [column[at] for at in positions]


def _is_symmetric(edges: Any, columns: Columns) -> bool:
    forward, backward = np.lexsort(edges.T[::-1]), np.lexsort(edges.T)
    if not np.array_equal(edges[forward], edges[backward, ::-1]):
        return False
    pairs = ((_pick(column, forward), _pick(column, backward)) for column in columns.values())
    if all(a.tobytes() == b.tobytes() if isinstance(a, np.ndarray) else a == b for a, b in pairs):
        return True
    if np.diff(edges[forward], axis=0).any(axis=1).all():
        return False
    # Parallel edges may be listed in another order from the other end.
    lists = (it.tolist() if isinstance(it, np.ndarray) else it for it in columns.values())
    values = map(repr, zip(*lists, strict=True))
    counts = Counter(zip(*edges.T.tolist(), values, strict=True))
    return all(counts[b, a, value] == count for (a, b, value), count in counts.items())


def _owner(data: Any, key: str, is_single: bool) -> str:
    """Whether an attribute is of the graph, of its nodes or of its edges, by PyG's own tests."""
    if key.startswith("graph_") or key in getattr(data, OWN_KEYS, ()) or (is_single and key == "y"):
        return "graph"
    # PyG remembers its first answer, which for a list as long as both is that of the first test.
    if "edge" in key and data.is_edge_attr(key):
        return "edge"
    if data.is_node_attr(key):
        return "node"
    return "edge" if data.is_edge_attr(key) else "graph"


def read(data: Any, node_label: str, edge_label: str, directed: bool | None) -> Graph:
    if hasattr(data, "node_types"):
        raise DataError("the graph is heterogeneous; pass its to_homogeneous()")
    if "ptr" in data and hasattr(data, "to_data_list"):
        raise DataError("this is a batch of graphs; pass its to_data_list()")
    if "adj_t" in data and "edge_index" not in data:
        raise DataError("the graph has `adj_t` in place of `edge_index`")
    count, index = data.num_nodes or 0, data.edge_index
    edges = np.zeros((0, 2), np.int64) if index is None else _array(index).T.astype(np.int64)
    columns: tuple[Columns, Columns, Columns] = ({}, {}, {})
    own, of_nodes, of_edges = columns
    for key, value in data.items():
        if key in ("edge_index", "num_nodes"):
            continue
        array = _array(value)
        is_single = np.shape(array)[:1] == (1,) if isinstance(array, np.ndarray) else False
        owner = _owner(data, key, is_single)
        if owner == "graph":
            own[key.removeprefix("graph_")] = array[0] if is_single else array
            continue
        if isinstance(array, np.ndarray) and data.__cat_dim__(key, value) == -1:
            array = array.T
        name = key.removeprefix("edge_")
        if owner == "node":
            of_nodes[key] = array
        elif key == FEATURES or (name in data and _owner(data, name, False) == "edge"):
            of_edges[key] = array
        else:
            of_edges[name] = array
    own.update(getattr(data, ASIDE, {}))
    if own.get(KIND) == "molecule":
        _strip_molecule(own, of_nodes)
    has_arrows = directed or not _is_symmetric(edges, of_edges)
    if not has_arrows:
        kept = np.flatnonzero(edges[:, 0] <= edges[:, 1])
        edges = edges[kept]
        of_edges.update({key: _pick(column, kept) for key, column in of_edges.items()})
    return assemble(count, edges, has_arrows, columns, (node_label, edge_label, directed), NAMES)


def arcs(graph: Graph) -> tuple[Any, Any]:
    """`edge_index` in sorted order, and the edge that each of its columns stands for."""
    edges, sources = graph.edge_array(), np.arange(graph.edge_count)
    if not graph.directed:
        mirrored = np.flatnonzero(edges[:, 0] != edges[:, 1])
        edges, sources = (
            np.concatenate([edges, edges[mirrored, ::-1]]),
            np.append(sources, mirrored),
        )
    order = np.lexsort(edges.T[::-1])
    return library("torch").from_numpy(np.ascontiguousarray(edges[order].T)), sources[order]


def _tensor(column: Any) -> Any:
    """Numbers of one shape as a tensor, and anything else as it is."""
    try:
        return library("torch").tensor(column)
    except (TypeError, ValueError, RuntimeError):
        return column


def _complete_molecule(
    graph: Graph, own: Columns, of_nodes: Columns, of_edges: Columns, edge_label: str
) -> None:
    """Gives a molecule the attributes that others have. Its coordinates become `pos`."""
    no_values = [None] * graph.node_count
    for key, default in OF_ATOMS.items():
        of_nodes[key] = [default if it is None else it for it in of_nodes.get(key, no_values)]
    for key in OF_ATOMS_AS_TEXT:
        of_nodes.setdefault(key, no_values)
    for key in (edge_label, *OF_BONDS):
        of_edges.setdefault(key, [None] * graph.edge_count)
    of_nodes.setdefault(NAMES, graph.nodes)
    if "pos" not in of_nodes:
        is_placed = all(None not in of_nodes.get(axis, [None]) for axis in AXES)
        axes = [of_nodes.pop(axis) if is_placed else no_values for axis in AXES]
        of_nodes["pos"] = np.array(axes, np.float32).T
    for key in ("name", "smiles"):
        own.setdefault(key, "")


def _strip_molecule(own: Columns, of_nodes: Columns) -> None:
    """The inverse of `_complete_molecule`."""
    for key in of_nodes.keys() & {"isotope", "atom_map"}:
        of_nodes[key] = [int(it) or None for it in of_nodes[key]]
    if np.shape(of_nodes.get("pos", ()))[1:] == (len(AXES),):
        points = np.asarray(of_nodes["pos"])
        if np.isnan(points).all():
            del of_nodes["pos"]
        elif not of_nodes.keys() & set(AXES):
            of_nodes.update(zip(AXES, of_nodes.pop("pos").T, strict=True))
    for key in ("name", "smiles"):
        if own.get(key) == "":
            del own[key]


def write(graph: Graph, *, node_label: str = "label", edge_label: str = "label") -> Any:
    index, sources = arcs(graph)
    data = library("torch_geometric.data").Data(edge_index=index, num_nodes=graph.node_count)
    own, own_keys = own_attributes(graph), []
    of_nodes, of_edges = attributes(graph, node_label, edge_label, NAMES)
    aside = [KIND]
    if graph.kind == "molecule":
        _complete_molecule(graph, own, of_nodes, of_edges, edge_label)
        aside += ["chiral_flag", "extensions"]
    setattr(data, ASIDE, {key: own.pop(key) for key in aside if key in own})

    for key, column in of_nodes.items():
        data[key] = column if key == NAMES else _tensor(column)
    for key, column in of_edges.items():
        values = _pick(column, sources)
        data[key if key == FEATURES else f"edge_{key}"] = _tensor(values) if values else values
    for key, value in own.items():
        tensor = _tensor([value])
        is_taken = key in data or key.startswith(("edge_", "graph_"))
        own_keys.append(f"graph_{key}" if is_taken else key)
        data[own_keys[-1]] = value if isinstance(tensor, list) else tensor
    setattr(data, OWN_KEYS, own_keys)
    return data
