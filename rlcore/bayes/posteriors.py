"""Conjugate beliefs about an arm's mean reward. `update` returns a new belief."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, generator

SMALLEST_SD = 1e-12
MAX_SAMPLES = 100_000_000


class Belief(ABC):
    """A distribution over an unknown mean."""

    def __post_init__(self) -> None:
        vars(self).update({name: _checks.plain(value) for name, value in vars(self).items()})

    @abstractmethod
    def _family(self) -> tuple[Any, tuple[float, ...]]:
        """SciPy's distribution and its parameters. Freezing the two together would be slow."""

    def density(self, x: ArrayLike) -> Floats:
        family, parameters = self._family()
        return np.asarray(family.pdf(np.asarray(x, dtype=float), *parameters))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The central credible interval: it holds this share of the belief."""
        family, parameters = self._family()
        low, high = family.interval(_checks.number("level", level, 0, 1), *parameters)
        return float(low), float(high)

    def sample(self, size: int = 1, *, seed: int | np.random.Generator | None = None) -> Floats:
        """Draws from the belief. They are fresh each time, unless you give a seed."""
        family, parameters = self._family()
        rng = seed if isinstance(seed, np.random.Generator) else generator(seed)
        size = _checks.count("size", size, MAX_SAMPLES)
        return np.asarray(family.rvs(*parameters, size=size, random_state=rng))


@dataclass(frozen=True)
class Beta(Belief):
    """A belief about a probability θ, with density ∝ θ^(alpha − 1) (1 − θ)^(beta − 1)."""

    alpha: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.number("the prior count alpha", self.alpha, above=0)
        _checks.number("the prior count beta", self.beta, above=0)

    def update(self, heads: float = 0, tails: float = 0) -> "Beta":
        _checks.number("heads", heads, 0)
        _checks.number("tails", tails, 0)
        return Beta(self.alpha + _checks.plain(heads), self.beta + _checks.plain(tails))

    @property
    def mean(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    def _family(self) -> tuple[Any, tuple[float, ...]]:
        return scipy.stats.beta, (self.alpha, self.beta)

    def __repr__(self) -> str:
        return f"Beta({self.alpha:.10g}, {self.beta:.10g})"


def _observations(rewards: ArrayLike) -> Floats:
    return _checks.numbers("rewards", rewards).ravel() if np.size(rewards) else np.empty(0)


@dataclass(frozen=True)
class Normal(Belief):
    """A belief Normal(mean, sd²) about the mean of rewards whose standard deviation, `noise`,
    is known."""

    mean: float = 0.0
    sd: float = 1.0
    noise: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.number("mean", self.mean)
        _checks.number("sd", self.sd, SMALLEST_SD**2)
        _checks.number("noise", self.noise, SMALLEST_SD)

    def update(self, rewards: ArrayLike) -> "Normal":
        # Precisions add, and the new mean weighs the prior and the data by their precisions.
        seen = _observations(rewards)
        precision = 1 / self.sd**2 + len(seen) / self.noise**2
        mean = (self.mean / self.sd**2 + float(seen.sum()) / self.noise**2) / precision
        return Normal(mean, precision**-0.5, self.noise)

    def _family(self) -> tuple[Any, tuple[float, ...]]:
        return scipy.stats.norm, (self.mean, self.sd)


@dataclass(frozen=True)
class NormalInverseGamma(Belief):
    """A belief about Normal rewards whose mean μ and standard deviation σ are both unknown:

    σ² ~ InverseGamma(shape, scale), and μ given σ ~ Normal(mean, σ² / count).

    `density`, `interval` and `sample` are about μ, which follows Student's t.
    """

    mean: float = 0.0
    count: float = 1.0
    shape: float = 1.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.number("mean", self.mean)
        _checks.number("count", self.count, 1e-12)
        _checks.number("shape", self.shape, 0.5)
        _checks.number("scale", self.scale, SMALLEST_SD**2, _checks.LARGEST**3)

    def update(self, rewards: ArrayLike) -> "NormalInverseGamma":
        seen = _observations(rewards)
        if not (n := len(seen)):
            return self
        count, surprise = self.count + n, float(seen.mean()) - self.mean
        squares = n * float(seen.var()) + self.count * n / count * surprise**2
        mean = self.mean + n / count * surprise
        return NormalInverseGamma(mean, count, self.shape + n / 2, self.scale + squares / 2)

    def noise_density(self, sigma: ArrayLike) -> Floats:
        """The density of σ."""
        sigma = np.asarray(sigma, dtype=float)
        of_variance = scipy.stats.invgamma.pdf(sigma**2, self.shape, scale=self.scale)
        return np.asarray(2 * sigma * of_variance)

    def noise_interval(self, level: float = 0.95) -> tuple[float, float]:
        """The central credible interval of σ."""
        level = _checks.number("level", level, 0, 1)
        low, high = scipy.stats.invgamma.interval(level, self.shape, scale=self.scale)
        return float(low**0.5), float(high**0.5)

    def _family(self) -> tuple[Any, tuple[float, ...]]:
        width = (self.scale / (self.shape * self.count)) ** 0.5
        return scipy.stats.t, (2 * self.shape, self.mean, width)


def prior_counts(prior: ArrayLike, k: int | None = None) -> Floats:
    """A Beta prior, shared or for each of k arms, as an array with a row for each arm."""
    allowed = "a pair of positive counts such as (1, 1), or one such pair for each arm"
    if isinstance(prior, Beta):
        prior = prior.alpha, prior.beta
    counts = np.atleast_2d(_checks.numbers("prior", prior))
    if counts.shape[1:] != (2,) or (counts <= 0).any():
        raise ValueError(f"prior must be {allowed}, not {_checks.brief(prior)}")
    if k is not None and np.ndim(prior) == 2 and len(counts) != k:
        raise ValueError(
            f"prior must be one pair, or {k} for the {k} arms, not {len(counts)} pairs"
        )
    return counts if k is None else np.broadcast_to(counts, (k, 2))


def check_successes(rewards: Floats) -> None:
    if not 0 <= rewards.min() <= rewards.max() <= 1:
        worst = rewards[abs(rewards - 0.5).argmax()]
        raise ValueError(
            f"rewards must lie in [0, 1] for BetaThompson, not {worst:g}: "
            "use a BernoulliBandit, or GaussianThompson"
        )
