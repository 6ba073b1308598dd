"""Connections to a database."""

import atexit
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Self, TypeVar, overload

from . import _native
from ._convert import named, to_graphs
from ._native import Cache
from ._procedures import Declaration
from ._result import Result, announced
from ._statement import Sets, Statement
from ._text import quoted

Path = str | os.PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])

_connections: "weakref.WeakSet[Connection]" = weakref.WeakSet()
_connecting = threading.RLock()


def connect(
    path: Path | None = None,
    *,
    read_only: bool = False,
    threads: int | None = None,
    file_access: bool = True,
    cache: Cache | None = None,
) -> "Connection":
    """Open the database in a folder, creating it if need be, or a temporary one.

    Any number of processes may have it open, and writers take turns. Connections within one share
    the first one's cache. Without `file_access`, IMPORT, EXPORT and BACKUP are refused.
    """
    if path is not None:
        path = os.path.realpath(os.path.expanduser(path))
    with _connecting:
        beside = None if path is None else _open_beside(path, read_only)
        native = _native.Connection(path, read_only, threads, file_access, cache, beside)
        connection = Connection(native, path)
        _connections.add(connection)
    return connection


def _open_beside(path: str, read_only: bool) -> _native.Connection | None:
    """A connection of this process whose database a new one can share."""
    others = [it._native for it in _connections if it.path == path and not it.closed]
    if not os.path.isfile(os.path.join(path, "FORMAT")):
        # Their database has been removed.
        for other in others:
            other.close()
        return None
    return next((it for it in others if read_only or not it.read_only), None)


class Connection:
    """An open database. Threads may share it, and their statements run at the same time."""

    def __init__(self, native: _native.Connection, path: str | None) -> None:
        self._native = native
        self.path = path
        """The database's folder; None for a temporary one."""

    def execute(self, statements: str, parameters: Mapping[str, Any] | None = None) -> Result:
        """Run statements, and return the rows of the last that has any columns."""
        given = None if parameters is None else named(parameters)
        return announced(self._native.execute(statements, given))

    def prepare(self, statement: str) -> Statement:
        """Parse one statement, to run it many times."""
        return Statement(self._native, statement)

    def executemany(self, query: str, sets: Sets) -> Result:
        """Run a query for each mapping, or row of a data frame, and make all changes or none."""
        return self.prepare(query).executemany(sets)

    def stream(
        self, query: str, parameters: Mapping[str, Any] | None = None, *, batch_rows: int = 65536
    ) -> Iterator[Result]:
        """Run a query whose result need not fit in memory, and yield it in batches."""
        stream = self._native.stream(query, named(parameters or {}), batch_rows)
        try:
            while (rows := stream.take()) is not None:
                yield announced(rows)
        finally:
            stream.cancel()

    def insert(
        self,
        collection: str,
        graphs: Iterable[object] | object,
        *,
        node_label: str = "label",
        edge_label: str = "label",
        directed: bool | None = None,
        **options: Any,
    ) -> range:
        """Add one graph or many to a collection, all or none, and return their ids.

        Text is a SMILES, and the named options are those of `Graph.of`. A data frame is read as
        IMPORT reads a table of edges, molecules or points, and takes any of its options.
        """
        if not _native.is_frame(graphs):
            if options:
                raise TypeError(f"only a data frame takes the option {next(iter(options))}")
            items = to_graphs(graphs, node_label, edge_label, directed)
            return range(*self._native.insert(collection, items))

        if node_label != "label":
            options["node_label"] = node_label
        if edge_label != "label":
            options["label"] = edge_label
        if directed is not None:
            options["directed"] = directed
        entries = ", ".join(f"{quoted(name)}: $o{at}" for at, name in enumerate(options))
        parameters = {f"o{at}": value for at, value in enumerate(options.values())}
        statement = f"IMPORT $frame INTO {quoted(collection)} WITH ({entries})"
        with nullcontext() if self._native.in_transaction else self.transaction():
            count = announced(self._native.execute(statement, parameters | {"frame": graphs})).count
            _, end = self._native.insert(collection, iter(()))
        return range(end - count, end)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Commit this thread's statements together, or roll them back on an exception."""
        self.execute("BEGIN")
        try:
            yield self
            self.execute("COMMIT")
        finally:
            if self._native.in_transaction:
                self.execute("ROLLBACK")

    @overload
    def register(
        self, name: str, function: Function, *, yields: Sequence[str] | None = None
    ) -> Function: ...
    @overload
    def register(
        self, name: str, *, yields: Sequence[str] | None = None
    ) -> Callable[[Function], Function]: ...
    def register(
        self, name: str, function: Function | None = None, *, yields: Sequence[str] | None = None
    ) -> Function | Callable[[Function], Function]:
        """Let this connection's queries call a function; without one, a decorator that does so.

        It returns one value, or with `yields`, the names of its columns, an iterable of rows.
        """

        def register(function: Function) -> Function:
            self._native.register(Declaration(name, function, yields))
            return function

        return register if function is None else register(function)

    def interrupt(self) -> None:
        """Stop the statements that other threads are running."""
        self._native.interrupt()

    @property
    def closed(self) -> bool:
        return not self._native.is_open

    def close(self) -> None:
        """Stop what runs, and roll back what is not committed."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a connection cannot be pickled; pass its path, and connect there")

    def __repr__(self) -> str:
        state = "closed " if self.closed else "read-only " if self._native.read_only else ""
        return f"<{state}connection to {self.path or 'a temporary database'}>"


@atexit.register
def _close_all() -> None:
    for connection in list(_connections):
        connection.close()


def _after_fork() -> None:
    global _connecting
    _connecting = threading.RLock()
    _native.set_main_thread(threading.get_ident())


_native.set_main_thread(threading.main_thread().ident or 0)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
