"""The races under the build-it-yourself exercises: who enters, and what their folds claim."""

import re

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.bandits import (
    UCB,
    BernoulliBandit,
    EpsilonGreedy,
    GaussianBandit,
    GaussianThompson,
    SimpleAgent,
    simulate,
)
from rlcore.contextual import LinearBandit, LinearGradient, LinUCB
from rlcore.estimates import Estimate
from rlcore.exercises import check, entered
from rlcore.exercises.bandits import Elimination
from rlcore.exercises.blackjack import ActionValues
from rlcore.exercises.contextual import LinearPolicy
from rlcore.exercises.control import MyControl
from rlcore.exercises.prediction import Neighbours
from rlcore.exercises.thompson import NormalThompson
from rlcore.tasks import Blackjack, RandomWalk, RiskyGrid
from tests.exercises.right_answers import EXERCISES
from tests.support import (
    assert_above,
    assert_beats,
    assert_near,
    assert_positive,
    definitions,
    lesson,
    quoted,
)

BUILT = [Elimination, NormalThompson, LinearPolicy, Neighbours, ActionValues, MyControl]


def race_with(number, answer=None):
    """The lesson's lab, with this class in place of the blank one."""
    walk = RandomWalk(states=1000, stride=100)
    earlier_cells = {"game": Blackjack(), "walk": walk, "fair": walk.uniform_policy()}
    name, namespace = BUILT[number - 1].__name__, definitions(number) | earlier_cells
    (source,) = [c.source for c in lesson(number).cells if f"entered({name}(" in c.source]
    namespace[name] = answer or namespace[name]
    exec(source, namespace)
    return namespace[re.search(r"^def (\w+)", source, re.M)[1]]


@pytest.mark.parametrize(
    "number", [pytest.param(n, marks=[pytest.mark.full] * (n < 6)) for n in range(1, 7)]
)
def test_a_race_runs_with_a_blank_a_right_and_a_crashing_answer(number):
    right = BUILT[number - 1]
    alone = race_with(number)
    assert alone.error is None and "your" not in repr(alone.picture)
    assert alone.frame.printed[0].startswith(f"To add {right.__name__}")
    both = race_with(number, right)
    assert "your" in repr(both.picture) and not both.frame.printed
    crashing = type(right.__name__, (right,), {"update": lambda *_: [][0]})
    assert "IndexError" in race_with(number, crashing).error


def test_an_answer_that_had_to_be_stopped_stays_out_until_it_is_rewritten(monkeypatch, capsys):
    def update(self, episode):
        while episode:
            pass

    monkeypatch.setattr(EXERCISES["MyControl"], "seconds", 0.2)
    check(looping := type("MyControl", (MyControl,), {"update": update}))
    assert entered(looping(0.1)) == []
    assert "MyControl is left out" in capsys.readouterr().out
    assert len(entered(MyControl(0.1))) == 1


def test_entered_takes_an_instance_and_leaves_it_as_it_was():
    (own,) = entered(given := Elimination(0.5))
    assert (own.label, own.c, given.label) == ("your Elimination", 0.5, "Elimination, c = 0.5")
    with pytest.raises(TypeError, match="rival must be an instance"):
        entered(Elimination)


def test_an_entered_agents_lambda_sees_the_copy_that_learns():
    class Greedy(SimpleAgent):
        def __init__(self):
            self.best = lambda: int(self.Q.argmax())

        def start(self, k, rng):
            self.Q = np.ones(k)

        def choose(self):
            return self.best()

        def update(self, action, reward):
            self.Q[action] = reward

    (own,) = entered(Greedy())
    result = simulate(BernoulliBandit(values=[0.0, 1.0]), own, steps=5, runs=2)
    assert result.reward.mean.tolist() == [0, 1, 1, 1, 1]


def assert_level(one, other):
    assert_near(Estimate.of(one - other), 0)


@pytest.mark.full
def test_elimination():
    quoted(1)("about half the regret of ε-greedy. It has more than UCB", "four runs out of ten")
    agents = *map(Elimination, (0.25, 1, 2)), UCB(1), EpsilonGreedy(0.1)
    hasty, fair, slow, ucb, blind = (simulate(GaussianBandit(), a, runs=200) for a in agents)
    assert_near(fair.regret[-1], blind.regret[-1].mean / 2, truth_sem=blind.regret[-1].sem / 2)
    assert_beats(ucb, fair)
    assert_beats(blind, slow)
    quoted(1)("costs less than removing arms too late")
    assert_beats(hasty, slow)
    best = hasty.problem.q_star.argmax(axis=0)
    lost = [arm not in own.alive for arm, own in zip(best, hasty.agent.copies, strict=True)]
    assert_near(Estimate.of(lost), 0.4)
    assert np.ptp(np.diff(hasty.regret.mean)[500:]) < 0.02 * hasty.regret.mean[-1] / 1000


@pytest.mark.full
def test_normal_thompson():
    quoted(2)(
        "your curves should be close to ours at every σ", "The regret is larger. With more noise"
    )
    regrets = []
    for sigma in 0.5, 2, 3:
        agents = NormalThompson(0, 1, sigma), GaussianThompson(0, 1, sigma)
        own, ours = (simulate(GaussianBandit(noise=sigma), a, runs=100) for a in agents)
        assert_level(own.run_rewards, ours.run_rewards)
        regrets.append(own.regret[-1])
    assert_above(regrets[1], regrets[0])
    assert_above(regrets[2], regrets[1])


@pytest.mark.full
def test_linear_policy():
    quoted(3)(
        "α = 0.3 has less regret than the smallest and the largest α",
        "LinUCB has less than half the regret",
    )
    problem = LinearBandit(k=5, features=3, intercept=True)
    own, ours = (
        simulate(problem, a, steps=500, runs=80)
        for a in (LinearPolicy(3, 0.3), LinearGradient(0.3))
    )
    assert_level(own.run_rewards, ours.run_rewards)
    agents = *map(LinearGradient, (0.03, 0.3, 3)), LinUCB()
    slow, fair, hasty, ucb = (simulate(problem, a, steps=500, runs=1000) for a in agents)
    assert_beats(fair, slow)
    assert_beats(fair, hasty)
    assert_above(fair.regret[-1], Estimate(2 * ucb.regret[-1].mean, 2 * ucb.regret[-1].sem))


@pytest.mark.full
def test_neighbours():
    quoted(4)(
        "less than half the error of every-visit",
        "more accurate than gradient Monte Carlo",
        "even larger than that of every-visit",
    )
    walk = RandomWalk(states=1000, stride=100)
    fair, groups = walk.uniform_policy(), mc.aggregation(walk, 10)

    def errors(learner, runs=20):
        v = mc.learn(walk, learner, episodes=200, runs=runs).v
        return Estimate.of(np.sqrt(np.nanmean((v - exact.evaluate(walk, fair).v) ** 2, axis=1)))

    near, table = errors(Neighbours(fair, 50), runs=40), errors(mc.EveryVisit(fair), runs=40)
    assert_above(table, Estimate(2 * near.mean, 2 * near.sem))
    for alpha in 0.001, 0.003, 0.009:
        assert_above(errors(mc.Gradient(fair, groups, alpha=alpha)), near)
    assert_above(errors(Neighbours(fair, 500), runs=5), table)


@pytest.mark.full
def test_action_values():
    quoted(5)("typically about 0.05 away", "Half of your points are then exactly 0")
    game = Blackjack()
    truth = exact.evaluate(game, policy := game.stick_on(20))
    q = mc.learn(game, ActionValues(policy), episodes=100_000).q[0]
    assert_near(Estimate.of((q - truth.q).ravel() ** 2), 0.05**2, rounding=0.05**2 - 0.045**2)
    ordinary = type("Ordinary", (ActionValues,), {"exploring_starts": False})
    q = mc.learn(game, ordinary(policy), episodes=20_000).q[0]
    assert (policy == 0).mean() == 0.5 and not q[policy == 0].any()


@pytest.mark.full
def test_my_control():
    quoted(6)("within about 0.3 of the best ε-soft value", "for all runs to agree on the route")
    grid, best = RiskyGrid(), exact.solve(RiskyGrid(), epsilon=0.2).start_value
    runs = mc.learn(grid, MyControl(0.2), episodes=1000, runs=40)
    followed, greedy = (exact.start_values(grid, p) for p in (runs.policy, runs.greedy))
    assert_near(Estimate.of(best - followed), 0.3, rounding=0.05)
    assert exact.start_values(grid, runs.history.policy).max() <= best + 1e-9
    assert_positive(greedy - followed - 2)
    assert greedy.std() > 2 * followed.std()
