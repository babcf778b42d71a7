"""Lets an experiment that is written as plain library calls run a slice at a time.

A lab calls the experiment again and again. In each pass, a long call such as `simulate` works for
its share of the slice and returns what it has so far; in the next pass it carries on from there.
The last pass therefore returns just what the plain calls would.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from rlcore._jobs import PACER, Job
from rlcore.tasks import Task

T = TypeVar("T")


@dataclass
class _Call:
    arguments: object
    job: Job[Any]
    seconds: float = 0.0  # spent so far

    @property
    def finished(self) -> bool:
        return self.job.done >= self.job.total


class Pacer:
    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self.restart()

    def restart(self) -> None:
        """The controls have moved. A call whose arguments stay the same keeps its work."""
        self._move = object()
        self._certain = 0  # how many leading calls cannot have changed since the last pass

    @property
    def progress(self) -> float:
        """From 0 to 1; exactly 1 once every call has finished."""
        shares = [
            min(1, call.job.done / call.job.total) for call in self._calls if call.job.total > 1
        ]
        return sum(shares) / len(shares) if shares else 1.0

    @property
    def seconds_left(self) -> float:
        """A guess, from each call's pace so far."""
        return sum(
            call.seconds * (call.job.total / max(call.job.done, 1) - 1)
            for call in self._calls
            if not call.finished
        )

    def run(self, experiment: Callable[[], T], seconds: float) -> T:
        """One pass, with about this much time for the unfinished calls."""
        earlier, self._calls = self._calls, []
        deadline = time.perf_counter() + seconds

        def pace(make: Callable[..., Job[Any]], args: Any, kwargs: Any) -> Any:
            index = len(self._calls)
            arguments = (make, self._fingerprint((args, kwargs)))
            if index < len(earlier) and (
                index < self._certain or earlier[index].arguments == arguments
            ):
                call = earlier[index]
            else:
                call = _Call(arguments, make(*args, **kwargs))
            self._calls.append(call)
            later = earlier[index + 1 :]
            waiting = sum(not other.finished for other in later) if self._certain else len(later)
            now = time.perf_counter()
            stop = now + (deadline - now) / (1 + waiting)
            while not call.finished:
                call.job.advance()
                if time.perf_counter() > stop:
                    break
            call.seconds += time.perf_counter() - now
            return call.job.result()

        token = PACER.set(pace)
        try:
            value = experiment()
        except BaseException:
            self._calls = []  # A job that was stopped in mid-step cannot go on.
            raise
        finally:
            PACER.reset(token)
        # A call after an unfinished one may use its result, and so must be compared again.
        finished = [call.finished for call in self._calls]
        self._certain = [*finished, False].index(False) + 1
        return value

    def _fingerprint(self, value: Any) -> object:
        """Equal for arguments that are sure to give the same result."""
        if value is None or isinstance(value, str | int | float | np.number):
            return type(value), value
        if isinstance(value, Task | FunctionType) and value.__module__.startswith("rlcore."):
            return value  # It never changes, so it can stand for itself.
        if isinstance(value, np.ndarray):
            return value.shape, value.dtype, hash(value.tobytes())
        if isinstance(value, Mapping):
            return [(key, self._fingerprint(item)) for key, item in value.items()]
        if isinstance(value, list | tuple):
            return [self._fingerprint(item) for item in value]
        if type(value).__module__.startswith("rlcore."):
            public = {name: item for name, item in vars(value).items() if name[0] != "_"}
            return type(value), self._fingerprint(public)
        return self._move  # A reader's own class may depend on anything, so it runs afresh.
