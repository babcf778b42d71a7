"""The least regret that any agent can count on (Lai & Robbins, 1985)."""

import numpy as np
from scipy.special import rel_entr

from rlcore import _checks
from rlcore.bandits.interface import Problem
from rlcore.bandits.problems import BernoulliBandit, GaussianBandit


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
    divergence = rel_entr(worse, best) + rel_entr(1 - worse, 1 - best)
    return float(np.sum((best - worse) / divergence))
