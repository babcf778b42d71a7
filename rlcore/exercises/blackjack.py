"""The exercises of lesson 05."""

from typing import Any

import numpy as np

from rlcore import exact
from rlcore import montecarlo as mc
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.exercises.exercise import Exercise, Goal, Wrong, or_wrong
from rlcore.exercises.learners import LearnerExercise, random_episodes
from rlcore.exercises.mistakes import Q_MISTAKES
from rlcore.exercises.values import show, whole
from rlcore.montecarlo.interface import TaskInfo
from rlcore.tasks import Blackjack, hand_value
from rlcore.tasks.episodes import Episode


def value_of(cards: list[int]) -> tuple[int, bool]:
    if 1 in cards and sum(cards) + 10 <= 21:
        return sum(cards) + 10, True
    return sum(cards), False


def _cards(rng: np.random.Generator, count: int) -> list[int]:
    """Cards from a deck that has many aces."""
    return [max(1, int(card)) for card in rng.integers(-1, 11, size=count)]


VALUE_OF = Exercise(
    value_of,
    "Count every ace as 1. Then add 10, once, if there is an ace and the sum stays at most 21.",
    lambda rng: _cards(rng, whole(rng, 2, 7)),
    {
        "You never count an ace as 11. Do so if the sum stays at most 21.": {"1 in cards": "False"},
        "You count an ace as 11 even if the sum passes 21. Count it as 1 then.": {"21": "np.inf"},
        "You call every ace usable. It is usable only if it counts as 11.": {"False": "1 in cards"},
        "You treat a sum of 21 as too high. Use <= 21, not < 21.": {"<=": "<"},
        "You return only the sum. Return (sum, usable ace).": {", True": "", ", False": ""},
    },
)


def dealer_total(cards: list[int], deck: list[int]) -> int:
    while hand_value(cards)[0] < 17:
        cards = [*cards, deck.pop(0)]
    return hand_value(cards)[0]


def _dealer_case(rng: np.random.Generator) -> tuple[Any, ...]:
    cards, deck = _cards(rng, 2), _cards(rng, 17)
    while sum(cards + deck[:-1]) > 21:  # Enough cards are left for a dealer who draws too many.
        deck.pop()
    return cards, deck


DEALER_TOTAL = Exercise(
    dealer_total,
    "While hand_value(cards)[0] is below 17, move the first card of the deck into the hand.",
    _dealer_case,
    {
        "Your dealer draws on 17. He must stop at 17 or more.": {"< 17": "<= 17"},
        "Your dealer draws on 17 if he has a usable ace. He must stop on every 17.": {
            "< 17": "< 17 or hand_value(cards) == (17, True)"
        },
        "Your dealer stops too early. He must draw below 17.": [{"17": "16"}, {"17": "15"}],
        "Your dealer counts every ace as 1. Use hand_value.": {
            "hand_value(cards)[0]": "sum(cards)"
        },
        "Your dealer draws at most one card. Use while, not if.": {"while": "if"},
        "Your dealer draws from the back of the deck. Use deck.pop(0).": {"pop(0)": "pop()"},
    },
)


class ActionValues(mc.SimpleLearner):
    exploring_starts = True

    def __init__(self, policy: Floats) -> None:
        self.policy = policy

    def start(self, task: TaskInfo, rng: np.random.Generator) -> None:
        self.gamma = task.discount
        self.Q, self.N = np.zeros(self.policy.shape), np.zeros(self.policy.shape)

    def update(self, episode: Episode) -> None:
        pairs = [(S, A) for S, A, _ in episode]
        G = 0.0
        for t in reversed(range(len(episode))):
            S, A, R = episode[t]
            G = R + self.gamma * G
            if (S, A) not in pairs[:t]:  # This is the first visit to the pair.
                self.N[S, A] += 1
                self.Q[S, A] += (G - self.Q[S, A]) / self.N[S, A]


ACTION_VALUES = LearnerExercise(
    ActionValues,
    "Keep Q and N in the shape of the policy. Go through the episode backwards to compute G. "
    "Update a pair (S, A) only if no earlier step of the episode has the same pair.",
    lambda rng: random_episodes(rng, whole(rng, 1, 4)),
    Q_MISTAKES,
    tasks=lambda: [("blackjack", Blackjack(), 15_000, {"policy": Blackjack().stick_on(20)})],
)


def my_strategy(total: int, dealer: int, usable_ace: bool) -> str:
    if usable_ace:
        return "stick" if total >= 18 else "hit"
    if 2 <= dealer <= 6:
        return "stick" if total >= 13 else "hit"
    return "stick" if total >= 17 else "hit"


GOAL = -0.055


def _judge_strategy(answer: Any) -> str:
    game, choices = Blackjack(), []
    states: Any = game.states
    names = [f"{total=}, {dealer=}, {usable_ace=}" for total, dealer, usable_ace in states]
    for state, name in zip(states, names, strict=True):
        choice = or_wrong({"input": name}, answer, *state)
        if not (isinstance(choice, str) and choice in game.actions):
            raise Wrong({"input": name, "returned": show(choice), "expected": '"stick" or "hit"'})
        choices.append(choice)
    own = exact.evaluate(game, np.array(choices)[:, None] == np.array(game.actions))
    result = minus(f"Your strategy is worth {own.start_value:.4f} for each hand.")
    if own.start_value > GOAL:
        return result
    best, sticks = exact.solve(game), game.grid(own.policy[:, 0])
    worst = np.argmax(own.visit_share * (best.v - (own.policy * best.q).sum(axis=1)))
    if (sticks == sticks[:, :, :1]).all():
        advice = "You do not use the dealer's card. Stick earlier when he shows 2 to 6."
    elif (sticks[0] == sticks[1]).all():
        advice = "You do not use usable_ace. Hit more often with one, because you cannot go bust."
    else:
        advice = f'You lose most by "{choices[worst]}" at {names[worst]}. Change that choice.'
    raise Wrong({"result": result, "expected": minus(f"more than {GOAL}"), "advice": advice})


MY_STRATEGY = Goal(
    my_strategy,
    "A dealer who shows 2 to 6 often goes bust, so you can stick earlier against him. With a "
    "usable ace, one more card cannot make you go bust.",
    judge=_judge_strategy,
)
