"""The score of a simulation, and the comparison of two."""

import zlib
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from rlcore import _checks
from rlcore.bandits.interface import Agent, Context, Problem
from rlcore.batch import Floats, Ints
from rlcore.estimates import Curve, Estimate

BLOCK = 32_768  # steps × runs in a block


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What happened at each step, averaged over runs. A single run has no error: `sem` is NaN."""

    label: str  # the agent's, before it played
    family: str
    reward: Curve
    optimal: Curve  # the share of runs on a best arm
    regret: Curve  # the running sum of max q* − q*(A_t)
    best: Floats  # the mean of max q*: no agent can expect more
    run_rewards: Floats  # each run's mean reward over all steps
    run_regrets: Floats  # each run's regret at the last step
    arm_pulls: Floats  # (k, runs): how often each arm was pulled
    arm_rewards: Floats  # (k, runs): the sum of each arm's rewards
    agent: Agent  # the copy that played, with all that it learned
    problem: Problem  # the copy that was played, with its q*
    seed: int | None  # as it was given
    problem_at_start: dict[str, object]  # for `compare`

    @property
    def mean_reward(self) -> Estimate:
        """The reward averaged over all steps and runs."""
        return Estimate.of(self.run_rewards)

    def arms(self) -> pd.DataFrame:
        """A row for each arm: its "value" q* at the last step, its "pulls", and the "average" of
        its rewards. Each is a mean over runs, and "pulls_sem" and "average_sem" are standard
        errors. A run in which an arm was never pulled is left out of that arm's average."""
        pulls = pd.DataFrame(self.arm_pulls.T)
        averages = pd.DataFrame(self.arm_rewards.T) / pulls.where(pulls > 0)
        table = pd.DataFrame(
            {
                "value": self.problem.q_star.mean(axis=1),
                "pulls": pulls.mean(),
                "pulls_sem": pulls.sem(),
                "average": averages.mean(),
                "average_sem": averages.sem(),
            }
        )
        return table.set_axis(pd.Index(self.problem.arm_names or table.index, name="arm"))

    def __repr__(self) -> str:
        return (
            f"mean reward {self.mean_reward}; at step {len(self.best):,}, "
            f"optimal {self.optimal[-1].percent()}, regret {self.regret[-1]}"
        )


class Scoreboard:
    """Computes the curves of a `Result`. Statistics cost less for a block of steps than for each
    step alone, so the steps wait in tables with a row for each step and a column for each run."""

    def __init__(self, problem: Problem, steps: int, runs: int, last: int) -> None:
        self.problem, self.steps, self.first_scored = problem, steps, steps - last
        self.reward, self.optimal, self.regret = (Curve(*np.empty((2, steps))) for _ in range(3))
        self.best = np.empty(steps)
        self.earned, self.run_regrets = np.zeros(runs), np.zeros(runs)
        self.arm_pulls, self.arm_rewards = np.zeros((2, problem.k, runs))
        block = min(steps, max(1, BLOCK // runs)), runs
        self.actions = np.empty(block, np.intp)
        self.rewards, self.regrets = np.empty((2, *block))
        self.done = self.waiting = 0  # steps

    def record_choice(self, context: Context | None, A: Ints, expected: Floats) -> None:
        t, best, runs = self.done + self.waiting, self.problem.best, len(A)
        self.best[t] = np.add.reduce(best) / runs
        self.optimal.mean[t] = np.count_nonzero(expected == best) / runs
        # regret ← regret + max q* − q*(A)
        self.run_regrets += best - expected
        self.actions[self.waiting], self.regrets[self.waiting] = A, self.run_regrets

    def record_reward(self, R: Floats) -> None:
        self.rewards[self.waiting] = R
        self.waiting += 1
        if self.waiting == len(self.rewards) or self.done + self.waiting == self.steps:
            self._score_block()

    def _score_block(self) -> None:
        rewards, regrets = self.rewards[: self.waiting], self.regrets[: self.waiting]
        steps, runs = slice(self.done, self.done + self.waiting), len(self.earned)
        earned = rewards[max(0, self.first_scored - self.done) :].sum(axis=0)
        if not np.isfinite(earned).all():
            raise ValueError(f"{type(self.problem).__name__}.pull() must return finite rewards")
        self.earned += earned
        entries = (self.actions[: self.waiting] * runs + np.arange(runs)).ravel()
        np.add.at(self.arm_pulls.ravel(), entries, 1.0)
        np.add.at(self.arm_rewards.ravel(), entries, rewards.ravel())
        self.reward.mean[steps], self.reward.sem[steps] = _means_and_errors(rewards)
        self.regret.mean[steps], self.regret.sem[steps] = _means_and_errors(regrets)
        share = self.optimal.mean[steps]
        self.optimal.sem[steps] = np.sqrt(share * (1 - share) / (runs - 1 or np.nan))
        self.done, self.waiting = steps.stop, 0


def _means_and_errors(rows: Floats) -> tuple[Floats, Floats]:
    """Each row's mean and standard error. The rows are overwritten."""
    runs, means = rows.shape[1], rows.mean(axis=1)
    rows -= means[:, None]
    squares = np.square(rows, out=rows).sum(axis=1)
    return means, np.sqrt(squares / (runs * (runs - 1) or np.nan))


def summary_of(problem: Problem) -> dict[str, object]:
    """A problem's numbers and texts, and a checksum of each of its arrays."""
    summary: dict[str, object] = {}
    for name, value in vars(problem).items():
        if isinstance(value, Real | str):
            summary[name] = value
        elif isinstance(value, np.ndarray) and value.dtype != object:
            summary[name] = zlib.crc32(np.ascontiguousarray(value).data)
    return summary


def compare(first: Result, second: Result) -> Estimate:
    """The lead of `first` over `second` in mean reward, paired run by run.

    Both met the same problems, so the differences between problems cancel. The lead is then often
    known far better than either mean. The results must share their problem, steps, runs and seed.
    """
    for name, result in ("first", first), ("second", second):
        _checks.instance(name, result, Result, "a Result, as from simulate(problem, agent)")
        if result.seed is None:
            raise ValueError(
                f"{name} must be simulated with a seed such as 0 to be paired, not seed=None, "
                "which draws other problems each time"
            )
    for name, one, other in (
        ("seed", first.seed, second.seed),
        ("runs", len(first.run_rewards), len(second.run_rewards)),
        ("steps", len(first.best), len(second.best)),
        ("kind of problem", type(first.problem).__name__, type(second.problem).__name__),
    ):
        if one != other:
            raise ValueError(
                f"first and second must have the same {name} to be paired, not {one} and {other}"
            )
    if unlike := first.problem_at_start.items() ^ second.problem_at_start.items():
        raise ValueError(
            "first and second must have the same problem to be paired, but theirs differ in "
            + ", ".join(sorted({name for name, _ in unlike}))
        )
    return Estimate.of(first.run_rewards - second.run_rewards)
