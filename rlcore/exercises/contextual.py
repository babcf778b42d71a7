"""The exercises of lesson 03."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlcore.bandits import SimpleAgent
from rlcore.batch import Floats
from rlcore.exercises.agent import AgentExercise, Run, Trial
from rlcore.exercises.exercise import Exercise
from rlcore.exercises.values import fraction, number, numbers, whole

History = list[tuple[int, int, float]]


def learn_per_context(history: list[tuple[int, int, float]], contexts: int, k: int) -> Floats:
    Q, N = np.zeros((contexts, k)), np.zeros((contexts, k))
    for x, A, R in history:
        N[x, A] += 1
        Q[x, A] += (R - Q[x, A]) / N[x, A]
    return Q


def ridge_update(A: Floats, b: Floats, x: Floats, reward: float) -> tuple[Floats, Floats]:
    return A + np.outer(x, x), b + reward * x


def linucb_score(A: Floats, b: Floats, x: Floats, c: float) -> float:
    w = np.linalg.solve(A, b)
    return float(w @ x + c * np.sqrt(x @ np.linalg.solve(A, x)))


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
        self.theta += self.alpha * (reward - self.baseline) * np.outer(chosen - self.pi, self.x)


def _softmax_chances(
    k: int,
    run: Run,
    features: int,
    alpha: float,
    size: Any = lambda alpha, R, before, after: alpha * (R - after),
    direction: Any = lambda chosen, pi, x: np.outer(chosen - pi, x),
) -> Iterator[Floats]:
    theta, total = np.zeros((k, features)), 0.0
    for t, (x, A, R) in enumerate(run):
        H = theta @ x
        yield (pi := np.exp(H - np.logaddexp.reduce(H)))
        step = size(alpha, R, total / max(t, 1), (total + R) / (t + 1))
        theta, total = theta + step * direction(np.arange(k) == A, pi, np.array(x)), total + R


def _policy_trials(rng: np.random.Generator) -> list[Trial]:
    def trial(d: int, alpha: float, k: int, steps: int, **more: Any) -> Trial:
        return Trial(rng, {"features": d, "alpha": alpha}, k, steps, **more)

    return [
        trial(1, 2.0, 2, 4, plays=500, mean=3, noise=2),
        trial(2, 0.5, 3, 4, plays=500, mean=-4, noise=5),
        trial(2, 1.5, 3, 6, problems=8, plays=120, mean=1, noise=2),
        # Steps this large make many pulls all but certain, so that a small slip makes a wrong one.
        trial(3, 4.0, 4, 10, problems=500, mean=2, noise=2),
        trial(3, 0.3, 5, 200, problems=15),
    ]


def _shared_counts(history: History, contexts: int, k: int) -> Floats:
    Q, N = np.zeros((contexts, k)), np.zeros(k)
    for x, A, R in history:
        N[A] += 1
        Q[x, A] += (R - Q[x, A]) / N[A]
    return Q


def _sum_over_count(history: History, contexts: int, k: int) -> Floats:
    tried = learn_per_context([(x, A, 1) for x, A, _ in history], contexts, k)
    return np.asarray(learn_per_context(history, contexts, k) / tried)


def _blind(history: History, contexts: int, k: int) -> Floats:
    return np.tile(learn_per_context([(0, A, R) for _, A, R in history], 1, k), (contexts, 1))


def _bonus(bonus: Any) -> Any:
    return lambda A, b, x, c: np.linalg.solve(A, b) @ x + bonus(A, x, c)


def _sums(history: History, contexts: int, k: int) -> Floats:
    Q = np.zeros((contexts, k))
    for x, A, R in history:
        Q[x, A] += R
    return Q


def _history_case(rng: np.random.Generator) -> tuple[Any, ...]:
    contexts, k, rewards = whole(rng, 1, 5), whole(rng, 1, 5), numbers(rng, whole(rng, 0, 30))
    history = [(int(rng.integers(contexts)), int(rng.integers(k)), R) for R in rewards.tolist()]
    return history, contexts, k


def _ridge_case(rng: np.random.Generator) -> tuple[Any, ...]:
    d = whole(rng, 1, 5)
    seen = rng.integers(-4, 5, size=(whole(rng, 0, 6), d)) / 2
    return whole(rng, 1, 8) / 2 * np.eye(d) + seen.T @ seen, numbers(rng, d), numbers(rng, d)


EXERCISES = [
    Exercise(
        learn_per_context,
        "Keep two tables, Q and N, of shape (contexts, k). Each step changes one cell of each.",
        _history_case,
        {
            "the contexts share their counts; N needs a row for each too": _shared_counts,
            "it is blind: every context learns from every step": _blind,
            "the table is transposed; it has a row for each context": lambda *c: (
                learn_per_context(*c).T
            ),
            "an untried cell is 0 / 0; leave it at 0": _sum_over_count,
            "it keeps only the last reward": lambda history, *sizes: learn_per_context(
                [(x, A, R) for (x, A), R in {(x, A): R for x, A, R in history}.items()], *sizes
            ),
            "these are sums; divide each by its count": _sums,
        },
    ),
    Exercise(
        ridge_update,
        "x xᵀ is a matrix, np.outer(x, x). Return the new A and the new b as a pair.",
        lambda rng: (*_ridge_case(rng), number(rng)),
        {
            "it adds the number x @ x; add np.outer(x, x)": lambda A, b, x, r: (
                A + x @ x,
                b + r * x,
            ),
            "it adds the vector x * x; add np.outer(x, x)": lambda A, b, x, r: (
                A + x * x,
                b + r * x,
            ),
            "it adds R to b; add R x": lambda A, b, x, r: (A + np.outer(x, x), b + r),
            "it puts the reward into A too": lambda A, b, x, r: (A + r * np.outer(x, x), b + r * x),
        },
    ),
    Exercise(
        linucb_score,
        "np.linalg.solve(A, v) is A⁻¹v. You need it twice: for w = A⁻¹b, and for xᵀA⁻¹x.",
        lambda rng: (*_ridge_case(rng), round(3 * fraction(rng), 2)),
        {
            "the square root is missing": _bonus(lambda A, x, c: c * x @ np.linalg.solve(A, x)),
            "its bonus uses A in place of A⁻¹": _bonus(lambda A, x, c: c * np.sqrt(x @ A @ x)),
            "c is inside the root; move it out": _bonus(
                lambda A, x, c: np.sqrt(c * x @ np.linalg.solve(A, x))
            ),
            "1 / A divides entry by entry; A⁻¹ is np.linalg.inv(A)": lambda A, b, x, c: (
                (1 / A) @ b @ x + c * np.sqrt(x @ (1 / A) @ x)
            ),
            "it takes b for the weights; they are A⁻¹b": lambda A, b, x, c: linucb_score(
                A, A @ b, x, c
            ),
            "c is left out": lambda A, b, x, c: linucb_score(A, b, x, 1),
        },
    ),
    AgentExercise(
        LinearPolicy,
        "Let theta have a row for each arm, so that theta @ x is all the preferences. Keep x and π "
        "for update, where np.outer(𝟙 − π, x) has the shape of theta.",
        trials=_policy_trials,
        rule=_softmax_chances,
        slips={
            "the weights never change": {"size": lambda *_: 0},
            "the baseline is not taken off": {"size": lambda a, R, *_: a * R},
            "the baseline leaves out this reward": {"size": lambda a, R, old, _: a * (R - old)},
            "the sign is reversed: this is descent": {"size": lambda a, R, _, new: a * (new - R)},
            "α is left out": {"size": lambda a, R, _, new: R - new},
            "only the pulled arm moves": {"direction": lambda a, p, x: np.outer(a * (1 - p), x)},
            "the step is not multiplied by x": {"direction": lambda a, p, x: (a - p)[:, None]},
        },
    ),
]
