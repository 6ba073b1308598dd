"""GUDHI, Ripser, giotto-ph and igraph, each timed only inside its own calls."""

import importlib
import itertools
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from topology_graphs import Graph

T = TypeVar("T")
Row = list[float]

RESOLUTION = 20
BANDWIDTH = 0.1
DEGREES = (0, 20)
KINDS = ("ordinary", "relative", "extended+", "extended-")


class Clock:
    """Adds up the time of the calls that are made through it."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __call__(self, call: Callable[..., T], *arguments: Any, **named: Any) -> T:
        start = time.perf_counter()
        result = call(*arguments, **named)
        self.seconds += time.perf_counter() - start
        return result


# A peer gives the rows that HasseDB's query does, in any order.
Peer = Callable[[list[Graph], Clock], Iterable[Row]]


def module(name: str) -> Any:
    return importlib.import_module(name)


def array(items: Any, kind: str = "float64") -> Any:
    return module("numpy").ascontiguousarray(items, dtype=kind)


def diagram_rows(number: int, diagrams: Iterable[Iterable[Any]]) -> Iterator[Row]:
    """The rows (graph, dim, birth, death, count) of a list of pairs for each dimension."""
    for dim, pairs in enumerate(diagrams):
        for (birth, death), count in Counter(map(tuple, pairs)).items():
            if birth != death:
                yield [number, dim, birth, math.inf if death > 1e30 else death, count]


def simplex_tree(graph: Graph, filtration: str, clock: Clock) -> Any:
    nodes, edges = graph.values(filtration)
    tree = module("gudhi").SimplexTree()
    clock(tree.insert_batch, array([range(graph.node_count)], "int32"), array(nodes))
    if edges:
        clock(tree.insert_batch, array(list(zip(*graph.edges, strict=True)), "int32"), array(edges))
    return tree


def gudhi_diagrams(
    graph: Graph, filtration: str, flag: bool, clock: Clock, max_dim: int = 2
) -> list[Any]:
    tree = simplex_tree(graph, filtration, clock)
    if flag:
        clock(tree.expansion, max_dim + 1)
    clock(tree.compute_persistence, 2, 0, tree.dimension() <= max_dim)
    return [tree.persistence_intervals_in_dimension(dim) for dim in range(3 if flag else 2)]


def gudhi_persistence(filtration: str, flag: bool) -> Peer:
    def run(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
        for number, graph in enumerate(graphs):
            diagrams = gudhi_diagrams(graph, filtration, flag, clock)
            yield from diagram_rows(number, (pairs.tolist() for pairs in diagrams))

    return run


def gudhi_extended(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
    """A bar's kind stands where its dimension would."""
    for number, graph in enumerate(graphs):
        tree = simplex_tree(graph, "degree", clock)
        clock(tree.extend_filtration)
        parts = clock(tree.extended_persistence, 2, 1e-9)
        rounded = ([(round(birth), round(death)) for _, (birth, death) in part] for part in parts)
        yield from diagram_rows(number, rounded)


def sparse_matrix(graph: Graph, filtration: str) -> tuple[Any, Any, Any]:
    """The upper triangle in order of rows, with the nodes' values on the diagonal."""
    nodes, edges = graph.values(filtration)
    cells = [(node, node, value) for node, value in enumerate(nodes)]
    cells += [(a, b, value) for (a, b), value in zip(graph.edges, edges, strict=True)]
    rows, columns, values = zip(*sorted(cells), strict=True)
    return array(rows, "int32"), array(columns, "int32"), array(values, "float32")


def ripser(filtration: str) -> Peer:
    def run(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
        native = module("pyRipser").doRipsFiltrationDMSparse
        for number, graph in enumerate(graphs):
            matrix = sparse_matrix(graph, filtration)
            result = clock(native, *matrix, graph.node_count, 2, math.inf, 2, False)
            flat = result["births_and_deaths_by_dim"]
            yield from diagram_rows(number, (zip(e[::2], e[1::2], strict=True) for e in flat))

    return run


def giotto(filtration: str, collapse: bool) -> Peer:
    def run(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
        native, numpy = module("gph.modules"), module("numpy")
        for number, graph in enumerate(graphs):
            matrix = sparse_matrix(graph, filtration)
            if collapse:
                edges = clock(native.gph_collapser.flag_complex_collapse_edges_coo, *matrix)
                diagonal = matrix[0] == matrix[1]
                rows, columns, values = (
                    numpy.concatenate([whole[diagonal], array(kept, whole.dtype)])
                    for whole, kept in zip(matrix, edges, strict=True)
                )
                matrix = numpy.minimum(rows, columns), numpy.maximum(rows, columns), values
            shape = (len(matrix[0]), graph.node_count)
            result = clock(native.gph_ripser.rips_dm_sparse, *matrix, *shape, 2, 2, 1e38, 1, False)
            diagrams = result.births_and_deaths_by_dim()
            yield from diagram_rows(number, (array(d).reshape(-1, 2).tolist() for d in diagrams))

    return run


def igraph_cliques(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
    """For each graph that has 5-cliques, their number and the sum of their nodes."""
    for number, graph in enumerate(graphs):
        built = module("igraph").Graph(graph.node_count, graph.edges)
        if cliques := clock(built.cliques, 5, 5):
            yield [number, len(cliques), sum(map(sum, cliques))]


def gudhi_vectors(method: str) -> Peer:
    """Of H0 and H1 by degree. Computing the diagrams is not timed."""

    def run(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
        kinds, numpy = module("gudhi.representations"), module("numpy")
        width = DEGREES[1] - DEGREES[0]
        curve = {"resolution": RESOLUTION, "sample_range": list(DEGREES)}
        transformer = {
            "image": kinds.PersistenceImage(
                BANDWIDTH * width, lambda point: point[1], [RESOLUTION] * 2, [*DEGREES, 0, width]
            ),
            "landscape": kinds.Landscape(3, **curve),
            "silhouette": kinds.Silhouette(lambda point: point[1] - point[0], **curve),
            "betti": kinds.BettiCurve(predefined_grid=numpy.linspace(*DEGREES, RESOLUTION)),
            "entropy": kinds.Entropy(),
        }[method]
        diagrams = [d for graph in graphs for d in gudhi_diagrams(graph, "degree", False, Clock())]
        if method != "betti":
            diagrams = [numpy.minimum(diagram, DEGREES[1]) for diagram in diagrams]
        vectors = clock(transformer.fit_transform, diagrams)
        for number, vector in enumerate(vectors.reshape(len(graphs), -1).tolist()):
            yield [number, *vector]

    return run


def gudhi_distances(metric: str, filtration: str, flag: bool, pairs: int) -> Peer:
    """Between the finite bars of graphs 2i and 2i + 1.

    A flag diagram takes far longer than a distance does, so there it is timed on both sides.
    """

    def run(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
        exact: dict[str, Callable[[Any, Any], float]] = {
            "bottleneck": module("gudhi").bottleneck_distance,
            "hera": lambda a, b: module("gudhi.hera").bottleneck_distance(a, b, 0),
            "wasserstein": module("gudhi.wasserstein").wasserstein_distance,
        }
        dim, building = (1, clock) if flag else (0, Clock())
        whole = (
            gudhi_diagrams(g, filtration, flag, building, dim)[dim] for g in graphs[: 2 * pairs]
        )
        finite = [diagram[diagram[:, 1] < math.inf] for diagram in whole]
        exact[metric](finite[0], finite[1])
        for number in range(0, 2 * pairs, 2):
            yield [number, clock(exact[metric], finite[number], finite[number + 1])]

    return run


def gudhi_all_pairs(count: int) -> Peer:
    """Bottleneck distances of flag H1 by weight. Each diagram is computed once, and timed."""

    def run(graphs: list[Graph], clock: Clock) -> Iterator[Row]:
        whole = (gudhi_diagrams(graph, "weight", True, clock, 1)[1] for graph in graphs[:count])
        finite = [diagram[diagram[:, 1] < math.inf] for diagram in whole]
        for a, b in itertools.combinations(range(count), 2):
            yield [a, b, clock(module("gudhi").bottleneck_distance, finite[a], finite[b])]

    return run
