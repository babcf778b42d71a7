"""Settings for nbgrader, which reads this file when it is run in this folder."""

import os
import re
from pathlib import Path

from nbformat.v4 import new_output
from nbgrader.utils import is_grade, is_solution

COURSE = Path(__file__).resolve().parent


def hand_over_seed(**_):
    """Passes the seed to the kernel. nbgrader would ignore any error here but SystemExit."""
    file = COURSE / "seed.txt"
    seed = file.read_text("utf-8-sig", "replace").strip() if file.exists() else None
    if not re.fullmatch(r"[1-9][0-9]{8,99}", seed or ""):
        raise SystemExit(
            f"Nothing was marked: {file} must hold a secret whole number of 9 to 100 digits, but "
            + ("there is no such file" if seed is None else f"it holds {seed[:40]!r}")
        )
    os.environ.update(RLCORE_MARKING_SEED=seed, RLCORE_NO_PROGRESS="1")


def marking_cells(notebook):
    cells = enumerate(notebook.cells)
    return [i for i, c in cells if c.cell_type == "code" and is_grade(c) and not is_solution(c)]


def stop_at_the_mark(notebook, resources):
    """Runs every cell as far as the marking cell, and none of the practice below it."""
    last = max(marking_cells(notebook), default=-1)
    for index, cell in enumerate(notebook.cells):
        cell.metadata["tags"] = ["skip-execution"] if index > last else []
    return notebook, resources


def insist_on_a_number(notebook, resources):
    """nbgrader gives full marks to a cell that ends with no result, or with any but a number."""
    for index in marking_cells(notebook):
        outputs = notebook.cells[index].outputs
        ends = [out for out in outputs if out.output_type in ("execute_result", "error")]
        text = ends[0].get("data", {}).get("text/plain", "") if ends else ""
        if not (re.fullmatch(r"\d+\.?\d*", text) or (ends and ends[0].output_type == "error")):
            why = "The marking cell did not end with a number."
            outputs.insert(0, new_output("error", ename="NoMark", evalue=why, traceback=[why]))
    return notebook, resources


c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "rlcore"
c.CourseDirectory.root = str(COURSE)

c.Autograde.pre_convert_hook = hand_over_seed
c.Autograde.sanitize_preprocessors.append(stop_at_the_mark)
c.Autograde.autograde_preprocessors.insert(1, insist_on_a_number)  # just after Execute
c.OverwriteCells.add_missing_cells = True
c.Execute.timeout = 120  # seconds, for each cell
c.Execute.iopub_timeout = 20  # and then for an interrupted cell to stop
# Otherwise any warning, such as NumPy's on dividing by zero, would cost all the marks.
c.IgnorePattern.enabled, c.IgnorePattern.pattern = True, r"[\s\S]"

# For zip_collect: STUDENT_…NOTEBOOK….ipynb, such as s1234_drift.ipynb or s1234_77_drift-1.ipynb
c.FileNameCollectorPlugin.named_regexp = (
    r".*[/\\](?P<student_id>[^/\\_]+)_[^/\\]*(?P<file_id>drift|racetrack)[^/\\]*$"
)
