"""Plays a `SimpleLearner`, one episode at a time, and names its slips."""

import copy
import inspect
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from types import FrameType
from typing import Any

import numpy as np

from rlcore import _checks, _progress
from rlcore.batch import Floats, generator
from rlcore.labels import working_copy
from rlcore.montecarlo.batches import Source, room
from rlcore.montecarlo.interface import Briefing, Knowledge, Plan, SimpleLearner
from rlcore.montecarlo.players import Player
from rlcore.tasks import Task
from rlcore.tasks.task import read_policy

MAX_SIMPLE_RUNS = 10_000
AHEAD = 20_000  # episodes sampled ahead, for all runs together


class Slip(Exception):
    """The learner's policy or estimates are not what they must be."""


class SimplePlayer(Player):
    """Plays copies of a `SimpleLearner`, one for each run."""

    def __init__(self, task: Task, learner: SimpleLearner, plan: Plan) -> None:
        if plan.batch not in (None, 1):
            raise ValueError(f"batch must be 1 or None for a SimpleLearner, not {plan.batch!r}")
        _checks.at_most("runs, for a SimpleLearner,", plan.runs, MAX_SIMPLE_RUNS)
        seeds = plan.rng.integers(2**63, size=plan.runs).tolist()
        self.runs = [_Run(learner, plan, seed) for seed in seeds]
        for run in self.runs:
            with self._naming_slips(run):
                run.start()
        started = self.runs[0].learner
        super().__init__(task, started, plan, _has(started, "V") and not _has(started, "Q"))
        self.turns = [run.turns(self.source) for run in self.runs]

    def play_until(self, goal: int, report: Callable[[int], None]) -> None:
        played = sum(run.played for run in self.runs)
        for number, run in enumerate(self.runs):
            with self._naming_slips(run):
                while run.played < goal:
                    G, cut = next(self.turns[number])
                    self.unfinished += cut
                    if G is not None:
                        self.scored[number] += 1
                        self.earned[number] += G
                    played += 1
                    report(played)

    def knowledge(self) -> Knowledge:
        each = []
        for run in self.runs:
            with self._naming_slips(run):
                each.append(run.read())
        policies, vs, qs = zip(*each, strict=True)
        return Knowledge(np.array(policies), v=_stacked(vs), q=_stacked(qs))

    @contextmanager
    def _naming_slips(self, run: "_Run") -> Iterator[None]:
        """After a slip the run is played twice more: to find the episode of its first slip, and
        then the line. That is slow, so it is not how runs are played in the first place."""
        try:
            yield
        except Slip as slip:
            checked, _ = self._replay(run, watch=None)
            _, found = self._replay(run, watch=checked.played)
            raise ValueError(found or str(slip)) from None
        except Exception as error:
            if run.inside:
                error.add_note(f"It came from {run.moment()}{_raising_line(run.learner, error)}")
            raise

    def _replay(self, run: "_Run", watch: int | None) -> "tuple[_Run, str | None]":
        """The same run, checked after every episode, as far as its first slip."""
        again = _Run(run.given, run.plan, run.seed, watch)
        try:
            again.start()
            if run.played:
                with _progress.progress(run.played, "episode") as report:
                    for _ in islice(again.turns(self.source), run.played):
                        again.read()
                        report(again.played)
        except Slip as slip:
            return again, str(slip)
        return again, None


class _Run:
    """One copy of the learner. With `watch`, its call for that episode is traced; 0 is `start`."""

    def __init__(
        self, learner: SimpleLearner, plan: Plan, seed: int, watch: int | None = None
    ) -> None:
        self.given, self.plan, self.seed, self.watch = learner, plan, seed, watch
        self.learner = _own_copy(learner)
        self.rng, self.played, self.inside, self.line = generator(seed), 0, False, ""

    def start(self) -> None:
        self._call(self.learner.start, self.plan.task, self.rng.spawn(1)[0])
        self.read()

    def turns(self, source: Source) -> Iterator[tuple[float | None, bool]]:
        """Learns from one episode for each turn, and gives its return and whether it was cut.

        While the policy stands still, episodes are sampled ahead. Those that are left when it moves
        are thrown away unseen, so each episode follows the policy of its moment.
        """
        learner, discount, streak, steps = self.learner, self.plan.task.discount, 0, 0
        policy, stamp = self._policy(), _stamp(learner.policy)
        ahead = max(1, AHEAD // self.plan.runs)
        while True:
            count = min(1 + streak, ahead, room(streak, steps) if streak > 12 else ahead)
            batch = source.play(policy, np.array([1 if source.drops else count]), self.rng)
            if batch.unfinished:
                self.played += 1
                yield None, True
            cuts = [False] * len(batch) if batch.cut is None else batch.cut.tolist()
            for episode, G, cut in zip(batch, batch.opening.tolist(), cuts, strict=True):
                G += sum(R * discount**t for t, (_, _, R) in enumerate(episode))
                self.played, streak, steps = self.played + 1, streak + 1, steps + len(episode)
                if episode:
                    self._call(learner.update, episode)
                now = _stamp(getattr(learner, "policy", None))
                if moved := now is None or now != stamp:
                    policy, stamp, streak, steps = self._policy(), now, 0, 0
                yield G, cut
                if moved:
                    break

    def _call(self, method: Callable[..., None], *arguments: Any) -> None:
        self.inside = True
        if self.played == self.watch:
            self.line = _guilty_line(partial(method, *arguments), self._fault, self.learner)
            if not self.line and (code := getattr(method, "__code__", None)):
                self.line = f", which begins at line {code.co_firstlineno}"
        else:
            method(*arguments)
        self.inside = False

    def moment(self) -> str:
        name = type(self.learner).__name__
        return f"{name}.update(), in episode {self.played:,}" if self.played else f"{name}.start()"

    def _slip(self, error: Exception) -> Slip:
        return Slip(f"{error}. That is so after {self.moment()}{self.line}")

    def _policy(self) -> Floats:
        try:
            return _policy(self.learner, self.plan.task)
        except (TypeError, ValueError) as error:
            raise self._slip(error) from None

    def read(self) -> tuple[Floats, Floats | None, Floats | None]:
        try:
            return _read(self.learner, self.plan.task)
        except (TypeError, ValueError) as error:
            raise self._slip(error) from None

    def _fault(self) -> str | None:
        try:
            _read(self.learner, self.plan.task)
        except Exception as error:  # Half-way through a call, anything may be missing.
            return str(error)
        return None


def _own_classes(learner: SimpleLearner) -> list[type]:
    return [kind for kind in type(learner).__mro__ if kind not in SimpleLearner.__mro__]


def _own_copy(learner: SimpleLearner) -> SimpleLearner:
    """Tables that are written in the class are copied too, or else all runs would share them."""
    own = working_copy(learner)
    for name in {name for kind in _own_classes(learner) for name in vars(kind)} - set(vars(own)):
        table = inspect.getattr_static(own, name)
        if isinstance(table, np.ndarray | list | dict | set) and not name.startswith("__"):
            vars(own)[name] = copy.deepcopy(table)
    return own


def _has(learner: SimpleLearner, name: str) -> bool:
    # An AttributeError from inside a property is the learner's own, and must not pass for "none".
    exists = name in vars(learner) or hasattr(type(learner), name)
    return exists and getattr(learner, name) is not None


def _stamp(policy: Any) -> tuple[Any, ...] | None:
    return (policy.shape, policy.tobytes()) if isinstance(policy, np.ndarray) else None


def _stacked(arrays: tuple[Floats | None, ...]) -> Floats | None:
    return None if any(array is None for array in arrays) else np.array(arrays)


def _policy(learner: SimpleLearner, task: Briefing) -> Floats:
    if not _has(learner, "policy"):
        raise TypeError(
            "self.policy must be set, for the runner to act by, as in "
            "self.policy = task.uniform_policy(), but there is none"
        )
    return read_policy(task, learner.policy, "self.policy")


def _read(learner: SimpleLearner, task: Briefing) -> tuple[Floats, Floats | None, Floats | None]:
    """Copies of its policy, V and Q. A NaN in an estimate is the likelier cause, so comes first."""
    v = _estimate(learner, "V", np.ones(task.n_states, dtype=bool), "(states,)")
    q = _estimate(learner, "Q", task.allowed, "(states, actions)")
    for name, shape in ("v", (task.n_states,)), ("q", task.allowed.shape):
        if v is None and q is None and getattr(vars(learner).get(name), "shape", None) == shape:
            raise TypeError(f"self.{name} must be called self.{name.upper()}, to be found")
    return _policy(learner, task), v, q


def _estimate(learner: SimpleLearner, name: str, used: Any, axes: str) -> Floats | None:
    if not _has(learner, name):
        return None
    given = getattr(learner, name)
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
    for place in np.argwhere(used & ~np.isfinite(array))[:1]:
        raise ValueError(
            f"self.{name} must hold finite numbers (0 will do for what is not yet known), but "
            f"self.{name}{place.tolist()} is {array[tuple(place)]}"
        )
    return np.where(used, array, np.nan)


def _own_files(learner: SimpleLearner) -> set[str]:
    """Where its methods were written: in a notebook, each cell is a file."""
    kinds = _own_classes(learner)
    members = [inspect.unwrap(member) for kind in kinds for member in vars(kind).values()]
    return {member.__code__.co_filename for member in members if inspect.isfunction(member)}


def _quoted(file: str, number: int) -> str:
    code = linecache.getline(file, number).strip()
    return f", by line {number}" + (f": {code}" if code else "")


def _raising_line(learner: SimpleLearner, error: Exception) -> str:
    files = _own_files(learner)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
    return _quoted(frames[-1].filename, frames[-1].lineno or 0) if frames else ""


def _guilty_line(
    call: Callable[[], None], fault: Callable[[], str | None], learner: SimpleLearner
) -> str:
    """Makes the call, and gives the learner's line that brought about the fault that it leaves."""
    files, blamed = _own_files(learner), {fault(): ""}
    running: tuple[str, int] | None = None

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal running
        if frame.f_code.co_filename not in files:
            return None
        if running:
            blamed.setdefault(fault(), _quoted(*running))
        at = frame.f_back if event == "return" else frame  # The caller's line goes on.
        if at is not None and at.f_code.co_filename in files:
            running = at.f_code.co_filename, at.f_lineno
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(previous)
    return blamed.get(fault(), "")
