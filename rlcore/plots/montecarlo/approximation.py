"""Functions that were fitted to the values of a row of states, such as the random walk's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.exact import Values
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import FAMILIES, GREY, INK, SPARE, style
from rlcore.plots.montecarlo import curves, inputs

FIT = FAMILIES["gradient Monte Carlo"]
MOST_RETURNS = 1500  # More of these marks only darken each other.


def _state_table(truth: Values, **columns: Floats) -> pd.DataFrame:
    states = np.fromiter(truth.task.states, dtype=object)  # Beside a gap, ints would become floats.
    shared = {"state": states, "exact": truth.v, "share of visits": truth.visit_share}
    return pd.DataFrame(shared | columns)


def _draw_exact(ax: Axes, states: pd.DataFrame, *others: ArrayLike) -> Floats:
    """The exact values over the shape of d(s), on axes that hold `others` too. Returns x."""
    x, share = np.arange(1.0, len(states) + 1), states["share of visits"].to_numpy()
    bound = marks.round_up(states["exact"].abs().max() * (1 - 1e-9))
    curves.value_axis(ax, [-bound, bound], *others)
    low, high = ax.get_ylim()
    top = np.quantile(share, 0.99)  # The start's own large share would flatten the rest.
    height = (high - low) / 4 * np.minimum(share / (top or 1), 1.6)
    marks.band(ax, x, low, low + height, color=GREY, alpha=0.4, label="d(s), the share of visits")
    marks.exact_line(ax, x, states["exact"], "exact")
    ax.set(xlim=(0, len(x)), xlabel="state", ylabel="value")
    return x


def _root_msve(truth: Values, v: Floats) -> Floats:
    """Along the last axis. A state with no estimate is scored at 0, the usual first guess."""
    return np.asarray(np.sqrt((np.nan_to_num(v) - truth.v) ** 2 @ truth.visit_share))


def fit(learned: inputs.Estimated, truth: Values, *, best: ArrayLike | None = None) -> Picture:
    """An approximation on a random walk, and its error as it learned. `learned` is a result of
    `mc`, or an array V. Of several runs, the first one's values are drawn, beside the mean error of
    all. `best` is the best v̂ that the features allow."""
    inputs.task_of(truth)
    episodes, v = inputs.history("learned", learned, truth)
    errors = _root_msve(truth, v)
    states = _state_table(truth, learned=v[-1, 0])
    progress = curves.table(episodes, "root MSVE", errors, False)
    score = f"{errors[-1, 0]:.3f}" if v.shape[1] == 1 else curves.average(errors[-1])
    headline = f"{curves.after(episodes[-1:])}, the error √MSVE is {score}"
    least: Any = 0
    if best is not None:
        least = progress["best"] = _root_msve(truth, inputs.final("best", best, truth).mean)
        headline += f", and the smallest error that these features allow is {least:.3f}"
    label = "learned" if v.shape[1] == 1 else "learned, in the first run"

    def draw(left: Axes, right: Axes | None = None) -> None:
        x = _draw_exact(left, states, states["learned"])
        marks.curve(left, x, states["learned"], color=FIT, linewidth=2, label=label)
        if right is None:
            return
        curves.draw(right, progress, "root MSVE", color=FIT)
        if best is not None:
            curves.level(right, least, "best for these features", color=FIT)
        highest = max(curves.extent(progress, "root MSVE").max(), least)
        right.set(xlim=(0, episodes[-1]), xticks=np.linspace(0, episodes[-1], 3).round())
        right.set(ylim=(0, marks.round_up(1.02 * highest)), xlabel="episodes", ylabel="√MSVE")
        right.xaxis.set_major_formatter(marks.plain)

    description = "The learned and the exact value of each state, and the error as it learned."
    panels = (1.6, 1) if episodes[-1] else 1
    table = pd.concat([states, progress], ignore_index=True)
    return Picture(draw, description, f"{headline}.", panels, data=table)


def regressions(samples: pd.DataFrame, fits: Mapping[str, Floats], truth: Values) -> Picture:
    """Regressors' values for every state of a random walk, over the samples that they were fitted
    to."""
    n = inputs.task_of(truth).n_states
    allowed = 'a table with the columns "state" and "return", as from episodes.table(names=False)'
    if not (isinstance(samples, pd.DataFrame) and {"state", "return"} <= set(samples)):
        raise TypeError(f"samples must be {allowed}, not {_checks.brief(samples)}")
    some = samples[:: max(1, len(samples) // MOST_RETURNS)]
    visited = _checks.numbers('samples["state"], without names,', some["state"], 0, n - 1)
    returns = _checks.numbers('samples["return"]', some["return"])
    fits = inputs.rivals("fits", fits)
    fitted = {name: inputs.final("fits", v, truth).mean for name, v in fits.items()}
    table = _state_table(truth, **{f"fit of {name}": v for name, v in fitted.items()})

    def draw(ax: Axes) -> None:
        x = _draw_exact(ax, table, returns, *fitted.values())
        ax.plot(visited + 1, returns, "|", color=INK, alpha=0.25, label="returns")
        for index, (name, v) in enumerate(fitted.items()):
            look: Any = style(index) | {"color": SPARE[(index + 1) % len(SPARE)]}
            marks.curve(ax, x, v, linewidth=2, label=name, **look)

    errors = pd.Series({name: float(_root_msve(truth, v)) for name, v in fitted.items()})
    headline = f"On these samples, “{errors.idxmin()}” has the smallest error, {errors.min():.2f}."
    summary = errors.map("{:.2f}".format).to_frame("√MSVE")
    description = "Regression methods fitted to returns, and the exact values."
    return Picture(draw, description, headline, height=4, summary=summary, data=table)
