"""A thousand molecules, added one by one in a transaction, by `executemany`, and in bulk.

    pip install . && python benches/inserts.py first_5K.smi.gz

Each way starts from SMILES text and a new database on disk, and ends with a commit. A time is the
least processor time of five runs on one thread.
"""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import hassedb

COUNT = 1000
RUNS = 5
ADD = "INSERT smiles($smiles) INTO mols"


def in_bulk(db: hassedb.Connection, molecules: list[str]) -> None:
    db.insert("mols", molecules)


def by_insert(db: hassedb.Connection, molecules: list[str]) -> None:
    with db.transaction():
        for smiles in molecules:
            db.insert("mols", smiles)


def by_execute(db: hassedb.Connection, molecules: list[str]) -> None:
    with db.transaction():
        for smiles in molecules:
            db.execute(ADD, {"smiles": smiles})


def by_executemany(db: hassedb.Connection, molecules: list[str]) -> None:
    db.executemany(ADD, [{"smiles": smiles} for smiles in molecules])


def by_unwind(db: hassedb.Connection, molecules: list[str]) -> None:
    rows = [{"smiles": smiles} for smiles in molecules]
    db.execute("UNWIND $rows AS row INSERT smiles(row.smiles) INTO mols", {"rows": rows})


def seconds(way: Callable[[hassedb.Connection, list[str]], None], molecules: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder, hassedb.connect(f"{folder}/db", threads=1) as db:
        start = time.process_time()
        way(db, molecules)
        spent = time.process_time() - start
        assert db.execute("FROM mols g RETURN count(*)").scalar() == len(molecules)
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("molecules", type=Path)
    molecules: list[str] = []
    with gzip.open(parser.parse_args().molecules, "rt") as lines:
        for smiles, *_ in map(str.split, lines):
            with suppress(hassedb.DataError):
                hassedb.Graph.from_smiles(smiles)
                molecules.append(smiles)
    for way in (in_bulk, by_insert, by_execute, by_executemany, by_unwind):
        least = min(seconds(way, molecules[:COUNT]) for _ in range(RUNS))
        print(f"| {way.__name__} | {1000 * least:.0f} ms |")


if __name__ == "__main__":
    main()
