"""Runs a student's code, which may crash, loop, or flood the output or the memory."""

import ctypes
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

MEGABYTES = 400
LOOK = 0.02  # seconds between two looks at the running code
IDLE = 12  # Code that waits, and so uses no processor time, gets this many times as long.

_beats = 0


class Stopped(BaseException):
    """Not an `Exception`, so that it passes through a student's `except Exception`."""


class _TooLong(Stopped):
    def __str__(self) -> str:
        return "it ran for far too long. Does a loop never end?"


class _TooLarge(Stopped):
    def __str__(self) -> str:
        return f"it took over {MEGABYTES} MB of memory. Does a loop never end?"


@dataclass(frozen=True)
class Crash:
    """What is left of an exception. The exception itself would keep a runaway list alive."""

    what: str
    where: str
    stopped: bool

    @classmethod
    def of(cls, error: BaseException) -> "Crash":
        calls = list(traceback.walk_tb(error.__traceback__))
        modules = (frame.f_globals for frame, _ in calls)
        own = next((m for m in modules if not m.get("__name__", "").startswith("rlcore.")), None)
        last = [(frame, line or 0) for frame, line in calls if frame.f_globals is own][-1:]
        where = "".join(
            f"line {at.lineno}, in {at.name}" + (f": {at.line}" if at.line else "")
            for at in traceback.StackSummary.extract(iter(last))
        )
        stopped = isinstance(error, Stopped)
        what = str(error) if stopped else f"{type(error).__name__}: {error}"
        return cls(what[:500], where, stopped)

    def report(self) -> dict[str, str]:
        return {"stopped" if self.stopped else "raised": self.what, "at": self.where}


def beat(_share: float | None = None) -> None:
    """A sign of life: the time limit starts again."""
    global _beats
    _beats += 1


def attempt(call: Callable[..., Any], *arguments: Any) -> Any:
    """What the call returns, or its `Crash`."""
    beat()
    try:
        with np.errstate(all="ignore"):
            return call(*arguments)
    except (Exception, SystemExit, Stopped) as error:
        beat()
        return Crash.of(error)


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Raises `Stopped` in this thread if it fills the memory, or goes for `seconds` of processor
    time without a `beat`. The clock on the wall would fail a right answer on a busy machine."""
    thread, process = ctypes.c_ulong(threading.get_ident()), psutil.Process()
    done, memory = threading.Event(), process.memory_info().rss

    def watch(memory: int) -> None:
        seen, since, looks = -1, 0.0, 0
        reason: type[Stopped] | None = None
        while not done.wait(LOOK):
            now, looks = process.memory_info().rss, looks + 1
            if seen != _beats:
                seen, since, looks, reason = _beats, time.process_time(), 0, None
            if now - memory > MEGABYTES * 1e6:
                memory, reason = now, _TooLarge
            elif max(time.process_time() - since, looks * LOOK / IDLE) > seconds:
                reason = reason or _TooLong
            # At every look, until it gets past any bare `except:`.
            if reason and seen == _beats and not done.is_set():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(reason))

    watcher = threading.Thread(target=watch, args=[memory], name="rlcore check", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
