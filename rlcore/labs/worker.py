"""The kernel's one worker, which makes the frames of all labs, one job at a time.

Its order of priority:

1. A cell. Work stops before the cell starts, and all that was kept is dropped.
2. The positions that the reader has chosen, the newest first.
3. The positions that the reader is likely to choose, as `Attention` lists them.

Then it rests. Jobs never overlap each other or a cell, because they share Matplotlib's settings
and NumPy's global random state.
"""

import asyncio
import atexit
import ctypes
import sys
import threading
import time
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from cachetools import LRUCache

from rlcore import _printing, _reuse
from rlcore._progress import TemporaryOutput, watched
from rlcore._stopping import Failure, Watchdog
from rlcore.labs.frames import Frame, Position, make_frame, memory_of

if TYPE_CHECKING:
    from rlcore.labs.engine import Lab

T = TypeVar("T")

FRAME_BYTES, RESULT_BYTES = 50_000_000, 16_000_000  # the sizes of the two caches
LARGEST_FRAME = 8_000_000  # bytes
PAUSE = 0.4  # seconds after a move or a cell, in which another is likely to follow
LONG = 1.5  # seconds, after which a job offers to stop
SUSPECT = 3.0  # seconds with no progress, after which a job may be in an endless loop
ENDLESS = 30.0  # seconds of CPU time with no progress, after which it is stopped
MEGABYTES = 500
GIVING_WAY = "other work came first."


class State(Enum):
    RESTING = "there is nothing to do"
    CELL = "a cell is running, so only that cell can start a job"
    CHOSEN = "it is making a frame that the reader has chosen"
    PREPARING = "it is making a frame that the reader may choose"


class Interrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback. The lab itself shows the user's line."""
        return ["KeyboardInterrupt: the lab was stopped."]


class Job:
    """One run of a user's code for a lab, in the thread that calls `run`."""

    def __init__(self, lab: "Lab", position: Position, check: Callable[["Job"], None]) -> None:
        self.lab, self.position = lab, position
        self.thread, self.started = threading.current_thread(), time.monotonic()
        self.part, self.share = 1, 0.0  # which long call it is in, and how far
        self.printed: list[str] = []
        self.notice = TemporaryOutput()  # for a job that keeps a cell waiting
        self.interrupted = False
        self.state = State.PREPARING
        limit = max(SUSPECT, 10 * lab.opening_seconds)
        self.watchdog = Watchdog(10 * limit, MEGABYTES, limit, on_check=partial(check, self))

    def choose(self) -> None:
        """A position that the reader has chosen gets more time and memory."""
        self.state, self.watchdog.memory_since_beat = State.CHOSEN, True
        self.watchdog.cpu_seconds = max(ENDLESS, self.watchdog.cpu_seconds)
        self.watchdog.seconds = 4 * self.watchdog.cpu_seconds

    def is_for(self, lab: "Lab", position: Position) -> bool:
        return lab is self.lab and position.same_as(self.position)

    def run(self, work: Callable[[], T]) -> T | Failure:
        outcome: T | Failure
        with _printing.caught() as printed, warnings.catch_warnings(), watched(self._progress):
            warnings.showwarning = lambda text, kind, *_, **__: print(f"{kind.__name__}: {text}")
            try:
                outcome = self.watchdog.run(work)
            except KeyboardInterrupt as error:
                self.interrupted = True
                outcome = replace(Failure.of(error), what="it was interrupted.", stopped=True)
            except BaseException as error:
                outcome = Failure.of(error)
        self.printed = printed.lines()
        return outcome

    def _progress(self, share: float | None) -> None:
        self.watchdog.beat()
        if share is not None:
            if share < self.share:
                self.part += 1
            self.share = share

    def status(self) -> str:
        if (silence := self.watchdog.seconds_since_beat) > SUSPECT:
            return f"Running, with no progress for {silence:.0f} s. Is this an endless loop?"
        part = f"part {self.part}, " if self.part > 1 else ""
        return f"Running… {part}{min(90, 10 * int(10 * self.share))}%."


class Attention:
    """What the reader is looking at, and so which positions are likely to be chosen next."""

    def __init__(self) -> None:
        self.labs: list[Lab] = []  # in the order of the notebook
        self.visible: list[Lab] = []  # as the page reports them, the newest first
        self.lab: Lab | None = None  # the one that was last run, seen, pointed at or touched
        self.control: str | None = None  # and its control, if one was pointed at or touched

    def after(self, lab: "Lab") -> "Lab":
        """The first lab follows the last, since a reader goes back to the top after Run All."""
        labs = self.labs if lab in self.labs else [lab]
        return labs[(labs.index(lab) + 1) % len(labs)]

    def groups(self) -> Iterator[tuple["Lab", list[Position]]]:
        if self.lab is None:
            return
        if self.control is not None:
            yield self.lab, self.lab.likely(self.control)
        labs = sorted(self.visible, key=lambda lab: lab is not self.lab) or [self.lab]
        for lab in [*labs, *map(self.after, labs)]:
            for control in lab.order_of_use:
                yield lab, lab.likely(control)


class Worker:
    def __init__(self) -> None:
        self.attention = Attention()
        self.chosen: dict[Lab, Position] = {}  # and not yet shown; the newest is last
        self.job: Job | None = None
        self._lock = threading.Condition()  # It guards all of the worker's attributes.
        self._thread: threading.Thread | None = None
        self._cell: threading.Thread | None = None  # where a cell is running
        self._waiting = 0  # the number of threads that wait to run a job themselves
        self._pause_ends = 0.0
        self._forget()

    @property
    def state(self) -> State:
        with self._lock:
            if self._cell:
                return State.CELL
            if self.chosen:
                return State.CHOSEN
            return State.PREPARING if self.job or self._next_likely() else State.RESTING

    def _forget(self) -> None:
        self._frames: LRUCache[Hashable, Frame] = LRUCache(FRAME_BYTES, lambda frame: frame.size)
        self._results: LRUCache[Hashable, bytes] = LRUCache(RESULT_BYTES, len)
        self._unkept: set[Hashable] = set()  # These were stopped, or were too large to keep.

    def is_behind(self, lab: "Lab") -> bool:
        """Whether the lab has yet to show the position that the reader has chosen."""
        with self._lock:
            return lab in self.chosen

    def ready(self, lab: "Lab", position: Position) -> Frame | None:
        with self._lock:
            frame = self._frames.get((lab, position.arguments))
        return frame if frame and position.same_as(frame.position) else None

    # What the notebook, the page and the reader do

    def cell_starts(self, _: object = None) -> None:
        with self._lock:
            self._cell = threading.current_thread()
            self._end_job()
            self._forget()

    def cell_ends(self, _: object = None) -> None:
        with self._lock:
            self._cell, self._pause_ends = None, time.monotonic() + PAUSE
            self._forget()
            self._wake()

    def attend(self, lab: "Lab", control: str | None = None) -> None:
        """Prepare this lab first, and this control of it before the others."""
        with self._lock:
            self.attention.lab, self.attention.control = lab, control
            if (job := self.job) and job.state is State.PREPARING:
                first, positions = next(self.attention.groups())
                if not any(job.is_for(first, position) for position in positions):
                    job.watchdog.cancel(GIVING_WAY)
            self._wake()

    def scrolled(self, lab: "Lab", place: str) -> None:
        """The page says that a lab is "visible", or is "above" or "below" the screen."""
        with self._lock:
            others = [other for other in self.attention.visible if other is not lab]
            was_visible = lab in self.attention.visible
            self.attention.visible = [lab, *others] if place == "visible" else others
            if place == "visible":
                self.attend(lab)
            elif was_visible and others:
                self.attend(others[0])
            elif was_visible:
                self.attend(self.attention.after(lab) if place == "above" else lab)

    def move(self, lab: "Lab", position: Position, control: str | None) -> None:
        if self._called_by_code():
            self.make_now(lab, position)
            return
        with self._lock:
            self._pause_ends = time.monotonic() + PAUSE
            self.chosen.pop(lab, None)
            job, frame = self.job, None if self._cell else self.ready(lab, position)
            if frame:
                if job and job.lab is lab and job.thread is self._thread:
                    job.state = State.PREPARING  # Its frame must not replace this newer one.
                lab.show(frame)
            else:
                self.chosen[lab] = position
                lab.tell("Waiting for a cell to finish…" if self._cell else "")
                if job and job.is_for(lab, position):
                    job.choose()
                elif job:
                    self._give_way(job)
            if lab.mode != "plain" or frame or self._cell:
                self.attend(lab, control)
                return
            job = self._claim(lab, position)
        self._make(job)

    def make_now(self, lab: "Lab", position: Position) -> None:
        """Make a frame in this thread, for code whose next line expects the picture."""
        with self._lock:
            job = self._claim(lab, position)
            self._forget()  # That code may have changed anything.
            self.chosen.pop(lab, None)
            self.chosen[lab] = position
        self._make(job)
        if job.interrupted:
            raise Interrupted

    def frame_at(self, lab: "Lab", position: Position) -> Frame:
        """Make a frame in this thread, and neither show it nor keep it."""
        with self._lock:
            job = self._claim(lab, position)
        try:
            frame = self._frame(job)
        finally:
            self._release(job)
        if job.interrupted:
            raise Interrupted
        return frame

    def run_now(self, lab: "Lab", work: Callable[[], T]) -> T | Failure:
        """Run other code of the user's as a job, in this thread."""
        with self._lock:
            if self._cell not in (None, threading.current_thread()):
                return Failure("a cell is running.", "", stopped=True)
            job = self._claim(lab, lab.frame.position)
        try:
            return job.run(work)
        finally:
            self._release(job)

    def stop(self, lab: "Lab") -> None:
        with self._lock:
            if self.job and self.job.lab is lab:
                self.job.watchdog.cancel("you pressed stop.")

    def remove(self, lab: "Lab") -> None:
        with self._lock:
            self.stop(lab)
            self.chosen.pop(lab, None)
            self.attention.labs = [each for each in self.attention.labs if each is not lab]
            self.attention.visible = [each for each in self.attention.visible if each is not lab]
            if self.attention.lab is lab:
                self.attention.lab = None

    def _called_by_code(self) -> bool:
        """Whether the caller is a cell or a script. The reader's moves come from an event loop."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return self._cell in (None, threading.current_thread())
        return self._cell is threading.current_thread()

    # Which job comes next

    def _wake(self) -> None:
        if self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._serve, name="rlcore labs", daemon=True)
            self._thread.start()
        self._lock.notify_all()

    def _serve(self) -> None:
        trimmed = 0.0
        while self._thread is threading.current_thread():
            job = self._wait_for_work()
            with _short_turns():
                self._make(job)
            if time.monotonic() > trimmed + 1:
                _return_free_memory()
                trimmed = time.monotonic()

    def _wait_for_work(self) -> Job:
        with self._lock:
            while True:
                pause = self._pause_ends - time.monotonic()
                if self.job or self._cell or self._waiting:
                    self._lock.wait()
                elif self.chosen:
                    return self._claim(*list(self.chosen.items())[-1])
                elif pause > 0:
                    self._lock.wait(pause)
                elif likely := self._next_likely():
                    self.job = Job(*likely, self._check)
                    return self.job
                else:
                    self._lock.wait()

    def _next_likely(self) -> tuple["Lab", Position] | None:
        """The first likely position that is not ready, if it would not push out a likelier one."""
        ready: set[Frame] = set()
        for lab, positions in self.attention.groups():
            for position in positions:
                if frame := self.ready(lab, position):
                    ready.add(frame)
                elif (lab, position.arguments) not in self._unkept:
                    has_room = sum(frame.size for frame in ready) <= FRAME_BYTES - LARGEST_FRAME
                    return (lab, position) if has_room else None
        return None

    def _claim(self, lab: "Lab", position: Position) -> Job:
        """Take the next turn, for a job that the present thread will run."""
        self._end_job()
        self.job = Job(lab, position, self._check)
        self.job.choose()
        return self.job

    def _end_job(self) -> None:
        if self.job and self.job.thread is threading.current_thread():
            raise RuntimeError("a lab's function must not make or move a lab")
        notice = TemporaryOutput()
        self._waiting += 1
        try:
            while job := self.job:
                job.watchdog.cancel(GIVING_WAY)
                if not self._lock.wait(1):
                    notice.write(f"{_waiting_for(job)} Interrupt the kernel to go on without it.")
        except KeyboardInterrupt:  # The job is left behind, with its thread.
            self.job = self._thread = None
        finally:
            self._waiting -= 1
            notice.write("")

    def _release(self, job: Job) -> None:
        with self._lock:
            if self.job is job:
                self.job = None
                self._lock.notify_all()
            job.notice.write("")

    # While a job runs, and when it ends

    def _give_way(self, job: Job) -> None:
        """Cancel the job if a position that was chosen later is waiting for it."""
        lab, position = list(self.chosen.items())[-1]
        if job.is_for(lab, position):
            return
        chosen = job.state is State.CHOSEN
        # During a drag the present frame is finished, or else no frame ever would be.
        dragging = chosen and job.lab is lab and time.monotonic() < self._pause_ends
        if chosen and job.watchdog.seconds_since_beat > SUSPECT:
            job.watchdog.cancel("it made no progress, and another picture was waiting.")
        elif job.thread is self._thread and not dragging:
            job.watchdog.cancel(GIVING_WAY)

    def _check(self, job: Job) -> None:
        """The job's watchdog calls this every few milliseconds."""
        with self._lock:
            if self.job is not job or not self.chosen:
                return
            self._give_way(job)
            seconds = time.monotonic() - job.started
            if job.watchdog.cancelled and job.watchdog.seconds_since_beat > SUSPECT:
                for lab in self.chosen:
                    lab.tell(_waiting_for(job))
            elif job.lab in self.chosen and job.state is State.CHOSEN and seconds > PAUSE:
                # The kernel hears a click on *stop* only if the job is in the background.
                job.lab.tell(job.status(), seconds > LONG and job.thread is self._thread)
                if job.thread is self._cell and seconds > LONG:
                    job.notice.write(f"{job.status()} To stop it, interrupt the kernel (■).")

    def _frame(self, job: Job) -> Frame:
        lab, position = job.lab, job.position
        with self._lock:
            # After a new pin, only the drawing of an earlier frame is out of date.
            earlier = self._frames.get((lab, position.arguments))
        picture = earlier.picture if earlier else None
        context = copy_context()
        context.run(_reuse.RESULTS.set, self._results)
        outcome = context.run(job.run, partial(make_frame, lab.experiment, position, picture))
        if isinstance(outcome, Failure):
            outcome = Frame(position, error=_words(outcome), stopped=outcome.stopped)
        return replace(outcome, printed=earlier.printed if earlier and picture else job.printed)

    def _make(self, job: Job) -> None:
        key = job.lab, job.position.arguments
        try:
            frame = self._frame(job)
            frame = replace(frame, size=memory_of(frame, besides=job.lab.frame))
            with self._lock:
                if self.job is job and job.watchdog.cancelled != GIVING_WAY:
                    if frame.stopped or job.watchdog.cancelled or frame.size > LARGEST_FRAME:
                        self._unkept.add(key)
                    else:
                        self._frames[key] = frame
                    self._deliver(job, frame)
        finally:
            self._release(job)

    def _deliver(self, job: Job, frame: Frame) -> None:
        if job.lab not in self.chosen:
            return
        if job.position.same_as(self.chosen[job.lab]):
            del self.chosen[job.lab]
            job.lab.show(frame)
        elif job.state is State.CHOSEN and frame.picture:  # A drag has passed this position.
            job.lab.show(frame)


@contextmanager
def _short_turns() -> Iterator[None]:
    """Python lets a busy thread keep its turn for 5 ms. Each message to the browser would wait for
    several turns, and a preset that moves many controls would take twice as long."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(0.0003)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def _return_free_memory() -> None:
    """Linux's allocator keeps the gaps between frames for itself. Without this, a kernel grows by
    about 25 MB more."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _waiting_for(job: Job) -> str:
    return f"Waiting for the lab {job.lab.name}, which is in a call that cannot be stopped."


def _words(failure: Failure) -> str:
    words = f"{failure.what} ({failure.where})" if failure.where else failure.what
    return f"Stopped: {words} Move a control to go on." if failure.stopped else words


WORKER = Worker()
atexit.register(WORKER.cell_starts)  # A thread that is drawing when Python exits can crash it.
