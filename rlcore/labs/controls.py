"""What a lab's controls are: their values, and which of those the hand may choose next."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import ipywidgets as widgets

from rlcore import _checks
from rlcore.labs.widgets import Boxes, Presses, Stops, nearest

# The usual parameters bring their symbol and a word; any other goes by its name.
LABELS = {
    "alpha": "α step size",
    "c": "c confidence",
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

    @abstractmethod
    def check(self, name: str, value: Any) -> None:
        """Refuse an opening or preset value that the control cannot take."""

    @abstractmethod
    def widget(self, label: str, values: list[Any]) -> Any:
        """A widget at values[0], which can take all of `values`."""

    @abstractmethod
    def nearby(self, widget: Any, old: Any) -> Iterable[Any]:
        """The values that may come next, the likeliest first, after a move from `old`."""


def _along(options: Sequence[Any], here: int, forwards: bool) -> list[Any]:
    """The nearest options first, leaning the way that the hand went."""

    def distance(index: int) -> float:
        return abs(index - here) * (1 if (index > here) == forwards else 1.9)

    return [options[index] for index in sorted(range(len(options)), key=distance)]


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
    stops by ratio (1, 1.5, 2, 3, 5, 7, 10 …). Any number in between can be typed.
    """

    low: float
    high: float
    step: float | None = None
    log: bool = False
    label: str | None = None

    def __post_init__(self) -> None:
        _checks.number("low", self.low, above=0 if self.log else None)
        _checks.number("high", self.high, above=self.low)
        if self.step is not None:
            _checks.number("step", self.step, above=0, high=self.high - self.low)

    def check(self, name: str, value: Any) -> None:
        _checks.number(name, value, self.low, self.high)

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

    def widget(self, label: str, values: list[Any]) -> Any:
        whole = all(isinstance(x, int) for x in (self.low, self.high, self.step or 1, *values))

        def accept(number: float) -> float:
            inside = min(max(number, self.low), self.high)
            return round(inside) if whole else float(inside)

        stops = sorted(set(map(accept, (self.low, self.high, *values, *self._between(whole)))))
        return Stops(label, stops, values[0], accept, partial(nearest, stops))

    def nearby(self, widget: Any, old: Any) -> Iterable[Any]:
        return _along(widget.stops, widget.slider.value, widget.value > old)


@dataclass
class Choice(Control):
    """One of a few options: a slider for numbers, else a menu. A plain list means the same."""

    options: Sequence[Any]
    label: str | None = None

    def __post_init__(self) -> None:
        _checks.count("the number of options", len(self.options), MOST_STEPS, low=2)

    def check(self, name: str, value: Any) -> None:
        if value not in self.options:
            raise ValueError(f"{name} must be one of {list(self.options)}, not {value!r}")

    def widget(self, label: str, values: list[Any]) -> Any:
        options = list(self.options)
        if all(isinstance(option, int | float) for option in options):

            def accept(number: float) -> Any:
                return min(options, key=lambda x: 0 if x == number else abs(x - number))

            return Stops(label, options, values[0], accept, options.index)
        return widgets.Dropdown(
            options=[(str(option), option) for option in options],
            value=values[0],
            description=label,
            style={"description_width": "initial"},
            layout={"width": "auto", "margin": "2px 1em 2px 2px"},
        )

    def nearby(self, widget: Any, old: Any) -> Iterable[Any]:
        here, before = map(list(self.options).index, (widget.value, old))
        return _along(self.options, here, here > before)


@dataclass
class Switch(Control):
    """On or off. A plain `True` or `False` means the same."""

    label: str | None = None

    def check(self, name: str, value: Any) -> None:
        _checks.flag(name, value)

    def widget(self, label: str, values: list[Any]) -> Any:
        layout = {"width": "auto", "margin": "2px 1em"}
        return widgets.Checkbox(value=values[0], description=label, indent=False, layout=layout)

    def nearby(self, widget: Any, old: Any) -> Iterable[Any]:
        return [old]


@dataclass
class Buttons(Control):
    """A row of buttons. The experiment is given a tuple of all presses since the last reset, and
    replays them; so a game, too, depends on the controls and the seed alone."""

    options: Sequence[Any]
    label: str | None = None

    def check(self, name: str, value: Any) -> None:
        if not (isinstance(value, tuple) and all(press in self.options for press in value)):
            raise ValueError(f"{name} must be a tuple of {list(self.options)}, not {value!r}")

    def widget(self, label: str, values: list[Any]) -> Any:
        return Presses(label, self.options, values[0])

    def nearby(self, widget: Any, old: Any) -> Iterable[Any]:
        again_first = sorted(self.options, key=lambda option: (option,) != widget.value[-1:])
        return [(*widget.value, option) for option in again_first]


@dataclass
class Row(Control):
    """A whole number from `low` to `high` under each of the `columns`, as a tuple."""

    low: int
    high: int
    columns: Sequence[Any]
    label: str | None = None

    def check(self, name: str, value: Any) -> None:
        _checks.instance(name, value, tuple, f"a tuple of {len(self.columns)} whole numbers")
        _checks.count(f"the length of {name}", len(value), len(self.columns), len(self.columns))
        for number in value:
            _checks.count(f"each number in {name}", number, self.high, self.low)

    def widget(self, label: str, values: list[Any]) -> Any:
        return Boxes(label, self.columns, self.low, self.high, values[0])

    def nearby(self, widget: Any, old: Any) -> Iterable[Any]:
        now = widget.value
        moved = next(index for index, number in enumerate(now) if number != old[index])
        numbers = range(max(self.low, now[moved] - 10), min(self.high, now[moved] + 10) + 1)
        along = _along(numbers, numbers.index(now[moved]), now > old)
        return [(*now[:moved], number, *now[moved + 1 :]) for number in along]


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
