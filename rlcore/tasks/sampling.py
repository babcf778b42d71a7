"""The one episode sampler: all episodes, of all runs, take each step together."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np

from rlcore.batch import Floats, Ints
from rlcore.tasks.episodes import Episode, Episodes
from rlcore.tasks.task import END, EndlessError, Starts, Task

FEW = 12  # With no more episodes left than this, plain Python is quicker.
MANY_STEPS = 5_000_000  # far more than one call is meant to sample
MAX_CUT_STEPS = 20_000_000

Steps = tuple[Ints, Ints | int, Ints, Ints, Floats]  # the episodes' numbers, t, S, A and R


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
        live = np.arange(count)  # the episodes that go on
        if count > FEW:
            thresholds = _thresholds(policies)
            if END in states:
                live, states = live[states != END], states[states != END]
        log: list[Steps] = []
        lengths, t, stored = np.zeros(count, dtype=np.intp), 0, 0

        # Very many steps mean that the episodes may be endless. If that is an error, then playing
        # them one at a time finds it sooner.
        while len(live) > FEW and t < max_steps and (keep_cut or stored < MANY_STEPS):
            if actions is None:
                rows = states if len(counts) == 1 else states + runs.take(live) * self.n_states
                actions = _choose(thresholds, rows, rng)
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

        # Finish the others one at a time.
        step, endings, cut = partial(self.step_one, rng), [], np.zeros(count, dtype=bool)
        chosen = [None] * len(live) if actions is None else actions.tolist()
        for number, state, action in zip(live.tolist(), states.tolist(), chosen, strict=True):
            steps, last = follow(step, policies[runs[number]], rng, state, action, max_steps - t)
            if last != END and not keep_cut:
                raise endless(self, last, max_steps)
            endings.append(steps)
            cut[number] = last != END
        any_cut = cut if cut.any() else None
        if count <= FEW:
            return Episodes.of(self, endings, opening, any_cut)
        if endings:
            rest = Episodes.of(self, endings, opening[live])
            log.append((live[rest.episode], t + rest.t, rest.states, rest.actions, rest.rewards))
            lengths[live] += rest.lengths
        return Episodes(self, *_end_to_end(log, lengths), lengths, opening, any_cut)


def _thresholds(policies: Floats) -> Floats:
    """(actions − 1, runs × states). The action is the number of these that a draw reaches."""
    totals = np.array(policies.transpose(2, 0, 1), order="C").reshape(policies.shape[2], -1)
    for action in range(1, len(totals)):  # For long rows, this is quicker than cumsum.
        totals[action] += totals[action - 1]
    return np.asarray(totals[:-1] / totals[-1])


def _choose(thresholds: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    if len(thresholds) == 0:
        return np.zeros_like(rows)
    draws = rng.random(len(rows))
    actions: Ints = (draws >= thresholds[0].take(rows)).astype(np.intp)
    for threshold in thresholds[1:]:
        actions += draws >= threshold.take(rows)
    return actions


def _end_to_end(log: list[Steps], lengths: Ints) -> tuple[Ints, Ints, Floats]:
    """The states, actions and rewards, sorted by episode and then by time."""
    starts, total = lengths.cumsum() - lengths, lengths.sum()
    S, A, R = np.empty(total, dtype=np.intp), np.empty(total, dtype=np.intp), np.empty(total)
    for numbers, t, states, actions, rewards in log:
        places = starts.take(numbers) + t
        S[places], A[places], R[places] = states, actions, rewards
    return S, A, R


def follow(
    step: Callable[[int, int], tuple[int, float]],
    policy: Floats,
    rng: np.random.Generator,
    state: int,
    action: int | None,
    max_steps: int,
) -> tuple[Episode, int]:
    """Play one episode in plain Python. Returns its steps, and the state after them: END, unless
    the episode was cut short."""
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
