"""Results as pictures. Each function returns a `Picture`, for a cell's last line or for a lab."""

from rlcore.plots.bandits.beliefs import coin, densities, matching, mean_and_noise, thompson_round
from rlcore.plots.bandits.casino import casino, testbed
from rlcore.plots.bandits.contexts import bands, colour_tables, credit, images, regions, replays
from rlcore.plots.bandits.curves import curves
from rlcore.plots.bandits.one_run import bounds, estimates
from rlcore.plots.bandits.study import study
from rlcore.plots.blackjack.action_values import action_values
from rlcore.plots.blackjack.hands import hands
from rlcore.plots.blackjack.strategy import strategy
from rlcore.plots.blackjack.surfaces import surfaces
from rlcore.plots.blackjack.visits import visit_counts
from rlcore.plots.drawing.picture import Picture
from rlcore.plots.montecarlo.approximation import fit, regressions
from rlcore.plots.montecarlo.control import control
from rlcore.plots.montecarlo.errors import error_rates, errors
from rlcore.plots.montecarlo.grids import grid
from rlcore.plots.montecarlo.trees import backups, tree
from rlcore.plots.montecarlo.values import values

__all__ = [
    "Picture",
    "action_values",
    "backups",
    "bands",
    "bounds",
    "casino",
    "coin",
    "colour_tables",
    "control",
    "credit",
    "curves",
    "densities",
    "error_rates",
    "errors",
    "estimates",
    "fit",
    "grid",
    "hands",
    "images",
    "matching",
    "mean_and_noise",
    "regions",
    "regressions",
    "replays",
    "strategy",
    "study",
    "surfaces",
    "testbed",
    "thompson_round",
    "tree",
    "values",
    "visit_counts",
]
