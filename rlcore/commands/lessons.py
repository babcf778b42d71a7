"""The lessons that ship with the package, and people's own notebooks."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from rlcore import _files

PACKAGE = Path(__file__).parents[1]


def shipped() -> list[Path]:
    # A wheel holds them inside the package; in a clone they are beside it.
    folder = PACKAGE / "lessons" if (PACKAGE / "lessons").is_dir() else PACKAGE.parent / "notebooks"
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def at_home(name: str | Path) -> Path:
    """A path as a shell would take it, with `~` for a home folder."""
    try:
        return Path(name).expanduser()
    except RuntimeError:
        raise ValueError(f"{name} is in a home folder that does not exist") from None


def find(name: str) -> Path:
    """A notebook by its path; or a lesson by its number, its name, or any part of the name that
    only it has."""
    path = at_home(name.strip())
    if path.suffix.lower() == ".ipynb" and path.is_file():
        return path
    if path.name != name.strip():
        raise ValueError(f"there is no notebook (a file that ends in .ipynb) at {name!r}")
    key = re.sub(r"[\s-]+", "_", path.name.lower().removesuffix(".ipynb"))
    key = key.zfill(2) if key.isdecimal() else key
    found = [path for path in shipped() if key in (path.stem[:2], path.stem[3:])]
    found = found or [path for path in shipped() if key and key in path.stem]
    if len(found) != 1:
        known = ", ".join(f"{int(path.stem[:2])} {path.stem[3:]}" for path in shipped())
        raise ValueError(f"the lesson must be one of {known}, or a notebook's path; not {name!r}")
    return found[0]


def read(path: Path) -> Any:
    content = path.read_bytes()
    try:
        notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        if all(cell.cell_type and isinstance(cell.source, str) for cell in notebook.cells):
            return notebook
    except (ValueError, TypeError, AttributeError, KeyError, nbformat.ValidationError):
        pass
    raise ValueError(f"{path} is not a whole Jupyter notebook")


@contextlib.contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ValueError(f"cannot write to the folder {folder}: {error.strerror}") from None


def copy_to(folder: Path) -> None:
    with writing_to(folder):
        for lesson in shipped():
            target = folder / lesson.name
            try:
                _files.write(target, lesson.read_bytes(), replace=False)
                print(f"copied {target}")
            except FileExistsError:
                print(f"kept   {target}{_damage(target)}")


def _damage(path: Path) -> str:
    try:
        read(path)
    except (ValueError, OSError):
        return ", which cannot be read as a notebook: move it away to get a new copy"
    return ""


def unless_given(option: str, value: str, options: list[str]) -> list[str]:
    """Jupyter refuses an option that comes twice, so the user's own takes the place of ours."""
    name = option.rpartition(".")[2].lstrip("-")
    given = any(re.match(rf"--(\w+\.)?{name}(=|$)", word) for word in options)
    return options if given else [f"{option}={value}", *options]


def open_lab(folder: Path, launch: bool, options: list[str]) -> None:
    folder = at_home(folder)
    copy_to(folder)
    if launch:
        from jupyterlab.labapp import LabApp

        with contextlib.chdir(folder):  # Jupyter makes a token by itself.
            LabApp.launch_instance(unless_given("--ip", "127.0.0.1", options))  # type: ignore[no-untyped-call]
