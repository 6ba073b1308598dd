"""One module for each graph library, with `read` and `write`, and what they share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._native import Graph
from ..errors import DataError

Columns = dict[str, Any]

# The attribute in which another library's graph says that it is a molecule or a pattern.
KIND = "hassedb_kind"


def assemble(
    count: int,
    edges: Any,
    has_arrows: bool,
    columns: tuple[Columns, Columns, Columns],
    options: tuple[str, str, bool | None],
    names: str = "name",
) -> Graph:
    """A graph from its own, its nodes' and its edges' attributes, and the options of `Graph.of`."""
    (own, of_nodes, of_edges), (node_label, edge_label, directed) = columns, options
    if directed and not has_arrows:
        raise DataError("`directed=True` is given, but the graph is undirected")
    node_labels, edge_labels = of_nodes.pop(node_label, None), of_edges.pop(edge_label, None)
    # These libraries hold parallel edges. Only dropping the arrows can make repeats that are none.
    is_multigraph = not (has_arrows and directed is False) or _has_repeats(edges)
    return Graph(
        of_nodes.pop(names) if _are_names(of_nodes.get(names), count) else count,
        edges,
        directed=has_arrows if directed is None else directed,
        parallel="keep" if is_multigraph else None,
        node_labels=node_labels,
        edge_labels=edge_labels,
        properties=own,
        node_properties=of_nodes,
        edge_properties=of_edges,
    )


def _are_names(column: Sequence[Any] | None, count: int) -> bool:
    """Values that repeat or are missing cannot be names, and stay a property."""
    try:
        return column is not None and len(set(column) - {None}) == count
    except TypeError:
        return False


def own_attributes(graph: Graph) -> Columns:
    """The graph's properties, and its kind unless it is plain."""
    own = graph.properties
    if KIND in own:
        raise DataError(f"a property has the name `{KIND}`, which is needed for the graph's kind")
    if graph.kind != "plain":
        own[KIND] = f"pattern:{graph.smarts}" if graph.smarts else graph.kind
    return own


def attributes(
    graph: Graph, node_label: str, edge_label: str, names: str | None = None
) -> tuple[Columns, Columns]:
    """The properties of the nodes and of the edges, with labels, and perhaps names, among them."""
    of_nodes, of_edges = graph.node_properties, graph.edge_properties
    _add(of_nodes, node_label, graph.node_labels, "node labels; choose another with node_label=")
    _add(of_edges, edge_label, graph.edge_labels, "edge labels; choose another with edge_label=")
    if names and (nodes := graph.nodes) != list(range(len(nodes))):
        _add(of_nodes, names, nodes, "node names")
    return of_nodes, of_edges


def _add(columns: Columns, key: str, values: list[Any], purpose: str) -> None:
    if values.count(None) < len(values):
        if key in columns:
            raise DataError(f"a property has the name `{key}`, which is needed for the {purpose}")
        columns[key] = values


def records(columns: Columns, count: int) -> list[dict[str, Any]]:
    """A dictionary for each node or edge, without nulls."""
    found: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, column in columns.items():
        for record, value in zip(found, column, strict=True):
            if value is not None:
                record[key] = value
    return found


def as_columns(items: Iterable[Mapping[str, Any]]) -> Columns:
    """The inverse of `records`."""
    rows = list(items)
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: [row.get(key) for row in rows] for key in keys}


def _has_repeats(edges: Any) -> bool:
    return len(set(map(tuple, edges))) < len(edges)


def has_parallel_edges(graph: Graph) -> bool:
    return _has_repeats(graph.edges)
