"""A lab in which rivals meet the same problems: bandit agents, or Monte Carlo learners."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rlcore import _checks, exact
from rlcore.bandits import Problem, SimpleAgent, simulate
from rlcore.bandits.interface import check_agent
from rlcore.bandits.simulation import MAX_RUNS, MAX_STEPS
from rlcore.labs.controls import Choice, Control, Presets, Slider, as_control
from rlcore.labs.engine import Lab
from rlcore.labs.notebook import lab
from rlcore.montecarlo import SimpleLearner, learn
from rlcore.montecarlo.interface import MAX_EPISODES, check_learner
from rlcore.plots import Picture, control, curves, error_rates
from rlcore.plots.bandits.curves import check_panels
from rlcore.plots.rivals import RaceColours, distinct
from rlcore.tasks import Task

STEPS, PANELS = 1000, ("reward", "optimal")
RUNS, SIMPLE_RUNS = 2000, 100
TASK_RUNS, EPISODES, SIMPLE_EPISODES = 10, 20_000, 2000
# What a race on a task can be told, and where each one's control opens unless the function says.
TASK_OPTIONS = {"episodes": SIMPLE_EPISODES, "discount": 1.0, "each_run": False}


def race(
    problem: Problem | Task | None = None,
    *,
    steps: int = STEPS,
    runs: int | None = None,
    seed: int = 0,
    show: str | Sequence[str] = PANELS,
    presets: Presets | None = None,
    **controls: Any,
) -> Callable[[Callable[..., Any]], Lab]:
    """A lab in which bandit agents meet the same problems, or learners the same task.

    The function returns a list of rivals, or a dict of them by name. To give the problem or task
    controls too, leave it out here, and return `problem, agents` or `task, learners`.

    Agents play `steps` steps in each of 2000 runs, or of 100 when a `SimpleAgent` takes part.
    `show` names the panels of `plots.curves`.

    Learners play 10 runs, and take three more keywords: `episodes` (20,000, or 2000 when a
    `SimpleLearner` takes part), `discount` (1) and `each_run` (False). Each may be a value or a
    control. Control is drawn by `plots.control`, and prediction by `plots.error_rates`.
    """
    if problem is not None:
        allowed = "a bandit problem such as GaussianBandit(), or a task such as Blackjack()"
        _checks.instance("problem", problem, (Problem, Task), allowed)
    steps, panels = _checks.count("steps", steps, MAX_STEPS), check_panels(show)
    runs = None if runs is None else _checks.count("runs", runs, MAX_RUNS)

    def decorate(entrants: Callable[..., Any]) -> Lab:
        name, own = entrants.__name__, inspect.signature(entrants).parameters
        if "seed" in own:
            raise TypeError(f"seed must be given to race, not be a parameter of {name}")
        # An option that the function does not take is for the race alone.
        options = {k: v for k, v in controls.items() if k in TASK_OPTIONS and k not in own}
        fixed = {k: v for k, v in options.items() if not isinstance(v, tuple | list | Control)}
        _checks.count("episodes", fixed.get("episodes", 1), MAX_EPISODES)
        _checks.number("discount", fixed.get("discount", 1), 0, 1)
        _checks.flag("each_run", fixed.get("each_run", False))
        defaults = {k: parameter.default for k, parameter in own.items()}
        colours = RaceColours()

        def check_fit(arena: Problem | Task | None) -> None:
            if isinstance(arena, Problem) and options:
                raise TypeError(
                    f"{next(iter(options))} must be a parameter of {name}, or be left out: it is "
                    "for a task, and a race of bandit agents takes steps and show"
                )
            if isinstance(arena, Task) and (steps, tuple(panels)) != (STEPS, PANELS):
                raise TypeError(
                    f"{'show' if steps == STEPS else 'steps'} must be left out: it is for bandits, "
                    "and a race on a task takes episodes, discount and each_run"
                )

        def experiment(seed: int, **settings: Any) -> Picture:
            returned = entrants(**{k: v for k, v in settings.items() if k in own})
            arena, rivals = _entries(problem, returned, name)
            check_fit(arena)
            kept = colours.of(list(rivals.values()))
            if isinstance(arena, Task):
                told = {k: v for k, v in (defaults | settings | fixed).items() if k in TASK_OPTIONS}
                return _of_learners(arena, rivals, kept, runs or TASK_RUNS, seed, **told)
            simple = any(isinstance(agent, SimpleAgent) for agent in rivals.values())
            count = runs or (SIMPLE_RUNS if simple else RUNS)
            results = {
                label: simulate(arena, agent, steps=steps, runs=count, seed=seed)
                for label, agent in rivals.items()
            }
            return curves(results, show=panels, colours=kept)

        check_fit(problem)
        added = {k: _opening(k, v) for k, v in options.items() if k not in fixed} | {"seed": seed}
        keyword = inspect.Parameter.KEYWORD_ONLY
        extra = [inspect.Parameter(k, keyword, default=v) for k, v in added.items()]
        experiment.__signature__ = inspect.Signature([*own.values(), *extra])  # type: ignore[attr-defined]
        experiment.__name__ = name
        shown = {k: v for k, v in controls.items() if k not in fixed}
        return lab(presets=presets, **shown)(experiment)

    return decorate


def _opening(name: str, given: Any) -> Any:
    """The option's usual value, or the nearest that its control can take."""
    usual, kind = TASK_OPTIONS[name], as_control(name, given)
    if isinstance(kind, Slider):
        return min(max(usual, kind.low), kind.high)
    return kind.options[0] if isinstance(kind, Choice) and usual not in kind.options else usual


def _entries(
    problem: Problem | Task | None, returned: Any, name: str
) -> tuple[Problem | Task, dict[str, Any]]:
    """The problem or task and the rivals by name, from what the reader's function returned."""
    rivals = returned
    match returned:
        case (Problem() | Task(), _):
            problem, rivals = returned
    if problem is None or not isinstance(rivals, list | tuple | Mapping) or not rivals:
        wanted = "a problem and a list of agents, or a task and a list of learners"
        if problem is not None:
            wanted = f"a list of {'learners' if isinstance(problem, Task) else 'agents'}"
        raise TypeError(f"{name} must return {wanted}, not {_checks.brief(returned)}")
    listed = list(rivals.values() if isinstance(rivals, Mapping) else rivals)
    for rival in listed:
        if isinstance(problem, Task):
            check_learner(rival, f"on a task, each rival that {name} returns")
        else:
            check_agent(rival, f"on a bandit problem, each agent that {name} returns")
    labels = rivals if isinstance(rivals, Mapping) else [rival.label for rival in listed]
    return problem, dict(zip(distinct(labels), listed, strict=True))


def _of_learners(
    task: Task,
    learners: dict[str, Any],
    colours: list[str],
    runs: int,
    seed: int,
    episodes: int | None = None,
    discount: float = 1.0,
    each_run: bool = False,
) -> Picture:
    if episodes is None:
        simple = any(isinstance(learner, SimpleLearner) for learner in learners.values())
        episodes = SIMPLE_EPISODES if simple else EPISODES
    results = {
        name: learn(task, learner, episodes=episodes, runs=runs, discount=discount, seed=seed)
        for name, learner in learners.items()
    }
    predictors = [result for result in results.values() if result.predicts]
    if not predictors:
        return control(task, results, each_run=each_run, colours=colours)
    first = predictors[0]
    for result in results.values():
        if not result.predicts:
            raise ValueError(
                f"the learners must all predict or all control, but {first.label} "
                f"predicts and {result.label} controls"
            )
        if not np.allclose(result.target, first.target[0]):
            raise ValueError(
                "learners that predict must all estimate the values of one policy, in every run, "
                f"but {result.label} departs from that of {first.label}"
            )
    truth = exact.evaluate(task, first.target[0], discount=discount)
    return error_rates(results, truth, each_run=each_run, colours=colours)
