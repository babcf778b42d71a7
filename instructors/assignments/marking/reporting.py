"""Keeps "not marked" apart from 0 in the gradebook, the CSV file and the feedback."""

import csv
import math
from typing import Any

from nbconvert.exporters import HTMLExporter
from nbformat import NotebookNode
from nbgrader.api import Assignment, Grade, Gradebook, MissingEntry, Student
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import GetGrades, SaveAutoGrades
from nbgrader.utils import is_grade

from . import COURSE, NOT_MARKED, grade_id

COLUMNS = [
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),  # nbgrader's columns end here
    *("code_score", "written_score"),
]


def is_marked(grade: Grade) -> bool:
    return grade.auto_score is not None or grade.manual_score is not None


def total(grades: list[Grade], penalty: float = 0.0) -> float | str:
    if not all(is_marked(grade) for grade in grades):
        return NOT_MARKED
    return round(max(0.0, sum(grade.score for grade in grades) - penalty), 2)


def find_grade(step: SaveAutoGrades | GetGrades, cell: NotebookNode) -> Grade:
    return step.gradebook.find_grade(
        grade_id(cell), step.notebook_id, step.assignment_id, step.student_id
    )


class SaveMarks(SaveAutoGrades):
    """Leaves a cell that was not marked to the instructor, like a written answer."""

    def preprocess_cell(self, cell: NotebookNode, resources: dict, index: int) -> tuple:
        if grade_id(cell) == "mark" and cell.outputs[0].get("ename") == NOT_MARKED:
            grade = find_grade(self, cell)
            grade.auto_score, grade.needs_manual_grade = None, True
            self.gradebook.db.commit()
            return cell, resources
        return super().preprocess_cell(cell, resources, index)


class GetMarks(GetGrades):
    """Gives the feedback page NaN for a score that is not known yet, and for its total."""

    def preprocess(self, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        nb, resources = super().preprocess(nb, resources)
        if any(math.isnan(cell.metadata.nbgrader.score) for cell in nb.cells if is_grade(cell)):
            resources["nbgrader"]["score"] = math.nan
        return nb, resources

    def preprocess_cell(self, cell: NotebookNode, resources: dict, index: int) -> tuple:
        cell, resources = super().preprocess_cell(cell, resources, index)
        if is_grade(cell) and not is_marked(find_grade(self, cell)):
            cell.metadata.nbgrader.score = math.nan
        return cell, resources


class FeedbackPage(HTMLExporter):
    """nbgrader's page can show only a number as a score, so this puts words in place of NaN."""

    def from_notebook_node(self, *arguments: Any, **options: Any) -> tuple[str, dict]:
        page, resources = super().from_notebook_node(*arguments, **options)
        return page.replace("Score: nan / ", f"Score: {NOT_MARKED}, out of "), resources


class MarksTable(ExportPlugin):
    """A CSV file with a row for each assignment and student."""

    def export(self, gradebook: Gradebook) -> None:
        rows = [
            row(gradebook, assignment, student)
            for assignment in gradebook.assignments
            for student in gradebook.students
            if not self.assignment or assignment.name in map(str, self.assignment)
            if not self.student or student.id in map(str, self.student)
        ]
        with open(self.to or "grades.csv", "w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            writer.writerows(rows)
        waiting = sum(row["score"] == NOT_MARKED for row in rows)
        if waiting:
            self.log.warning(f"{waiting} of {len(rows)} rows say '{NOT_MARKED}'.")


def row(gradebook: Gradebook, assignment: Assignment, student: Student) -> dict[str, Any]:
    known = {
        "assignment": assignment.name,
        "duedate": assignment.duedate,
        "student_id": student.id,
        "last_name": student.last_name,
        "first_name": student.first_name,
        "email": student.email,
        "max_score": assignment.max_score,
    }
    try:
        submission = gradebook.find_submission(assignment.name, student.id)
    except MissingEntry:
        handed_in = (COURSE / "submitted" / student.id / assignment.name).exists()
        state = NOT_MARKED if handed_in else "not submitted"
        return known | dict.fromkeys(["raw_score", "score", "code_score", "written_score"], state)

    grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
    return known | {
        "timestamp": submission.timestamp,
        "raw_score": total(grades),
        "late_submission_penalty": submission.late_submission_penalty,
        "score": total(grades, submission.late_submission_penalty),
        "code_score": total([grade for grade in grades if grade.name == "mark"]),
        "written_score": total([grade for grade in grades if grade.name != "mark"]),
    }
