"""The least regret that any agent can count on (Lai & Robbins, 1985)."""

import numpy as np
from scipy.special import xlog1py

from rlcore import _checks
from rlcore.bandits.interface import Problem
from rlcore.bandits.problems import BernoulliBandit, GaussianBandit
from rlcore.batch import Floats


def has_bound(problem: Problem) -> bool:
    fixed = isinstance(problem, BernoulliBandit | GaussianBandit) and problem.values is not None
    return fixed and not getattr(problem, "drift", 0)


def lai_robbins(problem: BernoulliBandit | GaussianBandit) -> float:
    """The slope Σ gap(a) / KL(a, best), over the worse arms. In the long run, the regret of an
    agent that does well on all such problems grows by at least this much for each unit of ln t."""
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
    return np.where(abs(x) < 1e-4, x**2 / 2 - x**3 / 6 + x**4 / 12, xlog1py(1 + x, x) - x)
