import numpy as np
import pytest
from scipy import stats

from rlcore.bandits import BernoulliBandit, EpsilonGreedy, GaussianBandit, simulate, trace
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
