"""Runs inside a lesson's kernel, and works every lab that the lesson has shown."""

import warnings

from rlcore.labs.cells import open_labs
from rlcore.labs.controls import Presses


def ends(widget):
    if hasattr(widget, "min"):
        return [widget.min, widget.max]
    if hasattr(widget, "options"):
        values = [value for _, value in widget.options]
        return values if "Dropdown" in type(widget).__name__ else [values[0], values[-1]]
    return [False, True]


async def look(lab, after):
    """The settled picture and its headline, once we know that all is well with them."""
    await lab.settled()
    where = f"{lab.name}, after {after}, at {lab.settings}"
    assert lab.error is None, f"{where}: {lab.error}"
    assert "running" not in lab.status.value, f"{where}: never settled"
    assert "nan" not in lab.headline.value.split(), f"{where}: {lab.headline.value}"
    assert lab.image.tooltip, f"{where}: no description"
    figure = lab.canvas.figure
    ink, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert all(page.contains(*corner) for corner in ink.get_points()), f"{where}: a clipped label"
    return bytes(lab.image.value), lab.headline.value


async def work(lab):
    opening = await look(lab, "opening")
    games = {name: w for name, w in lab.controls.items() if isinstance(w, Presses)}
    for name, widget in games.items():
        for button in widget.children[1:]:
            before = await look(lab, "nothing")
            button.click()
            assert await look(lab, button.description) != before, f"{lab.name}: {name} is dead"
    for name, widget in lab.controls.items():
        if name not in games:
            start, seen = widget.value, set()
            for value in ends(widget):
                widget.value = value
                seen.add(await look(lab, name))
            assert len(seen) == len(ends(widget)), f"{lab.name}: {name} changes nothing"
            widget.value = start
    for text in ("new seed", "pin"):
        if text in lab.buttons and lab.buttons[text].layout.display != "none":
            before = await look(lab, "nothing")
            lab.buttons[text].click()
            assert await look(lab, text) != before, f"{lab.name}: {text} changes nothing"
    for corner in (0, -1):  # all controls at one end together
        lab._set({n: ends(w)[corner] for n, w in lab.controls.items() if n not in games})
        await look(lab, "a corner")
    for text, button in lab.presets.items():
        before = await look(lab, "nothing")
        button.click()
        assert await look(lab, text) != before, f"{lab.name}: the preset {text} changes nothing"
    lab.buttons["reset"].click()
    assert await look(lab, "reset") == opening, f"{lab.name}: reset does not restore the picture"


async def work_all():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for lab in open_labs():
            await work(lab)
    print(len(open_labs()))
