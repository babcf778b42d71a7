"""The exercises of lesson 02."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlcore.batch import Floats
from rlcore.bayes import Beta, probability_best
from rlcore.exercises.exercise import Case, Exercise, RandomExercise, Report, plausible
from rlcore.exercises.guard import Crash
from rlcore.exercises.values import array_of, same, show, whole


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


def _chances(alphas: Floats, betas: Floats) -> Floats:
    return probability_best(list(map(Beta, alphas, betas)))


def _p_best_case(rng: np.random.Generator) -> tuple[Any, ...]:
    counts = 1 + rng.integers(whole(rng, 2, 120), size=(2, whole(rng, 1, 5))) / 2
    return *counts, whole(rng, 1, 150), np.random.default_rng(rng.integers(2**32))


class _SharesOfWins(Exercise):
    """The shares must come from `samples` draws, and fit the exact chances."""

    def _draw(self, count: int = 60) -> Sequence[Any]:
        telling = [([2, 1, 1], [1, 1, 2]), ([0.5, 1], [1.5, 0.5]), ([60, 50, 1], [40, 50, 1])]
        return [*super()._draw(count)] + [
            (*np.array(counts, float), 5000, np.random.default_rng(seed))
            for seed, counts in enumerate([*telling, ([90, 1], [10, 99]), ([1, 100], [1, 1])])
        ]

    def _fault(self, outcome: Any, case: Case) -> Report:
        chances, samples = _chances(case["alphas"], case["betas"]), case["samples"]
        if (shares := array_of(outcome, chances.shape)) is not None:
            wins = (shares * samples).round()
            counted = same(shares.tolist(), (wins / samples).tolist()) and wins.sum() == samples
            if counted and all(map(plausible, wins.astype(int), [samples] * len(wins), chances)):
                return {}
        own = outcome.report() if isinstance(outcome, Crash) else {"returned": show(outcome)}
        return own | {"expected": f"wins / {samples}, on average {show(chances.round(3))}"}

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        # Five standard errors of the difference between two shares, or two counts.
        return same(one, other, 5 * np.sqrt(0.5 / case["samples"]) * max(1, np.sum(other)))


EXERCISES = [
    Exercise(
        posterior_update,
        "Each 1 adds one to alpha, and each 0 adds one to beta. Return the two as a pair.",
        lambda rng: (
            whole(rng, 1, 40) / 2,
            whole(rng, 1, 40) / 4,
            rng.integers(2, size=whole(rng, 0, 30)).tolist(),
        ),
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
        lambda rng: tuple(rng.integers(whole(rng, 2, 60), size=(2, whole(rng, 1, 6)))),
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
        chances=lambda S, F: _chances(S + 1, F + 1),
        telling=[
            *np.array(
                [
                    [[0, 0], [0, 5]],
                    [[0, 5], [0, 0]],
                    [[0, 99], [0, 0]],
                    [[1, 0], [9, 0]],
                    [[9, 0], [1, 0]],
                    [[59, 49], [39, 49]],
                    [[2, 0], [1, 3]],
                ]
            )
        ],
    ),
    _SharesOfWins(
        p_best,
        "rng.beta(alphas, betas, size=(samples, len(alphas))) has a row for each sample. Find its "
        "winner, and count. An arm that never wins still needs its 0.",
        _p_best_case,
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
        asked="for each arm, the share of the `samples` draws that it wins",
        seconds=20,
    ),
]
