"""The numbers that a step shows follow the rule."""

import re

import numpy as np
import pytest
from scipy.special import softmax

from rlcore import plots
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, GradientBandit, sample_arms, trace
from tests.plots.bandits.support import assert_line, line

NAMED = GaussianBandit(values={"letter": -1.0, "call": 0.5, "visit": 1.5})


def assert_numbers(text, expected):
    numbers = re.findall(r"-?\d+\.?\d*", text.replace("−", "-"))
    assert list(map(float, numbers)) == pytest.approx(expected, abs=0.00501), text


@pytest.mark.parametrize("alpha", [None, 0.25])
def test_the_update_of_an_estimate(alpha):
    run = trace(NAMED, EpsilonGreedy(0.5, alpha), steps=20)
    Q, N, kinds = np.zeros(3), np.zeros(3), set()
    for step, (A, R) in enumerate(zip(run.actions, run.rewards, strict=True), 1):
        kinds.add(kind := "explores" if Q[A] < Q.max() else "exploits")
        N[A] += 1
        old = Q[A]
        Q[A] += (alpha or 1 / N[A]) * (R - old)
        picture = plots.pulls(run, step=step)
        assert f"{kind} ({NAMED.arm_names[A]})." in picture.headline[0]
        assert picture.table()["after"].to_numpy() == pytest.approx(Q)
        size = [alpha] if alpha else [1, N[A]]
        for shown in picture, plots.estimates(run, step=step):
            assert_numbers(shown.summary["update"].iloc[0], [old, *size, R, old, Q[A]])
        assert shown.table()["value"].to_numpy()[-3:] == pytest.approx(Q)
        assert f"is {abs(Q[A] - NAMED.values[A]):.2f} for" in shown.headline[0]
    assert len(kinds) == 2
    assert_line(line(picture.figure().axes[0], "estimate Q"), range(3), Q)


def test_the_update_of_the_preferences():
    run, H = trace(NAMED, GradientBandit(0.3), steps=20), np.zeros(3)
    for step, (A, R) in enumerate(zip(run.actions, run.rewards, strict=True), 1):
        old, pi, pulled, baseline = H, softmax(H), np.eye(3)[A], run.rewards[:step].mean()
        H = old + 0.3 * (R - baseline) * (pulled - pi)
        picture = plots.preferences(run, step=step)
        for a, text in enumerate(picture.summary["update"]):
            assert_numbers(text, [old[a], 0.3, R, baseline, pulled[a], pi[a], H[a]])
        assert ("rises" in picture.headline[0]) == (baseline < R)
    for ax, heights in zip(picture.figure().axes, (H, softmax(H)), strict=True):
        assert [bar.get_height() for bar in ax.patches] == pytest.approx(heights, abs=1e-5)


def test_the_score_of_ucb():
    run = trace(NAMED, UCB(2), steps=20)
    paid = run.rewards[:-1][run.actions[:-1] == run.actions[-1]]
    score = paid.mean() + 2 * np.sqrt(np.log(20) / len(paid))
    assert_numbers(plots.bounds(run).headline[0][:-1], [20, paid.mean(), 2, 20, len(paid), score])
    assert (trace(NAMED, UCB(2), steps=50).actions[:20] == run.actions).all()


@pytest.mark.parametrize(
    ("draw", "agent"),
    [
        (plots.pulls, EpsilonGreedy()),
        (plots.estimates, EpsilonGreedy()),
        (plots.preferences, GradientBandit()),
    ],
)
def test_the_axes_hold_still(draw, agent):
    run = trace(NAMED, agent, steps=40)
    first, last = (draw(run, step=step).figure().axes for step in (1, 40))
    assert [ax.axis() for ax in first] == [ax.axis() for ax in last]


def test_named_arms_are_named():
    for picture in plots.testbed(sample_arms(NAMED)), plots.bounds(trace(NAMED, UCB())):
        ticks = picture.figure().axes[0].get_xticklabels()
        assert tuple(tick.get_text() for tick in ticks) == NAMED.arm_names
    assert "pulls of visit" in plots.estimates(trace(NAMED, UCB())).summary
