import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

from rlcore import __version__
from rlcore.commands import lessons, main
from tests.commands.test_exports import FROM_URL
from tests.support import LESSONS, ROOT


def test_lab_copies_the_lessons_and_keeps_a_students_file(tmp_path, capsys):
    mine = tmp_path / LESSONS[1].name
    mine.write_text("my work")
    assert main(["lab", str(tmp_path), "--no-launch"]) == 0
    assert mine.read_text() == "my work"
    assert f"kept   {mine}, which cannot be read" in capsys.readouterr().out
    assert (tmp_path / LESSONS[0].name).read_bytes() == LESSONS[0].read_bytes()
    assert len(list(tmp_path.iterdir())) == 6


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("1", 1),
        ("05", 5),
        ("bandits", 1),
        (" Thompson sampling", 2),
        ("control", 6),
        ("05_blackjack.ipynb", 5),
    ],
)
def test_a_lesson_by_number_or_name(name, number):
    assert lessons.find(name) == LESSONS[number - 1]


def test_a_path_is_that_file_and_never_the_shipped_lesson(tmp_path, monkeypatch):
    mine = tmp_path / LESSONS[5].name
    with pytest.raises(ValueError, match="there is no notebook"):
        lessons.find(str(mine))
    mine.touch()
    monkeypatch.chdir(tmp_path)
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
    for line, path in zip(capsys.readouterr().out.splitlines(), LESSONS, strict=True):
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
        (["present", "7"], "must be one of 1 bandits"),
        (["present", "mc"], "must be one of"),
        (["present", "1"], "needs Voilà"),
        (["lab", str(ROOT / "README.md" / "lessons")], "cannot write to the folder"),
        (["export", "colab", *FROM_URL, "--to", str(ROOT / "README.md")], "cannot write to the"),
        (["export", "colab", "9", *FROM_URL, "--to", "x"], "must be one of"),
        (["export", "html", "--to", "x"], "needs an optional extra"),
        (["links", "github.com/u/r", "--colab", "../x"], "inside the repository"),
        *[(["lab", "~nosuchuser/x"], "home folder that does not exist")] * (os.name == "posix"),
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


def used_clone(folder):
    """What a wheel is built from, with the litter that teaching leaves."""
    for name in ("rlcore", "notebooks"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    (folder / "notebooks" / ".ipynb_checkpoints").mkdir(exist_ok=True)
    for name in (".ipynb_checkpoints/01_bandits-checkpoint.ipynb", "05_handout.ipynb", "lab.csv"):
        (folder / "notebooks" / name).write_text("{}")
    return folder


@pytest.mark.full
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_works_outside_the_clone(source, tmp_path):
    pytest.importorskip("hatchling", reason="hatchling is not installed")

    def python(*words, **options):
        done = subprocess.run(
            [sys.executable, *map(str, words)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    if source == "wheel":
        python("-m", "pip", "wheel", *offline, used_clone(tmp_path / "clone"))
        package = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git clone")
    python("-m", "pip", "install", *offline, "--target", "site", package)
    shipped = (tmp_path / "site" / "rlcore" / "lessons").iterdir()
    assert sorted(path.name for path in shipped) == [path.name for path in LESSONS]
    there = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    found = python(
        "-c",
        "from rlcore.commands.lessons import find; print(find('6'))",
        **there,
    )
    assert str(tmp_path / "site") in found
    assert python("-m", "rlcore", "--version", **there).split() == ["rlcore", __version__]
    assert "present" in python("-m", "rlcore", "--help", **there)
    assert python("-m", "rlcore", "links", "https://github.com/uni/rl", **there).count("\n") == 6
    python("-m", "rlcore", "lab", "--no-launch", **there)
    assert sorted(p.name for p in (tmp_path / "rlcore-lessons").iterdir()) == [
        p.name for p in LESSONS
    ]
    assert list((tmp_path / "site").glob("*/rlcore*"))  # the command's script
