"""Keeps the score of a simulation: at each step, the means over the runs and their errors."""

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.estimates import Curve, dot

BLOCK = 32_768  # steps × runs in a block


class Scoreboard:
    """Statistics cost less for a block of steps than for each step alone, so the steps wait in
    tables with a row for each step of the block and a column for each run."""

    def __init__(self, steps: int, runs: int, last: int, problem_name: str) -> None:
        self.steps, self.runs, self.last, self.problem_name = steps, runs, last, problem_name
        self.block = np.empty((4, min(steps, max(1, BLOCK // runs)), runs))
        self.rows = [tuple(row) for row in self.block.swapaxes(0, 1)]
        self.settled = self.waiting = 0  # steps
        self.earned, self.regret = np.zeros(runs), np.zeros(runs)
        self.record, self.ones = np.empty((6, steps)), np.ones(runs)

    def note(self, rewards: Floats, expected: Floats, best: Floats) -> None:
        if getattr(rewards, "shape", None) != (self.runs,):
            raise ValueError(
                f"{self.problem_name}.pull() must return an array of {self.runs} rewards, one for "
                f"each run, not {_checks.brief(rewards)}"
            )
        reward_row, best_row, gap_row, regret_row = self.rows[self.waiting]
        reward_row[:], best_row[:] = rewards, best
        # regret ← regret + max q* − q*(A)
        self.regret = np.add(self.regret, np.subtract(best, expected, gap_row), regret_row)
        self.waiting += 1
        if self.waiting == len(self.rows) or self.settled + self.waiting == self.steps:
            self._settle()

    def _settle(self) -> None:
        block = self.block[:, : self.waiting]
        rewards, _, gaps, regrets = block
        np.equal(gaps, 0, out=gaps)  # Now 1 on a best arm, and otherwise 0.
        reward, best, share, regret = dot(block, self.ones) / self.runs
        if not np.isfinite(reward).all():
            raise ValueError(f"{self.problem_name}.pull() must return finite rewards")
        self.earned += rewards[max(0, self.steps - self.last - self.settled) :].sum(axis=0)
        self.record[:, self.settled : self.settled + self.waiting] = (
            *(reward, _squared_deviations(rewards, reward)),
            *(regret, _squared_deviations(regrets, regret)),
            *(share, best),
        )
        self.settled, self.waiting = self.settled + self.waiting, 0

    def curves(self) -> tuple[Curve, Curve, Curve, Floats]:
        """The reward, the share of runs on a best arm, the regret, and the mean of max q*."""
        reward, reward_squares, regret, regret_squares, share, best = self.record
        freedom = self.runs - 1 or np.nan
        return (
            Curve(reward, np.sqrt(reward_squares / (self.runs * freedom))),
            Curve(share, np.sqrt(share * (1 - share) / freedom)),
            Curve(regret, np.sqrt(regret_squares / (self.runs * freedom))),
            best,
        )

    def run_rewards(self) -> Floats:
        return self.earned / self.last


def _squared_deviations(rows: Floats, means: Floats) -> Floats:
    """Σ (x − mean)² for each row."""
    squares = dot(rows, rows)
    sums: Floats = squares - rows.shape[1] * means**2
    if (lossy := sums < 1e-3 * squares).any():  # That quick way loses digits at a large mean.
        deviations = rows[lossy] - means[lossy, None]
        sums[lossy] = dot(deviations, deviations)
    return sums
