"""What spectral, embedding and mining benchmarks share: one thread, processor time, tables."""

import argparse
import csv
import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from containment import executable, log
from ours import quoted
from topology import execute
from topology_peers import module

T = TypeVar("T")

# Quick work is repeated until it has taken about this long.
ENOUGH_S = 1.0
SPEED_COLUMNS = ("work", "HasseDB s", "peers s", "ratio (target)", "answers")


@dataclass
class Hasse:
    """The program, on one thread, with one database."""

    program: Path
    data: Path
    scratch: Path
    peers: Path

    def command(self, script: str, threads: int = 1) -> list[str]:
        path = self.scratch / "script.hql"
        path.write_text(script)
        database = str(self.scratch / "bench.db")
        return [str(self.program), database, "--threads", str(threads), "--timer", "-f", str(path)]

    def run(self, script: str, threads: int = 1) -> str:
        return execute(self.command(script, threads)).stdout

    def seconds_after_each(self, statements: list[str]) -> tuple[list[float], list[str]]:
        """One process's time when each statement ends, as Linux tells it, and the lines printed."""
        path, seconds = self.scratch / "rows.csv", []
        command = self.command("".join(statements))
        with (
            path.open("w") as rows,
            subprocess.Popen(command, stdout=rows, stderr=subprocess.PIPE) as process,
        ):
            for _ in process.stderr or ():
                fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
                seconds.append((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"))
        return seconds, path.read_text().splitlines()

    def load(self, path: Path, collection: str) -> None:
        self.run(f"DROP COLLECTION IF EXISTS {collection}; IMPORT {quoted(path)} INTO {collection}")

    def load_cora(self) -> None:
        """The collection `cora`, whose nodes have `words`, `class`, `split` and `known`."""
        content, split = (
            quoted(self.data / "graphs" / f) for f in ("cora.content.gz", "cora.split.csv")
        )
        self.load(self.data / "graphs/cora.cites.gz", "cora")
        columns = ["id", "words*", "class"]
        self.run(
            f"IMPORT {content} INTO cora NODES WITH (key: 'id', columns: {columns});"
            f"IMPORT {split} INTO cora NODES WITH (key: 'node');"
            "FROM cora g MATCH (n) SET n.known = n.split = 'train'"
        )

    def rows(self, query: str) -> list[list[str]]:
        return list(csv.reader(self.run(query).splitlines()))[1:]

    def array(self, query: str) -> Any:
        """The rows of a query as a NumPy matrix, with vectors spread over columns."""
        path = self.scratch / "rows.npy"
        self.run(f"EXPORT ({query}) TO {quoted(path)} WITH (overwrite: true)")
        return module("numpy").load(path)

    def process_seconds(self, script: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.run(script)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def seconds(self, query: str) -> float:
        """What each repeat of a query adds to a process; if it is slow, the whole process."""
        once = self.process_seconds(query)
        if once > ENOUGH_S:
            return once
        repeats = 1 + int(ENOUGH_S / once)
        return (self.process_seconds(f"{query};" * (1 + repeats)) - once) / repeats


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The processor time of a peer's work and its result: the mean of repeats, if it is quick."""
    start = time.process_time()
    result = work()
    once = time.process_time() - start
    if once > ENOUGH_S:
        return once, result
    start, repeats = time.process_time(), 1 + int(ENOUGH_S / max(once, 1e-3))
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats, result


def speed_row(
    work: str, ours: float, peers: dict[str, float | str], target: float, answers: str
) -> list[str]:
    """A peer has a time, or a reason why it has none."""
    ratio = min(t for t in peers.values() if isinstance(t, float)) / ours
    shown = "; ".join(
        f"{name} {t:.3g}" if isinstance(t, float) else f"{name} {t}" for name, t in peers.items()
    )
    verdict = f"{ratio:.1f}x ({target}x)"
    return [work, f"{ours:.3g}", shown, verdict if ratio >= target else f"**{verdict}**", answers]


@dataclass
class Table:
    """Some columns, and what measures their rows."""

    columns: tuple[str, ...]
    rows: Callable[[Hasse], Iterator[list[str]]]


def main(description: str, tables: dict[str, Table]) -> None:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--hasse", type=executable, required=True, metavar="PATH", help="a release build")
    add("--data", type=Path, required=True, help="the folder that holds tu/ and graphs/")
    add("--peers", type=Path, default=Path(), help="the folder of the peers that are programs")
    add("--only", default="", metavar="REGEX", help=f"some of the tables: {', '.join(tables)}")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
    for name, table in tables.items():
        if re.search(options.only, name):
            log(name)
            print("\n|", " | ".join(table.columns), "|\n" + "|---" * len(table.columns) + "|")
            with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
                for row in table.rows(
                    Hasse(options.hasse, options.data, Path(scratch), options.peers)
                ):
                    print("|", " | ".join(row), "|", flush=True)
