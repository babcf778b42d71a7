"""Exercises whose answer chooses arms. Only the choices are judged, against their exact chances,
so the answer may keep its memory and draw its random numbers in any way."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy

from rlcore._stopping import Failure, attempt, beat
from rlcore.bandits import SimpleAgent
from rlcore.batch import Floats
from rlcore.copying import start_copies
from rlcore.estimates import Estimate
from rlcore.exercises.exercise import (
    Case,
    ClassExercise,
    Exercise,
    Function,
    Report,
    failure_report,
)
from rlcore.exercises.values import array_of, plain, same, show

UNLIKELY = 1e-8  # for one count; chance then fails a right answer in under one check in 100,000
DOUBTFUL = 1e-4  # enough not to name a mistake, or to pick an example of a proven error
# Chances between two of these are pooled. Those near 0.5 say little, so they are kept apart.
POOLS = [0.002, 0.02, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.98]
MOST_STEPS = 12  # that a message shows

Run = tuple[tuple[tuple[float, ...], int, float], ...]  # (x, A, R) at each step; x may be ()


def _plausible(count: Any, trials: Any, chance: Any, unlikely: float = UNLIKELY) -> Any:
    """Whether a count, or each count in an array, is in neither far tail of its binomial law."""
    chance = np.clip(chance, 0.0, 1.0)
    at_most = scipy.special.bdtr(count, trials, chance)
    at_least = scipy.special.bdtr(trials - count, trials, 1 - chance)
    return np.minimum(at_most, at_least) > unlikely


def _checked_arm(arm: Any, k: int) -> int:
    if isinstance(arm, bool) or not isinstance(arm, int | np.integer) or not 0 <= arm < k:
        raise ValueError(f"you must return an arm, an int from 0 to {k - 1}, not {show(arm)}")
    return int(arm)


def _by_arm(shares: Floats) -> str:
    return ", ".join(f"arm {arm} ({shares[arm]:.1%})" for arm in np.flatnonzero(shares))


@dataclass(eq=False, repr=False, kw_only=True)
class RandomExercise(Exercise):
    """The answer is a function that takes `rng` last. A case holds its other arguments, and ends in
    a number of `samples`. The outcome is each arm's share of them. A function that takes `samples`
    returns the shares itself. Any other returns an arm, and is called once for each sample."""

    chances: Function  # each arm's chance, from the arguments before `samples`

    @property
    def _takes_samples(self) -> bool:
        return "samples" in self._signature.parameters

    def _named(self, index: int, case: Any) -> Case:
        names = [name for name in self._signature.parameters if name not in ("samples", "rng")]
        return dict(zip([*names, "samples"], case, strict=True))

    def _outcome(self, answer: Any, case: Case) -> Any:
        *arguments, samples = case.values()
        rng = np.random.default_rng(list(show(case).encode()))
        if self._takes_samples:
            return plain(answer(*map(copy.copy, arguments), samples, rng))
        wins = np.zeros(len(arguments[0]))
        for _ in range(samples):
            beat()
            arm = answer(*map(copy.copy, arguments), rng)
            if arm is None:
                return None
            wins[_checked_arm(arm, len(wins))] += 1
        return plain(wins / samples)

    def _fault(self, outcome: Any, case: Case) -> Report:
        *arguments, samples = case.values()
        chances = self.chances(*arguments)
        expected = f"{_by_arm(chances)}, on average"
        if self._takes_samples:
            expected = f"each arm's wins / {samples}, which is on average {show(chances.round(3))}"
        if isinstance(outcome, Failure):
            return failure_report(outcome) | {"expected": expected}
        shares = array_of(outcome, chances.shape)
        if shares is not None:
            wins = (shares * samples).round()
            counted = same(plain(shares), plain(wins / samples)) and wins.sum() == samples
            if counted and _plausible(wins.astype(int), samples, chances).all():
                return {}
        if shares is None or self._takes_samples:
            return {"returned": show(outcome), "expected": expected}
        return {"returned": f"{_by_arm(shares)}, in {samples:,} calls", "expected": expected}

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        # Five standard errors of the difference between two shares, or between two counts.
        return same(one, other, 5 * np.sqrt(0.5 / case["samples"]) * max(1, np.sum(other)))


def random_bandits(
    rng: np.random.Generator,
    settings: dict[str, Any],
    shape: tuple[int, int, int],
    plays: int = 1,
    mean: float = 0.0,
    spread: float = 1.0,
    noise: float = 1.0,
) -> Case:
    """A case for an agent with these settings. `shape` is (problems, steps, k).

    Each problem is played `plays` times. Its rewards are drawn beforehand, so that many plays have
    the same history.
    """
    problems, steps, k = shape
    x = rng.uniform(-1, 1, (problems, steps, settings.get("features", 0))).round(1)
    features = x if x.size else np.ones((problems, steps, 1))
    q_star = mean + features @ rng.normal(0, spread, (problems, features.shape[2], k))
    rewards = rng.normal(q_star, noise).round(1)
    return {**settings, "k": k, "x": x, "q_star": q_star, "rewards": rewards, "plays": plays}


class Played(NamedTuple):
    runs: list[Run]
    failure: Failure | None  # what ended the last run early


def _play(agent: SimpleAgent, case: Case) -> Played:
    """Let a fresh copy of the agent make each run, until one fails."""
    k, rng = case["k"], np.random.default_rng(case["rewards"].shape)

    def make_run(agent: SimpleAgent, contexts: Any, rewards: Any, steps: list[Any]) -> None:
        for x, pays in zip(contexts, rewards, strict=True):
            beat()
            if x:
                agent.observe(np.array(x))
            A = _checked_arm(agent.choose(), k)
            steps.append((tuple(x), A, pays[A]))
            agent.update(A, pays[A])

    problems = list(zip(case["x"].tolist(), case["rewards"].tolist(), strict=True)) * case["plays"]
    agents, runs = start_copies(agent, len(problems), rng, k, rng), []
    for own_copy, (contexts, rewards) in zip(agents, problems, strict=True):
        steps: list[Any] = []
        failure = attempt(make_run, own_copy, contexts, rewards, steps)
        runs.append(tuple(steps))
        if failure:
            return Played(runs, failure)
    return Played(runs, None)


@dataclass(eq=False)
class _Moment:
    """The history `run[:t]` and the next context, which many runs may share."""

    run: Run
    t: int
    chances: Any
    pulls: list[int]  # how often each arm was pulled next


@dataclass(eq=False, repr=False, kw_only=True)
class AgentExercise(ClassExercise):
    """The answer is a `SimpleAgent`. The solution is given the same contexts, arms and rewards, and
    before each pull it tells how likely each arm should be."""

    chances: Function  # of the solution: each arm's chance, or True for each arm that may be pulled
    describe: Function  # of the solution: the numbers that a student can check by hand
    _also_shown = ("k",)

    def _size(self, case: Case) -> Any:
        _, steps, features = case["x"].shape
        return steps, features, case["k"]

    def _outcome(self, answer: Any, case: Case) -> Any:
        played = _play(self._instance(answer, case, SimpleAgent), case)
        if played.failure and played.failure.stopped:
            return played.failure
        return played

    def _fault(self, outcome: Any, case: Case) -> Report:
        if isinstance(outcome, Failure):
            return failure_report(outcome)
        fault = self._difference(outcome.runs, self.solution, case)
        if outcome.failure and not fault:
            return self._history(outcome.runs[-1], case) | failure_report(outcome.failure)
        return fault

    def _behaves_as(self, outcome: Any, mistake: Function, case: Case) -> bool:
        if isinstance(outcome, Failure) or self._difference(outcome.runs, mistake, case):
            return False
        if outcome.failure:  # Then the mistake must fail too.
            return len(list(self._replay(mistake, outcome.runs[-1], case))) <= len(outcome.runs[-1])
        return True

    def _difference(self, runs: list[Run], model: Function, case: Case) -> Report:
        """The shortest history after which the pulls do not fit the model, if there is one."""
        moments = self._moments(runs, model, case)
        if not moments:
            return {}
        chances = np.array([moment.chances for moment in moments])
        pulls = np.array([moment.pulls for moment in moments])
        plays = np.broadcast_to(pulls.sum(axis=1, keepdims=True), pulls.shape)
        if chances.dtype == bool:
            pooled, fits = {}, chances | (pulls == 0)
        else:
            unlikely = UNLIKELY if model is self.solution else DOUBTFUL
            pooled = _pooled_difference(pulls, plays, chances, unlikely)
            fits = _plausible(pulls, plays, chances, DOUBTFUL if pooled else UNLIKELY)
        if fits.all():
            return pooled
        i, arm = np.argwhere(~fits)[0]
        if chances.dtype == bool:
            pulled = f"arm {arm}"
            expected = " or ".join(f"arm {a}" for a in np.flatnonzero(chances[i]))
        else:
            pulled = f"{_by_arm(pulls[i] / plays[i])}, in {plays[i, 0]:,} plays"
            expected = f"{_by_arm(chances[i])}, on average"
        run, t = moments[i].run, moments[i].t
        x, _, _ = run[t]
        context = f"x = {show(list(x))}" if x else ""
        now = {"next context": context, "next pull": pulled, "expected": expected}
        return self._history(run[:t], case) | now

    def _moments(self, runs: list[Run], model: Function, case: Case) -> list[_Moment]:
        """The moments that came up in the runs, earliest first."""
        moments: dict[Any, _Moment] = {}
        for run, times in Counter(runs).items():
            before: Any = None  # the moment before this one, and its step
            agents = self._replay(model, run, case)
            for t, ((x, A, R), agent) in enumerate(zip(run, agents, strict=False)):
                if (before, x) not in moments:
                    chances = self.chances(agent)
                    moments[before, x] = _Moment(run, t, chances, [0] * len(chances))
                moment = moments[before, x]
                moment.pulls[A] += times
                if not moment.chances[A]:  # The model cannot follow an impossible pull.
                    break
                before = moment, A, R
        return sorted(moments.values(), key=lambda moment: moment.t)

    def _replay(self, model: Function, run: Run, case: Case) -> Iterator[Any]:
        """Tell an agent of the model's class about each step. Yield it when it has chosen: before
        each step, and after the last. End early if it fails, as a mistake may."""
        agent = self._instance(model, case, SimpleAgent)
        agent.start(case["k"], np.random.default_rng(0))
        with suppress(Exception):
            for x, A, R in [*run, (case["x"][0, 0], 0, 0.0)]:
                beat()
                agent.observe(np.array(x))
                agent.choose()
                yield agent
                agent.update(A, R)

    def _history(self, run: Run, case: Case) -> Report:
        """A line for each of the last steps, with what the solution knew after it."""
        lines, agents = [], islice(self._replay(self.solution, run, case), 1, None)
        for t, ((x, A, R), agent) in enumerate(zip(run, agents, strict=False), 1):
            context = f" at x = {show(list(x))}" if x else ""
            lines.append((f"step {t}", f"Arm {A} paid {show(R)}{context}. {self.describe(agent)}"))
        return {label: text.strip() for label, text in lines[-MOST_STEPS:]}

    def _diagnosis(self, outcome: Callable[[int], Any], failed: int) -> str:
        def never_varies(index: int) -> bool:
            played, problems = outcome(index), len(self._cases[index]["rewards"])
            finished = isinstance(played, Played) and not played.failure
            return finished and played.runs == played.runs[:problems] * self._cases[index]["plays"]

        if self._cases[failed]["plays"] > 1 and all(map(never_varies, range(len(self._cases)))):
            return "Your choices are not random. Draw them with the rng that start is given."
        return super()._diagnosis(outcome, failed)

    def _praise(self, answer: Any, last_outcome: Any) -> str:
        q_star = self._cases[-1]["q_star"]
        gaps = q_star.max(axis=2, keepdims=True) - q_star
        arms = np.array([[[A] for _, A, _ in run] for run in last_outcome.runs])
        regret = Estimate.of(np.take_along_axis(gaps, arms, axis=2).sum(axis=(1, 2)))
        return (
            f"Its choices follow the rule.\n  In {gaps.shape[1]:,} steps, it earns {regret} less "
            f"than an agent that knows q*. Random choices earn {gaps.sum(axis=1).mean():,.0f} less."
        )


def _pooled_difference(pulls: Any, plays: Any, chances: Any, unlikely: float) -> Report:
    """A small error, or one that comes late, shows only when many histories are pooled."""
    pools = np.digitize(chances, POOLS)
    for pool in np.unique(pools):
        count, total = pulls[pools == pool].sum(), plays[pools == pool].sum()
        chance = np.average(chances[pools == pool], weights=plays[pools == pool])
        if not _plausible(count, total, chance, unlikely):
            return {
                "test": f"In {total:,} cases, the rule gave an arm a chance of about {chance:.1%}.",
                "result": f"Your agent pulled that arm {count:,} times.",
                "expected": f"about {total * chance:,.0f} times",
            }
    return {}
