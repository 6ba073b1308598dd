"""NetworkX. Reading is in Rust."""

from typing import Any

from .._convert import library
from .._native import Graph
from .._native import from_networkx as read
from ..errors import DataError
from . import attributes, has_parallel_edges, own_attributes, records

__all__ = ["read", "write"]


def write(graph: Graph, *, node_label: str = "label", edge_label: str = "label") -> Any:
    kind = ("Multi" if has_parallel_edges(graph) else "") + (
        "DiGraph" if graph.directed else "Graph"
    )
    made, names = getattr(library("networkx"), kind)(), graph.nodes
    of_nodes, of_edges = attributes(graph, node_label, edge_label)
    made.graph.update(own_attributes(graph))
    made.add_nodes_from(zip(names, records(of_nodes, len(names)), strict=True))
    if len(made) < len(names):
        raise DataError("two nodes have the same name, which NetworkX cannot hold")
    edges = zip(graph.edges, records(of_edges, graph.edge_count), strict=True)
    made.add_edges_from((names[source], names[target], data) for (source, target), data in edges)
    return made
