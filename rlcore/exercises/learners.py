"""Exercises whose answer is a Monte Carlo learner."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rlcore import _progress, exact
from rlcore import montecarlo as mc
from rlcore._stopping import Failure, beat
from rlcore.batch import Floats
from rlcore.copying import start_copies
from rlcore.estimates import minus
from rlcore.exercises.exercise import Case, ClassExercise, Report, failure_report, or_wrong
from rlcore.exercises.values import array_of, fraction, numbers, plain, show, whole
from rlcore.montecarlo.interface import TaskInfo
from rlcore.tasks import TabularTask, Task


def random_episodes(rng: np.random.Generator, states: int, **settings: Any) -> Case:
    """A case for a learner with these settings: a few episodes, in which pairs come again. It
    also has a random policy, for a learner that takes one."""
    actions = whole(rng, 2, 4)
    episodes = []
    # A few cases are long, since some mistakes show only after many visits.
    for _ in range(whole(rng, 0, 8) if rng.random() < 0.98 else 400):
        rewards = numbers(rng, whole(rng, 1, 7)).tolist()
        episodes.append(
            [(int(rng.integers(states)), int(rng.integers(actions)), R) for R in rewards]
        )
    policy = rng.multinomial(4, [1 / actions] * actions, states) / 4
    task = {"n_states": states, "n_actions": actions, "discount": fraction(rng)}
    return {"policy": policy, **settings, **task, "episodes": episodes}


@dataclass(eq=False, repr=False, kw_only=True)
class LearnerExercise(ClassExercise):
    """The answer is a `SimpleLearner`. After the same episodes, it must have the solution's `table`
    and policy. A right answer then plays the `tasks`, and is told its score."""

    tasks: Callable[[], Iterable[tuple[str, Task, int, Case]]]  # name, task, episodes, settings
    table: str = "Q"
    _also_shown = "n_states", "n_actions", "discount"

    def _size(self, case: Case) -> Any:
        steps = sum(map(len, case["episodes"]))
        return steps, len(show(case["episodes"])), case["policy"].size

    def _heading(self, case: Case) -> Report:
        steps = f"{show(case['episodes'])}, where a step is (S, A, R)"
        return super()._heading(case) | {"episodes": steps if case["episodes"] else "none yet"}

    def _outcome(self, answer: Any, case: Case) -> Any:
        moves = {A: [(1.0, None, 0.0)] for A in range(case["n_actions"])}
        task = TabularTask(dict.fromkeys(range(case["n_states"]), moves), start=0)
        rng, info = np.random.default_rng(0), TaskInfo(task, case["discount"])
        (learner,) = start_copies(self._instance(answer, case, mc.SimpleLearner), 1, rng, info, rng)
        wanted = self.solution.exploring_starts
        if learner.exploring_starts != wanted:
            raise ValueError(f"write exploring_starts = {wanted} as the first line of your class")
        for episode in case["episodes"]:
            learner.update(list(episode))
        return plain(getattr(learner, self.table)), plain(learner.policy)

    def _fault(self, outcome: Any, case: Case) -> Report:
        if isinstance(outcome, Failure):
            return failure_report(outcome)
        expected = self._outcome(self.solution, case)
        return self._difference(outcome, expected, case, range(case["n_states"]))

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        """A mistake in the policy may or may not reach the states that were never met."""
        met = sorted({S for episode in case["episodes"] for S, _, _ in episode})
        return not self._difference(one, other, case, met or range(case["n_states"]))

    def _difference(self, given: Any, expected: Any, case: Case, states: Iterable[int]) -> Report:
        """The first entry of the table that differs, or else the first row of the policy."""
        for name, own, right in zip((self.table, "policy"), given, expected, strict=True):
            if array_of(own, np.shape(right)) is None:
                wanted = f"an array of numbers, of shape {np.shape(right)}"
                return {f"self.{name}": show(own), "expected": wanted}
        (table, policy), (right_table, right_policy) = map(np.array, given), map(np.array, expected)
        wrong = np.argwhere(~_close(table, right_table)).tolist()
        if wrong:
            entry = tuple(wrong[0])
            label = f"self.{self.table}{wrong[0]}"
            return {label: show(table[entry]), "expected": show(right_table[entry])}
        for S in states:
            own, right, reason = policy[S], right_policy[S], "as in the policy that it was given"
            if "epsilon" in case:
                own, right = (ties_shared(p, right_table[S], case["epsilon"]) for p in (own, right))
                reason = f"which is ε-greedy for the values {show(right_table[S])}"
            if not _close(own, right).all():
                return {
                    f"self.policy[{S}]": show(policy[S]),
                    "expected": f"{show(right)}, {reason}",
                }
        return {}

    def _praise(self, answer: Any, last_outcome: Any) -> str:
        lines = [super()._praise(answer, last_outcome)]
        for name, task, episodes, settings in self.tasks():
            played = f"{episodes:,} episodes of {name}"
            learner = self._instance(answer, settings, mc.SimpleLearner)
            learn = partial(mc.learn, task, learner, episodes=episodes)
            with _progress.watched(beat):
                runs = or_wrong({"input": played}, learn)
            lines.append(f"After {played}, {minus(self._score(task, runs))}.")
        return "\n  ".join(lines)

    def _score(self, task: Task, runs: Any) -> str:
        if "epsilon" in self._signature.parameters:
            own, best = exact.start_values(task, runs.greedy)[0], exact.solve(task).start_value
            return f"its greedy policy is worth {own:z.2f}. The optimal policy is worth {best:z.2f}"
        name = self.table.lower()
        truth = getattr(exact.evaluate(task, runs.policy[0]), name)
        error = np.sqrt(np.mean((getattr(runs, name)[0] - truth) ** 2))
        return f"its {self.table} is typically {error:.2f} away from the exact values"


def _close(given: Floats, expected: Floats) -> Any:
    return np.isclose(given, expected, rtol=1e-6, atol=1e-6)


def ties_shared(policy: Floats, q: Floats, epsilon: float) -> Floats:
    """The best actions may share the greedy probability in any way, so give each an equal share.
    Values that np.isclose finds equal count as tied."""
    best = np.isclose(q, q.max(axis=-1, keepdims=True), rtol=2e-5, atol=1e-6)
    if policy[best].min() < epsilon / q.shape[-1] - 1e-7:  # Even a best action needs its ε / |A|.
        return policy
    return np.where(best, policy.mean(axis=-1, where=best, keepdims=True), policy)
