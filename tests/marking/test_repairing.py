"""Where the marking cell goes, and when a written answer is left to the instructor."""

import importlib

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.marking.course import COURSE, cell, source

pytest.importorskip("nbgrader", reason="the marking extra is not installed")

AGENT, EXPERIMENT = "class Tracker(SimpleAgent): c = 1", "class Tracker(SimpleAgent): c = 0"
EMPTY = "YOUR ANSWER HERE"


@pytest.fixture
def repair(monkeypatch):
    monkeypatch.syspath_prepend(COURSE)
    step = importlib.import_module("marking.repairing").RepairCells()
    resources = {"nbgrader": {"assignment": "drift", "notebook": "drift"}}
    return lambda notebook: step.preprocess(notebook, resources)[0]


@pytest.fixture
def notebook():
    notebook = source("drift")
    cell(notebook, "answer").source = AGENT
    cell(notebook, "mark").source = cell(notebook, "mark").source.splitlines()[0]
    cell(notebook, "written").source = EMPTY
    return notebook


def above_the_marking_cell(notebook):
    return [c.source for c in notebook.cells[: notebook.cells.index(cell(notebook, "mark"))]]


@pytest.mark.parametrize("mishap", ["deleted", "moved up", "copied", "no metadata or ids"])
def test_the_marking_cell_goes_between_the_agent_and_the_experiments(repair, notebook, mishap):
    marking = cell(notebook, "mark")
    notebook.cells.insert(notebook.cells.index(marking), new_code_cell("HELPER = 1"))
    notebook.cells.insert(-2, new_code_cell(EXPERIMENT))
    if mishap in ("deleted", "moved up"):
        notebook.cells.remove(marking)
    if mishap == "moved up":
        notebook.cells.insert(0, marking)
    if mishap == "copied":
        notebook.cells.append(new_code_cell(marking.source, metadata=marking.metadata))
    if mishap == "no metadata or ids":
        for each in notebook.cells:
            each.metadata = {}
            del each["id"]
    assert above_the_marking_cell(repair(notebook))[-2:] == [AGENT, "HELPER = 1"]
    assert "problem" not in cell(notebook, "mark").metadata


def test_an_agent_that_is_only_below_the_marking_cell_is_run(repair, notebook):
    cell(notebook, "answer").source = ""
    notebook.cells.append(new_code_cell(AGENT))
    assert above_the_marking_cell(repair(notebook))[-1] == AGENT


@pytest.mark.parametrize("place", ["a new cell", "a comment", "the question", "the title"])
def test_an_answer_written_elsewhere_is_left_to_the_instructor(repair, notebook, place):
    if place == "a new cell":
        notebook.cells.append(new_markdown_cell("My answer."))
    elif place == "a comment":
        notebook.cells.append(new_code_cell("# My answer."))
    else:
        notebook.cells[-2 if place == "the question" else 0].source += "My answer."
    assert "elsewhere in the notebook" in cell(repair(notebook), "written").source


def test_a_submission_from_an_earlier_wording_is_read_like_any_other(repair, notebook):
    notebook.cells[0].source = "# An earlier title"
    cell(notebook, "mark").source = "# An earlier comment"
    assert above_the_marking_cell(repair(notebook))[-1] == AGENT
    assert "No answer was found" in cell(notebook, "written").source
