"""The way that a policy takes along the cliff of `RiskyGrid`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rlcore.batch import Floats
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.theme import BLUE, GREY, RED, tint
from rlcore.tasks import RiskyGrid

CLIFF, EDGE, SAFE = -1, 0, 1


def route(grid: RiskyGrid, policy: Floats) -> list[int]:
    """The lane in each column, by the policy's likeliest actions."""
    lanes = [EDGE]
    while lanes[-1] != CLIFF and len(lanes) <= grid.columns:
        state = grid.state((("edge", "safe")[lanes[-1]], len(lanes) - 1))
        lanes.append(min(SAFE, lanes[-1] + int(policy[state].argmax()) - 1))
    return lanes


def draw_routes(ax: Axes, grid: RiskyGrid, learned: Floats, best: Floats, colour: str) -> None:
    """The best policy's route is dashed, in the colour of the line that shows its value."""
    lanes = [[to_rgb(c)] for c in (tint(RED, 0.55), "#ffffff", tint(BLUE, 0.85))]
    marks.tiles(ax, lanes, (-0.5, grid.columns + 0.5, -1.5, 1.5))
    ax.plot(route(grid, learned), "-o", color=tint(GREY, 0.2), lw=7, ms=10, label="learned route")
    aim = route(grid, best)
    marks.exact_line(ax, np.arange(len(aim)), aim, color=colour, linewidth=2.2)
    ax.set_yticks([CLIFF, EDGE, SAFE], ["cliff\n−10", "edge\n0", "safe\n−1"])
    every = -(-grid.columns // 5)
    between = range(every, grid.columns - every + 1, every)
    ax.set_xticks([0, *between, grid.columns], ["start", *map(str, between), "end"])
    ax.set_xlabel("column")
