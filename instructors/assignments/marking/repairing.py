"""Gives a submission exactly one marking cell and one cell for each written answer.

Students copy, split, move and delete cells, and some editors drop the cells' metadata. nbgrader
cannot mark such a notebook as it is.
"""

import re
from copy import deepcopy

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import is_grade

from . import grade_id, position, source_cells

Cells = list[NotebookNode]

EMPTY_ANSWER = "YOUR ANSWER HERE"  # what nbgrader puts in the students' copy
LOOK_ELSEWHERE = "*No answer was found in this cell. It may be elsewhere in the notebook.*"


class RepairCells(NbGraderPreprocessor):
    def preprocess(self, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        source = source_cells(
            resources["nbgrader"]["assignment"], resources["nbgrader"]["notebook"]
        )
        cells = nb.cells
        restore_ids(cells, source)
        cells = join_split_code(cells)
        cells = with_marking_cell(cells, source)
        for original in source:
            if is_grade(original) and original.cell_type == "markdown":
                cells = with_written_cell(cells, original)

        # nbgrader allows each of its IDs once, so only the first copy of a cell keeps it.
        for index, cell in enumerate(cells):
            if position(cells, grade_id(cell)) < index:
                cell.metadata.pop("nbgrader", None)
            cell.id = f"cell-{index}"
        nb.cells, nb.nbformat_minor = cells, 5
        return nb, resources


def is_copy(cell: NotebookNode, original: NotebookNode) -> bool:
    """Whether a student's cell was made from this cell of the instructor's notebook."""
    if grade_id(cell) is not None:
        return grade_id(cell) == grade_id(original)
    return cell.get("id") == original.get("id", "") or cell.source == original.source


def restore_ids(cells: Cells, source: Cells) -> None:
    """Replaces the metadata of each cell by nbgrader's metadata for it, or by none."""
    for cell in cells:
        originals = [original for original in source if is_copy(cell, original)]
        cell.metadata = NotebookNode()
        if originals and grade_id(originals[0]):
            cell.metadata.nbgrader = deepcopy(originals[0].metadata.nbgrader)


def join_split_code(cells: Cells) -> Cells:
    """Joins the parts of an answer cell that was split in the middle of a class or function."""
    joined: Cells = []
    for cell in cells:
        both_answers = joined and grade_id(joined[-1]) == grade_id(cell) == "answer"
        if both_answers and cell.source.lstrip("\n").startswith((" ", "\t")):
            joined[-1].source += "\n" + cell.source
        else:
            joined.append(cell)
    return joined


def with_marking_cell(cells: Cells, source: Cells) -> Cells:
    """Puts the instructor's marking cell below the student's agent and above their experiments."""
    index = position(source, "mark")
    marking, later = deepcopy(source[index]), source[index + 1 :]
    kept, places = [], []
    for cell in cells:
        if grade_id(cell) == "mark" or cell.source.startswith("# The marking cell."):
            # A student may have typed code here, so the cell stays unless it is only comments.
            cell.metadata = NotebookNode()
            if re.search(r"^\s*[^#\s]", cell.source, re.MULTILINE):
                kept.append(cell)
            places.append(len(kept))
        else:
            kept.append(cell)

    model = source[position(source, "answer")].source
    versions = [i for i, cell in enumerate(kept) if defines_agent(cell, model)]
    attempts = [i for i in versions if not is_blank(kept[i], model)]
    if attempts:
        for i in set(versions) - set(attempts):
            kept[i].metadata.tags = ["skip-execution"]  # It would replace the student's agent.

    first = min(attempts or versions, default=-1)
    places = [place for place in places if place > first]
    if not places:
        # The cells that came after the marking cell show where it belongs.
        followers = [i for i, cell in enumerate(kept) if any(is_copy(cell, c) for c in later)]
        places = [i for i in followers if i > first] or [len(kept)]
        if len({kept[i].source for i in attempts if i < places[0]}) > 1:
            marking.metadata.problem = (
                "The notebook has several versions of the answer and no marking cell below them, "
                "so it is not clear which one to mark."
            )
    return [*kept[: places[0]], marking, *kept[places[0] :]]


def defines_agent(cell: NotebookNode, model: str) -> bool:
    """Whether the cell defines a class or function that the model answer defines."""
    definition = re.compile(r"^(?:class|def) (\w+)", re.MULTILINE)
    shared = set(definition.findall(cell.source)) & set(definition.findall(model))
    return cell.cell_type == "code" and bool(shared)


def is_blank(cell: NotebookNode, model: str) -> bool:
    """Whether each part that the student should write is still as it was handed out."""
    blanks = re.findall(r"# YOUR CODE HERE\s+raise NotImplementedError", cell.source)
    return len(blanks) == model.count("BEGIN SOLUTION") > 0


def with_written_cell(cells: Cells, original: NotebookNode) -> Cells:
    """Merges the parts and copies of a written answer into one cell.

    nbgrader would give 0 to a cell that is as it was handed out. The answer may be in any other
    cell, so an empty one gets new text, and is then left to the instructor.
    """
    parts = [cell for cell in cells if grade_id(cell) == grade_id(original)]
    texts = [cell.source for cell in parts if cell.source.strip() not in ("", EMPTY_ANSWER)]
    text = "\n\n".join(dict.fromkeys(texts)) or LOOK_ELSEWHERE
    merged = new_markdown_cell(text, metadata={"nbgrader": original.metadata.nbgrader})
    for part in parts:
        if "attachments" in part:
            merged.setdefault("attachments", {}).update(part.attachments)
    place = cells.index(parts[0]) if parts else len(cells)
    return [*cells[:place], merged, *(cell for cell in cells[place:] if cell not in parts)]
