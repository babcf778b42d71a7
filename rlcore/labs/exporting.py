"""The *save* button: what is on the screen, in new files beside the notebook."""

import os
import re
from dataclasses import replace
from itertools import count
from pathlib import Path

import pandas as pd

from rlcore import _files
from rlcore.labs.frames import Frame
from rlcore.labs.pins import with_pins
from rlcore.plots.drawing.picture import png
from rlcore.plots.drawing.tables import as_csv


def export(frame: Frame, name: str, caption: str) -> str:
    """Write NAME-1.png and NAME-1.csv, or the first pair that is free, and say what was done."""
    if frame.picture is None or frame.pin is None:
        raise ValueError("there is no picture at these settings")
    picture = with_pins(frame.picture, frame.position.pins)
    image, remark = frame.png, " The PNG is the screen's, because a new drawing would differ."
    if png(picture.figure()) == frame.png:
        image, remark = replace(picture, headline=[*picture.headline, caption]).content(".png"), ""
    table = frame.pin.table
    if frame.position.pins:
        pinned = {label: pin.table for label, pin in frame.position.pins}
        table = pd.concat({"present": table} | pinned, names=["picture"]).reset_index("picture")
    first, second = _write_pair(re.sub(r"\W", "", name) or "lab", image, as_csv(table))
    return f"Saved {first.name} and {second.name} in {first.parent}.{remark}"


def _write_pair(stem: str, image: bytes, table: bytes) -> tuple[Path, Path]:
    # Jupyter names the notebook. Failing that, a kernel starts in its notebook's folder.
    notebook = Path(os.environ.get("JPY_SESSION_NAME", ""))
    folder = notebook.parent if notebook.is_absolute() and notebook.is_file() else Path.cwd()
    pairs = ((folder / f"{stem}-{n}.png", folder / f"{stem}-{n}.csv") for n in count(1))
    first, second = next(pair for pair in pairs if not any(map(os.path.lexists, pair)))
    _files.write(first, image, replace=False)
    try:
        _files.write(second, table, replace=False)
    except OSError:
        first.unlink()  # Both files are written, or neither.
        raise
    return first, second
