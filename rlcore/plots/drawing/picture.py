"""A picture is a recipe: it can show itself in a notebook or a lab, or go into a file."""

import base64
import html
import io
import os
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

from rlcore import _checks, _files
from rlcore.plots.drawing import layout, tables
from rlcore.plots.drawing.layout import TYPE_SIZE
from rlcore.plots.drawing.theme import themed

FORMATS = (".pdf", ".svg", ".png", ".csv")
PRINT_DPI = 300
MOST_PANELS = 2500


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
        _checks.count("rows", self.rows, MOST_PANELS)
        _checks.at_most("rows × panels", self.rows * columns, MOST_PANELS)
        _checks.number("height, in inches,", self.height, 0.5, 100)

    @property
    def layout(self) -> tuple[Any, ...]:
        return self.panels, self.rows, self.height, self.left, self.gap

    def figure(self) -> Figure:
        """The picture and its headline as a Matplotlib figure, to change or to save."""
        with themed():
            figure = layout.for_screen(self, self.headline)
            figure.canvas.draw()
        return figure

    def table(self) -> pd.DataFrame:
        """The numbers behind the picture, not smoothed. For a `draw` of your own with no
        `numbers`, they are read off its lines, points, bars and images."""
        if self.numbers is not None:
            return self.numbers().copy()
        with themed():
            return tables.read_off(layout.for_screen(self))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        font_size: float = TYPE_SIZE,
        headline: bool = True,
    ) -> Path:
        """Write the picture at print quality, as .pdf, .svg or .png; or its table, as .csv.

        `font_size` is that of the legend and the ticks, in points, and other text keeps its
        proportion to it. The page is 9.6 inches wide, or wider where labels would collide.
        """
        _checks.instance("path", path, (str, os.PathLike), 'a file name such as "ucb.pdf"')
        target = Path(path).expanduser()
        suffix = _checks.one_of("the ending of path", target.suffix.lower(), FORMATS)
        if not target.parent.is_dir():
            raise ValueError(f"path must be in a folder that exists, not {str(path)!r}")
        if title is not None:
            _checks.instance("title", title, str, "text or None")
        font_size = _checks.number("font_size", font_size, 4, 48)
        footer = self.headline if _checks.flag("headline", headline) else ()
        if suffix == ".csv":
            content = tables.as_csv(self.table())
        else:
            content = printed(self, suffix, title or "", font_size, footer)
        _files.write(target, content, replace=True)
        return target

    def __repr__(self) -> str:
        return "\n".join([self.description, *self.headline])

    def _ipython_display_(self) -> None:
        with themed():
            image = pixels(layout.for_screen(self))
        # JupyterLab gives a PNG no alternative text, so the words follow it as real text.
        data, metadata = bundle(image, self.description)
        display(data, metadata=metadata, raw=True)
        lines = [self.description, *self.headline]
        display({"text/html": as_html(lines), "text/plain": "\n".join(self.headline)}, raw=True)


def printed(
    picture: Picture, suffix: str, title: str, font_size: float, footer: Sequence[str]
) -> bytes:
    """The content of a file that holds the picture at print quality."""
    file = io.BytesIO()
    with themed():
        figure = layout.for_print(picture, title, font_size, footer)
        figure.savefig(file, format=suffix[1:], dpi=PRINT_DPI, bbox_inches=figure.bbox_inches)
    return file.getvalue()


def pixels(figure: Figure) -> Image.Image:
    canvas: Any = figure.canvas
    canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    return image.convert("RGB")


def png(image: Image.Image, small: bool = False) -> bytes:
    """An image packed quickly, or `small` for storing."""
    file = io.BytesIO()
    image.save(file, "png", compress_level=6 if small else 1)
    return file.getvalue()


def captioned(image: Image.Image, lines: Sequence[str]) -> Image.Image:
    """The image with lines of text below it."""
    with themed():
        strip = pixels(layout.text_alone(lines))
    whole = Image.new("RGB", (image.width, image.height + strip.height), "white")
    whole.paste(image)
    whole.paste(strip, (0, image.height))
    return whole


def bundle(image: Image.Image, text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data and metadata of a notebook output."""
    packed = base64.b64encode(png(image, small=True)).decode()
    notes = {"width": round(100 * layout.WIDTH), "alt": text}
    return {"image/png": packed, "text/plain": text}, {"image/png": notes}


def as_html(lines: Sequence[str], css: str = "") -> str:
    # MathJax skips a <code> element, so a name such as "$5 off$" stays as it was typed.
    look = f"all: unset; display: block; line-height: 1.5; font-size: 1.08em; {css}"
    return f'<code style="{look}">{"<br>".join(map(html.escape, lines))}</code>'
