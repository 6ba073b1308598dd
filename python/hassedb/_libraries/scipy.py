"""SciPy's sparse adjacency matrices, whose stored entries are edges with weights."""

from typing import Any

import numpy as np

from .._convert import library
from .._native import Graph
from ..errors import DataError
from . import assemble


def _is_symmetric(rows: Any) -> bool:
    """Whether the same entries are stored on both sides, zeros and NaN too."""
    columns = rows.T.tocsr()
    columns.sort_indices()
    return all(
        np.array_equal(getattr(rows, part), getattr(columns, part), equal_nan=True)
        for part in ("indptr", "indices", "data")
    )


def read(matrix: Any, node_label: str, edge_label: str, directed: bool | None) -> Graph:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise DataError(f"an adjacency matrix is square, but this one is {matrix.shape}")
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    if matrix.format in ("bsr", "dia"):
        # These store zeros to fill their blocks and diagonals.
        rows.eliminate_zeros()
    has_arrows = bool(directed) or not _is_symmetric(rows)
    entries = (rows if has_arrows else library("scipy.sparse").triu(rows)).tocoo()
    edges = np.column_stack([entries.row, entries.col]).astype(np.int64)
    of_edges = {} if (entries.data == 1).all() else {"weight": entries.data}
    return assemble(
        matrix.shape[0], edges, has_arrows, ({}, {}, of_edges), (node_label, edge_label, directed)
    )


def write(graph: Graph, *, weight: str | None = "weight") -> Any:
    edges, given = graph.edge_array(), graph.edge_properties.get(weight or "")
    if given is None and weight not in ("weight", None):
        raise DataError(f"no edge has a property `{weight}`")
    weights = (
        np.array([1 if it is None else it for it in given])
        if given
        else np.ones(len(edges), np.int64)
    )
    if not graph.directed:
        mirrored = edges[:, 0] != edges[:, 1]
        edges = np.concatenate([edges, edges[mirrored, ::-1]])
        weights = np.concatenate([weights, weights[mirrored]])
    return library("scipy.sparse").csr_array(
        (weights, tuple(edges.T)), shape=(graph.node_count,) * 2
    )
