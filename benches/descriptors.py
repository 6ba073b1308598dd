"""Descriptors, InChIKeys, parents and scaffolds: their agreement with RDKit's, and their speed.

    pip install rdkit
    python benches/descriptors.py --hasse target/release/hasse ../shared/data/chem/tox21.csv.gz

Each file is a table with a column `smiles`. Molecules are compared by RDKit's canonical SMILES,
and numbers to within 1e-6. With --differences, each record that differs is listed.

What each timer covers, in processor time on one thread, at the best of three
  HasseDB  A whole new process: it opens the database, reads the molecules, and prints the values.
  RDKit    The calls alone, on molecules that it has parsed already.
"""

import argparse
import csv
import gzip
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors as calc
from rdkit.Chem.MolStandardize import rdMolStandardize
from rdkit.Chem.Scaffolds import MurckoScaffold

from containment import executable, log
from learning_database import Database, Row, print_table

Functions = dict[str, Callable[[Any], Any]]

DESCRIPTORS: Functions = {
    "formula": calc.CalcMolFormula,
    "mol_weight": calc._CalcMolWt,
    "exact_mass": calc.CalcExactMolWt,
    "logp": lambda molecule: calc.CalcCrippenDescriptors(molecule)[0],
    "tpsa": calc.CalcTPSA,
    "h_donors": calc.CalcNumHBD,
    "h_acceptors": calc.CalcNumHBA,
    "rotatable_bonds": calc.CalcNumRotatableBonds,
    "ring_count": calc.CalcNumRings,
    "aromatic_rings": calc.CalcNumAromaticRings,
}
CHOOSER = rdMolStandardize.LargestFragmentChooser(preferOrganic=True)
UNCHARGER = rdMolStandardize.Uncharger()
STRUCTURES: Functions = {
    "parent": lambda molecule: Chem.MolToSmiles(UNCHARGER.uncharge(CHOOSER.choose(molecule))),
    "scaffold": lambda molecule: Chem.MolToSmiles(MurckoScaffold.GetScaffoldForMol(molecule)),
}
WORK: dict[str, Functions] = {
    "the ten descriptors": DESCRIPTORS,
    "inchi_key": {"inchi_key": Chem.MolToInchiKey},
    **{name: {name: function} for name, function in STRUCTURES.items()},
}


def canonical(smiles: str) -> str:
    molecule = Chem.MolFromSmiles(smiles)
    return smiles if molecule is None else str(Chem.MolToSmiles(molecule))


def agrees(name: str, ours: str, theirs: Any) -> bool:
    if name in STRUCTURES:
        return canonical(ours) == canonical(theirs)
    return ours == theirs if isinstance(theirs, str) else bool(abs(float(ours) - theirs) < 1e-6)


def run_peer(functions: Functions, molecules: list[Any]) -> tuple[list[list[Any]], float]:
    # A molecule remembers some of its descriptors, so each run gets copies.
    copies = [Chem.Mol(molecule) for molecule in molecules]
    start = time.process_time()
    rows = [[function(molecule) for function in functions.values()] for molecule in copies]
    return rows, time.process_time() - start


def measure(options: argparse.Namespace, file: Path, scratch: Path) -> Iterator[Row]:
    database = Database(options.hasse, scratch, file)
    with gzip.open(file, "rt") if file.suffix == ".gz" else file.open() as lines:
        parsed = (Chem.MolFromSmiles(row["smiles"]) for row in csv.DictReader(lines))
        molecules = [molecule for molecule in parsed if molecule is not None]

    yield [f"{file.name}, {len(molecules):,} molecules", "differ", "HasseDB s", "RDKit s", "ratio"]
    for title, functions in WORK.items():
        query = f"FROM data g RETURN id(g), {', '.join(f'{name}(g)' for name in functions)}"
        repeats = range(options.repeats)
        ours, seconds = min((database.timed_rows(query) for _ in repeats), key=lambda it: it[1])
        theirs, peer = min((run_peer(functions, molecules) for _ in repeats), key=lambda it: it[1])
        differing = dict.fromkeys(functions, 0)
        for molecule, row, expected in zip(molecules, ours, theirs, strict=True):
            for name, own, other in zip(functions, row[1:], expected, strict=True):
                if not agrees(name, own, other):
                    differing[name] += 1
                    if options.differences:
                        log(f"{name}\t{Chem.MolToSmiles(molecule)}\t{own}\t{other}")
        counts = ", ".join(f"{name} {count}" for name, count in differing.items() if count)
        yield [title, counts or "none", f"{seconds:.3f}", f"{peer:.2f}", f"{peer / seconds:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--differences", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    rdBase.DisableLog("rdApp.*")
    for file in options.files:
        with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
            print_table(measure(options, file, Path(scratch)))


if __name__ == "__main__":
    main()
