"""Episodes arrive in batches of a bounded size, so memory does not grow with their number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints, generator
from rlcore.tasks import Episodes, Task
from rlcore.tasks.sampling import play_runs, plays_runs
from rlcore.tasks.task import (
    DEFAULT_MAX_STEPS,
    STEP_LIMIT,
    Starts,
    check_task,
    checked_policy,
    checked_start,
)

MAX_EPISODES = 1_000_000_000
BATCH_EPISODES, BATCH_STEPS = 12_000, 200_000
MAX_KEPT_STEPS = 50_000_000
MAX_SCRATCH = 4_000_000  # entries of a table that is quicker than sorting


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Batch(Episodes):
    """The episodes of one update: those of the first run, then those of the second, and so on.
    Its `task` is None, since a learner is given no model."""

    counts: Ints  # how many each run has
    repeats: bool  # whether a state can come twice in one episode

    @cached_property
    def run_steps(self) -> Ints:
        """How many steps each run has."""
        if len(self.counts) == 1:
            return np.array([len(self.states)])
        ends = np.concatenate([[0], self.ends]).take(self.counts.cumsum())
        ends[1:] -= ends[:-1].copy()
        return ends

    @cached_property
    def run(self) -> Ints:
        """The run that each step belongs to."""
        return np.arange(len(self.counts)).repeat(self.run_steps)

    @property
    def cut_short(self) -> int:
        """How many episodes were, whether they are kept or left out."""
        return self.unfinished + (0 if self.cut is None else int(self.cut.sum()))

    @property
    def last_steps_of_whole(self) -> Ints:
        """The last step of each episode that was not cut short."""
        return self.last_steps if self.cut is None else self.last_steps[~self.cut[self.begun]]

    def split(self, count: int) -> "tuple[Batch, Batch | None]":
        """The first so many episodes of a single run's whole ones, and any that are left."""
        if count >= len(self):
            return self, None
        at = self.ends[count - 1]
        head = self._part(slice(count), slice(at))
        return head, self._part(slice(count, None), slice(at, None))

    def _part(self, episodes: slice, steps: slice) -> "Batch":
        columns = self.states[steps], self.actions[steps], self.rewards[steps]
        lengths, opening = self.lengths[episodes], self.opening[episodes]
        counts = np.array([len(lengths)])
        return Batch(None, *columns, lengths, opening, counts=counts, repeats=self.repeats)

    def firsts(self, keys: Ints, width: int) -> Ints:
        """The steps at which a key, from 0 to width − 1, comes first in its episode, in order."""
        codes = self.episode * width + keys
        if len(self) * width > MAX_SCRATCH:
            return np.sort(np.unique(codes, return_index=True)[1])
        steps, first = np.arange(len(codes)), np.empty(len(self) * width, dtype=np.intp)
        first[codes] = len(codes)
        np.minimum.at(first, codes, steps)
        return np.flatnonzero(first.take(codes) == steps)

    def earned(self, discount: float) -> Floats:
        """The sum of each run's returns, G_0."""
        rewards, totals = self.rewards, np.zeros(len(self.counts))
        if discount < 1:
            rewards = rewards * (discount ** np.arange(self.lengths.max(initial=0))).take(self.t)
        for amounts, sizes in (rewards, self.run_steps), (self.opening, self.counts):
            some = sizes.nonzero()[0]
            totals[some] += np.add.reduceat(amounts, (sizes.cumsum() - sizes).take(some))
        return totals


@dataclass
class Source:
    """Where a call's episodes come from: the task, how they start, and when they are cut."""

    task: Task
    max_steps: int
    keep_cut: bool = False
    exploring_starts: bool = False
    start: int | None = None
    action: int | None = None

    def __post_init__(self) -> None:
        check_task(self.task)
        self.max_steps = _checks.count("max_steps", self.max_steps, STEP_LIMIT)
        self.exploring_starts = _checks.flag("exploring_starts", self.exploring_starts)
        # A user's own `play` leaves cut episodes out, and does not say where they stood.
        self.drops = self.keep_cut and not plays_runs(self.task)
        self.pairs = self.task.allowed.nonzero()
        if self.start is not None:
            names = "start", "action"
            self.start, self.action = checked_start(self.task, self.start, self.action, names)
            if self.exploring_starts:
                raise ValueError(f"start must be None with exploring starts, not {self.start}")
        elif self.action is not None:
            raise ValueError(f"action={self.action!r} needs a start: the state to take it in")

    def play(self, policies: Floats, counts: Ints, rng: np.random.Generator) -> Batch:
        """counts[i] episodes for run i. `policies` is one for each run, or one for all."""
        total, shared = int(counts.sum()), policies.ndim == 2
        stack, asked = (policies[None], np.array([total])) if shared else (policies, counts)
        first = self._starts(total, rng)
        played, got = play_runs(self.task, stack, asked, rng, self.max_steps, first, self.keep_cut)
        columns = played.states, played.actions, played.rewards, played.lengths, played.opening
        got = got if len(got) == len(counts) else counts
        return Batch(
            None, *columns, played.unfinished, played.cut, counts=got, repeats=self.task.repeats
        )

    def batches(self, policy: Floats, episodes: int, rng: np.random.Generator) -> Iterator[Batch]:
        """One run of a fixed policy. With the same seed, every caller sees the same episodes."""
        played = steps = 0
        while played < episodes:
            batch = self.play(policy, np.array([min(room(played, steps), episodes - played)]), rng)
            played, steps = played + len(batch), steps + len(batch.states)
            yield batch

    def _starts(self, count: int, rng: np.random.Generator) -> Starts | None:
        if self.exploring_starts:
            states, actions = self.pairs
            drawn = (rng.random(count) * len(states)).astype(np.intp)
            return states.take(drawn), actions.take(drawn)
        if self.start is None:
            return None
        chosen = None if self.action is None else np.full(count, self.action)
        return np.full(count, self.start), chosen


def room(played: Any, steps: Any) -> Any:
    """How many episodes fit in a batch, to judge by those played. It starts small, while their
    lengths are unknown."""
    return np.minimum(BATCH_STEPS * played // (steps + BATCH_STEPS // 7) + 1, BATCH_EPISODES)


@reusable
def sample(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    start: int | None = None,
    action: int | None = None,
    exploring_starts: bool = False,
    seed: int | None = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Episodes:
    """Episodes to look at: the very ones that `predict` and `gradient` learn from with this seed.

    `start` is a state's index, in place of the task's own start, and `action` that of the first
    action there. With `exploring_starts`, each episode starts from a random state and action.
    """
    followed, rng = checked_policy(task, policy), generator(seed)
    source = Source(task, max_steps, False, exploring_starts, start, action)
    total = _checks.count("episodes", episodes, MAX_KEPT_STEPS)
    batches, played, steps = [], 0, 0
    with _progress.progress(total, "episode") as report:
        for batch in source.batches(followed, total, rng):
            batches.append(batch)
            played, steps = played + len(batch), steps + len(batch.states)
            if played >= 50:
                expected = total * steps // played
                _checks.at_most("episodes × their mean length", expected, MAX_KEPT_STEPS)
            report(played)
    return replace(Episodes.joined(batches), task=task)
