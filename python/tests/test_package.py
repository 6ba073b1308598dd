import io
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import hassedb
from cluster import Cluster
from conftest import ROOT


def test_the_program_is_installed(tmp_path):
    program = Path(sys.executable).with_name("hasse")
    script = "INSERT (:C)--(:O) INTO mols; FROM mols g RETURN edge_count(g) AS bonds; RETURN 1 +"
    done = subprocess.run([program, tmp_path / "db"], input=script, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "bonds\n1\n")
    assert subprocess.run([program, "--nonsense"], capture_output=True).returncode == 2


def test_the_stubs_describe_the_module():
    command = [sys.executable, "-m", "mypy.stubtest", "--mypy-config-file", "pyproject.toml"]
    done = subprocess.run([*command, "hassedb._native"], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout


def run_examples(page, scope):
    """A text block right below an example is what the example prints."""
    example = r"(?s)```python\n(.*?)```(?:\s*```text\n(.*?)```)?"
    blocks = re.findall(example, (ROOT / page).read_text())
    assert blocks
    for block, shown in blocks:
        with redirect_stdout(io.StringIO()) as printed:
            exec(block, scope)
        assert not shown or printed.getvalue() == shown, block


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/topology.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page, {})


def test_the_hits_of_the_chemistry_page_reach_pandas(tmp_path, monkeypatch):
    pytest.importorskip("pandas")
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/chemistry.md").read_text()
    with pytest.warns(hassedb.Note), hassedb.connect("library.db") as db:
        db.execute("".join(re.findall(r"(?s)```hql\n(.*?)```", page)))
    run_examples("docs/chemistry.md", {})


def test_the_examples_of_shards_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in range(2):
        (tmp_path / f"library-{part}.smi").write_text("CCO\nOC(=O)c1ccccc1\nNc1ccc(O)c(O)c1\n")
    (tmp_path / "alerts.smarts").write_text((ROOT / "examples/alerts.smarts").read_text())
    cluster, scope = Cluster(tmp_path), {}
    try:
        cluster.fill("a")
        run_examples("docs/shards.md", scope)
        scope["client"].close()
    finally:
        cluster.close()
