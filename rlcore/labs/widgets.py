"""The widgets of the controls. In each of them, what is shown is what is used."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
import numpy as np
from traitlets import validate

# What Python cannot set on a slider's handle. For a screen reader: its name, and its number rather
# than its stop's index. For Notebook 7, which would take the arrow keys to move between cells: that
# keys are the handle's own, but for shortcuts such as Shift+Enter. Of a script's ways to start,
# only an event's attribute works in an HTML widget.
HANDLES = """<style onload="
const lab = this.closest('.rlcore-lab');
const mend = () => lab.querySelectorAll('.noUi-handle').forEach(handle => {
    const slider = handle.closest('.widget-slider'), box = slider.parentNode.querySelector('input');
    if (!box) return;
    handle.ariaLabel = box.ariaLabel = slider.querySelector('label').textContent;
    handle.ariaValueText = box.value;
    handle.onfocus = handle.onkeydown = handle.onkeyup = event => handle.toggleAttribute(
        'data-lm-suppress-shortcuts', !(event.shiftKey || event.ctrlKey || event.metaKey));
});
mend();
new MutationObserver(mend).observe(lab, {childList: true, subtree: true});
"></style>"""


def button(text: str, action: Callable[[], None], style: str = "") -> Any:
    layout = {"width": "auto", "min_width": "3.5em"}
    widget = widgets.Button(description=text, layout=layout, button_style=style)
    widget.on_click(lambda _: action())
    return widget


def written(number: float) -> str:
    """All its digits, and no exponent: 10,000 or 0.00001."""
    whole = isinstance(number, int)
    return f"{number:,}" if whole else np.format_float_positional(number, trim="-")


def nearest(stops: Sequence[float], value: float) -> int:
    """The index of the nearest of the stops, which are in order."""
    above = min(bisect_left(stops, value), len(stops) - 1)
    return min(above, max(above - 1, 0), key=lambda index: abs(stops[index] - value))


class Stops(widgets.HBox, widgets.ValueWidget):  # type: ignore[misc]
    """A slider over some stops, and a box that shows its number and takes a typed one.

    `accept` turns any number into the one to use, and `place` gives that one's stop.
    """

    def __init__(
        self,
        label: str,
        stops: Sequence[float],
        value: float,
        accept: Callable[[float], float],
        place: Callable[[float], int],
    ) -> None:
        self.stops, self._accept, self._place = stops, accept, place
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
        layout = {"flex": "1 1 24em", "max_width": "48%", "min_width": "24em"}
        super().__init__([self.slider, self.box], layout=layout | {"margin": "0 1% 0 0"})
        self.observe(self._mirror, "value")
        self.value = value
        self.slider.observe(self._slid, "value")
        self.box.observe(self._typed, "value")

    @validate("value")
    def _accepted(self, proposal: Any) -> float:
        return self._accept(proposal.value)

    def _mirror(self, _: object = None) -> None:
        self.box.value, self.slider.value = written(self.value), self._place(self.value)

    def _slid(self, change: Any) -> None:
        if change.new != self._place(self.value):
            self.value = self.stops[change.new]

    def _typed(self, change: Any) -> None:
        if change.new != written(self.value):
            text = "".join(change.new.split()).replace("−", "-")
            thousands = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text)
            try:
                number = float(text.replace(",", "" if thousands else "."))
            except ValueError:
                number = math.nan
            if not math.isnan(number):
                self.value = number
            self._mirror()


class Presses(widgets.HBox, widgets.ValueWidget):  # type: ignore[misc]
    def __init__(self, label: str, options: Sequence[Any], value: tuple[Any, ...]) -> None:
        def press(option: Any) -> Callable[[], None]:
            return lambda: self.set_trait("value", (*self.value, option))

        buttons = [button(str(option), press(option), "primary") for option in options]
        super().__init__([widgets.Label(label), *buttons], layout={"flex_flow": "row wrap"})
        self.value = value


class Boxes(widgets.HBox, widgets.ValueWidget):  # type: ignore[misc]
    def __init__(
        self, label: str, columns: Sequence[Any], low: int, high: int, value: tuple[int, ...]
    ) -> None:
        self.min, self.max = (low,) * len(value), (high,) * len(value)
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

    @validate("value")
    def _accepted(self, proposal: Any) -> tuple[int, ...]:
        return tuple(round(min(max(x, self.min[0]), self.max[0])) for x in proposal.value)

    def _mirror(self, _: object = None) -> None:
        for box, number in zip(self.boxes, self.value, strict=True):
            box.value = number

    def _typed(self, change: Any) -> None:
        index = self.boxes.index(change.owner)
        if change.new != self.value[index]:
            self.value = (*self.value[:index], change.new, *self.value[index + 1 :])
            self._mirror()
