"""What the Monte Carlo calls return."""

import copy
from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.estimates import Curve, Estimate
from rlcore.montecarlo.interface import Learner
from rlcore.tasks import Task


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """What each run knew at some checkpoints, from before the first episode to after the last.
    Each array is that of `Runs`, with the checkpoint as a new first axis."""

    episodes: Ints
    v: Floats
    q: Floats
    policy: Floats
    greedy: Floats
    epsilon: Floats | None  # (checkpoints,), for those of our learners that have an ε

    def __repr__(self) -> str:
        return f"{len(self.episodes)} checkpoints, from 0 to {self.episodes[-1]:,} episodes"


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """Independent runs of one learner. An estimate is NaN where it has none."""

    task: Task
    learner: Learner  # as it was given
    discount: float
    episodes: int  # in each run
    predicts: bool  # False for control
    v: Floats  # (runs, states): its V, or if it has none, Σ target(a | s) Q(s, a)
    q: Floats  # (runs, states, actions), as are the three policies
    policy: Floats  # the policy followed at the end
    target: Floats  # the one whose values v and q estimate: `policy`, unless it is off-policy
    greedy: Floats  # for q; with no q, the likeliest actions of `policy`
    run_returns: Floats  # (runs,): each run's mean return G_0, while it learned
    returns: Curve  # the same over time: the mean since the checkpoint before, with its error
    checkpoints: Ints  # the episodes played, at each point of `returns`
    history: History
    unfinished: int  # episodes that were cut short, in all runs together

    @property
    def runs(self) -> int:
        return len(self.run_returns)

    @property
    def mean_return(self) -> Estimate:
        """What an episode earned while it learned. The error is that over runs."""
        return Estimate.of(self.run_returns)

    def __deepcopy__(self, memo: dict[int, object]) -> "Runs":
        memo.setdefault(id(self.task), self.task)  # It never changes, and may be large.
        return Runs(**copy.deepcopy(vars(self), memo))

    def __repr__(self) -> str:
        runs = "1 run" if self.runs == 1 else f"{self.runs:,} runs"
        cut = f"; {self.unfinished:,} unfinished" if self.unfinished else ""
        sizes = f"{runs} of {self.episodes:,} episodes"
        return f"{self.learner.label}: {sizes}; mean return {self.mean_return}{cut}"


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Estimates are NaN where nothing was seen, and errors where fewer than 30 episodes were."""

    v: Floats
    sem: Floats
    visits: Ints  # how many returns went into v
    q: Floats
    q_sem: Floats
    q_visits: Ints
    start_value: Estimate  # the mean return of a whole episode
    episodes: int
    steps: int

    def __repr__(self) -> str:
        seen = f"{np.count_nonzero(self.visits):,} of {len(self.v):,} states seen"
        return f"{self.episodes:,} episodes; {seen}; the start is worth {self.start_value}"


@dataclass(frozen=True, eq=False)
class Repetitions:
    """The same prediction, made independently many times."""

    episodes: Ints  # how many each repetition had seen, at each checkpoint
    v: Floats  # (checkpoints, repetitions, recorded states)
    states: Ints  # the recorded states, in the order of v's last axis
    planned: int  # the episodes at the last checkpoint

    def of(self, state: int) -> Floats:
        """One state's estimates: (checkpoints, repetitions)."""
        if state not in self.states:
            recorded = _checks.brief(self.states.tolist())
            raise ValueError(
                f"state must be a recorded one, {recorded}, not {_checks.brief(state)}"
            )
        return self.v[:, :, np.flatnonzero(self.states == state)[0]]


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    v: Floats
    weights: Floats
    history: list[tuple[int, Floats]]  # (episodes, v) as it learned, ending with the present
    planned: int  # the episodes asked for

    def __repr__(self) -> str:
        return f"{len(self.weights):,} weights, fitted to {self.history[-1][0]:,} episodes"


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
    unfinished: int  # episodes that were cut short
    history: list[Snapshot]  # at ever wider intervals, ending with the present
    planned: int  # the episodes asked for

    def __repr__(self) -> str:
        tried = f"{np.count_nonzero(self.visits):,} state–action pairs tried"
        return f"{self.history[-1].episodes:,} episodes, {self.unfinished:,} unfinished; {tried}"
