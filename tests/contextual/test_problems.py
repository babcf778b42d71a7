import numpy as np
import pandas as pd
import pytest

from rlcore.bandits import (
    UCB,
    Agent,
    BetaThompson,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    GradientBandit,
    Softmax,
    simulate,
    trace,
)
from rlcore.batch import pick
from rlcore.contextual import ClassificationBandit, ColourBandit, LinearBandit, PerContext
from rlcore.estimates import Estimate
from tests.bandits.test_simulation import Always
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
        (pd.DataFrame({"a": ["x", "y"]}), [0, 1], r"column 'a' holds 'x'.* pd.get_dummies\(X\)"),
        (np.array([[1, "x"], [2, "y"]]), [0, 1], r"column 1 holds 'x'.* pd.get_dummies"),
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
        assert run.agent.memory()["N"][arm, clue, 0] == own.sum()
        assert run.agent.memory()["Q"][arm, clue, 0] == pytest.approx(run.rewards[own].mean())


def test_runs_and_contexts_do_not_mix():
    result = simulate(ColourBandit(k=3, noise=0), PerContext(UCB()), steps=200, runs=3)
    assert result.agent.memory()["Q"] == pytest.approx(result.problem.table)


@pytest.mark.parametrize("agent", [UCB(), GradientBandit(), Always(1)], ids=lambda a: a.label)
def test_with_one_context_it_is_the_plain_agent(agent):
    one, other = (
        simulate(ColourBandit(colours=1), a, steps=50, runs=5) for a in (agent, PerContext(agent))
    )
    assert (one.reward.mean == other.reward.mean).all()


class Wrapper(Agent):
    def __init__(self, inner):
        self.inner = inner

    def start(self, setting):
        self.inner.start(setting)

    def choose(self):
        return self.inner.choose()

    def update(self, actions, rewards):
        self.inner.update(actions, rewards)


class MakesItsTableLate(Agent):
    def start(self, setting):
        self.shape, self.t = (setting.k, setting.runs), 0

    def choose(self):
        return np.full(self.shape[1], self.t) if self.t < self.shape[0] else self.Q.argmax(axis=0)

    def update(self, actions, rewards):
        if self.t == 0:
            self.Q = np.zeros(self.shape)
        self.Q[actions, np.arange(len(actions))] = rewards
        self.t += 1


class StartsWithWholeNumbers(Agent):
    def start(self, setting):
        self.Q = np.full((setting.k, setting.runs), 5)

    def choose(self):
        return self.Q.argmax(axis=0)

    def update(self, actions, rewards):
        pulled = np.arange(len(self.Q))[:, None] == actions
        self.Q = self.Q + pulled * (rewards - pick(self.Q, actions))


@pytest.mark.parametrize("agent", [Wrapper(UCB(0)), MakesItsTableLate(), StartsWithWholeNumbers()])
def test_any_agent_learns_each_context_apart(agent):
    result = simulate(ColourBandit(k=3, colours=3, noise=0), PerContext(agent), steps=60, runs=20)
    assert (result.optimal.mean[-5:] == 1).all()


def test_a_trace_has_the_tables_of_an_agent_of_your_own():
    run = trace(
        ColourBandit(k=3, colours=2, noise=0), PerContext(StartsWithWholeNumbers()), steps=40
    )
    assert run.memory["Q"][-1] == pytest.approx(run.problem.table[..., 0])


class Coins(ColourBandit):
    def pull(self, actions, expected):
        return (expected > 0).astype(float)


@pytest.mark.parametrize(
    "agent",
    [
        EpsilonGreedy(),
        UCB(),
        Softmax(),
        GradientBandit(),
        BetaThompson(),
        GaussianThompson(noise=None),
    ],
    ids=lambda agent: agent.label,
)
def test_our_agents_learn_as_separate_copies_of_them_do(agent):
    ours, separate = (
        trace(Coins(k=3, colours=3), PerContext(one), steps=60) for one in (agent, Wrapper(agent))
    )
    assert ours.actions.tolist() == separate.actions.tolist()


def test_per_context_needs_discrete_contexts():
    for problem in (GaussianBandit(), LinearBandit()):
        with pytest.raises(ValueError, match="discrete contexts"):
            simulate(problem, PerContext(UCB()))


def test_labels_that_are_a_categorical_are_taken_as_they_are():
    assert ClassificationBandit(np.eye(2), pd.Categorical(["a", "A"])).k == 2
