"""Putting a finished site into the user's folder, in place of an earlier one.

A file in that folder lists the name and the checksum of each file that we wrote. Only those files
are ever replaced or deleted, and only while nobody has edited them.
"""

import hashlib
import os
from pathlib import Path

from rlcore import _files

LIST = ".rlcore-site"


def _line(folder: Path, name: str) -> str | None:
    path = folder / name
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()} {name}" if path.is_file() else None


def _names(folder: Path) -> list[str]:
    """The pages are last, so that no page is in place before the files that it uses."""
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    return sorted(names, key=lambda name: name.endswith(".html"))


def _listed(folder: Path) -> set[str | None]:
    file = folder / LIST
    return set(file.read_text(encoding="utf-8").splitlines()) if file.exists() else set()


def _write_list(folder: Path, lines: set[str | None]) -> None:
    _files.write(folder / LIST, "\n".join(sorted(map(str, lines))).encode(), replace=True)


def check(built: Path, folder: Path) -> None:
    """Refuse to replace a file that may be somebody's work."""
    ours = _listed(folder)
    present = [name for name in _names(built) if os.path.lexists(folder / name)]
    if theirs := [name for name in present if _line(folder, name) not in ours]:
        raise ValueError(
            f"{folder} has {', '.join(theirs[:5])}, which may be somebody's work: "
            "move such files away, or export to another folder"
        )


def publish(built: Path, folder: Path) -> None:
    """Both folders are on one disk, so the files are only renamed."""
    check(built, folder)
    names, old = _names(built), _listed(folder)
    new = {_line(built, name) for name in names}
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
    _write_list(folder, old | new)  # If we are interrupted, the next export knows all the files.
    for name in names:
        (built / name).replace(folder / name)
    for name in _names(folder):
        if _line(folder, name) in old - new:
            (folder / name).unlink()
    _write_list(folder, new)
