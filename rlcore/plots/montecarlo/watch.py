"""The illness and the random walk as drawings, and Monte Carlo's updates one by one."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, tint
from rlcore.plots.montecarlo import inputs
from rlcore.plots.words import counted, number, term, update_rule
from rlcore.tasks import Episodes, RandomWalk, Treatment
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import END

HALF_WIDTH, HALF_HEIGHT = 0.26, 0.27  # of a state's box


def _place(state: int) -> tuple[int, int]:
    """Each round is a column, with the mild state at the height 1 and the severe one at 0."""
    return state // 2, 1 - state % 2


def _box(ax: Axes, x: float, y: float, text: str, colour: str, width: float = HALF_WIDTH) -> None:
    height = HALF_HEIGHT if width == HALF_WIDTH else HALF_HEIGHT / 2  # A wide box has one line.
    corner, fill = (x - width, y - height), tint(colour, 0.8)
    ax.add_patch(Rectangle(corner, 2 * width, 2 * height, fc=fill, ec=colour, lw=1.5))
    ax.text(x, y, text, **marks.CENTRED)


def _arrow(ax: Axes, state: int, after: int, reward: float, label: str = "") -> None:
    """One outcome of a step. With a label, it is the outcome that happened."""
    x, y = _place(state)
    start: tuple[float, float]
    end: tuple[float, float]
    middle: tuple[float, float]
    if reward > 0:  # a cure
        side = 1 if y else -1
        start, end = (x, y + side * HALF_HEIGHT), (x, y + side * (0.9 - HALF_HEIGHT / 2))
        middle = x + 0.06, y + side * 0.52
    else:
        ends_mild = reward > -10  # Only a patient who ends severely ill gets −10 or less.
        last = int(ends_mild) if after == END else _place(after)[1]
        start, end = (x + HALF_WIDTH, y), (x + 1 - HALF_WIDTH, last)
        middle = x + 0.5, (y + last) / 2
    colour, width = (BLUE, 3) if label else ("#bbbbbb", 1.2)
    ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, "lw": width})
    look: dict[str, Any] = {"color": BLUE, "size": 11, "va": "center"}
    if label and reward > 0:
        ax.text(*middle, label.replace("\n", ", "), **look)
    elif label:  # A level arrow passes between the two lines, and a sloping one behind them.
        box = None if start[1] == end[1] else {"fc": "white", "pad": 1}
        ax.text(*middle, label, ha="center", linespacing=1.1 if box else 1.9, bbox=box, **look)


def _draw_illness(ax: Axes, task: Treatment, boxes: Mapping[int, tuple[str, str]]) -> None:
    """The states, with all that can follow each. `boxes` gives some of them a text and a colour."""
    for state, name in enumerate(task.states):
        _box(ax, *_place(state), *boxes.get(state, (str(name), GREY)))
    for y, illness in enumerate(["severe", "mild"]):
        _box(ax, 3, y, f"end:\n{illness}", PURPLE)
        _box(ax, 1, 2.8 * y - 0.9, "end: cured", GREEN, width=1 + HALF_WIDTH)
    model = task.model
    rewards = np.trunc(model.reward / 5) * 5  # Without the drug's cost, both drugs share an arrow.
    outcomes = zip(model.pair // task.n_actions, model.next, rewards.clip(max=5), strict=True)
    for state, after, reward in sorted(set(outcomes)):
        if state < task.n_states:  # The model's last rows are the start's.
            _arrow(ax, state, after, reward)
    ax.set(xlim=(-0.3, 3.3), ylim=(-1.1, 2.1))
    ax.set_axis_off()


def illness(task: Treatment) -> Picture:
    """The six states of the illness, and an arrow for each thing that can happen next."""
    _checks.instance("task", task, Treatment, "a Treatment()")
    description = "The states of the illness, with a column for each round."
    headline = "A patient starts in the left column, and follows one arrow in each round."
    draw, table = partial(_draw_illness, task=task, boxes={}), pd.DataFrame({"state": task.states})
    return Picture(draw, description, headline, left=0.3, data=table)


class _Moment(NamedTuple):
    """What is on show at one step of `update`."""

    episode: Episode
    played: int  # how many of the episode's steps have happened
    returns: dict[int, float]  # by state, as far as G has been passed back
    V: Floats
    headline: str
    lines: tuple[str, str]
    move: tuple[int, float] | None = None  # the state that was just updated, and its old V


def _moments(episodes: Episodes, discount: float) -> Iterator[_Moment]:
    """Each episode forwards and then backwards. No state comes twice in an episode of the illness,
    so every visit is a first visit."""
    task = episodes.task
    V, N = np.zeros(task.n_states), np.zeros(task.n_states, int)
    for index, episode in enumerate(episodes):
        for t, (S, A, R) in enumerate(episode):
            did = f"in “{task.states[S]}” the {task.actions[A]} drug gives the reward {number(R)}"
            lines = f"Episode {index + 1} is played.", "No estimate changes before it has ended."
            yield _Moment(episode, t + 1, {}, V.copy(), f"Episode {index + 1}: {did}.", lines)
        G, returns = 0.0, dict[int, float]()
        for S, _, R in reversed(episode):
            name, old, later = task.states[S], V[S], term(number(G))
            G = returns[S] = R + discount * G
            N[S] += 1
            V[S] += (G - V[S]) / N[S]
            lines = (
                f"G ← R + γ × G = {number(R)} + {discount:g} × {later} = {number(G)}",
                update_rule(f"V({name})", old, f"1/{N[S]}", number(G), V[S]),
            )
            new = minus(f"{V[S]:z.2f}")
            headline = f"The return from “{name}” is {number(G)}, and its estimate is now {new}."
            yield _Moment(episode, len(episode), dict(returns), V.copy(), headline, lines, (S, old))


def update(episodes: Episodes, truth: Values, *, step: int) -> Picture:
    """First-visit Monte Carlo on the illness. Each step of an episode takes two steps of this
    picture: one as it is played, and one as G is passed back and V moves. `step` counts from 1."""
    task: Any = inputs.task_of(truth)
    _checks.instance("the task of truth", task, Treatment, "a Treatment()")
    _checks.instance("episodes", episodes, Episodes, "a result of mc.sample")
    _checks.instance("the task of episodes", episodes.task, Treatment, "a Treatment()")
    step = _checks.count("step", step, 2 * len(episodes.states))
    now = next(islice(_moments(episodes, truth.discount), step - 1, None))

    def draw(left: Axes, right: Axes) -> None:
        path = [S for S, _, _ in now.episode] + [END]
        boxes = {S: (task.states[S], BLUE) for S in path[: now.played + 1] if S != END}
        boxes |= {S: (f"{task.states[S]}\nG = {number(G)}", ORANGE) for S, G in now.returns.items()}
        _draw_illness(left, task, boxes)
        for t, (S, A, R) in enumerate(now.episode[: now.played]):
            _arrow(left, S, path[t + 1], R, f"{task.actions[A]}\nR = {number(R)}")
        for y, line in zip((-1.45, -1.9), now.lines, strict=True):
            left.text(-HALF_WIDTH, y, line, size=14, va="center")
        left.set_ylim(bottom=-2.0)

        rows = np.arange(task.n_states)
        levels = (rows[:, None] + [-0.4, 0.4, np.nan]).ravel()
        marks.exact_line(right, truth.v.repeat(3), levels, "exact value")
        right.plot(now.V, rows, "o", color=BLUE, ms=9, label="estimate V", zorder=3)
        marks.key(right, "V before the update", marker="o", color=BLUE, mfc="white")
        marks.key(right, "return G", marker="D", color=ORANGE)
        if now.move:
            S, old = now.move
            right.axhspan(S - 0.5, S + 0.5, color=tint(ORANGE, 0.85), zorder=0)
            right.plot(now.returns[S], S, "D", color=ORANGE, ms=11)
            right.plot([old, now.V[S]], [S, S], "-o", color=BLUE, mfc="white", ms=9, lw=2.5)
        right.set(xlim=(-18, 12), ylim=(task.n_states - 0.5, -0.5), xlabel="value")
        right.set_yticks(rows, task.states)
        right.yaxis.grid(False)

    table = pd.DataFrame({"state": task.states, "estimate": now.V, "exact": truth.v})
    description = "An episode on the states of the illness, and each state's estimate."
    return Picture(
        draw, description, now.headline, (2.9, 1), height=4.4, left=0.1, gap=0.95, data=table
    )


def walk(task: RandomWalk, episode: Episode) -> Picture:
    """The row of states with its two ends, and one episode that runs down the page."""
    _checks.instance("task", task, RandomWalk, "a RandomWalk()")
    episode, n = inputs.checked_episode(task, episode), task.n_states
    if not episode or abs(reward := episode[-1][2]) != 1:
        raise ValueError(f"episode must end with a reward of ±1, not {_checks.brief(episode)}")
    states: list[Any] = [task.states[S] for S, _, _ in episode]
    margin = 0.17 * n
    ends: dict[int, Any] = {-1: (-margin, 0.5, PURPLE), 1: (n + 0.5, n + 1 + margin, GREEN)}

    def draw(ax: Axes) -> None:
        for paid, (low, high, colour) in ends.items():
            ax.axvspan(low, high, color=tint(colour, 0.8), zorder=0)
            text = minus(f"end:\nreward {paid:+}")
            ax.text((low + high) / 2, len(states) / 2, text, **marks.CENTRED)
        outside = ends[int(reward)][0 if reward > 0 else 1] + reward * margin / 4
        ax.plot([*states, outside], range(len(states) + 1), "-o", color=BLUE, ms=4, lw=1.5)
        ax.plot(states[0], 0, "o", color=INK, ms=10, label="the start")
        ax.set(xlim=(-margin, n + 1 + margin), xticks=[1, (n + 1) // 2, n], xlabel="state")
        ax.set(ylim=(1.06 * len(states), -0.06 * len(states)), ylabel="time t")

    headline = (
        f"This episode ends after {counted(len(states), 'step')}, with the reward {number(reward)}."
    )
    description = "One episode of the random walk, with time running down the page."
    return Picture(draw, description, headline, data=pd.DataFrame({"state": states}))
