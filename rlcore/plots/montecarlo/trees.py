"""The tree of all that can happen in a small task."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREEN, INK
from rlcore.plots.montecarlo.inputs import checked_episode
from rlcore.plots.words import counted, number
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import END, check_task

MAX_NODES, MAX_STEPS = 2000, 10
STATE, ACTION, LEAF = "a state", "an action", "the end"
MARKERS = {STATE: "o", ACTION: ".", LEAF: "s"}


def _nodes(task: Task, episode: Episode) -> pd.DataFrame:
    """A row for each node. The root is first, and is its own parent."""
    check_task(task)
    episode = checked_episode(task, episode)
    _checks.count("the number of steps in episode", len(episode), MAX_STEPS)
    model, nodes = task.model, list[tuple[int, int, str, str, bool]]()

    def add(parent: int, depth: int, kind: str, name: str, happened: Any) -> int:
        if len(nodes) == MAX_NODES or depth > 2 * MAX_STEPS:
            raise ValueError(f"task must have at most {MAX_NODES} nodes and {MAX_STEPS} steps")
        nodes.append((parent, depth, kind, name, bool(happened)))
        return len(nodes) - 1

    def grow(parent: int, s: int, t: int, reward: str, happened: bool) -> None:
        """Add a state and all that can follow it."""
        if s == END:
            add(parent, 2 * t, LEAF, f"end{reward}", happened)
            return
        state = add(parent, 2 * t, STATE, f"{task.states[s]}{reward}", happened)
        after = episode[t + 1][0] if t + 1 < len(episode) else END
        for a in np.flatnonzero(task.allowed[s]).tolist():
            taken = happened and episode[t][1] == a
            action = add(state, 2 * t + 1, ACTION, str(task.actions[a]), taken)
            for row in np.flatnonzero(model.pair == s * task.n_actions + a):
                came = taken and (model.next[row], model.reward[row]) == (after, episode[t][2])
                grow(action, model.next[row], t + 1, f", reward {number(model.reward[row])}", came)

    grow(0, episode[0][0], 0, "", True)
    table = pd.DataFrame(nodes, columns=["parent", "depth", "kind", "name", "in the episode"])
    leaves = table["kind"] == LEAF
    if not table["in the episode"][leaves].any():
        raise ValueError(
            f"episode must be a whole one that can happen in task, not {_checks.brief(episode)}"
        )
    # The leaves stand side by side, and each other node is above the middle of its children.
    table["x"] = leaves.cumsum() - 1.0
    for depth in range(table["depth"].max(), 0, -1):
        table.update(table[table["depth"] == depth].groupby("parent")[["x"]].mean())
    return table.rename_axis("node")


def _draw(ax: Axes, nodes: pd.DataFrame, chosen: Any, colour: str) -> None:
    """The whole tree in grey, and the chosen nodes in colour."""
    points = np.column_stack([nodes["x"], -nodes["depth"]])
    edges = np.stack([points[nodes["parent"]], points, np.full(points.shape, np.nan)], axis=1)
    for rows, ink, width, size in (True, "#bbbbbb", 0.8, 4), (chosen, colour, 2.5, 8):
        ax.plot(*edges[rows & (nodes["depth"] > 0)].reshape(-1, 2).T, color=ink, linewidth=width)
        for kind, marker in MARKERS.items():
            look: dict[str, Any] = {"mfc": "white" if kind == STATE else ink, "mew": 0.7 * width}
            look["ms"] = 1.5 * size if kind == ACTION else size
            ax.plot(*points[rows & (nodes["kind"] == kind)].T, marker, color=ink, **look)
    for kind, marker in MARKERS.items():
        marks.key(ax, kind, marker=marker, color=INK, mfc="white" if kind == STATE else INK)
    ax.set_axis_off()


def tree(task: Task, episode: Episode) -> Picture:
    """Every way in which things can go from the episode's first state, and the way they went."""
    nodes = _nodes(task, episode)

    def draw(ax: Axes) -> None:
        _draw(ax, nodes, nodes["in the episode"], BLUE)
        path, edge = nodes[nodes["in the episode"]], nodes["x"].max() * 1.04 + 0.1
        ax.hlines(-path["depth"], path["x"], edge, BLUE, ":", linewidth=0.8, zorder=1)
        for depth, name in zip(path["depth"], path["name"], strict=True):
            ax.text(1.01 * edge, -depth, name, va="center", color=BLUE)
        words = min(0.7, 0.03 + 0.011 * path["name"].str.len().max())  # their share of the width
        ax.set_xlim(-0.02 * edge, edge / (1 - words))

    possible = counted((nodes["kind"] == LEAF).sum(), "possible episode")
    total = number(sum(reward for *_, reward in episode))
    headline = f"The tree has {possible}, and the rewards of the blue one add up to {total}."
    description = "A tree of states and actions, with one episode in blue."
    return Picture(draw, description, headline, height=4, left=0.2, data=nodes)


def backups(task: Task, episode: Episode) -> Picture:
    """What Monte Carlo and dynamic programming each look at, to update the first state's value."""
    nodes = _nodes(task, episode)

    def draw(left: Axes, right: Axes) -> None:
        _draw(left, nodes, nodes["in the episode"], BLUE)
        _draw(right, nodes, nodes["depth"] <= 2, GREEN)
        left.set_title("Monte Carlo: one path, to the end")
        right.set_title("dynamic programming: all branches, one step")

    headline = (
        f"To update “{nodes['name'][0]}”, Monte Carlo uses one episode of "
        f"{counted(len(episode), 'step')}, and dynamic programming uses the "
        f"{counted((nodes['depth'] == 2).sum(), 'possible outcome')} of the first step."
    )
    description = "Two backup diagrams: one whole path, and all branches for one step."
    return Picture(draw, description, headline, 2, left=0.2, gap=0.2, data=nodes)
