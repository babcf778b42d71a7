"""The one episode sampler: all episodes of a batch take each step together."""

from abc import abstractmethod
from functools import partial

import numpy as np

from rlcore.batch import Floats, Ints
from rlcore.tasks.episodes import Episodes
from rlcore.tasks.task import END, Task, endless, follow, thresholds

FEW = 12  # With no more episodes left than this, plain Python is quicker.
CROWD = 5_000_000  # steps; far more than a batch is meant to hold


class SimulatedTask(Task):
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

    def play(
        self,
        policy: Floats,
        count: int,
        rng: np.random.Generator,
        max_steps: int,
        *,
        first: tuple[Ints, Ints | None] | None = None,
        drop: bool = False,
    ) -> Episodes:
        states, opening = (first[0], np.zeros(count)) if first else self.begin(count, rng)
        actions = first[1] if first else None
        live = np.flatnonzero(states != END)
        states, limits = states[live], thresholds(policy)
        log: list[tuple[Ints, Ints | int, Ints, Ints, Floats]] = []  # episode, t, S, A, R
        lengths, t, stored = np.zeros(count, dtype=np.intp), 0, 0

        # A crowd means that episodes may be endless. One at a time, we soon find out, and need not
        # keep the steps of those that are.
        while len(live) > FEW and t < max_steps and stored < CROWD:
            if actions is None:
                draws, actions = rng.random(len(live)), np.zeros(len(live), dtype=np.intp)
                for limit in limits.T:
                    actions += draws >= limit.take(states)
            after, rewards = self.step(states, actions, rng)
            log.append((live, t, states, actions, rewards))
            t, stored = t + 1, stored + len(live)
            lengths[live] = t
            going = np.flatnonzero(after != END)
            live, states, actions = live.take(going), after.take(going), None

        finished, step = np.ones(count, dtype=bool), partial(self.step_one, rng)
        for lane, (episode, state) in enumerate(zip(live.tolist(), states.tolist(), strict=True)):
            action = None if actions is None else int(actions[lane])
            steps, state = follow(step, limits, rng, state, action, max_steps - t)
            if state != END and not drop:
                raise endless(self, state, max_steps)
            finished[episode] = state == END
            if state == END:
                S, A, R = map(np.array, zip(*steps, strict=True))
                log.append((np.array(episode), np.arange(t, t + len(steps)), S, A, R))
                lengths[episode] += len(steps)

        # Lay the episodes end to end. Those that were cut short go last, and are cut off.
        order = np.argsort(~finished, kind="stable") if not finished.all() else slice(None)
        starts = np.empty(count, dtype=np.intp)
        starts[order] = np.cumsum(lengths[order]) - lengths[order]
        size, kept = lengths.sum(), lengths[finished].sum()
        S, A, R = np.empty(size, dtype=np.intp), np.empty(size, dtype=np.intp), np.empty(size)
        for episodes, times, *columns in log:
            places = starts.take(episodes) + times
            S[places], A[places], R[places] = columns
        cut = count - int(np.count_nonzero(finished))
        return Episodes(
            self, S[:kept], A[:kept], R[:kept], lengths[finished], opening[finished], cut
        )
