"""Live labs: controls that re-run a whole experiment as they move."""

from rlcore.labs.controls import KEEP, Buttons, Choice, Row, Slider, Switch
from rlcore.labs.notebook import lab
from rlcore.labs.races import race

__all__ = ["KEEP", "Buttons", "Choice", "Row", "Slider", "Switch", "lab", "race"]
