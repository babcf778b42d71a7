"""Copies of the lessons for Colab, whose first cell installs this very version of the package."""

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
from rlcore.commands.repository import git
from rlcore.saving import strip_labs

_PLAIN = re.compile(r"[\w.:/@+%~=#?&-]+", re.A)  # nothing that IPython or a shell would expand
_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:)[^)]*\.ipynb(?:#[^)]*)?\)")


def _this_version() -> tuple[str | None, str | None]:
    """The repository and the commit that the running package came from, where known."""
    installed = next(iter(metadata.distributions(name="rlcore")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    if "vcs_info" in origin:
        return origin["url"], origin["vcs_info"]["commit_id"]
    for clone in (Path(), lessons.PACKAGE.parent):
        if (clone / ".git").exists() and (clone / "rlcore" / "__init__.py").is_file():
            changed = git(clone, "status", "--porcelain", "--", "rlcore")
            pushed = git(clone, "branch", "--remotes", "--contains", "HEAD")
            if (remote := repository.remote(clone)) and (changed or not pushed):
                advice = "commit and push, then export again" if changed else "push this commit"
                print(f"Colab can install only what is published: {advice}.", file=sys.stderr)
            return remote, git(clone, "rev-parse", "HEAD")
    return None, None


def _from_git(url: str | None) -> str:
    remote, commit = _this_version()
    if (url := url or remote) is None:
        raise ValueError("there is no git remote to install from: give --source a URL or a wheel")
    address = repository.public_address(url)
    if commit is None:
        raise ValueError(
            f"this copy's commit is not known: give --source git+{address}@COMMIT, or a wheel"
        )
    return f"git+{address}@{commit}"


def _installing(source: str | None) -> str:
    """The first cell."""
    lines = ["# Colab has all that rlcore needs, and --no-deps leaves its packages as they are."]
    file = Path(unquote(urlsplit(source or "").path)).name
    if source and file.endswith(".whl"):
        if not file.startswith(f"rlcore-{__version__}-"):
            raise ValueError(f"--source must be a wheel of rlcore {__version__}, not {file!r}")
        if "://" not in source:
            if not lessons.at_home(source).is_file():
                raise ValueError(f"--source must be a wheel that exists, not {source!r}")
            source = lessons.at_home(source).name
            lines.append(f"# First upload {source}: the folder icon, on the left.")
            print(f"Hand out {source} too: each student uploads it to Colab.", file=sys.stderr)
    elif not source or not re.fullmatch(r"git\+\w+://[^/]*/.*@.+|\w+://.*\.(zip|tar\.gz)", source):
        source = _from_git(source and source.removeprefix("git+"))
    if not _PLAIN.fullmatch(source) or source != repository.without_password(source):
        raise ValueError(
            "--source must hold no password, space, quote or other sign that a shell would read, "
            f"not {repository.without_password(source)!r}"
        )
    return "\n".join([*lines, f'%pip install --quiet --no-deps "{source}"'])


def _copy(path: Path, installing: str) -> str:
    notebook = lessons.read(path)
    strip_labs(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata["rlcore"] = exports.SEAL
    cells = [cell for cell in notebook.cells if cell.get("id") != "install-rlcore"]
    for cell in cells:
        if cell.cell_type == "markdown":  # Colab has other menus, and opens no file beside this.
            text = cell.source.replace("Run ▸ Run All Cells", "Runtime ▸ Run all")
            cell.source = _LINK.sub(r"\1", text)
    notebook.cells = [new_code_cell(installing, id="install-rlcore"), *cells]
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # the first in which cells have ids
    for number, cell in enumerate(cells):
        cell.setdefault("id", f"cell-{number}")
    return f"{nbformat.writes(notebook)}\n"


def export(names: list[str], folder: Path, source: str | None) -> None:
    paths, installing = exports.chosen(names), _installing(source and source.strip())
    exports.write({path.name: _copy(path, installing) for path in paths}, folder)
