"""Diagrams that hold no data."""

from matplotlib.axes import Axes

from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, ORANGE, tint


def cycle(left: str, right: str, *, forward: str, back: str) -> Picture:
    """Two boxes, with an arrow from each to the other. `forward` and `back` name the arrows."""

    def draw(ax: Axes) -> None:
        ax.set(xlim=(0, 10), ylim=(-1, 1))
        ax.set_axis_off()
        for x, name, colour in (2, left, BLUE), (8, right, ORANGE):
            box = {"boxstyle": "round,pad=0.8", "fc": tint(colour, 0.85), "ec": colour, "lw": 2}
            ax.text(x, 0, name, ha="center", va="center", size=17, weight="bold", bbox=box)
        for side, name in (1, forward), (-1, back):
            start, end = (5 - 2.4 * side, 0.34 * side), (5 + 2.4 * side, 0.34 * side)
            arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.15", "mutation_scale": 25}
            ax.annotate("", end, start, arrowprops={**arrow, "color": INK, "lw": 2})
            ax.text(5, 0.88 * side, name, ha="center", va="center", size=14)

    description = f"A cycle. From “{left}” to “{right}”: {forward}. And back: {back}."
    return Picture(draw, " ".join(description.split()), height=2.8, left=0.2)
