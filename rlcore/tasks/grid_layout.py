"""Maps typed as text, and where on a map a task's states lie."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks
from rlcore.batch import Ints
from rlcore.tasks.task import Task

MAX_SIDE = 100  # rows of a map, and columns
FREE, START, GOAL, PIT, WALL = ".SGH#"
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

Place = tuple[int, int]  # row from the top, column from the left
Terrain = NDArray[np.str_]  # (rows, columns), of FREE, START, GOAL, PIT and WALL
# An episode does not record the goal or pit that a step lands on. So for a (state, action, next
# state), these are the ones that it can land on, each with the reward that tells it from others.
Landings = dict[tuple[int, int, int], dict[Place, float]]


@dataclass(frozen=True, eq=False)
class Layout:
    """All that a picture needs to know of a task's map. Our own tasks keep one as `places`."""

    terrain: Terrain
    places: Mapping[int, Place]  # of each state that is on the map, by its index
    moves: Ints | None  # (actions, 2): the rows down and the columns right that each aims at
    landings: Landings = field(default_factory=dict)


def read_map(text: Any, name: str = "text") -> Terrain:
    """The cells of a map, given as one string or as a list of rows."""
    try:
        lines = [
            "".join(line) for line in (text.splitlines() if isinstance(text, str) else text[:])
        ]
    except (TypeError, KeyError):
        raise TypeError(
            f'{name} must be a map, as a string or a list of rows such as ["S.#", "..G"], not '
            f"{_checks.brief(text)}"
        ) from None
    lines = [line.strip() for line in "\n".join(lines).replace("\ufeff", "").splitlines()]
    lines = [line for line in lines if line]
    rows = ["".join(line.split()) for line in lines]
    if not rows:
        raise ValueError(f"{name} must hold at least one row of a map, not {_checks.brief(text)}")
    _checks.at_most(f"the number of rows in {name}", len(rows), MAX_SIDE)
    _checks.at_most(f"the number of columns in {name}", max(map(len, rows)), MAX_SIDE)

    spaces = 'Rows count from 0. Spaces are ignored: a free cell is "."'
    for r, row in enumerate(rows):
        for c, letter in enumerate(row):
            if letter not in ".FSGH#fsgh":
                raise ValueError(
                    f"{name} has {letter!r} at row {r}, column {c} (counting from 0), but a cell "
                    "must be . or F (free), S (start), G (goal), H (a pit, or hole) or # (wall)"
                )
        if len(row) != len(rows[0]):
            raise ValueError(
                f"the rows of {name} must be equally long, but row 0 has {len(rows[0])} cells and "
                f"row {r}, {_checks.brief(lines[r])}, has {len(row)}. {spaces}"
            )
    gaps = {tuple(map(str.isspace, line)) for line in lines}
    if len(gaps) > 1 and len(set(map(len, gaps))) == 1:  # The rows line up, but not their spaces.
        raise ValueError(f"{name} has a space in place of a cell: {_checks.brief(lines)}. {spaces}")
    return np.array([list(row.upper().replace("F", FREE)) for row in rows])


def layout_of(task: Task, places: Any, terrain: Any, moves: Any) -> Layout:
    """The task's own layout, or one from the arguments of `plots.grid`."""
    if places is None:
        if not isinstance(task.places, Layout):
            raise ValueError(
                f"task must have a map, as a Grid has, but this is {task!r}. For another task, "
                "give each state's (row, column), as in places=lambda state: state[:2]"
            )
        if terrain is not None or moves is not None:
            raise ValueError("terrain and moves must come with places: this task has its own map")
        return task.places
    pairs = _pairs("places", places, task.states, "each state's (row, column)", 0)
    spots = {state: pair for state, pair in enumerate(pairs) if pair is not None}
    if not spots:
        raise ValueError("places must put a state on the map, but gives None for all")
    if terrain is None:
        cells = np.array(list(spots.values()))
        ground = np.full(cells.max(axis=0) + 1, WALL)
        ground[tuple(cells.T)] = FREE
    else:
        ground = read_map(terrain, "terrain")
    for state, (row, column) in spots.items():
        inside = row < ground.shape[0] and column < ground.shape[1]
        if not inside or ground[row, column] == WALL:
            raise ValueError(
                f"terrain must have a cell for every place, but the state {task.states[state]!r} "
                f"is {'in a wall' if inside else 'outside it'}, at row {row}, column {column}"
            )
    meaning = "each action's (rows down, columns right)"
    aims = _pairs("moves", MOVES if moves is None else moves, task.actions, meaning, 1 - MAX_SIDE)
    return Layout(ground, spots, None if None in aims else np.array(aims))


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
