"""Every long calculation is a job that can pause.

A plain call runs its job to the end behind a progress bar. Inside a lab, the same call gets a
slice of time and returns what it has so far; see `rlcore.labs.pacing`.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from tqdm.auto import tqdm

P = ParamSpec("P")
T_co = TypeVar("T_co", covariant=True)

PATIENCE = 1.5  # seconds; a quicker call shows no bar


class Job(Protocol[T_co]):
    unit: str
    done: int
    total: int

    def advance(self) -> None:
        """Do some milliseconds of work. How much must not depend on the clock."""

    def result(self) -> T_co:
        """The work so far. It needs one `advance` first."""


PACER: ContextVar[Callable[..., Any] | None] = ContextVar("pacer", default=None)


def run(make: Callable[P, Job[T_co]], *args: P.args, **kwargs: P.kwargs) -> T_co:
    if pacer := PACER.get():
        return cast(T_co, pacer(make, args, kwargs))
    job = make(*args, **kwargs)
    with progress(job.total, job.unit) as report:
        while job.done < job.total:
            job.advance()
            report(job.done)
    return job.result()


class _Once:
    unit, done, total = "call", 0, 1

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self.function, self.args = function, args

    def advance(self) -> None:
        self.value, self.done = self.function(*self.args), 1

    def result(self) -> Any:
        return self.value


def once(function: Callable[..., T_co], *args: Any) -> T_co:
    """A call that cannot pause. A lab does not repeat it while its arguments stay the same."""
    return cast(T_co, run(_Once, function, *args))


@contextmanager
def progress(total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to report progress to. An interrupt closes the bar."""
    # Bars differ from run to run, so they are off wherever outputs are stored or compared.
    due = time.monotonic() + (float("inf") if os.environ.get("RLCORE_NO_PROGRESS") else PATIENCE)
    bars: list[Any] = []

    def report(done: int) -> None:
        if bars:
            bars[0].update(done - bars[0].n)
        elif done < total and time.monotonic() >= due:  # In a notebook, even a hidden bar is slow.
            bars.append(tqdm(total=total, initial=done, unit=unit, leave=False))

    try:
        yield report
    finally:
        for bar in bars:
            bar.close()
