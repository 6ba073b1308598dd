"""The learned indexes on the shared query sets: what they remove, and what that gains."""

import argparse
import math
import re
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from learning_database import Database, Row
from ours import Hasse, HasseError, quoted, statement, to_answer
from workload import Collection, QuerySet

NEAR_QUERIES = 20
ROUNDS = 4
TIMEOUT_S = 60


class Contest:
    """A collection with its query sets, twice: without an index and with it."""

    def __init__(self, options: argparse.Namespace, scratch: Path, name: str, setup: str) -> None:
        file = options.data / f"subgraph/{name}.txt.gz"
        self.databases = [Database(options.hasse, scratch, file) for _ in range(2)]
        self.runners = [
            Hasse(options.hasse, Collection(name, file, database.folder), TIMEOUT_S)
            for database in self.databases
        ]
        paths = sorted((options.data / "subgraph/queries").glob(f"{name}*.txt"), key=edges_of)
        self.sets = [QuerySet(path.stem, path, self.runners[0].collection) for path in paths]
        for queries in self.sets:
            self.databases[0].rows(f"IMPORT {quoted(queries.path)} INTO `{queries.name}`")
        shutil.rmtree(self.databases[1].folder)
        shutil.copytree(self.databases[0].folder, self.databases[1].folder)
        self.setup_s = self.databases[1].processor_seconds(setup)

    def times(self, queries: QuerySet) -> Row:
        """The mean time of a query without the index and with it, and the ratio."""
        self.check(queries)
        best = [[math.inf] * len(queries.answers) for _ in self.runners]
        for _ in range(ROUNDS):
            for times, runner in zip(best, self.runners, strict=True):
                for query, outcome in enumerate(runner.measure_queries(queries).outcomes):
                    if not (outcome.answer and outcome.answer.agrees_with(queries.answers[query])):
                        raise HasseError(f"{queries.name}: no right answer to query {query}")
                    times[query] = min(times[query], outcome.ms)
        before, after = map(statistics.mean, best)
        return [f"{before:.3f}", f"{after:.3f}", f"{before / after:.2f}x"]

    def check(self, queries: QuerySet) -> None:
        """With full pruning, so that the index is used whether or not it pays."""
        statements = [statement(queries, query) for query in range(len(queries.answers))]
        rows = self.databases[1].rows("; ".join(["SET pruning = 'full'", *statements]))
        if [to_answer(row) for row in rows[::2]] != queries.answers:
            raise HasseError(f"{queries.name}: wrong answers with full pruning")

    def stage(self, indexed: bool, queries: QuerySet, name: str) -> tuple[int, int]:
        """The rows into and out of a stage, over all the queries, with full pruning."""
        profiles = [f"PROFILE {statement(queries, n)}" for n in range(len(queries.answers))]
        rows = self.databases[indexed].rows("; ".join(["SET pruning = 'full'", *profiles]))
        into, out = (sum(int(row[at]) for row in rows if row[0] == name) for at in (1, 2))
        return into, out


def edges_of(path: Path) -> int:
    return int(path.stem.partition("-")[2] or 0)


def order(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield ["queries", "false candidates", "removed", "ms without", "ms with", "gain", "setup s"]
    steps = {"aids": 6000, "chemical340": 2000, "compound422": 2000}
    for name in (*steps, "imdb", "pcm", "pdbs", "ppi"):
        if not re.search(options.only, name):
            continue
        setup = (
            f"CALL learn.order_embedding('data', name: 'm', steps: {steps.get(name, 300)});"
            "CREATE INDEX ON data USING order_embedding(model: 'm')"
        )
        contest = Contest(options, scratch, name, setup)
        for queries in contest.sets:
            hits = sum(answer.count for answer in queries.answers)
            before, after = (
                contest.stage(i, queries, "dominance")[1] - hits for i in (False, True)
            )
            removed = f"{1 - after / before:.0%}" if before else ""
            times = contest.times(queries)
            yield [queries.name, f"{before:,}", removed, *times, f"{contest.setup_s:.0f}"]


def nodes(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield ["queries", "nodes ruled out", "ms without", "ms with", "gain"]
    for name in (name for name in ("hprd", "ppi", "pdbs") if re.search(options.only, name)):
        contest = Contest(options, scratch, name, "CREATE INDEX ON data USING node_embedding")
        for queries in contest.sets:
            tested, passed = contest.stage(True, queries, "node_dominance")
            yield [queries.name, f"{1 - passed / max(tested, 1):.0%}", *contest.times(queries)]


def near(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    """Each query has a new process. The scan takes as long for any query, so it is run for one."""
    database = Database(options.hasse, scratch, options.data / "subgraph/aids.txt.gz")
    database.rows("CALL learn.order_embedding('data', name: 'm', kind: 'neuromatch')")
    index_s = database.processor_seconds("CREATE INDEX ON data USING order_embedding(model: 'm')")
    yield from near_times(database, options.data, index_s)


def near_times(database: Database, data: Path, index_s: float) -> Iterator[Row]:
    def call(queries: str, query: int) -> str:
        ranking = "learn.near_matches('data', query: q, model: 'm')"
        return (
            f"FROM `{queries}` q WHERE id(q) = {query} CALL {ranking} RETURN id, violation, votes"
        )

    sets = [f"aids-{edges}" for edges in (4, 8, 16, 32)]
    for name in sets:
        database.rows(f"IMPORT {quoted(data / f'subgraph/queries/{name}.txt')} INTO `{name}`")
    scanned, scan_s = database.timed_rows(f"SET pruning = 'off'; {call('aids-16', 0)}")
    if database.rows(call("aids-16", 0)) != scanned:
        raise HasseError("the index does not give the rows of the scan")

    yield ["queries", "index s", "scan s", "mean s", "slowest s", "gain in the mean (100x)"]
    for name in sets:
        times = [database.processor_seconds(call(name, query)) for query in range(NEAR_QUERIES)]
        mean = statistics.mean(times)
        figures = [f"{seconds:.3g}" for seconds in (index_s, scan_s, mean, max(times))]
        yield [name, *figures, f"{scan_s / mean:.0f}x"]
