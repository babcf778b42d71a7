"""Functions that were fitted to the values of a row of states, such as the random walk's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.exact import Values
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREY, INK, style
from rlcore.plots.montecarlo import axes, results
from rlcore.plots.montecarlo.wording import average, size

MOST_RETURNS = 1500  # More of these marks only darken each other.


def _exact_row(ax: Axes, truth: Values, *others: ArrayLike) -> Floats:
    """The exact values over the shape of d(s), on axes that hold `others` too."""
    x, bound = np.arange(1.0, len(truth.v) + 1), marks.round_up(abs(truth.v).max() * (1 - 1e-9))
    low, high = axes.holding([-bound, bound], *others)
    top = np.quantile(truth.visit_share, 0.99)  # The start's own spike would flatten the rest.
    height = (high - low) / 4 * np.minimum(truth.visit_share / (top or 1), 1.6)
    marks.band(ax, x, low, low + height, color=GREY, alpha=0.4, label="d(s), the share of visits")
    marks.exact_line(ax, x, truth.v, "exact")
    ax.set(xlim=(0, len(x)), ylim=(low, high), xlabel="state", ylabel="value")
    marks.few_ticks(ax)
    return x


def _root_msve(truth: Values, v: Floats) -> Floats:
    """Along the last axis. A state with no estimate is scored at 0, the usual first guess."""
    return np.asarray(np.sqrt((np.nan_to_num(v) - truth.v) ** 2 @ truth.visit_share))


def fit(learned: results.Estimated, truth: Values, *, best: ArrayLike | None = None) -> Picture:
    """An approximation on a random walk, and its error as it learned. `learned` is a result of
    `mc.gradient` or `mc.learn`, or an array V. Of several runs, the first one's values are drawn,
    beside the mean error of all. `best` is the best v̂ that the features allow."""
    task = results.check_truth(truth).task
    history = results.predictions("learned", learned, truth)
    if len(history.states) < task.n_states:
        raise ValueError(f"learned must record all {task.n_states} states, not only some")
    episodes, v = history.episodes, history.v[:, :, np.argsort(history.states)]
    each = _root_msve(truth, v)
    error, last, runs = results.over_runs(each.T), v[-1, 0].copy(), v.shape[1]
    floor = None
    if best is not None:
        floor = float(_root_msve(truth, results.state_values("best", best, truth)))

    def draw(left: Axes, right: Axes | None = None) -> None:
        label = "learned" if runs == 1 else "learned, in the first run"
        marks.curve(left, _exact_row(left, truth, last), last, color=BLUE, linewidth=2, label=label)
        if right is None:
            return
        axes.trend(right, episodes, error, color=BLUE)
        if floor is not None:
            marks.exact_line(right, [0, episodes[-1]], floor, "best for these features", color=BLUE)
        top = marks.round_up(1.02 * max(axes.reach(error).max(), floor or 0))
        right.set(xlim=(0, episodes[-1]), ylim=(0, top), xlabel="episodes", ylabel="√MSVE")
        right.xaxis.set_major_formatter(marks.plain)
        right.set_xticks(np.unique(np.linspace(0, episodes[-1], 3).round()))
        marks.few_ticks(right)

    def numbers() -> pd.DataFrame:
        states = np.fromiter(task.states, dtype=object)  # Beside a gap, ints would become floats.
        by_state = {"learned": last, "exact": truth.v, "share of visits": truth.visit_share}
        tables = [
            pd.DataFrame({"quantity": name, "state": states, "value": column})
            for name, column in by_state.items()
        ]
        if len(episodes) > 1:
            over_time = {"episodes": episodes, "value": error.mean, "sem": error.sem}
            tables.append(pd.DataFrame({"quantity": "root MSVE", **over_time}))
        return pd.concat(tables, ignore_index=True)

    least = "" if floor is None else f"; these features allow {floor:.3f} at best"
    score = f"√MSVE = {error.mean[-1]:.3f}" if runs == 1 else f"√MSVE = {average(each[-1])}"
    description = "The learned and the exact value of each state"
    if len(episodes) == 1:
        return Picture(draw, f"{description}.", [f"{score}{least}."], numbers=numbers)
    headline = [f"After {size(episodes[-1], runs)}, {score}{least}."]
    description += ", and the error over time."
    return Picture(draw, description, headline, (1.6, 1), numbers=numbers)


def regressions(samples: pd.DataFrame, fits: Mapping[str, Floats], truth: Values) -> Picture:
    """Regressors' values for every state of a random walk, over the samples that they were fitted
    to."""
    task = results.check_truth(truth).task
    allowed = 'a table with the columns "state" and "return", as from episodes.table(names=False)'
    _checks.instance("samples", samples, pd.DataFrame, allowed)
    if not {"state", "return"} <= set(samples.columns):
        raise ValueError(f"samples must be {allowed}, not one with {list(samples.columns)}")
    # With names, a walk's states count from 1; so its last is allowed either way.
    states = _checks.numbers('samples["state"]', samples["state"], 0, task.n_states)
    returns = _checks.numbers('samples["return"]', samples["return"])
    _checks.instance("fits", fits, Mapping, "a dict of each regressor's values, by name")
    fitted = {str(n): results.state_values(f"fits[{n!r}]", v, truth) for n, v in fits.items()}
    _checks.count("the number of fits", len(fitted), results.MAX_RIVALS)

    def draw(ax: Axes) -> None:
        x = _exact_row(ax, truth, returns, *fitted.values())
        some = slice(None, None, max(1, len(states) // MOST_RETURNS))
        places = np.minimum(states[some] + 1, task.n_states)
        ax.plot(places, returns[some], "|", color=INK, alpha=0.25, label="returns")
        for index, (name, v) in enumerate(fitted.items()):
            marks.curve(ax, x, v, linewidth=2, label=name, **style(index))

    def numbers() -> pd.DataFrame:
        shared = {
            "state": list(task.states),
            "exact": truth.v,
            "share of visits": truth.visit_share,
        }
        tables = [pd.DataFrame({"regressor": n, **shared, "fitted": v}) for n, v in fitted.items()]
        return pd.concat(tables, ignore_index=True)

    scores = " · ".join(f"{name} {_root_msve(truth, v):.2f}" for name, v in fitted.items())
    description = "Regressors fitted to returns, and the exact values."
    return Picture(draw, description, [f"√MSVE: {scores}"], height=4, numbers=numbers)
