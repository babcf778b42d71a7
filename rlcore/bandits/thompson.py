"""Thompson sampling: draw each arm's mean from its posterior, and pull the best of the draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits.interface import Agent, Setting
from rlcore.batch import Floats, Ints, add, pick, random_argmax
from rlcore.bayes.posteriors import SMALLEST_SD, prior_counts
from rlcore.labels import default_label, settable


@dataclass
class BetaThompson(Agent):
    """For rewards of 0 or 1. `prior` is a pair of counts (successes, failures), or one pair for
    each arm. A reward in between counts as that fraction of a success."""

    prior: ArrayLike = (1, 1)

    def __post_init__(self) -> None:
        prior_counts(self.prior)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        counts = prior_counts(self.prior, setting.k).T
        self.successes, self.failures = np.repeat(counts[:, :, None], setting.runs, axis=2)

    def choose(self) -> Ints:
        # θ(a) ~ Beta(S(a), F(a)), prior counts included; A = argmax θ(a)
        self.draws = self.rng.beta(self.successes, self.failures)
        return random_argmax(self.draws, self.rng)

    def update(self, actions: Ints, rewards: Floats) -> None:
        if not 0 <= rewards.min() <= rewards.max() <= 1:
            worst = rewards[abs(rewards - 0.5).argmax()]
            raise ValueError(
                f"rewards must lie in [0, 1] for BetaThompson, not {worst:g}: "
                "use a BernoulliBandit, or GaussianThompson"
            )
        add(self.successes, actions, rewards)
        add(self.failures, actions, 1 - rewards)

    @settable
    def family(self) -> str:
        return "Thompson"

    @default_label
    def label(self) -> str:
        (a, b), *others = np.unique(prior_counts(self.prior), axis=0)
        return "Thompson, own priors" if others else f"Thompson, Beta({a:g}, {b:g})"


@dataclass
class GaussianThompson(Agent):
    """For Normal rewards, from a prior Normal(prior_mean, prior_sd²) on each arm's mean.

    `noise` is the rewards' standard deviation, or None to learn it for each arm, from the prior
    NormalInverseGamma(prior_mean, count=1, shape=1, scale=prior_sd²).
    """

    prior_mean: float = 0.0
    prior_sd: float = 1.0
    noise: float | None = 1.0

    def __post_init__(self) -> None:
        self.prior_mean = _checks.number("prior_mean", self.prior_mean)
        self.prior_sd = _checks.number("prior_sd", self.prior_sd, SMALLEST_SD)
        if self.noise is not None:
            self.noise = _checks.number("noise", self.noise, SMALLEST_SD)

    def start(self, setting: Setting) -> None:
        self.rng, shape = setting.rng, (setting.k, setting.runs)
        self.values = np.full(shape, self.prior_mean)  # the posterior mean
        # The prior is worth σ² / prior_sd² rewards, and the counts start from there.
        worth = 1.0 if self.noise is None else (self.noise / self.prior_sd) ** 2
        self.counts = np.full(shape, worth)
        if self.noise is None:
            self.scales = np.full(shape, self.prior_sd**2)

    def choose(self) -> Ints:
        if self.noise is None:
            # σ² ~ InverseGamma(shape, scale); the shape starts at 1 and gains ½ with each reward.
            variance = self.scales / self.rng.standard_gamma((self.counts + 1) / 2)
        else:
            variance = np.asarray(self.noise**2)
        # μ(a) ~ Normal(m(a), σ² / n(a)); A = argmax μ(a)
        luck = self.rng.standard_normal(self.values.shape)
        self.draws = self.values + np.sqrt(variance / self.counts) * luck
        return random_argmax(self.draws, self.rng)

    def update(self, actions: Ints, rewards: Floats) -> None:
        # n ← n + 1; m ← m + (R − m) / n
        add(self.counts, actions, 1)
        n, error = pick(self.counts, actions), rewards - pick(self.values, actions)
        add(self.values, actions, error / n)
        if self.noise is None:
            # scale ← scale + (n − 1) / n · (R − m)² / 2, with m as it was before
            add(self.scales, actions, (n - 1) / n * error**2 / 2)

    @settable
    def family(self) -> str:
        return "Thompson"

    @default_label
    def label(self) -> str:
        noise = "σ learned" if self.noise is None else f"σ = {self.noise:g}"
        return f"Thompson, N({self.prior_mean:g}, {self.prior_sd:g}²), {noise}"
