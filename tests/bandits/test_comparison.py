import copy
import pickle

import numpy as np
import pytest
from scipy import stats

from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    EpsilonGreedy,
    GaussianBandit,
    Problem,
    compare,
    simulate,
)
from rlcore.contextual import ClassificationBandit, ColourBandit, LinearBandit
from tests.support import assert_standard

SIZES = {"steps": 20, "runs": 30}


class Own(Problem):
    """Only the runs that pull arm 0 draw noise, so the drift depends on the actions too."""

    k = 3

    def __init__(self, extra=None):
        self.extra, self.itself = extra, self.start

    def start(self, runs, rng):
        self.rng = rng
        self.set_values(rng.normal(size=(self.k, runs)))

    def next_step(self):
        self.set_values(self.q_star + self.rng.normal(0, 0.1, self.q_star.shape))

    def pull(self, actions, expected):
        rewards = expected.copy()
        rewards[actions == 0] += self.rng.normal(size=np.count_nonzero(actions == 0))
        return rewards


# Each makes a problem from a number.
MAKERS = {
    "noise": lambda x: GaussianBandit(noise=x),
    "drift": lambda x: GaussianBandit(drift=x),
    "values": lambda x: BernoulliBandit(values=[0.1, 1 / x]),
    "colours": lambda x: ColourBandit(reliability=1 / x),
    "linear": lambda x: LinearBandit(noise=x),
    "data": lambda x: ClassificationBandit([[0, x], [1, 0]], ["a", "b"]),
    "number": Own,
    "array": lambda x: Own(np.array([0.5, x])),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_equal_problems_pair_and_others_do_not(make):
    first = simulate(make(2), UCB(), **SIZES)
    second = simulate(make(2.0), EpsilonGreedy(), **SIZES)
    lead, gaps = compare(first, copy.deepcopy(second)), first.run_rewards - second.run_rewards
    assert (lead.mean, lead.sem) == pytest.approx((gaps.mean(), stats.sem(gaps)))
    with pytest.raises(ValueError, match="must have the same problem"):
        compare(first, simulate(make(3), UCB(), **SIZES))


def test_pairing_cancels_the_luck_of_the_problems():
    first, second = (simulate(GaussianBandit(), UCB(c), steps=100, runs=300) for c in (1, 2))
    lead = compare(first, pickle.loads(pickle.dumps(second)))
    assert lead.sem < first.mean_reward.sem / 3
    assert compare(second, first).mean == -lead.mean


@pytest.mark.parametrize("problem", [GaussianBandit(k=3, drift=0.1), Own()], ids=["ours", "own"])
@pytest.mark.full
def test_the_error_is_honest(problem):
    def lead(runs, seed):
        agents = UCB(1), EpsilonGreedy(0.5)
        return compare(*(simulate(problem, a, steps=8, runs=runs, seed=seed) for a in agents))

    truth = lead(100_000, 1000).mean
    leads = [lead(100, seed) for seed in range(150)]
    assert_standard([(one.mean - truth) / one.sem for one in leads])


def test_a_problem_that_ignores_the_seed_does_not_pair():
    class Unseeded(Own):
        def start(self, runs, rng):
            super().start(runs, np.random.default_rng())

    with pytest.raises(ValueError, match=r"differ in .*q_star"):
        compare(*(simulate(Unseeded(), UCB(), **SIZES) for _ in range(2)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "same seed to be paired, not 0 and 1"),
        ({"seed": None}, "second must be simulated with a seed"),
        ({"runs": 31}, "same runs to be paired, not 30 and 31"),
        ({"steps": 5}, "same steps to be paired, not 20 and 5"),
        ({"problem": BernoulliBandit()}, "not GaussianBandit and BernoulliBandit"),
        ({"problem": GaussianBandit(noise=2)}, "differ in noise$"),
    ],
)
def test_a_refusal_says_what_differs(change, message):
    call = {"problem": GaussianBandit(), "agent": UCB(), **SIZES}
    with pytest.raises(ValueError, match=message):
        compare(simulate(**call), simulate(**call | change))


def test_only_results_can_be_compared():
    result = simulate(GaussianBandit(), UCB(), **SIZES)
    with pytest.raises(TypeError, match="second must be a Result"):
        compare(result, result.mean_reward)
