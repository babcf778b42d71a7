"""A player holds all runs of one learner, feeds them episodes, and keeps the score."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from rlcore import _checks
from rlcore.batch import Ints
from rlcore.montecarlo.batches import BATCH_STEPS, Batch, Source, room
from rlcore.montecarlo.interface import BatchLearner, Knowledge, Learner, Plan
from rlcore.tasks import Task
from rlcore.tasks.task import DEFAULT_MAX_STEPS

CONTROL_MAX_STEPS = 1000  # Control meets endless policies on its way, and must not linger.
SHARE = 0.03  # Control's default batch, as a share of the episodes so far.
MAX_CONTROL_BATCH, MAX_PREDICTION_BATCH = 100_000, 1_000_000


class Player(ABC):
    def __init__(self, task: Task, learner: Learner, plan: Plan, predicts: bool) -> None:
        self.plan, self.predicts = plan, predicts
        usual = DEFAULT_MAX_STEPS if predicts else CONTROL_MAX_STEPS
        max_steps = usual if plan.max_steps is None else plan.max_steps
        self.source = Source(
            task, max_steps, not predicts, learner.exploring_starts, plan.start, plan.action
        )
        self.uses_cut = learner.learns_from_cut and not self.source.drops
        self.scored = np.zeros(plan.runs, dtype=np.intp)  # the episodes whose return is known
        self.earned = np.zeros(plan.runs)  # the sum of those returns
        self.unfinished = 0

    @abstractmethod
    def play_until(self, goal: int, report: Callable[[int], None]) -> None:
        """Bring each run to `goal` episodes. `report` is told how many all have played."""

    @abstractmethod
    def knowledge(self) -> Knowledge: ...

    def cut_short(self) -> str:
        """The warning for unfinished episodes."""
        advice = (
            "count with what they had earned so far. A few are usual while a policy goes in "
            "circles. If the task needs longer episodes, raise the limit. If the learned policy is "
            "poor, use a discount below 1 or a constant alpha, so that these returns weigh less"
            if self.uses_cut
            else "were dropped, since the learner or the task's `play` cannot use them. If there "
            "are many, the estimates are biased: raise the limit, or explore more"
        )
        return (
            f"{self.unfinished:,} of {self.plan.total:,} episodes were cut short, at "
            f"max_steps={self.source.max_steps:,} or the environment's time limit, and {advice}"
        )


class BatchPlayer(Player):
    """Plays a `BatchLearner`, which it changes. The size of a run's batch depends on that run
    alone, so runs are independent, and may stand at different episodes on their way to a goal."""

    def __init__(self, task: Task, learner: BatchLearner, plan: Plan) -> None:
        if plan.batch is not None:
            most = MAX_PREDICTION_BATCH if learner.predicts else MAX_CONTROL_BATCH
            plan.batch = _checks.count("batch", plan.batch, most)
        learner.start(plan)
        super().__init__(task, learner, plan, learner.predicts)
        self.learner = learner
        self.steps = np.zeros(plan.runs, dtype=np.intp)
        # One run of prediction learns from the very episodes that `sample` gives.
        self.sampled = self.source.batches(learner.policy, plan.episodes, plan.rng)
        self.left_over: Batch | None = None

    def play_until(self, goal: int, report: Callable[[int], None]) -> None:
        plan, learner, played = self.plan, self.learner, int(self.plan.done.sum())
        while played < goal * plan.runs:
            if self.predicts and plan.runs == 1:
                episodes = self.left_over or next(self.sampled)
                episodes, self.left_over = episodes.split(goal - played)
                counts = episodes.counts
            else:
                counts = self._batch_sizes(goal)
                episodes = self.source.play(learner.policy, counts, plan.rng)

            plan.done += counts
            self.steps += episodes.run_steps
            self.unfinished += episodes.cut_short
            if plan.scores:
                self.scored += episodes.counts
                self.earned += episodes.earned(plan.task.discount)
            learner.update(episodes)
            played = int(plan.done.sum())
            report(played)

    def knowledge(self) -> Knowledge:
        return self.learner.knowledge()

    def _batch_sizes(self, goal: int) -> Ints:
        """How many episodes each run plays next."""
        plan, done = self.plan, self.plan.done
        if self.predicts:
            sizes = room(done, self.steps)
        elif plan.batch:
            sizes = plan.batch
        else:
            # The policy stands still during a batch, which must therefore be a small part of what
            # the estimates remember.
            gentle = np.minimum(SHARE * done, 0.5 * self.learner.memory()).astype(np.intp)
            sizes = np.maximum(1, np.minimum(gentle, room(done, self.steps)))
        counts: Ints = np.minimum(sizes, goal - done)
        if plan.runs > 1:  # Runs that do not fit in memory wait for their turn.
            counts[counts.cumsum() - counts >= self._room_for_all()] = 0
        return counts

    def _room_for_all(self) -> float:
        """An update passes over the whole table, so a large one takes more episodes, to pay."""
        played, steps = int(self.plan.done.sum()), int(self.steps.sum())
        most = 1 + min(7 * played, 10 * BATCH_STEPS * played / (steps + 1))
        return float(min(most, max(1, 4 * self.plan.entries / BATCH_STEPS) * room(played, steps)))
