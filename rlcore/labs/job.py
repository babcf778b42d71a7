"""One frame being made in a thread of its own, where it can be watched and stopped."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress

import psutil

from rlcore._printing import displays_printed
from rlcore._progress import WATCHER
from rlcore.labs.frames import Frame, where

GRACE = 0.5  # seconds for a cancelled job to end by itself, and as long again by force
SWITCH_INTERVAL = 0.0002  # With Python's 5 ms, each message to the browser would wait many turns.

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h

_USUAL_INTERVAL = sys.getswitchinterval()
_running: set["Job"] = set()


def return_memory() -> None:
    """Linux's allocator keeps a heap for each thread, and holds on to what was freed in it: left
    alone, a kernel would double in size."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
        # That leaves the end of each heap, which can otherwise hold 64 MB.
        libc.mallopt(M_MMAP_THRESHOLD, 4_000_000)
        libc.mallopt(M_TRIM_THRESHOLD, 8_000_000)


class Cancelled(BaseException):
    """Not an `Exception`, so that it passes through a reader's `except Exception`."""


class Job:
    def __init__(self, make: Callable[[], Frame], paused_until: float) -> None:
        self.frame: Frame | None = None
        self.part, self.share = 1, 0.0  # which long call it is in, and how far
        self.started = self._heard = time.monotonic()
        self.cancelled = False
        self.paused_until = paused_until
        self._memory: int | None = None
        self._forcible, self._forcing = False, threading.Lock()
        self._thread = threading.Thread(target=self._run, args=[make], name="rlcore", daemon=True)
        self._thread.start()

    def _run(self, make: Callable[[], Frame]) -> None:
        with suppress(Cancelled):
            try:
                self._forcible = True
                _running.add(self)
                sys.setswitchinterval(SWITCH_INTERVAL)
                WATCHER.set(self._hear)
                self._hear(None)
                with displays_printed():  # They would land under whichever cell ran last.
                    self.frame = make()
            finally:
                with self._forcing:
                    self._forcible = False
        _running.discard(self)
        if not _running:
            sys.setswitchinterval(_USUAL_INTERVAL)

    def _hear(self, share: float | None) -> None:
        while not self.cancelled and time.monotonic() < self.paused_until:
            time.sleep(0.005)
        if self.cancelled:
            raise Cancelled
        self._heard, self._memory = time.monotonic(), None
        if share is not None:
            self.part, self.share = self.part + (share < self.share), share

    @property
    def silence(self) -> float:
        """Seconds since it last reported progress."""
        return time.monotonic() - self._heard

    def growth(self) -> int:
        """The bytes that the kernel has gained during this silence, since we first asked."""
        now: int = psutil.Process().memory_info().rss
        self._memory = first = self._memory or now
        return now - first

    def place(self) -> str:
        frame = sys._current_frames().get(self._thread.ident or 0)
        return where(reversed(list(traceback.walk_stack(frame)))) if frame else ""

    def wait(self, seconds: float) -> bool:
        """Whether it has ended within this time."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def end(self) -> None:
        """Cancel it. A loop that reports no progress gets the exception by force, as a cell gets
        an interrupt. One that survives that too is left behind."""
        self.cancelled = True
        for wait in (GRACE, *[GRACE / 5] * 5):
            if self.wait(wait):
                return
            thread = ctypes.c_ulong(self._thread.ident or 0)
            with self._forcing:
                if self._forcible:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Cancelled))
