"""Lesson 02's claims, and its plain loop against the fast agent."""

import numpy as np
import pytest
from scipy import stats

from rlcore import plots
from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    GradientBandit,
    InCohorts,
    Softmax,
    lai_robbins,
    simulate,
    trace,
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
    assert_same_means(slow, np.vstack([fast.S, fast.F]).T)


@over_seeds
def test_softmax_levels_off(seed):
    says("less often. With a low τ")
    says("stays near 70%", "its curve keeps rising", "With a high τ, it is nearly random")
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
    says("it helps after 1 toss", "it does a little harm", "helps after any number of tosses")

    def relative_error(heads, tails, n):
        seen = np.arange(n + 1)
        errors = (heads + seen) / (heads + tails + n) - 0.6, seen / n - 0.6
        return np.sqrt(np.divide(*(stats.binom.pmf(seen, n, 0.6) @ e**2 for e in errors)))

    assert relative_error(9, 1, 1) < 1 < relative_error(9, 1, 20) < 1.2
    assert relative_error(9, 1, 1000) == pytest.approx(1, abs=0.01)
    assert all(relative_error(6, 4, n) < 1 for n in (1, 20, 1000))
    says("the error is about twice as large")
    assert relative_error(45, 5, 100) / relative_error(9, 1, 100) == pytest.approx(2, abs=0.05)


def test_intervals_and_matching():
    says("about three times narrower", "arm 2 gets 40% of the pulls, and arm 1 gets 4%")
    assert round(np.ptp(Beta(4, 8).interval()) / np.ptp(Beta(31, 71).interval())) == 3
    chances = [probability_best([Beta(60, 40), Beta(50, 50), Beta(n, n)]) for n in (1, 10, 200)]
    assert chances[0] == pytest.approx([0.56, 0.04, 0.40], abs=0.005)
    assert chances[0][2] > chances[1][2] > chances[2][2]


@over_seeds
def test_only_the_best_arms_belief_gets_narrow(seed):
    says("only the best arm's belief gets narrow")
    agent = simulate(THREE, BetaThompson(), steps=300, seed=seed).agent
    counts = agent.S + agent.F + 2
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
        "about 212, that of UCB about 54, and that of Thompson sampling about 19",
        "lies *below*",
        "has much less regret there",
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
    says("about 1.47 per step", "too low is far worse", "costs almost nothing")
    priors = (0, 1), (3, 1), (-3, 1), (0, 10), (0, 0.1)
    right, high, low, vague, sure = (
        simulate(GaussianBandit(), GaussianThompson(*p), seed=seed) for p in priors
    )
    assert_near(right.mean_reward, 1.47, rounding=0.005)
    assert low.regret.mean[-1] > 3 * high.regret.mean[-1]
    assert stretch(right.reward, 0).mean - stretch(vague.reward, 0).mean < 0.02
    assert_beats(vague, sure)
    says("UCB earns a little more")
    assert_beats(simulate(GaussianBandit(), UCB(1.0), seed=seed), right)


@over_seeds
def test_scattered_rewards_make_a_vague_mean(seed):
    says("it stays less sure about")
    rewards = np.random.default_rng(seed).normal(size=(200, 3))
    widths = [
        [np.ptp(NormalInverseGamma().update(1.5 + s * r).interval()) for r in rewards]
        for s in (4, 0.5)
    ]
    assert_positive(np.greater(*widths) - 0.5)


@over_seeds
def test_the_trial(seed):
    says("0.99996", "about 89%", "about 548 successes, and the trial had 461")
    good, patients = np.array([138, 138, 185]), np.array([315, 310, 304])
    beliefs = [Beta().update(g, n - g) for g, n in zip(good, patients, strict=True)]
    assert probability_best(beliefs)[2] == pytest.approx(0.99996, abs=5e-6)
    result = simulate(BernoulliBandit(values=good / patients), BetaThompson(), steps=929, seed=seed)
    assert_near(Estimate.of(929 * result.run_rewards), 548, rounding=0.5)
    shares = (result.agent.S[2] + result.agent.F[2]) / 929
    assert_near(Estimate.of(shares), 0.887, rounding=0.0005)


def test_the_worked_numbers():
    says("At $\\tau = 1$ the first arm gets 73%", "it gets 99%", "higher about 40% of the time")
    assert [round(1 / (1 + np.exp(-1 / tau)), 2) for tau in (1, 0.2)] == [0.73, 0.99]
    assert probability_best([Beta(60, 40), Beta(1, 1)]) == pytest.approx([0.6, 0.4])


def test_the_round_on_show_follows_the_rule_and_belongs_to_one_run():
    whole = trace(THREE, BetaThompson(), steps=9)
    counts = np.ones((3, 2))
    for t, (arm, reward) in enumerate(zip(whole.actions, whole.rewards, strict=True)):
        run = trace(THREE, BetaThompson(), steps=t + 1)
        assert plots.thompson_round(run, phase=2).table()["draw"].argmax() == arm
        before = Beta(*counts[arm])
        counts[arm] += reward, 1 - reward
        (sentence,) = plots.thompson_round(run, phase=4).headline
        assert sentence.endswith(f"arm {arm} changes from {before} to {Beta(*counts[arm])}.")


@over_seeds
def test_noise_adds_regret(seed):
    says("is larger. With more noise")
    quiet, noisy = (
        simulate(GaussianBandit(noise=s), GaussianThompson(noise=s), runs=100, seed=seed)
        for s in (1, 2)
    )
    assert_positive(noisy.run_regrets - quiet.run_regrets)


@over_seeds
def test_the_public_programme(seed):
    says("about 0.263", "about 928 people", "about 53 more", "is 0.295, and about 39 more")
    says("The even split has no bias", "differ by about 0.15", "The bias is largest for")
    problem = BernoulliBandit(values={"control": 0.30, "coaching": 0.35, "apprenticeship": 0.42})
    agents = InCohorts(BetaThompson(), 1), InCohorts(BetaThompson(), 400), EpsilonGreedy(1)
    single, large, even = (simulate(problem, agent, steps=1200, seed=seed) for agent in agents)

    def of(result, arm, column="average"):
        return Estimate(*result.arms().loc[arm, [column, f"{column}_sem"]])

    for result, average in (single, 0.263), (large, 0.295), (even, 0.3):
        assert_near(of(result, "control"), average, rounding=0.0005)
    assert_near(of(single, "apprenticeship", "pulls"), 928, rounding=0.5)
    for result, jobs in (single, 53), (large, 39):
        assert_near(Estimate.of(even.run_regrets - result.run_regrets), jobs, rounding=0.5)
    best, control = of(single, "apprenticeship"), of(single, "control")
    assert_near(Estimate(best.mean - control.mean, best.sem + control.sem), 0.15, rounding=0.005)
    assert_above(Estimate(best.mean - 0.42, best.sem), Estimate(control.mean - 0.3, control.sem))
