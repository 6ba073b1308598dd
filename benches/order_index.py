"""What the learned exact index gains on AIDS, in caches of two sizes, with `pruning = 'auto'`.

    pip install . numpy
    python benches/order_index.py --data ../shared/data --folder scratch

Two databases differ only in the index, whose model is trained on queries that it samples itself.
They are kept in the folder, and used again. Each workload is one join, and its rows must be the
same in both. Times are processor time on one thread: the least of several rounds, in which the
databases take turns.
"""

import argparse
import importlib
import shutil
import time
from pathlib import Path
from typing import Any

from learning_database import Row, print_table
from similarity import check

STEPS = 6000
ROUNDS = 5
# Room for the graphs prepared for search, and for them only as they are stored.
CACHES_MIB = (1024, 64)
QUERIES = {f"aids-{edges}": f"subgraph/queries/aids-{edges}.txt" for edges in (8, 16, 32)}
QUERIES["molecules"] = "similarity/ged.txt"
WORKLOADS = [
    ("aids-8", "g CONTAINS q"),
    ("aids-16", "g CONTAINS q"),
    ("aids-32", "g CONTAINS q"),
    ("aids-16", "missing_edges(q, g) <= 1"),
    ("molecules", "edit_distance(q, g) <= 3"),
]


def create(hassedb: Any, data: Path, plain: Path, indexed: Path) -> None:
    with hassedb.connect(plain, threads=1) as db:
        for name, file in {"aids": "subgraph/aids.txt.gz", **QUERIES}.items():
            db.execute(f"IMPORT $file INTO `{name}`", {"file": data / file})
    shutil.copytree(plain, indexed)
    with hassedb.connect(indexed, threads=1) as db:
        for statement in (
            f"CALL learn.order_embedding('aids', name: 'm', steps: {STEPS})",
            "CREATE INDEX ON aids USING order_embedding(model: 'm')",
        ):
            print(f"{statement}: {timed(db, statement)[1]:.1f} s\n")


def timed(db: Any, statement: str) -> tuple[Any, float]:
    start = time.process_time()
    rows = db.execute(statement).fetchall()
    return rows, time.process_time() - start


def race(hassedb: Any, paths: list[Path], mebibytes: int, queries: str, condition: str) -> Row:
    join = f"FROM `{queries}` q, aids g WHERE {condition} RETURN id(q), count(*), sum(id(g))"
    pair = [hassedb.connect(path, threads=1, cache=hassedb.Cache(mebibytes)) for path in paths]
    rounds: list[tuple[float, float]] = []
    spent = 0.0
    # Short runs are repeated for longer, since the cache takes many to settle.
    while len(rounds) < ROUNDS or spent < 1:
        (expected, without), (found, with_index) = (timed(db, join) for db in pair)
        check(join, found, expected)
        rounds.append((without, with_index))
        spent += without + with_index
    for db in pair:
        db.close()
    without, with_index = map(min, zip(*rounds, strict=True))
    times = [f"{1000 * seconds:.3g}" for seconds in (without, with_index)]
    return [f"{mebibytes:,}", queries, f"`{condition}`", *times, f"{without / with_index:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("data", "folder"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--caches", type=int, nargs="+", default=CACHES_MIB, help="in MiB")
    options = parser.parse_args()

    hassedb = importlib.import_module("hassedb")
    paths = [options.folder / f"order-{name}.db" for name in ("plain", "indexed")]
    if not paths[-1].exists():
        create(hassedb, options.data, *paths)
    header = ["cache, MiB", "queries", "condition", "ms without", "ms with", "gain"]
    rows = [race(hassedb, paths, size, *work) for size in options.caches for work in WORKLOADS]
    print_table([header, *rows])


if __name__ == "__main__":
    main()
