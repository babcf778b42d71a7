"""Averages of returns, for many states (or state–action pairs) at once. Each is called a key."""

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints, sums
from rlcore.tasks import Episodes

ENOUGH = 30  # episodes; from fewer, the spread of the returns is itself a guess


def check_alpha(alpha: float | None) -> float | None:
    return None if alpha is None else _checks.number("alpha", alpha, above=0, high=1)


def first_visits(batch: Episodes, keys: Ints) -> Ints | slice:
    """The steps at which a key comes for the first time in its episode, in order."""
    if not batch.task.repeats or len(keys) == 0:
        return slice(None)
    return np.sort(np.unique(keys * len(batch) + batch.episode, return_index=True)[1])


def move_towards(values: Floats, keys: Ints, returns: Floats, alpha: float) -> None:
    """V ← V + α (G − V) for each return in turn. After n of them, that makes

    V = (1 − α)ⁿ V + Σ α (1 − α)ⁿ⁻ⁱ Gᵢ.
    """
    n = np.bincount(keys, minlength=len(values))
    order = np.argsort(keys.astype(np.min_scalar_type(len(values))), kind="stable")
    later = np.repeat(np.cumsum(n), n) - np.arange(1, len(keys) + 1)  # n − i
    fading = (1 - alpha) ** np.arange(n.max() + 1)
    values *= fading[n]
    values += np.bincount(keys[order], alpha * fading[later] * returns[order], len(values))


class Averages:
    """Each key's estimate, and its standard error.

    Returns within an episode are correlated, but episodes are independent. So with Y the sum of an
    episode's returns for the key, and N their number, V = ΣY / ΣN has the variance
    Σ (Y − V N)² / (ΣN)². Importance sampling puts its weights into Y and N.
    """

    def __init__(self, size: int, alpha: float | None) -> None:
        self.size, self.alpha = size, alpha
        self.visits, self.episodes = np.zeros((2, size), dtype=np.int64)
        self.Y, self.N, self.YY, self.YN, self.NN, self.fading = np.zeros((6, size))
        # Sums are taken around one of each key's first returns, to keep their precision.
        self.centre = np.zeros(size)

    def add(
        self, keys: Ints, returns: Floats, episode: Ints | None, weights: Floats | None = None
    ) -> None:
        """`episode` is None if no key comes twice in one episode."""

        def total(values: Floats | None = None) -> Floats:
            return sums(keys, values, self.size)

        if self.alpha is not None:
            move_towards(self.fading, keys, returns, self.alpha)
        visits = np.bincount(keys, minlength=self.size)
        if visits[self.visits == 0].any():
            new = self.visits[keys] == 0
            self.centre[keys[new]] = returns[new]
        self.visits += visits

        Y: Floats = returns - self.centre.take(keys)
        N = weights
        Y = Y if N is None else Y * N
        if episode is not None:
            groups, group = np.unique(episode * self.size + keys, return_inverse=True)
            keys, Y, N = groups % self.size, sums(group, Y), sums(group, N)
        added = total(Y)
        self.Y += added
        self.YY += total(Y * Y)
        self.YN += added if N is None else total(Y * N)
        self.N += visits if N is None else total(N)
        self.NN += visits if N is None else total(N * N)
        self.episodes += visits if N is None else np.bincount(keys[N > 0], minlength=self.size)

    def _shift(self) -> Floats:
        return self.Y / np.where(self.N > 0, self.N, np.nan)

    def mean(self) -> Floats:
        if self.alpha is None:
            return np.asarray(self.centre + self._shift())
        return np.where(self.visits > 0, self.fading, np.nan)

    def sem(self) -> Floats:
        shift, m = self._shift(), np.where(self.episodes >= ENOUGH, self.episodes, np.nan)
        squares = np.maximum(self.YY - 2 * shift * self.YN + shift**2 * self.NN, 0) * m / (m - 1)
        if self.alpha is None:
            return np.asarray(np.sqrt(squares) / self.N)
        # The weights α (1 − α)ⁿ⁻ⁱ have the sum of squares below, where 1 / n has 1 / n. What is
        # left of the first estimate, 0, is an error too.
        left = (1 - self.alpha) ** self.visits
        variance = squares / self.N * self.alpha / (2 - self.alpha) * (1 - left**2)
        return np.asarray(np.sqrt(variance + (left * (self.centre + shift)) ** 2))
