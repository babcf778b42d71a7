"""A batch of whole episodes, kept end to end in flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlcore import _checks
from rlcore.batch import Floats, Ints

Episode = list[tuple[int, int, float]]  # (S_t, A_t, R_{t+1}) for t = 0 … T − 1


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """`episodes[i]` is a list of (S_t, A_t, R_{t+1}); `table()` shows them all, with returns."""

    task: Any
    states: Ints  # a number for each step
    actions: Ints
    rewards: Floats
    lengths: Ints  # a number for each episode
    opening: Floats  # the reward of an episode that was settled before any step, else 0
    unfinished: int = 0  # episodes that were cut short, and are left out

    @classmethod
    def joined(cls, parts: Sequence["Episodes"]) -> "Episodes":
        fields = "states", "actions", "rewards", "lengths", "opening"
        arrays: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in fields}
        return cls(parts[0].task, **arrays, unfinished=sum(part.unfinished for part in parts))

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.lengths)

    @cached_property
    def episode(self) -> Ints:
        """The episode that each step belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def t(self) -> Ints:
        return np.arange(len(self.states)) - np.repeat(self.ends - self.lengths, self.lengths)

    def returns(self, discount: float = 1.0) -> Floats:
        """G_t = R_{t+1} + γ G_{t+1}, at each step."""
        discount = _checks.number("discount", discount, 0, 1)
        played = self.lengths[self.lengths > 0]
        last = self.rewards[np.cumsum(played) - 1]
        if discount == 1 and np.count_nonzero(last) == np.count_nonzero(self.rewards):
            return np.repeat(last, played)  # Only the last step pays, as in blackjack.
        returns = self.rewards.copy()
        for steps, reach in self._doubling():
            returns[steps] += discount**reach * returns[steps + reach]
        return returns

    def products(self, factors: Floats) -> Floats:
        """The product of each step's factor and all later ones in its episode."""
        products = factors.copy()
        for steps, reach in self._doubling():
            products[steps] *= products[steps + reach]
        return products

    def _doubling(self) -> Iterator[tuple[Ints, int]]:
        # If each step has gathered `reach` steps, adding the total that lies `reach` ahead doubles
        # that. So log₂ T passes do the work of a backward loop over every episode.
        left = np.repeat(self.ends, self.lengths) - np.arange(len(self.states))
        steps, reach = np.flatnonzero(left > 1), 1
        while len(steps):
            yield steps, reach
            reach *= 2
            steps = steps[left[steps] > reach]

    def totals(self, per_step: Floats) -> Floats:
        """Each episode's whole return, given `returns()`."""
        totals, played = self.opening.copy(), self.lengths > 0
        totals[played] += per_step[(self.ends - self.lengths)[played]]
        return totals

    def table(self, discount: float = 1.0, *, names: bool = True) -> pd.DataFrame:
        """A row for each step. With names=False, states and actions are their numbers, so that
        the columns "state", "return" and "episode" can go straight to a regressor."""
        states: Any = self.states
        actions: Any = self.actions
        if _checks.flag("names", names):
            states = [self.task.states[state] for state in states]
            actions = [self.task.actions[action] for action in actions]
        steps = {"episode": self.episode, "t": self.t, "state": states, "action": actions}
        return pd.DataFrame(steps | {"reward": self.rewards, "return": self.returns(discount)})

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Episode:
        own = slice(self.ends[index] - self.lengths[index], self.ends[index])
        columns = (array[own].tolist() for array in (self.states, self.actions, self.rewards))
        return list(zip(*columns, strict=True))

    def __repr__(self) -> str:
        return f"{len(self):,} episodes, with {len(self.states):,} steps in all"
