"""Where this project is published: what git says, and the public form of an address."""

import re
import subprocess
from pathlib import Path

_HOST = r"(?:[^/\s]+@)?(?P<host>(?:[\w-]+\.)+(?:[A-Za-z]+|\d+))"  # less any name and password
_PATH = r"(?P<path>(?:[\w.~-]+/)*[\w.~-]+?)(?P<git>\.git)?/?"
_URL = re.compile(rf"(?:(?P<scheme>https?|ssh|git)://){_HOST}(?P<port>:\d+)?/{_PATH}")
_SHORT = re.compile(rf"{_HOST}(?::/?|/){_PATH}")  # git@host:path has no port, even in :42/rl
_HUBS = re.compile(r"(?:www\.|ssh\.|altssh\.)?(github\.com|gitlab\.com)")


def git(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
        )
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.strip()


def remote(folder: Path) -> str | None:
    return git(folder, "remote", "get-url", "origin")


def public_address(url: str) -> str:
    """The address from which anybody can clone the repository."""
    if found := _URL.fullmatch(url := url.strip()) or _SHORT.fullmatch(url):
        host, path, parts = found["host"].lower(), found["path"], found.groupdict()
        if hub := _HUBS.fullmatch(host):
            whole = path.count("/") == 1 if hub[1] == "github.com" else "/" in path
            if whole and "/-/" not in path:
                return f"https://{hub[1]}/{path}.git"
        elif found["git"]:  # Without it, this may be any page of the site.
            if parts.get("scheme") in ("http", "https"):
                return f"{found['scheme']}://{host}{found['port'] or ''}/{path}.git"
            return f"https://{host}/{path}.git"
    raise ValueError(
        "the URL must be a repository's public one, such as https://github.com/OWNER/REPO or "
        f"https://HOST/PATH.git (with its .git, and no ssh alias), not {without_password(url)!r}"
    )


def without_password(url: str) -> str:
    return re.sub(r"//[^/]+@", "//", url)
