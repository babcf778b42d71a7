"""Plays a user's `SimpleLearner`, one episode at a time, and says where its tables went wrong."""

import linecache
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from rlcore import _checks, _progress
from rlcore.batch import Floats, generator
from rlcore.copying import ClassData, start_copies
from rlcore.montecarlo.interface import SimpleLearner, TaskInfo
from rlcore.montecarlo.sampler import Options, Sampler, room
from rlcore.tasks import Task
from rlcore.tasks.episodes import Flags
from rlcore.tasks.task import read_policy

MAX_SIMPLE_RUNS = 10_000


class LearnerError(ValueError):
    """A learner's policy or estimates are not what they must be."""


class SimpleRun:
    """One run of a copy of the learner. The runner uses it as it does `BatchRuns`."""

    size = 1

    def __init__(self, task: Task, given: SimpleLearner, options: Options, seed: int) -> None:
        if options.batch not in (None, 1):
            raise ValueError(f"batch must be 1 or None for a SimpleLearner, not {options.batch}")
        _checks.at_most("runs, for a SimpleLearner,", options.runs, MAX_SIMPLE_RUNS)
        self.task, self.given, self.options, self.seed = task, given, options, seed
        self.info, self.played, self.earned = TaskInfo(task, options.discount), 0, 0.0

    def start(self) -> None:
        rng = generator(self.seed)
        (own,) = rng.spawn(1)
        (self.learner,) = self._call(start_copies, self.given, 1, own, self.info, own)
        self.class_data, tables = ClassData(self.given), self.tables()
        self.predicts = "v" in tables and "q" not in tables
        starts = self.learner.exploring_starts
        self.sampler = Sampler(self.task, self.options, rng, starts, keep_cut=not self.predicts)
        self.turns = self._turns()

    def play_until(self, goal: int, report: Callable[[int], None]) -> None:
        while self.played < goal:
            next(self.turns)
            report(self.played)
        self.class_data.check_unchanged()

    def tables(self) -> dict[str, Floats]:
        return {name: table[None] for name, table in self._checked(_read_tables).items()}

    def _turns(self) -> Iterator[None]:
        """Learns from one episode in each turn.

        While the policy stands still, episodes are sampled ahead. Those that are left when it
        changes are thrown away unseen, so each episode follows the policy of its moment.
        """
        sampler, discount = self.sampler, self.options.discount
        while True:
            policy, stamp = self._checked(_read_policy), _stamp(self.learner)
            unchanged, streak = True, 0
            while unchanged:
                count = min(1 + streak, room(sampler.played, sampler.steps))
                batch = sampler.play(policy, count)
                for number, episode in enumerate(batch):
                    cut = batch.cut is not None and batch.cut[number]
                    sampler.count(1, len(episode), [len(episode)] if cut else [])
                    self.played, streak = self.played + 1, streak + 1
                    self.earned += batch.opening.item(number)
                    self.earned += sum(R * discount**t for t, (_, _, R) in enumerate(episode))
                    if episode:
                        self._call(self.learner.update, episode)
                    unchanged = stamp is not None and stamp == _stamp(self.learner)
                    yield
                    if not unchanged:
                        break

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            error.add_note(f"It came from {self._moment()}.")
            raise

    def _moment(self) -> str:
        name = type(self.given).__name__
        return f"{name}.update(), in episode {self.played:,}" if self.played else f"{name}.start()"

    def _checked(self, read: Callable[[SimpleLearner, TaskInfo], Any]) -> Any:
        try:
            return read(self.learner, self.info)
        except (TypeError, ValueError) as error:
            raise LearnerError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        """Plays the run twice more: to find the episode of the first fault, and then its line."""
        arguments = self.task, self.given, self.options, self.seed
        first = _Replay(*arguments)
        first.fault(self.played, traced=None)
        message = _Replay(*arguments).fault(first.played, traced=first.played)
        # A learner with a source of chance of its own may not fail again.
        return message or f"{error}. That is so after {self._moment()}"


class _Replay(SimpleRun):
    """The same run, checked after every episode, which would be too slow for ordinary runs."""

    def fault(self, episodes: int, traced: int | None) -> str | None:
        """The first fault in these episodes. The call for the episode `traced` is checked after
        every line; 0 stands for `start`."""
        self.traced = traced
        self.lines: dict[str | None, str] = {}  # the line after which each fault first appeared
        try:
            self.start()
            for _ in range(episodes):
                next(self.turns)
                self.tables()
                _progress.pulse()
        except LearnerError as error:
            return str(error)
        return None

    def _explain(self, error: Exception) -> str:
        return f"{error}. That is so after {self._moment()}{self.lines.get(str(error), '')}"

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        if self.played != self.traced:
            return method(*arguments)
        self.line, previous = "", sys.gettrace()
        sys.settrace(self._trace)
        try:
            return method(*arguments)
        finally:
            sys.settrace(previous)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        learner = frame.f_locals.get("self")
        if not isinstance(learner, SimpleLearner):
            return None
        try:
            _read_tables(learner, self.info)
        except Exception as error:  # Half-way through a call, anything may be missing.
            self.lines.setdefault(str(error), self.line)
        if event == "return" and frame.f_back:  # The caller's line goes on.
            frame = frame.f_back
        code = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
        self.line = f", by line {frame.f_lineno}: {code}".removesuffix(": ")
        return self._trace


def _has(learner: SimpleLearner, name: str) -> bool:
    # An AttributeError from inside a property is the learner's own, and must not pass for "none".
    exists = name in vars(learner) or hasattr(type(learner), name)
    return exists and getattr(learner, name) is not None


def _stamp(learner: SimpleLearner) -> tuple[Any, ...] | None:
    """A quick way to see that the policy is unchanged, if it is an array."""
    policy = getattr(learner, "policy", None)
    return (policy.shape, policy.tobytes()) if isinstance(policy, np.ndarray) else None


def _read_policy(learner: SimpleLearner, task: TaskInfo) -> Floats:
    if not _has(learner, "policy"):
        raise TypeError(
            "self.policy must be set, for the episodes to follow, as in "
            "self.policy = task.uniform_policy(), but there is none"
        )
    return read_policy(task, learner.policy, "self.policy")


def _read_tables(learner: SimpleLearner, task: TaskInfo) -> dict[str, Floats]:
    """Copies of its V, Q and policy. A NaN in an estimate may be why the policy is wrong, so the
    estimates are read first."""
    entries = {"v": np.ones(task.n_states, dtype=bool), "q": task.allowed}
    tables = {
        name: _read_estimate(name.upper(), getattr(learner, name.upper()), used)
        for name, used in entries.items()
        if _has(learner, name.upper())
    }
    for name, used in entries.items():
        if not tables and getattr(vars(learner).get(name), "shape", None) == used.shape:
            raise TypeError(f"self.{name} must be called self.{name.upper()}, to be found")
    return tables | {"policy": _read_policy(learner, task)}


def _read_estimate(name: str, given: Any, used: Flags) -> Floats:
    axes = "(states,)" if name == "V" else "(states, actions)"
    try:
        array = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(
            f"self.{name} must be an array {axes} of numbers, not a {type(given).__name__}"
        ) from None
    if array.shape != used.shape:
        raise ValueError(
            f"self.{name} must have the shape {axes} = {used.shape}, not {array.shape}"
        )
    if isinstance(given, np.ndarray) and given.dtype.kind in "iub":
        raise TypeError(
            f"self.{name} must hold floats, as np.zeros(…) or np.full(…, 5.0) does, not "
            f"{given.dtype}, which would cut each update down to a whole number"
        )
    places = np.argwhere(used & ~np.isfinite(array))
    if len(places):
        raise ValueError(
            f"self.{name} must hold finite numbers (0 will do for what is not yet known), but "
            f"self.{name}{places[0].tolist()} is {array[tuple(places[0])]}"
        )
    return np.where(used, array, np.nan)
