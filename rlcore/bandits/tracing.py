"""One run, step by step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.bandits.interface import (
    MAX_MEMORY,
    Agent,
    AnyAgent,
    Context,
    Problem,
    check_agent,
    check_problem,
)
from rlcore.bandits.simulation import check_sizes, play, set_up
from rlcore.batch import Floats, Ints

MAX_TRACED_STEPS = 1_000_000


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


@reusable
def trace(problem: Problem, agent: AnyAgent, *, steps: int = 1000, seed: int | None = 0) -> Trace:
    """Every step of the run that `simulate(..., runs=1)` plays."""
    check_problem(problem)
    check_agent(agent)
    steps, _ = check_sizes(problem, [agent], _checks.count("steps", steps, MAX_TRACED_STEPS), 1)
    seen: dict[str, NDArray[Any]] = {}
    memory: dict[str, NDArray[Any]] = {}

    def note(book: dict[str, NDArray[Any]], name: str, t: int, value: Any) -> None:
        if name not in book:
            _checks.at_most(f"steps × the size of {name}", steps * value.size, MAX_MEMORY)
            book[name] = np.zeros((steps, *value.shape), value.dtype)
        book[name][t] = value

    with _progress.progress(steps, "step") as report:
        problem, agent = set_up(problem, agent, 1, seed)
        for t, (context, actions, _, rewards) in enumerate(play(problem, agent, steps, 1)):
            report(t)
            note(seen, "actions", t, actions[0])
            note(seen, "rewards", t, rewards[0])
            note(seen, "q_star", t, problem.q_star[:, 0])
            if context is not None:
                note(seen, "contexts", t, context[0])
            for name, array in agent.memory().items():
                if array.dtype != object:
                    note(memory, name, t, array[..., 0])
    contexts = seen.get("contexts")
    return Trace(seen["actions"], seen["rewards"], seen["q_star"], contexts, memory, agent, problem)
