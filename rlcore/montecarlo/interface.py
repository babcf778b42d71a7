"""What a learner is given, and what it must offer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.labels import Labelled
from rlcore.montecarlo.batches import Batch
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import Outline, read_policy

MAX_EPISODES = 1_000_000_000  # of all runs together


class TaskInfo(Outline):
    """What a learner is told: the task's `n_states`, `n_actions`, `states`, `actions`, `allowed`,
    `state(name)` and `uniform_policy()`, and the `discount`. Nothing of its rules."""

    def __init__(self, task: Task, discount: float) -> None:
        self.states, self.actions, self.discount = task.states, task.actions, discount
        self.allowed = task.allowed.view()
        self.allowed.flags.writeable = False


class Learner(Labelled, ABC):
    """Anything that `learn` can play: one of ours, or a subclass of `SimpleLearner`."""

    exploring_starts = False  # whether each episode is to start from a random state and action
    policy: Floats  # the episodes follow this


class SimpleLearner(Learner):
    """A learner for a single run, in plain Python. Each run gets a copy of its own.

    It keeps `self.policy`, an array (states, actions) that the episodes follow, and whatever it
    estimates: `self.Q` (states, actions), `self.V` (states,) or both. One with V and no Q is taken
    to predict, and is given only whole episodes. To ask for exploring starts, write
    `exploring_starts = True` in the class.
    """

    @abstractmethod
    def start(self, task: TaskInfo, rng: np.random.Generator) -> None:
        """Set up `self.policy` and an empty memory. `task` has `n_states`, `n_actions`, `states`,
        `actions`, `allowed`, `state(name)`, `uniform_policy()` and `discount` (γ), but no rules."""

    @abstractmethod
    def update(self, episode: Episode) -> None:
        """Learn from a list of (S_t, A_t, R_{t+1}), from t = 0 on. It is never empty. States and
        actions are indices."""


@dataclass(frozen=True)
class Setting:
    """What one of our learners is told. Its tables serve several runs at once: they have a row for
    each state of the first run, then a row for each state of the second, and so on."""

    task: TaskInfo
    runs: int
    episodes: int  # in each run
    batch: int | None
    rng: np.random.Generator

    def zeros_for_states(self) -> Floats:
        return np.zeros(self.runs * self.task.n_states)

    def zeros_for_pairs(self) -> Floats:
        return np.zeros((self.runs * self.task.n_states, self.task.n_actions))

    def uniform_policy(self) -> Floats:
        """π(a | s) = 1 / |A(s)| for each action that s has, and 0 for the others."""
        return np.tile(self.task.uniform_policy(), (self.runs, 1))

    def read_policy(self, policy: ArrayLike, name: str = "policy") -> Floats:
        return np.tile(read_policy(self.task, policy, name), (self.runs, 1))

    def check_coverage(self, target: Floats, behaviour: Floats) -> None:
        missing = np.argwhere((target > 0) & (behaviour == 0))
        if len(missing):
            state, action = missing[0]
            raise ValueError(
                "behaviour must cover the target, but never takes the target's action "
                f"{self.task.actions[action]!r} in the state {self.task.states[state]!r}"
            )


class BatchLearner(Learner):
    """One of our learners. It plays several runs at once, and learns from a batch of episodes.

    The runner reads those of these tables that it has. `N_s` and `N_sa` count the returns of each
    state and pair, and `C_s` and `C_sa` sum their weights; where that is 0, the value is unknown.
    """

    predicts = True  # If so, its policy never changes.
    needs_whole_episodes = True
    gamma: float
    V: Floats
    Q: Floats
    N_s: Floats
    N_sa: Floats
    C_s: Floats
    C_sa: Floats
    target: Floats  # the policy whose values it estimates, if that is not `policy`
    greedy: Floats

    @abstractmethod
    def start(self, setting: Setting) -> None: ...

    @abstractmethod
    def update(self, episodes: Batch) -> None: ...


def check_learner(learner: object, name: str = "learner") -> None:
    allowed = "a learner such as mc.OnPolicy(), or one of your own subclass of mc.SimpleLearner"
    _checks.instance(name, learner, (BatchLearner, SimpleLearner), allowed)
    if hasattr(learner, "choose"):
        raise TypeError(
            f"{name} must act by its self.policy, but {type(learner).__name__} has a method "
            "choose, which would never be called. Learners are updated after each whole episode, "
            "so a method that learns at each step, such as SARSA, cannot be a SimpleLearner"
        )


def check_alpha(alpha: float | None) -> float | None:
    return None if alpha is None else _checks.number("alpha", alpha, above=0, high=1)


def check_final_epsilon(final: float | None, epsilon: float) -> float | None:
    """None means that ε stays as it is."""
    if final is None or final == epsilon:
        return None
    return _checks.number("final_epsilon", final, above=0, high=epsilon)
