import json
import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import distributed
import networkx as nx
import pytest

import hassedb
from cluster import Cluster
from conftest import ENDLESS, random_graphs
from hassedb.dask import Place, Shards

IDS_PER_SHARD = 10**12


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(running):
    running.fill("a", "b")
    return running


def write_files(folder, sizes):
    folder.mkdir()
    for seed, size in enumerate(sizes):
        with hassedb.connect() as db:
            db.insert("nets", random_graphs(size, seed))
            if seed == 1:
                db.execute("FROM nets g WHERE id(g) < 5 SET g.rare = id(g)")
            db.execute("EXPORT nets TO $path", {"path": folder / f"part{seed}.json"})
    return str(folder / "part*.json")


LOAD = """
IMPORT $files INTO nets;
INSERT (:C)--(:N) INTO motifs SET name = 'bond';
INSERT (a)--(b)--(c)--(a) INTO motifs SET name = 'triangle';
INSERT (:O)--(:O)--(:O)--(:O)--(:O)--(:O)--(:O)--(:O) INTO motifs SET name = 'rare';
CREATE FEATURE shape ON nets g AS topology.features(g, method: 'betti', max_size: 3);
"""


@pytest.fixture(scope="module")
def pair(running, tmp_path_factory):
    """Four shards, one of them empty, and one database with the same graphs in the same order."""
    running.fill("a", "b")
    folder = tmp_path_factory.mktemp("pair")
    files = {"files": write_files(folder / "files", [60, 70, 65])}
    shards = Shards.create(folder / "shards", 4, running.client, replicated=["motifs"])
    single = hassedb.connect()
    for each in (shards, single):
        each.execute(LOAD, files)
    assert 0 in shards.execute("SHOW COLLECTIONS").column("graphs")
    return shards, single


QUERIES = [
    "FROM nets g WHERE g CONTAINS $p RETURN g.name, g.shape",
    "FROM nets g RETURN g.name SKIP 55 LIMIT 20",
    "FROM nets g RETURN g.name LIMIT 0",
    "FROM nets g RETURN DISTINCT node_count(g), g.class SKIP 2 LIMIT 23",
    "FROM nets g RETURN DISTINCT edge_count(g) AS edges ORDER BY edges DESC",
    "FROM nets g RETURN g.name ORDER BY edge_count(g) DESC, g.class SKIP 3 LIMIT 7",
    "FROM nets g RETURN g.name ORDER BY g.rare DESC LIMIT 9",
    "FROM nets g RETURN count(*), sum(g.weight), avg(g.weight), stdev(g.weight), median(edge_count(g))",
    "FROM nets g RETURN sum(-4000000000000000 * g.class), min(g.name), max(g.rare), count(g.rare)",
    "FROM nets g WHERE node_count(g) > 99 RETURN count(*), avg(g.weight), collect(g.name)",
    "FROM nets g RETURN g.class, count(DISTINCT edge_count(g)), avg(DISTINCT node_count(g)), collect(g.name)",
    "FROM nets g RETURN node_count(g) AS n, count(*) AS c HAVING c > 18 ORDER BY c DESC, n LIMIT 3",
    "FROM nets g RETURN DISTINCT count(*) GROUP BY canonical(g)",
    "FROM nets g MATCH (a:N)-[e]-(b:O) RETURN g.name, id(a), count(DISTINCT b), max(e) IS NULL",
    "FROM nets g RETURN g.name, node_count(g) + count(*) GROUP BY g ORDER BY g DESC LIMIT 70",
    "FROM motifs q, nets g WHERE g CONTAINS q RETURN q.name, id(q), count(*) GROUP BY q ORDER BY 1",
    "FROM nets g WHERE NOT EXISTS {FROM motifs q WHERE g CONTAINS q} RETURN g.name",
    "FROM nets g WHERE edge_count(g) = {FROM nets h RETURN max(edge_count(h))} RETURN g.name",
    "FROM nets g WHERE id(g) IN {FROM nets h RETURN min(id(h)) GROUP BY node_count(h)} RETURN g.name",
    "RETURN COUNT {FROM nets g WHERE g.weight > {FROM nets h RETURN avg(h.weight)}}, EXISTS {FROM nets g}",
    "FROM nets g RETURN topology.features(g, method: 'image', resolution: 3, max_size: 3)",
    "FROM nets g RETURN g.name ORDER BY distance(g.shape, {FROM nets h RETURN h.shape SKIP 100 LIMIT 1}) LIMIT 6",
    "FROM nets g CALL topology.persistence(g) YIELD dim, count AS n RETURN dim, sum(n) ORDER BY dim",
    "FROM nets g CALL graph.motifs(g) RETURN canonical(pattern), sum(count) ORDER BY 1",
    "FROM nets g CALL graph.orbits(g) RETURN g.name, id(node), vector",
    "FROM nets g RETURN embed.wl(g, dimensions: 16)",
    "CALL mine.frequent('motifs', min_graphs: 1) RETURN canonical(pattern), support",
    "FROM nets g WITH g, node_count(g) AS n WHERE n > 9 OPTIONAL MATCH (a:N)--(:O) RETURN g.name, id(a)",
    "FROM nets g WITH g.class AS class, count(*) AS n WHERE n > 60 RETURN class, n",
    "FROM nets g WITH g ORDER BY g.weight LIMIT 9 MATCH (a:N) RETURN g.name, g.rare, count(*)",
    "FROM nets g MATCH (a:N)--() WITH a, count(*) AS n MATCH (a)--(b:O) WITH n, count(b) AS m RETURN * ORDER BY n",
    "FROM nets g WITH max(edge_count(g)) AS most FROM nets h WHERE edge_count(h) = most RETURN h.name",
    "FROM nets g WITH g ORDER BY edge_count(g) LIMIT 2 FROM nets h WHERE h CONTAINS g AND h <> g RETURN g.name, count(*) ORDER BY 1",
    "FROM nets g RETURN g.class UNION FROM motifs q RETURN id(q) UNION FROM nets g RETURN node_count(g)",
    "CALL {FROM nets g RETURN g.name AS n LIMIT 3 UNION ALL FROM motifs q RETURN q.name} RETURN n ORDER BY n",
    "FROM nets g CALL {MATCH (a:O) RETURN count(*) AS n} RETURN n, count(*)",
    "RETURN {FROM nets g WITH g.class AS class, count(*) AS n RETURN max(n)}",
    "FROM nets g RETURN g.class, avg(g.shape), sum(CASE WHEN g.rare = 1 THEN g.shape END)",
    "FROM nets g RETURN {class: g.class} AS key, collect({name: g.name})[0]",
    "FROM nets g CALL graph.matches($p, g, unique: true) RETURN g.name, size(shortest_path(nodes[0], nodes[2]))",
    "FROM nets g RETURN g.name, missing_edges($p, g) AS missing ORDER BY missing SKIP 90 LIMIT 30",
    "FROM nets g RETURN g.name, edit_distance(g, $p) AS edits ORDER BY edits LIMIT 12",
    "FROM motifs q, nets g WHERE missing_edges(q, g) <= 1 RETURN q.name, count(*) ORDER BY 1",
    "FROM motifs q, nets g WHERE edit_distance(q, g) <= 4 RETURN q.name, g.name ORDER BY 1, 2",
    "FROM nets g CALL graph.common_subgraph(g, (:C)--(:N)--(:C)--(:O)) YIELD edges RETURN sum(edges)",
    "FROM motifs q RETURN id(q), q.name",
    "SHOW FEATURES",
]


@pytest.mark.parametrize("query", QUERIES)
def test_shards_answer_as_one_database_does(pair, cluster, query):
    found, expected = (each.execute(query, {"p": nx.cycle_graph(5)}) for each in pair)
    assert (found.columns, found.fetchall()) == (expected.columns, expected.fetchall())


def test_ids_are_unique_and_graphs_come_whole(pair, cluster):
    shards, single = pair
    graphs, originals = (each.execute("FROM nets g RETURN g").column() for each in pair)
    ids = [graph.id for graph in graphs]
    assert ids == sorted(set(ids)) and len({it // IDS_PER_SHARD for it in ids}) == 3
    assert all(
        nx.utils.graphs_equal(a.to_networkx(), b.to_networkx())
        for a, b in zip(graphs, originals, strict=True)
    )
    assert (
        shards.execute("FROM nets g WHERE id(g) = $id RETURN g", {"id": ids[-1]}).scalar()
        == graphs[-1]
    )
    with hassedb.connect(shards.paths[-1], read_only=True) as ordinary:
        assert ordinary.execute("CHECK; FROM nets g RETURN max(id(g))").scalar() == ids[-1]
    with pytest.raises(hassedb.QueryError, match="did you mean `rare`"):
        shards.execute("FROM nets g RETURN g.rar")
    assert len(graphs) == single.execute("FROM nets g RETURN count(*)").scalar()


@pytest.mark.parametrize(
    "statement",
    [
        "FROM nets q, nets g WHERE g CONTAINS q RETURN count(*)",
        "FROM motifs q WHERE EXISTS {FROM nets g WHERE g CONTAINS q} RETURN q.name",
        "FROM nets g UNWIND [(a)--(b), (:C)] AS p RETURN p, count(*)",
        "FROM nets g LIMIT 1 DELETE g",
        "FROM nets g WITH g LIMIT 1 DELETE g",
        "FROM nets g WITH g FROM nets h RETURN count(*)",
        "FROM motifs q CALL {FROM nets g WHERE g CONTAINS q RETURN count(*) AS n} RETURN n",
        "FROM nets g INSERT g INTO motifs",
        "FROM motifs q, nets g WHERE g CONTAINS q SET q.last = g.name",
        "CALL learn.anomalies('nets', features: 'shape')",
        "CALL learn.walk_embedding('nets', name: 'm')",
        "CALL mine.frequent('nets')",
        "CALL mine.discriminative('nets') INSERT pattern INTO motifs",
        "UNWIND ['ne' || 'ts'] AS name CALL mine.frequent(name) RETURN count(*)",
        "FROM nets g RETURN COUNT {CALL mine.frequent('nets') RETURN pattern}",
        "CREATE PROCEDURE total() AS FROM nets g RETURN count(*) AS n; CALL total()",
        "EXPORT (FROM nets g RETURN count(*)) TO 'counts-*.csv'",
        "EXPORT motifs TO 'motifs-*.json'",
        "BEGIN",
    ],
)
def test_what_cannot_be_split_is_refused(pair, cluster, statement):
    with pytest.raises(hassedb.QueryError, match="cannot be split"):
        pair[0].execute(statement)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("nets", "all.json"),
        ("motifs", "replicated.graphml"),
        ("(FROM nets g RETURN g.class, avg(edge_count(g)) ORDER BY 1)", "groups.csv"),
        ("(FROM nets g WHERE g.weight > {FROM nets h RETURN avg(h.weight)} RETURN g)", "a.json"),
        ("(FROM nets g MATCH (a:N)--(b:O) RETURN g LIMIT 3)", "marked.svg"),
    ],
)
def test_an_export_is_that_of_one_database(pair, cluster, tmp_path, source, name):
    paths = [tmp_path / f"{side}-{name}" for side in ("shards", "single")]
    found, expected = (
        each.execute(f"EXPORT {source} TO $path", {"path": path}).count
        for each, path in zip(pair, paths, strict=True)
    )
    assert found == expected > 0
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_each_shard_can_export_a_file_of_its_own(pair, cluster, tmp_path):
    query = "FROM nets g WHERE edge_count(g) > {FROM nets h RETURN avg(edge_count(h))} RETURN g"
    files = {"files": tmp_path / "part-*.json"}
    count = pair[0].execute(f"EXPORT ({query}) TO $files", files).count
    assert sorted(os.listdir(tmp_path)) == [f"part-{number}.json" for number in range(4)]
    expected = pair[1].execute(f"{query}.name").column()
    found = [
        json.loads(line)["graph"]["name"]
        for path in sorted(tmp_path.iterdir())
        for line in path.read_text().splitlines()
    ]
    assert (count, found) == (len(expected), expected)
    with pytest.raises(hassedb.FileError, match="exists"):
        pair[0].execute(f"EXPORT ({query}) TO $files", files)


def names(each):
    return sorted(each.execute("FROM nets g RETURN g.name").column())


def test_writes_agree_and_one_file_is_dealt_out(cluster, tmp_path, db):
    files = {"files": write_files(tmp_path / "files", [90])}
    shards = Shards.create(tmp_path / "shards", 3)
    for statement in [
        "IMPORT $files INTO nets",
        "INSERT (a)--(b) INTO nets SET name = 'one'",
        "FROM nets g WHERE edge_count(g) > {FROM nets h RETURN avg(edge_count(h))} DELETE g",
        "FROM nets g WHERE g.class = 1 SET g.name = g.name || '!'",
        "FROM nets g WHERE g.class = 2 INSERT g INTO nets",
        "IMPORT $files INTO nets WITH (mode: 'upsert', key: 'name')",
        "IMPORT $files INTO nets WITH (mode: 'replace')",
    ]:
        assert shards.execute(statement, files).count == db.execute(statement, files).count
        assert names(shards) == names(db)
    shards.execute("CREATE INDEX ON nets USING cliques; COMPACT; CHECK")
    assert shards.execute("SHOW INDEXES").column("graphs") == [30] * 9
    ids = shards.insert("nets", random_graphs(7, seed=9))
    found = shards.execute("FROM nets g WHERE id(g) IN $ids RETURN g.name", {"ids": ids}).column()
    assert found == [f"g9-{number}" for number in range(7)]
    assert all(list(path.parent.iterdir()) == [path] for path in shards.paths)


def test_a_failed_or_repeated_import_adds_nothing(cluster, tmp_path):
    files = {"files": write_files(tmp_path / "files", [20, 20, 20, 20])}
    shards = Shards.create(tmp_path / "shards", 2)
    last = tmp_path / "files" / "part3.json"
    whole = last.read_text()
    last.write_text(whole[:-50])
    with pytest.raises(hassedb.FileError, match=r"part3\.json"):
        shards.execute("IMPORT $files INTO nets", files)
    assert len(shards.execute("SHOW COLLECTIONS")) == 0

    last.write_text(whole)
    assert shards.execute("IMPORT $files INTO nets", files).count == 80
    for again in (files["files"], str(last), str(tmp_path / "files" / "part[12].json")):
        with pytest.raises(hassedb.QueryError, match="already imported"):
            shards.execute("IMPORT $files INTO nets", {"files": again})
    assert len(names(shards)) == 80


def test_models_are_shared(cluster, tmp_path, db):
    graphs, shards = random_graphs(40), Shards.create(tmp_path / "shards", 2)
    shards.replicate("sample")
    train = "CALL learn.node_embedding('sample', name: $name, dimensions: 4)"
    for each, name in ((shards, "there"), (db, "here")):
        each.insert("sample", graphs[:10])
        each.insert("nets", graphs)
        assert len(each.execute(train, {"name": name})) > 0
    shards.copy_models(db)
    query = "FROM nets g RETURN embed.pooled(g, model: $name)"
    expected = db.execute(query, {"name": "here"}).fetchall()
    assert shards.execute(query, {"name": "here"}).fetchall() == expected
    assert shards.execute(query, {"name": "there"}).fetchall() == expected


def when_busy(cluster, name, act):
    """Do something to a worker's process once it has a shard open."""
    address = cluster.address(name)

    def is_busy():
        from hassedb.dask import _worker

        return bool(_worker._running)

    def wait():
        for _ in range(2000):
            if cluster.client.run(is_busy, workers=[address])[address]:
                return act(cluster.workers[name])
            time.sleep(0.005)

    thread = threading.Thread(target=wait)
    thread.start()
    return thread


SLOW = "FROM nets g UNWIND range(1, 400000) AS n RETURN count(DISTINCT g), sum(n % 7)"


def test_a_killed_worker_is_replaced_by_another(cluster, tmp_path, db):
    shards = Shards.create(tmp_path / "shards", 2)
    for each in (shards, db):
        each.insert("nets", random_graphs(100))
    killing = when_busy(cluster, "b", lambda process: process.kill())
    assert shards.execute(SLOW).fetchall() == db.execute(SLOW).fetchall()
    killing.join()
    assert cluster.workers["b"].wait(10) == -signal.SIGKILL


def test_an_import_that_loses_a_worker_adds_each_graph_once(cluster, tmp_path):
    for part in range(2):
        (tmp_path / f"{part}.smi").write_text(
            "".join(f"CCOc1ccccc1CCN {part}-{n}\n" for n in range(20000))
        )
    shards = Shards.create(tmp_path / "shards", 2)
    killing = when_busy(cluster, "b", lambda process: (time.sleep(0.1), process.kill()))
    shards.execute("IMPORT $files INTO mols", {"files": tmp_path / "*.smi"})
    killing.join()
    assert cluster.workers["b"].wait(10) == -signal.SIGKILL
    assert shards.execute("FROM mols g RETURN count(*), count(DISTINCT g.name)").fetchall() == [
        (40000, 40000)
    ]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=str)
def test_a_shard_that_is_lost_with_its_worker_is_an_error(cluster, tmp_path, endless, how):
    places = [Place(tmp_path / name, worker=name) for name in "ab"]
    shards = Shards.create(tmp_path / "shards", places, deadline=3)
    shards.insert("nets", random_graphs(100))
    killing = when_busy(cluster, "b", lambda process: process.send_signal(how))
    with pytest.raises(hassedb.ShardLostError, match=r"shard 1 .* worker b"):
        shards.execute(f"FROM nets g {ENDLESS}", endless[1])
    killing.join()
    cluster.workers["b"].kill()
    cluster.workers["b"].wait()
    cluster.fill("a", "b")
    assert len(names(Shards(tmp_path / "shards"))) == 100


def test_shards_stay_open_on_the_workers_that_numbers_name(tmp_path):
    def open_shards():
        from hassedb.dask import _kept

        return [path for kept in _kept._kept.values() for path in kept._open]

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, set_as_default=False, **loopback) as client:
        shards = Shards.create(tmp_path, [Place("one", worker=1), Place("zero", worker=0)], client)
        addresses = {it["name"]: at for at, it in client.scheduler_info()["workers"].items()}
        for count in (10, 20):
            shards.insert("nets", random_graphs(10))
            assert len(names(shards)) == count
        expected = {addresses[1]: shards.paths[:1], addresses[0]: shards.paths[1:]}
        end = time.monotonic() + 30
        while (found := client.run(open_shards)) != expected and time.monotonic() < end:
            time.sleep(0.1)
        assert found == expected


@pytest.mark.parametrize("by", ["name", "address"])
def test_a_worker_may_restart_on_another_port(cluster, tmp_path, db, by):
    worker = "b" if by == "name" else cluster.address("b")
    shards = Shards.create(tmp_path / "shards", [Place("one", worker=worker)], deadline=60)
    for each in (shards, db):
        each.insert("nets", random_graphs(100))
    restarting = when_busy(cluster, "b", lambda _: (cluster.stop("b"), cluster.fill("a", "b")))
    assert shards.execute(SLOW).fetchall() == db.execute(SLOW).fetchall()
    restarting.join()
    assert names(shards) == names(db)


@contextmanager
def paused(cluster, name):
    """A worker believes that it is short of memory."""

    def limit(fraction, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = fraction

    address = cluster.address(name)
    cluster.client.run(limit, 1e-9, workers=[address])
    try:
        while cluster.client.scheduler_info()["workers"][address]["status"] != "paused":
            time.sleep(0.02)
        yield
    finally:
        cluster.client.run(limit, 0.8, workers=[address])


def test_tasks_leave_a_worker_that_pauses(cluster, tmp_path, db):
    shards = Shards.create(tmp_path / "shards", 6)
    for each in (shards, db):
        each.insert("nets", random_graphs(100))
    # Its tasks queue behind this one, and it never starts them.
    busy = cluster.client.submit(time.sleep, 2, workers=[cluster.address("b")])
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(names, shards)
        time.sleep(0.5)
        with paused(cluster, "b"):
            assert found.result(60) == names(db)
    busy.result()


def test_a_shard_waits_for_its_paused_worker_until_the_deadline(cluster, tmp_path):
    shards = Shards.create(tmp_path / "shards", [Place("one", worker="b")], deadline=2)
    shards.insert("nets", random_graphs(10))
    with ThreadPoolExecutor(1) as pool:
        with paused(cluster, "b"):
            with pytest.raises(hassedb.ShardLostError, match="worker b is short of memory"):
                names(shards)
            found = pool.submit(names, Shards(shards.folder))
            time.sleep(0.5)
        assert len(found.result(60)) == 10


def test_a_missing_or_misplaced_shard_is_an_error(cluster, tmp_path):
    shards = Shards.create(tmp_path, 2)
    shards.insert("nets", random_graphs(10))
    path = tmp_path / "manifest.json"
    manifest = json.loads(path.read_text())
    for entries, kind in (
        (manifest["shards"][::-1], hassedb.QueryError),
        (manifest["shards"][:1], hassedb.DamagedError),
    ):
        path.write_text(json.dumps(manifest | {"shards": entries}))
        with pytest.raises(kind):
            names(shards)
    path.write_text(json.dumps(manifest))
    shutil.rmtree(shards.paths[1])
    for statement in ("FROM nets g RETURN count(*)", "INSERT (a) INTO nets"):
        with pytest.raises(hassedb.ShardLostError, match="shard 1"):
            shards.execute(statement)


def test_tables_join_and_directed_graphs_reach_empty_shards(cluster, tmp_path):
    shards = Shards.create(tmp_path / "shards", 3)
    (tmp_path / "calls.json").write_text(
        json.dumps(nx.node_link_data(nx.DiGraph([(0, 1)], name="a")))
    )
    (tmp_path / "scores.csv").write_text("name,score\na,7\n")
    files = {"graphs": tmp_path / "calls.json", "table": tmp_path / "scores.csv"}
    with pytest.warns(hassedb.Note, match="matched no graph"):
        shards.execute(
            "IMPORT $graphs INTO calls; IMPORT $table INTO calls GRAPHS WITH (key: 'name')", files
        )
    assert shards.execute("FROM calls g WHERE g CONTAINS (a)-->(b) RETURN g.score").fetchall() == [
        (7,)
    ]


def test_workers_that_see_different_files_import_nothing(cluster, tmp_path):
    shards = Shards.create(tmp_path / "shards", [Place(name, worker=name) for name in "ab"])
    for address, worker in cluster.client.scheduler_info()["workers"].items():
        (folder := tmp_path / worker["name"]).mkdir()
        (folder / f"{worker['name']}.smi").write_text("CCO\nCCN\n")
        cluster.client.run(os.chdir, folder, workers=[address])
    with pytest.raises(hassedb.FileError, match="different files"):
        shards.execute("IMPORT '*.smi' INTO mols")
