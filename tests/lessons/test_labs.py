"""Every control of every lab, in a real kernel. New lessons and labs are found by themselves."""

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

from rlcore.saving import MARK
from tests.support import LESSONS, ROOT

DRIVE = "from tests.lessons.lab_driver import work_all\nawait work_all()"


def drive(notebook):
    notebook.cells.append(new_code_cell(DRIVE))
    here = {"metadata": {"path": str(ROOT)}}
    NotebookClient(
        notebook, kernel_name="python3", resources=here, store_widget_state=False
    ).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = sum(MARK in output.get("metadata", {}) for output in outputs)
    assert int(notebook.cells[-1].outputs[-1].text) == shown > 0


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_every_control_of_every_lab(path):
    drive(nbformat.read(path, as_version=4))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("1", "x changes nothing"),
        ("1 / x", "ZeroDivisionError"),
        ("np.log(x)", "RuntimeWarning"),
    ],
)
def test_the_lab_test_can_fail(body, complaint):
    source = (
        "import numpy as np\nfrom rlcore.labs import lab\nfrom rlcore.plots import Picture\n"
        "@lab(x=(0, 2))\n"
        f"def broken(x=1): return Picture(lambda ax: ax.plot([0, {body}]), 'a line')"
    )
    with pytest.raises(CellExecutionError, match=complaint):
        drive(new_notebook(cells=[new_code_cell(source)]))
