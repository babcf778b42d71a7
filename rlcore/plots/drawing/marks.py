"""The marks that all pictures share: a curve with its band, the exact answer, tidy axes."""

import math
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, FuncFormatter, LogLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from rlcore.batch import Floats
from rlcore.estimates import Curve, Estimate
from rlcore.plots.drawing.theme import EXACT, MARKERS

CURVE = "curve"  # Lines with this id are the ones that a lab's pin button keeps.
MAY_LEAVE = "may leave"  # A line with this id is meant to run out of its panel; no other does.


def curve(
    ax: Axes,
    x: ArrayLike,
    mean: ArrayLike,
    sem: ArrayLike | None = None,
    *,
    spaced_by_x: bool = False,
    **style: Any,
) -> None:
    """A line, with a band of two standard errors. A few markers tell it apart without colour."""
    x, mean = np.asarray(x), np.asarray(mean)
    stagger = (MARKERS.index(style["marker"]) * 0.37 % 1) if style.get("marker") else 0
    places = x if spaced_by_x else np.arange(len(x))
    wanted = places[0] + (np.arange(4) + 0.3 + 0.6 * stagger) / 4 * (places[-1] - places[0])
    marked = np.unique(np.searchsorted(places, wanted))
    defaults = {"linewidth": 1.3, "markersize": 7, "markeredgecolor": "white", "zorder": 3}
    (line,) = ax.plot(x, mean, **{**defaults, "gid": CURVE, "markevery": list(marked), **style})
    if sem is not None:
        band(ax, x, mean - 2 * np.asarray(sem), mean + 2 * np.asarray(sem), color=line.get_color())


def band(ax: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any) -> None:
    ax.fill_between(x, low, high, **{"alpha": 0.22, "linewidth": 0, **style})


def exact_line(ax: Axes, x: ArrayLike, y: ArrayLike, label: str = "", **style: Any) -> None:
    """The exact answer, or the best possible, is always dashed."""
    ax.plot(x, np.broadcast_to(y, np.shape(x)), label=label, **{**EXACT, **style})


def exact_levels(ax: Axes, x: ArrayLike, y: ArrayLike, label: str, half: float = 0.42) -> None:
    """A short dashed level at each x."""
    ends = np.asarray(x)[:, None] + [-half, half, np.nan]
    exact_line(ax, ends.ravel(), np.repeat(y, 3), label, linestyle=(0, (2.5, 1.2)), linewidth=1.8)


def key(ax: Axes, label: str, **style: Any) -> None:
    """A legend entry for marks that have no label of their own."""
    ax.plot([], [], label=label, **{"linestyle": "none", "marker": "s", "markersize": 9, **style})


def round_up(value: float) -> float:
    """The next round number, so that an axis changes seldom as the data move."""
    if not value > 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * step for step in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if unit * step >= value)


def round_out(low: float, high: float) -> tuple[float, float]:
    """Round limits that hold [low, high]."""
    unit = round_up((high - low) / 10)
    return unit * math.floor(low / unit - 0.2), unit * math.ceil(high / unit + 0.2)


def widened(usual: ArrayLike, *data: ArrayLike) -> tuple[float, float]:
    """The usual limits, so that an axis holds still; but an end that the data pass moves out."""
    low, high = np.asarray(usual, dtype=float)
    every = np.concatenate([[low, high], *map(np.ravel, data)])
    least, most = every[np.isfinite(every)].min(), every[np.isfinite(every)].max()
    below, above = round_out(least, most)
    return (low if low <= least < most else below), (high if least < most <= high else above)


def plain(value: float, _: object = None) -> str:
    """A number for a tick: 0.01, 300, 10k, 2M."""
    size, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
    return f"{value / size:zg}{suffix}".replace("-", "−")


class _RoundLogs(LogLocator):
    """A few round ticks, wherever the limits of a log axis come to lie."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        powers = 10.0 ** np.arange(first, last + 1, math.ceil((last - first + 1) / 9))
        rungs = [1] if high / low > 400 else [1, 3] if high / low >= 10 else [1, 1.5, 2, 3, 5, 7]
        ticks = np.outer(powers, rungs).ravel()
        ticks = ticks[(ticks >= low * 0.999) & (ticks <= high * 1.001)]
        return ticks if len(ticks) > 1 else np.array([low, high])


def log_axis(ax: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    axis = ax.xaxis if which == "x" else ax.yaxis
    ax.set(**{f"{which}scale": "log"})
    ax.set(**{f"{which}lim": (low, high)})
    axis.set_major_locator(_RoundLogs())
    axis.set_major_formatter(FuncFormatter(plain))
    axis.set_minor_locator(NullLocator())


def few_ticks(*axes: Axes) -> None:
    """At most six ticks on each linear axis. Ticks are most of the cost of a fresh figure."""
    for axis in [axis for ax in axes for axis in (ax.xaxis, ax.yaxis)]:
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=5)


def percent_axis(ax: Axes, label: str) -> None:
    ax.set(ylim=(0, 1.02), ylabel=label)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def named_axis(ax: Axes, names: list[Any], label: str, most: int = 20) -> None:
    """Categories along x, at 0, 1, 2 …, of which at `most` so many are named."""
    every = math.ceil(len(names) / most)
    ax.set_xticks(range(0, len(names), every), [str(name) for name in names[::every]])
    ax.set(xlim=(-0.6, len(names) - 0.4), xlabel=label)
    ax.xaxis.grid(False)


def two_errors(estimate: Estimate) -> tuple[float, float]:
    return estimate.mean - 2 * estimate.sem, estimate.mean + 2 * estimate.sem


def root_mean(squares: Floats) -> Curve:
    """The root mean square of each column, whose rows are independent, with its error."""
    root = np.sqrt(squares.mean(axis=0))
    sem = squares.std(axis=0) / np.sqrt(len(squares) - 1 or np.nan)
    return Curve(root, sem / np.maximum(2 * root, 1e-300))  # d√m = dm / 2√m


def tiles(ax: Axes, colours: ArrayLike, extent: tuple[float, float, float, float]) -> None:
    """A grid of coloured cells, with the first row at the bottom."""
    ax.imshow(colours, extent=extent, origin="lower", aspect="auto", interpolation="nearest")
    ax.set(xlim=extent[:2], ylim=extent[2:])
    ax.grid(False)
