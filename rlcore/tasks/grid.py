"""A gridworld from a map."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from rlcore import _checks
from rlcore.tasks.grid_layout import (
    FREE,
    GOAL,
    MOVES,
    PIT,
    START,
    WALL,
    Landings,
    Layout,
    Place,
    Terrain,
    read_map,
)
from rlcore.tasks.tabular import Outcome, TabularTask
from rlcore.tasks.task import END


class Grid(TabularTask):
    """A task from a map: `.` is free, `#` a wall, `S` a start, `G` a goal and `H` a pit (a hole).

        Grid('''S . . #
                . H . G''', slip=0.1)

    States are (row, column), from (0, 0) at the top left. The actions are up, down, left and right;
    one that meets a wall or the edge stays put. With the chance `slip` a move goes sideways
    instead, to either side alike. Every move pays `step_reward`. One that reaches a goal or a pit
    ends the episode, and pays that one's reward as well. With no `S`, any free cell is a start.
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
        self.slip = _checks.number("slip", slip, 0, 1)
        self.step_reward = _checks.number("step_reward", step_reward)
        self.goal_reward = _checks.number("goal_reward", goal_reward)
        self.pit_reward = _checks.number("pit_reward", pit_reward)
        free = _free_cells(terrain)
        kinds = {place: str(kind) for place, kind in np.ndenumerate(terrain)}
        prizes = {GOAL: self.goal_reward, PIT: self.pit_reward}
        landings: Landings = {}

        def outcomes(state: int, action: int, down: int, right: int) -> list[Outcome]:
            ways = (down, right), (right, down), (-right, -down)
            row, column = free[state]
            results: list[Outcome] = []
            for way, odds in zip(ways, (1 - self.slip, self.slip / 2, self.slip / 2), strict=True):
                place = row + way[0], column + way[1]
                kind = kinds.get(place, WALL)
                if odds and kind in prizes:
                    reward = self.step_reward + prizes[kind]
                    results.append((odds, None, reward))
                    landings.setdefault((state, action, END), {})[place] = reward
                elif odds:
                    results.append((odds, free[state] if kind == WALL else place, self.step_reward))
            return results

        table = {
            place: {name: outcomes(s, a, *move) for a, (name, move) in enumerate(MOVES.items())}
            for s, place in enumerate(free)
        }
        starts = [place for place in free if kinds[place] == START] or free
        super().__init__(table, start=dict.fromkeys(starts, 1))
        moves = np.array(list(MOVES.values()))
        self.places = Layout(terrain, dict(enumerate(free)), moves, landings)


def _free_cells(terrain: Terrain) -> list[Place]:
    """The cells that can be stood on, once it is clear that an episode can end from each."""
    free, ends = np.isin(terrain, [FREE, START]), np.isin(terrain, [GOAL, PIT])
    if not (free.any() and ends.any()):
        raise ValueError(
            "text must have a cell to start on (S or .), and a goal (G) or a pit (H) to end "
            f"episodes, not {_checks.brief([''.join(row) for row in terrain])}"
        )
    sealed = free & ~ndimage.binary_propagation(ends, mask=terrain != WALL)
    if sealed.any():
        row, column = np.argwhere(sealed)[0]
        raise ValueError(
            f"in text, walls cut row {row}, column {column} (counting from 0) off from every goal "
            "and pit, so no episode could end from there: open a way, or fill it with #"
        )
    return [(row, column) for row, column in np.argwhere(free).tolist()]
