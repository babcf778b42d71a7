"""Bandit problems in which a context says something about which arm is best.

Here q* is an arm's expected reward given the context, so regret is that against the best policy.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.bandits.interface import MAX_MEMORY, Problem
from rlcore.bandits.problems import MAX_ARMS
from rlcore.batch import Floats, Ints, normal
from rlcore.contextual import columns

MAX_FEATURES = 10_000


class ColourBandit(Problem):
    """Associative search. Each run has a testbed problem for each colour, and each step picks one
    of them at random. The clue is its colour with probability `reliability`; otherwise it is any
    colour at random, so that at 0 it says nothing."""

    def __init__(
        self, k: int = 5, colours: int = 4, reliability: float = 1.0, noise: float = 1.0
    ) -> None:
        self.k = _checks.count("k", k, MAX_ARMS)
        self.clues = _checks.count("colours", colours, 10_000)
        self.reliability = _checks.number("reliability", reliability, 0, 1)
        self.noise = _checks.number("noise", noise, 0)

    def start(self, runs: int, rng: np.random.Generator) -> None:
        _checks.at_most("runs × k × colours", runs * self.k * self.clues, MAX_MEMORY)
        self.rng, self._run = rng, np.arange(runs)
        self._tasks = rng.standard_normal((self.k, self.clues, runs))
        average = self._tasks.mean(axis=1, keepdims=True)
        # (k, colours, runs): each arm's expected reward, given the clue
        self.table = self.reliability * self._tasks + (1 - self.reliability) * average

    def next_step(self) -> Ints:
        runs = len(self._run)
        self._colour, any_colour = self.rng.integers(self.clues, size=(2, runs))
        clue: Ints = np.where(self.rng.random(runs) < self.reliability, self._colour, any_colour)
        self.set_values(self.table.reshape(self.k, -1).take(clue * runs + self._run, axis=1))
        return clue

    def pull(self, actions: Ints, expected: Floats) -> Floats:
        means: Floats = self._tasks[actions, self._colour, self._run]
        return normal(means, self.noise, self.rng)


class LinearBandit(Problem):
    """Rewards R ~ Normal(w_aᵀx, noise²), with each feature of x uniform in [−1, 1].

    Each run draws its weights from Normal(0, 1), unless `weights`, of shape (k, features), fixes
    them. The last `irrelevant` features have weight 0. With `intercept`, the first is always 1.
    """

    def __init__(
        self,
        k: int | None = None,
        features: int | None = None,
        noise: float = 1.0,
        *,
        irrelevant: int = 0,
        intercept: bool = False,
        weights: ArrayLike | None = None,
    ) -> None:
        self.fixed = None if weights is None else _checks.numbers("weights", weights)
        shape = (10, 5) if self.fixed is None else self.fixed.shape
        self.k = _checks.count("k", shape[0] if k is None and shape else k, MAX_ARMS)
        self.features = _checks.count(
            "features", shape[-1] if features is None else features, MAX_FEATURES
        )
        if self.fixed is not None and shape != (self.k, self.features):
            raise ValueError(f"weights must have the shape (k, features), not {shape}")
        self.noise = _checks.number("noise", noise, 0)
        self.irrelevant = _checks.count("irrelevant", irrelevant, self.features, low=0)
        self.intercept = _checks.flag("intercept", intercept)

    def start(self, runs: int, rng: np.random.Generator) -> None:
        _checks.at_most("runs × k × features", runs * self.k * self.features, MAX_MEMORY)
        self.rng, shape = rng, (self.k, self.features, runs)
        self.weights = rng.standard_normal(shape)  # the truth, for each run
        if self.fixed is not None:
            self.weights[:] = self.fixed[:, :, None]
        self.weights[:, self.features - self.irrelevant :] = 0

    def next_step(self) -> Floats:
        x = self.rng.uniform(-1, 1, self.weights.shape[1:])
        if self.intercept:
            x[0] = 1
        self.set_values(np.einsum("adr,dr->ar", self.weights, x))
        return np.ascontiguousarray(x.T)

    def pull(self, actions: Ints, expected: Floats) -> Floats:
        return normal(expected, self.noise, self.rng)


def _refuse_words(X: pd.DataFrame) -> None:
    for name, column in X.items():
        words = column[pd.to_numeric(column, errors="coerce").isna() & column.notna()]
        if len(words):
            raise TypeError(
                f"X must hold numbers, but its column {name!r} holds {words.iloc[0]!r}. To turn "
                "each word into a feature of 0 or 1, pass pd.get_dummies(X), for a DataFrame X."
            )


class ClassificationBandit(Problem):
    """A labelled data set as a bandit: the context is a row of `X`, as given; the arms are the
    sorted labels; the right one pays 1 and the others 0. Each run meets the rows in an order of its
    own, every row once before any repeats."""

    def __init__(self, X: ArrayLike, y: Any) -> None:
        if isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2:
            _refuse_words(pd.DataFrame(X))
        self.X = _checks.numbers("X", X)
        if self.X.ndim != 2:
            raise ValueError(f"X must have the shape (rows, features), not {self.X.shape}")
        column = np.asarray(y, dtype=object)
        if column.shape not in ((len(self.X),), (len(self.X), 1)):
            raise ValueError(
                f"y must have one label for each of the {len(self.X):,} rows of X, "
                f"not the shape {column.shape}"
            )
        categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        labels = pd.Series(y if categorical else column.ravel(), name="y")
        columns.refuse_blanks(labels, "y")
        self.labels, self.answers = columns.names(labels, "y")
        self.k = _checks.count("the number of different labels in y", len(self.labels), MAX_ARMS)
        self.features = _checks.count("the number of columns of X", self.X.shape[1], MAX_FEATURES)

    def start(self, runs: int, rng: np.random.Generator) -> None:
        _checks.at_most("runs × the rows of X", runs * len(self.X), 4 * MAX_MEMORY)
        self.rng, self._t = rng, 0
        self._order = np.tile(np.arange(len(self.X), dtype=np.int32), (runs, 1))

    def next_step(self) -> Floats:
        place = self._t % len(self.X)
        if place == 0:
            self.rng.permuted(self._order, axis=1, out=self._order)
        self._t += 1
        rows = self._order[:, place]
        self.set_values((np.arange(self.k)[:, None] == self.answers[rows]).astype(float))
        return self.X[rows]

    def pull(self, actions: Ints, expected: Floats) -> Floats:
        return expected
