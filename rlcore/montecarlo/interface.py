"""What a learner is given, and what it must offer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints, generator
from rlcore.labels import Labelled
from rlcore.montecarlo.batches import MAX_EPISODES, Batch
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import Outline, check_task

MAX_RUNS = 100_000
MAX_ENTRIES = 4_000_000  # runs × states × actions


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
    learns_from_cut = True  # in control: whether it can use an episode that was cut short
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
        """Set up `self.policy` and an empty memory. `task` has `n_states`, `n_actions`, `states`,
        `actions`, `allowed`, `state(name)`, `uniform_policy()` and `discount` (γ), but no rules."""

    @abstractmethod
    def update(self, episode: Episode) -> None:
        """Learn from a list of (S_t, A_t, R_{t+1}), from t = 0 on. It is never empty. States and
        actions are indices."""


@dataclass(frozen=True)
class Knowledge:
    """What all runs know at one moment. Each array has a row for each run, or one for all."""

    policy: Floats
    target: Floats | None = None  # the policy whose values it estimates, if not the one followed
    v: Floats | None = None
    q: Floats | None = None
    greedy: Floats | None = None
    epsilon: float | None = None


class Plan:
    """What one call asks for, and how far it has got. A `BatchLearner` is shown it, so it holds
    none of the task's rules. The player checks what depends on the learner."""

    def __init__(
        self,
        task: Task,
        episodes: int,
        runs: int,
        discount: float,
        seed: int | None,
        max_steps: int | None,
        start: int | None = None,
        action: int | None = None,
        batch: int | None = None,
        *,
        scores: bool = False,  # whether to add up the returns that are earned
        errors: bool = False,  # whether each estimate is to have a standard error
        only: Ints | None = None,  # the states whose V is all that is wanted
    ) -> None:
        check_task(task)
        self.episodes = _checks.count("episodes", episodes, MAX_EPISODES)
        self.runs = _checks.count("runs", runs, MAX_RUNS)
        self.task = Briefing(task, _checks.number("discount", discount, 0, 1))
        self.total = self.episodes * self.runs
        self.entries = self.runs * (task.allowed.size if only is None else len(only))
        _checks.at_most("episodes × runs", self.total, MAX_EPISODES)
        _checks.at_most("runs × states × actions", self.entries, MAX_ENTRIES)
        self.rng = generator(seed)
        self.max_steps, self.start, self.action, self.batch = max_steps, start, action, batch
        self.scores, self.errors, self.only = scores, errors, only
        self.done = np.zeros(self.runs, dtype=np.intp)  # the episodes that each run has played


class BatchLearner(Learner):
    """A learner for all runs at once, which is given many episodes at a time."""

    predicts = True  # If so its policy never changes, and it needs whole episodes.

    @abstractmethod
    def start(self, plan: Plan) -> None:
        """Set up an empty memory, and `policy`: (runs, states, actions), or one for all runs."""

    @abstractmethod
    def update(self, episodes: Batch) -> None: ...

    @abstractmethod
    def knowledge(self) -> Knowledge: ...

    def memory(self) -> Floats | float:
        """For how many episodes each run remembers a return."""
        return np.inf


def check_learner(learner: object, name: str = "learner") -> None:
    allowed = "a learner such as mc.OnPolicy(), or one of your own subclass of mc.SimpleLearner"
    _checks.instance(name, learner, (BatchLearner, SimpleLearner), allowed)
