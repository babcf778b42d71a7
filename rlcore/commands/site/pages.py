"""The site's pages: one for each notebook, and the start page."""

import html
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell, new_notebook

from rlcore.commands import lessons, page, repository
from rlcore.commands.site.downloads import WHEEL

START = "index"
HEAD = '<link rel="stylesheet" href="site.css">'
SCRIPTS = "".join(f'<script src="{name}.js"></script>' for name in ("controls", "games", "labs"))


def site(notebooks: dict[Path, Any], title: str, address: str | None) -> dict[str, str]:
    """The text of each page, by its file's name. The notebooks have been run."""
    paths = sorted(
        notebooks, key=lambda path: path.stem == lessons.PUBLIC[0]
    )  # The glossary is last.
    bodies = {path: page.body_of(notebooks[path], path.parent) for path in paths}
    titles = {START: "Start"} | {
        path.stem: page.title_of(bodies[path], path.stem) for path in paths
    }
    start = _start_page(title, bodies, titles)
    texts = {f"{START}.html": page.whole(title, start, titles, START, HEAD)}
    for path, body in bodies.items():
        page.link_notebooks_to_pages(body, titles)
        for anchor in body.select('a[href]:not([href*=":"], [href^="#"], [href*=".html"])'):
            print(f"{path.name} links to {anchor['href']}: copy that file into the site yourself")
        ways = _ways_to_run(path.name, address)
        for cell, element in zip(notebooks[path].cells, body.contents, strict=True):
            if cell.cell_type == "code" and cell.source.strip():
                _arrange_code(cell, element, ways)
        main = f'{_contents(body)}<p class="note">Get this page as a notebook: {ways}</p>{body}'
        main += _neighbours(titles, path.stem)
        texts[f"{path.stem}.html"] = page.whole(
            titles[path.stem], main, titles, path.stem, HEAD + SCRIPTS
        )
    return texts


def _ways_to_run(name: str, address: str | None) -> str:
    links = [page.link(f"notebooks/{quote(name)}", "download", " download")]
    online = repository.launch_links(address, name, Path("colab")) if address else {}
    links += [page.link(url, f"open on {service}") for service, url in online.items()]
    if "Colab" not in online:
        links.append(page.link(f"colab/{quote(name)}", "copy for Colab", " download"))
    links.append(page.link(f"{START}.html#Doing-the-exercises", "how to run it"))
    return " · ".join(links)


def _arrange_code(cell: Any, element: Any, ways: str) -> None:
    """Fold the code, start the labs, and say what only the notebook can do."""
    fold = element.select_one(".input")
    fold.name = "details"
    fold.insert(0, page.parse("<summary>Python code</summary>"))
    # Code that makes no picture is there to be read, unless its author has hidden it.
    is_hidden = cell.metadata.get("jupyter", {}).get("source_hidden")
    if not is_hidden and not element.select(".lab, img"):
        fold["open"] = ""
    for lab in element.select(".lab"):
        script = f'<script defer src="{lab.attrs.pop("data-script")}"></script>'
        lab.append(page.parse(f"<noscript>This lab needs JavaScript.</noscript>{script}"))
    if "exercise" in cell.metadata.get("tags", []):
        need = "This exercise needs Python. Do it in the notebook"
    elif "entered(" in cell.source:
        need = "Your own code can take part only in the notebook"
    elif any("widget-view" in str(output.get("data", {}).keys()) for output in cell.outputs):
        need = "This cell's controls need Python. Use them in the notebook"
    else:
        return
    element.append(page.parse(f'<p class="needs-python">{need}: {ways}</p>'))


def _contents(body: BeautifulSoup) -> str:
    items = "".join(
        f"<li>{page.link('#' + quote(str(heading['id'])), heading.get_text())}</li>"
        for heading in body.select("h2")
    )
    fold = f"<details><summary>On this page</summary><ul>{items}</ul></details>"
    return f'<nav class="contents" aria-label="On this page">{fold}</nav>' if items else ""


def _neighbours(titles: dict[str, str], stem: str) -> str:
    stems = list(titles)
    before, *after = stems[stems.index(stem) - 1], *stems[stems.index(stem) + 1 :][:1]
    links = [page.link_to_page(before, f"Previous: {titles[before]}")]
    links += [page.link_to_page(other, f"Next: {titles[other]}") for other in after]
    return f'<nav class="neighbours" aria-label="Previous and next">{"".join(links)}</nav>'


def _start_page(title: str, bodies: dict[Path, BeautifulSoup], titles: dict[str, str]) -> str:
    """Each notebook is introduced by its first paragraph."""
    cards = ""
    for path, body in bodies.items():
        heading = f"<h2>{page.link_to_page(path.stem, titles[path.stem])}</h2>"
        cards += f"<li>{heading}<p>{html.escape(body.p.get_text() if body.p else '')}</p></li>"
    text = Path(__file__).with_name("start.md").read_text(encoding="utf-8")
    cell = new_markdown_cell(text.format(wheel=WHEEL))
    advice = page.body_of(new_notebook(cells=[cell]), Path())
    return f'<h1>{html.escape(title)}</h1><ul class="cards">{cards}</ul>{advice}'
