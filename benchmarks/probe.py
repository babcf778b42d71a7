"""Runs inside a lesson's kernel: says which frames are ready, and reads the kernel's memory."""

import asyncio
from itertools import pairwise

import numpy as np
import psutil

from rlcore.labs.engine import BUTTONS
from rlcore.labs.notebook import open_labs
from rlcore.labs.widgets import Stops
from rlcore.labs.worker import WORKER, State
from tests.lessons.lab_driver import as_if_by_hand, jog, settled

MOVES, READINGS = 1000, 4


def _frames(name, presets=False):
    """The frames of the lab's first slider (or else its first control), or of its presets."""
    lab = next(lab for lab in open_labs() if lab.name == name)
    sliders = [key for key, widget in lab.controls.items() if isinstance(widget, Stops)]
    control = BUTTONS if presets else [*sliders, *lab.controls][0]
    positions = lab.likely(control)
    if sliders and not presets:
        positions.sort(key=lambda position: position.settings[control])
    return [WORKER.ready(lab, position) for position in positions]


def share_ready(name, presets=False):
    frames = _frames(name, presets)
    return sum(frame is not None for frame in frames) / len(frames)


def changes(name):
    """How many times the picture changes along the first slider. Two stops may look the same."""
    pairs = pairwise(_frames(name))
    return sum(not (one and other) or one.png != other.png for one, other in pairs)


async def shake():
    """Print the megabytes now, and after each share of the moves. The moves are quick and random,
    and each lab then has a second to prepare. In the end, the worker prepares all that it wants."""
    rng, labs, process = np.random.default_rng(0), open_labs(), psutil.Process()
    sizes = [process.memory_info().rss]
    with as_if_by_hand():
        for _ in range(READINGS):
            for lab in labs:
                for _ in range(-(-MOVES // READINGS // len(labs))):
                    jog(list(lab.controls.values())[rng.integers(len(lab.controls))], rng)
                    await asyncio.sleep(0.03)
                await settled(lab)
                await asyncio.sleep(1)
            sizes.append(process.memory_info().rss)
        while WORKER.state is not State.RESTING:
            await asyncio.sleep(0.5)
        sizes.append(process.memory_info().rss)
    print(*(round(size / 1e6) for size in sizes))
