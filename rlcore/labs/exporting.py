"""The *save* button: a frame's picture and numbers, in new files beside the notebook."""

import os
import re
from itertools import count
from pathlib import Path

from rlcore import _files
from rlcore.labs.frames import Frame
from rlcore.labs.pins import haunted
from rlcore.plots.drawing.layout import TYPE_SIZE
from rlcore.plots.drawing.picture import printed
from rlcore.plots.drawing.tables import as_csv


def notebook_folder() -> Path:
    """Jupyter names the notebook. Failing that, a kernel starts in its notebook's folder."""
    notebook = Path(os.environ.get("JPY_SESSION_NAME", ""))
    return notebook.parent if notebook.is_absolute() and notebook.is_file() else Path.cwd()


def export(frame: Frame, name: str, caption: str) -> list[Path]:
    """Write NAME-1.png and NAME-1.csv, or the first such pair of which neither exists."""
    if frame.picture is None:
        raise ValueError("there is no picture at these settings")
    footer = [*frame.picture.headline, caption]
    contents = {
        ".png": printed(haunted(frame.picture, frame.position.pins), ".png", "", TYPE_SIZE, footer),
        ".csv": as_csv(frame.picture.table()),
    }
    folder, stem = notebook_folder(), re.sub(r"\W", "", name) or "lab"
    numbered = ([folder / f"{stem}-{n}{ending}" for ending in contents] for n in count(1))
    paths = next(pair for pair in numbered if not any(map(os.path.lexists, pair)))
    written = []
    try:
        for path in paths:
            _files.write(path, contents[path.suffix], replace=False)
            written.append(path)
    except OSError:
        for path in written:  # both whole, or neither
            path.unlink()
        raise
    return paths
