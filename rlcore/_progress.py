"""The one helper of every long loop: it reports progress, and lets a cancel through."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from typing import Any

from rlcore._printing import display_publisher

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

    def inner(share: float | None) -> None:
        tell(None if share is None else (reached + share) / total)

    with closing(bar), watched(inner):
        yield report


@contextmanager
def watched(watcher: Callable[[float | None], None]) -> Iterator[None]:
    """Tell `watcher` of the progress of all loops inside this block, in place of a bar."""
    token = WATCHER.set(watcher)
    try:
        yield
    finally:
        WATCHER.reset(token)


def without_bars() -> AbstractContextManager[None]:
    return watched(WATCHER.get() or (lambda share: None))


def pulse() -> None:
    """Let a cancel through in the middle of a long step, with no progress to report."""
    if watcher := WATCHER.get():
        watcher(None)


class _Bar:
    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit = total, unit
        self.due = time.monotonic() + PATIENCE
        self.bar: Any = None

    def show(self, share: float | None) -> None:
        if share is None:
            return
        done = round(share * self.total)
        if self.bar is not None:
            self.bar.update(done - self.bar.n)
        elif share < 1 and time.monotonic() >= self.due and _wanted():
            from tqdm import tqdm

            file: Any = TemporaryOutput() if display_publisher() else None
            self.bar = tqdm(total=self.total, initial=done, unit=self.unit, leave=False, file=file)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def _wanted() -> bool:
    """Signs of progress differ from run to run, so they are off wherever outputs are compared."""
    return not os.environ.get("RLCORE_NO_PROGRESS")


class TemporaryOutput:
    """A line of a cell's output that is rewritten in place, and is empty in the end. A widget
    would stay in the saved notebook as "model not found", and printed text as a heap of bars."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._id = {"display_id": os.urandom(8).hex()}
        self._line, self._placed = "", False

    def write(self, text: str) -> None:
        line = text.strip()
        if line != self._line and _wanted() and (publisher := display_publisher()):
            data = {"text/plain": line} if line else {}
            publisher.publish(data, transient=self._id, update=self._placed)
            self._line, self._placed = line, True

    def flush(self) -> None:
        """Every write is sent at once."""
