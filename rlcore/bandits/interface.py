"""What the simulator asks of a problem and of an agent.

Both are descriptions. The simulator works on copies, so the objects that you pass never change.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks, _progress
from rlcore.batch import Floats, Ints
from rlcore.labels import Labelled, parameters, settable, working_copy

Context = NDArray[Any]  # (runs,) whole numbers for a clue, or (runs, features)

MAX_MEMORY = 50_000_000  # numbers in any one table
MAX_WORK = 10**12  # numbers that a call works through: an hour or two


@dataclass(frozen=True)
class Setting:
    """All that an agent is told before its first step."""

    k: int
    runs: int
    rng: np.random.Generator
    clues: int = 0  # how many discrete contexts there are, if any
    features: int = 0  # the length of a context vector, if any


class Problem(ABC):
    """A bandit problem, played in many independent runs at once."""

    k: int
    clues = 0
    features = 0
    q_star: Floats  # (k, runs): each arm's expected reward at this step
    best: Floats  # (runs,): max q*

    @abstractmethod
    def start(self, runs: int, rng: np.random.Generator) -> None:
        """Draw each run's problem, and call `set_values`."""

    def next_step(self) -> Context | None:
        """Move on to the next step, and return its context if there is one."""
        return None

    @abstractmethod
    def pull(self, actions: Ints, expected: Floats) -> Floats:
        """The reward of each run's action, whose q* is `expected`."""

    def set_values(self, q_star: Floats) -> None:
        self.q_star, self.best = q_star, np.maximum.reduce(q_star)


class _Player(Labelled):
    def observe(self, context: Any) -> None:
        """See this step's context, just before `choose`. By default an agent is blind to it."""

    def step_work(self, k: int, clues: int, features: int) -> tuple[str, int]:
        """About how many numbers one step of one run works through: a formula, and its value."""
        return ("k × features", k * features) if features else ("k", k)


class Agent(_Player, ABC):
    """An agent that plays all runs at once. All that it learns is in arrays whose last axis is
    the run; `rlcore.batch` has helpers for them."""

    @abstractmethod
    def start(self, setting: Setting) -> None:
        """Set up an empty memory."""

    @abstractmethod
    def choose(self) -> Ints:
        """One arm, from 0 to k − 1, for each run."""

    @abstractmethod
    def update(self, actions: Ints, rewards: Floats) -> None:
        """Learn from each run's reward."""

    def instruct(self, q_star: Floats) -> None:
        """Be told every arm's value. That is instructive feedback, which no bandit agent uses; it
        is here so that a supervised learner can stand beside them."""

    def memory(self) -> dict[str, NDArray[Any]]:
        """The agent's arrays, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


class SimpleAgent(_Player, ABC):
    """An agent for a single run, in plain Python. Each run gets a copy of its own."""

    @abstractmethod
    def start(self, k: int, rng: np.random.Generator) -> None:
        """Set up an empty memory for k arms."""

    @abstractmethod
    def choose(self) -> int:
        """An arm from 0 to k − 1."""

    @abstractmethod
    def update(self, action: int, reward: float) -> None:
        """Learn from the reward."""

    def step_work(self, k: int, clues: int, features: int) -> tuple[str, int]:
        formula, work = super().step_work(k, clues, features)
        return f"({formula} + 200, for plain Python)", work + 200


AnyAgent = Agent | SimpleAgent


class _Copies(Agent):
    """Plays many runs with a `SimpleAgent`, one copy for each."""

    def __init__(self, original: SimpleAgent) -> None:
        self.original = original
        self._parameters_at_start = parameters(original)

    @settable
    def family(self) -> str:
        return str(self.original.family)

    @settable
    def label(self) -> str:
        return str(self.original.label)

    def start(self, setting: Setting) -> None:
        _checks.at_most("runs, for a SimpleAgent,", setting.runs, 100_000)
        self.k = setting.k
        self.copies = np.empty(setting.runs, dtype=object)
        self._per_arm: list[str] | None = None
        for run, _ in enumerate(self._each()):
            self.copies[run] = copy.deepcopy(self.original)
            self.copies[run].start(setting.k, setting.rng)

    def _each(self) -> Iterator[SimpleAgent]:
        # One step of all the copies can take seconds, so a cancel is let through between them.
        for first in range(0, len(self.copies), 16):
            _progress.pulse()
            yield from self.copies[first : first + 16].tolist()

    def observe(self, context: Context) -> None:
        contexts = context.tolist() if context.ndim == 1 else context
        for agent, own in zip(self._each(), contexts, strict=True):
            agent.observe(own)

    def choose(self) -> Ints:
        arms = [agent.choose() for agent in self._each()]
        for arm in arms:
            whole = type(arm) is int or isinstance(arm, np.integer)
            if not (whole and 0 <= arm < self.k):
                raise (ValueError if whole else TypeError)(
                    f"{type(self.original).__name__}.choose() must return one arm, an int from 0 "
                    f"to {self.k - 1}, not {_checks.brief(arm)}"
                )
        return np.array(arms, dtype=np.intp)

    def memory(self) -> dict[str, NDArray[Any]]:
        """The copies, and the lists, dicts and arrays in which they keep a number for each arm."""
        if self._per_arm is None:  # Fixed once, since a list that grows has length k in passing.
            own = vars(self.copies[0]).items()
            self._per_arm = [name for name, value in own if _by_arm(value, self.k) is not None]
        tables = {name: np.full((self.k, len(self.copies)), np.nan) for name in self._per_arm}
        for name, table in tables.items():
            for run, agent in enumerate(self.copies):
                table[:, run] = _by_arm(getattr(agent, name, None), self.k)  # None is NaN
        return {**tables, "copies": self.copies}

    def update(self, actions: Ints, rewards: Floats) -> None:
        for agent, arm, reward in zip(
            self._each(), actions.tolist(), rewards.tolist(), strict=True
        ):
            agent.update(arm, reward)


def _by_arm(value: Any, k: int) -> Floats | None:
    """The value as k numbers, if it is that."""
    if isinstance(value, dict):
        value = [value[arm] for arm in range(k) if arm in value]
    listed = isinstance(value, list | tuple) and all(isinstance(x, Real) for x in value[:k])
    numeric = isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim == 1
    return np.array(value, dtype=float) if (listed or numeric) and len(value) == k else None


def check_problem(problem: object) -> None:
    _checks.instance("problem", problem, Problem, "a bandit problem such as GaussianBandit()")


def check_agent(agent: object, name: str = "agent") -> None:
    allowed = "an agent such as UCB(), or an instance of your own subclass of SimpleAgent or Agent"
    _checks.instance(name, agent, (Agent, SimpleAgent), allowed)


def check_work(
    what: str, turns: int, agents: list[AnyAgent], k: int, clues: int, features: int
) -> None:
    """Refuse at once to give each agent this many turns, if that would take many hours."""
    works = [agent.step_work(int(k), int(clues), int(features)) for agent in agents]
    formula, _ = max(works, key=lambda work: work[1])
    name = f"{what} × {formula}" + ", summed over the agents," * (len(agents) > 1)
    _checks.at_most(name, turns * sum(work for _, work in works), MAX_WORK)


def started(agent: AnyAgent, setting: Setting) -> Agent:
    """A copy of the agent, ready to play all runs."""
    own = working_copy(agent)
    player = _Copies(own) if isinstance(own, SimpleAgent) else own
    player.start(setting)
    return player


def checked_choice(agent: Agent, k: int, runs: int) -> Ints:
    """The agent's choice, once we know that it is an arm for each run."""
    actions = agent.choose()
    whole = isinstance(actions, np.ndarray) and actions.dtype.kind in "iu"
    if whole and actions.shape == (runs,):
        arms = actions.astype(np.intp, copy=False)
        unsigned = arms.view(np.uintp)  # −1 is then huge
        if unsigned.item(unsigned.argmax()) < k:
            return arms
    raise (ValueError if whole else TypeError)(
        f"{type(agent).__name__}.choose() must return an array of {runs} ints from 0 to "
        f"{k - 1}, one for each run, not {_checks.brief(actions)}. "
        "To play a single run in plain Python, subclass SimpleAgent."
    )
