"""Where a call's episodes come from: how they start, how many fit in a batch, and when one is cut.

Control meets policies that go in circles, and it can learn that a circle is bad only from an
episode that is cut short. But the same cut misjudges an episode that is only long. Cuts of the
first kind soon stop, and those of the second go on. So the limit doubles while they go on.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.montecarlo.interface import MAX_EPISODES
from rlcore.tasks import Episodes, Task
from rlcore.tasks.task import DEFAULT_MAX_STEPS, STEP_LIMIT, Starts, checked_start

MAX_RUNS, MAX_BATCH = 100_000, 1_000_000
BATCH_EPISODES, BATCH_STEPS = 12_000, 200_000  # Memory does not grow beyond one batch.
CONTROL_STEPS = 1000  # the first limit of control, in a task with few states
NEGLIGIBLE = 0.001  # With γ^limit below this, the rest of an episode hardly counts.


@dataclass
class Options:
    """The arguments that the calls share. `learn` says what they mean."""

    episodes: int
    runs: int = 1
    discount: float = 1.0
    seed: int | None = 0
    start: int | None = None
    action: int | None = None
    batch: int | None = None
    max_steps: int | None = None

    def __post_init__(self) -> None:
        self.episodes = _checks.count("episodes", self.episodes, MAX_EPISODES)
        self.runs = _checks.count("runs", self.runs, MAX_RUNS)
        _checks.at_most("episodes × runs", self.episodes * self.runs, MAX_EPISODES)
        self.discount = _checks.number("discount", self.discount, 0, 1)
        if self.batch is not None:
            self.batch = _checks.count("batch", self.batch, MAX_BATCH)
        if self.max_steps is not None:
            self.max_steps = _checks.count("max_steps", self.max_steps, STEP_LIMIT)
        if self.start is None and self.action is not None:
            raise ValueError(f"action={self.action!r} needs a start: the state to take it in")


class Sampler:
    """Samples episodes for a group of runs, and counts those that the runs have used."""

    def __init__(
        self,
        task: Task,
        options: Options,
        rng: np.random.Generator,
        exploring_starts: bool,
        keep_cut: bool = False,
        runs: int = 1,
    ) -> None:
        self.task, self.rng, self.runs, self.discount = task, rng, runs, options.discount
        self.exploring_starts = _checks.flag("exploring_starts", exploring_starts)
        self.start, self.action, self.pairs = options.start, options.action, task.allowed.nonzero()
        if self.start is not None:
            names = "start", "action"
            self.start, self.action = checked_start(task, self.start, self.action, names)
            if exploring_starts:
                raise ValueError(f"start must be None with exploring starts, not {self.start}")
        self.forced = self.exploring_starts or self.action is not None

        self.keep_cut, self.limit_grows = keep_cut, keep_cut and options.max_steps is None
        self.max_steps = options.max_steps or DEFAULT_MAX_STEPS
        if self.limit_grows:  # An episode may pass through every state without going in circles.
            self.max_steps = min(max(CONTROL_STEPS, 4 * task.n_states), DEFAULT_MAX_STEPS // 2)
        self.played = self.steps = self.unfinished = self.cuts_at_this_limit = 0

    def play(self, policies: Floats, count: int) -> Episodes:
        """`count` episodes for each run. `policies` has rows for each run, or one set for all."""
        stack, total = policies.reshape(-1, *self.task.allowed.shape), self.runs * count
        counts, first = np.full(len(stack), total // len(stack)), self._starts(total)
        return self.task.play_runs(stack, counts, self.rng, self.max_steps, first, self.keep_cut)

    def batches(self, policies: Floats, episodes: int) -> Iterator[Episodes]:
        """All the episodes of a policy that never changes. The same seed gives the same ones."""
        played = steps = 0
        while played < episodes:
            batch = self.play(policies, min(room(played, steps), episodes - played))
            played, steps = played + len(batch), steps + len(batch.states)
            yield batch

    def count(self, episodes: int, steps: int, cut_lengths: list[int]) -> None:
        """Record that so many episodes were used, of which some were cut after these lengths."""
        self.played += episodes
        self.steps += steps
        self.unfinished += len(cut_lengths)
        # A shorter one was stopped by the environment's time limit, which is a rule of the task.
        self.cuts_at_this_limit += cut_lengths.count(self.max_steps)
        # While a run learns to leave its circles, it needs less than one cut for each state.
        lasting = self.cuts_at_this_limit >= self.runs * self.task.n_states
        if lasting and self.limit_grows and self.discount**self.max_steps > NEGLIGIBLE:
            self.max_steps, self.cuts_at_this_limit = min(2 * self.max_steps, DEFAULT_MAX_STEPS), 0
            self.keep_cut = self.max_steps < DEFAULT_MAX_STEPS

    def _starts(self, count: int) -> Starts | None:
        if self.exploring_starts:
            states, actions = self.pairs
            drawn = (self.rng.random(count) * len(states)).astype(np.intp)
            return states.take(drawn), actions.take(drawn)
        if self.start is None:
            return None
        actions_given = None if self.action is None else np.full(count, self.action)
        return np.full(count, self.start), actions_given


def room(played: int, steps: int) -> int:
    """How many episodes fit in a batch, to judge by those played so far. It starts at 1, while
    their lengths are unknown, and grows at most eightfold at a time."""
    return min(BATCH_STEPS * played // (steps + BATCH_STEPS // 7) + 1, BATCH_EPISODES)
