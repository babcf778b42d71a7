"""A picture is a recipe: it can show itself once in a notebook, or again and again in a lab."""

import base64
import html
import io
import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from rlcore.plots.drawing.lettering import QuickCanvas, inches
from rlcore.plots.drawing.theme import INK, themed

WIDTH, DPI = 9.6, 125  # inches; a little more than a notebook's column, so that it stays sharp
LINE = 0.24  # the height of a line of text, in inches


@dataclass(frozen=True, repr=False)
class Picture:
    """A figure with its headline numbers. It shows itself when it ends a cell.

    `draw` is given one Matplotlib axes for each panel. Whatever it labels goes into one legend,
    above the panels. `description` says what is drawn, for readers who cannot see it. `panels` is
    their number, or their relative widths, in each of `rows` rows.
    """

    draw: Callable[..., object]
    description: str
    headline: Sequence[str] = ()
    panels: int | tuple[float, ...] = 1
    rows: int = 1
    height: float = 3.6
    left: float = 0.85  # inches beside the first panel, for its labels
    gap: float = 0.9  # and between panels
    numbers: Callable[[], pd.DataFrame] | None = None  # makes the table, when it is asked for

    @property
    def layout(self) -> tuple[Any, ...]:
        return self.panels, self.rows, self.height, self.left, self.gap

    def figure(self) -> Figure:
        """The picture and its headline as a Matplotlib figure, to change or to save."""
        lines = [part for line in self.headline for part in textwrap.wrap(line, 112)]
        footer = LINE * len(lines) + 0.1 * bool(lines)
        with themed():
            figure = blank(self, footer)
            self.draw(*figure.axes)
            arrange(self, figure, footer)
            for row, line in enumerate(lines, 1):
                place = 0.15, footer - LINE * row
                figure.text(*place, line, transform=figure.dpi_scale_trans, size=11, color=INK)
            figure.canvas.draw()
        return figure

    def __repr__(self) -> str:
        return "\n".join([self.description, *self.headline])

    def _ipython_display_(self) -> None:
        # JupyterLab gives a PNG no alternative text, so the words follow it as real text.
        data, metadata = bundle(replace(self, headline=()))
        display(data, metadata=metadata, raw=True)
        lines = [self.description, *self.headline]
        display({"text/html": as_html(lines), "text/plain": "\n".join(self.headline)}, raw=True)


def bundle(picture: Picture) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and metadata of a notebook output."""
    image = base64.b64encode(png(picture.figure(), small=True)).decode()
    notes = {"width": round(100 * WIDTH), "alt": repr(picture)}
    return {"image/png": image, "text/plain": repr(picture)}, {"image/png": notes}


def as_html(lines: Sequence[str], css: str = "") -> str:
    # MathJax skips a <code> element, so a name such as "$5 off$" stays as it was typed.
    look = f"all: unset; display: block; line-height: 1.5; font-size: 1.08em; {css}"
    return f'<code style="{look}">{"<br>".join(map(html.escape, lines))}</code>'


def blank(picture: Picture, footer: float = 0.0) -> Figure:
    figure = Figure((WIDTH, picture.height + footer), DPI)
    QuickCanvas(figure)
    for _ in range(picture.rows * len(_widths(picture))):
        figure.add_axes((0, 0, 1, 1))
    return figure


def _widths(picture: Picture) -> tuple[float, ...]:
    return (1.0,) * picture.panels if isinstance(picture.panels, int) else picture.panels


def arrange(picture: Picture, figure: Figure, footer: float = 0.0) -> None:
    """Add the legend and place the panels. Margins are fixed, so that a lab's axes hold still."""
    title = LINE * any(ax.get_title() for ax in figure.axes)
    top = 0.14 + max(2 * LINE, title + LINE * _legend(figure))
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


def _legend(figure: Figure) -> int:
    """One legend above all panels, where it hides no data. Returns its number of rows."""
    entries = {label: artist for ax in reversed(figure.axes) for label, artist in _labelled(ax)}
    labels = list(dict.fromkeys(label for ax in figure.axes for label, _ in _labelled(ax)))
    if not labels:
        return 0
    for rows in range(1, len(labels) + 1):
        columns = np.array_split(
            [inches(label, 11) for label in labels], math.ceil(len(labels) / rows)
        )
        if sum(0.5 + column.max() for column in columns) < WIDTH - 0.2:
            break
    figure.legend(
        [entries[label] for label in labels],
        labels,
        loc="upper center",
        ncols=len(columns),
        borderaxespad=0.1,
        columnspacing=1.1,
        handlelength=1.6,
        handletextpad=0.45,
        labelspacing=0.3,
    )
    return rows


def _labelled(ax: Axes) -> list[tuple[str, Any]]:
    # Matplotlib's own names start with "_child" or "_nolegend"; a user's "_mine" is kept.
    pairs = [
        (str(artist.get_label()), artist) for artist in (*ax.lines, *ax.collections, *ax.patches)
    ]
    return [(text, a) for text, a in pairs if text and not text.startswith(("_child", "_nolegend"))]


def png(figure: Figure, small: bool = False) -> bytes:
    """The pixels that the figure's canvas now holds, packed quickly, or `small` for storing."""
    canvas: Any = figure.canvas
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    file = io.BytesIO()
    pixels.convert("RGB").save(file, "png", compress_level=7 if small else 1)
    return file.getvalue()
