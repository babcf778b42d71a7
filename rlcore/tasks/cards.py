"""Blackjack, card by card. An ace is 1, and a face card 10."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rlcore import _checks

DEALER_STICKS = 17


def add_card(total: int, usable_ace: bool, card: int) -> tuple[int, bool]:
    """An ace is usable if it can count as 11 without going over 21. At most one ever can."""
    low = total - 10 * usable_ace + card  # with every ace as 1
    usable = (usable_ace or card == 1) and low + 10 <= 21
    return low + 10 * usable, usable


def hand_value(cards: Iterable[int]) -> tuple[int, bool]:
    """The sum of a hand, and whether it counts an ace as 11."""
    _checks.instance("cards", cards, Iterable, "a list of cards from 1 (an ace) to 10")
    value = 0, False
    for card in cards:
        value = add_card(*value, _checks.count("a card (an ace is 1, a face card 10)", card, 10))
    return value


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
        while hand_value(self.player)[0] < 12:  # No card can hurt, so there is nothing to decide.
            self.player.append(next(self.deck))

    @property
    def state(self) -> tuple[int, int, bool]:
        """The player's sum, the dealer's card, and whether the player has a usable ace."""
        total, usable_ace = hand_value(self.player)
        return total, self.dealer[0], usable_ace

    def hit(self) -> None:
        self._note(1)
        self.player.append(next(self.deck))
        if hand_value(self.player)[0] > 21:
            self.reward = -1

    def stick(self) -> None:
        self._note(0)
        while hand_value(self.dealer)[0] < DEALER_STICKS:
            self.dealer.append(next(self.deck))
        self.reward = showdown(hand_value(self.player)[0], hand_value(self.dealer)[0])

    def _note(self, action: int) -> None:
        if self.reward is not None:
            raise ValueError(f"this hand is over, with the reward {self.reward}: deal another")
        self.steps.append((self.state, action))


def showdown(player: int, dealer: int) -> int:
    return 1 if dealer > 21 else (player > dealer) - (player < dealer)
