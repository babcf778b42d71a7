"""Building the site: run the notebooks, record their labs, and write the pages."""

import tempfile
from pathlib import Path
from typing import Any

from nbformat.v4 import new_code_cell, new_output

from rlcore.commands import lessons, repository, running
from rlcore.commands.site import downloads, pages, publishing
from rlcore.saving import MARK, WIDGET_VIEW

ASSETS = ("site.css", "controls.js", "games.js", "labs.js")
RECORD = "from rlcore.commands.site import recording as _recording\n_recording.record({!r}, {!r})"


def export(paths: list[Path], folder: Path, title: str, url: str | None) -> None:
    address = repository.public_address(url) if url else None
    notebooks = _read(paths)
    files = downloads.files(list(notebooks), address)
    files |= {name: Path(__file__).with_name(name).read_bytes() for name in ASSETS}
    files[".nojekyll"] = b""  # GitHub Pages then publishes the files as they are.
    # The pages are empty for now. They are here to be checked before the notebooks run.
    files |= {f"{stem}.html": b"" for stem in (pages.START, *(path.stem for path in notebooks))}
    folder = lessons.expand_home(folder)
    with (
        lessons.writing_to(folder),
        tempfile.TemporaryDirectory(prefix=".rlcore-", dir=folder) as temporary,
    ):
        built = Path(temporary).resolve()
        for name, content in files.items():
            (built / name).parent.mkdir(exist_ok=True)
            (built / name).write_bytes(content)
        publishing.check(built, folder)
        _run(notebooks, built)
        for name, text in pages.site(notebooks, title, address).items():
            (built / name).write_bytes(text.encode())
        publishing.publish(built, folder)
    print(f"wrote the site: open {folder / pages.START}.html")


def _read(paths: list[Path]) -> dict[Path, Any]:
    """The notebooks, and the glossary if one of them links to it."""
    for path in paths:
        if any(up.name == "instructors" and (up / "homework").is_dir() for up in path.parents):
            raise ValueError(f"{path} is for instructors, and a site would publish its solutions")
        if path.stem.casefold() == pages.START:
            raise ValueError(f"{path} has the name of the site's start page: rename it")
    notebooks = {path: lessons.read(path) for path in paths}
    glossary = lessons.PUBLIC[0]
    texts = [cell.source for notebook in notebooks.values() for cell in notebook.cells]
    is_linked = any(f"({glossary}.ipynb" in text for text in texts)
    if is_linked and glossary not in [path.stem for path in paths]:
        path = lessons.find(glossary)
        notebooks[path] = lessons.read(path)
    return notebooks


def _run(notebooks: dict[Path, Any], built: Path) -> None:
    """Each code cell is followed, for this run, by one that records the labs that it has made."""
    (built / "labs").mkdir()
    cells = {path: notebook.cells for path, notebook in notebooks.items()}
    progress, recorded = {}, {}
    for path, notebook in notebooks.items():
        notebook.cells = []
        for number, cell in enumerate(cells[path], start=1):
            notebook.cells.append(cell)
            if cell.cell_type == "code":
                recorder = new_code_cell(RECORD.format(str(built), cell.metadata.get("demo", [])))
                notebook.cells.append(recorder)
                progress[recorder.id] = f"{path.name}, cell {number} of {len(cells[path])}"

    def after_cell(cell: Any, **_: object) -> None:
        for output in cell.outputs if cell.get("id") in progress else []:
            for key, lab in output.get("data", {}).get("application/json", {}).items():
                recorded[key] = lab["script"]
                print(f"{progress[cell.id]}: {lab['report']}", flush=True)

    print(f"running {', '.join(path.name for path in notebooks)}", flush=True)
    running.run(notebooks, after_cell)
    for path, notebook in notebooks.items():
        notebook.cells = cells[path]
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = _with_labs(cell.outputs, recorded)


def _with_labs(outputs: list[Any], scripts: dict[str, str]) -> list[Any]:
    """The two outputs of each lab become one element, which names the lab's script."""
    changed = []
    for output in outputs:
        if MARK not in output.get("metadata", {}):
            changed.append(output)
        elif script := scripts.get(output.data[WIDGET_VIEW]["model_id"]):
            element = f'<div class="lab" data-script="{script}"></div>'
            changed.append(new_output("display_data", {"text/html": element}))
    return changed
