"""Removing the answers from a notebook, for `export html --no-answers`.

An answer is a fold (`<details>`), or a cell with the tag "answer" or "solution".
"""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from rlcore.commands import lessons

_FOLD_TAG = re.compile(r"</?details\b", re.IGNORECASE)
_INNERMOST_FOLD = re.compile(r"<details\b((?!<details\b).)*?</details\s*>", re.IGNORECASE | re.S)
_SIGN_OF_EXERCISES = re.compile(r"\brlcore\b.*\bexercises\b|^#+ *(Solution|Answer)s?\b", re.M)
_USES_CHECKER = re.compile(r"\b(check|solution)\(")


def remove(notebook: Any, path: Path, tagged: bool) -> None:
    """`tagged` is the user's confirmation that no answer is outside the folds and tagged cells."""
    texts = map(lessons.original, lessons.shipped())
    originals = [cell for text in texts for cell in nbformat.reads(text, as_version=4).cells]
    if not tagged and (doubt := _reason_for_doubt(notebook.cells, originals)):
        raise ValueError(
            f"cannot tell where the answers are in {path}: {doubt}. "
            'Give the tag "answer" to each cell that holds one, and export again with --tagged'
        )
    # A copy of a lesson may lack the tags, so its answers are also recognised by their text.
    known_answers = {cell.source for cell in originals if _is_answer(cell)}
    for index, cell in enumerate(notebook.cells):
        if _is_answer(cell) or cell.source in known_answers:
            notebook.cells[index] = new_markdown_cell("*A cell that holds an answer is left out.*")
            continue
        cell.source = _without_folds(cell.source)
        if _FOLD_TAG.search(cell.source):
            raise ValueError(
                f"cannot tell where a fold ends in {path}: in cell {index + 1}, "
                "each <details> needs its own </details>"
            )
        if cell.cell_type == "code" and "exercise" in _tags(cell):
            cell.outputs = []  # They may be from a run with the answer filled in.


def _reason_for_doubt(cells: list[Any], originals: list[Any]) -> str | None:
    """Why the notebook may hold an answer that is neither folded nor tagged."""
    if not any(_suggests_exercises(cell) for cell in cells):
        has_answers = any(_is_answer(cell) or _FOLD_TAG.search(cell.source) for cell in cells)
        is_ours = {cell.source for cell in cells} <= {cell.source for cell in originals}
        return None if has_answers or is_ours else "it has no fold and no tagged cell"
    # An exercise can be answered in any cell, so only the lessons' own cells are trusted.
    trusted = {cell.source.strip() for cell in originals if not _is_attempt(cell)}
    for number, cell in enumerate(cells, start=1):
        source = cell.source.strip()
        if source and source not in trusted and not _is_answer(cell):
            start = source.splitlines()[0][:60]
            return f"it has exercises, and cell {number} ({start!r}) is new or has been edited"
    return None


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def _is_answer(cell: Any) -> bool:
    # If code displays a fold, then the code itself is likely to hold the fold's text.
    displays_fold = cell.cell_type == "code" and bool(_FOLD_TAG.search(str(cell)))
    return displays_fold or bool(_tags(cell) & {"answer", "solution"})


def _is_attempt(cell: Any) -> bool:
    """Whether the cell uses the checker, and is not an exercise whose functions are all blank."""
    if cell.cell_type != "code" or not _USES_CHECKER.search(cell.source):
        return False
    try:
        nodes = ast.walk(ast.parse(cell.source))
    except SyntaxError:
        return True
    functions = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name != "__init__"]
    lines = [line for function in functions for line in function.body]
    blank = [isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant) for line in lines]
    return not (blank and all(blank))  # A blank line is a docstring or `...`.


def _suggests_exercises(cell: Any) -> bool:
    is_marked = "exercise" in _tags(cell) or "nbgrader" in cell.metadata
    return is_marked or bool(_SIGN_OF_EXERCISES.search(_without_folds(cell.source)))


def _without_folds(text: str) -> str:
    while _INNERMOST_FOLD.search(text):
        text = _INNERMOST_FOLD.sub("", text)
    return text
