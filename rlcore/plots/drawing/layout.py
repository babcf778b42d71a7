"""Where a picture's panels, legend and words go. Call these functions inside `themed()`.

On the screen the margins are fixed, which is quick, and keeps a lab's axes still. Matplotlib's
constrained layout measures them for print, and for a drawing that adds a colour bar or the like.
"""

import math
import textwrap
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

from matplotlib import pyplot
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator, LogFormatterMathtext
from matplotlib.transforms import offset_copy

WIDTH, DPI = 9.6, 125  # inches; a little more than a notebook's column, so that it stays sharp
TYPE_SIZE = 11  # points
LINE = 0.24  # the height of a line of that type, in inches
LETTER = 0.6 / 72  # a little more than the average width of a letter, in inches for each point

Size = tuple[float, float] | None  # a page's width and height, in inches


def new_figure(
    draw: Callable[..., object], widths: Sequence[float], rows: int, height: float
) -> Figure:
    """A figure with the drawing on it, before its margins are set."""
    # A colour bar must know of the constrained layout when it is made.
    figure = Figure((WIDTH, height), DPI, layout="constrained")
    FigureCanvasAgg(figure)
    figure.subplots(rows, len(widths), width_ratios=widths)
    open_figures = set(pyplot.get_fignums())
    try:
        draw(*figure.axes)
    finally:
        for number in set(pyplot.get_fignums()) - open_figures:  # pyplot.colorbar opens one
            pyplot.close(number)
    figure.set_layout_engine(None)
    for axis in _x_and_y_axes(figure):
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=5)  # Ticks take much of the time of drawing.
        for minor, formatter in enumerate([axis.major.formatter, axis.minor.formatter]):
            if isinstance(formatter, LogFormatterMathtext):
                for label in axis.get_ticklabels(minor=bool(minor)):
                    label.set_parse_math(True)  # These labels are formulas, unlike all other text.
    return figure


def fit_screen(figure: Figure, columns: int, rows: int, left: float, gap: float) -> None:
    """Add the legend, and leave `left` inches before the first panel and `gap` between panels."""
    axes = figure.axes
    side_titles = any(ax.get_title("left") or ax.get_title("right") for ax in axes)
    if side_titles or figure.get_suptitle() or len(axes) != rows * columns:
        _measure_margins(figure, _add_heading(figure, "", TYPE_SIZE), 0)
        return
    title = LINE if any(ax.get_title() for ax in axes) else 0
    top = 0.14 + max(2 * LINE, title + LINE * _add_legend(figure, TYPE_SIZE))
    bottom = 0.1 + max((0.46 if ax.get_xlabel() else 0.22) if ax.axison else 0 for ax in axes)
    right, between, gap = 0.3, 0.1 + title, min(gap, WIDTH / 2 / columns)
    # A long legend makes the figure taller, so that the panels keep at least half of the height.
    margins = top + bottom + between * (rows - 1)
    height = max(figure.get_figheight(), margins + figure.get_figheight() / 2)
    figure.set_figheight(height)
    figure.subplots_adjust(
        left=left / WIDTH,
        right=1 - right / WIDTH,
        bottom=bottom / height,
        top=1 - top / height,
        wspace=gap * columns / (WIDTH - left - right - gap * (columns - 1)),
        hspace=between * rows / (height - margins),
    )
    for index, ax in enumerate(axes):
        # Matplotlib would place the axis labels by the tick labels, and so move them about.
        room = min(gap if index % columns else left, 0.85) if len(ax.get_yticks()) else 0.36
        ax.xaxis.set_label_coords(0.5, 0, offset_copy(ax.transAxes, figure, y=-0.3))
        ax.yaxis.set_label_coords(0, 0.5, offset_copy(ax.transAxes, figure, x=0.28 - room))


def fit_page(
    figure: Figure, growth: float, points: float, title: str, words: list[str], size: Size
) -> None:
    """Give the figure this size, or else make it `growth` times as large. It gets type of so many
    `points`, a title and the legend above it, and the words below."""
    scale = points / TYPE_SIZE
    tick_sizes = [
        (axis, axis.majorTicks[0].label1.get_fontsize()) for axis in _x_and_y_axes(figure)
    ]
    for text in set(figure.findobj(Text)):
        text.set_fontsize(scale * float(text.get_fontsize()))
    for axis, usual in tick_sizes:
        axis.set_tick_params(which="both", labelsize=scale * float(usual), pad=0.5 * points)
    figure.set_figwidth(size[0] if size else growth * WIDTH)
    above, below = _add_heading(figure, title, points), 0.0
    if words:
        lines = _wrapped(figure, words, points)
        look: Any = {"size": points, "va": "bottom", "linespacing": 1.5}
        footer = figure.text(0.15, 0.1, lines, transform=figure.dpi_scale_trans, **look)
        below = 0.15 + footer.get_window_extent().height / DPI
    # The panels keep their height, however much the labels around them take.
    panels = growth * (figure.get_figheight() - 1.2) + 0.9 * scale
    height = size[1] if size else above + panels + below
    if size and height < (needed := above + below + scale + 0.5):
        raise ValueError(
            f"size must have a height of at least {needed:.1f} inches for this text, not {height}. "
            "You can also use a smaller font_size, or headline=False."
        )
    figure.set_figheight(height)
    _measure_margins(figure, above, below)


def collisions(figure: Figure) -> list[tuple[str, str]]:
    """The pairs of labels that overlap, and the labels that leave the page."""
    figure.draw_without_rendering()
    texts: list[Any] = [*figure.texts]
    for ax in figure.axes:
        texts += [child for child in ax.get_children() if isinstance(child, Text)]
        for axis in (ax.xaxis, ax.yaxis):
            if ax.axison and axis.get_visible():
                ticks = axis._update_ticks()  # type: ignore[union-attr]  # those that are in view
                texts += [axis.label, *(text for t in ticks for text in (t.label1, t.label2))]
    shown = [text for text in texts if text.get_visible() and text.get_text().strip()]
    # A label's box has room for accents, so it is a little taller than its letters.
    boxes = [(text.get_text(), text.get_window_extent().padded(0.5, -1.5)) for text in shown]
    boxes += [("the legend", legend.get_window_extent()) for legend in figure.legends]
    page = figure.bbox.padded(2)
    found = [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]
    return found + [(a, "the edge") for a, box in boxes if page.count_contains(box.corners()) < 4]


def name_of(artist: Any) -> str:
    """Its label, unless Matplotlib made that up. A user's "_mine" is kept."""
    text = str(artist.get_label() or "")
    return "" if text.startswith(("_child", "_nolegend", "_container")) else text


def _x_and_y_axes(figure: Figure) -> list[Axis]:
    return [axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)]


def _wrapped(figure: Figure, lines: list[str], points: float) -> str:
    # Matplotlib's wrap=True would read the text between two dollar signs as a formula.
    letters = int((figure.get_figwidth() - 0.3) / (LETTER * points))
    return "\n".join(textwrap.fill(line, letters, break_on_hyphens=False) for line in lines)


def _add_heading(figure: Figure, title: str, points: float) -> float:
    """Put the titles and then the legend at the top of the page. Returns their height in inches."""
    texts = [text for text in figure.texts if text.get_text() == figure.get_suptitle() != ""]
    if title:
        lines = _wrapped(figure, [title], 1.3 * points)
        texts.insert(0, figure.text(0.5, 1, lines, size=1.3 * points, ha="center"))
    taken = 0.0
    for text in texts:
        lowered = offset_copy(figure.transFigure, figure, y=-taken - 0.08)
        text.set(y=1, va="top", in_layout=False, transform=lowered)
        taken += 0.12 + text.get_window_extent().height / DPI
    return taken + 0.08 + LINE * points / TYPE_SIZE * _add_legend(figure, points, taken)


def _add_legend(figure: Figure, points: float, below_top: float = 0.0) -> int:
    """Add one legend above all panels, where it hides no data. Returns its number of rows."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if ax.get_legend() is None:  # Otherwise the drawing has made its own.
            for artist in (*ax.lines, *ax.collections, *ax.patches, *ax.containers):
                entries.setdefault(name_of(artist), artist)
    entries.pop("", None)
    for rows in range(1, len(entries) + 1):
        legend = figure.legend(
            list(entries.values()),
            list(entries),
            loc="upper center",
            bbox_to_anchor=(0.5, 1),
            bbox_transform=offset_copy(figure.transFigure, figure, y=-below_top),
            fontsize=points,
            ncols=math.ceil(len(entries) / rows),
            borderaxespad=0.1,
            columnspacing=1.1,
            handlelength=1.6,
            handletextpad=0.45,
            labelspacing=0.3,
        )
        if rows == len(entries) or legend.get_window_extent().width < figure.bbox.width:
            return rows
        legend.remove()
    return 0


def _measure_margins(figure: Figure, above: float, below: float) -> None:
    height = figure.get_figheight()
    room = 0, below / height, 1, 1 - (above + below) / height
    engine = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06, rect=room)
    engine.execute(figure)
    engine.execute(figure)  # The first pass may change the ticks.
