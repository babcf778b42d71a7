"""Blackjack as a task with 200 states (Sutton & Barto, example 5.1).

Its table is worked out from the rules in `cards`, so a step of the task has just the odds of
playing the cards out.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, generator
from rlcore.tasks.cards import DEALER_STICKS, Hand, add_card, hand_value, showdown
from rlcore.tasks.tabular import Outcome, TabularTask

DECK = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}  # drawn with replacement
SUMS = range(12, 22)


@cache
def _draw_until(least: int, total: int, usable_ace: bool) -> dict[tuple[int, bool], float]:
    """The odds of each final hand, for one who draws while the sum is below `least`."""
    if total >= least:
        return {(total, usable_ace): 1.0}
    odds: dict[tuple[int, bool], float] = defaultdict(float)
    for card, chance in DECK.items():
        for final, then in _draw_until(least, *add_card(total, usable_ace, card)).items():
            odds[final] += chance * then
    return odds


def _merged(outcomes: Iterable[Outcome]) -> list[Outcome]:
    odds: dict[tuple[Any, float], float] = defaultdict(float)
    for chance, after, reward in outcomes:
        odds[after, reward] += chance
    return [(chance, *result) for result, chance in odds.items()]


def _stick(total: int, dealer: int) -> Iterator[Outcome]:
    for (final, _), chance in _draw_until(DEALER_STICKS, *hand_value([dealer])).items():
        yield chance, None, showdown(total, final)


def _hit(total: int, dealer: int, usable_ace: bool) -> Iterator[Outcome]:
    for card, chance in DECK.items():
        new, usable = add_card(total, usable_ace, card)
        yield (chance, None, -1) if new > 21 else (chance, (new, dealer, usable), 0)


class Blackjack(TabularTask):
    """States are (sum 12 … 21, dealer's card 1 … 10, usable ace); actions are 0 stick and 1 hit.

    With `naturals`, a dealt 21 is settled at the deal, before any state: it wins, or draws if the
    dealer has one too. That changes the value of a fresh deal, and of no state.
    """

    def __init__(self, naturals: bool = False) -> None:
        self.naturals = _checks.flag("naturals", naturals)
        table = {
            (total, dealer, ace): {
                "stick": _merged(_stick(total, dealer)),
                "hit": _merged(_hit(total, dealer, ace)),
            }
            for ace, total, dealer in product((False, True), SUMS, DECK)
        }
        super().__init__(table, start=None)

    def _openings(self, start: Any) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for one, two, dealer in product(DECK, repeat=3):
            chance, dealt = DECK[one] * DECK[two] * DECK[dealer], hand_value([one, two])
            if self.naturals and dealt[0] == 21:
                for hole, then in DECK.items():
                    outcomes.append((chance * then, None, int(hand_value([dealer, hole])[0] != 21)))
            else:
                for (total, ace), then in _draw_until(SUMS[0], *dealt).items():
                    outcomes.append((chance * then, (total, dealer, ace), 0))
        return _merged(outcomes)

    def state(self, name: Any, dealer: int | None = None, usable_ace: bool = False) -> int:
        """`state(13, dealer=2, usable_ace=True)`, or the same three as one tuple."""
        if dealer is None and isinstance(name, tuple) and len(name) == 3:
            name, dealer, usable_ace = name
        total = _checks.count("the player's sum", name, 21, low=12)
        shown = _checks.count("dealer (an ace is 1, a face card 10)", dealer, 10)
        ace = _checks.flag("usable_ace", bool(usable_ace) if usable_ace in (0, 1) else usable_ace)
        return super().state((total, shown, ace))

    def stick_on(self, hard: ArrayLike, soft: ArrayLike | None = None) -> Floats:
        """The policy that sticks from this sum up, and hits below it; 22 never sticks.

        `soft` is for hands with a usable ace, if it differs. Each is one sum, or ten of them, for a
        dealer who shows A, 2 … 10.
        """
        lowest = np.empty((2, 1, 10))
        for row, (name, sums) in enumerate(
            {"hard": hard, "soft": hard if soft is None else soft}.items()
        ):
            array = _checks.numbers(name, sums, 12, 22)
            if array.shape not in ((), (10,)):
                raise ValueError(f"{name} must be one sum or ten, not {_checks.brief(sums)}")
            lowest[row] = array
        sticks = (np.array(SUMS)[:, None] >= lowest).ravel()
        return np.column_stack([sticks, ~sticks]).astype(float)

    def grid(self, values: ArrayLike) -> Any:
        """A number for each state, laid out as [usable ace, sum − 12, dealer's card − 1]."""
        return np.reshape(values, (2, 10, 10, *np.shape(values)[1:]))

    def deal(
        self, seed: int | np.random.Generator | None = None, cards: Iterable[int] = ()
    ) -> Hand:
        """A hand to play card by card. `cards` stacks the top of the deck: the player's two, the
        dealer's two, and then in the order drawn."""
        rng = seed if isinstance(seed, np.random.Generator) else generator(seed)
        hand_value(stacked := list(cards))
        shuffled = iter(lambda: min(10, 1 + int(13 * rng.random())), None)
        return Hand(chain(stacked, shuffled), self.naturals)
