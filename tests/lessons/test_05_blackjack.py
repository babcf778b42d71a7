"""Lesson 05's claims, and its plain loop against the answer key."""

import numpy as np
import pytest

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.exercises import check
from rlcore.tasks import Blackjack
from tests.support import (
    assert_frequencies,
    assert_positive,
    assert_standard,
    definitions,
    over_seeds,
    quoted,
)

says = quoted(5)
GAME = Blackjack()
POLICY = GAME.stick_on(20)
TRUTH, BEST = exact.evaluate(GAME, POLICY), exact.solve(GAME)


@pytest.mark.parametrize("hands", [30_000, pytest.param(100_000, marks=pytest.mark.full)])
def test_the_plain_loop_agrees_with_the_fast_version(hands):
    lesson = definitions(5)
    lesson["game"] = GAME
    total, N = lesson["evaluate_by_playing"](20, hands, np.random.default_rng(0))
    fast = mc.predict(GAME, POLICY, episodes=50 * hands)
    assert_standard((total / N - fast.v) / (fast.sem * np.sqrt(fast.visits / N + 1)))


def test_what_the_answer_key_says():
    says(
        "sticking is worth −0.576 and hitting −0.569",
        "a hard 19 is worth *less* than a hard 12",
        "about a seventh",
        "lose 0.079",
        "loses 0.047",
    )
    assert BEST.q[GAME.state(16, 10)] == pytest.approx([-0.576, -0.569], abs=0.0005)
    hard, soft = v = GAME.grid(TRUTH.v)
    assert (v[:, 8:].min(axis=1) > v[:, :8].max(axis=1)).all()
    assert (hard[19 - 12] < hard[0]).all()
    assert hard[[19 - 12, 0], 9] == pytest.approx([-0.74, -0.57], abs=0.005)
    assert (v.argmin(axis=2) == 0).all()
    assert (soft[:8] > hard[:8]).all()
    assert round(np.divide(*np.median(GAME.grid(TRUTH.visit_share), axis=(1, 2)))) == 7
    assert np.subtract(*TRUTH.q[GAME.state(19, 10)]) > 0.5
    assert round(exact.evaluate(GAME, GAME.stick_on(17)).start_value, 3) == -0.079
    assert round(BEST.start_value, 3) == -0.047


def test_a_value_depends_on_what_the_policy_does_later():
    says("a hard 12 goes from −0.57 to −0.42", "The 20 stays just as it was")
    before, after = GAME.grid(TRUTH.v), GAME.grid(exact.evaluate(GAME, GAME.stick_on(17)).v)
    assert (after[:, 0] > before[:, 0]).all()
    assert round(after[0, 0, 9], 2) == -0.42
    assert after[:, 20 - 12] == pytest.approx(before[:, 20 - 12])


def test_never_going_bust():
    says("it loses 0.088 a hand", "a gain against 2 to 6", "a loss against every other card")

    def worth(hard):
        return exact.evaluate(GAME, GAME.stick_on(hard, 17)).start_value

    assert round(worth(12), 3) == -0.088
    gains = [worth(np.where(np.arange(1, 11) == card, 12, 17)) - worth(17) for card in range(1, 11)]
    assert np.sign(gains).tolist() == [-1, 1, 1, 1, 1, 1, -1, -1, -1, -1]


def test_homework_2_quotes_the_gap_in_the_optimal_values():
    says("the two values of $q_*$ differ by 0.0025")
    assert round(np.ptp(BEST.q[GAME.state(12, 4)]), 4) == 0.0025


@over_seeds
def test_what_goes_unseen(seed):
    says("the usable-ace half is full of holes", "hardly any", "The other half fills in")
    hard, soft = GAME.grid(np.isnan(mc.predict(GAME, POLICY, episodes=1000, seed=seed).v))
    assert_positive(soft.ravel() - 0.1)
    assert hard.sum() <= 2  # A hard state expects some ten visits.
    explored = mc.predict(GAME, POLICY, episodes=20_000, exploring_starts=True, seed=seed)
    assert explored.q_visits.all()


@over_seeds
def test_estimates(seed):
    says("about 95% of the states", "the very same numbers", "Exactly half", "about ±0.003")
    first, every = (
        mc.predict(GAME, POLICY, episodes=500_000, visit=v, seed=seed) for v in ("first", "every")
    )
    hard, soft = GAME.grid(abs(first.v - TRUTH.v))
    assert_positive((soft - hard).ravel())
    assert_frequencies((abs(first.v - TRUTH.v) < 2 * first.sem).astype(int), [0.0455, 0.9545])
    assert (first.v == every.v).all()
    assert all(
        len({S for S, _, _ in e}) == len(e)
        for e in mc.sample(GAME, GAME.stick_on(22), episodes=5000, seed=seed)
    )
    assert np.count_nonzero(first.q_visits) == 200
    assert round(2 * first.start_value.sem, 3) == 0.003


@over_seeds
def test_step_sizes(seed):
    says(
        "to halve it takes four times as many",
        "the error of the hard states levels off early",
        "the common, hard states gain",
        "still on their way from 0",
        "it beats every α",
        "Very early a constant α can lead",
    )

    def errors(alpha, episodes=200_000):
        v = mc.repeat(GAME, POLICY, episodes=episodes, repetitions=10, alpha=alpha, seed=seed).v[-1]
        return np.nanmean(GAME.grid(((v - TRUTH.v) ** 2).T), axis=(1, 2)) ** 0.5  # hard, soft

    averages = errors(None)
    assert errors(None, 50_000).mean(axis=1) / averages.mean(axis=1) == pytest.approx(2, rel=0.15)
    for alpha in (0.001, 0.003, 0.007, 0.01, 0.015, 0.02, 0.05, 0.3):
        assert (errors(alpha).mean(axis=1) > averages.mean(axis=1)).all()
    usual = errors(0.02)
    assert errors(0.02, 50_000)[0].mean() == pytest.approx(usual[0].mean(), rel=0.15)
    hard, soft = errors(0.003) - usual
    assert_positive(-hard)
    assert_positive(soft)
    assert_positive((errors(None, 300) - errors(0.02, 300))[1])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda total, dealer, ace: total >= 17, "ignores the dealer's card"),
        (
            lambda total, dealer, ace: total >= (12 if 2 <= dealer <= 6 else 17),
            "ignores the usable ace",
        ),
        (
            lambda total, dealer, ace: total >= (18 if ace else 21 if dealer == 10 else 13),
            "dearest choice",
        ),
    ],
)
def test_a_weak_strategy_is_told_why(rule, message, capsys):
    def my_strategy(*state):
        return "stick" if rule(*state) else "hit"

    check(my_strategy)
    assert message in capsys.readouterr().out
