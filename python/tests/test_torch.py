import copy
import pickle

import networkx as nx
import pytest

pytest.importorskip("torch_geometric", reason="it needs PyTorch and PyTorch Geometric")

import torch
from torch_geometric.data import Batch
from torch_geometric.nn import GINConv, global_mean_pool

import hassedb
from conftest import random_graphs
from hassedb.pyg import GraphDataset
from hassedb.torch import CliquePH


def inputs(graphs, channels=4, dtype=torch.float64):
    """Random features, each edge in both directions, and the graph of each node."""
    torch.manual_seed(0)
    union = nx.disjoint_union_all(graphs)
    edges = torch.tensor(list(union.to_directed().edges), dtype=torch.long).view(-1, 2)
    batch = torch.tensor([number for number, graph in enumerate(graphs) for _ in graph])
    return torch.randn(len(union), channels, dtype=dtype), edges.t(), batch


def dense_graphs(count):
    return [nx.gnp_random_graph(5 + seed, 0.7, seed=seed) for seed in range(count)]


@pytest.mark.parametrize("max_size", [2, 3, 4])
def test_gradients_are_right(max_size):
    x, edge_index, batch = inputs(dense_graphs(2), channels=2)
    layer = CliquePH(2, filtrations=2, max_size=max_size, hidden=4).double()
    names, weights = zip(*layer.named_parameters(), strict=True)

    def run(x, *weights):
        given = dict(zip(names, weights, strict=True))
        return torch.func.functional_call(layer, given, (x, edge_index, batch))

    assert torch.autograd.gradcheck(run, (x.requires_grad_(), *weights))
    assert torch.autograd.gradgradcheck(run, (x, *weights), fast_mode=True)
    run(x, *weights).square().sum().backward()
    assert all(of_size.abs().sum() > 0 for of_size in layer.filter.weight.grad)


def test_the_pairing_gives_the_diagrams_of_the_database(db):
    graph = dense_graphs(5)[-1]
    layer = CliquePH(4, filtrations=3, max_size=4).double()
    pairing = layer.pairing(*inputs([graph]))
    cells = [tuple(cell) for nodes in pairing.cells for cell in nodes.tolist()]
    cliques = [tuple(sorted(it)) for it in nx.enumerate_all_cliques(graph) if len(it) <= 4]
    assert cells == sorted(cliques, key=lambda it: (len(it), it))

    for size, column in [(2, 0), (2, 1), (3, 1), (4, 2)]:
        value = dict(zip(cells, pairing.values[:, column].tolist(), strict=True))
        own = [cell for cell in cells if max(len(cell), 2) == size]
        if size == 2:
            filtered = nx.Graph((*cell, {"edge": value[cell]}) for cell in own if len(cell) == 2)
            filtered.add_nodes_from((node, {"own": value[node,]}) for node in graph)
            call = "topology.diagram($g, filtration: 'edge', nodes: 'own')"
        else:
            filtered = nx.Graph((a, b) for a in own for b in own if len({*a, *b}) == size + 1)
            filtered.add_nodes_from((cell, {"own": value[cell]}) for cell in own)
            call = "topology.diagram($g, filtration: 'own')"
        bars = db.execute(f"RETURN {call}", {"g": filtered}).scalar()
        expected = [tuple(bar[:3]) for bar in bars for _ in range(int(bar[3]))]

        found = []
        for at in map(cells.index, own):
            birth, death = pairing.diagrams()[at, :, column].tolist()
            components, cycles = pairing.essential[at, :, column].tolist()
            found += [(0, birth, torch.inf)] * components + [(1, birth, torch.inf)] * cycles
            if len(cells[at]) != 2 and not components and birth != death:
                found.append((0, birth, death))
        assert sorted(found) == sorted(expected) and found


def test_a_graph_gives_the_same_alone_in_a_batch_and_renumbered():
    x, edge_index, batch = inputs(dense_graphs(3))
    layer = CliquePH(4, max_size=4).double()
    together = layer(x, edge_index, batch)
    assert together.shape == x.shape
    first = edge_index[:, batch[edge_index[0]] == 0]
    torch.testing.assert_close(layer(x[:5], first), together[:5])

    # Directions, loops, repeated edges and the numbers of the graphs make no difference.
    one_way = edge_index[:, edge_index[0] < edge_index[1]]
    noisy = torch.cat([one_way, one_way, torch.arange(len(x)).repeat(2, 1)], 1).int()
    torch.testing.assert_close(layer(x, noisy, 10**12 - 7 * batch), together)

    # Edges that wait for nothing but one node are tied, and ties go by number.
    with torch.no_grad():
        layer.filter.bias[1] += 10
    order = torch.randperm(len(x))
    shuffled = layer(x[order], order.argsort()[edge_index], batch[order])
    torch.testing.assert_close(shuffled, layer(x, edge_index, batch)[order])


def test_stored_cliques_are_used_while_they_fit_the_edges(db):
    db.insert("nets", random_graphs(12))
    db.execute("CREATE INDEX ON nets USING cliques(max_size: 4)")
    data = Batch.from_data_list(list(GraphDataset(db, "nets", cliques=4)))
    torch.manual_seed(0)
    layer = CliquePH(3, max_size=4)
    listed = layer(data.x, data.edge_index, data.batch)
    fewer = data.edge_index[:, data.edge_index.sum(0) % 3 > 0]
    assert torch.equal(layer(data.x, fewer, data.batch, data), layer(data.x, fewer, data.batch))
    assert CliquePH(3, max_size=5)(data.x, data.edge_index, data.batch, data).shape == listed.shape

    layer.max_cliques = 0
    assert torch.equal(layer(data.x, data.edge_index, data.batch, cliques=data), listed)
    with pytest.raises(hassedb.LimitError, match="max_cliques"):
        layer(data.x, data.edge_index, data.batch)
    data.facets_4[0, 0] = len(data.cliques_3)
    with pytest.raises(hassedb.DataError, match="`facets_4` holds"):
        layer(data.x, data.edge_index, data.batch, cliques=data)


@pytest.mark.parametrize("graph", [nx.empty_graph(0), nx.empty_graph(3), nx.path_graph(4)])
def test_graphs_without_cliques_edges_or_nodes(graph):
    x, edge_index, _ = inputs([graph], dtype=torch.float32)
    layer = CliquePH(4, max_size=4)
    output = layer(x, edge_index)
    output.sum().backward()
    assert output.shape == x.shape and output.isfinite().all()
    assert all(weight.grad.isfinite().all() for weight in layer.parameters())


def test_resetting_draws_every_weight_again():
    layer = CliquePH(4)
    before = copy.deepcopy(layer)
    layer.reset_parameters()
    assert not any(map(torch.equal, layer.parameters(), before.parameters()))


def test_other_precisions_copies_and_nan():
    x, edge_index, batch = inputs(dense_graphs(3), dtype=torch.float32)
    layer = CliquePH(4)
    expected = layer(x, edge_index, batch)
    for other in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert torch.equal(other(x, edge_index, batch), expected)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = layer(x, edge_index, batch)
    mixed.sum().backward()
    assert mixed.isfinite().all()
    assert copy.deepcopy(layer).bfloat16()(x.bfloat16(), edge_index, batch).dtype == torch.bfloat16

    x[0, 0] = torch.nan
    spoiled = layer(x, edge_index, batch)
    assert spoiled[0].isnan().all()
    torch.testing.assert_close(spoiled[5:], expected[5:])


def test_mistakes_are_named():
    x, edge_index, batch = inputs(dense_graphs(2), dtype=torch.float32)
    for arguments, message in [
        ((x[:, :3], edge_index, batch), r"`x` must have the shape \[n, 4\]"),
        ((x, edge_index.t(), batch), r"`edge_index` must have the shape \[2, n\]"),
        ((x, edge_index.float(), batch), "`edge_index` must be a dense tensor of integers"),
        ((x, edge_index + 1, batch), "`edge_index` holds 11"),
        ((x, edge_index - 1, batch), "`edge_index` holds -1"),
        ((x, edge_index, batch[1:]), r"`batch` must have the shape \[11\]"),
        ((x, edge_index, torch.arange(11)), "in different graphs"),
    ]:
        with pytest.raises(hassedb.DataError, match=message):
            CliquePH(4)(*arguments)
    with pytest.raises(hassedb.DataError, match="`max_size` must be from 2"):
        CliquePH(4, max_size=1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a CUDA device")
def test_tensors_stay_on_a_cuda_device():
    def run(device):
        x, edge_index, batch = (tensor.to(device) for tensor in inputs(dense_graphs(4)))
        layer = CliquePH(4, max_size=4).double().to(device)
        output = layer(x.requires_grad_(), edge_index, batch)
        output.square().sum().backward()
        return output, x.grad, layer.pairing(x, edge_index, batch).pairs

    for on_device, expected in zip(run("cuda"), run("cpu"), strict=True):
        assert on_device.is_cuda
        torch.testing.assert_close(on_device.cpu(), expected)


def test_it_tells_apart_regular_graphs_that_message_passing_cannot():
    regular = (nx.random_regular_graph(3, 12, seed=seed) for seed in range(400))
    by_triangles = {False: [], True: []}
    for graph in regular:
        by_triangles[any(nx.triangles(graph).values())].append(graph)
    graphs = [graph for pair in zip(*by_triangles.values(), strict=False) for graph in pair][:40]
    _, edge_index, batch = inputs(graphs)
    classes = torch.arange(40) % 2

    def accuracy(layer):
        convolution, head = GINConv(torch.nn.Linear(1, 8)), torch.nn.Linear(8, 2)
        model = torch.nn.ModuleList(filter(None, [convolution, head, layer]))
        optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
        for _ in range(60):
            x = convolution(torch.ones(len(batch), 1), edge_index).relu()
            scores = head(global_mean_pool(layer(x, edge_index, batch) if layer else x, batch))
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores[:20], classes[:20]).backward()
            optimiser.step()
        return (scores.argmax(1) == classes)[20:].float().mean()

    assert accuracy(None) == 0.5
    assert accuracy(CliquePH(8)) >= 0.9
