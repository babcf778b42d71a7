"""The worked homework matches the lessons, and stays with the instructor. nbval runs it."""

import re
from pathlib import Path

import nbformat
import pytest

from rlcore.commands import main
from tests.support import HOMEWORK, LESSONS, ROOT, SHIPPED, private_names

each_notebook = pytest.mark.parametrize("path", HOMEWORK, ids=lambda path: path.stem)


def prose(path):
    cells = nbformat.read(path, as_version=4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def problems(path):
    return re.split(r"^## Problem \d\n", prose(path), flags=re.M)[1:]


def test_every_lesson_has_its_homework():
    assert [path.name for path in HOMEWORK] == [path.name for path in LESSONS]


@each_notebook
def test_the_statements_are_the_lessons(path):
    section = prose(ROOT / "notebooks" / path.name).split("## Homework\n")[1].split("\n## ")[0]
    asked = [text.split() for text in re.split(r"^\d\. ", section, flags=re.M)[1:]]
    quoted = [text.split("### Solution")[0].split()[1:] for text in problems(path)]  # after ">"
    assert len(asked) == 3
    assert quoted == asked


@each_notebook
def test_each_problem_is_marked_out_of_ten(path):
    for text in problems(path):
        guide = text.split("### Marking")[1]
        assert sum(map(int, re.findall(r"^\| (\d+) \|", guide, flags=re.M))) == 10
        assert "**Common mistakes.**" in guide


@each_notebook
def test_it_uses_the_public_api_alone(path):
    assert private_names(path) == []


@each_notebook
def test_it_is_stored_as_run_with_its_pictures_described(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert not any(out.get("name") == "stderr" or "ename" in out for out in cell.outputs)
        drawn = any("image/png" in out.get("data", {}) for out in cell.outputs)
        assert drawn == bool(cell.metadata.get("alt"))


def test_students_are_given_the_lessons_alone(tmp_path):
    """The solutions have the lessons' file names, so it is the contents that tell."""
    assert main(["lab", str(tmp_path), "--no-launch"]) == 0
    copies = sorted(tmp_path.rglob("*"))
    assert [path.read_bytes() for path in copies] == [path.read_bytes() for path in SHIPPED]


def test_the_wheel_takes_nothing_from_instructors():
    wheel = pytest.importorskip("hatchling.builders.wheel", reason="hatchling is not installed")
    builder = wheel.WheelBuilder(str(ROOT))
    shared = builder.recurse_explicit_files(builder.config.shared_data)
    sources = {Path(file.path) for file in [*builder.recurse_included_files(), *shared]}
    assert {path for path in sources if not path.is_relative_to(ROOT / "rlcore")} == set(SHIPPED)
