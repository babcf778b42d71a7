"""The estimated values of a few named states, against the exact ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import Curve, minus
from rlcore.exact import Values
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import style
from rlcore.plots.montecarlo import axes, results
from rlcore.plots.montecarlo.wording import misses, size

MAX_STATES = 20


def _points(ax: Axes, x: Floats, points: Curve, exact: Floats, index: int, label: str) -> None:
    look = style(index)
    axes.bars(ax, x, points, look["color"])
    ax.plot(x, points.mean, linestyle="none", markersize=7, label=label, **look)
    marks.exact_levels(ax, x, exact, "exact", half=0.2)
    for place in x[np.isnan(points.mean) & ~np.isnan(exact)]:
        ax.text(place, ax.get_ylim()[0], "?", ha="center", va="bottom", c=look["color"], size=14)


def values(estimate: results.Estimated, truth: Values) -> Picture:
    """V and Q with two standard errors, for a task with a few named states. `estimate` is a result
    of `mc.predict` or `mc.learn`, or an array V or Q. Of several runs, the mean is drawn."""
    task = results.check_truth(truth).task
    _checks.at_most("the number of states in truth, for this picture,", task.n_states, MAX_STATES)
    found = results.estimates("estimate", estimate, truth)
    pairs = ("V", found.v, truth.v), ("Q", found.q, truth.q)
    shown = {name: (points, exact) for name, points, exact in pairs if points is not None}
    room = 0.15 * (np.nanmax(truth.q) - np.nanmin(truth.q))
    reaches = (axes.reach(points) for points, _ in shown.values())
    limits = axes.holding(truth.q - room, truth.q + room, *reaches)

    def draw(*panels: Axes) -> None:
        x = np.arange(task.n_states, dtype=float)
        for ax, (name, (points, exact)) in zip(panels, shown.items(), strict=True):
            marks.named_axis(ax, [str(state).replace(" ", "\n") for state in task.states], " ")
            ax.set(ylim=limits, ylabel="state value" if name == "V" else "action value")
            marks.few_ticks(ax)
            if name == "V":
                _points(ax, x, points, exact, 0, "V(s)")
                continue
            for a, action in enumerate(task.actions):
                shift = 0.8 * ((a + 0.5) / task.n_actions - 0.5)
                q = Curve(points.mean[:, a], points.sem[:, a])
                _points(ax, x + shift, q, exact[:, a], a + 1, f"Q(s, {action})")

    def numbers() -> pd.DataFrame:
        rows = []
        for name, (points, exact) in shown.items():
            for at in map(tuple, np.argwhere(~np.isnan(exact))):
                pair = task.states[at[0]], task.actions[at[1]] if name == "Q" else None
                rows.append((name, *pair, points.mean[at], points.sem[at], exact[at]))
        return pd.DataFrame(rows, columns=["value", "state", "action", "estimate", "sem", "exact"])

    start = f"The start is worth exactly {truth.start_value:z.3f}."
    if found.start_value is not None:
        start = (
            f"After {size(found.episodes, found.runs)} the start is worth {found.start_value}; "
            f"exactly, {truth.start_value:z.3f}."
        )
    elif found.episodes:
        start = f"After {size(found.episodes, found.runs)}. {start}"
    off = " · ".join(f"{name}: {misses(p.mean, exact)}" for name, (p, exact) in shown.items())
    description = "Estimated and exact values of each state and action."
    return Picture(draw, description, [minus(start), off], len(shown), numbers=numbers)
