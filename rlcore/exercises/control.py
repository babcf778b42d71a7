"""The exercises of lesson 06."""

from typing import Any

import numpy as np

from rlcore import montecarlo as mc
from rlcore.batch import Floats
from rlcore.exercises.averaging import FIRST_VISIT_SLIPS, LearnerExercise, known_episodes
from rlcore.exercises.exercise import Case, Exercise
from rlcore.exercises.learner import ControlExercise, control_case
from rlcore.exercises.values import action_values, array_of, fraction, same, whole
from rlcore.tasks import RiskyGrid, Task, Treatment


def greedy_policy(q: Floats) -> Floats:
    policy = np.zeros(q.shape)
    policy[np.arange(len(q)), q.argmax(axis=1)] = 1
    return policy


def soft_probabilities(q: Floats, epsilon: float) -> Floats:
    probabilities = np.full(len(q), epsilon / len(q))
    probabilities[q.argmax()] += 1 - epsilon
    return probabilities


def my_control(task: Task, epsilon: float, episodes: int, rng: np.random.Generator) -> Floats:
    policy = task.uniform_policy()
    Q, N = np.zeros(policy.shape), np.zeros(policy.shape)
    for _ in range(episodes):
        G, first = 0.0, {}
        for S, A, R in reversed(task.episode(policy, rng)):
            G += R
            first[S, A] = G
        for (S, A), G in first.items():
            N[S, A] += 1
            Q[S, A] += (G - Q[S, A]) / N[S, A]
            policy[S] = epsilon / task.n_actions
            policy[S, Q[S].argmax()] += 1 - epsilon
    return policy


class MyControl(mc.SimpleLearner):
    def __init__(self, epsilon: float) -> None:
        self.epsilon = epsilon

    def start(self, task: Any, rng: np.random.Generator) -> None:
        self.policy, self.gamma = task.uniform_policy(), task.discount
        self.Q, self.N = np.zeros(self.policy.shape), np.zeros(self.policy.shape)

    def update(self, episode: Any) -> None:
        G, first = 0.0, {}
        for S, A, R in reversed(episode):
            G = R + self.gamma * G
            first[S, A] = G  # An earlier visit overwrites a later one.
        for (S, A), G in first.items():
            self.N[S, A] += 1
            self.Q[S, A] += (G - self.Q[S, A]) / self.N[S, A]
            self.policy[S] = self.epsilon / len(self.Q[S])
            self.policy[S, self.Q[S].argmax()] += 1 - self.epsilon


class _AnyTieBreak(Exercise):
    """The best actions may share the greedy probability in any way."""

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        q = case["q"]
        best, least = q == q.max(axis=-1, keepdims=True), case.get("epsilon", 0) / q.shape[-1]

        def evened(outcome: Any) -> Any:
            policy = array_of(outcome, q.shape)
            if policy is None or policy[best].min() < least - 1e-7:
                return outcome
            return np.where(best, policy.mean(axis=-1, where=best, keepdims=True), policy).tolist()

        return same(evened(one), evened(other))


def _soft_with(others: Any, greedy: Any) -> Any:
    return lambda q, e: np.where(
        np.arange(len(q)) == q.argmax(), greedy(e, len(q)), others(e, len(q))
    )


def _from_zero(q: Floats) -> Floats:
    return np.maximum(q, 0)


_TIES = "Ties can occur: pick one of the best actions, or share among them"
_EVERY_TIE = "each tied action gets the whole greedy share, so the sum is more than 1"
_FROM_ZERO = "its search for the best starts from 0, but all the values may be negative"
_SOFT_MISTAKES = {
    "the greedy action misses its own share of ε": _soft_with(
        lambda e, n: e / n, lambda e, n: 1 - e
    ),
    "it shares ε among the other actions only": _soft_with(
        lambda e, n: e / max(n - 1, 1), lambda e, n: 1 - e
    ),
    "ε is not divided among the actions": _soft_with(lambda e, n: e, lambda e, n: 1 - e),
    _EVERY_TIE: lambda q, e: e / len(q) + (1 - e) * (q == q.max()),
    "an array made like a q of integers rounds each probability down": lambda q, e: (
        soft_probabilities(q, e).astype(q.dtype)
    ),
    _FROM_ZERO: lambda q, e: soft_probabilities(_from_zero(q), e),
}

EXERCISES = [
    _AnyTieBreak(
        greedy_policy,
        "Start from zeros of q's shape. In row s, put a 1 at q[s].argmax().",
        lambda rng: action_values(rng, whole(rng, 1, 5), whole(rng, 2, 5)),
        {
            "these are actions; a policy has a row of probabilities": lambda q: q.argmax(axis=1),
            "the best is taken down each column, not along each row": lambda q: q == q.max(axis=0),
            "it takes one maximum for all states": lambda q: q == q.max(),
            "it picks the lowest value": lambda q: greedy_policy(-q),
            _EVERY_TIE: lambda q: q == q.max(axis=1, keepdims=True),
            _FROM_ZERO: lambda q: greedy_policy(_from_zero(q)),
        },
        asked=f"a greedy policy, each row of which sums to 1. {_TIES}",
    ),
    _AnyTieBreak(
        soft_probabilities,
        "Give every action ε / len(q). Then give the best one 1 − ε on top.",
        lambda rng: (action_values(rng, whole(rng, 1, 8)), fraction(rng)),
        _SOFT_MISTAKES,
        asked=f"ε-greedy probabilities that sum to 1. {_TIES}",
    ),
    ControlExercise(
        my_control,
        "Start from the loop for exploring starts. Leave out `first`, and after each update set "
        "policy[S] to the ε-greedy probabilities of Q[S].",
        control_case,
        asked="play each episode with task.episode(policy, rng), by a policy that is ε-greedy "
        "for the average returns so far, and return the last policy. The task can be sampled, but "
        "not read",
    ),
    LearnerExercise(
        MyControl,
        "First get Q right: go backwards for G, and average it for each pair's first visit. Then, "
        "in each state that was met, give every action ε / |A|, and the best one 1 − ε on top.",
        lambda rng: known_episodes(rng, whole(rng, 1, 4), epsilon=fraction(rng)),
        tasks=lambda: [
            ("the treatment task", Treatment(), 2000, [0.2]),
            ("the cliff", RiskyGrid(), 2000, [0.1]),
        ],
        slips=FIRST_VISIT_SLIPS,
        policy_slips=_SOFT_MISTAKES
        | {
            "the policy is never improved": lambda q, e: soft_probabilities(q, 1),
            "the policy is greedy; it never explores": lambda q, e: soft_probabilities(q, 0),
            "it favours the lowest value": lambda q, e: soft_probabilities(-q, e),
        },
    ),
]
