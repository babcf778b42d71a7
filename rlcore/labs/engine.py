"""A lab as the reader sees it: controls, buttons, a picture and its words."""

import asyncio
import inspect
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import ipywidgets as widgets
from PIL import Image
from traitlets import Unicode

from rlcore import _checks
from rlcore.estimates import minus
from rlcore.labs import follower, pins
from rlcore.labs.controls import LABELS, Buttons, Switch, as_control
from rlcore.labs.exporting import export
from rlcore.labs.frames import Frame, Position, Settings, Studio, identity
from rlcore.labs.presets import Presets, checked_presets, opening_of
from rlcore.labs.widgets import HANDLES, button, written
from rlcore.plots.drawing.picture import Picture, as_html, bundle, captioned
from rlcore.saving import MARK, WIDGET_VIEW

RUN_ALL = "For the controls, choose Run ▸ Run All Cells."
# With its kernel gone, a lab can no longer speak. But the page then gives it this class.
ORPHANED = f"""<style>
.rlcore-lab.jupyter-widgets-disconnected > * {{ opacity: 0.35; pointer-events: none }}
.rlcore-lab.jupyter-widgets-disconnected::before {{
    content: "This lab has lost its kernel. {RUN_ALL}"; font-weight: bold; padding: 0.4em 2px;
    color: var(--jp-content-font-color1, inherit);
    font-family: var(--jp-ui-font-family, sans-serif);
}}
</style>"""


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
        self._opening = opening_of(self.name, parameters, controls)
        self._presets = checked_presets(presets, self._opening)
        self._seeded = "seed" in parameters and "seed" not in controls
        self.seed = self._first_seed = (
            _checks.seed(parameters["seed"].default) if self._seeded else 0
        )

        self._kinds = {name: as_control(name, given) for name, given in controls.items()}
        self.controls: dict[str, Any] = {}
        self._labels: dict[str, str] = {}
        for name, control in self._kinds.items():
            values = [s[name] for s in (self._opening, *self._presets.values()) if name in s]
            for value in values:
                control.check(name, value)
            self._labels[name] = control.label or LABELS.get(name, name.replace("_", " "))
            self.controls[name] = control.widget(self._labels[name], values)
            self.controls[name].observe(partial(self._control_moved, name), "value")

        self._pins: list[tuple[Mapping[str, Any], tuple[pins.Ghost, ...]]] = []
        self._hushed = False
        self._follower = follower.Follower(Studio(experiment), self._show, self._tell)
        self.frame = Frame(self._position(self.settings))  # the one on show
        self._build()
        self._follower.make_now(self.frame.position)

    def _build(self) -> None:
        actions = {"new seed": self._new_seed} if self._seeded else {}
        actions |= {"pin": self._pin, "reset": self._reset, "save": self._save}
        actions["stop"] = self._follower.stop
        self.buttons = {text: button(text, action) for text, action in actions.items()}
        self.buttons["pin"].layout.display = "none"  # until a curve is drawn
        self.presets = {
            text: button(text, partial(self._set, settings, self._presets.values()), "info")
            for text, settings in self._presets.items()
        }
        self.image = _Image(format="png", layout={"width": "100%", "margin": "0"})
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
                widgets.HTML(ORPHANED + HANDLES, layout={"display": "none"}),
            ],
            layout={"max_width": "74em"},
        )
        self.widget.add_class("rlcore-lab")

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

    async def settled(self) -> None:
        """Wait until the picture is that of the controls."""
        self._follower.catch_up()
        while self._follower.wanted:
            await asyncio.sleep(0.005)

    # From the hand to the follower

    def _control_moved(self, name: str, change: Any) -> None:
        if not self._hushed:
            nearby = self._kinds[name].nearby(change.owner, change.old)
            self._moved({name: value} for value in nearby)

    def _moved(self, likely: Iterable[Settings] = ()) -> None:
        """`likely` holds the changes that may come next, the likeliest first."""
        now = self.settings
        ahead = islice(likely, follower.AHEAD_POSITIONS)
        self._follower.move(self._position(now), (self._position(now | step) for step in ahead))

    def _position(self, settings: Settings) -> Position:
        named = [(self._pin_label(pinned, settings), ghosts) for pinned, ghosts in self._pins]
        return Position(settings, tuple(named))

    def _set(self, settings: Settings, likely: Iterable[Settings] = ()) -> None:
        """Move several controls, and run the experiment once."""
        self._hushed = True
        try:
            for name, value in settings.items():
                self.controls[name].value = value
        finally:
            self._hushed = False
        self._moved(likely)

    def _new_seed(self) -> None:
        """In a game it is a new game too, with no moves made, and with nothing revealed."""
        self.seed += 1
        game = any(isinstance(kind, Buttons) for kind in self._kinds.values())
        anew = [n for n, kind in self._kinds.items() if game and isinstance(kind, Buttons | Switch)]
        self._set({name: self._opening[name] for name in anew}, [{"seed": self.seed + 1}])

    def _reset(self) -> None:
        self.seed, self._pins = self._first_seed, []
        self._set(self._opening)

    def _pin(self) -> None:
        shown = self.frame
        if shown.ghosts:
            others = [p for p in self._pins if _changes(p[0], shown.position.settings)]
            self._pins = [*others, (shown.position.settings, shown.ghosts)][-len(pins.MARKERS) :]
            self._moved()

    def _save(self) -> None:
        frame = self.frame
        try:
            if follower.cell_in_the_way():
                raise ValueError("wait for the running cell to finish")
            picture, table = export(frame, self.name, self._caption(frame))
            note = f"Saved {picture.name} and {table.name} in {picture.parent}"
        except Exception as error:  # It draws again, with code that may be the reader's.
            note = f"Nothing was saved: {error}"
        self.headline.value = self._words(self.frame) + as_html([note], "font-weight: bold")

    # From the follower to the page

    def _show(self, frame: Frame) -> None:
        self.frame = frame
        if frame.picture:
            with self.image.hold_sync():
                self.image.value, self.image.tooltip = frame.png, frame.picture.description
        self.headline.value = self._words(frame)
        # With an error, the last picture would be of other settings.
        self.image.layout.visibility = "visible" if frame.picture else "hidden"
        self._tell("stopped" if frame.error else "", False)
        if frame.ghosts:
            self.buttons["pin"].layout.display = None

    def _tell(self, status: str, stoppable: bool) -> None:
        self.status.value = status
        # In plain mode the kernel is busy meanwhile, so it would hear no click.
        stoppable &= self._follower.mode != "plain"
        self.buttons["stop"].layout.display = None if stoppable else "none"

    def _words(self, frame: Frame) -> str:
        if frame.picture:
            words = as_html(frame.picture.headline, "line-height: 1.3")
        else:
            words = as_html([frame.error or ""], "color: var(--jp-error-color1, #c00)")
        words += as_html([self._caption(frame)], "font-size: 0.92em; line-height: 1.2")
        typed = "font-family: monospace; font-size: 1em; white-space: pre-wrap"
        return words + as_html(frame.printed, typed) * bool(frame.printed)

    def _caption(self, frame: Frame) -> str:
        settings = frame.position.settings
        return f"Shown at: {self._describe(settings)}." if settings else ""

    def _pin_label(self, pinned: Mapping[str, Any], now: Settings) -> str:
        changed = _changes(pinned, now)
        if len(changed) <= 2:
            return f"pinned: {self._describe(dict(changed))}" if changed else "pinned"
        # A longer list would not fit in the legend.
        presets = [text for text, s in self._presets.items() if not _changes(s, pinned)]
        others = f"{self._describe(dict(changed[:1]))}, and {len(changed) - 1} more"
        return f"pinned: {presets[0] if presets else others}"

    def _describe(self, settings: Mapping[str, Any]) -> str:
        def text(value: Any) -> str:
            if isinstance(value, bool):
                return "on" if value else "off"
            if isinstance(value, tuple):
                words = any(isinstance(item, str) for item in value)
                most, between = (4, " · ") if words else (10, " ")
                return "… " * (len(value) > most) + between.join(map(str, value[-most:])) or "none"
            return minus(written(value)) if isinstance(value, int | float) else str(value)

        return ", ".join(f"{self._labels.get(n, n)} = {text(v)}" for n, v in settings.items())

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """The widget for a live kernel, a PNG for a reader with none, and text for nbval."""
        frame = self.frame
        data: dict[str, Any] = {"text/plain": frame.error}
        metadata: dict[str, Any] = {}
        if frame.picture:
            note = f"{self._caption(frame)} {RUN_ALL}".strip()
            lines = [*frame.picture.headline, *frame.printed, note]
            image = captioned(Image.open(io.BytesIO(frame.png)), lines)
            data, metadata = bundle(image, "\n".join([frame.picture.description, *lines]))
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        return data | {WIDGET_VIEW: view}, metadata | {MARK: True}

    def close(self) -> None:
        """Stop work and free the widgets, which ipywidgets would otherwise keep for ever."""
        self._follower.stop()
        self._follower.studio.forget(calls_too=True)
        self.frame = Frame(self.frame.position)
        for widget in list(_family(self.widget)):
            widget.close()


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The old settings that are different now."""
    return [(name, value) for name, value in old.items() if identity(value) != identity(new[name])]


def _family(widget: Any) -> Iterator[Any]:
    for child in getattr(widget, "children", ()):
        yield from _family(child)
    yield from (getattr(widget, part) for part in ("layout", "style") if hasattr(widget, part))
    yield widget
