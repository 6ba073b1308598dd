"""PyTorch Geometric, training the network that `learn.classifier(model: 'gin')` trains."""

import time
from typing import Any

from topology_graphs import Graph
from topology_peers import module

WIDTH, DEPTH, BATCH, DROPOUT = 128, 4, 32, 0.1
CLASSES = 2


def dataset(graphs: list[Graph]) -> list[Any]:
    """Structure only: a node's input is the logarithm of its degree. Classes do not affect time."""
    torch, data = module("torch"), module("torch_geometric.data")
    examples = []
    for number, graph in enumerate(graphs):
        arcs = sorted(graph.edges + [(b, a) for a, b in graph.edges])
        degrees = torch.tensor(graph.degrees, dtype=torch.float32)
        examples.append(
            data.Data(
                x=degrees.log1p().unsqueeze(1),
                edge_index=torch.tensor(arcs, dtype=torch.long).reshape(-1, 2).t().contiguous(),
                y=torch.tensor([number % CLASSES]),
            )
        )
    return examples


class Gin:
    """Residual GIN layers with batch normalisation, mean pooling, and a head of two layers."""

    def __init__(self) -> None:
        nn, self.geometric = module("torch.nn"), module("torch_geometric.nn")

        def ending() -> Any:
            return nn.Sequential(nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.Dropout(DROPOUT))

        def layer() -> Any:
            inner = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
            return nn.ModuleList([self.geometric.GINConv(inner), ending()])

        self.input = nn.Linear(1, WIDTH)
        self.layers = nn.ModuleList([layer() for _ in range(DEPTH)])
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), ending(), nn.Linear(WIDTH, CLASSES))
        self.all = nn.ModuleList([self.input, self.layers, self.head])

    def __call__(self, batch: Any) -> Any:
        x = self.input(batch.x)
        for convolution, ending in self.layers:
            x = x + ending(convolution(x, batch.edge_index))
        return self.head(self.geometric.global_mean_pool(x, batch.batch))


def epoch_seconds(graphs: list[Graph], epochs: int) -> float:
    """The least processor time of an epoch on one thread, batching included."""
    torch = module("torch")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    loader = module("torch_geometric.loader").DataLoader(dataset(graphs), BATCH, shuffle=True)
    network = Gin()
    optimiser = torch.optim.Adam(network.all.parameters(), lr=1e-3)
    times = []
    for _ in range(epochs):
        start = time.process_time()
        for batch in loader:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(batch), batch.y).backward()
            optimiser.step()
        times.append(time.process_time() - start)
    return min(times)
