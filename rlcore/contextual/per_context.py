"""The copies that `PerContext` keeps. At any step, different runs see different contexts."""

from dataclasses import replace

import numpy as np

from rlcore import _checks, _progress, bandits
from rlcore.bandits.interface import (
    MAX_COPIES,
    MAX_MEMORY,
    PYTHON_WORK,
    AnyAgent,
    Setting,
    checked_choice,
    started,
)
from rlcore.batch import Floats, Ints

# We know that these keep all that they learn in tables with a column for each run.
TABLE_AGENTS = (
    bandits.EpsilonGreedy,
    bandits.UCB,
    bandits.Softmax,
    bandits.GradientBandit,
    bandits.BetaThompson,
    bandits.GaussianThompson,
)


class SeparateAgents:
    """A copy for each context in each run. This is right for any agent, but slow."""

    def __init__(self, agent: AnyAgent, setting: Setting) -> None:
        name = "runs × contexts, for an agent of your own,"
        _checks.at_most(name, setting.runs * setting.clues, MAX_COPIES)
        self.k, one_run = setting.k, replace(setting, runs=1, clues=0, features=0)
        self.agents = [
            [started(agent, one_run) for _ in range(setting.clues)] for _ in range(setting.runs)
        ]

    def select(self, x: Ints) -> None:
        self.selected = [own[context] for own, context in zip(self.agents, x, strict=True)]

    def choose(self) -> Ints:
        return np.concatenate([checked_choice(agent, self.k, 1) for agent in self.selected])

    def update(self, A: Ints, R: Floats) -> None:
        for run, agent in enumerate(self.selected):
            _progress.pulse()
            agent.update(A[run : run + 1], R[run : run + 1])

    def memory(self) -> dict[str, Floats]:
        """The arrays that all copies have, each with the shape (…, contexts, runs)."""
        memories = [agent.memory() for own in zip(*self.agents, strict=True) for agent in own]
        tables = {}
        for name, first in memories[0].items():
            if first.shape[-1:] == (1,) and all(name in memory for memory in memories):
                joined = np.concatenate([memory[name] for memory in memories], axis=-1)
                tables[name] = joined.reshape(*first.shape[:-1], -1, len(self.agents))
        return tables


class SwappedColumns:
    """One agent plays all runs. Before each step, each run's column of its tables is replaced by
    the column of that run's context."""

    def __init__(self, agent: AnyAgent, setting: Setting) -> None:
        _checks.at_most("runs × k × contexts", setting.runs * setting.k * setting.clues, MAX_MEMORY)
        self.agent, self.runs = started(agent, setting), setting.runs
        self.tables = {
            name: np.tile(table, setting.clues)
            for name, table in self.agent.memory().items()
            if table.shape[-1] == setting.runs
        }

    def select(self, x: Ints) -> None:
        self.columns = x * self.runs + np.arange(self.runs)
        for name, table in self.tables.items():
            setattr(self.agent, name, table.take(self.columns, axis=-1))

    def choose(self) -> Ints:
        return self.agent.choose()

    def update(self, A: Ints, R: Floats) -> None:
        self.agent.update(A, R)
        for name, table in self.tables.items():
            table[..., self.columns] = getattr(self.agent, name)

    def memory(self) -> dict[str, Floats]:
        return {name: t.reshape(*t.shape[:-1], -1, self.runs) for name, t in self.tables.items()}


def agents_by_context(agent: AnyAgent, setting: Setting) -> SeparateAgents | SwappedColumns:
    if not setting.clues:
        raise ValueError(
            "PerContext needs discrete contexts, as in a ColourBandit or a Log(…, context=…). For "
            "continuous ones, use a linear agent such as LinUCB"
        )
    if type(agent) in TABLE_AGENTS:
        return SwappedColumns(agent, setting)
    return SeparateAgents(agent, setting)


def work_in_contexts(agent: AnyAgent, k: int) -> int:
    return k if type(agent) in TABLE_AGENTS else k + 50 * PYTHON_WORK
