"""The exercises of lesson 03."""

from typing import Any

import numpy as np

from rlcore.bandits import SimpleAgent
from rlcore.batch import Floats
from rlcore.exercises.choices import AgentExercise, random_bandits
from rlcore.exercises.exercise import Case, Exercise
from rlcore.exercises.mistakes import average_mistakes
from rlcore.exercises.values import fraction, number, numbers, show, whole


def learn_per_context(history: list[tuple[int, int, float]], contexts: int, k: int) -> Floats:
    Q, N = np.zeros((contexts, k)), np.zeros((contexts, k))
    for x, A, R in history:
        N[x, A] += 1
        Q[x, A] += (R - Q[x, A]) / N[x, A]
    return Q


def _history_case(rng: np.random.Generator) -> tuple[Any, ...]:
    contexts, k, rewards = whole(rng, 1, 5), whole(rng, 2, 5), numbers(rng, whole(rng, 0, 30))
    history = [(int(rng.integers(contexts)), int(rng.integers(k)), R) for R in rewards.tolist()]
    return history, contexts, k


LEARN_PER_CONTEXT = Exercise(
    learn_per_context,
    "Keep two tables, Q and N, of shape (contexts, k). Each step changes one cell of each table.",
    _history_case,
    {
        **average_mistakes("R", "Q[x, A]", "N[x, A]"),
        "All contexts share their counts. Give N a row for each context.": {"N[x, A]": "N[0, A]"},
        "Every context learns from every step. Change only row x.": {"[x, A]": "[:, A]"},
        "Your table has a row for each arm. Give it one for each context.": {
            "return Q": "return Q.T"
        },
        "You compute 0 / 0 for an untried cell. Leave it at 0.": {"return Q": "return Q * N / N"},
    },
)


def ridge_update(A: Floats, b: Floats, x: Floats, reward: float) -> tuple[Floats, Floats]:
    return A + np.outer(x, x), b + reward * x


def _ridge_case(rng: np.random.Generator) -> tuple[Any, ...]:
    """A, b and x."""
    d = whole(rng, 1, 5)
    seen = rng.integers(-4, 5, size=(whole(rng, 0, 6), d)) / 2
    return whole(rng, 1, 8) / 2 * np.eye(d) + seen.T @ seen, numbers(rng, d), numbers(rng, d)


RIDGE_UPDATE = Exercise(
    ridge_update,
    "x xᵀ is the matrix np.outer(x, x). Return the new A and the new b as a pair.",
    lambda rng: (*_ridge_case(rng), number(rng)),
    {
        "You add the number x @ x to A. Add the matrix np.outer(x, x).": {"outer": "dot"},
        "You add the vector x * x to A. Add the matrix np.outer(x, x).": {"outer": "multiply"},
        "You add reward to b. Add reward * x.": {"reward * x": "reward"},
        "You multiply x xᵀ by the reward. Use the reward only for b.": {"A +": "A + reward *"},
    },
)


def linucb_score(A: Floats, b: Floats, x: Floats, c: float) -> float:
    w = np.linalg.solve(A, b)
    return float(w @ x + c * np.sqrt(x @ np.linalg.solve(A, x)))


LINUCB_SCORE = Exercise(
    linucb_score,
    "np.linalg.solve(A, v) gives A⁻¹v. You need it twice: for w = A⁻¹b, and for xᵀA⁻¹x.",
    lambda rng: (*_ridge_case(rng), round(3 * fraction(rng), 2)),
    {
        "You left out the square root. Take np.sqrt of xᵀA⁻¹x.": {"np.sqrt": ""},
        "You use A inside the square root. Use A⁻¹.": {"np.linalg.solve(A, x)": "A @ x"},
        "You use 1 / A, which is not A⁻¹. Use np.linalg.inv(A).": {"linalg.solve(A": "dot(1 / A"},
        "You use b as the weights. Use A⁻¹b.": {"np.linalg.solve(A, b)": "b"},
        "c is inside your square root. Move it out.": {"c * np.sqrt(": "np.sqrt(c * "},
        "You left out c. Multiply the square root by c.": {"c * ": ""},
    },
)


class LinearPolicy(SimpleAgent):
    def __init__(self, features: int, alpha: float) -> None:
        self.features, self.alpha = features, alpha

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.rng, self.theta = rng, np.zeros((k, self.features))
        self.t, self.baseline = 0, 0.0

    def observe(self, x: Floats) -> None:
        self.x = x

    def choose(self) -> int:
        weights = np.exp(self.theta @ self.x)
        self.pi = weights / weights.sum()
        return int(self.rng.choice(len(self.pi), p=self.pi))

    def update(self, action: int, reward: float) -> None:
        self.t += 1
        self.baseline += (reward - self.baseline) / self.t
        chosen = np.arange(len(self.pi)) == action
        g = chosen - self.pi
        self.theta += self.alpha * (reward - self.baseline) * np.outer(g, self.x)


def _policy_cases() -> list[Case]:
    rng = np.random.default_rng(0)
    # Most mistakes show in this case, in which x is always 2 and both arms pay the same.
    rewards = np.array([[[2.0, 2.0], [6.0, 6.0], [-2.0, -2.0], [0.0, 0.0]]])
    by_hand = random_bandits(rng, {"features": 1, "alpha": 0.25}, (1, 4, 2), 1000)
    return [
        by_hand | {"x": np.full((1, 4, 1), 2.0), "rewards": rewards},
        random_bandits(rng, {"features": 1, "alpha": 2.0}, (1, 4, 2), 500, mean=3, noise=2),
        random_bandits(rng, {"features": 2, "alpha": 0.5}, (1, 4, 3), 500, mean=-4, noise=5),
        random_bandits(rng, {"features": 2, "alpha": 1.5}, (8, 6, 3), 120, mean=1, noise=2),
        # Such large steps make many pulls almost certain, so that a small error gives a wrong one.
        random_bandits(rng, {"features": 3, "alpha": 4.0}, (500, 10, 4), mean=2, noise=2),
        random_bandits(rng, {"features": 3, "alpha": 0.3}, (15, 200, 5)),
    ]


LINEAR_POLICY = AgentExercise(
    LinearPolicy,
    "Give theta one row for each arm, so that theta @ x holds all the preferences. Keep x and π "
    "for update. There, np.outer(g, x) has the same shape as theta.",
    _policy_cases(),
    {
        "Your weights never change. In update, add the step to them.": {"self.alpha *": "0 *"},
        "You left out the baseline. Subtract it from the reward.": {"/ self.t\n": "* 0\n"},
        "Your baseline leaves out the latest reward. Update it before the weights.": {
            "self.t += 1": "self.t, old = self.t + 1, self.baseline",
            "self.baseline) *": "old) *",
        },
        "Your step has the wrong sign. Add α (R − R̄) g x to the weights.": {"theta +=": "theta -="},
        "You left out α. Multiply the step by it.": {"self.alpha * ": ""},
        "You left out x. Multiply the step by it.": {"g, self.x": "g, 1"},
        "You change only the pulled arm. Change the others too.": {"- self.pi": "* (1 - self.pi)"},
        "Your g does not use each arm's own probability. For each arm a, subtract π(a | x).": {
            "- self.pi": "- self.pi[action]"
        },
    },
    chances=lambda agent: agent.pi,
    describe=lambda agent: (
        f"Now R̄ should be {agent.baseline:.3g}, and θ should be {show(agent.theta, 3)}."
    ),
)
