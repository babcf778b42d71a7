import numpy as np
import pytest

from rlcore.bandits import (
    UCB,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    Setting,
    Softmax,
    simulate,
    trace,
)
from tests.support import assert_frequencies, assert_near, stretch


def taught(agent, k, history, runs=1):
    agent.start(Setting(k, runs, np.random.default_rng(0)))
    for action, reward in history:
        agent.choose()
        agent.update(np.full(runs, action), np.full(runs, float(reward)))
    return agent


# From 40,000 runs of a separate program: reward over all steps and the last 100, and optimal.
@pytest.mark.parametrize(
    ("mean", "agent", "overall", "late", "optimal"),
    [
        (0, EpsilonGreedy(0), 1.022, 1.030, 0.358),
        (0, EpsilonGreedy(0.01), 1.197, 1.316, 0.594),
        (0, EpsilonGreedy(0.1), 1.299, 1.362, 0.798),
        (0, EpsilonGreedy(0.1, 0.1), 1.252, 1.354, 0.756),
        (0, EpsilonGreedy(0, 0.1, 5), 1.299, 1.503, 0.859),
        (0, EpsilonGreedy(0, 0.1, 1), 1.453, 1.498, 0.846),
        (0, EpsilonGreedy(0, None, 1), 1.373, 1.387, 0.647),
        (0, UCB(2), 1.388, 1.486, 0.853),
        (0, UCB(1), 1.478, 1.524, 0.923),
        (4, GradientBandit(0.1), 5.352, 5.502, 0.851),
        (4, GradientBandit(0.1, baseline=False), 5.077, 5.202, 0.487),
        (0, Softmax(0.2), 1.392, 1.445, 0.742),
    ],
    ids=str,
)
@pytest.mark.parametrize("runs", [1000, pytest.param(8000, marks=pytest.mark.full)])
def test_the_testbed_table(mean, agent, overall, late, optimal, runs):
    result = simulate(GaussianBandit(mean=mean), agent, runs=runs)
    assert_near(result.mean_reward, overall, truth_sem=0.003)
    assert_near(stretch(result.reward), late, truth_sem=0.003)
    assert_near(stretch(result.optimal), optimal, truth_sem=0.0025)


@pytest.mark.parametrize(("alpha", "reward", "optimal"), [(None, 1.08, 0.45), (0.1, 1.36, 0.76)])
@pytest.mark.full
def test_the_drift_figures(alpha, reward, optimal):
    problem = GaussianBandit(spread=0, drift=0.01)
    result = simulate(problem, EpsilonGreedy(0.1, alpha), steps=10_000, runs=1500)
    assert_near(stretch(result.reward), reward, truth_sem=0.01, rounding=0.005)
    assert_near(stretch(result.optimal), optimal, truth_sem=0.008, rounding=0.005)


def test_sample_averages_forget_the_first_estimate():
    agent = taught(EpsilonGreedy(initial=9), 3, [(0, 1), (1, 5), (0, 2), (0, 6)])
    assert agent.Q[:, 0] == pytest.approx([3, 5, 9])


def test_a_constant_step_gives_fading_weights():
    agent = taught(EpsilonGreedy(alpha=0.25, initial=8), 1, [(0, 1), (0, 2)])
    assert agent.Q[0, 0] == pytest.approx(0.75**2 * 8 + 0.25 * 0.75 * 1 + 0.25 * 2)


def test_epsilon_greedy_explores_among_all_arms_and_splits_later_ties():
    agent = taught(EpsilonGreedy(0.4), 4, [(0, 2), (3, 2)], runs=40_000)
    assert_frequencies(agent.choose(), [0.4, 0.1, 0.1, 0.4])


def test_ucb_bonus_counts_all_pulls():
    agent = taught(UCB(2**0.5), 3, [(0, 0)] + [(1, 0)] * 8)
    assert agent.choose() == 2
    assert agent.bonus[:, 0] == pytest.approx([2.146, 2.146 / 8**0.5, np.inf], abs=5e-4)


@pytest.mark.parametrize("c", [0, 2])
def test_ucb_tries_every_arm_first(c):
    assert sorted(trace(GaussianBandit(mean=100), UCB(c), steps=10).actions) == list(range(10))


def test_the_gradient_baseline_includes_the_newest_reward():
    agent = taught(GradientBandit(0.5), 4, [(0, 1), (1, 5)])
    assert agent.H[:, 0] == pytest.approx(0.5 * (5 - 3) * (np.eye(4)[1] - 0.25))


def test_softmax_choice_frequencies():
    agent = taught(Softmax(0.5), 3, [(0, 1), (1, 0.5)], runs=40_000)
    assert_frequencies(agent.choose(), np.exp([2, 1, 0]) / np.exp([2, 1, 0]).sum())


@pytest.mark.parametrize(
    "agent",
    [EpsilonGreedy(), UCB(), Softmax(1e-3), GradientBandit(), GradientBandit(baseline=False)],
    ids=str,
)
@pytest.mark.parametrize(
    "problem",
    [GaussianBandit(1), GaussianBandit(1000), GaussianBandit(noise=0), GaussianBandit(mean=1e6)],
    ids=str,
)
def test_extreme_problems_work(problem, agent):
    result = simulate(problem, agent, steps=50, runs=5)
    for curve in (result.reward, result.optimal, result.regret):
        assert np.isfinite([curve.mean, curve.sem]).all()


@pytest.mark.parametrize("agent", [UCB(), GradientBandit()], ids=str)
def test_rewards_near_a_million_cost_no_precision(agent):
    near, far = (simulate(GaussianBandit(mean=m), agent, steps=300, runs=300) for m in (0, 1e6))
    assert far.reward.sem == pytest.approx(near.reward.sem, rel=0.01)
    assert far.regret.mean == pytest.approx(near.regret.mean, rel=0.01)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *[(EpsilonGreedy, "epsilon", v) for v in (-0.1, 1.1, np.nan, "0.1", None, True)],
        *[(EpsilonGreedy, "alpha", v) for v in (0, 1.5, np.nan)],
        (EpsilonGreedy, "initial", np.inf),
        (UCB, "c", -1),
        (UCB, "alpha", 2),
        (Softmax, "temperature", 0),
        (GradientBandit, "alpha", 0),
        (GradientBandit, "baseline", "no"),
    ],
)
def test_bad_parameters(kind, name, value):
    with pytest.raises((ValueError, TypeError), match=f"{name} must be .*, not '?{value}"):
        kind(**{name: value})
