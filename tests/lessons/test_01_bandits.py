"""Lesson 01's claims, and its plain loops against the fast agents."""

from functools import cache

import numpy as np
import pytest

from rlcore import plots
from rlcore.bandits import (
    UCB,
    EpsilonGreedy,
    GaussianBandit,
    GradientBandit,
    compare,
    parameter_study,
    simulate,
    trace,
)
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

says = quoted(1)
PLAYED = {}


def play(agent, seed, steps=1000, **problem):
    """Many claims are about the same few results."""
    arms = GaussianBandit(**problem)
    key = repr(agent), repr(arms), steps, seed
    if key not in PLAYED:
        PLAYED[key] = simulate(arms, agent, steps=steps, seed=seed)
    return PLAYED[key]


@cache
def drifted(kind, arguments, seed, drift=0.01):
    problem = GaussianBandit(spread=0, drift=drift)
    return simulate(problem, kind(*arguments), steps=10_000, runs=400, seed=seed)


def assert_ends_on_best(result, share):
    assert_near(stretch(result.optimal), share, rounding=0.005)


@pytest.mark.parametrize(
    ("name", "agent", "setting"),
    [
        ("simple_bandit", EpsilonGreedy(0.2), 0.2),
        ("ucb_bandit", UCB(1.5), 1.5),
        ("gradient_bandit", GradientBandit(0.3), 0.3),
    ],
)
def test_a_plain_loop_learns_what_the_fast_agent_does(name, agent, setting):
    loop, values, rng = definitions(1)[name], [1.0, 0.5, 1.5], np.random.default_rng(0)
    slow = np.array(
        [loop(lambda a: rng.normal(values[a]), 3, 60, setting, rng) for _ in range(800)]
    )
    fast = simulate(GaussianBandit(values=values), agent, steps=60, runs=20_000).agent
    tables = (
        fast.preferences if name == "gradient_bandit" else np.vstack([fast.values, fast.counts])
    )
    assert_same_means(slow, tables.T)


@over_seeds
def test_greedy_usually_tries_one_arm(seed):
    says(
        "Usually it tries just one",
        "greedy usually keeps the first arm",
        "which arm that is, is luck",
    )
    counts = play(EpsilonGreedy(0), seed, 500, values=[1.0, 0.5, 1.5]).agent.counts
    assert_positive(((counts > 0).sum(axis=0) == 1) - 0.5)
    for arm in range(3):  # No arm is its choice in most runs.
        assert_positive(0.5 - (counts.argmax(axis=0) == arm))


@over_seeds
def test_the_testbed(seed):
    says("about 1.0, where about 1.54", "about a third", "it earns 0", "91\\%")
    greedy, rare, often, always = (play(EpsilonGreedy(e), seed) for e in (0, 0.01, 0.1, 1))
    assert_near(stretch(greedy.reward), 1.0, rounding=0.05)
    assert_near(Estimate.of(greedy.problem.best), 1.54, rounding=0.005)
    assert_near(greedy.optimal[-1], 1 / 3, rounding=0.03)
    assert_beats(often, rare)
    assert_beats(rare, greedy)
    assert_near(always.mean_reward, 0)
    says("ε = 0.5 pulls the best arm more often than greedy, yet earns less")
    assert_above(play(EpsilonGreedy(0.5), seed).optimal[-1], greedy.optimal[-1])
    assert_beats(greedy, play(EpsilonGreedy(0.5), seed))
    assert_near(play(EpsilonGreedy(0.1), seed, 2000, noise=0).optimal[-1], 0.91)


@over_seeds
def test_pairing_cancels_the_luck_that_rivals_share(seed):
    says("a line says who leads", "the luck that they share cancels")
    greedy, often, seldom = (play(EpsilonGreedy(e), seed) for e in (0, 0.1, 0.01))
    lead = compare(often, seldom)
    assert lead.sem < min(often.mean_reward.sem, seldom.mean_reward.sem)
    last_line = plots.curves([greedy, often, seldom]).headline[-1]
    assert last_line == f"“ε = 0.1” leads “ε = 0.01” by {lead} a step."
    says("The two ranges overlap", "about five times its own ±")
    rival = play(EpsilonGreedy(0.13), seed)
    lead = compare(often, rival)
    assert lead.mean < 2 * (often.mean_reward.sem + rival.mean_reward.sem)
    assert_near(lead, 5 * 2 * lead.sem)


@over_seeds
def test_the_smaller_epsilon_wins_in_the_long_run(seed):
    says("by step 10,000")
    assert_beats(*(play(EpsilonGreedy(e), seed, 10_000) for e in (0.01, 0.1)))


@over_seeds
def test_noise_and_the_lead_of_exploring(seed):
    says("about 0.5 with no noise, 0.3 at σ = 1 and 0.2 at σ = 3", "about 0.15 a step")
    says("a first estimate of 100 forces that")

    def lead(noise, initial):
        agents = EpsilonGreedy(0.1, initial=initial), EpsilonGreedy(0, initial=initial)
        return np.subtract(*(play(agent, seed, noise=noise).run_rewards for agent in agents))

    for noise, expected in (0, 0.5), (1, 0.3), (3, 0.2):
        assert_near(Estimate.of(lead(noise, 0)), expected, rounding=0.05)
    assert_near(Estimate.of(lead(0, 100)), -0.15, rounding=0.005)
    assert_positive(-lead(1, 100))
    assert_positive(lead(3, 100))
    assert (play(EpsilonGreedy(0, initial=100), seed, 10, noise=3).agent.counts == 1).all()


@over_seeds
def test_tracking(seed):
    says(
        "Sample averages earn about 0.7 a step, and α = 0.1 nearly 0.9", "against 76% for ε-greedy"
    )
    good = drifted(EpsilonGreedy, (0.1, 0.1), seed)
    assert_ends_on_best(good, 0.76)
    assert_near(good.mean_reward, 0.88, rounding=0.005)
    assert_near(drifted(EpsilonGreedy, (0.1,), seed).mean_reward, 0.7, rounding=0.005)


@over_seeds
def test_the_step_size_must_suit_the_drift(seed):
    says("Both do far worse", "Faster drift favours a larger α")
    good = drifted(EpsilonGreedy, (0.1, 0.1), seed)
    for alpha in (0.002, 0.5, 1):
        assert_beats(good, drifted(EpsilonGreedy, (0.1, alpha), seed))
    assert_beats(*(drifted(EpsilonGreedy, (0.1, alpha), seed, 0.1) for alpha in (0.5, 0.1)))


@over_seeds
def test_optimism(seed):
    says(
        "about 86% of the time, against 76%",
        "1.45, against 1.30 for 5 and 1.20 for 10",
        "85% of runs",
    )
    wild, book, mild, gloomy = (play(EpsilonGreedy(0, 0.1, q), seed) for q in (10, 5, 1, -2))
    realist = play(EpsilonGreedy(0.1, 0.1), seed)
    assert_above(realist.reward[50], book.reward[50])
    assert_ends_on_best(book, 0.86)
    assert_ends_on_best(realist, 0.76)
    assert_near(wild.mean_reward, 1.20, rounding=0.005)
    assert_near(mild.mean_reward, 1.45, rounding=0.005)
    assert_near(book.mean_reward, 1.30, rounding=0.005)
    assert play(EpsilonGreedy(0, 0.01, 5), seed).agent.values.mean() > 1.54
    assert_near(Estimate.of((gloomy.agent.counts > 0).sum(axis=0) == 1), 0.85, rounding=0.005)


@over_seeds
def test_optimism_and_ucb_fail_under_drift(seed):
    says("There is none.", "about half of the time", "UCB is even ahead at step 4000")
    says("each loses about a third more reward", "their curves bend upwards")
    steady = drifted(EpsilonGreedy, (0.1, 0.1), seed)
    optimists = [drifted(EpsilonGreedy, (0, 0.1, q), seed) for q in (0, 5, 10)]
    ucb, forgetful = drifted(UCB, (2,), seed), drifted(UCB, (2, 0.1), seed)
    for loser in (*optimists, ucb, forgetful):
        assert_above(stretch(steady.optimal), stretch(loser.optimal))
    for loser in (*optimists, ucb):
        assert_above(loser.regret[-1], steady.regret[-1])
    assert_above(steady.regret[3999], ucb.regret[3999])
    for stalled in (optimists[1], ucb):
        assert_ends_on_best(stalled, 0.5)
        assert_near(stalled.regret[-1], 4 / 3 * steady.regret.mean[-1])
        first_half = stalled.regret.mean[4999]
        assert stalled.regret.mean[-1] - first_half > 1.3 * first_half
    assert_beats(forgetful, ucb)


@pytest.mark.full
@over_seeds
def test_a_constant_step_wins_back_most_of_what_ucb_loses_to_drift(seed):
    """The margin over a half is about 0.012 a step, which is five errors at 2000 runs."""
    says("wins back most of the reward")
    steady, ucb, forgetful = (
        play(agent, seed, 10_000, spread=0, drift=0.01).run_rewards
        for agent in (EpsilonGreedy(0.1, 0.1), UCB(2), UCB(2, 0.1))
    )
    assert_positive(forgetful - (ucb + steady) / 2)


@over_seeds
def test_ucb(seed):
    says("earns about 1.1", "falls to about 0.9", "about 1.39 a step against 1.30", "about 1.48")
    one, two, five = (play(UCB(c), seed) for c in (1, 2, 5))
    for step, reward in (10, 0.0), (11, 1.1), (12, 0.9):
        assert_near(two.reward[step - 1], reward, rounding=0.05)
    assert_above(two.reward[10], two.reward[11])
    assert_above(two.reward[11], five.reward[11])
    assert_near(two.mean_reward, 1.39, rounding=0.005)
    assert_near(one.mean_reward, 1.48, rounding=0.005)
    assert_beats(play(EpsilonGreedy(0.1), seed), five)
    assert_beats(play(UCB(0), seed), play(EpsilonGreedy(0.1), seed))
    assert (two.agent.bonus.argmin(axis=0) == two.problem.q_star.argmax(axis=0)).mean() > 0.8
    run = trace(GaussianBandit(), UCB(2), seed=seed).memory
    assert np.ptp(run["values"][-1] + run["bonus"][-1]) < np.ptp(run["values"][-1]) / 2


@over_seeds
def test_the_baseline(seed):
    says("about 85% of the time", "about 49%", "hardly matters", "learns faster at first")
    shifted, centred = (play(GradientBandit(0.1), seed, mean=mean) for mean in (4, 0))
    assert shifted.optimal.mean == pytest.approx(centred.optimal.mean, abs=0.002)
    assert_ends_on_best(shifted, 0.85)
    assert_ends_on_best(play(GradientBandit(0.1, False), seed, mean=4), 0.49)
    assert (
        abs(play(GradientBandit(0.1, False), seed).mean_reward.mean - centred.mean_reward.mean)
        < 0.02
    )
    says("which hurts less")
    low, high = (play(GradientBandit(0.1, False), seed, mean=mean).regret[-1] for mean in (-4, 4))
    assert_above(high, low)
    assert_above(low, centred.regret[-1])
    hasty = play(GradientBandit(0.5), seed, mean=4)
    assert_above(hasty.optimal[50], shifted.optimal[50])
    assert_above(shifted.optimal[-1], hasty.optimal[-1])


@over_seeds
def test_the_parameter_study(seed):
    says("upside-down U", "UCB comes first, optimism close behind, then the gradient bandit")
    families = [
        [UCB(2.0**p) for p in range(-4, 3)],
        [EpsilonGreedy(0, 0.1, 2.0**p) for p in range(-2, 3)],
        [GradientBandit(2.0**p) for p in range(-5, 3)],
        [EpsilonGreedy(2.0**p) for p in range(-7, -1)],
    ]
    agents = [agent for family in families for agent in family]
    table = parameter_study(GaussianBandit(), agents, seed=seed)
    peaks = []
    for _, rewards in table.groupby("family", sort=False)["reward"]:
        assert 0 < rewards.argmax() < len(rewards) - 1
        peaks.append(rewards.max())
    assert len(peaks) == 4
    assert peaks == sorted(peaks, reverse=True)
    says("UCB beats the best ε at every $c$ from 1/16 to 2")
    assert (table["reward"][table["c"] <= 2] > peaks[-1] + 0.04).all()


@over_seeds
def test_the_two_leaders_are_no_tie(seed):
    says("known only to about ± 0.03", "by about 0.024, give or take 0.005")
    agents = UCB(1), EpsilonGreedy(0, 0.1, 1)
    ucb, optimist = (play(agent, seed) for agent in agents)
    lead, means = compare(ucb, optimist), (ucb.mean_reward, optimist.mean_reward)
    assert [round(2 * mean.sem, 2) for mean in means] == [0.03, 0.03]
    assert lead.mean < 2 * sum(mean.sem for mean in means)  # The bands overlap.
    assert_beats(ucb, optimist)
    assert_near(lead, 0.024, rounding=0.0005)
    assert 2 * lead.sem == pytest.approx(0.005, abs=0.001)


@over_seeds
def test_explore_then_commit(seed):
    says(
        "about 1.54 a step, as random",
        "about 0.45 a step after 1 try, and next to nothing after 50",
    )
    agent = definitions(1)["ExploreThenCommit"]
    hasty, patient = (
        simulate(GaussianBandit(), agent(tries), steps=10 * tries + 1, runs=400, seed=seed)
        for tries in (1, 50)
    )
    assert_near(patient.regret[499], 500 * 1.54, rounding=500 * 0.005)
    assert_near(hasty.reward[-1], hasty.best[-1] - 0.45, rounding=0.005)
    assert patient.regret.mean[-1] - patient.regret.mean[-2] < 0.03

    says("With 20 tries of each arm, it loses", "About 7 tries are best, and beat ε-greedy")
    # The best of ten averages of m rewards has a mean q* of 1.539 √(m / (m + 1)).
    m = np.arange(1, 51)
    regret = 1.539 * (1000 - (1000 - 10 * m) * np.sqrt(m / (m + 1)))
    assert regret[6] == pytest.approx(regret.min(), abs=2)
    rival = play(EpsilonGreedy(0.1), seed).regret[-1]
    assert_above(rival, Estimate(regret[6], 0))
    assert_above(Estimate(regret[19], 0), rival)
