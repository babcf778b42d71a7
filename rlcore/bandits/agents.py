"""The rules of the bandit agents (Sutton & Barto, 2nd ed., chapter 2; Thompson, 1933).

An agent plays all runs at once. A table, such as Q or N, has a row for each arm and a column for
each run. A and R hold each run's arm and reward. `pick(Q, A)` is Q(A), and `add(Q, A, x)` is
Q(A) ← Q(A) + x.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits.interface import Agent, Setting
from rlcore.batch import Floats, Ints, add, categorical, pick, random_argmax, softmax
from rlcore.bayes.posteriors import SMALLEST_SD, check_successes, prior_counts


@dataclass
class EpsilonGreedy(Agent):
    """Pulls the arm with the highest estimate, but with probability `epsilon` an arm at random.

    `alpha` is a constant step size α, or None for sample averages. `initial` is Q₁.
    """

    epsilon: float = 0.1
    alpha: float | None = None
    initial: float = 0.0

    def __post_init__(self) -> None:
        self.epsilon = _checks.number("epsilon", self.epsilon, 0, 1)
        self.alpha = _checks.step_size(self.alpha)
        self.initial = _checks.number("initial", self.initial)

    def start(self, setting: Setting) -> None:
        self.k, self.runs, self.rng = setting.k, setting.runs, setting.rng
        # Q(a) ← Q₁;  N(a) ← 0
        self.Q = np.full((self.k, self.runs), self.initial, dtype=float)
        self.N = np.zeros((self.k, self.runs))

    def choose(self) -> Ints:
        # A ← argmax Q(a), with ties broken at random
        A = random_argmax(self.Q, self.rng)
        # With probability ε, A ← any of the k arms instead
        (exploring,) = np.nonzero(self.rng.random(self.runs) < self.epsilon)
        A[exploring] = self.k * self.rng.random(len(exploring))  # rounded down, to 0 … k − 1
        return A

    def update(self, A: Ints, R: Floats) -> None:
        # N(A) ← N(A) + 1
        add(self.N, A, 1)
        # Q(A) ← Q(A) + α [R − Q(A)], where α = 1 / N(A) gives the sample average
        alpha = 1 / pick(self.N, A) if self.alpha is None else self.alpha
        add(self.Q, A, alpha * (R - pick(self.Q, A)))

    @property
    def _title(self) -> str:
        return "ε = {epsilon}" if self.epsilon else "greedy"

    def _default_family(self) -> str:
        if self.epsilon:
            return "ε-greedy"
        return "optimistic" if self.initial > 0 else "greedy"


@dataclass
class UCB(Agent):
    """Upper confidence bounds: pulls the arm whose estimate is highest after a bonus for its
    uncertainty. `c` scales the bonus. `alpha` is a constant step size, or None for sample averages.
    """

    c: float = 2.0
    alpha: float | None = None
    family, _title = "UCB", "UCB, c = {c}"

    def __post_init__(self) -> None:
        self.c = _checks.number("c", self.c, 0)
        self.alpha = _checks.step_size(self.alpha)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        # Q(a) ← 0;  N(a) ← 0;  t ← 1
        self.Q = np.zeros((setting.k, setting.runs))
        self.N = np.zeros((setting.k, setting.runs), dtype=np.float32)
        self.t = np.ones(setting.runs, dtype=np.float32)

    def choose(self) -> Ints:
        # bonus(a) = c √(ln t / N(a))
        with np.errstate(divide="ignore", invalid="ignore"):
            self.bonus = np.sqrt(self.c**2 * np.log(self.t) / self.N)
        # An arm that has not been tried comes first.
        self.bonus[self.N == 0] = np.inf
        # A ← argmax [Q(a) + bonus(a)], with ties broken at random
        return random_argmax(self.Q + self.bonus, self.rng)

    def update(self, A: Ints, R: Floats) -> None:
        # t ← t + 1;  N(A) ← N(A) + 1
        self.t += 1
        add(self.N, A, 1)
        # Q(A) ← Q(A) + α [R − Q(A)], where α = 1 / N(A) gives the sample average
        alpha = 1 / pick(self.N, A).astype(float) if self.alpha is None else self.alpha
        add(self.Q, A, alpha * (R - pick(self.Q, A)))


@dataclass
class Softmax(Agent):
    """Boltzmann exploration: an arm with a higher estimate is pulled more often. A low
    `temperature` τ is nearly greedy. `alpha` is a constant step size, or None for sample averages.
    `initial` is Q₁."""

    temperature: float = 0.2
    alpha: float | None = None
    initial: float = 0.0
    family, _title = "softmax", "softmax, τ = {temperature}"

    def __post_init__(self) -> None:
        self.temperature = _checks.number("temperature", self.temperature, above=0)
        self.alpha = _checks.step_size(self.alpha)
        self.initial = _checks.number("initial", self.initial)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        # Q(a) ← Q₁;  N(a) ← 0
        self.Q = np.full((setting.k, setting.runs), self.initial, dtype=float)
        self.N = np.zeros((setting.k, setting.runs))

    def choose(self) -> Ints:
        # π(a) = exp(Q(a) / τ) / Σ_b exp(Q(b) / τ)
        self.pi = softmax(self.Q, self.temperature)
        # A ~ π
        return categorical(self.pi, self.rng)

    def update(self, A: Ints, R: Floats) -> None:
        # N(A) ← N(A) + 1
        add(self.N, A, 1)
        # Q(A) ← Q(A) + α [R − Q(A)], where α = 1 / N(A) gives the sample average
        alpha = 1 / pick(self.N, A) if self.alpha is None else self.alpha
        add(self.Q, A, alpha * (R - pick(self.Q, A)))


@dataclass
class GradientBandit(Agent):
    """Learns a preference H(a) for each arm by stochastic gradient ascent, with the step size
    `alpha`. Without a `baseline`, R̄ stays 0."""

    alpha: float = 0.1
    baseline: bool = True
    family, _title = "gradient", "gradient, α = {alpha}"

    def __post_init__(self) -> None:
        self.alpha = _checks.number("alpha", self.alpha, above=0)
        self.baseline = _checks.flag("baseline", self.baseline)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        # H(a) ← 0;  R̄ ← 0;  t ← 0
        self.H = np.zeros((setting.k, setting.runs))
        self.R_bar = np.zeros(setting.runs)
        self.t = np.zeros(setting.runs)

    def choose(self) -> Ints:
        # π(a) = exp(H(a)) / Σ_b exp(H(b))
        self.pi = softmax(self.H)
        # A ~ π
        return categorical(self.pi, self.rng)

    def update(self, A: Ints, R: Floats) -> None:
        if self.baseline:
            # R̄ ← R̄ + (R − R̄) / t: the average of all rewards so far, this one included
            self.t += 1
            self.R_bar += (R - self.R_bar) / self.t
        # H(a) ← H(a) + α (R − R̄) (1[a = A] − π(a)), for every arm a
        step = self.alpha * (R - self.R_bar)
        add(self.H, A, step)
        self.H -= step.astype(self.pi.dtype) * self.pi


@dataclass
class BetaThompson(Agent):
    """Thompson sampling for rewards of 0 or 1. `prior` is a pair of counts (successes, failures),
    or one pair for each arm. A reward between 0 and 1 counts as that fraction of a success."""

    prior: ArrayLike = (1, 1)
    family = "Thompson"

    def __post_init__(self) -> None:
        prior_counts(self.prior)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        self.prior_S, self.prior_F = np.hsplit(prior_counts(self.prior, setting.k), 2)
        # S(a) ← 0 successes;  F(a) ← 0 failures
        self.S = np.zeros((setting.k, setting.runs))
        self.F = np.zeros((setting.k, setting.runs))

    def choose(self) -> Ints:
        # θ(a) ~ Beta(S(a) + prior successes, F(a) + prior failures)
        self.theta = self.rng.beta(self.S + self.prior_S, self.F + self.prior_F)
        # A ← argmax θ(a)
        return random_argmax(self.theta, self.rng)

    def update(self, A: Ints, R: Floats) -> None:
        check_successes(R)
        # S(A) ← S(A) + R;  F(A) ← F(A) + (1 − R)
        add(self.S, A, R)
        add(self.F, A, 1 - R)

    @property
    def _title(self) -> str:
        (a, b), *others = np.unique(prior_counts(self.prior), axis=0)
        return "Thompson, priors by arm" if others else f"Thompson, Beta({a:g}, {b:g})"


@dataclass
class GaussianThompson(Agent):
    """Thompson sampling for Normal rewards. The prior on each arm's mean is Normal(m₀, s₀²), where
    m₀ is `prior_mean` and s₀ is `prior_sd`.

    `noise` is the rewards' standard deviation σ. With None, each arm's σ is learned as well, from
    the prior NormalInverseGamma(m₀, count=1, shape=1, scale=s₀²).
    """

    prior_mean: float = 0.0
    prior_sd: float = 1.0
    noise: float | None = 1.0
    family = "Thompson"

    def __post_init__(self) -> None:
        self.prior_mean = _checks.number("prior_mean", self.prior_mean)
        self.prior_sd = _checks.number("prior_sd", self.prior_sd, SMALLEST_SD)
        if self.noise is not None:
            self.noise = _checks.number("noise", self.noise, SMALLEST_SD)

    def start(self, setting: Setting) -> None:
        self.rng, shape = setting.rng, (setting.k, setting.runs)
        # Q(a) ← m₀. This is the posterior mean.
        self.Q = np.full(shape, self.prior_mean, dtype=float)
        if self.noise is None:
            # N(a) ← 1;  scale(a) ← s₀²
            self.N = np.ones(shape)
            self.scale = np.full(shape, self.prior_sd**2, dtype=float)
        else:
            # N(a) ← σ² / s₀², since the prior is worth that many rewards
            self.N = np.full(shape, (self.noise / self.prior_sd) ** 2)

    def choose(self) -> Ints:
        if self.noise is None:
            # σ²(a) ~ InverseGamma((N(a) + 1) / 2, scale(a))
            variance = self.scale / self.rng.standard_gamma((self.N + 1) / 2)
        else:
            variance = np.asarray(self.noise**2)
        # μ(a) ~ Normal(Q(a), σ² / N(a))
        self.mu = self.Q + np.sqrt(variance / self.N) * self.rng.standard_normal(self.Q.shape)
        # A ← argmax μ(a)
        return random_argmax(self.mu, self.rng)

    def update(self, A: Ints, R: Floats) -> None:
        # N(A) ← N(A) + 1
        add(self.N, A, 1)
        N, error = pick(self.N, A), R - pick(self.Q, A)
        if self.noise is None:
            # scale(A) ← scale(A) + (N(A) − 1) / N(A) · [R − Q(A)]² / 2
            add(self.scale, A, (N - 1) / N * error**2 / 2)
        # Q(A) ← Q(A) + [R − Q(A)] / N(A)
        add(self.Q, A, error / N)

    @property
    def _title(self) -> str:
        noise = "σ learned" if self.noise is None else "σ = {noise}"
        return "Thompson, N({prior_mean}, {prior_sd}²), " + noise
