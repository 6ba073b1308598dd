"""What Python costs beside Rust, and what a second Dask worker gains.

    cargo build --release --bin hasse --examples && pip install '.[dask]' networkx numpy
    python benches/bindings.py --hasse target/release/hasse --data ../shared/data/subgraph \\
        --folder scratch

Queries   Each of the AIDS sets through `Session::query` and through `Connection.execute`, on one
          thread. The two take turns, and a query's time is its least in any pass.
NetworkX  The AIDS graphs are built from lists of nodes and edges, and then inserted with their
          index, up to the synced commit. The garbage collector is off for the building.
Shards    Two shards of generated graphs on one worker and on two, each a process with one thread,
          on loopback. A query's time is its least of five, but a selective one's is the
          mean of thirty that the workers have not seen before.
"""

import argparse
import contextlib
import gc
import importlib
import shutil
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hassedb
from containment import executable
from interfaces import through_python, through_rust
from ours import quoted
from scale import BROAD, molecules, selective_searches

TURNS = 5
READINGS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "count": ("count(*)", hassedb.Result.fetchall),
    "ids": ("id(g)", len),
    "ids, `to_numpy`": ("id(g)", hassedb.Result.to_numpy),
    "ids, `fetchall`": ("id(g)", hassedb.Result.fetchall),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def queries(program: Path, data: Path) -> None:
    sets = {
        name: next(data.rglob(f"{name}.txt*"))
        for name in ("aids-4", "aids-8", "aids-16", "aids-32")
    }
    shutil.rmtree("db", ignore_errors=True)
    with hassedb.connect("db") as db:
        db.execute(f"IMPORT {quoted(next(data.rglob('aids.txt*')))} INTO data")
        counts = {
            name: db.execute(f"IMPORT {quoted(path)} INTO `{name}`").count
            for name, path in sets.items()
        }
    print(
        "| mean ms, Rust and Python |",
        " | ".join(READINGS),
        "|\n" + "|---" * (1 + len(READINGS)) + "|",
    )
    for name, count in counts.items():
        cells = []
        for column, read in READINGS.values():
            texts = [
                f"FROM `{name}` q, data g WHERE id(q) = {at} AND g CONTAINS q RETURN {column}"
                for at in range(count)
            ]
            passes = [
                (through_rust(program, texts * 3), through_python(program, texts * 3, read))
                for _ in range(TURNS)
            ]
            rust, python = (
                statistics.mean(min(min(times[at::count]) for times in own) for at in range(count))
                for own in zip(*passes, strict=True)
            )
            cells.append(f"{rust:.3f}, {python:.3f} ({python / rust - 1:+.0%})")
        print("|", " | ".join([name, *cells]), "|", flush=True)


def networkx() -> None:
    library = importlib.import_module("networkx")
    with hassedb.connect("db") as db:
        stored = db.execute("FROM data g RETURN g").column()
    lists = [
        ([(at, {"label": it}) for at, it in enumerate(graph.node_labels)], graph.edges)
        for graph in stored
    ]
    graphs = []

    def build() -> None:
        for nodes, edges in lists:
            graphs.append(graph := library.Graph())
            graph.add_nodes_from(nodes)
            graph.add_edges_from(edges)

    gc.disable()
    building = seconds(build)
    gc.enable()
    loads = []
    for threads in (1, 2):
        with hassedb.connect(threads=threads) as db:
            loads.append(seconds(partial(db.insert, "graphs", graphs)))
    print(f"\nNetworkX builds {len(graphs):,} graphs in {building:.2f} s.")
    print("They load in {:.2f} s on one thread, and {:.2f} s on two.\n".format(*loads), flush=True)


def shards(program: Path, count: int) -> None:
    distributed, dask = map(importlib.import_module, ("distributed", "hassedb.dask"))
    path = molecules(program, Path.cwd(), count // 2)
    for half in "ab":
        if not Path(f"half-{half}.txt").exists():
            Path(f"half-{half}.txt").hardlink_to(path)
    work = {
        "broad containment": f"FROM data g WHERE g CONTAINS {BROAD} RETURN count(*)",
        "persistence of all": "FROM data g CALL topology.persistence(g) YIELD dim, birth RETURN dim, avg(birth)",
    }
    selective, warming = selective_searches(path)
    columns = []
    for workers in (1, 2):
        shutil.rmtree("shards", ignore_errors=True)
        place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with distributed.Client(n_workers=workers, threads_per_worker=1, **place) as client:
            run = dask.Shards.create("shards", 2, client).execute
            times = {
                "import": seconds(
                    partial(
                        run, "IMPORT $files INTO data", {"files": Path("half-*.txt").absolute()}
                    )
                )
            }
            times |= {
                name: min(seconds(partial(run, text)) for _ in range(TURNS))
                for name, text in work.items()
            }
            each = [seconds(partial(run, text)) for text in warming + selective * 2][len(warming) :]
            times["selective containment"] = statistics.mean(each[: len(selective)])
            times["the same, asked again"] = statistics.mean(each[len(selective) :])
        columns.append(times)
    print(f"| seconds for {count:,} graphs | one worker | two | ratio |\n|---|---|---|---|")
    for name, one in columns[0].items():
        print(f"| {name} | {one:.3g} | {columns[1][name]:.3g} | {one / columns[1][name]:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--graphs", type=int, default=2_000_000, help="in the shards; 0 for none")
    given = parser.parse_args()
    data = given.data.absolute()
    given.folder.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(given.folder):
        queries(given.hasse, data)
        networkx()
        if given.graphs:
            shards(given.hasse, given.graphs)


if __name__ == "__main__":
    main()
