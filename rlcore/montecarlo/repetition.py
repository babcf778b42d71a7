"""One prediction made many times over, to see its bias and its spread."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _jobs
from rlcore.batch import Floats, Ints
from rlcore.montecarlo.averages import Averages
from rlcore.montecarlo.prediction import Method
from rlcore.montecarlo.stream import MAX_EPISODES, Stream
from rlcore.tasks import Task
from rlcore.tasks.task import MAX_STEPS

CHECKPOINTS = 30
MAX_RECORD = 50_000_000


@dataclass(frozen=True, eq=False)
class Repetitions:
    """The same prediction, made independently many times."""

    episodes: Ints  # how many each repetition had seen, at each checkpoint
    v: Floats  # (checkpoints, repetitions, recorded states)
    states: Ints  # the recorded states, in the order of v's last axis
    planned: int  # the episodes at the last checkpoint; in a lab, it may not be reached yet

    def of(self, state: int) -> Floats:
        """One state's estimates: (checkpoints, repetitions)."""
        if state not in self.states:
            recorded = _checks.brief(self.states.tolist())
            raise ValueError(
                f"state must be a recorded one, {recorded}, not {_checks.brief(state)}"
            )
        return self.v[:, :, np.flatnonzero(self.states == state)[0]]


def _checked_states(task: Task, states: Iterable[int] | None) -> Ints:
    if states is None:
        return np.arange(task.n_states)
    _checks.instance("states", states, Iterable, "a list of indices, from task.state(…)")
    indices = [_checks.count("each of states", state, task.n_states - 1, 0) for state in states]
    if not 0 < len(indices) == len(set(indices)):
        raise ValueError(f"states must list some states, once each, not {_checks.brief(indices)}")
    return np.array(indices)


class _Repeating(Stream):
    def __init__(
        self,
        method: Method,
        episodes: int,
        repetitions: int,
        states: Iterable[int] | None,
        *stream: Any,
    ) -> None:
        self.each = _checks.count("episodes", episodes, MAX_EPISODES)
        self.repetitions = _checks.count("repetitions", repetitions, 100_000)
        _checks.at_most("episodes × repetitions", self.each * self.repetitions, MAX_EPISODES)
        super().__init__(method.task, self.each * self.repetitions, *stream)
        self.states = _checked_states(self.task, states)
        self.width = len(self.states) + 1  # The last column is a bin for the other states.
        self.column = np.full(self.task.n_states, self.width - 1)
        self.column[self.states] = np.arange(len(self.states))
        size = self.repetitions * len(self.states)
        _checks.at_most("repetitions × states", size, MAX_RECORD // CHECKPOINTS)
        self.method, self.v = method, Averages(self.repetitions * self.width, method.alpha)
        self.marks = np.unique(np.geomspace(1, self.each, CHECKPOINTS).round().astype(np.intp))
        self.record: list[Floats] = []

    def advance(self) -> None:
        # Episodes are dealt out to the repetitions in turn, and each has its own row of keys.
        goal = int(self.marks[len(self.record)]) * self.repetitions
        while True:
            dealt, method = self.played, self.method
            batch = self.play(method.acting, min(self.room(), goal - self.played))
            row = (dealt + batch.episode) % self.repetitions
            keys = row * self.width + self.column.take(batch.states)
            method.add(self.v, batch, keys, batch.returns(method.discount), method.ratios(batch))
            if self.played == goal:
                self.record.append(self.v.mean().reshape(self.repetitions, -1)[:, :-1])
            if self.record:
                break
        self.done = self.played

    def result(self) -> Repetitions:
        reached = self.marks[: len(self.record)]
        return Repetitions(reached, np.array(self.record), self.states, self.each)


def repeat(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    repetitions: int,
    visit: str = "first",
    alpha: float | None = None,
    discount: float = 1.0,
    behaviour: ArrayLike | None = None,
    weighted: bool = True,
    start: int | None = None,
    states: Iterable[int] | None = None,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Repetitions:
    """Many independent predictions of v, each from `episodes` episodes, recorded as they grow. The
    options are those of `predict`, or with `behaviour`, those of `off_policy`. To save memory and
    time, `states` lists the only ones to record."""
    method = Method(task, policy, visit, alpha, discount, behaviour, weighted)
    return _jobs.run(_Repeating, method, episodes, repetitions, states, seed, max_steps, start)
