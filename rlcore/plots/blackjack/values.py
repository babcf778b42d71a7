"""Blackjack's estimated values against the exact ones: v as surfaces, and q along one line."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import CenteredNorm
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.exact import Values
from rlcore.plots.blackjack import charts
from rlcore.plots.blackjack.charts import HALVES, half
from rlcore.plots.drawing import marks
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import BLUE, INK, MARKERS, ORANGE
from rlcore.plots.montecarlo import curves, inputs

ERROR_RANGES = (0.03, 0.1, 0.3, 1)  # The map of errors uses the smallest that holds most of them.
ACTIONS = pd.Series(["stick", "hit"], name="action")


def surfaces(
    estimates: inputs.Rivals,
    truth: Values,
    *,
    angle: float = 35,
    usable_ace: bool | None = None,
    mark: Sequence[int] = (),
) -> Picture:
    """Each estimate of v, the exact v, and the last estimate's error; above with a usable ace and
    below without, unless `usable_ace` chooses one row. An estimate is a result of `mc`, or an array
    V. `angle` turns the surfaces, from 0 to 90 degrees. `mark` lists the sums whose exact
    values against a 10 are marked, and given in the legend."""
    game, angle = charts.game_of(truth), _checks.number("angle", angle, 0, 90)
    wanted = [True, False] if usable_ace is None else [_checks.flag("usable_ace", usable_ace)]
    halves = {label: ace for label, ace in HALVES.items() if ace in wanted}
    _checks.instance("mark", mark, (list, tuple), "a list of sums")
    sums = [_checks.count("each sum in mark", total, 21, low=12) for total in mark]
    parts = {}
    for name, given in inputs.rivals("estimates", estimates, most=3).items():
        v = inputs.final("estimates", given, truth).mean
        parts[name] = last = charts.state_table(game, learner=name, estimate=v, exact=truth.v)
        last["error"] = v - truth.v
    table = pd.concat(parts.values(), ignore_index=True)
    # Ordinary importance sampling, for one, can estimate more than a hand can pay.
    top = marks.round_up(np.fmax(table["estimate"].abs().max(), 1) * (1 - 1e-9))
    typical = np.sqrt(np.nansum(half(last, "error", wanted[0]) ** 2) / 100)
    limit = next((limit for limit in ERROR_RANGES if limit >= 3 * typical), ERROR_RANGES[-1])

    def draw(*panels: Axes) -> None:
        reds_and_blues = colormaps["RdBu_r"].with_extremes(bad=charts.UNKNOWN)
        heights = ScalarMappable(CenteredNorm(0, top), "viridis")
        errors = ScalarMappable(CenteredNorm(0, limit), reds_and_blues)
        shown = [(name, rows, "estimate") for name, rows in parts.items()]
        shown.append(("exact answer", last, "exact"))
        grid = np.array(panels).reshape(len(halves), -1)
        for (*views, flat), (label, ace) in zip(grid, halves.items(), strict=True):
            for ax, (title, rows, column) in zip(views, shown, strict=True):
                points = _surface(ax, half(rows, column, ace), heights, angle, ax is views[0])
                ax.set_title(title if ace == wanted[0] else "", size=14)
            for total, marker in zip(sums, MARKERS, strict=False):  # on the last, exact, surface
                x, y, _, value = points[total - 12, -1]
                text = minus(f"sum {total}: {value:.2f}")
                if len(halves) > 1:
                    text += f" ({label})"
                ax.plot(x, y, marker, color=INK, mec="white", markersize=10, label=text)
            views[0].text(-2.1, 0, label, rotation=90, ha="center", va="center", size=14)
            error = half(last, "error", ace)
            charts.chart(flat, errors.to_rgba(error), [1, 4, 7, 10] if ace == wanted[-1] else [])
            flat.set_yticks([12, 15, 18, 21], ["12", "15", "18", "sum 21"])
            charts.mark(flat, np.isnan(error), charts.letter("?"), gid="?")
        _colour_bar(grid[-1, -2], np.linspace(0.1, 0.9, 102), -0.19, heights, "value")
        label = "estimate − exact" if len(parts) == 1 else "last estimate's error"
        _colour_bar(grid[0, -1], np.linspace(0, 1, 102), 1.03, errors, label)
        if last["error"][last["usable ace"].isin(wanted)].isna().any():
            marks.key(panels[0], "no estimate yet", marker=charts.letter("?"), color=INK, mew=0)

    cells: dict[str, dict[str, str]] = {name: {} for name in parts}
    for name, rows in parts.items():
        for label, ace in HALVES.items():
            scores = curves.accuracy(rows[rows["usable ace"] == ace])
            cells[name][f"error ({label})"] = scores[curves.ERROR]
        cells[name][curves.KNOWN] = curves.accuracy(rows)[curves.KNOWN]
    soft, hard, _ = cells[name].values()
    headline = (
        f"The root mean square error of “{name}” is {soft} with a usable ace, and {hard} "
        "without one."
    )
    description = "Estimated and exact values as surfaces, and a map of the error."
    widths = (*[1.0] * (len(parts) + 1), 0.55)
    height = 1.1 + 2.6 * len(halves)
    sizes: dict[str, Any] = {"rows": len(halves), "height": height, "left": 0.8, "gap": 0.45}
    return Picture(
        draw, description, headline, widths, summary=curves.summary(cells), data=table, **sizes
    )


def _colour_bar(ax: Axes, x: Floats, y: float, colours: ScalarMappable, label: str) -> None:
    """A bar across x, with its numbers and label above it; x and y are shares of the panel. It is
    drawn on the panel, since axes of its own would make the whole picture half as slow again."""
    values = np.linspace(*colours.get_clim(), len(x) - 1)
    place: dict[str, Any] = {"transform": ax.transAxes, "clip_on": False}
    ax.pcolormesh(x, [y, y + 0.06], [values], cmap=colours.cmap, gid="colour bar", **place)
    for at in 0, len(values) // 2, -1:
        ax.text(x[at], y + 0.08, marks.plain(round(values[at], 9)), ha="center", size=11, **place)
    ax.text(x.mean(), y + 0.16, label, ha="center", size=11, **place)


def _surface(ax: Axes, v: Floats, colours: ScalarMappable, angle: float, labelled: bool) -> Floats:
    """v[sum, dealer's card], turned by `angle` degrees. Returns each state's x, y, depth and value.
    It is projected here, since Matplotlib's 3-D axes are too slow for a slider."""
    cos, sin, top = np.cos(np.radians(angle)), np.sin(np.radians(angle)), colours.get_clim()[1]

    def project(dealer: ArrayLike, total: ArrayLike, value: ArrayLike) -> Floats:
        """From [−1, 1]³ to the page, and the distance from the eye."""
        x, y, z = np.broadcast_arrays(dealer, total, value)
        depth = -sin * x + cos * y
        return np.stack([cos * x + sin * y, 0.42 * depth + 0.62 * z, depth], axis=-1)

    side = np.linspace(-1, 1, 10)
    points = np.dstack([project(side, side[:, None], v / top), v])
    quads = np.stack([points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]], axis=2)
    quads = quads[~np.isnan(quads).any(axis=(2, 3))]  # An unknown value leaves a hole.
    quads = quads[np.argsort(-quads[:, :, 2].mean(axis=1), kind="stable")]  # the far ones first
    faces = colours.to_rgba(quads[:, :, 3].mean(axis=1))
    surface = PolyCollection(list(quads[:, :, :2]), fc=faces, ec="white", linewidths=0.3)
    ax.add_collection(surface, autolim=False)
    frame = project([-1, -1, 1, 1, -1, -1], [-1, -1, -1, 1, 1, -1], [1, -1, -1, -1, -1, -1])
    ax.plot(*frame[:, :2].T, color="#999999", linewidth=0.8, zorder=0.5)
    if labelled:
        for text, place, align in [
            ("A", (-0.8, -1.5, -1), "center"),
            ("dealer", (0, -1.7, -1), "center"),
            ("10", (0.8, -1.45, -1), "center"),
            ("12", (1.25, -0.85, -1), "left"),
            ("sum", (1.5, 0, -1), "left"),
            ("21", (1.25, 1, -1), "left"),
            (f"−{top:g} ", (-1, -1, -0.9), "right"),
            (f"+{top:g} ", (-1, -1, 1), "right"),
        ]:
            x, y, _ = project(*place)
            ax.text(x, y, text, ha=align, va="center", size=11, color=INK)
    ax.set(xlim=(-1.5, 1.5), ylim=(-1.3, 1.2))
    ax.set_axis_off()
    return points


def action_values(estimates: inputs.Rivals, truth: Values) -> Picture:
    """Q of sticking and of hitting for each sum, without a usable ace, when the dealer shows 10.
    There is a panel for each of `estimates`, which are results of `mc` or arrays Q."""
    game, parts = charts.game_of(truth), {}
    for name, given in inputs.rivals("estimates", estimates, most=3).items():
        q = inputs.final("estimates", given, truth, "Q")
        rows = charts.state_table(game, learner=name).merge(ACTIONS, how="cross")
        rows["estimate"], rows["estimate sem"] = q.mean.ravel(), q.sem.ravel()
        parts[name] = rows.assign(exact=truth.q.ravel())
    table = pd.concat(parts.values(), ignore_index=True)

    def draw(*panels: Axes) -> None:
        shown = table[(table["dealer"] == 10) & ~table["usable ace"]]
        for ax, name in zip(panels, shown["learner"].unique(), strict=True):
            for action, colour, marker in ("stick", BLUE, "s"), ("hit", ORANGE, "o"):
                rows = shown[(shown["learner"] == name) & (shown["action"] == action)]
                x = rows["sum"]
                marks.exact_line(ax, x, rows["exact"], color=colour)
                curves.points(ax, x, rows, color=colour, marker=marker, label=f"Q(s, {action})")
            marks.exact_line(ax, [], [], "exact")
            ax.set(title=name, xlabel="hard sum, against a 10", ylabel="action value")
            ax.set_xticks(range(12, 22, 1 if len(panels) < 3 else 2))
            curves.value_axis(ax, [-1, 1], curves.extent(shown, "estimate"))

    cells = {name: curves.accuracy(rows) for name, rows in parts.items()}
    # Not "has seen": a learner of one's own may keep its first guess where it saw nothing.
    name, scores = next(iter(cells.items()))
    headline = (
        f"“{name}” has a value for {scores[curves.KNOWN]} state–action pairs, and their root mean "
        f"square error is {scores[curves.ERROR]}."
    )
    summary = curves.summary(cells) if len(cells) > 1 else None
    description = "Estimated and exact action values. A ? marks a pair with no estimate."
    return Picture(draw, description, headline, len(cells), summary=summary, data=table)
