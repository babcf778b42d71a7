"""The exercises of lesson 06."""

from typing import Any

import numpy as np

from rlcore import montecarlo as mc
from rlcore.batch import Floats
from rlcore.exercises.exercise import Case, Exercise
from rlcore.exercises.learners import LearnerExercise, random_episodes, ties_shared
from rlcore.exercises.mistakes import Q_MISTAKES, Mistakes
from rlcore.exercises.values import action_values, array_of, fraction, same, whole
from rlcore.montecarlo.interface import TaskInfo
from rlcore.tasks import RiskyGrid, Treatment
from rlcore.tasks.episodes import Episode

TIES = "If actions are tied, pick one of them or share the probability among them."
EVERY_TIE = f"Each tied action gets the whole greedy probability. {TIES}"
FROM_ZERO = "Your search for the best value starts from 0, but values can be negative. Use argmax."


class _AnyTieBreak(Exercise):
    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        def shared(outcome: Any) -> Any:
            policy = array_of(outcome, case["q"].shape)
            if policy is None:
                return outcome
            return ties_shared(policy, case["q"], case.get("epsilon", 0)).tolist()

        return same(shared(one), shared(other))


def greedy_policy(q: Floats) -> Floats:
    policy = np.zeros(q.shape)
    policy[np.arange(len(q)), q.argmax(axis=1)] = 1
    return policy


BEST = "np.arange(len(q)), q.argmax(axis=1)"

GREEDY_POLICY = _AnyTieBreak(
    greedy_policy,
    "Start from zeros in the shape of q. In the row of each state s, put a 1 at q[s].argmax().",
    lambda rng: action_values(rng, whole(rng, 1, 5), whole(rng, 2, 5)),
    {
        "You return actions. Return a row of probabilities for each state.": {
            "return policy": "return q.argmax(axis=1)"
        },
        "You find the best of each column. Find the best of each row.": {
            BEST: "q == q.max(axis=0)"
        },
        "You find one maximum for all states. Find one for each row.": {BEST: "q == q.max()"},
        "You pick the lowest value. Pick the highest.": {"argmax": "argmin"},
        EVERY_TIE: {BEST: "q == q.max(axis=1, keepdims=True)"},
        FROM_ZERO: {".argmax": ".clip(0).argmax"},
    },
    asked=f"Return a greedy policy, in which each row sums to 1. {TIES}",
)


def soft_probabilities(q: Floats, epsilon: float) -> Floats:
    probabilities = np.full(len(q), epsilon / len(q))
    probabilities[q.argmax()] += 1 - epsilon
    return probabilities


# For a solution that gives each action epsilon / len(q), and adds to that of q.argmax().
SOFT_MISTAKES: Mistakes = {
    "The greedy action gets only 1 − ε. Give it its own ε / |A| too.": {"+= 1 -": "= 1 -"},
    "You share ε only among the other actions. Share it among all of them.": {
        "+= 1 -": "= 1 -",
        "/ len(q)": "/ (len(q) - 1)",
    },
    "Each other action gets all of ε. Divide ε by |A|.": {"+= 1 -": "= 1 -", " / len(q)": ""},
    "Your policy is greedy. Give every action ε / |A|.": {"/ len(q)": "* 0", "1 -": "1 - 0 *"},
    "You prefer the lowest value. Prefer the highest.": {"argmax": "argmin"},
    EVERY_TIE: {"q.argmax()": "q == q.max()"},
    FROM_ZERO: {".argmax": ".clip(0).argmax"},
}

SOFT_PROBABILITIES = _AnyTieBreak(
    soft_probabilities,
    "Give every action ε / len(q). Then add 1 − ε for the best action.",
    lambda rng: (action_values(rng, whole(rng, 2, 8)), fraction(rng)),
    {
        **SOFT_MISTAKES,
        "When q holds integers, so does your array, and the probabilities are rounded down. Make "
        "it with np.zeros(len(q)).": {
            "return probabilities": "return probabilities.astype(q.dtype)"
        },
    },
    asked=f"Return ε-greedy probabilities that sum to 1. {TIES}",
)


class MyControl(mc.SimpleLearner):
    def __init__(self, epsilon: float) -> None:
        self.epsilon = epsilon

    def start(self, task: TaskInfo, rng: np.random.Generator) -> None:
        self.policy, self.gamma = task.uniform_policy(), task.discount
        self.Q, self.N = np.zeros(self.policy.shape), np.zeros(self.policy.shape)

    def update(self, episode: Episode) -> None:
        pairs = [(S, A) for S, A, _ in episode]
        G = 0.0
        for t in reversed(range(len(episode))):
            S, A, R = episode[t]
            G = R + self.gamma * G
            if (S, A) not in pairs[:t]:  # This is the first visit to the pair.
                self.N[S, A] += 1
                self.Q[S, A] += (G - self.Q[S, A]) / self.N[S, A]
                q = self.Q[S]
                self.policy[S] = self.epsilon / len(q)
                self.policy[S, q.argmax()] += 1 - self.epsilon


MY_CONTROL = LearnerExercise(
    MyControl,
    "First get Q right: go backwards to compute G, and average it over the first visits to each "
    "pair. Then, in each state that was met, give every action ε / |A|, and add 1 − ε for the "
    "best action.",
    lambda rng: random_episodes(rng, whole(rng, 1, 4), epsilon=fraction(rng)),
    {
        **Q_MISTAKES,
        **SOFT_MISTAKES,
        "Your policy starts as zeros. Start it as task.uniform_policy().": {
            "task.uniform_policy()": "np.zeros(task.allowed.shape)"
        },
        "Your policy never changes. After each episode, make it ε-greedy for Q.": {
            "self.policy[S": "self.policy.copy()[S"
        },
    },
    tasks=lambda: [
        ("the treatment task", Treatment(), 2000, {"epsilon": 0.2}),
        ("the cliff", RiskyGrid(), 2000, {"epsilon": 0.1}),
    ],
)
