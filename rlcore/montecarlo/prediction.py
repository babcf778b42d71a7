"""The rules of Monte Carlo prediction: follow a policy, and average the returns that follow.

S and G are arrays with an entry for each step of a batch of episodes, and `t` picks some of those
steps. SA is the pair (S, A) as one index, so `Q.take(SA)` is Q(S, A). `batches.py` says why one
update for a batch equals the lecture's updates one by one.
"""

from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.montecarlo.batches import Batch, add, in_turn
from rlcore.montecarlo.features import Differentiable, Linear, Stretches
from rlcore.montecarlo.interface import BatchLearner, Setting, check_alpha


class FirstVisit(BatchLearner):
    """First-visit prediction: follow `policy`, and estimate its values v_π and q_π.

    The step size is 1 / N, which gives sample averages, unless `alpha` is a number. For speed, an
    update takes a batch of episodes, so S, A and G are arrays with an entry for each step.
    `in_turn` makes a constant α act as if their returns came one at a time.
    """

    family = _title = "first-visit"

    def __init__(self, policy: ArrayLike, alpha: float | None = None) -> None:
        self.given_policy, self.alpha = deepcopy(policy), check_alpha(alpha)

    def start(self, setting: Setting) -> None:
        self.policy, self.gamma = setting.read_policy(self.given_policy), setting.task.discount
        # V(s) ← 0;  N(s) ← 0;  Q(s, a) ← 0;  N(s, a) ← 0
        self.V, self.N_s = setting.zeros_for_states(), setting.zeros_for_states()
        self.Q, self.N_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)

        # For the first visit to each state in an episode:
        t = episodes.visits_to_states("first")
        S, G = episodes.S[t], returns[t]
        # N(S) ← N(S) + 1
        add(self.N_s, S, 1.0)
        # V(S) ← V(S) + α [G − V(S)], where α is 1 / N(S) or constant
        alpha = 1 / self.N_s[S] if self.alpha is None else in_turn(self.alpha, S)
        add(self.V, S, alpha * (G - self.V[S]))

        # For the first visit to each state–action pair in an episode:
        t = episodes.visits_to_pairs("first")
        SA, G = episodes.SA[t], returns[t]
        # N(S, A) ← N(S, A) + 1
        add(self.N_sa, SA, 1.0)
        # Q(S, A) ← Q(S, A) + α [G − Q(S, A)], where α is 1 / N(S, A) or constant
        alpha = 1 / self.N_sa.take(SA) if self.alpha is None else in_turn(self.alpha, SA)
        add(self.Q, SA, alpha * (G - self.Q.take(SA)))


class EveryVisit(BatchLearner):
    """Every-visit prediction: follow `policy`, and estimate its values v_π and q_π.

    The step size is 1 / N, which gives sample averages, unless `alpha` is a number. For speed, an
    update takes a batch of episodes, so S, A and G are arrays with an entry for each step.
    `in_turn` makes a constant α act as if their returns came one at a time.
    """

    family = _title = "every-visit"

    def __init__(self, policy: ArrayLike, alpha: float | None = None) -> None:
        self.given_policy, self.alpha = deepcopy(policy), check_alpha(alpha)

    def start(self, setting: Setting) -> None:
        self.policy, self.gamma = setting.read_policy(self.given_policy), setting.task.discount
        # V(s) ← 0;  N(s) ← 0;  Q(s, a) ← 0;  N(s, a) ← 0
        self.V, self.N_s = setting.zeros_for_states(), setting.zeros_for_states()
        self.Q, self.N_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)

        # For every visit to a state, from t = 0 to T − 1:
        t = episodes.visits_to_states("every")
        S, G = episodes.S[t], returns[t]
        # N(S) ← N(S) + 1
        add(self.N_s, S, 1.0)
        # V(S) ← V(S) + α [G − V(S)], where α is 1 / N(S) or constant
        alpha = 1 / self.N_s[S] if self.alpha is None else in_turn(self.alpha, S)
        add(self.V, S, alpha * (G - self.V[S]))

        # For every visit to a state–action pair, from t = 0 to T − 1:
        SA, G = episodes.SA, returns
        # N(S, A) ← N(S, A) + 1
        add(self.N_sa, SA, 1.0)
        # Q(S, A) ← Q(S, A) + α [G − Q(S, A)], where α is 1 / N(S, A) or constant
        alpha = 1 / self.N_sa.take(SA) if self.alpha is None else in_turn(self.alpha, SA)
        add(self.Q, SA, alpha * (G - self.Q.take(SA)))


class OrdinaryImportance(BatchLearner):
    """Ordinary importance sampling: follow `behaviour`, b, and estimate the values of `target`, π,
    by V(s) = Σ ρG / N(s). `visit` is "first" or "every"."""

    family = _title = "ordinary importance sampling"

    def __init__(self, target: ArrayLike, behaviour: ArrayLike, visit: str = "first") -> None:
        self.given_target, self.given_behaviour = deepcopy(target), deepcopy(behaviour)
        self.visit = _checks.one_of("visit", visit, ("first", "every"))

    def start(self, setting: Setting) -> None:
        self.gamma = setting.task.discount
        self.target = setting.read_policy(self.given_target, "target")
        self.policy = setting.read_policy(self.given_behaviour, "behaviour")
        setting.check_coverage(self.target, self.policy)
        # V(s) ← 0;  N(s) ← 0;  Q(s, a) ← 0;  N(s, a) ← 0
        self.V, self.N_s = setting.zeros_for_states(), setting.zeros_for_states()
        self.Q, self.N_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()

    def update(self, episodes: Batch) -> None:
        pi, b = self.target, self.policy
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)
        # ρ_t = Π π(A_k | S_k) / b(A_k | S_k), for k from t to T − 1;  ρ_T = 1
        # (`table.take(episodes.SA)` is table[S, A] at every step.)
        rho, next_rho = episodes.products_to_end(pi.take(episodes.SA) / b.take(episodes.SA))

        # For the first visit to each state in an episode, or for every visit:
        t = episodes.visits_to_states(self.visit)
        S, G = episodes.S[t], returns[t]
        # N(S) ← N(S) + 1
        add(self.N_s, S, 1.0)
        # V(S) ← V(S) + [ρ_t G − V(S)] / N(S)
        add(self.V, S, (rho[t] * G - self.V[S]) / self.N_s[S])

        # The same for pairs. The action A_t is given, so the product starts at t + 1.
        t = episodes.visits_to_pairs(self.visit)
        SA, G = episodes.SA[t], returns[t]
        # N(S, A) ← N(S, A) + 1
        add(self.N_sa, SA, 1.0)
        # Q(S, A) ← Q(S, A) + [ρ_{t+1} G − Q(S, A)] / N(S, A)
        add(self.Q, SA, (next_rho[t] * G - self.Q.take(SA)) / self.N_sa.take(SA))


class WeightedImportance(BatchLearner):
    """Weighted importance sampling: follow `behaviour`, b, and estimate the values of `target`, π,
    by V(s) = Σ ρG / Σ ρ. `visit` is "first" or "every"."""

    family = _title = "weighted importance sampling"

    def __init__(self, target: ArrayLike, behaviour: ArrayLike, visit: str = "first") -> None:
        self.given_target, self.given_behaviour = deepcopy(target), deepcopy(behaviour)
        self.visit = _checks.one_of("visit", visit, ("first", "every"))

    def start(self, setting: Setting) -> None:
        self.gamma = setting.task.discount
        self.target = setting.read_policy(self.given_target, "target")
        self.policy = setting.read_policy(self.given_behaviour, "behaviour")
        setting.check_coverage(self.target, self.policy)
        # V(s) ← 0;  C(s) ← 0;  Q(s, a) ← 0;  C(s, a) ← 0, where C is the sum of the weights
        self.V, self.C_s = setting.zeros_for_states(), setting.zeros_for_states()
        self.Q, self.C_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()

    def update(self, episodes: Batch) -> None:
        pi, b = self.target, self.policy
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)
        # ρ_t = Π π(A_k | S_k) / b(A_k | S_k), for k from t to T − 1;  ρ_T = 1
        # (`table.take(episodes.SA)` is table[S, A] at every step.)
        rho, next_rho = episodes.products_to_end(pi.take(episodes.SA) / b.take(episodes.SA))

        # For the first visit to each state in an episode, or for every visit, unless ρ_t = 0:
        t = episodes.visits_to_states(self.visit, where=rho > 0)
        S, G = episodes.S[t], returns[t]
        # C(S) ← C(S) + ρ_t
        add(self.C_s, S, rho[t])
        # V(S) ← V(S) + ρ_t / C(S) [G − V(S)]
        add(self.V, S, rho[t] / self.C_s[S] * (G - self.V[S]))

        # The same for pairs. The action A_t is given, so the product starts at t + 1.
        t = episodes.visits_to_pairs(self.visit, where=next_rho > 0)
        SA, G = episodes.SA[t], returns[t]
        # C(S, A) ← C(S, A) + ρ_{t+1}
        add(self.C_sa, SA, next_rho[t])
        # Q(S, A) ← Q(S, A) + ρ_{t+1} / C(S, A) [G − Q(S, A)]
        add(self.Q, SA, next_rho[t] / self.C_sa.take(SA) * (G - self.Q.take(SA)))


class Gradient(BatchLearner):
    """Gradient Monte Carlo: follow `policy`, and fit v̂(s, θ) to its values.

    `features` is an array with a row x(s) for each state, for v̂(s, θ) = θᵀx(s) and ∇v̂ = x(s). It
    may also be a `Differentiable`, which has its own v̂, ∇v̂ and first θ.
    """

    family = "gradient Monte Carlo"
    _title = "gradient Monte Carlo, α = {alpha}"

    def __init__(
        self, policy: ArrayLike, features: ArrayLike | Differentiable, alpha: float
    ) -> None:
        self.given_policy, self.alpha = deepcopy(policy), _checks.number("alpha", alpha, above=0)
        self.v_hat = features if isinstance(features, Differentiable) else Linear(features)

    def start(self, setting: Setting) -> None:
        self.policy, self.gamma = setting.read_policy(self.given_policy), setting.task.discount
        self.stretches = Stretches(self.v_hat, self.alpha, setting)
        # θ ← 0 for an array of features; a `Differentiable` chooses. Each run has a row.
        self.theta = self.stretches.first_weights()
        self.V = self.stretches.values(self.theta)

    @np.errstate(over="ignore", invalid="ignore")  # Divergence is reported in words.
    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)
        # For every step, from t = 0 to T − 1. For speed, the updates of a short stretch of steps
        # are summed. In it the state S comes n times, with the mean return G, and `gradient` is
        # ∇v̂(S, θ). With batch=1, a stretch is one step, and n is 1.
        for theta, S, G, n, gradient in self.stretches.of(episodes, returns, self.theta):
            # θ ← θ + α [G − v̂(S, θ)] ∇v̂(S, θ)
            theta += self.alpha * (n * (G - self.v_hat.values(theta, S))) @ gradient
        # V(s) ← v̂(s, θ)
        self.V = self.stretches.values(self.theta)
