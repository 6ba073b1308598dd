"""Runs the other engines, and reads the time that each reports for a query."""

import importlib
import queue
import re
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from results import GrapesIndex, Outcome
from workload import Answer, Graph, QuerySet, write_gfu, write_gspan


class PeerError(Exception):
    """A peer crashed, or printed something unexpected."""


class Peer(ABC):
    """An engine that is asked the queries of one set, in order."""

    name: str

    def __init__(self, queries: QuerySet) -> None:
        self.queries = queries
        self.scratch = queries.collection.scratch

    @abstractmethod
    def answer(self, query: int, limit_s: float) -> Outcome | None:
        """Answer one query, or give None once it has had at least `limit_s` to itself."""

    def close(self) -> None:  # noqa: B027 - most peers hold nothing
        """End whatever still runs."""


class OneQueryProgram(Peer):
    """A program that loads the collection anew for every query."""

    def __init__(self, queries: QuerySet, program: Path) -> None:
        super().__init__(queries)
        self.program = program

    @abstractmethod
    def arguments(self, data: Path, query: Path) -> list[str | Path]: ...

    @abstractmethod
    def parse(self, output: str) -> Outcome: ...

    def answer(self, query: int, limit_s: float) -> Outcome | None:
        try:
            return self.parse(self._run(self.queries.graphs[query], limit_s + self._loading_s))
        except subprocess.TimeoutExpired:
            return None

    @cached_property
    def _loading_s(self) -> float:
        """A generous allowance for loading: twice a whole run on a pattern of one edge."""
        _ = self.queries.collection.gfu
        start = time.perf_counter()
        # VEQ's matcher crashes on so small a pattern, but only after it has loaded the data.
        with suppress(PeerError):
            self._run(Graph(labels=[0, 1], edges=[(0, 1)]), timeout_s=None)
        return 2 * (time.perf_counter() - start)

    def _run(self, pattern: Graph, timeout_s: float | None) -> str:
        query = write_gfu([pattern], self.scratch / "query.gfu")
        command = [self.program, *self.arguments(self.queries.collection.gfu, query)]
        return output_of(command, timeout_s)


class Veq(OneQueryProgram):
    """It accepts a file of several queries, but then answers all but the first wrongly."""

    name = "VEQ"

    def arguments(self, data: Path, query: Path) -> list[str | Path]:
        return ["-dg", data, "-qg", query, "-o", self.scratch / "hits.txt"]

    def parse(self, output: str) -> Outcome:
        ms = number_after("Processing Time (ms):", output)
        if self.queries.counts_embeddings:
            return Outcome(ms, Answer(int(number_after("Number of Matches:", output))))

        hits = [int(hit) for hit in (self.scratch / "hits.txt").read_text().split()]
        return Outcome(ms, Answer(len(hits), sum(hits)))


class Ri(OneQueryProgram):
    name = "RI"

    def arguments(self, data: Path, query: Path) -> list[str | Path]:
        return ["mono", "gfu", data, query]

    def parse(self, output: str) -> Outcome:
        matches = int(number_after("number of found matches:", output))
        return Outcome(1000 * number_after("matching time:", output), Answer(matches))


class Cfql(Peer):
    """One process answers query after query; a new one takes over after a timeout."""

    name = "CFQL"
    LOADING_LIMIT_S = 120.0

    def __init__(self, queries: QuerySet, program: Path) -> None:
        super().__init__(queries)
        self.program = program
        self.process: subprocess.Popen[str] | None = None
        self.lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def answer(self, query: int, limit_s: float) -> Outcome | None:
        if self.process is None:
            self._start(query)

        try:
            self._wait_for("Process Query Graph", self.LOADING_LIMIT_S)
            hits = number_after(":", self._wait_for("Answer Graphs Count", limit_s))
            microseconds = number_after(":", self._wait_for("Processing Time", limit_s))
        except queue.Empty:
            self.close()
            return None
        return Outcome(microseconds / 1000, Answer(int(hits)))

    def close(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None

    def _start(self, first_query: int) -> None:
        data = self.queries.collection.gspan
        patterns = write_gspan(self.queries.graphs[first_query:], self.scratch / "queries.gspan")
        self.process = subprocess.Popen(
            [self.program, "-d", data, "-df", "FB", "-q", patterns, "-qf", "FB"],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.lines = queue.SimpleQueue()
        threading.Thread(target=forward, args=(self.process.stdout, self.lines)).start()

    def _wait_for(self, prefix: str, timeout_s: float) -> str:
        while (line := self.lines.get(timeout=timeout_s)) is not None:
            if line.startswith(prefix):
                return line
        self.close()
        raise PeerError(f"{self.program.name} ended before printing {prefix!r}")


class Igraph(Peer):
    """VF2 with node colours, called once for each data graph."""

    name = "igraph"

    def answer(self, query: int, limit_s: float) -> Outcome | None:
        pattern = self.queries.graphs[query]
        targets = self._targets

        # The alarm only ends a call that would never return; it leaves room for the Python loop.
        signal.signal(signal.SIGALRM, raise_timeout)
        try:
            signal.setitimer(signal.ITIMER_REAL, 2 * limit_s)
            outcome = self._search(pattern, targets, limit_s)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except TimeoutError:
            return None
        return outcome

    @cached_property
    def _targets(self) -> list[tuple[Any, list[int]]]:
        """Each data graph's matching method, and its colours."""
        counting = self.queries.counts_embeddings
        method = "count_subisomorphisms_vf2" if counting else "subisomorphic_vf2"
        graphs = self.queries.collection.graphs
        return [(getattr(to_igraph(graph), method), graph.labels) for graph in graphs]

    def _search(
        self, pattern: Graph, targets: list[tuple[Any, list[int]]], limit_s: float
    ) -> Outcome | None:
        native = to_igraph(pattern)
        seconds, count, id_sum = 0.0, 0, 0
        for position, (match, colours) in enumerate(targets):
            start = time.perf_counter()
            found = match(native, colours, pattern.labels)
            seconds += time.perf_counter() - start

            if seconds > limit_s:
                return None
            count += found
            id_sum += position if found else 0
        return Outcome(1000 * seconds, Answer(count, id_sum))


def grapes_index(program: Path, data: Path) -> GrapesIndex:
    """Build GRAPES' index on one thread, with its default path length."""
    output = output_of([program, "1", "-b", "-gfu", data], timeout_s=None)
    return GrapesIndex(
        build_s=number_after("Time for build database index:", output),
        total_s=number_after("Total time:", output),
    )


def output_of(command: list[str | Path], timeout_s: float | None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout_s, check=False)
    if done.returncode != 0:
        raise PeerError(f"{Path(command[0]).name} ended with status {done.returncode}")
    return done.stdout


def number_after(label: str, output: str) -> float:
    found = re.search(re.escape(label) + r"\s*(\d\S*)", output)
    if found is None:
        raise PeerError(f"found no number after {label!r}")
    return float(found[1])


def forward(lines: Iterable[str], destination: queue.SimpleQueue[str | None]) -> None:
    for line in lines:
        destination.put(line)
    destination.put(None)


def to_igraph(graph: Graph) -> Any:
    return importlib.import_module("igraph").GraphBase(len(graph.labels), graph.edges)


def raise_timeout(*_: object) -> None:
    raise TimeoutError
