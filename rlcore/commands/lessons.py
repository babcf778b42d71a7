"""Finding and reading notebooks, and copying the lessons for `rlcore lab`."""

import contextlib
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from rlcore import _files

PACKAGE = Path(__file__).parents[1]
DEFAULT_FOLDER = Path("rlcore-lessons")
# A clone may hold more, such as an exam or a solved copy. A site publishes only these by default.
PUBLIC = (
    "00_glossary",
    "01_bandits",
    "02_thompson_sampling",
    "03_contextual_bandits",
    "04_mc_prediction",
    "05_blackjack",
    "06_mc_control",
)


def git(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
        )
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.strip()


def shipped() -> list[Path]:
    """The lessons that come with rlcore: inside an installed package, or beside it in a clone."""
    folder = PACKAGE / "lessons" if (PACKAGE / "lessons").is_dir() else PACKAGE.parent / "notebooks"
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def original(lesson: Path) -> str:
    """The text of a shipped lesson. In a clone, people work in that very file, so git is asked."""
    return git(lesson.parent, "show", f"HEAD:./{lesson.name}") or lesson.read_text(encoding="utf-8")


def expand_home(name: str | Path) -> Path:
    try:
        return Path(name).expanduser()
    except RuntimeError:
        raise ValueError(f"{name} is in a home folder that does not exist") from None


def find(name: str) -> Path:
    """The notebook at a path, or the user's copy of the lesson with this number or name."""
    path = expand_home(name.strip())
    is_notebook = path.suffix.lower() == ".ipynb"
    if is_notebook and path.is_file():
        return path
    if is_notebook or path.name != name.strip():
        raise ValueError(f"there is no notebook (a file that ends in .ipynb) at {name!r}")
    key = re.sub(r"[\s-]+", "_", path.name.lower())
    key = key.zfill(2) if key.isdecimal() else key
    found = [each for each in shipped() if key in (each.stem[:2], each.stem[3:], each.stem)]
    if key and not found:
        found = [lesson for lesson in shipped() if key in lesson.stem]
    if len(found) != 1:
        known = ", ".join(f"{int(lesson.stem[:2])} {lesson.stem[3:]}" for lesson in shipped())
        raise ValueError(f"the lesson must be one of {known}, or a notebook's path; not {name!r}")
    return _users_copy(found[0])


def _users_copy(lesson: Path) -> Path:
    """The user's copy of a lesson, or else the lesson itself. Prints which file that is."""
    copies = [folder / lesson.name for folder in (Path(), DEFAULT_FOLDER, Path("notebooks"))]
    path = next((copy for copy in copies if copy.is_file()), lesson)
    print(f"using {path.absolute()}", flush=True)
    return path


def find_all(names: list[str]) -> list[Path]:
    """The notebooks to export. With no names, these are all the lessons."""
    names = names or [lesson.stem for lesson in shipped()]
    paths = list(dict.fromkeys(find(name).resolve() for name in names))
    for stem, count in Counter(path.stem.casefold() for path in paths).items():
        if count > 1:
            raise ValueError(f"{count} notebooks are named {stem}: export them to separate folders")
    return paths


def read(path: Path) -> Any:
    content = path.read_bytes()
    with contextlib.suppress(
        ValueError, TypeError, AttributeError, KeyError, nbformat.ValidationError
    ):
        notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        if all(cell.cell_type and isinstance(cell.source, str) for cell in notebook.cells):
            return notebook
    raise ValueError(f"{path} is not a whole Jupyter notebook")


@contextlib.contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ValueError(f"cannot write to the folder {folder}: {error.strerror}") from None


def _copy(lesson: Path, target: Path) -> None:
    """Copy a lesson, unless the target may hold somebody's work."""
    is_empty = target.is_file() and target.stat().st_size == 0
    try:
        _files.write(target, lesson.read_bytes(), replace=is_empty)
        print(f"copied {target}")
    except FileExistsError:
        try:
            read(target)
            print(f"kept   {target}")
        except (ValueError, OSError):
            print(f"kept   {target}, which cannot be read: move it away to get a new copy")


def _default_folder() -> Path:
    has_lessons = any(Path(lesson.name).is_file() for lesson in shipped())
    if Path.cwd().name == DEFAULT_FOLDER.name or (has_lessons and not DEFAULT_FOLDER.is_dir()):
        return Path.cwd()
    return DEFAULT_FOLDER


def on_loopback(option: str, options: list[str]) -> list[str]:
    """Add the option that sets a server's address. Jupyter refuses it twice, so a user's wins."""
    if any(re.match(r"--(\w+\.)?ip(=|$)", word) for word in options):
        return options
    return [f"{option}=127.0.0.1", *options]


def open_lab(name: str | None, launch: bool, options: list[str]) -> None:
    folder = _default_folder() if name is None else expand_home(name)
    with writing_to(folder):
        for lesson in shipped():
            _copy(lesson, folder / lesson.name)
    if launch:
        from jupyterlab.labapp import LabApp

        with contextlib.chdir(folder):  # JupyterLab asks for a token by default.
            LabApp.launch_instance(on_loopback("--ip", options))  # type: ignore[no-untyped-call]
