"""The checker rejects a mutant of a solution just when a second judge does, which shares none of
its cases or comparisons. Run with -s for the counts."""

import copy
from collections import Counter
from functools import partial

import numpy as np
import pytest
from scipy import stats

from rlcore import _progress, exact
from rlcore import montecarlo as mc
from rlcore._stopping import Failure, Watchdog, attempt, beat
from rlcore.bandits import EpsilonGreedy, GaussianBandit, simulate
from rlcore.contextual import LinearBandit
from rlcore.exercises import check
from rlcore.tasks import Blackjack, RandomWalk, TabularTask, Task
from tests.exercises.mutation import mutants
from tests.exercises.right_answers import EXERCISES

pytestmark = pytest.mark.full

SECONDS = 0.5  # of processor time without progress, after which a mutant counts as endless

CAST, SWAP = "only a cast is gone", "two equal tables are swapped"
ORDER = "a round may go in any order"
FORGOTTEN = "the first sample replaces this value before it is used"

# The mutants that pass, and why they are right. Those of the two open-ended exercises, in `GOALS`,
# are right if they still reach the goal.
STILL_RIGHT = {
    "epsilon_greedy": {
        "1: if rng.random() <= epsilon:": "a draw equals ε with probability 0",
        "2: return rng.integers(len(Q))": CAST,
        "3: return rng.choice(np.flatnonzero(Q.max() == Q))": CAST,
        "3: return int(rng.choice(np.flatnonzero(Q.max() <= Q)))": "nothing is above the maximum",
    },
    "ucb_score": {
        "1: if n <= 0:": "a count is never negative",
        "3: return estimate + c * np.sqrt(np.log(t) / n)": CAST,
    },
    "thompson_step": {"1: return np.argmax(rng.beta(S + 1, F + 1))": CAST},
    "learn_per_context": {"1: N, Q = (np.zeros((contexts, k)), np.zeros((contexts, k)))": SWAP},
    "linucb_score": {"2: return w @ x + c * np.sqrt(x @ np.linalg.solve(A, x))": CAST},
    "first_visit": {
        "11: N[S], V[S] = (0.0, 0)": SWAP,
        "11: V[S], N[S] = (0, 0.0)": SWAP,
        "11: V[S], N[S] = (1.0, 0)": FORGOTTEN,
        "11: V[S], N[S] = (-1.0, 0)": FORGOTTEN,
    },
    "gradient_step": {"1: return theta + alpha * (G - theta @ x) * x": CAST},
    "Elimination": {
        "6: self.N, self.Q = (np.zeros(k), np.zeros(k))": SWAP,
        "6: self.Q, self.N = (np.ones(k), np.zeros(k))": FORGOTTEN,
        "7: self.waiting, self.alive = (list(range(k)), list(range(k)))": SWAP,
        "7: self.alive, self.waiting = (range(k), list(range(k)))": CAST,
        "10: return self.waiting[-1]": ORDER,
        "20: self.alive = [a for a in self.alive if self.upper[a] > highest_lower]": (
            "two bounds are equal with probability 0"
        ),
    },
    "NormalThompson": {"15: return self.rng.normal(m, s).argmax()": CAST},
    "LinearPolicy": {
        "6: self.rng, self.theta = (rng, np.ones((k, self.features)))": "preferences rise alike",
        "7: self.baseline, self.t = (0, 0.0)": SWAP,
        "7: self.t, self.baseline = (0.0, 0)": SWAP,
        "7: self.t, self.baseline = (0, 1.0)": FORGOTTEN,
        "7: self.t, self.baseline = (0, -1.0)": FORGOTTEN,
        "15: return self.rng.choice(len(self.pi), p=self.pi)": CAST,
    },
    "Neighbours": {
        "7: self.N, self.V = (np.zeros(task.n_states), np.zeros(task.n_states))": SWAP,
        "14: near = slice(max(0, S - self.reach), S + self.reach + 1)": "max takes either order",
    },
    "ActionValues": {
        "8: self.N, self.Q = (np.zeros(self.policy.shape), np.zeros(self.policy.shape))": SWAP
    },
    "MyControl": {
        "7: self.N, self.Q = (np.zeros(self.policy.shape), np.zeros(self.policy.shape))": SWAP
    },
}


def real(rng, *shape):
    return rng.normal(size=shape) if shape else rng.normal()


def tied(rng, *shape):
    return rng.integers(-2, 2, shape).astype(float)


def positive_definite(rng):
    root = real(rng, 3, 3)
    return root @ root.T + np.eye(3)


def cards(rng, count):
    return rng.integers(1, 11, count).tolist()


def steps(rng, count, *sizes):
    return [(*(int(rng.integers(size)) for size in sizes), real(rng)) for _ in range(count)]


def looping_task(rng):
    table = {
        S: {A: [(0.3, None, real(rng)), (0.7, (S + A) % 3, real(rng))] for A in range(3)}
        for S in range(3)
    }
    return TabularTask(table, start=0)


def fresh(rng):
    return np.random.default_rng(rng.integers(10**9))


INPUTS = {
    "incremental_mean": lambda r: (real(r), real(r), int(r.integers(1, 9))),
    "epsilon_greedy": lambda r: (tied(r, 4), r.random(), fresh(r)),
    "ucb_score": lambda r: (
        real(r),
        n := int(r.integers(4)),
        n + int(r.integers(1, 9)),
        r.random(),
    ),
    "gradient_update": lambda r: (real(r, 4), int(r.integers(4)), real(r), real(r), r.random()),
    "posterior_update": lambda r: (r.random(), r.random(), r.integers(2, size=5).tolist()),
    "thompson_step": lambda r: (r.integers(4, size=3), r.integers(4, size=3), fresh(r)),
    "p_best": lambda r: (*r.uniform(1, 9, (2, 3)), int(r.integers(1, 30)), fresh(r)),
    "learn_per_context": lambda r: (steps(r, 9, 2, 3), 2, 3),
    "ridge_update": lambda r: (positive_definite(r), real(r, 3), real(r, 3), real(r)),
    "linucb_score": lambda r: (positive_definite(r), real(r, 3), real(r, 3), r.random()),
    "returns": lambda r: (real(r, 5).tolist(), r.random()),
    "first_visit": lambda r: ([steps(r, 4, 3) for _ in range(3)],),
    "gradient_step": lambda r: (real(r, 3), real(r, 3), real(r), r.random()),
    "value_of": lambda r: (cards(r, r.integers(2, 5)),),
    "dealer_total": lambda r: (cards(r, 2), cards(r, 20)),
    "greedy_policy": lambda r: (tied(r, 3, 4),),
    "soft_probabilities": lambda r: (tied(r, 4), r.random()),
}


def behaves_alike(name, mutant):
    """On the same inputs and random numbers, it gives the very same results as the solution."""
    rng = np.random.default_rng(2718)
    for _ in range(2000):
        beat()
        inputs = INPUTS[name](rng)
        own, wanted = (f(*copy.deepcopy(inputs)) for f in (mutant, EXERCISES[name].solution))
        if name == "first_visit":  # An average that starts elsewhere is rounded differently.
            assert own == pytest.approx(wanted, abs=1e-12)
            continue
        np.testing.assert_equal(own, wanted)
        assert name == "ridge_update" or np.shape(own) == np.shape(wanted)
    return True


def strategy_is_good(name, mutant):
    game = Blackjack()
    policy = [[mutant(*state) == action for action in game.actions] for state in game.states]
    return exact.evaluate(game, policy).start_value > -0.055


def agent_is_good(name, mutant):
    """None if these runs cannot tell."""
    own, rival = (
        simulate(GaussianBandit(), agent, runs=60, seed=2718).run_rewards
        for agent in (mutant(), EpsilonGreedy(0.1))
    )
    margin = (own - rival).mean() - 0.12
    return None if abs(margin) < 2 * stats.sem(own - rival) else bool(margin > 0)


GOALS = {"my_strategy": strategy_is_good, "MyAgent": agent_is_good}
ARENAS = {
    "Elimination": lambda r: (GaussianBandit(k=4), [0.8 * r.random()]),
    "NormalThompson": lambda r: (GaussianBandit(k=4), r.uniform(0.3, 3, 3)),
    "LinearPolicy": lambda r: (LinearBandit(k=3, features=2), [2, r.random()]),
    "Neighbours": lambda r: (RandomWalk(9, 3), [np.full((9, 2), 0.5), int(r.integers(4))]),
    "ActionValues": lambda r: (looping_task(r), [r.dirichlet([1, 1, 1], 3)]),
    "MyControl": lambda r: (looping_task(r), [r.random()]),
}


def plays_alike(name, mutant):
    """Under the library's own runners, at the same seeds, it does just what the solution does."""
    rng = np.random.default_rng(2718)
    for seed in range(6):
        arena, settings = ARENAS[name](rng)

        def played(kind, arena=arena, settings=settings, seed=seed):
            if isinstance(arena, Task):
                runs = mc.learn(arena, kind(*settings), episodes=20, discount=0.8, seed=seed)
                return runs.history.v, runs.history.q, runs.history.policy
            return simulate(arena, kind(*settings), steps=50, runs=10, seed=seed).reward.mean

        np.testing.assert_equal(played(mutant), played(EXERCISES[name].solution))
    return True


@pytest.mark.parametrize("name", EXERCISES)
def test_every_mutant_that_changes_behaviour_is_rejected(name, monkeypatch, capsys):
    exercise, tally, passed = EXERCISES[name], Counter(), set()
    check(lambda *_: None, exercise)  # The cases are drawn now, outside the short time limit.
    monkeypatch.setattr(exercise, "seconds", SECONDS)
    monkeypatch.setattr(exercise, "mistakes", {})  # A diagnosis has no say in the verdict.
    judge = GOALS.get(name, plays_alike if name in ARENAS else behaves_alike)
    # A mutant of MyAgent is just one more agent to race, and a race takes seconds.
    every = 5 if name == "MyAgent" else 1
    for change, mutant in list(mutants(exercise.solution).items())[::every]:
        try:
            check(mutant, strict=True)
            passed.add(change)
        except AssertionError:
            pass
        with np.errstate(all="ignore"), _progress.watched(beat):
            second = Watchdog(60, 400, cpu_seconds=SECONDS).run(
                partial(attempt, judge, name, mutant)
            )
        right = None if second is None else not isinstance(second, Failure) and bool(second)
        free = STILL_RIGHT.get(name, {}).get(change) == ORDER
        assert right is None or (right or free) == (change in passed), change
        second_word = {None: "too near the goal to tell", True: "right", False: "differs"}[right]
        tally[f"{'passed' if change in passed else 'rejected'}, {second_word}"] += 1
    assert name in GOALS or passed == set(STILL_RIGHT.get(name, ()))
    assert tally.total() > 10
    with capsys.disabled():
        print(f"\n{name}: {dict(tally)}")
