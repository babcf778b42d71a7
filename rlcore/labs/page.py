"""The kernel's side of lab.js: what the page reports, and the play button, whose clock is there."""

import html
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

RUN_ALL = "For the controls, choose Run ▸ Run All Cells."
_SCRIPT = html.escape(Path(__file__).with_name("lab.js").read_text(encoding="utf-8"))
# An HTML widget runs a script only from an event's attribute. The style shows a notice when the
# kernel is disconnected.
_HTML = f"""<style onload="{_SCRIPT} startLab(this.closest('.rlcore-lab'))">
.rlcore-lab.jupyter-widgets-disconnected > * {{ opacity: 0.35; pointer-events: none }}
.rlcore-lab.jupyter-widgets-disconnected::before {{
    content: "This lab has lost its kernel. {RUN_ALL}"; font-weight: bold; padding: 0.4em 2px;
    color: var(--jp-content-font-color1, inherit);
    font-family: var(--jp-ui-font-family, sans-serif);
}}
</style>"""

# Playing takes about 20 s in all, but a frame stays for no less and no more than these.
PLAY_SECONDS, QUICKEST, SLOWEST = 20.0, 0.09, 0.8


class Page(widgets.Box):  # type: ignore[misc]
    """A hidden part of a lab. The script writes a report into its text area, as JSON.

    While a slider plays, each frame is followed by a numbered cue. The script waits, and reports
    that number, and only then does the slider move on. So no frame is skipped, and playing needs
    no update from the background.
    """

    def __init__(
        self,
        controls: Sequence[Any],
        scrolled: Callable[[str], None],
        pointed: Callable[[int], None],
    ) -> None:
        self.report, self.cue = widgets.Textarea("{}"), widgets.HTML()
        super().__init__([widgets.HTML(_HTML), self.report, self.cue], layout={"display": "none"})
        self._scrolled, self._pointed = scrolled, pointed
        self._playing: Any = None  # the slider that is playing
        self._stop = self._cues = 0
        self.report.observe(self._reported, "value")
        for control in controls:
            if control.play_button:
                control.play_button.on_click(partial(self._toggle, control))

    def _reported(self, change: Any) -> None:
        old, new = json.loads(change.old), json.loads(change.new)
        news = {name: value for name, value in new.items() if value != old.get(name)}
        if "place" in news:
            self._scrolled(news["place"])
        if news.get("control", -1) >= 0:
            self._pointed(news["control"])
        if news.get("showing") is False:
            self.pause()
        if self._playing and news.get("cue") == self._cues:
            if self._playing.slider.value == self._stop:
                self._play_stop(self._stop + 1)
            else:  # The reader has moved the slider.
                self.pause()

    def _toggle(self, control: Any, _: object) -> None:
        was_playing = self._playing is control
        self.pause()
        if not was_playing:
            self._playing, control.play_button.description = control, "pause"
            self._play_stop((control.slider.value + 1) % len(control.stops))

    def _play_stop(self, stop: int) -> None:
        control, self._stop = self._playing, stop
        if stop == len(control.stops) - 1:
            self.pause()
        control.slider.value = stop

    def frame_shown(self) -> None:
        if control := self._playing:
            self._cues += 1
            seconds = min(max(PLAY_SECONDS / len(control.stops), QUICKEST), SLOWEST)
            self.cue.value = f'<i data-cue="{self._cues}" data-seconds="{seconds}"></i>'

    def pause(self) -> None:
        if control := self._playing:
            self._playing, control.play_button.description = None, "play"
