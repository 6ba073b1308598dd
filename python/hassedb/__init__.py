"""HasseDB: an embedded database for large collections of graphs."""

from . import _native
from ._connection import Connection, connect
from ._native import Cache, Edge, Graph, Node
from ._result import Result
from ._statement import Statement
from .errors import (
    CancelledError,
    ClosedError,
    DamagedError,
    DataError,
    Error,
    FileError,
    LimitError,
    LockedError,
    Note,
    OutdatedError,
    ParseError,
    QueryError,
    ShardLostError,
    StorageError,
    TimedOutError,
)

__version__: str = _native.VERSION

__all__ = [
    "Cache",
    "CancelledError",
    "ClosedError",
    "Connection",
    "DamagedError",
    "DataError",
    "Edge",
    "Error",
    "FileError",
    "Graph",
    "LimitError",
    "LockedError",
    "Node",
    "Note",
    "OutdatedError",
    "ParseError",
    "QueryError",
    "Result",
    "ShardLostError",
    "Statement",
    "StorageError",
    "TimedOutError",
    "connect",
]
