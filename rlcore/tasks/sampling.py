"""The one episode sampler: all episodes, of all runs, take each step together."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, TypeGuard

import numpy as np

from rlcore.batch import Floats, Ints
from rlcore.tasks.episodes import Episode, Episodes
from rlcore.tasks.task import END, EndlessError, Starts, Task

FEW = 12  # With no more episodes left than this, plain Python is quicker.
CROWD = 5_000_000  # steps; far more than one call is meant to sample
MAX_CUT_STEPS = 20_000_000


class SampledTask(Task):
    """A task that can play for many runs in one call, and keep the episodes that are cut short."""

    @abstractmethod
    def play_runs(
        self,
        policies: Floats,
        counts: Ints,
        rng: np.random.Generator,
        max_steps: int,
        first: Starts | None,
        keep_cut: bool,
    ) -> Episodes:
        """counts[0] episodes that follow policies[0], then counts[1] that follow policies[1], and
        so on. One that is cut short raises `EndlessError`, unless it is to be kept."""

    def play(
        self,
        policy: Floats,
        count: int,
        rng: np.random.Generator,
        max_steps: int,
        *,
        first: Starts | None = None,
        drop: bool = False,
    ) -> Episodes:
        played = self.play_runs(policy[None], np.array([count]), rng, max_steps, first, drop)
        if played.cut is None:
            return played
        return replace(played[~played.cut], unfinished=int(played.cut.sum()), cut=None)


def plays_runs(task: Task) -> TypeGuard[SampledTask]:
    """False if a user has written its `play`, which then has the last word."""
    return getattr(task.play, "__func__", None) is SampledTask.play


def play_runs(
    task: Task,
    policies: Floats,
    counts: Ints,
    rng: np.random.Generator,
    max_steps: int,
    first: Starts | None,
    keep_cut: bool,
) -> tuple[Episodes, Ints]:
    """`SampledTask.play_runs` for any task, and how many episodes each run got. A `play` that a
    user has written is called for one run at a time, and can only leave cut episodes out."""
    if plays_runs(task):
        return task.play_runs(policies, counts, rng, max_steps, first, keep_cut), counts
    parts, got, ends = [], np.zeros_like(counts), counts.cumsum()
    for run in np.flatnonzero(counts):
        own = slice(ends[run] - counts[run], ends[run])
        starts = first and (first[0][own], None if first[1] is None else first[1][own])
        policy, count = policies[run], int(counts[run])
        parts.append(task.play(policy, count, rng, max_steps, first=starts, drop=keep_cut))
        got[run] = len(parts[-1])
    return Episodes.joined(parts), got


class SimulatedTask(SampledTask):
    """A task that can take a step from any state, for many episodes at once."""

    @abstractmethod
    def begin(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """First states, and the rewards of episodes that end before they begin."""

    @abstractmethod
    def step(self, states: Ints, actions: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Next states and rewards."""

    @abstractmethod
    def step_one(self, rng: np.random.Generator, state: int, action: int) -> tuple[int, float]:
        """The same, for one episode."""

    def play_runs(
        self,
        policies: Floats,
        counts: Ints,
        rng: np.random.Generator,
        max_steps: int,
        first: Starts | None,
        keep_cut: bool,
    ) -> Episodes:
        runs = np.arange(len(counts)).repeat(counts)
        count = len(runs)
        states, opening = (first[0], np.zeros(count)) if first else self.begin(count, rng)
        actions = first[1] if first else None
        one_by_one = partial(self._one_by_one, policies, rng, max_steps, keep_cut)
        if count <= FEW:
            episodes, cut = one_by_one(runs, states, actions, 0)
            return Episodes.of(self, episodes, opening, np.array(cut) if any(cut) else None)

        live = (states != END).nonzero()[0]
        states, limits = states.take(live), _thresholds(policies)
        offsets = runs * self.n_states if len(counts) > 1 else None  # of each run's rows of limits
        log: list[tuple[Ints, Ints | int, Ints, Ints, Floats]] = []  # episode, t, S, A, R
        lengths, t, stored = np.zeros(count, dtype=np.intp), 0, 0

        # A crowd means that episodes may be endless. If that is an error, then one at a time we
        # soon find out.
        while len(live) > FEW and t < max_steps and (keep_cut or stored < CROWD):
            if actions is None:
                rows = states if offsets is None else states + offsets.take(live)
                actions = _choose(limits, rows, rng)
            after, rewards = self.step(states, actions, rng)
            log.append((live, t, states, actions, rewards))
            t, stored = t + 1, stored + len(live)
            lengths[live] = t
            going = (after != END).nonzero()[0]
            live, states, actions = live.take(going), after.take(going), None
            if stored > MAX_CUT_STEPS:
                raise EndlessError(
                    f"{len(live):,} episodes at once had not ended after {t:,} steps, which is "
                    "more than can be kept. Lower max_steps or batch"
                )

        episodes, cut = one_by_one(runs.take(live), states, actions, t)
        rest = [
            (number, time, *step)
            for number, steps in zip(live.tolist(), episodes, strict=True)
            for time, step in enumerate(steps, t)
        ]
        if rest:
            columns: Any = tuple(map(np.array, zip(*rest, strict=True)))
            log.append(columns)
            lengths[live] = [t + len(steps) for steps in episodes]
            stored += len(rest)

        # Lay the episodes end to end.
        starts = lengths.cumsum() - lengths
        S, A, R = np.empty(stored, dtype=np.intp), np.empty(stored, dtype=np.intp), np.empty(stored)
        for numbers, times, *columns in log:
            places = starts.take(numbers) + times
            S[places], A[places], R[places] = columns
        flags = np.isin(np.arange(count), live[cut]) if any(cut) else None
        return Episodes(self, S, A, R, lengths, opening, cut=flags)

    def _one_by_one(
        self,
        policies: Floats,
        rng: np.random.Generator,
        max_steps: int,
        keep_cut: bool,
        runs: Ints,
        states: Ints,
        actions: Ints | None,
        t: int,
    ) -> tuple[list[Episode], list[bool]]:
        """The rest of each episode from step t on, and whether it was cut short."""
        step, episodes, cut = partial(self.step_one, rng), [], []
        chosen = [None] * len(states) if actions is None else actions.tolist()
        for run, state, action in zip(runs.tolist(), states.tolist(), chosen, strict=True):
            steps, state = follow(step, policies[run], rng, state, action, max_steps - t)
            if state != END and not keep_cut:
                raise endless(self, state, max_steps)
            episodes.append(steps)
            cut.append(state != END)
        return episodes, cut


def _thresholds(policies: Floats) -> Floats:
    """(actions − 1, runs × states). The action is the number of these that a draw reaches."""
    totals = np.array(policies.transpose(2, 0, 1), order="C").reshape(policies.shape[2], -1)
    for action in range(1, len(totals)):  # For long rows, this is quicker than cumsum.
        totals[action] += totals[action - 1]
    return np.asarray(totals[:-1] / totals[-1])


def _choose(limits: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    if len(limits) == 0:
        return np.zeros_like(rows)
    draws = rng.random(len(rows))
    actions: Ints = (draws >= limits[0].take(rows)).astype(np.intp)
    for limit in limits[1:]:
        actions += draws >= limit.take(rows)
    return actions


def follow(
    step: Callable[[int, int], tuple[int, float]],
    policy: Floats,
    rng: np.random.Generator,
    state: int,
    action: int | None,
    max_steps: int,
) -> tuple[Episode, int]:
    """Play on in plain Python. Returns the steps, and the state after them: END, unless the
    episode was cut short."""
    steps: Episode = []
    totals: dict[int, list[float]] = {}
    while state >= 0 and len(steps) < max_steps:
        if steps or action is None:
            if (row := totals.get(state)) is None:
                row = totals[state] = list(accumulate(policy[state].tolist()))
            action = bisect_right(row, rng.random() * row[-1])
        after, reward = step(state, action)
        steps.append((state, action, reward))
        state = after
    return steps, state


def endless(task: Task, state: int, max_steps: int) -> EndlessError:
    return EndlessError(
        f"an episode had not ended after max_steps={max_steps:,} steps, and was in the state "
        f"{task.states[state]!r}. Monte Carlo needs whole episodes: use a policy that ends them, "
        "or raise max_steps"
    )
