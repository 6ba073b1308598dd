"""Finds graphs by a property among a million, beside DuckDB, with an index and without.

    pip install . duckdb pyarrow && python benches/properties.py --folder scratch

Both run in this process, on one thread, on a database file that was closed and opened again. A time
runs from the statement's text and parameters to its rows as Python values. It is the median over
different keys, after each has been asked once. DuckDB's index is its ART; HasseDB's is `property`.
"""

import argparse
import importlib
import random
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPEATS = 41
KEYS_IN_A_LIST = 100
INDEXED = ("code", "serial", "mass")

Arguments = dict[str, Any]
Engine = Callable[[str, Arguments], list[tuple[Any, ...]]]


@dataclass(frozen=True)
class Query:
    """A condition on the table or collection `t`, whose row or graph is `g`."""

    name: str
    condition: str
    arguments: Callable[[], Arguments]
    # How many times faster than DuckDB to be with an index, and without.
    targets: tuple[float | None, float | None] = (None, None)


def code(serial: int) -> str:
    return f"ZINC{serial:012}"


def columns(count: int, rng: random.Random) -> dict[str, list[Any]]:
    serials = rng.sample(range(10 * count), count)
    masses = [round(rng.uniform(100, 900), 3) for _ in serials]
    return {"code": [code(it) for it in serials], "serial": serials, "mass": masses}


def queries(serials: list[int], rng: random.Random) -> list[Query]:
    def mass_range(width: float) -> Arguments:
        low = rng.uniform(100, 800)
        return {"low": low, "high": low + width}

    def codes() -> Arguments:
        return {f"k{at}": code(rng.choice(serials)) for at in range(KEYS_IN_A_LIST)}

    keys = ", ".join(f"$k{at}" for at in range(KEYS_IN_A_LIST))
    between = "g.mass BETWEEN $low AND $high"
    return [
        Query("a text key", "g.code = $k", lambda: {"k": code(rng.choice(serials))}, (2, 1)),
        Query("an integer key", "g.serial = $k", lambda: {"k": rng.choice(serials)}, (2, 1)),
        Query(f"{KEYS_IN_A_LIST} text keys", f"g.code IN {{}}{keys}{{}}", codes),
        Query("a range of 0.01%", between, lambda: mass_range(0.08)),
        Query("a range of 1%", between, lambda: mass_range(8)),
    ]


def timed(engine: Engine, text: str, calls: list[Arguments]) -> tuple[float, list[Any]]:
    """The median milliseconds of the second pass, and the answers."""
    answers = [engine(text, arguments) for arguments in calls]
    times = []
    for arguments in calls:
        start = time.perf_counter()
        engine(text, arguments)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), answers


def compare(query: Query, ours: Engine, theirs: Engine, target: float | None) -> str:
    calls = [query.arguments() for _ in range(REPEATS)]
    result = "count(*), max(g.serial)"
    statement = f"FROM t g WHERE {query.condition.format('[', ']')} RETURN {result}"
    our_ms, our_answers = timed(ours, statement, calls)
    statement = f"SELECT {result} FROM t g WHERE {query.condition.format('(', ')')}"
    their_ms, their_answers = timed(theirs, statement, calls)
    if our_answers != their_answers:
        sys.exit(f"the answers differ for {query.name}")
    ratio = f"{their_ms / our_ms:.3g}x"
    if target is not None:
        ratio = f"{ratio} ({target:g}x)"
        ratio = ratio if their_ms / our_ms >= target else f"**{ratio}**"
    return f"{our_ms:.3g} | {their_ms:.3g} | {ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--graphs", type=int, default=1_000_000)
    options = parser.parse_args()
    duckdb, hassedb, pyarrow = map(importlib.import_module, ("duckdb", "hassedb", "pyarrow"))

    folder, rng = options.folder / "properties", random.Random(1)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    values = columns(options.graphs, rng)
    with duckdb.connect(folder / "duck.db") as duck:
        duck.from_arrow(pyarrow.table(values)).create("t")
    with hassedb.connect(folder / "hasse.db") as db:
        db.execute("SET memory = '8GB'")
        db.execute(
            "UNWIND range(0, size($code) - 1) AS n INSERT (:C)--(:O) INTO t "
            "SET code = $code[n], serial = $serial[n], mass = $mass[n]",
            values,
        )

    print("| query | index | HasseDB ms | DuckDB ms | ratio (target) |\n|---|---|---|---|---|")
    for is_indexed in (False, True):
        duck = duckdb.connect(folder / "duck.db", config={"threads": 1})
        with duck, hassedb.connect(folder / "hasse.db", threads=1) as db:
            for name in INDEXED if is_indexed else ():
                duck.execute(f"CREATE INDEX by_{name} ON t ({name})")
                db.execute(f"CREATE INDEX ON t USING property(name: '{name}')")

            def ours(text: str, arguments: Arguments, db: Any = db) -> list[tuple[Any, ...]]:
                return [tuple(row) for row in db.execute(text, arguments)]

            def theirs(text: str, arguments: Arguments, duck: Any = duck) -> list[tuple[Any, ...]]:
                return list(duck.execute(text, arguments).fetchall())

            for query in queries(values["serial"], rng):
                figures = compare(query, ours, theirs, query.targets[0 if is_indexed else 1])
                print(f"| {query.name} | {'yes' if is_indexed else 'no'} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
