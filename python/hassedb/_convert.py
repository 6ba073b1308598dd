"""Turns the objects of other libraries into ours. No library is imported before it is met."""

import importlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from types import ModuleType
from typing import Any

from ._native import Graph, is_frame
from .errors import DataError, Note

# By the package and name of a class, its module in `_libraries`.
_CLASSES = {
    ("networkx", "Graph"): "networkx",
    ("igraph", "Graph"): "igraph",
    ("rustworkx", "PyGraph"): "rustworkx",
    ("rustworkx", "PyDiGraph"): "rustworkx",
    ("scipy", "sparray"): "scipy",
    ("scipy", "spmatrix"): "scipy",
    ("torch_geometric", "Data"): "torch_geometric",
    ("torch_geometric", "HeteroData"): "torch_geometric",
    ("rdkit", "Mol"): "rdkit",
}

Reader = Callable[[Any, str, str, bool | None], Graph]
_readers: dict[type, Reader | None] = {Graph: lambda graph, *_: graph}


def library(name: str) -> ModuleType:
    """An optional library, or an error that says how to get it."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        package = name.partition(".")[0]
        advice = f"this needs {package}: pip install {package}"
        raise ModuleNotFoundError(advice, name=package) from error


def _reader(kind: type) -> Reader | None:
    if kind not in _readers:
        keys = ((base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__)
        module = next(filter(None, map(_CLASSES.get, keys)), None)
        path = f"{__package__}._libraries.{module}"
        _readers[kind] = importlib.import_module(path).read if module else None
    return _readers[kind]


def to_graph(
    graph: object,
    node_label: str = "label",
    edge_label: str = "label",
    directed: bool | None = None,
) -> Graph:
    if (read := _reader(type(graph))) is None:
        libraries = "NetworkX, igraph, rustworkx, SciPy sparse, PyTorch Geometric or RDKit"
        raise DataError(f"expected a graph of {libraries}, but got {type(graph).__name__}")
    return read(graph, node_label, edge_label, directed)


def to_graphs(
    graphs: object,
    node_label: str = "label",
    edge_label: str = "label",
    directed: bool | None = None,
) -> Iterator[Graph]:
    """Each of one graph or many. Text is a SMILES."""
    is_one = _reader(type(graphs)) is not None or isinstance(graphs, str)
    # Going through one of these would give the names of its columns or keys.
    if not is_one and (is_frame(graphs) or isinstance(graphs, Mapping)):
        raise DataError(f"expected graphs, but got a {type(graphs).__name__}; pass a list of them")
    is_many = not is_one and (isinstance(graphs, Iterable) or hasattr(graphs, "__getitem__"))
    items: Any = graphs if is_many else [graphs]
    asked = {"node_labels": node_label, "edge_labels": edge_label}
    unseen = {labels: name for labels, name in asked.items() if name != "label"}
    for item in items:
        if isinstance(item, str):
            graph = Graph.from_smiles(item)
        else:
            graph = to_graph(item, node_label, edge_label, directed)
        if unseen:
            unseen = {it: name for it, name in unseen.items() if not any(getattr(graph, it))}
        yield graph
    for name in unseen.values():
        warnings.warn(f"nothing has a value for `{name}` to take as its label", Note, stacklevel=3)


def named(parameters: Mapping[str, Any]) -> dict[str, Any]:
    if not hasattr(parameters, "keys"):
        raise DataError("parameters go by name, as in {'p': graph} for $p")
    return dict(parameters)


def records(frame: Any) -> list[dict[str, Any]]:
    """The rows of a data frame, with None for whatever is missing."""
    if hasattr(frame, "notna"):
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        cells = frame.astype(object).where(frame.notna(), None)
        names, rows = frame.columns, cells.itertuples(index=False, name=None)
    elif hasattr(frame, "iter_rows"):
        names, rows = frame.columns, frame.iter_rows()
    elif hasattr(frame, "scalar"):
        names, rows = frame.columns, frame
    else:
        table = library("pyarrow").table(frame)
        names = table.column_names
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    keys = [str(name) for name in names]
    if len(set(keys)) < len(keys):
        raise DataError(f"the columns of a data frame need distinct names, but are {keys}")
    return [dict(zip(keys, row, strict=True)) for row in rows]


def plain(value: Any) -> object:
    """Something nearer to a boolean, number, text, list, vector of float64, map or graph."""
    kind = type(value)
    if _reader(kind):
        return to_graph(value)
    if is_frame(value):
        return records(value)
    if hasattr(value, "__array__"):
        return _from_array(value.detach().cpu() if hasattr(value, "detach") else value)
    if kind.__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Set):
        return sorted(value, key=lambda item: (type(item).__name__, item))
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return dict(value)
        return importlib.import_module("json").dumps(dict(value), default=_for_json)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    if hasattr(value, "__float__"):
        return float(value)
    raise DataError(f"a {kind.__name__} cannot be stored; convert it to numbers, text or lists")


def _from_array(value: Any) -> object:
    array = library("numpy").asarray(value)
    if array.dtype.kind == "M":
        return array.astype(str).tolist()
    if array.dtype.kind not in "biufUOT":
        raise DataError(f"an array of {array.dtype} cannot be stored")
    if array.dtype.kind == "f":
        array = array.astype("float64")
        return array if array.ndim == 1 else array.item() if array.ndim == 0 else list(array)
    return array.tolist()


def _for_json(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else plain(value)
