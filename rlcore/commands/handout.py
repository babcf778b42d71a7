"""Lessons as pages that need no network and no kernel, to read or to print."""

import importlib.util
from pathlib import Path

from rlcore.commands import exports


def export(names: list[str], folder: Path, answers: bool) -> None:
    paths = exports.chosen(names)
    if not all(map(importlib.util.find_spec, ("nbconvert", "math_core"))):
        raise ValueError(
            "export html needs an optional extra: python -m pip install nbconvert math-core"
        )
    from rlcore.commands.page import pages

    exports.write(pages(paths, answers), folder)
