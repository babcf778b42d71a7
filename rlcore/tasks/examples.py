"""Three small tasks of the lessons: a treatment, two lanes beside a cliff, and a random walk."""

from functools import cached_property

import numpy as np

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks.sampling import SimulatedTask
from rlcore.tasks.tabular import Outcome, TabularTask
from rlcore.tasks.task import END, Model


class Treatment(TabularTask):
    """Up to three rounds of treatment for an invented illness; the numbers are made up.

    A cure pays +10, and the strong drug's side effects cost 2 each time. A patient who is still ill
    after round 3 is worth −5 if the illness is mild, and −10 if it is severe.
    """

    def __init__(self) -> None:
        chances = {  # of being cured, mild and severe after the round
            ("mild", "gentle"): (0.5, 0.4, 0.1),
            ("mild", "strong"): (0.7, 0.3, 0.0),
            ("severe", "gentle"): (0.0, 0.3, 0.7),
            ("severe", "strong"): (0.3, 0.4, 0.3),
        }

        def outcomes(round_: int, illness: str, drug: str) -> list[Outcome]:
            cured, mild, severe = chances[illness, drug]
            cost = 2 if drug == "strong" else 0
            if round_ == 3:
                ill: list[Outcome] = [(mild, None, -5 - cost), (severe, None, -10 - cost)]
            else:
                ill = [(mild, f"mild {round_ + 1}", -cost), (severe, f"severe {round_ + 1}", -cost)]
            return [(cured, None, 10 - cost), *ill]

        table = {
            f"{illness} {round_}": {d: outcomes(round_, illness, d) for d in ("gentle", "strong")}
            for round_ in (1, 2, 3)
            for illness in ("mild", "severe")
        }
        super().__init__(table, start={"mild 1": 0.7, "severe 1": 0.3})


class RiskyGrid(TabularTask):
    """Two lanes beside a cliff. States are (lane, column), and the start is ("edge", 0).

    Every action advances one column, so episodes always end. Going towards the cliff from the edge
    is a fall, which pays −10 and ends the episode. The safe lane is slow: a step into it pays −1.
    """

    def __init__(self, columns: int = 5) -> None:
        self.columns = _checks.count("columns", columns, 100)

        def into(lane: str, column: int) -> list[Outcome]:
            if lane == "cliff":
                return [(1, None, -10)]
            after = (lane, column) if column < self.columns else None
            return [(1, after, -1 if lane == "safe" else 0)]

        lanes = {"edge": ("cliff", "edge", "safe"), "safe": ("edge", "safe", "safe")}
        table = {
            (lane, column): {
                action: into(target, column + 1)
                for action, target in zip(("towards", "straight", "away"), targets, strict=True)
            }
            for lane, targets in lanes.items()
            for column in range(self.columns)
        }
        super().__init__(table, start=("edge", 0))


class RandomWalk(SimulatedTask):
    """Sutton & Barto's example 9.1: states 1 … n in a row, starting at (n + 1) // 2.

    The actions are left and right, and each jumps by 1 to `stride` states, at random. Leaving on
    the left pays −1, and on the right +1. Steps are computed, since the table would be large.
    """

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
        out = landing.view(np.uintp) >= len(self.states)  # Unsigned, a negative number is large.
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
