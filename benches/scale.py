"""HasseDB on millions of generated graphs, on one of fifty million edges, and after single inserts.

    cargo build --release --bin hasse --example molecules && pip install numpy pyarrow
    python benches/scale.py --hasse target/release/hasse --folder scratch

The folder needs 10 GB, and 25 GB with `--graphs 100000000`. Every process of HasseDB runs under a
cap of 2 GiB on its data (RLIMIT_DATA), with a thread for each core. Imports are whole processes,
each of at most five million graphs. A warm selective query is timed by --timer in a process that
has answered a hundred others, but not this one. Otherwise cold is a process's first statement, and warm its
third. The statements that give a row for each graph are left out above ten million graphs.
"""

import argparse
import importlib
import os
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from containment import executable
from ours import quoted

CAP = 2 << 30
MIB = 1 << 20
SELECTIVE_QUERIES = 30
WARMING_QUERIES = 100
GRAPHS_IN_A_FILE = 5_000_000
MOST_GRAPHS_LISTED = 10_000_000
BROAD = "(:N)--(:C)--(:C)--(:C)--(:C)--(:C)--(:O)"


@dataclass
class Process:
    seconds: float
    user_seconds: float
    system_seconds: float
    peak_mib: float
    statement_ms: list[float]
    output_bytes: int
    head: str


@dataclass
class Hasse:
    program: Path
    database: Path

    def run(self, statements: Iterable[str]) -> Process:
        script, errors = self.database.with_suffix(".hql"), self.database.with_suffix(".log")
        script.write_text("".join(f"{text};\n" for text in statements))
        start = time.perf_counter()
        with errors.open("w") as log:
            process = subprocess.Popen(
                [self.program, self.database, "--timer", "-f", script],
                stdout=subprocess.PIPE,
                stderr=log,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
            )
            assert process.stdout
            size = len(head := process.stdout.read(1 << 16))
            while chunk := process.stdout.read(MIB):
                size += len(chunk)
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"hasse failed: {errors.read_text()[-2000:]}")
        times = map(float, re.findall(r"(?m)^time: (\S+) ms$", errors.read_text()))
        peak_mib, text = usage.ru_maxrss / 1024, head.decode(errors="replace")
        return Process(seconds, usage.ru_utime, usage.ru_stime, peak_mib, list(times), size, text)

    def load(self, path: Path) -> Process:
        shutil.rmtree(self.database, ignore_errors=True)
        return self.run([f"IMPORT {quoted(path)} INTO data"])

    def bytes(self) -> int:
        return sum(path.stat().st_size for path in self.database.rglob("*") if path.is_file())

    def warm_ms(self, statements: list[str]) -> list[float]:
        return self.run(text for text in statements for _ in range(3)).statement_ms[2::3]


def generated(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        write(unfinished := path.with_name(f"unfinished-{path.name}"))
        unfinished.rename(path)
    return path


def molecules(program: Path, folder: Path, count: int, seed: int = 1) -> Path:
    def write(path: Path) -> None:
        with path.open("w") as out:
            command = [str(program.parent / "examples/molecules"), str(count), str(seed)]
            subprocess.run(command, stdout=out, check=True)

    return generated(folder / f"molecules-{count}-{seed}.txt", write)


def patterns(path: Path) -> Iterator[tuple[int, str]]:
    """Each graph of a generated file, as its number of nodes and the text of a pattern."""
    nodes, parts = 0, list[str]()
    with path.open() as file:
        for line in file:
            match line.split():
                case ["v", node, label]:
                    nodes, parts = nodes + 1, [*parts, f"(n{node}:{label})"]
                case ["e", source, target, label]:
                    parts.append(f"(n{source})-[:{label}]-(n{target})")
                case _ if parts:
                    yield nodes, ", ".join(parts)
                    nodes, parts = 0, []


def searches(path: Path, nodes: range, count: int = SELECTIVE_QUERIES) -> list[str]:
    """Queries for the first graphs of some sizes."""
    chosen = (text for size, text in patterns(path) if size in nodes)
    texts = [next(chosen) for _ in range(count)]
    return [f"FROM data g WHERE g CONTAINS {{{text}}} RETURN count(*)" for text in texts]


def selective_searches(path: Path) -> tuple[list[str], list[str]]:
    """The queries that are timed, and others that warm a process up."""
    texts = searches(path, range(16, 25), SELECTIVE_QUERIES + WARMING_QUERIES)
    return texts[:SELECTIVE_QUERIES], texts[SELECTIVE_QUERIES:]


def import_many(hasse: Hasse, count: int) -> list[Process]:
    """Each file is generated, imported and removed in turn, since text is larger than the database."""
    shutil.rmtree(hasse.database, ignore_errors=True)
    loads = []
    for seed, done in enumerate(range(0, count, GRAPHS_IN_A_FILE), start=1):
        graphs = min(count - done, GRAPHS_IN_A_FILE)
        path = molecules(hasse.program, hasse.database.parent, graphs, seed)
        loads.append(hasse.run([f"IMPORT {quoted(path)} INTO data"]))
        path.unlink()
    return loads


def measure_import(hasse: Hasse, count: int) -> dict[str, str]:
    loads = import_many(hasse, count)
    seconds, peak = sum(it.seconds for it in loads), max(it.peak_mib for it in loads)
    processor = [it.user_seconds + it.system_seconds for it in loads]
    return {
        "import": f"{seconds:.1f} s, {peak:.0f} MiB",
        "its processor time: all, first file, last": f"{sum(processor):.0f}, {processor[0]:.0f}, {processor[-1]:.0f} s",
        "on disk": f"{hasse.bytes() / count:.0f} bytes a graph",
    }


def measure_searches(hasse: Hasse) -> dict[str, str]:
    opening = statistics.median(hasse.run(["SHOW COLLECTIONS"]).seconds for _ in range(9))
    selective, warming = selective_searches(molecules(hasse.program, hasse.database.parent, 1000))
    hits = statistics.median(map(int, hasse.run(selective).head.split()[1::2]))
    unseen = hasse.run(warming + selective).statement_ms[len(warming) :]
    again = hasse.warm_ms(selective)
    cold = [1000 * hasse.run([text]).seconds for text in selective]
    broad = hasse.run([f"FROM data g WHERE g CONTAINS {BROAD} RETURN count(*)"] * 3)
    first = hasse.run([f"FROM data g WHERE g CONTAINS {BROAD} RETURN g.name LIMIT 10"])

    def spread(times: list[float]) -> str:
        return f"{statistics.median(times):.1f}, {max(times):.1f} ms"

    return {
        "a process that opens it": f"{1000 * opening:.1f} ms",
        "selective query, warm: median, most": spread(unseen),
        "the same, asked again": spread(again),
        "the same, as a whole process": spread(cold),
        "its median hits": f"{hits:.0f}",
        "broad query, warm": f"{broad.statement_ms[2]:.0f} ms for {int(broad.head.split()[1]):,} hits",
        "the same with `LIMIT 10`, cold": f"{first.statement_ms[0]:.1f} ms",
    }


def measure_listings(hasse: Hasse) -> dict[str, str]:
    rows = hasse.run(["FROM data g UNWIND nodes(g) AS n RETURN g.name, id(n), label(n)"])
    ordered = hasse.run(["FROM data g RETURN g.name, id(g) ORDER BY edge_count(g), g.name"])
    grouped = hasse.run(["FROM data g RETURN g.name, count(*), sum(edge_count(g))"])
    return {
        "a row for each node": f"{rows.output_bytes / MIB:,.0f} MiB in {rows.seconds:.1f} s, {rows.peak_mib:.0f} MiB",
        "all graphs sorted": f"{ordered.seconds:.1f} s, {ordered.peak_mib:.0f} MiB",
        "a group for each graph": f"{grouped.seconds:.1f} s, {grouped.peak_mib:.0f} MiB",
    }


def many_graphs(program: Path, folder: Path, count: int) -> dict[str, str]:
    hasse = Hasse(program, folder / f"many-{count}.db")
    figures = measure_import(hasse, count) | measure_searches(hasse)
    return figures | measure_listings(hasse) if count <= MOST_GRAPHS_LISTED else figures


def one_graph(program: Path, folder: Path, edges: int) -> str:
    def write(path: Path) -> None:
        numpy, arrow, csv = map(importlib.import_module, ("numpy", "pyarrow", "pyarrow.csv"))
        # Squaring gives the low numbers high degrees.
        ends = (numpy.random.default_rng(0).random((2, edges)) ** 2 * edges / 10).astype("int32")
        csv.write_csv(arrow.table({"source": ends[0], "target": ends[1]}), path)

    hasse = Hasse(program, folder / "one.db")
    load = hasse.load(generated(folder / f"edges-{edges}.csv", write))
    query = hasse.run(
        ["FROM data g MATCH (a)--(b)--(c)--(a) WHERE id(a) = 1000 RETURN count(*)"] * 3
    )
    return (
        f"One graph of {edges:,} edges imports in {load.seconds:.1f} s and {load.peak_mib:.0f} MiB "
        f"(processor time: {load.user_seconds:.2f} s its own, {load.system_seconds:.2f} s the system's), "
        f"into {hasse.bytes() / MIB:.0f} MiB. The triangles at one node take "
        f"{query.statement_ms[0]:.0f} ms cold and {query.statement_ms[2]:.1f} ms warm, in {query.peak_mib:.0f} MiB."
    )


def single_inserts(program: Path, folder: Path, count: int) -> str:
    """Each graph is a commit of its own, and after every fourth an earlier one is deleted."""
    path, rng = molecules(program, folder, count + 1), random.Random(0)
    single, bulk = Hasse(program, folder / "single.db"), Hasse(program, folder / "bulk.db")
    statements = []
    for number, (_, text) in enumerate(patterns(path)):
        statements.append(f"INSERT {text} INTO data")
        if number % 4 == 3:
            statements.append(f"FROM data g WHERE id(g) = {rng.randint(0, number)} DELETE g")
    shutil.rmtree(single.database, ignore_errors=True)
    writes = single.run(statements).statement_ms
    single.run([f"EXPORT data TO {quoted(folder / 'left.txt')} WITH (overwrite: true)"])
    bulk.load(folder / "left.txt")

    ratios = []
    for queries in (searches(path, range(16, 25)), searches(path, range(6, 9))):
        after, loaded = (statistics.median(it.warm_ms(queries * 3)) for it in (single, bulk))
        ratios.append(f"{after / loaded:.1f}x")
    before = single.bytes()
    single.run(["FROM data g WHERE id(g) % 10 > 0 DELETE g"])
    return (
        f"{count:,} single inserts with deletes among them take a median of {statistics.median(writes):.2f} ms, "
        f"and at most {max(writes):.0f}. Selective and broad queries then take {' and '.join(ratios)} as long as "
        f"after a bulk load, in {before / bulk.bytes():.1f}x the space. Deleting nine graphs in ten leaves "
        f"{single.bytes() / before:.0%} of it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--graphs", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--edges", type=int, nargs="*", default=[5_000_000, 50_000_000])
    parser.add_argument("--inserts", type=int, nargs="*", default=[100_000])
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)

    if columns := [many_graphs(given.hasse, given.folder, count) for count in given.graphs]:
        print("| graphs |", " | ".join(f"{count:,}" for count in given.graphs), "|")
        print("|---" * (1 + len(columns)) + "|")
        for row in columns[0]:
            print(
                "|",
                " | ".join([row, *(column.get(row, "") for column in columns)]),
                "|",
                flush=True,
            )
    for edges in given.edges:
        print(f"\n{one_graph(given.hasse, given.folder, edges)}", flush=True)
    for count in given.inserts:
        print(f"\n{single_inserts(given.hasse, given.folder, count)}", flush=True)


if __name__ == "__main__":
    main()
