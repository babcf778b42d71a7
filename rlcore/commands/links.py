"""Binder and Colab badges for a public repository that holds this project."""

import sys
from pathlib import Path
from urllib.parse import quote

from rlcore.commands import lessons, repository

BINDER = "https://mybinder.org"
COLAB = "https://colab.research.google.com"


def _binder_name(address: str) -> str:
    _, _, host, path = address.removesuffix(".git").split("/", 3)
    names = {"github.com": f"gh/{path}", "gitlab.com": f"gl/{quote(path, safe='')}"}
    return names.get(host, f"git/{quote(address, safe='')}")


def badges(url: str | None, copies: Path = Path("colab")) -> str:
    """Markdown, with a line for each lesson. `copies` is the repository's folder for Colab."""
    if copies.anchor or ".." in copies.parts:
        raise ValueError(f"--colab must be a folder inside the repository, not {str(copies)!r}")
    if url is None and (url := repository.remote(Path())) is None:
        raise ValueError("git knows no remote named origin here, so give the repository's URL")
    name = _binder_name(repository.public_address(url))
    lines = []
    for path in lessons.shipped():
        link = f"{BINDER}/v2/{name}/HEAD?urlpath=lab/tree/notebooks/{path.name}"
        line = f"- [![Binder]({BINDER}/badge_logo.svg)]({link})"
        if name.startswith("gh/"):  # Colab opens notebooks from no other host.
            link = f"{COLAB}/github/{name[3:]}/blob/HEAD/{quote((copies / path.name).as_posix())}"
            line += f" [![Colab]({COLAB}/assets/colab-badge.svg)]({link})"
        lines.append(f"{line} {path.stem}")
    if name.startswith("gh/") and not copies.is_dir():
        advice = f"run rlcore export colab --to {copies}, and push that folder"
        print(f"For the Colab badges to work, {advice}.", file=sys.stderr)
    return "\n".join(lines)
