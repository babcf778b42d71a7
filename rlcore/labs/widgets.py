"""The widgets of the controls. In each of them, what is shown is what is used."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import ipywidgets as widgets
import numpy as np
from traitlets import Unicode, validate

from rlcore.estimates import minus

MOST_NEARBY = 60  # values of one control that are prepared, unless it plays
NO_PRESS = "nothing yet"  # the value of a row of buttons, in a caption


def button(text: str, action: Callable[[], None], style: str = "") -> Any:
    layout = {"width": "auto", "min_width": "3.5em"}
    widget = widgets.Button(description=text, layout=layout, button_style=style)
    widget.on_click(lambda _: action())
    return widget


def close_all(widget: Any) -> None:
    for part in [*getattr(widget, "children", ()), widget.layout, getattr(widget, "style", None)]:
        if isinstance(part, widgets.DOMWidget):
            close_all(part)
        elif part:
            part.close()
    widget.close()


def digits(number: float) -> str:
    """All its digits, and no exponent: 10,000 or 0.00001."""
    whole = isinstance(number, int)
    return f"{number:,}" if whole else np.format_float_positional(number, trim="-")


def written(value: Any) -> str:
    """A control's value in a caption. Of many presses, only the last few are given."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        most, between = (4, " · ") if any(isinstance(item, str) for item in value) else (10, " ")
        last = between.join(map(str, value[-most:])) or NO_PRESS
        return f"… {last}" if len(value) > most else last
    return minus(digits(value)) if isinstance(value, int | float) else str(value)


def index_of(value: Any, options: Sequence[Any]) -> int | None:
    """Unlike `list.index`, this takes options that are arrays."""
    same = (index for index, option in enumerate(options) if option is value)
    equal = (index for index, option in enumerate(options) if np.array_equal(option, value))
    return next(chain(same, equal), None)


def _nearest_first(options: Sequence[Any], here: int) -> list[Any]:
    order = sorted(range(len(options)), key=lambda index: (abs(index - here), index < here))
    return [options[index] for index in order[:MOST_NEARBY]]


class LabImage(widgets.Image):  # type: ignore[misc]
    # The browser's side of ipywidgets 8.1 reads this before it sets a tooltip, and fails without
    # it. The tooltip is the only text that an Image can offer to a screen reader.
    description = Unicode("").tag(sync=True)


class ControlWidget(widgets.ValueWidget):  # type: ignore[misc]
    value: Any
    remark = Unicode("")  # why a typed value was not used as it was typed
    play_button: Any = None

    def accept(self, value: Any) -> Any:
        """The value that the experiment gets when the control is set to this one."""
        return value

    def nearby(self) -> list[Any]:
        """The values that the reader may choose next, the likeliest first."""
        raise NotImplementedError

    @validate("value")
    def _accepted(self, proposal: Any) -> Any:
        return self.accept(proposal.value)

    def _explain(self, text: str) -> None:
        self.remark = ""  # The same remark may be due a second time.
        self.remark = text


class Stops(widgets.HBox, ControlWidget):  # type: ignore[misc]
    """A slider over some stops, and a box that shows its number and takes a typed one.

    `accept` turns any number into the one to use, and `rule` says in words what it accepts.
    """

    def __init__(
        self,
        label: str,
        stops: Sequence[float],
        value: float,
        accept: Callable[[float], float],
        rule: str,
        play: bool = False,
    ) -> None:
        self.stops, self._accept, self._rule = stops, accept, rule
        self.min, self.max = stops[0], stops[-1]
        self.slider = widgets.IntSlider(
            max=len(stops) - 1,
            description=label,
            readout=False,
            style={"description_width": "9.2em"},
            layout={"flex": "1 1 auto", "width": "auto", "margin": "1px 2px"},
        )
        self.box = widgets.Text(
            continuous_update=False, layout={"flex": "0 0 6.4em", "width": "0", "margin": "1px 2px"}
        )
        parts = [self.slider, self.box]
        if play:
            size = {"flex": "0 0 4.6em", "width": "0", "margin": "1px 2px"}
            self.play_button = widgets.Button(description="play", layout=size)
            parts.append(self.play_button.add_class("rlcore-play"))
        layout = {"flex": "1 1 24em", "max_width": "48%", "min_width": "24em"}
        super().__init__(parts, layout=layout | {"margin": "0 1% 0 0"})
        self.observe(self._mirror, "value")
        self.value = value
        self.slider.observe(self._slid, "value")
        self.box.observe(self._typed, "value")

    def accept(self, value: float) -> float:
        return self._accept(value)

    def nearby(self) -> list[Any]:
        here = self.slider.value
        if self.play_button:
            return [*self.stops[here:], *self.stops[:here]]
        return _nearest_first(self.stops, here)

    def _nearest_stop(self) -> int:
        return int(np.abs(np.subtract(self.stops, self.value)).argmin())

    def _mirror(self, _: object = None) -> None:
        self.box.value, self.slider.value = digits(self.value), self._nearest_stop()

    def _slid(self, change: Any) -> None:
        if change.new != self._nearest_stop():
            self.value = self.stops[change.new]

    def _typed(self, change: Any) -> None:
        if change.new == digits(self.value):
            return
        text = "".join(change.new.split()).replace("−", "-")
        thousands = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text)
        try:
            number = float(text.replace(",", "" if thousands else "."))
        except ValueError:
            number = math.nan
        if not math.isnan(number):
            self.value = number
        self._mirror()
        if self.value != number:
            used = f"“{self.slider.description}” is {written(self.value)}, not “{change.new}”."
            self._explain(f"{used} {self._rule}")


class Menu(widgets.HBox, ControlWidget):  # type: ignore[misc]
    """The inner menu holds only the options' names, since it could not compare arrays."""

    def __init__(self, label: str, options: Sequence[Any], value: Any) -> None:
        self.options = options
        self.menu = widgets.Dropdown(
            options=[(str(option), index) for index, option in enumerate(options)],
            description=label,
            style={"description_width": "initial"},
            layout={"width": "auto", "margin": "2px 1em 2px 2px"},
        )
        super().__init__([self.menu])
        self.observe(lambda _: self.menu.set_trait("value", index_of(self.value, options)), "value")
        self.value = value
        self.menu.observe(self._picked, "value")

    def accept(self, value: Any) -> Any:
        if (index := index_of(value, self.options)) is None:
            raise ValueError(f"the value must be one of {self.options}, not {value!r}")
        return self.options[index]

    def nearby(self) -> list[Any]:
        return _nearest_first(self.options, self.menu.value)

    def _picked(self, change: Any) -> None:
        if self.options[change.new] is not self.value:
            self.value = self.options[change.new]


class Tick(widgets.Checkbox, ControlWidget):  # type: ignore[misc]
    def __init__(self, label: str, value: bool) -> None:
        layout = {"width": "auto", "margin": "2px 1em"}
        super().__init__(value=value, description=label, indent=False, layout=layout)

    def nearby(self) -> list[Any]:
        return [not self.value, self.value]


class Presses(widgets.HBox, ControlWidget):  # type: ignore[misc]
    def __init__(self, label: str, options: Sequence[Any], value: tuple[Any, ...]) -> None:
        self.options = options
        buttons = [button(str(each), partial(self._press, each), "primary") for each in options]
        super().__init__([widgets.Label(label), *buttons], layout={"flex_flow": "row wrap"})
        self.value = value

    def _press(self, option: Any) -> None:
        self.value = (*self.value, option)

    def nearby(self) -> list[Any]:
        again_first = sorted(self.options, key=lambda option: (option,) != self.value[-1:])
        return [(*self.value, option) for option in again_first]


class Boxes(widgets.HBox, ControlWidget):  # type: ignore[misc]
    def __init__(
        self, label: str, columns: Sequence[Any], low: int, high: int, value: tuple[int, ...]
    ) -> None:
        self.min, self.max = (low,) * len(value), (high,) * len(value)
        self._column = 0  # the one that was last changed
        # A box for ints would go on showing a typed 15.5, and not even tell us of it.
        self.boxes = [
            widgets.FloatText(
                number,
                step=1,
                description=str(column),
                layout={"width": "5.35em", "margin": "2px 0"},
                style={"description_width": "1.5em"},
            )
            for column, number in zip(columns, value, strict=True)
        ]
        title = widgets.Label(label, layout={"width": "10.8em"})
        super().__init__([title, *self.boxes], layout={"flex_flow": "row wrap", "width": "100%"})
        self.value = value
        self.observe(self._mirror, "value")
        for box in self.boxes:
            box.observe(self._typed, "value")

    def accept(self, value: Sequence[float]) -> tuple[int, ...]:
        return tuple(round(min(max(number, self.min[0]), self.max[0])) for number in value)

    def nearby(self) -> list[Any]:
        """A few steps in the column that was last changed, and then one step in each other."""
        steps = [(self._column, step) for step in (1, -1, 2, -2, 3, -3)]
        steps += [(column, step) for column in range(len(self.boxes)) for step in (1, -1)]
        return [self._with(column, self.value[column] + step) for column, step in steps]

    def _with(self, column: int, number: float) -> tuple[int, ...]:
        return self.accept((*self.value[:column], number, *self.value[column + 1 :]))

    def _mirror(self, _: object = None) -> None:
        for box, number in zip(self.boxes, self.value, strict=True):
            box.value = number

    def _typed(self, change: Any) -> None:
        column = self.boxes.index(change.owner)
        if change.new != self.value[column]:
            self._column = column
            self.value = self._with(column, change.new)
            self._mirror()
            if self.value[column] != change.new:
                self._explain(f"Each box takes a whole number from {self.min[0]} to {self.max[0]}.")
