"""The six lessons as a student saved them from the release, on today's code."""

import hashlib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

from tests.support import lab_names, private_names

SAVED = sorted((Path(__file__).parent / "notebooks").glob("*.ipynb"))
MOVE = "from tests.released.moves import move_all\nawait move_all(globals())"
over_saved = pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)


def run_and_move(notebook, folder):
    """The names of the labs that were moved."""
    notebook.cells.append(new_code_cell(MOVE))
    resources = {"metadata": {"path": str(folder)}}
    NotebookClient(notebook, resources=resources, store_widget_state=False).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return "".join(output.get("text", "") for output in notebook.cells[-1].outputs).split()


def test_the_copies_are_as_released():
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in SAVED)).hexdigest()
    assert digest == "f4a8663f68f432b97bb3da6e64550017416b1b73b4f64b6c872423251328c2ec"


@over_saved
def test_every_name_that_it_uses_is_still_public(path):
    assert private_names(path) == []


@pytest.mark.full
@over_saved
def test_it_runs_and_its_labs_move(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert sorted(run_and_move(notebook, tmp_path)) == sorted(lab_names(path))


@pytest.mark.full
def test_a_lab_that_breaks_when_moved_is_noticed(tmp_path):
    source = (
        "from rlcore.labs import lab\nfrom rlcore.plots import Picture\n"
        "@lab(x=(0, 1))\n"
        "def broken(x=1): return Picture(lambda ax: ax.plot([0, 1 / x]), 'A line.')"
    )
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        run_and_move(new_notebook(cells=[new_code_cell(source)]), tmp_path)
