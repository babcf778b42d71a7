"""The drifting worlds, and the score of an agent in them. Marking uses a fresh copy of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlcore.bandits import Problem, SimpleAgent, simulate

DRIFTS = (0.03, 0.07, 0.15)
STEPS, RUNS = 4000, 150
NO_MARKS, FULL_MARKS, POINTS = 0.65, 0.83, 10  # the scores at the ends of the scale


class DriftingWorlds(Problem):
    """Ten arms whose values drift. The drifts are assigned to the runs in a random order."""

    k = 10

    def start(self, runs: int, rng: np.random.Generator) -> None:
        self.rng, self.drift = rng, rng.permutation(np.resize(DRIFTS, runs))
        self.regret, self.random_regret = np.zeros((2, runs))
        self.set_values(rng.standard_normal((self.k, runs)))

    def next_step(self) -> None:
        # q*(a) ← √(1 − σ²) q*(a) + σ Z, which keeps q*(a) ~ Normal(0, 1) at every step
        Z = self.rng.standard_normal(self.q_star.shape)
        self.set_values(np.sqrt(1 - self.drift**2) * self.q_star + self.drift * Z)

    def pull(self, actions: np.ndarray, expected: np.ndarray) -> np.ndarray:
        best = self.q_star.max(axis=0)
        self.regret += best - expected
        self.random_regret += best - self.q_star.mean(axis=0)  # of an arm picked at random
        return self.rng.normal(expected, 1)


@dataclass(frozen=True, repr=False)
class Report:
    table: pd.DataFrame  # a row for each drift

    @property
    def score(self) -> float:
        return float(self.table["score"].mean())

    @property
    def marks(self) -> float:
        share = (self.score - NO_MARKS) / (FULL_MARKS - NO_MARKS)
        return round(POINTS * min(max(share, 0.0), 1.0), 1)

    def __repr__(self) -> str:
        return f"{self.table.round(3)}\n\nScore {self.score:.3f}: {self.marks} marks of {POINTS}"


def assess(agent: SimpleAgent, seed: int, runs: int = RUNS) -> Report:
    """The share of the regret of random choice that the agent avoids, on the runs of this seed."""
    if not isinstance(agent, SimpleAgent):  # The simulator tells any other kind of agent q*.
        raise TypeError(f"agent must be your own SimpleAgent, such as Tracker(), not {agent!r}")
    played = simulate(DriftingWorlds(), agent, steps=STEPS, runs=runs, seed=seed).problem
    each_run = {
        "drift": played.drift,
        "regret": played.regret,
        "random regret": played.random_regret,
    }
    table = pd.DataFrame(each_run).groupby("drift").mean()
    return Report(table.assign(score=1 - table["regret"] / table["random regret"]))
