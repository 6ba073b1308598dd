"""RDKit's SubstructLibrary and Indigo's Bingo NoSQL, each behind the same three steps."""

import importlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol


class Library(Protocol):
    """A peer's searchable copy of a list of molecules, kept in a folder."""

    name: str

    def build(self, molecules: Iterable[str], folder: Path) -> float:
        """Parse and index SMILES, and give the CPU seconds that it took."""

    def load(self, folder: Path) -> None:
        """Open what `build` left."""

    def search(self, query: str, is_smarts: bool) -> list[int] | None:
        """The 0-based records that match, or None if the peer cannot read the query."""


class Rdkit:
    """Pattern fingerprints and cached molecules. Saving the library is not timed."""

    name = "RDKit"

    def __init__(self) -> None:
        self.chem = importlib.import_module("rdkit.Chem")
        self.module = importlib.import_module("rdkit.Chem.rdSubstructLibrary")
        importlib.import_module("rdkit.RDLogger").DisableLog("rdApp.*")
        self.library: Any = None
        self.records: list[int] = []

    def build(self, molecules: Iterable[str], folder: Path) -> float:
        start = time.process_time()
        holders = self.module.CachedMolHolder(), self.module.PatternHolder()
        library, records = self.module.SubstructLibrary(*holders), []
        for record, smiles in enumerate(molecules):
            if (molecule := self.chem.MolFromSmiles(smiles)) is not None:
                library.AddMol(molecule)
                records.append(record)
        seconds = time.process_time() - start

        (folder / "library").write_bytes(library.Serialize())
        (folder / "records").write_text(" ".join(map(str, records)))
        return seconds

    def load(self, folder: Path) -> None:
        self.library = self.module.SubstructLibrary((folder / "library").read_bytes())
        self.records = [int(word) for word in (folder / "records").read_text().split()]

    def search(self, query: str, is_smarts: bool) -> list[int] | None:
        pattern = self.chem.MolFromSmarts(query) if is_smarts else self.chem.MolFromSmiles(query)
        if pattern is None:
            return None
        if is_smarts and ("#1" in query or "[H]" in query):
            pattern = self.chem.MergeQueryHs(pattern)
        hits = self.library.GetMatches(pattern, useChirality=False, numThreads=1, maxResults=-1)
        return [self.records[hit] for hit in hits]


class Bingo:
    """Its aromaticity and hydrogens are not RDKit's, so its hits may differ."""

    name = "Bingo"

    def __init__(self) -> None:
        indigo, bingo = (importlib.import_module(name) for name in ("indigo", "indigo.bingo"))
        self.indigo, self.bingo = indigo.Indigo(), bingo.Bingo
        self.errors = (indigo.IndigoException, bingo.BingoException)
        self.indigo.setOption("ignore-stereochemistry-errors", True)
        self.indigo.setOption("bingonosql-sub-search-thread-count", 1)
        self.database: Any = None

    def build(self, molecules: Iterable[str], folder: Path) -> float:
        start = time.process_time()
        database = self.bingo.createDatabaseFile(self.indigo, str(folder / "bingo"), "molecule")
        for record, smiles in enumerate(molecules):
            try:
                database.insert(self.indigo.loadMolecule(smiles), record)
            except self.errors:
                continue
        database.close()
        return time.process_time() - start

    def load(self, folder: Path) -> None:
        path = str(folder / "bingo")
        self.database = self.bingo.loadDatabaseFile(self.indigo, path, "read_only:true")

    def search(self, query: str, is_smarts: bool) -> list[int] | None:
        read = self.indigo.loadSmarts if is_smarts else self.indigo.loadQueryMolecule
        try:
            with self.database.searchSub(read(query)) as hits:
                return [hit.getCurrentId() for hit in hits]
        except self.errors:
            return None
