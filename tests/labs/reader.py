"""Moves controls as a browser does: from an event loop, so that the lab works in the background."""

import asyncio
import html
import json
import re
import threading
import time

from rlcore import plots
from rlcore._progress import progress
from rlcore.bandits import UCB, EpsilonGreedy, GaussianBandit
from rlcore.labs import race
from rlcore.labs.worker import WORKER, State

SIZES = {"steps": 120, "runs": 50}


def racing(**options):
    @race(GaussianBandit(), epsilon=(0.0, 0.5), **SIZES, **options)
    def agents(epsilon=0.1):
        return [UCB(), EpsilonGreedy(epsilon)]

    return agents


def words(*headline):
    """A picture that is all headline, and quick to draw."""
    return plots.Picture(lambda ax: ax.set_axis_off(), "Words.", list(map(str, headline)), height=1)


def by_hand(action):
    async def hand():
        action()

    asyncio.run(hand())


def slide(live, **settings):
    """Move, and do not wait."""
    for name, value in settings.items():
        by_hand(lambda name=name, value=value: setattr(live.controls[name], "value", value))


def until(condition):
    """The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)


def settle(live):
    until(lambda: not WORKER.is_behind(live))


def rest():
    """Wait until all that is likely has been prepared too."""
    until(lambda: WORKER.state is State.RESTING)


def report(live, **news):
    """Tell the lab what its script in the page would."""
    text = json.dumps(json.loads(live.page.report.value) | news)
    by_hand(lambda: live.page.report.set_trait("value", text))


def text_of(widget):
    return " ".join(html.unescape(re.sub("<.*?>", " ", widget.value)).split())


def run_cell(code=lambda: None):
    WORKER.cell_starts()
    try:
        return code()
    finally:
        WORKER.cell_ends()


def move(live, **settings):
    slide(live, **settings)
    settle(live)


def click(live, text):
    by_hand((live.buttons | live.presets)[text].click)
    settle(live)


class Gate:
    """A long library call, which lasts until the test opens the gate."""

    def __init__(self):
        self.entered, self.opened, self.left = (threading.Event() for _ in range(3))

    def __call__(self):
        self.entered.set()
        try:
            with progress(2, "step") as report:
                while not self.opened.wait(0.002):
                    report(1)
        finally:
            self.left.set()
