"""The exported pages, in a browser with no network."""

import nbformat
import pytest

from rlcore.commands import main
from tests.support import SHIPPED


@pytest.mark.parametrize("lesson", SHIPPED, ids=lambda path: path.stem)
def test_a_page_is_whole_and_accessible(lesson, handouts, page):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    asked = []
    page.context.set_offline(True)
    page.on("request", lambda request: asked.append(request.url))
    page.goto((handouts / f"{lesson.stem}.html").as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [page.url]

    cells = nbformat.read(lesson, 4).cells
    drawn = [o for c in cells for o in c.get("outputs", []) if "image/png" in o.get("data", {})]
    images = page.evaluate("[...document.images].map(image => [image.alt, image.naturalWidth])")
    assert [text for text, _ in images] == [output.data["text/plain"] for output in drawn]
    assert all(width > 0 for _, width in images)

    prose = " ".join(page.locator(".markdown").all_inner_texts())
    assert not set("$\\") & set(prose)
    formulas = sum(cell.source.count("$$") for cell in cells if cell.cell_type == "markdown") // 2
    assert page.locator("math[display=block]").count() == formulas
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    assert {link.partition("#")[0] for link in links if "://" not in link} - {""} == {
        f"{path.stem}.html" for path in SHIPPED
    }
    assert [problem["id"] for problem in axe.run(page).response["violations"]] == []

    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 658, "height": 980})  # A4, less its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 658
    cut = "[...document.querySelectorAll('.wide')].filter(e => e.scrollWidth > e.clientWidth + 1)"
    assert page.evaluate(f"{cut}.map(element => element.textContent)") == []
    assert all(text.is_visible() for text in page.locator("details :is(p, li)").all())


@pytest.fixture(scope="module")
def handouts(tmp_path_factory):
    pytest.importorskip("math_core", reason="the html extra is not installed")
    folder = tmp_path_factory.mktemp("handouts")
    assert main(["export", "html", "--to", str(folder)]) == 0
    return folder
