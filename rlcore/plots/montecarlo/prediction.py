"""Monte Carlo estimates against the exact values, and how their error falls with the episodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.exact import Values
from rlcore.montecarlo import Runs
from rlcore.montecarlo.results import over_runs
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK, style
from rlcore.plots.montecarlo import curves, inputs
from rlcore.plots.rivals import named, styles_of, verdict
from rlcore.plots.words import number

MAX_STATES, MAX_GROUPS = 20, 4
ALL, GROUPS = "all states", "a dict of arrays of True and False, by name"


def values(estimate: inputs.Estimated, truth: Values) -> Picture:
    """V and Q with two standard errors, for a task with a few named states. `estimate` is a result
    of `mc`, or an array V or Q. Of several runs, the mean is drawn."""
    task = inputs.task_of(truth)
    _checks.at_most("the number of states in truth, for this picture,", task.n_states, MAX_STATES)
    headline = f"The exact value of the start is {number(truth.start_value)}."
    if isinstance(estimate, Runs):
        kinds = ["V"] if np.isnan(estimate.mean_q.mean).all() else ["V", "Q"]
        headline = (
            f"{curves.after(estimate.history.episodes[-1:])}, the estimate of the start is "
            f"{estimate.start_value}, and its exact value is {number(truth.start_value)}."
        )
    else:
        kinds = ["Q" if getattr(estimate, "ndim", 1) == 2 else "V"]
    parts = {}
    for kind in kinds:
        found = inputs.final("estimate", estimate, truth, kind)
        names = ["V(s)"] if kind == "V" else [f"Q(s, {action})" for action in task.actions]
        columns = {
            "state": [state for state in task.states for _ in names],
            "value": names * task.n_states,
            "estimate": found.mean.ravel(),
            "estimate sem": found.sem.ravel(),
            "exact": (truth.v if kind == "V" else truth.q).ravel(),
        }
        parts[kind] = pd.DataFrame(columns).dropna(subset="exact")
    table = pd.concat(parts.values(), ignore_index=True)
    room = 0.15 * (np.nanmax(truth.q) - np.nanmin(truth.q))

    def draw(*panels: Axes) -> None:
        for ax, (kind, rows) in zip(panels, parts.items(), strict=True):
            width = 1 if kind == "V" else task.n_actions  # the number of rows for each state
            for name, part in rows.groupby("value", sort=False):
                state, action = np.divmod(part.index, width)
                x = state + 0.8 * ((action + 0.5) / width - 0.5)
                curves.points(ax, x, part, label=name, **style(0 if kind == "V" else action[0] + 1))
                marks.exact_levels(ax, x, part["exact"], "exact", half=0.2)
            marks.named_axis(ax, [str(state).replace(" ", "\n") for state in task.states], " ")
            usual = [truth.q - room, truth.q + room]
            curves.value_axis(ax, usual, curves.extent(table, "estimate"))
            ax.set_ylabel("state value" if kind == "V" else "action value")

    summary = curves.summary({kind: curves.accuracy(rows) for kind, rows in parts.items()})
    description = "Estimated and exact values of each state and action."
    return Picture(draw, description, headline, len(parts), summary=summary, data=table)


def _history(result: Any, truth: Values, state: int | None = None) -> tuple[Any, Floats]:
    """V from the first episode on, since a log axis has no 0."""
    episodes, v = inputs.history("runs", result, truth, state)
    if not episodes[-1]:
        raise ValueError("runs must hold V after each episode, not one V alone")
    return episodes[episodes > 0], v[episodes > 0]


def _root_mean_samples(squares: Floats) -> Floats:
    """A number for each run, whose mean is the root of the mean square, and whose standard error is
    that root's: √s ≈ √m + (s − m) / 2√m, near the mean m."""
    root = np.sqrt(over_runs(squares.T).mean)[..., None]
    return np.asarray(root + (squares - root**2) / np.maximum(2 * root, 1e-300))


def errors(
    runs: inputs.Rivals,
    truth: Values,
    *,
    state: int,
    first_guess: float = 0.0,
    each_run: bool = False,
) -> Picture:
    """One state's estimate over many runs: its mean, which shows any bias, and its typical error.

    `runs` is a result of `mc`, an array of V that is (episodes, states) or (episodes, runs,
    states), or several of those in a list, or in a dict by name. A run that has no estimate yet is
    scored at `first_guess`. `each_run` draws the first 20 runs one by one instead.
    """
    task, each_run = inputs.task_of(truth), _checks.flag("each_run", each_run)
    state = _checks.count("state (an index, from task.state(…))", state, task.n_states - 1, low=0)
    first_guess, exact = _checks.number("first_guess", first_guess), truth.v[state]
    results, parts, means, sizes = inputs.rivals("runs", runs), {}, {}, {}
    for name, result in results.items():
        episodes, v = _history(result, truth, state)
        v = np.nan_to_num(v, nan=first_guess)
        error = _root_mean_samples((v - exact) ** 2)
        rows = curves.table(episodes, "estimate", v, each_run, learner=name, exact=exact)
        if not each_run:
            rows = rows.merge(curves.table(episodes, "error", error, False))
        parts[name], means[name], sizes[name] = rows, Estimate.of(v[-1]), Estimate.of(error[-1])
    table, styles = pd.concat(parts.values(), ignore_index=True), styles_of(results)
    ends = table[table["episodes"] == table.groupby("learner")["episodes"].transform("max")]

    def draw_means(left: Axes, right: Axes) -> None:
        for ax, column in (left, "estimate"), (right, "error"):
            for name, rows in parts.items():
                curves.draw(ax, rows, column, **styles[name])
            curves.episodes_axis(ax, table["episodes"])
        curves.level(left, exact, "exact value")
        curves.value_axis(left, [0, 1.25 * exact], curves.extent(table, "estimate"))
        left.set_ylabel("mean estimate")
        size = marks.round_up(abs(exact))  # Errors of this size stay in view, to hold the axis.
        curves.error_axis(right, table, size / 10, 0.9 * size)

    def draw_runs(ax: Axes) -> None:
        for name, rows in parts.items():
            curves.draw(ax, rows, "estimate", gid=marks.MAY_LEAVE, **styles[name])
        curves.episodes_axis(ax, table["episodes"])
        curves.level(ax, exact, "exact value")
        # One rare return can throw an average far off. It may leave the panel, so the rest show.
        most = table["estimate"].quantile([0.02, 0.98])
        curves.value_axis(ax, [0, 2 * exact], most, ends["estimate"])
        ax.set_ylabel("each run's estimate")

    opening, closing = curves.after(ends["episodes"]), f"and the exact value is {number(exact)}."
    if each_run:
        low, high = number(ends["estimate"].min()), number(ends["estimate"].max())
        headline = f"{opening}, the estimates are from {low} to {high}, {closing}"
        return Picture(draw_runs, "One state's estimate, in each run.", headline, data=table)
    biased = [name for name, mean in means.items() if abs(mean.mean - exact) > 3 * mean.sem]
    if biased or len(means) == 1:
        name = next(iter(biased or means))
        headline = f"{opening}, the mean estimate of “{name}” is {means[name]}, {closing}"
    else:
        name = min(sizes, key=lambda name: sizes[name].mean)
        headline = f"{opening}, “{name}” has the smallest error, {sizes[name]}."
    summary = pd.DataFrame({"mean estimate": means, curves.ERROR: sizes})
    description = "The mean and the error of one state's estimate, over independent runs."
    return Picture(draw_means, description, headline, 2, summary=summary, data=table)


def error_rates(
    runs: inputs.Rivals,
    truth: Values,
    *,
    groups: Mapping[str, ArrayLike] | None = None,
    each_run: bool = False,
    colours: Sequence[str] | None = None,
) -> Picture:
    """The error of the states that have been seen, as episodes add up. `runs` is as in `errors`.

    There is a panel for each of `groups`: an array of True and False, with one for each state.
    `each_run` draws the first 20 runs one by one, in place of their mean.
    """
    n, each_run = inputs.task_of(truth).n_states, _checks.flag("each_run", each_run)
    groups = {ALL: np.full(n, True)} if groups is None else groups
    _checks.instance("groups", groups, Mapping, GROUPS)
    members = named("groups", groups, (np.ndarray, pd.Series), GROUPS, most=MAX_GROUPS)
    if not all(flags.shape == (n,) and flags.any() for flags in members.values()):
        raise ValueError(f"groups must each have True or False for all {n} states, with some True")
    results, parts, finals = inputs.rivals("runs", runs), [], {}
    cells: dict[str, dict[str, Any]] = {name: {} for name in results}
    for name, result in results.items():
        episodes, v = _history(result, truth)
        late = episodes >= episodes[-1] / 2000  # Before these, few states have been seen.
        squares = (v[late] - truth.v) ** 2
        for group, inside in members.items():
            square = over_runs(squares[:, :, np.asarray(inside, bool)].T).mean.T
            error = np.sqrt(square) if each_run else _root_mean_samples(square)
            labels = {"learner": name, "group": group}
            parts.append(curves.table(episodes[late], "error", error, each_run, **labels))
            cells[name][f"error ({group})"] = Estimate.of(_root_mean_samples(square[-1]))
        finals[name] = _root_mean_samples(over_runs(squares[-1].T).mean)
        cells[name][f"error ({ALL})"] = Estimate.of(finals[name])
    table, styles = pd.concat(parts, ignore_index=True), styles_of(results, colours)

    def draw(*panels: Axes) -> None:
        first, last = table["episodes"].min(), table["episodes"].max()
        x, guides = np.array([np.sqrt(first * last), last]), list[float]()
        for ax, (group, panel) in zip(panels, table.groupby("group", sort=False), strict=True):
            rivals = panel.groupby("learner", sort=False)
            for name, rows in rivals:
                curves.draw(ax, rows, "error", **styles[str(name)])
            guide = rivals["error"].last().min() / 1.4 * np.sqrt(last / x)
            ax.plot(x, guide, ":", color=INK, label="slope of 1/√n")
            guides.extend(guide)
            curves.episodes_axis(ax, [first, last])
            ax.set(title=group, xlabel="episodes n (log scale)")
        for ax in panels:
            curves.error_axis(ax, table, *guides)

    if len(finals) > 1 and all(np.isfinite(error).all() for error in finals.values()):
        headline = verdict({name: -error for name, error in finals.items()}, "final error")
    else:
        opening = curves.after(part["episodes"].max() for part in parts)
        headline = f"{opening}, the error of “{name}” is {Estimate.of(finals[name])}."
    description, summary = "Errors against episodes.", curves.summary(cells)
    return Picture(draw, description, headline, len(members), summary=summary, data=table)
