"""The shards that a worker keeps open between statements, and their cache."""

import threading
import time
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from distributed import get_worker

from .._connection import Connection, connect
from .._native import Cache

# The cache and each statement may each take this part of a worker's memory.
_SHARE = 4
_MOST_CACHE_MEGABYTES = 1024
_LEAST_STATEMENT_BYTES = 16 << 20
# Seconds between looks for shards to close.
_TIDY = 0.5

# Dask's `get_worker` knows only the threads of tasks.
current_worker: ContextVar[Any] = ContextVar("current_worker", default=None)

_kept: "dict[Any, Kept]" = {}
_starting = threading.Lock()


class Kept:
    """One worker's open shards. A new connection to one of them shares its open files."""

    def __init__(self, worker: Any) -> None:
        self._worker, self._open = worker, dict[Path, Connection]()
        limit = worker.memory_manager.memory_limit
        self.statement_bytes = max(limit // _SHARE, _LEAST_STATEMENT_BYTES) if limit else None
        self._cache = self._new_cache()
        threading.Thread(target=self._tidy, name="hassedb-shards", daemon=True).start()

    @classmethod
    def here(cls) -> "Kept":
        worker = current_worker.get() or get_worker()
        with _starting:
            if worker not in _kept:
                _kept[worker] = cls(worker)
            return _kept[worker]

    def _new_cache(self) -> Cache:
        if self.statement_bytes is None:
            return Cache()
        return Cache(min(self.statement_bytes >> 20, _MOST_CACHE_MEGABYTES))

    def connect(self, path: Path, read_only: bool) -> Connection:
        kept = self._open.get(path)
        if read_only and (kept is None or kept.closed):
            self._open[path] = connect(path, read_only=True, cache=self._cache)
        threads = self._worker.state.nthreads
        return connect(path, read_only=read_only, threads=threads, cache=self._cache)

    def _tidy(self) -> None:
        """Give back the space of deleted databases, and all memory while the worker is paused."""
        while (status := self._worker.status.name) != "closed":
            if status == "paused" and self._open:
                self._open, self._cache = {}, self._new_cache()
            for path in list(self._open):
                if not path.is_dir():
                    self._open.pop(path, None)
            time.sleep(_TIDY)
        del _kept[self._worker]
