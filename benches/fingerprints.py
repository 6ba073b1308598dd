"""Tanimoto search in MOSES: HasseDB's fingerprint index beside FPSim2.

    pip install FPSim2 && pip download --no-deps molsets==0.3.1
    python benches/fingerprints.py --hasse target/release/hasse \\
        --moses molsets-0.3.1-py3-none-any.whl --keep libraries

The library is every fifth molecule, with Morgan fingerprints of radius 2 and 2,048 bits. The
queries are other molecules of MOSES. If the two differ in any answer, the exit status is 1.

What each timer covers: processor time on one thread, the least of three rounds
  Searches     From a query's SMILES to its hits, with the library in memory. For HasseDB, that is
               a process that asks every query twice, less one that asks each once.
  All pairs    Of the first 10,000. HasseDB's time is that of a whole process.
  New process  One search for the ten nearest, from start to exit. FPSim2 has the better of loading
               its library and searching it on disk.
"""

import argparse
import csv
import math
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from FPSim2 import FPSim2Engine
from FPSim2.io import create_db_file

from chemistry import unpack_moses
from containment import executable, log
from learning_database import Row, print_table
from ours import quoted

ROUNDS = 3
QUERIES = 200
PAIRED = 10_000
# FPSim2 compares in single precision. No similarity lies this close below a threshold.
SLACK = 1e-6

Answers = list[list[float]]


def run(command: list[str], script: str = "") -> tuple[list[Row], float]:
    """The rows that a program prints, and its processor seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return list(csv.reader(done.stdout.splitlines())), seconds


def least_seconds(command: list[str], script: str = "") -> float:
    return min(run(command, script)[1] for _ in range(ROUNDS))


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    best = math.inf
    for _ in range(ROUNDS):
        start = time.process_time()
        result = work()
        best = min(best, time.process_time() - start)
    return result, best


class Library:
    """Some molecules, as each contestant stores them. FPSim2's file is kept, and used again."""

    def __init__(self, program: Path, folder: Path, molecules: list[str]) -> None:
        self.file = str(folder / "library.h5")
        if not (folder / "seconds").exists():
            log(f"building {self.file}")
            folder.mkdir(parents=True, exist_ok=True)
            numbered = [(text, number) for number, text in enumerate(molecules)]
            start = time.process_time()
            create_db_file(numbered, self.file, "smiles", "Morgan", {"radius": 2, "fpSize": 2048})
            (folder / "seconds").write_text(str(time.process_time() - start))
        self.peer = FPSim2Engine(self.file)

        shutil.rmtree(folder / "hasse.db", ignore_errors=True)
        self.hasse = [str(program), str(folder / "hasse.db"), "--threads", "1"]
        (folder / "library.smi").write_text("\n".join(molecules))
        _, import_s = run(self.hasse, f"IMPORT {quoted(folder / 'library.smi')} INTO mols;")
        rows, index_s = run(self.hasse, "CREATE INDEX ON mols USING fingerprint; SHOW INDEXES;")
        size = next(int(row[4]) for row in rows if row[1] == "fingerprint")
        print(
            f"{len(molecules):,} molecules: import {import_s:.2f} s, index {index_s:.2f} s,"
            f" {size / len(molecules):.0f} bytes each;"
            f" FPSim2 {float((folder / 'seconds').read_text()):.1f} s.\n"
        )

    def search(self, statements: list[str]) -> tuple[Answers, float]:
        """The numbers that the statements return, and the seconds of asking them again."""
        script = "".join(f"{text};\n" for text in statements)
        answers: Answers = []
        for row in run(self.hasse, script)[0]:
            if row[0] == "answer":
                answers.append([])
            else:
                answers[-1] += (float(cell or 0) for cell in row)
        return answers, least_seconds(self.hasse, 2 * script) - least_seconds(self.hasse, script)


def nearest_statement(query: str) -> str:
    similarity = f"tanimoto(g, smiles('{query}'))"
    return f"FROM mols g RETURN {similarity} AS answer ORDER BY answer DESC LIMIT 10"


def row(work: str, ours_s: float, peer_s: float, target: int) -> Row:
    return [
        work,
        f"{1000 * ours_s:.3g}",
        f"{1000 * peer_s:.4g}",
        f"{peer_s / ours_s:.1f}x ({target}x)",
    ]


def check(work: str, ours: Answers, peer: Answers) -> None:
    for own, other in zip(ours, peer, strict=True):
        if any(abs(a - b) > SLACK for a, b in zip(own, other, strict=True)):
            sys.exit(f"{work}: {own} is not FPSim2's {other}")


def nearest(library: Library, queries: list[str]) -> Row:
    ours, ours_s = library.search([nearest_statement(query) for query in queries])
    found, peer_s = timed(lambda: [library.peer.top_k(query, 10, 0.0) for query in queries])
    check("nearest", ours, [hits["coeff"].tolist() for hits in found])
    return row("the ten nearest", ours_s / len(queries), peer_s / len(queries), 3)


def threshold(library: Library, queries: list[str], least: float) -> Row:
    ending = "RETURN count(*) AS answer, sum(id(g))"
    ours, ours_s = library.search(
        [f"FROM mols g WHERE tanimoto(g, smiles('{it}')) >= {least} {ending}" for it in queries]
    )
    found, peer_s = timed(lambda: [library.peer.similarity(it, least - SLACK) for it in queries])
    check("threshold", ours, [[len(hits), sum(hits["mol_id"].tolist())] for hits in found])
    return row(f"at least {least}", ours_s / len(queries), peer_s / len(queries), 3)


def all_pairs(library: Library, least: float) -> Row:
    script = (
        f"FROM mols a, mols b WHERE id(a) < id(b) AND tanimoto(a, b) >= {least}"
        " RETURN count(*), sum(tanimoto(a, b));"
    )
    count, total = map(float, run(library.hasse, script)[0][1])
    matrix, peer_s = timed(
        partial(library.peer.symmetric_distance_matrix, least - SLACK, n_workers=1)
    )
    peer_mean = 1 - matrix.data.mean(dtype=float)
    check("all pairs", [[2 * count, total / count]], [[len(matrix.data), peer_mean]])
    return row(f"all pairs at {least}", least_seconds(library.hasse, script), peer_s, 3)


def new_process(library: Library, query: str) -> Row:
    start = f"from FPSim2 import FPSim2Engine; FPSim2Engine({library.file!r}"
    scripts = [
        f"{start}).top_k({query!r}, 10, 0.0)",
        f"{start}, in_memory_fps=False).on_disk_top_k({query!r}, 10, 0.0)",
    ]
    peer_s = min(least_seconds([sys.executable, "-c", script]) for script in scripts)
    return row("a new process", least_seconds(library.hasse, nearest_statement(query)), peer_s, 5)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--moses", type=Path, required=True, help="the molsets wheel")
    parser.add_argument("--keep", type=Path, required=True)
    given = parser.parse_args()

    molecules = unpack_moses(given.moses, given.keep / "moses.csv").read_text().split()[1:]
    fifth, others = molecules[::5], molecules[2::5]
    queries = others[:: len(others) // QUERIES][:QUERIES]
    library = Library(given.hasse, given.keep / "fifth", fifth)
    paired = Library(given.hasse, given.keep / "paired", fifth[:PAIRED])
    print_table(
        [
            ["work", "HasseDB ms", "FPSim2 ms", "ratio (target)"],
            nearest(library, queries),
            threshold(library, queries, 0.7),
            threshold(library, queries, 0.4),
            all_pairs(paired, 0.6),
            new_process(library, queries[0]),
        ]
    )


if __name__ == "__main__":
    main()
