"""The marks that all pictures share: a curve with its band, the exact answer, tidy axes."""

import math
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from rlcore.estimates import minus
from rlcore.plots.drawing.theme import INK, MARKERS

CURVE = "curve"  # Lines with this id are the ones that a lab's pin button keeps.
MAY_LEAVE = "may leave"  # Only a line with this id may go outside its panel.
EXACT: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2.5)), "linewidth": 1.4, "zorder": 4}
CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}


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
    # There are four markers. Each shape has its own places, so that it does not hide another.
    stagger = MARKERS.find(style.get("marker") or "o") * 0.37 % 1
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
    least, most = extent(usual, *data)
    below, above = round_out(least, most)
    return (low if low <= least < most else below), (high if least < most <= high else above)


def extent(*data: ArrayLike) -> tuple[float, float]:
    """The least and the greatest of the finite numbers."""
    numbers = np.concatenate([np.ravel(part) for part in data])
    return numbers[np.isfinite(numbers)].min(), numbers[np.isfinite(numbers)].max()


def plain(value: float, _: object = None) -> str:
    """A number for a tick: 0.01, 300, 10k, 2M."""
    if abs(value) >= 1e6:
        return minus(f"{value / 1e6:g}M")
    return minus(f"{value / 1e3:g}k" if abs(value) >= 1e4 else f"{value:zg}")


class _RoundLogs(LogLocator):
    """A few round ticks, wherever the limits of a log axis come to lie."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        powers = 10.0 ** np.arange(first, last + 1, math.ceil((last - first + 1) / 9))
        multiples = [1, 3] if high / low >= 10 else [1, 2, 3, 5, 7]
        ticks = powers if high / low > 400 else np.outer(powers, multiples).ravel()
        ticks = ticks[(ticks >= low * 0.999) & (ticks <= high * 1.001)]
        return ticks if len(ticks) else np.array([low, high])


def log_axis(ax: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    axis = ax.xaxis if which == "x" else ax.yaxis
    ax.set(**{f"{which}scale": "log"})
    ax.set(**{f"{which}lim": (low, high)})
    axis.set_major_locator(_RoundLogs())
    axis.set_major_formatter(plain)
    axis.set_minor_locator(NullLocator())


def value_axis(ax: Axes, low: float, high: float, *values: ArrayLike) -> None:
    """A y-axis that holds the range that matters, from `low` to `high`, and all the `values`.
    If they go far beyond that range, the axis is linear inside it and logarithmic outside."""
    least, most = extent([low, high], *values)
    if low == high or most - least <= 11 * (high - low):
        ax.set_ylim(round_out(least, most))
        return
    # The logarithmic part takes as much room as the linear part.
    span = high - low
    scale = span / np.log1p((most - least) / span)

    def position(y: Any) -> Any:
        beyond = y - np.clip(y, low, high)
        return y - beyond + np.sign(beyond) * scale * np.log1p(abs(beyond) / span)

    def value(y: Any) -> Any:
        beyond = y - np.clip(y, low, high)
        return y - beyond + np.sign(beyond) * span * np.expm1(abs(beyond) / scale)

    ax.set_yscale("function", functions=(position, value))
    ax.set_ylim(value(position(least) - span / 10), value(position(most) + span / 10))
    ticks = [y for y in MaxNLocator(3, steps=[1, 2, 5]).tick_values(low, high) if low <= y <= high]
    for end, edge in ((least, low), (most, high)):
        beyond = np.linspace(position(end), position(edge), 3, endpoint=False)
        if abs(beyond[0] - beyond[1]) > span / 6:
            ticks += [float(f"{y:.1g}") for y in value(beyond)]
    ax.set_yticks([y for y in ticks if ax.get_ylim()[0] <= y <= ax.get_ylim()[1]])
    ax.yaxis.set_major_formatter(plain)
    ax.axhspan(ax.get_ylim()[0], low, color="#f2f2f2", zorder=0, label="log scale in the grey part")
    ax.axhspan(high + span / 5, max(high + span / 5, ax.get_ylim()[1]), color="#f2f2f2", zorder=0)


def percent_axis(ax: Axes, label: str) -> None:
    ax.set(ylim=(0, 1.02), ylabel=label)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def named_axis(ax: Axes, names: list[Any], label: str, most: int = 20) -> None:
    """Categories along x, at 0, 1, 2 …, of which at `most` so many are named."""
    every = math.ceil(len(names) / most)
    ax.set_xticks(range(0, len(names), every), [str(name) for name in names[::every]])
    ax.set(xlim=(-0.6, len(names) - 0.4), xlabel=label)
    ax.xaxis.grid(False)


def tiles(ax: Axes, colours: ArrayLike, extent: tuple[float, float, float, float]) -> None:
    """A grid of coloured cells, with the first row at the bottom."""
    ax.imshow(colours, extent=extent, origin="lower", aspect="auto", interpolation="nearest")
    ax.set(xlim=extent[:2], ylim=extent[2:])
    ax.grid(False)
