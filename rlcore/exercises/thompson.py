"""The exercises of lesson 02."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from rlcore.bandits import SimpleAgent
from rlcore.batch import Floats
from rlcore.bayes import Beta, probability_best
from rlcore.exercises.agent import AgentExercise, Run, Trial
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


class NormalThompson(SimpleAgent):
    def __init__(self, m0: float, s0: float, sigma: float) -> None:
        self.m0, self.s0, self.sigma = m0, s0, sigma

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.rng, self.n, self.total = rng, np.zeros(k), np.zeros(k)

    def choose(self) -> int:
        variance = 1 / (1 / self.s0**2 + self.n / self.sigma**2)
        mean = variance * (self.m0 / self.s0**2 + self.total / self.sigma**2)
        draws = mean + np.sqrt(variance) * self.rng.standard_normal(len(mean))
        return int(draws.argmax())

    def update(self, action: int, reward: float) -> None:
        self.n[action] += 1
        self.total[action] += reward


def _normal_chances(
    k: int,
    run: Run,
    m0: float,
    s0: float,
    sigma: float,
    given: Any = lambda *three: three,
    spread: Any = lambda s, sigma: s,
) -> Iterator[Floats]:
    m0, s0, sigma = given(m0, s0, sigma)
    m, n, z = np.full(k, m0), np.full(k, (sigma / s0) ** 2), np.linspace(-7, 7, 141)
    for _, A, R in run:
        # P(a is best) = ∫ φ(z) Π Φ((m_a + s_a z − m_b) / s_b) dz, over the other arms b
        s = spread(sigma / np.sqrt(n), sigma)[:, None]
        below = ndtr(((m[:, None] + s * z)[:, None] - m[:, None]) / s)
        below[range(k), range(k)] = np.exp(-(z**2) / 2)
        chances = below.prod(axis=1).sum(axis=1)
        yield chances / chances.sum()
        n[A] += 1
        m[A] += (R - m[A]) / n[A]


def _normal_trials(rng: np.random.Generator) -> list[Trial]:
    def trial(m0: float, s0: float, sigma: float, k: int, steps: int, **sizes: int) -> Trial:
        settings = {"m0": m0, "s0": s0, "sigma": sigma}
        return Trial(rng, settings, k, steps, mean=m0, spread=s0, noise=sigma, **sizes)

    priors = (1.5, 3.0, 2.0), (-0.4, 0.2, 0.3), (0.0, 4.0, 9.0), (-2.0, 0.6, 0.25)
    short = [trial(*prior, 2 + i % 2, 4, plays=1000) for i, prior in enumerate(priors)]
    longer = [trial(*prior, 2, 8, problems=6, plays=80) for prior in priors]
    return [*short, *longer, trial(0.0, 1.0, 1.0, 4, 150, problems=20)]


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
    AgentExercise(
        NormalThompson,
        "Two arrays are memory enough: each arm's number of rewards, and their sum. From them, "
        "choose works out every m and s at once. rng.normal(m, s) takes s, not s².",
        trials=_normal_trials,
        rule=_normal_chances,
        slips={
            "it draws with the variance s²; use s": {"spread": lambda s, _: s**2},
            "it draws with the precision 1 / s²; use s": {"spread": lambda s, _: s**-2},
            "it draws with the noise σ; use s": {"spread": lambda s, sigma: 0 * s + sigma},
            "it draws a reward; draw the arm's mean": {"spread": np.hypot},
            "m₀ is left out": {"given": lambda m0, s0, sigma: (0.0, s0, sigma)},
            "σ is left out": {"given": lambda m0, s0, sigma: (m0, s0, 1)},
            "σ is not squared": {"given": lambda m0, s0, sigma: (m0, s0, sigma**0.5)},
            "s₀ is not squared": {"given": lambda m0, s0, sigma: (m0, s0**0.5, sigma)},
        },
    ),
]
