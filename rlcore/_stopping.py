"""Stops a user's code that runs for too long or takes too much memory, and says where it was.

The labs and the exercise checker both use this module.
"""

import ctypes
import math
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from types import FrameType
from typing import Any, NoReturn, TypeVar

import psutil

T = TypeVar("T")

CHECK_INTERVAL = 0.02  # seconds between two checks of the limits
GRACE = 0.2  # seconds that code gets to stop by itself, and again to run its `finally` blocks
QUESTION = "Does a loop never end?"

_watchdog: ContextVar["Watchdog | None"] = ContextVar("watchdog", default=None)


class Stopped(BaseException):
    """It is not an `Exception`, so that it passes through a user's `except Exception`."""

    def __init__(self) -> None:
        # Another thread can raise only a class here, so the message is looked up.
        watchdog = _watchdog.get()
        super().__init__(watchdog.reason if watchdog else "")

    def __del__(self) -> None:
        """If a user's bare `except:` has dropped this exception, their next line raises another."""
        watchdog = _watchdog.get()
        if watchdog and watchdog.reason and _is_users(frame := sys._getframe(1)):
            frame.f_trace = _raise_stopped
            sys.settrace(lambda *_: None)  # Python ends the tracing when `f_trace` raises.


def _raise_stopped(*_: object) -> NoReturn:
    raise Stopped


@dataclass(frozen=True)
class Failure:
    """An exception in words. The exception itself would keep the failed code's data alive."""

    what: str  # "IndexError: list index out of range", or why the code was stopped
    where: str  # "line 6, in choose: return Q[a]", or "" if the user's code was not involved
    stopped: bool

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        calls = [call for call in traceback.walk_tb(error.__traceback__) if _is_users(call[0])]
        where = ""
        if calls:
            frame, line = calls[-1]
            place = traceback.StackSummary.extract(iter([(frame, line or 0)]))[0]
            where = f"line {place.lineno}, in {place.name}: {place.line}".removesuffix(": ")
        stopped = isinstance(error, Stopped)
        what = str(error) if stopped else f"{type(error).__name__}: {error}"
        return cls(what[:1000], where, stopped)


def _is_users(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    file = str(frame.f_globals.get("__file__"))
    installed = "site-packages" in file or "dist-packages" in file
    return not (installed or package == "rlcore" or package in sys.stdlib_module_names)


def _is_importing_a_library(thread: int) -> bool:
    """If an import of pandas is stopped half-way, later imports fail until the kernel restarts."""
    frame = sys._current_frames().get(thread)
    while frame and frame.f_code is not Watchdog.run.__code__:
        if frame.f_code.co_name == "<module>" and not _is_users(frame):
            return True
        frame = frame.f_back
    return False


@contextmanager
def _without_reports_of_lost_stops() -> Iterator[None]:
    """No exception can leave a finalizer, so Python prints it. A lost stop is raised again."""
    usual = sys.unraisablehook
    sys.unraisablehook = lambda report: None if report.exc_type is Stopped else usual(report)
    try:
        yield
    finally:
        sys.unraisablehook = usual


def beat(_share: float | None = None) -> None:
    """Tell the watchdog of this thread, if there is one, that the code has made progress."""
    if watchdog := _watchdog.get():
        watchdog.beat()


def attempt(call: Callable[..., T], *arguments: Any) -> T | Failure:
    """Return what the call returns, or its `Failure`. The call has the time limit to itself."""
    beat()
    try:
        return call(*arguments)
    except (Exception, SystemExit, Stopped) as error:
        beat()
        return Failure.of(error)


@dataclass
class Watchdog:
    """Runs one call in the present thread, and raises `Stopped` in it when it passes a limit.

    The limits on time count from the last `beat`. `cpu_seconds` counts this thread alone, so a
    busy machine or a busy thread does not use it up. Python delivers the exception between two
    instructions, so a single call into compiled code, such as `time.sleep`, is finished first. So
    is the import of a library.
    """

    seconds: float
    megabytes: float
    cpu_seconds: float = math.inf
    memory_since_beat: bool = False  # Otherwise memory counts from the start of the call.
    on_check: Callable[[], None] = lambda: None  # It is called in the watching thread.

    def __post_init__(self) -> None:
        self.cancelled = self._exceeded = ""  # Each is empty, or a reason to stop.
        self._running = False
        self._raise_at = 0.0
        self._beat_at, self._cpu_at_beat = time.monotonic(), 0.0

    def run(self, call: Callable[[], T]) -> T:
        token = _watchdog.set(self)
        ids = threading.get_ident(), _psutil_thread_id() if self.cpu_seconds < math.inf else None
        watch = [self._watch, *ids, psutil.Process().memory_info().rss]
        try:
            with _without_reports_of_lost_stops():
                try:
                    self._running = True
                    self.beat()
                    threading.Thread(target=copy_context().run, args=watch, daemon=True).start()
                    return call()
                finally:
                    self._running = False
                    time.sleep(0)  # An exception that is already on its way arrives here.
        finally:
            _watchdog.reset(token)

    def beat(self) -> None:
        if self.cancelled:
            raise Stopped
        self._beat_at, self._cpu_at_beat = time.monotonic(), time.thread_time()
        self._exceeded = ""

    @property
    def reason(self) -> str:
        return self.cancelled or self._exceeded

    @property
    def seconds_since_beat(self) -> float:
        return time.monotonic() - self._beat_at

    def cancel(self, reason: str) -> None:
        """From any thread: stop the call at its next `beat`, or by force if none comes soon."""
        if not self.cancelled:
            self._raise_at = time.monotonic() + GRACE
            self.cancelled = reason

    def _watch(self, thread: int, psutil_id: int | None, memory: int) -> None:
        process, last_beat = psutil.Process(), self._beat_at
        raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
        arguments = ctypes.c_ulong(thread), ctypes.py_object(Stopped)
        while self._running:
            used = process.memory_info().rss
            if last_beat != self._beat_at:
                last_beat = self._beat_at
                memory = used if self.memory_since_beat else memory
            if used - memory > self.megabytes * 1e6:
                memory = used
                self._exceeded = f"it took over {self.megabytes:g} MB of memory. {QUESTION}"
            elif self._out_of_time(psutil_id):
                self._exceeded = f"it ran for far too long. {QUESTION}"
            # `_running` is read last, so that the call cannot end between the test and the raise.
            due = self.reason and time.monotonic() >= self._raise_at
            if due and not _is_importing_a_library(thread) and self._running:
                raise_in_thread(*arguments)
                self._raise_at = time.monotonic() + GRACE
            self.on_check()
            time.sleep(CHECK_INTERVAL)

    def _out_of_time(self, psutil_id: int | None) -> bool:
        if self.seconds_since_beat > self.seconds:
            return True
        if self.seconds_since_beat < self.cpu_seconds:  # The thread cannot have used more.
            return False
        return _cpu_times().get(psutil_id, 0.0) - self._cpu_at_beat > self.cpu_seconds


def _cpu_times() -> dict[int | None, float]:
    return {each.id: each.user_time + each.system_time for each in psutil.Process().threads()}


def _psutil_thread_id() -> int | None:
    """On macOS, psutil numbers threads in its own way. There a thread is known by its CPU time."""
    times, own = _cpu_times(), time.thread_time()
    if threading.get_native_id() in times:
        return threading.get_native_id()
    return min(times, key=lambda key: abs(times[key] - own))
