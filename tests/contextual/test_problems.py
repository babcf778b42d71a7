import numpy as np
import pandas as pd
import pytest

from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit, GradientBandit, simulate, trace
from rlcore.contextual import ClassificationBandit, ColourBandit, LinearBandit, PerContext
from rlcore.estimates import Estimate
from tests.bandits.test_simulation import AllAlways, Always
from tests.support import assert_near


@pytest.mark.parametrize(
    "reliability", [0.4, *(pytest.param(end, marks=pytest.mark.full) for end in (0, 1))]
)
def test_q_star_is_the_mean_reward_given_the_clue(reliability):
    run = trace(ColourBandit(2, 3, reliability), EpsilonGreedy(1), steps=8000)
    for clue, arm in np.ndindex(3, 2):
        own = (run.contexts == clue) & (run.actions == arm)
        assert_near(Estimate.of(run.rewards[own]), run.q_star[own, arm][0])


def test_linear_rewards():
    problem = LinearBandit(weights=[[1, 2, 9], [3, -1, 9]], intercept=True, irrelevant=1, noise=0)
    run = trace(problem, UCB(), steps=20)
    x = run.contexts[:, 1]
    assert run.rewards == pytest.approx(np.where(run.actions == 0, 1 + 2 * x, 3 - x))


def test_each_run_meets_every_row_once_before_any_repeats():
    X, y = np.arange(7.0)[:, None], list("badbada")
    run = trace(ClassificationBandit(X, y), UCB(), steps=14)
    rows = run.contexts[:, 0].astype(int)
    assert sorted(rows[:7]) == sorted(rows[7:]) == list(range(7))
    assert (run.rewards == (np.array(list("abd"))[run.actions] == np.array(y)[rows])).all()
    first = simulate(ClassificationBandit(X, y), Always(0), steps=1).reward[0]
    assert_near(first, 3 / 7)
    assert first.sem > 0  # The runs differ.


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones((3, 2)), [0, 1], "one label for each of the 3 rows"),
        ([[1, 2], [3, np.nan]], [0, 1], r"not nan \(at X\[1, 1\]\)"),
        ([1, 2], [0, 1], r"shape \(rows, features\)"),
        (pd.DataFrame({"a": ["x", "y"]}), [0, 1], "X must be an array of numbers"),
        (np.ones((2, 2)), [0, None], "y must have no empty cells"),
    ],
)
def test_bad_data(X, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ClassificationBandit(X, y)


def test_each_context_has_a_learner_of_its_own():
    run = trace(ColourBandit(k=2, colours=3), PerContext(UCB()), steps=200)
    for clue, arm in np.ndindex(3, 2):
        own = (run.contexts == clue) & (run.actions == arm)
        assert run.agent.tables["counts"][arm, clue, 0] == own.sum()
        assert run.agent.tables["values"][arm, clue, 0] == pytest.approx(run.rewards[own].mean())


def test_runs_and_contexts_do_not_mix():
    result = simulate(ColourBandit(k=3, noise=0), PerContext(UCB()), steps=200, runs=3)
    assert result.agent.tables["values"] == pytest.approx(result.problem.table)


@pytest.mark.parametrize("agent", [UCB(), GradientBandit(), Always(1)], ids=lambda a: a.label)
def test_with_one_context_it_is_the_plain_agent(agent):
    one, other = (
        simulate(ColourBandit(colours=1), a, steps=50, runs=5) for a in (agent, PerContext(agent))
    )
    assert (one.reward.mean == other.reward.mean).all()


def test_per_context_explains_what_it_cannot_do():
    class Counter(AllAlways):
        def start(self, setting):
            self.t = 0

        def update(self, actions, rewards):
            self.t += 1

    with pytest.raises(TypeError, match="Counter changes t"):
        simulate(ColourBandit(), PerContext(Counter(np.array([0]))), runs=1)
    for problem in (GaussianBandit(), LinearBandit()):
        with pytest.raises(ValueError, match="discrete contexts"):
            simulate(problem, PerContext(UCB()))
