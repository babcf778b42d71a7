"""`rlcore export html`: each notebook as one file to print, with its stored pictures."""

import sys
from pathlib import Path

from rlcore.commands import answers, exports, lessons, page

HEAD = f'<meta name="generator" content="{exports.BLANK_CHECKSUM}">'


def export(paths: list[Path], folder: Path, with_answers: bool, tagged: bool) -> None:
    note = "This is a copy to read or print. To move a lab's controls, open the notebook."
    if not with_answers:
        note += " The answers are left out."
    bodies = {}
    for path in paths:
        notebook = lessons.read(path)
        if not with_answers:
            answers.remove(notebook, path, tagged)
        if not any(cell.get("outputs") for cell in notebook.cells):
            print(f"{path} has no outputs: run it and save it, to get them.", file=sys.stderr)
        bodies[path.stem] = page.body_of(notebook, path.parent)
    titles = {stem: page.title_of(body, stem) for stem, body in bodies.items()}
    texts = {}
    for stem, body in bodies.items():
        page.link_notebooks_to_pages(body, titles)
        for fold in body.select("details"):
            fold["open"] = ""  # A closed fold does not print.
        main = f'<p class="note">{note}</p>\n{body}'
        texts[f"{stem}.html"] = page.whole(titles[stem], main, titles, stem, HEAD)
    exports.write(texts, folder)
