import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rlcore.commands import main

LAB = """
from rlcore.bandits import GaussianBandit, UCB
from rlcore.labs import race
@race(GaussianBandit(), steps=20, runs=20, c=(0, 3))
def agents(c=1): return [UCB(c)]
"""


def commit(folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "--allow-empty", "-m", "Save"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


def written(folder, source):
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), folder / "lesson.ipynb")
    return folder / "lesson.ipynb"


@pytest.mark.full
def test_outputs_are_stored_clean_and_a_second_run_changes_nothing(tmp_path):
    path = written(tmp_path, LAB)
    commit(tmp_path)
    assert main(["refresh", str(path)]) == 0
    first = path.read_bytes()
    assert b"image/png" in first
    assert b"widget" not in first
    commit(tmp_path)
    assert main(["refresh", str(path)]) == 0
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    "state",
    [
        "edited",
        *(pytest.param(s, marks=pytest.mark.full) for s in ("outside git", "untracked", "staged")),
    ],
)
def test_uncommitted_work_is_kept_unless_forced(state, tmp_path, capsys):
    if state in ("edited", "staged"):
        written(tmp_path, "1")
    if state != "outside git":
        commit(tmp_path)
    path = written(tmp_path, "6 * 7")
    if state == "staged":
        subprocess.run(["git", "add", "."], cwd=tmp_path, check=True)
    before = path.read_bytes()
    assert main(["refresh", str(path)]) == 1
    assert "--force" in capsys.readouterr().err
    assert path.read_bytes() == before
    assert main(["refresh", "--force", str(path)]) == 0
    assert nbformat.read(path, 4).cells[0].outputs[0].data["text/plain"] == "42"


@pytest.mark.parametrize(
    "source",
    ["1 / 0", pytest.param(LAB.replace("UCB(c)", "UCB(1 / 0)"), marks=pytest.mark.full)],
    ids=["cell", "lab"],
)
def test_a_notebook_that_fails_is_kept(source, tmp_path, capsys):
    path = written(tmp_path, source)
    before = path.read_bytes()
    assert main(["refresh", "--force", str(path)]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert path.read_bytes() == before


@pytest.mark.full
@pytest.mark.skipif(os.name != "posix", reason="Windows has other signals")
@pytest.mark.parametrize(
    "source",
    ["os._exit(1)", "os.kill(int(os.environ['JPY_PARENT_PID']), 2); time.sleep(60)"],
    ids=["a dead kernel", "Ctrl-C"],
)
def test_a_run_that_is_cut_off_gets_one_line(source, tmp_path):
    path = written(tmp_path, f"import os, time; {source}")
    before = path.read_bytes()
    command = [sys.executable, "-m", "rlcore", "refresh", "--force", str(path)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode != 0
    assert [line[:7] for line in done.stderr.splitlines()] == ["rlcore:"]
    assert path.read_bytes() == before
