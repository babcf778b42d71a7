"""A committed lesson reads well with no kernel, and has what the projector and handouts need."""

import ast
import re
from functools import cache

import nbformat
import pytest

from tests.support import LESSONS, private_names

each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
DEFINITION = ast.FunctionDef | ast.ClassDef


@cache
def cells_of(path):
    return nbformat.read(path, 4).cells


def tags(cell):
    return set(cell.metadata.get("tags", []))


def roles(cell):
    return {"slide", "show", "reveal"} & tags(cell)


def screens(cells):
    """The cells that the projector shows, in a list for each screen."""
    found = []
    for cell in filter(roles, cells):
        if "slide" in roles(cell):
            found.append([])
        found[-1].append(cell)
    return found


def draws(cell):
    return any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))


def is_lab(cell):
    return cell.cell_type == "code" and bool(re.search(r"^@(lab|race)\(", cell.source, re.M))


def is_exercise(cell):
    return cell.cell_type == "code" and "exercise" in tags(cell)


def is_quiz_question(cell):
    return bool(re.match(r"\*\*\d\.\*\*", cell.source))


def nodes_of(cell):
    return ast.walk(ast.parse(cell.source))


def names_in(cell):
    return {node.id for node in nodes_of(cell) if isinstance(node, ast.Name)}


def defined(cell):
    return [node for node in ast.parse(cell.source).body if isinstance(node, DEFINITION)]


@each_lesson
def test_stored_outputs_are_complete_clean_and_small(path):
    text = path.read_text(encoding="utf-8")
    code = [cell for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]
    outputs = [output for cell in code for output in cell.outputs]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert all(draws(cell) for cell in code if is_lab(cell))
    assert "vnd.jupyter.widget" not in text
    assert path.stat().st_size < 2e6


@each_lesson
def test_a_lesson_uses_only_public_names(path):
    assert private_names(path) == []


@each_lesson
def test_every_picture_says_what_it_shows(path):
    for cell in cells_of(path):
        assert "alt" not in cell.metadata, cell.source  # It would outlive a change to the cell.
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                assert output.metadata["image/png"]["alt"], cell.source


@each_lesson
def test_a_screen_starts_with_a_title_of_its_own(path):
    cells = cells_of(path)
    assert all(len(roles(cell)) <= 1 for cell in cells)
    assert not roles(cells[0])
    assert next(filter(None, map(roles, cells)), None) == {"slide"}
    heads = [screen[0] for screen in screens(cells) if not is_quiz_question(screen[0])]
    assert [c.source for c in heads if c.cell_type == "code" or c.source[0] != "#"] == []
    titles = [cell.source.splitlines()[0].lstrip("# ") for cell in heads]
    assert [title for title in titles if titles.count(title) > 1] == []


@each_lesson
def test_each_lab_is_covered_on_a_screen_of_its_own_that_asks_a_question(path):
    cells = cells_of(path)
    answers = {node.name for cell in cells if is_exercise(cell) for node in defined(cell)}
    for lab in filter(is_lab, cells):
        if is_exercise(lab) or answers & names_in(lab):  # The race of the student's own code.
            assert "skip" in tags(lab), lab.source
            continue
        assert roles(lab) == {"reveal"}, lab.source
        (screen,) = (screen for screen in screens(cells) if lab in screen)
        assert list(filter(is_lab, screen)) == [lab], screen[0].source
        shown = [cell.source for cell in screen[: screen.index(lab)] if roles(cell) != {"reveal"}]
        assert re.search(r"\*\*Predict first\.\*\*.*\?", "\n".join(shown), re.S), screen[0].source


@each_lesson
def test_a_fold_is_alone_in_its_cell_and_covered_on_its_screen(path):
    on_screen = False  # A picture or a section that no screen shows takes its folds with it.
    for cell in cells_of(path):
        if "<details" in cell.source:
            assert re.fullmatch(r"<details>((?!<details).)*</details>\s*", cell.source, re.S)
            assert roles(cell) == ({"reveal"} if on_screen else set()), cell.source
        elif roles(cell) or draws(cell) or cell.source.startswith("## "):
            on_screen = bool(roles(cell))


@each_lesson
def test_the_plain_loop_the_summary_and_the_quiz_are_projected(path):
    projected = list(filter(roles, cells_of(path)))
    code = [node for cell in projected if "code" in tags(cell) for node in nodes_of(cell)]
    assert any(isinstance(node, ast.For) for node in code)
    assert any(cell.source.startswith("## What to remember") for cell in projected)
    assert all(map(roles, filter(is_quiz_question, cells_of(path))))


def test_the_first_screen_of_blackjack_shows_cards():
    first = screens(cells_of(LESSONS[4]))[0]
    assert any(roles(cell) == {"show"} and "plots.hands" in cell.source for cell in first)


@each_lesson
def test_a_demo_moves_controls_that_its_lab_has(path):
    demos = [cell for cell in cells_of(path) if "demo" in cell.metadata]
    assert demos
    for cell in demos:
        assert is_lab(cell), cell.source
        assert cell.metadata.demo, cell.source
        controls = {keyword.arg for keyword in defined(cell)[-1].decorator_list[0].keywords}
        texts = {str(node.value) for node in nodes_of(cell) if isinstance(node, ast.Constant)}
        for move in cell.metadata.demo:
            if isinstance(move, str):
                assert move in texts | {"new seed", "pin", "reset"}, cell.source
            else:
                assert set(move) <= controls - {"presets"}, cell.source


@each_lesson
def test_a_lesson_needs_no_lecture(path):
    text = "\n".join(cell.source for cell in cells_of(path))
    assert re.findall(r".*\b(?:slides|the slide)\b.*", text, re.I) == []


@each_lesson
def test_every_plain_function_is_run(path):
    """Each is reached from code that runs: a mention in its own body, or in another function that
    nothing calls, does not count."""
    idle, reached = {}, set()
    for cell in cells_of(path):
        if cell.cell_type == "code" and not is_exercise(cell):
            for node in ast.parse(cell.source).body:
                names = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
                if isinstance(node, DEFINITION) and not node.decorator_list:
                    idle[node.name] = names
                else:
                    reached |= names
    while called := reached & idle.keys():
        reached = reached.union(*map(idle.pop, called))
    assert list(idle) == []


@each_lesson
def test_a_lesson_folds_its_set_up_and_ends_with_questions_that_need_no_code(path):
    cells = cells_of(path)
    assert next(c for c in cells if c.cell_type == "code").metadata.jupyter.source_hidden
    assert any("play=True" in cell.source for cell in filter(is_lab, cells))
    start, end = (
        next(i for i, cell in enumerate(cells) if cell.source.startswith(title))
        for title in ("## Check your understanding", "## Homework")
    )
    assert {cell.cell_type for cell in cells[start:end]} == {"markdown"}
    assert 4 <= sum("<details" in cell.source for cell in cells[start:end]) <= 5
