"""Results as pictures. Each function returns a `Picture`, for a cell's last line or for a lab."""

from rlcore.plots.beliefs import coin, densities, matching, mean_and_noise, thompson_round
from rlcore.plots.closeups import bounds, casino, estimates, testbed
from rlcore.plots.contexts import bands, colour_tables, credit, images, regions, replays
from rlcore.plots.picture import Picture
from rlcore.plots.races import curves, study

__all__ = [
    "Picture",
    "bands",
    "bounds",
    "casino",
    "coin",
    "colour_tables",
    "credit",
    "curves",
    "densities",
    "estimates",
    "images",
    "matching",
    "mean_and_noise",
    "regions",
    "replays",
    "study",
    "testbed",
    "thompson_round",
]
