"""Episodes arrive in batches of a bounded size, so memory does not grow with their number."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _jobs
from rlcore.batch import Floats, generator
from rlcore.tasks import Episodes, Task
from rlcore.tasks.task import MAX_STEPS, STEP_LIMIT, check_task, checked_policy

MAX_EPISODES = 1_000_000_000
BATCH_EPISODES, BATCH_STEPS = 10_000, 100_000
MAX_KEPT_STEPS = 50_000_000


class Stream:
    """The common part of every Monte Carlo job. With the same seed, jobs that follow a fixed
    policy all see the same episodes."""

    unit = "episode"

    def __init__(
        self,
        task: Task,
        episodes: int,
        seed: int | None,
        max_steps: int,
        start: int | None = None,
        exploring_starts: bool = False,
    ) -> None:
        check_task(task)
        self.task, self.rng = task, generator(seed)
        self.done, self.total = 0, _checks.count("episodes", episodes, MAX_EPISODES)
        self.max_steps = _checks.count("max_steps", max_steps, STEP_LIMIT)
        self.exploring_starts = _checks.flag("exploring_starts", exploring_starts)
        self.start = start
        if start is not None:
            self.start = _checks.count("start, from task.state(…),", start, task.n_states - 1, 0)
            if exploring_starts:
                raise ValueError(f"start must be None with exploring starts, not {start}")
        self.played = self.steps = 0

    def room(self) -> int:
        """How many episodes fit in a batch. Batches start small, while lengths are unknown."""
        by_steps = BATCH_STEPS * self.played // max(self.steps, 1)
        return max(1, min(BATCH_EPISODES, 7 * self.played, by_steps))

    def play(self, policy: Floats, count: int, drop: bool = False) -> Episodes:
        starts: Any = None if self.start is None else (np.full(count, self.start), None)
        if self.exploring_starts:
            pairs = np.flatnonzero(self.task.allowed)
            drawn = pairs.take(self.rng.integers(len(pairs), size=count))
            starts = np.divmod(drawn, self.task.n_actions)
        batch = self.task.play(policy, count, self.rng, self.max_steps, first=starts, drop=drop)
        self.played += count
        self.steps += len(batch.states) + batch.unfinished * self.max_steps
        return batch

    def next_batch(self, policy: Floats) -> Episodes:
        return self.play(policy, min(self.room(), self.total - self.played))


class _Sampling(Stream):
    def __init__(
        self,
        task: Task,
        policy: Floats,
        episodes: int,
        seed: int | None,
        max_steps: int,
        start: int | None,
    ) -> None:
        super().__init__(task, episodes, seed, max_steps, start)
        _checks.at_most("episodes, when all are kept,", self.total, MAX_KEPT_STEPS)
        self.policy = policy
        self.batches: list[Episodes] = []

    def advance(self) -> None:
        self.batches.append(self.next_batch(self.policy))
        self.done = self.played
        if self.played >= 50:
            expected = self.total * self.steps // self.played
            _checks.at_most("episodes × their mean length", expected, MAX_KEPT_STEPS)

    def result(self) -> Episodes:
        return Episodes.joined(self.batches)


def sample(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    start: int | None = None,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Episodes:
    """Episodes to look at: the very ones that `predict` and `gradient` learn from with this seed.
    `start` is a state's index, in place of the task's own start."""
    checked = checked_policy(task, policy)
    return _jobs.run(_Sampling, task, checked, episodes, seed, max_steps, start)
