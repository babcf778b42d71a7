"""What a lab's controls are, and the widgets that they become."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
import numpy as np

from rlcore import _checks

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


class Control(ABC):
    """A control makes a widget. The widget's `value` is what the experiment is given."""

    label: str | None

    @abstractmethod
    def check(self, name: str, value: Any) -> None:
        """Refuse an opening or preset value that the control cannot take."""

    @abstractmethod
    def widget(self, label: str, values: list[Any]) -> Any:
        """A widget at values[0], which can take all of `values`."""


def _look(label: str) -> dict[str, Any]:
    return {"description": label, "style": {"description_width": "initial"}}


def _slider_look(label: str) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "9.2em"},
        "layout": {"flex": "1 1 24em", "max_width": "48%", "min_width": "24em", "width": "auto"},
    }


@dataclass
class Slider(Control):
    """A number from `low` to `high`; a whole number if both are ints. `log` spaces the stops by
    ratio (1, 1.5, 2, 3, 5, 7, 10 …). A plain pair `(low, high)` means `Slider(low, high)`."""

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

    def widget(self, label: str, values: list[Any]) -> Any:
        whole = all(isinstance(x, int) for x in (self.low, self.high, self.step or 1, *values))
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            ladder = [float(f"{rung}e{power}") for power in powers for rung in _LADDER]
            stops = {self.low, self.high, *values, *(x for x in ladder if self.low < x < self.high)}
            kept = sorted({int(x) if whole else float(x) for x in stops})
            options = [
                (f"{x:,}" if whole else np.format_float_positional(x, trim="-"), x) for x in kept
            ]
            return widgets.SelectionSlider(options=options, value=values[0], **_slider_look(label))
        span = {"min": self.low, "max": self.high, "value": values[0], **_slider_look(label)}
        if whole:
            return widgets.IntSlider(step=self.step or 1, **span)
        step = self.step or 10.0 ** math.floor(math.log10((self.high - self.low) / 20))
        decimals = max(len(f"{x:.10f}".rstrip("0").split(".")[1]) for x in (step, *values))
        return widgets.FloatSlider(step=step, readout_format=f".{decimals}f", **span)


@dataclass
class Choice(Control):
    """One of a few options: a slider for numbers, else a menu. A plain list means the same."""

    options: Sequence[Any]
    label: str | None = None

    def __post_init__(self) -> None:
        _checks.count("the number of options", len(self.options), 1000, low=2)

    def check(self, name: str, value: Any) -> None:
        if value not in self.options:
            raise ValueError(f"{name} must be one of {list(self.options)}, not {value!r}")

    def widget(self, label: str, values: list[Any]) -> Any:
        if all(isinstance(option, int | float) for option in self.options):
            stops = [(f"{option:,.12g}", option) for option in self.options]
            return widgets.SelectionSlider(options=stops, value=values[0], **_slider_look(label))
        options = [(str(option), option) for option in self.options]
        layout = {"width": "auto", "margin": "2px 1em 2px 2px"}
        return widgets.Dropdown(options=options, value=values[0], layout=layout, **_look(label))


@dataclass
class Switch(Control):
    """On or off. A plain `True` or `False` means the same."""

    label: str | None = None

    def check(self, name: str, value: Any) -> None:
        _checks.flag(name, value)

    def widget(self, label: str, values: list[Any]) -> Any:
        layout = {"width": "auto", "margin": "2px 1em"}
        return widgets.Checkbox(value=values[0], description=label, indent=False, layout=layout)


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


class Presses(widgets.HBox, widgets.ValueWidget):  # type: ignore[misc]
    def __init__(self, label: str, options: Sequence[Any], value: tuple[Any, ...]) -> None:
        def press(option: Any) -> Callable[[], None]:
            return lambda: self.set_trait("value", (*self.value, option))

        buttons = [button(str(option), press(option), button_style="primary") for option in options]
        super().__init__([widgets.Label(label), *buttons], layout={"flex_flow": "row wrap"})
        self.value = value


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
        return Boxes(label, self, values[0])


class Boxes(widgets.HBox, widgets.ValueWidget):  # type: ignore[misc]
    def __init__(self, label: str, row: Row, value: tuple[int, ...]) -> None:
        self.min, self.max = (row.low,) * len(value), (row.high,) * len(value)
        look = {"min": row.low, "max": row.high, "style": {"description_width": "1.5em"}}
        boxes = [
            widgets.BoundedIntText(
                number,
                description=str(column),
                layout={"width": "5.35em", "margin": "2px 0"},
                **look,
            )
            for column, number in zip(row.columns, value, strict=True)
        ]
        title = widgets.Label(label, layout={"width": "10.8em"})
        super().__init__([title, *boxes], layout={"flex_flow": "row wrap", "width": "100%"})
        self.value = value

        def gather(change: Any) -> None:
            index = boxes.index(change.owner)
            self.value = (*self.value[:index], change.new, *self.value[index + 1 :])

        def scatter(change: Any) -> None:
            for box, number in zip(boxes, change.new, strict=True):
                box.value = number

        self.observe(scatter, "value")
        for box in boxes:
            box.observe(gather, "value")


def button(text: str, action: Callable[[], None], **look: Any) -> Any:
    widget = widgets.Button(
        description=text, layout={"width": "auto", "min_width": "3.5em"}, **look
    )
    widget.on_click(lambda _: action())
    return widget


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
