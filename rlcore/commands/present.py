"""`rlcore present`: a notebook for a projector, one idea to a screen."""

import importlib.util
import os
from pathlib import Path

from rlcore.commands import lessons


def serve(name: str, options: list[str]) -> None:
    path = lessons.find(name)
    lessons.read(path)  # A broken file is refused here, and not in the browser.
    if importlib.util.find_spec("voila") is None:
        raise ValueError("present needs Voilà, an optional extra: python -m pip install voila")
    from rlcore.commands.projector import Projector

    options = lessons.unless_given("--Voila.ip", "127.0.0.1", options)
    # A token is off by default, and without one any local user could run code as you.
    if not any(word.startswith("--token") for word in options):
        options = lessons.unless_given("--Voila.auto_token", "True", options)
    os.environ["RLCORE_NO_PROGRESS"] = "1"  # The page has its own, as it loads.
    os.environ.pop("JPY_SESSION_NAME", None)  # It would tell *save* of another notebook's folder.
    # A lesson that was asked for by number is inside the package, which is no place to save in.
    folder = None if path == lessons.at_home(name.strip()) else Path.cwd()
    Projector.launch_instance([str(path), *options], folder=folder)
