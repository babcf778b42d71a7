"""A student's own classes, written as the release allowed. They use released names alone."""

import numpy as np
import pandas as pd
import pytest

from rlcore import batch, exact, plots
from rlcore import montecarlo as mc
from rlcore.bandits import (
    UCB,
    Agent,
    EpsilonGreedy,
    GaussianBandit,
    Problem,
    SimpleAgent,
    parameter_study,
    simulate,
    trace,
)
from rlcore.contextual import ColourBandit, Log, PerContext, replay
from rlcore.labs import race
from rlcore.tasks import Episodes, RandomWalk, TabularTask, Task
from tests.support import assert_near

ARMS = GaussianBandit(values=[0, 1, 3], noise=0)


class Optimist(Agent):
    """Tries each arm once, and then keeps to the best."""

    def start(self, setting):
        self.rng, self.last = setting.rng, np.full((setting.k, setting.runs), 100.0)

    def choose(self):
        return batch.random_argmax(self.last, self.rng)

    def update(self, actions, rewards):
        batch.add(self.last, actions, rewards - batch.pick(self.last, actions))

    @property
    def label(self):
        return "my optimist"


class SimpleOptimist(SimpleAgent):
    def start(self, k, rng):
        self.last = [100.0] * k

    def choose(self):
        return self.last.index(max(self.last))

    def update(self, action, reward):
        self.last[action] = reward

    @property
    def label(self):
        return "my optimist"


class Swapping(Problem):
    """The clue names the arm that pays."""

    k = clues = 2

    def start(self, runs, rng):
        self.runs, self.rng = runs, rng
        self.set_values(np.zeros((2, runs)))

    def next_step(self):
        clue = self.rng.integers(2, size=self.runs)
        self.set_values(np.array([1.0 - clue, 1.0 * clue]))
        return clue

    def pull(self, actions, expected):
        return expected


class Constant(mc.Differentiable):
    def first_weights(self, rng):
        return np.zeros(1)

    def values(self, weights, states):
        return np.full(len(states), weights[0])

    def gradients(self, weights, states):
        return np.ones((len(states), 1))


class Doors(Task):
    """One step: the left door pays 1, and the right one 3."""

    states, actions, allowed = ("hall",), ("left", "right"), np.ones((1, 2), dtype=bool)

    @property
    def model(self):
        table = {"hall": {"left": [(1.0, None, 1.0)], "right": [(1.0, None, 3.0)]}}
        return TabularTask(table, start="hall").model

    def play(self, policy, count, rng, max_steps, *, first=None, drop=False):
        free = first is None or first[1] is None
        doors = rng.choice(2, size=count, p=policy[0]) if free else first[1]
        halls = np.zeros(count, dtype=np.intp)
        return Episodes(self, halls, doors, 1.0 + 2 * doors, halls + 1, np.zeros(count))


@pytest.mark.parametrize("agent", [Optimist(), SimpleOptimist()], ids=["Agent", "SimpleAgent"])
def test_an_agent(agent):
    result = simulate(ARMS, agent, steps=10, runs=5)
    assert result.regret.mean[-1] == pytest.approx(3 + 2)
    assert "my optimist" in repr(plots.curves([result]))
    assert trace(ARMS, agent, steps=10).actions[-1] == 2
    assert parameter_study(ARMS, [agent], steps=10, runs=5)["reward"][0] == pytest.approx(2.5)
    colours = simulate(ColourBandit(noise=0), PerContext(agent), steps=300, runs=5)
    assert colours.optimal.mean[-1] == 1
    log = Log(pd.DataFrame({"arm": list("ABBA") * 10, "paid": 1}), arm="arm", reward="paid")
    assert replay(log, agent).mean == 1

    @race(ARMS, steps=10, runs=5, c=(0.0, 2.0))
    def contest(c=1.0):
        return [agent, UCB(c)]

    assert contest.error is None
    assert "my optimist" in contest.headline.value
    contest.close()


def test_a_subclass_of_one_of_our_agents():
    class Stubborn(EpsilonGreedy):
        def choose(self):
            return np.ones_like(super().choose())

    assert simulate(ARMS, Stubborn(0.1), steps=10, runs=5).regret.mean[-1] == pytest.approx(20)


def test_a_problem():
    result = simulate(Swapping(), PerContext(Optimist()), steps=60, runs=5)
    assert result.regret.mean[-1] == pytest.approx(2)  # one wrong try for each clue


def test_a_subclass_of_one_of_our_problems():
    class Taxed(GaussianBandit):
        def pull(self, actions, expected):
            return super().pull(actions, expected) - 1

    result = simulate(Taxed(values=[0, 1, 3], noise=0), Optimist(), steps=10, runs=5)
    assert result.reward.mean[-1] == pytest.approx(2)


def test_a_differentiable():
    fit = mc.gradient(Doors(), [[0, 1]], Constant(), alpha=0.1, episodes=5, batch=1)
    assert fit.weights[0] == pytest.approx(3 * (1 - 0.9**5))
    walk = RandomWalk()
    own, ours = (
        mc.gradient(walk, walk.uniform_policy(), features, alpha=0.01, episodes=20, batch=1)
        for features in (Constant(), mc.aggregation(walk, 1))
    )
    assert own.v == pytest.approx(ours.v)


def test_a_task():
    doors = Doors()
    either = doors.uniform_policy()
    assert doors.episode([[0, 1]], 0) == doors.episode(either, 0, first=(0, 1)) == [(0, 1, 3.0)]
    assert exact.evaluate(doors, either).start_value == pytest.approx(2)
    assert exact.solve(doors).start_value == pytest.approx(3)
    assert len(mc.sample(doors, either, episodes=7)) == 7
    assert_near(mc.predict(doors, either, episodes=400).start_value, 2)
    assert mc.off_policy(doors, [[0, 1]], either, episodes=100).v[0] == pytest.approx(3)
    assert mc.repeat(doors, [[1, 0]], episodes=10, repetitions=3).v[-1] == pytest.approx(1)
    for learned in (
        mc.exploring_starts(doors, episodes=200),
        mc.on_policy(doors, epsilon=0.5, episodes=200),
    ):
        assert learned.q[0] == pytest.approx([1, 3])
        assert learned.greedy.tolist() == [[0, 1]]
