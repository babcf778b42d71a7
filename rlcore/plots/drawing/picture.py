"""A picture knows how to draw itself: in a notebook, in a lab, or into a file."""

import base64
import html
import io
import os
import warnings
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from rlcore import _checks, _files
from rlcore.estimates import minus
from rlcore.plots.drawing import layout, tables
from rlcore.plots.drawing.layout import TYPE_SIZE, Size
from rlcore.plots.drawing.theme import themed

FORMATS = (".pdf", ".svg", ".png", ".csv")
PRINT_DPI = 300
MOST_PANELS = 2500


@dataclass(frozen=True, repr=False, eq=False)
class Picture:
    """A figure with the words under it. It shows itself when it ends a cell.

    `draw` is given one Matplotlib axes for each panel. Whatever it labels goes into one legend,
    above the panels. `description` says what is drawn, for readers who cannot see it, and
    `headline` says what happened. `panels` is their number, or their relative widths, in each of
    `rows` rows. `summary` is a small table that is shown under the headline, and `data` holds the
    numbers that are drawn.
    """

    draw: Callable[..., object]
    description: str
    headline: Sequence[str] = ()
    panels: int | tuple[float, ...] = 1
    rows: int = 1
    height: float = 3.6  # inches
    left: float = 0.85  # inches before the first panel, for its labels
    gap: float = 0.9  # inches between panels
    summary: pd.DataFrame | None = None
    data: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if not callable(self.draw):
            raise TypeError(f"draw must be a function of the axes, not {_checks.brief(self.draw)}")
        _checks.instance("description", self.description, str, "text")
        several = isinstance(self.headline, Iterable) and not isinstance(self.headline, str)
        lines: Any = self.headline if several else [self.headline]
        object.__setattr__(self, "headline", [str(line) for line in lines])
        if isinstance(self.panels, Iterable):
            _checks.numbers("panels", self.panels, 1e-3, 1e3)
        columns = len(self.panels) if isinstance(self.panels, Sized) else self.panels
        _checks.count("panels", columns, MOST_PANELS)
        _checks.count("rows", self.rows, MOST_PANELS // int(columns))
        _checks.number("height, in inches,", self.height, 0.5, 100)
        for name in ("summary", "data"):
            _checks.instance(name, getattr(self, name), (pd.DataFrame, type(None)), "a DataFrame")

    def figure(self) -> Figure:
        """A new Matplotlib figure of the picture as it is on the screen, without its words."""
        with themed():
            figure = layout.new_figure(self.draw, self._widths(), self.rows, self.height)
            layout.fit_screen(figure, len(self._widths()), self.rows, self.left, self.gap)
            figure.canvas.draw()
        return figure

    def page(
        self, title: str = "", font_size: float = TYPE_SIZE, words: bool = True, size: Size = None
    ) -> Figure:
        """A page of this size, or else the smallest on which the fewest labels collide. It need
        not grow much more than the type does, since it then has the proportions of the screen."""
        pages = []
        with themed(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "constrained_layout not applied")  # a page too small
            for growth in np.arange(1, max(1, font_size / TYPE_SIZE) + 0.5, 0.125).tolist():
                figure = layout.new_figure(self.draw, self._widths(), self.rows, self.height)
                lines = self.lines() if words else []
                layout.fit_page(figure, growth, font_size, title, lines, size)
                pages.append((len(layout.collisions(figure)), figure))
                if size or pages[-1][0] == 0:
                    break
        return min(pages, key=lambda page: page[0])[1]

    def table(self) -> pd.DataFrame:
        """The numbers behind the picture, not smoothed. For a picture with no `data`, they are
        read from its lines, points, bars and images."""
        return tables.read_off(self.figure()) if self.data is None else self.data.copy()

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        font_size: float = TYPE_SIZE,
        headline: bool = True,
        size: Size = None,
        xlabel: str | Sequence[str] | None = None,
        ylabel: str | Sequence[str] | None = None,
    ) -> Path:
        """Write the picture at print quality, as .pdf, .svg or .png; or its table, as .csv.

        `font_size` is that of the legend and the ticks, in points, and other text keeps its
        proportion to it. `size` is the page's (width, height) in inches. By default the page is 9.6
        inches wide, or wider where labels would collide. `xlabel` and `ylabel` replace the labels
        of the axes: one text for all panels, or a list with a text for each.
        """
        _checks.instance("path", path, (str, os.PathLike), 'a file name such as "ucb.pdf"')
        target = Path(path).expanduser()
        suffix = _checks.one_of("the ending of path", target.suffix.lower(), FORMATS)
        if not target.parent.is_dir():
            raise ValueError(f"path must be in a folder that exists, not {str(path)!r}")
        _checks.instance("title", title, (str, type(None)), "text or None")
        _checks.number("font_size", font_size, 4, 48)
        _checks.flag("headline", headline)
        if size is not None:
            if (inches := _checks.numbers("size", size, 2, 40)).shape != (2,):
                raise ValueError(f"size must be (width, height) in inches, not {inches.tolist()}")
            size = inches[0], inches[1]
        picture = self._relabelled("xlabel", xlabel)._relabelled("ylabel", ylabel)
        _files.write(
            target, picture.content(suffix, title, font_size, headline, size), replace=True
        )
        return target

    def _relabelled(self, name: str, given: str | Sequence[str] | None) -> "Picture":
        if given is None:
            return self
        count = self.rows * len(self._widths())
        texts = [given] * count if isinstance(given, str) else given
        allowed = f"a text, or a list with a text for each of the {count} panels"
        _checks.instance(name, texts, (list, tuple), allowed)
        if len(texts) != count:
            raise ValueError(f"{name} must be {allowed}, not {_checks.brief(given)}")

        def draw(*axes: Axes) -> None:
            self.draw(*axes)
            for ax, text in zip(axes, texts, strict=True):
                ax.set(**{name: text})

        return replace(self, draw=draw)

    def content(
        self,
        suffix: str,
        title: str | None = None,
        font_size: float = TYPE_SIZE,
        headline: bool = True,
        size: Size = None,
    ) -> bytes:
        """What `save` writes into a file whose name has this ending."""
        if suffix == ".csv":
            return tables.as_csv(self.table())
        file = io.BytesIO()
        with themed():
            page = self.page(title or "", font_size, headline, size)
            page.savefig(file, format=suffix[1:], dpi=PRINT_DPI, bbox_inches=page.bbox_inches)
        return file.getvalue()

    def lines(self) -> list[str]:
        """The headline, and then each row of the summary, as plain text."""
        lines = list(self.headline)
        columns, rows = self._summary_text()
        for name, *cells in rows:
            parts = [
                f"{column} {cell}" for column, cell in zip(columns, cells, strict=True) if cell
            ]
            lines.append(f"{name}: {'; '.join(parts)}")
        return lines

    def html(self) -> str:
        """The headline, and then the summary as a table."""
        columns, rows = self._summary_text()
        if not rows:
            return as_html(self.headline)
        head = "".join(_html_cell("th", column, "right") for column in columns)
        table = f"<tr><td></td>{head}</tr>"
        for name, *cells in rows:
            numbers = "".join(_html_cell("td", cell, "right") for cell in cells)
            table += f"<tr>{_html_cell('th', name, 'left')}{numbers}</tr>"
        look = "border-collapse: collapse; margin: 0.2em 0; font-size: 0.92em; line-height: 1.2"
        return as_html(self.headline) + _as_typed(f'<table style="{look}">{table}</table>')

    def _summary_text(self) -> tuple[list[str], list[list[str]]]:
        """The names of the summary's columns, and its rows, each of which starts with its name."""
        if self.summary is None:
            return [], []
        rows = self.summary.itertuples(name=None)
        return list(map(str, self.summary)), [[str(row[0]), *map(_text, row[1:])] for row in rows]

    def _widths(self) -> Sequence[float]:
        return self.panels if isinstance(self.panels, Iterable) else [1] * int(self.panels)

    def __repr__(self) -> str:
        return "\n".join([self.description, *self.lines()])

    def _ipython_display_(self) -> None:
        data, metadata = bundle(png(self.figure(), small=True), self.description)
        display(data, metadata=metadata, raw=True)
        # JupyterLab gives a PNG no alternative text, so the description follows it as real text.
        words = as_html([self.description]) + self.html()
        display({"text/html": words, "text/plain": "\n".join(self.lines())}, raw=True)


def png(figure: Figure, small: bool = False) -> bytes:
    """The pixels of a figure that has been drawn. They are packed quickly, or `small` to store."""
    file = io.BytesIO()
    canvas: Any = figure.canvas
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(file, "png", compress_level=6 if small else 1)
    return file.getvalue()


def bundle(image: bytes, text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and the metadata of a notebook output that shows a PNG."""
    data = {"image/png": base64.b64encode(image).decode(), "text/plain": text}
    return data, {"image/png": {"width": round(100 * layout.WIDTH), "alt": text}}


def as_html(lines: Sequence[str], css: str = "") -> str:
    return _as_typed("<br>".join(map(html.escape, lines)), css)


def _as_typed(content: str, css: str = "") -> str:
    # MathJax skips a <code> element, so a name such as "$5 off$" stays as it was typed.
    look = f"all: unset; display: block; line-height: 1.5; font-size: 1.08em; {css}"
    return f'<code style="{look}">{content}</code>'


def _html_cell(tag: str, text: str, side: str) -> str:
    look = f"text-align: {side}; padding: 0.05em 0.7em; border-bottom: 1px solid #8885"
    return f'<{tag} style="{look}">{html.escape(text)}</{tag}>'


def _text(value: object) -> str:
    """A cell of a summary. A missing number leaves the cell empty."""
    if isinstance(value, float):
        digits = ",.0f" if abs(value) >= 1000 else "z.3g"
        return "" if np.isnan(value) else minus(format(value, digits))
    return str(value)
