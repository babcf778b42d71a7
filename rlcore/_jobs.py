"""Every long calculation is a job that can pause.

A plain call runs its job to the end behind a progress bar. Inside a lab, the same call gets a
slice of time and returns what it has so far; see `rlcore.labs.pacing`.
"""

import os
from collections.abc import Callable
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
    with progress_bar(job.total, job.unit) as bar:
        while job.done < job.total:
            before = job.done
            job.advance()
            bar.update(job.done - before)
    return job.result()


def progress_bar(total: int, unit: str) -> "tqdm[Any]":
    """Use it in a `with` block, so that an interrupt closes it."""
    # Bars differ from run to run, so they are off wherever outputs are stored or compared.
    off = bool(os.environ.get("RLCORE_NO_PROGRESS"))
    return tqdm(total=total, unit=unit, delay=PATIENCE, leave=False, disable=off)
