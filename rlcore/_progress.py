"""The one helper of every long loop: it reports progress, and lets a cancel through."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

PATIENCE = 1.5  # seconds; a quicker call shows no bar

# Whoever is waiting for the loop. It is told the share that is done (or None, for no news), and
# cancels by raising.
WATCHER: ContextVar[Callable[[float | None], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def progress(total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function, which the loop calls every few milliseconds with how much it has done.

    A loop inside another counts as one unit of the outer one.
    """
    bar = _Bar(total, unit)
    tell, reached = WATCHER.get() or bar.show, 0

    def report(done: int) -> None:
        nonlocal reached
        reached = done
        tell(done / total)

    token = WATCHER.set(lambda share: tell(None if share is None else (reached + share) / total))
    try:
        yield report
    finally:
        WATCHER.reset(token)
        bar.close()


@contextmanager
def without_bars() -> Iterator[None]:
    token = WATCHER.set(WATCHER.get() or (lambda share: None))
    try:
        yield
    finally:
        WATCHER.reset(token)


def pulse() -> None:
    """Let a cancel through in the middle of a long step, with no progress to report."""
    if watcher := WATCHER.get():
        watcher(None)


class _Bar:
    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit = total, unit
        # Bars differ from run to run, so they are off wherever outputs are stored or compared.
        wait = math.inf if os.environ.get("RLCORE_NO_PROGRESS") else PATIENCE
        self.due = time.monotonic() + wait
        self.bar: Any = None

    def show(self, share: float | None) -> None:
        if share is None:
            return
        done = round(share * self.total)
        if self.bar is not None:
            self.bar.update(done - self.bar.n)
        elif share < 1 and time.monotonic() >= self.due:
            shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
            file: Any = _CellLine(shell) if hasattr(shell, "kernel") else None
            self.bar = tqdm(total=self.total, initial=done, unit=self.unit, leave=False, file=file)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


class _CellLine:
    """A line of a cell's output that is rewritten in place, and is empty in the end. A widget
    would stay in the saved notebook as "model not found", and printed text as a heap of bars."""

    encoding = "utf-8"

    def __init__(self, shell: Any) -> None:
        self.publish, self.place = shell.display_pub.publish, {"display_id": os.urandom(8).hex()}
        self.publish({}, transient=self.place)

    def write(self, text: str) -> None:
        line = text.strip()
        self.publish({"text/plain": line} if line else {}, transient=self.place, update=True)

    def flush(self) -> None:
        """Every write is sent at once."""
