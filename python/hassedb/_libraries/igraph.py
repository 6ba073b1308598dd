"""igraph, where the attribute `name` names the vertices."""

from typing import Any

from .._convert import library
from .._native import Graph
from . import assemble, attributes, own_attributes


def read(graph: Any, node_label: str, edge_label: str, directed: bool | None) -> Graph:
    own, of_nodes, of_edges = (
        {key: of[key] for key in of.attributes()} for of in (graph, graph.vs, graph.es)
    )
    columns, options = (own, of_nodes, of_edges), (node_label, edge_label, directed)
    return assemble(graph.vcount(), graph.get_edgelist(), graph.is_directed(), columns, options)


def write(graph: Graph, *, node_label: str = "label", edge_label: str = "label") -> Any:
    columns = own_attributes(graph), *attributes(graph, node_label, edge_label, "name")
    return library("igraph").Graph(graph.node_count, graph.edges, graph.directed, *columns)
