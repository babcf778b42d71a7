"""One call for each method. They play the learners through the runner, as `learn` does, but give
what one run knows, with error bars of its own."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints
from rlcore.estimates import Estimate
from rlcore.montecarlo.approximation import Gradient
from rlcore.montecarlo.control import ExploringStarts, OnPolicy
from rlcore.montecarlo.features import Differentiable
from rlcore.montecarlo.prediction import (
    EveryVisit,
    FirstVisit,
    OrdinaryImportance,
    Predictor,
    WeightedImportance,
)
from rlcore.montecarlo.results import Fit, Learned, Prediction, Repetitions, Snapshot
from rlcore.montecarlo.runner import CONTROL_MAX_STEPS, MAX_RUNS, Session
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
    return _predicted(
        Session(task, learner, episodes, 1, discount, seed, start, max_steps=max_steps, errors=True)
    )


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
    return _predicted(
        Session(task, learner, episodes, 1, discount, seed, start, max_steps=max_steps, errors=True)
    )


def _on_policy_predictor(policy: ArrayLike, visit: str, alpha: float | None) -> Predictor:
    first = _checks.one_of("visit", visit, ("first", "every")) == "first"
    return (FirstVisit if first else EveryVisit)(policy, alpha)


def _off_policy_predictor(
    target: ArrayLike, behaviour: ArrayLike, visit: str, weighted: bool
) -> Predictor:
    kind = WeightedImportance if _checks.flag("weighted", weighted) else OrdinaryImportance
    return kind(target, behaviour, visit)


def _predicted(session: Session) -> Prediction:
    session.marks = session.marks[-1:]
    session.play()
    player: Any = session.player
    V, Q = player.learner.V, player.learner.Q
    v, q = (
        [table.shaped(column)[0].copy() for column in (sums.mean(), sums.sem(), sums.visits)]
        for table, sums in [(V, V.averages), (Q, Q.averages)]
    )
    start_value = Estimate(V.start.mean().item(), V.start.sem().item())
    return Prediction(
        v[0], v[1], v[2], q[0], q[1], q[2], start_value, session.episodes, int(player.steps[0])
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
    session = Session(
        task, learner, episodes, runs, discount, seed, start, max_steps=max_steps, only=only
    )
    marks = np.geomspace(1, session.episodes, REPEAT_CHECKPOINTS).round().astype(np.intp)
    session.marks = np.unique(marks)
    record: list[Floats | None] = []
    session.play(lambda point: record.append(session.player.knowledge().v))
    return Repetitions(session.marks, np.array(record[1:]), only, session.episodes)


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
    session = Session(task, learner, episodes, 1, discount, seed, batch=batch, max_steps=max_steps)
    player: Any = session.player
    history: list[tuple[int, Floats]] = []
    session.play(lambda point: history.append((session.tally.played, player.knowledge().v[0])))
    return Fit(history[-1][1].copy(), player.learner.weights[0], history, session.episodes)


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
    learner = ExploringStarts(policy, alpha)
    session = Session(task, learner, episodes, 1, discount, seed, batch=batch, max_steps=max_steps)
    history: list[Snapshot] = []
    session.play(lambda point: history.append(_snapshot(session)))
    return _learned(session, history)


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
    learner = OnPolicy(epsilon, final_epsilon, alpha, policy)
    session = Session(task, learner, episodes, 1, discount, seed, batch=batch, max_steps=max_steps)
    history: list[Snapshot] = []
    session.play(lambda point: history.append(_snapshot(session)))
    return _learned(session, history)


def _snapshot(session: Session) -> Snapshot:
    now: Any = session.player.knowledge()
    return Snapshot(
        session.tally.played, now.epsilon or 0, now.policy[0].copy(), now.greedy[0].copy()
    )


def _learned(session: Session, history: list[Snapshot]) -> Learned:
    player: Any = session.player
    Q, now = player.learner.Q, history[-1]
    q, visits, unfinished = Q.mean()[0].copy(), Q.visits[0].copy(), session.tally.unfinished
    return Learned(q, visits, now.policy, now.greedy, unfinished, history, session.episodes)
