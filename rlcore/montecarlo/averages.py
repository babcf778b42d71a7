"""Averages of returns, for all states (or state–action pairs) of all runs at once.

An entry of a table is called a key. In memory the action comes first, then the run and the state,
since NumPy compares a few long rows much more quickly than many short ones.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints, sums
from rlcore.montecarlo.batches import Batch
from rlcore.montecarlo.interface import Plan
from rlcore.tasks.episodes import Flags

ENOUGH = 30  # episodes; from fewer, the spread of the returns is itself a guess


def check_alpha(alpha: float | None) -> float | None:
    return None if alpha is None else _checks.number("alpha", alpha, above=0, high=1)


def add_at(table: Floats, entries: tuple[Ints, ...], amounts: Floats) -> None:
    """table[entries] += amounts, where an entry that comes twice gains both."""
    np.add.at(table.reshape(-1), np.ravel_multi_index(entries, table.shape), amounts)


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
    """Each key's weighted average of returns, or with α, an estimate that moves towards each."""

    def __init__(self, size: int, alpha: float | None) -> None:
        self.size, self.alpha = size, alpha
        self.visits = np.zeros(size, dtype=np.int64)
        self.Y, self.N, self.fading = np.zeros((3, size))  # Y = Σ weight × return; N = Σ weight

    def add(
        self, keys: Ints, returns: Floats, episode: Ints | None, weights: Floats | None = None
    ) -> None:
        """`episode` is None if no key comes twice in one episode."""
        visits = np.bincount(keys, minlength=self.size)
        self.visits += visits
        self.N += visits if weights is None else sums(keys, weights, self.size)
        if self.alpha is None:
            self.Y += sums(keys, returns if weights is None else weights * returns, self.size)
        else:
            move_towards(self.fading, keys, returns, self.alpha)

    def values(self) -> Floats:
        """0 where nothing has been seen."""
        return self.Y / np.where(self.N > 0, self.N, 1) if self.alpha is None else self.fading

    def mean(self) -> Floats:
        """NaN where nothing has been seen."""
        return np.where(self.N > 0, self.values(), np.nan)


class AveragesWithErrors(Averages):
    """Returns within an episode are correlated, but episodes are independent. So with Y the sum of
    an episode's returns for the key, and N their number, V = ΣY / ΣN has the variance
    Σ (Y − V N)² / (ΣN)². Importance sampling puts its weights into Y and N.
    """

    def __init__(self, size: int, alpha: float | None) -> None:
        super().__init__(size, alpha)
        self.episodes = np.zeros(size, dtype=np.int64)
        # Sums are taken around one of each key's first returns, to keep their precision.
        self.centre, self.YY, self.YN, self.NN = np.zeros((4, size))

    def add(
        self, keys: Ints, returns: Floats, episode: Ints | None, weights: Floats | None = None
    ) -> None:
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

    def values(self) -> Floats:
        return super().values() + (self.centre if self.alpha is None else 0)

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


class Table(ABC):
    """The averages of all runs, by state or by state–action pair."""

    def __init__(self, plan: Plan, width: int, alpha: float | None) -> None:
        self.runs, self.width = plan.runs, width  # keys in each run
        self.averages = (AveragesWithErrors if plan.errors else Averages)(plan.runs * width, alpha)

    @abstractmethod
    def shaped(self, flat: Any) -> Any:
        """From a number for each key to an array with a row for each run."""

    @property
    def visits(self) -> Ints:
        return np.asarray(self.shaped(self.averages.visits))

    def mean(self) -> Floats:
        """NaN where nothing has been seen."""
        return np.asarray(self.shaped(self.averages.mean()))

    def sem(self) -> Floats:
        assert isinstance(self.averages, AveragesWithErrors)
        return np.asarray(self.shaped(self.averages.sem()))

    def _add(
        self,
        episodes: Batch,
        keys: Ints,
        within_run: Ints,
        returns: Floats,
        visit: str,
        weights: Floats | None,
    ) -> None:
        if not episodes.repeats:
            self.averages.add(keys, returns, None, weights)
        elif visit == "every":
            self.averages.add(keys, returns, episodes.episode, weights)
        else:
            at = episodes.firsts(within_run, self.width)
            self.averages.add(keys[at], returns[at], None, None if weights is None else weights[at])


class ActionValues(Table):
    """Q(s, a) for each run: (runs, states, actions). It is empty if V alone is wanted."""

    def __init__(self, plan: Plan, alpha: float | None) -> None:
        self.n_states, self.n_actions = plan.task.allowed.shape if plan.only is None else (0, 0)
        super().__init__(plan, self.n_states * self.n_actions, alpha)

    def average(
        self, episodes: Batch, returns: Floats, *, visit: str, weights: Floats | None = None
    ) -> None:
        """Count the returns that follow the "first" visit to a pair in an episode, or "every"."""
        if not self.width:
            return
        S, A = episodes.states, episodes.actions
        keys = pairs = A * self.n_states + S
        if self.runs > 1:
            keys = (A * self.runs + episodes.run) * self.n_states + S
        self._add(episodes, keys, pairs, returns, visit, weights)

    def shaped(self, flat: Any) -> Any:
        return flat.reshape(self.n_actions, self.runs, self.n_states).transpose(1, 2, 0)

    @property
    def values(self) -> Floats:
        """0 where nothing has been seen."""
        return np.asarray(self.shaped(self.averages.values()))

    @property
    def seen(self) -> Flags:
        """Whether each state has been visited: (runs, states, 1)."""
        return np.asarray(self.visits.any(axis=2, keepdims=True))


class StateValues(Table):
    """V(s) for each run: (runs, recorded states). With errors, the value of the start as well.

    A first action that was `forced` is not the policy's, so that step says nothing of V.
    """

    def __init__(self, plan: Plan, alpha: float | None, forced: bool) -> None:
        states = np.arange(plan.task.n_states) if plan.only is None else plan.only
        # The last column is a bin for returns that do not count.
        super().__init__(plan, len(states) + 1, alpha)
        self.column = np.full(plan.task.n_states, len(states))
        self.column[states] = np.arange(len(states))
        self.forced, self.errors, self.start = forced, plan.errors, AveragesWithErrors(1, None)

    def average(
        self, episodes: Batch, returns: Floats, *, visit: str, weights: Floats | None = None
    ) -> None:
        """Count the returns that follow the "first" visit to a state in an episode, or "every"."""
        columns = self.column.take(episodes.states)
        if self.forced:
            columns[episodes.first_steps] = self.width - 1
        elif self.errors:
            whole = None
            if weights is not None:
                whole = np.ones(len(episodes))
                whole[episodes.begun] = weights[episodes.first_steps]
            self.start.add(np.zeros(len(episodes), np.intp), episodes.totals(returns), None, whole)
        keys = columns + episodes.run * self.width if self.runs > 1 else columns
        self._add(episodes, keys, columns, returns, visit, weights)

    def shaped(self, flat: Any) -> Any:
        return flat.reshape(self.runs, self.width)[:, :-1]
