"""Binder badges for a public repository that holds this project."""

import re
import subprocess
from urllib.parse import quote

from rlcore.commands import lessons

BINDER = "https://mybinder.org"
# https://host/path, ssh://git@host/path or git@host:path. Any name and password are left behind.
_ADDRESS = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^@/\s]+@)?(?:www\.)?(?P<host>[\w-]+(?:\.[\w-]+)+)(?P<port>:\d+(?=/))?"
    r"[:/](?P<path>(?:[\w.~-]+/)*[\w.~-]+?)(?P<git>\.git)?/?"
)


def _remote() -> str:
    try:
        answer = subprocess.run(
            ["git", "remote", "get-url", "origin"], capture_output=True, text=True
        )
    except FileNotFoundError:
        raise ValueError("git is not installed, so give the repository's URL") from None
    if answer.returncode:
        raise ValueError("there is no git remote named origin here, so give the repository's URL")
    return answer.stdout


def _spec(url: str) -> str:
    """Binder's name for the repository."""
    if found := _ADDRESS.fullmatch(url):
        host, path = found["host"].lower(), found["path"]
        if host == "github.com":
            if path.count("/") == 1:
                return f"gh/{path}"
        elif host == "gitlab.com":
            if "/" in path and "/-/" not in path:
                return f"gl/{quote(path, safe='')}"
        elif found["git"]:
            port = found["port"] if found["port"] and url.startswith("http") else ""
            return f"git/{quote(f'https://{host}{port}/{path}.git', safe='')}"
    shown = re.sub(r"//[^@/]+@", "//", url)
    raise ValueError(
        "the URL must be a repository's, such as https://github.com/OWNER/REPO or "
        f"https://HOST/PATH.git, not {shown!r}"
    )


def badges(url: str | None) -> str:
    """Markdown, with a line for each lesson."""
    base = f"{BINDER}/v2/{_spec((_remote() if url is None else url).strip())}/HEAD"
    logo = f"![Binder]({BINDER}/badge_logo.svg)"
    return "\n".join(
        f"- [{logo}]({base}?urlpath=lab/tree/notebooks/{path.name}) {path.stem}"
        for path in lessons.shipped()
    )
