"""One call for each method. They play the same learners as `learn` does, in the same way, but give
what one run knows, with error bars of its own."""

import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Ints
from rlcore.estimates import Estimate
from rlcore.montecarlo.approximation import Gradient
from rlcore.montecarlo.control import Averager, ExploringStarts, OnPolicy
from rlcore.montecarlo.features import Differentiable
from rlcore.montecarlo.interface import MAX_RUNS, Knowledge, Plan
from rlcore.montecarlo.players import CONTROL_MAX_STEPS, BatchPlayer
from rlcore.montecarlo.prediction import (
    EveryVisit,
    FirstVisit,
    OrdinaryImportance,
    Predictor,
    WeightedImportance,
)
from rlcore.montecarlo.results import Fit, Learned, Prediction, Repetitions, Snapshot
from rlcore.montecarlo.runner import checkpoints
from rlcore.tasks import Task
from rlcore.tasks.task import DEFAULT_MAX_STEPS, check_task

REPEAT_CHECKPOINTS = 30
MAX_RECORD = 50_000_000


@reusable
def predict(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    visit: str = "first",
    alpha: float | None = None,
    discount: float = 1.0,
    start: int | None = None,
    exploring_starts: bool = False,
    seed: int | None = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Prediction:
    """Estimate v_π and q_π by first-visit or every-visit Monte Carlo.

    `alpha` is a constant step size, applied in episode order from V = 0; None gives sample
    averages. `start` is a state's index, in place of the task's own start. With `exploring_starts`,
    each episode starts from a random state and action.
    """
    learner = _on_policy_predictor(policy, visit, alpha)
    learner.exploring_starts = _checks.flag("exploring_starts", exploring_starts)
    plan = Plan(task, episodes, 1, discount, seed, max_steps, start, errors=True)
    return _predicted(task, learner, plan)


@reusable
def off_policy(
    task: Task,
    target: ArrayLike,
    behaviour: ArrayLike,
    *,
    episodes: int,
    weighted: bool = True,
    visit: str = "first",
    discount: float = 1.0,
    start: int | None = None,
    seed: int | None = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Prediction:
    """Estimate the target's values from the behaviour's episodes, by weighted or ordinary
    importance sampling. Where ratios vary wildly, the errors are themselves unreliable, and mostly
    too small."""
    learner = _off_policy_predictor(target, behaviour, visit, weighted)
    plan = Plan(task, episodes, 1, discount, seed, max_steps, start, errors=True)
    return _predicted(task, learner, plan)


def _on_policy_predictor(policy: ArrayLike, visit: str, alpha: float | None) -> Predictor:
    first = _checks.one_of("visit", visit, ("first", "every")) == "first"
    return (FirstVisit if first else EveryVisit)(policy, alpha)


def _off_policy_predictor(
    target: ArrayLike, behaviour: ArrayLike, visit: str, weighted: bool
) -> Predictor:
    kind = WeightedImportance if _checks.flag("weighted", weighted) else OrdinaryImportance
    return kind(target, behaviour, visit)


def _play(player: BatchPlayer, marks: list[int]) -> list[Knowledge]:
    """What the learner knows after each of these numbers of episodes."""
    notes = []
    with _progress.progress(player.plan.total, "episode") as report:
        for goal in marks:
            player.play_until(goal, report)
            notes.append(player.knowledge())
    return notes


def _predicted(task: Task, learner: Predictor, plan: Plan) -> Prediction:
    player = BatchPlayer(task, learner, plan)
    _play(player, [plan.episodes])
    V, Q = learner.V, learner.Q
    return Prediction(
        v=V.mean()[0].copy(),
        sem=V.sem()[0].copy(),
        visits=V.visits[0].copy(),
        q=Q.mean()[0].copy(),
        q_sem=Q.sem()[0].copy(),
        q_visits=Q.visits[0].copy(),
        start_value=Estimate(V.start.mean().item(), V.start.sem().item()),
        episodes=plan.episodes,
        steps=player.steps.item(),
    )


@reusable
def repeat(
    task: Task,
    policy: ArrayLike,
    *,
    episodes: int,
    repetitions: int,
    visit: str = "first",
    alpha: float | None = None,
    discount: float = 1.0,
    behaviour: ArrayLike | None = None,
    weighted: bool = True,
    start: int | None = None,
    states: Iterable[int] | None = None,
    seed: int | None = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Repetitions:
    """Many independent predictions of v, each from `episodes` episodes, recorded as they grow. The
    options are those of `predict`, or with `behaviour`, those of `off_policy`. To save memory and
    time, `states` lists the only ones to record."""
    check_task(task)
    learner = _on_policy_predictor(policy, visit, alpha)
    _checks.flag("weighted", weighted)
    if behaviour is not None:
        if alpha is not None:
            raise ValueError(f"alpha must be None with a behaviour policy, not {alpha}")
        learner = _off_policy_predictor(policy, behaviour, visit, weighted)
    runs, only = _checks.count("repetitions", repetitions, MAX_RUNS), _checked_states(task, states)
    _checks.at_most("repetitions × states", runs * len(only), MAX_RECORD // REPEAT_CHECKPOINTS)
    plan = Plan(task, episodes, runs, discount, seed, max_steps, start, only=only)
    marks = np.unique(np.geomspace(1, plan.episodes, REPEAT_CHECKPOINTS).round().astype(np.intp))
    notes = _play(BatchPlayer(task, learner, plan), marks.tolist())
    return Repetitions(marks, np.array([now.v for now in notes]), only, plan.episodes)


def _checked_states(task: Task, states: Iterable[int] | None) -> Ints:
    if states is None:
        return np.arange(task.n_states)
    _checks.instance("states", states, Iterable, "a list of indices, from task.state(…)")
    indices = [_checks.count("each of states", state, task.n_states - 1, 0) for state in states]
    if not 0 < len(indices) == len(set(indices)):
        raise ValueError(f"states must list some states, once each, not {_checks.brief(indices)}")
    return np.array(indices)


@reusable
def gradient(
    task: Task,
    policy: ArrayLike,
    features: ArrayLike | Differentiable,
    *,
    alpha: float,
    episodes: int,
    discount: float = 1.0,
    batch: int | None = None,
    seed: int | None = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Fit:
    """Fit v̂ ≈ v_π. `features` is an array (states, d) for a linear fit, or a `Differentiable`.

    `batch` is the most steps that one update may sum. 1 is the textbook's algorithm; the default
    sums as many as is safe, and learns as well in far less time.
    """
    learner = Gradient(policy, features, alpha)
    plan = Plan(task, episodes, 1, discount, seed, max_steps, batch=batch)
    player = BatchPlayer(task, learner, plan)
    marks = checkpoints(player).tolist()
    v = np.array([now.v for now in _play(player, marks)])[:, 0]
    return Fit(v[-1].copy(), learner.weights[0], list(zip(marks, v, strict=True)), plan.episodes)


@reusable
def exploring_starts(
    task: Task,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    alpha: float | None = None,
    discount: float = 1.0,
    batch: int | None = None,
    seed: int | None = 0,
    max_steps: int = CONTROL_MAX_STEPS,
) -> Learned:
    """Monte Carlo with exploring starts, from Q = 0 and a first policy (by default, uniform).

    The policy improves after every `batch` episodes. 1 is the textbook's algorithm; the default
    grows with the episodes played, and learns as well in far less time.
    """
    plan = Plan(task, episodes, 1, discount, seed, max_steps, batch=batch)
    return _learned(task, ExploringStarts(policy, alpha), plan)


@reusable
def on_policy(
    task: Task,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    epsilon: float = 0.1,
    final_epsilon: float | None = None,
    alpha: float | None = None,
    discount: float = 1.0,
    batch: int | None = None,
    seed: int | None = 0,
    max_steps: int = CONTROL_MAX_STEPS,
) -> Learned:
    """On-policy first-visit control with ε-greedy policies. With `final_epsilon`, ε decays to it by
    the same factor in every episode. The other options are those of `exploring_starts`."""
    plan = Plan(task, episodes, 1, discount, seed, max_steps, batch=batch)
    return _learned(task, OnPolicy(epsilon, final_epsilon, alpha, policy), plan)


def _learned(task: Task, learner: Averager, plan: Plan) -> Learned:
    player = BatchPlayer(task, learner, plan)
    marks = checkpoints(player).tolist()
    history = [
        Snapshot(played, now.epsilon or 0, now.policy[0].copy(), np.asarray(now.greedy)[0].copy())
        for played, now in zip(marks, _play(player, marks), strict=True)
    ]
    if player.unfinished:
        warnings.warn(player.cut_short(), stacklevel=4)  # past the public call and @reusable
    q, visits, last = learner.Q.mean()[0].copy(), learner.Q.visits[0].copy(), history[-1]
    return Learned(q, visits, last.policy, last.greedy, player.unfinished, history, plan.episodes)
