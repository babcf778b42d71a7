"""Follows the hand: decides which frame a lab makes next, and which it gives up.

The chosen position comes first. While the hand moves, the frame in hand is finished and shown, so
that a drag is never starved; once it rests, an outdated one is cancelled. After that the lab works
ahead, and any move or cell puts an end to that.
"""

import asyncio
import os
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from rlcore import _checks
from rlcore.labs import kept
from rlcore.labs.frames import Frame, Position, Studio
from rlcore.labs.job import Job, return_memory

MODES = ("ahead", "on-demand", "plain")

LOOK = 0.05  # seconds between looks at a job
REST = 0.4  # seconds without a move, after which the hand is at rest, and a wait is long
PAUSE = 0.08  # seconds for which a ready picture has the processor to itself
AHEAD_SECONDS, AHEAD_POSITIONS, AHEAD_BYTES = 20.0, 30, 0.8 * kept.BUDGET  # after each move
SUSPECT = 3.0  # seconds with no progress, after which a job may be in an endless loop
ENDLESS = 30.0  # and after which we stop it; or ten times the lab's opening, if that is longer
GREEDY = 500_000_000  # bytes; or if it takes so much memory with no progress

LOCK = threading.RLock()
_followers: "weakref.WeakSet[Follower]" = weakref.WeakSet()
_cell_thread: int | None = None  # where a cell is running, if one is


def chosen_mode() -> str:
    usual = "plain" if "google.colab" in sys.modules else "ahead"  # It shows no background update.
    given = os.environ.get("RLCORE_LABS", "").strip().lower()
    return _checks.one_of("RLCORE_LABS", given or usual, MODES)


def cell_starts() -> None:
    """A cell may change what a function reads, and shares Matplotlib's settings with it."""
    global _cell_thread
    with LOCK:
        _cell_thread = threading.get_ident()
        jobs = [follower.give_way(chosen_too=True) for follower in _followers]
    for job in filter(None, jobs):
        job.end()


def cell_ends() -> None:
    global _cell_thread
    with LOCK:
        _cell_thread, followers = None, list(_followers)
        for follower in followers:
            follower.studio.forget()
    for follower in followers:
        follower.wake()


def cell_in_the_way() -> bool:
    return _cell_thread not in (None, threading.get_ident())


def _moved_by_code() -> bool:
    """By a cell or a script, whose next line expects the picture; not by a hand."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return not cell_in_the_way()
    return _cell_thread == threading.get_ident()


@dataclass
class _InHand:
    position: Position
    job: Job
    chosen: bool  # by the user, and not outdone since by a newer picture


class Follower:
    """`show` is given each frame that is to be seen. `tell` is given words about a long wait, and
    whether there is a job to stop."""

    def __init__(
        self, studio: Studio, show: Callable[[Frame], None], tell: Callable[[str, bool], None]
    ) -> None:
        self.studio, self._show, self._tell, self.mode = studio, show, tell, chosen_mode()
        self.wanted: Position | None = None  # chosen, and not yet shown
        self.working = False
        self._hand: _InHand | None = None
        self._ahead: deque[Position] = deque()
        self._moved_at, self._intake, self._endless = 0.0, 0, ENDLESS
        self._preparing = False  # and not disturbed since
        self.noted: list[Position] | None = None  # If a list, moves go there and are not followed.
        with LOCK:
            _followers.add(self)

    def make_now(self, position: Position) -> None:
        """In this thread, where an interrupt reaches it. Code may have changed any global."""
        with LOCK:
            self.wanted = None
            self.give_way(chosen_too=True)
        self.studio.forget()
        start = time.monotonic()
        self._show(self.studio.frame(position))
        self._endless = max(self._endless, 10 * (time.monotonic() - start))

    def move(self, position: Position, ahead: Iterable[Position]) -> None:
        if self.noted is not None:
            self.noted.append(position)
            return
        if _moved_by_code():
            self.make_now(position)
            return
        with LOCK:
            self._preparing = False
            self._moved_at, self._intake = time.monotonic(), kept.SHELF.intake
            frame = None if _cell_thread else self.studio.ready(position)
            if hand := self._hand:
                arrived = hand.position.key == position.key
                hand.chosen = not frame and (arrived or hand.chosen)
                hand.job.cancelled |= not (frame or hand.chosen)
                hand.job.paused_until = self._moved_at + PAUSE * bool(frame)
            for other in _followers - {self}:
                other.give_way()
            self.wanted = None if frame else position
            if frame:
                self._show(frame)
            elif _cell_thread:
                self._tell("waiting for a cell to finish…", False)
            self._ahead = deque(ahead if self.mode == "ahead" else ())
        self.wake()

    def prepare(self, position: Position) -> None:
        """Work ahead at one position, keep it, and return. Any move or cell comes first."""
        while self.mode == "ahead" and (self.working or not self._preparing):
            with LOCK:
                if not (self._preparing or _cell_thread or any(f._busy() for f in _followers)):
                    self._preparing, self._ahead = True, deque([position])
                    self.wake()
            time.sleep(LOOK)
        self._preparing = False
        self.studio.hold(position)

    def _busy(self) -> bool:
        return self.working or bool(self.wanted) or time.monotonic() - self._moved_at < REST

    def catch_up(self) -> None:
        """A cell that waits for the picture would otherwise wait for itself."""
        if self.wanted and _moved_by_code():
            self.make_now(self.wanted)

    def give_way(self, chosen_too: bool = False) -> Job | None:
        """Stop working ahead. Returns the job that was cancelled, if any."""
        self._ahead.clear()
        self._preparing = False
        if self._hand is None or (self._hand.chosen and not chosen_too):
            return None
        self._hand.job.cancelled = True
        return self._hand.job

    def stop(self, why: str = "Stopped") -> None:
        with LOCK:
            place = self._hand.job.place() if self._hand else ""
            position, self.wanted = self.wanted, None
            self.give_way(chosen_too=True)
            if position:
                self._show(Frame(position, error=f"{why}{place}. Move a control to go on."))

    def wake(self) -> None:
        with LOCK:
            if self.working or _cell_thread or not (self.wanted or self._ahead):
                return
            self.working = True
        if self.mode == "plain":
            self._work()
        else:
            threading.Thread(target=self._work, name="rlcore", daemon=True).start()

    def _work(self) -> None:
        try:
            while hand := self._take():
                while not hand.job.cancelled and not hand.job.wait(LOOK):
                    with LOCK:
                        self._watch(hand)
                if hand.job.cancelled:
                    hand.job.end()
                self._finish(hand)
                if not self.wanted:
                    return_memory()
        except BaseException:  # an interrupt, in plain mode
            self.stop()
            if self._hand:
                self._hand.job.end()
            self._hand, self.working = None, False
            raise

    def _take(self) -> _InHand | None:
        with LOCK:
            while self._ahead and self.studio.ready(self._ahead[0]):
                self._ahead.popleft()
            if _cell_thread or not (self.wanted or (self._ahead and self._may_work_ahead())):
                self.working = False
                return None
            position = self.wanted or self._ahead.popleft()
            # The picture that has just been sent goes first.
            start = 0.0 if self.wanted else time.monotonic() + PAUSE
            job = Job(partial(self.studio.frame, position), start)
            self._hand = _InHand(position, job, chosen=position is self.wanted)
            return self._hand

    def _in_time(self) -> bool:
        return self._preparing or time.monotonic() - self._moved_at < AHEAD_SECONDS

    def _may_work_ahead(self) -> bool:
        """Whether to begin another frame. One that is under way has taken its memory already."""
        has_room = self._preparing or kept.SHELF.intake - self._intake < AHEAD_BYTES
        return has_room and self._in_time()

    def _is_wanted(self, hand: _InHand) -> bool:
        return self.wanted is not None and self.wanted.key == hand.position.key

    def _keeps_another_waiting(self) -> bool:
        """It takes half the processor, and if it is stuck in `draw`, all of Matplotlib."""
        return any(other.wanted and other._moved_at > self._moved_at for other in _followers)

    def _watch(self, hand: _InHand) -> None:
        job, now = hand.job, time.monotonic()
        greedy = job.silence > LOOK and job.growth() > GREEDY
        if not hand.chosen:
            patience = self._endless if self._preparing else SUSPECT
            job.cancelled |= greedy or job.silence > patience or not self._in_time()
        elif not self._is_wanted(hand):
            job.cancelled |= greedy or now - self._moved_at > REST
        elif greedy:
            self.stop("Stopped: it kept taking memory, as an endless loop does")
        elif job.silence > (SUSPECT if self._keeps_another_waiting() else self._endless):
            self.stop(f"Stopped after {job.silence:.0f} s with no progress: an endless loop?")
        elif job.silence > SUSPECT:
            self._tell(f"running, with no progress for {job.silence:.0f} s: an endless loop?", True)
        elif now - self._moved_at > REST:
            part = f"part {job.part}, " * (job.part > 1)
            self._tell(
                f"running… {part}{min(90, 10 * int(10 * job.share))}%", now - job.started > 1.5
            )

    def _finish(self, hand: _InHand) -> None:
        with LOCK:
            self._hand, frame = None, hand.job.frame
            if hand.job.cancelled:
                return
            if self._is_wanted(hand):
                if frame is None:  # It ended by an exception that is not an `Exception`.
                    self.stop()
                else:
                    self._show(frame)
                    self.wanted = None
            elif hand.chosen and frame and not frame.error:  # on the way to the wanted one
                self._show(frame)
