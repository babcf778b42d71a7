"""A lesson for a projector: its headings, equations, questions, labs and folded answers."""

import importlib.util
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rlcore.commands import lessons

LARGE_TYPE = """from IPython.display import HTML
HTML('''<style>
body { --jp-content-font-size1: 22px; --jp-code-font-size: 18px; }
.jp-RenderedHTMLCommon { font-size: 22px; }
.jp-RenderedImage img { width: 100%; max-width: 1200px; }
.rlcore-lab { --jp-widgets-font-size: 16px; font-size: 16px; }
</style>''')"""

_KEPT = re.compile(
    r"^<details>.*?</details>|^\$\$.*?\$\$|^(?:#+ |\*\*Lab\b)[^\n]*|\*\*Predict first\.[^\n]*",
    re.M | re.S,
)
_FOR_HOME = re.compile(r"^### Exercise.*?(?=^#|\Z)|^## What to remember.*", re.M | re.S)


def slides(lesson: Path) -> Any:
    # The page's own folder is temporary, so a lab must not save there.
    stay = f"import os\nos.environ.pop('JPY_SESSION_NAME', None)\nos.chdir({os.getcwd()!r})\n"
    cells, asked = [new_code_cell(stay + LARGE_TYPE)], False
    for cell in nbformat.read(lesson, as_version=4).cells:
        if cell.cell_type == "markdown":
            parts = _KEPT.findall(_FOR_HOME.sub("", cell.source))
            cells += [new_markdown_cell("\n\n".join(parts))] if parts else []
            asked = any(part.startswith("**Predict") for part in parts) or (asked and not parts)
        elif "exercise" not in cell.metadata.get("tags", []):
            # Any cell may define what a lab needs, so all run. Only pictures and answers show.
            drawn = any("image/png" in output.get("data", {}) for output in cell.outputs)
            cells.append(new_code_cell("%%capture\n" * (not drawn and not asked) + cell.source))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def serve(name: str, options: list[str]) -> None:
    lesson = lessons.find(name)
    if importlib.util.find_spec("voila") is None:
        raise ValueError("present needs Voilà, an optional extra: python -m pip install voila")
    from voila.app import Voila

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, lesson.name)
        nbformat.write(slides(lesson), path)
        options = lessons.unless_given("--Voila.ip", "127.0.0.1", options)
        # A token is off by default, and without one any local user could run code as you.
        token = (
            []
            if any(word.startswith("--token") for word in options)
            else ["--Voila.auto_token=True"]
        )
        Voila.launch_instance([str(path), *options, *token])
