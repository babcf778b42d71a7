"""One look for all pictures: type, colours and markers."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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

# An algorithm keeps its colour in all lessons; a student's own is drawn in ink.
FAMILIES = {
    "greedy": "#777777",
    "ε-greedy": BLUE,
    "optimistic": ORANGE,
    "UCB": PURPLE,
    "gradient": GREEN,
    "softmax": BROWN,
    "Thompson": RED,
}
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


def family_styles(families: Iterable[str]) -> list[dict[str, Any]]:
    """A colour and a marker for each curve. Relatives get shades of one colour."""
    seen: Counter[str] = Counter()
    styles = []
    for family, marker in zip(families, cycle(MARKERS)):
        colour = FAMILIES.get(family, INK)
        shades = (0, 0.45, -0.55, 0.7) if colour in (BLUE, INK) else (0, -0.5, 0.4, -0.75)
        shade = shades[seen[colour] % 4]
        seen[colour] += 1
        styles.append({"color": tint(colour, shade), "marker": marker})
    return styles


def style(index: int) -> dict[str, Any]:
    """The colour and marker of the index-th arm, or of any other series."""
    colours = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, BROWN, GREY, PINK, YELLOW)
    return {"color": colours[index % 10], "marker": MARKERS[index % 10]}
