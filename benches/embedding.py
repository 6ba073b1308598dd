"""Walk embeddings and nearest neighbours: HasseDB beside PecanPy with gensim, and FAISS.

    pip install pecanpy gensim faiss-cpu scikit-learn
    python benches/embedding.py --hasse target/release/hasse --data ../shared/data

Times are processor time on one thread. PecanPy's exclude reading the graph and compiling its code.
Nearest neighbours are sought one query at a time by both. Our time there is the mean of all
but the first query, which reads the vectors, and the last, which ends the process.

Accuracy is the mean and deviation over 10 stratified folds. Vectors are learned from all the
graphs, without their classes. An SVM with an RBF kernel then classifies them; its C and its width
are chosen by 3 folds within each training set.
"""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from spectral_timing import SPEED_COLUMNS, Hasse, Table, main, speed_row, timed
from topology_peers import module

PUBLISHED = {"MUTAG": "87.9", "IMDB-BINARY": "74.5", "DD": "71.5", "ENZYMES": "35.8"}
EMBEDDINGS = {
    "learned walks": "embed.graph(g, model: 'walks')",
    "sampled walks": "walks.distribution(g, length: 7, samples: 20000)",
    "pooled": "embed.pooled(g, model: 'nodes', pool: 'sum')",
    "virtual node": "embed.virtual_node(g, model: 'nodes')",
    "heat trace": "spectral.signature(g, times: 32)",
}
VECTORS, WIDTH, QUERIES, NEAREST = 1_000_000, 128, 200, 10


def folds(count: int) -> Any:
    return module("sklearn.model_selection").StratifiedKFold(count, shuffle=True, random_state=0)


def accuracy(classifier: Any, vectors: Any, classes: Any) -> str:
    scores = module("sklearn.model_selection").cross_val_score(
        classifier, vectors, classes, cv=folds(10)
    )
    return f"{100 * scores.mean():.1f} ± {100 * scores.std():.1f}"


def svm_accuracy(vectors: Any, classes: Any) -> str:
    numpy = module("numpy")
    squares = module("sklearn.metrics").euclidean_distances(vectors, squared=True)
    choices = [
        (numpy.exp(-g * squares / squares.mean()), c) for g in (0.3, 3) for c in (1, 10, 100)
    ]

    def score(choice: tuple[Any, int], train: Any, test: Any) -> float:
        kernel, svm = choice[0], module("sklearn.svm").SVC(C=choice[1], kernel="precomputed")
        svm.fit(kernel[numpy.ix_(train, train)], classes[train])
        return float(svm.score(kernel[numpy.ix_(test, train)], classes[test]))

    scores = []
    for train, test in folds(10).split(vectors, classes):
        inner = list(folds(3).split(train, classes[train]))
        totals = [sum(score(choice, train[a], train[b]) for a, b in inner) for choice in choices]
        scores.append(100 * score(choices[numpy.argmax(totals)], train, test))
    return f"{numpy.mean(scores):.1f} ± {numpy.std(scores):.1f}"


def classification(hasse: Hasse) -> Iterator[list[str]]:
    for name, published in PUBLISHED.items():
        hasse.load(hasse.data / f"tu/{name}.zip", "data")
        hasse.run(
            "CALL learn.walk_embedding('data', 'walks'); CALL learn.node_embedding('data', 'nodes')"
        )
        tables = (
            hasse.array(f"FROM data g RETURN g.class, {call}") for call in EMBEDDINGS.values()
        )
        yield [name, published, *(svm_accuracy(table[:, 1:], table[:, 0]) for table in tables)]
        hasse.run("DROP MODEL walks; DROP MODEL nodes")


def colour_counts(hasse: Hasse) -> Iterator[list[str]]:
    """The vectors are scaled to length 1, as the Weisfeiler-Leman kernel usually is."""
    for name in (*PUBLISHED, "PROTEINS", "NCI1"):
        hasse.load(hasse.data / f"tu/{name}.zip", "data")
        table = hasse.array("FROM data g RETURN g.class, embed.wl(g)")
        vectors = module("sklearn.preprocessing").normalize(table[:, 1:])
        yield [name, svm_accuracy(vectors, table[:, 0])]


def pecanpy(mode: str, edges: str, p: float, q: float) -> tuple[float, Any, list[str]]:
    graph = getattr(module("pecanpy.pecanpy"), mode)(p=p, q=q, workers=1, random_state=0)
    graph.read_edg(edges, weighted=False, directed=False)
    graph.simulate_walks(1, 2)
    # It compiles some of its code again on every call.
    start = time.process_time()
    graph.simulate_walks(1, 2)
    compiling = time.process_time() - start
    seconds, vectors = timed(graph.embed)
    return seconds - compiling, vectors, graph.nodes


def node2vec(hasse: Hasse) -> Iterator[list[str]]:
    """128 dimensions, 10 walks of 80 steps, window 10, 5 negatives: the defaults of both."""
    hasse.load_cora()
    edges = hasse.scratch / "cora.edg"
    pairs = hasse.rows("FROM cora g MATCH (a)--(b) WHERE id(a) < id(b) RETURN id(a), id(b)")
    edges.write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    classes = [row[0] for row in hasse.rows("FROM cora g UNWIND nodes(g) AS n RETURN n.class")]
    linear = module("sklearn.linear_model").LogisticRegression(max_iter=1000)
    for mode, p, q in (("FirstOrderUnweighted", 1, 1), ("PreComp", 0.5, 2)):
        query = f"FROM cora g CALL walks.node2vec(g, p: {p}, q: {q}) RETURN "
        seconds, vectors, nodes = pecanpy(mode, str(edges), p, q)
        theirs = accuracy(linear, vectors[module("numpy").argsort(list(map(int, nodes)))], classes)
        answers = (
            f"classes {accuracy(linear, hasse.array(query + 'vector'), classes)}%; theirs {theirs}%"
        )
        ours = hasse.seconds(query + "count(vector)")
        yield speed_row(
            f"node2vec, p {p}, q {q}, Cora", ours, {f"PecanPy {mode}": seconds}, 2, answers
        )


def neighbours(hasse: Hasse) -> Iterator[list[str]]:
    """Uniform noise: of 24 bits, as FAISS holds it, and of more, which overflows our cache."""
    (hasse.scratch / "points.g6").write_text("@\n" * VECTORS)
    hasse.load(hasse.scratch / "points.g6", "points")
    noise = f"abs(sin(id(g) * {WIDTH} + i) * 43758.5453) % 1"
    for precision, number, metrics in (
        ("single", f"floor({noise} * {2**24}) / {2.0**24}", ("euclidean", "cosine")),
        ("double", noise, ("euclidean",)),
    ):
        hasse.run(f"CREATE FEATURE v ON points g AS vector([i IN range(1, {WIDTH}) | {number}])")
        vectors = hasse.array("FROM points g RETURN g.v").astype("float32")
        for metric in metrics:
            work = f"{NEAREST} nearest of {VECTORS:,} x {WIDTH}, {precision} precision, {metric}"
            yield search(hasse, work, vectors, metric)
        hasse.run("DROP FEATURE v ON points")


def search(hasse: Hasse, work: str, vectors: Any, metric: str) -> list[str]:
    numpy, faiss = module("numpy"), module("faiss")
    queries = numpy.random.default_rng(0).random((QUERIES, WIDTH), dtype="float32")
    index = faiss.IndexFlatIP(WIDTH) if metric == "cosine" else faiss.IndexFlatL2(WIDTH)
    index.add(module("sklearn.preprocessing").normalize(vectors) if metric == "cosine" else vectors)
    seconds, theirs = timed(partial(search_each, index, queries))

    statements = [
        "FROM points g RETURN id(g) "
        f"ORDER BY distance(g.v, {query.tolist()}, metric: '{metric}') LIMIT {NEAREST};"
        for query in queries
    ]
    (first, *later, _), rows = hasse.seconds_after_each(statements)
    ours = (later[-1] - first) / len(later)
    found = numpy.reshape([int(row) for row in rows if row.isdigit()], (QUERIES, NEAREST))
    answers = f"{100 * (found == theirs).mean():.1f}% of ranks equal; our first took {first:.2g} s"
    return speed_row(work, ours, {"FAISS flat": seconds / QUERIES}, 1, answers)


def search_each(index: Any, queries: Any) -> list[Any]:
    return [index.search(query[None], NEAREST)[1][0] for query in queries]


if __name__ == "__main__":
    main(
        __doc__,
        {
            "node2vec": Table(SPEED_COLUMNS, node2vec),
            "neighbours": Table(SPEED_COLUMNS, neighbours),
            "classification": Table(("data", "published", *EMBEDDINGS), classification),
            "wl": Table(("data", "embed.wl"), colour_counts),
        },
    )
