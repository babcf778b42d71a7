"""A batch of episodes, and the array forms of the steps that the rules share.

The lecture updates after each return. For speed, a rule here takes all the returns of a batch in
one line, and a state may come many times among them. Adding every [G − V(S)] / N(S) to V(S), with
the old V and the new N, gives the same average as taking the returns one by one.
"""

from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks.episodes import Episodes, Flags

MAX_SCRATCH = 4_000_000  # entries of a table that is quicker than sorting

Steps = Ints | slice  # an index of some of a batch's steps, in order


class Batch:
    """The episodes of one update, `count` for each run. For every step, `S` is the state's row
    in the tables of its run, and `SA` is the pair's place in a flattened table."""

    def __init__(self, episodes: Episodes, runs: int, forced: bool) -> None:
        self.episodes, self.count = episodes, len(episodes) // runs
        self.forced = forced  # whether the first actions were given, and not drawn from the policy
        self.S = episodes.states
        self.run_steps = episodes.lengths.reshape(runs, -1).sum(axis=1)
        if runs > 1:
            self.S = self.S + np.repeat(np.arange(runs) * episodes.task.n_states, self.run_steps)
        self.returns = cache(episodes.returns)

    @cached_property
    def SA(self) -> Ints:
        return np.asarray(self.S * self.episodes.task.n_actions + self.episodes.actions)

    def visits_to_states(self, visit: str, where: Flags | None = None) -> Steps:
        """Each episode's "first" visit to a state, or "every" visit. A step whose action was
        forced says nothing about the policy's value, so it is no visit."""
        first = visit == "first" and self.episodes.task.repeats
        return _filtered(self._first_to_states if first else self._unforced, where)

    def visits_to_pairs(self, visit: str, where: Flags | None = None) -> Steps:
        """Each episode's "first" visit to a state–action pair, or "every" visit."""
        first = visit == "first" and self.episodes.task.repeats
        return _filtered(self._first_to_pairs if first else slice(None), where)

    def visited_states(self) -> Ints:
        return np.flatnonzero(np.bincount(self.S))

    def last_steps(self) -> Ints:
        return self.episodes.last_steps

    def is_first_step(self, steps: Ints) -> Flags:
        return np.asarray(self.episodes.t[steps] == 0)

    def products_to_end(self, factors: Floats) -> tuple[Floats, Floats]:
        """At each step t, the product of the factors from t to its episode's end; and the same
        from t + 1, which is 1 at the last step."""
        from_now = factors.copy()
        with np.errstate(over="ignore", invalid="ignore"):
            for steps, distance in self.episodes.backward_passes():
                from_now[steps] *= from_now[steps + distance]
        if not (from_now < 1e60).all():
            raise ValueError("behaviour must be nearer to the target: a ratio ρ passes 1e60")
        from_next = np.roll(from_now, -1)
        from_next[self.episodes.last_steps] = 1
        return from_now, from_next

    def totals(self, discount: float) -> Floats:
        """The return of each whole episode."""
        totals = self.episodes.opening.copy()
        totals[self.episodes.begun] += self.returns(discount).take(self.episodes.first_steps)
        return totals

    @cached_property
    def _unforced(self) -> Steps:
        return np.flatnonzero(self.episodes.t) if self.forced else slice(None)

    @cached_property
    def _first_to_states(self) -> Ints:
        return self._firsts(self.episodes.states, self.episodes.task.n_states, self._unforced)

    @cached_property
    def _first_to_pairs(self) -> Ints:
        task = self.episodes.task
        pairs = self.episodes.states * task.n_actions + self.episodes.actions
        return self._firsts(pairs, task.allowed.size, slice(None))

    def _firsts(self, keys: Ints, n_keys: int, among: Steps) -> Ints:
        """Those of these steps at which a key comes for the first time in its episode."""
        steps = np.arange(len(keys))[among]
        codes = (self.episodes.episode * n_keys + keys)[among]
        if len(self.episodes) * n_keys > MAX_SCRATCH:
            return steps[np.sort(np.unique(codes, return_index=True)[1])]
        first = np.empty(len(self.episodes) * n_keys, dtype=np.intp)
        first[codes] = len(keys)
        np.minimum.at(first, codes, steps)
        return steps.compress(first.take(codes) == steps)


def _filtered(steps: Steps, where: Flags | None) -> Steps:
    return steps if where is None else np.arange(len(where))[steps].compress(where[steps])


def add(table: Floats, places: Ints, amounts: Floats | float) -> None:
    """table.flat[places] += amounts, where a place that comes several times gains every amount."""
    # Without the view, NumPy takes a slow path for numbers that come from an unpickled array.
    np.add.at(table.reshape(-1), places, np.asarray(amounts).view(float))


def in_turn(alpha: float, places: Ints) -> Floats:
    """The step sizes with which one update equals V ← V + α (G − V) for each return in turn.

    After n returns that rule gives V + Σ α (1 − α)ⁿ⁻ⁱ (Gᵢ − V). So a return's step size is α, times
    1 − α for each later return of the same state (or pair) in the batch.
    """
    n = np.bincount(places, minlength=1)
    order = np.argsort(places.astype(np.min_scalar_type(len(n))), kind="stable")
    later = np.empty_like(places)
    later[order] = np.repeat(np.cumsum(n), n) - np.arange(1, len(places) + 1)
    return (alpha * (1 - alpha) ** np.arange(n.max(), dtype=float)).take(later)


def argmax_policy(Q: Floats, among: Flags) -> Floats:
    """The policy that takes the best of these actions in each state. Tied ones share equally."""
    # NumPy compares a few long rows more quickly than many short ones.
    scores = np.where(among, Q, -np.inf).T.copy()
    best = scores == scores.max(axis=0)
    return np.asarray(best / best.sum(axis=0)).T


def known_actions(q: Floats, allowed: Flags) -> Flags:
    """The allowed actions whose value is not NaN; where there is none, all that are allowed."""
    known = allowed & ~np.isnan(q)
    return np.asarray(known | (allowed & ~known.any(axis=-1, keepdims=True)))


def improve(q: ArrayLike, *, epsilon: float = 0.0) -> Floats:
    """The ε-greedy policy for q. Tied actions share equally. One whose value is NaN gets nothing,
    unless the whole row is unknown."""
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    given = np.asarray(q, dtype=float)
    values = _checks.numbers("q", np.where(np.isnan(given), 0, given))
    if values.ndim != 2:
        raise ValueError(f"q must have the shape (states, actions), not {values.shape}")
    known = known_actions(given, np.ones(values.shape, dtype=bool))
    uniform = known / known.sum(axis=1, keepdims=True)
    return np.asarray(epsilon * uniform + (1 - epsilon) * argmax_policy(values, known))
