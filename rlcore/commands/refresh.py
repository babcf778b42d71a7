"""Runs lessons from top to bottom and stores their outputs, the same every time."""

import os
import subprocess
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from rlcore import _files
from rlcore.commands import lessons
from rlcore.commands.repository import git
from rlcore.saving import MARK, strip_labs


def _is_committed(path: Path) -> bool:
    """Whether git holds this very file, so that nothing is lost if it is rewritten."""
    questions = ("ls-files", "--error-unmatch"), ("diff", "--quiet", "HEAD")
    return all(git(path.parent, *words, "--", path.name) is not None for words in questions)


def _executed(path: Path) -> str:
    """The text of the notebook once it has run."""
    notebook = lessons.read(path)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    try:
        client.execute(env=os.environ | {"RLCORE_NO_PROGRESS": "1"}, stderr=subprocess.DEVNULL)
    except CellExecutionError as error:
        raise ValueError(f"{path} was kept: {error.ename}: {error.evalue}") from None
    except (RuntimeError, AssertionError):  # On Ctrl-C, nbclient asserts that it has a kernel.
        raise ValueError(f"{path} was kept: its kernel died or was interrupted") from None
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if MARK in output.get("metadata", {}) and "image/png" not in output.data:
            raise ValueError(f"{path} was kept: a lab shows {output.data['text/plain']}")
    strip_labs(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    return f"{nbformat.writes(notebook)}\n"


def store(paths: list[Path], force: bool) -> None:
    paths = [lessons.at_home(path) for path in paths] or sorted(Path("notebooks").glob("*.ipynb"))
    if not paths:
        raise ValueError("no notebooks/ here: run this at the top of the clone, or name the files")
    contents = {path: path.read_bytes() for path in paths}
    for path in paths:
        lessons.read(path)  # A bad file is refused before the good ones have run for minutes.
    if not force and (changed := [str(path) for path in paths if not _is_committed(path)]):
        raise ValueError(
            f"{', '.join(changed)}: uncommitted changes may be somebody's work. "
            "Commit them, or pass --force"
        )
    for path, before in contents.items():
        after = _executed(path).encode()
        if path.read_bytes() != before:
            raise ValueError(f"{path} was kept: it was saved while it ran")
        if after != before:
            _files.write(path, after, replace=True)
        print(f"{path} {'is up to date' if after == before else 'was refreshed'}")
