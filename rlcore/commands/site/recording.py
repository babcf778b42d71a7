"""Runs in a notebook's kernel: writes each lab's pictures, and a script that lists them."""

import hashlib
import html
import io
import json
import re
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from IPython.display import display
from PIL import Image

from rlcore.commands.site import games
from rlcore.commands.site.positions import Control, Positions
from rlcore.labs.controls import Settings
from rlcore.labs.engine import Lab
from rlcore.labs.frames import Position
from rlcore.labs.notebook import open_labs
from rlcore.labs.widgets import written
from rlcore.labs.worker import WORKER
from rlcore.plots.words import counted

COLOURS = 128  # The files are then 40% smaller, and look the same.


def record(folder: str, demo: Iterable[Any]) -> None:
    """Record the labs that the last cell made, and report them by the ids of their widgets."""
    recorded = {}
    for lab in open_labs():
        if lab.picture:
            with ThreadPoolExecutor(1) as packer:  # It uses another core, if one is free.
                recorder = _Recorder(lab, Path(folder), packer)
                recorded[lab.widget.model_id] = recorder.write_script(Positions(lab, demo))
        lab.close()
    display({"application/json": recorded}, raw=True)


class _Recorder:
    def __init__(self, lab: Lab, folder: Path, packer: ThreadPoolExecutor) -> None:
        self.lab, self.folder, self.packer = lab, folder, packer
        self.files: dict[str, Future[None]] = {}
        self.errors: list[str] = []

    def frame(self, settings: Settings) -> dict[str, Any]:
        """What the lab shows at these settings."""
        frame = WORKER.frame_at(self.lab, Position({**self.lab.settings, **settings}))
        printed = "".join(f"<pre>{html.escape(line)}</pre>" for line in frame.printed)
        if frame.picture is None:
            self.errors.append(f"at {self.lab.describe(frame.position.settings)}: {frame.error}")
            return {"words": f'<p class="error">{html.escape(frame.error or "")}</p>{printed}'}
        name = _file_name(frame.png, "webp")
        if name not in self.files:
            self.files[name] = self.packer.submit(_pack, frame.png, self.folder / name)
        return {
            "file": name,
            "size": Image.open(io.BytesIO(frame.png)).size,
            "alt": frame.picture.description,
            "words": re.sub(' style="[^"]*"', "", frame.picture.html()) + printed,
        }

    def write_script(self, positions: Positions) -> dict[str, Any]:
        controls = positions.controls
        if game := games.dealt(self.lab, controls, self.frame):
            controls[-1].values = list(range(self.lab.seed, self.lab.seed + len(game["seeds"])))
        describe_position = partial(_on_page, controls)
        data = {
            "controls": [_described(control, self.lab) for control in controls],
            "opening": describe_position(positions.opening),
            "presets": [
                [text, [_value(c, c.stop(given)) if c.name in given else None for c in controls]]
                for text, given in positions.presets.items()
            ],
            "game": game,
            "frames": [
                [describe_position(position), self.frame(positions.settings(position))]
                for position in ([] if game else positions.chosen())
            ],
        }
        for file in self.files.values():
            file.result()  # This raises any error that the packer met, such as a full disk.
        script = f"startLab(document.currentScript.parentNode, {json.dumps(data)});\n".encode()
        name = _file_name(script, "js")
        (self.folder / name).write_bytes(script)
        report = f"{len(self.files)} pictures of {self.lab.name}"
        if self.errors:
            shown = counted(len(self.errors), "position shows", "positions show")
            report += f". {shown} an error, first {self.errors[0]}"
        return {"script": name, "report": report}


def _described(control: Control, lab: Lab) -> dict[str, Any]:
    texts = map(str, control.buttons) if control.buttons else map(written, control.values)
    row = None if control.column is None else lab.labels[control.name]
    return {"kind": control.kind, "label": control.label, "texts": list(texts), "row": row}


def _value(control: Control, stop: int) -> int | list[int]:
    """On the page, a row of buttons has a list of presses. Any other control has a stop."""
    if control.buttons:
        return [control.buttons.index(press) for press in control.values[stop]]
    return stop


def _on_page(controls: list[Control], position: Iterable[int]) -> list[int | list[int]]:
    return list(map(_value, controls, position))


def _file_name(content: bytes, ending: str) -> str:
    """A file is named by its content, so that a browser never uses one from an earlier build."""
    return f"labs/{hashlib.sha256(content).hexdigest()[:16]}.{ending}"


def _pack(png: bytes, path: Path) -> None:
    image = Image.open(io.BytesIO(png))
    reduced = image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    reduced.save(path, lossless=True, method=2, quality=30)
