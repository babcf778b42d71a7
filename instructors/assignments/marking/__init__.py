"""Additions to nbgrader, in the order of their use: collecting, repairing, running, scoring and
reporting. `nbgrader_config.py` switches them on."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_grade

COURSE = Path(__file__).resolve().parent.parent
NOT_MARKED = "not marked"


def grade_id(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def position(cells: list[NotebookNode], name: str | None) -> int:
    """The index of the cell that has this nbgrader ID."""
    return [grade_id(cell) for cell in cells].index(name)


def source_cells(assignment: str, notebook: str) -> list[NotebookNode]:
    """The cells of the instructor's notebook."""
    path = COURSE / "source" / assignment / f"{notebook}.ipynb"
    cells = nbformat.read(path, as_version=4).cells
    code = {grade_id(cell): cell.source for cell in cells if cell.cell_type == "code"}
    graded = [grade_id(cell) for cell in cells if cell.cell_type == "code" and is_grade(cell)]
    if "answer" not in code or graded != ["mark"] or "def score_submission(" not in code["mark"]:
        raise SystemExit(
            f"Nothing was marked: {path} needs a code cell with the ID 'answer', and one with the "
            "ID 'mark' that defines score_submission(seed). No other code cell may have points."
        )
    return cells
