"""Each run behaves as one plain run of the user's agent would."""

import random
import threading

import numpy as np
import pytest

from rlcore import montecarlo as mc
from rlcore.bandits import GaussianBandit, SimpleAgent, compare, simulate
from rlcore.tasks import TabularTask
from tests.support import assert_near, assert_standard

TWO_ARMS = GaussianBandit(values=[-0.1, 0.9], noise=0)


class Guesser(SimpleAgent):
    def __init__(self, make):
        self.rng = make()

    def start(self, k, rng):
        pass

    def choose(self):
        return int(self.rng.random() < 0.5)

    def update(self, action, reward):
        pass


class SeededInStart(Guesser):
    def start(self, k, rng):
        self.rng = np.random.default_rng(0)


GUESSERS = {
    "numpy": Guesser(np.random.default_rng),
    "seeded": Guesser(lambda: np.random.default_rng(7)),
    "legacy": Guesser(np.random.RandomState),
    "standard library": Guesser(random.Random),
    "seeded in start": SeededInStart(list),
}


@pytest.mark.parametrize("agent", GUESSERS.values(), ids=GUESSERS)
def test_an_agents_own_generator_gives_independent_runs_that_follow_the_seed(agent):
    results = [simulate(TWO_ARMS, agent, steps=2, runs=60, seed=seed) for seed in range(40)]
    assert_standard([(one.mean_reward.mean - 0.4) / one.mean_reward.sem for one in results])
    assert compare(results[0], simulate(TWO_ARMS, agent, steps=2, runs=60, seed=0)).sem == 0


class TriesEachOnce(SimpleAgent):
    def start(self, k, rng):
        pass

    def choose(self):
        return int(np.argmax(self.Q))

    def update(self, action, reward):
        self.Q[action] = reward


class TableInTheClass(TriesEachOnce):
    Q = [9.0, 9.0]  # noqa: RUF012


class LambdaOfSelf(TriesEachOnce):
    def __init__(self):
        self.Q, self.rules = np.full(2, 9.0), [lambda: self.Q.argmax()]

    def choose(self):
        return self.rules[0]()


class LambdaOfATable(TriesEachOnce):
    def __init__(self):
        Q = self.Q = np.full(2, 9.0)
        self.choose = lambda table=Q: table.argmax()


@pytest.mark.parametrize("kind", [TableInTheClass, LambdaOfSelf, LambdaOfATable])
def test_runs_share_nothing_with_each_other_or_with_the_original(kind):
    agent = kind()
    result = simulate(TWO_ARMS, agent, steps=4, runs=5)
    assert result.reward.mean == pytest.approx([-0.1, 0.9, 0.9, 0.9])
    assert list(agent.Q) == [9, 9]


def test_an_agent_that_changes_its_class_is_refused():
    class List(TableInTheClass):
        def start(self, k, rng):
            List.Q = [9.0, 9.0]

        def update(self, action, reward):
            List.Q[action] = reward

    class Count(TableInTheClass):
        t = 0

        def update(self, action, reward):
            Count.t += 1

    for kind, name in [(List, "Q"), (List, "Q"), (Count, "t")]:
        with pytest.raises(ValueError, match=rf"\.{name} must not change.* Write self\.{name},"):
            simulate(TWO_ARMS, kind(), steps=4, runs=5)


def test_a_learner_may_read_its_class_but_not_change_it():
    class Learner(mc.SimpleLearner):
        N = [0]  # noqa: RUF012

        def __init__(self, shared):
            self.shared, self.policy = shared, [[1.0]]

        def start(self, task, rng):
            self.V = np.array(Learner.N, dtype=float)

        def update(self, episode):
            (Learner if self.shared else self).N[0] += 1
            self.V[0] = self.N[0]

    task = TabularTask({"s": {"go": [(1, None, 1)]}}, start="s")
    assert mc.learn(task, Learner(False), episodes=3, runs=2).v.tolist() == [[3], [3]]
    with pytest.raises(ValueError, match=r"Learner\.N must not change"):
        mc.learn(task, Learner(True), episodes=3, runs=2)


def test_a_problems_own_generator_follows_the_seed():
    class OwnNoise(GaussianBandit):
        def __init__(self):
            super().__init__(values=[3.0])
            self.noise_rng = np.random.default_rng()

        def pull(self, actions, expected):
            return self.noise_rng.normal(expected)

    class First(Guesser):
        def choose(self):
            return 0

    one, same, other = (simulate(OwnNoise(), First(list), steps=1, seed=s) for s in (0, 0, 1))
    assert one.mean_reward == same.mean_reward != other.mean_reward
    assert_near(one.mean_reward, 3)


def test_what_cannot_be_copied_is_named():
    with pytest.raises(TypeError, match=r"Guesser must be an object that can be copied.*lock"):
        simulate(TWO_ARMS, Guesser(threading.Lock))
