"""Maps typed as text, and where on a map a task's states lie."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks
from rlcore.batch import Ints
from rlcore.tasks.task import Task

MAX_CELLS = 10_000  # in a typed map
MAX_AREA = 250_000  # cells in the rectangle round a task's places
FREE, START, GOAL, PIT, WALL = ".SGH#"
_LETTERS = {FREE: ".F", START: "S", GOAL: "GT", PIT: "HP", WALL: "#W"}
_MEANING = {
    typed: kind for kind, letters in _LETTERS.items() for typed in letters + letters.lower()
}
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

Place = tuple[int, int]  # row from the top, column from the left
Terrain = NDArray[np.str_]  # (rows, columns), of FREE, START, GOAL, PIT and WALL
Landing = tuple[Place, int, float | None]  # where, the next state, and the reward if it is known


@dataclass(frozen=True, eq=False)
class Layout:
    """All that a picture needs to know of a task's map. Our own tasks keep one as `places`."""

    terrain: Terrain
    places: Ints  # (states, 2); negative for a state that is not on the map
    moves: Ints | None = None  # (actions, 2) or (states, actions, 2): where each action aims
    # The goals and pits that a (state, action) may land on. An episode does not record them.
    landings: Mapping[tuple[int, int], Sequence[Landing]] = field(default_factory=dict)
    row_names: Sequence[str] = ()


def read_map(text: Any, name: str = "text") -> Terrain:
    """The cells of a map, given as one string or as a list of rows."""
    lines = text.splitlines() if isinstance(text, str) else text
    try:
        if isinstance(lines, Mapping | set):
            raise TypeError
        lines = ["".join(line).replace("\ufeff", "") for line in lines]
    except TypeError:
        raise TypeError(
            f'{name} must be a map, as a string or a list of rows such as ["S.#", "..G"], not '
            f"{_checks.brief(text)}"
        ) from None
    lines = [line.strip() for line in lines if line.strip()]
    rows = ["".join(line.split()) for line in lines]
    if not rows:
        raise ValueError(f"{name} must hold at least one row of a map, not {_checks.brief(text)}")
    _checks.at_most(f"the number of cells in {name}", sum(map(len, rows)), MAX_CELLS)

    spaces = 'Rows and columns count from 0. Spaces are ignored: a free cell is "."'
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for r, row in enumerate(rows):
        for c, letter in enumerate(row):
            if letter not in _MEANING:
                raise ValueError(
                    f"{name} has {letter!r} at row {r}, column {c} (counting from 0), but a cell "
                    "must be . or F (free), S (start), G or T (goal), H or P (pit), # or W (wall)"
                )
        if len(row) != width:
            raise ValueError(
                f"the rows of {name} must be equally long, but row {r}, {_checks.brief(lines[r])}, "
                f"ends at column {len(row) - 1} and another at column {width - 1}. {spaces}"
            )
    if len(set(map(len, lines))) == 1:  # Lined up like this, a space was meant to be a cell.
        for r, line in enumerate(lines):
            for c, (letter, top) in enumerate(zip(line, lines[0], strict=True)):
                if letter.isspace() != top.isspace():
                    raise ValueError(
                        f"{name} has a space in place of a cell at row "
                        f"{r if letter.isspace() else 0}, column {c}. {spaces}"
                    )
    return np.array([[_MEANING[letter] for letter in row] for row in rows])


def _pairs(name: str, given: Any, keys: Any, meaning: str) -> list[Place | None]:
    """Two whole numbers, or None, for each state or action: from a function, a dict or a list."""
    if callable(given):
        pairs = list(map(given, keys))
    elif isinstance(given, Mapping):
        if missing := [key for key in keys if key not in given]:
            raise ValueError(f"{name} must give {meaning}, but lacks {_checks.brief(missing[0])}")
        pairs = [given[key] for key in keys]
    elif (
        isinstance(given, list | tuple | np.ndarray)
        and np.iterable(given)
        and len(given) == len(keys)
    ):
        pairs = list(given)
    else:
        raise TypeError(
            f"{name} must give {meaning}, as a function, a dict or a list of {len(keys):,}, not "
            f"{_checks.brief(given)}"
        )

    def checked(key: Any, pair: Any) -> Place:
        try:
            first, second = (_checks.count(name, number, 10**6, -(10**6)) for number in pair)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name} must give {meaning} as two whole numbers within a million of 0, not "
                f"{_checks.brief(pair)} for {_checks.brief(key)}"
            ) from None
        return first, second

    return [None if p is None else checked(key, p) for key, p in zip(keys, pairs, strict=True)]


def layout_of(task: Task, places: Any, terrain: Any, moves: Any) -> tuple[Layout, Place]:
    """The layout, and the row and column of its top left cell."""
    places, corner = task.places if places is None else places, np.zeros(2, dtype=int)
    if places is None:
        raise ValueError(
            f"task must have a map, as a Grid has, but this is {task!r}. For a task of your own, "
            "give each state's (row, column), as in places=lambda state: state[:2]"
        )
    if isinstance(places, Layout):
        layout = places
    else:
        pairs = _pairs("places", places, task.states, "each state's (row, column)")
        shown = np.array([pair is not None for pair in pairs])
        if not shown.any():
            raise ValueError("places must put a state on the map, but gives None for all")
        spots = np.array([pair for pair in pairs if pair is not None])
        if terrain is None or spots.min() < 0:
            corner = spots.min(axis=0)
        shape = (spots.max(axis=0) - corner + 1).tolist()
        _checks.at_most("rows × columns of places", shape[0] * shape[1], MAX_AREA)
        layout = Layout(np.full(shape, WALL), np.full((task.n_states, 2), -1))
        layout.places[shown] = spots - corner
        layout.terrain[tuple(layout.places[shown].T)] = FREE
    if terrain is not None:
        layout = replace(layout, terrain=read_map(terrain, "terrain"), row_names=())
        for state, place in zip(task.states, layout.places, strict=True):
            spot = place + corner
            inside = ((spot >= 0) & (spot < layout.terrain.shape)).all()
            if place[0] >= 0 and (not inside or layout.terrain[tuple(spot)] == WALL):
                raise ValueError(
                    f"terrain must have a cell for every place, but the state {state!r} is "
                    f"{'in a wall' if inside else 'outside it'}, at row {spot[0]}, column {spot[1]}"
                )
    if moves is not None:
        aims = _pairs("moves", moves, task.actions, "each action's (rows down, columns right)")
        layout = replace(layout, moves=np.array([aim or (0, 0) for aim in aims]))
    return layout, (int(corner[0]), int(corner[1]))
