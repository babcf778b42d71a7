"""Who leads, and by how much."""

from rlcore import _checks
from rlcore.bandits.simulation import Result
from rlcore.estimates import Estimate


def compare(first: Result, second: Result) -> Estimate:
    """The lead of `first` over `second` in mean reward, paired run by run.

    Both met the same problems, so the luck of the draw cancels, and the lead is often far surer
    than either mean. The results must share their problem, `steps`, `runs` and `seed`.
    """
    for name, result in ("first", first), ("second", second):
        _checks.instance(name, result, Result, "a Result, as from simulate(problem, agent)")
        if result.seed is None:
            raise ValueError(
                f"{name} must be simulated with a seed such as 0 to be paired, not seed=None, "
                "which draws other problems each time"
            )
    for name, one, other in (
        ("seed", first.seed, second.seed),
        ("runs", len(first.run_rewards), len(second.run_rewards)),
        ("steps", len(first.best), len(second.best)),
        ("kind of problem", type(first.problem).__name__, type(second.problem).__name__),
    ):
        if one != other:
            raise ValueError(
                f"first and second must have the same {name} to be paired, not {one} and {other}"
            )
    if unlike := first._problem_at_start.items() ^ second._problem_at_start.items():
        raise ValueError(
            "first and second must have the same problem to be paired, but theirs differ in "
            + ", ".join(sorted({name for name, _ in unlike}))
        )
    return Estimate.of(first.run_rewards - second.run_rewards)
