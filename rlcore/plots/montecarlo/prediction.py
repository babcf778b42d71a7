"""Monte Carlo estimates against the exact values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import Curve, Estimate, minus
from rlcore.exact import Values
from rlcore.montecarlo import Fit, Prediction, Repetitions
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREY, INK, style


def misses(estimate: Floats, exact: Floats) -> str:
    """How far off some estimates are, and how many are unknown."""
    known, unknown = ~np.isnan(estimate), np.isnan(estimate) & ~np.isnan(exact)
    error = np.sqrt(np.mean((estimate - exact)[known] ** 2)) if known.any() else np.nan
    return f"root mean square error {error:.2g}" * bool(
        known.any()
    ) + f", {unknown.sum()} unknown" * bool(unknown.any())


def values(estimate: Prediction, truth: Values) -> Picture:
    """V and Q with two standard errors, for a task with a few named states."""
    task = truth.task
    _checks.at_most("the number of states, for this picture,", task.n_states, 20)
    low, high = float(np.nanmin(truth.q)), float(np.nanmax(truth.q))
    room = 0.15 * (high - low)
    reach = np.append(estimate.q, [low - room, high + room])
    limits = marks.round_out(np.nanmin(reach), np.nanmax(reach))

    def points(ax: Axes, x: Floats, curve: Curve, exact: Floats, index: int, label: str) -> None:
        look = style(index)
        ax.vlines(x, curve.mean - 2 * curve.sem, curve.mean + 2 * curve.sem, look["color"], lw=2)
        ax.plot(x, curve.mean, linestyle="none", markersize=7, label=label, **look)
        marks.exact_levels(ax, x, exact, "exact", half=0.2)
        for place in x[np.isnan(curve.mean) & ~np.isnan(exact)]:
            ax.text(place, limits[0], "?", ha="center", va="bottom", color=look["color"], size=14)

    def draw(left: Axes, right: Axes) -> None:
        x = np.arange(task.n_states, dtype=float)
        points(left, x, Curve(estimate.v, estimate.sem), truth.v, 0, "V(s)")
        for a, name in enumerate(task.actions):
            shift = 0.8 * ((a + 0.5) / task.n_actions - 0.5)
            q = Curve(estimate.q[:, a], estimate.q_sem[:, a])
            points(right, x + shift, q, truth.q[:, a], a + 1, f"Q(s, {name})")
        for ax, label in (left, "state value"), (right, "action value"):
            marks.named_axis(ax, [str(name).replace(" ", "\n") for name in task.states], " ")
            ax.set(ylim=limits, ylabel=label)

    headline = [
        f"After {estimate.episodes:,} episodes the start is worth {estimate.start_value}; "
        f"exactly, {truth.start_value:z.3f}.",
        f"V: {misses(estimate.v, truth.v)} · Q: {misses(estimate.q, truth.q)}",
    ]
    return Picture(draw, "Estimated and exact values of each state and action.", headline, 2)


def errors(
    runs: Mapping[str, Repetitions], truth: Values, *, state: int, first_guess: float = 0.0
) -> Picture:
    """One state's estimate over many repetitions: its mean, which shows any bias, and its typical
    error. A repetition that has no estimate yet is scored at `first_guess`."""
    exact = float(truth.v[state])
    estimates = {
        name: np.nan_to_num(run.of(state).T, nan=first_guess) for name, run in runs.items()
    }
    spreads = {name: marks.root_mean((v - exact) ** 2) for name, v in estimates.items()}
    end, size = max(2, *(run.planned for run in runs.values())), max(abs(exact), 1)

    def draw(left: Axes, right: Axes) -> None:
        for index, (name, v) in enumerate(estimates.items()):
            n, spread = runs[name].episodes, spreads[name]
            sem = v.std(axis=0, ddof=1) / np.sqrt(len(v))
            marks.curve(left, n, v.mean(axis=0), sem, label=name, linewidth=2, **style(index))
            marks.curve(right, n, spread.mean, spread.sem, linewidth=2, **style(index))
        marks.exact_line(left, [1, end], exact, "exact value")
        means = np.concatenate([[0, 1.25 * exact], *(v.mean(axis=0) for v in estimates.values())])
        left.set(ylim=marks.round_out(means.min(), means.max()), ylabel="mean estimate")
        marks.log_axis(right, "y", marks.round_up(size) / 200, 4 * marks.round_up(size))
        right.set_ylabel("root mean square error")
        for ax in (left, right):
            marks.log_axis(ax, "x", 1, end)
            ax.set_xlabel("episodes (log scale)")

    headline = [
        f"{name}, at episode {runs[name].episodes[-1]:,}: mean estimate {Estimate.of(v[:, -1])} "
        f"(exact: {minus(f'{exact:z.4g}')}) · typical error {spreads[name][-1]}"
        for name, v in estimates.items()
    ]
    repetitions = len(next(iter(estimates.values())))
    description = f"The mean and the error of an estimate, over {repetitions:,} repetitions."
    return Picture(draw, description, headline, 2)


def error_rates(
    runs: Mapping[str, Repetitions], truth: Values, *, groups: Mapping[str, ArrayLike]
) -> Picture:
    """A panel for each group of states: the error of those that have been seen, as episodes add up.
    Each group is an array of True and False, with one for each state."""
    curves = {}
    for group, members in groups.items():
        for name, run in runs.items():
            inside = np.asarray(members, dtype=bool)[run.states]
            squares = (run.v - truth.v[run.states])[:, :, inside] ** 2
            seen = (~np.isnan(squares)).sum(axis=2)
            curves[group, name] = marks.root_mean((np.nansum(squares, 2) / np.maximum(seen, 1)).T)
    end = max(1000, *(run.planned for run in runs.values()))

    def draw(*axes: Axes) -> None:
        for ax, group in zip(axes, groups, strict=True):
            for index, (name, run) in enumerate(runs.items()):
                curve, late = curves[group, name], run.episodes >= min(70, run.episodes[-1])
                marks.curve(
                    ax,
                    run.episodes[late],
                    curve.mean[late],
                    curve.sem[late],
                    label=name,
                    linewidth=2,
                    **style(index),
                )
            ax.plot(
                [1000, end],
                3 * np.array([1000, end]) ** -0.5,
                ":",
                color=INK,
                label="slope of 1/√n",
            )
            marks.log_axis(ax, "x", 100, end)
            marks.log_axis(ax, "y", 0.01, 1)
            ax.set(title=group, xlabel="episodes n (log scale)", ylabel="root mean square error")

    headline = [
        f"{name}, at episode {run.episodes[-1]:,}: "
        + " · ".join(f"{group} {curves[group, name][-1]}" for group in groups)
        for name, run in runs.items()
    ]
    return Picture(draw, "Errors against episodes, both on log scales.", headline, len(groups))


def _exact_walk(ax: Axes, truth: Values) -> Floats:
    """The exact values of states in a row, over the shape of d(s)."""
    x = np.arange(1.0, len(truth.v) + 1)
    top = np.quantile(truth.visit_share, 0.99)  # The start's own spike would flatten the rest.
    height = 0.55 * np.minimum(truth.visit_share / top, 1.6)
    marks.band(
        ax, x, -1.15, height - 1.15, color=GREY, alpha=0.4, label="d(s), the share of visits"
    )
    marks.exact_line(ax, x, truth.v, "exact")
    ax.set(xlim=(0, len(x)), ylim=(-1.15, 1.15), xlabel="state", ylabel="value")
    return x


def fit(learned: Fit, truth: Values, *, best: ArrayLike | None = None) -> Picture:
    """An approximation on a random walk, and its error as it learned. `best` is the best v̂ that
    its features allow."""
    episodes = [n for n, _ in learned.history]
    history = [truth.msve(v) ** 0.5 for _, v in learned.history]
    top = 0.5 if history[0] < 0.5 else 1
    floor = None if best is None else truth.msve(best) ** 0.5

    def draw(left: Axes, right: Axes) -> None:
        x = _exact_walk(left, truth)
        marks.curve(left, x, learned.v, color=BLUE, linewidth=2, label="learned")
        marks.curve(right, episodes, history, color=BLUE, linewidth=2)
        if floor is not None:
            marks.exact_line(
                right, [0, learned.planned], floor, "best for these features", color=BLUE
            )
        right.set(xlim=(0, learned.planned), ylim=(0, top), xlabel="episodes", ylabel="√MSVE")
        right.xaxis.set_major_formatter(marks.plain)
        right.set_xticks(np.linspace(0, learned.planned, 3))

    least = "" if floor is None else f"; these features allow {floor:.3f} at best"
    headline = [f"After {episodes[-1]:,} episodes, √MSVE = {history[-1]:.3f}{least}."]
    return Picture(
        draw,
        "The learned and the exact value of each state, and the error over time.",
        headline,
        (1.6, 1),
    )


def regressions(samples: pd.DataFrame, fits: Mapping[str, Floats], truth: Values) -> Picture:
    """Regressors' values for every state of a random walk, over the samples that they were fitted
    to."""

    def draw(ax: Axes) -> None:
        x = _exact_walk(ax, truth)
        some = samples.iloc[:: max(1, len(samples) // 1500)]
        ax.plot(some["state"] + 1, some["return"], "|", color=INK, alpha=0.25, label="returns")
        for index, (name, v) in enumerate(fits.items()):
            marks.curve(ax, x, v, linewidth=2, label=name, **style(index))

    scores = " · ".join(f"{name} {truth.msve(v) ** 0.5:.2f}" for name, v in fits.items())
    return Picture(
        draw, "Regressors fitted to returns, and the exact values.", [f"√MSVE: {scores}"], height=4
    )
