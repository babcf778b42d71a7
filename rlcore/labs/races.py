"""A lab in which rivals meet the same problems."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rlcore import _checks
from rlcore.bandits import Problem, SimpleAgent, simulate
from rlcore.bandits.interface import check_agent, check_problem
from rlcore.bandits.simulation import MAX_RUNS, MAX_STEPS
from rlcore.labs.decorators import lab
from rlcore.labs.engine import Lab
from rlcore.labs.presets import Presets
from rlcore.plots import Picture, curves
from rlcore.plots.bandits.curves import check_panels

RUNS, SIMPLE_RUNS = 2000, 100


def race(
    problem: Problem | None = None,
    *,
    steps: int = 1000,
    runs: int | None = None,
    seed: int = 0,
    show: str | Sequence[str] = ("reward", "optimal"),
    presets: Presets | None = None,
    **controls: Any,
) -> Callable[[Callable[..., Any]], Lab]:
    """A lab in which bandit agents meet the same problems.

    The function returns a list of agents, or a dict of them by name. To give the problem controls
    too, leave `problem` out and return `problem, agents`. There are 2000 runs by default, or 100
    when a `SimpleAgent` takes part. `show` names the panels of `plots.curves`.
    """
    if problem is not None:
        check_problem(problem)
    steps, show = _checks.count("steps", steps, MAX_STEPS), check_panels(show)
    runs = None if runs is None else _checks.count("runs", runs, MAX_RUNS)

    def decorate(entrants: Callable[..., Any]) -> Lab:
        own = inspect.signature(entrants).parameters

        def experiment(seed: int, **settings: Any) -> Picture:
            arena, agents = _field(problem, entrants(**settings), entrants.__name__)
            listed = list(agents.values() if isinstance(agents, Mapping) else agents)
            size = runs or (
                SIMPLE_RUNS if any(isinstance(a, SimpleAgent) for a in listed) else RUNS
            )
            results = [simulate(arena, a, steps=steps, runs=size, seed=seed) for a in listed]
            named = (
                dict(zip(agents, results, strict=True)) if isinstance(agents, Mapping) else results
            )
            return curves(named, show=show, steps=steps)

        if "seed" in own:
            raise TypeError(
                f"seed must be given to race, not be a parameter of {entrants.__name__}"
            )
        extra = inspect.Parameter("seed", inspect.Parameter.KEYWORD_ONLY, default=seed)
        experiment.__signature__ = inspect.Signature([*own.values(), extra])  # type: ignore[attr-defined]
        experiment.__name__ = entrants.__name__
        return lab(presets=presets, **controls)(experiment)

    return decorate


def _field(problem: Problem | None, returned: Any, name: str) -> tuple[Problem, Any]:
    """The problem and the agents, from what the reader's function returned."""
    agents = returned
    if isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[0], Problem):
        problem, agents = returned
    if problem is None or not isinstance(agents, list | tuple | Mapping) or not agents:
        wanted = "a list of agents" if problem else "a problem and a list of agents"
        raise TypeError(f"{name} must return {wanted}, not {_checks.brief(returned)}")
    for agent in agents.values() if isinstance(agents, Mapping) else agents:
        check_agent(agent, f"each agent that {name} returns")
    return problem, agents
