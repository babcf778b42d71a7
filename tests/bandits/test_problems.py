from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from rlcore.bandits import BernoulliBandit, EpsilonGreedy, GaussianBandit, Problem, simulate, trace
from rlcore.estimates import Estimate
from tests.support import assert_frequencies, assert_near


def assert_normal(samples, mean, sd):
    assert_near(Estimate.of(samples), mean)
    assert_near(Estimate.of((samples - mean) ** 2), sd**2)


def test_each_run_draws_its_own_values():
    played = simulate(GaussianBandit(mean=4, spread=2), EpsilonGreedy(), steps=1).problem
    assert_normal(played.q_star.ravel(), 4, 2)


def test_the_best_possible_reward_on_the_testbed():
    played = simulate(GaussianBandit(), EpsilonGreedy(), steps=1, runs=40_000).problem
    assert_near(Estimate.of(played.best), 1.539)


def test_rewards_scatter_around_fixed_values():
    run = trace(GaussianBandit(values=[1, -2], noise=3), EpsilonGreedy(1), steps=5000)
    assert_normal(run.rewards - np.array([1, -2])[run.actions], 0, 3)


def test_drift_is_a_random_walk():
    run = trace(GaussianBandit(drift=0.5), EpsilonGreedy(), steps=1000)
    assert_normal(np.diff(run.q_star, axis=0).ravel(), 0, 0.5)


def test_bernoulli_arms():
    fixed = simulate(BernoulliBandit(values=[0.3]), EpsilonGreedy(), steps=1, runs=20_000)
    assert_frequencies(fixed.run_rewards.astype(int), [0.7, 0.3])
    drawn = simulate(BernoulliBandit(k=5), EpsilonGreedy(), steps=1).problem.q_star
    assert stats.kstest(drawn.ravel(), "uniform").pvalue > 1e-4


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (GaussianBandit, {"k": 0}, "k must be a whole number from 1"),
        (GaussianBandit, {"k": 2.5}, "k must be a whole number"),
        (GaussianBandit, {"k": [1, 2]}, "k must be a whole number"),
        (GaussianBandit, {"noise": -1}, r"noise must be a number in \[0,"),
        (GaussianBandit, {"drift": np.nan}, "drift must be .* not nan"),
        (GaussianBandit, {"values": []}, "values must hold at least one"),
        (GaussianBandit, {"values": [1, np.nan]}, r"not nan \(at values\[1\]\)"),
        (GaussianBandit, {"values": ["a"]}, "values must be an array of numbers"),
        (GaussianBandit, {"values": 3}, "values must be a list"),
        (GaussianBandit, {"values": [1, 2], "k": 3}, "k must be left out"),
        (GaussianBandit, {"values": [1, 2], "mean": 3}, "mean and spread must be left out"),
        (BernoulliBandit, {"values": [0.5, 1.2]}, r"values must hold numbers in \[0, 1\]"),
    ],
)
def test_bad_problems(kind, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kind(**arguments)


class Own(Problem):
    k = 10

    def start(self, runs, rng):
        self.rng = rng
        self.set_values(rng.normal(size=(self.k, runs)))

    def pull(self, actions, expected):
        return expected + self.rng.normal(size=len(actions))


def assert_same_scores(problem, tidy, agent):
    one, other = (simulate(p, agent, steps=200, runs=50) for p in (problem, tidy))
    assert one.regret.mean == pytest.approx(other.regret.mean)
    assert one.optimal.mean == pytest.approx(other.optimal.mean)
    assert one.optimal.mean[-1] > 0 and one.regret.mean[-1] > 0


def test_a_problem_may_change_its_values_in_place():
    class Drifting(Own):
        def next_step(self):
            self.q_star += 0.1 * self.rng.standard_normal(self.q_star.shape)

    assert_same_scores(Drifting(), GaussianBandit(drift=0.1), EpsilonGreedy(0.1, 0.1))


def test_a_problem_may_add_its_noise_in_place():
    class InPlace(Own):
        def pull(self, actions, expected):
            expected += self.rng.normal(size=len(actions))
            return expected

    assert_same_scores(InPlace(), GaussianBandit(), EpsilonGreedy(0.1))


def test_a_pull_is_scored_by_the_values_before_it():
    class Wearing(Own):
        k = 1

        def pull(self, actions, expected):
            self.q_star -= 0.5
            self.set_values(self.q_star - 0.5)
            return expected

    result = simulate(Wearing(), EpsilonGreedy(), steps=5, runs=3)
    assert (result.regret.mean == 0).all() and (result.optimal.mean == 1).all()
    run = trace(Wearing(), EpsilonGreedy(), steps=5)
    assert (run.q_star[:, 0] == run.rewards).all()


def test_a_problem_may_hold_objects_that_refer_to_each_other():
    class Linked(Own):
        def __init__(self):
            self.cells = [SimpleNamespace() for _ in range(25)]
            for cell in self.cells:
                cell.neighbours = self.cells[:]

    assert_same_scores(Linked(), GaussianBandit(), EpsilonGreedy(0.1))
