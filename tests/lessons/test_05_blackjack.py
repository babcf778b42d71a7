"""Lesson 05's claims, and its plain loop against the answer key."""

import re

import numpy as np
import pytest

from rlcore import exact, plots
from rlcore import montecarlo as mc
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
WATCHED = GAME.state(13, 2, True)


@pytest.mark.parametrize("hands", [30_000, pytest.param(100_000, marks=pytest.mark.full)])
def test_the_plain_loop_agrees_with_the_fast_version(hands):
    lesson = definitions(5)
    lesson["game"] = GAME
    V, N = lesson["evaluate_by_playing"](20, hands, np.random.default_rng(0))
    fast = mc.predict(GAME, POLICY, episodes=50 * hands)
    assert_standard((V - fast.v) / (fast.sem * np.sqrt(fast.visits / N + 1)))


@over_seeds
def test_the_numbers_on_show_follow_the_rule(seed):
    says("The exact answer is −0.28", "This is a soft 13 against 2")
    assert round(TRUTH.v[WATCHED], 2) == -0.28
    lesson, rng = definitions(5), np.random.default_rng(seed)
    lesson["game"] = GAME
    played = [lesson["play_hand"](20, rng, first_cards=[1, 2, 2]) for _ in range(50)]
    returns = np.array([hand.reward for hand in played])
    for n in range(1, 51):
        words, sums = plots.hands(played, TRUTH, watch=n).headline[0].split(":")
        assert words.endswith("soft 13 against 2")
        shown = [float(x) for x in re.findall(r"-?\d+(?:\.\d+)?", sums.replace("−", "-"))]
        before, after = returns[: n - 1].sum() / max(1, n - 1), returns[:n].mean()
        assert shown == pytest.approx([before, 1, n, returns[n - 1], before, after], abs=0.00501)


def test_the_rule_for_naturals_changes_only_the_value_of_a_deal():
    says("changes the value of a deal, but not the value of any state")
    casino = exact.evaluate(Blackjack(naturals=True), POLICY)
    assert casino.v == pytest.approx(TRUTH.v)
    assert casino.start_value > TRUTH.start_value + 0.003


def test_what_the_answer_key_says():
    says(
        "sticking has the value −0.576 and hitting has the value −0.569",
        "a hard 19 has a lower value (−0.74) than a hard 12 (−0.57)",
        "The sums 20 and 21 have high values",
        "Below 20, a usable ace raises the value",
        "lowest when the dealer shows an ace",
        "sticking on 19 has a much higher value",
        "about one seventh",
        "the value of a deal is −0.079",
        "a negative value, −0.047",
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
    says("a hard 12 rises from −0.57 to −0.42", "a hard 20 stays at 0.43")
    before, after = GAME.grid(TRUTH.v), GAME.grid(exact.evaluate(GAME, GAME.stick_on(17)).v)
    assert (after[:, 0] > before[:, 0]).all()
    assert after[0, [0, 20 - 12], 9] == pytest.approx([-0.42, 0.43], abs=0.005)
    assert after[:, 20 - 12] == pytest.approx(before[:, 20 - 12])


def test_never_going_bust():
    says(
        "a deal is −0.088", "better when the dealer shows 2 to 6", "worse against every other card"
    )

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
    says(
        "many soft states have no visits", "Almost all hard states", "all 400 pairs get an estimate"
    )
    hard, soft = GAME.grid(np.isnan(mc.predict(GAME, POLICY, episodes=1000, seed=seed).v))
    assert_positive(soft.ravel() - 0.1)
    assert hard.sum() <= 2  # A hard state expects some ten visits.
    explored = mc.predict(GAME, POLICY, episodes=20_000, exploring_starts=True, seed=seed)
    assert explored.q_visits.all()


@over_seeds
def test_estimates(seed):
    says(
        "about 95% of the states",
        "exactly the same estimates",
        "exactly half",
        "still larger with a usable ace",
        "two standard errors are about 0.26",
        "about ±0.003",
    )
    first, every = (
        mc.predict(GAME, POLICY, episodes=500_000, visit=v, seed=seed) for v in ("first", "every")
    )
    hard, soft = GAME.grid(abs(first.v - TRUTH.v))
    assert_positive((soft - hard).ravel())
    assert_frequencies((abs(first.v - TRUTH.v) < 2 * first.sem).astype(int), [0.0455, 0.9545])
    assert (first.v == every.v).all()
    watched = mc.sample(GAME, POLICY, episodes=100_000, start=WATCHED, seed=seed)
    assert round(2 * watched.returns()[watched.t == 0].std() / 50**0.5, 2) == 0.26
    assert all(
        len({S for S, _, _ in e}) == len(e)
        for e in mc.sample(GAME, GAME.stick_on(22), episodes=5000, seed=seed)
    )
    assert np.count_nonzero(first.q_visits) == 200
    assert round(2 * first.start_value.sem, 3) == 0.003


@over_seeds
def test_step_sizes(seed):
    says(
        "to halve the error, you need four times as many hands",
        "its error stops falling",
        "many visits, so their error becomes smaller",
        "still too close to 0, and their error becomes larger",
        "a smaller error than every constant α",
        "In the first few hundred hands, a constant α can be better",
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
