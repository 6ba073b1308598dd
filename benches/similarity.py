"""Times edit distance, missing edges and common subgraphs beside their peers, on one thread.

    pip install . numpy rdkit
    python benches/similarity.py --data ../shared/data --folder scratch \\
        --lsa ged --bbb GraphSimilaritySearch --baseline hasse --mcsplit mcsp

A part runs if its peers are given; RDKit's always does. Times are processor seconds, without
loading. Every answer, ours and each peer's, is checked against the references in the data folder.

- `--lsa` is the program of LijunChang/Graph_Edit_Distance, and `--bbb` that of SNUCSE-CTA/GSSBBB.
  BBB only verifies, so it gets the pairs that pass AStar-LSa's filter, and is charged that
  filter's time.
- `--baseline` is the program of any version of HasseDB. It is asked for every reduced pattern by
  `CONTAINS`, which was the only way in 0.1.0, and merges their hits.
- `--mcsplit` is the program of tararelan/mcsplit-unified-framework, which runs McSplit+DAL.

The nodes of the edit distance queries are shuffled, so that no program gains from their order.
"""

import argparse
import csv
import gzip
import importlib
import itertools
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

EDIT_TARGETS = {1: 10, 2: 10, 3: 5, 4: 2, 5: 2, 6: 2, 7: 2}
# AStar-LSa is far behind BBB from here on, and needs minutes.
LSA_THRESHOLDS = range(1, 6)
MOST_MISSING = 2
# Runs that are shorter than this are repeated, and the fastest counts.
SHORT_S = 0.5
REPEATS = 5


@dataclass(frozen=True)
class Graph:
    labels: list[str]
    edges: list[tuple[int, int]]

    def part(self, nodes: list[int], edges: Iterable[tuple[int, int]]) -> "Graph":
        place = {node: position for position, node in enumerate(nodes)}
        return Graph([self.labels[it] for it in nodes], [(place[a], place[b]) for a, b in edges])

    def reduced(self, missing: int) -> Iterator["Graph"]:
        for edges in itertools.combinations(self.edges, len(self.edges) - missing):
            yield self.part(sorted({end for edge in edges for end in edge}), edges)


def read_graphs(path: Path) -> list[Graph]:
    graphs = []
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        for kind, first, second, *_ in map(str.split, lines):
            if kind == "t":
                graphs.append(Graph([], []))
            elif kind == "v":
                graphs[-1].labels.append(second)
            else:
                graphs[-1].edges.append((int(first), int(second)))
    return graphs


def write_graphs(path: Path, graphs: Iterable[Graph], edge_label: str = "") -> Path:
    with path.open("w") as file:
        for number, graph in enumerate(graphs):
            file.write(f"t # {number}\n")
            file.writelines(f"v {node} {label}\n" for node, label in enumerate(graph.labels))
            file.writelines(f"e {a} {b}{edge_label}\n" for a, b in graph.edges)
    return path


def read_numbers(path: Path) -> list[list[int]]:
    with path.open() as file:
        return [list(map(int, row)) for row in list(csv.reader(file))[1:]]


def check(who: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{who} differs from the reference")


def run(*command: object) -> tuple[str, float, float]:
    """What a program prints, its processor seconds, and the share of its time that it ran."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return done.stdout + done.stderr, seconds, min(1, seconds / (time.perf_counter() - start))


def figure(pattern: str, text: str) -> float:
    return float(re.findall(pattern + r" *([\d,.]*\d)", text)[0].replace(",", ""))


def timed(function: Any, *arguments: Any, **options: Any) -> tuple[Any, float]:
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < SHORT_S:
        start = time.process_time()
        answer = function(*arguments, **options)
        times.append(time.process_time() - start)
    return answer, min(times)


def report(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    ratio = f"{theirs / ours:.3g}x ({target:g}x)"
    ratio = ratio if theirs / ours >= target else f"**{ratio}**"
    print(f"| {work} | {ours:.3g} | {peer} {theirs:.3g} | {ratio} |", flush=True)


def search(db: Any, distance: str, limit: int, answers: list[list[int]]) -> float:
    """The seconds in which the graphs near all `queries` are found."""
    text = f"FROM queries q, aids g WHERE {distance}(q, g) <= {limit} "
    text += "RETURN id(q), count(*), sum(id(g))"
    rows, seconds = timed(db.execute, text)
    expected = [(query, *hits) for query, own, *hits in answers if own == limit and hits[0] > 0]
    check(f"{distance} within {limit}", rows.fetchall(), expected)
    return seconds


def filter_bounds(graphs: list[Graph], queries: list[Graph]) -> Iterator[Any]:
    """For each query, AStar-LSa's lower bound for each graph, from labels and degrees."""
    labels = sorted({label for graph in graphs for label in graph.labels})
    most = max(len(graph.labels) for graph in graphs)

    def counts(graph: Graph) -> tuple[list[int], list[int]]:
        own, degrees = Counter(graph.labels), Counter(itertools.chain(*graph.edges))
        padding = [0] * (most - len(degrees))
        return [own[label] for label in labels], sorted(degrees.values(), reverse=True) + padding

    by_label, by_degree = (np.array(it, np.int16) for it in zip(*map(counts, graphs), strict=True))
    for own_labels, own_degrees in map(counts, queries):
        shared = np.minimum(by_label, own_labels).sum(1)
        more = by_degree - np.array(own_degrees, np.int16)
        added, removed = ((np.maximum(it, 0).sum(1) + 1) // 2 for it in (more, -more))
        edges = more.sum(1) // 2
        moved = np.maximum(2 * removed + edges, 2 * added - edges)
        yield np.maximum(by_label.sum(1), sum(own_labels)) - shared + moved


def edit_distance(db: Any, options: argparse.Namespace) -> None:
    graphs, rng = read_graphs(options.data / "subgraph/aids.txt.gz"), random.Random(1)
    queries = [
        query.part(rng.sample(range(len(query.labels)), len(query.labels)), query.edges)
        for query in read_graphs(options.data / "similarity/ged.txt")
    ]
    answers = read_numbers(options.data / "similarity/ged.answers.csv")
    path = write_graphs(options.folder / "queries.txt", queries)
    db.execute("DROP COLLECTION IF EXISTS queries; IMPORT $file INTO queries", {"file": str(path)})
    files = ["-d", write_graphs(options.folder / "aids.txt", graphs, " 1")]
    files += ["-q", write_graphs(options.folder / "lsa.txt", queries, " 1")]
    bounds = list(filter_bounds(graphs, queries))

    def lsa(limit: int) -> tuple[float, float]:
        text, _, share = run(options.lsa, *files, "-m", "search", "-l", "LSa", "-t", limit)
        return figure("#matches:", text), figure("Total time:", text) / 1e6 * share

    def bbb(limit: int) -> tuple[float, float]:
        hits, seconds = 0.0, filter_seconds
        for query, own in zip(queries, bounds, strict=True):
            near = (graphs[it] for it in np.flatnonzero(own <= limit))
            one = write_graphs(options.folder / "query.txt", [query], " 1")
            others = write_graphs(options.folder / "near.txt", near, " 1")
            text, _, share = run(options.bbb, one, others, limit)
            hits += figure("Answer :", text)
            seconds += figure("ElapsedTime :", text) / 1e3 * share
        return hits, seconds

    filter_seconds = lsa(0)[1]
    for limit in options.thresholds:
        peers = {"BBB": bbb(limit)} | ({"AStar-LSa": lsa(limit)} if limit in LSA_THRESHOLDS else {})
        for name, (hits, _) in peers.items():
            check(name, hits, sum(row[2] for row in answers if row[1] == limit))
        best = min(peers, key=lambda name: peers[name][1])
        ours = search(db, "edit_distance", limit, answers)
        report(f"edit distance within {limit}", ours, best, peers[best][1], EDIT_TARGETS[limit])


def missing_edges(db: Any, options: argparse.Namespace) -> None:
    path = options.data / "subgraph/queries/aids-16.txt"
    answers = read_numbers(options.data / "similarity/aids-16.missing.csv")
    queries, levels = read_graphs(path), range(MOST_MISSING + 1)
    baseline = [options.baseline, options.folder / "baseline.db", "--threads", 1, "-c"]
    run(*baseline, f"IMPORT '{options.data / 'subgraph/aids.txt.gz'}' INTO aids")
    ask, expected = "", []
    for limit in levels:
        reduced = [it for query in queries for it in query.reduced(limit)]
        file, each = (
            write_graphs(options.folder / "reduced.txt", reduced),
            len(reduced) // len(queries),
        )
        run(*baseline, f"IMPORT '{file}' INTO reduced{limit}")
        ask += f"FROM reduced{limit} q, aids g WHERE g CONTAINS q "
        ask += f"RETURN id(q) - id(q) % {each}, count(DISTINCT id(g)), sum(DISTINCT id(g));"
        expected += [
            f"{row[0] * each},{row[2]},{row[3]}" for row in answers if row[1] == limit and row[2]
        ]
    text, once, _ = run(*baseline, ask)
    check("the baseline", re.findall(r"^[\d,]+$", text, re.MULTILINE), expected)
    theirs = run(*baseline, ask * 2)[1] - once

    db.execute("DROP COLLECTION IF EXISTS queries; IMPORT $file INTO queries", {"file": str(path)})
    ours = sum(search(db, "missing_edges", limit, answers) for limit in levels)
    report("missing edges, within 0, 1 and 2", ours, "every reduced pattern", theirs, 5)


def mcsplit(pair: list[Graph], options: argparse.Namespace) -> tuple[int, float]:
    labels = sorted({label for graph in pair for label in graph.labels})
    paths = [options.folder / f"{side}.dimacs" for side in range(2)]
    for graph, path in zip(pair, paths, strict=True):
        lines = [f"p edge {len(graph.labels)} {len(graph.edges)}"]
        lines += [f"n {at + 1} {labels.index(it) + 1}" for at, it in enumerate(graph.labels)]
        path.write_text("\n".join(lines + [f"e {a + 1} {b + 1}" for a, b in graph.edges]) + "\n")
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < SHORT_S:
        text, seconds, _ = run(options.mcsplit, "-d", "-x", "-A", "dal", *paths)
        size, _, _, elapsed = text.splitlines()[2].split()[:4]
        times.append(min(float(elapsed), seconds))
    return int(size), min(times)


def find_mcs(pair: list[Graph], _: argparse.Namespace) -> tuple[int, float]:
    chem, mcs = map(importlib.import_module, ("rdkit.Chem", "rdkit.Chem.rdFMCS"))
    molecules = [chem.RWMol() for _ in pair]
    for molecule, graph in zip(molecules, pair, strict=True):
        for label in graph.labels:
            molecule.AddAtom(chem.Atom(label))
        for a, b in graph.edges:
            molecule.AddBond(a, b, chem.BondType.SINGLE)
        molecule.UpdatePropertyCache(strict=False)
        chem.FastFindRings(molecule)
    found, seconds = timed(mcs.FindMCS, molecules)
    return found.numBonds, seconds


def common_subgraphs(db: Any, options: argparse.Namespace) -> None:
    path = options.data / "similarity/common.txt"
    graphs, answers = read_graphs(path), read_numbers(path.with_name("common.answers.csv"))
    db.execute("IMPORT $file INTO pairs", {"file": str(path)})
    stored = db.execute("FROM pairs g RETURN g").column()
    induced = "graph.common_subgraph($g, $h, induced: true, connected: false) YIELD nodes"
    races = [
        ("induced", induced, 1, "McSplit+DAL", mcsplit, 2),
        ("connected", "graph.common_subgraph($g, $h) YIELD edges", 2, "RDKit", find_mcs, 5),
    ]
    for variant, call, column, name, peer, target in races[0 if options.mcsplit else 1 :]:
        ours, theirs = [], []
        for number, answer in enumerate(answers):
            parameters = {"g": stored[2 * number], "h": stored[2 * number + 1]}
            rows, seconds = timed(db.execute, f"CALL {call}", parameters)
            check(f"the {variant} subgraph of pair {number}", rows.scalar(), answer[column])
            ours.append(seconds)
            size, seconds = peer(graphs[2 * number : 2 * number + 2], options)
            check(f"{name} on pair {number}", size, answer[column])
            theirs.append(seconds)
        work = f"common subgraph, {variant}"
        report(f"{work}: median", statistics.median(ours), name, statistics.median(theirs), target)
        report(f"{work}: all {len(ours)} pairs", sum(ours), name, sum(theirs), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "folder"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    for name in ("lsa", "bbb", "baseline", "mcsplit"):
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--thresholds", type=int, nargs="+", default=list(EDIT_TARGETS))
    options = parser.parse_args()
    options.folder /= "similarity"
    shutil.rmtree(options.folder, ignore_errors=True)
    options.folder.mkdir(parents=True)

    print("| work | HasseDB s | peer s | ratio (target) |\n|---|---|---|---|")
    with importlib.import_module("hassedb").connect(options.folder / "hasse.db", threads=1) as db:
        db.execute("IMPORT $file INTO aids", {"file": str(options.data / "subgraph/aids.txt.gz")})
        if options.lsa and options.bbb:
            edit_distance(db, options)
        if options.baseline:
            missing_edges(db, options)
        common_subgraphs(db, options)


if __name__ == "__main__":
    main()
