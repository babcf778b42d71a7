"""Whatever a picture is given (a result of ours, a student's runs, a plain array) in one form.

Each reader takes the argument's name, for its errors, then the argument and the task.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.estimates import Curve, Estimate
from rlcore.exact import Values
from rlcore.montecarlo import Fit, Learned, Prediction, Repetitions, Runs, improve
from rlcore.plots.drawing.theme import FAMILIES, family_styles
from rlcore.plots.montecarlo.wording import counted
from rlcore.plots.rivals import Entry, entries
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import checked_policy

Result = Runs | Prediction | Repetitions | Fit | Learned
Estimated = Result | ArrayLike
Rivals = Estimated | Sequence[Estimated] | Mapping[str, Estimated]

MAX_RIVALS = 10


@dataclass(frozen=True)
class Estimates:
    """What was known at the end: of several runs, their mean."""

    v: Curve | None
    q: Curve | None
    episodes: int = 0  # 0 if it is not known
    runs: int = 1
    start_value: Estimate | None = None


@dataclass(frozen=True)
class Predictions:
    episodes: Ints  # at each checkpoint; a plain array with no past has the one checkpoint 0
    v: Floats  # (checkpoints, runs, recorded states)
    states: Ints

    def of(self, state: int) -> Floats:
        return Repetitions(self.episodes, self.v, self.states, self.episodes[-1]).of(state)


@dataclass(frozen=True)
class Policies:
    episodes: Ints  # as in Predictions
    greedy: Floats  # (checkpoints, runs, states, actions)
    followed: Floats
    seen: Any  # (runs, states), of True and False
    unfinished: int = 0
    source: Runs | None = None

    @property
    def runs(self) -> int:
        return len(self.seen)


@dataclass(frozen=True)
class Rival:
    """Whose curve it is. A lab keeps many pictures, so they hold this and let go of the tables."""

    label: str
    style: dict[str, Any]  # colour, marker and label
    episodes: Ints  # at each point of the curve
    runs: int


def check_truth(truth: Values, name: str = "truth") -> Values:
    _checks.instance(name, truth, Values, "a result of exact.evaluate or exact.solve")
    return truth


def checked_episode(task: Task, given: Any) -> Episode:
    try:
        steps = [(state, action, reward) for state, action, reward in given]
    except (TypeError, ValueError):
        raise TypeError(
            "episode must be a list of (state's index, action's index, reward), as from "
            f"task.episode(policy), not {_checks.brief(given)}"
        ) from None
    return [
        (
            _checks.count("a state's index in episode", state, task.n_states - 1, low=0),
            _checks.count("an action's index in episode", action, task.n_actions - 1, low=0),
            _checks.number("a reward in episode", reward),
        )
        for state, action, reward in steps
    ]


def named(name: str, rivals: Rivals, most: int = MAX_RIVALS) -> list[Entry]:
    found = entries(name, rivals, Result | np.ndarray, _label)
    _checks.count(f"the number of results in {name}", len(found), most)
    return found


def _label(result: Any) -> str:
    if not isinstance(result, Runs):
        return "learned" if isinstance(result, Learned) else "estimate"
    return str(result.learner.label)


def _family(entry: Entry) -> str:
    """A result that does not know its learner may be named after it, as in "every-visit"."""
    label, _, result = entry
    if isinstance(result, Runs):
        return str(result.learner.family)
    for family in label, f"{label} importance sampling":
        if family in FAMILIES:
            return family
    return "first-visit" if isinstance(result, Repetitions | Fit | Learned) else label


def _styled(found: list[Entry]) -> list[tuple[Entry, dict[str, Any]]]:
    styles = family_styles(map(_family, found))
    return [(one, style | {"label": one.label}) for one, style in zip(found, styles, strict=True)]


def _array(name: str, given: Any, allowed: str, *shapes: tuple[int | None, ...]) -> Floats:
    """A fresh array of one of these shapes, in which None is any length. NaN means unknown."""
    try:
        array = np.array(given, dtype=float)
    except (TypeError, ValueError):
        array = np.array(0.0)
    if array.ndim == 0:
        raise TypeError(f"{name} must be {allowed}, not {_checks.brief(given)}")
    for shape in shapes:
        if len(shape) == array.ndim and all(
            n in (None, m) for n, m in zip(shape, array.shape, strict=True)
        ):
            _checks.numbers(name, np.where(np.isnan(array), 0, array))
            return array
    raise ValueError(f"{name} must be {allowed}, not one of the shape {array.shape}")


def _check_source(name: str, result: Any, task: Task, discount: float | None = None) -> None:
    """Refuse a result that was learned on another task, or at another discount."""
    if isinstance(result, Runs):
        own = result.task
        fits = own is task or (list(own.states), own.n_actions) == (
            list(task.states),
            task.n_actions,
        )
        if fits and discount not in (None, result.discount):
            raise ValueError(
                f"{name} must be learned at the discount of the exact values, {discount:g}, "
                f"not {result.discount:g}"
            )
    elif isinstance(result, Repetitions):
        fits = result.states.max() < task.n_states
    elif isinstance(result, Fit):
        fits = len(result.v) == task.n_states
    else:
        fits = not isinstance(result, Prediction | Learned) or result.q.shape == task.allowed.shape
    if not fits:
        raise ValueError(f"{name} must be learned on the picture's task, {task}, not on another")


def over_runs(samples: Floats) -> Curve:
    """The mean along the first axis, and its standard error, leaving out what is NaN."""
    known = ~np.isnan(samples)
    n = known.sum(axis=0)
    mean = np.where(known, samples, 0).sum(axis=0) / np.where(n > 0, n, np.nan)
    squares = (np.where(known, samples - mean, 0) ** 2).sum(axis=0)
    return Curve(mean, np.sqrt(squares / np.where(n > 1, n * (n - 1), np.nan)))


def estimates(name: str, given: Estimated, truth: Values) -> Estimates:
    task = truth.task
    _check_source(name, given, task, truth.discount)
    if isinstance(given, Prediction):
        both = Curve(given.v, given.sem), Curve(given.q, given.q_sem)
        return Estimates(*both, given.episodes, 1, given.start_value)
    if isinstance(given, Runs):
        q = None if np.isnan(given.q).all() else over_runs(given.q)
        plain = given.predicts and not given.learner.exploring_starts
        start = given.mean_return if plain and np.allclose(given.policy, given.target) else None
        return Estimates(over_runs(given.v), q, given.episodes, given.runs, start)
    if isinstance(given, Learned):
        return Estimates(None, over_runs(given.q[None]), given.planned)
    if isinstance(given, Fit):
        return Estimates(over_runs(given.v[None]), None, given.planned)
    allowed = (
        f"a result of mc.predict or mc.learn, or an array: V of the shape ({task.n_states},), or "
        f"Q of the shape {task.allowed.shape}"
    )
    array = _array(name, given, allowed, (task.n_states,), task.allowed.shape)
    if array.ndim == 1:
        return Estimates(over_runs(array[None]), None)
    return Estimates(None, over_runs(np.where(task.allowed, array, np.nan)[None]))


def state_values(name: str, given: Estimated, truth: Values) -> Floats:
    """V, or if there is only Q, the value of the best action."""
    found: Any = estimates(name, given, truth)
    return np.asarray(found.v.mean if found.v else np.fmax.reduce(found.q.mean, axis=1))


def visits(name: str, given: Estimated, task: Task) -> tuple[Floats, int]:
    """The returns counted in each state, and the episodes played, or 0 if that is not known."""
    _check_source(name, given, task)
    if isinstance(given, Prediction):
        return given.visits.astype(float), given.episodes
    if isinstance(given, Learned):
        return given.visits.sum(axis=1, dtype=float), given.planned
    allowed = f"a result of mc.predict or mc.on_policy, or an array of {task.n_states} counts"
    counts = _checks.numbers(
        name, _array(name, given, allowed, (task.n_states,), task.allowed.shape), 0
    )
    return counts.reshape(task.n_states, -1).sum(axis=1), 0


def predictions(name: str, given: Estimated, truth: Values) -> Predictions:
    """V as it grew."""
    n, states = truth.task.n_states, np.arange(truth.task.n_states)
    _check_source(name, given, truth.task, truth.discount)
    if isinstance(given, Runs):
        episodes, v = given.history.episodes, given.history.v
    elif isinstance(given, Repetitions):
        episodes, v, states = given.episodes, given.v, given.states
    elif isinstance(given, Fit):
        episodes, v = map(np.array, zip(*((at, [v]) for at, v in given.history), strict=True))
    elif isinstance(given, Prediction):
        episodes, v = np.array([given.episodes]), given.v[None, None]
    else:
        allowed = (
            f"a result of mc.learn or mc.repeat, or an array of V after each episode, of the shape "
            f"(episodes, {n}) or (episodes, runs, {n})"
        )
        array = _array(name, given, allowed, (n,), (None, n), (None, None, n))
        episodes = np.arange(1, len(array) + 1) if array.ndim > 1 else np.array([0])
        v = array.reshape(len(episodes), -1, n)
    return Predictions(episodes, v, states)


def rival_predictions(name: str, rivals: Rivals, truth: Values) -> list[tuple[Rival, Predictions]]:
    """Each rival's V, from its first episode on."""
    field = []
    for (label, place, result), style in _styled(named(name, rivals)):
        record = predictions(place, result, truth)
        if not (played := record.episodes > 0).any():
            raise ValueError(
                f"{place} must hold V after each episode, in the shape (episodes, states) or "
                "(episodes, runs, states), not one V alone"
            )
        record = Predictions(record.episodes[played], record.v[played], record.states)
        field.append((Rival(label, style, record.episodes, record.v.shape[1]), record))
    return field


def policies(name: str, given: Estimated, task: Task) -> Policies:
    """The policies of control. A plain array is a policy if its rows are probabilities, else Q."""
    _check_source(name, given, task)
    if isinstance(given, Runs):
        past, unknown = given.history, np.isnan(given.q).all(axis=2)
        return Policies(
            episodes=past.episodes,
            greedy=past.greedy,
            followed=past.policy,
            seen=~unknown | unknown.all(),
            unfinished=given.unfinished,
            source=given,
        )
    if isinstance(given, Learned):
        return Policies(
            episodes=np.array([then.episodes for then in given.history]),
            greedy=np.array([[then.greedy] for then in given.history]),
            followed=np.array([[then.policy] for then in given.history]),
            seen=np.asarray(given.visits.any(axis=1))[None],
            unfinished=given.unfinished,
        )
    allowed = (
        f"a result of mc.learn or mc.on_policy, or a policy or Q of the shape {task.allowed.shape}"
    )
    array = _array(name, given, allowed, task.allowed.shape)
    if (array >= 0).all() and np.allclose(array.sum(axis=1), 1):
        policy, seen = checked_policy(task, given, name), np.ones(task.n_states, dtype=bool)  # type: ignore[arg-type]
    else:
        q = np.where(task.allowed, array, np.nan)
        seen = np.asarray(~np.isnan(q).all(axis=1))
        policy = np.where(seen[:, None], improve(q), task.uniform_policy())
    once = policy[None, None]
    return Policies(episodes=np.array([0]), greedy=once, followed=once, seen=seen[None])


def rival_policies(name: str, rivals: Rivals, task: Task) -> list[tuple[Rival, Policies]]:
    field = []
    for (label, place, result), style in _styled(named(name, rivals)):
        record = policies(place, result, task)
        field.append((Rival(label, style, record.episodes, record.runs), record))
    return field


def span(rivals: Iterable[Rival]) -> tuple[int, int]:
    """The first checkpoint of all, and the last."""
    episodes = np.concatenate([rival.episodes for rival in rivals])
    return int(episodes.min()), int(episodes.max())


def run_table(rival: Rival, **columns: Any) -> pd.DataFrame:
    """A row for each checkpoint of each run. The last column is (checkpoints, runs)."""
    *_, (last, values) = columns.items()
    run, checkpoint = np.indices(values.T.shape).reshape(2, -1)
    index = {"learner": rival.label, "run": run, "episodes": rival.episodes[checkpoint]}
    return pd.DataFrame({**index, **columns, last: values.T.ravel()})


def sizes(rivals: Iterable[Rival]) -> str:
    """As in "10 runs", or "1 or 10 runs"."""
    *fewer, most = sorted({rival.runs for rival in rivals})
    return " or ".join([*(f"{runs:,}" for runs in fewer), counted(most, "run")])
