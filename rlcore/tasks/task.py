"""What every episodic task offers: names, policies, and episodes to sample."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlcore import _checks
from rlcore.batch import Floats, Ints, generator
from rlcore.tasks.episodes import Episode, Episodes

END = -1  # the next state, when the episode is over
CUT = -2  # the next state, when a time limit has stopped it
DEFAULT_MAX_STEPS = 100_000  # of one episode
STEP_LIMIT = 10_000_000  # and the most that can be asked for
MAX_PAIRS = 2_000_000

Starts = tuple[Ints, Ints | None]  # each episode's first state, and perhaps its first action


class EndlessError(ValueError):
    """A policy does not end its episodes."""


@dataclass(frozen=True, eq=False)
class Model:
    """The rules, with a row for each outcome, sorted by `pair` = state × n_actions + action.

    One more pair, the last, is the start: its outcomes are the first states.
    """

    pair: Ints
    probability: Floats
    next: Ints
    reward: Floats


class Outline:
    """A task without its rules: all that a learner may know beforehand."""

    states: Sequence[Hashable]
    actions: Sequence[Hashable]
    allowed: NDArray[np.bool_]  # (states, actions): the actions that each state has

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self.states)}

    def state(self, name: Any) -> int:
        """A state's index into v, q and policies."""
        if not isinstance(name, Hashable) or name not in self._index:
            raise ValueError(
                f"the state must be one of {_checks.brief(list(self.states))}, "
                f"not {_checks.brief(name)}"
            )
        return self._index[name]

    def uniform_policy(self) -> Floats:
        return np.asarray(self.allowed / self.allowed.sum(axis=1, keepdims=True))


class Task(Outline, ABC):
    """A finite episodic task. It never changes once it is made.

    A policy is an array (states, actions) of probabilities.
    """

    repeats = True  # whether a state can come twice in one episode
    places: Any = None  # where its states lie on a map, if they do: see `plots.grid`

    @property
    @abstractmethod
    def model(self) -> Model:
        """The rules. Only `rlcore.exact` may look at them."""

    @abstractmethod
    def play_runs(
        self,
        policies: Floats,
        counts: Ints,
        rng: np.random.Generator,
        max_steps: int,
        first: Starts | None,
        keep_cut: bool,
    ) -> Episodes:
        """Sample counts[0] episodes that follow policies[0], then counts[1] that follow
        policies[1], and so on. One that is cut short raises `EndlessError`, unless `keep_cut`."""

    def episode(
        self,
        policy: ArrayLike,
        rng: np.random.Generator | int | None = None,
        *,
        first: tuple[int, int | None] | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
    ) -> Episode:
        """One episode, as a list of (S_t, A_t, R_{t+1}). `first` fixes (S_0, A_0), or with
        (S_0, None) the state alone."""
        rng = rng if isinstance(rng, np.random.Generator) else generator(rng)
        max_steps = _checks.count("max_steps", max_steps, STEP_LIMIT)
        starts = None
        if first is not None:
            if not hasattr(first, "__len__") or len(first) != 2:
                raise TypeError(f"first must be a pair (state, action), not {_checks.brief(first)}")
            state, action = checked_start(self, *first, names=("first[0]", "first[1]"))
            starts = np.array([state]), None if action is None else np.array([action])
        policies = read_policy(self, policy)[None]
        return self.play_runs(policies, np.array([1]), rng, max_steps, starts, keep_cut=False)[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__} with {self.n_states:,} states and {self.n_actions} actions"


def check_task(task: object) -> None:
    allowed = "a task such as Blackjack(), or from_gymnasium(environment)"
    _checks.instance("task", task, Task, allowed)


def checked_start(
    task: Task, state: Any, action: Any, names: tuple[str, str]
) -> tuple[int, int | None]:
    state = _checks.count(f"{names[0]}, from task.state(…),", state, task.n_states - 1, low=0)
    if action is None:
        return state, None
    offered = {a: name for a, name in enumerate(task.actions) if task.allowed[state, a]}
    if not isinstance(action, Hashable) or action not in offered:
        raise ValueError(
            f"{names[1]} must be the number of one of the state's actions, "
            f"{_checks.brief(offered)}, not {_checks.brief(action)}"
        )
    return state, int(action)


def checked_policy(task: Task, policy: ArrayLike, name: str = "policy") -> Floats:
    check_task(task)
    return read_policy(task, policy, name)


def read_policy(task: Outline, policy: Any, name: str = "policy") -> Floats:
    """A fresh array of probabilities. A DataFrame is read by its labels."""
    array = _checks.numbers(name, policy)
    if array.shape != task.allowed.shape:
        raise ValueError(
            f"{name} must have the shape (states, actions) = {task.allowed.shape}, "
            f"not {array.shape}"
        )
    if hasattr(policy, "iloc"):  # a DataFrame, known without the slow import of pandas
        rows = _positions(policy.index, task.states, f"the rows of {name}", "states")
        columns = _positions(policy.columns, task.actions, f"the columns of {name}", "actions")
        array = array[np.ix_(rows, columns)]
    totals = array.dot(np.ones(task.n_actions))
    for rule, broken in [
        ("hold no negative probability", array < 0),
        ("sum to 1", abs(totals - 1) > 1e-6),
        ("give 0 to an action that the state lacks", (array > 0) & ~task.allowed),
    ]:
        if np.count_nonzero(broken):
            row = int(np.argwhere(broken)[0, 0])
            raise ValueError(
                f"each row of {name} must {rule}, but row {row}, for the state "
                f"{task.states[row]!r}, is {_checks.brief(array[row].tolist())}"
            )
    return np.asarray(array / totals[:, None])


def _positions(labels: Any, names: Sequence[Hashable], what: str, kind: str) -> list[int]:
    """Where each name is among a DataFrame's labels, which may also be the names' numbers."""
    import pandas as pd

    numbers = range(len(names))
    if isinstance(labels, pd.RangeIndex) and list(labels) == list(numbers):  # It has no labels.
        return list(numbers)
    for wanted, given in [
        (names, list(labels)),
        (list(map(_tidy, names)), list(map(_tidy, labels))),
        (numbers, list(labels)),
    ]:
        place = {label: index for index, label in enumerate(given)}
        if len(place) == len(names) and set(place) == set(wanted):
            return [place[name] for name in wanted]
    known = set(map(_tidy, names))
    unknown = [label for label in labels if _tidy(label) not in known] or list(labels)
    raise ValueError(
        f"{what} must be labelled with the task's {kind}, {_checks.brief(list(names))}, once "
        f"each, not with {_checks.brief(unknown)}. To go by position, pass its .to_numpy()"
    )


def _tidy(label: Any) -> str:
    return " ".join(str(label).split()).casefold()
