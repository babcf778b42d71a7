"""What every episodic task offers: names, policies, and episodes to sample."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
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
MAX_STEPS = 100_000  # the default for one episode
STEP_LIMIT = 10_000_000  # and the most that can be asked for
MAX_PAIRS = 2_000_000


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


class Task(ABC):
    """A finite episodic task. It never changes once it is made.

    A policy is an array (states, actions) of probabilities.
    """

    states: Sequence[Hashable]
    actions: Sequence[Hashable]
    allowed: NDArray[np.bool_]  # (states, actions): the actions that each state has
    repeats = True  # whether a state can come twice in one episode
    places: Any = None  # where its states lie on a map, if they do: see `plots.grid`

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    @abstractmethod
    def model(self) -> Model:
        """The rules. Only `rlcore.exact` may look at them."""

    @abstractmethod
    def play(
        self,
        policy: Floats,
        count: int,
        rng: np.random.Generator,
        max_steps: int,
        *,
        first: tuple[Ints, Ints | None] | None = None,
        drop: bool = False,
    ) -> Episodes:
        """Sample episodes. `first` gives their first states, and perhaps their first actions.
        One that is cut short raises `EndlessError`, or with `drop` is left out and counted."""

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

    def episode(
        self,
        policy: ArrayLike,
        rng: np.random.Generator | int | None = None,
        *,
        first: tuple[int, int] | None = None,
        max_steps: int = MAX_STEPS,
    ) -> Episode:
        """One episode, as a list of (S_t, A_t, R_{t+1}). `first` fixes (S_0, A_0)."""
        rng = rng if isinstance(rng, np.random.Generator) else generator(rng)
        max_steps, pair = _checks.count("max_steps", max_steps, STEP_LIMIT), None
        if first is not None:
            state = _checks.count("first[0]", first[0], self.n_states - 1, low=0)
            offered = np.flatnonzero(self.allowed[state]).tolist()
            pair = np.array([state]), np.array([_checks.one_of("first[1]", int(first[1]), offered)])
        return self.play(checked_policy(self, policy), 1, rng, max_steps, first=pair)[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__} with {self.n_states:,} states and {self.n_actions} actions"


def check_task(task: object) -> None:
    allowed = "a task such as Blackjack(), or from_gymnasium(environment)"
    _checks.instance("task", task, Task, allowed)


def checked_policy(task: Task, policy: ArrayLike, name: str = "policy") -> Floats:
    check_task(task)
    if np.ndim(array := _checks.numbers(name, policy)) != 2 or array.shape != task.allowed.shape:
        raise ValueError(
            f"{name} must have the shape (states, actions) = {task.allowed.shape}, "
            f"not {array.shape}"
        )
    totals = array.sum(axis=1)
    for rule, broken in [
        ("hold no negative probability", (array < 0).any(axis=1)),
        ("sum to 1", abs(totals - 1) > 1e-6),
        ("give 0 to an action that the state lacks", ((array > 0) & ~task.allowed).any(axis=1)),
    ]:
        if broken.any():
            row = int(broken.argmax())
            raise ValueError(
                f"each row of {name} must {rule}, but row {row}, for the state "
                f"{task.states[row]!r}, is {_checks.brief(array[row].tolist())}"
            )
    return np.asarray(array / totals[:, None])


def thresholds(policy: Floats) -> Floats:
    """The action is the number of these that a uniform draw reaches."""
    totals = policy.cumsum(axis=1)
    return np.asarray(totals[:, :-1] / totals[:, -1:])


def follow(
    step: Callable[[int, int], tuple[int, float]],
    limits: Floats,
    rng: np.random.Generator,
    state: int,
    action: int | None,
    max_steps: int,
) -> tuple[Episode, int]:
    """Play on in plain Python, which beats NumPy when few episodes are left. Returns the steps,
    and the state after them: END, unless the episode was cut short."""
    steps: Episode = []
    while state >= 0 and len(steps) < max_steps:
        if steps or action is None:
            action = bisect_right(limits[state].tolist(), rng.random())
        after, reward = step(state, action)
        steps.append((state, action, reward))
        state = after
    return steps, state


def endless(task: Task, state: int, max_steps: int) -> EndlessError:
    return EndlessError(
        f"an episode had not ended after max_steps={max_steps:,} steps, and was in the state "
        f"{task.states[state]!r}. Monte Carlo needs whole episodes: use a policy that ends them, "
        "or raise max_steps"
    )
