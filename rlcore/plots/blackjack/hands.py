"""A hand of blackjack with the cards face up, and the estimate that the hands update."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from rlcore import _checks
from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.plots.blackjack.charts import DEALER, game_of, letter, state_name
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, GREY, INK, ORANGE, tint
from rlcore.plots.words import update_rule
from rlcore.tasks import Hand, hand_value

OUTCOMES = {1: "win", 0: "draw", -1: "lose"}
SUITS = [("♠", INK), ("♥", "#c8102e"), ("♣", INK), ("♦", "#c8102e")]


def hands(played: Sequence[Hand], truth: Values, *, watch: int | None = None) -> Picture:
    """The last of these hands, and the exact value of each choice at its last decision.

    `watch=3` shows the third hand instead, beside the estimate of its first state so far.
    """
    game = game_of(truth)
    _checks.instance("played", played, Sequence, "a list of hands, from Blackjack().deal()")
    total = _checks.count("the number of hands in played", len(played), 1_000_000)
    for hand in played:
        _checks.instance("each of played", hand, Hand, "a hand, from Blackjack().deal()")
    played = played if watch is None else played[: _checks.count("watch", watch, total)]
    steps = [step for one in played for step in one.steps]
    rows = [(*state, game.actions[action], *truth.q[game.state(state)]) for state, action in steps]
    columns = ["sum", "dealer", "usable ace", "action", "stick value", "hit value"]
    table = pd.DataFrame(rows, columns=columns)
    # These are copies, since the hand may be played on before the picture is drawn.
    hand = copy(played[-1])
    hand.player, hand.dealer, hand.steps = hand.player[:], hand.dealer[:], hand.steps[:]
    headline = _headline(hand)
    if hand.steps and hand.reward is not None:
        first = hand.steps[0][0]
        updates = _updates(played, first)
        headline += f" for {state_name(first)}: {_arithmetic(updates)}"
    elif watch is not None:
        raise ValueError(f"watch must be a finished hand that has a move, not hand {watch}")

    def draw(cards: Axes, side: Axes) -> None:
        dealer_played = hand.reward is not None and hand_value(hand.player)[0] <= 21
        _draw_cards(cards, 2.1, "dealer", hand.dealer, len(hand.dealer) if dealer_played else 1)
        _draw_cards(cards, 0, "you", hand.player, len(hand.player))
        cards.set(xlim=(-0.3, 5.8), ylim=(-0.25, 4.15), xticks=[], yticks=[], facecolor="#14623f")
        if hand.reward is not None:
            then = "Either button deals again." if watch is None else f"Return G = {hand.reward}"
            cards.set_title(minus(f"You {OUTCOMES[hand.reward]}. {then}"), weight="bold")
        if watch is not None:
            _draw_updates(side, updates, total, truth.v[game.state(first)])
        elif hand.steps:
            _draw_values(side, table.iloc[-1], state_name(hand.steps[-1][0]))
        else:
            ace = "yes" if hand.state[2] else "no"
            text = f"Your sum: {hand.state[0]}\nDealer's card: {DEALER[hand.dealer[0] - 1]}"
            side.text(0, 0.5, f"{text}\nUsable ace: {ace}", size=18, va="center", linespacing=2)
            side.set_axis_off()

    rewards = [one.reward for one in played]
    score = {"won": rewards.count(1), "drawn": rewards.count(0), "lost": rewards.count(-1)}
    score["total return"] = score["won"] - score["lost"]
    summary = pd.DataFrame(score, index=["your hands"]).map(lambda count: minus(str(count)))
    description = "A hand of blackjack on a card table."
    data = table if watch is None else updates
    sentence = f"{headline}."
    return Picture(draw, description, sentence, (1.1, 1), left=0.2, summary=summary, data=data)


def _updates(played: Sequence[Hand], state: tuple[int, int, bool]) -> pd.DataFrame:
    """A row for each update that first-visit Monte Carlo makes to this state, from these hands."""
    N, V, rows = 0.0, 0.0, []
    for number, hand in enumerate(played, 1):
        if hand.reward is not None and state in dict(hand.steps):
            N, before = N + 1, V
            V += (hand.reward - V) / N
            rows.append((number, hand.reward, N, before, V))
    return pd.DataFrame(rows, columns=["hand", "G", "N", "V before", "V"])


def _arithmetic(updates: pd.DataFrame) -> str:
    _, G, N, before, V = updates.iloc[-1]
    return update_rule("V", before, f"1/{N:.0f}", f"{G:.0f}", V)


def _draw_cards(ax: Axes, y: float, who: str, cards: Sequence[int], shown: int) -> None:
    pitch = min(1.2, 4.45 / (len(cards) - 1))
    for place, card in enumerate(cards):
        x, layer = place * pitch, 2 + place
        look: dict[str, Any] = {"fc": "white", "ec": "#cccccc", "zorder": layer}
        if place >= shown:
            look |= {"fc": "#9c2b36", "hatch": "xxx", "ec": "white", "linewidth": 2.5}
        ax.add_patch(FancyBboxPatch((x, y), 1.05, 1.5, "round,pad=0,rounding_size=0.1", **look))
        if place < shown:
            # The game has no suits or faces, so these only decorate the card.
            suit, colour = SUITS[(place + card + round(y)) % 4]
            rank = ["10", "K", "Q", "J"][place % 4] if card == 10 else DEALER[card - 1]
            look = {"color": colour, "zorder": layer}
            ax.text(x + 0.07, y + 1.42, rank, va="top", size=16, weight="bold", **look)
            ax.plot(x + 0.2, y + 0.88, marker=letter(suit), markersize=10, mew=0, **look)
            ax.plot(x + 0.62, y + 0.47, marker=letter(suit), markersize=30, mew=0, **look)
    total, usable_ace = hand_value(cards[:shown])
    label = f"{who}: {total}"
    if shown == 1:
        label = f"{who} shows"
    elif total > 21:
        label += ", bust"
    elif usable_ace:
        label += ", with a usable ace"
    ax.text(0, y + 1.65, label, size=14, color="white")


def _draw_values(ax: Axes, decision: pd.Series, title: str) -> None:
    for x, (action, colour) in enumerate({"stick": BLUE, "hit": ORANGE}.items()):
        value = decision[f"{action} value"]
        ax.bar(x, value, 0.55, color=tint(colour, 0.4))
        text = minus(f"{value:+.3f}") + ("\nyour choice" if action == decision["action"] else "")
        ax.text(x, max(value, 0) + 0.05, text, ha="center", va="bottom", size=13)
    marks.named_axis(ax, ["stick", "hit"], "")
    ax.set(ylim=(-1.05, 1.5), yticks=[-1, 0, 1], ylabel="exact action value", title=title)


def _draw_updates(ax: Axes, updates: pd.DataFrame, total: int, exact: float) -> None:
    number, G, _, before, V = updates.iloc[-1]
    ax.plot(updates["hand"], updates["G"], "o", color=GREY, markersize=5, label="return G")
    ax.plot([0, *updates["hand"]], [0, *updates["V"]], color=BLUE, lw=2.5, label="estimate V")
    ax.plot([number, number], [before, G], ":o", color=INK, markevery=[1], markersize=9)
    ax.plot(number, V, "D", color=BLUE, markersize=8)
    marks.exact_line(ax, [0, total + 1], exact, minus(f"exact answer, {exact:.2f}"))
    ax.set(xlim=(0, total + 1), ylim=(-1.15, 1.15), yticks=[-1, 0, 1], xlabel="hand")
    ax.set(ylabel="value of the first state", title=_arithmetic(updates))


def _headline(hand: Hand) -> str:
    total, shows, usable_ace = hand.state
    if hand.reward is None:
        ace = "a usable ace" if usable_ace else "no usable ace"
        return f"Your sum is {total}, you have {ace}, and the dealer shows {DEALER[shows - 1]}"
    dealer = hand_value(hand.dealer)[0]
    if total > 21:
        reason = "because you are bust"
    elif not hand.steps:
        reason = "with a natural"
    elif dealer > 21:
        reason = "because the dealer is bust"
    else:
        reason = f"with {total} against {dealer}"
    return minus(f"You {OUTCOMES[hand.reward]} {reason}, so the return is {hand.reward}")
