"""PyTorch Geometric's `Data`, which lists an undirected edge in both directions."""

from typing import Any

import numpy as np

from .._convert import library
from .._native import Graph
from ..errors import DataError
from . import Columns, assemble, attributes

NAMES = "node_name"
# The one edge attribute whose property keeps the prefix.
FEATURES = "edge_attr"


def _array(value: Any) -> Any:
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _pick(column: Any, positions: Any) -> Any:
    return column[positions] if isinstance(column, np.ndarray) else [column[at] for at in positions]


def _is_symmetric(edges: Any, columns: Columns) -> bool:
    forward, backward = np.lexsort(edges.T[::-1]), np.lexsort(edges.T)
    pairs = ((_pick(column, forward), _pick(column, backward)) for column in columns.values())
    return np.array_equal(edges[forward], edges[backward, ::-1]) and all(
        a.tobytes() == b.tobytes() if isinstance(a, np.ndarray) else a == b for a, b in pairs
    )


def read(data: Any, node_label: str, edge_label: str, directed: bool | None) -> Graph:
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
        if key.startswith("edge_") and hasattr(value, "__len__") and len(value) == len(edges):
            of_edges[key if key == FEATURES else key.removeprefix("edge_")] = array
        elif (
            data.is_node_attr(key)
            and not (is_single and key == "y")
            and not key.startswith("graph_")
        ):
            of_nodes[key] = array
        else:
            own[key.removeprefix("graph_")] = array[0] if is_single else array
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


def _tensor(column: list[Any]) -> Any:
    """Numbers of one shape as a tensor, and anything else as it is."""
    try:
        return library("torch").tensor(column)
    except (TypeError, ValueError, RuntimeError):
        return column


def write(graph: Graph, *, node_label: str = "label", edge_label: str = "label") -> Any:
    index, sources = arcs(graph)
    data = library("torch_geometric.data").Data(edge_index=index, num_nodes=graph.node_count)
    of_nodes, of_edges = attributes(graph, node_label, edge_label, NAMES)
    for key, column in of_nodes.items():
        data[key] = column if key == NAMES else _tensor(column)
    for key, column in of_edges.items():
        data[key if key == FEATURES else f"edge_{key}"] = _tensor(_pick(column, sources))
    for key, value in graph.properties.items():
        tensor = _tensor([value])
        is_taken = key in data or key.startswith(("edge_", "graph_"))
        data[f"graph_{key}" if is_taken else key] = value if isinstance(tensor, list) else tensor
    return data
