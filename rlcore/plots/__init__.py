"""Results as pictures. Each function returns a `Picture`, for a cell's last line or for a lab."""

from rlcore.plots.beliefs import coin, densities, matching, mean_and_noise, thompson_round
from rlcore.plots.charts import action_values, strategy, visit_counts
from rlcore.plots.closeups import bounds, casino, estimates, testbed
from rlcore.plots.contexts import bands, colour_tables, credit, images, regions, replays
from rlcore.plots.picture import Picture
from rlcore.plots.policies import control
from rlcore.plots.predictions import error_rates, errors, fit, regressions, values
from rlcore.plots.races import curves, study
from rlcore.plots.reliefs import surfaces
from rlcore.plots.table import hands
from rlcore.plots.trees import backups, tree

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
