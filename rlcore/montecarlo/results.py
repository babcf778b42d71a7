"""What the Monte Carlo calls return."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.estimates import Curve, Estimate
from rlcore.montecarlo.interface import Learner
from rlcore.tasks import Task


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """What each run knew at some checkpoints, from before the first episode to after the last.
    The axes are the same after every call. An estimate is NaN where there was none."""

    episodes: Ints  # (checkpoints,)
    states: Ints  # those in `v`: all, unless `repeat` was given some
    v: Floats  # (checkpoints, runs, states): the learner's V, or else Σ target(a | s) Q(s, a)
    # These are (checkpoints, runs, states, actions), or None after `repeat`.
    q: Floats | None = None
    policy: Floats | None = None  # the policy that the episodes followed
    greedy: Floats | None = None  # for q; with no q, the likeliest actions of `policy`

    def of(self, state: int) -> Floats:
        """One state's estimates: (checkpoints, runs)."""
        if state not in self.states:
            recorded = _checks.brief(self.states.tolist())
            raise ValueError(
                f"state must be a recorded one, {recorded}, not {_checks.brief(state)}"
            )
        return self.v[:, :, np.flatnonzero(self.states == state)[0]]

    def __repr__(self) -> str:
        return f"{len(self.episodes)} checkpoints, from 0 to {self.episodes[-1]:,} episodes"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Runs:
    """Independent runs of one learner."""

    task: Task
    discount: float
    learner: Learner  # as it was given
    label: str
    family: str
    predicts: bool  # False for control
    history: History

    # The tables at the end, or None. After `learn` each has a row for each run, and after a call
    # that makes one run it has no such axis. After `repeat`, v and episodes cover all checkpoints.
    episodes: Any  # in each run
    v: Any
    q: Any = None
    policy: Any = None
    greedy: Any = None
    target: Any = None  # the policy whose values v and q estimate: `policy`, unless off-policy
    visits: Any = None  # how many returns went into each estimate of v, or in control, of q
    q_visits: Any = None
    weights: Any = None  # of `Gradient`

    mean_v: Curve  # at the end: the mean over runs and its error, or one run's own error bars
    mean_q: Curve
    start_value: Estimate  # of the policy that is evaluated; unknown for control
    mean_return: Estimate  # what an episode earned while it learned; the error is over runs
    run_returns: Floats  # the same for each run
    returns: Curve  # the same over time: the mean since the checkpoint before
    checkpoints: Ints  # the episodes played, at each point of `returns`
    steps: int  # of all runs together
    unfinished: int  # episodes that were cut short, in all runs together

    @property
    def runs(self) -> int:
        return len(self.run_returns)

    @property
    def sem(self) -> Floats:
        return self.mean_v.sem

    @property
    def q_sem(self) -> Floats:
        return self.mean_q.sem

    @property
    def state_visits(self) -> Any:
        """The returns counted in each state, in all runs; None if the learner does not count."""
        if self.visits is None:
            return None
        return self.visits.reshape(self.runs, self.task.n_states, -1).sum(axis=(0, 2))

    @property
    def states(self) -> Ints:
        return self.history.states

    def of(self, state: int) -> Floats:
        """One state's estimates, from the first episode on: (checkpoints, runs)."""
        return self.history.of(state)[1:]

    def without_run_axis(self) -> "Runs":
        names = "v", "q", "policy", "greedy", "target", "visits", "q_visits", "weights"
        tables = {name: getattr(self, name) for name in names}
        return replace(self, **{n: table[0] for n, table in tables.items() if table is not None})

    def __repr__(self) -> str:
        episodes = f"{self.history.episodes[-1]:,} episodes"
        if np.ndim(self.weights) == 1:
            return f"{len(self.weights):,} weights, fitted to {episodes}"
        runs = "1 run" if self.runs == 1 else f"{self.runs:,} runs"
        score = f"mean return {self.mean_return}"
        if not np.isnan(self.start_value.mean):
            score = f"the start is worth {self.start_value}"
        cut = f"; {self.unfinished:,} unfinished" if self.unfinished else ""
        return f"{self.label}: {runs} of {episodes}; {score}{cut}"


def over_runs(samples: Floats) -> Curve:
    """The mean along the first axis, leaving out what is NaN. Where all the runs agree, its error
    is unknown: another outcome may just be rare."""
    known = ~np.isnan(samples)
    n = known.sum(axis=0)
    mean = np.where(known, samples, 0).sum(axis=0) / np.where(n > 0, n, np.nan)
    squares = np.where(known, (samples - mean) ** 2, 0).sum(axis=0)
    varied = np.fmax.reduce(samples) > np.fmin.reduce(samples)
    return Curve(mean, np.sqrt(squares / np.where(varied, n * (n - 1), np.nan)))
