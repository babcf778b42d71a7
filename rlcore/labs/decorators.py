"""A function with defaults, under one of these decorators, is a lab."""

from collections.abc import Callable
from typing import Any

from rlcore.labs import cells
from rlcore.labs.engine import Lab, Presets
from rlcore.plots import Picture


def lab(
    *, presets: Presets | None = None, **controls: Any
) -> Callable[[Callable[..., Picture]], Lab]:
    """Give controls to a function that returns a `Picture`.

    Each keyword names a parameter of the function, and says what its control is: `(low, high)`,
    a list of options, `True` or `False`, or a `Slider`, `Choice`, `Switch` or `Buttons`. The lab
    opens at the parameters' defaults. A parameter called `seed` gets a *new seed* button.
    `presets` maps a button's text to the values that it sets.

    The function is called many times for each move, while its simulations grow (see `pacing`), so
    it should do nothing but compute its picture.
    """

    def decorate(experiment: Callable[..., Picture]) -> Lab:
        built = Lab(experiment, controls, presets)
        cells.show(built)
        return built

    return decorate
