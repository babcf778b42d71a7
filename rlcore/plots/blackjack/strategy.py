"""A blackjack policy as a strategy chart, with its exact value."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import exact
from rlcore.estimates import Curve, Estimate, minus
from rlcore.montecarlo import Runs
from rlcore.plots.blackjack import charts
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK
from rlcore.plots.montecarlo import axes, results
from rlcore.plots.montecarlo.wording import counted, size
from rlcore.tasks import Blackjack


def _draw_score(ax: Axes, simulated: Estimate, value: float, optimal: float) -> None:
    point = Curve(np.array([simulated.mean]), np.array([simulated.sem]))
    axes.bars(ax, [0], point, BLUE, cap=14)
    ax.plot(0, simulated.mean, "o", color=BLUE, markersize=7, label="simulated")
    marks.exact_levels(ax, [0], [value], "exact")
    ax.plot([-0.6, 0.6], [optimal] * 2, ":", color=INK, label="optimal")
    marks.named_axis(ax, [""], "")
    ax.set(ylim=axes.holding([-0.11, value, optimal], axes.reach(point)), title="value of a deal")
    marks.few_ticks(ax)


def strategy(
    values: exact.Values | results.Estimated, estimate: results.Estimated | None = None
) -> Picture:
    """A policy as a strategy chart, with its exact value.

    `values` is the policy's exact values, the policy itself, an array Q, or a result of control, of
    which the first run's greedy policy is drawn. `estimate` adds the value that a prediction found,
    and leaves the reader to find the cells that are not optimal.
    """
    which = ""
    if not isinstance(values, exact.Values):
        runs = values if isinstance(values, Runs) and isinstance(values.task, Blackjack) else None
        task, discount = (runs.task, runs.discount) if runs else (Blackjack(), 1.0)
        learned = results.policies("values", values, task)
        which = f"the first of {learned.runs:,} runs: " * (learned.runs > 1)
        values = exact.evaluate(task, learned.greedy[-1, 0], discount=discount)
    game = charts.blackjack_of("values", values)
    best, value = exact.solve(game, discount=values.discount), values.start_value
    chosen = charts.choices(values.policy)
    wrong = charts.mistakes(chosen, best)

    simulated, parts = None, [f"{which}exact value {value:.4f}"]
    if estimate is not None:
        found = results.estimates("estimate", estimate, values)
        if (simulated := found.start_value) is None:
            raise ValueError(
                "estimate must hold the value of a deal, as a result of mc.predict does, or of "
                "mc.learn with a learner that predicts the policy that it follows"
            )
        parts.append(f"simulated {simulated} ({size(found.episodes, found.runs, 'hand')})")
    parts.append(f"optimal {best.start_value:.4f}")
    parts.append(f"{counted(wrong.sum(), 'cell is', 'cells are')} not optimal")
    if undecided := np.count_nonzero(chosen == charts.EITHER):
        parts.append(f"{undecided} undecided")

    def draw(left: Axes, right: Axes, score: Axes | None = None) -> None:
        charts.draw_choices((left, right), game, chosen, wrong if score is None else None)
        if score is not None and simulated is not None:
            _draw_score(score, simulated, value, best.start_value)

    def numbers() -> pd.DataFrame:
        columns = {"action": np.array([*game.actions, "undecided"])[chosen]}
        columns |= {"chance of hitting": values.policy[:, charts.HIT], "exact value": values.v}
        return charts.state_table(game, columns | ({} if simulated else {"not optimal": wrong}))

    panels, headline = (1, 1, 0.45) if simulated else (1, 1), [minus(" · ".join(parts))]
    description = "Where a policy sticks and hits."
    return Picture(draw, description, headline, panels, gap=0.65, numbers=numbers)
