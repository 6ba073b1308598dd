"""The collections, their query sets and answers, and the same graphs in the peers' formats."""

import csv
import gzip
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path


@dataclass
class Graph:
    """An undirected graph whose node labels are numbered from 0."""

    labels: list[int] = field(default_factory=list)
    edges: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    """How many graphs contain a query (or how many embeddings it has), and their ids' sum."""

    count: int
    id_sum: int | None = None

    def agrees_with(self, other: "Answer") -> bool:
        """Compare the sums only where both sides give one."""
        sums_agree = None in (self.id_sum, other.id_sum) or self.id_sum == other.id_sum
        return self.count == other.count and sums_agree


@dataclass
class Collection:
    """A file of data graphs, and a scratch folder for what is derived from it."""

    name: str
    path: Path
    scratch: Path
    label_ids: dict[str, int] = field(default_factory=dict)

    @cached_property
    def graphs(self) -> list[Graph]:
        return read_gspan(self.path, self.label_ids)

    @cached_property
    def gfu(self) -> Path:
        return write_gfu(self.graphs, self.scratch / "data.gfu")

    @cached_property
    def gspan(self) -> Path:
        return write_gspan(self.graphs, self.scratch / "data.gspan")


@dataclass
class QuerySet:
    """Queries over one collection, with the answers that every engine should give."""

    name: str
    path: Path
    collection: Collection

    @property
    def counts_embeddings(self) -> bool:
        return self.name == "hprd"

    @cached_property
    def graphs(self) -> list[Graph]:
        # The data is read first, so that its labels are numbered without gaps.
        _ = self.collection.graphs
        return read_gspan(self.path, self.collection.label_ids)

    @cached_property
    def answers(self) -> list[Answer]:
        with self.path.with_suffix(".answers.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))

        if self.counts_embeddings:
            return [Answer(int(row["embeddings"])) for row in rows]
        return [Answer(int(row["hits"]), int(row["id_sum"])) for row in rows]


def read_gspan(path: Path, label_ids: dict[str, int]) -> list[Graph]:
    """Read gSpan text without edge labels, adding new node labels to `label_ids`."""
    graphs: list[Graph] = []
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        for line in file:
            match line.split():
                case ["e", source, target]:
                    graphs[-1].edges.append((int(source), int(target)))
                case ["v", _, label]:
                    graphs[-1].labels.append(label_ids.setdefault(label, len(label_ids)))
                case ["t", *_]:
                    graphs.append(Graph())
                case _:
                    raise ValueError(f"{path}: cannot read the line {line!r}")
    return graphs


def write_gfu(graphs: Iterable[Graph], path: Path) -> Path:
    """Write the format of VEQ, RI and GRAPES."""
    with path.open("w") as file:
        for position, graph in enumerate(graphs):
            file.write(f"#{position}\n{len(graph.labels)}\n")
            file.write("".join(f"{label}\n" for label in graph.labels))
            file.write(f"{len(graph.edges)}\n")
            file.write("".join(f"{source} {target}\n" for source, target in graph.edges))
    return path


def write_gspan(graphs: Iterable[Graph], path: Path) -> Path:
    """Write CFQL's dialect of gSpan text, in which every edge has the label 0."""
    with path.open("w") as file:
        for position, graph in enumerate(graphs):
            file.write(f"t # {position}\n")
            file.write("".join(f"v {node} {label}\n" for node, label in enumerate(graph.labels)))
            file.write("".join(f"e {source} {target} 0\n" for source, target in graph.edges))
    return path
