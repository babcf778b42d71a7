"""A blackjack table, with the cards face up."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.plots.blackjack.strategy import DEALER, blackjack_of
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE, tint
from rlcore.tasks import Hand, hand_value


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


def hands(played: Sequence[Hand], truth: Values) -> Picture:
    """The last of these hands, and the exact value of each choice at the last decision."""
    game, hand = blackjack_of(truth), played[-1]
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
    if over:
        now = f"Every state of this hand has the return {hand.reward}. Either button deals again."
    headline = [minus(now), minus(f"Hands finished: {len(rewards)} · total return: {sum(rewards)}")]
    return Picture(
        draw, "The cards, and the value of sticking and of hitting.", headline, (1.7, 1), left=0.4
    )
