"""A blackjack table, with the cards face up."""

from collections.abc import Sequence
from copy import copy

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rlcore import _checks
from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.plots.blackjack.charts import DEALER, blackjack_of
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE, tint
from rlcore.tasks import Hand, hand_value

OUTCOMES = {1: "win", 0: "draw", -1: "lose"}


def _cards(ax: Axes, y: float, who: str, cards: Sequence[int], shown: int) -> None:
    pitch = min(1.0, 6 / len(cards))
    for place, card in enumerate(cards):
        face = "white" if place < shown else tint(BLUE, 0.3)
        ax.add_patch(Rectangle((place * pitch, y), 0.85 * pitch, 1, facecolor=face, edgecolor=INK))
        if place < shown:
            ax.text(
                (place + 0.425) * pitch,
                y + 0.5,
                DEALER[card - 1],
                ha="center",
                va="center",
                size=20,
            )
    total, usable_ace = hand_value(cards[:shown])
    kind = ", bust" if total > 21 else ", with a usable ace" * usable_ace
    ax.text(0, y + 1.1, f"{who}: {total}{kind}" if shown > 1 else f"{who} shows", size=13)


def _as_it_stands(hand: Hand) -> Hand:
    """A copy, since the hand may be played on before its picture is drawn."""
    still = copy(hand)
    still.player, still.dealer, still.steps = hand.player[:], hand.dealer[:], hand.steps[:]
    return still


def _verdict(hand: Hand, outcome: str) -> str:
    mine, dealers = hand_value(hand.player)[0], hand_value(hand.dealer)[0]
    if mine > 21:
        return f"You {outcome}: you are bust."
    if not hand.steps:
        return f"You {outcome}, with a natural."
    return f"You {outcome}: " + ("the dealer is bust." if dealers > 21 else f"{mine} to {dealers}.")


def _table(played: Sequence[Hand], truth: Values) -> pd.DataFrame:
    """A row for each decision."""
    game = blackjack_of("truth", truth)
    rows = [
        (number, *state, game.actions[action], *truth.q[game.state(state)], hand.reward)
        for number, hand in enumerate(played, 1)
        for state, action in hand.steps
    ]
    columns = ["hand", "sum", "dealer", "usable ace", "action", "stick value", "hit value"]
    return pd.DataFrame(rows, columns=[*columns, "return"])


def hands(played: Sequence[Hand], truth: Values) -> Picture:
    """The last of these hands, and the exact value of each choice at the last decision."""
    _checks.instance("played", played, Sequence, "a list of hands, from Blackjack().deal()")
    _checks.count("the number of hands in played", len(played), 1_000_000)
    for one in played:
        _checks.instance("each of played", one, Hand, "a hand, from Blackjack().deal()")
    played = [_as_it_stands(one) for one in played]
    game, hand = blackjack_of("truth", truth), played[-1]
    over = hand.reward is not None
    decisions, state = [step for one in played[-2:] for step in one.steps], hand.state
    decided, chosen = decisions[-1] if decisions else (state, None)
    q = truth.q[game.state(decided)]
    last = f"last: {'soft' if decided[2] else 'hard'} {decided[0]} against {DEALER[decided[1] - 1]}"

    def draw(cloth: Axes, bars: Axes) -> None:
        dealer_played = over and hand_value(hand.player)[0] <= 21
        _cards(cloth, 1.7, "dealer", hand.dealer, len(hand.dealer) if dealer_played else 1)
        _cards(cloth, 0, "you", hand.player, len(hand.player))
        cloth.set(xlim=(-0.05, 6), ylim=(-0.05, 3.1))
        cloth.set_axis_off()
        if hand.reward is not None:
            cloth.set_title(f"you {OUTCOMES[hand.reward]}", weight="bold")
        bars.bar([0, 1], q * bool(decisions), 0.55, color=[tint(BLUE, 0.4), tint(ORANGE, 0.4)])
        for action, value in enumerate(q if decisions else ()):
            text = minus(f"{value:+.2f}") + "\nyour choice" * (action == chosen)
            bars.text(action, max(value, 0) + 0.05, text, ha="center", va="bottom", size=12)
        marks.named_axis(bars, list(game.actions), "")
        bars.set(ylim=(-1.05, 1.5), yticks=[-1, 0, 1], ylabel="exact action value")
        bars.set_title(last if decisions else "shown once you have moved")

    rewards = [one.reward for one in played if one.reward is not None]
    ace = "a" if state[2] else "no"
    now = f"State: sum {state[0]}, dealer {DEALER[state[1] - 1]}, {ace} usable ace."
    if hand.reward is not None:
        now = (
            f"{_verdict(hand, OUTCOMES[hand.reward])} Every state of this hand has the return "
            f"{hand.reward}. Either button deals again."
        )
    score = f"won {rewards.count(1)}, drawn {rewards.count(0)}, lost {rewards.count(-1)}"
    tally = f"Hands finished: {len(rewards)} ({score}) · total return: {sum(rewards)}"
    return Picture(
        draw,
        "The cards, and the value of sticking and of hitting.",
        [minus(now), minus(tally)],
        (1.7, 1),
        left=0.4,
        numbers=lambda: _table(played, truth),
    )
