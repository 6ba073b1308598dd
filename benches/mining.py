"""Mining, counting and canonical forms: HasseDB beside the best programs for each.

    python benches/mining.py --hasse target/release/hasse --data ../shared/data --peers FOLDER

The folder holds these programs, each built for one thread:

    gaston        Gaston 1.1, with EdgeLabel widened to 16 bits
    gbolt         gBolt, with a main that takes DB MIN_GRAPHS [MAX_EDGES]
    graphset      GraphSet's pattern_matching, with a main that takes GRAPH NODES MATRIX TRIANGLES
    scope_*       SCOPE's prepare.cpp, scope.cpp and 5voc.cpp
    escape_*      ESCAPE's count_four and count_five, as escape_four and escape_five
    orca          ORCA
    traces, bliss each library, with a main that puts every graph of a gSpan file in canonical form

graphset, traces and bliss print `seconds T`, for their work without reading. SCOPE's time for one
pattern is what it reports for execution, scaled by the share of a core that it got. Ours for those
tables is what a repeat of the query adds to a process. In the others both sides are timed as whole
processes, and no miner writes its patterns out. gBolt and GraphSet are stopped once the
other peer has beaten them.
"""

import csv
import gzip
import itertools
import math
import os
import random
import re
import resource
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ours import quoted
from spectral_timing import ENOUGH_S, SPEED_COLUMNS, Hasse, Table, main, speed_row

LONGEST_S = 120.0
# A quick run of Gaston, and ours beside it, are repeated so often. The least time counts.
REPEATS = 4
NETWORKS = ("Email-Enron", "facebook_combined")
HARD_GRAPHS = ("cfi-1000", "latin-20", "cube-12", "pg2-13")


@dataclass
class Finished:
    """A program's processor time, the time on the clock, and what it printed."""

    seconds: float
    elapsed: float
    output: str

    def reported(self, before: str = "seconds") -> float:
        return float(re.findall(rf"{before} ([\d.e-]+)", self.output)[-1])


def run_peer(
    hasse: Hasse, name: str, *arguments: object, limit: float = LONGEST_S
) -> Finished | None:
    """None if it uses up the limit."""
    seconds = math.ceil(limit)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    process = subprocess.run(
        [hasse.peers.resolve() / name, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=hasse.scratch,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if process.returncode != 0 and used < 0.9 * seconds:
        raise RuntimeError(f"{name} failed with {process.returncode}: {process.stderr}")
    return None if process.returncode else Finished(used, time.monotonic() - start, process.stdout)


def finish_peer(hasse: Hasse, name: str, *arguments: object) -> Finished:
    finished = run_peer(hasse, name, *arguments)
    if finished is None:
        raise RuntimeError(f"{name} took more than {LONGEST_S} s")
    return finished


def mine(hasse: Hasse, query: str) -> tuple[list[list[str]], float, int]:
    """A query's rows, and the processor time and the peak memory in MiB of its process."""
    process = subprocess.Popen(
        hasse.command(query), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    rows = list(csv.reader(process.stdout or ()))[1:]
    _, _, usage = os.wait4(process.pid, 0)
    return rows, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def verdict(is_right: bool) -> str:
    return "equal" if is_right else "**WRONG**"


def references(hasse: Hasse, name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((hasse.data / "mining" / name).read_text().splitlines()))


def with_numbers(hasse: Hasse, source: Path) -> Path:
    """A copy of a gSpan file whose labels are all numbers."""
    path, numbers = hasse.scratch / "peer.txt", dict[str, int]()
    with gzip.open(source, "rt") as lines, path.open("w") as out:
        for line in lines:
            words = line.split()
            if words[0] == "v":
                words[2] = str(numbers.setdefault(words[2], len(numbers)))
            elif words[0] == "e" and len(words) == 3:
                words.append("0")
            out.write(" ".join(words) + "\n")
    return path


def frequent(hasse: Hasse) -> Iterator[list[str]]:
    for data, of_data in itertools.groupby(
        references(hasse, "frequent.csv"), lambda it: it["data"]
    ):
        source = hasse.data / ("mining" if data == "aids-bonds" else "subgraph") / f"{data}.txt.gz"
        hasse.load(source, "data")
        path = with_numbers(hasse, source)
        runs = itertools.groupby(
            of_data, lambda it: (it["percent"], it["min_graphs"], it["max_edges"])
        )
        for (percent, least, edges), rows in runs:
            query = (
                f"CALL mine.frequent('data', min_graphs: {least}, max_edges: {edges or 'null'}) "
                "RETURN edges, count(*), sum(support) ORDER BY edges"
            )
            expected = [[row["edges"], row["patterns"], row["support_sum"]] for row in rows]
            found, ours, peak = mine(hasse, query)
            nodes = ["-m", int(edges) + 1] if edges else []
            gaston = finish_peer(hasse, "gaston", *nodes, least, path).seconds
            for _ in range(REPEATS if gaston < ENOUGH_S else 0):
                ours = min(ours, hasse.process_seconds(query))
                gaston = min(gaston, finish_peer(hasse, "gaston", *nodes, least, path).seconds)
            gbolt = run_peer(hasse, "gbolt", path, least, *edges.split(), limit=gaston)
            peers = {"Gaston": gaston, "gBolt": gbolt.seconds if gbolt else "slower"}
            work = f"{data}, {percent}%" + (f", {edges} edges" if edges else "")
            target = 10 if data.startswith("aids") else 2
            yield [*speed_row(work, ours, peers, target, verdict(found == expected)), str(peak)]


def load_network(hasse: Hasse, name: str) -> Path:
    """Makes the collection `net`, and the peers' files: its edges, and SCOPE's two."""
    hasse.load(hasse.data / f"graphs/{name}.txt.gz", "net")
    edges = hasse.rows("FROM net g UNWIND edges(g) AS e RETURN id(source(e)), id(target(e))")
    head = hasse.rows("FROM net g RETURN node_count(g), edge_count(g)")
    path = hasse.scratch / "net.txt"
    path.write_text("".join(f"{a} {b}\n" for a, b in head + edges))
    finish_peer(hasse, "scope_prepare", path, "scope.txt", "scope.bin")
    return path


def count_query(edges: list[list[int]]) -> str:
    pattern = ", ".join(f"(n{a})--(n{b})" for a, b in edges)
    return f"FROM net g MATCH UNIQUE {pattern} RETURN count(*)"


def motif_edges(row: dict[str, str]) -> list[list[int]]:
    return [list(map(int, edge.split("-"))) for edge in row["edges"].split()]


def single_motifs(hasse: Hasse) -> Iterator[list[str]]:
    path, motifs = load_network(hasse, NETWORKS[0]), references(hasse, "motifs.csv")
    triangles = next(row["subgraphs"] for row in motifs if row["pattern"] == "triangle")
    for row in motifs:
        size, edges = int(row["nodes"]), motif_edges(row)
        root = max(range(size), key=lambda node: sum(node in edge for edge in edges))
        lines = [[size, len(edges)], *edges, [1, root]]
        (hasse.scratch / "query.txt").write_text("".join(f"{a} {b}\n" for a, b in lines))
        scope = finish_peer(
            hasse, "scope_scope", "-q", "query.txt", "-d", "scope.txt", "-t", "scope.bin"
        )
        scope_s = scope.reported("total execution time:") * scope.seconds / scope.elapsed

        pairs = itertools.product(range(size), repeat=2)
        matrix = "".join(str(int(sorted(pair) in edges)) for pair in pairs)
        graphset = run_peer(hasse, "graphset", path, size, matrix, triangles, limit=scope_s + 0.3)
        peers = {"GraphSet": graphset.reported() if graphset else "slower", "SCOPE": scope_s}
        query = count_query(edges)
        answers = verdict(hasse.rows(query) == [[row["subgraphs"]]])
        yield speed_row(row["pattern"], hasse.seconds(query), peers, 2, answers)


def all_motifs(hasse: Hasse) -> Iterator[list[str]]:
    for name in NETWORKS:
        path = load_network(hasse, name)
        for size, program in ((4, "escape_four"), (5, "escape_five")):
            peers: dict[str, float | str] = {}
            if size == 5:
                peers["SCOPE"] = finish_peer(
                    hasse, "scope_5voc", "-d", "scope.txt", "-t", "scope.bin"
                ).seconds
            peers["ESCAPE"] = finish_peer(hasse, program, path).seconds
            query = f"FROM net g CALL graph.motifs(g, size: {size}, induced: false) RETURN count"
            theirs = {str(int(float(it))) for it in (hasse.scratch / "out.txt").read_text().split()}
            answers = verdict(all(count in theirs for (count,) in hasse.rows(query)))
            yield speed_row(
                f"motifs of {size}, {name}", hasse.process_seconds(query), peers, 2, answers
            )

        orca = finish_peer(hasse, "orca", "node", 4, path, "orbits.txt")
        query = "FROM net g CALL graph.orbits(g) RETURN vector"
        expected = [
            list(map(float, it.split()))
            for it in (hasse.scratch / "orbits.txt").read_text().splitlines()
        ]
        answers = verdict(hasse.array(query).tolist() == expected)
        yield speed_row(
            f"orbits of 4, {name}", hasse.process_seconds(query), {"ORCA": orca.seconds}, 2, answers
        )


def renumbered_regular_graphs(hasse: Hasse) -> Path:
    hasse.run(f"IMPORT {quoted(hasse.data / 'graphs/sr*.g6')} INTO regular")
    rows = hasse.rows(
        "FROM regular g UNWIND edges(g) AS e "
        "RETURN id(g), node_count(g), id(source(e)), id(target(e))"
    )
    path, rng = hasse.scratch / "regular.txt.gz", random.Random(0)
    with gzip.open(path, "wt", compresslevel=1) as out:
        for (graph, nodes), edges in itertools.groupby(rows, lambda row: row[:2]):
            order = rng.sample(range(int(nodes)), int(nodes))
            out.write(f"t # {graph}\n" + "".join(f"v {node} 0\n" for node in range(int(nodes))))
            out.write("".join(f"e {order[int(a)]} {order[int(b)]}\n" for _, _, a, b in edges))
    return path


def canonical(hasse: Hasse) -> Iterator[list[str]]:
    cases = [
        ("aids", hasse.data / "subgraph/aids.txt.gz", 39_246),
        ("strongly regular", renumbered_regular_graphs(hasse), 4361),
        *((name, hasse.data / f"mining/canonical/{name}.txt.gz", 1) for name in HARD_GRAPHS),
    ]
    query = "FROM data g RETURN count(DISTINCT canonical(g))"
    for name, source, classes in cases:
        hasse.load(source, "data")
        path = with_numbers(hasse, source)
        ours, answers = hasse.seconds(query), verdict(hasse.rows(query) == [[str(classes)]])
        targets = {"Traces": 2} if name == "aids" else {"Traces": 1, "bliss": 2}
        for peer, target in targets.items():
            seconds = finish_peer(hasse, peer.lower(), path).reported()
            yield speed_row(name, ours, {peer: seconds}, target, answers)


def threads(hasse: Hasse) -> Iterator[list[str]]:
    hasse.load(hasse.data / "mining/aids-bonds.txt.gz", "data")
    hasse.load(hasse.data / f"graphs/{NETWORKS[0]}.txt.gz", "net")
    queries = {
        "aids-bonds, 5%": "CALL mine.frequent('data', support: 0.05) RETURN count(*)",
        "motifs of 5": "FROM net g CALL graph.motifs(g, size: 5) RETURN sum(count)",
    }
    for work, query in queries.items():
        elapsed = []
        for count in (1, 2):
            start = time.monotonic()
            hasse.run(query, threads=count)
            elapsed.append(time.monotonic() - start)
        yield speed_row(f"two threads, {work}", elapsed[1], {"one thread": elapsed[0]}, 1.7, "")


if __name__ == "__main__":
    others = (single_motifs, all_motifs, canonical, threads)
    tables = {table.__name__: Table(SPEED_COLUMNS, table) for table in others}
    main(__doc__, {"frequent": Table((*SPEED_COLUMNS, "MiB"), frequent), **tables})
