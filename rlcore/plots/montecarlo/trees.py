"""The tree of all that can happen in a small task."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rlcore import _checks
from rlcore.estimates import minus
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.layout import WIDTH
from rlcore.plots.drawing.lettering import inches
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE
from rlcore.plots.montecarlo.results import checked_episode
from rlcore.plots.montecarlo.wording import counted
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import END, check_task

MAX_NODES, MAX_DEPTH = 2000, 10
KINDS = {"o": "a state", ".": "an action", "s": "the end"}  # by their markers


@dataclass
class _Node:
    marker: str
    depth: int
    text: str
    on_path: bool
    children: list["_Node"] = field(default_factory=list)
    x: float = 0.0


def _grow(task: Task, episode: Episode) -> list[_Node]:
    """All nodes, the root first."""
    _checks.count("the number of steps in episode", len(episode), MAX_DEPTH)
    rules, nodes, leaves = task.model, [], iter(range(MAX_NODES + 1))

    def add(node: _Node) -> _Node:
        nodes.append(node)
        if len(nodes) > MAX_NODES or node.depth > 2 * MAX_DEPTH:
            raise ValueError(
                f"task must have a tree of at most {MAX_NODES} nodes and {MAX_DEPTH} steps"
            )
        return node

    def state(s: int, t: int, on_path: bool) -> _Node:
        node = add(
            _Node(
                "s" if s == END else "o", 2 * t, "end" if s == END else str(task.states[s]), on_path
            )
        )
        for a in () if s == END else np.flatnonzero(task.allowed[s]):
            taken = on_path and episode[t][1] == a
            action = add(_Node(".", 2 * t + 1, str(task.actions[int(a)]), taken))
            for row in np.flatnonzero(rules.pair == s * task.n_actions + a):
                after = episode[t + 1][0] if t + 1 < len(episode) else END
                happened = taken and (rules.next[row], rules.reward[row]) == (after, episode[t][2])
                action.children.append(state(rules.next[row], t + 1, happened))
                action.children[-1].text += f", reward {rules.reward[row]:g}"
            action.x = float(np.mean([child.x for child in action.children]))
            node.children.append(action)
        node.x = (
            float(np.mean([child.x for child in node.children])) if node.children else next(leaves)
        )
        return node

    state(episode[0][0], 0, True)
    if not any(node.on_path and node.marker == "s" for node in nodes):
        raise ValueError(
            f"episode must be a whole one that can happen in task, not {_checks.brief(episode)}"
        )
    return nodes


def _table(nodes: list[_Node]) -> pd.DataFrame:
    parents = {id(child): row for row, node in enumerate(nodes) for child in node.children}
    rows = [
        (row, parents.get(id(node)), node.depth // 2, KINDS[node.marker], node.text, node.on_path)
        for row, node in enumerate(nodes)
    ]
    columns = ["node", "parent", "t", "kind", "name", "in the episode"]
    return pd.DataFrame(rows, columns=columns).astype({"parent": "Int64"})


def _draw(ax: Axes, nodes: list[_Node], lit: list[_Node], colour: str) -> None:
    for group, ink, width, size in (nodes, "#bbbbbb", 0.8, 4), (lit, colour, 2.5, 8):
        members = set(map(id, group))
        edges = [
            point
            for node in group
            for child in node.children
            if id(child) in members
            for point in ((node.x, -node.depth), (child.x, -child.depth), (np.nan, np.nan))
        ]
        ax.plot(*np.transpose(edges), color=ink, linewidth=width)
        for marker in KINDS:
            places = np.reshape([(n.x, -n.depth) for n in group if n.marker == marker], (-1, 2))
            face = "white" if marker == "o" else ink
            ax.plot(
                *places.T,
                marker,
                color=ink,
                mfc=face,
                ms=size * (1.5 if marker == "." else 1),
                mew=width * 0.7,
            )
    for marker, name in KINDS.items():
        marks.key(ax, name, marker=marker, color=INK, mfc="white" if marker == "o" else INK)
    ax.set_axis_off()


def tree(task: Task, episode: Episode) -> Picture:
    """Every way in which things can go from the episode's first state, with the way that they
    went."""
    check_task(task)
    episode = checked_episode(task, episode)
    nodes = _grow(task, episode)
    path = [node for node in nodes if node.on_path]

    def draw(ax: Axes) -> None:
        _draw(ax, nodes, path, BLUE)
        edge = max(node.x for node in nodes) * 1.04 + 0.1
        for node in path:
            ax.plot([node.x, edge], [-node.depth] * 2, ":", color=BLUE, linewidth=0.8, zorder=1)
            ax.text(1.01 * edge, -node.depth, minus(node.text), va="center", color=BLUE)
        words = min(0.7, (0.5 + max(inches(node.text, 12) for node in path)) / WIDTH)
        ax.set_xlim(-0.02 * edge, edge / (1 - words))

    ends = sum(node.marker == "s" for node in nodes)
    total = minus(f"{sum(reward for *_, reward in episode):zg}")
    return Picture(
        draw,
        "A tree of states and actions, with one path lit.",
        [f"{counted(ends, 'possible episode')}; this one's rewards add up to {total}."],
        height=4,
        left=0.2,
        numbers=lambda: _table(nodes),
    )


def backups(task: Task, episode: Episode) -> Picture:
    """What Monte Carlo and dynamic programming each look at, to update the first state's value."""
    check_task(task)
    nodes = _grow(task, checked_episode(task, episode))

    def draw(left: Axes, right: Axes) -> None:
        _draw(left, nodes, [node for node in nodes if node.on_path], BLUE)
        _draw(right, nodes, [node for node in nodes if node.depth <= 2], ORANGE)
        left.set_title("Monte Carlo: one path, to the end")
        right.set_title("dynamic programming: all branches, one step")

    description = "Two backup diagrams: one whole path, and all branches for one step."
    return Picture(draw, description, (), 2, left=0.2, gap=0.2, numbers=lambda: _table(nodes))
