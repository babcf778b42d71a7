"""Lessons as pages that need no network and no kernel, to read or to print."""

import importlib.util
from pathlib import Path

from rlcore.commands import exports


def export(names: list[str], folder: Path, answers: bool) -> None:
    paths = exports.chosen(names)
    if not all(map(importlib.util.find_spec, ("nbconvert", "latex2mathml"))):
        raise ValueError(
            "export html needs an optional extra: python -m pip install nbconvert latex2mathml"
        )
    from rlcore.commands.page import pages

    exports.write(pages(paths, answers), folder)
