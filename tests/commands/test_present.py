"""What `rlcore present` asks of Voilà. Its page is tested in tests/browser/."""

import importlib.util
import os
import queue
import shutil
import webbrowser
from types import SimpleNamespace

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rlcore.commands import main
from tests.support import LESSONS


@pytest.fixture
def projector():
    pytest.importorskip("voila", reason="the present extra is not installed")
    from rlcore.commands import projector

    return projector


@pytest.fixture
def launch(projector, monkeypatch, tmp_path):
    """Runs the command up to where the server would start, and gives that server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(projector.Projector, "start", lambda _: None)

    def launch(*words):
        assert main(["present", *words]) == 0
        return projector.Projector.instance()

    yield launch
    projector.Projector.clear_instance()


def cells_run(server):
    notebook = new_notebook(cells=[new_code_cell("1")])
    for preprocessor in server.config.VoilaExporter.get("preprocessors", []):
        notebook, _ = preprocessor(notebook, {})
    return [cell.source for cell in notebook.cells]


def test_a_lesson_is_private_and_works_in_the_current_folder(launch, tmp_path):
    server = launch("5")
    assert (server.notebook_path, server.ip, server.auto_token) == (
        str(LESSONS[4]),
        "127.0.0.1",
        True,
    )
    assert cells_run(server) == [f"__import__('os').chdir({str(tmp_path)!r})", "1"]


def test_a_path_is_that_file_and_works_in_its_own_folder(launch, tmp_path):
    (tmp_path / "my folder").mkdir()
    shutil.copy(LESSONS[5], tmp_path / "my folder")
    server = launch(f"my folder/{LESSONS[5].name}")
    assert os.path.samefile(server.notebook_path, tmp_path / "my folder" / LESSONS[5].name)
    assert (server.root_dir, cells_run(server)) == (str(tmp_path / "my folder"), ["1"])


def test_a_number_presents_the_users_copy(launch, tmp_path, capsys):
    mine = shutil.copy(LESSONS[4], tmp_path)
    assert os.path.samefile(launch("5").notebook_path, mine)
    assert capsys.readouterr().out == f"using {mine}\n"


def test_the_users_options_take_the_place_of_ours(launch):
    options = "--port=9123", "--Voila.ip=localhost", "--token=mine", "--no-browser", "--theme=dark"
    server = launch("1", "--", *options)
    assert (server.port, server.ip, server.token) == (9123, "localhost", "mine")
    assert (server.open_browser, server.voila_configuration.theme) == (False, "dark")


def test_the_browser_gets_the_token_by_way_of_a_file(launch, monkeypatch, tmp_path):
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "get", lambda _: SimpleNamespace(open=opened.put))
    server = launch("1", "--", "--port=9123", "--base_url=/talk/")
    server.connection_dir, server.identity_provider = str(tmp_path), SimpleNamespace(token="a&b")
    server.launch_browser()
    assert opened.get(timeout=60) == (tmp_path / "open.html").as_uri()
    assert 'url=http://127.0.0.1:9123/talk/?token=a%26b"' in (tmp_path / "open.html").read_text()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("7", "must be one of 0 glossary, 1 bandits"),
        ("mc", "must be one of"),
        ("elsewhere/06_mc_control.ipynb", "there is no notebook"),
        ("06_mc_control.ipynb", "there is no notebook"),
        ("empty.ipynb", "not a whole Jupyter notebook"),
        ("1", "pip install voila"),
    ],
)
def test_a_refusal_is_one_line(name, message, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.ipynb").write_text("{}")
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    assert main(["present", name]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
