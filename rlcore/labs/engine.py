"""The one live engine: from a moved control to a new picture."""

import asyncio
import dataclasses
import inspect
import math
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets
from traitlets import Unicode

from rlcore import _checks
from rlcore.labs.canvas import GHOST_MARKERS, Canvas, Ghost
from rlcore.labs.controls import LABELS, Presses, as_control, button
from rlcore.labs.pacing import Pacer
from rlcore.plots.drawing.picture import Picture, as_html, bundle
from rlcore.plots.drawing.theme import LOCK
from rlcore.saving import MARK

Settings = dict[str, Any]
Presets = Mapping[str, Settings]

FIRST_SLICE = 0.02  # seconds of work before the first picture
PAUSE = 0.02  # then a pause, in which a hand that is still moving can cancel the rest
SLICE = 0.03  # seconds of work between looks at the controls
NEARLY_DONE = 0.025  # so little work that finishing it is quicker than an extra picture
REDRAW = 0.4  # seconds between pictures while refining


class _Image(widgets.Image):  # type: ignore[misc]
    # The browser's side of ipywidgets 8.1 reads this before it sets a tooltip, and fails without
    # it. The tooltip is the only text that an Image can offer to a screen reader.
    description = Unicode("").tag(sync=True)


class Lab:
    """An experiment, its controls and its picture. Build one with `lab` or `race`."""

    def __init__(
        self, experiment: Callable[..., Picture], controls: Settings, presets: Presets | None
    ) -> None:
        self.experiment = experiment
        self.name = experiment.__name__
        parameters = inspect.signature(experiment).parameters
        self._opening = _opening(self.name, parameters, controls)
        self._presets = _presets(presets, self._opening)
        self._seeded = "seed" in parameters and "seed" not in controls
        self.seed = self._first_seed = (
            _checks.seed(parameters["seed"].default) if self._seeded else 0
        )

        self.controls: dict[str, Any] = {}
        self._labels: dict[str, str] = {}
        for name, given in controls.items():
            control = as_control(name, given)
            values = [settings[name] for settings in (self._opening, *self._presets.values())]
            for value in values:
                control.check(name, value)
            self._labels[name] = control.label or LABELS.get(name, name.replace("_", " "))
            self.controls[name] = control.widget(self._labels[name], values)
            self.controls[name].observe(lambda _: self._moved(), "value")

        self.picture: Picture | None = None
        self.canvas: Canvas | None = None
        self.error: str | None = None
        self._pacer = Pacer()
        self._pins: list[tuple[Settings, list[Ghost]]] = []
        self._generation = 0
        self._hushed = False
        self._task: asyncio.Task[None] | None = None
        self._build()
        self._work(math.inf)

    def _build(self) -> None:
        actions = {"new seed": self._new_seed} if self._seeded else {}
        actions |= {"pin": self._pin, "reset": self._reset}
        self.buttons = {text: button(text, action) for text, action in actions.items()}
        self.buttons["pin"].layout.display = "none"  # until a curve is drawn
        self.presets = {
            text: button(text, partial(self._set, settings), button_style="info")
            for text, settings in self._presets.items()
        }
        self.image = _Image(format="png", layout={"width": "100%", "margin": "2px 0"})
        self.headline = widgets.HTML()
        self.status = widgets.Label(layout={"margin": "2px 1em"})
        wrap = {"flex_flow": "row wrap"}
        row = [*self.presets.values(), *self.buttons.values(), self.status]
        self.widget = widgets.VBox(
            [
                widgets.HBox(list(self.controls.values()), layout=wrap),
                widgets.HBox(row, layout=wrap),
                self.image,
                self.headline,
            ],
            layout={"max_width": "74em"},
        )
        self.widget.add_class("rlcore-lab")

    @property
    def settings(self) -> Settings:
        """The experiment's arguments, as the controls now stand."""
        values = {name: widget.value for name, widget in self.controls.items()}
        # A browser's slider may report 0.30000000000000004.
        tidy = {n: float(f"{v:.12g}") if isinstance(v, float) else v for n, v in values.items()}
        return tidy | ({"seed": self.seed} if self._seeded else {})

    async def settled(self) -> None:
        """Wait until the picture is final."""
        while self._task and not self._task.done():
            await self._task

    def _moved(self) -> None:
        if self._hushed:
            return
        with LOCK:
            self._generation += 1
            self._pacer.restart()
            try:
                loop = asyncio.get_running_loop()
            except RuntimeError:  # a script, where nothing could move the controls meanwhile
                self._work(math.inf)
                return
            if not self._work(FIRST_SLICE):
                self._task = loop.create_task(self._refine(self._generation))

    async def _refine(self, generation: int) -> None:
        await asyncio.sleep(PAUSE)
        drawn = time.perf_counter()
        while True:
            due = time.perf_counter() - drawn > REDRAW and self._pacer.progress < 0.8
            with LOCK:
                if generation != self._generation or self._work(SLICE, draw=due):
                    return
            if due:
                drawn = time.perf_counter()
            await asyncio.sleep(0.001)

    def _work(self, seconds: float, draw: bool = True) -> bool:
        """Work for a while, and say whether all is done. The last slice is always drawn."""
        with LOCK:
            try:
                experiment = partial(self.experiment, **self.settings)
                picture = self._pacer.run(experiment, seconds)
                if 0 < self._pacer.seconds_left < NEARLY_DONE:
                    picture = self._pacer.run(experiment, NEARLY_DONE)
                allowed = "a picture, such as plots.curves(result)"
                _checks.instance(f"what {self.name} returns", picture, Picture, allowed)
                done = self._pacer.progress == 1
                if draw or done:
                    self._show(picture, done)
            except Exception as error:  # It may come from a student's code, so it may be anything.
                self._show_error(error)
                return True
            return done

    def _show(self, picture: Picture, done: bool) -> None:
        if self.canvas is None or self.canvas.layout != picture.layout:
            self.canvas, self._pins = Canvas(picture), []
        pins = [(self._pin_label(settings), ghosts) for settings, ghosts in self._pins]
        pixels = self.canvas.draw(picture, pins, settled=done)
        self.picture, self.error = picture, None
        with self.image.hold_sync():
            self.image.value, self.image.tooltip = pixels, picture.description
        self.image.layout.visibility = "visible"
        self.headline.value = as_html(picture.headline, f"opacity: {1 if done else 0.6}")
        seed = f"seed {self.seed}" if self._seeded else ""
        self.status.value = seed if done else f"running… {math.floor(100 * self._pacer.progress)}%"
        if self.canvas.curves():
            self.buttons["pin"].layout.display = None

    def _show_error(self, error: Exception) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "ipykernel_" in frame.filename]
        where = f" (in {own[-1].name}, at: {own[-1].line})" if own else ""
        self.error = f"{type(error).__name__}: {error}{where}"
        self.image.layout.visibility = "hidden"  # The old picture is of other settings.
        self.status.value = "stopped by an error"
        self.headline.value = as_html([self.error], "color: var(--jp-error-color1, #c00)")

    def _set(self, settings: Settings) -> None:
        """Move several controls, and run the experiment once."""
        self._hushed = True
        try:
            for name, value in settings.items():
                self.controls[name].value = value
        finally:
            self._hushed = False
        self._moved()

    def _new_seed(self) -> None:
        self.seed += 1
        games = [name for name, widget in self.controls.items() if isinstance(widget, Presses)]
        self._set({name: self._opening[name] for name in games})

    def _reset(self) -> None:
        self.seed, self._pins = self._first_seed, []
        self._set(self._opening)

    def _pin(self) -> None:
        with LOCK:
            self._work(math.inf)  # Half a curve is not worth keeping.
            if self.canvas and not self.error:
                others = [pin for pin in self._pins if pin[0] != self.settings]
                self._pins = [*others, (self.settings, self.canvas.curves())][-len(GHOST_MARKERS) :]
            self._moved()

    def _pin_label(self, pinned: Settings) -> str:
        now = self.settings
        changed = [(name, value) for name, value in pinned.items() if value != now[name]]
        if len(changed) <= 2:
            return f"pinned: {self._describe(dict(changed))}" if changed else "pinned"
        # A longer list would not fit in the legend.
        presets = [text for text, s in self._presets.items() if s.items() <= pinned.items()]
        others = f"{self._describe(dict(changed[:1]))}, and {len(changed) - 1} more"
        return f"pinned: {presets[0] if presets else others}"

    def _describe(self, settings: Settings) -> str:
        def text(value: Any) -> str:
            if isinstance(value, bool):
                return "on" if value else "off"
            if isinstance(value, tuple):
                return " ".join(map(str, value)) or "none"
            return f"{value:,.12g}" if isinstance(value, int | float) else str(value)

        return ", ".join(f"{self._labels.get(n, n)} = {text(v)}" for n, v in settings.items())

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """The widget for a live kernel, a PNG for a reader with none, and text for nbval."""
        data: dict[str, Any] = {"text/plain": self.error}
        metadata: dict[str, Any] = {}
        if self.picture and not self.error:
            note = f"Run this cell for the controls. Shown at: {self._describe(self.settings)}."
            still = dataclasses.replace(self.picture, headline=[*self.picture.headline, note])
            data, metadata = bundle(still)
        return self.widget._repr_mimebundle_() | data, metadata | {MARK: True}

    def close(self) -> None:
        """Stop work and free the widgets, which ipywidgets would otherwise keep for ever."""
        with LOCK:
            self._generation += 1
            self.canvas, self.picture, self._pacer = None, None, Pacer()
            for widget in list(_family(self.widget)):
                widget.close()


def _family(widget: Any) -> Iterator[Any]:
    for child in getattr(widget, "children", ()):
        yield from _family(child)
    yield from (getattr(widget, part) for part in ("layout", "style") if hasattr(widget, part))
    yield widget


def _opening(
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


def _presets(presets: Presets | None, opening: Settings) -> dict[str, Settings]:
    allowed = 'a dict such as {"no noise": {"noise": 0}}'
    _checks.instance("presets", presets or {}, Mapping, allowed)
    for text, settings in (presets or {}).items():
        _checks.instance(f"presets[{text!r}]", settings, dict, "a dict of the controls' values")
        for name in settings:
            _checks.one_of(f"a name in presets[{text!r}]", name, opening)
    return {str(text): opening | settings for text, settings in (presets or {}).items()}
