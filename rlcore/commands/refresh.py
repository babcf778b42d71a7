"""`rlcore refresh`: run notebooks from top to bottom, and store repeatable outputs."""

from pathlib import Path
from typing import Any

import nbformat

from rlcore import _files
from rlcore.commands import lessons, running
from rlcore.commands.lessons import git
from rlcore.saving import strip_labs


def _is_committed(path: Path) -> bool:
    """Whether git holds the file as it is now, so that nothing is lost if it is rewritten."""
    commands = ("ls-files", "--error-unmatch"), ("diff", "--quiet", "HEAD")
    return all(git(path.parent, *words, "--", path.name) is not None for words in commands)


def _as_stored(notebook: Any) -> bytes:
    strip_labs(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    return f"{nbformat.writes(notebook)}\n".encode()


def store(paths: list[Path], force: bool) -> None:
    paths = [lessons.expand_home(path) for path in paths]
    paths = paths or sorted(Path("notebooks").glob("*.ipynb"))
    if not paths:
        raise ValueError("no notebooks/ here: run this at the top of the clone, or name the files")
    contents = {path: path.read_bytes() for path in paths}
    notebooks = {path: lessons.read(path) for path in paths}
    if not force and (changed := [str(path) for path in paths if not _is_committed(path)]):
        raise ValueError(
            f"{', '.join(changed)}: uncommitted changes may be somebody's work. "
            "Commit them, or pass --force"
        )
    running.run(notebooks)
    for path, before in contents.items():
        after = _as_stored(notebooks[path])
        if path.read_bytes() != before:
            raise ValueError(f"{path} was not changed: it was saved while it ran")
        if after != before:
            _files.write(path, after, replace=True)
        print(f"{path} {'is up to date' if after == before else 'was refreshed'}")
