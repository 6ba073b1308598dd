import datetime
import decimal
import subprocess
import sys
import tracemalloc
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hassedb

TABLE = """UNWIND [1, 2, null] AS n
RETURN n, n / 2 AS half, n > 1 AS big, to_string(n) AS text, [n, 0] AS pair,
    CASE WHEN n > 0 THEN vector([n, 0.5]) END AS vector, 9007199254740993 AS n"""


def test_arrow_holds_what_the_rows_do(db):
    result = db.execute(TABLE)
    table = result.to_arrow()
    table.validate(full=True)
    assert (
        list(zip(*(column.to_pylist() for column in table.columns), strict=True))
        == result.fetchall()
    )
    assert table.schema.types[:3] == [pa.int64(), pa.float64(), pa.bool_()]
    assert db.execute(
        "UNWIND [1, 2.5] AS a UNWIND [1, 'b'] AS b RETURN a, b"
    ).to_arrow().to_pydict() == {
        "a": [1.0, 1.0, 2.5, 2.5],
        "b": ["1", "b", "1", "b"],
    }


def test_pandas_keeps_types_names_and_graphs(db):
    frame = db.execute(TABLE).to_pandas()
    assert list(frame.columns) == ["n", "half", "big", "text", "pair", "vector", "n"]
    assert [str(kind) for kind in frame.dtypes][:3] == ["Int64", "float64", "boolean"]
    assert frame.iloc[0, -1] == 9007199254740993
    assert db.execute("RETURN $g AS g", {"g": nx.path_graph(3)}).to_pandas().g[0].edge_count == 2
    assert db.execute("UNWIND [] AS n RETURN n").to_pandas().shape == (0, 1)
    assert db.execute("CREATE COLLECTION toys").to_pandas().shape == (0, 0)


def test_numpy_spreads_vectors(db):
    matrix = db.execute(
        "UNWIND [null, 2] AS n RETURN n, CASE WHEN n > 0 THEN vector([n, 0.5]) END"
    ).to_numpy()
    np.testing.assert_array_equal(matrix, [[np.nan] * 3, [2, 2, 0.5]])
    whole = db.execute("RETURN 9007199254740993, [1, 2]").to_numpy()
    assert (whole.dtype, whole.tolist()) == (np.int64, [[9007199254740993, 1, 2]])
    assert db.execute("RETURN 'a', [1, 2]").to_numpy().tolist() == [["a", [1, 2]]]
    with pytest.raises(hassedb.DataError, match="row 1"):
        db.execute("UNWIND [1, 2] AS n RETURN range(0, n)").to_numpy()


@pytest.mark.parametrize("form", ["to_arrow", "to_pandas", "to_numpy"])
def test_no_python_object_is_made_for_each_value(db, form):
    rows = 100_000
    result = db.execute("UNWIND range(1, $rows) AS n RETURN n * 1000, n / 3", {"rows": rows})
    getattr(result, form)()
    tracemalloc.start()
    converted = getattr(result, form)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(converted) == rows
    assert peak < 2 * rows * sys.getsizeof(0.5)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (np.int32(3), 3),
        (np.float32(0.5), 0.5),
        (np.True_, True),
        (np.arange(3), [0, 1, 2]),
        (np.array([1.5, 2.5], ">f8"), [1.5, 2.5]),
        (np.arange(6.0).reshape(2, 3).T[::2], [[0.0, 3.0], [2.0, 5.0]]),
        (np.arange(4.0)[::-2], [3.0, 1.0]),
        (pd.Series(["a", None], dtype=object), ["a", None]),
        (pd.NA, None),
        ({2, 1}, [1, 2]),
        ((1, "a"), [1, "a"]),
        ({"a": {1}}, {"a": [1]}),
        ({2: {1}}, '{"2": [1]}'),
        (datetime.date(2020, 2, 3), "2020-02-03"),
        (decimal.Decimal("0.25"), 0.25),
    ],
    ids=repr,
)
def test_parameters(db, given, expected):
    found = db.execute("RETURN $x", {"x": given}).scalar()
    assert (found, type(found)) == (expected, type(expected))


def test_parameters_that_cannot_be_held(db):
    endless = []
    endless.append(endless)
    for value in (2**63, b"bytes", 1j, np.array([1j]), endless):
        with pytest.raises(hassedb.Error, match=r"parameter \$x"):
            db.execute("RETURN $x", {"x": value})
    with pytest.raises(hassedb.DataError, match="by name"):
        db.execute("RETURN $x", ["xy"])


def test_displays_keep_text_inert(db):
    hostile = "<script>alert('$x$')</script>\x1b[2J"
    graph = hassedb.Graph(
        [hostile, "b"], [(0, 1)], node_labels=[hostile, None], properties={"name": hostile}
    )
    result = db.execute(
        "UNWIND range(1, 30) AS n RETURN $g AS g, $t AS `<b>`", {"g": graph, "t": hostile}
    )
    page = result._repr_html_()
    assert "<script" not in page and "<b>" not in page
    assert page.count("<img") == 20 and "30 rows; the first 20 are shown" in page
    assert "\x1b" not in repr(result) and "<script>" in repr(result)
    tags = {
        node.tag.rpartition("}")[2] for node in ElementTree.fromstring(graph._repr_svg_()).iter()
    }
    assert "text" in tags and "script" not in tags
    assert hassedb.Graph(5000)._repr_svg_() is None


def test_no_other_library_is_needed():
    code = (
        "import sys, hassedb; "
        "db = hassedb.connect(); db.insert('g', hassedb.Graph(2, [(0, 1)])); "
        "print(db.execute('FROM g g RETURN g')); "
        "assert not {'numpy', 'networkx', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "<g[0]: 2 nodes, 1 edge>" in done.stdout


def test_large_integers_keep_their_value(db):
    large = 2**53 + 1
    for other in (None, 0.5):
        result = db.execute("UNWIND $x AS n RETURN n", {"x": [large, other]})
        assert result.to_numpy().tolist() == [[large], [other]]
        assert int(result.to_arrow().column(0)[0].as_py()) == large
        assert int(result.to_pandas().n[0]) == large
    assert db.execute("RETURN [$n, null] AS n", {"n": large}).to_pandas().n[0][0] == large


def test_a_molecule_is_its_smiles(db, tmp_path):
    result = db.execute("RETURN smiles('CCO') AS m, [smiles('N')] AS all, smarts('[#6]') AS p")
    expected = {"m": "CCO", "all": ["N"], "p": "[#6]"}
    assert result.to_arrow().to_pylist() == [expected]
    assert result.to_pandas().m[0] == "CCO"
    path = tmp_path / "m.parquet"
    db.execute("EXPORT (RETURN smiles('CCO') AS m) TO $path", {"path": path})
    assert pd.read_parquet(path).m[0] == "CCO"


def test_streamed_batches_have_one_schema(db):
    values = [None, None, 0.5, 1, 2, 3, None, None]
    batches = db.stream("UNWIND $x AS a RETURN a", {"x": values}, batch_rows=2)
    table = pa.concat_tables(batch.to_arrow() for batch in batches)
    assert table.schema.types == [pa.float64()]
    assert table.column(0).to_pylist() == values
