"""The exercises of lesson 05."""

from typing import Any

import numpy as np

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.exercises.averaging import FIRST_VISIT_SLIPS, LearnerExercise, known_episodes
from rlcore.exercises.exercise import Exercise, Goal, Wrong
from rlcore.exercises.guard import Crash, attempt
from rlcore.exercises.values import show, whole
from rlcore.tasks import Blackjack, Treatment, hand_value


def value_of(cards: list[int]) -> tuple[int, bool]:
    usable_ace = 1 in cards and sum(cards) + 10 <= 21
    return sum(cards) + 10 * usable_ace, usable_ace


def dealer_total(cards: list[int], deck: list[int]) -> int:
    while hand_value(cards)[0] < 17:
        cards = [*cards, deck.pop(0)]
    return hand_value(cards)[0]


def my_strategy(total: int, dealer: int, usable_ace: bool) -> str:
    if usable_ace:
        return "stick" if total >= 18 else "hit"
    return "stick" if total >= (13 if 2 <= dealer <= 6 else 17) else "hit"


class ActionValues(mc.SimpleLearner):
    exploring_starts = True

    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def start(self, task: Any, rng: np.random.Generator) -> None:
        self.gamma = task.discount
        self.Q, self.N = np.zeros(self.policy.shape), np.zeros(self.policy.shape)

    def update(self, episode: Any) -> None:
        G, first = 0.0, {}
        for S, A, R in reversed(episode):
            G = R + self.gamma * G
            first[S, A] = G  # An earlier visit overwrites a later one.
        for pair, G in first.items():
            self.N[pair] += 1
            self.Q[pair] += (G - self.Q[pair]) / self.N[pair]


def _dealer_who(draws: Any, value: Any = hand_value) -> Any:
    def play(cards: list[int], deck: list[int]) -> Any:
        while draws(*value(cards)):
            cards.append(deck.pop(0))
        return value(cards)[0]

    return play


def _cards(rng: np.random.Generator, count: int) -> list[int]:
    """From a deck that is rich in aces."""
    return [max(1, int(card)) for card in rng.integers(-1, 11, size=count)]


def _dealer_case(rng: np.random.Generator) -> tuple[Any, ...]:
    cards, deck = _cards(rng, 2), _cards(rng, 17)
    while sum(cards + deck[:-1]) > 21:  # Enough are left for a dealer who draws too many.
        deck.pop()
    return cards, deck


class _GoodStrategy(Goal):
    GOAL = -0.055

    def _judge(self, answer: Any) -> str:
        game, choices = Blackjack(), []
        states: Any = game.states
        for state in states:
            choices.append(choice := attempt(answer, *state))
            if not isinstance(choice, str) or choice not in game.actions:
                got = choice.report() if isinstance(choice, Crash) else {"returned": show(choice)}
                heading = self._heading(self._named(0, state))
                raise Wrong(heading | got | {"expected": '"stick" or "hit"'})
        own = exact.evaluate(game, np.array(choices)[:, None] == np.array(game.actions))
        if own.start_value > self.GOAL:
            return f"a deal is worth exactly {own.start_value:.4f}"
        best = exact.solve(game)
        costs = own.visit_share * (best.v - (own.policy * best.q).sum(axis=1))
        worst = int(costs.argmax())
        total, dealer, usable_ace = states[worst]
        sticks = game.grid(own.policy[:, 0])
        if (sticks == sticks[:, :, :1]).all():
            mistake = "it ignores the dealer's card; against 2 to 6, let the dealer go bust"
        elif (sticks[0] == sticks[1]).all():
            mistake = "it ignores the usable ace; with one, a hit cannot bust you"
        else:
            mistake = (
                f'its dearest choice is "{choices[worst]}" at {total=}, {dealer=}, {usable_ace=}'
            )
        raise Wrong(
            {
                "input": "all 200 states",
                "returned": f"a chart worth {own.start_value:.4f}",
                "expected": f"more than {self.GOAL}",
                "likely mistake": mistake,
            }
        )


EXERCISES = [
    Exercise(
        value_of,
        "Count every ace as 1. Then add 10, once, if there is an ace and the sum stays within 21.",
        lambda rng: _cards(rng, whole(rng, 2, 7)),
        {
            "an ace is never counted as 11": lambda c: (sum(c), False),
            "an ace stays 11 even when that busts the hand": lambda c: (
                sum(c) + 10 * (1 in c),
                1 in c,
            ),
            "it calls an ace usable even when it counts as 1": lambda c: (value_of(c)[0], 1 in c),
            "it treats 21 as bust": lambda c: (sum(c), False) if sum(c) == 11 else value_of(c),
            "it returns the sum alone; return (sum, usable ace)": lambda c: value_of(c)[0],
        },
    ),
    Exercise(
        dealer_total,
        "While hand_value(cards)[0] is below 17, move the first card of the deck into the hand.",
        _dealer_case,
        {
            "your dealer hits on 17": _dealer_who(lambda total, ace: total <= 17),
            "your dealer hits on a soft 17": _dealer_who(lambda total, ace: total < 17 + ace),
            "your dealer counts every ace as 1; use hand_value": _dealer_who(
                lambda total, ace: total < 17, lambda c: (sum(c), False)
            ),
            "your dealer draws at most one card": lambda cards, deck: hand_value(
                cards + deck[: hand_value(cards)[0] < 17]
            )[0],
            "your dealer draws from the back of the deck": lambda cards, deck: dealer_total(
                cards, deck[::-1]
            ),
            "your dealer sticks on 16": _dealer_who(lambda total, ace: total < 16),
            "your dealer sticks on 15": _dealer_who(lambda total, ace: total < 15),
        },
    ),
    _GoodStrategy(
        my_strategy,
        "A dealer who shows 2 to 6 often goes bust, so do not take that risk yourself. With a "
        "usable ace, a hit cannot bust you.",
    ),
    LearnerExercise(
        ActionValues,
        "Keep Q and N in the policy's shape. Go backwards for G, and note it in a dict by (S, A), "
        "so that the first visit is the one that stays. Then average what the dict holds.",
        lambda rng: known_episodes(rng, whole(rng, 1, 4), policy=True),
        tasks=lambda: [
            ("blackjack", game := Blackjack(), 15_000, [game.stick_on(20)]),
            ("the treatment task", task := Treatment(), 2000, [task.uniform_policy()]),
        ],
        slips=FIRST_VISIT_SLIPS
        | {"only the first step of an episode teaches it": {"key": lambda S, A: 0}},
    ),
]
