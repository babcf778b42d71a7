"""One run on one problem: an agent's, step by step, or a person's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks
from rlcore._reuse import reusable
from rlcore.bandits.interface import (
    MAX_MEMORY,
    Agent,
    AnyAgent,
    Context,
    Problem,
    SimpleAgent,
    check_agent,
    check_problem,
)
from rlcore.bandits.problems import GaussianBandit
from rlcore.bandits.results import Result
from rlcore.bandits.simulation import check_sizes, play, set_up, simulate
from rlcore.batch import Floats, Ints

MAX_TRACED_STEPS = 1_000_000
MAX_PULLS = 10_000_000  # in one sample, over all arms


@dataclass(frozen=True, eq=False)
class Trace:
    """One run. Every array has a row for each step."""

    label: str  # the agent's, before it played
    family: str
    actions: Ints
    rewards: Floats
    q_star: Floats
    contexts: Context | None
    memory: dict[str, NDArray[Any]]  # the agent's arrays as it chose, before that step's reward
    agent: Agent  # the copy that played, after the last step
    problem: Problem  # the copy that was played


class _StepRecorder:
    def __init__(self, problem: Problem, agent: Agent, steps: int) -> None:
        self.problem, self.agent, self.steps, self.t = problem, agent, steps, 0
        self.events: dict[str, NDArray[Any]] = {}
        self.memory: dict[str, NDArray[Any]] = {}

    def record_choice(self, context: Context | None, A: Ints, expected: Floats) -> None:
        self._store(self.events, "actions", A[0], A.dtype)
        self._store(self.events, "q_star", self.problem.q_star[:, 0])
        if context is not None:
            self._store(self.events, "contexts", context[0], context.dtype)
        for name, array in self.agent.memory().items():
            if array.dtype.kind in "biuf" and array.shape[-1:] == (1,):
                self._store(self.memory, name, array[..., 0])

    def record_reward(self, R: Floats) -> None:
        self._store(self.events, "rewards", R[0])
        self.t += 1

    def _store(self, arrays: dict[str, Any], name: str, value: Any, dtype: Any = float) -> None:
        if name not in arrays:
            _checks.at_most(f"steps × the size of {name}", self.steps * value.size, MAX_MEMORY)
            arrays[name] = np.empty((self.steps, *value.shape), dtype)
            if dtype is float:  # The agent may have an array at some of the steps only.
                arrays[name].fill(np.nan)
        arrays[name][self.t] = value


@reusable
def trace(problem: Problem, agent: AnyAgent, *, steps: int = 1000, seed: int | None = 0) -> Trace:
    """Every step of the run that `simulate(..., runs=1)` plays."""
    check_agent(agent)
    steps, _ = check_sizes(problem, [agent], _checks.count("steps", steps, MAX_TRACED_STEPS), 1)
    problem, player = set_up(problem, agent, 1, seed)
    recorder = _StepRecorder(problem, player, steps)
    play(problem, player, steps, 1, recorder)
    # A list that grows has k entries at one step only. It is not a table of the arms.
    memory = {name: array for name, array in recorder.memory.items() if name in player.memory()}
    return Trace(
        label=agent.label,
        family=agent.family,
        actions=recorder.events["actions"],
        rewards=recorder.events["rewards"],
        q_star=recorder.events["q_star"],
        contexts=recorder.events.get("contexts"),
        memory=memory,
        agent=player,
        problem=problem,
    )


class _GivenPulls(SimpleAgent):
    """Pulls the arms that it is told to."""

    def __init__(self, pulls: list[int]) -> None:
        self.pulls = pulls

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.t = 0

    def choose(self) -> int:
        return self.pulls[self.t]

    def update(self, action: int, reward: float) -> None:
        self.t += 1


@dataclass(frozen=True, eq=False)
class ArmSamples:
    q_star: Floats  # (k,)
    rewards: Floats  # (k, pulls)
    problem: Problem


def sample_arms(problem: Problem, *, pulls: int = 2000, seed: int | None = 0) -> ArmSamples:
    """Draw one problem, the one that `trace` meets with this seed, and pull each of its arms."""
    check_problem(problem)
    if problem.clues or problem.features:
        raise ValueError(
            "problem must be one with no context, such as GaussianBandit(), "
            f"not a {type(problem).__name__}"
        )
    pulls = _checks.count("pulls", pulls, MAX_PULLS // problem.k)
    drawn = trace(problem, _GivenPulls([0]), steps=1, seed=seed)
    q_star, pull = drawn.q_star[0], drawn.problem.pull
    rewards = [pull(np.full(pulls, arm), np.full(pulls, q)) for arm, q in enumerate(q_star)]
    return ArmSamples(q_star, np.array(rewards, dtype=float), problem)


@dataclass(frozen=True, eq=False)
class Game:
    """A person's pulls, and what the rivals earn with as many pulls of the same arms."""

    actions: Ints
    rewards: Floats
    q_star: Floats  # (k,)
    rivals: list[Result]  # empty before the first pull
    problem: GaussianBandit


def play_by_hand(
    problem: GaussianBandit,
    pulls: Sequence[int],
    *,
    rivals: Sequence[AnyAgent] = (),
    seed: int | None = 0,
) -> Game:
    """Draw one problem and pull these arms, in order. Each rival gets 2000 tries at it."""
    _checks.instance("problem", problem, GaussianBandit, "a GaussianBandit")
    _checks.instance("pulls", pulls, (list, tuple, range, np.ndarray), "a list of arms")
    arms = [_checks.count("each arm in pulls", arm, problem.k - 1, low=0) for arm in pulls]
    _checks.instance("rivals", rivals, (list, tuple), "a list of agents")
    for index, rival in enumerate(rivals):
        check_agent(rival, f"rivals[{index}]")
    n = len(arms)
    played = trace(problem, _GivenPulls(arms or [0]), steps=max(n, 1), seed=seed)
    same_arms = GaussianBandit(values=played.q_star[0], noise=problem.noise)
    results = [simulate(same_arms, rival, steps=n, seed=seed) for rival in rivals if n]
    return Game(played.actions[:n], played.rewards[:n], played.q_star[0], results, problem)
