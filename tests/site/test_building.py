"""`rlcore export site`, without a browser: its files, and what it does when things go wrong."""

import errno
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest
from PIL import Image

from rlcore import __version__
from rlcore.commands import main
from tests.site import sample
from tests.support import HOMEWORK, SHIPPED

pytest.importorskip("math_core", reason="the html extra is not installed")

WHEEL = f"rlcore-{__version__}-py3-none-any.whl"
RACE = """
from rlcore.bandits import UCB, GaussianBandit
from rlcore.labs import race

@race(GaussianBandit(), steps=50, runs=20, c=[0.5, 1.0, 2.0])
def ucb(c=1.0):
    return [UCB(c), UCB(3.0)]
"""


def export(notebook, folder, *words):
    return main(["export", "site", str(notebook), "--to", str(folder), *words])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def site(tmp_path):
    """A site that has been built from week.ipynb, which is beside it."""
    assert export(sample.write(tmp_path / "week.ipynb", "1 + 1"), tmp_path / "site") == 0
    return tmp_path / "site"


@pytest.mark.full
def test_the_pictures_and_the_words_are_those_of_the_lab(tmp_path, capsys):
    assert export(sample.write(tmp_path / "race.ipynb", RACE), tmp_path / "site") == 0
    assert "cell 1 of 1: 5 pictures of ucb" in capsys.readouterr().out
    (script,) = (tmp_path / "site").glob("labs/*.js")
    data = json.loads(script.read_text().partition(", ")[2].removesuffix(");\n"))
    exec(RACE, names := {})
    for (stop, seed), frame in data["frames"]:
        picture = names["ucb"].experiment(c=[0.5, 1.0, 2.0][stop], seed=seed)
        drawn = np.asarray(picture.figure().canvas.buffer_rgba())[..., :3]
        stored = np.asarray(Image.open(tmp_path / "site" / frame["file"]).convert("RGB"), int)
        assert np.abs(stored - drawn).max() < 32  # The file has fewer colours.
        assert all(str(cell) in frame["words"] for cell in picture.summary.to_numpy().flat)
    names["ucb"].close()


@pytest.mark.full
def test_the_folder_has_all_that_a_student_needs(tmp_path):
    notebook, site = sample.write(tmp_path / "my week.ipynb", "1 + 1"), tmp_path / "site"
    assert export(notebook, site, "--repository", "git@github.com:uni/rl.git") == 0
    assert (site / "notebooks" / notebook.name).read_bytes() == notebook.read_bytes()
    install = nbformat.read(site / "colab" / notebook.name, 4).cells[0].source
    assert f'"https://github.com/uni/rl/raw/HEAD/{WHEEL}"' in install
    assert f"./{WHEEL}\n" in (site / "binder" / "requirements.txt").read_text()
    page = (site / "my week.html").read_text(encoding="utf-8")
    assert "/github/uni/rl/blob/HEAD/colab/my%20week.ipynb" in page
    assert "/v2/gh/uni/rl/HEAD?urlpath=lab/tree/notebooks/my%20week.ipynb" in page

    with zipfile.ZipFile(site / WHEEL) as wheel:
        assert [Path(name).name for name in wheel.namelist() if name.endswith(".ipynb")] == [
            path.name for path in SHIPPED
        ]
        assert "Requires-Dist: numpy" in str(wheel.read(f"rlcore-{__version__}.dist-info/METADATA"))
    pip = ["pip", "install", "--no-deps", "--no-index", "--quiet", "--target", "here", site / WHEEL]
    subprocess.run([sys.executable, "-m", *pip], cwd=tmp_path, check=True)
    # The installed copy can make a site in its turn, so it lacks no file.
    again = [sys.executable, "-m", "rlcore", "export", "site", "0", "--to", "again"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "here")}
    done = subprocess.run(again, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert str(tmp_path / "here") in done.stdout


@pytest.mark.full
def test_the_build_names_a_position_that_fails_and_a_file_that_is_left_out(tmp_path, capsys):
    links = "[data](data.csv), [top](#Top), [web](https://example.org), [self](week.ipynb)"
    failing = "@lab(n=[1, 2, 3])\ndef share(n=1):\n    return line(1 / (n - 3))"
    cells = nbformat.v4.new_markdown_cell(links), sample.LINE, failing
    assert export(sample.write(tmp_path / "week.ipynb", *cells), tmp_path / "site") == 0
    printed = capsys.readouterr().out
    assert "1 position shows an error, first at n = 3: ZeroDivisionError" in printed
    assert printed.count("links to") == printed.count("links to data.csv") == 1


def test_a_new_site_replaces_the_old_one_and_leaves_other_files(site, tmp_path):
    (site / "CNAME").write_text("rl.example.org")
    (site / "notebooks" / "week.ipynb").write_text("edited")
    assert export(sample.write(tmp_path / "next.ipynb", "2 + 2"), site) == 0
    assert {path.name for path in site.glob("*.html")} == {"index.html", "next.html"}
    assert (site / "CNAME").read_text() == "rl.example.org"
    assert (site / "notebooks" / "week.ipynb").read_text() == "edited"


@pytest.mark.parametrize("name", ["week.html", "site.css", "notebooks/week.ipynb"])
def test_an_edited_file_is_not_replaced(name, site, tmp_path, capsys):
    (site / name).write_text("edited")
    before = contents(site)
    assert export(tmp_path / "week.ipynb", site) == 1
    assert f"has {name}, which may be somebody's work" in capsys.readouterr().err
    assert contents(site) == before


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "week.ipynb failed with ZeroDivisionError"),
        ("import os; os._exit(1)", "its kernel died"),
        pytest.param(RACE.replace("3.0", "-1"), "a lab shows ValueError", marks=pytest.mark.full),
    ],
    ids=["error", "crash", "lab"],
)
def test_a_notebook_that_fails_leaves_the_site_whole(code, message, site, tmp_path, capsys):
    before = contents(site)
    assert export(sample.write(tmp_path / "week.ipynb", code), site) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert contents(site) == before


def test_a_full_disk_leaves_the_site_whole(site, tmp_path, capsys, monkeypatch):
    before, write_bytes = contents(site), Path.write_bytes

    def until_the_pages(path, content):
        if path.suffix == ".html" and content:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_the_pages)
    assert export(sample.write(tmp_path / "week.ipynb", "2 + 2"), site) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith("No space left on device")
    assert contents(site) == before


def test_what_cannot_be_published_is_refused_at_once(tmp_path, capsys):
    assert export(HOMEWORK[0], tmp_path / "site") == 1
    assert "would publish its solutions" in capsys.readouterr().err
    assert export(sample.write(tmp_path / "Index.ipynb", "1"), tmp_path / "site") == 1
    assert "rename it" in capsys.readouterr().err
    assert not (tmp_path / "site").exists()
