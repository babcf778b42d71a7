"""Pins: the curves of earlier pictures, kept as ghosts behind the present one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rlcore.batch import Floats
from rlcore.plots import Picture
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.theme import GREY

MARKERS = "x+1"  # one for each pin, so this is how many there can be
DEPTH = 1.51  # behind all other lines


@dataclass(frozen=True, eq=False)
class Ghost:
    panel: tuple[object, ...]
    points: Floats
    colour: Any
    seen: Floats  # the points that were in view


def _panel(index: int, ax: Axes) -> tuple[object, ...]:
    """A ghost returns only to a panel that shows the same quantities."""
    return index, ax.get_xlabel(), ax.get_ylabel()


def ghosts_of(figure: Figure) -> list[Ghost]:
    ghosts = []
    for index, ax in enumerate(figure.axes):
        low, high = np.sort([ax.get_xlim(), ax.get_ylim()]).T
        for line in ax.lines:
            leaving = line.get_gid() == marks.MAY_LEAVE and line.get_linestyle() == "-"
            if (line.get_gid() == marks.CURVE or leaving) and line.get_zorder() != DEPTH:
                points = np.array(line.get_xydata())
                seen = points[((low <= points) & (points <= high)).all(axis=1)]
                ghosts.append(Ghost(_panel(index, ax), points, line.get_color(), seen))
    return ghosts


def haunted(picture: Picture, pins: Sequence[tuple[str, Sequence[Ghost]]]) -> Picture:
    """The picture with each named pin's ghosts, and with axes that are wide enough for them."""
    return replace(picture, draw=partial(_haunt, picture, pins)) if pins else picture


def _haunt(picture: Picture, pins: Sequence[tuple[str, Sequence[Ghost]]], *axes: Axes) -> None:
    picture.draw(*axes)
    for (label, ghosts), marker in zip(pins, MARKERS, strict=False):
        panels = {_panel(index, ax): ax for index, ax in enumerate(axes[0].figure.axes)}
        present = [ghost for ghost in ghosts if ghost.panel in panels]
        for ghost in present:
            ax, points = panels[ghost.panel], ghost.points
            _widen(ax, ghost.seen)
            look = {"color": ghost.colour, "marker": marker, "markeredgecolor": "black"}
            look["gid"] = None if len(ghost.seen) == len(points) else marks.MAY_LEAVE
            every = max(1, len(points) // 5)
            ax.plot(*points.T, alpha=0.4, linewidth=1, zorder=DEPTH, markevery=every, **look)
        if present:
            key = {"color": GREY, "marker": marker, "linestyle": "-", "markersize": 7, "mec": "k"}
            marks.key(axes[-1], label, **key)


def _widen(ax: Axes, points: Floats) -> None:
    for name, values in zip("xy", points.T if len(points) else (), strict=False):
        low, high = getattr(ax, f"get_{name}bound")()
        least, most = min(low, values.min()), max(high, values.max())
        if getattr(ax, f"get_{name}scale")() == "linear":
            below, above = marks.round_out(least, most) if name == "y" else (least, most)
            least, most = below if least < low else low, above if most > high else high
        getattr(ax, f"set_{name}bound")(least, most)
        getattr(ax, f"set_autoscale{name}_on")(False)
