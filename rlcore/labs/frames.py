"""From a position of the controls to a finished picture. There are no widgets or threads here."""

import gc
import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from rlcore import _checks
from rlcore._progress import pulse
from rlcore.labs.controls import Settings
from rlcore.labs.pins import Pin, curves_of, remove_pins, with_pins
from rlcore.plots.drawing import tables
from rlcore.plots.drawing.picture import Picture, png


def identity(value: Any) -> object:
    """Equal for equal settings. An option that cannot be hashed, such as an array, is itself."""
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value


def differing(old: Settings, new: Settings) -> Settings:
    """The old settings that are different in the new ones."""
    return {name: value for name, value in old.items() if identity(value) != identity(new[name])}


@dataclass(frozen=True, eq=False)
class Position:
    """All that a picture depends on: the function's arguments, and the pins with their labels."""

    settings: Settings
    pins: tuple[tuple[str, Pin], ...] = ()

    @property
    def arguments(self) -> Hashable:
        return tuple(map(identity, self.settings.values()))

    def same_as(self, other: "Position") -> bool:
        return self.arguments == other.arguments and self.pins == other.pins


@dataclass(frozen=True, eq=False)
class Frame:
    """What a lab shows at a position: a picture, or an error."""

    position: Position
    picture: Picture | None = None
    error: str | None = None
    stopped: bool = False  # The error is that the job was stopped, so another try may work.
    png: bytes = b""
    pin: Pin | None = None  # the curves and the numbers of this very drawing
    printed: Sequence[str] = ()
    size: int = 0  # bytes of memory


def make_frame(
    experiment: Callable[..., Picture], position: Position, picture: Picture | None = None
) -> Frame:
    """Call the experiment, unless its picture is given, and draw the picture with its pins."""
    if picture is None:
        picture = experiment(**position.settings)
        allowed = "a picture, such as plots.curves(result)"
        _checks.instance(f"what {experiment.__name__} returns", picture, Picture, allowed)
    pulse()
    figure = with_pins(picture, position.pins).figure()
    pulse()
    image = png(figure)
    remove_pins(figure)
    table = tables.read_off(figure) if picture.data is None else picture.data.copy(deep=False)
    pin = Pin(position.settings, curves_of(figure), table)
    return Frame(position, picture, png=image, pin=pin)


def memory_of(frame: object, besides: object = None) -> int:
    """The bytes that a frame keeps alive, without what it shares with another, such as a task."""
    seen: set[int] = set()
    _count_bytes(besides, seen)
    return _count_bytes(frame, seen)


def _count_bytes(start: object, seen: set[int]) -> int:
    total, waiting = 0, [start]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType):
            continue
        seen.add(id(item))
        if not isinstance(item, pd.DataFrame | pd.Series | pd.Index):  # Their arrays are counted.
            total += sys.getsizeof(item)
        if isinstance(item, np.ndarray):
            waiting.append(item.base)
        elif isinstance(item, FunctionType):  # Its globals stay in memory anyway.
            waiting += [item.__closure__, item.__defaults__]
        else:
            waiting += gc.get_referents(item)
    return total
