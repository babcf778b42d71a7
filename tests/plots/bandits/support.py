"""A student's agents, and ways to read a figure."""

import numpy as np
import pytest

from rlcore.bandits import Agent, SimpleAgent
from rlcore.batch import add, pick, random_argmax
from rlcore.plots.drawing import layout, marks


class Mine(SimpleAgent):
    def __init__(self, start=0.0, step=0.5):
        self.first, self.step = start, step

    def start(self, k, rng):
        self.guess, self.pulls = [self.first] * k, np.zeros(k)

    def choose(self):
        return int(np.argmax(self.guess))

    def update(self, action, reward):
        self.pulls[action] += 1
        self.guess[action] += self.step * (reward - self.guess[action])


class MineAtOnce(Agent):
    def start(self, setting):
        self.rng = setting.rng
        self.fast, self.slow = np.full((2, setting.k, setting.runs), 3.0)

    def choose(self):
        return random_argmax(self.fast, self.rng)

    def update(self, actions, rewards):
        add(self.fast, actions, 0.5 * (rewards - pick(self.fast, actions)))
        add(self.slow, actions, 0.1 * (rewards - pick(self.slow, actions)))


def lines(ax, label):
    return [line for line in ax.lines if line.get_label() == label]


def line(ax, label):
    (only,) = lines(ax, label)
    return only


def assert_line(drawn, x, y):
    assert np.asarray(drawn.get_xdata(), dtype=float) == pytest.approx(np.asarray(x))
    assert np.asarray(drawn.get_ydata(), dtype=float) == pytest.approx(np.asarray(y))


def levels(ax, label):
    """The heights of `marks.exact_levels`."""
    return line(ax, label).get_ydata()[::3]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def assert_all_in_view(figure):
    for ax in figure.axes:
        for drawn in ax.lines:
            if drawn.get_clip_on() and drawn.get_gid() != marks.MAY_LEAVE:
                points = drawn.get_xydata()
                points = points[np.isfinite(points).all(axis=1)]
                for values, limits in zip(points.T, (ax.get_xlim(), ax.get_ylim()), strict=True):
                    assert ((min(limits) <= values) & (values <= max(limits))).all(), drawn
    assert layout.collisions(figure) == []
