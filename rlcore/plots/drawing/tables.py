"""A picture's table: made from arrays or read from its figure, and written for a spreadsheet."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.figure import Figure

from rlcore.plots.drawing.layout import name_of

FORMULA_STARTS = ("=", "+", "-", "@")


def long_form(first: str, second: str, **arrays: Any) -> pd.DataFrame:
    """A row for each entry of some 2-D arrays, whose axes are called `first` and `second`."""
    full = np.broadcast_arrays(*arrays.values())
    rows, columns = np.indices(full[0].shape).reshape(2, -1)
    values = {name: array.ravel() for name, array in zip(arrays, full, strict=True)}
    return pd.DataFrame({first: rows, second: columns, **values})


def read_off(figure: Figure) -> pd.DataFrame:
    """A row for each point that is drawn."""
    parts = [
        pd.DataFrame({"panel": panel, "series": name_of(artist) or f"series {index}", **columns})
        for panel, ax in enumerate(figure.axes)
        if ax.get_label() != "<colorbar>"
        for index, (artist, columns) in enumerate(_series(ax))
    ]
    filled = [part for part in parts if len(part)]
    if not filled:
        return pd.DataFrame(columns=["panel", "series", "x", "y"])
    return pd.concat(filled, ignore_index=True)


def _series(ax: Axes) -> Iterator[tuple[Any, dict[str, Any]]]:
    for line in ax.lines:
        x, y = np.transpose(line.get_xydata())
        yield line, {"x": x, "y": y}
    for bars in ax.containers:
        if isinstance(bars, BarContainer):
            x, y = np.reshape([bar.get_center() for bar in bars], (-1, 2)).T
            sideways, sizes = bars.orientation == "horizontal", bars.datavalues
            yield bars, {"x": sizes if sideways else x, "y": y if sideways else sizes}
    for artist in (*ax.collections, *ax.images):
        if isinstance(artist, PathCollection):
            x, y = np.transpose(artist.get_offsets())
            yield artist, {"x": x, "y": y}
        elif isinstance(artist, QuadMesh) or artist in ax.images:
            values: Any = np.ma.filled(np.ma.asarray(artist.get_array(), float), np.nan)
            if values.ndim == 2:  # numbers, not colours
                y, x = np.indices(values.shape).reshape(2, -1)
                yield artist, {"x": x, "y": y, "value": values.ravel()}


def as_csv(table: pd.DataFrame) -> bytes:
    """A spreadsheet would run a label such as =1+1, so that gets an apostrophe in front."""

    def as_text(cell: Any) -> Any:
        formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
        return f"'{cell}" if formula else cell

    unnamed = table.index.names == [None] and table.index.dtype.kind == "i"
    safe = table.reset_index(drop=unnamed).astype(object).map(as_text).rename(columns=as_text)
    return safe.to_csv(index=False).encode("utf-8-sig")  # The mark tells Excel that it is UTF-8.
