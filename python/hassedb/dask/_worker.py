"""What runs on the workers.

A write never changes a shard's database. It makes the next one beside it, from hard links, so a
task that Dask runs twice leaves a spare folder and never a graph twice.
"""

import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from .. import _native
from .._connection import Connection, connect
from .._native import Rows
from ..errors import LockedError, OutdatedError, ShardLostError, StorageError
from ._kept import Kept

# Each with the name of its job.
_running: dict[Connection, str] = {}

_DATABASE = re.compile(r"(\d+)-([0-9a-f]{16})-[0-9a-f]{16}")


def new_name() -> str:
    return uuid.uuid4().hex[-16:]


@dataclass(frozen=True)
class Statement:
    """One statement of a script, with packed parameters."""

    script: str
    position: int
    parameters: dict[str, bytes]

    def may_write_files(self) -> bool:
        return "export" in self.script.lower()

    def unpacked(self) -> tuple[str, int, dict[str, Any]]:
        values = {name: _native.unpack(value) for name, value in self.parameters.items()}
        return self.script, self.position, values


@dataclass(frozen=True)
class Written:
    """The database that a write made, what it returned, and what other shards must know of it."""

    database: str
    result: Any
    outlines: bytes
    models: bytes | None


@dataclass(frozen=True)
class Job:
    """What is the same for every shard in one statement."""

    name: str
    shards: int
    replicated: list[str]
    timeout: float | None
    settled: tuple[bytes, ...] = ()
    version: str = _native.VERSION


@dataclass(frozen=True)
class Shard:
    """One shard, as one statement sees it."""

    folder: Path
    database: str
    worker: str | int | None
    number: int
    # Its position among the shards that name the same worker, or none.
    rank: int
    job: Job

    def __str__(self) -> str:
        return f"shard {self.number} ({self.folder})"

    @contextmanager
    def _open(self, read_only: bool = True) -> Iterator[tuple[Connection, _native.Shard]]:
        if self.job.version != _native.VERSION:
            versions = f"{self.job.version}, but a worker has {_native.VERSION}"
            raise StorageError(f"the client has HasseDB {versions}")
        path, kept = self.folder / self.database, Kept.here()
        try:
            # Opening for writing would create what has been lost.
            if not path.is_dir():
                raise StorageError(f"there is no {path}")
            try:
                db = kept.connect(path, read_only)
            except OutdatedError:
                # A write as a shard also marks its collections as parts of larger ones.
                with self._open(read_only=False) as (_, shard):
                    shard.adopt([])
                db = kept.connect(path, read_only)
        except LockedError:
            raise
        except StorageError as error:
            raise ShardLostError(f"{self} is lost: {error}") from error
        with db:
            _running[db] = self.job.name
            try:
                limits = {"seconds": self.job.timeout, "bytes": kept.statement_bytes}
                db.execute("SET timeout = $seconds; SET memory = $bytes", limits)
                place = self.number, self.job.shards, self.job.replicated, list(self.job.settled)
                yield db, _native.Shard(db._native, *place)
            finally:
                del _running[db]

    def part(self, statement: Statement) -> bytes:
        with self._open() as (_, shard):
            return shard.part(statement.unpacked())

    def merge(
        self, statement: Statement, parts: list[bytes]
    ) -> bytes | Rows | Literal["write", "train"]:
        with self._open() as (_, shard):
            return shard.merge(statement.unpacked(), parts)

    def create(self) -> str:
        if self.folder.exists() and any(
            self.job.name not in it.name for it in self.folder.iterdir()
        ):
            raise StorageError(f"{self} needs a new or empty folder")
        name = f"0-{self.job.name}-{new_name()}"
        connect(self.folder / name).close()
        return name

    def write(self, generation: int, change: Callable[[_native.Shard], Any]) -> Written:
        """Make the next database, and change that."""
        name = f"{generation}-{self.job.name}-{new_name()}"
        with self._open() as (_, shard):
            shard.branch(self.folder / name)
        with replace(self, database=name)._open(read_only=False) as (db, shard):
            before = set(db.execute("SHOW MODELS").column())
            result = change(shard)
            trained = sorted(set(db.execute("SHOW MODELS").column()) - before)
            return Written(
                name,
                result,
                shard.outlines(),
                db._native.model_copies(trained) if trained else None,
            )

    def adopt(self, definitions: list[bytes]) -> None:
        """Change a database that no manifest names yet. Doing so twice does no harm."""
        with self._open(read_only=False) as (_, shard):
            shard.adopt(definitions)

    def sweep(self, generation: int) -> None:
        """Delete the other databases of this job, and of every generation up to a committed one.

        No manifest can ever name those, so it is safe however late it runs.
        """
        for path in self.folder.glob("*"):
            match = _DATABASE.fullmatch(path.name)
            if (
                match
                and path.name != self.database
                and (int(match[1]) <= generation or match[2] == self.job.name)
            ):
                shutil.rmtree(path, ignore_errors=True)


def apply(statement: Statement, shard: _native.Shard) -> Rows:
    return shard.apply(statement.unpacked())


def insert(collection: str, graphs: bytes, shard: _native.Shard) -> range:
    return range(*shard.insert(collection, iter(_native.unpack(graphs))))


def adopt(definitions: list[bytes], shard: _native.Shard) -> None:
    shard.adopt(definitions)


def interrupt(job: str) -> None:
    for db, own in list(_running.items()):
        if own == job:
            db.interrupt()
