"""The few speed tricks that let an algorithm play thousands of runs at once.

A *table* has a row for each action and a column for each run: its shape is (k, runs). With that
layout NumPy handles a whole row in one instruction stream, which is several times quicker than
visiting many short rows.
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


@lru_cache(maxsize=8)
def _triangle(k: int, dtype: np.dtype[Any]) -> Floats:
    return np.tri(k, dtype=dtype)


def entries(actions: Ints) -> Ints:
    """Where each run's action lies in a flattened table, for `table.take` and `store`. One flat
    index is much quicker than the pair table[actions, columns]."""
    runs, columns = _columns(len(actions))
    return actions * runs + columns


def pick(table: Floats, actions: Ints) -> Floats:
    """Each run's entry for its own action: table[actions[i], i]."""
    return table.take(entries(actions))


def add(table: Floats, actions: Ints, amounts: Floats | float) -> None:
    """table[actions[i], i] += amounts[i], for each run i."""
    if table.dtype.kind not in "fcO" and np.any(np.asarray(amounts).astype(table.dtype) != amounts):
        raise TypeError(
            f"table must hold floats to add {_checks.brief(amounts)}, not {table.dtype}: "
            "write np.full(shape, 5.0) and not np.full(shape, 5), or give dtype=float"
        )
    places, amounts = entries(actions), np.asarray(amounts, table.dtype)
    if table.flags.c_contiguous:
        np.add.at(table.ravel(), places, amounts)
    else:  # ravel would copy, and the sum would be lost
        table.flat[places] += amounts


def store(table: Floats, places: Ints, values: Floats) -> None:
    """The same as table.put(places, values), in half the time."""
    flat = table.ravel() if table.flags.c_contiguous else table.flat  # ravel would copy
    flat[places] = values


def has_nan(table: Floats) -> bool:
    return math.isnan(table.item(table.argmax()))  # argmax finds a NaN first, and is quick


def random_argmax(table: Floats, rng: np.random.Generator) -> Ints:
    """Each run's best action; tied actions are equally likely."""
    k, runs = table.shape
    top, rows = np.maximum.reduce(table), _rows(k)
    if has_nan(top):
        raise ValueError("cannot choose a best action: a score is NaN")
    best = (table == top).view(np.uint8)
    actions: Ints = np.maximum.reduce(best * rows).astype(np.intp)
    if np.count_nonzero(best) > runs:  # Ties are rare, so only tied runs spend random numbers.
        (tied,) = (np.add.reduce(best, dtype=rows.dtype) > 1).nonzero()
        actions[tied] = categorical(best.take(tied, axis=1).astype(np.float32), rng)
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
    if weights.dtype.kind != "f":
        weights = weights.astype(float)
    # The running totals down each column, in the way that is quickest for the shape
    if k <= 16:
        totals = _triangle(k, weights.dtype).dot(weights)
    elif runs < 300:
        totals = weights.cumsum(axis=0)
    else:
        totals = weights.copy()
        for above, row in pairwise(totals):
            row += above
    # The mark lies in (0, total], so an action of weight 0 is never drawn.
    mark = (1 - rng.random(runs, dtype=weights.dtype)) * totals[-1]
    passed = (totals < mark).view(np.uint8)
    actions: Ints = np.add.reduce(passed, dtype=_rows(k).dtype).astype(np.intp)
    return actions


@np.errstate(over="ignore")
def softmax(table: Floats, temperature: float = 1.0) -> Floats:
    """π(a) = exp(H(a) / τ) / Σ_b exp(H(b) / τ) for each run, to seven digits."""
    # Taking off the largest entry leaves π as it is, and nothing can overflow. What is left is
    # small enough for float32, whose exponential is several times quicker.
    gaps = table - np.maximum.reduce(table)
    if temperature != 1:
        gaps = gaps / temperature
    weights: Floats = np.exp(gaps.astype(np.float32))
    weights *= np.reciprocal(np.add.reduce(weights))
    return weights
