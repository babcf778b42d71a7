"""Results as pictures. Each function returns a `Picture`, for a cell's last line or for a lab."""

from rlcore.plots.closeups import bounds, casino, estimates, testbed
from rlcore.plots.picture import Picture
from rlcore.plots.races import curves, study

__all__ = ["Picture", "bounds", "casino", "curves", "estimates", "study", "testbed"]
