"""A function with defaults, under this decorator, is a lab."""

from collections.abc import Callable
from typing import Any

from rlcore.labs import notebook
from rlcore.labs.engine import Lab
from rlcore.labs.presets import Presets
from rlcore.plots import Picture


def lab(
    *, presets: Presets | None = None, **controls: Any
) -> Callable[[Callable[..., Picture]], Lab]:
    """Give controls to a function that returns a `Picture`.

    Each keyword names a parameter of the function, and says what its control is: `(low, high)`,
    a list of options, `True` or `False`, or a `Slider`, `Choice`, `Switch` or `Buttons`. The lab
    opens at the parameters' defaults. A parameter called `seed` gets a *new seed* button.
    `presets` maps a button's text to the values that it sets; the other controls go back to where
    they opened, unless their value is given as `KEEP`.

    The function is called once for a position, and its picture is kept until a cell runs. It is
    also called for positions near the chosen one, so it should do nothing but make its picture.
    """

    def decorate(experiment: Callable[..., Picture]) -> Lab:
        return notebook.shown(lambda: Lab(experiment, controls, presets))

    return decorate
