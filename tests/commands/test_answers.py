"""`export html --no-answers` prints no answer, or refuses."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rlcore.commands import lessons, main
from tests.commands.test_refresh import commit
from tests.support import LESSONS, ROOT

pytest.importorskip("math_core", reason="the html extra is not installed")
BeautifulSoup = pytest.importorskip("bs4").BeautifulSoup

# Lines of the lessons' code that answer an exercise.
ANSWERS = {
    1: ["(R - Q[A]) / N[A]", "rng.random() < epsilon", "np.log(t) / n", "(R - baseline) * ("],
    2: ["rng.beta(S + 1, F + 1)"],
    3: ["np.outer(x, x)", "+= R * x", "np.sqrt(inverses @ x @ x)"],
    4: ["(G - V[S]) / N[S]", "alpha * (G - theta[group])"],
    5: [],
    6: ["(G - Q[S, A]) / N[S, A]"],
}
FOLD = "<details><summary>Why</summary>\n\nSECRET\n\n</details>"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def export(tmp_path, capsys):
    """Gives the page; or None, if the command refuses because it cannot tell."""

    def export(notebook, *options):
        if isinstance(notebook, list):
            notebook = new_notebook(cells=notebook)
        if isinstance(notebook, dict):
            nbformat.write(notebook, "mine.ipynb")
            notebook = "mine.ipynb"
        shutil.rmtree("out", ignore_errors=True)
        if main(["export", "html", str(notebook), "--to", "out", *options]) == 1:
            assert "cannot tell where" in capsys.readouterr().err
            assert not (tmp_path / "out").exists()
            return None
        (page,) = (tmp_path / "out").iterdir()
        return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")

    return export


def exercises(notebook):
    return [cell for cell in notebook.cells if "exercise" in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("number", ANSWERS)
def test_a_lesson_loses_its_answers_and_keeps_its_questions(number, export):
    notebook = lessons.read(LESSONS[number - 1])
    full, blank = export(number), export(number, "--no-answers").get_text()
    folds = full.select("details[open]")
    assert len(folds) == sum(cell.source.count("<details>") for cell in notebook.cells)
    for answer in [*ANSWERS[number], *(fold.select_one("p, li").get_text() for fold in folds)]:
        assert answer in full.get_text()
        assert answer not in blank
    assert blank.count("Predict first") == full.get_text().count("Predict first") > 0
    assert all(cell.source in blank for cell in exercises(notebook))


def test_a_copy_that_lacks_the_tags_loses_its_answers_too(export):
    notebook = lessons.read(LESSONS[1])
    for cell in notebook.cells:
        cell.metadata.clear()
    assert ANSWERS[2][0] not in export(notebook, "--no-answers").get_text()


def solve_in_place(notebook):
    cell = exercises(notebook)[0]
    cell.source = cell.source.replace("    ...", "    return 'SECRET'")


def ask_for_the_solution(notebook):
    notebook.cells.append(new_code_cell("solution(posterior_update)"))


def write_a_note(notebook):
    notebook.cells.append(new_markdown_cell("My homework: SECRET"))


@pytest.mark.parametrize("work", [solve_in_place, ask_for_the_solution, write_a_note])
def test_a_copy_with_work_in_it_is_refused(work, export):
    work(notebook := lessons.read(LESSONS[1]))
    assert export(notebook, "--no-answers") is None


@pytest.mark.parametrize(
    ("work", "in_git"),
    [(solve_in_place, False), (ask_for_the_solution, False), (write_a_note, True)],
)
def test_work_in_a_clones_own_lesson_is_refused(work, in_git, export, tmp_path, monkeypatch):
    path = tmp_path / LESSONS[1].name
    shutil.copy(LESSONS[1], path)
    monkeypatch.setattr(lessons, "shipped", lambda: [path])
    if in_git:
        commit(tmp_path)
    assert export(2, "--no-answers") is not None
    work(notebook := lessons.read(path))
    nbformat.write(notebook, path)
    assert export(2, "--no-answers") is None


def test_an_old_output_of_an_exercise_is_left_out(export):
    notebook = lessons.read(LESSONS[1])
    exercises(notebook)[0].outputs = [new_output("stream", text="SECRET")]
    assert "SECRET" not in str(export(notebook, "--no-answers"))


def test_an_edited_copy_is_exported_once_its_answers_are_tagged(export):
    solve_in_place(notebook := lessons.read(LESSONS[1]))
    exercises(notebook)[0].metadata.tags.append("answer")
    notebook.cells.append(new_markdown_cell("Due on Friday."))
    text = export(notebook, "--no-answers", "--tagged").get_text()
    assert "Due on Friday." in text
    assert "SECRET" not in text
    assert ANSWERS[2][0] not in text


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("instructors/homework/*.ipynb"), *ROOT.glob("instructors/*/source/*/*.ipynb")],
    ids=lambda path: path.stem,
)
def test_the_instructors_solutions_are_refused_even_with_a_fold(path, export):
    assert export(path, "--no-answers") is None
    notebook = lessons.read(path)
    notebook.cells.append(new_markdown_cell(FOLD))
    assert export(notebook, "--no-answers") is None


@pytest.mark.parametrize(
    "cell",
    [
        new_markdown_cell(FOLD),
        new_markdown_cell(FOLD.replace("</summary>", '</summary>\n<img src="dot.png">')),
        new_markdown_cell(f"In a sentence {FOLD}"),
        new_markdown_cell(f"- In a list {FOLD}"),
        new_markdown_cell(FOLD.replace("SECRET", f"{FOLD}\n\nSECRET")),
        new_markdown_cell(FOLD.upper().replace("<DETAILS>", '<DETAILS class="a">')),
        new_markdown_cell("SECRET", metadata={"tags": ["answer"]}),
        new_code_cell("SECRET", metadata={"tags": ["solution"]}),
        new_code_cell("show(SECRET)", outputs=[new_output("display_data", {"text/html": FOLD})]),
    ],
)
def test_each_kind_of_answer_is_left_out(cell, export):
    cells = [new_markdown_cell("# Before"), cell, new_markdown_cell("After")]
    assert "SECRET" in str(export(cells))
    page = str(export(cells, "--no-answers"))
    assert "SECRET" not in page
    assert "Before" in page
    assert "After" in page


@pytest.mark.parametrize("options", [[], ["--tagged"]])
def test_a_fold_that_ends_in_another_cell_is_refused(options, export):
    cells = [new_markdown_cell(text) for text in FOLD.split("\n\n")]
    assert export(cells, "--no-answers", *options) is None


def test_a_printed_fold_that_starts_with_an_image_holds_its_text(export, tmp_path):
    (tmp_path / "dot.png").write_bytes(b"\x89PNG")
    page = export([new_markdown_cell(FOLD.replace("</summary>", '</summary><img src="dot.png">'))])
    assert "SECRET" in page.details.get_text()
    assert page.details.img["src"].startswith("data:image/png;base64,")
