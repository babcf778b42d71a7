"""The exercises of lesson 02."""

from typing import Any

import numpy as np

from rlcore.batch import Floats
from rlcore.exercises.exercise import SURPRISE, Exercise, RandomExercise


def posterior_update(alpha: float, beta: float, rewards: list[int]) -> tuple[float, float]:
    heads = sum(rewards)
    return alpha + heads, beta + len(rewards) - heads


def thompson_step(S: Floats, F: Floats, rng: np.random.Generator) -> int:
    return int(np.argmax(rng.beta(S + 1, F + 1)))


def p_best(alphas: Floats, betas: Floats, samples: int, rng: np.random.Generator) -> Floats:
    draws = rng.beta(alphas, betas, size=(samples, len(alphas)))
    return np.bincount(draws.argmax(axis=1), minlength=len(alphas)) / samples


def _by_means(S: Floats, F: Floats, rng: np.random.Generator) -> Any:
    return np.argmax((S + 1) / (S + F + 2))


SAMPLES = 20_000

EXERCISES = [
    Exercise(
        posterior_update,
        "Each 1 adds one to alpha, and each 0 adds one to beta. Return the two as a pair.",
        [
            {"alpha": 1, "beta": 1, "rewards": [1, 1, 0]},
            {"alpha": 9, "beta": 0.5, "rewards": [0, 0, 0, 1, 0]},
            {"alpha": 2, "beta": 3, "rewards": []},
        ],
        {
            "the 1s and the 0s are swapped": lambda a, b, r: (a + len(r) - sum(r), b + sum(r)),
            "it adds all pulls to beta; add only the 0s": lambda a, b, r: (a + sum(r), b + len(r)),
            "the prior is dropped": lambda a, b, r: (sum(r), len(r) - sum(r)),
            "beta is never updated": lambda a, b, r: (a + sum(r), b),
            "it adds 1 to the counts, but they are the prior already": lambda a, b, r: (
                posterior_update(a + 1, b + 1, r)
            ),
        },
    ),
    RandomExercise(
        thompson_step,
        "rng.beta takes two arrays, and draws one θ for each arm. Remember the flat prior's +1.",
        [
            {"S": np.array([1, 2, 1]), "F": np.array([1, 1, 3])},
            {"S": np.array([59, 49, 0]), "F": np.array([39, 49, 0])},
            {"S": np.array([0, 0]), "F": np.array([0, 5])},
        ],
        {
            "the flat prior's +1 is missing from the counts": lambda S, F, rng: rng.beta(
                S, F
            ).argmax(),
            "it returns the highest draw; return that arm's number": lambda S, F, rng: rng.beta(
                S + 1, F + 1
            ).max(),
            "it is greedy on the posterior means; draw a θ instead": _by_means,
            "S and F are swapped, or the lowest draw wins": lambda S, F, rng: thompson_step(
                F, S, rng
            ),
            "its second count is all pulls; use the failures": lambda S, F, rng: thompson_step(
                S, S + F, rng
            ),
            "it draws rewards; draw each arm's θ": lambda S, F, rng: np.argmax(
                rng.random(len(S)) < (S + 1) / (S + F + 2)
            ),
        },
    ),
    Exercise(
        p_best,
        "rng.beta(alphas, betas, size=(samples, len(alphas))) has a row for each sample. Find its "
        "winner, and count. An arm that never wins still needs its 0.",
        [
            {
                "alphas": np.array(a),
                "betas": np.array(b),
                "samples": SAMPLES,
                "rng": np.random.default_rng(0),
            }
            for a, b in [([2, 1, 1], [1, 1, 2]), ([60, 50, 1], [40, 50, 1]), ([90, 1], [10, 99])]
        ],
        {
            "these are counts; divide them by samples": lambda a, b, n, rng: (
                n * p_best(a, b, n, rng)
            ),
            "it draws with size=samples; use size=(samples, len(alphas))": lambda a, b, n, rng: (
                rng.beta(a, b, n)
            ),
            "these are the posterior means": lambda a, b, n, rng: a / (a + b),
            "these are the means, scaled to add up to 1": lambda a, b, n, rng: (
                a / (a + b) / sum(a / (a + b))
            ),
            "alphas and betas are swapped, or the lowest draw wins": lambda a, b, n, rng: p_best(
                b, a, n, rng
            ),
            "it adds 1 to the counts, but they hold the prior already": lambda a, b, n, rng: p_best(
                a + 1, b + 1, n, rng
            ),
            "an arm that never wins is left out": lambda *case: np.trim_zeros(p_best(*case), "b"),
        },
        tolerance=SURPRISE * (2 * 0.25 / SAMPLES) ** 0.5,
    ),
]
