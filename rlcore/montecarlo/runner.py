"""The one runner: it plays any learner over independent runs, and takes the notes."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints, generator
from rlcore.estimates import Curve
from rlcore.labels import working_copy
from rlcore.montecarlo.control import Averager
from rlcore.montecarlo.interface import (
    BatchLearner,
    Briefing,
    Knowledge,
    Learner,
    Setting,
    SimpleLearner,
    check_learner,
)
from rlcore.montecarlo.policies import greedy, known
from rlcore.montecarlo.results import History, Runs
from rlcore.montecarlo.simple import SimplePlayer
from rlcore.montecarlo.stream import (
    BATCH_STEPS,
    MAX_EPISODES,
    Batch,
    Source,
    Tally,
    checkpoints,
    room,
)
from rlcore.tasks import Task
from rlcore.tasks.task import DEFAULT_MAX_STEPS, check_task

CONTROL_MAX_STEPS = 1000  # Control meets endless policies on its way, and must not linger.
SHARE = 0.03  # Control's default batch, as a share of the episodes so far.
MAX_RUNS = 100_000
MAX_BATCH = {"control": 100_000, "prediction": 1_000_000}
MAX_TABLE = 4_000_000  # runs × states × actions
MAX_HISTORY = 4_000_000  # and that × checkpoints; a larger table keeps fewer


@reusable
def learn(
    task: Task,
    learner: Learner,
    *,
    episodes: int,
    runs: int = 1,
    discount: float = 1.0,
    seed: int | None = 0,
    start: int | None = None,
    action: int | None = None,
    batch: int | None = None,
    max_steps: int | None = None,
) -> Runs:
    """Let a learner play `episodes` episodes, in each of `runs` independent runs.

    `start` is a state's index, in place of the task's own start, and `action` that of the first
    action there. `batch` is how much our learners take in at one update: episodes for control, and
    at most so many steps for `Gradient`. 1 is the textbook's algorithm; the default learns as well,
    in far less time. A `SimpleLearner` always gets one episode at a time.

    Prediction refuses an episode that has not ended after `max_steps` (100,000). Control cuts it
    there (at 1000), learns from what it earned so far, counts it in `.unfinished`, and warns.
    """
    check_learner(learner)
    session = Session(
        task, learner, episodes, runs, discount, seed, start, action, batch, max_steps
    )
    marks, tally = np.append(0, session.marks), session.tally
    tally.scoring = True
    kept = session.remembered()
    notes: list[dict[str, Any]] = []
    earned, scored = np.zeros((2, len(marks), session.runs))

    def take_notes(point: int) -> None:
        earned[point], scored[point] = tally.earned, tally.scored
        if point in kept:
            notes.append(_completed(session.player.knowledge(), task, session.runs))

    session.play(take_notes)
    with np.errstate(invalid="ignore"):  # A user's task may leave out all episodes of a stretch.
        means = np.diff(earned, axis=0) / np.diff(scored, axis=0)
        run_returns = earned[-1] / scored[-1]
    spread = means.std(axis=1, ddof=1) if session.runs > 1 else np.full(len(means), np.nan)
    past = {key: np.array([note[key] for note in notes]) for key in ("v", "q", "policy", "greedy")}
    epsilon = None if notes[0]["epsilon"] is None else np.array([n["epsilon"] for n in notes])
    return Runs(
        task=task,
        learner=learner,
        discount=session.discount,
        episodes=session.episodes,
        predicts=session.player.predicts,
        **{key: np.array(notes[-1][key], order="C") for key in [*past, "target"]},
        run_returns=run_returns,
        returns=Curve(means.mean(axis=1), spread / np.sqrt(session.runs)),
        checkpoints=session.marks,
        history=History(episodes=marks[kept], **past, epsilon=epsilon),
        unfinished=tally.unfinished,
    )


def _completed(now: Knowledge, task: Task, runs: int) -> dict[str, Any]:
    """What a learner does not keep is worked out from what it does."""
    shape = runs, *task.allowed.shape
    policy = np.broadcast_to(now.policy, shape)
    target = policy if now.target is None else np.broadcast_to(now.target, shape)
    q = np.full(shape, np.nan) if now.q is None else now.q
    v = np.where(target > 0, target * q, 0).sum(axis=2) if now.v is None else now.v
    best = now.greedy
    if best is None:
        scores = np.array(policy) if now.q is None else q
        best = greedy(np.nan_to_num(scores), known(scores, task.allowed))
    policies = {"policy": policy, "target": target, "greedy": best}
    return {"v": v, "q": q, **policies, "epsilon": now.epsilon}


class Session:
    """One call's work, with its arguments checked. `errors` asks for each estimate's standard
    error, and `only` for nothing but the V of some states."""

    def __init__(
        self,
        task: Task,
        learner: Learner,
        episodes: int,
        runs: int,
        discount: float,
        seed: int | None,
        start: int | None = None,
        action: int | None = None,
        batch: int | None = None,
        max_steps: int | None = None,
        *,
        errors: bool = False,
        only: Ints | None = None,
    ) -> None:
        check_task(task)
        self.episodes = _checks.count("episodes", episodes, MAX_EPISODES)
        self.runs = _checks.count("runs", runs, MAX_RUNS)
        self.discount = _checks.number("discount", discount, 0, 1)
        self.table = self.runs * (task.allowed.size if only is None else len(only))
        _checks.at_most("episodes × runs", self.episodes * self.runs, MAX_EPISODES)
        _checks.at_most("runs × states × actions", self.table, MAX_TABLE)
        rng, briefing = generator(seed), Briefing(task, self.discount)
        self.tally = Tally(self.runs)

        self.player: SimplePlayer | BatchPlayer
        if isinstance(learner, SimpleLearner):
            if batch not in (None, 1):
                raise ValueError(f"batch must be 1 or None for a SimpleLearner, not {batch!r}")
            self.player = SimplePlayer(learner, briefing, self.runs, rng)
            exploring = self.player.runs[0].learner.exploring_starts
        else:
            assert isinstance(learner, BatchLearner)
            most = MAX_BATCH["prediction" if learner.predicts else "control"]
            batch = None if batch is None else _checks.count("batch", batch, most)
            exploring = learner.exploring_starts
            setting = Setting(
                briefing,
                self.runs,
                self.episodes,
                self.tally.done,
                rng,
                pulse=self.tally.pulse,
                batch=batch,
                forced=bool(exploring) or action is not None,
                errors=errors,
                only=only,
            )
            self.player = BatchPlayer(learner, setting, self.table)

        predicts = self.player.predicts
        if max_steps is None:
            max_steps = DEFAULT_MAX_STEPS if predicts else CONTROL_MAX_STEPS
        self.source = Source(task, max_steps, not predicts, exploring, start, action)
        self.player.connect(self.source, self.tally)
        self.marks = checkpoints(self.episodes, 1 if predicts else batch or 1)

    def remembered(self) -> list[int]:
        """The checkpoints whose tables fit in a history."""
        points = min(len(self.marks) + 1, max(2, MAX_HISTORY // self.table))
        return [round(point) for point in np.linspace(0, len(self.marks), points)]

    def play(self, take_notes: Callable[[int], None] = lambda point: None) -> None:
        """`take_notes` is called with 0 before the first episode, and then at each checkpoint."""
        tally, played = self.tally, 0
        with _progress.progress(self.episodes * self.runs, "episode") as tally.report:
            take_notes(0)
            for point, goal in enumerate(self.marks.tolist(), 1):
                while played < goal * self.runs:
                    self.player.advance(goal)
                    tally.report(played := tally.played)
                take_notes(point)
        if tally.unfinished:
            warnings.warn(self._cut_short(), stacklevel=4)  # the caller of a @reusable function

    def _cut_short(self) -> str:
        used = self.source.in_order and self.player.learns_from_cut
        return (
            f"{self.tally.unfinished:,} of {self.tally.played:,} episodes were cut short, at "
            f"max_steps={self.source.max_steps:,} or the environment's time limit, and "
            + (
                "count with what they had earned so far. A few are usual while a policy goes in "
                "circles. If the task needs longer episodes, raise the limit. If the learned "
                "policy is poor, use a discount below 1 or a constant alpha, so that these returns "
                "weigh less"
                if used
                else "were dropped, since the learner or the task's `play` cannot use them. If "
                "there are many, the estimates are biased: raise the limit, or explore more"
            )
        )


class BatchPlayer:
    """All runs of a `BatchLearner`. The size of a run's batch depends on that run alone, so runs
    are independent, and may stand at different episodes between checkpoints."""

    def __init__(self, learner: BatchLearner, setting: Setting, table: int) -> None:
        self.learner, self.setting, self.predicts = working_copy(learner), setting, learner.predicts
        self.learner.start(setting)
        self.knowledge = self.learner.knowledge
        self.learns_from_cut = isinstance(learner, Averager)
        self.steps = np.zeros(setting.runs, dtype=np.intp)
        self.scale = max(1, 4 * table / BATCH_STEPS)

    def connect(self, source: Source, tally: Tally) -> None:
        self.source, self.tally = source, tally
        self.stream = source.stream(self.learner.policy, self.setting.episodes, self.setting.rng)
        self.waiting: Batch | None = None

    def advance(self, goal: int) -> None:
        tally = self.tally
        if self.predicts and self.setting.runs == 1:  # the very episodes that `sample` gives
            episodes, self.waiting = (self.waiting or next(self.stream)).split(goal - tally.done[0])
            counts = episodes.counts
        else:
            counts = np.minimum(self._batch_sizes(), goal - tally.done)
            if len(counts) > 1:  # Runs that do not fit in memory wait for their turn.
                counts[counts.cumsum() - counts >= self._room_for_all()] = 0
            episodes = self.source.play(self.learner.policy, counts, self.setting.rng)

        tally.done += counts
        if tally.scoring:
            tally.scored += episodes.counts
            tally.earned += episodes.earned(self.setting.task.discount)
        tally.unfinished += episodes.unfinished
        tally.unfinished += 0 if episodes.cut is None else int(episodes.cut.sum())
        self.steps += episodes.run_steps
        self.learner.update(episodes)

    def _room_for_all(self) -> float:
        """An update passes over the whole table, so a large one takes more episodes, to pay."""
        played, steps = self.tally.played, int(self.steps.sum())
        most = 1 + min(7 * played, 10 * BATCH_STEPS * played / (steps + 1))
        return float(min(most, self.scale * room(played, steps)))

    def _batch_sizes(self) -> Any:
        """The policy stands still during a batch. So control's must be a small part of what an
        estimate remembers: all episodes so far, or with a constant α, its last 1 / α returns."""
        learner, done = self.learner, self.tally.done
        fitting = room(done, self.steps)
        if self.predicts:
            return fitting
        if self.setting.batch:
            return self.setting.batch
        sizes: Floats = SHARE * done
        if isinstance(learner, Averager) and learner.alpha is not None:
            busiest = learner.Q.visits.max(axis=(1, 2), initial=1)
            sizes = np.minimum(sizes, 0.5 / learner.alpha * done / busiest)
        return np.maximum(1, np.minimum(sizes.astype(np.intp), fitting))
