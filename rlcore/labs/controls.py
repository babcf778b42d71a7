"""A lab's controls and presets, as its author writes them."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import count
from typing import Any

from rlcore import _checks
from rlcore.labs import widgets

Settings = Mapping[str, Any]
Presets = Mapping[str, Settings]

# The usual parameters bring their symbol and a word; any other goes by its name.
LABELS = {
    "alpha": "α step size",
    "c": "c exploration",
    "discount": "γ discount",
    "drift": "drift per step",
    "epsilon": "ε exploration",
    "initial": "Q₁ first estimate",
    "noise": "σ reward noise",
    "ridge": "λ prior strength",
    "temperature": "τ temperature",
}
_LADDER = (1, 1.5, 2, 3, 5, 7)
USUAL_STEPS, MOST_STEPS = 25, 1000  # A slider has fewer pixels than the second.


class Control(ABC):
    """A control makes a widget. The widget's `value` is what the experiment is given."""

    label: str | None

    def title(self, name: str) -> str:
        return self.label or LABELS.get(name, name.replace("_", " "))

    @abstractmethod
    def widget(self, name: str, values: list[Any]) -> Any:
        """A widget at values[0]. It refuses any of these values that it could not take."""


def _round_step(span: float, steps: int) -> float:
    """The least of 1, 2 and 5 × 10ⁿ that covers the span in so many steps."""
    powers = count(math.floor(math.log10(span / steps)))
    sizes = (float(f"{rung}e{power}") for power in powers for rung in (1, 2, 5))
    return next(size for size in sizes if span / size < steps + 1e-6)


@dataclass
class Slider(Control):
    """A number from `low` to `high`; a whole number if both are ints. A plain pair `(low, high)`
    means `Slider(low, high)`.

    With no `step` it stops at each whole number, or else at up to 26 round ones. `log` spaces the
    stops by ratio (1, 1.5, 2, 3, 5, 7, 10 …). Any number in between can be typed. `play` adds a
    button that plays through the stops.
    """

    low: float
    high: float
    step: float | None = None
    log: bool = False
    label: str | None = None
    play: bool = False

    def __post_init__(self) -> None:
        _checks.flag("play", self.play)
        _checks.number("low", self.low, above=0 if self.log else None)
        _checks.number("high", self.high, above=self.low)
        if self.step is not None:
            _checks.number("step", self.step, above=0, high=self.high - self.low)

    def _between(self, whole: bool) -> Iterator[float]:
        span = self.high - self.low
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            return (float(f"{rung}e{power}") for power in powers for rung in _LADDER)
        step = self.step or (1 if whole else _round_step(span, USUAL_STEPS))
        step *= math.ceil(span / step / MOST_STEPS - 1e-9)
        first = self.low if self.step or whole else step * math.floor(self.low / step)
        digits = 9 - math.floor(math.log10(step))  # so that 3 × 0.1 is 0.3
        return (round(first + n * step, digits) + 0 for n in range(math.ceil(span / step) + 2))

    def widget(self, name: str, values: list[Any]) -> Any:
        for value in values:
            _checks.number(name, value, self.low, self.high)
        whole = all(isinstance(x, int) for x in (self.low, self.high, self.step or 1, *values))

        def accept(number: float) -> float:
            inside = min(max(number, self.low), self.high)
            return round(inside) if whole else float(inside)

        stops = sorted(set(map(accept, (self.low, self.high, *values, *self._between(whole)))))
        rule = f"It takes {'whole ' if whole else ''}numbers from {self.low:,} to {self.high:,}."
        if whole:
            rule += f" To allow decimals, write its limits as {self.low:.1f} and {self.high:.1f}."
        return widgets.Stops(self.title(name), stops, values[0], accept, rule, self.play)


@dataclass
class Choice(Control):
    """One of a few options: a slider for numbers, else a menu. A plain list means the same."""

    options: Sequence[Any]
    label: str | None = None

    def __post_init__(self) -> None:
        _checks.count("the number of options", len(self.options), MOST_STEPS, low=2)

    def widget(self, name: str, values: list[Any]) -> Any:
        for value in values:
            if widgets.index_of(value, self.options) is None:
                raise ValueError(f"{name} must be one of {list(self.options)}, not {value!r}")
        label, options = self.title(name), list(self.options)
        if all(isinstance(option, int | float) for option in options):

            def accept(number: float) -> Any:
                return min(options, key=lambda x: 0 if x == number else abs(x - number))

            return widgets.Stops(label, options, values[0], accept, "It takes only its stops.")
        return widgets.Menu(label, options, values[0])


@dataclass
class Switch(Control):
    """On or off. A plain `True` or `False` means the same."""

    label: str | None = None

    def widget(self, name: str, values: list[Any]) -> Any:
        for value in values:
            _checks.flag(name, value)
        return widgets.Tick(self.title(name), values[0])


@dataclass
class Buttons(Control):
    """A row of buttons. The experiment is given a tuple of all presses since the last reset, and
    replays them; so a game, too, depends on the controls and the seed alone."""

    options: Sequence[Any]
    label: str | None = None

    def widget(self, name: str, values: list[Any]) -> Any:
        for value in values:
            if not (isinstance(value, tuple) and all(press in self.options for press in value)):
                raise ValueError(f"{name} must be a tuple of {list(self.options)}, not {value!r}")
        return widgets.Presses(self.title(name), self.options, values[0])


@dataclass
class Row(Control):
    """A whole number from `low` to `high` under each of the `columns`, as a tuple."""

    low: int
    high: int
    columns: Sequence[Any]
    label: str | None = None

    def widget(self, name: str, values: list[Any]) -> Any:
        length = len(self.columns)
        for value in values:
            _checks.instance(name, value, tuple, f"a tuple of {length} whole numbers")
            _checks.count(f"the length of {name}", len(value), length, length)
            for number in value:
                _checks.count(f"each number in {name}", number, self.high, self.low)
        return widgets.Boxes(self.title(name), self.columns, self.low, self.high, values[0])


def as_control(name: str, given: Any) -> Control:
    if isinstance(given, Control):
        return given
    if isinstance(given, bool):
        return Switch()
    if isinstance(given, list):
        return Choice(given)
    if isinstance(given, tuple) and len(given) in (2, 3):
        return Slider(*given)
    raise TypeError(
        f"{name} must be a pair (low, high), a list of options, True or False, or a control such "
        f"as Slider(0.01, 1, log=True), not {_checks.brief(given)}"
    )


class _Keep(Enum):
    KEEP = "leave this control where it is"


KEEP = _Keep.KEEP


def checked_settings(
    function: Callable[..., Any], controls: Settings, presets: Presets | None
) -> tuple[Settings, Presets]:
    """Where the lab opens, which is at its function's defaults, and each preset in full."""
    name, parameters = function.__name__, inspect.signature(function).parameters
    known = ", ".join(parameters) or "none"
    for key in controls:
        if key not in parameters:
            raise TypeError(f"the control {key} must be a parameter of {name}, which has {known}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty:
            raise TypeError(
                f"{name}'s parameter {key} must have a default, at which the lab opens: "
                f"def {name}({key}=...)"
            )
    opening, full = {key: parameters[key].default for key in controls}, {}
    _checks.instance("presets", presets or {}, Mapping, 'a dict such as {"quiet": {"noise": 0}}')
    for text, settings in (presets or {}).items():
        _checks.instance(f"presets[{text!r}]", settings, dict, "a dict of the controls' values")
        for key in settings:
            _checks.one_of(f"a name in presets[{text!r}]", key, opening)
        full[str(text)] = {k: v for k, v in {**opening, **settings}.items() if v is not KEEP}
    return opening, full
