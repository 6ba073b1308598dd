"""CliquePH, a layer of persistent homology that can be added to any graph network in PyTorch."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ._native import Batch
from .errors import DataError

__all__ = ["CliquePH", "Pairing"]

_MAX_SIZE = 1000


class Pairing(NamedTuple):
    """Which cell makes, and which ends, each class of a batch under each filtration.

    The cells are the nodes, then the edges, then the cliques of each size, numbered in that order.
    """

    cells: list[Tensor]
    """For each size from 1, a row of nodes for each cell."""
    values: Tensor
    """`[cells, filtrations]`: when each cell enters. Gradients flow through these."""
    pairs: Tensor
    """`[cells, 2, filtrations]`: the cell itself, and the cell that ends the class that it makes.

    A class that never dies gets the last cell to enter its graph or clique graph. An edge that
    closes no cycle makes no class, and has the number of cells in both places.
    """
    essential: Tensor
    """`[cells, 2, filtrations]`: how many classes of H0 and of H1 it makes that never die."""

    def diagrams(self) -> Tensor:
        """`[cells, 2, filtrations]`: the birth and death of each cell's class, or zeros."""
        padded = nn.functional.pad(self.values, (0, 0, 0, 1))
        return padded.gather(0, self.pairs.flatten(0, 1)).view(self.pairs.shape)


class CliquePH(nn.Module):  # type: ignore[misc]
    """Adds to each node's features the persistent homology of learned filtrations.

    It computes H0 and H1 of each graph and of its clique graphs (Buffelli et al., 2024). With
    `max_size=2` there are no clique graphs, and it is TOGL (Horn et al., 2022).

    Parameters
    ----------
    channels : int
        The number of features of a node, before and after.
    filtrations : int
        How many filtrations are learned.
    max_size : int
        The number of nodes in the largest cliques.
    hidden : int
        The width of the networks that make the filtrations and embed the diagrams.
    max_cliques : float
        A batch with more cliques than this is refused.
    """

    def __init__(
        self,
        channels: int,
        filtrations: int = 8,
        max_size: int = 3,
        *,
        hidden: int = 32,
        max_cliques: float = 5e7,
    ) -> None:
        super().__init__()
        if min(channels, filtrations, hidden) < 1:
            raise DataError("`channels`, `filtrations` and `hidden` must be at least 1")
        if not 2 <= max_size <= _MAX_SIZE:
            raise DataError(f"`max_size` must be from 2 to {_MAX_SIZE}, not {max_size}")
        self.channels, self.filtrations, self.max_size = channels, filtrations, max_size
        self.hidden, self.max_cliques = hidden, max_cliques
        # A first layer is linear in the sum of a cell's nodes, so it is applied to the nodes.
        self.project = nn.Linear(channels, max_size * hidden)
        self.filter = _Linears(max_size, hidden, filtrations)
        self.embed = _Linears(max_size, 4 * filtrations, hidden)
        self.output = nn.Linear(hidden, channels, bias=False)
        self.summarize = nn.Sequential(
            nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, channels)
        )

    def reset_parameters(self) -> None:
        """Draw new weights, as PyTorch Geometric's layers do between the folds of an experiment."""
        for module in self.modules():
            if isinstance(module, nn.Linear | _Linears):
                module.reset_parameters()

    def forward(
        self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None, cliques: Any = None
    ) -> Tensor:
        """`x` plus the embedded classes of each node, and of the edges and cliques that it is in.

        `batch` gives each node's graph; without it there is one graph. `cliques` may be the batch
        of a `GraphDataset`, whose stored cliques are then used if they fit the edges.
        """
        lifted = self._lift(x, edge_index, batch, cliques)
        pairing = self._pair(x, lifted)
        diagrams = pairing.diagrams()
        rows = torch.cat([diagrams, pairing.essential.float().log1p().to(diagrams.dtype)], 1)
        classes = torch.cat(self.embed(rows.flatten(1), lifted.counts)).relu_()
        local = lifted.members.pool(classes).view(len(x), self.max_size, self.hidden).sum(1)
        # Every node also sees the sum over its graph, which makes the whole an equivariant DeepSet.
        summary = self.summarize(lifted.owners.pool(local))
        return x + self.output(local) + lifted.owners.gather(summary)

    def pairing(
        self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None, cliques: Any = None
    ) -> Pairing:
        """The learned filtrations and their persistence pairs, for the arguments of `forward`."""
        return self._pair(x, self._lift(x, edge_index, batch, cliques))

    def extra_repr(self) -> str:
        return f"{self.channels}, filtrations={self.filtrations}, max_size={self.max_size}"

    def _lift(self, x: Tensor, edge_index: Tensor, batch: Tensor | None, cliques: Any) -> "_Lifted":
        if x.dim() != 2 or x.shape[1] != self.channels:
            raise DataError(f"`x` must have the shape [n, {self.channels}], not {list(x.shape)}")
        if batch is None:
            batch = torch.zeros(len(x), dtype=torch.long)
        if batch.shape != (len(x),):
            raise DataError(f"`batch` must have the shape [{len(x)}], not {list(batch.shape)}")
        edges, owners = _indices(edge_index, "edge_index"), _indices(batch, "batch")
        stored = _stored(cliques, self.max_size)
        return _Lifted(Batch(edges, owners, self.max_size, self.max_cliques, stored), x.device)

    def _pair(self, x: Tensor, lifted: "_Lifted") -> Pairing:
        features = lifted.members.gather(self.project(x).view(-1, self.hidden)).relu_()
        nodes, delays, *cliques = self.filter(features, lifted.counts)
        edges = lifted.cells[1]
        first, second = (nodes.detach().index_select(0, ends) for ends in edges.unbind(1))
        later = torch.where(first > second, *edges.split(1, dim=1))
        values = torch.cat([nodes, nodes.gather(0, later) + delays.relu(), *cliques])
        # Only the values go to the processor, and only indices come back.
        exact = values.detach().to("cpu", torch.promote_types(values.dtype, torch.float32))
        pairs, essential = (
            torch.from_numpy(table).to(x.device).view(len(values), 2, self.filtrations)
            for table in lifted.native.pair(exact.numpy())
        )
        return Pairing(lifted.cells, values, pairs, essential)


class _Linears(nn.Module):  # type: ignore[misc]
    """A linear map for each size of cell. Their weights are stacked, which an optimiser prefers."""

    def __init__(self, count: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(count, inputs, outputs))
        self.bias = nn.Parameter(torch.empty(count, outputs))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = self.weight.shape[1] ** -0.5
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)

    def forward(self, rows: Tensor, counts: list[int]) -> list[Tensor]:
        return list(map(torch.addmm, self.bias, rows.split(counts), self.weight))


class _Rows(NamedTuple):
    """A sparse matrix of ones: the columns in each row, and where each row starts."""

    items: Tensor
    offsets: Tensor


class _Product(torch.autograd.Function):  # type: ignore[misc]
    """A sparse matrix times a dense one. With the transpose at hand, no gradient is scattered."""

    @staticmethod
    def forward(context: Any, x: Tensor, rows: _Rows, columns: _Rows) -> Tensor:
        context.transposed = columns, rows
        return nn.functional.embedding_bag(
            rows.items, x.detach().contiguous(), rows.offsets, mode="sum", include_last_offset=True
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Product.apply(gradient, *context.transposed), None, None


class _Incidence(NamedTuple):
    """A sparse matrix of ones, by rows and by columns."""

    rows: _Rows
    columns: _Rows

    def gather(self, x: Tensor) -> Tensor:
        """For each row, the sum of `x` over its columns."""
        return _Product.apply(x, self.rows, self.columns)

    def pool(self, x: Tensor) -> Tensor:
        """For each column, the sum of `x` over its n rows, scaled by log(1 + n) / n."""
        counts = self.columns.offsets.diff().clamp(min=1).float().unsqueeze(1)
        return _Product.apply(x, self.columns, self.rows) * (counts.log1p() / counts).to(x.dtype)


class _Lifted:
    """A batch with its cliques, and its indices on a device."""

    def __init__(self, native: Batch, device: torch.device) -> None:
        self.native = native
        self.cells = [torch.from_numpy(nodes).to(device) for nodes in native.cells()]
        self.counts = [len(nodes) for nodes in self.cells]
        parts = [torch.from_numpy(part).to(device) for part in native.incidences()]
        matrices = list(map(_Rows, parts[::2], parts[1::2]))
        self.members = _Incidence(*matrices[:2])
        self.owners = _Incidence(*matrices[2:])


def _indices(tensor: Tensor, name: str) -> Any:
    if not torch.is_tensor(tensor) or tensor.layout != torch.strided or tensor.is_floating_point():
        raise DataError(f"`{name}` must be a dense tensor of integers")
    return tensor.to("cpu", torch.long).numpy()


def _stored(data: Any, max_size: int) -> tuple[Any, list[tuple[Any, Any]]] | None:
    """The edges, cliques and facets of a `CliqueData`, if it has them to this size."""
    sizes = range(3, max_size + 1)
    names = ["cliques_2", *(f"{kind}_{size}" for size in sizes for kind in ("cliques", "facets"))]
    if data is None or not sizes or not all(name in data for name in names):
        return None
    edges, *tables = (_indices(data[name], name) for name in names)
    return edges, list(zip(tables[::2], tables[1::2], strict=True))
