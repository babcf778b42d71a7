"""Results as pictures. Each function returns a `Picture`, for a cell's last line or for a lab."""

from rlcore.plots.bandits.beliefs import coin, densities, matching, mean_and_noise, thompson_round
from rlcore.plots.bandits.contexts import bands, colour_tables, credit, images, regions, replays
from rlcore.plots.bandits.curves import curves
from rlcore.plots.bandits.one_run import bounds, casino, estimates, testbed
from rlcore.plots.bandits.study import study
from rlcore.plots.bandits.watch import preferences, pulls
from rlcore.plots.blackjack.charts import strategy, visit_counts
from rlcore.plots.blackjack.hands import hands
from rlcore.plots.blackjack.values import action_values, surfaces
from rlcore.plots.diagrams import cycle
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.montecarlo.approximation import fit, regressions
from rlcore.plots.montecarlo.cliff import cliff
from rlcore.plots.montecarlo.control import control
from rlcore.plots.montecarlo.grids import grid
from rlcore.plots.montecarlo.prediction import error_rates, errors, values
from rlcore.plots.montecarlo.trees import backups, tree
from rlcore.plots.montecarlo.watch import illness, update, walk

__all__ = [
    "Picture",
    "action_values",
    "backups",
    "bands",
    "bounds",
    "casino",
    "cliff",
    "coin",
    "colour_tables",
    "control",
    "credit",
    "curves",
    "cycle",
    "densities",
    "error_rates",
    "errors",
    "estimates",
    "fit",
    "grid",
    "hands",
    "illness",
    "images",
    "matching",
    "mean_and_noise",
    "preferences",
    "pulls",
    "regions",
    "regressions",
    "replays",
    "strategy",
    "study",
    "surfaces",
    "testbed",
    "thompson_round",
    "tree",
    "update",
    "values",
    "visit_counts",
    "walk",
]
