"""Where a picture's panels, legend and words go. Call these inside `themed()`.

On the screen margins are fixed, which is quick, and holds a lab's axes still. They are measured for
print, and for a `draw` that adds something around its panels, such as a colour bar.
"""

import math
import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import LogFormatterMathtext
from matplotlib.transforms import ScaledTranslation

from rlcore.plots.drawing.lettering import QuickCanvas, inches, wrapped
from rlcore.plots.drawing.theme import INK

if TYPE_CHECKING:
    from rlcore.plots.drawing.picture import Picture

WIDTH, DPI = 9.6, 125  # inches; a little more than a notebook's column, so that it stays sharp
TYPE_SIZE = 11  # points
LINE = 0.24  # the height of a line of that type, in inches
EDGE = 0.15  # inches between the words and the edge


def for_screen(picture: "Picture", footer: Sequence[str] = ()) -> Figure:
    figure = _drawn(picture)
    lines = wrapped(footer, WIDTH - 2 * EDGE, TYPE_SIZE)
    below = LINE * len(lines) + 0.1 * bool(lines)
    figure.set_size_inches(WIDTH, picture.height + below)
    _write(figure, lines, below, TYPE_SIZE)
    titled = any(ax.get_title(side) for ax in figure.axes for side in ("left", "right"))
    if titled or figure.get_suptitle() or len(figure.axes) != picture.rows * len(_widths(picture)):
        _measure(figure, _heading(figure, "", TYPE_SIZE), below)
    else:
        _fix(picture, figure, below)
    return figure


def for_print(picture: "Picture", title: str, points: float, footer: Sequence[str]) -> Figure:
    """The smallest page on which the fewest labels collide. Once the page has grown as much as the
    type, the picture has the screen's proportions again, so there is always room in the end."""
    pages = []
    for growth in np.arange(1, max(1, points / TYPE_SIZE) + 0.5, 0.125):
        with warnings.catch_warnings():  # A page with no room shows in its collisions.
            warnings.filterwarnings("ignore", "constrained_layout not applied")
            figure = _page(picture, title, points, footer, float(growth))
        pages.append((len(collisions(figure)), figure))
        if not pages[-1][0]:
            break
    return min(pages, key=lambda page: page[0])[1]


def text_alone(lines: Sequence[str]) -> Figure:
    lines = wrapped(lines, WIDTH - 2 * EDGE, TYPE_SIZE)
    figure = _blank(LINE * len(lines) + 0.1)
    _write(figure, lines, figure.get_figheight(), TYPE_SIZE)
    return figure


def collisions(figure: Figure) -> list[tuple[str, str]]:
    """The pairs of labels that overlap, and the labels that leave the page."""
    figure.draw_without_rendering()
    texts: list[Any] = [*figure.texts]
    for ax in figure.axes:
        texts += [child for child in ax.get_children() if isinstance(child, Text)]
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            ticks = axis._update_ticks() if axis.get_visible() else []  # type: ignore[union-attr]
            texts += [label for tick in ticks for label in (tick.label1, tick.label2)]
            texts += [axis.label] * axis.get_visible()
    shown = [text for text in texts if text.get_visible() and text.get_text().strip()]
    # A label's box has room for accents and tails, and is a little taller than its ink.
    boxes = [(text.get_text(), text.get_window_extent().padded(0.5, -1.5)) for text in shown]
    boxes += [("the legend", legend.get_window_extent()) for legend in figure.legends]
    page = figure.bbox.padded(2)
    found = [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]
    return found + [(a, "the edge") for a, box in boxes if page.count_contains(box.corners()) < 4]


def name_of(artist: Any) -> str:
    """Its label, unless that is one of Matplotlib's own. A user's "_mine" is kept."""
    text = str(artist.get_label() or "")
    return "" if text.startswith(("_child", "_nolegend", "_container")) else text


def _blank(height: float) -> Figure:
    figure = Figure((WIDTH, height), DPI)
    figure.set_layout_engine("none")  # whatever the reader's own settings say
    QuickCanvas(figure)
    return figure


def _widths(picture: "Picture") -> Sequence[float]:
    return (1.0,) * picture.panels if isinstance(picture.panels, int) else picture.panels


def _drawn(picture: "Picture") -> Figure:
    """A fresh figure each time, so that nothing of an earlier picture can be left on it."""
    figure, widths = _blank(picture.height), _widths(picture)
    figure.set_layout_engine("constrained")  # A colour bar must know this when it is made.
    figure.subplots(picture.rows, len(widths), width_ratios=widths)
    others = set(pyplot.get_fignums())
    try:
        picture.draw(*figure.axes)
    finally:
        for stray in set(pyplot.get_fignums()) - others:  # pyplot.colorbar opens one
            pyplot.close(stray)
    figure.set_layout_engine("none")
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        for minor, formatter in enumerate((axis.get_major_formatter(), axis.get_minor_formatter())):
            if isinstance(formatter, LogFormatterMathtext):  # The theme has no maths.
                for label in axis.get_ticklabels(minor=bool(minor)):
                    label.set_parse_math(True)
    return figure


def _fix(picture: "Picture", figure: Figure, footer: float) -> None:
    title = LINE * any(ax.get_title() for ax in figure.axes)
    top = 0.14 + max(2 * LINE, title + LINE * _legend(figure, TYPE_SIZE))
    labelled = any(ax.axison and ax.get_xlabel() for ax in figure.axes)
    below = 0.56 if labelled else 0.1 + 0.22 * any(ax.axison for ax in figure.axes)
    shares = np.array(_widths(picture))
    widths = shares / shares.sum() * (WIDTH - picture.left - 0.3 - picture.gap * (len(shares) - 1))
    between = 0.1 + title
    height = (picture.height - top - below - between * (picture.rows - 1)) / picture.rows
    for index, ax in enumerate(figure.axes):
        row, column = divmod(index, len(shares))
        x = picture.left + widths[:column].sum() + picture.gap * column
        y = footer + below + (picture.rows - 1 - row) * (height + between)
        scale = picture.height + footer
        ax.set_position((x / WIDTH, y / scale, widths[column] / WIDTH, height / scale))
        # Left to itself, Matplotlib would measure every tick label to place these.
        room = (picture.gap if column else picture.left) if len(ax.get_yticks()) else 0.36
        ax.xaxis.set_label_coords(0.5, -0.3 / height)
        ax.yaxis.set_label_coords(-(min(room, 0.85) - 0.28) / widths[column], 0.5)


def _page(
    picture: "Picture", title: str, points: float, footer: Sequence[str], growth: float
) -> Figure:
    figure, scale = _drawn(picture), points / TYPE_SIZE
    axes = [axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)]
    tick_sizes = [float(axis.majorTicks[0].label1.get_fontsize()) for axis in axes]
    for text in set(figure.findobj(Text)):
        text.set_fontsize(scale * float(text.get_fontsize()))
    for axis, size in zip(axes, tick_sizes, strict=True):  # This also thins the ticks out.
        axis.set_tick_params(which="both", labelsize=scale * size, pad=0.5 * scale * size)
    figure.set_figwidth(growth * WIDTH)
    lines = wrapped(footer, growth * WIDTH - 2 * EDGE, points)
    below, above = scale * (LINE * len(lines) + 0.1 * bool(lines)), _heading(figure, title, points)
    _write(figure, lines, below, points)
    # The panels keep their height, whatever the labels around them take.
    figure.set_figheight(above + growth * (picture.height - 1.2) + 0.9 * scale + below)
    _measure(figure, above, below)
    return figure


def _heading(figure: Figure, title: str, points: float) -> float:
    """Hang the titles and the legend from the top of the page. Returns the inches they take."""
    lines = wrapped([title], figure.get_figwidth() - 2 * EDGE, 1.3 * points)
    texts = [text for text in figure.texts if text.get_text() == figure.get_suptitle() != ""]
    if title:
        texts.insert(0, figure.text(0.5, 1, "\n".join(lines), size=1.3 * points, ha="center"))
    taken = 0.0
    for text in texts:
        text.set(y=1, va="top", in_layout=False, transform=_from_top(figure, taken + 0.08))
        taken += 0.12 + text.get_window_extent().height / DPI
    return taken + 0.08 + LINE * points / TYPE_SIZE * _legend(figure, points, taken)


def _from_top(figure: Figure, drop: float) -> Any:
    return figure.transFigure + ScaledTranslation(0, -drop, figure.dpi_scale_trans)


def _measure(figure: Figure, above: float, below: float) -> None:
    height = figure.get_figheight()
    room = 0, below / height, 1, 1 - (above + below) / height
    engine = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06, rect=room)
    engine.execute(figure)
    engine.execute(figure)  # The first pass may change the ticks.


def _write(figure: Figure, lines: Sequence[str], top: float, points: float) -> None:
    for row, line in enumerate(lines, 1):
        place = EDGE, top - LINE * row * points / TYPE_SIZE
        figure.text(*place, line, transform=figure.dpi_scale_trans, size=points, color=INK)


def _legend(figure: Figure, points: float, drop: float = 0.0) -> int:
    """One legend above all panels, where it hides no data. Returns its number of rows."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if ax.get_legend() is None:  # Otherwise `draw` has made its own.
            for artist in (*ax.lines, *ax.collections, *ax.patches, *ax.containers):
                entries.setdefault(name_of(artist), artist)
    entries.pop("", None)
    if not entries:
        return 0
    for rows in range(1, len(entries) + 1):
        lengths = [inches(label, points) for label in entries]
        columns = np.array_split(lengths, math.ceil(len(entries) / rows))
        needed = sum(0.5 * points / TYPE_SIZE + column.max() for column in columns)
        if needed < figure.get_figwidth() - 0.2:
            break
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="upper center",
        bbox_to_anchor=(0.5, 1),
        bbox_transform=_from_top(figure, drop),
        fontsize=points,
        ncols=len(columns),
        borderaxespad=0.1,
        columnspacing=1.1,
        handlelength=1.6,
        handletextpad=0.45,
        labelspacing=0.3,
    )
    return rows
