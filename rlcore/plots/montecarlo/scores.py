"""What learned policies are worth: by the answer key, or else by what they earned."""

from dataclasses import dataclass, field, replace

import numpy as np

from rlcore import exact
from rlcore.batch import Floats
from rlcore.estimates import Curve
from rlcore.plots.montecarlo.results import Policies, Rival, over_runs
from rlcore.tasks import Task
from rlcore.tasks.task import EndlessError

GREEDY, FOLLOWED, EARNED = "greedy policy", "policy followed", "return while learning"


@dataclass(frozen=True)
class Score:
    rival: Rival
    curves: dict[str, Curve]  # of GREEDY and perhaps FOLLOWED, or of EARNED
    finals: Floats  # the number by which each run is judged against a rival's
    # Each run's exact values, (checkpoints, runs); NaN for a policy that may never end.
    values: dict[str, Floats] = field(default_factory=dict)
    epsilon: float = 0.0  # of the policy followed at the end
    best_soft: exact.Values | None = None


def has_rules(task: Task) -> bool:
    try:
        return task.model is not None
    except ValueError:
        return False


def best(task: Task, discount: float, epsilon: float = 0.0) -> exact.Values | None:
    """None if there is no best policy: at discount 1, a loop may pay for ever."""
    try:
        return exact.solve(task, epsilon=epsilon, discount=discount)
    except EndlessError:
        return None


def window(task: Task, discount: float, optimal: float, field: list[Score]) -> tuple[float, float]:
    """The values that are worth an axis. A policy that goes in circles on its way may be worth
    thousands less than acting at random, and would flatten all the rest."""
    aimless = exact.start_values(task, task.uniform_policy(), discount=discount)
    finals = [values[-1] for score in field for values in score.values.values()]
    span = 2 * (optimal - np.nanmin(np.hstack([optimal, aimless, *finals])))
    return optimal - span, optimal + span / 10


def _epsilon(task: Task, policies: Floats) -> float:
    """The ε of ε-greedy policies, and 0 for others. It is read off, so anyone's learner has one."""
    # The least likely action has ε / |A(s)|, unless all of the state's actions tie.
    shares = np.where(task.allowed, policies, 1).min(axis=2) * task.allowed.sum(axis=1)
    least = shares.min()
    regular = np.isclose(shares, least, atol=0) | np.isclose(shares, 1)
    return float(f"{least:.6g}") if regular.all() else 0.0


def exact_score(task: Task, rival: Rival, learned: Policies, discount: float) -> Score:
    stacks, epsilon = {GREEDY: learned.greedy}, 0.0
    if not np.allclose(learned.followed[-1][learned.seen], learned.greedy[-1][learned.seen]):
        stacks[FOLLOWED], epsilon = learned.followed, _epsilon(task, learned.followed[-1])
    values = {name: exact.start_values(task, p, discount=discount) for name, p in stacks.items()}
    curves = {name: over_runs(each.T) for name, each in values.items()}
    # That is no aim of an off-policy learner; and at ε = 1 there is nothing to choose.
    on_policy = learned.source is None or np.allclose(learned.source.target, learned.source.policy)
    best_soft = best(task, discount, epsilon) if on_policy and 0 < epsilon < 1 else None
    return Score(rival, curves, values[GREEDY][-1], values, epsilon, best_soft)


def earned_score(rival: Rival, learned: Policies) -> Score:
    if (runs := learned.source) is None:
        raise TypeError(
            "learned must be a result of mc.learn, which keeps the return that was earned, since "
            "this task has no exact values by which to score a policy"
        )
    return Score(
        replace(rival, episodes=runs.checkpoints), {EARNED: runs.returns}, runs.run_returns
    )
