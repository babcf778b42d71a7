"""Draws one picture after another, quickly.

Axes, ticks and labels take most of Matplotlib's time, and seldom change. So the canvas keeps them
as a background image, and draws only the data and the legend on top of it.
"""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture, arrange, blank, png
from rlcore.plots.drawing.theme import GREY, themed

KEPT_BACKGROUNDS = 2  # 2 MB each
GHOST_MARKERS = "x+1"


@dataclass(frozen=True)
class Ghost:
    """A curve of an earlier picture."""

    panel: int
    points: Any
    colour: Any


class Canvas:
    def __init__(self, picture: Picture) -> None:
        self.layout = picture.layout
        with themed():
            self.figure = blank(picture)
        self._backgrounds: OrderedDict[object, object] = OrderedDict()

    def curves(self) -> list[Ghost]:
        return [
            Ghost(panel, line.get_xydata(), line.get_color())
            for panel, ax in enumerate(self.figure.axes)
            for line in ax.lines
            if line.get_gid() == marks.CURVE
        ]

    def draw(
        self, picture: Picture, pins: Sequence[tuple[str, list[Ghost]]], *, settled: bool
    ) -> bytes:
        """The picture as a PNG. Until it has settled, no y axis shrinks to fit a partial curve."""
        axes = self.figure.axes
        with themed():
            before = [ax.get_ylim() for ax in axes]
            self._clear()
            picture.draw(*axes)
            for ax, (low, high) in zip(axes, before, strict=True):
                bottom, top = ax.get_ylim()
                if not settled and self._backgrounds and low <= bottom < top <= high:
                    ax.set_ylim(low, high)
            self._haunt(pins)
            arrange(picture, self.figure)
            foreground = [artist for ax in axes for artist in (*_data(ax), ax.title)]
            foreground += self.figure.legends
            self._restore_background(foreground)
            for artist in foreground:
                self.figure.draw_artist(artist)
            return png(self.figure)

    def _clear(self) -> None:
        self.figure.legends.clear()
        for ax in self.figure.axes:
            for artist in _data(ax):
                artist.remove()
            ax.containers.clear()
            ax.title.set_text("")
            ax.set_prop_cycle(None)
            ax.relim()
            ax.set_autoscale_on(True)

    def _haunt(self, pins: Sequence[tuple[str, list[Ghost]]]) -> None:
        axes = self.figure.axes
        for (label, ghosts), marker in zip(pins, GHOST_MARKERS, strict=False):
            for ghost in ghosts:
                look = {"color": ghost.colour, "marker": marker, "markeredgecolor": "black"}
                every = max(1, len(ghost.points) // 5)
                axes[ghost.panel].plot(
                    *ghost.points.T, alpha=0.4, linewidth=1, zorder=1.5, markevery=every, **look
                )
            marks.key(
                axes[-1], label, color=GREY, marker=marker, linestyle="-", markersize=7, mec="k"
            )

    def _restore_background(self, foreground: list[Artist]) -> None:
        canvas: Any = self.figure.canvas
        frames = tuple(map(_frame, self.figure.axes))
        if frames in self._backgrounds:
            self._backgrounds.move_to_end(frames)
            canvas.restore_region(self._backgrounds[frames])
            return
        shown = [artist for artist in foreground if artist.get_visible()]
        for artist in shown:
            artist.set_visible(False)
        canvas.draw()
        for artist in shown:
            artist.set_visible(True)
        self._backgrounds[frames] = canvas.copy_from_bbox(self.figure.bbox)
        if len(self._backgrounds) > KEPT_BACKGROUNDS:
            self._backgrounds.popitem(last=False)


def _data(ax: Axes) -> list[Artist]:
    artists = (*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.texts, *ax.artists)
    return sorted(artists, key=Artist.get_zorder)


def _frame(ax: Axes) -> object:
    """All that the background of these axes depends on."""
    limits = ax.get_xlim(), ax.get_ylim()
    ax.apply_aspect()
    if not ax.axison:
        return None
    sides = []
    for axis in (ax.xaxis, ax.yaxis):
        ticks = list(axis.get_majorticklocs())
        labels = axis.get_major_formatter().format_ticks(ticks)
        sides.append((axis.get_scale(), axis.get_label_text(), *ticks, *labels))
    return ax.get_position().bounds, *limits, *sides
