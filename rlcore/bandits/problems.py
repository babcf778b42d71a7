"""k-armed bandit problems, and the least regret that they allow."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from rlcore import _checks
from rlcore.bandits.interface import Problem
from rlcore.batch import Floats, Ints, normal

MAX_ARMS = 100_000


Values = Sequence[float] | Floats | Mapping[str, float]


def _arms(
    k: int | None, values: Values | None, *bounds: float
) -> tuple[int, tuple[float, ...] | None, tuple[str, ...]]:
    """The number of arms, their values if those are fixed, and their names if they have any."""
    if values is None:
        return _checks.count("k", 10 if k is None else k, MAX_ARMS), None, ()
    names: tuple[str, ...] = ()
    if isinstance(values, Mapping):
        names, values = tuple(map(str, values)), list(values.values())
        if len(set(names)) < len(names):
            raise ValueError(f"values must give each arm its own name, not {_checks.brief(names)}")
    array = _checks.numbers("values", values, *bounds)
    if array.ndim != 1:
        raise ValueError(f"values must be a list, one for each arm, not {_checks.brief(values)}")
    _checks.at_most("the number of values", len(array), MAX_ARMS)
    if k is not None and _checks.count("k", k, MAX_ARMS) != len(array):
        raise ValueError(f"k must be left out, or be the number of values ({len(array)}), not {k}")
    return len(array), tuple(array.tolist()), names


class GaussianBandit(Problem):
    """Arms that pay R ~ Normal(q*(a), noise²). The defaults are the 10-armed testbed.

    Each run draws its own q*(a) ~ Normal(mean, spread²), unless `values` fixes them for all runs.
    A dict of values also names the arms. Before every step, each q*(a) takes a random step of
    standard deviation `drift`.
    """

    def __init__(
        self,
        k: int | None = None,
        mean: float = 0.0,
        spread: float = 1.0,
        noise: float = 1.0,
        drift: float = 0.0,
        values: Values | None = None,
    ) -> None:
        self.k, self.values, self.arm_names = _arms(k, values)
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
    A dict of values also names the arms.
    """

    def __init__(self, k: int | None = None, values: Values | None = None) -> None:
        self.k, self.values, self.arm_names = _arms(k, values, 0, 1)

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


def has_bound(problem: Problem) -> bool:
    fixed = isinstance(problem, BernoulliBandit | GaussianBandit) and problem.values is not None
    return fixed and not getattr(problem, "drift", 0)


def lai_robbins(problem: BernoulliBandit | GaussianBandit) -> float:
    """The slope of the least regret that any agent can count on (Lai & Robbins, 1985).

    It is Σ gap(a) / KL(a, best), over the worse arms. In the long run, the regret of an agent that
    does well on all such problems grows by at least this much for each unit of ln t.
    """
    if not has_bound(problem):
        raise ValueError(
            "problem must be a BernoulliBandit or GaussianBandit with fixed values and no drift, "
            f"not {_checks.brief(problem)}"
        )
    values = np.array(problem.values)
    best, worse = values.max(), values[values < values.max()]
    if isinstance(problem, GaussianBandit):
        return float(np.sum(2 * problem.noise**2 / (best - worse)))  # KL = gap² / 2σ²
    if best == 1:  # One failure rules an arm out: the divergence is infinite.
        return 0.0
    # KL = p ln(p / q) + (1 − p) ln((1 − p) / (1 − q)), for an arm p and the best arm q. Those two
    # terms cancel when p is near q, so it is written as two that are never negative.
    gaps = best - worse
    divergence = best * _excess(-gaps / best) + (1 - best) * _excess(gaps / (1 - best))
    return float(np.sum(gaps / divergence))


def _excess(x: Floats) -> Floats:
    """(1 + x) ln(1 + x) − x; near 0, by its series."""
    series = x**2 / 2 - x**3 / 6 + x**4 / 12
    return np.where(abs(x) < 1e-4, series, scipy.special.xlog1py(1 + x, x) - x)
