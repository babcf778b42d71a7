"""Blackjack's states as two charts, with and without a usable ace: dealer's card by player's
sum."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from numpy.typing import ArrayLike

from rlcore import exact
from rlcore.batch import Floats
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE, tint
from rlcore.plots.montecarlo.results import check_truth
from rlcore.tasks import Blackjack

HALVES = {"usable ace": 1, "no usable ace": 0}
DEALER = ["A", *map(str, range(2, 11))]
UNKNOWN = "#e4e4e4"
STICK, HIT, EITHER = range(3)


def blackjack_of(name: str, values: exact.Values) -> Blackjack:
    check_truth(values, name)
    if not isinstance(values.task, Blackjack):
        raise TypeError(f"{name} must be the exact values of Blackjack, not of {values.task}")
    return values.task


def state_table(game: Blackjack, columns: dict[str, Any]) -> pd.DataFrame:
    """A row for each state."""
    return pd.DataFrame(list(game.states), columns=["sum", "dealer", "usable ace"]).assign(
        **columns
    )


@cache
def _letter(text: str) -> Path:
    """A letter as a marker: a hundred of those are far quicker than a hundred labels."""
    path = TextPath((0, 0), text)
    return Path(path.vertices - path.get_extents().get_points().mean(axis=0), path.codes)


def _stamp(ax: Axes, cells: ArrayLike, marker: Any, **look: Any) -> None:
    """Mark the cells that are True."""
    rows, columns = np.asarray(cells).nonzero()
    if len(rows):
        ax.plot(columns + 1, rows + 12, linestyle="none", marker=marker, **look)


def write(ax: Axes, cells: ArrayLike, letter: str) -> None:
    _stamp(ax, cells, _letter(letter), color=INK, markersize=7, markeredgewidth=0, gid=letter)


def chart(ax: Axes, colours: ArrayLike, *, labelled: bool = True) -> None:
    marks.tiles(ax, colours, (0.5, 10.5, 11.5, 21.5))
    ax.set_xticks([1, 4, 7, 10] * labelled, ["A", "4", "7", "10"] * labelled)
    ax.set_yticks([12, 15, 18, 21])
    ax.set_xlabel("dealer shows" * labelled)


def choices(policy: Floats, seen: ArrayLike = True) -> Any:
    """The likelier action in each state; EITHER if neither is, or if the state was never seen."""
    return np.where(np.logical_and(seen, policy[:, 0] != policy[:, 1]), policy.argmax(1), EITHER)


def mistakes(chosen: Any, best: exact.Values) -> Any:
    """The states in which the other action is better."""
    worth = np.column_stack([best.q, best.v])[np.arange(len(chosen)), chosen]
    return worth < best.v - 1e-12


def draw_choices(axes: tuple[Axes, Axes], game: Blackjack, chosen: Any, wrong: Any = None) -> None:
    """A strategy chart, with a box round each state that is `wrong`."""
    shades = np.array([to_rgb(c) for c in (tint(BLUE, 0.65), tint(ORANGE, 0.65), UNKNOWN)])
    box = {"mfc": "none", "mec": INK, "markeredgewidth": 1.6}
    for ax, (title, ace) in zip(axes, HALVES.items(), strict=True):
        half = game.grid(chosen)[ace]
        chart(ax, shades[half])
        ax.set_xticks(range(1, 11), DEALER, fontsize=9.5)
        ax.set(title=title, ylabel="player's sum" * ace)
        for choice, letter in (STICK, "S"), (HIT, "H"), (EITHER, "?"):
            write(ax, half == choice, letter)
        if wrong is not None:
            _stamp(ax, game.grid(wrong)[ace], "s", markersize=13, gid="wrong", **box)
    marks.key(axes[0], "S stick", color=shades[STICK])
    marks.key(axes[0], "H hit", color=shades[HIT])
    if (chosen == EITHER).any():
        marks.key(axes[0], "? undecided", color=UNKNOWN)
    if wrong is not None:
        marks.key(axes[0], "not optimal", **box)
