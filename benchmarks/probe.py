"""Runs inside a lesson's kernel: times a lab's work alone, and reads the kernel's memory."""

import asyncio
import time

import numpy as np
import psutil

from rlcore.labs.kept import SHELF
from rlcore.labs.notebook import open_labs
from tests.lessons.lab_driver import as_if_by_hand, jog

MOVES, READINGS = 1000, 4


class Probe:
    def __init__(self, name):
        (self.lab,) = [lab for lab in open_labs() if lab.name == name]
        self.studio = self.lab._follower.studio
        self.studio.forget(calls_too=True)
        self.lab.buttons["reset"].click()
        self.opening_calls = {key for key in SHELF._entries if key[1] == "call"}

    def forget_the_rest(self):
        SHELF.drop(lambda key: key not in self.opening_calls)

    def back_to_the_opening(self):
        self.lab.buttons["reset"].click()
        self.forget_the_rest()

    def milliseconds_of_work(self):
        """The calls that differ from the opening's, and one drawing: no thread, and no browser."""
        self.forget_the_rest()
        start = time.perf_counter()
        self.studio.frame(self.lab.frame.position)
        return 1000 * (time.perf_counter() - start)


async def shake():
    """Print the megabytes now, and after each share of the moves, once the labs are at rest. The
    moves are quick and random, and each lab then has a second in which to work ahead."""
    rng, labs, sizes = np.random.default_rng(0), open_labs(), [psutil.Process().memory_info().rss]
    with as_if_by_hand():
        for _ in range(READINGS):
            for lab in labs:
                for _ in range(-(-MOVES // READINGS // len(labs))):
                    jog(list(lab.controls.values())[rng.integers(len(lab.controls))], rng)
                    await asyncio.sleep(0.03)
                await lab.settled()
                await asyncio.sleep(1)
            while any(lab._follower.working for lab in labs):
                await asyncio.sleep(0.1)
            sizes.append(psutil.Process().memory_info().rss)
    print(*(round(size / 1e6) for size in sizes))
