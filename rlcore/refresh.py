"""Runs lessons from top to bottom and stores their outputs, the same every time."""

import os
import subprocess
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from rlcore.saving import MARK, strip_labs


def is_committed(path: Path) -> bool:
    """Whether git holds this very file, so that nothing is lost if it is rewritten."""

    def git(*arguments: str) -> bool:
        command = ["git", *arguments, "--", path.name]
        return subprocess.run(command, cwd=path.parent, capture_output=True).returncode == 0

    try:
        return git("ls-files", "--error-unmatch") and git("diff", "--quiet", "HEAD")
    except FileNotFoundError:  # no git
        return False


def executed(path: Path) -> str:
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
    client.execute(env=os.environ | {"RLCORE_NO_PROGRESS": "1"})
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if MARK in output.get("metadata", {}) and "image/png" not in output.data:
            raise ValueError(f"{path} was kept: a lab shows {output.data['text/plain']}")
    strip_labs(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    return f"{nbformat.writes(notebook)}\n"
