"""What sticking and hitting are worth, along one line of the strategy chart."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore.estimates import Curve
from rlcore.exact import Values
from rlcore.plots.blackjack import charts
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, ORANGE
from rlcore.plots.montecarlo import axes, results

SUMS = np.arange(12, 22)


def _q(name: str, given: results.Estimated, truth: Values) -> Curve:
    if (q := results.estimates(name, given, truth).q) is None:
        raise ValueError(f"{name} must hold action values, Q of the shape (200, 2), not V alone")
    return q


def action_values(estimates: results.Rivals, truth: Values) -> Picture:
    """Q of sticking and of hitting for each sum, without a usable ace, when the dealer shows 10.
    There is a panel for each of `estimates`: results of `mc.predict` or `mc.learn`, or arrays Q."""
    game = charts.blackjack_of("truth", truth)
    found = {
        label: _q(name, given, truth)
        for label, name, given in results.named("estimates", estimates, most=3)
    }
    states = [game.state(int(total), 10) for total in SUMS]
    lines = {
        (label, a): Curve(q.mean[states, a], q.sem[states, a])
        for label, q in found.items()
        for a in range(2)
    }
    limits = axes.holding([-1, 1], *map(axes.reach, lines.values()))

    def draw(*panels: Axes) -> None:
        for ax, label in zip(panels, found, strict=True):
            for a, (colour, marker) in enumerate([(BLUE, "s"), (ORANGE, "o")]):
                q, exact = lines[label, a], truth.q[states, a]
                marks.exact_line(ax, SUMS, exact, color=colour)
                axes.bars(ax, SUMS, q, colour)
                ax.plot(SUMS, q.mean, marker, color=colour, ms=7, label=f"Q(s, {game.actions[a]})")
                for total, y in zip(SUMS[np.isnan(q.mean)], exact[np.isnan(q.mean)], strict=True):
                    ax.text(total, y, "?", color=colour, size=15, ha="center", weight="bold")
            marks.exact_line(ax, [], [], "exact")
            ax.set(title=label, xlabel="hard sum, against a 10", ylabel="action value")
            ax.set(ylim=limits, xticks=SUMS[:: 1 + (len(found) > 2)])
            marks.few_ticks(ax)

    def numbers() -> pd.DataFrame:
        tables = [
            pd.DataFrame(
                {"learner": label, "sum": SUMS, "action": game.actions[a]}
                | {"estimate": q.mean, "sem": q.sem, "exact": truth.q[states, a]}
            )
            for (label, a), q in lines.items()
        ]
        return pd.concat(tables, ignore_index=True)

    headline = []
    for label, q in found.items():
        # Not "pairs seen": a learner of one's own may keep its first guess where it saw nothing.
        errors = (q.mean - truth.q)[~np.isnan(q.mean)]
        score = f", root mean square error {np.sqrt(np.mean(errors**2)):.2g}" if errors.size else ""
        headline.append(f"{label}: values for {errors.size} of {q.mean.size} pairs{score}")
    description = "Estimated and exact action values; ? is unknown."
    return Picture(draw, description, headline, len(found), numbers=numbers)
