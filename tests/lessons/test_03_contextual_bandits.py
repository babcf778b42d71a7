"""Lesson 03's claims, and its plain loop against the fast agent."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from rlcore.bandits import UCB, EpsilonGreedy, simulate, trace
from rlcore.contextual import (
    ClassificationBandit,
    ColourBandit,
    LinearBandit,
    LinearEpsilonGreedy,
    LinearGradient,
    LinearThompson,
    LinUCB,
    Log,
    PerContext,
    Supervised,
    replay,
)
from rlcore.estimates import Estimate
from tests.contextual.test_log import LINES, logged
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

says = quoted(3)


def test_the_plain_loop_learns_what_the_fast_agent_does():
    loop, rng = definitions(3)["linucb"], np.random.default_rng(0)
    slow = []
    for _ in range(600):
        arms = rng.permutation(3)  # The loop gives ties to its first arm.
        A, b = loop(
            lambda: np.array([1, rng.uniform(-1, 1)]),
            lambda x, arm, arms=arms: rng.normal(LINES.fixed[arms[arm]] @ x),
            *(3, 2, 30, 1.5, 2),
        )
        slow.append(np.linalg.solve(A, b[:, :, None])[arms.argsort()])
    fast = simulate(LINES, LinUCB(1.5, 2), steps=30, runs=10_000).agent.weights
    assert_same_means(slow, np.moveaxis(fast, -1, 0))


@over_seeds
def test_clues(seed):
    says("about twice as much", "reliability of 0.2 it is ahead", "far from done")

    def both(**problem):
        agents = PerContext(EpsilonGreedy()), EpsilonGreedy()
        return [simulate(ColourBandit(**problem), a, runs=1000, seed=seed) for a in agents]

    looking, blind = both()
    assert round(looking.mean_reward.mean / blind.mean_reward.mean) == 2
    for reliability in (0, 0.2):
        assert_beats(*both(reliability=reliability)[::-1])
    many = both(colours=50)
    assert_beats(*many)
    assert_above(looking.optimal[-1], many[0].optimal[-1])


@over_seeds
def test_false_credit_fades(seed):
    says("Only in the end", "but the true ones with them")

    def sizes(steps, ridge):
        problem, agent = LinearBandit(3, 6, irrelevant=3), LinearEpsilonGreedy(0.1, ridge)
        weights = abs(simulate(problem, agent, steps=steps, runs=100, seed=seed).agent.weights)
        return np.array([weights[:, :3].mean(axis=(0, 1)), weights[:, 3:].mean(axis=(0, 1))])

    early = sizes(100, 1)
    assert_positive(early[1] - 3 * sizes(2000, 1)[1])
    for shrinkage in early - sizes(100, 100):
        assert_positive(shrinkage)


@over_seeds
def test_linear_agents(seed):
    says("earns nothing", "even beats ε = 0.1", "at any α", "about 75 against 125", "about 220")

    def play(agent):
        return simulate(LinearBandit(k=5, features=5), agent, runs=200, seed=seed)

    fixed, ucb, sampling = play(LinearEpsilonGreedy(0.1)), play(LinUCB()), play(LinearThompson())
    assert_near(play(UCB()).mean_reward, 0)
    assert_beats(play(LinearEpsilonGreedy(0)), fixed)
    for alpha in (0.1, 0.3, 0.5, 0.7, 1, 3):
        assert_beats(fixed, play(LinearGradient(alpha)))
    for result, regret in (ucb, 75), (sampling, 125), (fixed, 220):
        assert_near(result.regret[-1], regret, rounding=2.5)
    assert_positive(
        play(LinUCB(4)).run_rewards
        - ucb.run_rewards
        - (play(LinearThompson(4)).run_rewards - sampling.run_rewards)
    )
    assert_beats(ucb, play(LinUCB(ridge=100)))
    assert_beats(sampling, play(LinearThompson(ridge=100)))


@over_seeds
def test_bands_are_narrow_where_an_arm_is_best(seed):
    says("mostly where it is best")
    agent = simulate(LINES, LinUCB(2), steps=100, runs=100, seed=seed).agent
    widths = np.array([agent.predict([[1, -0.7], [1, 0.7]], run)[1] for run in range(100)])
    assert_positive(widths[:, 0, 1] - widths[:, 0, 0])
    assert_positive(widths[:, 2, 0] - widths[:, 2, 1])


@over_seeds
def test_linucb_can_drop_an_arm(seed):
    says("in some runs even at $c = 1$, and in most at $c = 0$")

    def dropped(c):
        early, late = (
            simulate(LINES, LinUCB(c), steps=n, runs=400, seed=seed) for n in (200, 1000)
        )
        return (early.agent.weights == late.agent.weights).all(axis=1).any(axis=0)

    assert_positive(dropped(1) - 0.05)
    assert_positive(dropped(0) - 0.5)


@over_seeds
def test_the_digits(seed):
    says("about 91%", "right 86%", "about 100 more", "about 94%", "about 72%", "84%", "32%")
    X, y = load_digits(return_X_y=True)

    def play(agent, share):
        result = simulate(ClassificationBandit(X / 16, y), agent, steps=len(y), runs=10, seed=seed)
        assert_near(result.mean_reward, share, rounding=0.005)
        return result

    told, ucb = play(Supervised(), 0.91), play(LinUCB(0.25), 0.86)
    assert_near(Estimate.of(len(y) * (told.run_rewards - ucb.run_rewards)), 100, rounding=5)
    for result in (told, ucb):
        late = Estimate(stretch(result.reward, -300).mean, (0.94 * 0.06 / 3000) ** 0.5)
        assert_near(late, 0.94, rounding=0.005)
    pictures = ucb.agent.weights.reshape(10, 8, 8, -1)
    assert abs(pictures[:, :, 0]).mean() < abs(pictures).mean() / 10
    assert_positive(-pictures[0, 3:5, 3:5].mean(axis=(0, 1)))
    play(LinearEpsilonGreedy(0.05), 0.72)
    play(LinearEpsilonGreedy(0), 0.72)
    play(LinearThompson(0.1), 0.84)
    play(LinearThompson(1), 0.32)


@over_seeds
def test_a_good_agents_log_flatters_a_useless_agent(seed):
    says("It looks as good as the agent that made the log")
    log = Log(logged(LINES, LinUCB(), 3000, seed), arm="arm", reward="won", context=[0, 1])
    with pytest.warns(UserWarning, match="uniformly random"):
        outcome = replay(log, EpsilonGreedy(1), seed=seed)
    assert_near(outcome, log.rewards.mean())
    assert_above(outcome, Estimate.of(trace(LINES, EpsilonGreedy(1), seed=seed).rewards))
