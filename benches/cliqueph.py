"""hassedb.torch.CliquePH in networks of PyTorch Geometric: what it learns, and what it costs.

    pip install '.[pyg]'
    python benches/cliqueph.py --data ../shared/data

Accuracy is on 100 held-out graphs of 400. All are 4-regular, so message passing cannot tell them
apart; half have two planted cliques of 4 nodes, and half two of 3. Every node has the same input,
which leaves batch normalisation no variance to divide by, so this network has none.

An epoch is timed by the processor, on one thread, batching included, from graphs that are in
memory. Epochs with and without the layer alternate, and the best of each counts.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from typing import Any

from learning import write_regular
from topology_peers import module

BATCH, DROPOUT = 32, 0.1
# The convolution, the width and the depth.
NETWORKS = (("GIN", 128, 4), ("GCN", 128, 4), ("GCN", 64, 3))
TIMED_EPOCHS, TRAINING_EPOCHS, HELD_OUT = 4, 10, 100


class Network:
    """Residual convolutions; CliquePH, if any, follows the first."""

    def __init__(
        self, shape: tuple[str, int, int], dataset: Any, max_size: int | None, norm: bool = True
    ) -> None:
        torch, nn, self.geometric = map(module, ("torch", "torch.nn", "torch_geometric.nn"))
        kind, width, depth = shape
        torch.manual_seed(0)

        def layer() -> Any:
            if kind == "GCN":
                convolution = self.geometric.GCNConv(width, width)
            else:
                inner = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
                convolution = self.geometric.GINConv(inner)
            normalise = nn.BatchNorm1d(width) if norm else nn.Identity()
            ending = nn.Sequential(normalise, nn.ReLU(), nn.Dropout(DROPOUT))
            return nn.ModuleList([convolution, ending])

        self.input = nn.Linear(dataset.num_node_features, width)
        self.layers = nn.ModuleList([layer() for _ in range(depth)])
        self.head = nn.Linear(width, dataset.num_classes)
        self.topology = max_size and module("hassedb.torch").CliquePH(width, max_size=max_size)
        self.all = nn.ModuleList(filter(None, [self.input, self.layers, self.head, self.topology]))
        self.optimiser = torch.optim.Adam(self.all.parameters(), lr=1e-3)

    def __call__(self, batch: Any) -> Any:
        x = self.input(batch.x)
        for position, (convolution, ending) in enumerate(self.layers):
            x = x + ending(convolution(x, batch.edge_index))
            if position == 0 and self.topology:
                x = self.topology(x, batch.edge_index, batch.batch, cliques=batch)
        return self.head(self.geometric.global_mean_pool(x, batch.batch))

    def epoch(self, graphs: list[Any]) -> float:
        """Train once on each graph, and give the seconds."""
        start = time.process_time()
        for batch in module("torch_geometric.loader").DataLoader(graphs, BATCH, shuffle=True):
            self.optimiser.zero_grad()
            module("torch.nn.functional").cross_entropy(self(batch), batch.y).backward()
            self.optimiser.step()
        return time.process_time() - start

    def accuracy(self, graphs: list[Any]) -> float:
        self.all.eval()
        batch = module("torch_geometric.data").Batch.from_data_list(graphs)
        return float((self(batch).argmax(1) == batch.y).float().mean())


def load(path: Path, cliques: int | None = None) -> tuple[Any, list[Any]]:
    with module("hassedb").connect() as db:
        db.execute("IMPORT $file INTO data", {"file": str(path)})
        dataset = module("hassedb.pyg").GraphDataset(
            db, "data", target="class", as_classes=True, cliques=cliques
        )
        shape = argparse.Namespace(
            num_node_features=dataset.num_node_features, num_classes=dataset.num_classes
        )
        return shape, list(dataset)


def planted_cliques() -> None:
    with tempfile.TemporaryDirectory(prefix="hasse-bench-") as scratch:
        write_regular(Path(scratch) / "regular.txt")
        dataset, graphs = load(Path(scratch) / "regular.txt")
    print("| GCN, 3 layers of 64 | accuracy on planted cliques |\n|---|---|")
    for max_size in (None, 2, 3, 4):
        network = Network(NETWORKS[-1], dataset, max_size, norm=False)
        for _ in range(TRAINING_EPOCHS):
            network.epoch(graphs[HELD_OUT:])
        title = f"`max_size={max_size}`" if max_size else "plain"
        print(f"| {title} | {network.accuracy(graphs[:HELD_OUT]):.0%} |", flush=True)


def epochs(data: Path, only: str) -> None:
    print("| data | network | plain s | with the layer (2x) | with stored cliques |")
    print("|---" * 5 + "|")
    for name in ("ENZYMES", "PROTEINS"):
        shapes = [it for it in NETWORKS if re.search(only, f"{name} {it[0]} {it[1]}")]
        if not shapes:
            continue
        dataset, graphs = load(data / f"tu/{name}.zip")
        _, lifted = load(data / f"tu/{name}.zip", cliques=3)
        for shape in shapes:
            cases = ((None, graphs), (3, graphs), (3, lifted))
            runs = [(Network(shape, dataset, max_size), given) for max_size, given in cases]
            rounds = [
                [network.epoch(given) for network, given in runs] for _ in range(TIMED_EPOCHS)
            ]
            plain, *others = map(min, zip(*rounds, strict=True))
            cells = " | ".join(f"{seconds:.3f} s, {seconds / plain:.2f}x" for seconds in others)
            kind, width, depth = shape
            print(
                f"| {name} | {kind}, {depth} layers of {width} | {plain:.3f} | {cells} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tu/")
    parser.add_argument("--only", default="", metavar="REGEX", help="as 'planted' or 'ENZYMES GIN'")
    options = parser.parse_args()
    module("torch").set_num_threads(1)
    if re.search(options.only, "planted"):
        planted_cliques()
        print()
    epochs(options.data, options.only)


if __name__ == "__main__":
    main()
