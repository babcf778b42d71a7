"""Blackjack (Sutton & Barto, example 5.1). An ace is 1, and a face card 10.

`Hand` plays the game card by card. `Blackjack` is the same game as a table of probabilities.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, generator
from rlcore.tasks.tabular import Outcome, TabularTask

DECK = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}  # drawn with replacement
SUMS = range(12, 22)  # Below 12 a card cannot make the player go bust, so there is no decision.
DEALER_STICKS = 17


def add_card(total: int, usable_ace: bool, card: int) -> tuple[int, bool]:
    """An ace is usable if it can count as 11 without going over 21. At most one ever can."""
    low = total - 10 if usable_ace else total  # with every ace as 1
    if (usable_ace or card == 1) and low + card + 10 <= 21:
        return low + card + 10, True
    return low + card, False


def hand_value(cards: Iterable[int]) -> tuple[int, bool]:
    """The sum of a hand, and whether it counts an ace as 11."""
    _checks.instance("cards", cards, Iterable, "a list of cards from 1 (an ace) to 10")
    value = 0, False
    for card in cards:
        value = add_card(*value, _checks.count("a card (an ace is 1, a face card 10)", card, 10))
    return value


def final_reward(player: int, dealer: int) -> int:
    """The reward of a player who sticks: +1 for a win, 0 for a draw and −1 for a loss."""
    if dealer > 21 or player > dealer:
        return 1
    return 0 if player == dealer else -1


@dataclass
class Hand:
    """One hand with visible cards. The dealer shows `dealer[0]`. `reward` is None until the end."""

    deck: Iterator[int] = field(repr=False)
    naturals: bool = False
    player: list[int] = field(init=False)
    dealer: list[int] = field(init=False)
    steps: list[tuple[tuple[int, int, bool], int]] = field(init=False)  # (state, action) so far
    reward: int | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.player, self.dealer = ([next(self.deck), next(self.deck)] for _ in range(2))
        self.steps = []
        if self.naturals and hand_value(self.player)[0] == 21:
            self.reward = int(hand_value(self.dealer)[0] != 21)
        while hand_value(self.player)[0] < SUMS[0]:
            self.player.append(next(self.deck))

    @property
    def state(self) -> tuple[int, int, bool]:
        """The player's sum, the dealer's card, and whether the player has a usable ace."""
        total, usable_ace = hand_value(self.player)
        return total, self.dealer[0], usable_ace

    def hit(self) -> None:
        self._record(1)
        self.player.append(next(self.deck))
        if hand_value(self.player)[0] > 21:
            self.reward = -1

    def stick(self) -> None:
        self._record(0)
        while hand_value(self.dealer)[0] < DEALER_STICKS:
            self.dealer.append(next(self.deck))
        self.reward = final_reward(hand_value(self.player)[0], hand_value(self.dealer)[0])

    def _record(self, action: int) -> None:
        if self.reward is not None:
            raise ValueError(f"this hand is over, with the reward {self.reward}: deal another")
        self.steps.append((self.state, action))


@cache
def _draw_until(least: int, total: int, usable_ace: bool) -> dict[tuple[int, bool], float]:
    """The probability of each final hand, if cards are drawn while the sum is below `least`."""
    if total >= least:
        return {(total, usable_ace): 1.0}
    chances: dict[tuple[int, bool], float] = defaultdict(float)
    for card, chance in DECK.items():
        for final, then in _draw_until(least, *add_card(total, usable_ace, card)).items():
            chances[final] += chance * then
    return chances


def _merged(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Outcomes with the same next state and reward become one."""
    chances: dict[tuple[Any, float], float] = defaultdict(float)
    for chance, after, reward in outcomes:
        chances[after, reward] += chance
    return [(chance, *result) for result, chance in chances.items()]


def _stick(total: int, dealer: int) -> Iterator[Outcome]:
    for (final, _), chance in _draw_until(DEALER_STICKS, *hand_value([dealer])).items():
        yield chance, None, final_reward(total, final)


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
        lowest = []
        for name, sums in [("hard", hard), ("soft", hard if soft is None else soft)]:
            array = _checks.numbers(name, sums, 12, 22)
            if array.shape not in ((), (10,)):
                raise ValueError(f"{name} must be one sum or ten, not {_checks.brief(sums)}")
            lowest.append(np.broadcast_to(array, 10))
        sticks = np.array([total >= row for row in lowest for total in SUMS]).ravel()
        return np.column_stack([sticks, ~sticks]).astype(float)

    def grid(self, values: ArrayLike) -> Any:
        """A number for each state, laid out as [usable ace, sum − 12, dealer's card − 1]."""
        return np.reshape(values, (2, 10, 10, *np.shape(values)[1:]))

    def deal(
        self, seed: int | np.random.Generator | None = None, cards: Iterable[int] = ()
    ) -> Hand:
        """A hand to play card by card. `cards` fixes the first cards of the deck: the player's
        two, the dealer's two, and then the others in the order drawn."""
        rng = seed if isinstance(seed, np.random.Generator) else generator(seed)
        fixed = list(cards)
        hand_value(fixed)  # This refuses anything that is not a card.
        endless_deck = iter(lambda: min(10, 1 + int(13 * rng.random())), None)
        return Hand(chain(fixed, endless_deck), self.naturals)
