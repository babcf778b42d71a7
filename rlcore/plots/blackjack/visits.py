"""How often each of blackjack's states was seen."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from rlcore.exact import Values
from rlcore.plots.blackjack import charts
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.drawing.theme import INK
from rlcore.plots.montecarlo import results
from rlcore.plots.montecarlo.wording import counted


def _short(count: float) -> str:
    """At most four characters or so, to fit in a cell."""
    size, suffix = (1e6, "M") if count >= 999_500 else (1e3, "k") if count >= 1e4 else (1, "")
    return f"{count / size:.0f}{suffix}"


def visit_counts(estimate: results.Estimated, truth: Values) -> Picture:
    """How many returns each state's estimate rests on. `estimate` is a result of `mc.predict` or
    `mc.on_policy`, or an array of the counts themselves, such as a learner's own N."""
    game = charts.blackjack_of("truth", truth)
    visits, hands = results.visits("estimate", estimate, game)
    counts = game.grid(visits)
    shades = counts / max(1, counts.max())

    def draw(*panels: Axes) -> None:
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": 9}
        for ax, (title, ace) in zip(panels, charts.HALVES.items(), strict=True):
            charts.chart(ax, colormaps["Blues"](shades[ace]))
            for (row, column), count in np.ndenumerate(counts[ace]):
                ink = "white" if shades[ace, row, column] > 0.6 else INK
                ax.text(column + 1, row + 12, _short(count), color=ink, **look)
            ax.set_xticks(range(1, 11), charts.DEALER)
            ax.set(title=title, ylabel="player's sum", yticks=range(12, 22))

    def numbers() -> pd.DataFrame:
        return charts.state_table(game, {"visits": visits})

    medians = (f"{name} {np.median(counts[ace]):,.0f}" for name, ace in charts.HALVES.items())
    among = f" in {counted(hands, 'hand')}" if hands else ""
    headline = [f"Median visits{among}: {' · '.join(medians)}"]
    description = "The number of visits to each state."
    return Picture(draw, description, headline, 2, height=4, numbers=numbers)
