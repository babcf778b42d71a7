"""Gridworlds from maps that are typed as text, and the places of a task's states on a map."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from rlcore import _checks
from rlcore.batch import Ints
from rlcore.tasks.tabular import Outcome, TabularTask
from rlcore.tasks.task import END, Task

MAX_SIDE = 100  # rows of a map, and columns
FREE, START, GOAL, PIT, WALL = ".SGH#"
LETTERS = "the cells are . or F (free), S (start), G (goal), H (a pit, or hole) and # (wall)"
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

Place = tuple[int, int]  # row from the top, column from the left
Terrain = NDArray[np.str_]  # (rows, columns), of FREE, START, GOAL, PIT and WALL
# An episode does not record which goal or pit a step lands on. So for a (state, action, next
# state), this gives the places that are possible, each with its reward.
Landings = dict[tuple[int, int, int], dict[Place, float]]


@dataclass(frozen=True, eq=False)
class Layout:
    """All that a picture needs to know of a task's map. Our own tasks keep one as `places`."""

    terrain: Terrain
    places: Mapping[int, Place]  # of each state that is on the map, by its index
    moves: Ints | None  # (actions, 2): the rows down and the columns right of each action
    landings: Landings = field(default_factory=dict)


class Grid(TabularTask):
    """A task from a map: `.` is free, `#` a wall, `S` a start, `G` a goal and `H` a pit (a hole).

        Grid('''S . . #
                . H . G''', slip=0.1)

    States are (row, column), from (0, 0) at the top left. The actions are up, down, left and right.
    A move into a wall or off the map leaves the state as it is. With the probability `slip`, a move
    goes to one side or the other. Every move pays `step_reward`. A move to a goal or a pit ends the
    episode, and also pays `goal_reward` or `pit_reward`. With no `S`, any free cell is a start.
    """

    def __init__(
        self,
        text: str | Sequence[str],
        slip: float = 0.0,
        *,
        step_reward: float = -1.0,
        goal_reward: float = 0.0,
        pit_reward: float = -100.0,
    ) -> None:
        terrain = read_map(text)
        slip = _checks.number("slip", slip, 0, 1)
        step_reward = _checks.number("step_reward", step_reward)
        last_reward = {
            GOAL: step_reward + _checks.number("goal_reward", goal_reward),
            PIT: step_reward + _checks.number("pit_reward", pit_reward),
        }
        free, kinds = _free_cells(terrain), dict(np.ndenumerate(terrain))
        table = {place: {name: list[Outcome]() for name in MOVES} for place in free}
        landings: Landings = {}
        for (state, here), (action, name) in product(enumerate(free), enumerate(MOVES)):
            down, right = MOVES[name]
            ways = {(down, right): 1 - slip, (right, down): slip / 2, (-right, -down): slip / 2}
            for way, chance in ways.items():  # ahead, and to each side
                there = here[0] + way[0], here[1] + way[1]
                kind = kinds.get(there, WALL)
                if chance and kind not in last_reward:
                    table[here][name].append((chance, here if kind == WALL else there, step_reward))
                elif chance:
                    table[here][name].append((chance, None, last_reward[kind]))
                    landings.setdefault((state, action, END), {})[there] = last_reward[kind]
        starts = [place for place in free if kinds[place] == START] or free
        super().__init__(table, start=dict.fromkeys(starts, 1))
        moves = np.array(list(MOVES.values()))
        self.places = Layout(terrain, dict(enumerate(free)), moves, landings)


def read_map(text: Any, name: str = "text") -> Terrain:
    """The cells of a map, given as one string, a list of rows, or FrozenLake's array `desc`."""
    try:
        given = text.astype(str) if isinstance(text, np.ndarray) else text
        typed = given if isinstance(given, str) else "\n".join(map("".join, given[:]))
    except (TypeError, KeyError):
        raise TypeError(
            f'{name} must be a map, as a string or a list of rows such as ["S.#", "..G"], not '
            f"{_checks.brief(text)}"
        ) from None
    lines = [line.strip() for line in typed.lstrip("\ufeff").splitlines() if line.strip()]
    rows = ["".join(line.split()) for line in lines]
    _checks.count(f"the number of rows in {name}", len(rows), MAX_SIDE)
    _checks.count(f"the number of columns in {name}", max(map(len, rows)), MAX_SIDE)

    for r, row in enumerate(rows):
        if unknown := re.search("[^.#FSGHfsgh]", row):
            raise ValueError(
                f"{name} has {unknown[0]!r} at row {r}, column {unknown.start()} (counting from "
                f"0), but {LETTERS}"
            )
    # Spaces can separate cells. If they are uneven, or no cell is free, they may be meant as cells.
    gaps = {len(gap) for line in lines for gap in re.split(r"\S", line)[1:-1]}
    if len(gaps) > 1 or (" " in typed and not re.search("[.Ff]", typed)):
        raise ValueError(
            f"{name} seems to have a space in place of a cell: {_checks.brief(typed)}. Write "
            '"." for a free cell, and put the same number of spaces, or none, between all cells'
        )
    for r, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"the rows of {name} must be equally long, but row 0 has {len(rows[0])} cells and "
                f'row {r}, {_checks.brief(lines[r])}, has {len(row)}. A free cell is "."'
            )
    return np.array([list(row.upper().replace("F", FREE)) for row in rows])


def _free_cells(terrain: Terrain) -> list[Place]:
    """The cells that are states. A map is refused unless an episode can end from each of them."""
    free, ends = np.isin(terrain, [FREE, START]), np.isin(terrain, [GOAL, PIT])
    if not (free.any() and ends.any()):
        raise ValueError(f"text must have a cell to start on, and a goal or a pit: {LETTERS}")
    cut_off = free & ~scipy.ndimage.binary_propagation(ends, mask=terrain != WALL)
    if cut_off.any():
        row, column = np.argwhere(cut_off)[0]
        raise ValueError(
            f"in text, walls cut row {row}, column {column} (counting from 0) off from every goal "
            "and pit, so no episode could end from there: open a way, or fill it with #"
        )
    return [(row, column) for row, column in np.argwhere(free).tolist()]


def layout_of(task: Task, places: Any, terrain: Any, moves: Any) -> Layout:
    """The task's own layout, or one from the arguments of `plots.grid`."""
    if places is None:
        if isinstance(task.places, Layout) and terrain is None and moves is None:
            return task.places
        raise ValueError(
            "places must give each state's (row, column), as in places=lambda state: state[:2], "
            f"for a task with no map of its own, or to use terrain or moves. The task is {task!r}"
        )
    pairs = _pairs("places", places, task.states, "each state's (row, column)", 0)
    on_map = {state: pair for state, pair in enumerate(pairs) if pair is not None}
    if not on_map:
        raise ValueError("places must put a state on the map, but gives None for all")
    if terrain is None:
        cells = np.array(list(on_map.values()))
        ground = np.full(cells.max(axis=0) + 1, WALL)
        ground[tuple(cells.T)] = FREE
    else:
        ground = read_map(terrain, "terrain")
    kinds = dict(np.ndenumerate(ground))
    if lost := [place for place in on_map.values() if kinds.get(place, WALL) == WALL]:
        raise ValueError(f"the place {lost[0]} is in a wall of terrain, or outside it")
    meaning = "each action's (rows down, columns right)"
    moves = MOVES if moves is None else moves
    directions = _pairs("moves", moves, task.actions, meaning, 1 - MAX_SIDE)
    return Layout(ground, on_map, None if None in directions else np.array(directions))


def _pairs(name: str, given: Any, keys: Any, meaning: str, low: int) -> list[Place | None]:
    """Two whole numbers, or None, for each state or action: from a function or a dict."""
    find = given.get if isinstance(given, Mapping) else given
    if not callable(find):
        raise TypeError(
            f"{name} must give {meaning}, as a function or a dict, not {_checks.brief(given)}"
        )

    def checked(key: Any) -> Place | None:
        if (pair := find(key)) is None:
            return None
        try:
            first, second = (_checks.count(name, number, MAX_SIDE - 1, low) for number in pair)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name} must give {meaning} as two whole numbers from {low} to {MAX_SIDE - 1}, "
                f"not {_checks.brief(pair)} for {_checks.brief(key)}"
            ) from None
        return first, second

    return list(map(checked, keys))
