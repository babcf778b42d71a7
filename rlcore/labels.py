"""The names of agents and learners, in legends and tables. They follow from the parameters."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Parameters = dict[str, bool | int | float | str | None]

SHOWN = 6  # entries of a list


class settable(property):
    """A property that gives way to `self.name = "…"`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    def __set__(self, obj: Any, value: str | None) -> None:
        vars(obj)[self.name] = value

    def __get__(self, obj: Any, owner: type | None = None) -> Any:
        if obj is None:
            return self
        chosen = vars(obj).get(self.name)
        return self.default(obj) if chosen is None else chosen

    def default(self, obj: Any) -> Any:
        return super().__get__(obj)


class default_label(settable):
    """A settable label. The parameters that a subclass adds are written after it."""

    def default(self, obj: Any) -> str:
        known = {"label", "family", *inspect.signature(self.owner).parameters}
        own = _own_parameters(obj)
        added = [f"{name} = {_text(value)}" for name, value in own.items() if name not in known]
        return ", ".join([super().default(obj), *added])


class Labelled:
    """Named by its class and parameters, as in "MyAgent, tries = 5". To choose another name, give
    it a `label`: an attribute, a class attribute or a property."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls):
            cls.__init__ = _noting_arguments(cls.__init__)  # type: ignore[method-assign]

    @settable
    def family(self) -> str:
        """The algorithm's name, which sets its colour in pictures."""
        return type(self).__name__

    @default_label
    def label(self) -> str:
        """The name in legends and tables."""
        return str(self.family)


def parameters(obj: Any) -> Parameters:
    """The constructor's arguments, by name. What is not a number or a word is given as text. A
    dataclass that wraps another agent, as `PerContext` does, has that agent's parameters too."""
    found: Parameters = {}
    for value in _fields(obj).values():
        if isinstance(value, Labelled):
            found |= parameters(value)
    return found | _own_parameters(obj)


def _own_parameters(obj: Any) -> Parameters:
    if "_parameters_at_start" in vars(obj):
        return dict(obj._parameters_at_start)
    stored = {name: _plain(value) for name, value in _fields(obj).items()}
    return {**vars(obj).get("_arguments", {}), **stored}


def _fields(obj: Any) -> dict[str, Any]:
    fields = dataclasses.fields(obj) if dataclasses.is_dataclass(obj) else ()
    return {
        f.name: getattr(obj, f.name) for f in fields if f.init and f.repr and hasattr(obj, f.name)
    }


def working_copy(obj: T) -> T:
    """A copy to play with. It keeps its label, even if it changes its parameters as it learns."""
    player = copy.deepcopy(obj)
    vars(player)["_parameters_at_start"] = _own_parameters(obj)
    return player


def _noting_arguments(init: Callable[..., None]) -> Callable[..., None]:
    # An argument may be stored under any name, or not at all, so it is noted on its way in.
    signature = inspect.signature(init)

    @wraps(init)
    def noting(self: Any, /, *args: Any, **kwargs: Any) -> None:
        outermost = "_arguments" not in vars(self)  # not a call of super().__init__
        vars(self).setdefault("_arguments", {})
        init(self, *args, **kwargs)
        if outermost:
            call = signature.bind(self, *args, **kwargs)
            call.apply_defaults()
            given: dict[str, Any] = {}
            for name, value in list(call.arguments.items())[1:]:
                kind = signature.parameters[name].kind
                if kind is inspect.Parameter.VAR_KEYWORD:
                    given |= value
                elif kind is not inspect.Parameter.VAR_POSITIONAL or value:
                    given[name] = value
            vars(self)["_arguments"] = {name: _plain(value) for name, value in given.items()}

    return noting


def _plain(value: Any) -> bool | int | float | str | None:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Labelled):
        return f"({value.label})"
    if isinstance(value, list | tuple | np.ndarray):
        entries = [_text(_plain(entry)) for entry in value[:SHOWN]] + ["…"] * (len(value) > SHOWN)
        return f"({', '.join(entries)})"
    text = str(getattr(value, "__name__", value))
    # An address would differ from one session to the next.
    return type(value).__name__ if " at 0x" in text or "\n" in text or len(text) > 60 else text


def _text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
