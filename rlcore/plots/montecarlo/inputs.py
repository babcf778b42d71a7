"""Reads what a picture is given: a result of `mc`, which must match the task, or a plain array."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.estimates import Curve
from rlcore.exact import Values
from rlcore.montecarlo import Runs, SimpleLearner, improve
from rlcore.plots.rivals import named
from rlcore.tasks import Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import checked_policy

Estimated = Runs | ArrayLike
Rivals = Estimated | Sequence[Estimated] | Mapping[str, Estimated]


class Policies(NamedTuple):
    episodes: Ints  # at each checkpoint; 0 for a plain policy or Q
    greedy: Floats  # (checkpoints, runs, states, actions)
    followed: Floats
    seen: NDArray[np.bool_]  # (states,): those of which the first run has learned something


def task_of(truth: Values, name: str = "truth") -> Task:
    _checks.instance(name, truth, Values, "a result of exact.evaluate or exact.solve")
    return truth.task


def rivals(name: str, given: Rivals, most: int = 10) -> dict[str, Any]:
    kinds = Runs, np.ndarray, pd.DataFrame, pd.Series
    if isinstance(given, list) and not any(isinstance(one, kinds) for one in given):
        given = {"estimate": given}  # one array, typed as a list
    allowed = "a result of mc or an array, or several of those in a list or a dict"
    return named(name, given, (*kinds, list), allowed, most=most)


def rules_of(task: Task) -> list[Any]:
    """The columns of the task's model. A task that can only be played has none."""
    try:
        return list(vars(task.model).values())
    except ValueError:
        return []


def check_task_of(name: str, result: Runs | Values, task: Task) -> None:
    own = result.task
    same_names = list(own.states) == list(task.states) and list(own.actions) == list(task.actions)
    pairs = zip_longest(rules_of(own), rules_of(task))
    if not (same_names and all(np.array_equal(*pair) for pair in pairs)):
        raise ValueError(f"{name} must come from the picture's task, {task}, not from another")


def check_key_of(name: str, result: Runs, truth: Values) -> None:
    """Refuse exact values that are not what the result estimates."""
    check_task_of(name, result, truth.task)
    if result.discount != truth.discount:
        raise ValueError(
            f"{name} must be learned at the discount of the exact values, {truth.discount:g}, "
            f"not {result.discount:g}"
        )
    # A learner of one's own may estimate another policy than it follows, without saying so.
    target_known = result.predicts and not isinstance(result.learner, SimpleLearner)
    if target_known and not np.allclose(result.target, truth.policy):
        raise ValueError(f"{name} must estimate the policy of the exact values, not another")


def array(name: str, given: Any, shape: tuple[int, ...], extra_axes: int = 0) -> Floats:
    """A fresh array of this shape, after at most `extra_axes`. NaN means unknown."""
    allowed = f"{name} must be a result of mc, or an array of the shape {shape}"
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(f"{allowed}, not {_checks.brief(given)}") from None
    if numbers.shape[-len(shape) :] != shape or numbers.ndim > len(shape) + extra_axes:
        raise ValueError(f"{allowed}, not {numbers.shape}")
    _checks.numbers(name, np.where(np.isnan(numbers), 0, numbers))
    return numbers


def final(name: str, given: Estimated, truth: Values, kind: str = "V") -> Curve:
    """The last "V" or "Q", with its errors. Of several runs, it is their mean."""
    if isinstance(given, Runs):
        check_key_of(name, given, truth)
        return given.mean_v if kind == "V" else given.mean_q
    shape = (truth.v if kind == "V" else truth.q).shape
    return Curve(array(name, given, shape), np.full(shape, np.nan))


def history(
    name: str, given: Estimated, truth: Values, state: int | None = None
) -> tuple[Ints, Floats]:
    """The episodes at each checkpoint, and V there: (checkpoints, runs, states), or without the
    last axis for one `state`. An array has a row for each episode; a lone V gets episode 0."""
    n = truth.task.n_states
    if not isinstance(given, Runs):
        v = array(name, given, (n,), extra_axes=2)
        episodes = np.arange(1, len(v) + 1) if v.ndim > 1 else np.array([0])
        v = v.reshape(len(episodes), -1, n)
        return episodes, v if state is None else v[:, :, state]
    check_key_of(name, given, truth)
    past = given.history
    if state is None and not np.array_equal(past.states, range(n)):
        raise ValueError(f"{name} must record all {n} states in order, not only some")
    return past.episodes, past.v if state is None else past.of(state)


def policies(name: str, given: Any, task: Task) -> Policies:
    """The policies of control. A plain array is a policy if its rows are probabilities, else Q."""
    if isinstance(given, Runs):
        check_task_of(name, given, task)
        past = given.history
        if past.q is None or past.greedy is None or past.policy is None:
            raise ValueError(f"{name} must hold policies, but mc.repeat records only V")
        # A learner with no Q at all has a policy everywhere.
        unknown = np.isnan(past.q[-1, 0]).all(axis=1)
        return Policies(past.episodes, past.greedy, past.policy, ~unknown | unknown.all())
    numbers = array(name, given, task.allowed.shape)
    seen = np.asarray(~np.isnan(numbers).all(axis=1))
    if (numbers >= 0).all() and np.allclose(numbers.sum(axis=1), 1):
        policy = checked_policy(task, given, name)
    else:
        greedy = improve(np.where(task.allowed, numbers, np.nan))
        policy = np.where(seen[:, None], greedy, task.uniform_policy())
    return Policies(np.array([0]), policy[None, None], policy[None, None], seen)


def checked_episode(task: Task, given: Any) -> Episode:
    try:
        return [
            (
                _checks.count("state", state, task.n_states - 1, low=0),
                _checks.count("action", action, task.n_actions - 1, low=0),
                _checks.number("reward", reward),
            )
            for state, action, reward in given
        ]
    except (TypeError, ValueError):
        raise ValueError(
            "episode must be a list of (state's index, action's index, reward), as from "
            f"task.episode(policy), not {_checks.brief(given)}"
        ) from None
