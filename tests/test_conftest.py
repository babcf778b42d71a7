"""The test run itself, on a tiny project with our settings and a stand-in lab driver."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.support import ROOT

ONE_LAB = """
import sys, __main__
def lab(): return lambda function: setattr(__main__, "work", function)
@lab()
def only(full): {}
"""
FILES = {
    "tests/lessons/lab_driver.py": "import __main__\nasync def work_all(full): __main__.work(full)",
    "tests/test_skips.py": "import pytest\ndef test_skip(): pytest.skip()",
    "tests/test_slow.py": "import pytest\n@pytest.mark.full\ndef test_slow(): pass",
    "tests/browser/test_page.py": "def test_page(): pass",
}


@pytest.fixture
def project(tmp_path):
    for folder in (
        *("tests/lessons", "tests/browser", "notebooks/.ipynb_checkpoints"),
        *("instructors/homework", "instructors/assignments"),
    ):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("conftest.py", "pyproject.toml", "tests/support.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    for name, code in {"homework/01_solved": "x = 1", "assignments/01_set": "1 / 0"}.items():
        notebook = new_notebook(cells=[new_code_cell(code)])
        nbformat.write(notebook, tmp_path / "instructors" / f"{name}.ipynb")
    return tmp_path


def write_lesson(project, name, work):
    cells = [new_code_cell(ONE_LAB.format(work)), new_code_cell("work")]
    nbformat.write(new_notebook(cells=cells), project / "notebooks" / f"{name}.ipynb")


def run(project, *options):
    """The exit code, and for each file what went amiss with each of its tests."""
    command = [sys.executable, "-m", "pytest", "--junitxml=report.xml", *options]
    code = subprocess.run(command, cwd=project, check=False).returncode
    files = {}
    for case in ElementTree.parse(project / "report.xml").iter("testcase"):
        name = case.get("classname").removesuffix(".ipynb").split(".")[-1]
        files.setdefault(name, []).append("".join(f"{part.tag}: {part.text}" for part in case))
    return code, files


def test_two_workers_run_each_lesson_with_its_labs_and_notice_a_skip(project):
    write_lesson(project, "01_good", "print(2 if full else 1)")
    for stray in ("Untitled", "01_good-Copy1", ".ipynb_checkpoints/01_good-checkpoint"):
        write_lesson(project, stray, "1 / 0")
    code, files = run(project, "-n2", "--no-skips")
    assert files.pop("test_skips")[0].startswith("skipped")
    assert files == {"01_good": ["", "", ""]}
    assert code == pytest.ExitCode.TESTS_FAILED


@pytest.mark.full
def test_full_adds_the_rest_and_a_skip_alone_is_no_failure(project):
    write_lesson(project, "01_good", "print(1 if full else 2)")
    code, files = run(project, "-n2", "--full")
    assert files.pop("01_solved") == [""]  # its one cell, and no test of labs
    assert set(files) == {"01_good", "test_page", "test_skips", "test_slow"}
    assert code == pytest.ExitCode.OK


@pytest.mark.full
def test_the_test_of_a_lessons_labs_can_fail(project):
    faults = {
        "01_raises": ("1 / 0", "ZeroDivisionError"),
        "02_warns": ("print(1); print('careful', file=sys.stderr)", "careful"),
        "03_misses_a_lab": ("print(0)", "of 1 labs"),
        "04_dies": ("import os; os._exit(1)", "has died"),
    }
    for name, (work, _) in faults.items():
        write_lesson(project, name, work)
    _, files = run(project, "-n2", "notebooks")
    for name, (_, complaint) in faults.items():
        assert files[name][:2] == ["", ""]
        assert complaint in files[name][2]
