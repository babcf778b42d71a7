"""Judges a `SimpleLearner` by its table and its policy, given the episodes that it has seen."""

import copy
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import numpy as np

from rlcore import _checks, exact
from rlcore import montecarlo as mc
from rlcore.batch import Floats
from rlcore.estimates import minus
from rlcore.exercises.exercise import Case, Exercise, Function, Report, Wrong
from rlcore.exercises.guard import Crash, attempt, beat
from rlcore.exercises.values import array_of, fraction, numbers, plain, show, whole
from rlcore.montecarlo.interface import Briefing
from rlcore.tasks import TabularTask, Task
from rlcore.tasks.episodes import Episode

Slips = dict[str, dict[str, Any]]  # a diagnosis, and the fields of a `Rule` that make that mistake


def _returns(rewards: list[float], gamma: float) -> list[float]:
    return list(accumulate(rewards[::-1], lambda G, R: R + gamma * G))[::-1]


@dataclass(frozen=True)
class Rule:
    """One way to get a table from episodes. As it stands, it is the first-visit average for Q."""

    targets: Function = lambda R, gamma, earlier: _returns(R, gamma)
    key: Function = lambda S, A: (S, A)  # what a visit is a visit to
    visits: slice = field(default_factory=lambda: slice(1))
    cells: Function = lambda S, A, reach: (S, A)  # the entries that learn from it
    step: Function = lambda Q, G, N: Q + (G - Q) / N

    def values(
        self, episodes: list[Episode], shape: tuple[int, ...], gamma: float = 1, reach: int = 0
    ) -> Iterable[Floats]:
        """The table before each episode, and after the last. It is NaN where there is no return."""
        Q, N, G = np.zeros(shape), np.zeros(shape), [0.0]
        yield np.full(shape, np.nan)
        for episode in episodes:
            G = self.targets([R for _, _, R in episode], gamma, G[0])
            times: dict[Any, list[int]] = {}
            for t, (S, A, _) in enumerate(episode):
                times.setdefault(self.key(S, A), []).append(t)
            for t in sorted((t for own in times.values() for t in own[self.visits]), reverse=True):
                N[at := self.cells(*episode[t][:2], reach)] += 1
                Q[at] = self.step(Q[at], G[t], N[at])
            yield np.where(N > 0, Q, np.nan)


SLIPS: Slips = {
    "Q keeps only the latest return; average them all": {"step": lambda Q, G, N: G},
    "it adds G / N to Q; add (G − Q) / N": {"step": lambda Q, G, N: Q + G / N},
    "Q is the sum of the returns, not their average": {"step": lambda Q, G, N: Q + G},
    "Q averages the next reward, not the return": {"targets": lambda R, *_: R},
    "every step gets the whole episode's return": {
        "targets": lambda R, gamma, _: _returns(R, gamma)[:1] * len(R)
    },
    "G is summed from the start, not from the end": {
        "targets": lambda R, gamma, _: _returns(R[::-1], gamma)[::-1]
    },
    "G is not set back to 0 for each episode": {"targets": lambda R, g, G: _returns([*R, G], g)},
    "it uses the last visit; going backwards, that is met first": {"visits": slice(-1, None)},
    "the discount is not used": {"targets": lambda R, *_: _returns(R, 1)},
}
FIRST_VISIT_SLIPS: Slips = {
    "it counts every visit; count each pair's first": {"visits": slice(None)},
    "it counts the first visit to a state; count that to each pair": {"key": lambda S, A: S},
}


def not_epsilon_greedy(label: str, given: Any, Q: Floats, epsilon: float) -> Report:
    """Empty if the policy is. Ties may go any way, and a NaN in Q may count as the best."""
    policy = array_of(given, Q.shape)
    if policy is None or abs(policy.sum(axis=1) - 1).max() > 1e-6:
        expected = f"a policy of shape {Q.shape}, each row of which sums to 1"
        return {label: show(given), "expected": expected}
    extra = policy - epsilon / Q.shape[1]
    worse = np.fmax.reduce(Q, axis=1, keepdims=True) - Q > 1e-6
    for S in np.flatnonzero(((extra < -1e-6) | (worse & (extra > 1e-6))).any(axis=1)):
        right = np.full(Q.shape[1], epsilon / Q.shape[1])
        right[np.nan_to_num(Q[S], nan=-np.inf).argmax()] += 1 - epsilon
        averages = show(Q[S].round(4)).replace("nan", "untried")
        return {
            label: f"{show(policy[S])} in state {S}",
            "expected": f"{show(right)}, since the average returns there are {averages}",
        }
    return {}


def known_episodes(rng: np.random.Generator, states: int, **settings: Any) -> Case:
    """A case: a learner's settings, and episodes in which states and pairs come again."""
    actions = whole(rng, 2, 4)
    if "policy" in settings:
        settings["policy"] = rng.multinomial(4, [1 / actions] * actions, states) / 4
    episodes = [
        [(int(rng.integers(states)), int(rng.integers(actions)), R) for R in rewards.tolist()]
        for rewards in (numbers(rng, whole(rng, 1, 7)) for _ in range(whole(rng, 1, 8)))
    ]
    task = {"n_states": states, "n_actions": actions, "discount": fraction(rng)}
    return settings | task | {"episodes": episodes}


@dataclass(eq=False, repr=False, kw_only=True)
class LearnerExercise(Exercise):
    """Its `table` must follow the `rule`, from 0. Its policy must stay as given, or be ε-greedy.
    That is judged on known episodes, and then on those that it plays itself in each of `tasks`."""

    tasks: Callable[[], Iterable[tuple[str, Task, int, list[Any]]]]  # with episodes and settings
    slips: Slips
    policy_slips: Mapping[str, Function] = field(default_factory=dict)  # of one state's Q, and ε
    table: str = "Q"
    rule: Rule = field(default_factory=Rule)

    def _named(self, index: int, case: Any) -> Case:
        return dict(case)

    def _judge(self, answer: Any) -> str:
        answer = type(answer) if isinstance(answer, mc.SimpleLearner) else answer
        agreed, scores = super()._judge(answer), []
        for name, task, episodes, settings in self.tasks():
            score = attempt(self._score, answer, task, episodes, settings)
            if not isinstance(score, str):
                fault = score.report() if isinstance(score, Crash) else score
                raise Wrong({"input": f"{episodes:,} episodes of {name}"} | fault)
            scores.append(f"After {episodes:,} episodes of {name}, {minus(score)}")
        return ".\n  ".join([agreed, *scores])

    def _score(self, answer: Any, task: Task, episodes: int, settings: list[Any]) -> str | Report:
        case = dict(zip(self._signature.parameters, settings, strict=True))
        case |= {"n_states": task.n_states, "n_actions": task.n_actions, "episodes": []}

        def update(learner: Any, episode: Episode) -> None:
            beat()
            case["episodes"].append(list(episode))
            answer.update(learner, episode)

        watched = type(answer.__name__, (answer,), {"update": update})
        runs = mc.learn(task, watched(*copy.deepcopy(settings)), episodes=episodes)
        table = getattr(runs, self.table.lower())[0]
        if fault := self._fault((table, runs.policy[0]), case):
            return fault
        if "epsilon" in case:
            own, best = exact.start_values(task, runs.greedy)[0], exact.solve(task).start_value
            return f"its greedy policy is worth {own:z.2f}, and the optimal one {best:z.2f}"
        truth = getattr(exact.evaluate(task, case["policy"]), self.table.lower())
        error = np.sqrt(np.mean((table - truth) ** 2))
        return f"{self.table} is typically {error:.2f} from the exact values"

    def _outcome(self, function: Function, case: Case) -> Any:
        moves = {A: [(1.0, None, 0.0)] for A in range(case["n_actions"])}
        task: Any = TabularTask(dict.fromkeys(range(case["n_states"]), moves), start=0)
        learner = function(*(copy.copy(case[name]) for name in self._signature.parameters))
        _checks.instance("the answer", learner, mc.SimpleLearner, "a subclass of mc.SimpleLearner")
        learner.start(Briefing(task, case["discount"]), np.random.default_rng(0))
        if learner.exploring_starts != (wanted := self.solution.exploring_starts):
            raise ValueError(f"exploring_starts must be {wanted}, as a line of the class")
        for episode in case["episodes"]:
            learner.update(list(episode))
        return plain(getattr(learner, self.table)), plain(learner.policy)

    def _expected(self, rule: Rule, case: Case) -> Floats:
        shape = (case["n_states"], case["n_actions"])[: 1 + (self.table == "Q")]
        tables = rule.values(case["episodes"], shape, case.get("discount", 1), case.get("reach", 0))
        return np.nan_to_num(deque(tables, maxlen=1)[0])

    def _fault(self, outcome: Any, case: Case) -> Report:
        if isinstance(outcome, Crash):
            return outcome.report()
        (table, policy), right = outcome, self._expected(self.rule, case)
        if not _close(table, right):
            return {f"self.{self.table}": show(table), "expected": show(right)}
        if "epsilon" in case:
            return not_epsilon_greedy("self.policy", policy, right, case["epsilon"])
        changed = {"self.policy": show(policy), "expected": "the policy that it was given"}
        return {} if _close(policy, case["policy"]) else changed

    def _diagnosis(self, outcome: Callable[[int], Any], failed: int) -> str:
        runs = [(outcome(index), case) for index, case in enumerate(self._cases)]
        if any(isinstance(own, Crash) for own, _ in runs):
            return ""
        slips: Slips = {"": {}, **self.slips, **SLIPS}
        for name, slip in slips.items():
            rule = replace(self.rule, **slip)
            if all(_close(table, self._expected(rule, case)) for (table, _), case in runs):
                return name.replace("Q", self.table) or self._policy_slip(runs)
        return ""

    def _policy_slip(self, runs: list[Any]) -> str:
        for name, slip in self.policy_slips.items():
            if all(
                array_of(policy, np.shape(Q)) is not None
                and _close(policy[S], slip(np.array(Q[S]), case["epsilon"]))
                for (Q, policy), case in runs
                for S, _, _ in case["episodes"][-1]
            ):
                return name
        return ""


def _close(given: Any, expected: Floats) -> bool:
    array = array_of(given, expected.shape)
    return array is not None and np.allclose(array, expected, rtol=1e-6, atol=1e-6)
