"""Monte Carlo control: estimate q by averaging returns, and make the policy greedy for it."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlcore import _checks, _jobs
from rlcore.batch import Floats, Ints
from rlcore.montecarlo.averages import check_alpha, first_visits, move_towards
from rlcore.montecarlo.stream import Stream
from rlcore.tasks import Task
from rlcore.tasks.task import check_task, checked_policy

MAX_STEPS = 1000  # Control meets endless policies on its way, and must not linger over them.
MAX_BATCH = 100_000
SHARE = 0.03  # The default batch, as a share of the episodes so far.


def _greedy(q: Floats, offered: NDArray[np.bool_]) -> Floats:
    scores = np.where(offered, q, -np.inf).T.copy()  # Long rows are quicker to reduce.
    best = scores == scores.max(axis=0)
    return np.asarray((best / best.sum(axis=0)).T)


def improve(q: ArrayLike, *, epsilon: float = 0.0) -> Floats:
    """The ε-greedy policy for q. Tied actions share equally. One whose value is NaN gets nothing,
    unless the whole row is unknown."""
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    unknown = np.isnan(np.asarray(q, dtype=float))
    values = _checks.numbers("q", np.where(unknown, 0, q))
    if values.ndim != 2:
        raise ValueError(f"q must have the shape (states, actions), not {values.shape}")
    offered = ~unknown | unknown.all(axis=1, keepdims=True)
    uniform = offered / offered.sum(axis=1, keepdims=True)
    return np.asarray((1 - epsilon) * _greedy(values, offered) + epsilon * uniform)


@dataclass(frozen=True, eq=False)
class Snapshot:
    episodes: int
    epsilon: float
    policy: Floats
    greedy: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Learned:
    q: Floats  # NaN for a pair that was never tried
    visits: Ints
    policy: Floats  # the policy followed at the end
    greedy: Floats  # the greedy one; in a state that was never seen, the first policy
    unfinished: int  # episodes dropped at max_steps
    history: list[Snapshot]  # at ever wider intervals, ending with the present
    planned: int  # the episodes asked for; in a lab, they may not all be played yet

    def __repr__(self) -> str:
        tried = f"{np.count_nonzero(self.visits):,} state–action pairs tried"
        return f"{self.history[-1].episodes:,} episodes, {self.unfinished:,} unfinished; {tried}"


class _Improving(Stream):
    def __init__(
        self,
        task: Task,
        *,
        policy: ArrayLike | None,
        epsilons: tuple[float, float],
        exploring_starts: bool,
        episodes: int,
        alpha: float | None,
        discount: float,
        batch: int | None,
        seed: int | None,
        max_steps: int,
    ) -> None:
        super().__init__(task, episodes, seed, max_steps, exploring_starts=exploring_starts)
        self.uniform = task.uniform_policy()
        self.greedy = self.uniform.copy() if policy is None else checked_policy(task, policy)
        self.epsilons, self.alpha = epsilons, check_alpha(alpha)
        self.discount = _checks.number("discount", discount, 0, 1)
        self.batch = None if batch is None else _checks.count("batch", batch, MAX_BATCH)
        self.Q, self.N = np.zeros(task.allowed.size), np.zeros(task.allowed.size, dtype=np.int64)
        self.sums = np.zeros(task.allowed.size)
        self.unfinished, self.history = 0, [self._snapshot()]

    def _snapshot(self) -> Snapshot:
        first, last = self.epsilons
        epsilon = first if first == last else first * (last / first) ** (self.done / self.total)
        # π(a | s) = ε / |A(s)|, and 1 − ε more for the greedy action
        policy = epsilon * self.uniform + (1 - epsilon) * self.greedy
        return Snapshot(self.done, epsilon, policy, self.greedy)

    def _batch_size(self) -> int:
        """The policy stands still during a batch. So a batch must be a small part of what an
        estimate remembers: all episodes so far, or with a constant α, its last 1 / α returns."""
        if self.batch:
            return self.batch
        size = SHARE * self.done
        if self.alpha is not None:
            size = min(size, 0.5 / self.alpha * self.done / max(1, self.N.max()))
        return max(1, min(int(size), self.room()))

    def advance(self) -> None:
        count = min(self._batch_size(), self.total - self.done)
        batch = self.play(self._snapshot().policy, count, drop=True)
        if batch.unfinished and not self.unfinished:
            warnings.warn(
                f"an episode had not ended after max_steps={self.max_steps:,} steps, or at the "
                "environment's time limit. Such episodes are dropped, and counted in .unfinished; "
                "if there are many, the estimates are biased",
                stacklevel=4,
            )
        self.unfinished += batch.unfinished

        # Q(s, a) ← the average of the returns after first visits to the pair
        pairs = batch.states * self.task.n_actions + batch.actions
        steps = first_visits(batch, pairs)
        pairs, returns = pairs[steps], batch.returns(self.discount)[steps]
        self.N += np.bincount(pairs, minlength=len(self.N))
        if self.alpha is None:
            self.sums += np.bincount(pairs, returns, len(self.N))
            self.Q = self.sums / np.maximum(self.N, 1)
        else:
            move_towards(self.Q, pairs, returns, self.alpha)

        # π(s) ← argmax Q(s, a), in the states of these episodes
        met = np.bincount(batch.states, minlength=self.task.n_states)[:, None] > 0
        improved = _greedy(self.Q.reshape(self.greedy.shape), self.task.allowed)
        self.greedy = np.where(met, improved, self.greedy)

        self.done += count
        gap = min(0.9 * self.history[-1].episodes, self.total / 8)
        if self.done >= self.history[-1].episodes + gap and self.done < self.total:
            self.history.append(self._snapshot())

    def result(self) -> Learned:
        now, shape = self._snapshot(), self.greedy.shape
        past = [snapshot for snapshot in self.history if snapshot.episodes < self.done]
        q, visits = (
            np.where(self.N > 0, self.Q, np.nan).reshape(shape),
            self.N.reshape(shape).copy(),
        )
        return Learned(q, visits, now.policy, now.greedy, self.unfinished, [*past, now], self.total)


def exploring_starts(
    task: Task,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    alpha: float | None = None,
    discount: float = 1.0,
    batch: int | None = None,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Learned:
    """Monte Carlo with exploring starts, from Q = 0 and a first policy (by default, uniform).

    The policy improves after every `batch` episodes. 1 is the textbook's algorithm; the default
    grows with the episodes played, and learns as well in far less time.
    """
    return _jobs.run(
        _Improving,
        task,
        policy=policy,
        epsilons=(0, 0),
        exploring_starts=True,
        episodes=episodes,
        alpha=alpha,
        discount=discount,
        batch=batch,
        seed=seed,
        max_steps=max_steps,
    )


def on_policy(
    task: Task,
    policy: ArrayLike | None = None,
    *,
    episodes: int,
    epsilon: float = 0.1,
    final_epsilon: float | None = None,
    alpha: float | None = None,
    discount: float = 1.0,
    batch: int | None = None,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Learned:
    """On-policy first-visit control with ε-greedy policies. With `final_epsilon`, ε decays to it by
    the same factor in every episode. The other options are those of `exploring_starts`."""
    check_task(task)
    first = _checks.number("epsilon", epsilon, 0, 1)
    last = first
    if final_epsilon is not None and final_epsilon != first:
        last = _checks.number("final_epsilon", final_epsilon, above=0, high=first)
    return _jobs.run(
        _Improving,
        task,
        policy=policy,
        epsilons=(first, last),
        exploring_starts=False,
        episodes=episodes,
        alpha=alpha,
        discount=discount,
        batch=batch,
        seed=seed,
        max_steps=max_steps,
    )
