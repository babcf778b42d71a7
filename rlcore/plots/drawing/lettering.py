"""An Agg canvas that shapes each label once. Text is half the cost of drawing a figure, and a
lab's labels are mostly the same from one picture to the next."""

import math
import textwrap
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.font_manager import FontProperties


@lru_cache(maxsize=1000)
def _stamp(text: str, font: Any, upright: bool, colour: Any, dpi: float) -> tuple[Any, int, int]:
    """A label's pixels, bottom row first, and their offset from the start of its baseline."""
    width, height, _ = _size(text, font, False, dpi)
    margin = math.ceil(height) + 2
    size = math.ceil(width) + 2 * margin, 2 * margin
    scratch = RendererAgg(*(size[::-1] if upright else size), dpi)
    pen = scratch.new_gc()
    pen.set_foreground(colour, isRGBA=True)
    scratch.draw_text(pen, margin, scratch.height - margin, text, font, 90 * upright)
    pixels = np.asarray(scratch.buffer_rgba())[::-1]
    rows, columns = np.nonzero(pixels[:, :, 3])
    if len(rows) == 0:
        return pixels[:1, :1].copy(), 0, 0
    inked = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return inked.copy(), columns.min() - margin, rows.min() - margin


@lru_cache(maxsize=1000)
def inches(text: str, points: float) -> float:
    """The width of a line of text."""
    font = FontProperties(family="DejaVu Sans", size=points)
    return float(_size(text, font, False, 144)[0] / 144)


def wrapped(lines: Iterable[str], width: float, points: float) -> list[str]:
    """The lines, broken between words so that none is wider than `width` inches."""
    broken: list[str] = []
    for line in "\n".join(lines).splitlines():
        parts, letters = [line], len(line)
        while letters > 1 and any(inches(part, points) > width for part in parts):
            letters = letters * 19 // 20
            parts = textwrap.wrap(line, letters, break_on_hyphens=False)
        broken += parts
    return broken


@lru_cache(maxsize=1000)
def _size(text: str, font: Any, ismath: Any, dpi: float) -> tuple[float, float, float]:
    width, height, descent = RendererAgg(1, 1, dpi).get_text_width_height_descent(
        text, font, ismath
    )
    return width, height, descent


class _Renderer(RendererAgg):
    def get_text_width_height_descent(
        self, s: str, prop: Any, ismath: Any
    ) -> tuple[float, float, float]:
        return _size(s, prop.copy(), ismath, self.dpi)  # Matplotlib forgets it with each figure.

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath or angle not in (0, 90) or gc.get_alpha() != 1:
            RendererAgg.draw_text(self, gc, x, y, s, prop, angle, ismath, mtext)
            return
        pixels, right, up = _stamp(s, prop.copy(), angle == 90, gc.get_rgb(), self.dpi)
        self.draw_image(gc, round(x) + right, round(self.height - y) + up, pixels)


class QuickCanvas(FigureCanvasAgg):
    _made_for: object = None

    def get_renderer(self) -> RendererAgg:
        size: Any = (*self.get_width_height(physical=True), self.figure.dpi)
        if size != self._made_for:
            self._made_for, self.renderer = size, _Renderer(*size)  # type: ignore[no-untyped-call]
        return cast(RendererAgg, self.renderer)
