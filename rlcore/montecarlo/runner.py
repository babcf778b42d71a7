"""The one runner: it plays any learner over independent runs, and records what they learn."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rlcore import _checks, _progress
from rlcore.batch import Floats, Ints, generator
from rlcore.copying import copy_for_run
from rlcore.estimates import Curve, Estimate
from rlcore.montecarlo.batches import Batch, argmax_policy, known_actions
from rlcore.montecarlo.error_bars import ErrorBars
from rlcore.montecarlo.interface import BatchLearner, Learner, Setting, TaskInfo, check_learner
from rlcore.montecarlo.results import History, Runs, over_runs
from rlcore.montecarlo.sampler import Options, Sampler, room
from rlcore.montecarlo.simple import SimpleRun
from rlcore.tasks import Episodes, Task
from rlcore.tasks.task import check_task

MAX_ENTRIES = 4_000_000  # runs × states × actions; a history with more keeps fewer checkpoints
MAX_CONTROL_BATCH = 100_000
SHARE = 0.03  # control's default batch, as a share of the episodes so far
FIRST_GROUP, MAX_GROUP = 100, 2000  # runs
CONTROL_ENTRIES, PREDICTION_ENTRIES = 100_000, 1_000_000  # of a group's table

Tables = dict[str, Any]  # by their names in `Runs`, with a row for each run


def run(
    task: Task,
    learner: Learner,
    options: Options,
    checkpoints: Ints | None = None,
    *,
    only: Ints | None = None,
    error_bars: ErrorBars | None = None,
) -> Runs:
    """With `only`, just the V of these states is recorded. `error_bars` is shown every batch."""
    check_task(task)
    check_learner(learner)
    marks = _checkpoints(learner, options) if checkpoints is None else checkpoints
    record = Record(task, options, marks, only)
    with _progress.progress(options.episodes * options.runs, "episode") as report:
        for group in _groups(task, learner, options, error_bars):
            record.play(group, report)

    if record.unfinished:
        warnings.warn(
            f"{record.unfinished:,} of {options.episodes * options.runs:,} episodes were cut short "
            f"by max_steps={group.sampler.max_steps:,} or the environment's time limit, and count "
            "with what they had earned so far. A few are usual while a policy goes in circles. A "
            "discount below 1, or a constant alpha, gives such returns less weight",
            stacklevel=4,  # past the public call and @reusable
        )
    return record.result(learner, group)


def _checkpoints(learner: Learner, options: Options) -> Ints:
    """Where to record, from 0 on: often at first, then evenly, and never inside a batch."""
    episodes, batch, marks = options.episodes, 1, [0]
    if options.batch and isinstance(learner, BatchLearner) and not learner.predicts:
        batch = _checks.count("batch", options.batch, MAX_CONTROL_BATCH)
    while marks[-1] < episodes:
        gap = max(1, min(0.7 * marks[-1], episodes / 16))
        marks.append(min(episodes, marks[-1] + batch * int(np.ceil(gap / batch))))
    if len(marks) > 2 and 4 * (marks[-1] - marks[-2]) < marks[-2] - marks[-3]:
        del marks[-2]  # A very short last stretch would make a noisy last point.
    return np.array(marks)


def _groups(
    task: Task, learner: Any, options: Options, error_bars: ErrorBars | None
) -> "Iterator[BatchRuns | SimpleRun]":
    """The runs, in groups that are played one after another. A group is small enough for its
    tables to stay small, and for a batch to hold an episode of each run."""
    rng = generator(options.seed)
    if not isinstance(learner, BatchLearner):
        for seed in rng.integers(2**63, size=options.runs).tolist():
            yield SimpleRun(task, learner, options, seed)
        return
    info, left, fitting = TaskInfo(task, options.discount), options.runs, FIRST_GROUP
    # Control passes over its whole table at each update, so its groups are smaller.
    entries = PREDICTION_ENTRIES if learner.predicts else CONTROL_ENTRIES
    while left:
        size = min(left, fitting, MAX_GROUP, max(1, entries // task.allowed.size))
        setting = Setting(info, size, options.episodes, options.batch, rng)
        group = BatchRuns(task, learner, options, setting, error_bars)
        yield group
        left -= size
        fitting = max(FIRST_GROUP, room(group.sampler.played, group.sampler.steps))


class BatchRuns:
    """A group of runs of one of our learners. All play the same number of episodes in a batch."""

    def __init__(
        self,
        task: Task,
        given: BatchLearner,
        options: Options,
        setting: Setting,
        error_bars: ErrorBars | None,
    ) -> None:
        self.learner, self.predicts = copy_for_run(given, setting.rng), given.predicts
        self.setting, self.size, self.error_bars = setting, setting.runs, error_bars
        starts, keep_cut = given.exploring_starts, not given.needs_whole_episodes
        self.sampler = Sampler(task, options, setting.rng, starts, keep_cut, self.size)
        self.played, self.earned = 0, np.zeros(self.size)  # by each run

    def start(self) -> None:
        self.learner.start(self.setting)
        self.sampled = self.sampler.batches(self.learner.policy, self.setting.episodes)
        self.unused = 0  # of the episodes that were last sampled

    def play_until(self, goal: int, report: Callable[[int], None]) -> None:
        while self.played < goal:
            self._learn(self._next_episodes(goal - self.played))
            report(self.sampler.played)

    def _learn(self, episodes: Episodes) -> None:
        batch = Batch(episodes, self.size, self.sampler.forced)
        self.learner.update(batch)
        totals = batch.totals(self.learner.gamma)
        if self.error_bars:
            self.error_bars.add(self.learner, batch, totals)
        cut_lengths = [] if episodes.cut is None else episodes.lengths[episodes.cut].tolist()
        self.sampler.count(len(episodes), len(episodes.states), cut_lengths)
        self.earned += totals.reshape(self.size, -1).sum(axis=1)
        self.played += batch.count

    def _next_episodes(self, most: int) -> Episodes:
        policy = self.learner.policy
        if not self.predicts:
            return self.sampler.play(policy, min(most, self._batch_size()))
        if self.size > 1:  # All the runs follow the same policy.
            shared = policy[: self.setting.task.n_states]
            return self.sampler.play(shared, min(most, self._batch_size()))
        # One run of prediction learns from the very episodes that `sample` gives.
        if not self.unused:
            self.latest = next(self.sampled)
            self.unused = len(self.latest)
        first, count = len(self.latest) - self.unused, min(most, self.unused)
        self.unused -= count
        return self.latest if count == len(self.latest) else self.latest[first : first + count]

    def _batch_size(self) -> int:
        size: float = room(self.sampler.played, self.sampler.steps) // self.size
        if not self.predicts:
            # The policy stands still during a batch, which must therefore be a small part of what
            # the estimates remember. With a constant α, that is each pair's last 1 / α returns.
            size = min(size, SHARE * self.played)
            if alpha := getattr(self.learner, "alpha", None):
                busiest = self.learner.N_sa.reshape(self.size, -1).max(axis=1, initial=1).mean()
                size = min(size, 0.5 / alpha * self.played / busiest)
            size = self.setting.batch or size
        return max(1, int(size))

    def tables(self, only: Ints | None = None) -> Tables:
        def read(name: str) -> Any:
            if (table := getattr(self.learner, name, None)) is None:
                return None
            table = table.reshape(self.size, -1, *table.shape[1:])
            return table if only is None else table[:, only]

        def estimates(values: str, counts: str, weights: str) -> Any:
            evidence = read(counts) if hasattr(self.learner, counts) else read(weights)
            return read(values) if evidence is None else np.where(evidence, read(values), np.nan)

        tables = {"v": estimates("V", "N_s", "C_s")}
        if only is None:
            tables |= {name: read(name) for name in ("policy", "target", "greedy")}
            tables |= {"q": estimates("Q", "N_sa", "C_sa"), "q_visits": read("N_sa")}
            tables["visits"] = read("N_s" if self.predicts else "N_sa")
            tables["weights"] = getattr(self.learner, "theta", None)
        return {name: table for name, table in tables.items() if table is not None}


class Record:
    """What all the runs earned and learned. It is filled in one group at a time."""

    def __init__(self, task: Task, options: Options, marks: Ints, only: Ints | None) -> None:
        self.task, self.options, self.marks, self.only = task, options, marks, only
        self.states, self.kept = np.arange(task.n_states) if only is None else only, marks
        shapes: dict[str, tuple[int, ...]] = {"v": self.states.shape}
        if only is None:
            entries = options.runs * task.allowed.size
            _checks.at_most("runs × states × actions", entries, MAX_ENTRIES)
            fitting = min(len(marks), max(2, MAX_ENTRIES // entries))
            self.kept = marks[np.linspace(0, len(marks) - 1, fitting).round().astype(int)]
            shapes |= dict.fromkeys(["q", "policy", "greedy"], task.allowed.shape)
        self.history = {n: np.empty((len(self.kept), options.runs, *s)) for n, s in shapes.items()}
        self.endings: list[Tables] = []  # each group's last tables that are not in the history
        self.earned = np.zeros((options.runs, len(marks)))  # the returns up to each checkpoint
        self.runs = self.steps = self.unfinished = 0

    def play(self, group: BatchRuns | SimpleRun, report: Callable[[int], None]) -> None:
        rows, kept = slice(self.runs, self.runs + group.size), self.kept.tolist()
        group.start()
        for point, goal in enumerate(self.marks.tolist()):
            group.play_until(goal, lambda played: report(rows.start * kept[-1] + played))
            self.earned[rows, point] = group.earned
            if goal in kept:
                tables = self._read(group)
                for name, history in self.history.items():
                    history[kept.index(goal), rows] = tables.pop(name)
        self.endings.append(tables)
        self.runs += group.size
        self.steps += group.sampler.steps
        self.unfinished += group.sampler.unfinished

    def _read(self, group: BatchRuns | SimpleRun) -> Tables:
        """A group's tables. What a learner does not keep is worked out from what it does."""
        if self.only is not None and isinstance(group, BatchRuns):
            return group.tables(self.only)
        tables: Tables = group.tables()
        policy: Floats = tables["policy"]
        target = tables.setdefault("target", policy)
        if "greedy" not in tables:
            scores = tables.get("q", policy)
            among = known_actions(scores, self.task.allowed)
            tables["greedy"] = argmax_policy(np.nan_to_num(scores), among)
        q = tables.setdefault("q", np.full(target.shape, np.nan))
        if "v" not in tables:
            tables["v"] = np.einsum("rsa,rsa->rs", target, np.where(target > 0, q, 0))
        return tables

    def result(self, learner: Learner, group: BatchRuns | SimpleRun) -> Runs:
        final: Tables = {name: history[-1] for name, history in self.history.items()}
        for name in self.endings[0]:
            table = np.concatenate([ending[name] for ending in self.endings])
            final[name] = table.astype(np.intp) if name.endswith("visits") else table
        recorded, mean_v = over_runs(final["v"]), Curve(*np.full((2, self.task.n_states), np.nan))
        mean_v.mean[self.states], mean_v.sem[self.states] = recorded.mean, recorded.sem
        run_returns = self.earned[:, -1] / self.options.episodes
        mean_return = over_runs(run_returns[:, None])[0]
        followed = not group.sampler.forced and not hasattr(group.learner, "target")
        return Runs(
            task=self.task,
            discount=self.options.discount,
            learner=learner,
            label=learner.label,
            family=learner.family,
            predicts=group.predicts,
            history=History(self.kept, self.states, **self.history),
            episodes=self.options.episodes,
            **final,
            mean_v=mean_v,
            mean_q=over_runs(final.get("q", np.full((1, *self.task.allowed.shape), np.nan))),
            start_value=mean_return if group.predicts and followed else Estimate(np.nan, np.nan),
            mean_return=mean_return,
            run_returns=run_returns,
            returns=over_runs(np.diff(self.earned) / np.diff(self.marks)),
            checkpoints=self.marks[1:],
            steps=self.steps,
            unfinished=self.unfinished,
        )
