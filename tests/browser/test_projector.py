"""The projector's page in Chromium, at 1280 × 720 and with no network."""

import ast
import re

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from tests.browser.driver import status, until
from tests.browser.projector import Projector, presenting
from tests.support import LESSONS, ROOT

pytest.importorskip("voila", reason="the present extra is not installed")


def tags(cell):
    return set(cell.metadata.get("tags", []))


def phrase(markdown):
    """Its longest run of words that look the same on the page."""
    runs = re.findall(r"[A-Za-z][A-Za-z ,]+", re.sub(r"\$+[^$]*\$+|<.*?>|\]\(.*?\)", "|", markdown))
    return max(runs, key=len).strip()


def screens_of(path):
    """The cells of each screen, by its title."""
    screens, heading, count = {}, "", 0
    for cell in nbformat.read(path, as_version=4).cells:
        if "slide" in tags(cell):
            if cell.source.startswith("#"):
                heading, count = cell.source.splitlines()[0].lstrip("# "), 0
            count += 1
            cells = screens[heading if count == 1 else f"{heading} ({count})"] = []
        if tags(cell) & {"slide", "show", "reveal"}:
            cells.append(cell)
    return screens


def guide(number):
    """The titles in the guide's demo of a lesson."""
    page = (ROOT / "docs" / "projector.md").read_text(encoding="utf-8")
    return list(dict.fromkeys(re.findall(rf"^\| {number} \| (.+?) \|", page, re.M)))


def controls_of(cell):
    """A lab's controls, in the order in which it shows them."""
    (lab,) = [node for node in ast.parse(cell.source).body if getattr(node, "decorator_list", 0)]
    parameters = [parameter.arg for parameter in lab.args.args]
    option = re.compile(r"(Slider|Choice|Switch)\(")  # A race's own options may have controls too.
    words = lab.decorator_list[0].keywords
    return [w.arg for w in words if w.arg in parameters or option.match(ast.unparse(w.value))]


def demonstrate(projector, cell):
    for move in cell.metadata.demo:
        if isinstance(move, str):
            projector.click(move)
        else:
            for name, value in move.items():
                projector.set(controls_of(cell).index(name), value)
        assert projector.faults() == [], (projector.title, move)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lessons_demo(page, path, tmp_path):
    number, screens = int(path.stem[:2]), screens_of(path)
    demos = [name for name, cells in screens.items() if any("demo" in c.metadata for c in cells)]
    assert guide(number) == demos != []
    with presenting(page, number, tmp_path) as projector:
        assert projector.title.startswith(f"{number} ·")
        for title, cells in screens.items():
            projector.press("PageDown")
            assert projector.title == title or "$" in title
            covered = [cell for cell in cells if "reveal" in tags(cell)]
            shown = [cell for cell in cells if cell not in covered]
            if all(cell.cell_type == "markdown" for cell in shown):
                assert projector.screen.locator(".jp-OutputArea:visible").count() == 0
            for cell in shown:
                assert cell.cell_type == "code" or phrase(cell.source) in projector.text
                if "code" in tags(cell):
                    assert " ".join(cell.source.split()) in projector.text
            assert projector.faults() == [], title
            paragraphs = [line for cell in shown for line in cell.source.split("\n\n")]
            questions = [phrase(line) for line in paragraphs if "**Predict first" in line]
            for cell in covered:
                answer = phrase(cell.source) if cell.cell_type == "markdown" else None
                assert not answer or answer not in projector.text
                projector.press("PageDown")
                assert not answer or answer in projector.text
                assert projector.faults() == [], title
                assert all(question in projector.text for question in questions), title
                assert all(width > 640 for width in projector.picture_widths), title

        for title in guide(number):
            projector.jump(title)
            for cell in screens[title]:
                if "reveal" in tags(cell):
                    projector.press("PageDown")
                if "demo" in cell.metadata:
                    demonstrate(projector, cell)
            assert (projector.title, projector.faults()) == (title, [])
            assert projector.lab.locator("input, button").first.is_visible()  # with the answer


def test_a_lesson_with_no_tags_still_presents(page, tmp_path):
    notebook = nbformat.read(LESSONS[4], as_version=4)
    prose = [each for each in notebook.cells if each.cell_type == "markdown"]
    lecture = [phrase(each.source) for each in prose if tags(each)]
    answers = [phrase(each.source) for each in prose if each.source.startswith("<details>")]
    notebook.cells.append(new_code_cell("print('the last', 'output')"))
    for each in notebook.cells:
        each.metadata.clear()
    nbformat.write(notebook, path := tmp_path / "untagged.ipynb")
    with presenting(page, path, tmp_path) as projector:
        seen = ""
        for step in projector.steps():
            seen += (text := projector.text)
            assert projector.faults() == [], projector.title
            if step == 0:
                assert not projector.pictures
                assert not any(answer in text for answer in [*answers, "the last output"])
        assert [words for words in [*lecture, "the last output"] if words not in seen] == []
        assert "Exercise" not in seen

        projector.jump("Another policy, another surface")
        projector.press("PageDown")
        projector.set(0, 1_000_000)
        assert projector.lab.locator("input").first.input_value() == "1,000,000"
        assert projector.faults() == []


OWN_LAB = """from rlcore import plots
from rlcore.labs import lab

@lab(x=(0, 10), loud=False, presets={"far": {"x": 9}})
def own(x=5, loud=False):
    with open("calls.txt", "a") as calls:
        print(x, file=calls)
    return plots.Picture(lambda ax: ax.plot([0, x]), "A line.", [f"{word} {x}, {loud}"])"""


def cell(make, source, *tags):
    return make(source, metadata={"tags": list(tags)})


def edited_copy(folder):
    """The start of a lesson, and then an instructor's own screens, which read files beside it."""
    folder.mkdir()
    (folder / "word.txt").write_text("marmalade")
    Image.new("RGB", (300, 900), "teal").save(folder / "photo.png")
    cells = [
        *nbformat.read(LESSONS[5], as_version=4).cells[:2],
        cell(new_code_cell, "word = open('word.txt').read(); print('backstage')"),
        cell(new_markdown_cell, "## Mistakes\n\n![](photo.png)", "slide"),
        cell(new_code_cell, "raise KeyError('<b>unseen</b>')"),
        cell(new_code_cell, "1 / 0", "reveal"),
        cell(new_markdown_cell, "## My lab\n\n**Predict first.** Is $x^2$ odd?", "slide"),
        cell(new_code_cell, OWN_LAB, "reveal"),
        cell(new_markdown_cell, "<details><summary>Why</summary>\n\nSeldom.</details>", "reveal"),
        cell(new_markdown_cell, "## Too much\n\n" + "Word upon word. " * 150, "slide"),
    ]
    nbformat.write(new_notebook(cells=cells), path := folder / LESSONS[5].name)
    return path


def test_an_edited_copy(page, tmp_path):
    path = edited_copy(tmp_path / "my folder")
    content, calls = path.read_bytes(), path.with_name("calls.txt")
    with presenting(page, path.relative_to(tmp_path), tmp_path) as projector:
        assert "token" not in page.url
        assert "backstage" not in projector.text

        projector.press("ArrowRight")
        assert "KeyError: '<b>unseen</b>'" in projector.text
        assert projector.screen.locator("img").evaluate("img => img.naturalWidth") == 300
        projector.press(" ")
        assert "ZeroDivisionError" in projector.text

        projector.press("l", "ArrowDown", "ArrowDown", "Enter")
        assert (projector.title, projector.faults()) == ("Too much", [])
        projector.press("PageUp")  # to a screen that was jumped over
        assert (projector.title, projector.pictures) == ("My lab", 0)
        assert projector.screen.locator("mjx-math").is_visible()

        # The lab is still covered, and prepares the stops of its slider.
        until(lambda: set(calls.read_text().split()) >= {"0", "9"}, "the prepared stops")
        projector.press("PageDown")
        assert "Predict first" in projector.text
        projector.set(0, 0)
        projector.click("far")
        assert "marmalade 9" in projector.text

        lab = projector.lab
        box, track = lab.locator("input[type=text]"), lab.locator(".noUi-base")
        for use in (
            lambda: projector.click("reset"),
            lambda: projector.changing(lambda: track.click(position={"x": 1, "y": 1})),
            lambda: projector.changing(lab.locator(".noUi-handle").drag_to, box),
            lambda: projector.set(0, 3),
            lambda: projector.changing(lab.locator("input[type=checkbox]").click),
        ):
            for forward, back in [("ArrowRight", "ArrowLeft"), ("PageDown", "PageUp")]:
                projector.set(0, 7)
                # After a click on its track, a slider ignores the mouse while its handle moves.
                lab.locator(".noUi-state-tap").wait_for(state="detached")
                use()
                value = box.input_value()
                projector.press(forward)
                assert "Seldom" in projector.text
                projector.press(back)
                assert "Seldom" not in projector.text
                assert box.input_value() == value
        projector.click("far")
        projector.press(" ")
        assert "Seldom" in projector.text
        projector.press("Shift+ ")

        projector.changing(lambda: track.click(position={"x": 1, "y": 1}))
        projector.changing(projector.press, "ArrowUp")
        assert "marmalade 1" in projector.text
        box.fill("0")
        projector.changing(projector.press, "ArrowLeft", "1", "Enter")  # A box keeps its keys.
        assert "marmalade 10" in projector.text

        lab.get_by_role("button", name="save", exact=True).click()
        until(path.with_name("own-1.png").exists, "the saved picture")
        assert projector.faults() == []
    assert path.read_bytes() == content


WALK = """from rlcore import plots
from rlcore.labs import Slider, lab
from rlcore.plots.drawing.marks import CURVE

@lab(x=Slider(0, 200, step=1, play=True), y=(0, 10), presets={"far": {"x": 150}})
def walk(x=0, y=5):
    return plots.Picture(lambda ax: ax.plot([x, y], gid=CURVE), "A line.", [f"At {x}, {y}."])"""


def fold(answer):
    return f"<details><summary>Answer</summary>\n\n{answer}\n\n</details>\n\n"


def talk(folder, *cells):
    nbformat.write(new_notebook(cells=[new_markdown_cell("# Talk"), *cells]), folder / "talk.ipynb")
    return "talk.ipynb"


def test_the_keys_move_and_play_a_slider_wherever_the_focus_is(page, tmp_path):
    cells = [
        cell(new_markdown_cell, "## Walk", "slide"),
        cell(new_code_cell, WALK, "reveal"),
        cell(new_markdown_cell, fold("Seldom."), "reveal"),
    ]
    with presenting(page, talk(tmp_path, *cells), tmp_path) as projector:
        projector.press("ArrowDown", "ArrowDown")  # With no lab on show, it goes forward.

        def press_and_see(key, text):
            projector.press(key)
            projector.lab.get_by_text(text).wait_for()
            assert "Seldom" not in projector.text

        press_and_see("ArrowUp", "At 1, 5.")  # No slider has been touched, so the first moves.
        projector.click("far")
        press_and_see("ArrowDown", "At 149, 5.")
        projector.set(1, 8)
        press_and_see("ArrowUp", "At 149, 9.")
        projector.lab.get_by_role("button", name="pin", exact=True).click()
        press_and_see("ArrowDown", "At 149, 8.")

        button, box = projector.lab.locator(".rlcore-play"), projector.lab.locator("input").first
        for toggle in (button.click, lambda: button.press("Enter"), lambda: projector.press("p")):
            projector.set(0, 0)
            toggle()
            until(lambda: int(box.input_value()) >= 3, "three frames")
            toggle()
            until(lambda: button.inner_text() == "play", "the pause")
            assert int(box.input_value()) < 200
            assert "Seldom" not in projector.text


def test_every_fold_and_every_lab_is_shown_unless_it_is_skipped(page, tmp_path):
    stale = {"demo": [{"gone": 99}, "no such button"], "alt": "Another picture."}
    cells = [
        cell(new_markdown_cell, "## Folds\n\n" + fold("Alpha."), "slide"),
        cell(new_markdown_cell, fold("Beta.") + fold("Gamma." + fold("Delta.")), "reveal"),
        cell(new_markdown_cell, "## Added later"),
        new_code_cell(WALK, metadata=stale),
        cell(new_code_cell, WALK.replace("walk", "skipped"), "skip"),
    ]
    with presenting(page, talk(tmp_path, *cells), tmp_path) as projector:
        seen = []
        for _ in projector.steps():
            words = re.findall("Alpha|Beta|Gamma|Delta|At 0", projector.text)
            seen.append((projector.title, " ".join(words)))
            assert projector.faults() == []
        assert seen == [
            ("Talk", ""),
            ("Folds", ""),
            ("Folds", "Alpha"),
            ("Folds", "Alpha Beta"),
            ("Folds", "Alpha Beta Gamma Delta"),
            ("Added later", ""),
            ("Added later", "At 0"),
        ]
        assert "Another picture" not in page.content()


def test_a_picture_is_served_only_with_the_token(page, tmp_path):
    (tmp_path / "exam").mkdir()
    Image.new("RGB", (30, 30), "teal").save(tmp_path / "exam" / "answers.png")
    notebook = new_notebook(cells=[new_markdown_cell("# Exam\n\n![](exam/answers.png)")])
    nbformat.write(notebook, tmp_path / "talk.ipynb")
    with presenting(page, "talk.ipynb", tmp_path) as projector:
        page.wait_for_function("document.querySelector('section img').naturalWidth === 30")
        for name in ("exam/answers.png", "exam/absent.png", "talk.ipynb"):
            assert status(f"{projector.base}voila/files/{name}") == 403


def test_reloading_leaves_one_kernel_and_leaving_none(page, tmp_path):
    source = "import os, time\nprint(os.getpid(), file=open('pids', 'a'), flush=True)\n"
    source += "while os.path.exists('slow'): time.sleep(0.1)"
    cells = [new_markdown_cell("# Talk"), new_code_cell(source), new_code_cell("1")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "talk.ipynb")

    def started():
        return [int(pid) for pid in (tmp_path / "pids").read_text().split()]

    def running():
        return [pid for pid in started() if psutil.pid_exists(pid)]

    with presenting(page, "talk.ipynb", tmp_path) as projector:
        for _ in range(2):
            page.reload()
            Projector(page)
        until(lambda: running() == started()[2:], "one kernel")

        (tmp_path / "slow").touch()  # The next reloads come before the page has loaded.
        for count in (4, 5):
            page.reload(wait_until="commit")
            until(lambda count=count: len(started()) == count, "a new kernel")
        frames = []  # They may all arrive before the page is drawn.
        page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
        (tmp_path / "slow").unlink()
        Projector(page)
        until(lambda: page.title() and frames, "the kernel's reply")  # A call lets events in.
        until(lambda: running() == started()[4:], "one kernel")

        other = page.context.browser.new_page(storage_state=page.context.storage_state())
        other.goto(projector.base)
        Projector(other)
        assert running() == started()[4:]  # A second window does not end the first one's kernel.
        assert len(running()) == 2

        page.unroute_all()  # Playwright would intercept and lose the last request of a page.
        page.goto("about:blank")
        until(lambda: running() == started()[5:], "the closed page's kernel to end")
        assert "Traceback" not in projector.server.log.read_text(encoding="utf-8")
