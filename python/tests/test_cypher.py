"""Generated queries give the rows that Kuzu gives, wherever the two languages mean the same.

Where they differ, a query is written for each as `<<ours~Kuzu's>>`: Kuzu lets two nodes of a pattern
be one, gives a row for each walk, and needs a greatest length. `CYPHER_GRAPHS=50` is the long form.
"""

import os
import random
import re
from collections import Counter

import networkx as nx
import pytest

kuzu = pytest.importorskip("kuzu")

NODES = 7
QUERIES_PER_GRAPH = 80
FORMS = ["WITH", "OPTIONAL", "UNION", "(x IN", "NOT (", "*", "LIMIT"]


def either(ours, theirs):
    return f"<<{ours}~{theirs}>>"


def spell(query, side):
    return re.sub(r"<<([^~]*)~(.*?)>>(?!>)", rf"\{side}", query)


def random_graph(rng):
    graph = nx.MultiDiGraph()
    for key in range(NODES):
        graph.add_node(key, label=rng.choice("AB"), key=key, k=[0, 1, 2, None][key % 4])
    for number in range(rng.randint(8, 13)):
        ends = rng.randrange(NODES), rng.randrange(NODES)
        graph.add_edge(*ends, label="RS"[number % 2], w=rng.randrange(4))
    return graph


def load_kuzu(graph):
    other = kuzu.Connection(kuzu.Database(buffer_pool_size=1 << 28, max_db_size=1 << 30), 1)
    for label in "AB":
        other.execute(f"CREATE NODE TABLE {label}(key INT64 PRIMARY KEY, k INT64)")
    pairs = ", ".join(f"FROM {source} TO {target}" for source in "AB" for target in "AB")
    for label in "RS":
        other.execute(f"CREATE REL TABLE {label}({pairs}, w INT64)")
    for key, node in graph.nodes(data=True):
        k = "null" if node["k"] is None else node["k"]
        other.execute(f"CREATE (:{node['label']} {{key: {key}, k: {k}}})")
    for source, target, edge in graph.edges(data=True):
        a, b = (f"{graph.nodes[end]['label']} {{key: {end}}}" for end in (source, target))
        other.execute(
            f"MATCH (a:{a}), (b:{b}) CREATE (a)-[:{edge['label']} {{w: {edge['w']}}}]->(b)"
        )
    return other


class Query:
    """Grows clause by clause. `nodes` are never null; `optional` nodes, `edges` and `numbers` may be."""

    def __init__(self, rng):
        self.rng, self.count = rng, 0
        self.nodes, self.optional, self.edges, self.numbers = [self.new("n")], [], [], []
        self.text = f"{either('FROM t g ', '')}MATCH ({self.nodes[0]}{self.label('AB')})"

    def new(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def label(self, labels):
        return self.rng.choice(["", "", f":{self.rng.choice(labels)}"])

    def link(self, inside, arrows=("-{}->", "<-{}-", "-{}-")):
        return self.rng.choice(arrows).format(f"[{inside}]")

    def number(self):
        nodes = [f"{node}.{name}" for node in self.nodes + self.optional for name in ("k", "key")]
        return self.rng.choice(nodes + [f"{edge}.w" for edge in self.edges] + 2 * self.numbers)

    def condition(self, depth=1):
        rng, node = self.rng, self.rng.choice(self.nodes)
        kind = rng.randrange(8 if depth else 6)
        if kind == 0:
            return f"{self.number()} IS {rng.choice(['', 'NOT '])}NULL"
        if kind == 1:
            label = rng.choice("AB")
            return either(f"{node}:{label}", f"label({node}) = '{label}'")
        if kind == 2:
            quantifier = rng.choice(["any", "all", "none"])
            items = ", ".join(f"{other}.key" for other in rng.choices(self.nodes, k=2))
            return (
                f"{quantifier}(x IN [{items}] WHERE x {rng.choice('<=>')} {rng.randrange(NODES)})"
            )
        if kind == 3 and self.edges:
            edge = rng.choice(self.edges)
            return f"{either('type', 'label')}({edge}) = '{rng.choice('RS')}'"
        if kind < 6:
            return f"{self.number()} {rng.choice(['<', '<=', '<>', '=', '>='])} {rng.randrange(4)}"
        joint = rng.choice(["AND", "OR"])
        return f"({self.condition(0)} {joint} NOT ({self.condition(0)}))"

    def pattern_condition(self):
        node, link, label = (
            self.rng.choice(self.nodes),
            self.link(self.label("RS")),
            self.label("AB"),
        )
        theirs = f"EXISTS {{MATCH ({node}){link}(far{label}) WHERE far.key <> {node}.key}}"
        return self.rng.choice(["", "NOT "]) + either(f"({node}){link}({label})", theirs)

    def keep(self):
        return ", ".join(self.nodes + self.optional + self.edges + self.numbers)

    def match(self, optional=False):
        start, end, edge = self.rng.choice(self.nodes), self.new("n"), self.new("e")
        pattern = f"({start}){self.link(edge + self.label('RS'))}({end}{self.label('AB')})"
        (self.optional if optional else self.nodes).append(end)
        self.edges.append(edge)
        tests = [either("true", f"{start}.key <> {end}.key")]
        if self.rng.random() < 0.4:
            tests.append(f"{self.rng.choice([f'{end}.k', f'{edge}.w'])} < 2")
        self.text += f" {'OPTIONAL ' * optional}MATCH {pattern} WHERE {' AND '.join(tests)}"

    def optional_match(self):
        self.match(optional=True)

    def path(self):
        start, least = self.rng.choice(self.nodes), self.rng.randrange(1, 3)
        bounds = self.rng.choice(
            [
                f"*{least}..3",
                either(f"*{least}..$most", f"*{least}..3"),
                either(f"*{least}..", f"*{least}..{NODES + 1}"),
                either("*", f"*1..{NODES}"),
            ]
        )
        self.nodes, self.optional, self.edges, self.numbers = [start], [], [], []
        end = self.rng.choice([start, self.new("n"), self.new("n")])
        link = self.link(self.label("RS") + bounds, ("-{}->", "<-{}-"))
        self.nodes += [end] * (end != start)
        self.text += f" WITH DISTINCT {start} MATCH ({start}){link}({end})"
        self.text += either("", f" WITH DISTINCT {self.keep()}")

    def where(self):
        test = self.pattern_condition() if self.rng.random() < 0.4 else self.condition()
        self.text += f" WITH {self.keep()} WHERE {test}"

    def name(self):
        value, name = f"{self.number()} + {self.number()}", self.new("v")
        self.text += f" WITH {self.keep()}, {value} AS {name}"
        self.numbers.append(name)

    def aggregate(self):
        function = self.rng.choice(["count(", "count(DISTINCT ", "sum(", "min(", "max("])
        return "count(*)" if self.rng.random() < 0.2 else f"{function}{self.number()})"

    def group(self):
        value, name = self.aggregate(), self.new("v")
        self.nodes, self.optional, self.edges = [self.rng.choice(self.nodes)], [], []
        self.numbers = [name]
        self.text += f" WITH {self.nodes[0]}, {value} AS {name}"

    def top(self):
        node = self.rng.choice(self.nodes)
        self.nodes, self.optional, self.edges, self.numbers = [node], [], [], []
        order = f"{node}.key{self.rng.choice(['', ' DESC'])}"
        self.text += f" WITH {node} ORDER BY {order} SKIP {self.rng.randrange(2)} LIMIT 4"

    def finish(self):
        steps = [self.match, self.optional_match, self.path, self.where, self.where]
        for step in self.rng.choices(
            [*steps, self.name, self.group, self.top], k=self.rng.randint(1, 4)
        ):
            step()
        if self.rng.random() < 0.3:
            return f"{self.text} RETURN {self.nodes[0]}.k AS x, {self.aggregate()} AS y"
        distinct = self.rng.choice(["", "", "DISTINCT "])
        return f"{self.text} RETURN {distinct}{self.nodes[-1]}.key AS x, {self.number()} AS y"


def rows(result):
    return Counter(tuple(None if cell is None else int(cell) for cell in row) for row in result)


def answers(db, other, rng):
    """A new query, and the rows of each side.

    Kuzu 0.11 crashes on many unions, and misreads the columns of others. So it runs their parts.
    """
    parts = [Query(rng).finish() for _ in range(rng.choice([1, 1, 1, 2]))]
    union = rng.choice([" UNION ", " UNION ALL "])
    query = spell(union.join(parts), 1)
    expected = sum((rows(other.execute(spell(part, 2))) for part in parts), Counter())
    if " UNION FROM" in query:
        expected = Counter(set(expected))
    return query, rows(db.execute(query, {"most": 3})), expected


@pytest.mark.parametrize("seed", range(int(os.environ.get("CYPHER_GRAPHS", "5"))))
def test_generated_queries_agree_with_kuzu(db, seed):
    rng = random.Random(seed)
    graph = random_graph(rng)
    db.insert("t", graph)
    other = load_kuzu(graph)
    results = [answers(db, other, rng) for _ in range(QUERIES_PER_GRAPH)]
    assert [result for result in results if result[1] != result[2]] == []
    assert sum(bool(found) for _, found, _ in results) > QUERIES_PER_GRAPH // 2
    assert all(any(form in query for query, *_ in results) for form in FORMS)

    ours = """FROM t g MATCH (a), (b) WITH a, b, shortest_path(a, b) AS path WHERE path IS NOT NULL
        RETURN a.key, b.key, size(path) - 1"""
    theirs = "MATCH (a)-[e* SHORTEST 1..9]->(b) WHERE a.key <> b.key RETURN a.key, b.key, length(e)"
    assert rows(db.execute(ours)) == rows(other.execute(theirs))
