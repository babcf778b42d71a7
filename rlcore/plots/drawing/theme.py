"""One look for all pictures: type, colours and markers."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.colors import to_hex, to_rgb
from matplotlib.rcsetup import cycler

PALETTE: list[str] = sns.color_palette("colorblind").as_hex()
BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = PALETTE
INK = "#222222"
MARKERS = "osD^vP<X>*"

# An algorithm keeps its colour in all lessons.
FAMILIES = {
    "greedy": "#777777",
    "ε-greedy": BLUE,
    "optimistic": ORANGE,
    "UCB": PURPLE,
    "gradient": GREEN,
    "softmax": BROWN,
    "Thompson": RED,
    # Monte Carlo learners share these colours with bandit agents, whom they never meet.
    "first-visit": BLUE,
    "every-visit": ORANGE,
    "ordinary importance sampling": GREEN,
    "weighted importance sampling": PURPLE,
    "gradient Monte Carlo": RED,
    "on-policy": BLUE,
    "exploring starts": GREEN,
    "off-policy": PURPLE,
}
# No algorithm owns these: mustard, wine, indigo, rose, moss and sky.
SPARE = ("#b8a400", "#882255", "#332288", "#ee6677", "#4b6b00", SKY)
EXACT: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2.5)), "linewidth": 1.4, "zorder": 4}

_SETTINGS: Any = {
    **sns.axes_style("whitegrid"),  # A white card reads on a light page and on a dark one.
    **sns.plotting_context("notebook"),
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": "#888888",
    "axes.formatter.useoffset": False,
    "axes.titlepad": 5,
    "axes.titley": 1.0,
    "image.cmap": "viridis",
    "font.family": "DejaVu Sans",  # Matplotlib ships it, so every machine draws alike.
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # "$5 off$" is a name, not a formula.
    "xtick.major.size": 2,
    "ytick.major.size": 2,
}

# Widget messages may arrive on another thread, and Matplotlib's settings and fonts are shared.
LOCK = threading.RLock()


@contextmanager
def themed() -> Iterator[None]:
    """Draw in our theme, and leave the reader's own Matplotlib settings as they were."""
    with LOCK, mpl.rc_context(_SETTINGS):
        yield


def tint(colour: str, amount: float) -> str:
    """A colour moved towards white (amount > 0) or black (amount < 0)."""
    rgb = np.array(to_rgb(colour))
    red, green, blue = rgb + abs(amount) * ((amount > 0) - rgb)
    return to_hex((red, green, blue))


# Linear RGB as most people see it, then with no red cones, then with no green cones
# (Viénot, Brettel & Mollon, 1999).
_VISIONS = np.array(
    [
        np.eye(3),
        [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
        [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
    ]
)
# Oklab (Ottosson, 2020), in which equal distances look equal.
_TO_CONES = np.array([[0.412, 0.536, 0.051], [0.212, 0.681, 0.107], [0.088, 0.282, 0.630]])
_TO_OKLAB = np.array([[0.210, 0.794, -0.004], [1.978, -2.429, 0.451], [0.026, 0.783, -0.809]])


@cache
def contrast(first: str, second: str) -> float:
    """How unlike two colours are, to the reader who finds them most alike: 1 for black and white.
    Lightness counts half, since a projector washes it out and a band is a paler copy."""
    one, other = (
        np.cbrt(_VISIONS @ np.power(to_rgb(colour), 2.2) @ _TO_CONES.T) @ _TO_OKLAB.T
        for colour in (first, second)
    )
    return 2 * float(np.linalg.norm((one - other) * [0.5, 1, 1], axis=1).min())


def family_styles(families: Iterable[str]) -> list[dict[str, Any]]:
    """A colour and a marker for each curve. The first of a family has the family's colour, and the
    first of an unknown family is in ink. Any other gets the spare colour least like the rest."""
    owned = [FAMILIES.get(family, INK) for family in families]
    taken, styles = list(dict.fromkeys(owned)), []
    for index, (colour, marker) in enumerate(zip(owned, cycle(MARKERS))):
        if colour in owned[:index]:
            colour = max(SPARE, key=lambda c: (-taken.count(c), min(contrast(c, t) for t in taken)))
            taken.append(colour)
        styles.append({"color": colour, "marker": marker})
    return styles


def style(index: int) -> dict[str, Any]:
    """The colour and marker of the index-th arm, or of any other series."""
    colours = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, BROWN, GREY, PINK, YELLOW)
    return {"color": colours[index % 10], "marker": MARKERS[index % 10]}
