"""A collection as a dataset of PyTorch Geometric."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from ._connection import Connection, Path, connect
from ._libraries.torch_geometric import arcs
from ._text import quoted
from .errors import DataError

__all__ = ["CliqueData", "GraphDataset"]


class CliqueData(Data):  # type: ignore[misc]
    """A graph with its cliques, whose numbers stay right in a batch.

    `cliques_k` has a row of nodes for each clique of k nodes. `facets_k` has the rows of
    `cliques_{k-1}` that lie in each.
    """

    def __inc__(self, key: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        kind, _, size = key.partition("_")
        if kind == "cliques" and size.isdigit():
            return self.num_nodes
        if kind == "facets" and size.isdigit():
            return len(self[f"cliques_{int(size) - 1}"])
        return super().__inc__(key, value, *args, **kwargs)


class GraphDataset(Dataset):  # type: ignore[misc]
    """Reads each graph from the database when it is asked for.

    `x` holds the properties in `node_features` and then the label, one-hot; it is a column of ones
    if there are neither. `edge_attr` is the same for edges. Both default to `attributes`, if the
    collection has those. `y` is the `target`: a number or vector as it is, or else its position in
    `classes`. With `as_classes`, numbers are classes too, as the labels -1 and 1 are. `where` is a
    condition on `g`, and `cliques` the largest size to lift.
    """

    def __init__(
        self,
        database: Path | Connection,
        collection: str,
        *,
        where: str = "true",
        parameters: Mapping[str, Any] | None = None,
        target: str | None = None,
        as_classes: bool = False,
        node_features: Sequence[str] | None = None,
        edge_features: Sequence[str] | None = None,
        graph_features: Sequence[str] = (),
        cliques: int | None = None,
        transform: Callable[[Any], Any] | None = None,
    ) -> None:
        super().__init__(transform=transform)
        is_connection = isinstance(database, Connection)
        self._connection = database if isinstance(database, Connection) else None
        self._path = (
            database.path if isinstance(database, Connection) else os.path.abspath(database)
        )
        self._source = f"FROM {quoted(collection)} g WHERE id(g) = $id"
        self.target, self.graph_features, self.cliques = target, list(graph_features), cliques

        db = self._db()
        described = db.execute(f"DESCRIBE {quoted(collection)}").fetchall()

        def named(kind: str) -> list[str]:
            return sorted(name for what, name, *_ in described if what == kind)

        def features(scope: str, given: Sequence[str] | None) -> list[str]:
            known = named(f"{scope} property")
            if unknown := set(given or ()) - set(known):
                raise DataError(
                    f"no {scope} of `{collection}` has {sorted(unknown)}; there are {known}"
                )
            return (
                [name for name in known if name == "attributes"] if given is None else list(given)
            )

        self.node_labels, self.edge_labels = named("node label"), named("edge label")
        self.node_features = features("node", node_features)
        self.edge_features = features("edge", edge_features)
        features("graph", [*graph_features, *([target] if target else [])])
        self._codes = [
            {it: at for at, it in enumerate(of)} for of in (self.node_labels, self.edge_labels)
        ]

        known = f" AND g.{quoted(target)} IS NOT NULL" if target else ""
        query = f"FROM {quoted(collection)} g WHERE ({where}\n){known} RETURN id(g)"
        self.ids = db.execute(query, parameters).to_numpy()[:, 0]
        """The id of each graph. Those with no `target` are left out."""
        types = set(_distinct(db, collection, target, "type_of")) if target else set()
        are_numbers = not types & {"text", "boolean"} or types & {"float", "vector", "list"}
        self.classes = []
        if target and (as_classes or not are_numbers):
            self.classes = _distinct(db, collection, target)
        self._target_type = torch.int64 if types == {"integer"} else torch.float32
        self._class_codes = {it: at for at, it in enumerate(self.classes)}
        self._node_widths = [_width(db, collection, "nodes", it) for it in self.node_features]
        self._edge_widths = [_width(db, collection, "edges", it) for it in self.edge_features]
        if not is_connection:
            self.close()

    def _db(self) -> Connection:
        """This process's connection: a data loader's worker opens its own."""
        if self._connection is None or (self._connection.closed and self._path):
            if self._path is None:
                raise DataError("a temporary database cannot be read from another process")
            self._connection = connect(self._path, read_only=True, threads=1)
        return self._connection

    def close(self) -> None:
        """Let go of the database until the next graph is read."""
        self._connection = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_connection": None}

    def __copy__(self) -> "GraphDataset":
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        return copy

    @property
    def num_classes(self) -> int:
        return len(self.classes) or super().num_classes

    def len(self) -> int:
        return len(self.ids)

    def get(self, idx: int) -> CliqueData:
        db, parameters = self._db(), {"id": int(self.ids[idx])}
        if (row := db.execute(f"{self._source} RETURN g", parameters).fetchone()) is None:
            raise DataError(f"graph {parameters['id']} has been deleted since the dataset was made")
        [graph] = row
        index, sources = arcs(graph)
        data = CliqueData(edge_index=index, num_nodes=graph.node_count, id=torch.tensor([graph.id]))
        of_nodes = [np.empty((0, width)) for width in self._node_widths]
        if graph.node_count:
            of_nodes = _matrices(graph.node_properties, self.node_features, graph.node_count, graph)
        x = _joined(of_nodes, graph.node_labels, self._codes[0])
        data.x = x if x.shape[1] else torch.ones(graph.node_count, 1)
        if self.edge_features or self.edge_labels:
            of_edges = [np.empty((0, width)) for width in self._edge_widths]
            if graph.edge_count:
                of_edges = _matrices(
                    graph.edge_properties, self.edge_features, graph.edge_count, graph
                )
            data.edge_attr = _joined(of_edges, graph.edge_labels, self._codes[1])[sources]

        own = {name: [value] for name, value in graph.properties.items()}
        for name, matrix in zip(
            self.graph_features, _matrices(own, self.graph_features, 1, graph), strict=True
        ):
            data[name] = torch.from_numpy(matrix)
        if self.target and self.classes:
            data.y = torch.tensor([self._class_codes[own[self.target][0]]])
        elif self.target:
            data.y = torch.tensor(own[self.target], dtype=self._target_type)

        for size in range(2, (self.cliques or 0) + 1):
            call = f"CALL topology.facets(g, size: {size}) YIELD nodes, facets RETURN nodes, facets"
            rows = db.execute(f"{self._source} {call}", parameters).to_numpy().reshape(-1, 2, size)
            data[f"cliques_{size}"] = torch.from_numpy(rows[:, 0].copy())
            if size > 2:
                data[f"facets_{size}"] = torch.from_numpy(rows[:, 1].copy())
        return data


def _distinct(db: Connection, collection: str, target: str, function: str = "") -> list[Any]:
    """The distinct values of a target, or of a function of it, in order."""
    value = f"g.{quoted(target)}"
    source = f"FROM {quoted(collection)} g WHERE {value} IS NOT NULL"
    return db.execute(f"{source} RETURN DISTINCT {function}({value}) ORDER BY 1").column()


def _width(db: Connection, collection: str, parts: str, name: str) -> int:
    """How many numbers a property of nodes or edges has, which a graph with none cannot tell."""
    source, value = f"FROM {quoted(collection)} g UNWIND {parts}(g) AS x", f"x.{quoted(name)}"
    first = db.execute(f"{source} WHERE {value} IS NOT NULL RETURN {value} LIMIT 1")
    return int(first.to_numpy().shape[1])


def _matrices(
    columns: Mapping[str, list[Any]], names: list[str], count: int, graph: object
) -> list[Any]:
    """A matrix for each property, with NaN where a number is missing."""
    matrices = []
    for name in names:
        try:
            matrices.append(
                np.array(columns.get(name, [None] * count), np.float32).reshape(count, -1)
            )
        except (TypeError, ValueError) as error:
            raise DataError(f"in {graph}, `{name}` is not numbers of one shape") from error
    return matrices


def _joined(matrices: list[Any], labels: list[str | None], codes: Mapping[str, int]) -> Any:
    """The matrices side by side, then the labels one-hot."""
    hot = np.zeros((len(labels), len(codes) + 1), np.float32)
    hot[np.arange(len(labels)), [codes.get(label or "", len(codes)) for label in labels]] = 1
    return torch.from_numpy(np.hstack([*matrices, hot[:, :-1]], dtype=np.float32))
