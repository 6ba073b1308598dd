"""Prepared statements, executemany, and rows as parameters."""

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import hassedb

ADD = "INSERT smiles($smiles) INTO mols SET name = $name"
SOLVENTS = [{"smiles": "C" * size + "O", "name": f"alcohol {size}"} for size in range(1, 6)]


def names(db):
    return db.execute("FROM mols g RETURN g.name").column()


def test_a_prepared_statement_sees_new_data_and_parameters(db):
    count = db.prepare("FROM mols g WHERE node_count(g) > $size RETURN count(*)")
    assert db.executemany(ADD, iter(SOLVENTS)).messages == ["inserted 5 graphs"]
    assert count.execute({"size": 4}).scalar() == 2
    db.prepare(ADD).execute({"smiles": "CCCCCCCC", "name": "octane"})
    assert count.executemany([{"size": 4}, {"size": 6}]).fetchall() == [(3,), (1,)]
    with pytest.raises(hassedb.ParseError, match="one statement, but got 2"):
        db.prepare("RETURN 1; RETURN 2")
    with pytest.raises(hassedb.QueryError, match="only a query"):
        db.executemany("BEGIN", [{}])


def test_executemany_makes_all_changes_or_none(db):
    def failing():
        yield from SOLVENTS
        raise KeyError("the source")

    db.executemany(ADD, pd.DataFrame(SOLVENTS[:1]))
    with db.transaction():
        db.execute(ADD, SOLVENTS[1])
        with pytest.raises(hassedb.DataError, match=r"set 5 of the parameters.*not valid SMILES"):
            db.executemany(ADD, [*SOLVENTS, {"smiles": "C(", "name": "broken"}])
        with pytest.raises(KeyError):
            db.executemany(ADD, failing())
    assert names(db) == ["alcohol 1", "alcohol 2"]


def test_each_run_sees_the_runs_before(db):
    db.execute("CREATE COLLECTION mols")
    db.executemany("INSERT (a) INTO mols SET name = COUNT {FROM mols g}", [{}] * 4)
    changed = db.executemany("FROM mols g SET g.name = g.name * $by", [{"by": 2}, {"by": 5}])
    assert (changed.count, names(db)) == (8, [0, 10, 20, 30])


@pytest.mark.parametrize("kind", [list, pd.DataFrame, pa.Table.from_pylist])
def test_rows_are_unwound(db, kind):
    rows = [{"name": "a", "price": 1.5, "when": None}, {"name": "b", "price": None, "when": None}]
    query = "UNWIND $rows AS row RETURN row.name, row.price, row.absent"
    assert db.execute(query, {"rows": kind(rows)}).fetchall() == [
        ("a", 1.5, None),
        ("b", None, None),
    ]
    assert db.execute("UNWIND $rows AS row RETURN row", {"rows": kind(rows)}).column() == rows


def test_rows_may_hold_graphs_and_a_map_is_stored_as_json(db):
    frame = pd.DataFrame(
        {"notes": [{"by": "me", "at": [1, 2]}]}, index=pd.Index(["p"], name="name")
    )
    frame["graph"] = pd.Series(
        [hassedb.Graph.of(nx.petersen_graph())], index=frame.index, dtype=object
    )
    add = "UNWIND $rows AS r INSERT r.graph INTO nets SET name = r.name, notes = r.notes"
    db.execute(add, {"rows": frame})
    stored = db.execute("FROM nets g RETURN g.name AS name, edge_count(g) AS edges, g.notes")
    assert stored.fetchall() == [("p", 15, '{"by": "me", "at": [1, 2]}')]
    assert db.execute("UNWIND $rows AS r RETURN r.edges", {"rows": stored}).scalar() == 15
