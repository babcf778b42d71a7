"""The rules of Monte Carlo control: estimate q from returns, and make the policy greedy for it.

S and G are arrays with an entry for each step of a batch of episodes. SA is the pair (S, A) as one
index, so `Q.take(SA)` is Q(S, A). The policy stands still during a batch. With `batch=1`, each rule
is the lecture's, one episode at a time.
"""

from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.montecarlo.batches import Batch, add, argmax_policy, in_turn
from rlcore.montecarlo.interface import BatchLearner, Setting, check_alpha, check_final_epsilon


class ExploringStarts(BatchLearner):
    """Control with exploring starts: each episode begins with a state and an action drawn evenly
    from all pairs, and then follows the greedy policy π.

    The step size is 1 / N, which gives sample averages, unless `alpha` is a number. For speed, an
    update takes a batch of episodes, so S, A and G are arrays with an entry for each step.
    `in_turn` makes a constant α act as if their returns came one at a time.
    """

    family = _title = "exploring starts"
    exploring_starts = True
    predicts = needs_whole_episodes = False

    def __init__(self, policy: ArrayLike | None = None, alpha: float | None = None) -> None:
        self.given_policy, self.alpha = deepcopy(policy), check_alpha(alpha)

    def start(self, setting: Setting) -> None:
        self.gamma, uniform = setting.task.discount, setting.uniform_policy()
        self.allowed = uniform > 0
        # Q(s, a) ← 0;  N(s, a) ← 0
        self.Q, self.N_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()
        # π ← the given policy, or else the uniform one
        given = self.given_policy
        self.policy = self.greedy = uniform if given is None else setting.read_policy(given)

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)

        # For the first visit to each state–action pair in an episode:
        t = episodes.visits_to_pairs("first")
        SA, G = episodes.SA[t], returns[t]
        # N(S, A) ← N(S, A) + 1
        add(self.N_sa, SA, 1.0)
        # Q(S, A) ← Q(S, A) + α [G − Q(S, A)], where α is 1 / N(S, A) or constant
        alpha = 1 / self.N_sa.take(SA) if self.alpha is None else in_turn(self.alpha, SA)
        add(self.Q, SA, alpha * (G - self.Q.take(SA)))

        # For each state in the episode:
        S = episodes.visited_states()
        # π(S) ← argmax_a Q(S, a); tied actions share equally
        self.policy[S] = argmax_policy(self.Q[S], among=self.allowed[S])


class OnPolicy(BatchLearner):
    """On-policy first-visit control: follow the ε-greedy policy π for Q, and learn its values.

    The step size is 1 / N, which gives sample averages, unless `alpha` is a number. With
    `final_epsilon`, ε decays to that value. For speed, an update takes a batch of episodes, so S, A
    and G are arrays with an entry for each step. `in_turn` makes a constant α act as if their
    returns came one at a time.
    """

    family = "on-policy"
    predicts = needs_whole_episodes = False

    def __init__(
        self,
        epsilon: float = 0.1,
        final_epsilon: float | None = None,
        alpha: float | None = None,
        policy: ArrayLike | None = None,
    ) -> None:
        self.epsilon = _checks.number("epsilon", epsilon, 0, 1)
        self.final_epsilon = check_final_epsilon(final_epsilon, self.epsilon)
        self.given_policy, self.alpha = deepcopy(policy), check_alpha(alpha)

    def start(self, setting: Setting) -> None:
        self.gamma, self.uniform = setting.task.discount, setting.uniform_policy()
        self.k, self.K = 0, setting.episodes  # the episodes played, and those of the whole run
        # Q(s, a) ← 0;  N(s, a) ← 0
        self.Q, self.N_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()
        # A* ← the given policy, or else the uniform one
        given = self.given_policy
        self.greedy = self.uniform.copy() if given is None else setting.read_policy(given)
        self.make_soft()

    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)

        # For the first visit to each state–action pair in an episode:
        t = episodes.visits_to_pairs("first")
        SA, G = episodes.SA[t], returns[t]
        # N(S, A) ← N(S, A) + 1
        add(self.N_sa, SA, 1.0)
        # Q(S, A) ← Q(S, A) + α [G − Q(S, A)], where α is 1 / N(S, A) or constant
        alpha = 1 / self.N_sa.take(SA) if self.alpha is None else in_turn(self.alpha, SA)
        add(self.Q, SA, alpha * (G - self.Q.take(SA)))

        # For each state in the episode:
        S = episodes.visited_states()
        # A*(S) ← argmax_a Q(S, a); tied actions share equally
        self.greedy[S] = argmax_policy(self.Q[S], among=self.uniform[S] > 0)
        self.k += episodes.count
        self.make_soft()

    def make_soft(self) -> None:
        epsilon = self.epsilon
        if self.final_epsilon is not None:
            # ε_k = ε (final ε / ε)^(k / K)
            epsilon *= (self.final_epsilon / self.epsilon) ** (self.k / self.K)
        # π(a | s) ← 1 − ε + ε / |A(s)| if a = A*(s), and ε / |A(s)| if not
        self.policy = (1 - epsilon) * self.greedy + epsilon * self.uniform

    @property
    def _title(self) -> str:
        decay = "" if self.final_epsilon is None else " → {final_epsilon}"
        return "on-policy, ε = {epsilon}" + decay


class OffPolicy(BatchLearner):
    """Off-policy control by weighted importance sampling (Sutton & Barto, section 5.7): follow an
    ε-greedy behaviour b, and learn the values of the greedy target π. Every visit counts.

    An action can be greedy only once it has a value. Otherwise an untried action that loops could
    be greedy. An episode would then end only by leaving π, so the loop would never get a value.
    """

    family = "off-policy"
    _title = "off-policy, ε = {epsilon}"
    predicts = False

    def __init__(self, epsilon: float = 0.1) -> None:
        self.epsilon = _checks.number("epsilon", epsilon, above=0, high=1)

    def start(self, setting: Setting) -> None:
        self.gamma, self.uniform = setting.task.discount, setting.uniform_policy()
        # Q(s, a) ← 0;  C(s, a) ← 0, where C is the sum of the weights
        self.Q, self.C_sa = setting.zeros_for_pairs(), setting.zeros_for_pairs()
        # π ← the uniform policy;  b ← the uniform policy
        self.target = self.greedy = self.uniform.copy()
        self.policy = self.uniform

    def update(self, episodes: Batch) -> None:
        Q, C, pi, b = self.Q, self.C_sa, self.target, self.policy
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.gamma)

        # Go back through each episode from t = T − 1, with W = 1:
        t = episodes.last_steps()
        W = np.ones(len(t))
        while len(t):
            S, SA, G = episodes.S[t], episodes.SA[t], returns[t]
            # C(S, A) ← C(S, A) + W
            add(C, SA, W)
            # Q(S, A) ← Q(S, A) + W / C(S, A) [G − Q(S, A)]
            add(Q, SA, W / C.take(SA) * (G - Q.take(SA)))
            # π(S) ← argmax_a Q(S, a), among the actions with C > 0; tied actions share equally
            pi[S] = argmax_policy(Q[S], among=C[S] > 0)
            # W ← W π(A | S) / b(A | S)
            W = W * pi.take(SA) / b.take(SA)
            # Leave an episode at t = 0, or when W = 0, which means that A is not greedy.
            go_on = ~episodes.is_first_step(t) & (W > 0)
            t, W = t[go_on] - 1, W[go_on]

        # b(a | s) ← (1 − ε) π(a | s) + ε / |A(s)|
        self.policy = (1 - self.epsilon) * pi + self.epsilon * self.uniform
