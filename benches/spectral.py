"""Spectra, filters and node labels: HasseDB beside SciPy, PyGSP and NetworkX.

    pip install scipy pygsp networkx
    python benches/spectral.py --hasse target/release/hasse --data ../shared/data

Times are processor time on one thread. HasseDB's start from the stored graph, and include making
the Laplacian and the rows. SciPy's start from a finished Laplacian, dense where it needs that.
PyGSP's start from a sparse adjacency matrix. A disagreement ends the run with an error.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from spectral_timing import SPEED_COLUMNS, Hasse, Table, main, speed_row, timed
from topology_graphs import Graph, load, write_edge_list
from topology_peers import array, module

PAIRS = 20
ORDER = 30
SEEDS = 10
PATIENCE_S = 10


def adjacency(graph: Graph) -> Any:
    ends, size = array(graph.edges, "int32").reshape(-1, 2).T, graph.node_count
    half = module("scipy.sparse").csr_matrix(([1.0] * len(graph.edges), ends), shape=(size, size))
    return half + half.T


def laplacian(graph: Graph, kind: str) -> Any:
    return module("scipy.sparse.csgraph").laplacian(adjacency(graph), kind == "normalized").tocsr()


def store(hasse: Hasse, graphs: list[Graph]) -> None:
    write_edge_list(graphs, hasse.scratch / "edges.csv")
    hasse.load(hasse.scratch / "edges.csv", "data")


def difference(ours: Any, theirs: Any, tolerance: float) -> str:
    worst = abs(array(ours).ravel() - array(theirs).ravel()).max()
    if not worst <= tolerance:
        raise SystemExit(f"error: the answers differ by {worst}")
    return f"within {worst:.0e}"


def each(work: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    return [work(item) for item in items]


def spectra(hasse: Hasse) -> Iterator[list[str]]:
    numpy, linalg = module("numpy"), module("scipy.linalg")
    for name in ("NCI1", "DD"):
        store(hasse, load(hasse.data, name))
        matrices = [laplacian(graph, "normalized").toarray() for graph in load(hasse.data, name)]
        query = "FROM data g CALL spectral.eigen(g, k: null, laplacian: 'normalized') RETURN "
        scipy_s, values = timed(
            partial(each, partial(linalg.eigvalsh, check_finite=False), matrices)
        )
        peers: dict[str, float | str] = {"SciPy": scipy_s}
        if name == "NCI1":
            peers["NumPy"] = timed(partial(each, numpy.linalg.eigvalsh, matrices))[0]
        answers = difference(hasse.array(query + "value"), numpy.concatenate(values), 1e-12)
        yield speed_row(
            f"all eigenvalues, {name}", hasse.seconds(query + "sum(value)"), peers, 2, answers
        )

        def first_ten(matrix: Any) -> Any:
            return linalg.eigh(
                matrix, subset_by_index=(0, min(9, len(matrix) - 1)), check_finite=False
            )[0]

        query = query.replace("null", "10")
        scipy_s, values = timed(partial(each, first_ten, matrices))
        answers = difference(hasse.array(query + "value"), numpy.concatenate(values), 1e-10)
        ours = hasse.seconds(query + "sum(size(vector))")
        yield speed_row(
            f"10 eigenpairs of each graph, {name}", ours, {"SciPy": scipy_s}, 2, answers
        )


def operator(matrix: Any, product: Callable[[Any], Any]) -> Any:
    """A product that gives up after a while."""
    deadline = time.process_time() + PATIENCE_S

    def checked(block: Any) -> Any:
        if time.process_time() > deadline:
            raise TimeoutError
        return product(block)

    return module("scipy.sparse.linalg").LinearOperator(
        matrix.shape, checked, matmat=checked, dtype=float
    )


def lanczos(matrix: Any) -> Any:
    top = 2 * matrix.diagonal().max()
    flipped = (top * module("scipy.sparse").identity(matrix.shape[0]) - matrix).tocsr()
    eigsh = module("scipy.sparse.linalg").eigsh
    return (
        top - eigsh(operator(matrix, flipped.dot), PAIRS, which="LA", ncv=3 * PAIRS, tol=1e-10)[0]
    )


def shift_invert(matrix: Any) -> Any:
    linalg, shift = module("scipy.sparse.linalg"), -1e-3
    shifted = (matrix - shift * module("scipy.sparse").identity(matrix.shape[0])).tocsc()
    factors = linalg.splu(
        shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return linalg.eigsh(
        matrix, PAIRS, sigma=shift, OPinv=operator(matrix, factors.solve), tol=1e-8
    )[0]


def lobpcg(matrix: Any) -> Any:
    start = module("numpy").random.default_rng(0).standard_normal((matrix.shape[0], PAIRS + 4))
    jacobi = module("scipy.sparse").diags(1 / matrix.diagonal())
    solve = module("scipy.sparse.linalg").lobpcg
    return solve(
        operator(matrix, matrix.dot), start, M=jacobi, tol=1e-7, maxiter=2000, largest=False
    )[0][:PAIRS]


def largest_component(graph: Graph) -> Graph:
    labels = module("scipy.sparse.csgraph").connected_components(adjacency(graph))[1].tolist()
    largest = statistics.mode(labels)
    kept = [node for node, label in enumerate(labels) if label == largest]
    number = {node: position for position, node in enumerate(kept)}
    edges = [(number[a], number[b]) for a, b in graph.edges if a in number]
    return Graph(len(kept), edges, [1] * len(edges))


def eigenpairs(hasse: Hasse) -> Iterator[list[str]]:
    """The whole of Email-Enron has 1,065 components, so its first eigenvalues are all 0."""
    graph = largest_component(load(hasse.data, "Email-Enron")[0])
    store(hasse, [graph])
    for kind in ("normalized", "combinatorial"):
        query = f"FROM data g CALL spectral.eigen(g, k: {PAIRS}, laplacian: '{kind}') RETURN "
        found, matrix = hasse.array(query + "value, vector"), laplacian(graph, kind)
        values, vectors = found[:, 0], found[:, 1:].T
        peers: dict[str, float | str] = {}
        for name, solve in (
            ("Lanczos", lanczos),
            ("shift-invert", shift_invert),
            ("LOBPCG", lobpcg),
        ):
            try:
                seconds, theirs = timed(partial(solve, matrix))
                peers[name] = (
                    seconds if abs(array(sorted(theirs)) - values).max() < 1e-10 else "missed some"
                )
            except TimeoutError:
                peers[name] = f"over {PATIENCE_S}"
        answers = "residuals " + difference(matrix @ vectors, vectors * values, 1e-8)
        work = f"{PAIRS} eigenpairs, {kind}, Email-Enron's largest component"
        yield speed_row(work, hasse.seconds(query + "sum(size(vector))"), peers, 2, answers)


def pygsp_heat(matrix: Any, signal: Any, method: str) -> Any:
    """exp(-5 L) times a signal, for the normalised Laplacian."""
    pygsp = module("pygsp")
    graph = pygsp.graphs.Graph(matrix, lap_type="normalized")
    if method == "exact":
        graph.compute_fourier_basis()
    else:
        graph.estimate_lmax("bounds")
    return pygsp.filters.Heat(graph, 5 * graph.lmax).filter(signal, method=method, order=ORDER)


def filters(hasse: Hasse) -> Iterator[list[str]]:
    graph = load(hasse.data, "Email-Enron")[0]
    store(hasse, [graph])
    matrix, exponent = adjacency(graph), -5 * laplacian(graph, "normalized")
    for width, value in ((1, "sin(id(n))"), (32, "vector([i IN range(1, 32) | sin(i * id(n))])")):
        hasse.run(f"FROM data g MATCH (n) SET n.x{width} = {value}")
        signal = hasse.array(f"FROM data g UNWIND nodes(g) AS n RETURN n.x{width}").squeeze()
        call = f"spectral.filter(g, 'x{width}', time: 5, order: {ORDER}, laplacian: 'normalized')"
        query = f"FROM data g CALL {call} RETURN "
        pygsp_s, theirs = timed(partial(pygsp_heat, matrix, signal, "chebyshev"))
        scipy_s, exact = timed(
            partial(module("scipy.sparse.linalg").expm_multiply, exponent, signal)
        )
        ours = hasse.array(query + "value")
        answers = difference([ours, ours], [theirs, exact], 1e-11)
        work = f"heat filter of order {ORDER}, signal of width {width}, Email-Enron"
        yield speed_row(
            work,
            hasse.seconds(query + "count(value)"),
            {"PyGSP": pygsp_s, "SciPy": scipy_s},
            2,
            answers,
        )


def agreement(hasse: Hasse) -> Iterator[list[str]]:
    numpy, networkx = module("numpy"), module("networkx")
    graphs = load(hasse.data, "ENZYMES")
    store(hasse, graphs)
    nets = [networkx.empty_graph(graph.node_count) for graph in graphs]
    for net, graph in zip(nets, graphs, strict=True):
        net.add_weighted_edges_from(
            (*edge, w) for edge, w in zip(graph.edges, graph.weights, strict=True)
        )
    theirs = numpy.concatenate(each(networkx.normalized_laplacian_spectrum, nets))
    call = "spectral.eigen(g, k: null, laplacian: 'normalized', weight: 'weight')"
    ours = hasse.array(f"FROM data g CALL {call} RETURN value")
    yield ["weighted normalised spectra, ENZYMES", "NetworkX", difference(ours, theirs, 1e-12)]

    hasse.run("FROM data g MATCH (n) SET n.x = sin(id(n))")
    theirs = [
        pygsp_heat(adjacency(g), numpy.sin(numpy.arange(g.node_count)), "exact") for g in graphs
    ]
    call = "spectral.filter(g, 'x', time: 5, method: 'exact', laplacian: 'normalized')"
    ours = hasse.array(f"FROM data g CALL {call} RETURN value")
    yield [
        "exact heat filter, ENZYMES",
        "PyGSP",
        difference(ours, numpy.concatenate(theirs), 1e-11),
    ]

    hasse.load_cora()
    net = networkx.Graph(hasse.rows("FROM cora g MATCH (a)--(b) RETURN name(a), name(b)"))
    known = dict(hasse.rows("FROM cora g MATCH (n) WHERE n.known RETURN name(n), n.class"))
    networkx.set_node_attributes(net, known, "label")
    theirs = dict(
        zip(net, networkx.node_classification.harmonic_function(net, max_iter=5000), strict=True)
    )
    call = "spectral.label_nodes(g, train: 'known') WHERE class IS NOT NULL"
    ours = hasse.rows(f"FROM cora g CALL {call} RETURN name(node), class")
    equal = sum(theirs[node] == label for node, label in ours)
    yield ["harmonic labels, Cora", "NetworkX", f"{equal} of {len(ours)} reached nodes equal"]


def cora(hasse: Hasse) -> Iterator[list[str]]:
    """The Planetoid split: 140 nodes to train on, 1,000 to test. A node with no class is wrong."""
    hasse.load_cora()
    network = "features: 'words', seed: seed, method:"
    for settings, seeds, published in (
        ("method: 'laplacian'", 1, "68.0"),
        (f"{network} 'gcn'", SEEDS, "81.5"),
        (f"{network} 'gcn', mu: 1", SEEDS, ""),
        (f"{network} 'cheb'", SEEDS, "81.2"),
    ):
        rows = hasse.rows(
            f"FROM cora g UNWIND range(0, {seeds - 1}) AS seed "
            f"CALL spectral.label_nodes(g, train: 'known', {settings}) "
            "WHERE node.split = 'test' AND class = node.class RETURN seed, count(*) / 10.0"
        )
        scores = [float(score) for _, score in rows]
        shown = f"{statistics.mean(scores):.1f} ± {statistics.pstdev(scores):.1f}"
        yield [settings.replace(network, "method:"), shown, published]


if __name__ == "__main__":
    main(
        __doc__,
        {
            "spectra": Table(SPEED_COLUMNS, spectra),
            "eigenpairs": Table(SPEED_COLUMNS, eigenpairs),
            "filters": Table(SPEED_COLUMNS, filters),
            "agreement": Table(("result", "peer", "answers"), agreement),
            "cora": Table(("Cora", "accuracy, %", "published"), cora),
        },
    )
