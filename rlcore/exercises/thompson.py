"""The exercises of lesson 02."""

from typing import Any

import numpy as np
import scipy

from rlcore.bandits import SimpleAgent
from rlcore.batch import Floats
from rlcore.bayes import Beta, probability_best
from rlcore.exercises.choices import AgentExercise, RandomExercise, random_bandits
from rlcore.exercises.exercise import Case, Exercise
from rlcore.exercises.values import drawn, show, whole


def posterior_update(alpha: float, beta: float, rewards: list[int]) -> tuple[float, float]:
    heads = sum(rewards)
    return alpha + heads, beta + len(rewards) - heads


def _posterior_case(rng: np.random.Generator) -> tuple[Any, ...]:
    rewards = rng.integers(2, size=whole(rng, 0, 30)).tolist()
    return whole(rng, 1, 40) / 2, whole(rng, 1, 40) / 4, rewards


POSTERIOR_UPDATE = Exercise(
    posterior_update,
    "Each 1 adds one to alpha, and each 0 adds one to beta. Return the two numbers as a pair.",
    _posterior_case,
    {
        "You add the 0s to alpha and the 1s to beta. Swap them.": {
            "sum(rewards)": "rewards.count(0)"
        },
        "You add all the pulls to beta. Add only the 0s.": {" - heads": ""},
        "You left out the prior. Add it to the counts.": {"alpha + ": "", "beta + ": ""},
        "You never change beta. Add the number of 0s to it.": {" + len(rewards) - heads": ""},
        "You add an extra 1 to each count. Add only the 1s and the 0s.": {" + ": " + 1 + "},
    },
)


def p_best(alphas: Floats, betas: Floats, samples: int, rng: np.random.Generator) -> Floats:
    draws = rng.beta(alphas, betas, size=(samples, len(alphas)))
    wins = np.bincount(draws.argmax(axis=1), minlength=len(alphas))
    return wins / samples


def _chances(alphas: Floats, betas: Floats) -> Floats:
    return probability_best(list(map(Beta, alphas, betas)))


def _p_best_case(rng: np.random.Generator) -> tuple[Any, ...]:
    counts = 1 + rng.integers(whole(rng, 2, 120), size=(2, whole(rng, 2, 5))) / 2
    return *counts, whole(rng, 1, 150)


P_BEST = RandomExercise(
    p_best,
    "rng.beta(alphas, betas, size=(samples, len(alphas))) has one row for each sample. Find the "
    "winner of each row, and count the wins. An arm that never wins must get the share 0.",
    drawn(_p_best_case, 60)
    + [
        (np.array(alphas, float), np.array(betas, float), 5000)
        for alphas, betas in [
            ([2, 1, 1], [1, 1, 2]),
            ([0.5, 1], [1.5, 0.5]),
            ([60, 50, 1], [40, 50, 1]),
            ([90, 1], [10, 99]),
            ([1, 100], [1, 1]),
        ]
    ],
    {
        "You return counts. Divide them by samples.": {" / samples": ""},
        "You draw with size=samples. Use size=(samples, len(alphas)).": {", len(alphas))": ")"},
        "You use the posterior means. Draw samples, and count how often each arm wins.": [
            {"wins / samples": "alphas / (alphas + betas)"},
            {"wins / samples": "alphas / (alphas + betas) / sum(alphas / (alphas + betas))"},
        ],
        "The worst arm wins. Take the highest draw of rng.beta(alphas, betas).": {"max": "min"},
        "You add 1 to alphas and betas. Use them as they are, because they include the prior.": {
            "(alphas, betas": "(alphas + 1, betas + 1"
        },
        "You leave out an arm that never wins. Give it a 0.": {", minlength=len(alphas)": ""},
    },
    chances=_chances,
    seconds=20,
)


def thompson_step(S: Floats, F: Floats, rng: np.random.Generator) -> int:
    return int(np.argmax(rng.beta(S + 1, F + 1)))


THOMPSON_STEP = RandomExercise(
    thompson_step,
    "rng.beta takes two arrays, and draws one θ for each arm. The flat prior adds 1 to each count.",
    drawn(lambda rng: (*rng.integers(whole(rng, 2, 60), size=(2, whole(rng, 2, 6))), 150), 80)
    + [
        (np.array(S), np.array(F), 4000)
        for S, F in [
            ([0, 0], [0, 5]),
            ([0, 5], [0, 0]),
            ([0, 99], [0, 0]),
            ([1, 0], [9, 0]),
            ([9, 0], [1, 0]),
            ([59, 49], [39, 49]),
            ([2, 0], [1, 3]),
        ]
    ],
    {
        "You left out the flat prior. Add 1 to S and to F.": {" + 1": ""},
        "The worst arm wins. Take the highest draw of rng.beta(S + 1, F + 1).": {"max": "min"},
        "Your second count is all the pulls. Use only the failures.": {"F + 1": "S + F + 1"},
        "You compare the posterior means. Compare one random draw from each posterior.": {
            "rng.beta(S + 1, F + 1)": "(S + 1) / (S + F + 2)"
        },
        "You draw a reward for each arm. Draw its θ, with rng.beta.": {
            "rng.beta(S + 1, F + 1)": "rng.binomial(1, (S + 1) / (S + F + 2))"
        },
    },
    chances=lambda S, F: _chances(S + 1, F + 1),
)


class NormalThompson(SimpleAgent):
    def __init__(self, m0: float, s0: float, sigma: float) -> None:
        self.m0, self.s0, self.sigma = m0, s0, sigma

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.rng, self.n, self.total = rng, np.zeros(k), np.zeros(k)

    def posterior(self) -> tuple[Floats, Floats]:
        variance = 1 / (1 / self.s0**2 + self.n / self.sigma**2)
        m = variance * (self.m0 / self.s0**2 + self.total / self.sigma**2)
        return m, np.sqrt(variance)

    def choose(self) -> int:
        m, s = self.posterior()
        return int(self.rng.normal(m, s).argmax())

    def update(self, action: int, reward: float) -> None:
        self.n[action] += 1
        self.total[action] += reward


def _normal_chances(agent: NormalThompson) -> Any:
    # P(a is best) = ∫ φ(z) Π Φ((m_a + s_a z − m_b) / s_b) dz, over the other arms b
    m, s = (values[:, None] for values in agent.posterior())
    z, arms = np.linspace(-7, 7, 141), range(len(m))
    factors = scipy.special.ndtr(((m + s * z)[:, None] - m) / s)
    factors[arms, arms] = np.exp(-(z**2) / 2)
    chances = factors.prod(axis=1).sum(axis=1)
    return chances / chances.sum()


def _posterior_in_words(agent: NormalThompson) -> str:
    m, s = agent.posterior()
    return f"Now m should be {show(m, 3)}, and s should be {show(s, 3)}."


def _normal_cases() -> list[Case]:
    rng = np.random.default_rng(0)

    def case(m0: float, s0: float, sigma: float, shape: tuple[int, int, int], plays: int) -> Case:
        return random_bandits(
            rng, {"m0": m0, "s0": s0, "sigma": sigma}, shape, plays, m0, s0, sigma
        )

    priors = (1.5, 3.0, 2.0), (-0.4, 0.2, 0.3), (0.0, 4.0, 9.0), (-2.0, 0.6, 0.25)
    short = [case(*prior, (1, 4, 2 + i % 2), 1000) for i, prior in enumerate(priors)]
    longer = [case(*prior, (6, 8, 2), 80) for prior in priors]
    return [*short, *longer, case(0.0, 1.0, 1.0, (20, 150, 4), 1)]


NORMAL_THOMPSON = AgentExercise(
    NormalThompson,
    "You need two arrays: the number of rewards of each arm, and their sum. From them, choose can "
    "compute m and s for all arms at once. rng.normal(m, s) takes s, not s².",
    _normal_cases(),
    {
        "You draw with the variance s². Use the standard deviation s.": {"np.sqrt": ""},
        "You draw with the precision 1 / s². Use the standard deviation s.": {"np.sqrt": "1 / "},
        "You draw with the noise σ. Use the posterior's standard deviation s.": {
            "np.sqrt(variance)": "np.full_like(m, self.sigma)"
        },
        "You draw a reward, with the noise σ added. Draw the arm's mean, with s alone.": {
            "(variance)": "(variance + self.sigma**2)"
        },
        "You left out m₀. Add m₀ / s₀² in the formula for m.": {"self.m0 / self.s0**2 + ": ""},
        "You left out σ. Divide n and the sum of the rewards by σ².": {" / self.sigma**2": ""},
        "You divide by σ. Divide by σ².": {"sigma**2": "sigma"},
        "You divide by s₀. Divide by s₀².": {"s0**2": "s0"},
    },
    chances=_normal_chances,
    describe=_posterior_in_words,
)
