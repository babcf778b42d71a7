"""The numbers that `plots.update` shows follow the rule, and its axes hold still."""

import re

import numpy as np
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.tasks import RandomWalk, Treatment

TASK = Treatment()
COIN = TASK.uniform_policy()


def numbers(text):
    return [float(each.replace("−", "-")) for each in re.findall(r"−?\d+\.?\d*", text)]


@pytest.mark.parametrize("gamma", [1, 0.9])
def test_each_step_shows_the_arithmetic_of_the_rule(gamma):
    episodes, truth = mc.sample(TASK, COIN, episodes=4), exact.evaluate(TASK, COIN, discount=gamma)
    returns, V, step, limits = [[] for _ in TASK.states], np.zeros(6), 0, set()
    for episode in episodes:
        for _ in episode:
            step += 1
            assert plots.update(episodes, truth, step=step).table()["estimate"].tolist() == (
                pytest.approx(V)
            )
        G = 0
        for S, _, R in reversed(episode):
            step, later, old, G = step + 1, G, V[S], R + gamma * G
            returns[S].append(G)
            V[S] = np.mean(returns[S])
            left, right = plots.update(episodes, truth, step=step).figure().axes
            first, second = (text.get_text() for text in left.texts if "←" in text.get_text())
            assert numbers(first) == pytest.approx([R, gamma, later, G], abs=0.005)
            name, arithmetic = second.split(" ← ")
            assert name == f"V({TASK.states[S]})"
            expected = [old, 1, len(returns[S]), G, old, V[S]]
            assert numbers(arithmetic) == pytest.approx(expected, abs=0.005)
            (dots,) = (line for line in right.lines if line.get_label() == "estimate V")
            assert dots.get_xdata() == pytest.approx(V)
            limits.add((left.axis(), right.axis()))
    assert len(limits) == 1
    assert np.allclose(V, np.nan_to_num(mc.predict(TASK, COIN, episodes=4, discount=gamma).v))
    with pytest.raises(ValueError, match=f"step must be a whole number from 1 to {step},"):
        plots.update(episodes, truth, step=step + 1)


@pytest.mark.parametrize("right", [0.1, 0.9])
def test_the_walk_is_drawn_through_its_states_to_the_end_that_it_reached(right):
    task = RandomWalk()
    episode = task.episode(task.leaning(right), 0)
    *states, last = plots.walk(task, episode).figure().axes[0].lines[0].get_xdata()
    assert states == [S + 1 for S, _, _ in episode]
    assert last > 1000 if episode[-1][2] == 1 else last < 1
