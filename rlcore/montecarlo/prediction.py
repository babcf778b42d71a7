"""Monte Carlo prediction: a value is the average of the returns that follow it."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.labels import default_label
from rlcore.montecarlo.averages import ActionValues, StateValues, check_alpha
from rlcore.montecarlo.batches import Batch
from rlcore.montecarlo.interface import BatchLearner, Knowledge, Plan
from rlcore.montecarlo.policies import products_to_end
from rlcore.tasks.task import read_policy


class Predictor(BatchLearner):
    """Follows one policy, and keeps tables V and Q that start from 0."""

    target: Floats

    def __init__(self, policy: ArrayLike, alpha: float | None = None) -> None:
        self.given, self.alpha = copy.deepcopy(policy), check_alpha(alpha)

    @default_label
    def label(self) -> str:
        return str(self.family) + ("" if self.alpha is None else f", α = {self.alpha:g}")

    def start(self, plan: Plan) -> None:
        self._read_policies(plan)
        self.discount = plan.task.discount
        forced = self.exploring_starts or plan.action is not None
        self.V, self.Q = StateValues(plan, self.alpha, forced), ActionValues(plan, self.alpha)

    def _read_policies(self, plan: Plan) -> None:
        self.policy = self.target = read_policy(plan.task, self.given)

    def knowledge(self) -> Knowledge:
        return Knowledge(self.policy, self.target, self.V.mean(), self.Q.mean())


class FirstVisit(Predictor):
    """First-visit prediction: follow `policy`, and estimate its values v_π and q_π.

    An average is kept by V ← V + (G − V) / N, where N counts its returns. With `alpha` it is
    V ← V + α (G − V) instead, from V = 0.

    A value is NaN until its first visit. An episode that is cut short is an error.
    """

    family = "first-visit"

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # V(s) ← the average of the returns G_t that follow each episode's first visit to s
        self.V.average(episodes, G, visit="first")
        # Q(s, a) ← the same, for each episode's first visit to the pair (s, a)
        self.Q.average(episodes, G, visit="first")


class EveryVisit(Predictor):
    """Every-visit prediction: follow `policy`, and estimate its values v_π and q_π.

    An average is kept by V ← V + (G − V) / N, where N counts its returns. With `alpha` it is
    V ← V + α (G − V) instead, from V = 0, for the steps in the order in which they were taken.

    A value is NaN until its first visit. An episode that is cut short is an error.
    """

    family = "every-visit"

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # V(s) ← the average of the returns G_t that follow every visit to s
        self.V.average(episodes, G, visit="every")
        # Q(s, a) ← the same, for every visit to the pair (s, a)
        self.Q.average(episodes, G, visit="every")


class _Importance(Predictor):
    def __init__(self, target: ArrayLike, behaviour: ArrayLike, visit: str = "first") -> None:
        super().__init__(target)
        self.acting = copy.deepcopy(behaviour)
        self.visit = _checks.one_of("visit", visit, ("first", "every"))

    @default_label
    def label(self) -> str:
        return str(self.family) + (", every visit" if self.visit == "every" else "")

    def _read_policies(self, plan: Plan) -> None:
        task = plan.task
        self.target = read_policy(task, self.given, "target")
        self.policy = self.behaviour = read_policy(task, self.acting, "behaviour")
        for state, action in np.argwhere((self.target > 0) & (self.behaviour == 0))[:1]:
            raise ValueError(
                "behaviour must cover the target, but never takes the target's action "
                f"{task.actions[action]!r} in the state {task.states[state]!r}"
            )


class OrdinaryImportance(_Importance):
    """Ordinary importance sampling: follow `behaviour`, b, and estimate the values of `target`, π.

    Sums run over each episode's first visit to a state or pair, or with visit="every" over all.
    A value is NaN until its first visit. An episode that is cut short is an error.
    """

    family = "ordinary importance sampling"

    def update(self, episodes: Batch) -> None:
        S, A = episodes.states, episodes.actions
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # ρ_t = Π π(A_k | S_k) / b(A_k | S_k), for k from t to the episode's end;
        # next_rho is ρ_{t+1}, which is 1 at the last step
        rho, next_rho = products_to_end(episodes, self.target[S, A] / self.behaviour[S, A])
        # V(s) = Σ ρ_t G_t / n, over the n visits to s
        self.V.average(episodes, rho * G, visit=self.visit)
        # Q(s, a) = Σ ρ_{t+1} G_t / n, over the n visits to (s, a): A_t is given, so has no ratio
        self.Q.average(episodes, next_rho * G, visit=self.visit)


class WeightedImportance(_Importance):
    """Weighted importance sampling: follow `behaviour`, b, and estimate the values of `target`, π.

    Sums run over each episode's first visit to a state or pair, or with visit="every" over all.
    A value is NaN until its first visit. An episode that is cut short is an error.
    """

    family = "weighted importance sampling"

    def update(self, episodes: Batch) -> None:
        S, A = episodes.states, episodes.actions
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # ρ_t = Π π(A_k | S_k) / b(A_k | S_k), for k from t to the episode's end;
        # next_rho is ρ_{t+1}, which is 1 at the last step
        rho, next_rho = products_to_end(episodes, self.target[S, A] / self.behaviour[S, A])
        # V(s) = Σ ρ_t G_t / Σ ρ_t, over the visits to s; it is unknown while Σ ρ_t = 0
        self.V.average(episodes, G, visit=self.visit, weights=rho)
        # Q(s, a) = Σ ρ_{t+1} G_t / Σ ρ_{t+1}, over the visits to (s, a): A_t is given
        self.Q.average(episodes, G, visit=self.visit, weights=next_rho)
