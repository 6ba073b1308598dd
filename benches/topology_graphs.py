"""The collections of the topology benchmark, as simple graphs with seeded edge weights."""

import gzip
import random
import zipfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

# Whole numbers below this are exact in the single precision that Ripser computes in.
WEIGHTS = 1 << 20

Edge = tuple[int, int]


@dataclass
class Graph:
    """Nodes count from 0; the edges are sorted, each with its smaller end first."""

    node_count: int
    edges: list[Edge]
    weights: list[int]

    @cached_property
    def degrees(self) -> list[int]:
        degrees = [0] * self.node_count
        for a, b in self.edges:
            degrees[a] += 1
            degrees[b] += 1
        return degrees

    def values(self, filtration: str) -> tuple[list[int], list[int]]:
        """When each node and each edge enters, by 'degree' or by 'weight'."""
        if filtration == "degree":
            return self.degrees, [max(self.degrees[a], self.degrees[b]) for a, b in self.edges]
        first = min(self.weights, default=0)
        nodes = [WEIGHTS if degree else first for degree in self.degrees]
        for (a, b), weight in zip(self.edges, self.weights, strict=True):
            nodes[a], nodes[b] = min(nodes[a], weight), min(nodes[b], weight)
        return nodes, self.weights


@cache
def load(data: Path, name: str) -> list[Graph]:
    archive = data / "tu" / f"{name}.zip"
    shapes = read_tu(archive) if archive.exists() else [read_snap(data / f"graphs/{name}.txt.gz")]
    generator = random.Random(0)
    graphs = []
    for node_count, listed in shapes:
        edges = sorted({(min(a, b), max(a, b)) for a, b in listed if a != b})
        graphs.append(Graph(node_count, edges, [generator.randrange(1, WEIGHTS) for _ in edges]))
    return graphs


def read_tu(path: Path) -> list[tuple[int, list[Edge]]]:
    with zipfile.ZipFile(path) as archive:
        ends, owners = (
            list(map(int, archive.read(member).replace(b",", b" ").split()))
            for suffix in ("_A.txt", "_graph_indicator.txt")
            for member in archive.namelist()
            if member.endswith(suffix)
        )
    sizes, positions = [0] * max(owners), []
    for owner in owners:
        positions.append(sizes[owner - 1])
        sizes[owner - 1] += 1
    edges: list[list[Edge]] = [[] for _ in sizes]
    for a, b in zip(ends[::2], ends[1::2], strict=True):
        edges[owners[a - 1] - 1].append((positions[a - 1], positions[b - 1]))
    return list(zip(sizes, edges, strict=True))


def read_snap(path: Path) -> tuple[int, list[Edge]]:
    with gzip.open(path, "rt") as lines:
        rows = [line.split() for line in lines if not line.startswith("#")]
    edges = [(int(a), int(b)) for a, b in rows]
    return 1 + max(map(max, edges)), edges


def write_edge_list(graphs: list[Graph], path: Path) -> None:
    """Every node has a row of its own first, so that the nodes keep their order."""
    with path.open("w") as file:
        file.write("graph,source,target,weight\n")
        for number, graph in enumerate(graphs):
            file.writelines(f"{number},{node},,\n" for node in range(graph.node_count))
            weighted = zip(graph.edges, graph.weights, strict=True)
            file.writelines(f"{number},{a},{b},{weight}\n" for (a, b), weight in weighted)
