"""The racetracks, and the score of a learner on them. Marking uses a fresh copy of this file."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from rlcore import exact, plots
from rlcore import montecarlo as mc
from rlcore.tasks import TabularTask

TOP_SPEED, SKID, CRASH = 3, 0.1, 10
PUSHES = list(product((-1, 0, 1), repeat=2))  # changes to the speeds (up, right)
TRACKS, EPISODES = 60, 800
NO_MARKS, FULL_MARKS, POINTS = 0.81, 0.89, 10  # the scores at the ends of the scale

Car = tuple[int, int, int, int]  # row, column, speed up, speed right


def draw_map(rng: np.random.Generator) -> list[str]:
    """A road three cells wide that goes up, right, up and right again, for random distances."""
    up, right, up_again, right_again = rng.integers(3, 7, size=4)
    cells = np.full((up + up_again + 3, right + right_again + 3), "#")
    cells[up_again:, :3] = cells[up_again : up_again + 3, : right + 3] = "."
    cells[: up_again + 3, right : right + 3] = cells[:3, right:] = "."
    cells[-1, :3], cells[:3, -1] = "S", "G"
    return ["".join(row) for row in cells]


class Racetrack(TabularTask):
    """A track drawn from `seed`. Its states and actions are numbered at random: a learner
    that was told the cells would have the map, and could solve it without driving."""

    def __init__(self, seed: int | np.random.SeedSequence) -> None:
        rng = np.random.default_rng(seed)
        self.map = draw_map(rng)
        self.pushes = [PUSHES[index] for index in rng.permutation(len(PUSHES))]
        starts = [(len(self.map) - 1, column, 1, 0) for column in range(3)]

        moves, waiting = {}, list(starts)
        while waiting:
            if (car := waiting.pop()) is not None and car not in moves:
                moves[car] = {push: self._move(car, push) for push in PUSHES}
                waiting += [after for after, _ in moves[car].values()]
        self.cars = [tuple(car) for car in rng.permutation(list(moves)).tolist()]
        number = {car: state for state, car in enumerate(self.cars)} | {None: None}

        def outcomes(car: Car, push: tuple[int, int]) -> list[tuple[float, int | None, float]]:
            chances = (1 - SKID, moves[car][push]), (SKID, moves[car][0, 0])
            return [(chance, number[after], reward) for chance, (after, reward) in chances]

        table = {
            number[car]: {action: outcomes(car, push) for action, push in enumerate(self.pushes)}
            for car in self.cars
        }
        super().__init__(table, start={number[car]: 1 for car in starts})

    def _move(self, car: Car, push: tuple[int, int]) -> tuple[Car | None, float]:
        """Where the car is next, or None if the race is over; and the reward."""
        row, column, up, right = car
        if self.map[row][column] == "G":
            return None, 0
        pushed = min(max(up + push[0], 0), TOP_SPEED), min(max(right + push[1], 0), TOP_SPEED)
        up, right = pushed if any(pushed) else (up, right)
        cells = max(up, right)
        for part in range(1, cells + 1):
            r, c = row - round(up * part / cells), column + round(right * part / cells)
            if r < 0 or self.map[r][c] == "#":
                return None, -CRASH - row - (len(self.map[0]) - 1 - column)
            if self.map[r][c] == "G":
                return (r, c, 0, 0), -1
        return (r, c, up, right), -1

    def picture(self, policy: np.ndarray | None = None, seed: int = 0):
        """The map, and one race by the policy."""
        race = None if policy is None else self.episode(policy, seed)
        return plots.grid(self, episode=race, places=lambda s: self.cars[s][:2], terrain=self.map)


@dataclass(frozen=True, repr=False)
class Report:
    table: pd.DataFrame  # a row for each track
    tracks: list[Racetrack]
    policies: list[np.ndarray]  # the greedy policy that was learned on each

    @property
    def score(self) -> float:
        return float(self.table["score"].mean())

    @property
    def marks(self) -> float:
        share = (self.score - NO_MARKS) / (FULL_MARKS - NO_MARKS)
        return round(POINTS * min(max(share, 0.0), 1.0), 1)

    def __repr__(self) -> str:
        means = self.table.mean()
        return (
            f"Mean values over {len(self.table)} tracks: random {means['random']:.1f}, "
            f"learned {means['learned']:.1f}, best {means['best']:.1f}\n"
            f"Score {self.score:.3f} ± {2 * self.table['score'].sem():.3f}: "
            f"{self.marks} marks of {POINTS}"
        )


def assess(learner: mc.SimpleLearner, seed: int, tracks: int = TRACKS) -> Report:
    """How far the learner gets from random driving to the best, on the tracks of this seed."""
    if not isinstance(learner, mc.SimpleLearner):
        raise TypeError(
            f"learner must be your own mc.SimpleLearner, such as Driver(), not {learner!r}"
        )
    drawn, policies, values = [], [], []
    for own in np.random.SeedSequence(seed).spawn(tracks):
        track, learning_seed = Racetrack(own), int(own.spawn(1)[0].generate_state(1)[0])
        policy = mc.learn(track, learner, episodes=EPISODES, seed=learning_seed).greedy[0]
        drawn.append(track)
        policies.append(policy)
        values.append(
            exact.start_values(track, [track.uniform_policy(), policy, exact.solve(track).policy])
        )
    table = pd.DataFrame(values, columns=["random", "learned", "best"]).rename_axis("track")
    table["score"] = (table["learned"] - table["random"]) / (table["best"] - table["random"])
    return Report(table, drawn, policies)
