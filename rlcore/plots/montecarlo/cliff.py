"""The walk beside a cliff: its map, a policy's route, and one run of on-policy control."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rlcore import _checks
from rlcore.batch import Floats, generator
from rlcore.estimates import minus
from rlcore.montecarlo import OnPolicy
from rlcore.montecarlo.batches import Batch
from rlcore.montecarlo.interface import Setting, TaskInfo
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREEN, GREY, INK, RED, tint
from rlcore.plots.words import update_rule
from rlcore.tasks import Episodes, RiskyGrid

CLIFF, EDGE, SAFE = -1, 0, 1  # the lanes; the actions 0, 1 and 2 change the lane by −1, 0 and +1
ARROWS, MOST_EPISODES = "↘→↗", 10_000


def route(grid: RiskyGrid, policy: Floats) -> list[int]:
    """The lane in each column, by the policy's likeliest actions."""
    lanes = [EDGE]
    while lanes[-1] != CLIFF and len(lanes) <= grid.columns:
        state = grid.state(("edge" if lanes[-1] == EDGE else "safe", len(lanes) - 1))
        lanes.append(min(SAFE, lanes[-1] + int(policy[state].argmax()) - 1))
    return lanes


def draw_map(ax: Axes, columns: int, learned: list[int], label: str, colour: str = BLUE) -> None:
    lanes = [[to_rgb(shade)] for shade in (tint(RED, 0.55), "white", tint(GREEN, 0.8))]
    marks.tiles(ax, lanes, (-0.5, columns + 0.5, -1.5, 1.5))
    ax.plot(learned, color=tint(colour, 0.55), lw=11, solid_capstyle="butt", label=label)
    ax.set_yticks([CLIFF, EDGE, SAFE], ["cliff\n−10", "edge\n0", "safe\n−1"])
    marks.named_axis(ax, ["start", *range(1, columns), "end"], "column", most=7)
    ax.set_xlim(-0.5, columns + 0.5)


def cliff(
    grid: RiskyGrid, *, episode: int | None = None, epsilon: float = 0.3, seed: int = 0
) -> Picture:
    """The map of the task. With `episode`, that episode of one run of `mc.OnPolicy(epsilon)`: the
    path, each return and update, and Q afterwards. One seed gives one run."""
    _checks.instance("grid", grid, RiskyGrid, "a RiskyGrid")
    _checks.at_most("the grid's columns", grid.columns, 6)
    if episode is None:
        return _task(grid)
    episode = _checks.count("episode", episode, MOST_EPISODES, low=1)
    learner, rng = OnPolicy(epsilon), generator(seed)
    learner.start(Setting(TaskInfo(grid, 1.0), runs=1, episodes=episode, batch=1, rng=rng))
    for _ in range(episode):
        old_q, old_route = learner.Q.copy(), route(grid, learner.greedy)
        played = Episodes.of(grid, [grid.episode(learner.policy, rng)], np.zeros(1))
        learner.update(Batch(played, runs=1, forced=False))
    pairs, learned = (played.states, played.actions), route(grid, learner.greedy)
    steps = played.table().assign(old=old_q[pairs], N=learner.N_sa[pairs], new=learner.Q[pairs])
    taken = np.zeros_like(old_q)
    taken[pairs] = 1
    path, lines = route(grid, taken), [_update(step) for step in steps.to_dict("records")]

    def draw(ax: Axes) -> None:
        draw_map(ax, grid.columns, learned, "greedy route after the updates")
        ax.plot(path, color=INK, lw=2.5, label="path in this episode")
        ax.plot(len(path) - 1, path[-1], "X" if path[-1] == CLIFF else "o", color=INK, ms=16)
        places: Any = grid.states
        for state, (lane, column) in enumerate(places):
            if (lane, column) != ("safe", 0):  # No episode reaches that state.
                _draw_values(ax, column, EDGE if lane == "edge" else SAFE, learner.Q[state])
        for row, (cause, update) in enumerate(reversed(lines)):
            for x, text in (-0.45, cause), (0.5 * grid.columns, update):
                ax.text(x, -1.8 - 0.33 * row, text, va="center", size=12)
        ax.set(ylim=(-1.65 - 0.33 * grid.columns, 1.5), xlabel="")
        ax.xaxis.tick_top()
        ax.spines[:].set_visible(False)

    outcome = "fell" if path[-1] == CLIFF else "reached the end"
    change = "stayed the same" if learned == old_route else "changed"
    headline = (
        f"In episode {episode:,} the agent {outcome}, with a return of {steps['return'][0]:g}, "
        f"and its greedy route {change}."
    )
    words = [minus(headline), f"The update of its first step is {lines[0][1]}."]
    description = "One episode beside the cliff, and the update of Q for each of its steps."
    return Picture(draw, description, words, height=4.4, data=steps)


def _update(step: Any) -> tuple[str, str]:
    """What happened at a step, and the rule with its numbers."""
    (lane, column), G, old = step["state"], step["return"], step["old"]
    cause = f"{lane}, column {column}, {step['action']}:  R = {step['reward']:g},  G = {G:g}"
    return minus(cause), update_rule("Q", old, f"1/{step['N']:.0f}", f"{G:g}", step["new"])


def _draw_values(ax: Axes, column: int, lane: int, q: Floats) -> None:
    """A box with a line for each action. The highest estimates are in bold type."""
    ax.bar(column, 0.88, 0.58, lane - 0.44, color="white", edgecolor=GREY, zorder=3)
    for action, value in enumerate(q):
        text, weight = f"{ARROWS[action]} {value:z.2f}", "bold" if value == q.max() else "normal"
        y = lane + 0.27 * (action - 1)
        ax.text(column, y, minus(text), size=11, weight=weight, **marks.CENTRED)


def _task(grid: RiskyGrid) -> Picture:
    def draw(ax: Axes) -> None:
        draw_map(ax, grid.columns, [EDGE] * (grid.columns + 1), "optimal route")
        for lane, action in zip((CLIFF, EDGE, SAFE), grid.actions, strict=True):
            ax.annotate("", (1, lane), (0, EDGE), arrowprops={"color": INK, "width": 1.5})
            ax.text(1.08, lane + 0.25, str(action), size=14, weight="bold", va="center")
        ax.set_ylabel("lane and reward")

    headline = "Each action moves the agent one column to the right."
    return Picture(draw, "Two lanes beside a cliff.", headline, height=3, left=1.1)
