"""Learning: accuracy on the TU sets, the time of an epoch, NeuroMatch, and the learned indexes.

    pip install 'torch<2.16' torch_geometric     # for `epochs` alone
    python benches/learning.py --hasse target/release/hasse --data ../shared/data PART...

PART is one of
  accuracy    Ten-fold accuracy from structure alone: a base network, TOGL and CliquePH on the same
              folds. The last row is a generated task on regular graphs.
  epochs      The processor time of an epoch on one thread. Ours is the difference between a long
              and a short training, for each further epoch; the peer's is its best epoch.
  neuromatch  The metrics that training reports, on pairs from graphs that it has not seen.
  near        learn.near_matches on AIDS through its index, beside its own scan.
  order       A monotone model, trained on sampled queries, on the shared query sets.
  nodes       The node index, on the sets whose graphs are large.

The indexes are timed on one thread, by --timer, each query at its best of several warm runs that
alternate with runs without the index. A wrong answer makes the exit status 1.
"""

import argparse
import random
import re
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import learning_indexes
import learning_peers
from containment import executable
from learning_database import Database, Row, print_table
from topology_graphs import load

TU_SETS = ("ENZYMES", "PROTEINS", "IMDB-BINARY", "DD")
TOPOLOGIES = ("none", "togl", "cliqueph")
SMALL = "width: 32, epochs: 50, patience: 12, learning_rate: 0.003"
EPOCHS = 4


def write_regular(path: Path, count: int = 400, nodes: int = 24) -> None:
    """Random 4-regular graphs. Each has two planted cliques of 4 nodes, or else two of 3."""
    generator = random.Random(0)
    lines = [str(count)]
    for number in range(count):
        size = 3 + number % 2
        planted = [(a + at, b + at) for at in (0, size) for b in range(size) for a in range(b)]
        stubs = [n for n in range(nodes) for _ in range(4 - (size - 1) * (n < 2 * size))]
        edges: set[tuple[int, int]] = set()
        while len(edges) < 2 * nodes:
            generator.shuffle(stubs)
            pairs = zip(stubs[::2], stubs[1::2], strict=True)
            edges = {(min(a, b), max(a, b)) for a, b in pairs if a != b}.union(planted)
        names = generator.sample(range(nodes), nodes)
        lines.append(f"{nodes} {number % 2}")
        for node in names:
            around = [names.index(a + b - node) for a, b in edges if node in (a, b)]
            lines.append(f"0 4 {' '.join(map(str, around))}")
    path.write_text("\n".join(lines) + "\n")


def accuracy(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield ["data", "network", "base", "TOGL", "CliquePH"]
    write_regular(scratch / "regular.txt")
    files = {name: options.data / f"tu/{name}.zip" for name in TU_SETS}
    for name, path in (files | {"regular": scratch / "regular.txt"}).items():
        for model in (m for m in ("gcn", "gin", "gat") if re.search(options.only, f"{name} {m}")):
            database, cells = Database(options.hasse, scratch, path), []
            for topology in TOPOLOGIES:
                folds = database.rows(
                    f"CALL learn.cross_validate('data', model: '{model}', topology: '{topology}',"
                    f" features: 'none', {SMALL}) YIELD accuracy RETURN 100 * accuracy"
                )
                scores = [float(row[0]) for row in folds]
                cells.append(f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}")
            yield [name, model.upper(), *cells]


def epochs(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    yield ["data", "PyTorch Geometric s", "GIN s", "ratio", "with CliquePH s", "ratio to GIN"]
    for name in (name for name in TU_SETS if re.search(options.only, name)):
        database = Database(options.hasse, scratch, options.data / f"tu/{name}.zip")
        base, lifted = (epoch_seconds(database, topology) for topology in ("none", "cliqueph"))
        peer = learning_peers.epoch_seconds(load(options.data, name), 3)
        ratios = f"{peer / base:.1f}x", f"{lifted / base:.2f}x"
        yield [name, f"{peer:.3f}", f"{base:.3f}", ratios[0], f"{lifted:.3f}", ratios[1]]


def epoch_seconds(database: Database, topology: str) -> float:
    script = (
        f"CALL learn.classifier('data', name: 'm', model: 'gin', topology: '{topology}',"
        " features: 'none', validation: 0, epochs: {}); DROP MODEL m"
    )
    short, long = (
        min(database.processor_seconds(script.format(count)) for _ in range(3))
        for count in (1, 1 + EPOCHS)
    )
    return (long - short) / EPOCHS


def neuromatch(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    shown = ["auroc", "auroc_corrupted", "auroc_foreign", "accuracy", "answers_lost"]
    yield ["data", *shown]
    files = ("subgraph/aids.txt.gz", "tu/DD.zip", "tu/ENZYMES.zip")
    for file in (file for file in files if re.search(options.only, file)):
        database = Database(options.hasse, scratch, options.data / file)
        arguments = "name: 'm', kind: 'neuromatch', seed: 1"
        metrics = dict(database.rows(f"CALL learn.order_embedding('data', {arguments})"))
        yield [file, *(f"{float(metrics[name]):.3f}" for name in shown)]


def main() -> None:
    parts = {
        "accuracy": accuracy,
        "epochs": epochs,
        "neuromatch": neuromatch,
        "near": learning_indexes.near,
        "order": learning_indexes.order,
        "nodes": learning_indexes.nodes,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="", help="a regular expression that picks rows")
    parser.add_argument("parts", nargs="+", choices=parts)
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
            print_table(parts[part](options, Path(scratch)))


if __name__ == "__main__":
    main()
