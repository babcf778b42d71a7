import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

from rlcore.commands import lessons, main
from tests.commands.test_exports import FROM_URL
from tests.support import LESSONS, ROOT, SHIPPED


def test_lab_copies_the_lessons_and_keeps_a_students_file(tmp_path, capsys):
    mine = tmp_path / LESSONS[1].name
    mine.write_text("my work")
    assert main(["lab", str(tmp_path), "--no-launch"]) == 0
    assert mine.read_text() == "my work"
    assert f"kept   {mine}, which cannot be read" in capsys.readouterr().out
    assert (tmp_path / LESSONS[0].name).read_bytes() == LESSONS[0].read_bytes()
    assert len(list(tmp_path.iterdir())) == 7


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("1", 1),
        ("05", 5),
        ("bandits", 1),
        (" Thompson sampling", 2),
        ("control", 6),
        ("05_blackjack", 5),
    ],
)
def test_a_lesson_by_number_or_name(name, number, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert lessons.find(name) == LESSONS[number - 1]
    assert capsys.readouterr().out == f"using {LESSONS[number - 1]}\n"


@pytest.mark.parametrize("names", [["5"], ["blackjack"], []])
@pytest.mark.parametrize("folder", [".", "rlcore-lessons", "notebooks"])
def test_an_export_uses_the_users_copy(folder, names, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mine = tmp_path / folder / LESSONS[4].name
    mine.parent.mkdir(exist_ok=True)
    mine.write_bytes(LESSONS[4].read_bytes().replace(b"import numpy", b"import mine, numpy"))
    assert main(["export", "colab", *names, *FROM_URL, "--to", "out"]) == 0
    assert b"import mine" in (tmp_path / "out" / mine.name).read_bytes()
    assert f"using {mine}\n" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["rlcore-lessons", "my-lessons"])
def test_lab_inside_the_lessons_folder_opens_that_folder(name, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "jupyterlab.labapp.LabApp.launch_instance", lambda _: opened.append(os.getcwd())
    )
    assert main(["lab", str(tmp_path / name), "--no-launch"]) == 0
    monkeypatch.chdir(tmp_path / name)
    assert main(["lab"]) == 0
    assert opened == [str(tmp_path / name)]
    assert sorted(os.listdir()) == [path.name for path in SHIPPED]


def test_a_stray_lesson_does_not_hide_the_folder_with_the_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "--no-launch"]) == 0
    shutil.copy(LESSONS[0], tmp_path)
    assert main(["lab", "--no-launch"]) == 0
    assert sorted(os.listdir()) == [LESSONS[0].name, "rlcore-lessons"]


def test_lab_replaces_an_empty_file(tmp_path):
    (tmp_path / LESSONS[0].name).touch()
    assert main(["lab", str(tmp_path), "--no-launch"]) == 0
    assert (tmp_path / LESSONS[0].name).read_bytes() == LESSONS[0].read_bytes()


def test_a_path_is_that_file_and_never_the_shipped_lesson(tmp_path, monkeypatch):
    mine = tmp_path / LESSONS[5].name
    monkeypatch.chdir(tmp_path)
    for name in (str(mine), mine.name):
        with pytest.raises(ValueError, match="there is no notebook"):
            lessons.find(name)
    mine.touch()
    assert lessons.find(str(mine)) == lessons.find(mine.name).resolve() == mine


@pytest.mark.parametrize(
    "command", [["refresh", "--force"], ["export", "colab", *FROM_URL, "--to=x"]]
)
@pytest.mark.parametrize(
    "content",
    [b"", b"{}", b"[]", b"\xff", b'{"nbformat": 4, "nbformat_minor": 5}', b'{"cells": [', b"null"],
)
def test_a_file_that_is_no_notebook_gets_one_line(command, content, tmp_path, capsys):
    (path := tmp_path / "broken.ipynb").write_bytes(content)
    assert main([*command[:2], str(path), *command[2:]]) == 1
    assert capsys.readouterr().err == f"rlcore: {path} is not a whole Jupyter notebook\n"


def test_help_prints_in_any_code_page():
    done = subprocess.run(
        [sys.executable, "-m", "rlcore", "present", "--help"],
        env=os.environ | {"PYTHONIOENCODING": "cp1251"},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"usage: rlcore present" in done.stdout


@pytest.mark.parametrize(
    ("url", "spec"),
    [
        ("https://github.com/uni/rl-course", "gh/uni/rl-course"),
        ("https://me:secret@github.com/uni/rl.v2.git/", "gh/uni/rl.v2"),
        ("git@github.com:uni/rl.git", "gh/uni/rl"),
        ("https://gitlab.com/uni/staff/rl", "gl/uni%2Fstaff%2Frl"),
        ("ssh://git@git.example.org:22/rl.git", "git/https%3A%2F%2Fgit.example.org%2Frl.git"),
        ("ssh://git@ssh.github.com:443/u/r.git", "gh/u/r"),
        ("git@github.com:42/r.git", "gh/42/r"),
        ("www.github.com/u/r", "gh/u/r"),
        ("git@git.uni.edu:2026/r.git", "git/https%3A%2F%2Fgit.uni.edu%2F2026%2Fr.git"),
        ("http://git.uni.edu:3000/u/r.git", "git/http%3A%2F%2Fgit.uni.edu%3A3000%2Fu%2Fr.git"),
        ("https://www.uni.edu/u/r.git", "git/https%3A%2F%2Fwww.uni.edu%2Fu%2Fr.git"),
    ],
)
def test_links(url, spec, capsys):
    assert main(["links", url]) == 0
    for line, path in zip(capsys.readouterr().out.splitlines(), SHIPPED, strict=True):
        assert (
            f"(https://mybinder.org/v2/{spec}/HEAD?urlpath=lab/tree/notebooks/{path.name})" in line
        )
        colab = f"(https://colab.research.google.com/github/{spec[3:]}/blob/HEAD/colab/{path.name})"
        assert (colab in line) == ("Colab" in line) == spec.startswith("gh/")


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_links_default_to_the_git_remote(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "-q"], check=True)
    assert main(["links"]) == 1
    subprocess.run(["git", "remote", "add", "origin", "git@github.com:uni/rl.git"], check=True)
    assert main(["links"]) == 0
    assert "/gh/uni/rl/" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["present", "7"], "must be one of 0 glossary, 1 bandits"),
        (["present", "mc"], "must be one of"),
        (["present", "1"], "pip install voila"),
        (["lab", str(ROOT / "README.md" / "lessons")], "cannot write to the folder"),
        (["export", "colab", *FROM_URL, "--to", str(ROOT / "README.md")], "cannot write to the"),
        (["export", "colab", "9", *FROM_URL, "--to", "x"], "must be one of"),
        (["export", "html", "--to", "x"], "needs an optional extra"),
        (["links", "github.com/u/r", "--colab", "../x"], "inside the repository"),
        (["export", "html", "--tagged", "--to", "x"], "no effect without --no-answers"),
        pytest.param(
            ["lab", "~nosuchuser/x"],
            "home folder that does not exist",
            marks=pytest.mark.skipif(os.name != "posix", reason="Windows does not look users up"),
        ),
        *[
            (["links", url], "must be a repository's")
            for url in (
                "hello",
                "https://github.com/uni",
                "https://example.org/a/b",
                "/home/rl.git",
                "git@github.com-work:u/r.git",
                "http://git.uni.edu:3000/u/r",
                "https://github.com/uni/rl/tree/main",
            )
        ],
    ],
)
def test_a_mistake_gets_one_line(words, message, capsys, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert main(words) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
