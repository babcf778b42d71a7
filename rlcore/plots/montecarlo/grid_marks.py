"""Letters, numbers and arrows in a map's cells: one artist for all, sized with the cells."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from rlcore.batch import Floats, Ints
from rlcore.plots.drawing.theme import INK

STAYS = 8  # A cell's marks are eight arrows, anticlockwise from the right, and then this dot.


def mark_of(moves: Ints) -> Ints:
    """The mark nearest to each move of (rows down, columns right)."""
    eighths = np.rint(np.arctan2(-moves[:, 0], moves[:, 1]) / (np.pi / 4)).astype(int) % 8
    return np.where(moves.any(axis=1), eighths, STAYS)


@lru_cache(maxsize=2000)
def _outline(text: str) -> Path:
    """A text's shape, one unit high in type size, and centred on (0, 0)."""
    if len(text) == 1:
        glyph = TextPath((0, 0), text, size=1, prop=FontProperties(family="DejaVu Sans"))
        points = np.asarray(glyph.vertices)[glyph.codes != Path.CLOSEPOLY]
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        return Path(glyph.vertices - np.array([middle[0], 0.365]), glyph.codes)
    # Shaping a text is slow, and digits are all equally wide, so numbers are put together here.
    widths = np.array([{".": 0.32, "−": 0.8, "+": 0.8}.get(letter, 0.62) for letter in text])
    centres = widths.cumsum() - widths / 2 - widths.sum() / 2
    glyphs: list[Any] = [_outline(letter) for letter in text]
    points = np.concatenate(
        [g.vertices + np.array([x, 0]) for g, x in zip(glyphs, centres, strict=True)]
    )
    return Path(points, np.concatenate([glyph.codes for glyph in glyphs]))


class Signs(PathCollection):
    """Texts in cells, put on the axes as one artist. Their size is a share of the cell's, which is
    known only when they are drawn; below `least` points they are left out."""

    def __init__(
        self, ax: Axes, texts: list[str], where: Floats, size: float, least: float = 0, *, gid: str
    ) -> None:
        paths = list(map(_outline, texts))
        super().__init__(paths, offsets=where, offset_transform=ax.transData, lw=0, fc=INK, gid=gid)
        self.texts, self.size, self.least = texts, size, least
        self.set(zorder=4, in_layout=False)
        ax.add_collection(self, autolim=False)

    def pixels(self) -> float:
        """The size of the type; 0 if it is too small to read."""
        ax: Any = self.axes
        pixels = self.size * ax.bbox.width / np.ptp(ax.get_xlim())
        return float(pixels * (pixels * 72 / ax.figure.dpi >= self.least))

    def draw(self, renderer: Any) -> None:
        if pixels := self.pixels():
            self.set_transform(Affine2D().scale(pixels))
            super().draw(renderer)


def _shapes() -> list[Path]:
    arrow = np.array([0.09j, 0.55 + 0.09j, 0.55 + 0.3j, 1, 0.55 - 0.3j, 0.55 - 0.09j, -0.09j, 0])
    turned = [arrow * np.exp(1j * np.pi / 4 * eighth) for eighth in range(8)]
    paths = [Path(np.column_stack([z.real, z.imag]), closed=True) for z in turned]
    return [*paths, Path.circle((0, 0), 0.3)]


class Arrows(PathCollection):
    """A policy's marks, put on the axes as one artist. They make room for numbers that fit."""

    SHAPES = tuple(_shapes())

    def __init__(self, ax: Axes, centres: Floats, chances: Floats, numbers: Signs | None) -> None:
        cells, self.marks = np.nonzero(chances)
        self.centres, self.chances = centres[cells], chances[cells, self.marks]
        self.numbers = numbers
        super().__init__([self.SHAPES[mark] for mark in self.marks], offsets=self.centres)
        self.set(fc=INK, lw=0, in_layout=False, zorder=3, gid="arrows")
        self.set_offset_transform(ax.transData)
        ax.add_collection(self, autolim=False)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        crowded = self.numbers is not None and self.numbers.pixels() > 0
        length = (0.26 if crowded else 0.38) * ax.bbox.width / np.ptp(ax.get_xlim())
        # Arrows start a little apart, so that a small one is not lost under a large one.
        apart = 0.08 * (self.marks < STAYS) * np.exp(-1j * np.pi / 4 * self.marks)
        self.set_offsets(self.centres + np.column_stack([apart.real, apart.imag - 0.13 * crowded]))
        self.set_transform(Affine2D())
        self.set_sizes(self.chances * (length * 72 / ax.figure.dpi) ** 2)
        super().draw(renderer)
