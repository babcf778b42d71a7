"""The standard errors of one run of prediction."""

from dataclasses import replace
from math import comb

import numpy as np

from rlcore.batch import Floats, Ints, sums
from rlcore.estimates import Estimate
from rlcore.montecarlo.batches import Batch, Steps
from rlcore.montecarlo.interface import BatchLearner
from rlcore.montecarlo.prediction import OrdinaryImportance, WeightedImportance
from rlcore.montecarlo.results import Runs
from rlcore.tasks import Task

ENOUGH = 30  # episodes; from fewer, the spread of the returns is itself a guess
UNSEEN = 3  # rare returns that a sample may well have missed


class ErrorBars:
    """Watches the batches that a learner is given, and keeps the spread of their returns."""

    def __init__(self, task: Task, visit: str, alpha: float | None = None) -> None:
        self.task, self.visit, self.alpha = task, visit, alpha
        self.v, self.q, self.start = Spread(task.n_states), Spread(task.allowed.size), Spread(1)

    def add(self, learner: BatchLearner, batch: Batch, totals: Floats) -> None:
        """`totals` are the returns of the whole episodes."""
        episodes, G = batch.episodes, batch.returns(learner.gamma)
        rho = next_rho = whole_rho = None
        if isinstance(learner, OrdinaryImportance | WeightedImportance):
            ratios = learner.target.take(batch.SA) / learner.policy.take(batch.SA)
            rho, next_rho = batch.products_to_end(ratios)
            whole_rho = np.ones(len(episodes))
            whole_rho[episodes.begun] = rho[episodes.first_steps]

        def record(spread: Spread, keys: Ints, G: Floats, rho: Floats | None, t: Steps) -> None:
            if isinstance(learner, OrdinaryImportance) and rho is not None:
                G, rho = rho * G, None
            grouped = self.visit == "every" and self.task.repeats and spread is not self.start
            episode = episodes.episode[t] if grouped else None
            spread.add(keys[t], G[t], None if rho is None else rho[t], episode)

        record(self.q, batch.SA, G, next_rho, batch.visits_to_pairs(self.visit))
        # Where a state's returns are just those of its pairs, it is quicker to pool them later.
        self.pooled = rho is None and not batch.forced and not self.task.repeats
        if not self.pooled:
            record(self.v, batch.S, G, rho, batch.visits_to_states(self.visit))
        if not batch.forced:
            record(self.start, np.zeros(len(episodes), np.intp), totals, whole_rho, slice(None))

    def added_to(self, result: Runs) -> Runs:
        v, shape = self.v, self.task.allowed.shape
        if self.pooled:
            v = self.q.pooled(self.task.n_actions)
        return replace(
            result,
            visits=v.visits,
            q_visits=self.q.visits.reshape(shape),
            mean_v=replace(result.mean_v, sem=v.sem(self.alpha)),
            mean_q=replace(result.mean_q, sem=self.q.sem(self.alpha).reshape(shape)),
            start_value=Estimate(self.start.mean().item(), self.start.sem(None).item()),
        )


class Spread:
    """The spread of the returns of each key: a state, a pair, or the start.

    Returns within an episode are correlated, but episodes are independent. With Y the sum of an
    episode's returns for the key, and N their number, V = ΣY / ΣN has the variance
    Σ (Y − V N)² / (ΣN)². Weighted importance sampling puts its weights into Y and N.
    """

    def __init__(self, size: int) -> None:
        self.visits, self.episodes = np.zeros((2, size), dtype=np.intp)
        self.centre = np.zeros(size)  # Y is measured from an early return, to keep its precision.
        self.sums = np.zeros((4, 4, size))  # Σ Yⁱ Nʲ, for i + j ≤ 3

    def add(self, keys: Ints, G: Floats, weights: Floats | None, episode: Ints | None) -> None:
        """`weights` is None if all are 1, and `episode` if no key comes twice in one episode.
        With one key, plain sums are much quicker than `bincount`."""
        size = len(self.visits)
        visits = np.bincount(keys, minlength=size) if size > 1 else np.array([len(keys)])
        if visits[self.visits == 0].any():
            new = self.visits[keys] == 0
            self.centre[keys[new]] = G[new]
        self.visits += visits
        Y: Floats = G - (self.centre.take(keys) if size > 1 else self.centre)

        if weights is None and episode is None:  # Every N is 1, so the sums do not depend on j.
            self.episodes += visits
            self.sums[0] += visits
            squares = Y * Y
            for i, power in enumerate([Y, squares, squares * Y], 1):
                self.sums[i] += sums(keys, power, size) if size > 1 else power.sum()
            return
        N = np.ones(len(Y)) if weights is None else weights
        Y = Y * N
        if episode is not None:
            groups, group = np.unique(episode * size + keys, return_inverse=True)
            keys, Y, N = groups % size, sums(group, Y), sums(group, N)
        counted = np.flatnonzero(N > 0)
        keys, Y, N = keys[counted], Y[counted], N[counted]
        self.episodes += np.bincount(keys, minlength=size)
        Y_to, N_to = [np.ones(len(Y)), Y, Y * Y, Y * Y * Y], [1, N, N * N, N * N * N]
        for i in range(4):
            for j in range(4 - i):
                self.sums[i, j] += sums(keys, Y_to[i] * N_to[j], size)

    def pooled(self, width: int) -> "Spread":
        """A spread with one key for every `width` of these. Every N must be 1."""
        pool = Spread(len(self.visits) // width)
        pool.visits = pool.episodes = self.visits.reshape(-1, width).sum(axis=1)
        busiest = self.visits.reshape(-1, width).argmax(axis=1)
        pool.centre = self.centre.reshape(-1, width)[np.arange(len(busiest)), busiest]
        for n in range(4):
            moved = self._deviations(n, pool.centre.repeat(width) - self.centre)
            pool.sums[n] = moved.reshape(-1, width).sum(axis=1)
        return pool

    def _deviations(self, n: int, V: Floats) -> Floats:
        """Σ (Y − V N)ⁿ, by the binomial theorem."""
        return np.asarray(sum(comb(n, j) * (-V) ** j * self.sums[n - j, j] for j in range(n + 1)))

    def _centred_mean(self) -> Floats:
        return np.asarray(self.sums[1, 0] / np.where(self.sums[0, 1] > 0, self.sums[0, 1], np.nan))

    def mean(self) -> Floats:
        return self.centre + self._centred_mean()

    def sem(self, alpha: float | None) -> Floats:
        """NaN from too few episodes, and where all returns were equal: others may just be rare."""
        m = np.where(self.episodes >= ENOUGH, self.episodes, np.nan)
        V, N = self._centred_mean(), self.sums[0, 1]
        squares = self._deviations(2, V)
        squares = np.where(squares > 1e-12 * self.sums[2, 0], squares, np.nan)
        # A sample with too few rare returns has both a wrong mean and too small a spread. So we
        # allow for a few more. Σd³ / Σd² is the size of a rare return, and 0 if there is no skew.
        squares = squares * m / (m - 1) + UNSEEN * (self._deviations(3, V) / squares) ** 2
        if alpha is None:
            return np.asarray(np.sqrt(squares) / N)
        # The weights α (1 − α)ⁿ⁻ⁱ have the sum of squares below, where 1 / n has 1 / n. What is
        # left of the first estimate, 0, is an error too.
        left = (1 - alpha) ** self.visits
        variance = squares / N * alpha / (2 - alpha) * (1 - left**2)
        return np.asarray(np.sqrt(variance + (left * self.mean()) ** 2))
