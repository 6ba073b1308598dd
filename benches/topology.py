"""Cliques and persistent homology: HasseDB beside GUDHI, Ripser, giotto-ph and igraph.

    pip install gudhi ripser giotto-ph igraph pot scikit-learn
    python benches/topology.py --hasse target/release/hasse --data ../shared/data

DATA holds tu/NAME.zip and graphs/Email-Enron.txt.gz. Every answer is compared in full. If no peer
agrees with HasseDB, the exit status is 1. Tables go to standard output, progress to standard error.

What each timer covers, on one thread
  HasseDB    A statement that aggregates the rows, from the stored graphs, by --timer: the best of
             a few runs in one process. Vectors and distances include computing the diagrams.
  GUDHI      Filling the simplex tree from arrays, expanding it, and computing persistence. Vectors
             and distances are timed from finished diagrams, but for those of flag complexes.
  Ripser     Its native entry point, on a sparse matrix made beforehand.
  giotto-ph  The same; in a second run, after its edge collapse, which is timed too.
  igraph     Graph.cliques(5, 5), on graphs built beforehand.

A peer runs in a process of its own: a few times if it is quick, and the best counts. It is stopped
once it cannot be the best. Weights are random, from a fixed seed. Run this on an idle machine.
"""

import argparse
import csv
import gc
import json
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import topology_peers as peers
from containment import executable, log
from ours import HasseError, quoted
from topology_graphs import Graph, load, write_edge_list
from topology_peers import Clock, Peer, Row

REPEATS = 5
QUICK_PEER_S = 0.25
PAIRS = 50
MEMORY_LIMIT_MIB = 2048
# A new process starts at its parent's peak memory, so a small one stands between.
PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass
class Work:
    """One row of the table: a query up to its RETURN, and the peers that do the same."""

    title: str
    collection: str
    query: str
    timed: str
    checked: str
    peers: dict[str, Peer]
    target: int | None


def works() -> Iterator[Work]:
    each, total, bars = "FROM data g CALL topology.", "sum(count)", "birth, death, count"
    for name in ("NCI1", "DD", "REDDIT-BINARY"):
        rivals = {"GUDHI": peers.gudhi_persistence("degree", flag=False)}
        query = each + "persistence(g)"
        yield Work("graph H0/H1", name, query, total, f"id(g), dim, {bars}", rivals, 5)

    cases = " ".join(f"WHEN '{kind}' THEN {at}" for at, kind in enumerate(peers.KINDS))
    for name in ("NCI1", "DD", "Email-Enron"):
        checked, rivals = f"id(g), CASE kind {cases} END, {bars}", {"GUDHI": peers.gudhi_extended}
        yield Work("extended", name, each + "extended(g)", total, checked, rivals, 10)

    for by in ("degree", "weight"):
        query = each + f"persistence(g, complex: 'flag', filtration: '{by}')"
        rivals = {
            "GUDHI": peers.gudhi_persistence(by, flag=True),
            "giotto-ph": peers.giotto(by, collapse=False),
            "giotto-ph, collapsed": peers.giotto(by, collapse=True),
            "Ripser": peers.ripser(by),
        }
        for name in ("DD", "REDDIT-BINARY", "Email-Enron"):
            yield Work(f"flag to H2, by {by}", name, query, total, f"id(g), dim, {bars}", rivals, 5)

    checked = "id(g), count(*), sum(list_sum([node IN nodes | to_integer(node)]))"
    for name in ("DD", "IMDB-BINARY", "Email-Enron"):
        query, rivals = each + "cliques(g, size: 5)", {"igraph": peers.igraph_cliques}
        yield Work("listing 5-cliques", name, query, "count(*)", checked, rivals, 10)

    yield from vector_works()
    yield from distance_works()


def vector_works() -> Iterator[Work]:
    grid = f"resolution: {peers.RESOLUTION}, bandwidth: {peers.BANDWIDTH}"
    for method in ("image", "landscape", "silhouette", "betti", "entropy"):
        arguments = f"complex: 'graph', method: '{method}', {grid}, ranges: {list(peers.DEGREES)}"
        query = f"FROM data g CALL topology.features(g, {arguments})"
        rivals, target = {"GUDHI": peers.gudhi_vectors(method)}, 5 if method == "image" else None
        yield Work(f"vectors: {method}", "DD", query, "count(*)", "id(g), vector", rivals, target)


def distance_works() -> Iterator[Work]:
    pairs = f"FROM data g, data h WHERE id(g) < {2 * PAIRS} AND id(g) % 2 = 0 AND id(h) = id(g) + 1"
    ways = {
        "bottleneck": {"GUDHI": "bottleneck", "GUDHI's Hera": "hera"},
        "wasserstein": {"GUDHI": "wasserstein"},
    }
    for metric, calls in ways.items():
        for by, dim, shape in (
            ("degree", 0, "graph"),
            ("weight", 0, "graph"),
            ("weight", 1, "flag"),
        ):
            arguments = (
                f"'{metric}', {dim}, infinite: 'drop', complex: '{shape}', filtration: '{by}'"
            )
            query = f"{pairs} CALL topology.distance(g, h, {arguments})"
            rivals = {
                n: peers.gudhi_distances(call, by, dim > 0, PAIRS) for n, call in calls.items()
            }
            title = f"{metric}, {shape} H{dim} by {by}, {PAIRS} pairs"
            yield Work(title, "DD", query, "sum(distance)", "id(g), distance", rivals, 5)

    pairs = f"FROM data g, data h WHERE id(g) < id(h) AND id(h) < {PAIRS}"
    arguments = "dim: 1, infinite: 'drop', complex: 'flag', filtration: 'weight'"
    query = f"{pairs} CALL topology.distance(g, h, {arguments})"
    title = f"bottleneck, flag H1 by weight, all pairs of {PAIRS}"
    rivals = {"GUDHI": peers.gudhi_all_pairs(PAIRS)}
    yield Work(title, "DD", query, "sum(distance)", "id(g), id(h), distance", rivals, None)


@dataclass
class Hasse:
    """The program, with a database for each collection."""

    program: Path
    data: Path
    scratch: Path

    def command(self, collection: str, script: str) -> list[str]:
        database = self.scratch / f"{collection}.db"
        start = [str(self.program), str(database), "--threads", "1", "--timer", "--format", "csv"]
        if not database.exists():
            path = self.scratch / "edges.csv"
            write_edge_list(load(self.data, collection), path)
            execute([*start, "-c", f"IMPORT {quoted(path)} INTO data"])
        return [*start, "-c", script]

    def seconds(self, work: Work) -> float:
        script = f"{work.query} RETURN {work.timed};" * REPEATS
        return min(statement_seconds(execute(self.command(work.collection, script)).stderr))

    def rows(self, work: Work) -> list[Row]:
        printed = execute(self.command(work.collection, f"{work.query} RETURN {work.checked}"))
        cells = list(csv.reader(printed.stdout.splitlines()))[1:]
        return sorted([number for cell in row for number in numbers(cell)] for row in cells)


def execute(command: list[str]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise HasseError(f"hasse ended with status {done.returncode}: {done.stderr.strip()}")
    return done


def statement_seconds(messages: str) -> list[float]:
    return [float(ms) / 1000 for ms in re.findall(r"(?m)^time: (\S+) ms$", messages)]


def numbers(cell: str) -> Row:
    return list(json.loads(cell)) if cell.startswith("[") else [float(cell)]


def agree(ours: list[Row], theirs: list[Row]) -> bool:
    return list(map(len, ours)) == list(map(len, theirs)) and all(
        math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)
        for rows in zip(ours, theirs, strict=True)
        for a, b in zip(*rows, strict=True)
    )


def run_peer(
    peer: Peer, graphs: list[Graph], ours: list[Row], best: float, out: Connection
) -> None:
    """Send the peer's time, or why it has none that counts."""
    # A collection that began inside a timed call would count against the peer.
    gc.disable()
    clock = Clock()
    rows = []
    for row in peer(graphs, clock):
        rows.append(row)
        if clock.seconds > 1.5 * best:
            out.send(f"over {clock.seconds:.3g} s")
            return
    seconds = clock.seconds
    for _ in range(REPEATS - 1 if seconds < QUICK_PEER_S else 0):
        clock = Clock()
        list(peer(graphs, clock))
        seconds = min(seconds, clock.seconds)
    out.send(seconds if agree(ours, sorted(rows)) else f"another answer, in {seconds:.3g} s")


def race(work: Work, graphs: list[Graph], ours: list[Row], limit: float) -> dict[str, float | str]:
    results: dict[str, float | str] = {}
    best = math.inf
    for name, peer in work.peers.items():
        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(
            target=run_peer, args=(peer, graphs, ours, best, sender)
        )
        process.start()
        sender.close()
        # One large graph is one call, which only ending the process can stop.
        patience = min(limit, best + 2) if len(graphs) == 1 else limit
        try:
            result = receiver.recv() if receiver.poll(patience) else f"stopped at {patience:.0f} s"
        except EOFError:
            result = "failed"
        process.kill()
        process.join()
        results[name] = result
        best = min(best, result) if isinstance(result, float) else best
    return results


def measure(work: Work, hasse: Hasse, limit: float) -> bool:
    """Print a row of the table, and say whether a peer agreed with our answer."""
    log(f"{work.title}: {work.collection}")
    ours = hasse.seconds(work)
    results = race(work, load(hasse.data, work.collection), hasse.rows(work), limit)
    times = [result for result in results.values() if isinstance(result, float)]
    shown = (f"{n} {r:.3g} s" if isinstance(r, float) else f"{n}: {r}" for n, r in results.items())
    ratio = min(times, default=math.nan) / ours
    verdict = ["", ""]
    if work.target is not None:
        verdict = [f"{work.target}x", "met" if ratio >= work.target else "**not met**"]
    cells = [work.title, work.collection, f"{ours:.3g} s", "; ".join(shown), f"{ratio:.1f}x"]
    print("|", " | ".join(cells + verdict), "|", flush=True)
    return bool(times)


def measure_memory(collection: str, hasse: Hasse) -> None:
    call = "CALL topology.persistence(g, complex: 'cliques', size: size)"
    script = f"FROM data g UNWIND [3, 4, 5] AS size {call} RETURN sum(count)"
    done = execute([sys.executable, "-c", PEAK_KIB, *hasse.command(collection, script)])
    seconds, peak = statement_seconds(done.stderr)[0], int(done.stdout.split()[-1]) / 1024
    verdict = "met" if peak <= MEMORY_LIMIT_MIB else "**not met**"
    print(
        f"| {collection} | {seconds:.3g} s | {peak:.0f} MiB | {MEMORY_LIMIT_MIB} MiB | {verdict} |"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--hasse", type=executable, required=True, metavar="PATH", help="a release build")
    add("--data", type=Path, required=True, help="the folder that holds tu/ and graphs/")
    add("--only", default="", metavar="REGEX", help="just the rows whose 'work: data' matches")
    add("--timeout", type=float, default=60, metavar="S", help="for a peer's run (default: 60)")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # GUDHI sorts on every core that it may use.
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in ("gudhi.representations", "gudhi.wasserstein", "pyRipser", "gph", "igraph"):
        peers.module(name)

    with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
        hasse = Hasse(options.hasse, options.data, Path(scratch))
        print(
            "| work | data | HasseDB | peers | ratio to the best | target | |\n" + "|---" * 7 + "|"
        )
        chosen = [w for w in works() if re.search(options.only, f"{w.title}: {w.collection}")]
        unconfirmed = [work for work in chosen if not measure(work, hasse, options.timeout)]
        print(
            "\n| clique graphs of sizes 3 to 5 | time | peak memory | target | |\n"
            + "|---" * 5
            + "|"
        )
        for collection in ("IMDB-BINARY", "Email-Enron"):
            measure_memory(collection, hasse)

    for work in unconfirmed:
        log(f"error: {work.title}: {work.collection}: no peer gave our answer")
    return 1 if unconfirmed else 0


if __name__ == "__main__":
    sys.exit(main())
