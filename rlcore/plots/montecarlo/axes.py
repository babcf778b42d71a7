"""Marks and axes for estimates that grow with the episodes, over independent runs."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore.batch import Floats
from rlcore.estimates import Curve
from rlcore.plots.drawing import marks

SEPARATE_RUNS = 20  # More lines than these are a blur.


def bars(ax: Axes, x: ArrayLike, points: Curve, colour: str, cap: float = 0) -> None:
    """Two standard errors either way, where they are known."""
    reach = points.mean[:, None] + points.sem[:, None] * [-2, 2, np.nan]
    ax.plot(np.repeat(x, 3), reach.ravel(), color=colour, lw=2, marker="_", ms=cap, mew=1.5)


def trend(ax: Axes, episodes: ArrayLike, curve: Curve, **style: Any) -> None:
    """A mean with its band. A single point has no room for a band, and gets a bar."""
    marks.curve(ax, episodes, curve.mean, curve.sem, **{"linewidth": 2, **style})
    if len(curve.mean) == 1:
        bars(ax, episodes, curve, style["color"], cap=22)


def separate_runs(ax: Axes, episodes: ArrayLike, runs: Floats, **style: Any) -> None:
    """A thin line for each of the first columns of `runs`, which is (checkpoints, runs)."""
    shown = np.vstack([runs[:, :SEPARATE_RUNS], np.full(runs[:, :SEPARATE_RUNS].shape[1], np.nan)])
    x = np.tile(np.append(episodes, np.nan), shown.shape[1])
    ends = list(range(len(runs) - 1, len(x), len(shown)))
    look = {"linewidth": 1, "alpha": 0.75, "markersize": 4, "markevery": ends, **style}
    ax.plot(x, shown.T.ravel(), **look)


def episodes_axis(ax: Axes, first: float, last: float) -> list[float]:
    """Episodes along x, on a log scale. Returns the axis's ends."""
    ends = [first, last] if first < last else [first / 2, 2 * last]
    marks.log_axis(ax, "x", *ends)
    if first == last:
        ax.set_xticks([first])
    elif last < 10:
        ax.set_xticks(np.arange(math.ceil(first), last + 1))
    ax.set_xlabel("episodes (log scale)")
    return ends


def reach(curve: Curve) -> Floats:
    """The ends of every band or bar, or the mean where there is none."""
    margin = 2 * np.nan_to_num(curve.sem)
    return np.append(curve.mean - margin, curve.mean + margin)


def holding(*values: ArrayLike) -> tuple[float, float]:
    """Round limits that hold all these numbers."""
    numbers = _finite(values)
    low, high = (numbers.min(), numbers.max()) if len(numbers) else (0.0, 0.0)
    room = 0.1 * (abs(high) or 1) if high - low <= 1e-9 * abs(high) else 0
    return marks.round_out(low - room, high + room)


def error_axis(ax: Axes, *errors: ArrayLike) -> None:
    """A y axis that holds these errors: on a log scale, unless one of them is 0."""
    numbers = _finite(errors)
    ax.set_ylabel("root mean square error")
    if not len(numbers) or numbers.min() <= 1e-9 * numbers.max():
        ax.set_ylim(holding(numbers, 0))
        return
    low, high = numbers.min(), numbers.max()
    decades = np.arange(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 1)
    rungs = np.outer(10.0**decades, [1, 3]).ravel()
    marks.log_axis(ax, "y", rungs[rungs <= low][-1], rungs[rungs > high][0])


def _finite(values: tuple[ArrayLike, ...]) -> Floats:
    numbers = np.concatenate([np.ravel(value) for value in values]).astype(float)
    return np.asarray(numbers[np.isfinite(numbers)])
