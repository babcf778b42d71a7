"""The public calls. All but `sample` are short ways to call the runner."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Ints, generator
from rlcore.montecarlo.control import ExploringStarts, OnPolicy
from rlcore.montecarlo.error_bars import ErrorBars
from rlcore.montecarlo.features import Differentiable
from rlcore.montecarlo.interface import Learner
from rlcore.montecarlo.prediction import (
    EveryVisit,
    FirstVisit,
    Gradient,
    OrdinaryImportance,
    WeightedImportance,
)
from rlcore.montecarlo.results import Runs
from rlcore.montecarlo.runner import run
from rlcore.montecarlo.sampler import MAX_RUNS, Options, Sampler
from rlcore.tasks import Episodes, Task
from rlcore.tasks.task import check_task, checked_policy

SHARED_OPTIONS = "discount", "seed", "start", "action", "batch", "max_steps"
REPEAT_CHECKPOINTS = 30
MAX_KEPT = 50_000_000  # steps of `sample`, or estimates of `repeat`


@reusable
def learn(
    task: Task,
    learner: Learner,
    *,
    episodes: int,
    runs: int = 1,
    discount: float = 1.0,
    seed: int | None = 0,
    start: int | None = None,
    action: int | None = None,
    batch: int | None = None,
    max_steps: int | None = None,
) -> Runs:
    """Let a learner play `episodes` episodes, in each of `runs` independent runs.

    `start` is a state's index, in place of the task's own start, and `action` that of the first
    action there. `batch` is how much our learners take in at one update: episodes for control, and
    at most so many steps for `Gradient`. 1 is the textbook's algorithm; the default learns as well,
    in far less time. A `SimpleLearner` always gets one episode at a time.

    Prediction and `OffPolicy` refuse an episode that has not ended after `max_steps` (100,000).
    Other control cuts it there, learns from what it earned so far, and counts it in `.unfinished`.
    By default that limit starts at about 1000, and doubles while episodes go on being cut; at
    100,000 they are refused.
    """
    options = Options(episodes, runs, discount, seed, start, action, batch, max_steps)
    return run(task, learner, options)


@reusable
def predict(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    visit: str = "first",
    alpha: float | None = None,
    exploring_starts: bool = False,
    **options: Any,
) -> Runs:
    """Estimate v_π and q_π, with error bars, by one run of `FirstVisit` or `EveryVisit`.

    `alpha` is a constant step size; None gives sample averages. With `exploring_starts`, each
    episode starts from a random state and action. `discount`, `seed`, `start` and `max_steps` are
    as in `learn`.
    """
    learner = _predictor(policy, visit, alpha)
    learner.exploring_starts = exploring_starts
    return _with_error_bars(task, learner, _options(episodes, options), visit, alpha)


@reusable
def off_policy(
    task: Task,
    target: ArrayLike,
    behaviour: ArrayLike,
    *,
    episodes: int,
    weighted: bool = True,
    visit: str = "first",
    **options: Any,
) -> Runs:
    """Estimate the target's values from the behaviour's episodes, with error bars, by one run of
    `WeightedImportance` or `OrdinaryImportance`. Where the ratios have an infinite variance, no
    error bar is reliable. `discount`, `seed`, `start` and `max_steps` are as in `learn`."""
    learner = _importance(weighted)(target, behaviour, visit)
    return _with_error_bars(task, learner, _options(episodes, options), visit, None)


@reusable
def repeat(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    repetitions: int,
    visit: str = "first",
    alpha: float | None = None,
    behaviour: ArrayLike | None = None,
    weighted: bool = True,
    states: Iterable[int] | None = None,
    **options: Any,
) -> Runs:
    """Many independent predictions, recorded as they grow: v[checkpoint, repetition, i] is the
    estimate for `states[i]`. By default all states are recorded. The other options are those of
    `predict`, or with `behaviour`, those of `off_policy`."""
    learner, importance = _predictor(policy, visit, alpha), _importance(weighted)
    if behaviour is not None:
        if alpha is not None:
            raise ValueError(f"alpha must be None with a behaviour policy, not {alpha}")
        learner = importance(policy, behaviour, visit)
    runs, only = _checks.count("repetitions", repetitions, MAX_RUNS), _states(task, states)
    _checks.at_most("repetitions × states", runs * len(only), MAX_KEPT // REPEAT_CHECKPOINTS)
    checked = _options(episodes, options, runs)
    marks = np.geomspace(1, checked.episodes, REPEAT_CHECKPOINTS).round().astype(np.intp)
    result = run(task, learner, checked, np.unique([0, *marks]), only=only)
    target = checked_policy(task, policy)
    return replace(result, v=result.history.v[1:], episodes=result.checkpoints, target=target)


@reusable
def gradient(
    task: Task,
    policy: ArrayLike,
    features: ArrayLike | Differentiable,
    *,
    alpha: float,
    episodes: int,
    **options: Any,
) -> Runs:
    """Fit v̂ ≈ v_π by one run of `Gradient`. `features` is an array (states, d) for a linear fit,
    or a `Differentiable`. `discount`, `seed`, `batch` and `max_steps` are as in `learn`."""
    learner = Gradient(policy, features, alpha)
    return run(task, learner, _options(episodes, options)).without_run_axis()


@reusable
def exploring_starts(
    task: Task,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    alpha: float | None = None,
    **options: Any,
) -> Runs:
    """One run of `ExploringStarts`. `discount`, `seed`, `batch` and `max_steps` are as in
    `learn`."""
    learner = ExploringStarts(policy, alpha)
    return run(task, learner, _options(episodes, options)).without_run_axis()


@reusable
def on_policy(
    task: Task,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    epsilon: float = 0.1,
    final_epsilon: float | None = None,
    alpha: float | None = None,
    **options: Any,
) -> Runs:
    """One run of `OnPolicy`. `discount`, `seed`, `batch` and `max_steps` are as in `learn`."""
    learner = OnPolicy(epsilon, final_epsilon, alpha, policy)
    return run(task, learner, _options(episodes, options)).without_run_axis()


@reusable
def sample(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    start: int | None = None,
    action: int | None = None,
    exploring_starts: bool = False,
    seed: int | None = 0,
    max_steps: int | None = None,
) -> Episodes:
    """Episodes to look at: the very ones that `predict` and `gradient` learn from with this seed.

    `start` is a state's index, in place of the task's own start, and `action` that of the first
    action there. With `exploring_starts`, each episode starts from a random state and action.
    """
    followed, total = checked_policy(task, policy), _checks.count("episodes", episodes, MAX_KEPT)
    options = Options(total, start=start, action=action, max_steps=max_steps)
    sampler, parts = Sampler(task, options, generator(seed), exploring_starts), []
    with _progress.progress(total, "episode") as report:
        for batch in sampler.batches(followed, total):
            parts.append((batch.states, batch.actions, batch.rewards, batch.lengths, batch.opening))
            sampler.count(len(batch), len(batch.states), [])
            if sampler.played >= 50:
                expected = total * sampler.steps // sampler.played
                _checks.at_most("episodes × their mean length", expected, MAX_KEPT)
            report(sampler.played)
    return Episodes(task, *map(np.concatenate, zip(*parts, strict=True)))


def _options(episodes: int, options: dict[str, Any], runs: int = 1) -> Options:
    for name in options:
        _checks.one_of("any further argument", name, SHARED_OPTIONS)
    return Options(episodes, runs, **options)


def _predictor(policy: ArrayLike, visit: str, alpha: float | None) -> Learner:
    first = _checks.one_of("visit", visit, ("first", "every")) == "first"
    return FirstVisit(policy, alpha) if first else EveryVisit(policy, alpha)


def _importance(weighted: bool) -> type[WeightedImportance | OrdinaryImportance]:
    return WeightedImportance if _checks.flag("weighted", weighted) else OrdinaryImportance


def _with_error_bars(
    task: Task, learner: Learner, options: Options, visit: str, alpha: float | None
) -> Runs:
    check_task(task)
    bars = ErrorBars(task, visit, alpha)
    result = run(task, learner, options, np.array([0, options.episodes]), error_bars=bars)
    return bars.added_to(result.without_run_axis())


def _states(task: Task, states: Iterable[int] | None) -> Ints:
    check_task(task)
    if states is None:
        return np.arange(task.n_states)
    _checks.instance("states", states, Iterable, "a list of indices, from task.state(…)")
    indices = [_checks.count("each of states", state, task.n_states - 1, 0) for state in states]
    if not indices or len(set(indices)) < len(indices):
        raise ValueError(f"states must list some states, once each, not {_checks.brief(indices)}")
    return np.array(indices)
