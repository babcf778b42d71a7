"""What a learner is given, and what it must offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.labels import Labelled
from rlcore.montecarlo.averages import ActionValues, NoActionValues, StateValues
from rlcore.montecarlo.stream import Batch
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import Outline


class Briefing(Outline):
    """What a learner is told: the task's `n_states`, `n_actions`, `states`, `actions`, `allowed`,
    `state(name)` and `uniform_policy()`, and the `discount`. Nothing of its rules."""

    def __init__(self, task: Task, discount: float) -> None:
        self.states, self.actions, self.discount = task.states, task.actions, discount
        self.allowed = task.allowed.view()
        self.allowed.flags.writeable = False


class Learner(Labelled, ABC):
    """Anything that `learn` can play: one of ours, or a subclass of `SimpleLearner`."""

    exploring_starts = False  # whether each episode is to start from a random state and action
    policy: Floats  # the runner acts by this


class SimpleLearner(Learner):
    """A learner for a single run, in plain Python. Each run gets a copy of its own.

    It keeps `self.policy`, an array (states, actions), by which the runner acts, and whatever it
    estimates: `self.Q` (states, actions), `self.V` (states,) or both. One with V and no Q is taken
    to predict, and is given only whole episodes. To ask for exploring starts, write
    `exploring_starts = True` in the class.
    """

    @abstractmethod
    def start(self, task: Briefing, rng: np.random.Generator) -> None:
        """Set up `self.policy` and an empty memory. γ is `task.discount`."""

    @abstractmethod
    def update(self, episode: Episode) -> None:
        """Learn from a list of (S, A, R). It is never empty."""


@dataclass(frozen=True)
class Knowledge:
    """What all runs know at one moment. Each array has a row for each run, or one for all."""

    policy: Floats
    target: Floats | None = None  # the policy whose values it estimates, if not the one followed
    v: Floats | None = None
    q: Floats | None = None
    greedy: Floats | None = None
    epsilon: float | None = None


@dataclass(frozen=True)
class Setting:
    """What a `BatchLearner` is told. Its tables come from here, since it is the caller who knows
    whether to keep error bars, and for which states."""

    task: Briefing
    runs: int
    episodes: int
    done: Ints  # the episodes that each run has played so far; the runner keeps it up to date
    rng: np.random.Generator
    pulse: Callable[[], None]  # A long update calls it often, to let a cancel through.
    batch: int | None
    forced: bool  # whether the first action of an episode is given, and not the policy's
    errors: bool
    only: Ints | None  # the states whose V is all that is wanted

    def state_values(self, alpha: float | None = None) -> StateValues:
        n = self.task.n_states
        states = np.arange(n) if self.only is None else self.only
        return StateValues(self.runs, states, n, alpha, self.errors, self.forced)

    def action_values(self, alpha: float | None = None) -> ActionValues:
        if self.only is not None:
            return NoActionValues()
        return ActionValues(self.runs, self.task.allowed.shape, alpha, self.errors)


class BatchLearner(Learner):
    """A learner for all runs at once, which is given many episodes at a time."""

    predicts = True  # If so its policy never changes, and it needs whole episodes.

    @abstractmethod
    def start(self, setting: Setting) -> None:
        """Set up an empty memory, and `policy`: (runs, states, actions), or one for all runs."""

    @abstractmethod
    def update(self, episodes: Batch) -> None: ...

    @abstractmethod
    def knowledge(self) -> Knowledge: ...


def check_learner(learner: object, name: str = "learner") -> None:
    allowed = "a learner such as mc.OnPolicy(), or one of your own subclass of mc.SimpleLearner"
    _checks.instance(name, learner, (BatchLearner, SimpleLearner), allowed)
