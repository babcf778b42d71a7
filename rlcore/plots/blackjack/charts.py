"""Blackjack's states as two charts, with and without a usable ace: the player's sum against the
dealer's card."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from numpy.typing import ArrayLike

from rlcore import _checks, exact
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.montecarlo import Runs
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE, tint
from rlcore.plots.montecarlo import curves, inputs
from rlcore.plots.words import counted
from rlcore.tasks import Blackjack, Task

HALVES = {"usable ace": True, "no usable ace": False}
DEALER = ["A", *map(str, range(2, 11))]
UNKNOWN = "#e4e4e4"
ACTIONS = {
    "stick": ("S", tint(BLUE, 0.65)),
    "hit": ("H", tint(ORANGE, 0.65)),
    "undecided": ("?", UNKNOWN),
}


def game_of(values: exact.Values, name: str = "truth") -> Blackjack:
    task = inputs.task_of(values, name)
    if not isinstance(task, Blackjack):
        raise TypeError(f"{name} must be the exact values of Blackjack, not of {task}")
    return task


def state_name(state: tuple[int, int, bool]) -> str:
    total, dealer, usable_ace = state
    return f"{'soft' if usable_ace else 'hard'} {total} against {DEALER[dealer - 1]}"


def state_table(game: Task, **columns: Any) -> pd.DataFrame:
    """A row for each state."""
    return pd.DataFrame(game.states, columns=["sum", "dealer", "usable ace"]).assign(**columns)


def half(table: pd.DataFrame, column: str, usable_ace: bool) -> Any:
    """A column of such a table, as an array [sum − 12, dealer's card − 1]."""
    return table[column].to_numpy()[table["usable ace"].to_numpy() == usable_ace].reshape(10, 10)


@cache
def letter(text: str) -> Path:
    """A letter as a marker, since a hundred markers are far quicker than a hundred texts."""
    path = TextPath((0, 0), text)
    return Path(path.vertices - path.get_extents().get_points().mean(axis=0), path.codes)


def mark(ax: Axes, cells: ArrayLike, marker: Any, **look: Any) -> None:
    """Mark the cells that are True."""
    rows, columns = np.asarray(cells).nonzero()
    look = {"color": INK, "markersize": 7, "mew": 0, **look}
    ax.plot(columns + 1, rows + 12, linestyle="none", marker=marker, **look)


def chart(ax: Axes, colours: ArrayLike, cards: Sequence[int] = range(1, 11)) -> None:
    """Coloured cells, with a tick for each of the dealer's `cards`."""
    marks.tiles(ax, colours, (0.5, 10.5, 11.5, 21.5))
    ax.set_xticks(cards, [DEALER[card - 1] for card in cards], fontsize=9.5)
    ax.set(yticks=[12, 15, 18, 21], xlabel="dealer shows" if cards else "")


def policy_table(policy: Floats, best: exact.Values, seen: ArrayLike = True) -> pd.DataFrame:
    """The likelier action in each state. It is undecided in a tie, or in a state never seen."""
    decided, action = np.logical_and(seen, policy[:, 0] != policy[:, 1]), policy.argmax(axis=1)
    worse = best.q[np.arange(len(action)), action] < best.v - 1e-12
    names = np.where(decided, np.array(best.task.actions)[action], "undecided")
    columns = {"action": names, "chance of hitting": policy[:, 1], "not optimal": decided & worse}
    return state_table(best.task, **columns)


def mistakes(table: pd.DataFrame) -> str:
    wrong = table["not optimal"].sum()
    text = f"{counted(wrong, 'cell is', 'cells are')} not optimal" if wrong else "no cell is wrong"
    undecided = (table["action"] == "undecided").sum()
    return (
        f"{text}; {counted(undecided, 'other is', 'others are')} undecided" if undecided else text
    )


def draw_policy(panels: Sequence[Axes], table: pd.DataFrame, prefix: str = "") -> None:
    """A strategy chart, with a box round each state that the table marks as not optimal."""
    box = {"mfc": "none", "mec": INK, "mew": 1.6}
    for ax, (title, ace) in zip(panels, HALVES.items(), strict=True):
        actions, colours = half(table, "action", ace), np.zeros((10, 10, 3))
        for action, (sign, colour) in ACTIONS.items():
            colours[actions == action] = to_rgb(colour)
            mark(ax, actions == action, letter(sign), gid=sign)
            if action in actions:
                marks.key(ax, f"{sign} {action}", color=colour)
        if "not optimal" in table:
            mark(ax, half(table, "not optimal", ace), "s", markersize=13, gid="wrong", **box)
        chart(ax, colours)
        ax.set(title=prefix + title, ylabel="player's sum" if ace else "")
    if "not optimal" in table:
        marks.key(panels[0], "not optimal", **box)


def _hands(result: Runs) -> str:
    return counted(result.runs * result.history.episodes[-1], "hand")


def strategy(values: exact.Values | inputs.Estimated, estimate: Runs | None = None) -> Picture:
    """A policy as a strategy chart, with its exact value.

    `values` is the policy's exact values, the policy itself, an array Q, or a result of control, of
    which the first run's greedy policy is drawn. `estimate`, from `mc.predict`, adds the simulated
    value, and leaves the reader to find the cells that are not optimal.
    """
    subject = "The first run's policy" if getattr(values, "runs", 1) > 1 else "This policy"
    if not isinstance(values, exact.Values):
        game = values.task if isinstance(values, Runs) else Blackjack()
        policy = inputs.policies("values", values, game).greedy[-1, 0]
        values = exact.evaluate(game, policy, discount=getattr(values, "discount", 1))
    best = exact.solve(game_of(values, "values"), discount=values.discount)
    table = policy_table(values.policy, best).assign(**{"exact value": values.v})
    value, optimal = values.start_value, best.start_value
    headline = minus(f"{subject} is worth {value:.4f} per hand, and {mistakes(table)}.")
    deals = {"this policy": f"{value:.4f}", "the optimal policy": f"{optimal:.4f}"}
    if estimate is not None:
        _checks.instance("estimate", estimate, Runs, "a result of mc.predict")
        inputs.check_key_of("estimate", estimate, values)
        simulated = estimate.start_value
        deals[f"this policy, simulated with {_hands(estimate)}"] = str(simulated)
        table = table.drop(columns="not optimal")

    def draw(left: Axes, right: Axes, score: Axes | None = None) -> None:
        draw_policy((left, right), table)
        if score is not None:
            mean, sem = simulated.mean, simulated.sem
            curves.bars(score, [0], mean, sem, BLUE, cap=14)
            score.plot(0, mean, "o", color=BLUE, markersize=7, label="simulated")
            marks.exact_levels(score, [0], [value], "exact")
            score.plot([-0.6, 0.6], [optimal] * 2, ":", color=INK, label="optimal")
            marks.named_axis(score, [""], "")
            curves.value_axis(score, [-0.11, value, optimal, mean, mean - 2 * sem, mean + 2 * sem])
            score.set_title("value of a deal")

    panels = (1, 1) if estimate is None else (1, 1, 0.45)
    summary = pd.Series(deals).map(minus).to_frame("value of a deal")
    description = "Where a policy sticks and hits."
    return Picture(draw, description, headline, panels, gap=0.65, summary=summary, data=table)


def visit_counts(estimate: Runs, truth: exact.Values) -> Picture:
    """How many returns each state's estimate rests on, in a result such as that of `mc.predict`."""
    game = game_of(truth)
    _checks.instance("estimate", estimate, Runs, "a result of mc.predict")
    inputs.check_task_of("estimate", estimate, game)
    if estimate.state_visits is None:
        raise ValueError("estimate must count its visits, as a result of mc.predict does")
    table = state_table(game, visits=estimate.state_visits)

    def draw(*panels: Axes) -> None:
        most = max(1, table["visits"].max())
        for ax, (title, ace) in zip(panels, HALVES.items(), strict=True):
            counts = half(table, "visits", ace)
            chart(ax, colormaps["Blues"](counts / most))
            for (row, column), count in np.ndenumerate(counts):
                text = marks.plain(float(f"{count:.2g}") if count >= 10_000 else count)
                ink = "white" if count > 0.6 * most else INK
                ax.text(column + 1, row + 12, text, color=ink, ha="center", va="center", size=9)
            ax.set(title=title, ylabel="player's sum", yticks=range(12, 22))

    soft, hard = (np.median(half(table, "visits", ace)) for ace in HALVES.values())
    headline = (
        f"In {_hands(estimate)}, the median number of visits to a state is {soft:,.0f} with a "
        f"usable ace, and {hard:,.0f} without one."
    )
    return Picture(draw, "The number of visits to each state.", headline, 2, height=4, data=table)
