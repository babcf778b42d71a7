"""What the simulator asks of a problem and of an agent.

Both are descriptions. The simulator works on copies, so the objects that you pass never change.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks, _progress
from rlcore.batch import Floats, Ints
from rlcore.copying import ClassData, start_copies
from rlcore.labels import Labelled

Context = NDArray[Any]  # (runs,) whole numbers for a clue, or (runs, features)

MAX_MEMORY = 50_000_000  # numbers in any one table
MAX_WORK = 10**12  # numbers that a call works through: an hour or two
MAX_COPIES = 100_000
PYTHON_WORK = 200  # A call of a Python method takes as long as so many numbers in an array.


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
    arm_names: tuple[str, ...] = ()  # With none, the arms go by their numbers.
    q_star: Floats  # (k, runs): each arm's expected reward at this step
    best: Floats  # (runs,): max q*, which the simulator sets just before each pull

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
        self.q_star = q_star

    def arm_name(self, arm: int) -> str:
        return self.arm_names[arm] if self.arm_names else f"arm {arm}"


class Agent(Labelled, ABC):
    """An agent that plays all runs at once. It keeps what it learns in arrays whose last axis is
    the run; `rlcore.batch` has helpers for them."""

    @abstractmethod
    def start(self, setting: Setting) -> None:
        """Set up an empty memory."""

    def observe(self, context: Any, /) -> None:
        """See this step's context, just before `choose`. By default an agent ignores it."""

    @abstractmethod
    def choose(self) -> Ints:
        """One arm, from 0 to k − 1, for each run."""

    @abstractmethod
    def update(self, actions: Ints, rewards: Floats, /) -> None:
        """Learn from each run's reward."""

    def instruct(self, q_star: Floats) -> None:
        """Be told every arm's value. This is instructive feedback, which no bandit agent uses. It
        lets a supervised learner be compared with them."""

    def memory(self) -> dict[str, NDArray[Any]]:
        """The agent's arrays, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def work_per_step(self, k: int, clues: int, features: int) -> int:
        """About how many numbers one step of one run works through."""
        return k * max(1, features)


class SimpleAgent(Labelled, ABC):
    """An agent for a single run, in plain Python. Each run gets a copy of its own."""

    @abstractmethod
    def start(self, k: int, rng: np.random.Generator) -> None:
        """Set up an empty memory for k arms."""

    def observe(self, context: Any, /) -> None:
        """See this step's context, just before `choose`. By default an agent ignores it."""

    @abstractmethod
    def choose(self) -> int:
        """An arm from 0 to k − 1."""

    @abstractmethod
    def update(self, action: int, reward: float) -> None:
        """Learn from the reward."""

    def work_per_step(self, k: int, clues: int, features: int) -> int:
        return k * max(1, features) + PYTHON_WORK


AnyAgent = Agent | SimpleAgent


class CopyForEachRun(Agent):
    """Plays many runs with a `SimpleAgent`."""

    def __init__(self, agent: SimpleAgent) -> None:
        self.agent, self.label, self.family = agent, agent.label, agent.family

    def start(self, setting: Setting) -> None:
        _checks.at_most("runs, for a SimpleAgent,", setting.runs, MAX_COPIES)
        self.k = setting.k
        self.copies = start_copies(self.agent, setting.runs, setting.rng, setting.k, setting.rng)
        self.class_data = ClassData(self.agent)

    def _each(self) -> Iterator[SimpleAgent]:
        # One step of all the copies can take seconds, so a lab may cancel it in between.
        for first in range(0, len(self.copies), 16):
            _progress.pulse()
            yield from self.copies[first : first + 16]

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
                    f"{type(self.agent).__name__}.choose() must return one arm, an int from 0 "
                    f"to {self.k - 1}, not {_checks.brief(arm)}"
                )
        return np.array(arms, dtype=np.intp)

    def update(self, actions: Ints, rewards: Floats) -> None:
        for agent, A, R in zip(self._each(), actions.tolist(), rewards.tolist(), strict=True):
            agent.update(A, R)
        self.class_data.check_unchanged()

    def memory(self) -> dict[str, NDArray[Any]]:
        """The lists, dicts and arrays in which the copies keep a number for each arm."""
        tables = {}
        for name in vars(self.copies[0]):
            columns = [_by_arm(getattr(agent, name, None), self.k) for agent in self.copies]
            if all(column is not None for column in columns):
                tables[name] = np.array(columns, dtype=float).T
        return tables


def _by_arm(value: Any, k: int) -> list[Real] | None:
    """The value as a list of k numbers, or None if it is something else."""
    if isinstance(value, dict):
        value = [value[arm] for arm in range(k) if arm in value]
    if isinstance(value, np.ndarray) and value.shape == (k,):
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) == k:
        return list(value) if all(isinstance(entry, Real) for entry in value) else None
    return None


def started(agent: AnyAgent, setting: Setting) -> Agent:
    """A copy of the agent, ready to play all runs."""
    if isinstance(agent, Agent):
        return start_copies(agent, 1, setting.rng, setting)[0]
    player = CopyForEachRun(agent)
    player.start(setting)
    return player


def checked_choice(agent: Agent, k: int, runs: int) -> Ints:
    """The agent's choice, once we know that it is an arm for each run."""
    actions = agent.choose()
    whole = isinstance(actions, np.ndarray) and actions.dtype.kind in "iu"
    if whole and actions.shape == (runs,):
        arms = actions.astype(np.intp, copy=False)
        unsigned = arms.view(np.uintp)  # A negative arm is then larger than k.
        if unsigned[unsigned.argmax()] < k:
            return arms
    raise (ValueError if whole else TypeError)(
        f"{type(agent).__name__}.choose() must return an array of {runs} ints from 0 to "
        f"{k - 1}, one for each run, not {_checks.brief(actions)}. "
        "To play a single run in plain Python, subclass SimpleAgent."
    )


def check_problem(problem: object) -> None:
    _checks.instance("problem", problem, Problem, "a bandit problem such as GaussianBandit()")


def check_agent(agent: object, name: str = "agent") -> None:
    allowed = "an agent such as UCB(), or an instance of your own subclass of SimpleAgent or Agent"
    _checks.instance(name, agent, (Agent, SimpleAgent), allowed)


def check_work(
    what: str, turns: int, agents: list[AnyAgent], k: int, clues: int, features: int
) -> None:
    """Refuse at once to give each agent this many turns, if that would take many hours."""
    work = sum(agent.work_per_step(int(k), int(clues), int(features)) for agent in agents)
    _checks.at_most(f"{what} × the {work:,} numbers that one step works on", turns * work, MAX_WORK)
