"""The project's git repository: its public address, and the badges of `rlcore links`."""

import re
import sys
from pathlib import Path
from urllib.parse import quote

from rlcore.commands import lessons

BINDER = "https://mybinder.org"
COLAB = "https://colab.research.google.com"
BADGES = {"Binder": f"{BINDER}/badge_logo.svg", "Colab": f"{COLAB}/assets/colab-badge.svg"}

_HOST = r"(?:[^/\s]+@)?(?P<host>(?:[\w-]+\.)+(?:[A-Za-z]+|\d+))"  # skips a user name and password
_PATH = r"(?P<path>(?:[\w.~-]+/)*[\w.~-]+?)(?P<git>\.git)?/?"
_URL = re.compile(rf"(?:(?P<scheme>https?|ssh|git)://){_HOST}(?P<port>:\d+)?/{_PATH}")
_SHORT_URL = re.compile(rf"{_HOST}(?::/?|/){_PATH}")  # In git@host:42/rl, 42 is not a port.
_KNOWN_HOST = re.compile(r"(?:www\.|ssh\.|altssh\.)?(github\.com|gitlab\.com)")


def remote(folder: Path) -> str | None:
    return lessons.git(folder, "remote", "get-url", "origin")


def public_address(url: str) -> str:
    """The address from which anybody can clone the repository."""
    url = url.strip()
    if found := _URL.fullmatch(url) or _SHORT_URL.fullmatch(url):
        host, path = found["host"].lower(), found["path"]
        if known := _KNOWN_HOST.fullmatch(host):
            is_repository = path.count("/") == 1 if known[1] == "github.com" else "/" in path
            if is_repository and "/-/" not in path:
                return f"https://{known[1]}/{path}.git"
        elif found["git"]:  # Without ".git", the address could be any page of the site.
            if found.groupdict().get("scheme") in ("http", "https"):
                return f"{found['scheme']}://{host}{found['port'] or ''}/{path}.git"
            return f"https://{host}/{path}.git"
    raise ValueError(
        "the URL must be a repository's public one, such as https://github.com/OWNER/REPO or "
        f"https://HOST/PATH.git (with its .git, and no ssh alias), not {without_password(url)!r}"
    )


def without_password(url: str) -> str:
    return re.sub(r"//[^/]+@", "//", url)


def launch_links(address: str, name: str, colab_folder: Path) -> dict[str, str]:
    """The links that open a notebook of the repository at this public address, by service."""
    _, _, host, project = address.removesuffix(".git").split("/", 3)
    short_names = {"github.com": f"gh/{project}", "gitlab.com": f"gl/{quote(project, safe='')}"}
    binder_name = short_names.get(host, f"git/{quote(address, safe='')}")
    links = {"Binder": f"{BINDER}/v2/{binder_name}/HEAD?urlpath=lab/tree/notebooks/{quote(name)}"}
    if host == "github.com":  # Colab opens notebooks from no other host.
        copy = quote((colab_folder / name).as_posix())
        links["Colab"] = f"{COLAB}/github/{project}/blob/HEAD/{copy}"
    return links


def badges(url: str | None, colab_folder: Path) -> str:
    """Markdown with a line of badges for each lesson."""
    if colab_folder.anchor or ".." in colab_folder.parts:
        raise ValueError(f"--colab must be a folder inside the repository, not '{colab_folder}'")
    url = url or remote(Path())
    if url is None:
        raise ValueError("there is no git remote named origin here, so give the repository's URL")
    address, lines = public_address(url), []
    for lesson in lessons.shipped():
        links = launch_links(address, lesson.name, colab_folder)
        images = [f"[![{name}]({BADGES[name]})]({link})" for name, link in links.items()]
        lines.append(f"- {' '.join(images)} {lesson.stem}")
    if "Colab" in links and not colab_folder.is_dir():
        advice = f"run rlcore export colab --to {colab_folder}, and push that folder"
        print(f"For the Colab badges to work, {advice}.", file=sys.stderr)
    return "\n".join(lines)
