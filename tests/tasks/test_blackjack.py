from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore import exact
from rlcore.estimates import Estimate
from rlcore.tasks import Blackjack, hand_value
from tests.support import assert_near, assert_standard

GAME = Blackjack()


@pytest.mark.parametrize(
    ("cards", "value"),
    [
        ([1, 5], (16, True)),
        ([2, 9, 1], (12, False)),
        ([1, 10, 1], (12, False)),
        ([2, 3, 1], (16, True)),
    ],
)
def test_aces(cards, value):
    assert hand_value(cards) == value


@given(st.lists(st.integers(1, 10), max_size=8))
def test_a_hand_is_worth_the_best_way_to_count_its_aces(cards):
    sums = [sum(way) for way in product(*[(1, 11) if card == 1 else (card,) for card in cards])]
    best = max((total for total in sums if total <= 21), default=min(sums))
    assert hand_value(cards) == (best, best != sum(cards))


def test_naturals():
    assert Blackjack(naturals=True).deal(cards=[1, 10, 7, 7, 7]).reward == 1
    assert Blackjack(naturals=True).deal(cards=[1, 10, 10, 1]).reward == 0
    hand = GAME.deal(cards=[1, 10, 7, 7, 7])
    hand.stick()
    assert (hand.reward, hand.dealer) == (0, [7, 7, 7])
    with pytest.raises(ValueError, match="hand is over"):
        hand.hit()


@pytest.mark.parametrize("naturals", [pytest.param(False, marks=pytest.mark.full), True])
def test_playing_the_cards_out_agrees_with_the_model(naturals):
    game, rng = Blackjack(naturals), np.random.default_rng(0)
    truth, hands = exact.evaluate(game, game.uniform_policy()), 150_000
    returns, rewards, visits = defaultdict(list), [], Counter()
    for _ in range(hands):
        hand = game.deal(rng)
        while hand.reward is None:
            hand.hit() if rng.random() < 0.5 else hand.stick()
        rewards.append(hand.reward)
        for state, action in hand.steps:
            returns[game.state(state), action].append(hand.reward)
            visits[game.state(state)] += 1
    assert_near(Estimate.of(rewards), truth.start_value)
    estimates = {pair: Estimate.of(found) for pair, found in returns.items()}
    assert_standard(
        [(e.mean - truth.q[pair]) / e.sem for pair, e in estimates.items() if e.sem > 0]
    )
    expected = truth.visit_share * visits.total()
    assert_standard([(visits[s] - expected[s]) / expected[s] ** 0.5 for s in range(200)])


def test_states_and_policies():
    s = GAME.state(13, dealer=2, usable_ace=True)
    assert (GAME.n_states, GAME.n_actions, GAME.states[s]) == (200, 2, (13, 2, True))
    assert GAME.state((13, 2, 1)) == s == GAME.grid(np.arange(200))[1, 13 - 12, 2 - 1]
    chart = GAME.stick_on(17, soft=[19, 13] + [18] * 8)
    assert [
        chart[GAME.state(*state), 0] for state in [(13, 2, True), (13, 2, False), (18, 1, True)]
    ] == [1, 0, 0]
    assert not GAME.repeats


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GAME.state(11, dealer=2), "sum must be a whole number from 12 to 21"),
        (lambda: GAME.state(13, dealer=11), r"dealer \(an ace is 1"),
        (lambda: GAME.state(13, dealer=2, usable_ace="yes"), "usable_ace must be"),
        (lambda: GAME.stick_on([17, 18]), "one sum or ten"),
        (lambda: hand_value([11]), "a card"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
