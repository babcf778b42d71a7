"""Lesson 02's claims, and its plain loop against the fast agent."""

import numpy as np
import pytest
from scipy import stats

from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    GradientBandit,
    Softmax,
    lai_robbins,
    simulate,
)
from rlcore.bayes import Beta, NormalInverseGamma, probability_best
from rlcore.estimates import Estimate
from tests.support import (
    assert_above,
    assert_beats,
    assert_near,
    assert_positive,
    assert_same_means,
    definitions,
    over_seeds,
    quoted,
    stretch,
)

says = quoted(2)
THREE = BernoulliBandit(values=[0.3, 0.5, 0.7])


def test_the_plain_loop_learns_what_the_fast_agent_does():
    loop, rng = definitions(2)["thompson_sampling"], np.random.default_rng(0)
    slow = [loop(lambda a: rng.random() < THREE.values[a], 3, 50, rng) for _ in range(1000)]
    fast = simulate(THREE, BetaThompson(), steps=50, runs=20_000).agent
    assert_same_means(slow, np.vstack([fast.successes, fast.failures]).T - 1)


@over_seeds
def test_softmax_levels_off(seed):
    says("Less: when cold")
    says("levels off near 70%", "its curve keeps climbing", "When hot, it is nearly random")
    agents = Softmax(0.3), GradientBandit(0.1), Softmax(0.01), Softmax(5)
    soft, gradient, cold, hot = (
        simulate(GaussianBandit(), a, steps=3000, seed=seed) for a in agents
    )
    for step in (999, 2999):
        assert_near(soft.optimal[step], 0.7, rounding=0.005)
    assert_above(gradient.optimal[-1], gradient.optimal[999])
    assert_above(soft.optimal[-1], cold.optimal[-1])
    assert hot.optimal.mean[-1] < 0.2


def test_imagined_tosses():
    says("after 1 toss even this wrong idea helps", "After 20 it hurts a little", "helps all along")

    def relative_error(heads, tails, n):
        seen = np.arange(n + 1)
        errors = (heads + seen) / (heads + tails + n) - 0.6, seen / n - 0.6
        return np.sqrt(np.divide(*(stats.binom.pmf(seen, n, 0.6) @ e**2 for e in errors)))

    assert relative_error(9, 1, 1) < 1 < relative_error(9, 1, 20) < 1.2
    assert relative_error(9, 1, 1000) == pytest.approx(1, abs=0.01)
    assert all(relative_error(6, 4, n) < 1 for n in (1, 20, 1000))
    says("its error is about twice as large")
    assert relative_error(45, 5, 100) / relative_error(9, 1, 100) == pytest.approx(2, abs=0.05)


def test_intervals_and_matching():
    says("About three times", "arm 2 gets 40% of the pulls, and arm 1 gets 4%")
    assert round(np.ptp(Beta(4, 8).interval()) / np.ptp(Beta(31, 71).interval())) == 3
    chances = [probability_best([Beta(60, 40), Beta(50, 50), Beta(n, n)]) for n in (1, 10, 200)]
    assert chances[0] == pytest.approx([0.56, 0.04, 0.40], abs=0.005)
    assert chances[0][2] > chances[1][2] > chances[2][2]


@over_seeds
def test_only_the_best_arms_belief_gets_narrow(seed):
    says("only the best arm's belief gets narrow")
    agent = simulate(THREE, BetaThompson(), steps=400, seed=seed).agent
    counts = agent.successes + agent.failures
    assert (counts[2] > 3 * counts[:2].max(axis=0)).mean() > 0.8


@over_seeds
@pytest.mark.parametrize(
    ("agent", "regret"),
    [
        (BetaThompson(), 6.8),
        (BetaThompson([(3, 7), (5, 5), (7, 3)]), 2.6),
        (BetaThompson([(7, 3), (5, 5), (3, 7)]), 18.4),
        (UCB(2), 13.5),
        (UCB(0.5), 5.3),
    ],
)
def test_priors_in_small_samples(agent, regret, seed):
    says(str(regret))
    assert_near(simulate(THREE, agent, steps=100, seed=seed).regret[-1], regret, rounding=0.05)


@pytest.mark.full
@over_seeds
def test_the_long_run(seed):
    says(
        "about 212, UCB (at $c = 1$) about 54 and Thompson sampling about 19",
        "lies *below*",
        "still well ahead",
    )

    def regret(problem, agent):
        # A rare run is stuck for long, so the standard error needs many runs to be right itself.
        return simulate(problem, agent, steps=10_000, runs=1500, seed=seed).regret

    fixed, ucb, sampling = (regret(THREE, a) for a in (EpsilonGreedy(0.1), UCB(1), BetaThompson()))
    for curve, value in (fixed, 212), (ucb, 54), (sampling, 19):
        assert_near(curve[-1], value, rounding=0.5)
    assert fixed.mean[-1] - fixed.mean[4999] == pytest.approx(5000 * 0.1 * 0.2, rel=0.05)
    slopes = [(curve.mean[-1] - curve.mean[999]) / np.log(10) for curve in (sampling, ucb)]
    assert slopes[0] < lai_robbins(THREE) < slopes[1]
    assert sampling.mean[-1] < lai_robbins(THREE) * np.log(10_000)
    assert_above(regret(THREE, UCB(0.1))[-1], fixed[-1])
    close = BernoulliBandit(values=[0.5] + [0.4] * 9)
    assert_above(sampling[-1], regret(THREE, UCB(0.5))[-1])
    assert_above(regret(close, BetaThompson())[-1], regret(close, UCB(0.5))[-1])
    assert_above(regret(close, UCB(1))[-1], regret(close, EpsilonGreedy(0.1))[-1])


@over_seeds
def test_normal_priors(seed):
    says("about 1.47 a step", "Too low is far worse than too high", "costs next to nothing")
    priors = (0, 1), (3, 1), (-3, 1), (0, 10), (0, 0.1)
    right, high, low, vague, sure = (
        simulate(GaussianBandit(), GaussianThompson(*p), seed=seed) for p in priors
    )
    assert_near(right.mean_reward, 1.47, rounding=0.005)
    assert low.regret.mean[-1] > 3 * high.regret.mean[-1]
    assert stretch(right.reward, 0).mean - stretch(vague.reward, 0).mean < 0.02
    assert_beats(vague, sure)


@over_seeds
def test_scattered_rewards_make_a_vague_mean(seed):
    says("As a rule, yes")
    rewards = np.random.default_rng(seed).normal(size=(200, 3))
    widths = [
        [np.ptp(NormalInverseGamma().update(1.5 + s * r).interval()) for r in rewards]
        for s in (4, 0.5)
    ]
    assert_positive(np.greater(*widths) - 0.5)


@over_seeds
def test_the_trial(seed):
    says("0.99996", "about 89%", "about 548 successes against the trial's 461")
    good, patients = np.array([138, 138, 185]), np.array([315, 310, 304])
    beliefs = [Beta().update(g, n - g) for g, n in zip(good, patients, strict=True)]
    assert probability_best(beliefs)[2] == pytest.approx(0.99996, abs=5e-6)
    result = simulate(BernoulliBandit(values=good / patients), BetaThompson(), steps=929, seed=seed)
    assert_near(Estimate.of(929 * result.run_rewards), 548, rounding=0.5)
    shares = (result.agent.successes[2] + result.agent.failures[2] - 2) / 929
    assert_near(Estimate.of(shares), 0.887, rounding=0.0005)
