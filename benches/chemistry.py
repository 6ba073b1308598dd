"""Substructure search in molecules: HasseDB beside RDKit's SubstructLibrary and Bingo NoSQL.

    pip install rdkit epam.indigo && pip download --no-deps molsets==0.3.1
    python benches/chemistry.py --hasse target/release/hasse --data ../shared/data/chem \\
        --moses molsets-0.3.1-py3-none-any.whl --keep libraries

DATA holds HIV.csv.gz and queries/. Every hit list of HasseDB is compared with RDKit's, by its size
and the sum of its records; if one differs, the exit status is 1.

What each timer covers, on one thread
  HasseDB  A statement from its text to its one row, by --timer, in a process that has answered
           other queries of the set. A cold query has a process of its own, which is also timed
           whole. The import is a whole process, up to the synced commit; the median of three.
  Peers    CPU time, from the query's text to the list of hits, with the library loaded. Building
           covers parsing and indexing. It takes a quarter of an hour on MOSES, so the libraries
           and their times are kept in the folder KEEP, and used again.
"""

import argparse
import csv
import gzip
import re
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chemistry_peers import Bingo, Library, Rdkit
from containment import executable, log
from ours import quoted, unseen_halves
from report import cold_cells
from results import ColdTime

SETS = ("rarey.smarts", "pains.smarts", "brenk.smarts", "fragments.smi", "leads.smi", "pieces.smi")
MOSES_PARTS = ("train", "test", "test_scaffolds")
# Queries that a stride leaves out warm the process up.
MOST_UNTIMED = 50
STALLING = "CC.CC.CC.CC.CC.CC.CCC.CCC"

Answer = tuple[int, int]


@dataclass
class Collection:
    """A table of SMILES, and the folder in which each contestant keeps its copy."""

    name: str
    path: Path
    folder: Path
    stride: int

    def molecules(self) -> Iterator[str]:
        with (gzip.open if self.path.suffix == ".gz" else open)(self.path, "rt") as file:
            rows = csv.reader(file)
            next(rows)
            yield from (row[0] for row in rows if row)


@dataclass
class Hasse:
    program: Path
    database: Path

    def run(self, statements: list[str]) -> tuple[list[Answer], list[float]]:
        """Each statement's row and its milliseconds."""
        script, out, err = (self.database.with_name(name) for name in ("in.hql", "out", "err"))
        script.write_text("".join(f"{text};\n" for text in statements))
        command = [str(self.program), str(self.database), "--threads", "1", "--timer"]
        command += ["-f", str(script)]
        with out.open("w") as stdout, err.open("w") as stderr:
            subprocess.run(command, stdout=stdout, stderr=stderr, check=True)
        rows = [line.split(",") for line in out.read_text().splitlines()[1::2]]
        times = re.findall(r"(?m)^time: (\S+) ms$", err.read_text())
        return [(int(count), int(total or 0)) for count, total in rows], list(map(float, times))

    def build(self, path: Path) -> float:
        shutil.rmtree(self.database, ignore_errors=True)
        return self.run_cold(f"IMPORT {quoted(path)} INTO mols").process_ms / 1000

    def search_warm(
        self, statements: list[str], untimed: list[str]
    ) -> tuple[list[Answer], list[float]]:
        answers, times = [(0, 0)] * len(statements), [0.0] * len(statements)
        for first, (warming, timed) in enumerate(unseen_halves(statements)):
            warming = untimed + warming
            rows, milliseconds = self.run(warming + timed)
            answers[first::2], times[first::2] = rows[len(warming) :], milliseconds[len(warming) :]
        return answers, times

    def run_cold(self, statement: str) -> ColdTime:
        start = time.perf_counter()
        _, [statement_ms] = self.run([statement])
        return ColdTime(statement_ms, 1000 * (time.perf_counter() - start))


def search(text: str, is_smarts: bool) -> str:
    pattern = f"{'smarts' if is_smarts else 'smiles'}('{text}')"
    return f"FROM mols g WHERE g CONTAINS {pattern} RETURN count(*), sum(g.source_record)"


def prepare(peer: Library, collection: Collection) -> float:
    """Load a peer's library, built now unless it was kept, and give the time of its building."""
    folder = collection.folder / peer.name
    if not (folder / "seconds").exists():
        log(f"{collection.name}: building {peer.name}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "seconds").write_text(str(peer.build(collection.molecules(), folder)))
    peer.load(folder)
    return float((folder / "seconds").read_text())


def time_peer(
    peer: Library, queries: list[str], is_smarts: bool
) -> tuple[list[Answer], list[float]]:
    """A query that the peer cannot read has no hits, and counts with the time of its failure."""
    answers, times = [], []
    for query in queries:
        start = time.process_time()
        hits = peer.search(query, is_smarts) or []
        times.append(1000 * (time.process_time() - start))
        answers.append((len(hits), sum(hits)))
    return answers, times


def measure(collection: Collection, program: Path, queries: Path, peers: list[Library]) -> bool:
    builds = [prepare(peer, collection) for peer in peers]
    hasse = Hasse(program, collection.folder / "hasse.db")
    seconds = statistics.median(hasse.build(collection.path) for _ in range(3))
    count = hasse.run(["FROM mols g RETURN count(*), 0"])[0][0][0]
    size = sum(path.stat().st_size for path in hasse.database.rglob("*") if path.is_file())
    [(hits, _)], [stalling_ms] = hasse.run([search(STALLING, True)])
    print(f"\n{collection.name}: {count:,} molecules, {size / count:.0f} bytes each.")
    print(f"Import {seconds:.2f} s; RDKit {builds[0]:.1f} s, Bingo {builds[1]:.1f} s.")
    print(f"`{STALLING}` finds {hits:,} in {stalling_ms:.0f} ms.\n")
    print("| set | queries | HasseDB | RDKit | Bingo | median | mean | Bingo differs", end="")
    print(" | cold statement | whole process |")
    print("|---" * 10 + "|")

    all_agree = True
    for name in SETS:
        every = (queries / name).read_text().split()
        texts = every[:: collection.stride]
        is_smarts = name.endswith("smarts")
        runs = [time_peer(peer, texts, is_smarts) for peer in peers]
        statements = [search(text, is_smarts) for text in texts]
        untimed = [search(text, is_smarts) for text in every if text not in texts]
        runs.insert(0, hasse.search_warm(statements, untimed[:MOST_UNTIMED]))
        ours, rdkit, bingo = (answers for answers, _ in runs)
        for text in (text for text, a, b in zip(texts, ours, rdkit, strict=True) if a != b):
            log(f"{collection.name}: the hits of {text} are not RDKit's")
            all_agree = False
        figures = [(statistics.median(times), statistics.mean(times)) for _, times in runs]
        ratios = [min(peer[at] for peer in figures[1:]) / figures[0][at] for at in (0, 1)]
        cells = [name.split(".")[0], str(len(texts))]
        cells += [f"{median:.3g} / {mean:.3g}" for median, mean in figures]
        cells += [f"{ratio:.1f}x" for ratio in ratios]
        cells += [str(sum(a != b for a, b in zip(bingo, rdkit, strict=True)))]
        cells += cold_cells(list(map(hasse.run_cold, statements)), runs[0][1])
        print("| " + " | ".join(cells) + " |", flush=True)
    return all_agree


def unpack_moses(wheel: Path, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel) as archive, path.open("wb") as out:
        out.write(b"SMILES\n")
        for part in MOSES_PARTS:
            table = gzip.decompress(archive.read(f"moses/dataset/data/{part}.csv.gz"))
            out.write(table.split(b"\n", 1)[1])
    return path


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--moses", type=Path, help="the molsets wheel; without it, HIV alone")
    parser.add_argument("--moses-stride", type=int, default=10, help="ask every n-th query there")
    given = parser.parse_args()

    collections = [Collection("HIV", given.data / "HIV.csv.gz", given.keep / "HIV", 1)]
    if given.moses:
        path = unpack_moses(given.moses, given.keep / "MOSES" / "moses.csv")
        collections.append(Collection("MOSES", path, path.parent, given.moses_stride))
    peers: list[Library] = [Rdkit(), Bingo()]
    agreements = [measure(it, given.hasse, given.data / "queries", peers) for it in collections]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
