"""A scratch database for the learning benchmarks, and their tables."""

import csv
import resource
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ours import HasseError, quoted

Row = list[str]


class Database:
    """A new database whose collection `data` holds one file. It runs on one thread."""

    def __init__(self, program: Path, scratch: Path, file: Path) -> None:
        self.program = program
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.rows(f"IMPORT {quoted(file)} INTO data")

    def rows(self, statements: str) -> list[Row]:
        """What the statements print, after the first header."""
        command = [str(self.program), str(self.folder / "bench.db"), "--threads", "1"]
        done = subprocess.run(
            [*command, "-c", statements], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise HasseError(done.stderr)
        return list(csv.reader(done.stdout.splitlines()))[1:]

    def timed_rows(self, statements: str) -> tuple[list[Row], float]:
        """The same, and the processor seconds of their process."""
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        rows = self.rows(statements)
        return rows, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def processor_seconds(self, statements: str) -> float:
        return self.timed_rows(statements)[1]


def print_table(rows: Iterable[Row]) -> None:
    """In Markdown, each row as soon as it is known. The first is the header."""
    for position, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if position == 0:
            print("|---" * len(row) + "|")
    print()
