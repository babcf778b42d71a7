"""The real nbgrader, from the source notebooks to the CSV of marks and the feedback."""

import shutil
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from tests.marking.answers import ENDLESS, FAULTY, HARD_CODED, PARTLY_RIGHT
from tests.marking.course import ASSIGNMENTS, Course, cell, model_answer, source

pytest.importorskip("nbgrader", reason="the marking extra is not installed")
pytestmark = pytest.mark.full
each_assignment = pytest.mark.parametrize("name", ASSIGNMENTS)

SEED = 314_159_265_358
# Waiting two minutes for each endless answer would prove no more. All others keep the real limit.
IMPATIENT = f"""
def impatient(cell, answer=[""], limit=c.Execute.timeout):
    grade_id = cell.metadata.get("nbgrader", {{}}).get("grade_id")
    if grade_id == "answer":
        answer[0] = cell.source
    return 3 if grade_id and {ENDLESS!r} in answer[0] else limit
c.Execute.timeout_func = impatient
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), SEED)
    with open(course.folder / "nbgrader_config.py", "a", encoding="utf-8") as config:
        config.write(IMPATIENT)
    for name in ASSIGNMENTS:
        course.nbgrader("generate_assignment", name)
    return course


@pytest.fixture(scope="module")
def marks(course):
    """A class of six, marked in the order of the alphabet: the troublesome ones come first."""
    endless = {"drift": FAULTY["drift"].format(body=ENDLESS), "racetrack": ENDLESS}
    for name in ASSIGNMENTS:
        answers = {
            "crashing": FAULTY[name].format(body="1 / 0"),
            "endless": endless[name],  # in a method, and in the cell itself
            "hardcoded": HARD_CODED[name],
            "partly": PARTLY_RIGHT[name],
            "right": model_answer(name),
            "untouched": None,
        }
        downloads = course.folder / "downloaded" / name / "archive"
        downloads.mkdir(parents=True)
        with zipfile.ZipFile(downloads / "all.zip", "w") as archive:
            for student, answer in answers.items():
                notebook = course.released(name, answer)
                notebook.cells.append(nbformat.v4.new_code_cell("raise OSError('an experiment')"))
                archive.writestr(f"{student}_1729_{name}-1.ipynb", nbformat.writes(notebook))
        course.nbgrader("zip_collect", name)
        course.nbgrader("autograde", name)
    return course.marks()


def outputs(course, student, name):
    notebook = nbformat.read(course.folder / "autograded" / student / name / f"{name}.ipynb", 4)
    return str([c.get("outputs") for c in notebook.cells])


@each_assignment
def test_the_released_copy_holds_no_solution_and_no_seed(course, name):
    folder = course.folder / "release" / name
    files = {path.name for path in folder.iterdir()}
    assert files == {f"{name}.ipynb", f"{ASSIGNMENTS[name][0]}.py"}
    text = "\n".join(c.source for c in course.released(name).cells)
    text += "".join((folder / file).read_text("utf-8") for file in files)
    solved = [part.split("### END")[0] for part in model_answer(name).split("BEGIN SOLUTION")[1:]]
    lines = "\n".join([*solved, cell(source(name), "written").source]).splitlines()
    secrets = [str(SEED), "MARKING_SEED", *(s.strip() for s in lines if len(s.strip()) > 20)]
    assert len(secrets) > 15
    assert [secret for secret in secrets if secret in text] == []


@each_assignment
def test_each_of_the_class_gets_the_mark_that_it_should(course, marks, name):
    assert marks[name, "right"] >= 9
    assert 2 <= marks[name, "partly"] <= 8.5
    for student, reason in {
        "crashing": "ZeroDivisionError",
        "endless": "CellTimeoutError",
        "hardcoded": ": 0.0 marks of 10",
        "untouched": "NotImplementedError",
    }.items():
        assert marks[name, student] == 0
        assert reason in outputs(course, student, name)
    assert "an experiment" not in outputs(course, "right", name)


@each_assignment
def test_feedback_gives_the_score_but_no_seed_and_no_guide(course, marks, name):
    course.nbgrader("generate_feedback", name)
    pages = {
        path.parts[-3]: path.read_text("utf-8")
        for path in course.folder.glob(f"feedback/*/{name}/*.html")
    }
    assert len(pages) == 6
    assert f"{marks[name, 'partly']} marks of 10" in pages["partly"]
    for page in pages.values():
        assert str(SEED) not in page
        assert "marking guide" not in page


def test_mishaps_that_nbgrader_would_reward_or_stop_at(course, tmp_path):
    """On its own, nbgrader gives full marks to a marking cell that is skipped or shows nothing."""
    own = Course(tmp_path, SEED)
    shutil.copy(course.folder / "gradebook.db", tmp_path)
    quick = "\nimport worlds\nworlds.STEPS = 1\n"
    idle = FAULTY["drift"].format(body="pass") + quick
    notebooks = {
        "dead": course.released("drift", "import os\nos._exit(1)"),
        "deleted": course.released("drift"),
        "silent": course.released("drift", idle + "get_ipython().ast_node_interactivity = 'none'"),
        "skipped": course.released("drift"),
    }
    notebooks["deleted"].cells.remove(cell(notebooks["deleted"], "mark"))
    cell(notebooks["skipped"], "mark").metadata.tags = ["skip-execution"]
    for student, notebook in notebooks.items():
        own.hand_in(student, "drift", notebook)
    assert "for student 'dead'" in own.nbgrader("autograde", "drift", status=1)
    marks = own.marks()
    assert [marks["drift", student] for student in notebooks] == [0] * 4
    assert "NoMark" in outputs(own, "silent", "drift")
    assert "NotImplementedError" in outputs(own, "deleted", "drift")
    assert "NotImplementedError" in outputs(own, "skipped", "drift")


@pytest.mark.parametrize(("seed", "why"), [(None, "there is no such file"), (42, "it holds '42'")])
def test_nothing_is_marked_without_a_good_seed(course, tmp_path, seed, why):
    own = Course(tmp_path, seed)
    shutil.copy(course.folder / "gradebook.db", tmp_path)
    own.hand_in("right", "drift", course.released("drift", model_answer("drift")))
    assert why in own.nbgrader("autograde", "drift", status=1)
    assert not (tmp_path / "autograded").exists()


@each_assignment
def test_a_student_sees_a_practice_score(course, name, tmp_path):
    shutil.copytree(course.folder / "release" / name, tmp_path / name)
    notebook = course.released(name, model_answer(name))
    (practice,) = (c for c in notebook.cells if c.id == "practice")
    quick = {"drift": "runs=6", "racetrack": "tracks=2"}[name]
    practice.source = practice.source.replace("seed=0", f"seed=0, {quick}")
    NotebookClient(notebook).execute(cwd=tmp_path / name)
    assert "marks of 10" in practice.outputs[0].data["text/plain"]
    pictures = [o for c in notebook.cells for o in c.get("outputs", []) if "image/png" in o.data]
    assert len(pictures) == {"drift": 0, "racetrack": 2}[name]
