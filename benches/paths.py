"""Shortest paths, strong components and the nodes on a cycle, beside igraph.

    pip install . igraph && python benches/paths.py Email-Enron.txt.gz

The file is a list of edges as SNAP has them. It is taken as it is, with each edge both ways, and
also with a random direction for each edge, which leaves many components. A grid adds long paths.
Both sides run in this process on one thread, and their answers are compared. A time is the least
processor time of five runs, from the call, or the statement's text, to the answer as Python values.
"""

import argparse
import gzip
import importlib
import itertools
import random
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import hassedb

igraph = importlib.import_module("igraph")

RUNS = 5
PAIRS = 100
GRID_SIDE = 300

Edges = list[tuple[int, int]]
PATH = """FROM net g MATCH (a) WHERE id(a) = $a MATCH (b) WHERE id(b) = $b
    RETURN [n IN shortest_path(a, b, weight: $weight) | id(n)]"""
STRONG = "FROM net g CALL graph.components(g, strong: true) YIELD component RETURN component"
CYCLES = "FROM net g MATCH (a)-[*]->(a) RETURN id(a)"


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        answer = work()
        times.append(time.process_time() - start)
    return answer, min(times)


def graphs(path: Path, rng: random.Random) -> Iterator[tuple[str, Edges]]:
    with gzip.open(path, "rt") as lines:
        cells = (line.split() for line in lines if not line.startswith("#"))
        edges = [(int(source), int(target)) for source, target in cells]
    yield "both ways", edges
    yield "one way", [(a, b) if rng.random() < 0.5 else (b, a) for a, b in edges if a < b]
    grid = igraph.Graph.Lattice([GRID_SIDE] * 2, directed=True, mutual=True, circular=False)
    # igraph remembers that a graph is strongly connected, and would not search it again.
    yield "grid", [*grid.get_edgelist(), (0, grid.vcount())]


def by_first_node(membership: list[int]) -> list[int]:
    numbers: dict[int, int] = {}
    return [numbers.setdefault(component, len(numbers)) for component in membership]


def compare(name: str, edges: Edges, rng: random.Random) -> None:
    peer = igraph.Graph(edges, directed=True)
    weights = [float(rng.randint(1, 100)) for _ in edges]
    peer.es["w"] = weights
    weight_of = dict(zip(edges, weights, strict=True))
    pairs = [(rng.randrange(peer.vcount()), rng.randrange(peer.vcount())) for _ in range(PAIRS)]

    def report(
        task: str, ours: Callable[[], Any], theirs: Callable[[], Any], key: Callable[[Any], Any]
    ) -> None:
        (found, own_time), (expected, peer_time) = timed(ours), timed(theirs)
        assert key(found) == key(expected), f"{name}, {task}: the answers differ"
        times = f"{1000 * own_time:.1f} | {1000 * peer_time:.1f} | {peer_time / own_time:.1f}x"
        print(f"| {name} | {task} | {times} |", flush=True)

    def paths(task: str, weight: str | None) -> None:
        def length(path: list[int] | None) -> float | None:
            steps = itertools.pairwise(path or [])
            return sum(weight_of[step] if weight else 1 for step in steps) if path else None

        report(
            f"{PAIRS} {task}",
            lambda: [
                db.execute(PATH, {"a": a, "b": b, "weight": weight}).scalar() for a, b in pairs
            ],
            lambda: [peer.get_shortest_path(a, b, weights=weight) for a, b in pairs],
            lambda found: list(map(length, found)),
        )

    def on_cycles() -> list[int]:
        components = peer.connected_components("strong")
        sizes = components.sizes()
        return [node for node, its in enumerate(components.membership) if sizes[its] > 1]

    with hassedb.connect(threads=1) as db:
        graph = hassedb.Graph(peer.vcount(), edges, directed=True, edge_properties={"w": weights})
        db.insert("net", graph)
        paths("shortest paths", None)
        paths("weighted paths", "w")
        report(
            "strong components",
            lambda: db.execute(STRONG).column(),
            lambda: peer.connected_components("strong").membership,
            by_first_node,
        )
        report("nodes on a cycle", lambda: db.execute(CYCLES).column(), on_cycles, sorted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=Path)
    rng = random.Random(0)
    warnings.filterwarnings("ignore", "Couldn't reach")
    print("| graph | task | HasseDB, ms | igraph, ms | ratio |\n|---|---|---|---|---|")
    for name, edges in graphs(parser.parse_args().edges, rng):
        compare(name, edges, rng)


if __name__ == "__main__":
    main()
