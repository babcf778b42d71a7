"""Live labs: controls that re-run a whole experiment as they move."""

from rlcore.labs.controls import Buttons, Choice, Slider, Switch
from rlcore.labs.decorators import lab, race

__all__ = ["Buttons", "Choice", "Slider", "Switch", "lab", "race"]
