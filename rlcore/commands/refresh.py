"""Runs lessons from top to bottom and stores their outputs, the same every time."""

import os
import subprocess
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from rlcore.saving import MARK, strip_labs


def _is_committed(path: Path) -> bool:
    """Whether git holds this very file, so that nothing is lost if it is rewritten."""

    def git(*arguments: str) -> bool:
        command = ["git", *arguments, "--", path.name]
        return subprocess.run(command, cwd=path.parent, capture_output=True).returncode == 0

    try:
        return git("ls-files", "--error-unmatch") and git("diff", "--quiet", "HEAD")
    except FileNotFoundError:  # no git
        return False


def _executed(path: Path) -> str:
    """The text of the notebook once it has run."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    try:
        client.execute(env=os.environ | {"RLCORE_NO_PROGRESS": "1"})
    except CellExecutionError as error:
        raise ValueError(f"{path} was kept: {error.ename}: {error.evalue}") from None
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if MARK in output.get("metadata", {}) and "image/png" not in output.data:
            raise ValueError(f"{path} was kept: a lab shows {output.data['text/plain']}")
    strip_labs(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    return f"{nbformat.writes(notebook)}\n"


def store(paths: list[Path], force: bool) -> None:
    paths = paths or sorted(Path("notebooks").glob("*.ipynb"))
    if not paths:
        raise ValueError("no notebooks/ here: run this at the top of the clone, or name the files")
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    if not force and (changed := [str(path) for path in paths if not _is_committed(path)]):
        raise ValueError(
            f"{', '.join(changed)}: uncommitted changes may be somebody's work. "
            "Commit them, or pass --force"
        )
    for path, before in texts.items():
        after = _executed(path)
        if path.read_text(encoding="utf-8") != before:
            raise ValueError(f"{path} was kept: it was saved while it ran")
        if after != before:
            path.write_text(after, encoding="utf-8", newline="\n")
        print(f"{path} {'is up to date' if after == before else 'was refreshed'}")
