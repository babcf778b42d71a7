"""Lesson 01's claims, and its plain loops against the fast agents."""

from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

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
    tables = fast.H if name == "gradient_bandit" else np.vstack([fast.Q, fast.N])
    assert_same_means(slow, tables.T)


@over_seeds
def test_greedy_usually_tries_one_arm(seed):
    says("Usually it does not", "In most runs it tries only one arm", "chance decides which arm")
    counts = play(EpsilonGreedy(0), seed, 60, values=[1.0, 0.5, 1.5]).agent.N
    assert_positive(((counts > 0).sum(axis=0) == 1) - 0.5)
    for arm in range(3):  # No arm is its choice in most runs.
        assert_positive(0.5 - (counts.argmax(axis=0) == arm))


@over_seeds
def test_what_one_run_usually_shows(seed):
    says("so it can correct an early mistake", "the visit usually gets the highest probability")
    greedy, exploring, gradient = (
        play(agent, seed, 60, values=[1.0, 0.5, 1.5])
        for agent in (EpsilonGreedy(0), EpsilonGreedy(0.1), GradientBandit(0.3))
    )
    assert_above(exploring.optimal[-1], greedy.optimal[-1])
    assert_positive((gradient.agent.H.argmax(axis=0) == 2) - 0.5)
    says("At step 1 nothing changes")
    assert not play(GradientBandit(0.3), seed, 1).agent.H.any()
    says("The estimate with α = 0.1 usually stays closer")
    results = (
        play(EpsilonGreedy(0, alpha), seed, 200, values=[0.0], noise=0.5, drift=0.15)
        for alpha in (None, 0.1)
    )
    average, constant = (abs(one.agent.Q - one.problem.q_star)[0] for one in results)
    assert_positive((constant < average) - 0.5)


def test_the_worked_numbers():
    says(f"0.40 + 1/3 × (1.20 − 0.40) = {np.mean([0.1, 0.7, 1.2]):.2f}")
    few, many = 2 * np.sqrt(np.log(100) / np.array([4, 64]))
    says(f"2 × √({np.log(100):.1f} / 4) = {few:.1f}", f"64 pulls has only {many:.1f}")
    says("the probabilities are {:.0%}, {:.0%} and {:.0%}".format(*softmax([1, 0, 0])))
    says("weight {:g}, the one before it {:g}".format(*(0.1 * 0.9 ** np.arange(2))))


@over_seeds
def test_the_testbed(seed):
    says("about 1.0 per step, although about 1.54", "about a third", "earns 0 on average", "91%")
    greedy, rare, often, always = (play(EpsilonGreedy(e), seed) for e in (0, 0.01, 0.1, 1))
    assert_near(stretch(greedy.reward), 1.0, rounding=0.05)
    assert_near(Estimate.of(greedy.problem.best), 1.54, rounding=0.005)
    assert_near(greedy.optimal[-1], 1 / 3, rounding=0.03)
    assert_beats(often, rare)
    assert_beats(rare, greedy)
    assert_near(always.mean_reward, 0)
    says("ε = 0.1 earns more in 1000 steps", "more often than greedy, but it earns less")
    assert_above(play(EpsilonGreedy(0.5), seed).optimal[-1], greedy.optimal[-1])
    assert_beats(greedy, play(EpsilonGreedy(0.5), seed))
    assert_near(play(EpsilonGreedy(0.1), seed, 2000, noise=0).optimal[-1], 0.91)


@over_seeds
def test_pairing_cancels_the_luck_that_rivals_share(seed):
    says("uses this comparison to say which agent is best", "removes the luck that they share")
    greedy, often, seldom = (play(EpsilonGreedy(e), seed) for e in (0, 0.1, 0.01))
    lead = compare(often, seldom)
    assert lead.sem < min(often.mean_reward.sem, seldom.mean_reward.sem)
    (sentence,) = plots.curves([greedy, often, seldom]).headline
    assert sentence.startswith("“ε = 0.1” is best")
    assert f"“ε = 0.01” by {lead}" in sentence
    says("± ranges overlap", "about five times its own uncertainty")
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
    says(
        "more noise makes the advantage of ε = 0.1 over greedy smaller",
        "exploring only lowers the reward",
    )
    says("With σ = 3, one reward is a poor estimate, and ε = 0.1 earns more than greedy")

    def lead(noise, initial):
        agents = EpsilonGreedy(0.1, initial=initial), EpsilonGreedy(0, initial=initial)
        return np.subtract(*(play(agent, seed, noise=noise).run_rewards for agent in agents))

    for noise, expected in (0, 0.5), (1, 0.3), (3, 0.2):
        assert_near(Estimate.of(lead(noise, 0)), expected, rounding=0.05)
    assert_near(Estimate.of(lead(0, 100)), -0.15, rounding=0.005)
    assert_positive(-lead(1, 100))
    assert_positive(lead(3, 100))
    assert (play(EpsilonGreedy(0, initial=100), seed, 10, noise=3).agent.N == 1).all()


@over_seeds
def test_tracking(seed):
    says("about 0.7 per step, and α = 0.1 earns nearly 0.9", "compared with 76% for ε-greedy")
    good = drifted(EpsilonGreedy, (0.1, 0.1), seed)
    assert_ends_on_best(good, 0.76)
    assert_near(good.mean_reward, 0.88, rounding=0.005)
    assert_near(drifted(EpsilonGreedy, (0.1,), seed).mean_reward, 0.7, rounding=0.005)


@over_seeds
def test_the_step_size_must_suit_the_drift(seed):
    says("Both earn less than α = 0.1", "Faster drift needs a larger α")
    good = drifted(EpsilonGreedy, (0.1, 0.1), seed)
    for alpha in (0.002, 0.5, 1):
        assert_beats(good, drifted(EpsilonGreedy, (0.1, alpha), seed))
    assert_beats(*(drifted(EpsilonGreedy, (0.1, alpha), seed, 0.1) for alpha in (0.5, 0.1)))


@over_seeds
def test_optimism(seed):
    says(
        "about 86% of the time, compared with 76%",
        "1.45 per step, compared with 1.30 for $Q_1 = 5$ and 1.20 for $Q_1 = 10$",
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
    assert play(EpsilonGreedy(0, 0.01, 5), seed).agent.Q.mean() > 1.54
    assert_near(Estimate.of((gloomy.agent.N > 0).sum(axis=0) == 1), 0.85, rounding=0.005)


@over_seeds
def test_optimism_and_ucb_fail_under_drift(seed):
    says(
        "There is no such first estimate",
        "about half of the time",
        "UCB even has the lowest regret at step 4000",
    )
    says("is about a third larger", "the regret of both agents grows faster")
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
    says("removes most of UCB's extra regret")
    steady, ucb, forgetful = (
        play(agent, seed, 10_000, spread=0, drift=0.01).run_rewards
        for agent in (EpsilonGreedy(0.1, 0.1), UCB(2), UCB(2, 0.1))
    )
    assert_positive(forgetful - (ucb + steady) / 2)


@over_seeds
def test_ucb(seed):
    says("earns about 1.1", "falls to about 0.9", "about 1.39 with", "about 1.48 with")
    says("about 1.30 per step", "usually has the smallest bonus", "become nearly equal")
    assert_near(play(EpsilonGreedy(0.1), seed).mean_reward, 1.30, rounding=0.005)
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
    assert np.ptp(run["Q"][-1] + run["bonus"][-1]) < np.ptp(run["Q"][-1]) / 2


@over_seeds
def test_the_baseline(seed):
    says("about 85% of the time", "about 49%", "hardly matters")
    shifted, centred = (play(GradientBandit(0.1), seed, mean=mean) for mean in (4, 0))
    assert shifted.optimal.mean == pytest.approx(centred.optimal.mean, abs=0.002)
    assert_ends_on_best(shifted, 0.85)
    assert_ends_on_best(play(GradientBandit(0.1, False), seed, mean=4), 0.49)
    assert (
        abs(play(GradientBandit(0.1, False), seed).mean_reward.mean - centred.mean_reward.mean)
        < 0.02
    )
    says("does less harm")
    low, high = (play(GradientBandit(0.1, False), seed, mean=mean).regret[-1] for mean in (-4, 4))
    assert_above(high, low)
    assert_above(low, centred.regret[-1])


@over_seeds
def test_the_parameter_study(seed):
    says("highest in the middle", "UCB is first, optimism is second, and the gradient bandit")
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
    says("the best ε-greedy agent at every $c$ from 1/16 to 2")
    assert (table["reward"][table["c"] <= 2] > peaks[-1] + 0.04).all()


@over_seeds
def test_the_two_leaders_are_no_tie(seed):
    says("known only to about ± 0.03", "by about 0.024 ± 0.005")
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
        "about 1.54 per step, as random",
        "about 0.45 per step after 1 try, and almost nothing after 50",
    )
    agent = definitions(1)["ExploreThenCommit"]
    hasty, patient = (
        simulate(GaussianBandit(), agent(tries), steps=10 * tries + 1, runs=400, seed=seed)
        for tries in (1, 50)
    )
    assert_near(patient.regret[499], 500 * 1.54, rounding=500 * 0.005)
    assert_near(hasty.reward[-1], hasty.best[-1] - 0.45, rounding=0.005)
    assert patient.regret.mean[-1] - patient.regret.mean[-2] < 0.03

    says(
        "explore-then-commit has more regret",
        "The best number of tries is about 7",
        "a little less regret",
    )
    # The best of ten averages of m rewards has a mean q* of 1.539 √(m / (m + 1)).
    m = np.arange(1, 51)
    regret = 1.539 * (1000 - (1000 - 10 * m) * np.sqrt(m / (m + 1)))
    assert regret[6] == pytest.approx(regret.min(), abs=2)
    rival = play(EpsilonGreedy(0.1), seed).regret[-1]
    assert_above(rival, Estimate(regret[6], 0))
    assert_above(Estimate(regret[19], 0), rival)
