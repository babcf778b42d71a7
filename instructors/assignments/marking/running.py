"""Runs a submission in a kernel, and then has its agent scored in another process.

The kernel is never given the seed, and the scoring process takes only the agent from the kernel.
"""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook, new_output
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.preprocessors import Execute
from nbgrader.utils import rmtree

from . import COURSE, NOT_MARKED, grade_id, position, source_cells

SCORING = Path(__file__).with_name("scoring.py")

Outcome = tuple[float | None, str]  # the marks, or None if it is not marked; and the feedback


def read_seed() -> str:
    file = COURSE / "seed.txt"
    seed = file.read_text("utf-8-sig", "replace").strip() if file.exists() else None
    if seed is None or not re.fullmatch(r"[1-9][0-9]{8,99}", seed):
        found = "there is no such file" if seed is None else f"it holds {seed[:40]!r}"
        # After any other exception, nbgrader would go on to the next student.
        raise SystemExit(
            f"Nothing was marked: {file} must hold a secret whole number of 9 to 100 digits, "
            f"but {found}"
        )
    return seed


def start_marking(notebooks: list[str], **_: str) -> None:
    """Removes a student's earlier result, so that it cannot outlast an attempt that fails."""
    read_seed()
    student, assignment = Path(notebooks[0]).parts[-3:-1]
    feedback = COURSE / "feedback" / student / assignment
    if feedback.exists():
        rmtree(str(feedback))
    with Gradebook(f"sqlite:///{COURSE / 'gradebook.db'}") as gradebook:
        try:
            submission = gradebook.find_submission(assignment, student)
        except MissingEntry:
            return
        for notebook in submission.notebooks:
            for grade in notebook.grades:
                grade.auto_score, grade.needs_manual_grade = None, True
        gradebook.db.commit()


def errors(cells: list[NotebookNode]) -> list[str]:
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [f"{output.ename}: {output.evalue}" for output in outputs if "ename" in output]


def defines_more(cells: list[NotebookNode], source: list[NotebookNode]) -> bool:
    """Whether the student defined a class or a function outside the answer cell."""
    given = [cell.source for cell in source]
    own = [c for c in cells if c.cell_type == "code" and c.source not in given]
    definition = re.compile(r"^\s*(class|def) ", re.MULTILINE)
    return any(definition.search(cell.source) for cell in own if grade_id(cell) != "answer")


class RunAndScore(Execute):
    """Runs the cells above the marking cell, and writes the outcome under that cell."""

    def preprocess(self, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        names = resources["nbgrader"]
        source = source_cells(names["assignment"], names["notebook"])
        index = position(nb.cells, "mark")
        cell = nb.cells[index]
        cell.source = source[position(source, "mark")].source

        if "problem" in cell.metadata:
            marks, text = None, cell.metadata.problem
        else:
            above = new_notebook(cells=[], metadata=nb.metadata)
            above.cells = nb.cells[:index]
            marks, text = self.mark(above, cell.source, names["assignment"], resources)
            failures = errors(nb.cells[:index])
            if marks == 0 and (failures or defines_more(nb.cells, source)):
                marks = None
                text += "\nThat 0 may be wrong, since another cell failed or holds more code."
            if marks is None and failures:
                text += f"\nThe first error in the notebook is {failures[0]}"

        if marks is None:
            text = (
                f"This could not be marked automatically. Your instructor gives the mark.\n\n{text}"
            )
            cell.outputs = [new_output("error", ename=NOT_MARKED, evalue="", traceback=[text])]
        else:
            # nbgrader takes the cell's result as the marks.
            cell.outputs = [
                new_output("stream", name="stdout", text=text),
                new_output("execute_result", data={"text/plain": str(marks)}),
            ]
        level = logging.WARNING if marks is None else logging.INFO
        summary = NOT_MARKED if marks is None else f"{marks} marks"
        self.log.log(level, f"{names['student']}: {summary}. {text.splitlines()[-1]}")
        return nb, resources

    def mark(self, above: NotebookNode, marking: str, assignment: str, resources: dict) -> Outcome:
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            folder = Path(temporary)
            shutil.copytree(resources["metadata"]["path"], folder / "work")
            shutil.copytree(
                COURSE / "source" / assignment,
                folder / "fresh",
                ignore=shutil.ignore_patterns("*.ipynb", "__pycache__"),
            )
            saving = new_code_cell(
                f"{marking}\n"
                f"__import__('runpy').run_path({str(SCORING)!r})['save']"
                f"(score_submission, {str(folder)!r})"
            )
            above.cells.append(saving)
            try:
                super().preprocess(above, {"metadata": {"path": str(folder / "work")}})
            except DeadKernelError:
                return None, "The kernel died while it ran the notebook."
            except (CellTimeoutError, TimeoutError):
                return None, "A cell ran for too long, and could not be stopped."

            if not (folder / "agent.pickle").exists():
                reason = "The answer uses something that cannot be copied out of the notebook."
                return None, " ".join([reason, *errors([saving])])
            return self.score(folder)

    def score(self, folder: Path) -> Outcome:
        seed = read_seed()
        try:
            subprocess.run(
                [sys.executable, "-P", str(SCORING), str(folder)],
                input=seed.encode(),
                stdout=subprocess.DEVNULL,  # The agent's output could hold the seed.
                stderr=subprocess.DEVNULL,
                cwd=folder / "work",
                env=os.environ | {"MPLBACKEND": "agg", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
                timeout=self.timeout,
            )
        except subprocess.TimeoutExpired:
            return 0.0, f"The scoring was stopped after {self.timeout} seconds."
        file = folder / "outcome.json"
        if not file.exists():
            return None, "The process that scored the answer died."
        marks, text = json.loads(file.read_text("utf-8"))
        return marks, text.replace(seed, "(the seed)")
