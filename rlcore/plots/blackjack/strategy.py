"""Blackjack's states as two charts, with and without a usable ace: dealer's card by player's
sum."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from numpy.typing import ArrayLike

from rlcore import _checks, exact
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.montecarlo import Prediction
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE, tint
from rlcore.tasks import Blackjack

HALVES = {"usable ace": 1, "no usable ace": 0}
DEALER = ["A", *map(str, range(2, 11))]
UNKNOWN = "#e4e4e4"


def blackjack_of(values: exact.Values) -> Blackjack:
    _checks.instance(
        "the exact values", values, exact.Values, "a result of exact.evaluate or solve"
    )
    if not isinstance(values.task, Blackjack):
        raise TypeError(f"the exact values must be those of Blackjack, not of {values.task}")
    return values.task


@cache
def _letter(text: str) -> Path:
    """A letter as a marker: a hundred of those are far quicker than a hundred labels."""
    path = TextPath((0, 0), text)
    return Path(path.vertices - path.get_extents().get_points().mean(axis=0), path.codes)


def stamp(ax: Axes, cells: ArrayLike, marker: Any, **look: Any) -> None:
    """Mark the cells that are True."""
    rows, columns = np.asarray(cells).nonzero()
    ax.plot(columns + 1, rows + 12, linestyle="none", marker=marker, **look)


def write(ax: Axes, cells: ArrayLike, letter: str) -> None:
    stamp(ax, cells, _letter(letter), color=INK, markersize=7, markeredgewidth=0)


def chart(ax: Axes, colours: ArrayLike, *, labelled: bool = True) -> None:
    marks.tiles(ax, colours, (0.5, 10.5, 11.5, 21.5))
    ax.set_xticks([1, 4, 7, 10] * labelled, ["A", "4", "7", "10"] * labelled)
    ax.set_yticks([12, 15, 18, 21])
    ax.set_xlabel("dealer shows" * labelled)


def draw_policy(
    axes: tuple[Axes, Axes], policy: Floats, best: exact.Values, seen: ArrayLike = True
) -> int:
    """A policy's likelier action in each state. Returns the number of cells that differ from
    best."""
    game = blackjack_of(best)
    known = game.grid(np.broadcast_to(seen, game.n_states))
    hits, should = game.grid(policy.argmax(axis=1)), game.grid(best.policy.argmax(axis=1))
    wrong = known & (hits != should)
    shades = np.array([to_rgb(c) for c in (tint(BLUE, 0.65), tint(ORANGE, 0.65), UNKNOWN)])
    for ax, (title, ace) in zip(axes, HALVES.items(), strict=True):
        chart(ax, shades[np.where(known[ace], hits[ace], 2)])
        ax.set_xticks(range(1, 11), DEALER, fontsize=9.5)
        ax.set(title=title, ylabel="player's sum" * ace)
        for letter, cells in zip("SH?", (hits == 0, hits == 1, ~known), strict=True):
            write(ax, (cells & (known | (letter == "?")))[ace], letter)
        stamp(ax, wrong[ace], "s", markersize=13, mfc="none", mec=INK, markeredgewidth=1.6)
    marks.key(axes[0], "S stick", color=shades[0])
    marks.key(axes[0], "H hit", color=shades[1])
    marks.key(axes[0], "not optimal", mfc="none", mec=INK, markeredgewidth=1.6)
    return int(wrong.sum())


def strategy(values: exact.Values, estimate: Prediction | None = None) -> Picture:
    """A policy as a strategy chart, with its exact value. `estimate` adds the simulated one, and
    leaves the reader to find the cells that are not optimal."""
    best = exact.solve(blackjack_of(values))
    wrong = np.count_nonzero(values.policy.argmax(axis=1) != best.policy.argmax(axis=1))

    def draw(left: Axes, right: Axes, score: Axes | None = None) -> None:
        draw_policy((left, right), values.policy, best if score is None else values)
        if score is not None and estimate is not None:
            left.lines[-1].remove()  # Nothing is marked, so the legend has nothing to explain.
            score.vlines(0, *marks.two_errors(estimate.start_value), BLUE, linewidth=3)
            score.plot(
                0, estimate.start_value.mean, "o", color=BLUE, markersize=7, label="simulated"
            )
            marks.exact_levels(score, [0], [values.start_value], "exact")
            score.plot([-0.6, 0.6], [best.start_value] * 2, ":", color=INK, label="optimal")
            low = (
                -0.12 if values.start_value > -0.11 else -marks.round_up(-1.1 * values.start_value)
            )
            marks.named_axis(score, [""], "")
            score.set(ylim=(low, -0.03), title="value of a deal")

    simulated = (
        ""
        if estimate is None
        else f" · simulated {estimate.start_value} ({estimate.episodes:,} hands)"
    )
    headline = f"exact value {values.start_value:.4f}{simulated} · optimal {best.start_value:.4f}"
    headline = minus(headline) + f" · {wrong} cells are not optimal"
    panels = (1, 1) if estimate is None else (1, 1, 0.45)
    return Picture(draw, "Where a policy sticks and hits.", [headline], panels, gap=0.65)


def visit_counts(estimate: Prediction, truth: exact.Values) -> Picture:
    """How many returns each state's estimate rests on."""
    counts = blackjack_of(truth).grid(estimate.visits)

    def draw(*axes: Axes) -> None:
        for ax, (title, ace) in zip(axes, HALVES.items(), strict=True):
            look: Any = {"annot": True, "fmt": "d", "annot_kws": {"size": 9}, "cbar": False}
            sns.heatmap(
                counts[ace, ::-1],
                vmin=0,
                vmax=counts.max(),
                cmap="Blues",
                xticklabels=DEALER,
                yticklabels=list(range(21, 11, -1)),
                ax=ax,
                **look,
            )
            ax.tick_params(axis="y", rotation=0)
            ax.set(title=title, xlabel="dealer shows", ylabel="player's sum")

    medians = " · ".join(f"{name} {np.median(counts[ace]):.0f}" for name, ace in HALVES.items())
    headline = [f"Median visits in {estimate.episodes:,} hands: {medians}"]
    return Picture(draw, "The number of visits to each state.", headline, 2, height=4)


def action_values(estimates: Mapping[str, Prediction], truth: exact.Values) -> Picture:
    """Q of sticking and of hitting for each sum, without a usable ace, when the dealer shows 10."""
    states = [blackjack_of(truth).state(total, 10) for total in range(12, 22)]

    def draw(*axes: Axes) -> None:
        for ax, (name, estimate) in zip(axes, estimates.items(), strict=True):
            for a, (colour, marker) in enumerate([(BLUE, "s"), (ORANGE, "o")]):
                x, q, sem = np.arange(12, 22), estimate.q[states, a], estimate.q_sem[states, a]
                marks.exact_line(ax, x, truth.q[states, a], color=colour)
                ax.vlines(x, q - 2 * sem, q + 2 * sem, colour)
                ax.plot(
                    x, q, marker, color=colour, markersize=7, label=f"Q(s, {truth.task.actions[a]})"
                )
                for total in x[np.isnan(q)]:
                    ax.text(
                        total,
                        truth.q[states[total - 12], a],
                        "?",
                        color=colour,
                        size=15,
                        ha="center",
                        weight="bold",
                    )
            marks.exact_line(ax, [], [], "exact")
            ax.set(title=name, xlabel="hard sum, against a 10", ylabel="action value")
            ax.set(ylim=(-1.1, 1.1), xticks=range(12, 22))

    headline = [
        f"{name}: {np.count_nonzero(e.q_visits)} of 400 pairs seen" for name, e in estimates.items()
    ]
    return Picture(
        draw, "Estimated and exact action values; ? is unknown.", headline, len(estimates)
    )
