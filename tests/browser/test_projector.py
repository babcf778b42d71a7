"""The projector's page in Chromium, at 1280 × 720 and with no network."""

import ast
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from tests.browser.projector import presenting
from tests.labs.hand import until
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
    screens = {}
    for cell in nbformat.read(path, as_version=4).cells:
        if "slide" in tags(cell):
            cells = screens[cell.source.splitlines()[0].lstrip("# ")] = []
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
            assert projector.faults() == [], title
            for cell in covered:
                answer = phrase(cell.source) if cell.cell_type == "markdown" else None
                assert not answer or answer not in projector.text
                projector.press("PageDown")
                assert not answer or answer in projector.text
                assert projector.faults() == [], title

        for title in guide(number):
            projector.jump(title)
            for cell in screens[title]:
                if "reveal" in tags(cell):
                    projector.press("PageDown")
                if "demo" in cell.metadata:
                    demonstrate(projector, cell)
            assert (projector.title, projector.faults()) == (title, [])
            assert projector.pictures  # beside the explanation


def test_a_released_lesson_has_no_tags_and_still_presents(page, tmp_path):
    path = ROOT / "tests" / "released" / "notebooks" / "05_blackjack.ipynb"
    answers = list(map(phrase, re.findall("<details>.*?</details>", all_text(path), re.S)))
    with presenting(page, path, tmp_path) as projector:
        seen = ""
        for step in projector.steps():
            seen += (text := projector.text)
            assert projector.faults() == [], projector.title
            if step == 0:
                assert not projector.pictures
                assert not any(answer in text for answer in [*answers, "stick, hit:"])
        assert all(words in seen for words in [*answers, "the dealer draws until", "stick, hit:"])
        assert "Exercise" not in seen

        projector.jump('2. The value of "stick on 20" (3)')
        projector.press("PageDown")
        projector.set(0, 1_000_000)
        assert projector.lab.locator("input").first.input_value() == "1,000,000"
        assert projector.faults() == []


def all_text(path):
    return "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)


OWN_LAB = """from rlcore import plots
from rlcore.labs import lab

@lab(x=(0, 10), loud=False, presets={"far": {"x": 9}})
def own(x=5, loud=False):
    with open("calls.txt", "a") as calls:
        print(x, file=calls)
    return plots.Picture(lambda ax: ax.plot([0, x]), "A line.", [f"{word} {x}"])"""


def cell(make, source, *tags, **metadata):
    return make(source, metadata={"tags": list(tags), **metadata})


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
        cell(new_code_cell, OWN_LAB, "reveal", demo=[{"x": 0}, "far"]),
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

        # The opening, the demo's two moves, and the opening again for *reset*; all unasked.
        until(lambda: calls.read_text().split() == ["5", "0", "9", "5"])
        projector.press("PageDown")
        assert "Predict first" in projector.text
        projector.set(0, 0)
        projector.click("far")
        assert "marmalade 9" in projector.text
        assert [calls.read_text().split().count(x) for x in "09"] == [1, 1]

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
                use()
                settings = lab.get_by_text("Shown at").inner_text()
                projector.press(forward)
                assert "Seldom" in projector.text
                projector.press(back)
                assert "Seldom" not in projector.text
                assert lab.get_by_text("Shown at").inner_text() == settings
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

        projector.click("save")
        assert path.with_name("own-1.png").exists()
        assert projector.faults() == []
    assert path.read_bytes() == content
