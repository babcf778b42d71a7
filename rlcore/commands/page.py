"""A notebook as one HTML file: nbconvert's plain markup, with formulas as MathML."""

import html
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from bs4 import BeautifulSoup
from math_core import LatexError, LatexToMathML
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from rlcore.commands import exports, lessons
from rlcore.saving import MARK, WIDGET_VIEW

STYLE = Path(__file__).with_suffix(".css")
_MATH = LatexToMathML(fancy_error=False)
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="{seal}">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<nav aria-label="Lessons">{contents}</nav>
<main>
<p class="note">{note}</p>
{body}
</main>
</body>
</html>
"""


class _Typesetter(IPythonRenderer):
    """Browsers draw MathML by themselves, and screen readers speak it."""

    def inline_math(self, body: str, block: bool = False) -> str:
        try:
            return _MATH.convert_with_local_state(body, displaystyle=block)
        except LatexError as error:
            print(f"The formula {body!r} is left as it was typed: {error}", file=sys.stderr)
            return f"<code>{html.escape(body)}</code>"

    def block_math(self, body: str) -> str:
        return self.inline_math(body, block=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def _html_embed_images(self, html: str) -> str:
        # nbconvert would close each open tag, and so put an answer outside its <details>.
        return super()._html_embed_images(html) if "<img" in html else html


def _body(path: Path) -> BeautifulSoup:
    notebook = lessons.read(path)
    for cell in notebook.cells:
        _prepare(cell)
    attachments = {k: v for cell in notebook.cells for k, v in cell.get("attachments", {}).items()}

    def typeset(source: str) -> str:
        renderer = _Typesetter(
            escape=False,
            embed_images=True,
            exclude_anchor_links=True,
            path=str(path.parent),
            attachments=attachments,
        )
        return str(MarkdownWithMath(renderer=renderer).render(source))

    exporter = HTMLExporter(
        template_name="basic",
        filters={"markdown2html": typeset},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    if not any(cell.get("outputs") for cell in notebook.cells):
        print(f"{path} has no outputs: run it and save it, for its pictures.", file=sys.stderr)
    return BeautifulSoup(exporter.from_notebook_node(notebook)[0], "html.parser")


def _prepare(cell: Any) -> None:
    """Give each picture its text, and drop what needs a kernel or a script."""
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        data.pop(WIDGET_VIEW, None)
        if "text/latex" in data:
            data["text/markdown"] = data.pop("text/latex")
        if "image/png" in data:
            notes = output.metadata.setdefault("image/png", {})
            lines = notes.get("alt", "").splitlines()
            if output.metadata.get(MARK):  # A lab's numbers are in its pixels; so is a stale hint.
                lines = [line.partition("For the controls")[0] for line in lines]
            if text := " ".join([cell.metadata.get("alt", ""), *lines]).strip():
                notes["alt"] = text
    if "not attempted yet" in str(cell.get("outputs")):
        cell.outputs = []


def _finish(body: BeautifulSoup, answers: bool, exported: list[str]) -> str:
    for fold in body.select("details"):
        if answers:
            fold["open"] = ""  # A closed one does not print.
        else:
            fold.decompose()
    for corner in body.select("th:empty"):
        corner.name = "td"  # A screen reader would announce a header with no name.
    for link in body.select("a[href]"):
        address = urlsplit(str(link["href"]))
        if not address.netloc and address.path.endswith(".ipynb"):
            if (stem := Path(unquote(address.path)).stem) in exported:
                link["href"] = address._replace(path=f"{quote(stem)}.html").geturl()
            else:
                link.unwrap()
    return str(body)


def pages(paths: list[Path], answers: bool) -> dict[str, str]:
    """The text of each notebook's page, by its file's name."""
    bodies = {path.stem: _body(path) for path in paths}
    titles = {stem: body.h1.get_text() if body.h1 else stem for stem, body in bodies.items()}
    note = (
        "A copy to read or print. Each lab is shown as it opens: the sliders, and Run All Cells, "
        f"are in the notebook.{'' if answers else ' The answers are left out.'}"
    )
    texts = {}
    for stem, body in bodies.items():
        contents = "".join(
            f'<a href="{quote(other)}.html"{" aria-current=page" * (other == stem)}>'
            f"{html.escape(title.partition(':')[0])}</a>\n"
            for other, title in titles.items()
        )
        texts[f"{stem}.html"] = PAGE.format(
            seal=exports.SEAL,
            title=html.escape(titles[stem]),
            style=STYLE.read_text(encoding="utf-8"),
            contents=contents,
            note=note,
            body=_finish(body, answers, list(bodies)),
        )
    return texts
