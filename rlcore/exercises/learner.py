"""Judges Monte Carlo control by each policy that it plays, given the episodes that it has seen."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rlcore.exercises.averaging import SLIPS, Rule, not_epsilon_greedy
from rlcore.exercises.exercise import Case, Exercise, Function, Report
from rlcore.exercises.guard import Crash
from rlcore.exercises.values import array_of, fraction, numbers, plain, show, whole
from rlcore.tasks import TabularTask, Task
from rlcore.tasks.episodes import Episode
from rlcore.tasks.task import Outline


def control_case(rng: np.random.Generator) -> tuple[Any, ...]:
    """A small task with loops and noisy rewards, in which any step may be the last."""
    states, actions = whole(rng, 1, 4), whole(rng, 2, 4)

    def outcomes() -> Any:
        after = [None, *rng.integers(states, size=2).tolist()]
        return list(zip([0.4, 0.3, 0.3], after, numbers(rng, 3).tolist(), strict=True))

    table = {S: {A: outcomes() for A in range(actions)} for S in range(states)}
    task = TabularTask(table, start=dict.fromkeys(table, 1))
    return task, fraction(rng), whole(rng, 1, 60), np.random.default_rng(rng.integers(2**32))


@dataclass
class _Record:
    policies: list[Any] = field(default_factory=list)  # for each episode, and the one returned
    episodes: list[Episode] = field(default_factory=list)


def _sealed(task: Task, episodes: int, record: _Record) -> Outline:
    """The task without its rules. It notes each episode, and the policy that played it."""
    seeds: list[Any] = []

    class SealedTask(Outline):
        states, actions, allowed = task.states, task.actions, task.allowed.copy()

        def episode(self, policy: Any, rng: Any = None, *, first: Any = None, **more: Any) -> Any:
            seeds.append(rng.bit_generator.state if isinstance(rng, np.random.Generator) else rng)
            if first is not None:
                raise ValueError("leave out `first`: on-policy control has no exploring starts")
            if rng is not None and seeds[-2:-1] == seeds[-1:]:
                raise ValueError("every episode has the same seed: pass on the rng that you get")
            if len(record.episodes) == episodes:
                raise ValueError(f"it asks for more episodes than the {episodes} that it may play")
            record.episodes.append(task.episode(policy, rng, **more))
            record.policies.append(plain(policy))
            return list(record.episodes[-1])

        def __repr__(self) -> str:
            return "a task whose rules are hidden"

    return SealedTask()


def _departure(rule: Rule, record: _Record, case: Case) -> Report:
    """The first policy that is not ε-greedy for the rule's Q."""
    for n, Q in enumerate(rule.values(record.episodes, case["task"].allowed.shape)):
        which = "returned" if n == len(record.episodes) else "played by"
        if fault := not_epsilon_greedy(which, record.policies[n], Q, case["epsilon"]):
            seen = f"{n} so far" + (f": {show(record.episodes[:n])}" * (0 < n < 5))
            return {"episodes": seen} | fault
    return {}


_FIRST_VISIT, _EVERY_VISIT = Rule(), Rule(visits=slice(None))
_MISTAKES = SLIPS | {
    "the greedy action is not the one with the highest Q, but the lowest": {
        "step": lambda Q, G, N: Q + (-G - Q) / N
    }
}


class ControlExercise(Exercise):
    def _draw(self, count: int = 60) -> Sequence[Any]:
        return super()._draw(count)

    def _size(self, case: Case) -> tuple[int, int]:
        return case["episodes"], case["task"].allowed.size

    def _outcome(self, function: Function, case: Case) -> Any:
        task, epsilon, episodes, rng = case.values()
        record = _Record()
        policy = function(_sealed(task, episodes, record), epsilon, episodes, copy.deepcopy(rng))
        record.policies.append(plain(policy))
        return record

    def _fault(self, outcome: Any, case: Case) -> Report:
        if isinstance(outcome, Crash):
            return outcome.report()
        if len(outcome.episodes) < case["episodes"]:
            return {"played": f"{len(outcome.episodes)} of the {case['episodes']} episodes"}
        fault = _departure(_FIRST_VISIT, outcome, case)
        return fault if fault and _departure(_EVERY_VISIT, outcome, case) else {}

    def _diagnosis(self, outcome: Callable[[int], Any], failed: int) -> str:
        runs = [(outcome(index), case) for index, case in enumerate(self._cases)]
        if any(isinstance(record, Crash) for record, _ in runs):
            return ""
        for name, symptom in _SYMPTOMS.items():
            if all(symptom(record, case["task"].allowed.shape) for record, case in runs):
                return name
        for name, change in _MISTAKES.items():
            for rule in Rule(**change), replace(_EVERY_VISIT, **change):
                if not any(_departure(rule, *run) for run in runs):
                    return name if any(_departure(_FIRST_VISIT, *run) for run in runs) else ""
        for record, case in runs:
            least = case["epsilon"] / case["task"].n_actions
            if any(np.min(policy) < least - 1e-6 for policy in record.policies[:-1]):
                return "the policy is not ε-soft: every action needs at least ε / |A|"
        return ""


def _returns_q(record: _Record, shape: tuple[int, ...]) -> bool:
    returned = array_of(record.policies[-1], shape)
    return returned is not None and any(
        np.allclose(returned, np.nan_to_num([*rule.values(record.episodes, shape)][-1]))
        for rule in (_FIRST_VISIT, _EVERY_VISIT)
    )


def _returns_uniform(record: _Record, shape: tuple[int, ...]) -> bool:
    returned = array_of(record.policies[-1], shape)
    return returned is not None and np.allclose(returned, 1 / shape[1])


_SYMPTOMS: dict[str, Callable[[_Record, tuple[int, ...]], bool]] = {
    "it plays no episodes; it must learn from them": lambda record, _: not record.episodes,
    "it stops after one episode; is `return` inside the loop?": lambda record, _: (
        len(record.episodes) == 1
    ),
    "it returns None; return the policy": lambda record, _: record.policies[-1] is None,
    "it returns Q; return the policy": _returns_q,
    "the policy that it returns is never improved": _returns_uniform,
}
