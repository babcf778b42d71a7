"""The Markov chain that a policy makes of a task, and its totals, however seldom it ends.

A chain is a sparse matrix P(s, s′) with one more state, the last, for the end.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.sparse.linalg import splu

from rlcore.batch import Floats, Ints, sums
from rlcore.tasks.task import Task

MAX_DENSE = 2000  # states that can be eliminated without sparse tricks


class TooLongError(ValueError):
    def __str__(self) -> str:
        return (
            "discount must be further below 1: a policy's episodes are too long for its values to "
            f"be computed (over 10³⁰⁰ steps, or over 10¹² among more than {MAX_DENSE:,} states)"
        )


def _finite(x: Floats) -> Floats:
    if not np.isfinite(x).all():
        raise TooLongError
    return x


class Rules:
    """A task's rules as matrices."""

    def __init__(self, task: Task) -> None:
        model, n, pairs = task.model, task.n_states, task.allowed.size
        # p(s′ | s, a), with a last column for the end, and a last row for the start.
        p = sparse.csr_array(
            (model.probability, (model.pair, model.next % (n + 1))), (pairs + 1, n + 1)
        )
        self.task, self.p, self.start = task, p[:pairs], p[[pairs]].toarray()[0, :n]
        paid = sums(model.pair, model.probability * model.reward)
        self.r, self.opening = paid[:-1].reshape(n, -1), paid[-1]  # r(s, a), and before any action
        # The size of the rewards in r(s, a), before they cancel
        self.stakes = sums(model.pair, model.probability * abs(model.reward))[:-1].reshape(n, -1)

    def expected_next(self, v: Floats) -> Floats:
        """Σ p(s′ | s, a) v(s′), where the end is worth 0; NaN for an action that s lacks."""
        return np.where(self.task.allowed, (self.p @ np.append(v, 0)).reshape(self.r.shape), np.nan)

    def chain(self, policies: Floats) -> Any:
        """P_π. A stack of policies gives one chain, with a copy of the states for each."""
        n, flat = self.task.n_states, policies.reshape(-1, self.r.size)
        copy, pair = np.nonzero(flat)
        end, entries = len(flat) * n, (copy * n + pair // self.task.n_actions, pair)
        steps = (sparse.csr_array((flat[copy, pair], entries), (end, self.r.size)) @ self.p).tocoo()
        there = np.where(steps.col == n, end, steps.row // n * n + steps.col)
        return sparse.csr_array((steps.data, (steps.row, there)), (end + 1, end + 1))


def ways_to(chain: Any, targets: Any) -> Ints:
    """For each state, a next state that is nearer to a target; negative if there is no way."""
    n, back, targets = chain.shape[0], chain.T.tocsr(), np.flatnonzero(targets)
    # One search serves all targets, from an extra state that leads to each of them.
    indices, starts = np.append(back.indices, targets), back.indptr
    graph = sparse.csr_array(
        (np.ones(len(indices)), indices, np.append(starts, len(indices))), (n + 1, n + 1)
    )
    return np.asarray(breadth_first_order(graph, n)[1][:-1])


def ways_out(chain: Any) -> Ints:
    """For each state but the end, a next state that is nearer to the end, or a negative number."""
    return np.asarray(breadth_first_order(chain.T, chain.shape[0] - 1)[1][:-1])


class Totals:
    """Solves x = b + γ P x, in which x(s) is the expected discounted total of b from s on.

    In floating point 1 − P(s, s) is 0 for a state that is left once in 10¹⁷ steps. So the chance of
    leaving is found by adding up the ways to leave, and never by subtracting from 1.
    """

    def __init__(self, chain: Any, discount: float) -> None:
        n, steps = chain.shape[0] - 1, chain.tocoo()
        ends = steps.col == n
        moves = ~ends & (steps.row != steps.col)
        self._here, self._there = steps.row[moves], steps.col[moves]
        self._chance = discount * steps.data[moves]
        self._stop = 1 - discount + discount * sums(steps.row[ends], steps.data[ends], n)
        self._leave = self._stop + sums(self._here, self._chance, n)
        self._solve, self._rough = self._factorised() or (self._inverted(), False)

    def values(self, b: Floats) -> Floats:
        with np.errstate(all="ignore"):
            x = self._solve(b, "N")
            for _ in range(3 * self._rough):  # Solve for what is left over, and add it.
                drift = sums(self._here, self._chance * (x[self._there] - x[self._here]), len(x))
                x += self._solve(b + drift - self._stop * x, "N")
        return _finite(x)

    def visits(self, start: Floats) -> Floats:
        """η = start + γ Pᵀ η."""
        with np.errstate(all="ignore"):
            return _finite(self._solve(start, "T"))

    def _factorised(self) -> tuple[Callable[[Floats, str], Floats], bool] | None:
        n, diagonal = len(self._stop), np.arange(len(self._stop))
        entries = np.append(self._here, diagonal), np.append(self._there, diagonal)
        matrix = sparse.csc_array((np.append(-self._chance, self._leave), entries), (n, n))
        order: Any = "NATURAL" if n <= 2000 else "COLAMD"  # Reordering pays only in large tasks.
        try:
            # With its pivots on the diagonal, a state's total draws on no state that it cannot
            # reach, so a huge reward elsewhere leaves no rounding in it.
            factors: Any = splu(matrix, order, diag_pivot_thresh=0)
        except RuntimeError:
            return None
        # Each move that an episode is expected to make adds about one rounding error.
        moves = factors.solve(self._leave)
        if not ((moves > 0.5) & (moves < 1e12)).all():
            return None
        return factors.solve, moves.max() > 100

    def _inverted(self) -> Callable[[Floats, str], Floats]:
        n = len(self._stop)
        moves = sparse.csr_array((self._chance, (self._here, self._there)), (n, n))
        _, part = connected_components(moves, directed=False)
        parts = np.split(np.argsort(part, kind="stable"), np.cumsum(np.bincount(part))[:-1])
        if max(map(len, parts)) > MAX_DENSE:
            raise TooLongError
        with np.errstate(all="ignore"):
            blocks = [(s, _inverse(moves[s][:, s].toarray(), self._stop[s])) for s in parts]

        def solve(b: Floats, form: str) -> Floats:
            x = np.empty(n)
            for states, inverse in blocks:
                x[states] = (inverse.T if form == "T" else inverse) @ b[states]
            return x

        return solve


def _inverse(moves: Floats, stop: Floats) -> Floats:
    """(I − P)⁻¹ with no subtraction, by Grassmann, Taksar and Heyman's elimination: solve the first
    half of the states, and then the chain as it looks when only the second half is watched."""
    if len(stop) == 1:
        return 1 / stop[None]
    half = len(stop) // 2
    across, back = moves[:half, half:], moves[half:, :half]
    first = _inverse(moves[:half, :half], stop[:half] + across.sum(axis=1))
    onward, detour = first @ across, back @ first
    second = _inverse(moves[half:, half:] + back @ onward, stop[half:] + detour @ stop[:half])
    returns = second @ detour
    return np.block([[first + onward @ returns, onward @ second], [returns, second]])
