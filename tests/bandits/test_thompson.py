from decimal import Decimal, localcontext

import numpy as np
import pytest

from rlcore.bandits import (
    BernoulliBandit,
    BetaThompson,
    GaussianBandit,
    GaussianThompson,
    lai_robbins,
    simulate,
)
from rlcore.bayes import Beta, Normal, NormalInverseGamma, probability_best
from tests.bandits.test_agents import taught
from tests.support import assert_frequencies, assert_near, stretch

HISTORY = [(0, 1), (1, 0), (0, 0), (0, 1), (1, 1)]


def test_beta_choices_match_the_probability_of_being_best():
    agent = taught(BetaThompson([(1, 3), (0.5, 0.5), (2, 1)]), 3, HISTORY, runs=50_000)
    assert_frequencies(agent.choose(), probability_best([Beta(3, 4), Beta(1.5, 1.5), Beta(2, 1)]))


@pytest.mark.parametrize(
    ("noise", "prior"), [(3, Normal(1, 2, 3)), (None, NormalInverseGamma(1, 1, 1, 4))]
)
def test_gaussian_draws_and_choices_match_the_posterior(noise, prior):
    history = [(arm, 6 * reward - 2) for arm, reward in HISTORY]
    agent = taught(GaussianThompson(1, 2, noise), 3, history, runs=50_000)
    beliefs = [prior.update([r for a, r in history if a == arm]) for arm in range(3)]
    assert_frequencies(agent.choose(), probability_best(beliefs))
    for belief, draws in zip(beliefs, agent.mu, strict=True):
        assert_frequencies(np.searchsorted(belief.interval(0.8), draws), [0.1, 0.8, 0.1])


@pytest.mark.full
def test_gaussian_thompson_on_the_testbed():
    result = simulate(GaussianBandit(), GaussianThompson(), runs=8000)
    assert_near(result.mean_reward, 1.469, truth_sem=0.003)
    assert_near(stretch(result.reward), 1.523, truth_sem=0.003)
    assert_near(stretch(result.optimal), 0.917, truth_sem=0.0015)


@pytest.mark.parametrize("steps", [1000, pytest.param(100_000, marks=pytest.mark.full)])
def test_regret_on_ten_close_arms(steps):
    problem = BernoulliBandit(values=[0.5] + [0.4] * 9)
    assert lai_robbins(problem) == pytest.approx(44.70, abs=0.005)
    regret = simulate(problem, BetaThompson(), steps=steps, runs=100).regret
    for step, value, sem in (1000, 65, 1), (10_000, 172, 5), (100_000, 256, 5):
        if step <= steps:
            assert_near(regret[step - 1], value, truth_sem=sem)


@pytest.mark.parametrize(
    ("worse", "best"),
    [(0.3, 0.1 + 0.2), (0.5, 0.5 + 1e-9), (0.4, 0.40003), (0.4, 0.4001), (1e-30, 1 - 1e-15)],
)
def test_lai_robbins_keeps_its_digits_for_close_arms(worse, best):
    with localcontext(prec=80):
        p, q = Decimal(worse), Decimal(best)
        slope = (q - p) / (p * (p / q).ln() + (1 - p) * ((1 - p) / (1 - q)).ln())
    assert lai_robbins(BernoulliBandit(values=[worse, best])) == pytest.approx(float(slope))


def test_lai_robbins_slopes():
    assert lai_robbins(GaussianBandit(values=[1, 1, 0.5, -1], noise=2)) == 8 / 0.5 + 8 / 2
    assert lai_robbins(BernoulliBandit(values=[1, 0])) == 0
    with pytest.raises(ValueError, match="fixed values"):
        lai_robbins(GaussianBandit())


@pytest.mark.parametrize("reward", [2, -1])
def test_a_beta_agent_refuses_other_rewards(reward):
    with pytest.raises(ValueError, match=rf"\[0, 1\] for BetaThompson, not {reward}"):
        simulate(GaussianBandit(values=[reward], noise=0), BetaThompson())


@pytest.mark.parametrize(
    "prior", [(0, 1), (1, -1), 1, (1, 2, 3), [(1, 1)] * 2, "flat", (1, np.nan)], ids=str
)
def test_bad_priors(prior):
    with pytest.raises((TypeError, ValueError), match="prior must"):
        simulate(BernoulliBandit(k=3), BetaThompson(prior))


def test_a_beta_serves_as_a_prior_like_its_counts():
    problem, sizes = BernoulliBandit(k=3), {"steps": 20, "runs": 10}
    first, second = (simulate(problem, BetaThompson(p), **sizes) for p in (Beta(9, 1), (9, 1)))
    assert first.run_rewards.tolist() == second.run_rewards.tolist()
