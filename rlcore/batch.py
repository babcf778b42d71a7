"""The few speed tricks that let an algorithm play thousands of runs at once.

A *table* has a row for each action and a column for each run: its shape is (k, runs). NumPy is
several times quicker on a few long rows than on many short ones.
"""

import math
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
def _rows(k: int) -> NDArray[Any]:
    return np.arange(k, dtype=np.min_scalar_type(k))[:, None]


@lru_cache(maxsize=8)
def _columns(runs: int) -> tuple[Ints, Ints]:
    return np.array(runs), np.arange(runs)  # NumPy would convert a plain int at every call.


def _entries(actions: Ints) -> Ints:
    """Where each run's action lies in the flattened table. One flat index is much quicker than
    the pair in table[actions, columns]."""
    runs, columns = _columns(len(actions))
    entries = np.multiply(actions, runs, dtype=np.intp)
    entries += columns
    return entries


def pick(table: Floats, actions: Ints) -> Floats:
    """Each run's entry for its own action: table[actions[i], i]."""
    return table.take(_entries(actions))


def add(table: Floats, actions: Ints, amounts: Floats | float) -> None:
    """table[actions[i], i] += amounts[i], for each run i."""
    if table.dtype.kind not in "fcO" and np.any(np.asarray(amounts).astype(table.dtype) != amounts):
        raise TypeError(
            f"table must hold floats to add {_checks.brief(amounts)}, not {table.dtype}: "
            "write np.full(shape, 5.0) and not np.full(shape, 5), or give dtype=float"
        )
    entries, amounts = _entries(actions), np.asarray(amounts, table.dtype)
    if table.flags.c_contiguous:
        np.add.at(table.ravel(), entries, amounts)
    else:  # ravel would make a copy, and the sum would be lost.
        table.flat[entries] += amounts


def random_argmax(table: Floats, rng: np.random.Generator) -> Ints:
    """Each run's best action. Tied actions are equally likely."""
    k, runs = table.shape
    highest = np.maximum.reduce(table)
    if math.isnan(highest[highest.argmax()]):  # argmax finds a NaN first.
        raise ValueError("cannot choose a best action: a score is NaN")
    is_best = (table == highest).view(np.uint8)
    rows = _rows(k)
    actions: Ints = np.maximum.reduce(is_best * rows).astype(np.intp)
    if np.count_nonzero(is_best) > runs:  # Ties are rare, so only tied runs draw random numbers.
        (tied,) = (np.add.reduce(is_best, dtype=rows.dtype) > 1).nonzero()
        actions[tied] = categorical(is_best.take(tied, axis=1).astype(np.float32), rng)
    return actions


def normal(means: Floats, sd: float, rng: np.random.Generator) -> Floats:
    """The same as rng.normal(means, sd), in half the time."""
    draws = rng.standard_normal(means.shape)
    if sd != 1:
        draws *= sd
    draws += means
    return draws


def sums(keys: Ints, values: Floats | None, size: int = 0) -> Floats:
    """The sum of the values of each key from 0 to size − 1; with no values, the count."""
    return np.bincount(keys, values, size).astype(float, copy=False)


def categorical(weights: Floats, rng: np.random.Generator) -> Ints:
    """Draw each run's action with probability in proportion to its weight."""
    k, runs = weights.shape
    totals = weights.astype(np.result_type(weights, np.float32))
    if runs < 300:
        totals.cumsum(axis=0, out=totals)
    else:  # The same running totals. For long rows, this is several times quicker.
        for above, row in pairwise(totals):
            row += above
    # The threshold lies in (0, total], so an action of weight 0 is never drawn.
    threshold = (1 - rng.random(runs, dtype=totals.dtype)) * totals[-1]
    below = (totals < threshold).view(np.uint8)
    actions: Ints = np.add.reduce(below, dtype=np.min_scalar_type(k)).astype(np.intp)
    return actions


@np.errstate(over="ignore")
def softmax(table: Floats, temperature: float = 1.0) -> Floats:
    """π(a) = exp(H(a) / τ) / Σ_b exp(H(b) / τ) for each run, to seven digits."""
    # Subtracting the largest entry leaves π as it is, and prevents overflow. What is left is small
    # enough for float32, whose exponential is several times quicker.
    gaps = table - np.maximum.reduce(table)
    if temperature != 1:
        gaps = gaps / temperature
    weights: Floats = gaps.astype(np.float32)
    np.exp(weights, out=weights)
    weights *= np.reciprocal(np.add.reduce(weights))
    return weights
