"""Lesson 06's claims, and its plain loop against the fast version."""

import inspect

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.estimates import Estimate
from rlcore.exercises import check, control
from rlcore.tasks import Blackjack, RiskyGrid
from tests.montecarlo.test_control import GAME, loss
from tests.support import (
    SEEDS,
    assert_above,
    assert_frequencies,
    assert_near,
    assert_positive,
    definitions,
    quoted,
    recorded,
)

says = quoted(6)
GRID = RiskyGrid()


def losses(learn, seeds=12, episodes=500_000, **options):
    return Estimate.of(
        [loss(learn(GAME, episodes=episodes, seed=s, **options)) for s in range(seeds)]
    )


def test_the_plain_loop_equals_batch_1_on_the_same_episodes(monkeypatch):
    game = Blackjack()
    played = recorded(game, monkeypatch)
    learned = mc.exploring_starts(game, game.stick_on(20), episodes=1500, batch=1)
    script = iter(played)

    def next_episode(policy, rng, first):
        return next(script)[1][0]

    monkeypatch.setattr(game, "episode", next_episode)
    Q, policy = definitions(6)["exploring_starts"](
        game, game.stick_on(20), 1500, np.random.default_rng(0)
    )
    assert pytest.approx(np.nan_to_num(learned.q)) == Q
    untied = abs(Q[:, 0] - Q[:, 1]) > 1e-12  # Rounding may split a tie in one and not the other.
    assert (policy == learned.greedy)[untied].all()


def test_two_improvements_reach_the_optimum():
    says("Two. The first improvement is too timid")
    best = exact.solve(GAME).policy
    once = mc.improve(exact.evaluate(GAME, GAME.stick_on(20)).q)
    assert (once[:, 0] >= best[:, 0]).all()
    assert (once != best).any()
    assert (mc.improve(exact.evaluate(GAME, once).q) == best).all()


def test_exploring_starts():
    says(
        "about 0.001 a hand",
        "A small batch learns as the default does",
        "One of 100,000 wastes hands",
    )
    default, small, huge = (
        losses(mc.exploring_starts, policy=GAME.stick_on(20), batch=b) for b in (None, 300, 100_000)
    )
    assert_near(default, 0.001)
    assert_near(small, default.mean, truth_sem=default.sem)
    assert_above(huge, default)


def test_greedy_control_gets_stuck():
    says("about 0.07 below the optimum", "more hands do not help")
    short, long = (losses(mc.on_policy, 40, episodes=n, epsilon=0) for n in (100_000, 500_000))
    assert_near(long, 0.07, rounding=0.005)
    assert short.mean - long.mean < 0.002


def test_on_policy_blackjack():
    says(
        "−0.078 against the optimal −0.047", "worse than with ε = 0.1", "stick early", "At α = 0.03"
    )
    usual = losses(mc.on_policy, epsilon=0.1)
    assert usual.mean < 0.1 * (0.078 - 0.047)
    for worse in {"epsilon": 0.01}, {"epsilon": 0.5}, {"alpha": 0.03}:
        assert_above(losses(mc.on_policy, 5, **worse), usual)
    timid, best = (
        exact.solve(GAME, epsilon=0.5).policy.argmax(axis=1),
        exact.solve(GAME).policy.argmax(axis=1),
    )
    assert (timid < best).sum() > 10 * (timid > best).sum()


def routes(seeds=40, **options):
    """The value of each seed's greedy route: 0 along the edge, and −4 by the safe lane."""
    policies = (mc.on_policy(GRID, seed=seed, **options).greedy for seed in range(seeds))
    return np.array([exact.evaluate(GRID, policy).start_value for policy in policies]).round()


@pytest.mark.parametrize(("epsilon", "route"), [(0.1, 0), (0.5, -4)])
def test_the_route_changes_with_epsilon(epsilon, route):
    says("nearly always takes the edge, and at ε = 0.5 the safe lane")
    assert (
        exact.evaluate(GRID, mc.improve(exact.solve(GRID, epsilon=epsilon).q)).start_value == route
    )
    assert_frequencies(
        (routes(epsilon=epsilon, episodes=20_000) == route).astype(int), [0.05, 0.95]
    )


def test_decaying_epsilon_needs_a_step_that_forgets():
    says("four seeds out of five", "practically never")
    schedule = {"epsilon": 1, "final_epsilon": 0.05, "episodes": 10_000}
    assert_frequencies((routes(alpha=0.05, **schedule) == 0).astype(int), [0.2, 0.8])
    assert (routes(**schedule) < 0).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_importance_sampling(seed):
    says("unbiased but wild", "always lies between −1 and +1", "the two agree")
    options = {
        "behaviour": GAME.uniform_policy(),
        "start": (s := GAME.state(13, 2, True)),
        "states": [s],
        "seed": seed,
    }
    ordinary, weighted = (
        np.nan_to_num(
            mc.repeat(
                GAME, GAME.stick_on(20), episodes=300, repetitions=2000, weighted=w, **options
            ).of(s)
        )
        for w in (False, True)
    )
    assert_near(Estimate.of(ordinary[0]), -0.277204)
    assert_positive(weighted[0] + 0.277204)
    assert abs(weighted).max() <= 1 + 1e-12 < abs(ordinary).max()
    assert_positive((ordinary[2] + 0.277204) ** 2 - (weighted[2] + 0.277204) ** 2)
    assert np.corrcoef(ordinary[-1], weighted[-1])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("return policy", "return Q", "it returns Q"),
        ("G += R", "G = R", "averages the next reward"),
        ("Q[S].argmax()", "Q[S].argmin()", "not the one with the highest Q"),
        (
            "policy = task.uniform_policy()",
            "policy, epsilon = task.uniform_policy(), 0.1",
            "not ε-soft",
        ),
        ("return policy", "return task.uniform_policy()", "never improved"),
    ],
)
def test_a_broken_control_loop_is_told_why(right, wrong, message, capsys):
    namespace = dict(vars(control))
    exec(inspect.getsource(control.my_control).replace(right, wrong), namespace)
    check(namespace["my_control"])
    assert message in capsys.readouterr().out
