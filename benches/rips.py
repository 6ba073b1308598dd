"""Rips persistence of point clouds and matrices: HasseDB beside Ripser and giotto-ph.

    pip install . ripser giotto-ph gudhi psutil
    python benches/rips.py

Each figure is processor time on one thread, the best of a few runs where a run is quick.
  HasseDB    The whole statement, from a graph with coordinates to the rows in Python. For
             `matrix`, from a complete graph with a value on each edge.
  Ripser     Its native entry point, on distances computed beforehand, with the enclosing radius as
             its threshold, also computed beforehand.
  giotto-ph  The same. With --collapse, also after its edge collapse, which is timed too.

A peer runs in a process of its own, and is stopped at --timeout, or once it cannot be the best.
The diagrams must agree to the single precision that the peers compute in, or the exit status is 1.
"""

import argparse
import math
import multiprocessing
import re
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from topology_peers import array, module

SHAPES = ("cube", "circle", "sphere", "torus", "gaussian", "matrix")
SIZES = ((1, 500), (1, 1000), (1, 2000), (1, 4000), (2, 200), (2, 500))
REPEATS, QUICK_S = 3, 0.3
TARGET = 2
# Single precision ties distances that are this close, and so loses bars that are this short.
TOLERANCE = 1e-5

Diagrams = list[Any]


def sample(shape: str, count: int) -> Any:
    """Seeded points, or for `matrix` random dissimilarities, which obey no triangle inequality."""
    numpy = module("numpy")
    random = numpy.random.default_rng(count)
    if shape == "matrix":
        upper = numpy.triu(random.integers(1, 1 << 24, (count, count)) / (1 << 24), 1)
        return upper + upper.T
    if shape == "cube":
        return random.random((count, 3))
    if shape == "gaussian":
        return random.normal(size=(count, 16))
    if shape == "torus":
        around, across = random.uniform(0, 2 * math.pi, (2, count))
        radius = 2 + numpy.cos(across)
        return numpy.column_stack(
            [radius * numpy.cos(around), radius * numpy.sin(around), numpy.sin(across)]
        )
    points = random.normal(size=(count, 2 if shape == "circle" else 3))
    points /= numpy.linalg.norm(points, axis=1, keepdims=True)
    return points + random.normal(scale=0.05, size=points.shape)


def best_of(run: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while not times or (len(times) < REPEATS and min(times) < QUICK_S):
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return min(times), result


def ours(shape: str, data: Any, max_dim: int, out: Connection) -> None:
    hassedb, numpy = module("hassedb"), module("numpy")
    if shape == "matrix":
        pairs = numpy.triu_indices(len(data), 1)
        graph = hassedb.Graph(
            len(data), numpy.column_stack(pairs), edge_properties={"d": data[pairs]}
        )
        arguments = "complex: 'flag', filtration: 'd', nodes: 0"
    else:
        graph = hassedb.Graph(len(data), node_properties={"at": data})
        arguments = "filtration: 'rips', points: 'at'"
    query = f"CALL topology.persistence($g, {arguments}, max_dim: {max_dim})"
    with hassedb.connect(threads=1) as db:
        out.send("ready")
        seconds, rows = best_of(lambda: db.execute(query, {"g": graph}).to_numpy())
    bars = rows.repeat(rows[:, 3].astype(int), axis=0)
    out.send((seconds, [bars[bars[:, 0] == dim, 1:3] for dim in range(max_dim + 1)]))


def peer(name: str, matrix: Any, max_dim: int, out: Connection) -> None:
    numpy, count = module("numpy"), len(matrix)
    radius = float(matrix.max(axis=1).min())
    upper = matrix[numpy.triu_indices(count, 1)]
    ripser, giotto = module("pyRipser"), module("gph.modules")

    def run() -> Any:
        if name == "Ripser":
            found = ripser.doRipsFiltrationDM(upper, max_dim, radius, 2, False)
            return found["births_and_deaths_by_dim"]
        if name == "giotto-ph":
            births = numpy.zeros(count, "float32")
            found = giotto.gph_ripser.rips_dm(upper, births, 2, max_dim, radius, 1, False)
        else:
            rows, columns, values = giotto.gph_collapser.flag_complex_collapse_edges_dense(
                matrix, radius
            )
            ends = numpy.minimum(rows, columns), numpy.maximum(rows, columns)
            found = giotto.gph_ripser.rips_dm_sparse(
                *ends, values, len(values), count, 2, max_dim, radius, 1, False
            )
        return found.births_and_deaths_by_dim()

    out.send("ready")
    seconds, diagrams = best_of(run)
    out.send((seconds, [array(diagram).reshape(-1, 2) for diagram in diagrams]))


def apart(
    work: Callable[..., None], *arguments: Any, limit: float
) -> tuple[float, Diagrams | None]:
    """The time and the diagrams of work in another process; if it is stopped, the time it had."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=work, args=(*arguments, sender))
    process.start()
    sender.close()
    receiver.recv()
    watched = module("psutil").Process(process.pid)
    start = sum(watched.cpu_times()[:2])
    try:
        while not receiver.poll(0.05):
            if sum(watched.cpu_times()[:2]) - start > limit:
                return limit, None
        return receiver.recv()  # type: ignore[no-any-return]
    finally:
        process.kill()
        process.join()


def agree(first: Diagrams, second: Diagrams) -> bool:
    """Whether the bottleneck distance is within the tolerance in each dimension."""
    distance, numpy = module("gudhi").bottleneck_distance, module("numpy")
    return all(
        distance(a, numpy.where(b > 1e30, math.inf, b), TOLERANCE / 10) < TOLERANCE
        for a, b in zip(first, second, strict=True)
    )


def measure(shape: str, count: int, max_dim: int, peers: list[str], limit: float) -> bool:
    """Print a row of the table, and say whether the peers that finished gave our diagrams."""
    data = sample(shape, count)
    matrix = data if shape == "matrix" else module("scipy.spatial.distance").cdist(data, data)
    own, diagrams = apart(ours, shape, data, max_dim, limit=limit)
    cells, best, agreed = [f"{own:.3g}" if diagrams else f"over {own:.3g}"], limit, True
    finished = False
    for name in peers:
        patience = min(limit, max(1.2 * best, REPEATS * QUICK_S * 2))
        seconds, theirs = apart(peer, name, array(matrix, "float32"), max_dim, limit=patience)
        cells.append(f"{seconds:.3g}" if theirs else f"over {seconds:.3g}")
        best, finished = min(best, seconds), finished or theirs is not None
        agreed &= not (diagrams and theirs) or agree(diagrams, theirs)
    ratio = f"{'' if finished else 'over '}{best / own:.1f}x ({TARGET}x)" if diagrams else ""
    cells.append(ratio if best / own >= TARGET else f"**{ratio}**")
    print("|", " | ".join([shape, str(count), f"H{max_dim}", *cells]), "|", flush=True)
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", default="", metavar="REGEX", help="just the rows that match, as 'torus 500 H1'")
    add("--timeout", type=float, default=60, metavar="S", help="for one run (default: 60)")
    add("--collapse", action="store_true", help="also run giotto-ph after its edge collapse")
    options = parser.parse_args()
    for name in ("pyRipser", "gph.modules"):
        module(name)
    peers = ["giotto-ph", "Ripser"] + ["giotto-ph, collapsed"] * options.collapse
    print("| data | points | to | HasseDB s |", " | ".join(peers), "| ratio (target) |")
    print("|---" * (5 + len(peers)) + "|")
    wrong = [
        title
        for max_dim, count in SIZES
        for shape in SHAPES
        if re.search(options.only, title := f"{shape} {count} H{max_dim}")
        and not measure(shape, count, max_dim, peers, options.timeout)
    ]
    for title in wrong:
        print(f"error: {title}: the diagrams differ", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
