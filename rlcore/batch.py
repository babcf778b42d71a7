"""The few speed tricks that let an algorithm play thousands of runs at once.

A *table* has a row for each action and a column for each run: its shape is (k, runs). With that
layout NumPy handles a whole row in one instruction stream, which is several times quicker than
visiting many short rows.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks

__all__ = ["add", "categorical", "pick", "random_argmax", "softmax"]

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.intp]


def generator(seed: int | None) -> np.random.Generator:
    # SFC64 is the quickest of NumPy's bit generators.
    return np.random.Generator(np.random.SFC64(_checks.seed(seed)))


@lru_cache(maxsize=8)
def _ranks(k: int) -> NDArray[Any]:
    return np.arange(1, k + 1, dtype=np.min_scalar_type(k))[:, None]


@lru_cache(maxsize=8)
def _columns(runs: int) -> Ints:
    return np.arange(runs)


def _cells(actions: Ints) -> Ints:
    # One flat index is much quicker than the pair table[actions, columns].
    return actions * len(actions) + _columns(len(actions))


def pick(table: Floats, actions: Ints) -> Floats:
    """Each run's entry for its own action: table[actions[i], i]."""
    return table.take(_cells(actions))


def add(table: Floats, actions: Ints, amounts: Floats | float) -> None:
    """table[actions[i], i] += amounts[i], for each run i."""
    if table.flags.c_contiguous:
        np.add.at(table.ravel(), _cells(actions), np.asarray(amounts, table.dtype))
    else:  # ravel would copy, and the sum would be lost
        table[actions, _columns(len(actions))] += amounts


def random_argmax(table: Floats, rng: np.random.Generator) -> Ints:
    """Each run's best action; tied actions are equally likely."""
    k, runs = table.shape
    best = table == np.maximum.reduce(table)
    ranks = _ranks(k)
    last_best = np.maximum.reduce(best.view(np.uint8) * ranks)
    if np.count_nonzero(last_best) < runs:
        raise ValueError("cannot choose a best action: a score is NaN")
    actions: Ints = np.subtract(last_best, 1, dtype=np.intp)
    if np.count_nonzero(best) > runs:  # Ties are rare, so only tied runs spend random numbers.
        tied = np.flatnonzero(np.add.reduce(best.view(np.uint8), dtype=ranks.dtype) > 1)
        actions[tied] = categorical(best.take(tied, axis=1).astype(np.float32), rng)
    return actions


def sums(keys: Ints, values: Floats | None, size: int = 0) -> Floats:
    """The sum of the values of each key from 0 to size − 1; with no values, the count."""
    return np.bincount(keys, values, size).astype(float, copy=False)


def categorical(weights: Floats, rng: np.random.Generator) -> Ints:
    """Draw each run's action with probability in proportion to its weight."""
    k, runs = weights.shape
    if runs < 300:
        totals = weights.cumsum(axis=0)
    else:  # The same sums, but quicker for long rows.
        totals = weights.copy()
        for above, row in pairwise(totals):
            row += above
    # The mark lies in (0, total], so an action of weight 0 is never drawn.
    mark = (1 - rng.random(runs, dtype=weights.dtype)) * totals[-1]
    passed = (totals < mark).view(np.uint8)
    actions: Ints = np.add.reduce(passed, dtype=np.min_scalar_type(k)).astype(np.intp)
    return actions


def softmax(table: Floats, temperature: float = 1.0) -> Floats:
    """π(a) = exp(H(a) / τ) / Σ_b exp(H(b) / τ) for each run, to seven digits."""
    # Taking off the largest entry leaves π as it is, and nothing can overflow. What is left is
    # small enough for float32, whose exponential is several times quicker.
    with np.errstate(over="ignore"):
        gaps = table - np.maximum.reduce(table)
        if temperature != 1:
            gaps = gaps / temperature
        weights: Floats = np.exp(gaps.astype(np.float32))
    weights *= 1 / np.add.reduce(weights)
    return weights
