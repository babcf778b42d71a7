"""The lessons that ship with the package, and a student's own copies of them."""

import contextlib
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def shipped() -> list[Path]:
    # A wheel holds them inside the package; in a clone they are beside it.
    folder = PACKAGE / "lessons" if (PACKAGE / "lessons").is_dir() else PACKAGE.parent / "notebooks"
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def find(name: str) -> Path:
    """A lesson by its number, its name, or any part of the name that only it has."""
    key = re.sub(r"[\s-]+", "_", Path(name.strip().lower()).name.removesuffix(".ipynb"))
    key = key.zfill(2) if key.isdecimal() else key
    found = [path for path in shipped() if key in (path.stem[:2], path.stem[3:])]
    found = found or [path for path in shipped() if key and key in path.stem]
    if len(found) != 1:
        known = ", ".join(f"{int(path.stem[:2])} {path.stem[3:]}" for path in shipped())
        raise ValueError(f"the lesson must be one of {known}; not {name!r}")
    return found[0]


def copy_to(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for lesson in shipped():
            content, target = lesson.read_bytes(), folder / lesson.name
            try:
                with target.open("xb") as copy:  # "x" cannot overwrite, even in a race
                    copy.write(content)
                print(f"copied {target}")
            except FileExistsError:
                print(f"kept   {target}")
    except OSError as error:
        raise ValueError(f"cannot write to the folder {folder}: {error.strerror}") from None


def unless_given(option: str, value: str, options: list[str]) -> list[str]:
    """Jupyter refuses an option that comes twice, so the user's own takes the place of ours."""
    name = option.rpartition(".")[2].lstrip("-")
    given = any(re.match(rf"--(\w+\.)?{name}(=|$)", word) for word in options)
    return options if given else [f"{option}={value}", *options]


def open_lab(folder: Path, launch: bool, options: list[str]) -> None:
    folder = folder.expanduser()
    copy_to(folder)
    if launch:
        from jupyterlab.labapp import LabApp

        with contextlib.chdir(folder):  # Jupyter makes a token by itself.
            LabApp.launch_instance(unless_given("--ip", "127.0.0.1", options))  # type: ignore[no-untyped-call]
