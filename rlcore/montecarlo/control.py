"""Monte Carlo control: estimate q from returns, and make the policy greedy for it."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats
from rlcore.labels import default_label
from rlcore.montecarlo.averages import ActionValues, add_at, check_alpha
from rlcore.montecarlo.batches import Batch
from rlcore.montecarlo.interface import BatchLearner, Knowledge, Plan
from rlcore.montecarlo.policies import greedy
from rlcore.tasks.task import read_policy


class Averager(BatchLearner):
    """Control by a table Q of average returns, which starts from 0."""

    predicts = False
    greedy: Floats

    def __init__(self, policy: ArrayLike | None = None, alpha: float | None = None) -> None:
        self.given, self.alpha = copy.deepcopy(policy), check_alpha(alpha)

    def _named(self, name: str) -> str:
        return name if self.alpha is None else f"{name}, α = {self.alpha:g}"

    def start(self, plan: Plan) -> None:
        task, self.plan, self.discount = plan.task, plan, plan.task.discount
        self.Q = ActionValues(plan, self.alpha)
        first = task.uniform_policy() if self.given is None else read_policy(task, self.given)
        # These are laid out in memory as Q is, which keeps the arithmetic quick.
        self.allowed, self.uniform, self.first_policy = (
            self.Q.shaped(np.tile(table.T, plan.runs))
            for table in (task.allowed, task.uniform_policy(), first)
        )
        self.policy = self.greedy = self.first_policy

    def memory(self) -> Floats | float:
        if self.alpha is None:
            return np.inf
        # An estimate remembers its last 1 / α returns, which the busiest pair is quickest to get.
        busiest = self.Q.visits.max(axis=(1, 2), initial=1)
        return np.asarray(1 / self.alpha * self.plan.done / busiest)


class ExploringStarts(Averager):
    """Control with exploring starts: each episode begins with a state and action drawn evenly from
    all pairs, and then follows the greedy policy. At first that is `policy`, or uniform.

    Q starts from 0, and is kept by Q ← Q + (G − Q) / N, where N counts the pair's returns; with
    `alpha`, by Q ← Q + α (G − Q). An action not yet tried competes with its 0, but results show
    it as NaN. An episode that is cut short counts as far as it got.
    """

    family = "exploring starts"
    exploring_starts = True

    def __init__(self, policy: ArrayLike | None = None, alpha: float | None = None) -> None:
        super().__init__(policy, alpha)

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # Q(s, a) ← the average of the returns that follow each episode's first visit to (s, a)
        self.Q.average(episodes, G, visit="first")
        # π(s) ← argmax_a Q(s, a) over the actions that s has, once s is seen; ties split evenly
        self.policy = np.where(self.Q.seen, greedy(self.Q.values, self.allowed), self.first_policy)

    def knowledge(self) -> Knowledge:
        return Knowledge(self.policy, q=self.Q.mean(), greedy=self.policy)

    @default_label
    def label(self) -> str:
        return self._named("exploring starts")


class OnPolicy(Averager):
    """On-policy first-visit control: follow the ε-greedy policy for Q, and learn its values. In a
    state not yet seen, `policy` (by default, uniform) stands in for the greedy one.

    Q starts from 0, and is kept by Q ← Q + (G − Q) / N, where N counts the pair's returns; with
    `alpha`, by Q ← Q + α (G − Q). An action not yet tried competes with its 0, but results show
    it as NaN. An episode that is cut short counts as far as it got.
    """

    family = "on-policy"

    def __init__(
        self,
        epsilon: float = 0.1,
        final_epsilon: float | None = None,
        alpha: float | None = None,
        policy: ArrayLike | None = None,
    ) -> None:
        super().__init__(policy, alpha)
        self.epsilon = self.final_epsilon = _checks.number("epsilon", epsilon, 0, 1)
        if final_epsilon is not None and final_epsilon != epsilon:
            self.final_epsilon = _checks.number("final_epsilon", final_epsilon, 0, epsilon, above=0)

    def start(self, plan: Plan) -> None:
        super().start(plan)
        self.policy = self.soften(self.greedy)

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # Q(s, a) ← the average of the returns that follow each episode's first visit to (s, a)
        self.Q.average(episodes, G, visit="first")
        # A*(s) ← argmax_a Q(s, a) over the actions that s has, once s is seen; ties split evenly
        self.greedy = np.where(self.Q.seen, greedy(self.Q.values, self.allowed), self.first_policy)
        self.policy = self.soften(self.greedy)

    def soften(self, greedy: Floats) -> Floats:
        # π(a | s) ← ε / |A(s)|, and 1 − ε more for A*(s), split among ties
        epsilon = self.present_epsilon()
        return np.asarray(epsilon * self.uniform + (1 - epsilon) * greedy)

    def present_epsilon(self) -> float | Floats:
        if self.final_epsilon == self.epsilon:
            return self.epsilon
        # ε_k = ε (ε_final / ε)^(k / K), after k of the run's K episodes
        share = self.plan.done[:, None, None] / self.plan.episodes
        return np.asarray(self.epsilon * (self.final_epsilon / self.epsilon) ** share)

    def knowledge(self) -> Knowledge:
        epsilon = float(np.max(self.present_epsilon()))
        return Knowledge(self.policy, q=self.Q.mean(), greedy=self.greedy, epsilon=epsilon)

    @default_label
    def label(self) -> str:
        decay = "" if self.final_epsilon == self.epsilon else f" → {self.final_epsilon:g}"
        return self._named(f"on-policy, ε = {self.epsilon:g}{decay}")


class OffPolicy(BatchLearner):
    """Off-policy control by weighted importance sampling (Sutton & Barto, section 5.7): follow an
    ε-greedy behaviour b, and learn the values of the greedy target π.

    An action is greedy only once it has a value. (If an untried one that loops were greedy, an
    episode could end only by departing from π. The loop would then have the weight 0, and never
    lose its place.) An episode that is cut short teaches nothing, since every weight depends on the
    steps that never came.
    """

    family = "off-policy"
    predicts = learns_from_cut = False

    def __init__(self, epsilon: float = 0.1) -> None:
        self.epsilon = _checks.number("epsilon", epsilon, above=0, high=1)

    def start(self, plan: Plan) -> None:
        self.discount, self.uniform = plan.task.discount, plan.task.uniform_policy()
        # Q = 0, and so is C, the sum of each pair's weights; π and b start uniform
        self.Q, self.C = np.zeros((2, plan.runs, *self.uniform.shape))
        self.target = self.uniform + np.zeros_like(self.Q)
        self.policy = self.target.copy()  # b

    def update(self, episodes: Batch) -> None:
        Q, C, pi, b = self.Q, self.C, self.target, self.policy
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        G = episodes.returns(self.discount)
        # Go back through each episode that ended, with W = 1. `step` holds a step of each of them.
        step = episodes.last_steps_of_whole
        W = np.ones(len(step))
        while len(step):
            run, S, A = episodes.run[step], episodes.states[step], episodes.actions[step]
            # C(S, A) ← C(S, A) + W
            add_at(C, (run, S, A), W)
            # Q(S, A) ← Q(S, A) + W / C(S, A) [G − Q(S, A)]
            add_at(Q, (run, S, A), W / C[run, S, A] * (G[step] - Q[run, S, A]))
            # π(S) ← argmax_a Q(S, a), among the actions with C > 0; ties split evenly
            pi[run, S] = greedy(Q[run, S], C[run, S] > 0)
            # W ← W π(A | S) / b(A | S)
            W = W * pi[run, S, A] / b[run, S, A]
            # On to the step before, unless t = 0 or W = 0, as it is if A is not greedy.
            going = (episodes.t[step] > 0) & (W > 0)
            step, W = step[going] - 1, W[going]
        # b(a | s) ← ε / |A(s)|, and 1 − ε more for the greedy action, split among ties
        self.policy = self.epsilon * self.uniform + (1 - self.epsilon) * pi

    def knowledge(self) -> Knowledge:
        q, target = np.where(self.C > 0, self.Q, np.nan), self.target.copy()
        return Knowledge(self.policy, target, q=q, greedy=target, epsilon=self.epsilon)

    @default_label
    def label(self) -> str:
        return f"off-policy, ε = {self.epsilon:g}"
