"""Every statement, reader, writer and procedure, through the shell, Rust and Python, at three sizes.

    cargo build --release --bin hasse --examples && pip install .
    python benches/interfaces.py --hasse target/release/hasse --folder scratch

Each interface runs the same statements once, in order, on one thread and a new database of
generated molecule-like graphs. The shell prints rows to a file, and the others collect them.
`few` is a hundredth of the graphs, and `net` one graph with as many nodes as there are graphs.

The table has the shell's milliseconds at each size; then those of a whole process for each
statement; then Rust's and Python's as multiples of the shell's.
Bold marks a broken bound: 50 ms at the smallest size, or 15 times as long for ten times the data.
"""

import argparse
import contextlib
import importlib
import os
import random
import re
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from containment import executable
from scale import molecules

TINY_MS = 50
GROWTH = 15
# Below this many milliseconds, growth is noise.
NOISE_MS = 30

FORMATS = ("txt", "txt.gz", "graphml", "json", "gfu", "gin", "s6", "zip", "edges", "smi", "csv")
LINKS = ("C", "CC", "CN", "CO", "C(=O)N", "C(F)", "c1ccc(cc1)", "c1ccc(o1)", "C1CCN(CC1)", "C(C)S")
ROW_FORMATS = ("csv", "json", "parquet")


def each(collection: str, call: str, column: str) -> str:
    return f"FROM {collection} g CALL {call} YIELD {column} AS it RETURN count(it)"


def statements(count: int) -> dict[str, str]:
    """By name, in the order in which they run."""
    ring = "(a)--(b)--(c)--(d)--(e)--(a)"
    query = "(:O)-[:double]-(:C)-[:single]-(:N)-[:single]-(:C)-[:single]-(:C)-[:single]-(:S)"
    work = {
        "import": "IMPORT '../graphs.txt' INTO mols",
        "import one graph": "IMPORT '../net.edges' INTO net",
        "import molecules": "IMPORT '../mols.smi' INTO drugs",
        "insert from a query": f"FROM mols g WHERE id(g) < {max(count // 100, 20)} INSERT g INTO few",
        "insert one": "INSERT (:C)-[:single]-(:O) INTO mols SET name = 'one'",
        "set": "FROM mols g SET g.size = edge_count(g), g.class = id(g) % 2",
        "set on few": "FROM few g UNWIND nodes(g) AS n SET g.class = id(g) % 2, n.degree = degree(n)",
        "set on nodes": "FROM net g UNWIND nodes(g) AS n SET n.x = id(n) % 7, n.class = CASE WHEN id(n) < 20 THEN id(n) % 2 END",
        "set one": "FROM mols g WHERE id(g) = 5 SET g.size = 0",
        "filter": "FROM mols g WHERE g.size > 30 AND g.name STARTS WITH 'mol-1' RETURN id(g)",
        "regular expression": "FROM mols g WHERE g.name =~ '.*7.?7' RETURN count(*)",
        "rows": "FROM mols g RETURN id(g), g.name, g.size",
        "graphs as rows": "FROM mols g RETURN g",
        "sort": "FROM mols g RETURN g.name ORDER BY g.size DESC, g.name",
        "group": "FROM mols g UNWIND nodes(g) AS n RETURN label(n), avg(degree(n)), count(DISTINCT g)",
        "hash join": "FROM few f, mols g WHERE f.name = g.name RETURN count(*)",
        "contains": f"FROM mols g WHERE g CONTAINS {ring} RETURN id(g)",
        "contains induced": "FROM mols g WHERE g CONTAINS INDUCED (:N)--(:C)--(:C)--(:O) RETURN id(g)",
        "contains a walk": "FROM mols g WHERE g CONTAINS (:S)-[*2..4]-(:F) RETURN id(g)",
        "containment join": "FROM few q, mols g WHERE id(q) < 20 AND g CONTAINS q RETURN id(q), count(*)",
        "supergraph search": "FROM few h, mols p WHERE id(h) < 20 AND h CONTAINS p RETURN count(*)",
        "match": "FROM mols g MATCH (a:N)-[e]-(b:C) RETURN id(g), id(a), label(e)",
        "match in one graph": f"FROM net g MATCH UNIQUE {ring} RETURN count(*)",
        "count_embeddings": "FROM mols g RETURN sum(count_embeddings((:C)--(:C)--(:C), g))",
        "canonical": "FROM mols g RETURN count(DISTINCT canonical(g))",
        "neighborhood": "FROM net g UNWIND nodes(g) AS n RETURN max(edge_count(neighborhood(n, 1)))",
        "smarts": "FROM drugs g WHERE g CONTAINS smarts('[CX3](=O)[N,O;!H0]') RETURN g.smiles",
        "canonical molecules": "FROM drugs g RETURN count(DISTINCT canonical(g))",
        "tanimoto": "FROM drugs g RETURN g.name ORDER BY tanimoto(g, smiles('CCOC(=O)CN')) DESC LIMIT 5",
        "create fingerprint index": "CREATE INDEX ON drugs USING fingerprint",
        "tanimoto by index": "FROM drugs g RETURN g.name ORDER BY tanimoto(g, smiles('CCOC(=O)CO')) DESC LIMIT 5",
        "create property index": "CREATE INDEX ON mols USING property(name: 'name')",
        "look-up by index": "FROM mols g WHERE g.name = 'mol-77' RETURN g.size",
        "look-up of keys": "UNWIND range(1, 90) AS n FROM mols g WHERE g.name = 'mol-' || n RETURN g.size",
        "isomorphic": f"FROM mols g WHERE isomorphic(g, {query}) RETURN id(g)",
        "edit distance within 2": f"FROM mols g WHERE edit_distance(g, {query}) <= 2 RETURN id(g)",
        "nearest by edit distance": f"FROM mols g RETURN id(g) ORDER BY edit_distance(g, {query}) LIMIT 3",
        "missing edges": f"FROM mols g WHERE missing_edges({query}, g) <= 1 RETURN id(g)",
        "descriptors": "FROM drugs g RETURN avg(mol_weight(g)), avg(logp(g)), avg(tpsa(g)), max(formula(g))",
        "scaffolds": "FROM drugs g RETURN count(DISTINCT canonical(scaffold(parent(g))))",
        "inchi_key": f"FROM drugs g WHERE id(g) < {count // 10} RETURN inchi_key(g)",
        "with": "FROM mols g WITH g.size AS size, count(*) AS graphs WHERE graphs > 1 RETURN max(size)",
        "optional match": "FROM mols g OPTIONAL MATCH (a:S)--(b:O) RETURN count(*), count(a)",
        "union": "FROM mols g RETURN g.name AS name UNION FROM drugs g RETURN g.name AS name",
        "sample": "FROM mols g RETURN id(g) ORDER BY random(1) LIMIT 10",
        "anchored match": "FROM net g MATCH (a)--(b)--(c) WHERE name(a) = '50' RETURN count(*)",
        "unbounded path": "FROM net g MATCH (a)-[*]-(b) WHERE id(a) = 0 RETURN count(*)",
        "shortest_path": "FROM net g RETURN size(shortest_path(nodes(g)[0], nodes(g)[-1]))",
        "set points": "FROM few g UNWIND nodes(g) AS n SET n.at = vector([random(1), random(2), random(3)])",
        "create diagrams": "CREATE FEATURE diagram ON few g AS topology.diagram(g)",
        "distances of diagrams": "FROM few a, few b WHERE id(a) < 20 RETURN max(topology.distance(a.diagram, b.diagram))",
        "create feature": "CREATE FEATURE shape ON mols g AS topology.features(g, max_size: 3)",
        "create feature on few": "CREATE FEATURE shape ON few LIKE mols.shape",
        "insert with a feature": "INSERT (:C)-[:single]-(:N) INTO mols SET name = 'two'",
        "nearest": "FROM mols g RETURN id(g) ORDER BY distance(g.shape, {FROM few h RETURN h.shape LIMIT 1}) LIMIT 5",
        "create index": "CREATE INDEX ON mols USING cliques",
        "create node index": "CREATE INDEX ON net USING node_embedding",
        "drop index": "DROP INDEX ON mols USING cliques",
        "export npy": "EXPORT (FROM mols g RETURN g.shape) TO 'shapes.npy'",
        "drop feature": "DROP FEATURE shape ON mols",
    }
    for ending in ROW_FORMATS:
        rows = "(FROM mols g RETURN g.name AS name, g.size / 2 AS half)"
        work[f"export rows to {ending}"] = f"EXPORT {rows} TO 'rows.{ending}'"
        work[f"join rows from {ending}"] = (
            f"IMPORT 'rows.{ending}' INTO mols GRAPHS WITH (key: 'name')"
        )
    for ending in (*FORMATS, "sdf"):
        source = "drugs" if ending in ("smi", "csv") else "mols"
        chosen = (
            f"(FROM drugs g WHERE id(g) < {count // 10} RETURN g)" if ending == "sdf" else source
        )
        option = " WITH (format: 'tu')" if ending == "zip" else ""
        work[f"export {ending}"] = f"EXPORT {chosen} TO 'out.{ending}'{option}"
        work[f"import {ending}"] = f"IMPORT 'out.{ending}' INTO `{ending}`"
    work["export svg"] = "EXPORT (FROM drugs g RETURN g LIMIT 12) TO 'out.svg'"

    calls = [
        ("mols", "graph.components(g)", "component"),
        ("mols", "graph.matches((:N)--(:C)--(:O), g)", "nodes"),
        ("mols", "embed.wl(g)", "vector"),
        ("few", f"graph.common_subgraph(g, {query})", "edges"),
        ("few", f"graph.edits(g, {query})", "edit"),
        ("few", "topology.persistence(g, filtration: 'rips', points: 'at')", "birth_simplex"),
        ("net", "graph.components(g, strong: true)", "component"),
        ("net", "graph.motifs(g, size: 5)", "count"),
        ("net", "graph.orbits(g)", "vector"),
        ("mols", "topology.cliques(g, size: 2)", "nodes"),
        ("mols", "topology.facets(g, size: 2)", "facets"),
        ("mols", "topology.clique_counts(g)", "cliques"),
        ("mols", "topology.clique_graph(g, size: 2)", "graph"),
        ("mols", "topology.persistence(g, complex: 'flag')", "birth"),
        ("mols", "topology.extended(g)", "birth"),
        ("mols", "topology.cycles(g)", "simplices"),
        ("mols", "topology.signature(g)", "signature"),
        ("mols", "topology.distance(g, other: (a)--(b)--(c))", "distance"),
        ("mols", "spectral.eigenvalues(g)", "vector"),
        ("mols", "spectral.laplacian(g)", "value"),
        ("mols", "walks.anonymous(g)", "probability"),
        ("mols", "walks.distribution(g)", "vector"),
        ("few", "spectral.eigen(g, k: 3)", "vector"),
        ("few", "spectral.signature(g)", "vector"),
        ("few", "spectral.cluster(g)", "cluster"),
        ("few", "spectral.fourier(g, signal: 'degree')", "coefficient"),
        ("few", "spectral.inverse_fourier(g, coefficients: [1, 2])", "value"),
        ("few", "walks.node2vec(g, dimensions: 16, length: 10, walks: 2)", "vector"),
        ("net", "topology.persistence(g, complex: 'flag')", "birth"),
        ("net", "topology.extended(g)", "birth"),
        ("net", "topology.features(g)", "vector"),
        ("net", "spectral.filter(g, signal: 'x')", "value"),
        ("net", "spectral.smooth(g, signal: 'x')", "value"),
        ("net", "spectral.smoothness(g, signal: 'x')", "value"),
        ("net", "spectral.label_nodes(g)", "class"),
        ("net", "walks.random(g, length: 10)", "nodes"),
    ]
    work |= {
        f"{call.partition('(')[0]} on {on}": each(on, call, column) for on, call, column in calls
    }

    network = "width: 16, depth: 2, epochs: 2"
    trainings = [
        "mine.frequent('mols', support: 0.2)",
        "mine.discriminative('few', max_edges: 4)",
        "learn.folds('mols')",
        "spectral.fit_filter('net', signal: 'x', target: 'x')",
        "learn.anomalies('few', features: 'shape')",
        "learn.cross_validate('few', model: 'linear', features: 'shape', folds: 2, epochs: 2)",
        f"learn.classifier('few', name: 'gin', model: 'gin', topology: 'cliqueph', {network})",
        "learn.node_embedding('few', name: 'nodes', dimensions: 16)",
        "learn.walk_embedding('few', name: 'walks', dimensions: 16, samples: 100, length: 4, epochs: 1)",
        "learn.order_embedding('few', name: 'match', kind: 'neuromatch', steps: 1, width: 8, depth: 2)",
        "learn.near_matches('few', (:C)--(:N)--(:O), model: 'match')",
    ]
    work |= {call.partition("(")[0]: f"CALL {call}" for call in trainings}
    uses = [
        ("learn.predict(g, model: 'gin')", "class"),
        ("embed.classifier(g, model: 'gin')", "vector"),
        ("embed.pooled(g, model: 'nodes')", "vector"),
        ("embed.nodes(g, model: 'nodes')", "vector"),
        ("embed.virtual_node(g, model: 'nodes')", "vector"),
        ("embed.graph(g, model: 'walks')", "vector"),
        ("embed.order(g, model: 'match')", "vector"),
        ("learn.match_score((:C)--(:N), g, model: 'match')", "violation"),
        ("learn.alignment((:C)--(:N), g, model: 'match')", "violation"),
    ]
    work |= {call.partition("(")[0]: each("few", call, column) for call, column in uses}
    return work | {
        "describe": "DESCRIBE mols",
        "delete one": "FROM mols g WHERE id(g) = 3 DELETE g",
        "delete a third": "FROM mols g WHERE id(g) % 3 = 1 DELETE g",
        "drop collections": "; ".join(f"DROP COLLECTION `{it}`" for it in (*FORMATS, "sdf")),
        "backup": "BACKUP TO 'copy'",
        "compact": "COMPACT",
        "check": "CHECK",
    }


def through_shell(program: Path, texts: list[str]) -> list[float]:
    command = [str(program), "db", "--threads", "1", "--timer"]
    with open("rows", "w") as rows:
        done = subprocess.run(
            command, input=";\n".join(texts), text=True, stdout=rows, stderr=subprocess.PIPE
        )
    if done.returncode:
        raise SystemExit(done.stderr[-2000:])
    times = iter(map(float, re.findall(r"(?m)^time: (\S+) ms$", done.stderr)))
    return [sum(next(times) for _ in text.split("; ")) for text in texts]


def through_new_processes(program: Path, texts: list[str]) -> list[float]:
    times = []
    for text in texts:
        start = time.perf_counter()
        command = [str(program), "db", "--threads", "1", "-c", text]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        times.append(1000 * (time.perf_counter() - start))
    return times


def through_rust(program: Path, texts: list[str]) -> list[float]:
    command = [str(program.parent / "examples/timer"), "db", "1"]
    return list(
        map(float, subprocess.check_output(command, input="\n".join(texts), text=True).split())
    )


def through_python(_: Path, texts: list[str], read: Callable[[object], object] = id) -> list[float]:
    times = []
    with (
        importlib.import_module("hassedb").connect("db", threads=1) as db,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        for text in texts:
            start = time.perf_counter()
            read(db.execute(text))
            times.append(1000 * (time.perf_counter() - start))
    return times


INTERFACES: dict[str, Callable[[Path, list[str]], list[float]]] = {
    "shell": through_shell,
    "new process": through_new_processes,
    "Rust": through_rust,
    "Python": through_python,
}


def prepare(program: Path, folder: Path, count: int) -> Path:
    """A folder with the input files for one size."""
    inputs, rng = folder / f"interfaces-{count}", random.Random(count)
    if not (inputs / "mols.smi").exists():
        inputs.mkdir(parents=True, exist_ok=True)
        os.link(molecules(program, folder, count), inputs / "graphs.txt")
        near = (
            (node, rng.randint(max(0, node - 30), node - 1))
            for node in range(1, count)
            for _ in range(3)
        )
        (inputs / "net.edges").write_text("".join(f"{a} {b}\n" for a, b in near))
        chains = ("".join(rng.choices(LINKS, k=rng.randint(3, 10))) for _ in range(count))
        (inputs / "mols.smi").write_text("".join(f"C{it}C m{at}\n" for at, it in enumerate(chains)))
    return inputs


def measure(program: Path, inputs: Path, count: int, interface: str) -> dict[str, float]:
    work, scratch = statements(count), inputs / "run"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    with contextlib.chdir(scratch):
        times = INTERFACES[interface](program, list(work.values()))
    shutil.rmtree(scratch)
    return dict(zip(work, times, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hasse", type=executable, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs=3, default=[100, 10_000, 100_000])
    parser.add_argument(
        "--beside", nargs="*", choices=["Rust", "Python"], default=["Rust", "Python"]
    )
    given = parser.parse_args()
    program, folder = given.hasse, given.folder.absolute()
    runs = {
        interface: [
            measure(program, prepare(program, folder, it), it, interface) for it in given.sizes
        ]
        for interface in ["shell", "new process", *given.beside]
    }

    heads = ["work", *(f"{size:,}" for size in given.sizes), "new process", *given.beside]
    print("|", " | ".join(heads), "|")
    print("|---" * len(heads) + "|")
    for name in runs["shell"][0]:
        tiny, usual, large = (run[name] for run in runs["shell"])
        broken = [tiny > TINY_MS, False, large > max(GROWTH * usual, NOISE_MS)]
        cells = [f"{ms:,.{0 if ms >= 10 else 2}f}" for ms in (tiny, usual, large)]
        cells = [f"**{cell}**" if bold else cell for cell, bold in zip(cells, broken, strict=True)]
        cells.append(" / ".join(f"{run[name]:,.0f}" for run in runs["new process"]))
        cells += [
            " / ".join(
                f"{own[name] / shell[name]:.1f}"
                for own, shell in zip(runs[it], runs["shell"], strict=True)
            )
            for it in given.beside
        ]
        print("|", " | ".join([name, *cells]), "|")


if __name__ == "__main__":
    main()
