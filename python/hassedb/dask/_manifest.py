"""The list of shards. Replacing this file is the one commit point of a write."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import DamagedError, StorageError

FORMAT = 1
NAME = "manifest.json"


@dataclass(frozen=True)
class Place:
    """A folder for one shard, and the name, address or host of the worker whose disk it is on.

    Without a worker, every worker must see the folder. A relative one lies beside the manifest.
    """

    folder: str | os.PathLike[str]
    worker: str | int | None = None


@dataclass(frozen=True)
class Entry:
    """A place, and the database in it that is the shard now."""

    folder: str
    worker: str | int | None
    database: str


@dataclass(frozen=True)
class Manifest:
    generation: int
    replicated: list[str]
    shards: list[Entry]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / NAME
        try:
            stored = json.loads(path.read_text(encoding="utf-8-sig"))
            if (found := stored["format"]) != FORMAT:
                raise StorageError(f"{path} has format {found}, and this release reads {FORMAT}")
            shards = [Entry(**entry) for entry in stored["shards"]]
            if len(shards) != stored["count"]:
                raise ValueError(f"it lists {len(shards)} of {stored['count']} shards")
            return cls(stored["generation"], stored["replicated"], shards)
        except FileNotFoundError:
            raise StorageError(f"there is no {path}; Shards.create makes one") from None
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedError(f"{path} is not a manifest: {error!r}") from error

    def write(self, folder: Path) -> None:
        unfinished = folder / f"{NAME}.new"
        with unfinished.open("w", encoding="utf-8") as file:
            json.dump({"format": FORMAT, "count": len(self.shards), **asdict(self)}, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(folder / NAME)
        if os.name == "posix":
            handle = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
