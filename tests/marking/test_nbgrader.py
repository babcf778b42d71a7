"""The real nbgrader, from the source notebooks to the CSV of marks and the feedback."""

import copy
import shutil
import warnings
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.marking import answers
from tests.marking.answers import ENDLESS, FAULTY, HARD_CODED, PARTLY_RIGHT
from tests.marking.course import ASSIGNMENTS, Course, cell, entrant, model_answer, source, support

api = pytest.importorskip("nbgrader.api", reason="the marking extra is not installed")
pytestmark = pytest.mark.full
each_assignment = pytest.mark.parametrize("name", ASSIGNMENTS)

SEED = 314_159_265_358
NOT_MARKED = "not marked"
# Small problems, and a wide scale on which any change of the score changes the mark.
SMALL = {
    "drift": {"STEPS": 1000, "RUNS": 6, "NO_MARKS": 0.3, "FULL_MARKS": 0.9},
    "racetrack": {"TRACKS": 2, "NO_MARKS": 0.6, "FULL_MARKS": 1},
}


def small_course(folder, seed=SEED):
    course = Course(folder, seed)
    for name, constants in SMALL.items():
        course.set_constants(name, **constants)
    return course


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = small_course(tmp_path_factory.mktemp("course"))
    for name in ASSIGNMENTS:
        course.nbgrader("generate_assignment", name)
    shutil.copy(course.folder / "gradebook.db", course.folder / "empty.db")
    return course


def another_course(course, folder, seed=SEED):
    """A course with the same assignments handed out, and no students yet."""
    shutil.copy(course.folder / "empty.db", folder / "gradebook.db")
    shutil.copytree(course.folder / "release", folder / "release")
    return small_course(folder, seed)


def practice_mark(course, name, answer):
    with warnings.catch_warnings(action="ignore"):
        marks = support(name, course.folder)["assess"](entrant(name, answer), SEED).marks
    assert 0 < marks < 10
    return str(marks)


def insert_above(notebook, grade_id, *cells):
    index = notebook.cells.index(cell(notebook, grade_id))
    notebook.cells[index:index] = cells


def copy_of(notebook, grade_id, text):
    """What JupyterLab makes when a cell is copied or split: the same metadata, with a new id."""
    twin = copy.deepcopy(cell(notebook, grade_id))
    twin.source, twin.id = text, new_code_cell().id
    return twin


def drift_class(course):
    working = PARTLY_RIGHT["drift"]
    texts = {
        "crashing": answers.TALKATIVE,
        "dead": f"{working}\nimport os\nos._exit(1)",
        "hardcoded": HARD_CODED["drift"],
        "helpers": answers.WITH_HELPERS[-1],
        "package": f"import a_package_that_is_not_installed\n{working}",
        "uncopyable": f"ones = (1 for _ in iter(int, 1))\n{working}".replace(
            "+= 1", "+= next(ones)"
        ),
        "untouched": None,
    }
    notebooks = {student: course.released("drift", text) for student, text in texts.items()}
    insert_above(notebooks["helpers"], "answer", *map(new_code_cell, answers.WITH_HELPERS[:-1]))
    insert_above(notebooks["helpers"], "mark", new_code_cell(answers.LEFTOVERS["drift"]))

    top, bottom = working.split("\n    def update")
    split = notebooks["split"] = course.released("drift", top)
    blank = cell(course.released("drift"), "answer").source
    parts = [copy_of(split, "answer", text) for text in (f"    def update{bottom}", blank)]
    insert_above(split, "mark", *parts)
    cell(split, "written").source = "The second half."
    insert_above(split, "written", copy_of(split, "written", "The first half."))
    cell(split, "mark").metadata.tags = ["skip-execution"]
    split.cells.append(new_code_cell(FAULTY["drift"].format(body="raise OSError")))

    imports = "import numpy as np\nfrom rlcore.bandits import SimpleAgent"
    pasted = [new_code_cell(imports), new_code_cell(working), new_markdown_cell("My answer.")]
    notebooks["pasted"] = new_notebook(cells=pasted)
    versions = [*pasted, new_code_cell(model_answer("drift"))]
    notebooks["versions"] = new_notebook(cells=versions)

    notebooks["renamed"] = course.released("drift")
    notebooks["renamed"].cells.append(new_code_cell(working.replace("Tracker", "MyTracker")))
    notebooks["halfway"] = course.released("drift", working.replace("0.1", "settings['alpha']"))
    failing = "settings = {}\nimport a_package_that_is_not_installed\nsettings['alpha'] = 0.1"
    insert_above(notebooks["halfway"], "answer", new_code_cell(failing))
    return notebooks


def racetrack_class(course):
    right = course.released("racetrack", model_answer("racetrack"))
    insert_above(right, "mark", new_code_cell(answers.LEFTOVERS["racetrack"]))
    bare = course.released("racetrack", PARTLY_RIGHT["racetrack"])
    bare.cells.remove(cell(bare, "mark"))
    for each in bare.cells:
        each.metadata = {}
    hardcoded = course.released("racetrack", HARD_CODED["racetrack"])
    return {"right": right, "bare": bare, "hardcoded": hardcoded}


@pytest.fixture(scope="module")
def marks(course):
    for name, notebooks in ("drift", drift_class(course)), ("racetrack", racetrack_class(course)):
        downloads = course.folder / "downloaded" / name / "archive"
        downloads.mkdir(parents=True)
        with zipfile.ZipFile(downloads / "all.zip", "w") as archive:
            for student, notebook in notebooks.items():
                archive.writestr(f"{student}_1729_{name}-1.ipynb", nbformat.writes(notebook))
        course.nbgrader("zip_collect", name)
        course.nbgrader("autograde", name)
        course.nbgrader("generate_feedback", name)
    return course.marks()


@each_assignment
def test_the_released_copy_holds_no_solution_and_no_seed(course, name):
    folder = course.folder / "release" / name
    files = {path.name for path in folder.iterdir()}
    assert files == {f"{name}.ipynb", f"{ASSIGNMENTS[name][0]}.py"}
    text = "\n".join(c.source for c in course.released(name).cells)
    text += "".join((folder / file).read_text("utf-8") for file in files)
    solved = [part.split("### END")[0] for part in model_answer(name).split("BEGIN SOLUTION")[1:]]
    lines = "\n".join([*solved, cell(source(name), "written").source]).splitlines()
    secrets = [str(SEED), *(s.strip() for s in lines if len(s.strip()) > 20)]
    assert len(secrets) > 15
    assert [secret for secret in secrets if secret in text] == []


@pytest.mark.parametrize(
    ("name", "student"),
    [
        *(("drift", student) for student in ("helpers", "split", "pasted")),
        *(("racetrack", student) for student in ("right", "bare")),
    ],
)
def test_a_working_agent_gets_the_mark_of_the_practice_cell(course, marks, name, student):
    answer = model_answer(name) if student == "right" else PARTLY_RIGHT[name]
    expected = practice_mark(course, name, answer)
    assert marks[name, student]["code_score"] == expected
    assert f"{expected} marks of 10" in course.feedback(student, name)


@pytest.mark.parametrize(
    ("name", "student", "reason"),
    [
        ("drift", "crashing", "In start, line 8: raise ValueError"),
        ("drift", "untouched", "In start, line 5: raise NotImplementedError"),
        ("drift", "hardcoded", ": 0.0 marks of 10"),
        ("racetrack", "hardcoded", ": 0.0 marks of 10"),
    ],
)
def test_an_agent_that_fails_gets_0_and_the_reason(course, marks, name, student, reason):
    assert marks[name, student]["code_score"] == "0.0"
    assert reason in course.feedback(student, name)


@pytest.mark.parametrize(
    ("student", "reason"),
    [
        ("dead", "The kernel died"),
        ("package", "The first error in the notebook is ModuleNotFoundError"),
        ("uncopyable", "cannot be copied"),
        ("versions", "several versions"),
        ("renamed", "That 0 may be wrong"),
        ("halfway", "The first error in the notebook is ModuleNotFoundError"),
    ],
)
def test_what_could_not_be_marked_does_not_look_like_0(course, marks, student, reason):
    row, page = marks["drift", student], course.feedback(student, "drift")
    assert row["code_score"] == row["raw_score"] == row["score"] == NOT_MARKED
    assert reason in page
    assert "Score: not marked, out of 10.0" in page
    assert "Score: not marked, out of 15.0" in page


def test_a_written_answer_waits_for_the_instructor(course, marks):
    for student in "split", "pasted", "untouched":
        row = marks["drift", student]
        assert row["written_score"] == row["score"] == NOT_MARKED
        assert "Score: not marked, out of 5.0" in course.feedback(student, "drift")
    assert "<p>The first half.</p>\n<p>The second half.</p>" in course.feedback("split", "drift")
    assert marks["drift", "right"]["score"] == "not submitted"


def test_feedback_holds_no_seed_and_no_guide(course, marks):
    pages = list(course.folder.glob("feedback/*/*/*.html"))
    assert len(pages) == 15
    for file in [*pages, *course.folder.glob("autograded/*/*/*.ipynb")]:
        assert str(SEED) not in file.read_text("utf-8")
        assert "marking guide" not in file.read_text("utf-8")
    assert "entropy=(the seed)" in course.feedback("crashing", "drift")


def test_marking_again_replaces_the_mark_and_the_feedback(course, tmp_path):
    own = another_course(course, tmp_path)
    again = ("autograde", "drift", "--student", "ann", "--force")
    notebook = own.released("drift", FAULTY["drift"].format(body=ENDLESS))
    cell(notebook, "written").source = "An answer."
    own.hand_in("ann", "drift", notebook)
    # Only the endless cell and the scoring get a short limit.
    settings = (tmp_path / "nbgrader_config.py").read_text("utf-8")
    short = f"c.Execute.timeout_func = lambda cell: 2 if cell.source == {ENDLESS!r} else 120\n"
    (tmp_path / "nbgrader_config.py").write_text(settings + short, "utf-8")
    own.nbgrader(*again, "--Execute.timeout=2")
    own.nbgrader("generate_feedback", "drift")
    assert "Score: 0.0 / 10.0" in own.feedback("ann", "drift")
    assert "stopped after 2 seconds" in own.feedback("ann", "drift")

    cell(notebook, "answer").source = PARTLY_RIGHT["drift"]
    insert_above(notebook, "mark", new_code_cell(ENDLESS))
    own.hand_in("ann", "drift", notebook)
    own.nbgrader(*again)
    own.nbgrader("generate_feedback", "drift")
    expected = float(practice_mark(own, "drift", PARTLY_RIGHT["drift"]))
    assert f"Score: {expected} / 10.0" in own.feedback("ann", "drift")

    with api.Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as gradebook:
        gradebook.find_grade("written", "drift", "drift", "ann").manual_score = 4
        gradebook.db.commit()
    own.nbgrader("generate_feedback", "drift")
    assert f"Score: {expected + 4:.1f} / 15.0" in own.feedback("ann", "drift")
    assert own.marks()["drift", "ann"]["score"] == f"{expected + 4:.1f}"

    (tmp_path / "submitted" / "ann" / "drift" / "drift.ipynb").write_text("a damaged file")
    assert "for student 'ann'" in own.nbgrader(*again, status=1)
    row = own.marks()["drift", "ann"]
    assert (row["score"], row["written_score"]) == (NOT_MARKED, "4.0")
    assert not (tmp_path / "feedback" / "ann" / "drift").exists()


def test_a_copy_of_an_assignment_needs_no_configuration(tmp_path):
    own = small_course(tmp_path)
    folder = shutil.copytree(tmp_path / "source" / "drift", tmp_path / "source" / "training")
    (folder / "drift.ipynb").rename(folder / "training.ipynb")
    own.nbgrader("generate_assignment", "training")
    downloads = tmp_path / "downloaded" / "training" / "archive"
    downloads.mkdir(parents=True)
    answer = model_answer("drift")
    nbformat.write(own.released("training", answer), downloads / "ann_11_901_Training.ipynb")
    own.nbgrader("zip_collect", "training")
    own.nbgrader("autograde", "training")
    assert own.marks()["training", "ann_11"]["code_score"] == practice_mark(own, "drift", answer)


def test_each_downloaded_notebook_goes_to_its_own_student(course, tmp_path):
    own = another_course(course, tmp_path)
    ann, bo = "Ann Lee_101_assignsubmission_file", "Bo, Zoë_103_assignsubmission_file_"
    archives = {
        "moodle.zip": {
            f"{ann}/drift.ipynb": "Ann_Lee_101/drift/drift.ipynb",
            f"{ann}/.ipynb_checkpoints/drift-checkpoint.ipynb": None,
            f"{ann}/notes.ipynb": None,
            f"__MACOSX/{ann}/._drift.ipynb": None,
            "Ann Lee_102_assignsubmission_file/my_drift.ipynb": "Ann_Lee_102/drift/drift.ipynb",
            f"{bo}/try_1_2_drift.ipynb": "Bo_Zoë_103/drift/drift.ipynb",
            "Cy_104_assignsubmission_file_Untitled.ipynb": "Cy_104/drift/drift.ipynb",
            "Di_105_assignsubmission_file/drift (1).ipynb": "Di_105/drift/drift-1.ipynb",
            "Di_105_assignsubmission_file/drift.ipynb": "Di_105/drift/drift-2.ipynb",
        },
        "canvas_2026_10_submissions.zip": {
            "wangwei_11_901_drift.ipynb": "wangwei_11/drift/drift.ipynb",
            "wangwei_12_902_drift.ipynb": "wangwei_12/drift/drift.ipynb",
            "wangwei_12_903_worlds.py": None,
            "leeann_LATE_13_904_Drift-1.ipynb": "leeann_13/drift/drift.ipynb",
            "anon_aB3dE_905_drift.ipynb": "anon_aB3dE/drift/drift.ipynb",
            "anon_LATE_Zx9Qw_906_drift_2_3_.ipynb": "anon_Zx9Qw/drift/drift.ipynb",
            "kim_14_907_work/my_drift.ipynb": "kim_14/drift/drift.ipynb",
        },
        "plain.zip": {
            "s1234_drift.ipynb": "s1234/drift/drift.ipynb",
            "s1235_77_Drift-1.ipynb": "s1235/drift/drift.ipynb",
            "drift.ipynb": None,
            "drift_final.ipynb": None,
            "eve/my_drift.ipynb": None,
        },
    }
    downloads = tmp_path / "downloaded" / "drift" / "archive"
    downloads.mkdir(parents=True)
    for name, files in archives.items():
        with zipfile.ZipFile(downloads / name, "w") as archive:
            for file in files:
                archive.writestr(file, file)
    log = own.nbgrader("zip_collect", "drift")
    collected = {
        path.read_text("utf-8"): path.relative_to(tmp_path / "submitted").as_posix()
        for path in tmp_path.glob("submitted/*/*/*")
    }
    assert collected == {
        file: place for files in archives.values() for file, place in files.items() if place
    }
    assert "Di_105 handed in 2 notebooks" in log


@pytest.mark.parametrize(("seed", "why"), [(None, "there is no such file"), (42, "it holds '42'")])
def test_nothing_is_marked_without_a_good_seed(course, tmp_path, seed, why):
    own = another_course(course, tmp_path, seed)
    own.hand_in("right", "drift", course.released("drift", model_answer("drift")))
    assert why in own.nbgrader("autograde", "drift", status=1)
    assert not (tmp_path / "autograded").exists()


@each_assignment
def test_a_student_sees_a_practice_score(course, name, tmp_path):
    shutil.copytree(course.folder / "release" / name, tmp_path / name)
    notebook = course.released(name, model_answer(name))
    (practice,) = (c for c in notebook.cells if c.id == "practice")
    NotebookClient(notebook).execute(cwd=tmp_path / name)
    assert "marks of 10" in practice.outputs[0].data["text/plain"]
    pictures = [o for c in notebook.cells for o in c.get("outputs", []) if "image/png" in o.data]
    assert len(pictures) == {"drift": 0, "racetrack": 2}[name]
