"""A task's map, with values as colours, a policy as arrows, and an episode as a path."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from rlcore import _checks
from rlcore.batch import Floats, sums
from rlcore.estimates import minus
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import GREEN, INK, ORANGE, RED, tint
from rlcore.plots.montecarlo.grid_marks import ENDS, STAYS, Arrows, Signs, mark_of
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.maps import FREE, GOAL, PIT, START, WALL, Place, layout_of
from rlcore.tasks.task import END, check_task, checked_policy

MAX_NUMBERED = 1000  # cells; no picture has room for more numbers
GROUND = {GOAL: tint(GREEN, 0.55), PIT: tint(RED, 0.55), WALL: "#555555"}
UNKNOWN = "#dddddd"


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
    """The map of a `Grid`, a `RiskyGrid`, FrozenLake or CliffWalking, or of a task of your own.

    `values` and `policy` are arrays, or results of `exact` or `mc`; of many runs, `run` is drawn.
    An arrow's area is its probability, and a hollow one is an action that ties with the best.

    For your own task, `places` (or `task.places`) gives each state's (row, column): a function of
    the state, a dict, or a list in the states' order, with None for a state that is off the map. A
    cell with several states shows their mean. `terrain` is a map as for `Grid`, to mark walls,
    goals and pits. `moves` is each action's (rows down, columns right); without it, arrows show
    where the next step leads, to the nearest of eight directions.
    """
    view = GridView(
        task, values, policy, episode, run=run, places=places, terrain=terrain, moves=moves
    )
    rows, columns = view.layout.terrain.shape
    height = 1.05 + min(max(rows * min(0.85, 8.4 / columns), 1.2), 5.2)
    return Picture(
        view.draw, view.description(), view.headline(), height=height, numbers=view.table
    )


class GridView:
    """What `grid` shows, from the same arguments, to `draw` on any axes.

    To add a policy's route: `view.draw_path(ax, view.route(policy), color=…, label=…)`.
    """

    def __init__(
        self,
        task: Task,
        values: Any = None,
        policy: Any = None,
        episode: Episode | None = None,
        *,
        run: int = 0,
        places: Any = None,
        terrain: Any = None,
        moves: Any = None,
    ) -> None:
        check_task(task)
        self.task, self.run = task, _checks.count("run", run, 10**9, low=0)
        self.runs = 1
        self.layout, self.corner = layout_of(task, places, terrain, moves)
        ground = self.layout.terrain
        # Gymnasium counts goals and pits as states, though nobody ever acts in them.
        self.states = np.flatnonzero(self.layout.places[:, 0] >= 0)
        kinds = ground[tuple(self.layout.places[self.states].T)]
        self.states = self.states[np.isin(kinds, [FREE, START])]
        self.cells = np.ravel_multi_index(tuple(self.layout.places[self.states].T), ground.shape)
        self.crowd = sums(self.cells, None, ground.size)

        self.v = None if values is None else self._values(values)
        self.policy = None if policy is None else self._policy(policy)
        self.episode = None if episode is None else _checked_episode(task, episode)
        self.v_of_cells = np.full(ground.size, np.nan) if self.v is None else self._means(self.v)
        self.arrows: Floats = np.zeros((ground.size, ENDS + 1))
        self.ties: Any = np.zeros(self.arrows.shape, dtype=bool)
        if self.policy is not None:
            self.arrows = self._marks(self.policy)
            self.ties = (self._marks(self._tied(policy, self.policy)) > 0) & (self.arrows == 0)
        if self.run >= self.runs:
            raise ValueError(f"run must be 0 when nothing holds several runs, not {run}")

    def _of_run(self, name: str, data: Any, shape: tuple[int, ...]) -> Floats:
        try:
            array = np.array(data, dtype=float)
        except (TypeError, ValueError):
            raise TypeError(
                f"{name} must be an array of numbers, or a result of exact or mc, not "
                f"{_checks.brief(data)}"
            ) from None
        if array.shape[1:] == shape and len(array):
            self.runs = len(array)
            return np.asarray(array[_checks.count("run", self.run, len(array) - 1, low=0)])
        if array.shape != shape:
            raise ValueError(
                f"{name} must have the shape {shape} for this task, perhaps after an axis of runs, "
                f"not {array.shape}"
            )
        return array

    def _values(self, values: Any) -> Floats:
        if getattr(values, "v", None) is None and getattr(values, "q", None) is not None:
            q = self._of_run("values.q", values.q, self.task.allowed.shape)
            v = np.fmax.reduce(np.where(self.task.allowed, q, np.nan), axis=1)
        else:
            v = self._of_run("values", getattr(values, "v", values), (self.task.n_states,))
        if np.isinf(v).any():
            raise ValueError(f"values must be finite, or NaN if unknown, not {v[np.isinf(v)][0]}")
        return np.asarray(v)

    def _policy(self, policy: Any) -> Floats:
        if not hasattr(policy, "columns"):  # A table's labels count.
            offers = (getattr(policy, name, None) for name in ("greedy", "policy"))
            found = next((offer for offer in offers if offer is not None), policy)
            policy = self._of_run("policy", found, self.task.allowed.shape)
        return checked_policy(self.task, policy)

    def _tied(self, result: Any, policy: Floats) -> Floats:
        """If the policy is greedy for the result's q, the other actions that it could have had."""
        if hasattr(result, "columns") or getattr(result, "q", None) is None:
            return np.zeros(policy.shape)
        q = np.where(self.task.allowed, self._of_run("policy.q", result.q, policy.shape), np.nan)
        top = np.fmax.reduce(q, axis=1, keepdims=True)
        worse = q < top - 1e-12 * abs(top)
        greedy = not (worse & (policy > 0)).any()
        return np.asarray(greedy & ~worse & ~np.isnan(q) & (policy == 0), dtype=float)

    def _means(self, v: Floats) -> Floats:
        known, size = ~np.isnan(v[self.states]), len(self.crowd)
        counts = sums(self.cells[known], None, size)
        totals = sums(self.cells[known], v[self.states][known], size)
        return np.asarray(totals / np.where(counts > 0, counts, np.nan))

    def _marks(self, policy: Floats) -> Floats:
        """The probability of each of a cell's marks, as the mean over the states in it."""
        task, places, chance = self.task, self.layout.places, policy.ravel()
        if self.layout.moves is not None:
            state = np.repeat(np.arange(task.n_states), task.n_actions)
            mark = mark_of(np.broadcast_to(self.layout.moves, (*policy.shape, 2)).reshape(-1, 2))
        else:
            try:
                rules = task.model
            except ValueError:
                raise ValueError(
                    "moves must give each action's (rows down, columns right) to draw a policy, "
                    "since this task has no model that tells where its actions lead"
                ) from None
            steps = rules.pair < policy.size
            state, after = rules.pair[steps] // task.n_actions, rules.next[steps]
            chance = chance[rules.pair[steps]] * rules.probability[steps]
            gone = (after == END) | (places[after, 0] < 0)
            mark = np.where(gone, ENDS, mark_of(places[after] - places[state]))
        cell_of = np.full(task.n_states, len(self.crowd))  # one cell more, for those not shown
        cell_of[self.states] = self.cells
        totals = sums(
            cell_of[state] * (ENDS + 1) + mark, chance, (len(self.crowd) + 1) * (ENDS + 1)
        )
        return np.asarray(totals.reshape(-1, ENDS + 1)[:-1] / np.maximum(self.crowd, 1)[:, None])

    def draw(self, ax: Axes, legend: bool = True) -> None:
        """Without `legend`, the map adds nothing to the picture's legend."""
        self._draw_ground(ax)
        numbers = self._draw_numbers(ax)
        if self.policy is not None:
            centres = self._centres(np.arange(len(self.crowd)))
            for chances, hollow in (self.arrows, False), (0.6 * self.ties, True):
                ax.add_collection(Arrows(centres, chances, numbers, hollow), autolim=False)
        if self.episode is not None:
            self.draw_path(ax, self.episode, label="the episode" if legend else "")
        if legend:
            self._draw_keys(ax)

    def _centres(self, cells: Any) -> Floats:
        """(x, y) in the axes: the column, and the row."""
        rows, columns = np.divmod(cells, self.layout.terrain.shape[1])
        return np.column_stack([columns + self.corner[1], rows + self.corner[0]]).astype(float)

    def _span(self) -> tuple[float, float]:
        return np.fmin.reduce(self.v_of_cells), np.fmax.reduce(self.v_of_cells)

    def _colours(self, v: Any) -> Floats:
        low, high = self._span()
        alike = not high - low > 1e-9 * max(abs(low), abs(high))
        share = np.full(np.shape(v), 0.5) if alike else (np.asarray(v) - low) / (high - low)
        return np.asarray(colormaps["Blues"](0.04 + 0.5 * share))[..., :3]  # Ink shows on all.

    def _draw_ground(self, ax: Axes) -> None:
        (rows, columns), ground = self.layout.terrain.shape, self.layout.terrain.ravel()
        colours = np.ones((ground.size, 3))
        if self.v is not None:
            known = ~np.isnan(self.v_of_cells)
            colours[self.crowd > 0] = to_rgb(UNKNOWN)
            colours[known] = self._colours(self.v_of_cells[known])
        for kind, colour in GROUND.items():
            colours[ground == kind] = to_rgb(colour)
        top, left = self.corner[0] - 0.5, self.corner[1] - 0.5
        right, bottom = left + columns, top + rows
        x, y = left + np.arange(columns + 1), top + np.arange(rows + 1)
        ax.pcolormesh(x, y, colours.reshape(rows, columns, 3), zorder=0)
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        ax.grid(False)
        if max(rows, columns) > 60:
            x, y = x[[0, -1]], y[[0, -1]]
        lines: Any = [[(at, top), (at, bottom)] for at in x] + [
            [(left, at), (right, at)] for at in y
        ]
        ax.add_collection(LineCollection(lines, colors="#aaaaaa", lw=0.6, zorder=1), autolim=False)
        ax.spines[:].set_visible(True)
        for axis in ax.xaxis, ax.yaxis:  # as many ticks as the size of the type allows
            axis.set_major_locator(
                MaxNLocator("auto", steps=[1, 2, 5], integer=True, min_n_ticks=1)
            )
        if self.layout.row_names:
            ax.set_yticks(range(rows), self.layout.row_names)

        for kind, sign in (GOAL, "★"), (PIT, "✕"):
            where = self._centres(np.flatnonzero(ground == kind))
            ax.add_collection(Signs(ax, [sign] * len(where), where, 0.55, gid=kind), autolim=False)
        where = self._centres(np.flatnonzero(ground == START)) - 0.33
        ax.add_collection(Signs(ax, ["S"] * len(where), where, 0.27, gid=START), autolim=False)

    def _draw_numbers(self, ax: Axes) -> Signs | None:
        cells = np.flatnonzero(self.crowd)
        if self.v is None or len(cells) > MAX_NUMBERED:
            return None
        texts = self._texts(self.v_of_cells[cells])
        size = min(0.25, 1.5 / max(map(len, texts), default=1))
        alone = self.policy is None and self.episode is None
        where = self._centres(cells) + np.array([0, 0 if alone else 0.34])
        signs = Signs(ax, texts, where, size, least=6.5, gid="values")
        ax.add_collection(signs, autolim=False)
        return signs

    def _texts(self, values: Any) -> list[str]:
        """Numbers with the same decimals, and about three digits for the largest."""
        largest = np.nan_to_num(np.fmax.reduce(abs(self.v_of_cells)))
        known = self.v_of_cells[~np.isnan(self.v_of_cells)]
        if largest >= 1e5 or 0 < largest < 0.01:
            form = "z.2g"
        elif np.allclose(known, known.round(), rtol=0, atol=1e-9):
            form = "z.0f"
        else:
            form = f"z.{max(0, 2 - math.floor(math.log10(max(largest, 1)))) + (largest < 0.1)}f"
        return ["?" if np.isnan(v) else format(v, form).replace("-", "−") for v in values]

    def _draw_keys(self, ax: Axes) -> None:
        low, high = self._span()
        if not np.isnan(low):
            for text, value in dict(
                zip(self._texts([low, high]), (low, high), strict=True)
            ).items():
                marks.key(
                    ax, f"value {text}", color=self._colours(value), mec="#888888", markersize=11
                )
        if self._unknown():
            marks.key(ax, "unknown", color=UNKNOWN, mec="#888888", markersize=11)
        ground, arrows = self.layout.terrain, self.arrows + self.ties
        keys: list[tuple[Any, str, dict[str, Any]]] = [
            (ground == GOAL, "goal", {"marker": "*", "markersize": 14, "mew": 0}),
            (ground == PIT, "pit", {"marker": "x", "mew": 1.8}),
            (ground == WALL, "wall", {"color": GROUND[WALL], "markersize": 11}),
            (self.ties, "as good", {"marker": ">", "mfc": "white"}),
            (arrows[:, STAYS], "stays", {"marker": "o", "markersize": 7}),
            (arrows[:, ENDS], "ends", {"marker": "D", "mfc": "none", "mew": 1.8}),
        ]
        for found, label, style in keys:
            if found.any():
                marks.key(ax, label, **{"color": INK, **style})

    def _unknown(self) -> int:
        return 0 if self.v is None else int((np.isnan(self.v_of_cells) & (self.crowd > 0)).sum())

    def draw_path(self, ax: Axes, episode: Episode, **style: Any) -> None:
        """A line through an episode's cells, with a ring on the last. Where a slip leaves it open
        which goal or pit was reached, a dotted line goes to each."""
        legs, ends = self._legs(episode)
        style = {"color": tint(ORANGE, 0.15), "linewidth": 3.5, "zorder": 2, **style}
        sure = legs if len(ends) == 1 else legs[: len(legs) - len(ends)]
        ax.plot(*self._line(sure), **{"gid": "path", "solid_capstyle": "round", **style})
        plain = {"color": style["color"], "zorder": style["zorder"]}
        if doubtful := legs[len(sure) :]:
            ax.plot(*self._line(doubtful), gid="doubt", ls=":", lw=style["linewidth"], **plain)
        where = np.reshape(ends, (-1, 2))[:, ::-1] + self.corner[::-1]
        rings = PathCollection(
            [Path.circle(centre, 0.36) for centre in where], facecolors="none", lw=2, gid="last"
        )
        rings.set(edgecolor=style["color"], zorder=style["zorder"])
        ax.add_collection(rings, autolim=False)

    def _legs(self, episode: Episode) -> tuple[list[tuple[Place, Place]], list[Place]]:
        """Where each step went from and to, and the cells in which the episode may have ended. It
        is taken to be whole if its last step can end one."""
        places = [(row, column) for row, column in self.layout.places.tolist()]
        legs, reached = list[tuple[Place, Place]](), list[Place]()
        for t, (state, action, reward) in enumerate(episode):
            after = episode[t + 1][0] if t + 1 < len(episode) else END
            reached = [
                place
                for place, then, pays in self.layout.landings.get((state, action), ())
                if then == after and (pays is None or math.isclose(pays, reward))
            ]
            # After a fall that starts it again, the path breaks off at the pit.
            reached = list(dict.fromkeys(reached)) or [places[state if after == END else after]]
            reached = [place for place in reached if place[0] >= 0] or [places[state]]
            if places[state][0] >= 0:
                legs += [(places[state], place) for place in reached]
        return legs, [place for place in reached if place[0] >= 0]

    def _line(self, legs: list[tuple[Place, Place]]) -> tuple[Floats, Floats]:
        points: list[tuple[float, float]] = []
        for here, there in dict.fromkeys(legs):  # However long the episode, each leg is drawn once.
            if not points or points[-1] != here:
                points += [(np.nan, np.nan), here]
            points.append(there)
        rows, columns = (np.reshape(points[1:], (-1, 2)) + self.corner).T
        return columns, rows

    def route(self, policy: Floats) -> Episode:
        """The likeliest action and outcome at every step from the likeliest start, until the end or
        a state comes again."""
        rules, m = self.task.model, self.task.n_actions

        def likeliest(pair: int) -> int:
            first, last = np.searchsorted(rules.pair, [pair, pair + 1])
            return int(first + rules.probability[first:last].argmax())

        steps: dict[int, tuple[int, int, float]] = {}
        state = int(rules.next[likeliest(self.task.allowed.size)])
        while state != END and state not in steps:
            row = likeliest(state * m + (action := int(policy[state].argmax())))
            steps[state], state = (state, action, float(rules.reward[row])), int(rules.next[row])
        return list(steps.values())

    def description(self) -> str:
        parts = {
            "values as colours": self.v,
            "the policy as arrows": self.policy,
            "an episode as a path": self.episode,
        }
        shown = "".join(f", {words}" for words, part in parts.items() if part is not None)
        return "A map of {} × {} cells{}.".format(*self.layout.terrain.shape, shown)

    def _name(self, place: Any) -> str:
        return f"row {place[0] + self.corner[0]}, column {place[1] + self.corner[1]}"

    def headline(self) -> list[str]:
        lines, ground = [], self.layout.terrain
        if self.runs > 1:
            lines.append(f"This is run {self.run} of {self.runs}, counting from 0.")
        if self.v is not None:
            low, high = self._texts(self._span())
            line = "No value is known" if low == "?" else f"Values run from {low} to {high}"
            if (starts := self.v_of_cells[ground.ravel() == START]).size == 1 and low != "?":
                line += f"; the start's cell has {self._texts(starts)[0]}".replace("?", "none")
            if self._unknown() and low != "?":
                line += f"; unknown in {self._unknown():,} of {(self.crowd > 0).sum():,} cells"
            lines.append(f"{line}.")
        if self.policy is not None:
            what = "that action" if self.layout.moves is not None else "a step that way"
            lines.append(f"An arrow's area is the chance of {what}.")
        if self.crowd.max() > 1 and (self.v is not None or self.policy is not None):
            lines.append(f"A cell shows the mean of up to {self.crowd.max():,.0f} states.")
        if self.episode is not None:
            steps, total = len(self.episode), sum(reward for *_, reward in self.episode)
            line = f"The episode takes {steps:,} step{'s' * (steps != 1)} and earns {total:z,.6g}"
            verbs = {GOAL: "ends in the goal at", PIT: "ends in the pit at"}
            ends = [
                f"{verbs.get(ground[place], 'takes its last step from')} {self._name(place)}"
                for place in self._legs(self.episode)[1]
            ]
            lines.append(minus(line + f"; it {' or '.join(ends)}" * bool(ends) + "."))
        return lines or [f"States on the map: {len(self.states):,}."]

    def table(self) -> pd.DataFrame:
        """A row for each state on the map."""
        rows, columns = (self.layout.places[self.states] + self.corner).T
        names = [self.task.states[state] for state in self.states.tolist()]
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


def _checked_episode(task: Task, episode: Any) -> Episode:
    try:
        steps = [(state, action, reward) for state, action, reward in episode]
    except (TypeError, ValueError):
        raise TypeError(
            "episode must be a list of (state's index, action's index, reward), as from "
            f"task.episode(policy), not {_checks.brief(episode)}"
        ) from None
    return [
        (
            _checks.count("a state's index in episode", state, task.n_states - 1, low=0),
            _checks.count("an action's index in episode", action, task.n_actions - 1, low=0),
            _checks.number("a reward in episode", reward),
        )
        for state, action, reward in steps
    ]
