"""Two small invented tasks."""

from rlcore import _checks
from rlcore.tasks.tabular import Outcome, TabularTask


class Treatment(TabularTask):
    """Up to three rounds of treatment for an invented illness; the numbers are made up.

    A cure pays +10, and the strong drug's side effects cost 2 each time. A patient who is still ill
    after round 3 is worth −5 if the illness is mild, and −10 if it is severe.
    """

    def __init__(self) -> None:
        odds = {  # of being cured, mild and severe after the round
            ("mild", "gentle"): (0.5, 0.4, 0.1),
            ("mild", "strong"): (0.7, 0.3, 0.0),
            ("severe", "gentle"): (0.0, 0.3, 0.7),
            ("severe", "strong"): (0.3, 0.4, 0.3),
        }

        def outcomes(round_: int, illness: str, drug: str) -> list[Outcome]:
            (cured, mild, severe), cost = odds[illness, drug], 2 * (drug == "strong")
            if round_ == 3:
                return [
                    (cured, None, 10 - cost),
                    (mild, None, -5 - cost),
                    (severe, None, -10 - cost),
                ]
            later = (mild, f"mild {round_ + 1}", -cost), (severe, f"severe {round_ + 1}", -cost)
            return [(cured, None, 10 - cost), *later]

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
            return [(1, (lane, column) if column < self.columns else None, -(lane == "safe"))]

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
