import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

from rlcore import __version__
from rlcore.commands import lessons, main
from tests.support import LESSONS, ROOT


def test_lab_copies_the_lessons_and_keeps_a_students_file(tmp_path, capsys):
    mine = tmp_path / LESSONS[1].name
    mine.write_text("my work")
    assert main(["lab", str(tmp_path), "--no-launch"]) == 0
    assert mine.read_text() == "my work"
    assert f"kept   {mine}" in capsys.readouterr().out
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


@pytest.mark.parametrize(
    ("url", "spec"),
    [
        ("https://github.com/uni/rl-course", "gh/uni/rl-course"),
        ("https://me:secret@github.com/uni/rl.v2.git/", "gh/uni/rl.v2"),
        ("git@github.com:uni/rl.git", "gh/uni/rl"),
        ("https://gitlab.com/uni/staff/rl", "gl/uni%2Fstaff%2Frl"),
        ("ssh://git@git.example.org:22/rl.git", "git/https%3A%2F%2Fgit.example.org%2Frl.git"),
    ],
)
def test_links(url, spec, capsys):
    assert main(["links", url]) == 0
    for line, path in zip(capsys.readouterr().out.splitlines(), LESSONS, strict=True):
        assert (
            f"(https://mybinder.org/v2/{spec}/HEAD?urlpath=lab/tree/notebooks/{path.name})" in line
        )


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
        *[
            (["links", url], "must be a repository's")
            for url in (
                "hello",
                "https://github.com/uni",
                "https://example.org/a/b",
                "/home/rl.git",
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
