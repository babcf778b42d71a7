"""From action values to policies, and from two policies to importance ratios."""

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.tasks import Episodes
from rlcore.tasks.episodes import Flags


def greedy(q: Floats, among: Flags) -> Floats:
    """The policy that takes a best of these actions, along the last axis. Ties share equally."""
    scores = np.where(among, q, -np.inf)
    best = scores == scores.max(axis=-1, keepdims=True)
    return np.asarray(best / best.sum(axis=-1, keepdims=True))


def known(q: Floats, allowed: Flags) -> Flags:
    """The actions whose value is not NaN; where there is none, all that are allowed."""
    some = allowed & ~np.isnan(q)
    return np.asarray(some | (allowed & ~some.any(axis=-1, keepdims=True)))


def improve(q: ArrayLike, *, epsilon: float = 0.0) -> Floats:
    """The ε-greedy policy for q. Tied actions share equally. One whose value is NaN gets nothing,
    unless the whole row is unknown."""
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    given = np.asarray(q, dtype=float)
    values = _checks.numbers("q", np.where(np.isnan(given), 0, given))
    if values.ndim != 2:
        raise ValueError(f"q must have the shape (states, actions), not {values.shape}")
    offered = known(given, np.ones(values.shape, dtype=bool))
    uniform = offered / offered.sum(axis=1, keepdims=True)
    return np.asarray((1 - epsilon) * greedy(values, offered) + epsilon * uniform)


def products_to_end(episodes: Episodes, factors: Floats) -> tuple[Floats, Floats]:
    """At each step t, the product of the factors from t to its episode's end; and from t + 1."""
    with np.errstate(over="ignore", invalid="ignore"):
        from_now = episodes.products(factors)
    if not (from_now < 1e100).all():
        raise ValueError("behaviour must be nearer to the target: an importance ratio overflows")
    from_next = np.roll(from_now, -1)
    from_next[episodes.last_steps] = 1
    return from_now, from_next
