"""A notebook as a page of HTML that needs no script. The handouts and the site both use this."""

import base64
import html
import mimetypes
import re
import sys
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from bs4 import BeautifulSoup
from math_core import LatexError, LatexToMathML
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
# The forms that an output may have, in JupyterLab's order of preference.
FORMS = (
    "text/html",
    "text/markdown",
    "text/latex",
    "image/svg+xml",
    "image/png",
    "image/jpeg",
    "image/gif",
    "text/plain",
)
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
{head}
</head>
<body>
<nav class="lessons" aria-label="Lessons">{links}</nav>
<main>
{main}
</main>
</body>
</html>
"""


def _with_plain_definitions(formula: str) -> str:
    r"""JupyterLab lets a definition replace any command, such as \R, and knows
    \DeclareMathOperator. The converter does neither."""
    operator = r"\\DeclareMathOperator(\*?)\s*\{?(\\\w+)\}?\s*(\{[^{}]*\})"
    formula = re.sub(operator, r"\\newcommand{\2}{\\operatorname\1\3}", formula)
    definition = r"\\(?:re)?newcommand\s*(\{\\\w+\}|\\\w+)"
    return re.sub(definition, r"\\providecommand\1{}\\renewcommand\1", formula)


class _Renderer(IPythonRenderer):
    """Writes formulas as MathML, which browsers draw without a script and screen readers speak."""

    def __init__(self) -> None:
        super().__init__(escape=False, exclude_anchor_links=True)
        # A \newcommand holds for the rest of the notebook.
        self.converter = LatexToMathML(global_group=True, fancy_error=False)

    def inline_math(self, body: str, block: bool = False) -> str:
        formula = _with_plain_definitions(body)
        try:
            return self.converter.convert_with_global_state(formula, displaystyle=block)
        except LatexError as error:
            print(f"The formula {body!r} is left as it was typed: {error}", file=sys.stderr)
            return f"<code>{html.escape(body)}</code>"

    def block_math(self, body: str) -> str:
        return self.inline_math(body, block=True)

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def image(self, text: str, url: str, title: str | None = None) -> str:
        """`_embed_images` then finds the file or the attachment, as it does for an <img>."""
        description = html.escape(parse(text).get_text())
        return f'<img src="{html.escape(html.unescape(url))}" alt="{description}">'


def parse(text: str) -> BeautifulSoup:
    return BeautifulSoup(text, "html.parser")


def body_of(notebook: Any, folder: Path) -> BeautifulSoup:
    """An element of the class "cell" for each of the notebook's cells."""
    renderer, body = _Renderer(), parse("")
    markdown = MarkdownWithMath(renderer=renderer)
    for cell in notebook.cells:
        content = ""
        if cell.cell_type == "markdown":
            content = markdown.render(cell.source)
        elif cell.cell_type == "code" and cell.source.strip():
            content = f'<div class="input">{renderer.block_code(cell.source, "py")}</div>'
            if "not attempted yet" not in str(cell.outputs):
                content += "".join(_output(output, markdown) for output in cell.outputs)
        element = body.new_tag("div", attrs={"class": f"cell {cell.cell_type}"})
        element.append(parse(content))
        _embed_images(element, folder, cell.get("attachments", {}))
        body.append(element)
    for element in body.select("script, .rlcore-run-all"):
        element.decompose()
    for corner in body.select("th:empty"):
        corner.name = "td"  # A screen reader would announce a header with no name.
    for wide in body.select("table, math[display=block]"):
        wide.wrap(body.new_tag("div", attrs={"class": "wide", "tabindex": "0"}))
    _name_headings(body)
    return body


def _output(output: Any, markdown: Any) -> str:
    printed = output.get("text") or "\n".join(output.get("traceback", []))
    data = output.get("data", {"text/plain": printed})
    form = next((form for form in FORMS if data.get(form)), None)
    if form is None:  # This is a widget, which needs a kernel.
        return ""
    content = data[form]
    if form.startswith("image/"):
        description = output.metadata.get(form, {}).get("alt") or data.get("text/plain", "")
        content = f'<img src="{_data_url(form, content)}" alt="{html.escape(description)}">'
    elif form == "text/plain":
        content = f"<pre>{html.escape(strip_ansi(content))}</pre>"
    elif form != "text/html":
        content = markdown.render(content)
    return f'<div class="output">{content}</div>'


def _data_url(form: str, stored: str) -> str:
    """A notebook stores SVG as text, and other pictures in base 64."""
    return f"data:{form},{quote(stored)}" if "<svg" in stored else f"data:{form};base64,{stored}"


def _embed_images(cell: Any, folder: Path, attachments: Mapping[str, Mapping[str, str]]) -> None:
    for image in cell.select('img[src]:not([src^="data:"], [src*="//"])'):
        name = unquote(image["src"])
        form = mimetypes.guess_type(name)[0] or ""
        if attached := attachments.get(name.removeprefix("attachment:")):
            image["src"] = _data_url(*next(iter(attached.items())))
        elif form.startswith("image/") and (folder / name).is_file():
            image["src"] = _data_url(form, base64.b64encode((folder / name).read_bytes()).decode())


def _name_headings(body: BeautifulSoup) -> None:
    """In JupyterLab, `#Two-words` leads to the first heading with those words."""
    counts: Counter[str] = Counter()
    for heading in body.select("h1, h2, h3, h4, h5, h6"):
        name = heading.get_text().strip().replace(" ", "-")
        heading.attrs.setdefault("id", f"{name}-{counts[name]}" if counts[name] else name)
        counts[name] += 1


def title_of(body: BeautifulSoup, stem: str) -> str:
    """A notebook with no title is given its file's name as one."""
    if body.h1 is None and body.div:
        body.div.insert(0, parse(f"<h1>{html.escape(stem)}</h1>"))
    return body.h1.get_text() if body.h1 else stem


def link(address: str, text: str, attributes: str = "") -> str:
    return f'<a href="{html.escape(address)}"{attributes}>{html.escape(text)}</a>'


def link_to_page(stem: str, text: str, attributes: str = "") -> str:
    return link(f"{quote(stem)}.html", text, attributes)


def link_notebooks_to_pages(body: BeautifulSoup, exported: Collection[str]) -> None:
    """A link to a notebook leads to its page, or becomes plain text if it has none."""
    for anchor in body.select("a[href]"):
        address = urlsplit(str(anchor["href"]))
        if not address.netloc and address.path.endswith(".ipynb"):
            if (stem := Path(unquote(address.path)).stem) in exported:
                anchor["href"] = address._replace(path=f"{quote(stem)}.html").geturl()
            else:
                anchor.unwrap()


def whole(title: str, main: str, pages: Mapping[str, str], stem: str, head: str) -> str:
    """The page named `stem`. It links to all `pages`, whose titles are given by their stems."""
    links = [
        link_to_page(other, text.partition(":")[0], " aria-current=page" if other == stem else "")
        for other, text in pages.items()
    ]
    return PAGE.format(
        title=html.escape(title), style=STYLE, head=head, links="\n".join(links), main=main
    )
