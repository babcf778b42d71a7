"""A lookup table of learners."""

from dataclasses import dataclass, replace

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import MAX_MEMORY, Agent, AnyAgent, Setting, check_agent, started
from rlcore.batch import Floats, Ints
from rlcore.labels import default_label, settable


@dataclass
class PerContext(Agent):
    """A separate copy of a plain agent for each discrete context.

    Runs see different contexts at the same step. So one copy does all the playing, and before each
    step its memory is swapped, run by run, for that of the context in hand. `tables` holds all the
    memories, with the shape (…, contexts, runs).
    """

    agent: AnyAgent

    def __post_init__(self) -> None:
        check_agent(self.agent)

    def start(self, setting: Setting) -> None:
        if not setting.clues:
            raise ValueError(
                "problem must have discrete contexts for PerContext, as ColourBandit does; for "
                "continuous ones, use a linear agent such as LinUCB"
            )
        _checks.at_most("runs × k × contexts", setting.runs * setting.k * setting.clues, MAX_MEMORY)
        plain = replace(setting, clues=0, features=0)
        copies = [started(self.agent, plain) for _ in range(setting.clues)]
        self._player, self._run = copies[0], np.arange(setting.runs)
        self.tables = {
            name: np.ascontiguousarray(np.stack([vars(copy)[name] for copy in copies], axis=-2))
            for name, array in vars(self._player).items()
            if isinstance(array, np.ndarray) and array.shape[-1:] == (setting.runs,)
        }
        self._checked = False

    def step_work(self, k: int, clues: int, features: int) -> tuple[str, int]:
        return self.agent.step_work(k, 0, 0)

    def observe(self, context: Ints) -> None:
        self._lanes = context * len(self._run) + self._run
        for name, table in self.tables.items():
            setattr(self._player, name, table.reshape(*table.shape[:-2], -1).take(self._lanes, -1))

    def choose(self) -> Ints:
        if not self._checked:
            self._unswapped = self._outside_tables()
        return self._player.choose()

    def update(self, actions: Ints, rewards: Floats) -> None:
        self._player.update(actions, rewards)
        for name, table in self.tables.items():
            table.reshape(*table.shape[:-2], -1)[..., self._lanes] = getattr(self._player, name)
        if not self._checked:
            self._checked, now = True, self._outside_tables()
            if leaks := [name for name, text in self._unswapped.items() if now.get(name) != text]:
                raise TypeError(
                    "agent must keep all that it learns in arrays whose last axis is the run, or "
                    f"the contexts would share it; {type(self.agent).__name__} changes "
                    + ", ".join(leaks)
                )

    def _outside_tables(self) -> dict[str, str]:
        return {n: repr(value) for n, value in vars(self._player).items() if n not in self.tables}

    def memory(self) -> dict[str, Floats]:
        return self.tables

    @settable
    def family(self) -> str:
        return str(self.agent.family)

    @default_label
    def label(self) -> str:
        return f"{self.agent.label}, per context"
