"""Blackjack's state values as 3-D surfaces.

They are projected by hand onto plain axes, because Matplotlib's own 3-D axes take longer to turn
than a whole slider move may.
"""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.exact import Values
from rlcore.plots.blackjack.charts import HALVES, UNKNOWN, blackjack_of, chart, state_table, write
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK
from rlcore.plots.montecarlo import results
from rlcore.plots.montecarlo.wording import misses

FULL_ERRORS = (0.03, 0.1, 0.3, 1)  # the errors at which the colour may be fullest


def _relief(ax: Axes, v: Floats, top: float, angle: float, labelled: bool) -> None:
    """v[sum, dealer's card] from −top to top, seen from the side of the low sums and turned by
    `angle` degrees."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))

    def project(dealer: ArrayLike, total: ArrayLike, value: ArrayLike) -> Floats:
        """From [−1, 1]³ to the page, and the distance from the eye."""
        x, y, z = np.broadcast_arrays(dealer, total, value)
        depth = -sin * x + cos * y
        return np.stack([cos * x + sin * y, 0.42 * depth + 0.62 * z, depth], axis=-1)

    side, v = np.linspace(-1, 1, 10), v / top
    points = np.dstack([project(side, side[:, None], v), v])
    quads = np.stack([points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]], axis=2)
    quads = quads.reshape(-1, 4, 4)[~np.isnan(quads).any(axis=(2, 3)).ravel()]  # unknown: a hole
    quads = quads[np.argsort(-quads[:, :, 2].mean(axis=1), kind="stable")]  # the far ones first
    colours = colormaps["viridis"]((quads[:, :, 3].mean(axis=1) + 1) / 2)
    ax.add_collection(
        PolyCollection(
            list(quads[:, :, :2]), facecolors=colours, edgecolors="white", linewidths=0.3
        ),
        autolim=False,
    )

    frame = project([-1, -1, 1, 1, -1, -1], [-1, -1, -1, 1, 1, -1], [1, -1, -1, -1, -1, -1])
    ax.plot(*frame[:, :2].T, color="#999999", linewidth=0.8, zorder=0.5)
    if labelled:
        for text, place, align in [
            ("A", (-0.8, -1.5, -1), "center"),
            ("dealer", (0.1, -1.75, -1), "right"),
            ("10", (0.8, -1.45, -1), "center"),
            ("12", (1.25, -0.85, -1), "left"),
            ("sum", (1.5, 0, -1), "left"),
            ("21", (1.25, 1, -1), "left"),
            (f"−{top:g} ", (-1, -1, -0.9), "right"),
            (f"+{top:g} ", (-1, -1, 1), "right"),
        ]:
            x, y, _ = project(*place)
            ax.text(x, y, text, ha=align, va="center", size=9.5, color=INK)
    ax.set(xlim=(-1.75, 1.6), ylim=(-1.4, 1.25))
    ax.set_axis_off()


def surfaces(estimates: results.Rivals, truth: Values, *, angle: float = 35) -> Picture:
    """Each estimate of v, the exact v, and the last estimate's error; above with a usable ace and
    below without. An estimate is a result of `mc.predict` or `mc.learn`, or an array V. Where it
    has Q alone, the surface is the best action's. `angle` turns them, from 0 to 90 degrees."""
    game, angle = blackjack_of("truth", truth), _checks.number("angle", angle, 0, 90)
    grids = {
        label: game.grid(results.state_values(name, given, truth))
        for label, name, given in results.named("estimates", estimates, most=3)
    }
    # Ordinary importance sampling, for one, can estimate more than a hand can pay.
    top = marks.round_up(np.nanmax(np.append(np.abs(list(grids.values())), 1)) * (1 - 1e-9))
    exact, scale = game.grid(truth.v), colormaps["RdBu_r"]
    error = list(grids.values())[-1] - exact
    typical = 3 * np.sqrt(np.nansum(error[1] ** 2) / 100)
    full = next((limit for limit in FULL_ERRORS if limit >= typical), FULL_ERRORS[-1])
    columns = [*grids.items(), ("exact", exact)]

    def draw(*axes: Axes) -> None:
        for row, (half, ace) in enumerate(HALVES.items()):
            *views, flat = axes[row * (len(columns) + 1) :][: len(columns) + 1]
            for ax, (title, grid) in zip(views, columns, strict=True):
                _relief(ax, grid[ace], top, angle, labelled=ax is views[0])
                ax.set_title(title * (row == 0))
            views[0].text(-2.45, 0, half, rotation=90, ha="center", va="center", size=12)
            colours = scale(0.5 + error[ace] / full / 2)
            colours[np.isnan(error[ace])] = to_rgba(UNKNOWN)
            chart(flat, colours, labelled=row == 1)
            write(flat, np.isnan(error[ace]), "?")
            flat.set_title("error" * (row == 0))
        marks.key(flat, f"{list(grids)[-1]}: too high by {full} or more", color=scale(1.0))
        marks.key(flat, f"too low by {full} or more", color=scale(0.0))

    def numbers() -> pd.DataFrame:
        tables = [
            state_table(game, {"learner": name, "estimate": grid.ravel(), "exact": truth.v})
            for name, grid in grids.items()
        ]
        return pd.concat(tables, ignore_index=True)

    headline = [
        f"{name}: "
        + " · ".join(f"{half}, {misses(grid[ace], exact[ace])}" for half, ace in HALVES.items())
        for name, grid in grids.items()
    ]
    description = (
        "The value of each state as a surface, estimated and exact, and a map of the error."
    )
    widths = (*[1.0] * len(columns), 0.62)
    return Picture(
        draw, description, headline, widths, rows=2, height=4.4, left=0.8, gap=0.35, numbers=numbers
    )
