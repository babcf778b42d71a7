"""Episodes, kept end to end in flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from rlcore import _checks
from rlcore.batch import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

Flags = NDArray[np.bool_]
Episode = list[tuple[int, int, float]]  # (S_t, A_t, R_{t+1}) for t = 0 … T − 1


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """`episodes[i]` is a list of (S_t, A_t, R_{t+1}), and `episodes[:2]` are the first two.
    `table()` shows them all, with returns."""

    task: Any
    states: Ints  # a number for each step
    actions: Ints
    rewards: Floats
    lengths: Ints  # a number for each episode
    opening: Floats  # the reward of an episode that was settled before any step, else 0
    cut: Flags | None = None  # which were cut short, and are kept as far as they got; None if none

    @classmethod
    def of(
        cls, task: Any, episodes: Sequence[Episode], opening: Floats, cut: Flags | None = None
    ) -> "Episodes":
        steps = [step for episode in episodes for step in episode]
        S, A, R = zip(*steps, strict=True) if steps else ((), (), ())
        lengths = np.array([len(episode) for episode in episodes], np.intp)
        columns = np.array(S, np.intp), np.array(A, np.intp), np.array(R, float)
        return cls(task, *columns, lengths, opening, cut=cut)

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.lengths)

    @cached_property
    def begun(self) -> Flags | slice:
        """An index of the episodes that have a step. Most often all do, and a slice is quicker."""
        return slice(None) if self.lengths.all() else self.lengths > 0

    @cached_property
    def first_steps(self) -> Ints:
        """The first step of each episode that has one."""
        return (self.ends - self.lengths)[self.begun]

    @cached_property
    def last_steps(self) -> Ints:
        return self.ends[self.begun] - 1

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
        last = self.rewards.take(self.last_steps)
        if discount == 1 and np.count_nonzero(last != 0) == np.count_nonzero(self.rewards != 0):
            # Only the last step pays, as in blackjack.
            return last.repeat(self.lengths[self.begun])
        returns = self.rewards.copy()
        for steps, distance in self.backward_passes():
            returns[steps] += discount**distance * returns[steps + distance]
        return returns

    def backward_passes(self) -> Iterator[tuple[Ints, int]]:
        """For the distances 1, 2, 4, …, the steps that have another step so far ahead.

        If each step holds the sum of n steps, adding the sum that lies n steps ahead makes that 2n.
        So log₂ T such passes do the work of a backward loop over every episode.
        """
        left = np.repeat(self.ends, self.lengths) - np.arange(len(self.states))
        steps, distance = np.flatnonzero(left > 1), 1
        while len(steps):
            yield steps, distance
            distance *= 2
            steps = steps[left[steps] > distance]

    def table(self, discount: float = 1.0, *, names: bool = True) -> "pd.DataFrame":
        """A row for each step. With names=False, states and actions are their numbers, so that
        the columns "state", "return" and "episode" can go straight to a regressor."""
        import pandas as pd

        states: Any = self.states
        actions: Any = self.actions
        if _checks.flag("names", names):
            states = [self.task.states[state] for state in states]
            actions = [self.task.actions[action] for action in actions]
        steps = {"episode": self.episode, "t": self.t, "state": states, "action": actions}
        return pd.DataFrame(steps | {"reward": self.rewards, "return": self.returns(discount)})

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[Episode]:
        return map(self._steps, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice | Ints | Flags) -> "Episodes": ...
    def __getitem__(self, index: Any) -> "Episode | Episodes":
        if isinstance(index, Integral):
            if not -len(self) <= int(index) < len(self):
                raise IndexError(f"there is no episode {index} among {len(self):,} episodes")
            return self._steps(int(index))
        allowed = "a whole number, a slice or an array; .table() has the columns"
        _checks.instance("an index of episodes", index, (slice, list, np.ndarray), allowed)
        lengths = self.lengths[index]
        steps = np.arange(lengths.sum()) + np.repeat(self.ends[index] - lengths.cumsum(), lengths)
        columns = self.states[steps], self.actions[steps], self.rewards[steps]
        cut = None if self.cut is None else self.cut[index]
        return Episodes(self.task, *columns, lengths, self.opening[index], cut)

    def _steps(self, number: int) -> Episode:
        end = self.ends.item(number)
        steps = slice(end - self.lengths.item(number), end)
        S, A, R = self.states[steps], self.actions[steps], self.rewards[steps]
        return list(zip(S.tolist(), A.tolist(), R.tolist(), strict=True))

    def __repr__(self) -> str:
        return f"{len(self):,} episodes, with {len(self.states):,} steps in all"
