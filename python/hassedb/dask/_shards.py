"""The client's side: statements as rounds of tasks."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import distributed
import locket

from .. import _native
from .._connection import Connection
from .._convert import named, to_graphs
from .._native import Rows
from .._result import Result, announced
from ..errors import Error, LockedError, QueryError, ShardLostError, StorageError
from . import _worker
from ._manifest import NAME, Entry, Manifest, Place
from ._round import Round, Task
from ._worker import Job, Shard, Statement, new_name
from ._workers import Workers

# Seconds to wait for another writer.
_LOCK_WAIT = 3

Change = Callable[[_native.Shard], Any]


class Shards:
    """Several databases that answer as one.

    `folder` holds the manifest. `client` defaults to Dask's current one. A shard that no live
    worker attends for `deadline` seconds is lost.
    """

    def __init__(
        self, folder: str | os.PathLike[str], client: Any = None, *, deadline: float = 30
    ) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.client, self.deadline = client or distributed.get_client(), deadline
        self._workers = Workers(self.client)

    @classmethod
    def create(
        cls,
        folder: str | os.PathLike[str],
        places: int | Sequence[Place],
        client: Any = None,
        *,
        replicated: Iterable[str] = (),
        deadline: float = 30,
    ) -> Self:
        """Make empty shards: so many inside `folder`, or one in each place.

        Each shard holds the `replicated` collections whole, and a part of every other.
        """
        self = cls(folder, client, deadline=deadline)
        if isinstance(places, int):
            places = [Place(f"shard-{number}") for number in range(places)]
        entries = [Entry(os.fspath(place.folder), place.worker, "") for place in places]
        if not entries or len({self.folder / it.folder for it in entries}) < len(entries):
            raise QueryError("give at least one shard, and each a folder of its own")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._writing():
            if (self.folder / NAME).exists():
                raise StorageError(f"{self.folder} has shards already; Shards(folder) opens them")
            names = [replicated] if isinstance(replicated, str) else list(replicated)
            manifest = Manifest(0, names, entries)
            shards = self._shards(manifest)
            with self._undoing(shards):
                made = self._run([(shard, shard.create) for shard in shards])
            replace(manifest, shards=_renamed(entries, made)).write(self.folder)
        return self

    @property
    def paths(self) -> list[Path]:
        """The database of each shard, until the next write."""
        return [shard.folder / shard.database for shard in self._shards(Manifest.read(self.folder))]

    def execute(
        self,
        statements: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
    ) -> Result:
        """Run statements on all shards, and return the rows of the last that has any columns.

        Each write is made on all shards or none. `timeout` limits each task, in seconds.
        """
        packed = {name: _native.pack(value) for name, value in named(parameters or {}).items()}
        results = [
            announced(self._execute(Statement(statements, position, packed), timeout))
            for position in range(_native.count_statements(statements))
        ]
        return next(
            (it for it in reversed(results) if it.columns), (results or [Result(Rows(0, []))])[-1]
        )

    def insert(
        self, collection: str, graphs: Iterable[object] | object, **options: Any
    ) -> list[int]:
        """Add graphs, all or none, and return their ids. The options are those of `Graph.of`."""
        items = list(to_graphs(graphs, **options))
        with self._writing():
            manifest = Manifest.read(self.folder)
            count, is_replicated = len(manifest.shards), collection in manifest.replicated
            # Shards take turns at the first run, so that small inserts spread too.
            turns = [
                (number - manifest.generation) % count if len(items) < count else number
                for number in range(count)
            ]
            runs = [
                items[len(items) * turn // count : len(items) * (turn + 1) // count]
                for turn in turns
            ]
            parts = [_native.pack(items)] * count if is_replicated else map(_native.pack, runs)
            changes = [partial(_worker.insert, collection, part) for part in parts]
            ids = self._write(manifest, self._shards(manifest), changes)
        return [number for run in (ids[:1] if is_replicated else ids) for number in run]

    def replicate(self, collection: str) -> None:
        """Have each shard hold the whole of a collection that does not exist yet."""
        with self._writing():
            manifest = Manifest.read(self.folder)
            if collection in manifest.replicated:
                return
            if collection in self.execute("SHOW COLLECTIONS").column("name"):
                raise QueryError(f"`{collection}` is divided among the shards already")
            replace(manifest, replicated=[*manifest.replicated, collection]).write(self.folder)

    def copy_models(self, source: Connection, *names: str) -> None:
        """Give every shard these models of another database, or all of them."""
        models = source._native.model_copies(list(names) or source.execute("SHOW MODELS").column())
        with self._writing():
            manifest = Manifest.read(self.folder)
            changes = [partial(_worker.adopt, [models])] * len(manifest.shards)
            self._write(manifest, self._shards(manifest), changes)

    def _shards(self, manifest: Manifest, timeout: float | None = None) -> list[Shard]:
        """The shards, for one job."""
        job = Job(new_name(), len(manifest.shards), manifest.replicated, timeout)
        shards, ranks = [], Counter[str | int | None]()
        for number, it in enumerate(manifest.shards):
            rank = ranks[it.worker]
            shards.append(Shard(self.folder / it.folder, it.database, it.worker, number, rank, job))
            ranks[it.worker] += 1
        return shards

    def _run(self, work: Sequence[tuple[Shard, Callable[[], Any]]]) -> list[Any]:
        tasks = [Task(*pair) for pair in work]
        with Round(self._workers, self.deadline, tasks) as round:
            return round.results(tasks)

    def _execute(self, statement: Statement, timeout: float | None) -> Rows:
        while True:
            manifest = Manifest.read(self.folder)
            try:
                shards, merged = self._settle(statement, self._shards(manifest, timeout))
            except StorageError:
                # A write has replaced the databases meanwhile.
                if Manifest.read(self.folder) != manifest:
                    continue
                raise
            if isinstance(merged, Rows):
                return merged
            with self._writing():
                if Manifest.read(self.folder) == manifest:
                    return self._apply(statement, manifest, shards, merged == "train")

    def _settle(self, statement: Statement, shards: list[Shard]) -> tuple[list[Shard], Rows | str]:
        """Merge the parts of each subquery and fit in turn, and then those of the statement."""
        while True:
            parts = [Task(shard, partial(shard.part, statement)) for shard in shards]
            merge = Task(shards[0], partial(shards[0].merge, statement), parts)
            with Round(self._workers, self.deadline, [*parts, merge]) as round:
                if not statement.may_write_files():
                    round.attempt()
                [merged] = round.results([merge])
            if not isinstance(merged, bytes):
                return shards, merged
            job = replace(shards[0].job, settled=(*shards[0].job.settled, merged))
            shards = [replace(shard, job=job) for shard in shards]

    def _apply(
        self, statement: Statement, manifest: Manifest, shards: list[Shard], trains: bool
    ) -> Rows:
        apply: Change = partial(_worker.apply, statement)
        others: Change = partial(_worker.adopt, []) if trains else apply
        results: list[Rows] = self._write(manifest, shards, [apply, *[others] * (len(shards) - 1)])
        if trains:
            return results[0]
        return Rows(
            sum(it.count for it in results), [line for it in results for line in it.messages]
        )

    def _write(
        self, manifest: Manifest, shards: list[Shard], changes: Sequence[Change]
    ) -> list[Any]:
        """Make the next database of each shard, and commit them all with a new manifest."""
        generation = manifest.generation + 1
        with self._undoing(shards):
            pairs = zip(shards, changes, strict=True)
            written = self._run(
                [(it, partial(it.write, generation, change)) for it, change in pairs]
            )
            new = [
                replace(it, database=own.database) for it, own in zip(shards, written, strict=True)
            ]
            outlines = list(dict.fromkeys(it.outlines for it in written))
            models = list(dict.fromkeys(it.models for it in written if it.models))
            if len(outlines) > 1 or models:
                self._run([(shard, partial(shard.adopt, outlines + models)) for shard in new])
        entries = _renamed(manifest.shards, [shard.database for shard in new])
        replace(manifest, generation=generation, shards=entries).write(self.folder)
        self._sweep(new, generation)
        return [it.result for it in written]

    @contextmanager
    def _undoing(self, shards: list[Shard]) -> Iterator[None]:
        """Delete what a job has made if it fails, unless that would wait for a lost shard."""
        try:
            yield
        except Error as error:
            if not isinstance(error, ShardLostError):
                self._sweep(shards, -1)
            raise

    def _sweep(self, shards: list[Shard], generation: int) -> None:
        # What is left now, the next write deletes.
        with suppress(ShardLostError):
            self._run([(shard, partial(shard.sweep, generation)) for shard in shards])

    @contextmanager
    def _writing(self) -> Iterator[None]:
        lock = locket.lock_file(str(self.folder / "LOCK"), timeout=_LOCK_WAIT)
        try:
            lock.acquire()
        except locket.LockError:
            raise LockedError(f"{self.folder}: another client is writing") from None
        try:
            yield
        finally:
            lock.release()


def _renamed(entries: list[Entry], databases: list[str]) -> list[Entry]:
    return [replace(entry, database=name) for entry, name in zip(entries, databases, strict=True)]
