"""Estimates and their errors: the tables, marks, axes and words that these pictures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore.batch import Floats, Ints
from rlcore.estimates import Estimate
from rlcore.montecarlo.results import over_runs
from rlcore.plots.drawing import marks
from rlcore.plots.words import counted, number

SEPARATE_RUNS = 20  # More lines than these cannot be told apart.
ERROR, KNOWN = "root mean square error", "values estimated"


def table(episodes: Ints, column: str, samples: Floats, each_run: bool, **labels: Any) -> Any:
    """A row for each checkpoint, with the mean and standard error of the samples, which are
    (checkpoints, runs). With `each_run`, there is a row for each checkpoint of the first runs."""
    if each_run:
        shown = samples[:, :SEPARATE_RUNS].T
        run, checkpoint = np.indices(shown.shape).reshape(2, -1)
        columns = {"episodes": episodes[checkpoint], "run": run, column: shown.ravel()}
    else:
        curve = over_runs(samples.T)
        columns = {"episodes": episodes, column: curve.mean, f"{column} sem": curve.sem}
    return pd.DataFrame(labels | columns)


def draw(ax: Axes, rows: Any, column: str, **style: Any) -> None:
    """A column of such a table: a mean with its band, or a thin line for each run."""
    if "run" in rows:
        runs = rows.pivot(index="episodes", columns="run", values=column)
        ax.plot(runs.index, runs.to_numpy(), lw=1, alpha=0.75, ms=4, markevery=[-1], **style)
        return
    x = rows["episodes"]
    marks.curve(ax, x, rows[column], rows[f"{column} sem"].fillna(0), linewidth=2, **style)
    if len(rows) == 1:  # A single point has no room for a band.
        bars(ax, x, rows[column], rows[f"{column} sem"], style["color"], cap=22)


def bars(ax: Axes, x: ArrayLike, mean: Any, sem: Any, colour: str, cap: float = 0) -> None:
    """Two standard errors either way, where they are known."""
    ends = np.repeat(mean, 3) + np.outer(sem, [-2, 2, np.nan]).ravel()
    ax.plot(np.repeat(x, 3), ends, color=colour, lw=2, marker="_", ms=cap, mew=1.5)


def points(ax: Axes, x: Any, rows: Any, **style: Any) -> None:
    """The column "estimate" with its bars, and a ? on the exact value where there is none."""
    bars(ax, x, rows["estimate"], rows["estimate sem"], style["color"])
    ax.plot(x, rows["estimate"], linestyle="none", markersize=7, **style)
    unknown = rows["estimate"].isna()
    for place in zip(x[unknown], rows["exact"][unknown], strict=True):
        ax.annotate("?", place, color=style["color"], size=15, ha="center", weight="bold")


def level(ax: Axes, y: float, label: str, **style: Any) -> None:
    """An exact value, across the whole panel even if a pin widens it."""
    marks.exact_line(ax, [0, 1], y, label, transform=ax.get_yaxis_transform(), **style)


def extent(rows: pd.DataFrame, column: str) -> Floats:
    """All that is drawn of a column: its values, and the ends of their bands or bars."""
    margin = 2 * np.nan_to_num(rows.get(f"{column} sem", 0))
    return np.append(rows[column] - margin, rows[column] + margin)


def episodes_axis(ax: Axes, episodes: Any) -> None:
    first, last = min(episodes), max(episodes)
    room = 1 if first < last else 1.4
    marks.log_axis(ax, "x", first / room, last * room)
    ax.set_xlabel("episodes (log scale)")


def value_axis(ax: Axes, usual: Any, *values: ArrayLike) -> None:
    """A y axis that holds the usual values, and stays readable if others lie far beyond them."""
    low, high = np.nan_to_num([np.fmin.reduce(usual, None), np.fmax.reduce(usual, None)])
    if high - low <= 1e-9 * abs(high):
        low -= (abs(high) or 1) / 2
    marks.value_axis(ax, low, high, *values)


def error_axis(ax: Axes, rows: pd.DataFrame, *also: float) -> None:
    """A y axis for the column "error": on a log scale, unless an error is 0."""
    ax.set_ylabel(ERROR)
    errors, drawn = rows["error"], np.append(extent(rows, "error"), also)
    if not errors.min() > 1e-9 * errors.max():
        value_axis(ax, [0, errors.quantile(0.5)], drawn)
        return
    low = np.nanmin(drawn.clip(errors.min() / 3))  # A band may reach below 0.
    # The limits move out to 1, 3, 10, 30 …, which are half powers of 10 rounded to one digit.
    powers = np.floor(2 * np.log10(low)), np.ceil(2 * np.log10(1.06 * np.nanmax(drawn)))
    marks.log_axis(ax, "y", *(float(f"{10 ** (power / 2):.1g}") for power in powers))


def average(samples: Floats) -> str:
    """The mean of a number from each run. Runs that all agree cannot say what its error is."""
    if np.ptp(samples) > 1e-9 * abs(samples).max() + 1e-12:
        return str(Estimate.of(samples))
    return number(samples[0]) + (" in every run" if len(samples) > 1 else "")


def after(episodes: Iterable[int]) -> str:
    """The opening of a sentence, from the number of episodes that each rival played."""
    first, *others = set(episodes)
    return f"After {counted(first, 'episode')}" if first and not others else "At the end"


def accuracy(rows: Any) -> dict[str, str]:
    """A summary of the column "estimate" against the column "exact"."""
    errors = (rows["estimate"] - rows["exact"]).dropna()
    return {
        ERROR: f"{np.sqrt(np.mean(errors**2)):.2g}" if len(errors) else "unknown",
        KNOWN: f"{len(errors)} of {len(rows)}",
    }


def summary(rows: dict[Any, dict[str, Any]]) -> pd.DataFrame:
    """The small table under a picture, from each row's cells by their column."""
    return pd.DataFrame(list(rows.values()), index=list(rows))
