"""A file appears whole or not at all, whichever command writes it."""

import errno
import os
import sys

import pytest

from rlcore import _files, plots
from rlcore.commands import main
from tests.commands.test_exports import FROM_URL
from tests.commands.test_refresh import written
from tests.support import SHIPPED


@pytest.fixture
def full_disk(monkeypatch):
    def fill(descriptor):
        os.ftruncate(descriptor, 10)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill)


@pytest.mark.parametrize("words", [["lab", "--no-launch"], ["export", "colab", *FROM_URL, "--to"]])
def test_a_full_disk_leaves_no_lesson_cut_short(words, tmp_path, full_disk, monkeypatch, capsys):
    assert main([*words, str(tmp_path)]) == 1
    assert "No space left on device" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
    monkeypatch.undo()
    assert main([*words, str(tmp_path)]) == 0
    assert len(list(tmp_path.iterdir())) == len(SHIPPED)


def test_a_full_disk_leaves_the_old_file(tmp_path, full_disk, capsys):
    notebook, table = written(tmp_path, "1"), tmp_path / "line.csv"
    table.write_text("mine")
    before = notebook.read_bytes()
    assert main(["refresh", "--force", str(notebook)]) == 1
    assert "No space left on device" in capsys.readouterr().err
    with pytest.raises(OSError, match="No space left"):
        plots.Picture(lambda ax: ax.plot([0, 1]), "A line.").save(table)
    assert (notebook.read_bytes(), table.read_text()) == (before, "mine")
    assert sorted(tmp_path.iterdir()) == [notebook, table]


@pytest.mark.parametrize("words", [["lab", "--no-launch"], ["export", "colab", *FROM_URL, "--to"]])
def test_a_failed_rename_leaves_no_file(words, tmp_path, monkeypatch, capsys):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refuse)
        assert main([*words, str(tmp_path)]) == 1
    assert "Access is denied" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_appears_during_the_write_is_kept(tmp_path, monkeypatch):
    path = tmp_path / "lesson.ipynb"
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text("mine"))
    with pytest.raises(FileExistsError):
        _files.write(path, b"ours", replace=False)
    assert path.read_text() == "mine"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has other permissions and links")
def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(mode=0o600)
    link.symlink_to(file)
    _files.write(link, b"new", replace=True)
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )
