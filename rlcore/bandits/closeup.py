"""One run, step by step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks, _jobs
from rlcore.bandits.interface import MAX_MEMORY, Agent, AnyAgent, Context, Problem
from rlcore.bandits.simulation import Simulation
from rlcore.batch import Floats, Ints

MAX_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Trace:
    """One run in close-up. Every array has a row for each step."""

    actions: Ints
    rewards: Floats
    q_star: Floats
    contexts: Context | None
    memory: dict[str, NDArray[Any]]  # the agent's arrays as it chose, before that step's reward
    agent: Agent  # the copy that played, after the last step
    problem: Problem  # the copy that was played


class _Tracing:
    unit = "step"

    def __init__(self, problem: Problem, agent: AnyAgent, steps: int, seed: int | None) -> None:
        self.done, self.total = 0, _checks.count("steps", steps, MAX_STEPS)
        self.simulation = Simulation(problem, agent, steps=steps, runs=1, seed=seed)
        self.seen: dict[str, NDArray[Any]] = {}
        self.memory: dict[str, NDArray[Any]] = {}

    def advance(self) -> None:
        simulation = self.simulation
        actions = simulation.choose()
        for name, array in simulation.agent.memory().items():
            if array.dtype != object:
                self._note(self.memory, name, array[..., 0])
        if simulation.context is not None:
            self._note(self.seen, "contexts", simulation.context[0])
        self._note(self.seen, "q_star", simulation.problem.q_star[:, 0])
        self._note(self.seen, "actions", actions[0])
        self._note(self.seen, "rewards", simulation.pull(actions)[0])
        self.done += 1

    def _note(self, book: dict[str, NDArray[Any]], name: str, value: Any) -> None:
        if name not in book:
            _checks.at_most(f"steps × the size of {name}", self.total * value.size, MAX_MEMORY)
            book[name] = np.zeros((self.total, *value.shape), value.dtype)
        book[name][self.done] = value

    def result(self) -> Trace:
        seen = {name: rows[: self.done] for name, rows in self.seen.items()}
        memory = {name: rows[: self.done] for name, rows in self.memory.items()}
        return Trace(
            seen["actions"],
            seen["rewards"],
            seen["q_star"],
            seen.get("contexts"),
            memory,
            self.simulation.agent,
            self.simulation.problem,
        )


def trace(problem: Problem, agent: AnyAgent, *, steps: int = 1000, seed: int | None = 0) -> Trace:
    """Every step of the run that `simulate(..., runs=1)` plays."""
    return _jobs.run(_Tracing, problem, agent, steps, seed)
