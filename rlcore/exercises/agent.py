"""Judges a `SimpleAgent` by each arm that it pulls, given the rewards that it has had."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from rlcore import _checks
from rlcore.bandits import SimpleAgent
from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.exercises.exercise import Function, Goal, Report, Wrong, plausible, shares
from rlcore.exercises.guard import Crash, attempt, beat
from rlcore.exercises.values import show

Run = tuple[tuple[tuple[float, ...], int, float], ...]  # (x, A, R); with no context, x is ()
BANDS = [0.002, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98]  # Chances between two of these are pooled.


class Trial:
    """An agent with these `settings` plays each of some problems `plays` times. What each arm pays
    at each step is fixed beforehand, so that plays of one problem share their histories."""

    def __init__(
        self,
        rng: np.random.Generator,
        settings: dict[str, Any],
        k: int,
        steps: int,
        *,
        problems: int = 1,
        plays: int = 1,
        mean: float = 0.0,
        spread: float = 1.0,
        noise: float = 1.0,
    ) -> None:
        self.settings, self.k, self.plays = settings, k, plays
        d = settings.get("features", 0)
        self.contexts = rng.uniform(-1, 1, (problems, steps, d)).round(1)
        features = self.contexts if d else np.ones((problems, steps, 1))
        self.q_star = mean + features @ rng.normal(0, spread, (problems, d or 1, k))
        self.rewards = rng.normal(self.q_star, noise).round(2)

    def runs(self, answer: Any, rng: np.random.Generator) -> Iterator[Run]:
        problems = zip(self.contexts.tolist(), self.rewards.tolist(), strict=True)
        for contexts, rewards in [*problems] * self.plays:
            agent, run = answer(*self.settings.values()), []
            _checks.instance("the answer", agent, SimpleAgent, "a subclass of SimpleAgent")
            agent.start(self.k, rng)
            for x, pays in zip(contexts, rewards, strict=True):
                beat()
                if x:
                    agent.observe(np.array(x))
                A = agent.choose()
                if not ((type(A) is int or isinstance(A, np.integer)) and 0 <= A < self.k):
                    raise ValueError(
                        f"choose() must return an int from 0 to {self.k - 1}, not {show(A)}"
                    )
                run.append((tuple(x), int(A), pays[A]))
                agent.update(int(A), pays[A])
            yield tuple(run)

    def heading(self) -> Report:
        settings = self.settings | {"k": self.k}
        return {"input": ", ".join(f"{name}={show(value)}" for name, value in settings.items())}

    def story(self, before: Run, x: tuple[float, ...]) -> Report:
        if x:
            return {"so far": f"(x, arm, reward) {show(list(before))}", "now": f"x = {show(x)}"}
        paid = {arm: [R for _, A, R in before if arm == A] for arm in range(self.k)}
        return {"so far": f"the rewards by arm are {show(paid)}, {len(before)} in all"}


@dataclass(eq=False, repr=False, kw_only=True)
class AgentExercise(Goal):
    """`rule(k, run, **settings)` yields each arm's chance before each step of a run, or else True
    for each arm that may be pulled. Only choices are judged, so the answer may keep its memory and
    draw its random numbers in any way. A slip is the keywords that make the rule go wrong."""

    trials: Callable[[np.random.Generator], list[Trial]]  # the smallest first; the last is scored
    rule: Function
    slips: Mapping[str, dict[str, Any]]

    def _judge(self, answer: Any) -> str:
        answer = type(answer) if isinstance(answer, SimpleAgent) else answer
        trials, rng = self.trials(np.random.default_rng(0)), np.random.default_rng(1)

        @cache
        def played(trial: Trial) -> list[Run]:
            runs: list[Run] | Crash = attempt(list, trial.runs(answer, rng))
            if isinstance(runs, Crash):
                raise Wrong(trial.heading() | runs.report())
            return runs

        def departure(**slip: Any) -> Report:
            faults = (_departure(partial(self.rule, **slip), t, played(t)) for t in trials)
            return next(filter(None, faults), {})

        if fault := departure():
            names = (name for name, slip in self.slips.items() if not departure(**slip))
            fixed = trials[0].plays > 1 == len(set(played(trials[0])))
            otherwise = (
                "its choices never vary from play to play; draw with the rng that start gets"
            )
            raise Wrong(fault | {"likely mistake": next(names, otherwise * fixed)})
        q_star, arms = trials[-1].q_star, [[[A] for _, A, _ in run] for run in played(trials[-1])]
        gaps = q_star.max(axis=2, keepdims=True) - q_star
        regret = Estimate.of(np.take_along_axis(gaps, np.array(arms), axis=2).sum(axis=(1, 2)))
        return (
            f"its choices follow the rule. In {gaps.shape[1]} steps, on {len(gaps)} problems, it "
            f"earns {regret} less than if it knew q*; pulling at random earns "
            f"{gaps.sum(axis=1).mean():.0f} less"
        )


def _departure(rule: Function, trial: Trial, runs: list[Run]) -> Report:
    """The shortest history after which the pulls do not fit the rule. Empty if all fit."""
    met: dict[Any, tuple[Floats, Any]] = {}
    for run, times in Counter(runs).items():
        for t, row in enumerate(rule(trial.k, run, **trial.settings)):
            beat()
            met.setdefault((run[:t], run[t][0]), (row, [0] * trial.k))[1][run[t][1]] += times
    moments = sorted(met, key=lambda moment: len(moment[0]))
    chances, pulls = map(np.array, zip(*map(met.__getitem__, moments), strict=True))
    tries = pulls.sum(axis=1, keepdims=True) + 0 * pulls
    any_order = chances.dtype == bool
    fits = chances | (pulls == 0) if any_order else plausible(pulls, tries, chances)
    for at, arm in np.argwhere(~fits)[:1]:
        if any_order:
            due = " or ".join(map(str, np.flatnonzero(chances[at])))
            own, right = f"arm {arm}", f"arm {due}"
        else:
            own = f"arm {arm}, in {pulls[at, arm]} of the {tries[at, arm]} plays that came here"
            right = shares(dict(enumerate(chances[at])))
        return trial.heading() | trial.story(*moments[at]) | {"pulled": own, "expected": right}
    # A small bias, or one that comes late, shows only when many histories are pooled.
    bands = np.digitize(chances, BANDS)
    for band in () if any_order else (bands == number for number in np.unique(bands)):
        count, total, due = pulls[band].sum(), tries[band].sum(), tries[band] @ chances[band]
        if not plausible(count, total, due / total):
            own = f"an arm whose chance was about {due / total:.1%}, {count:,} times in {total:,}"
            return trial.heading() | {"pulled": own, "expected": f"about {due:,.0f} times"}
    return {}
