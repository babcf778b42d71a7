"""Where a lab opens, and where its presets take it."""

import inspect
from collections.abc import Mapping
from enum import Enum

from rlcore import _checks
from rlcore.labs.frames import Settings

Presets = Mapping[str, Settings]


class _Keep(Enum):
    KEEP = "leave this control where it is"


KEEP = _Keep.KEEP


def opening_of(
    name: str, parameters: Mapping[str, inspect.Parameter], controls: Settings
) -> Settings:
    """The opening value of each control is the default of the parameter of the same name."""
    for control in controls:
        if control not in parameters:
            known = ", ".join(parameters) or "none"
            raise TypeError(
                f"the control {control} must be a parameter of {name}, which has {known}"
            )
    for parameter in parameters.values():
        if parameter.default is parameter.empty:
            raise TypeError(
                f"{name}'s parameter {parameter.name} must have a default, at which the lab opens: "
                f"def {name}({parameter.name}=...)"
            )
    return {control: parameters[control].default for control in controls}


def checked_presets(presets: Presets | None, opening: Settings) -> dict[str, Settings]:
    """Each preset in full: a control that it does not name goes back to its opening value."""
    allowed = 'a dict such as {"no noise": {"noise": 0}}'
    _checks.instance("presets", presets or {}, Mapping, allowed)
    for text, settings in (presets or {}).items():
        _checks.instance(f"presets[{text!r}]", settings, dict, "a dict of the controls' values")
        for name in settings:
            _checks.one_of(f"a name in presets[{text!r}]", name, opening)
    return {
        str(text): {n: value for n, value in (opening | settings).items() if value is not KEEP}
        for text, settings in (presets or {}).items()
    }
