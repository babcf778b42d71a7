"""`rlcore export colab`: copies of notebooks whose first cell installs this version of rlcore."""

import json
import re
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
from nbformat.v4 import new_code_cell

from rlcore import __version__
from rlcore.commands import exports, lessons, repository
from rlcore.commands.lessons import git
from rlcore.saving import strip_labs

_SAFE_IN_SHELL = re.compile(r"[\w.:/@+%~=#?&-]+", re.ASCII)  # between double quotes
_FIXED_VERSION = re.compile(r"git\+\w+://[^/]*/.*@.+|\w+://.*\.(zip|tar\.gz)")
_NOTEBOOK_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:)[^)]*\.ipynb(?:#[^)]*)?\)")


def _this_version() -> tuple[str | None, str | None]:
    """The repository and the commit that the running package came from, where known."""
    for installed in metadata.distributions(name="rlcore"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            return origin["url"], origin["vcs_info"]["commit_id"]
    for clone in (Path(), lessons.PACKAGE.parent):
        if (clone / ".git").exists() and (clone / "rlcore" / "__init__.py").is_file():
            remote = repository.remote(clone)
            changed = git(clone, "status", "--porcelain", "--", "rlcore")
            pushed = git(clone, "branch", "--remotes", "--contains", "HEAD")
            if remote and (changed or not pushed):
                advice = "commit and push, then export again" if changed else "push this commit"
                print(f"Colab can install only what is published: {advice}.", file=sys.stderr)
            return remote, git(clone, "rev-parse", "HEAD")
    return None, None


def _git_requirement(url: str) -> str:
    """What pip needs to install this commit from `url`, or from the git remote if that is empty."""
    remote, commit = _this_version()
    source = url or remote
    if not source:
        raise ValueError("there is no git remote to install from: give --source a URL or a wheel")
    address = repository.public_address(source)
    if commit is None:
        raise ValueError(
            f"this copy's commit is not known: give --source git+{address}@COMMIT, or a wheel"
        )
    return f"git+{address}@{commit}"


def _requirement(source: str) -> str:
    """What pip is to install, from the option --source."""
    file = Path(unquote(urlsplit(source).path)).name
    if file.endswith(".whl"):
        if not file.startswith(f"rlcore-{__version__}-"):
            raise ValueError(f"--source must be a wheel of rlcore {__version__}, not {file!r}")
        if "://" not in source:
            if not lessons.expand_home(source).is_file():
                raise ValueError(f"--source must be a wheel that exists, not {source!r}")
            source = Path(source).name
            print(f"Hand out {source} too: each student uploads it to Colab.", file=sys.stderr)
    elif not _FIXED_VERSION.fullmatch(source):
        source = _git_requirement(source.removeprefix("git+"))
    if not _SAFE_IN_SHELL.fullmatch(source) or source != repository.without_password(source):
        raise ValueError(
            "--source must hold no password, space, quote or other sign that a shell would read, "
            f"not {repository.without_password(source)!r}"
        )
    return source


def copy(path: Path, requirement: str) -> str:
    install = "# Colab has all that rlcore needs, and --no-deps leaves its packages as they are.\n"
    if "://" not in requirement:
        install += f"# First upload {requirement}: click the folder icon, on the left.\n"
    install += f'%pip install --quiet --no-deps "{requirement}"'
    notebook = lessons.read(path)
    strip_labs(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata["rlcore"] = exports.BLANK_CHECKSUM
    cells = [cell for cell in notebook.cells if cell.get("id") != "install-rlcore"]
    for number, cell in enumerate(cells):
        cell.setdefault("id", f"cell-{number}")
        if cell.cell_type == "markdown":  # Colab has other menus, and cannot follow a file's link.
            text = cell.source.replace("Run ▸ Run All Cells", "Runtime ▸ Run all")
            cell.source = _NOTEBOOK_LINK.sub(r"\1", text)
    notebook.cells = [new_code_cell(install, id="install-rlcore"), *cells]
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # Cells have ids from version 4.5.
    return f"{nbformat.writes(notebook)}\n"


def export(paths: list[Path], folder: Path, source: str | None) -> None:
    requirement = _requirement((source or "").strip())
    exports.write({path.name: copy(path, requirement) for path in paths}, folder)
