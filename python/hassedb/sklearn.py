"""Topological, spectral and walk features of graphs, as a scikit-learn transformer."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._connection import Connection, connect
from ._convert import to_graphs
from ._native import Graph, pack, unpack
from ._text import literal, quoted
from .errors import DataError

__all__ = ["GraphFeatures"]

_PROCEDURES = {
    "topology": "topology.features",
    "spectral": "spectral.signature",
    "walks": "walks.distribution",
    "eigenvalues": "spectral.eigenvalues",
}
# Every graph must give equally many numbers.
_DEFAULTS = {"eigenvalues": {"k": 10, "pad": 0}}

Options = Mapping[str, Any] | bool


class GraphFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns graphs of any supported library into the rows of a matrix.

    Parameters
    ----------
    topology, spectral, walks : bool or dict
        Whether to include `topology.features`, `spectral.signature` and `walks.distribution`, or
        the procedure's arguments, as in `topology={"method": "image", "max_size": 4}`.
    threads : int or None
        By default, one for each core.
    eigenvalues : bool or dict
        The same for `spectral.eigenvalues`. By default the first 10, padded with zeros.

    Attributes
    ----------
    arguments_ : dict
        The arguments of each kind that is included, with the `ranges` of the training graphs.
    widths_ : dict
        The number of columns of each kind.
    names_ : list
        The name of each column, such as `topology_graph_h1_total_length`.
    """

    def __init__(
        self,
        topology: Options = True,
        spectral: Options = False,
        walks: Options = False,
        threads: int | None = None,
        eigenvalues: Options = False,
    ) -> None:
        self.topology = topology
        self.spectral = spectral
        self.walks = walks
        self.threads = threads
        self.eigenvalues = eigenvalues

    def fit(self, X: Iterable[object], y: object = None) -> Self:
        """Fit the ranges of the topological features to the graphs `X`."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[object], y: object = None) -> Any:
        chosen = {kind: getattr(self, kind) for kind in _PROCEDURES}
        arguments = {
            kind: {**_DEFAULTS.get(kind, {}), **(options if isinstance(options, Mapping) else {})}
            for kind, options in chosen.items()
            if options or isinstance(options, Mapping)
        }
        if not arguments:
            raise DataError("choose at least one of topology, spectral, walks and eigenvalues")
        if not (graphs := self._graphs(X)):
            raise DataError("there are no graphs to fit to")
        with connect(threads=self.threads) as db:
            blocks = {
                kind: _fit(db, graphs, kind, options)
                if kind == "topology" and options.get("ranges") is None
                else _compute(db, graphs, kind, options)
                for kind, options in arguments.items()
            }
            self.names_ = [name for it in arguments.items() for name in _names(db, graphs[0], *it)]
        self.arguments_ = arguments
        self.widths_ = {kind: block.shape[1] for kind, block in blocks.items()}
        return np.hstack(list(blocks.values()))

    def transform(self, X: Iterable[object]) -> Any:
        """A row of features for each graph."""
        check_is_fitted(self)
        if not (graphs := self._graphs(X)):
            return np.empty((0, sum(self.widths_.values())))
        with connect(threads=self.threads) as db:
            return np.hstack([_compute(db, graphs, *entry) for entry in self.arguments_.items()])

    def get_feature_names_out(self, input_features: object = None) -> Any:
        check_is_fitted(self)
        return np.array(self.names_, dtype=object)

    def _graphs(self, X: Any) -> list[Graph]:
        # A column transformer passes a table of one column.
        is_column = np.shape(X)[1:] == (1,) if hasattr(X, "__array__") else False
        return list(to_graphs(np.asarray(X)[:, 0] if is_column else X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _call(kind: str, options: Mapping[str, Any]) -> str:
    # Going through the database's own values leaves nothing but numbers, text and lists.
    given = "".join(
        f", {quoted(name)}: {literal(unpack(pack(value)))}" for name, value in options.items()
    )
    return f"{_PROCEDURES[kind]}(g{given})"


def _fit(db: Connection, graphs: list[Graph], kind: str, options: dict[str, Any]) -> Any:
    """The features of the training graphs. The ranges that were fitted to them join `options`."""
    options.pop("ranges", None)
    db.insert("training", graphs)
    db.execute(f"CREATE FEATURE _shape ON training g AS {_call(kind, options)}")
    [[options["ranges"]]] = db.execute("SHOW FEATURES").column("fitted")
    return db.execute("FROM training g RETURN g._shape").to_numpy()


def _compute(db: Connection, graphs: list[Graph], kind: str, options: Mapping[str, Any]) -> Any:
    call, parameters = _bound_call(kind, options)
    query = f"UNWIND $graphs AS g RETURN {call}"
    return db.execute(query, {"graphs": graphs, **parameters}).to_numpy()


def _names(db: Connection, graph: Graph, kind: str, options: Mapping[str, Any]) -> list[str]:
    call, parameters = _bound_call(kind, options)
    query = f"UNWIND [$graph] AS g CALL {call} YIELD names RETURN names"
    [names] = db.execute(query, {"graph": graph, **parameters}).column()
    return [f"{kind}_{name}" for name in names]


def _bound_call(kind: str, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    given = "".join(f", {quoted(name)}: $p{number}" for number, name in enumerate(options))
    parameters = {f"p{number}": value for number, value in enumerate(options.values())}
    return f"{_PROCEDURES[kind]}(g{given})", parameters
