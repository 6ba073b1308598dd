"""Measures HasseDB through its command line."""

import csv
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from results import ColdTime, Import, Outcome, Run
from workload import Answer, Collection, QuerySet

IMPORT_REPEATS = 3
JOIN_REPEATS = 5

T = TypeVar("T")


class HasseError(Exception):
    """A statement failed, or gave a wrong answer."""


@dataclass
class Output:
    """What one process printed: CSV rows, headers included, and each statement's time."""

    rows: list[list[str]]
    statement_ms: list[float]
    wall_ms: float
    timed_out: bool


@dataclass
class Hasse:
    """The program, and the database in which it keeps one collection and its query sets."""

    program: Path
    collection: Collection
    timeout_s: float

    @property
    def database(self) -> Path:
        return self.collection.scratch / "bench.db"

    def import_collection(self, threads: int = 1) -> float:
        """Start a new database, and give the wall time of the import in seconds."""
        if self.database.exists():
            shutil.rmtree(self.database)
        text = f"IMPORT {quoted(self.collection.path)} INTO data"
        return self._execute([text], "--threads", str(threads)).wall_ms / 1000

    def import_queries(self, queries: QuerySet) -> None:
        self._execute([f"IMPORT {quoted(queries.path)} INTO `{queries.name}`"])

    def measure_import(self) -> Import:
        one, two = (
            statistics.median(self.import_collection(threads) for _ in range(IMPORT_REPEATS))
            for threads in (1, 2)
        )
        size = sum(path.stat().st_size for path in self.database.rglob("*") if path.is_file())
        graphs = int(self._execute(["FROM data g RETURN count(*)"]).rows[1][0])
        return Import(one_thread_s=one, two_threads_s=two, bytes_per_graph=size / graphs)

    def measure_queries(self, queries: QuerySet) -> Run:
        """Time each query in a process that has answered others of the set, but not this one."""
        run = Run("HasseDB", queries.answers)
        pending = list(range(len(queries.answers)))
        options = ("--threads", "1", "--timeout", f"{self.timeout_s:g}")

        # A timeout ends the script, so all is run again without the query that was stopped.
        outcomes: dict[int, Outcome] = {}
        while not outcomes.keys() >= set(pending):
            for warming, timed in unseen_halves(pending):
                asked = warming + timed * 2
                output = self._execute([statement(queries, query) for query in asked], *options)
                rows = output.rows[1::2]
                if output.timed_out:
                    run.timeouts.append(asked[len(rows)])
                    pending.remove(asked[len(rows)])
                    break
                times = output.statement_ms[len(warming) :]
                for at, (query, row) in enumerate(zip(timed, rows[len(warming) :], strict=False)):
                    outcomes[query] = Outcome(times[at], to_answer(row))
                    run.again_ms[query] = times[len(timed) + at]

        stopped = Outcome(1000 * self.timeout_s)
        run.outcomes = [
            outcomes[query] if query in pending else stopped
            for query in range(len(queries.answers))
        ]
        return run

    def removed_share(self, queries: QuerySet, pruning: str, skip: list[int]) -> float:
        """The share of (query, graph) non-answers that dominance removes."""
        asked = [query for query in range(len(queries.answers)) if query not in skip]
        profiles = [f"PROFILE {statement(queries, query)}" for query in asked]
        rows = self._execute([f"SET pruning = '{pruning}'", *profiles], "--threads", "1").rows

        entered = sum(int(row[1]) for row in rows if row[0] == "dominance")
        survived = sum(int(row[2]) for row in rows if row[0] == "dominance")
        non_answers = entered - sum(queries.answers[query].count for query in asked)
        return (entered - survived) / non_answers if non_answers > 0 else 0.0

    def cold_times(self, queries: QuerySet, skip: list[int]) -> dict[int, ColdTime]:
        """Each query has a process of its own."""
        times = {}
        for query, expected in enumerate(queries.answers):
            if query in skip:
                continue
            output = self._execute([statement(queries, query)], "--threads", "1")
            if to_answer(output.rows[1]) != expected:
                raise HasseError(f"{queries.name}: wrong answer to query {query} in a new process")
            times[query] = ColdTime(output.statement_ms[0], output.wall_ms)
        return times

    def join_ms(self, queries: QuerySet, threads: int) -> float:
        """The median time of the whole set as one join, after one run to warm up."""
        join = (
            f"FROM `{queries.name}` q, data g WHERE g CONTAINS q RETURN id(q), count(*), sum(id(g))"
        )
        output = self._execute([join] * (1 + JOIN_REPEATS), "--threads", str(threads))

        found = {(int(row[0]), to_answer(row[1:])) for row in output.rows if row[0].isdigit()}
        if found != {pair for pair in enumerate(queries.answers) if pair[1].count > 0}:
            raise HasseError(f"{queries.name}: wrong answers from the join, --threads {threads}")
        return statistics.median(output.statement_ms[1:])

    def _execute(self, statements: list[str], *options: str) -> Output:
        script = self.collection.scratch / "script.hql"
        script.write_text("".join(f"{text};\n" for text in statements))
        command = [str(self.program), str(self.database), *options]
        command += ["--timer", "--format", "csv", "-f", str(script)]

        # Files, because waking the reader of a pipe would be timed as part of each statement.
        out, err = (self.collection.scratch / name for name in ("out.txt", "err.txt"))
        with out.open("w") as stdout, err.open("w") as stderr:
            start = time.perf_counter()
            status = subprocess.run(command, stdout=stdout, stderr=stderr, check=False).returncode
            wall_ms = 1000 * (time.perf_counter() - start)
        done = subprocess.CompletedProcess(command, status, out.read_text(), err.read_text())

        timed_out = (
            done.returncode == 1
            and "--timeout" in options
            and re.search(r"timed? ?out|time limit", done.stderr, re.IGNORECASE) is not None
        )
        if done.returncode != 0 and not timed_out:
            message = re.sub(r"(?m)^time: .*\n", "", done.stderr).strip()
            raise HasseError(f"hasse ended with status {done.returncode}: {message}")

        rows = [row for row in csv.reader(done.stdout.splitlines()) if row]
        times = [float(ms) for ms in re.findall(r"(?m)^time: (\S+) ms$", done.stderr)]
        return Output(rows, times, wall_ms, timed_out)


def unseen_halves(queries: list[T]) -> list[tuple[list[T], list[T]]]:
    """For each of two processes, the queries that warm it up, and those that it is timed on."""
    even, odd = queries[::2], queries[1::2]
    return [(odd * 2, even), (even * 2, odd)]


def statement(queries: QuerySet, query: int) -> str:
    source = f"FROM `{queries.name}` q, data g WHERE id(q) = {query}"
    if queries.counts_embeddings:
        return f"{source} RETURN count_embeddings(q, g)"
    return f"{source} AND g CONTAINS q RETURN count(*), sum(id(g))"


def to_answer(row: list[str]) -> Answer:
    """Read a count, or a count and a sum, which is empty over no rows."""
    return Answer(*(int(value or 0) for value in row))


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"
