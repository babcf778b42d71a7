"""The names of agents and learners in legends and tables. They follow from the parameters."""

import inspect
from collections.abc import Callable
from functools import wraps
from numbers import Real
from typing import Any

import numpy as np

Parameters = dict[str, bool | int | float | str | None]

SYMBOLS = {
    "alpha": "α",
    "epsilon": "ε",
    "final_epsilon": "final ε",
    "initial": "Q₁",
    "ridge": "λ",
    "temperature": "τ",
}
LONGEST_LIST = 4  # A longer list, like a whole policy, is left out of the label.


class Labelled:
    """Named by its class and its constructor's arguments, as in "MyAgent, tries = 5". An attribute
    or property `label` gives it another name, and `family` gives it another colour.

    Our own classes have a `_title`, such as "UCB, c = {c}". It stands for the first parameter and
    for any that it names. The others are added to it when they differ from their defaults.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls):
            cls.__init__ = _recording_arguments(cls.__init__)  # type: ignore[method-assign]

    @property
    def label(self) -> str:
        return str(vars(self).get("label") or _default_label(self))

    @label.setter
    def label(self, name: str) -> None:
        vars(self)["label"] = name

    @property
    def family(self) -> str:
        return str(vars(self).get("family") or self._default_family())

    @family.setter
    def family(self, name: str) -> None:
        vars(self)["family"] = name

    def _default_family(self) -> str:
        return type(self).__name__


def parameters(obj: object) -> Parameters:
    """The constructor's arguments that are numbers or short texts, with their present values."""
    sources = {name: (name, None) for name in inspect.signature(type(obj)).parameters}
    sources |= vars(obj).get("_arguments", {})
    found: Parameters = {}
    for name, (attribute, given) in sources.items():
        value = vars(obj).get(attribute, given)
        if isinstance(value, Labelled):
            found = parameters(value) | found
        if (short := _shortened(value)) is not None and name not in ("label", "family"):
            found[name] = short
    return found


def _recording_arguments(init: Callable[..., None]) -> Callable[..., None]:
    """A constructor may store an argument under another name, or not at all. So we record the
    attribute that holds each argument, and the value that was given."""
    signature = inspect.signature(init)

    @wraps(init)
    def record(self: Any, /, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        call = signature.bind(self, *args, **kwargs)
        call.apply_defaults()
        _, *arguments = (call.arguments | kwargs).items()
        vars(self)["_arguments"] = {}
        for name, value in arguments:
            holders = [attribute for attribute, held in vars(self).items() if held is value]
            attribute = holders[0] if len(holders) == 1 and name not in vars(self) else name
            self._arguments[name] = attribute, _shortened(value)

    return record


def _default_label(obj: Any) -> str:
    values = parameters(obj)
    if "_title" not in vars(type(obj)):  # a user's class, even if it inherits from one of ours
        return ", ".join([type(obj).__name__, *(f"{n} = {_text(v)}" for n, v in values.items())])
    parts = [obj._title.format_map({name: _text(value) for name, value in values.items()})]
    for name, parameter in list(inspect.signature(type(obj)).parameters.items())[1:]:
        unchanged = values.get(name) in (None, parameter.default)
        if unchanged or parameter.default is parameter.empty or f"{{{name}}}" in obj._title:
            continue
        if values[name] is False:
            parts.append(f"no {name}")
        else:
            parts.append(f"{SYMBOLS.get(name, name)} = {_text(values[name])}")
    return ", ".join(parts)


def _shortened(value: Any) -> bool | int | float | str | None:
    """A value as it can stand in a label or a table, or None if it is too large for that."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist() if value.size <= LONGEST_LIST else None
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, Labelled):
        return value.label
    short_list = isinstance(value, list | tuple) and 0 < len(value) <= LONGEST_LIST
    if short_list and all(isinstance(entry, Real) for entry in value):
        return f"({', '.join(_text(entry) for entry in value)})"
    return getattr(value, "__name__", None) if callable(value) else None


def _text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
