"""Tox21 and HIV on a scaffold split: our networks beside a random forest on Morgan fingerprints.

    pip install rdkit scikit-learn
    python benches/scaffold_split.py --hasse target/release/hasse --data ../shared/data/chem

Every model is tested on the same folds, those of learn.folds with groups: 'scaffold'. The score is
the area under the ROC curve: for Tox21 the mean over its twelve assays, and then the mean and the
standard deviation over the folds. Times are processor seconds on one thread, for all folds.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from scipy.sparse import csr_matrix, vstack
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from containment import executable
from learning_database import Database, Row, print_table

NUCLEAR = ("AR", "AR-LBD", "AhR", "Aromatase", "ER", "ER-LBD", "PPAR-gamma")
STRESS = ("ARE", "ATAD5", "HSE", "MMP", "p53")
TARGETS = {
    "tox21": [*(f"NR-{name}" for name in NUCLEAR), *(f"SR-{name}" for name in STRESS)],
    "HIV": ["HIV_active"],
}
SPLIT = "groups: 'scaffold', folds: 3"
NETWORK = "model: 'gin', width: 32, depth: 3, epochs: 30, patience: 8, learning_rate: 0.003"
NETWORKS = {"GIN": NETWORK, "GIN without bond labels": f"{NETWORK}, edge_labels: false"}
TREES = 100

# For each target, the score on each fold; and the time that all took.
Outcome = tuple[list[list[float]], float]


def network(database: Database, targets: list[str], settings: str) -> Outcome:
    call = f"CALL learn.cross_validate('data', target: '{{}}', {SPLIT}, {settings}) YIELD auroc"
    runs = [database.timed_rows(call.format(target)) for target in targets]
    return [[float(row[0]) for row in rows] for rows, _ in runs], sum(run[1] for run in runs)


def forest(database: Database, targets: list[str]) -> Outcome:
    generator = GetMorganGenerator(radius=2, fpSize=2048)

    def fingerprint(smiles: str) -> Any:
        return csr_matrix(generator.GetFingerprintAsNumPy(Chem.MolFromSmiles(smiles)))

    records = database.rows("FROM data g RETURN g.smiles")
    start = time.process_time()
    bits = vstack([fingerprint(smiles) for [smiles] in records]).tocsr()
    scores = []
    for target in targets:
        folds = database.rows(f"CALL learn.folds('data', target: '{target}', {SPLIT})")
        known = database.rows(f"FROM data g WHERE g.`{target}` IS NOT NULL RETURN g.`{target}`")
        (ids, fold_of), y = np.array(folds, int).T, np.array(known, float).ravel()
        x, own = bits[ids], []
        for test in (fold_of == fold for fold in np.unique(fold_of)):
            model = RandomForestClassifier(TREES, random_state=0).fit(x[~test], y[~test])
            own.append(float(roc_auc_score(y[test], model.predict_proba(x[test])[:, 1])))
        scores.append(own)
    return scores, time.process_time() - start


def measure(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield ["data", "model", "AUROC", "seconds"]
    for name, targets in TARGETS.items():
        database = Database(options.hasse, scratch, options.data / f"{name}.csv.gz")
        for model in (
            it for it in [*NETWORKS, "forest"] if re.search(options.only, f"{name} {it}")
        ):
            if model in NETWORKS:
                scores, seconds = network(database, targets, NETWORKS[model])
            else:
                scores, seconds = forest(database, targets)
            folds = [statistics.mean(fold) for fold in zip(*scores, strict=True)]
            score = f"{statistics.mean(folds):.3f} ± {statistics.stdev(folds):.3f}"
            yield [name, model, score, f"{seconds:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="", help="a regular expression that picks rows")
    options = parser.parse_args()
    rdBase.DisableLog("rdApp.*")
    with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
        print_table(measure(options, Path(scratch)))


if __name__ == "__main__":
    main()
