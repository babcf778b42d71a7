"""Pins: the curves of earlier pictures, drawn faintly behind the present one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator

from rlcore.batch import Floats
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import GREY

MARKERS = "x+1"  # one for each pin, so this is how many there can be
ZORDER = 1.51  # Pinned lines are behind all others, and are known by this.


@dataclass(frozen=True, eq=False)
class PinnedCurve:
    panel: tuple[object, ...]
    points: Floats
    visible: Floats  # the points that were inside the axes
    colour: Any


@dataclass(frozen=True, eq=False)
class Pin:
    settings: Mapping[str, Any]
    curves: list[PinnedCurve]
    table: pd.DataFrame


def _panel(index: int, ax: Axes) -> tuple[object, ...]:
    """A pinned curve is drawn only in a panel that shows the same quantities."""
    return index, ax.get_xlabel(), ax.get_ylabel()


def curves_of(figure: Figure) -> list[PinnedCurve]:
    curves = []
    for index, ax in enumerate(figure.axes):
        low, high = np.sort([ax.get_xlim(), ax.get_ylim()]).T
        for line in ax.lines:
            leaving = line.get_gid() == marks.MAY_LEAVE and line.get_linestyle() == "-"
            if line.get_gid() == marks.CURVE or leaving:
                points = np.array(line.get_xydata())
                visible = points[((low <= points) & (points <= high)).all(axis=1)]
                curves.append(PinnedCurve(_panel(index, ax), points, visible, line.get_color()))
    return curves


def with_pins(picture: Picture, pins: Sequence[tuple[str, Pin]]) -> Picture:
    """The picture with the curves of each labelled pin, on axes that are wide enough for them."""

    def draw(*axes: Axes) -> None:
        picture.draw(*axes)
        panels = {_panel(index, ax): ax for index, ax in enumerate(axes[0].figure.axes)}
        for (label, pin), marker in zip(pins, MARKERS, strict=False):
            look = {"marker": marker, "markeredgecolor": "black", "zorder": ZORDER}
            curves = [curve for curve in pin.curves if curve.panel in panels]
            for curve in curves:
                _draw_curve(panels[curve.panel], curve, **look)
            if curves:
                marks.key(axes[-1], label, color=GREY, linestyle="-", markersize=7, **look)

    return replace(picture, draw=draw)


def remove_pins(figure: Figure) -> None:
    for line in [line for ax in figure.axes for line in ax.lines if line.get_zorder() == ZORDER]:
        line.remove()


def _draw_curve(ax: Axes, curve: PinnedCurve, **look: Any) -> None:
    if len(curve.visible):
        _widen(ax, "x", curve.visible[:, 0])
        _widen(ax, "y", curve.visible[:, 1])
    gid = None if len(curve.visible) == len(curve.points) else marks.MAY_LEAVE
    every = max(1, len(curve.points) // 5)
    ax.plot(*curve.points.T, color=curve.colour, alpha=0.4, lw=1, markevery=every, gid=gid, **look)


def _widen(ax: Axes, name: Literal["x", "y"], values: Floats) -> None:
    axis = ax.xaxis if name == "x" else ax.yaxis
    low, high = sorted(axis.get_view_interval())
    least, most = min(low, values.min()), max(high, values.max())
    if name == "y" and axis.get_scale() == "linear":
        below, above = marks.round_out(least, most)
        least, most = below if least < low else low, above if most > high else high
    if (least, most) != (low, high) and isinstance(axis.get_major_locator(), FixedLocator):
        # Ticks that were chosen for the narrower axis would leave the rest of it bare.
        if axis.get_scale() == "log":
            marks.log_axis(ax, name, low, high)
        else:
            axis.set_major_locator(MaxNLocator(5))
            axis.set_major_formatter(marks.plain)
    ax.set(**{f"{name}bound": (least, most), f"autoscale{name}_on": False})
