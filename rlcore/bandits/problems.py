"""k-armed bandit problems."""

from collections.abc import Sequence

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import Problem
from rlcore.batch import Floats, Ints, normal

MAX_ARMS = 100_000


def _arms(
    k: int | None, values: Sequence[float] | Floats | None, *bounds: float
) -> tuple[int, tuple[float, ...] | None]:
    """The number of arms, and their values if those are fixed."""
    if values is None:
        return _checks.count("k", 10 if k is None else k, MAX_ARMS), None
    array = _checks.numbers("values", values, *bounds)
    if array.ndim != 1:
        raise ValueError(f"values must be a list, one for each arm, not {_checks.brief(values)}")
    _checks.at_most("the number of values", len(array), MAX_ARMS)
    if k is not None and _checks.count("k", k, MAX_ARMS) != len(array):
        raise ValueError(f"k must be left out, or be the number of values ({len(array)}), not {k}")
    return len(array), tuple(array.tolist())


class GaussianBandit(Problem):
    """Arms that pay R ~ Normal(q*(a), noise²). The defaults are the 10-armed testbed.

    Each run draws its own q*(a) ~ Normal(mean, spread²), unless `values` fixes them for all runs.
    Before every step, each q*(a) takes a random step of standard deviation `drift`.
    """

    def __init__(
        self,
        k: int | None = None,
        mean: float = 0.0,
        spread: float = 1.0,
        noise: float = 1.0,
        drift: float = 0.0,
        values: Sequence[float] | Floats | None = None,
    ) -> None:
        self.k, self.values = _arms(k, values)
        self.mean = _checks.number("mean", mean)
        self.spread = _checks.number("spread", spread, 0)
        self.noise = _checks.number("noise", noise, 0)
        self.drift = _checks.number("drift", drift, 0)
        if values is not None and (mean, spread) != (0, 1):
            raise ValueError(
                f"mean and spread must be left out when values fixes q*, not {mean} and {spread}"
            )

    def start(self, runs: int, rng: np.random.Generator) -> None:
        self.rng = rng
        if self.values is None:
            self.set_values(rng.normal(self.mean, self.spread, (self.k, runs)))
        else:
            self.set_values(np.tile(np.array(self.values)[:, None], runs))

    def next_step(self) -> None:
        if self.drift:
            self.set_values(normal(self.q_star, self.drift, self.rng))

    def pull(self, actions: Ints, expected: Floats) -> Floats:
        return normal(expected, self.noise, self.rng)

    def __repr__(self) -> str:
        drawn = f"k={self.k}, mean={self.mean}, spread={self.spread}"
        arms = drawn if self.values is None else f"values={list(self.values)}"
        return f"GaussianBandit({arms}, noise={self.noise}, drift={self.drift})"


class BernoulliBandit(Problem):
    """Arms that pay 1 with probability q*(a), and otherwise 0.

    Each run draws its own q*(a) uniformly from [0, 1], unless `values` fixes them for all runs.
    """

    def __init__(
        self, k: int | None = None, values: Sequence[float] | Floats | None = None
    ) -> None:
        self.k, self.values = _arms(k, values, 0, 1)

    def start(self, runs: int, rng: np.random.Generator) -> None:
        self.rng = rng
        if self.values is None:
            self.set_values(rng.random((self.k, runs)))
        else:
            self.set_values(np.tile(np.array(self.values)[:, None], runs))

    def pull(self, actions: Ints, expected: Floats) -> Floats:
        return (self.rng.random(len(actions)) < expected).astype(float)

    def __repr__(self) -> str:
        arms = f"k={self.k}" if self.values is None else f"values={list(self.values)}"
        return f"BernoulliBandit({arms})"
