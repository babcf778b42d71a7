"""Learned policies, scored by the answer key."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rlcore import _checks, exact
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.montecarlo import Learned
from rlcore.plots.blackjack.strategy import draw_policy
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, FAMILIES, INK, RED, tint
from rlcore.tasks import Blackjack, RiskyGrid, Task


@dataclass
class _Score:
    """The exact value of the policies that a learner went through."""

    task: Task
    learned: Learned
    discount: float

    def __post_init__(self) -> None:
        _checks.instance(
            "learned", self.learned, Learned, "a result of on_policy or exploring_starts"
        )
        now = self.learned.history[-1]
        self.soft = now.epsilon > 0
        self.best = exact.solve(self.task, discount=self.discount)
        self.best_soft = exact.solve(self.task, epsilon=now.epsilon, discount=self.discount)
        self.first = max(0.5, self.learned.planned / 1000)
        shown = [s for s in self.learned.history[:-1] if s.episodes >= self.first / 2] + [now]
        self.episodes = [snapshot.episodes for snapshot in shown]
        values = [(self._value(s.greedy), self._value(s.policy) if self.soft else 0) for s in shown]
        self.greedy, self.followed = np.transpose(values)

    def _value(self, policy: Floats) -> float:
        return exact.evaluate(self.task, policy, discount=self.discount).start_value

    def draw(self, ax: Axes, limits: tuple[float, float] | None = None) -> None:
        ends = [self.first, self.learned.planned]
        look: dict[str, Any] = {"linewidth": 2, "color": FAMILIES["greedy"], "marker": "o"}
        marks.curve(ax, self.episodes, self.greedy, label="greedy policy", **look)
        marks.exact_line(ax, ends, self.best.start_value, "optimal")
        if self.soft:
            look |= {"color": BLUE, "marker": "s"}
            marks.curve(ax, self.episodes, self.followed, label="policy followed", **look)
            marks.exact_line(ax, ends, self.best_soft.start_value, "best ε-soft", color=BLUE)
        low = min(self.greedy.min(), self.followed.min() if self.soft else np.inf)
        marks.log_axis(ax, "x", *ends)
        ax.set(ylim=limits or marks.round_out(low, self.best.start_value))
        ax.set(xlabel="episodes (log scale)", title="exact value of the start")
        ax.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])

    def headline(self, more: str = "") -> list[str]:
        greedy, best = self.greedy[-1], self.best.start_value
        n = 2 if isinstance(self.task, RiskyGrid) else 4  # decimals
        lines = [
            f"After {self.episodes[-1]:,} episodes the greedy policy is worth "
            f"{greedy:z.{n}f}, {best - greedy:z.{n}f} below the optimal {best:z.{n}f}{more}."
        ]
        if self.soft:
            lines.append(
                f"The policy followed (ε = {self.learned.history[-1].epsilon:.2g}) is worth "
                f"{self.followed[-1]:z.{n}f}; the best such one, "
                f"{self.best_soft.start_value:z.{n}f}."
            )
        if self.learned.unfinished:
            lines.append(f"{self.learned.unfinished:,} unfinished episodes were dropped.")
        return list(map(minus, lines))


def _route(grid: RiskyGrid, policy: Floats) -> tuple[list[int], list[float]]:
    """The columns and lanes that a policy's likeliest actions pass through; the cliff is lane
    −1."""
    lanes = [0]
    while lanes[-1] >= 0 and len(lanes) <= grid.columns:
        state = grid.state((("edge", "safe")[lanes[-1]], len(lanes) - 1))
        lanes.append(min(1, lanes[-1] + int(policy[state].argmax()) - 1))
    return list(range(len(lanes))), list(map(float, lanes))


def _draw_grid(ax: Axes, grid: RiskyGrid, score: _Score) -> None:
    colours = [[to_rgb(c)] for c in (tint(RED, 0.55), "#ffffff", tint(BLUE, 0.85))]
    marks.tiles(ax, colours, (-0.5, grid.columns + 0.5, -1.5, 1.5))
    ax.plot(
        *_route(grid, score.learned.greedy), "-o", color=tint(FAMILIES["greedy"], 0.4), lw=7, ms=10
    )
    marks.exact_line(
        ax, *_route(grid, score.best_soft.policy), color=BLUE if score.soft else INK, linewidth=2.2
    )
    ax.set_yticks([-1, 0, 1], ["cliff\n−10", "edge\n0", "safe\n−1"])
    ax.set_xticks(range(grid.columns + 1), ["start", *map(str, range(1, grid.columns)), "end"])
    ax.set(title="the learned route, and the best ε-soft one", xlabel="column")


def control(task: Task, learned: Learned, *, discount: float = 1.0) -> Picture:
    """The exact value of the learner's policies over time; for blackjack and the risky grid, beside
    the greedy policy at the end."""
    score, description = (
        _Score(task, learned, discount),
        "The exact value of the policy as it learned",
    )
    if isinstance(task, Blackjack):
        seen = learned.visits.any(axis=1)
        wrong = seen & (learned.greedy.argmax(axis=1) != score.best.policy.argmax(axis=1))
        worst = min(score.greedy[-1], score.followed[-1], score.best_soft.start_value)

        def charts(left: Axes, right: Axes, curve: Axes) -> None:
            draw_policy((left, right), learned.greedy, score.best, seen)
            score.draw(curve, (-0.25 if worst > -0.2 else -0.5, -0.03))

        headline = score.headline(f"; {wrong.sum()} cells are wrong")
        return Picture(
            charts,
            f"{description}, and its strategy chart.",
            headline,
            (1, 1, 1.1),
            left=0.7,
            gap=0.65,
            height=3.7,
        )
    if isinstance(task, RiskyGrid):

        def lanes(left: Axes, right: Axes) -> None:
            _draw_grid(left, task, score)
            score.draw(right, (-9, 0.5))

        return Picture(lanes, f"{description}, and its route.", score.headline(), 2)
    return Picture(score.draw, f"{description}.", score.headline())
