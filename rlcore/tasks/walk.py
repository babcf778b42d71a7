"""The random walk of Sutton & Barto's example 9.1."""

from functools import cached_property

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks.tabular import TabularTask
from rlcore.tasks.task import END, Model


class RandomWalk(TabularTask):
    """States 1 … n in a row, starting at (n + 1) // 2. The actions are left and right, and each
    jumps by 1 to `stride` states, at random. Leaving on the left pays −1, and on the right +1.

    Its table is large and regular, so it is made by arithmetic, and steps need no table at all.
    """

    repeats = True

    def __init__(self, states: int = 1000, stride: int = 100) -> None:
        self.states = range(1, _checks.count("states", states, 100_000) + 1)
        self.stride = _checks.count("stride", stride, 100_000)
        _checks.at_most("states × stride", self.n_states * self.stride, 2_000_000)
        self.actions = ("left", "right")
        self.allowed = np.ones((self.n_states, 2), dtype=bool)
        self._middle = (self.n_states + 1) // 2 - 1

    def leaning(self, right: float) -> Floats:
        """The policy that goes right with this probability, in every state."""
        right = _checks.number("right", right, 0, 1)
        return np.tile([1 - right, right], (self.n_states, 1))

    def _jump(self, states: Ints, actions: Ints, sizes: Ints) -> tuple[Ints, Floats]:
        direction = 2 * actions - 1
        landing = states + direction * sizes
        out = landing.view(np.uintp) >= len(self.states)  # unsigned, a negative number is huge
        landing[out] = END
        return landing, (direction * out).astype(float)

    @cached_property
    def model(self) -> Model:
        pair, size = np.divmod(np.arange(self.allowed.size * self.stride), self.stride)
        after, reward = self._jump(pair // 2, pair % 2, size + 1)
        columns = pair, np.full(len(pair), 1 / self.stride), after, reward
        start = self.allowed.size, 1.0, self._middle, 0.0
        return Model(*map(np.append, columns, start))

    def begin(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        return np.full(count, self._middle), np.zeros(count)

    def step(self, states: Ints, actions: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        sizes = (self.stride * rng.random(len(states))).astype(np.intp) + 1
        return self._jump(states, actions, sizes)

    def step_one(self, rng: np.random.Generator, state: int, action: int) -> tuple[int, float]:
        direction = 2 * action - 1
        landing = state + direction * (int(self.stride * rng.random()) + 1)
        return (landing, 0.0) if 0 <= landing < len(self.states) else (END, float(direction))
