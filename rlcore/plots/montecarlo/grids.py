"""A task's map, with values as colours, a policy as arrows, and an episode as a path."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from rlcore import _checks
from rlcore.batch import Floats, sums
from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.montecarlo import Learned, Runs
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import GREEN, INK, ORANGE, RED, tint
from rlcore.plots.montecarlo.grid_marks import STAYS, Arrows, Signs, mark_of
from rlcore.plots.montecarlo.results import checked_episode, policies
from rlcore.plots.montecarlo.wording import counted
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.grid_layout import GOAL, PIT, START, WALL, Layout, Place, layout_of
from rlcore.tasks.task import END, check_task, checked_policy

MAX_NUMBERED = 1000  # cells; no picture has room for more numbers
GROUND = {GOAL: tint(GREEN, 0.55), PIT: tint(RED, 0.55), WALL: "#555555"}
UNKNOWN, PATH = "#dddddd", tint(ORANGE, 0.15)


def grid(
    task: Task,
    values: Any = None,
    policy: Any = None,
    episode: Episode | None = None,
    *,
    run: int = 0,
    places: Any = None,
    terrain: Any = None,
    moves: Any = None,
) -> Picture:
    """The map of a `Grid`, FrozenLake or CliffWalking, or of a task of your own.

    `values` and `policy` are arrays, or results of `exact` or `mc`. Of a Q it draws the best
    action's value; of a learner, the greedy policy in the states that it has seen; and of many
    runs, `run`. An arrow's area is its probability.

    For your own task, `places` gives each state's (row, column), or None if it is off the map; a
    cell with several states shows their mean. `moves` gives each action's (rows down, columns
    right), unless they are called up, down, left and right. Each is a function or a dict. `terrain`
    is a map as for `Grid`, to mark walls, starts, goals and pits.
    """
    check_task(task)
    runs = [one.runs for one in (values, policy) if isinstance(one, Runs)]
    run = _checks.count("run", run, min(runs, default=1) - 1, low=0)
    view = GridView(
        task,
        None if values is None else _values(task, values, run),
        None if policy is None else _policy(task, policy, run),
        None if episode is None else checked_episode(task, episode),
        layout_of(task, places, terrain, moves),
    )
    rows, columns = view.layout.terrain.shape
    parts = {
        "values as colours": values,
        "the policy as arrows": policy,
        "an episode's path": episode,
    }
    shown = "".join(f", {words}" for words, part in parts.items() if part is not None)
    which = [f"This is run {run} of {n}, counting from 0." for n in runs[:1] if n > 1]
    return Picture(
        view.draw,
        f"A map of {rows} × {columns} cells{shown}.",
        which + view.headline(),
        height=1.05 + min(max(rows * min(0.85, 8.4 / columns), 1.2), 5.2),
        numbers=view.table,
    )


def _values(task: Task, given: Any, run: int) -> Floats:
    if isinstance(given, Runs | Learned):
        given = given.v[run] if isinstance(given, Runs) else given.q
    try:
        v = np.array(getattr(given, "v", given), dtype=float)
    except (TypeError, ValueError):
        raise TypeError(
            f"values must be an array, or a result of exact or mc, not {_checks.brief(given)}"
        ) from None
    if v.shape == task.allowed.shape:  # v(s) = max q(s, a)
        v = np.fmax.reduce(np.where(task.allowed, v, np.nan), axis=1)
    if v.shape != (task.n_states,):
        raise ValueError(
            f"values must have the shape ({task.n_states},) of this task's V, or "
            f"{task.allowed.shape} of its Q, not {v.shape}"
        )
    if np.isinf(v).any():
        raise ValueError(f"values must be finite, or NaN if unknown, not {v[np.isinf(v)][0]}")
    return v


def _policy(task: Task, given: Any, run: int) -> Floats:
    if not isinstance(given, Runs | Learned):
        return checked_policy(task, given.policy if isinstance(given, Values) else given)
    # Where nothing was learned, the first policy would pass for a learned one.
    learned, run = policies("policy", given, task), run if isinstance(given, Runs) else 0
    return np.where(learned.seen[run][:, None], learned.greedy[-1, run], np.nan)


class GridView:
    """What `grid` shows, to `draw` on any axes. Its arguments have been checked."""

    def __init__(
        self,
        task: Task,
        v: Floats | None = None,
        policy: Floats | None = None,
        episode: Episode | None = None,
        layout: Layout | None = None,
    ) -> None:
        self.task, self.v, self.policy, self.episode = task, v, policy, episode
        self.layout = layout or layout_of(task, None, None, None)
        ground, places = self.layout.terrain, self.layout.places
        # Gymnasium counts goals and pits as states, though nobody ever acts in them.
        self.states = [state for state, place in places.items() if ground[place] not in (GOAL, PIT)]
        self.places = np.array([places[state] for state in self.states], dtype=int).reshape(-1, 2)
        self.cells, self.cell_of = np.unique(self.places, axis=0, return_inverse=True)
        self.cell_values = np.array([]) if v is None else self._cell_means(v)
        self.known = self.cell_values[~np.isnan(self.cell_values)]
        self.span = np.sort(self.known)[[0, -1]] if len(self.known) else self.known

        self.arrows = np.zeros((len(self.cells), STAYS + 1))  # the chance of each cell's marks
        if policy is not None:
            if self.layout.moves is None:
                raise ValueError(
                    "moves must give (rows down, columns right) for each of the actions "
                    f"{_checks.brief(list(task.actions))}, to draw a policy"
                )
            for mark, chances in zip(mark_of(self.layout.moves), policy.T, strict=True):
                self.arrows[:, mark] += np.nan_to_num(self._cell_means(chances))

    def _cell_means(self, of_states: Floats) -> Floats:
        """The mean over the states in each cell, leaving out what is NaN."""
        numbers, cell = of_states[self.states], self.cell_of.ravel()
        counts = sums(cell, (~np.isnan(numbers)).astype(float))
        return sums(cell, np.nan_to_num(numbers)) / np.where(counts > 0, counts, np.nan)

    def draw(self, ax: Axes, legend: bool = True) -> None:
        """Without `legend`, the map's keys are left out of the picture's legend."""
        self._draw_ground(ax)
        numbers, centres = None, self.cells[:, ::-1]
        if self.v is not None and len(centres) <= MAX_NUMBERED:
            texts = self._texts(self.cell_values)
            size = min(0.25, 1.5 / max(map(len, texts), default=1))
            lower = np.array([0, 0 if self.policy is None and self.episode is None else 0.34])
            numbers = Signs(ax, texts, centres + lower, size, least=6.5, gid="values")
        Arrows(ax, centres, self.arrows, numbers)
        if self.episode is not None:
            self._draw_path(ax, self.episode)
        if legend:
            self._draw_keys(ax)

    def _colours(self, v: Floats) -> Floats:
        low, high = self.span if len(self.known) else (0, 0)
        alike = high - low <= 1e-9 * max(abs(low), abs(high))
        share = np.full(len(v), 0.5) if alike else (v - low) / (high - low)
        blues = np.asarray(colormaps["Blues"](0.04 + 0.5 * share))[:, :3]  # Ink shows on all.
        return np.where(np.isnan(v)[:, None], to_rgb(UNKNOWN), blues)

    def _texts(self, values: Any) -> list[str]:
        """Numbers with the same decimals, and about three digits for the largest."""
        largest = abs(self.known).max(initial=0)
        if largest >= 1e5 or 0 < largest < 0.01:
            form = "z.2g"
        elif np.allclose(self.known, self.known.round(), rtol=0, atol=1e-9):
            form = "z.0f"
        else:
            form = f"z.{max(0, 2 - math.floor(math.log10(max(largest, 1)))) + (largest < 0.1)}f"
        return ["?" if np.isnan(v) else format(v, form).replace("-", "−") for v in values]

    def _draw_ground(self, ax: Axes) -> None:
        ground = self.layout.terrain
        (rows, columns), colours = ground.shape, np.ones((*ground.shape, 3))
        if self.v is not None:
            colours[tuple(self.cells.T)] = self._colours(self.cell_values)
        for kind, colour in GROUND.items():
            colours[ground == kind] = to_rgb(colour)
        x, y = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
        ax.pcolormesh(x, y, colours, zorder=0)
        lines: dict[str, Any] = {"colors": "#aaaaaa", "linewidth": 0.6, "zorder": 1}
        if max(rows, columns) <= 60:
            ax.vlines(x, y[0], y[-1], **lines)
            ax.hlines(y, x[0], x[-1], **lines)
        ax.set(xlim=(x[0], x[-1]), ylim=(y[-1], y[0]), aspect="equal")
        ax.grid(False)
        ax.spines[:].set_visible(True)
        for axis in ax.xaxis, ax.yaxis:  # as many ticks as the size of the type allows
            axis.set_major_locator(
                MaxNLocator("auto", steps=[1, 2, 5], integer=True, min_n_ticks=1)
            )
        signs = (GOAL, "★", 0.55, 0), (PIT, "✕", 0.55, 0), (START, "S", 0.27, -0.33)
        for kind, sign, size, shift in signs:
            where = np.argwhere(ground == kind)[:, ::-1] + shift
            Signs(ax, [sign] * len(where), where, size, gid=kind)

    def _draw_keys(self, ax: Axes) -> None:
        swatch: dict[str, Any] = {"mec": "#888888", "markersize": 11}
        shades = dict(zip(self._texts(self.span), self._colours(self.span), strict=True))
        for text, colour in shades.items():
            marks.key(ax, f"value {text}", color=colour, **swatch)
        ground = self.layout.terrain
        keys: list[tuple[Any, str, dict[str, Any]]] = [
            (np.isnan(self.cell_values), "unknown", {"color": UNKNOWN, **swatch}),
            (ground == GOAL, "goal", {"marker": "*", "markersize": 14, "mew": 0}),
            (ground == PIT, "pit", {"marker": "x", "mew": 1.8}),
            (ground == WALL, "wall", {"color": GROUND[WALL], **swatch}),
            (self.arrows[:, STAYS], "no direction", {"marker": "o", "markersize": 7}),
        ]
        for found, label, style in keys:
            if found.any():
                marks.key(ax, label, **{"color": INK, **style})

    def _legs(self, episode: Episode) -> tuple[list[tuple[Place, Place]], list[Place]]:
        """Where each step went from and to, and the cells in which the episode may have ended. It
        is taken to be whole if its last step can end one."""
        places, legs, reached = self.layout.places, list[tuple[Place, Place]](), list[Place]()
        for t, (state, action, reward) in enumerate(episode):
            if state not in places:
                continue
            after = episode[t + 1][0] if t + 1 < len(episode) else END
            landings = self.layout.landings.get((state, action, after), {})
            reached = [place for place, pays in landings.items() if math.isclose(pays, reward)]
            if after == END:  # A wrapper may have changed the rewards.
                reached = reached or list(landings)
            reached = reached or [places.get(after, places[state])]
            if len(reached) == 1:
                legs.append((places[state], reached[0]))
        return legs, reached

    def _draw_path(self, ax: Axes, episode: Episode) -> None:
        """A line through the cells, and a ring on each in which it may have ended."""
        legs, ends = self._legs(episode)
        points: list[tuple[float, float]] = []
        for here, there in dict.fromkeys(legs):  # However long the episode, each leg is drawn once.
            if not points or points[-1] != here:  # as after a fall that starts it again
                points += [(np.nan, np.nan), here]
            points.append(there)
        rows, columns = np.reshape(points[1:], (-1, 2)).T
        ax.plot(columns, rows, color=PATH, lw=3.5, zorder=2, label="the episode", gid="path")
        for row, column in ends:
            ax.add_artist(Circle((column, row), 0.36, fill=False, ec=PATH, lw=2, gid="last"))

    def headline(self) -> list[str]:
        lines, ground = [], self.layout.terrain
        if len(self.known):
            line = "Values run from {} to {}".format(*self._texts(self.span))
            starts = self.cell_values[ground[tuple(self.cells.T)] == START]
            if len(starts) == 1 and not np.isnan(starts[0]):
                line += f"; the start's cell has {self._texts(starts)[0]}"
            if unknown := len(self.cells) - len(self.known):
                line += f"; unknown in {unknown:,} of {len(self.cells):,} cells"
            lines.append(f"{line}.")
        elif self.v is not None:
            lines.append("No value is known.")
        if self.policy is not None:
            lines.append("An arrow's area is the chance of that action.")
        if lines and len(self.cells) < len(self.states):
            lines.append("A cell shows the mean of its states.")
        if self.episode is not None:
            total = sum(reward for *_, reward in self.episode)
            line = f"The episode takes {counted(len(self.episode), 'step')} and earns {total:z,.6g}"
            verbs = {GOAL: "ends in the goal at", PIT: "ends in the pit at"}
            ends = [
                f"{verbs.get(ground[row, column], 'takes its last step from')} row {row}, "
                f"column {column}"
                for row, column in self._legs(self.episode)[1]
            ]
            lines.append(minus(f"{line}; it {' or '.join(ends)}." if ends else f"{line}."))
        return lines or [f"States on the map: {len(self.states):,}."]

    def table(self) -> pd.DataFrame:
        """A row for each state on the map."""
        rows, columns = self.places.T
        names = [self.task.states[state] for state in self.states]
        table: dict[str, Any] = {"state": names, "row": rows, "column": columns}
        if self.v is not None:
            table["value"] = self.v[self.states]
        if self.policy is not None:
            for action, chances in zip(self.task.actions, self.policy.T, strict=True):
                table[f"chance of {action}"] = chances[self.states]
        if self.episode is not None:
            visited = np.array([state for state, *_ in self.episode], dtype=int)
            table["visits"] = np.bincount(visited, minlength=self.task.n_states)[self.states]
        return pd.DataFrame(table)
