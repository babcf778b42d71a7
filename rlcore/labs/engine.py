"""A lab as the reader sees it: controls, buttons, a picture and its words."""

import inspect
import io
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
from IPython.display import display
from PIL import Image

from rlcore import _checks
from rlcore._stopping import Failure
from rlcore.labs import pins
from rlcore.labs.controls import Buttons, Presets, Settings, Switch, as_control, checked_settings
from rlcore.labs.exporting import export
from rlcore.labs.frames import Frame, Position, differing
from rlcore.labs.page import RUN_ALL, Page
from rlcore.labs.widgets import NO_PRESS, LabImage, button, close_all, written
from rlcore.labs.worker import WORKER
from rlcore.plots.drawing.picture import Picture, as_html, bundle
from rlcore.saving import MARK, WIDGET_VIEW

MODES = ("ahead", "on-demand", "plain")
BUTTONS = "the buttons"  # This stands for the presets and *new seed*, in place of a control's name.
SMALL = "font-size: 0.92em; line-height: 1.2"


def chosen_mode() -> str:
    usual = "plain" if "google.colab" in sys.modules else "ahead"  # It shows no background update.
    given = os.environ.get("RLCORE_LABS", "").strip().lower()
    return _checks.one_of("RLCORE_LABS", given or usual, MODES)


class Lab:
    """An experiment, its controls and its picture. Build one with `lab` or `race`."""

    def __init__(
        self, experiment: Callable[..., Picture], controls: Settings, presets: Presets | None
    ) -> None:
        self.experiment, self.name, self.mode = experiment, experiment.__name__, chosen_mode()
        self.cell = self.run = None  # which cell made it, and which run of that cell
        self.opening_seconds = 0.0
        parameters = inspect.signature(experiment).parameters
        self._opening, self.preset_settings = checked_settings(experiment, controls, presets)
        self._seeded = "seed" in parameters and "seed" not in controls
        self._first_seed = _checks.seed(parameters["seed"].default) if self._seeded else 0
        self.seed = self._first_seed

        self.controls: dict[str, Any] = {}
        kinds = {name: as_control(name, given) for name, given in controls.items()}
        self.labels = {name: kind.title(name) for name, kind in kinds.items()}
        for name, kind in kinds.items():
            values = [s[name] for s in (self._opening, *self.preset_settings.values()) if name in s]
            self.controls[name] = kind.widget(name, values)
            self.controls[name].observe(partial(self._control_moved, name), "value")
            self.controls[name].observe(lambda change: self._remark(change.new), "remark")
        # In a game, a new seed also clears the moves and hides what was revealed.
        game = any(isinstance(kind, Buttons) for kind in kinds.values())
        cleared = [name for name, kind in kinds.items() if isinstance(kind, Buttons | Switch)]
        self._new_game = {name: self._opening[name] for name in cleared} if game else {}
        self.order_of_use = [*list(controls)[:1], BUTTONS, *list(controls)[1:]]

        self._pins: list[pins.Pin] = []
        self._setting_several = False
        self.frame = Frame(self._position({}), error="Stopped before its first picture.")  # on show
        self._build()

    def _build(self) -> None:
        actions = {"new seed": self._new_seed} if self._seeded else {}
        actions |= {"pin": self._pin, "reset": self._reset, "save": self._save}
        actions["stop"] = partial(WORKER.stop, self)
        self.buttons = {text: button(text, action) for text, action in actions.items()}
        self.buttons["pin"].layout.display = "none"  # until a curve is drawn
        self.presets = {
            text: button(text, partial(self.set, settings), "info")
            for text, settings in self.preset_settings.items()
        }
        self.image = LabImage(layout={"width": "100%", "margin": "0", "visibility": "hidden"})
        self.headline = widgets.HTML()
        self.status = widgets.HTML(layout={"flex": "1 1 12em", "margin": "auto 1em"})
        self.remark = widgets.HTML(layout={"display": "none"})
        controls = list(self.controls.values())
        self.page = Page(controls, partial(WORKER.scrolled, self), self._pointed)
        buttons = [*self.presets.values(), *self.buttons.values(), self.status]
        rows = [widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in (controls, buttons)]
        parts = [*rows, self.image, self.headline, self.remark, self.page]
        self.widget = widgets.VBox(parts, layout={"max_width": "74em"}).add_class("rlcore-lab")
        self._blank = widgets.Box()

    def open(self) -> None:
        start = time.monotonic()
        WORKER.make_now(self, self.frame.position)
        if self.picture:
            self.opening_seconds = time.monotonic() - start

    @property
    def settings(self) -> Settings:
        """The experiment's arguments, as the controls now stand."""
        values = {name: widget.value for name, widget in self.controls.items()}
        return values | ({"seed": self.seed} if self._seeded else {})

    @property
    def picture(self) -> Picture | None:
        """The picture on show, to `save` or to take the `table` of."""
        return self.frame.picture

    @property
    def error(self) -> str | None:
        return self.frame.error

    def close(self) -> None:
        """Stop work and free the widgets, which ipywidgets would otherwise keep for ever."""
        WORKER.remove(self)
        self.frame = Frame(self.frame.position)
        close_all(self.widget)
        close_all(self._blank)

    # From the reader to the worker

    def set(self, settings: Settings) -> None:
        """Move several controls, and run the experiment once."""
        self.page.pause()
        self._setting_several = True
        try:
            for name, value in settings.items():
                self.controls[name].value = value
        finally:
            self._setting_several = False
        self._moved(BUTTONS)

    def _control_moved(self, name: str, _: object) -> None:
        if not self._setting_several:
            self._moved(name)

    def _moved(self, control: str | None) -> None:
        self._remark("")
        WORKER.move(self, self._position({}), control)

    def _pointed(self, index: int) -> None:
        WORKER.attend(self, [*self.controls, BUTTONS][index])

    def _position(self, changes: Settings) -> Position:
        settings = {**self.settings, **changes}
        return Position(
            settings, tuple((self._pin_label(pin, settings), pin) for pin in self._pins)
        )

    def likely(self, control: str) -> list[Position]:
        """The positions that one use of this control can reach, the likeliest first."""
        if self.mode != "ahead" or self.error:
            return []
        if control != BUTTONS:
            return [self._position({control: value}) for value in self.controls[control].nearby()]
        changes = [
            {name: self.controls[name].accept(value) for name, value in settings.items()}
            for settings in (*self.preset_settings.values(), self._new_game)
        ]
        if self._seeded:
            changes[-1]["seed"] = self.seed + 1
        return [self._position(change) for change in changes]

    def _new_seed(self) -> None:
        self.seed += 1
        self.set(self._new_game)

    def _reset(self) -> None:
        self.seed, self._pins = self._first_seed, []
        self.set(self._opening)

    def _pin(self) -> None:
        if (new := self.frame.pin) and new.curves:
            others = [pin for pin in self._pins if differing(pin.settings, new.settings)]
            self._pins = [*others, new][-len(pins.MARKERS) :]
            self._moved(None)

    def _save(self) -> None:
        outcome = WORKER.run_now(self, partial(export, self.frame, self.name, self._caption()))
        self._remark(
            f"Nothing was saved: {outcome.what}" if isinstance(outcome, Failure) else outcome
        )

    # From the worker to the reader

    def show(self, frame: Frame) -> None:
        self.frame = frame
        if frame.picture:
            with self.image.hold_sync():
                self.image.value, self.image.tooltip = frame.png, frame.picture.description
        self.headline.value = self._words()
        # With an error, the last picture would be of other settings.
        self.image.layout.visibility = "visible" if frame.picture else "hidden"
        if frame.pin and frame.pin.curves:
            self.buttons["pin"].layout.display = None
        self.tell("")
        if frame.error:
            self.page.pause()
        elif not WORKER.is_behind(self):
            self.page.frame_shown()

    def tell(self, status: str, stoppable: bool = False) -> None:
        """Show a status, and name the picture's settings if they are not those of the controls."""
        if behind := differing(self.frame.position.settings, self.settings):
            status = f"Shown at: {self.describe(behind)}. {status}"
        self.status.value = as_html([status], SMALL) if status else ""
        self.buttons["stop"].layout.display = None if stoppable else "none"

    def _remark(self, text: str) -> None:
        self.remark.value = as_html([text], "font-weight: bold")
        self.remark.layout.display = None if text else "none"

    def _words(self) -> str:
        if self.picture:
            words = self.picture.html()
        else:
            words = as_html([self.error or ""], "color: var(--jp-error-color1, #c00)")
        if self.frame.printed:
            typed = "font-family: monospace; font-size: 1em; white-space: pre-wrap"
            words += as_html(self.frame.printed, typed)
        return words

    def _caption(self) -> str:
        """The settings of the picture, without any buttons that have not been pressed."""
        settings = self.frame.position.settings
        named = {name: value for name, value in settings.items() if written(value) != NO_PRESS}
        return f"Shown at: {self.describe(named)}." if named else ""

    def _pin_label(self, pin: pins.Pin, now: Settings) -> str:
        changed = differing(pin.settings, now)
        if len(changed) <= 2:
            return f"pinned: {self.describe(changed)}" if changed else "pinned"
        # A longer list would not fit in the legend.
        for text, settings in self.preset_settings.items():
            if not differing(settings, pin.settings):
                return f"pinned: {text}"
        name = next(iter(changed))
        return f"pinned: {self.describe({name: changed[name]})}, and {len(changed) - 1} more"

    def describe(self, settings: Settings) -> str:
        return ", ".join(f"{self.labels.get(n, n)} = {written(v)}" for n, v in settings.items())

    def _ipython_display_(self) -> None:
        """Two outputs. With a kernel, the first is the lab and the second is blank. Without one,
        the first is the picture and the second is its words, which nbval compares."""
        data: dict[str, Any] = {"text/plain": ""}
        metadata: dict[str, Any] = {}
        if self.picture:
            Image.open(io.BytesIO(self.frame.png)).save(packed := io.BytesIO(), "png")
            data, metadata = bundle(packed.getvalue(), self.picture.description)
        display(data | _view(self.widget), metadata=metadata | {MARK: True}, raw=True)
        lines = self.picture.lines() if self.picture else [self.error or ""]
        advice = f'<div class="rlcore-run-all">{as_html([RUN_ALL], SMALL)}</div>'
        words = {
            "text/html": self._words() + as_html([self._caption()], SMALL) + advice,
            "text/plain": "\n".join([*lines, *self.frame.printed, self._caption()]),
        }
        display(words | _view(self._blank), metadata={MARK: True}, raw=True)


def _view(widget: Any) -> dict[str, Any]:
    return {WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}
