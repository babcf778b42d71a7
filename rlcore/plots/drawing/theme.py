"""One look for all pictures: type, colours and markers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.rcsetup import cycler

# This is seaborn's "colorblind" palette. It is written out because seaborn is slow to import.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc"
BROWN, PINK, GREY, YELLOW, SKY = "#ca9161", "#fbafe4", "#949494", "#ece133", "#56b4e9"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, BROWN, GREY, PINK, YELLOW)
INK = "#222222"
MARKERS = "osD^vP<X>*"

# An algorithm keeps its colour in all lessons.
FAMILIES = {
    "greedy": "#777777",
    "ε-greedy": BLUE,
    "ε-greedy with a constant α": "#332288",  # indigo
    "optimistic": ORANGE,
    "UCB": PURPLE,
    "gradient": GREEN,
    "softmax": BROWN,
    "Thompson": RED,
    # Monte Carlo learners never share a picture with bandit agents, so they use the same colours.
    "first-visit": BLUE,
    "every-visit": ORANGE,
    "ordinary importance sampling": GREEN,
    "weighted importance sampling": PURPLE,
    "gradient Monte Carlo": GREEN,
    "on-policy": BLUE,
    "exploring starts": GREEN,
    "off-policy": PURPLE,
}
# These belong to no algorithm: wine, sky blue, dark green, ochre, brick red and pink.
SPARE = ("#882255", SKY, "#335500", "#cc9944", "#bb4444", "#ff77aa")

SETTINGS: dict[Any, Any] = {
    # A white background is readable on a light page and on a dark one.
    **dict.fromkeys(["figure.facecolor", "axes.facecolor", "patch.edgecolor"], "white"),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 12),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 11),
    **dict.fromkeys(["axes.spines.right", "axes.spines.top", "xtick.bottom", "ytick.left"], False),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2),
    **dict.fromkeys(["figure.autolayout", "figure.constrained_layout.use"], False),
    "axes.axisbelow": True,
    "axes.edgecolor": "#888888",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.linewidth": 1.25,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.titlepad": 5,
    "axes.titley": 1.0,
    "font.family": "DejaVu Sans",  # It comes with Matplotlib, so every machine draws alike.
    "grid.color": "#e6e6e6",
    "grid.linewidth": 1,
    "legend.frameon": False,
    "lines.solid_capstyle": "round",
    "patch.force_edgecolor": True,
    "text.parse_math": False,  # "$5 off$" is a name, not a formula.
}

# A lab draws on another thread, and all threads share Matplotlib's settings and fonts.
LOCK = threading.RLock()


@contextmanager
def themed() -> Iterator[None]:
    """Draw in our theme, and then restore the settings that it replaced. Matplotlib's own
    `rc_context` would restore all settings, and so undo any that the reader changed meanwhile."""
    with LOCK:
        before = {name: mpl.rcParams[name] for name in SETTINGS}
        mpl.rcParams.update(SETTINGS)
        ours = {name: mpl.rcParams[name] for name in SETTINGS}
        try:
            yield
        finally:
            untouched = [name for name in SETTINGS if mpl.rcParams[name] == ours[name]]
            mpl.rcParams.update({name: before[name] for name in untouched})


def tint(colour: str, amount: float) -> str:
    """A colour moved towards white, by an amount from 0 to 1."""
    rgb = np.array(to_rgb(colour))
    red, green, blue = rgb + amount * (1 - rgb)
    return to_hex((red, green, blue))


def style(index: int) -> dict[str, Any]:
    """The colour and marker of an arm, or of any other series, by its number."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[index % len(MARKERS)]}
