"""A copy of the course folder, worked by nbgrader's own commands."""

import csv
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig

import nbformat

from tests.support import ROOT

COURSE = ROOT / "instructors" / "assignments"
ASSIGNMENTS = {"drift": ("worlds", "Tracker"), "racetrack": ("tracks", "Driver")}
# nbgrader looks for the command alembic, so it needs the PATH of an active environment.
ACTIVE_PATH = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


def source(name):
    return nbformat.read(COURSE / "source" / name / f"{name}.ipynb", as_version=4)


def cell(notebook, grade_id):
    (found,) = (
        c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade_id") == grade_id
    )
    return found


def model_answer(name):
    return cell(source(name), "answer").source


def support(name, course=COURSE):
    """The names in the module that goes out with an assignment."""
    return runpy.run_path(str(course / "source" / name / f"{ASSIGNMENTS[name][0]}.py"))


def entrant(name, answer):
    """The agent or learner that the text of an answer cell defines."""
    names = {}
    exec("import numpy as np\nfrom rlcore import montecarlo as mc", names)
    exec(f"from rlcore.bandits import SimpleAgent\n{answer}", names)
    return names[ASSIGNMENTS[name][1]]()


class Course:
    def __init__(self, folder, seed=None):
        self.folder = folder
        shutil.copytree(COURSE / "source", folder / "source")
        shutil.copytree(COURSE / "marking", folder / "marking")
        shutil.copy(COURSE / "nbgrader_config.py", folder)
        if seed is not None:
            (folder / "seed.txt").write_text(f"{seed}\n")

    def set_constants(self, name, **constants):
        """Changes constants in an assignment's module, as an instructor might."""
        file = self.folder / "source" / name / f"{ASSIGNMENTS[name][0]}.py"
        lines = "".join(f"{constant} = {value}\n" for constant, value in constants.items())
        text = file.read_text("utf-8").replace("def assess(", f"{lines}def assess(")
        file.write_text(text, "utf-8")

    def nbgrader(self, *arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "nbgrader", *arguments],
            cwd=self.folder,
            env=os.environ | {"PATH": ACTIVE_PATH},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    def released(self, name, answer=None):
        """The students' notebook, perhaps with an answer typed in."""
        notebook = nbformat.read(self.folder / "release" / name / f"{name}.ipynb", as_version=4)
        if answer is not None:
            cell(notebook, "answer").source = answer
        return notebook

    def hand_in(self, student, name, notebook):
        folder = self.folder / "submitted" / student / name
        folder.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, folder / f"{name}.ipynb")

    def marks(self):
        """The rows of the exported CSV file, by assignment and student."""
        self.nbgrader("export", "--to", "marks.csv")
        with open(self.folder / "marks.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        return {(row["assignment"], row["student_id"]): row for row in rows}

    def feedback(self, student, name):
        return (self.folder / "feedback" / student / name / f"{name}.html").read_text("utf-8")
