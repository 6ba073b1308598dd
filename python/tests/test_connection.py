import datetime
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest
from networkx.algorithms.isomorphism import GraphMatcher

import hassedb
from conftest import random_graphs
from hassedb.sklearn import GraphFeatures


def test_containment_agrees_with_networkx(db):
    graphs = random_graphs(80)
    assert db.insert("nets", graphs) == range(80)
    for pattern in (nx.cycle_graph(5), nx.star_graph(4), nx.complete_graph(4)):
        found = db.execute("FROM nets g WHERE g CONTAINS $p RETURN id(g)", {"p": pattern}).column()
        expected = [
            at
            for at, it in enumerate(graphs)
            if GraphMatcher(it, pattern).subgraph_is_monomorphic()
        ]
        assert found == expected
        assert 0 < len(found) < 80


def test_errors_have_types_and_places(db):
    with pytest.raises(hassedb.ParseError) as caught:
        db.execute("RETURN 1;\nRETURN +* 2")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.line, str(copy)) == (2, str(caught.value))
    for statement, kind in [
        ("FROM nowhere g RETURN g", hassedb.QueryError),
        ("RETURN 1 + 'a'", hassedb.DataError),
        ("IMPORT 'no such file' INTO g", hassedb.FileError),
        ("RETURN range(1, 1000000000)", hassedb.LimitError),
    ]:
        with pytest.raises(kind):
            db.execute(statement)


def test_a_failed_insert_adds_nothing_and_names_the_place(db):
    bad = nx.Graph([("a", "b", {"colour": object()})])
    with pytest.raises(
        hassedb.DataError, match=r"(?s)object cannot.*`colour`.*'a', 'b'.*graph 5000"
    ):
        db.insert("nets", [*[nx.path_graph(30)] * 5000, bad])

    def failing():
        yield nx.path_graph(2)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        db.insert("nets", failing())
    assert len(db.execute("SHOW COLLECTIONS")) == 0


def test_a_transaction_belongs_to_its_thread(db):
    db.execute("CREATE COLLECTION toys")

    def count():
        return db.execute("FROM toys g RETURN count(*)").scalar()

    with pytest.raises(KeyError), db.transaction():
        db.insert("toys", nx.path_graph(2))
        raise KeyError
    with db.transaction(), ThreadPoolExecutor(1) as pool:
        db.insert("toys", nx.path_graph(2))
        assert (count(), pool.submit(count).result()) == (1, 0)
    assert count() == 1


def test_results_outlive_the_connection_which_frees_its_lock(tmp_path):
    with hassedb.connect(tmp_path / "db") as db:
        db.insert("nets", nx.path_graph("abc"))
        result = db.execute("FROM nets g MATCH (a)-[e]-(b) WHERE name(a) = 'a' RETURN g, a, e")
    program = [sys.executable, "-m", "hassedb", tmp_path / "db", "-c", "DROP COLLECTION nets"]
    subprocess.run(program, check=True)
    [(graph, node, edge)] = pickle.loads(pickle.dumps(result))
    assert (graph.id, graph.nodes, node.name, edge.ends[1].name) == (0, ["a", "b", "c"], "a", "b")
    assert node.graph == graph
    with pytest.raises(hassedb.ClosedError, match="closed"):
        db.execute("RETURN 1")


def test_connections_in_one_process_share_the_database(tmp_path):
    path = tmp_path / "db"
    with pytest.raises(hassedb.StorageError):
        hassedb.connect(path, read_only=True)
    assert not path.exists()
    first, second = hassedb.connect(path), hassedb.connect(path, read_only=True)
    first.insert("nets", nx.path_graph(2))
    first.close()
    assert len(second.execute("FROM nets g RETURN g")) == 1
    for write in ("DROP COLLECTION nets", "COMPACT"):
        with pytest.raises(hassedb.StorageError, match="read"):
            second.execute(write)
    shutil.rmtree(path)
    with hassedb.connect(path) as fresh:
        assert second.closed
        assert len(fresh.execute("SHOW COLLECTIONS")) == 0
    with hassedb.connect(path, read_only=True) as reader, hassedb.connect(path) as writer:
        writer.insert("nets", nx.path_graph(2))
        assert len(reader.execute("FROM nets g RETURN g")) == 1


def test_a_folder_that_was_emptied_gets_a_new_database(tmp_path):
    path = tmp_path / "db"
    with hassedb.connect(path) as old:
        old.insert("mols", "O")
        shutil.rmtree(path)
        path.mkdir()
        with hassedb.connect(path) as new:
            new.insert("mols", "N")
    with hassedb.connect(path, read_only=True) as db:
        assert db.execute("FROM mols g RETURN to_smiles(g)").column() == ["N"]


def test_a_thread_that_ends_inside_a_transaction_blocks_nobody(db):
    thread = threading.Thread(target=db.execute, args=["BEGIN; INSERT (a) INTO lost"])
    thread.start()
    thread.join()
    db.execute("SET lock_timeout = 30; INSERT (a) INTO kept")
    assert db.execute("SHOW COLLECTIONS").column("name") == ["kept"]


def insert_and_compact(path):
    with hassedb.connect(path) as db:
        return db.execute("SET lock_timeout = 60; INSERT (a) INTO nets; COMPACT").count


def test_a_forked_pool_writes_beside_its_parent(tmp_path):
    path = tmp_path / "db"
    with hassedb.connect(path) as db:
        db.execute("BEGIN; INSERT (a) INTO nets")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            written = pool.map_async(insert_and_compact, [path] * 4)
            db.execute("COMMIT")
            written.get(60)
            db.execute("INSERT (a) INTO nets")
        assert db.execute("CHECK; FROM nets g RETURN count(*)").scalar() == 6


def test_graph_features_work_in_a_forked_pool():
    graphs = random_graphs(200)
    features = GraphFeatures(spectral=True, walks=True)
    expected = features.fit_transform(graphs)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map_async(features.fit_transform, [graphs] * 3).get(60):
            assert (found == expected).all()


def test_files_can_be_forbidden(tmp_path):
    with pytest.raises(hassedb.QueryError, match="files"):
        hassedb.connect(file_access=False).execute("BACKUP TO $path", {"path": tmp_path / "copy"})


def test_a_forked_process_gets_an_error_and_can_connect_again(tmp_path, db):
    with hassedb.connect(tmp_path / "db") as writer:
        writer.insert("nets", random_graphs(300))
    query = "FROM nets g RETURN sum(spectral.signature(g)[0])"
    reader = hassedb.connect(tmp_path / "db", read_only=True)
    expected = reader.execute(query).scalar()

    def child():
        with pytest.raises(hassedb.ClosedError, match="forked"):
            reader.execute(query)
        db.close()
        assert hassedb.connect(tmp_path / "db", read_only=True).execute(query).scalar() == expected

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0
    assert db.insert("toys", nx.path_graph(2)) == range(1)


def test_ctrl_c_interrupts_and_the_connection_goes_on(db, endless):
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for _ in range(2):
        # The timer can fire only if the statement has released the interpreter's lock.
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            db.execute(*endless)
        assert db.execute("RETURN 1").scalar() == 1


@pytest.mark.parametrize("stop", ["interrupt", "close"])
def test_another_thread_can_stop_a_statement(db, endless, stop):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(db.execute, *endless)
        while not running.done():
            time.sleep(0.2)
            getattr(db, stop)()
        assert isinstance(running.exception(), hassedb.CancelledError | hassedb.ClosedError)


def test_a_timeout_is_an_error(db, endless):
    db.execute("SET timeout = 0.05")
    with pytest.raises(hassedb.TimedOutError):
        db.execute(*endless)


def test_a_stream_gives_batches_and_can_be_left(db):
    batches = db.stream("UNWIND range(1, $n) AS n RETURN n", {"n": 25}, batch_rows=10)
    assert [batch.column() for batch in batches] == [
        [*range(1, 11)],
        [*range(11, 21)],
        [*range(21, 26)],
    ]
    huge = db.stream("UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN a, b")
    assert next(huge).fetchone() == (1, 1)
    with pytest.raises(hassedb.DataError):
        list(db.stream("UNWIND [1, 0] AS n RETURN div(1, n)"))
    db.close()
    with pytest.raises(hassedb.CancelledError):
        list(huge)


def test_notes_are_warnings(db, tmp_path):
    (tmp_path / "mols.smi").write_text("CCO\nC(C\n")
    with pytest.warns(hassedb.Note, match="SHOW REJECTS"):
        result = db.execute("IMPORT $path INTO mols", {"path": tmp_path / "mols.smi"})
    assert result.count == 1


def test_functions_are_procedures(db):
    db.insert("nets", random_graphs(400))

    @db.register("nx.triangles")
    def triangles(graph, *, scale=1):
        """The number of triangles."""
        return scale * sum(nx.triangles(graph.to_networkx()).values()) // 3

    ours = "COUNT {MATCH UNIQUE (a)--(b)--(c)--(a)}"
    assert (
        db.execute(
            f"FROM nets g WHERE nx.triangles(g, scale: 2) = 2 * {ours} RETURN count(*)"
        ).scalar()
        == 400
    )
    assert ("nx.triangles(graph, scale: 1)", "The number of triangles.") in [
        (usage, text) for _, usage, _, text in db.execute("SHOW PROCEDURES")
    ]

    def squares():
        number = 0
        while number := number + 1:
            yield number, number**2

    db.register("squares", squares, yields=["n", "square"])
    query = "CALL squares() YIELD square WHERE square > 5 RETURN square LIMIT 2"
    assert db.execute(query).column() == [9, 16]


def test_a_procedure_fails_with_its_own_exception_and_cannot_write(db):
    db.register("mine", lambda n: 1 // n)
    with pytest.raises(ZeroDivisionError, match="in the procedure `mine`"):
        db.execute("RETURN mine(0)")
    db.register("mine", lambda: db.execute("RETURN 7").scalar())
    assert db.execute("RETURN mine()").scalar() == 7
    db.register("mine", lambda: db.execute("CREATE COLLECTION toys").count)
    with pytest.raises(hassedb.QueryError, match="cannot write"):
        db.execute("INSERT (a) INTO toys SET n = mine()")
    with pytest.raises(hassedb.QueryError, match="taken"):
        db.register("topology.cliques", lambda: 1)


def test_text_is_inserted_as_smiles(db):
    assert db.insert("mols", "CCO") == range(1)
    assert db.insert("mols", pd.Series(["C", "c1ccccc1"])) == range(1, 3)
    with pytest.raises(hassedb.Error, match="in graph 1"):
        db.insert("mols", ["C", "C("])
    assert db.execute("FROM mols g RETURN node_count(g)").column() == [3, 1, 6]


def test_a_data_frame_of_points_is_a_cloud(db):
    points = [[0.1, 1 / 3], [2e-17, 1e300]]
    db.insert("plain", pd.DataFrame(points), format="points")
    assert db.execute("FROM plain g MATCH (n) RETURN n.point").column() == points
    db.insert("named", pd.DataFrame(points, ["a", "b"], ["x", "y"]), format="points")
    rows = db.execute("FROM named g MATCH (n) RETURN name(n), n.x, n.y").fetchall()
    assert rows == [("a", *points[0]), ("b", *points[1])]
    db.insert("indexed", pd.DataFrame(points, ["a", "b"]), format="points")
    rows = db.execute("FROM indexed g MATCH (n) RETURN name(n), n.point").fetchall()
    assert rows == [("a", points[0]), ("b", points[1])]
    with pytest.raises(hassedb.FileError, match="format: 'points'"):
        db.insert("edges", pd.DataFrame(points))


def test_data_frames_are_imported_as_tables(db):
    # A missing value has made floats of the targets.
    edges = pd.DataFrame({"a": [1, 1, 3], "b": [2.0, 2.0, None], "amount": [10, 10, None]})
    nodes = pa.table({"id": [1, 2, 3], "label": ["x", "y", "z"], "code": ["7", "8", None]})
    for number in range(2):
        with pytest.warns(hassedb.Note, match="no target"):
            ids = db.insert("net", edges, source="a", target="b", nodes=nodes, directed=True)
        assert ids == range(number, number + 1)
    query = "FROM net g MATCH (a)-->(b) WHERE id(g) = 0 RETURN label(a), b.code, edge_count(g)"
    assert db.execute(query).fetchall() == [("x", "8", 2)]

    table = pa.table({"id": ["3"], "when": [datetime.datetime(2024, 3, 1, 12)]})
    db.execute("IMPORT $t INTO net NODES WITH (key: 'id')", {"t": table.to_reader()})
    assert db.execute("FROM net g MATCH (n:z) RETURN n.`when`").column()[0] == "2024-03-01T12:00:00"

    with pytest.warns(hassedb.Note, match=r"data frame \d+>:2"):
        ids = db.insert("mols", pd.DataFrame({"smiles": ["CCO", "C(", "N"], "x": [1, 2, 3]}))
    assert (ids, db.execute("FROM mols g RETURN g.x").column()) == (range(2), [1, 3])
    db.insert("matrix", nx.to_pandas_adjacency(nx.path_graph("abc")))
    assert db.execute("FROM matrix g RETURN g").scalar().nodes == ["a", "b", "c"]
    with pytest.raises(TypeError, match="only a data frame"):
        db.insert("mols", ["C"], source="a")
