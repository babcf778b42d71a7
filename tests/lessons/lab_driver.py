"""Runs inside a lesson's kernel, and works every lab that the lesson has shown."""

import asyncio
import html
import re
import warnings
from contextlib import contextmanager
from functools import partial

import numpy as np

from rlcore.labs.frames import make_frame
from rlcore.labs.notebook import open_labs
from rlcore.labs.pins import with_pins
from rlcore.labs.widgets import Boxes, Presses, Stops
from rlcore.labs.worker import WORKER
from rlcore.plots.drawing import layout, marks
from rlcore.plots.drawing.theme import themed

ROUNDS = 6  # of random moves, for each lab


def ends(widget):
    if hasattr(widget, "min"):
        return [widget.min, widget.max]
    return list(widget.options) if hasattr(widget, "options") else [False, True]


def strays(figure):
    """The lines that have a point outside their axes."""
    for ax in figure.axes:
        for line in ax.lines:
            if line.get_clip_on() and line.get_gid() != marks.MAY_LEAVE:
                points = line.get_xydata()[np.isfinite(line.get_xydata()).all(axis=1)]
                shares = (line.get_transform() - ax.transAxes).transform(points)
                if (abs(shares - 0.5) > 0.505).any():
                    yield line.get_label(), ax.get_ylabel() or ax.get_title()


async def settled(lab):
    while WORKER.is_behind(lab):
        await asyncio.sleep(0.005)


async def look(lab, after):
    """The picture and its words, once we know that all is well with them."""
    await settled(lab)
    where = f"{lab.name}, after {after}, at {lab.settings}"
    assert lab.error is None, f"{where}: {lab.error}"
    assert lab.frame.position.settings == lab.settings, f"{where}: another position is shown"
    # A race says how to enter it, while its exercise is untouched.
    printed = [line for line in lab.frame.printed if not line.startswith("To add ")]
    assert not printed, f"{where}: {printed}"
    words = html.unescape(re.sub("<.*?>", " ", lab.headline.value))
    assert not re.search(r"\b(nan|inf)\b", words, re.I), f"{where}: {words}"
    assert lab.image.tooltip, f"{where}: no description"
    # As a job, the drawing does not overlap what the worker prepares.
    figure = WORKER.run_now(lab, with_pins(lab.picture, lab.frame.position.pins).figure)
    with themed():
        clipped = [pair for pair in layout.collisions(figure) if "the edge" in pair]
    assert not clipped, f"{where}: a clipped label, {clipped}"
    assert not (outside := list(strays(figure))), f"{where}: data outside the axes, {outside}"
    return bytes(lab.image.value), tuple(lab.picture.lines())


async def nudge(lab):
    """Move one control by one stop."""
    before = bytes(lab.image.value), tuple(lab.picture.lines())
    name, widget = next(iter(lab.controls.items()))
    if isinstance(widget, Presses):
        widget.children[1].click()
    elif isinstance(widget, Stops):
        widget.slider.value += -1 if widget.slider.value else 1
    else:
        widget.value = next(value for value in ends(widget) if value != widget.value)
    assert await look(lab, name) != before, f"{lab.name}: {name} changes nothing"


async def work(lab):
    """Every control to both ends, the corners, and every button."""
    opening = now = await look(lab, "opening")

    async def press(button):
        nonlocal now
        button.click()
        before, now = now, await look(lab, button.description)
        assert now != before, f"{lab.name}: {button.description} changes nothing"

    games = {name: w for name, w in lab.controls.items() if isinstance(w, Presses)}
    for button in (button for widget in games.values() for button in widget.children[1:]):
        await press(button)
    for widget in lab.controls.values():
        if widget.play_button:  # At its first stop, a run may not depend on the seed yet.
            widget.slider.value = len(widget.stops) // 2
            now = await look(lab, "playing")
    for text in ("new seed", "pin"):
        if text in lab.buttons and lab.buttons[text].layout.display != "none":
            await press(lab.buttons[text])
    others = {name: widget for name, widget in lab.controls.items() if name not in games}
    start = {name: widget.value for name, widget in others.items()}
    for name, widget in others.items():
        seen = set()
        for value in ends(widget):
            lab.set(start | {name: value})
            seen.add(await look(lab, name))
        assert len(seen) == len(ends(widget)), f"{lab.name}: {name} changes nothing"
    for corner in (0, -1):  # all controls at one end together
        lab.set({name: ends(widget)[corner] for name, widget in others.items()})
        now = await look(lab, "a corner")
    for button in lab.presets.values():
        await press(button)
    lab.buttons["reset"].click()
    assert await look(lab, "reset") == opening, f"{lab.name}: reset does not restore the picture"


def jog(widget, rng):
    if isinstance(widget, Presses):
        widget.children[rng.integers(1, len(widget.children))].click()
    elif isinstance(widget, Stops):
        widget.slider.value = int(rng.integers(len(widget.stops)))
    elif isinstance(widget, Boxes):
        widget.value = tuple(rng.integers(widget.min, np.add(widget.max, 1)).tolist())
    else:
        widget.value = ends(widget)[rng.integers(len(ends(widget)))]


async def shake(lab, rng):
    """Several controls at once, at random, with presets and pins. Whatever the lab kept, cancelled
    or prepared on the way, it must show what a fresh one does."""
    for _ in range(ROUNDS):
        for button in (*lab.presets.values(), *map(lab.buttons.get, ("pin", "new seed"))):
            if button and rng.random() < (0.4 if button is lab.buttons["pin"] else 0.15):
                button.click()
        for index in rng.integers(len(lab.controls), size=len(lab.controls) + 1):
            jog(list(lab.controls.values())[index], rng)
        seen = await look(lab, "random moves")
        frame = WORKER.run_now(lab, partial(make_frame, lab.experiment, lab.frame.position))
        assert seen == (frame.png, tuple(frame.picture.lines())), (
            f"{lab.name}, at {lab.settings}: not the picture of a fresh lab"
        )


def put_on_paper(lab):
    with themed():
        page = lab.picture.page(f"The lab {lab.name}", 18)
        assert not (found := layout.collisions(page)), f"{lab.name}, in large type: {found}"


@contextmanager
def as_if_by_hand():
    """A move from a cell would be made at once. These go the way of the browser's."""
    WORKER.cell_ends()
    try:
        yield
    finally:
        WORKER.cell_starts()


async def work_all(full=True):
    with warnings.catch_warnings(), as_if_by_hand():
        warnings.simplefilter("error")
        for lab in open_labs():
            lab.mode = "on-demand"
        for index, lab in enumerate(open_labs()):
            if full:
                put_on_paper(lab)
                await work(lab)
                lab.mode = "ahead"
                await shake(lab, np.random.default_rng(index))
                lab.mode = "on-demand"
                assert len(lab.picture.table()), f"{lab.name}: an empty table"
            else:
                await nudge(lab)
    print(len(open_labs()))
