"""A task's map, with values as colours, a policy as arrows, and an episode as a path."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.montecarlo import Runs
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import GREEN, INK, ORANGE, RED, tint
from rlcore.plots.montecarlo import inputs
from rlcore.plots.words import counted, number
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.grid import GOAL, PIT, START, WALL, Layout, Place, layout_of
from rlcore.tasks.task import END, check_task, checked_policy

GROUND = {GOAL: tint(GREEN, 0.55), PIT: tint(RED, 0.55), WALL: "#555555"}
ENDS = {GOAL: "goal", PIT: "hole"}
UNKNOWN, PATH = "#dddddd", tint(ORANGE, 0.15)
SMALLEST_TYPE = 6.5  # points; numbers that would be smaller are left out
# The shape of an arrow. Quiver shrinks it in width too, once it is shorter than minshaft heads.
ARROW: dict[str, Any] = {"headwidth": 3.6, "headlength": 2.7, "headaxislength": 2.7, "color": INK}
ARROW |= {"minshaft": 6 / 2.7, "minlength": 0, "angles": "xy", "units": "x", "scale": 1}


def grid(
    task: Task,
    values: Any = None,
    policy: Any = None,
    episode: Episode | None = None,
    *,
    places: Any = None,
    terrain: Any = None,
    moves: Any = None,
) -> Picture:
    """The map of a `Grid`, FrozenLake or CliffWalking, or of a task of your own.

    `values` and `policy` are arrays, or results of `exact` or `mc`. Of a learner it draws the first
    run, and the greedy policy in the states that it has seen. An arrow's area is its probability.

    For your own task, `places` gives each state's (row, column), or None if it is off the map; a
    cell with several states shows their mean. `moves` gives each action's (rows down, columns
    right), unless they are called up, down, left and right. Each is a function or a dict. `terrain`
    is a map as for `Grid`, to mark walls, starts, goals and pits.
    """
    check_task(task)
    layout = layout_of(task, places, terrain, moves)
    v = None if values is None else _values(task, values)
    table = state_table(task, layout, v, None if policy is None else _policy(task, policy))
    headline, legs = f"The map holds {counted(len(table), 'state')}.", []
    if policy is not None:
        headline = "The area of an arrow is the probability that the policy takes that action."
    if v is not None and table["value"].count():
        low, high = _texts(_cells(table)["value"].agg(["min", "max"]))
        headline = f"The values are from {low} to {high}."
    if episode is not None:
        episode = inputs.checked_episode(task, episode)
        legs, total = _legs(layout, episode), sum(reward for *_, reward in episode)
        headline = f"The episode takes {counted(len(episode), 'step')} and earns {number(total)}."
        if legs and (end := {GOAL: "the goal", PIT: "a hole"}.get(layout.terrain[legs[-1][1]])):
            headline += f" It ends in {end}."
    rows, columns = layout.terrain.shape
    height = np.clip(rows * min(0.85, 8.4 / columns), 1.2, 5.2)

    def draw(ax: Axes) -> None:
        draw_map(ax, layout, table, (8.4, height))
        if legs:
            y, x = np.transpose([end for leg in legs for end in (*leg, (np.nan, np.nan))])
            ax.plot(x, y, color=PATH, lw=3.5, zorder=2, label="the episode", gid="path")
        if v is not None:
            ends = _cells(table)["value"].agg(["min", "max"])
            for text, colour in zip(_texts(ends), _colours(ends), strict=True):
                marks.key(ax, f"value {text}", color=colour, mec="#888888", markersize=11)

    description = f"A map of {rows} × {columns} cells"
    if any(isinstance(one, Runs) and one.runs > 1 for one in (values, policy)):
        description += ", for the first run"
    return Picture(draw, f"{description}.", headline, height=1.05 + height, data=table)


def _values(task: Task, given: Any) -> Floats:
    if isinstance(given, Values | Runs):
        inputs.check_task_of("values", given, task)
        given = given.v if isinstance(given, Values) else given.history.v[-1, 0]
    return inputs.array("values", given, (task.n_states,))


def _policy(task: Task, given: Any) -> Floats:
    if isinstance(given, Runs):
        # Where nothing was learned, the first policy would be taken for a learned one.
        learned = inputs.policies("policy", given, task)
        return np.where(learned.seen[:, None], learned.greedy[-1, 0], np.nan)
    if isinstance(given, Values):
        inputs.check_task_of("policy", given, task)
        return given.policy
    return checked_policy(task, given)


def state_table(
    task: Task, layout: Layout, v: Floats | None, policy: Floats | None
) -> pd.DataFrame:
    """A row for each state on the map."""
    # Gymnasium counts goals and pits as states, though no action is ever taken in them.
    states = [s for s, place in layout.places.items() if layout.terrain[place] not in (GOAL, PIT)]
    rows = [(task.states[s], *layout.places[s]) for s in states]
    table = pd.DataFrame(rows, columns=["state", "row", "column"])
    if v is not None:
        table["value"] = v[states]
    if policy is not None:
        if layout.moves is None:
            raise ValueError(
                "moves must give (rows down, columns right) for each of the actions "
                f"{_checks.brief(list(task.actions))}, to draw a policy"
            )
        table[[f"chance of {action}" for action in task.actions]] = policy[states]
    return table


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    """The mean over the states in each cell."""
    return table.drop(columns="state").groupby(["row", "column"], as_index=False).mean()


def _texts(values: Any) -> list[str]:
    form = "z.2f" if 0.1 <= values.abs().max() < 10 else "z.3g"
    return ["?" if np.isnan(value) else minus(format(value, form)) for value in values]


def _colours(values: Any) -> Floats:
    low, high = values.min(), values.max()
    share = (values - low) / (high - low) if high - low > 1e-9 * abs(high) else 0 * values + 0.5
    blues = colormaps["Blues"].with_extremes(bad=UNKNOWN)
    return np.asarray(blues(0.04 + 0.5 * share)[:, :3])  # Black text shows on all of these.


def draw_map(ax: Axes, layout: Layout, table: pd.DataFrame, inches: tuple[float, float]) -> None:
    """A table of states on its map, in a panel of that size."""
    ground, cells = layout.terrain, _cells(table)
    cell = 72 * min(inches[0] / ground.shape[1], inches[1] / ground.shape[0])  # points
    rows, columns = cells["row"], cells["column"]
    chances = cells.filter(like="chance of").fillna(0).to_numpy()
    colours, raised = np.ones((*ground.shape, 3)), False
    for kind, colour in GROUND.items():
        colours[ground == kind] = to_rgb(colour)
    if "value" in cells:
        colours[rows, columns], texts = _colours(cells["value"]), _texts(cells["value"])
        size = cell * min(0.25, 1.5 / max(map(len, texts)))
        if size >= SMALLEST_TYPE:
            raised = chances.size > 0  # Arrows go above the numbers.
            for x, y, text in zip(columns, rows + 0.35 * raised, texts, strict=True):
                ax.text(x, y, text, size=size, ha="center", va="center", gid="value")
    down, across = (np.arange(n + 1) - 0.5 for n in ground.shape)  # the edges of the cells
    width = min(0.4, cell / 30)
    ax.pcolormesh(across, down, colours, ec="#aaaaaa", lw=width, antialiased=True, zorder=0)
    for kind, marker, share, width in (GOAL, "*", 0.5, 0), (PIT, "x", 0.28, cell / 20):
        where = np.argwhere(ground == kind).T[::-1]
        ax.plot(*where, marker, color=INK, markersize=share * cell, mew=width, zorder=3, gid=kind)
        if where.size:
            marks.key(ax, ENDS[kind], marker=marker, markersize=11, mew=min(width, 1.8), color=INK)
    for row, column in np.argwhere(ground == START) - 0.32:
        ax.text(column, row, "S", size=0.27 * cell, ha="center", va="center", gid=START)
    if chances.size:
        centres = np.column_stack([columns, rows - 0.13 * raised])
        _draw_arrows(ax, centres, layout.moves, chances, 0.26 if raised else 0.38, cell)
    ax.grid(False)
    ax.spines[:].set_visible(True)
    every = math.ceil(25 / cell)  # A tick's label needs about 25 points.
    ax.set(xticks=across[:-1:every] + 0.5, yticks=down[:-1:every] + 0.5, aspect="equal")
    ax.set(xlim=(-0.5, across[-1]), ylim=(down[-1], -0.5))


def _draw_arrows(
    ax: Axes, centres: Floats, moves: Any, chances: Floats, length: float, cell: float
) -> None:
    """An arrow for each action with a direction, and a dot for those with none."""
    still = ~moves.any(axis=1)
    areas = chances[:, still].sum(axis=1) * (0.6 * length * cell) ** 2
    ax.scatter(centres[:, 0], centres[:, 1], areas, INK, linewidths=0, zorder=3, gid="dots")
    cells, actions = np.nonzero(chances * ~still)
    directions = moves[actions, ::-1] / np.hypot(*moves[actions].T)[:, None]
    tails = centres[cells] + 0.08 * directions  # so that a large arrow does not hide a small one
    vectors = directions * length * np.sqrt(chances[cells, actions])[:, None]
    ax.quiver(*tails.T, *vectors.T, width=length / 6, zorder=3, gid="arrows", **ARROW)


def _legs(layout: Layout, episode: Episode) -> list[tuple[Place, Place]]:
    """The cells from and to which the steps went, each pair once. A step is left out if it may have
    ended in either of two cells."""
    places, legs = layout.places, []
    afters = [state for state, *_ in episode[1:]] + [END]
    for (state, action, reward), after in zip(episode, afters, strict=False):
        # A goal or a pit need not be a state. Of several, the reward tells which it was.
        landings = layout.landings.get((state, action, after), {})
        reached = [place for place, pays in landings.items() if math.isclose(pays, reward)]
        if not reached:  # It is an ordinary step, or a wrapper has changed the rewards.
            reached = [places[after]] if after in places else list(landings)
        if state in places and len(reached) == 1:
            legs.append((places[state], reached[0]))
    return list(dict.fromkeys(legs))
