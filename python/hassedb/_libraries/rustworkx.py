"""rustworkx. A payload is a dictionary of attributes, or else a node's name or an edge's weight."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._convert import library
from .._native import Graph
from . import Columns, as_columns, assemble, attributes, own_attributes, records


def _columns(payloads: Iterable[Any], key: str) -> Columns:
    return as_columns(
        it if isinstance(it, Mapping) else {} if it is None else {key: it} for it in payloads
    )


def read(graph: Any, node_label: str, edge_label: str, directed: bool | None) -> Graph:
    # Removed nodes leave gaps among the indices, which then serve as names.
    positions = {index: position for position, index in enumerate(graph.node_indices())}
    edges = [(positions[source], positions[target]) for source, target in graph.edge_list()]
    of_nodes = _columns(graph.nodes(), "name")
    of_nodes.setdefault("name", of_nodes.pop("__networkx_node__", None) or list(positions))
    own = {key: value for key, [value] in _columns([graph.attrs], "name").items()}
    columns, options = (
        (own, of_nodes, _columns(graph.edges(), "weight")),
        (node_label, edge_label, directed),
    )
    has_arrows = isinstance(graph, library("rustworkx").PyDiGraph)
    return assemble(len(positions), edges, has_arrows, columns, options)


def write(graph: Graph, *, node_label: str = "label", edge_label: str = "label") -> Any:
    made = getattr(library("rustworkx"), "PyDiGraph" if graph.directed else "PyGraph")(
        attrs=own_attributes(graph)
    )
    of_nodes, of_edges = attributes(graph, node_label, edge_label, "name")
    made.add_nodes_from(records(of_nodes, graph.node_count))
    edges = zip(graph.edges, records(of_edges, graph.edge_count), strict=True)
    made.add_edges_from([(*ends, data) for ends, data in edges])
    return made
