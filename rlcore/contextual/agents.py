"""The rules of the agents that see a context x.

The linear agents estimate Q(x, a) = w_aᵀx (Li, Chu, Langford & Schapire, 2010). As in the lecture,
A_a is arm a's matrix, so the arm that was pulled is called `arm` here. λ is `ridge`.
"""

from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import Agent, AnyAgent, Setting, check_agent
from rlcore.batch import Floats, Ints, add, categorical, random_argmax, softmax
from rlcore.contextual.per_context import agents_by_context, work_in_contexts
from rlcore.contextual.ridge import LinearAgent, RidgeAgent, check_ridge, rank_one_update


@dataclass
class PerContext(Agent):
    """A separate copy of a plain agent for each discrete context."""

    agent: AnyAgent
    _title = "{agent}, per context"

    def __post_init__(self) -> None:
        check_agent(self.agent)

    def start(self, setting: Setting) -> None:
        # Each context gets a copy of the agent, with an empty memory.
        self.copies = agents_by_context(self.agent, setting)

    def observe(self, x: Ints) -> None:
        # At this step, only the copy that belongs to x takes part.
        self.copies.select(x)

    def choose(self) -> Ints:
        # That copy chooses the arm, by its own rule.
        return self.copies.choose()

    def update(self, A: Ints, R: Floats) -> None:
        # That copy learns from the reward. The others stay as they are.
        self.copies.update(A, R)

    def memory(self) -> dict[str, Floats]:
        return self.copies.memory()

    def work_per_step(self, k: int, clues: int, features: int) -> int:
        return work_in_contexts(self.agent, k)

    def _default_family(self) -> str:
        return self.agent.family


@dataclass
class LinearEpsilonGreedy(RidgeAgent):
    """Pulls the arm with the highest estimate, but with probability `epsilon` an arm at random.
    x is the context of this step, and λ is `ridge`."""

    epsilon: float = 0.1
    ridge: float = 1.0

    def __post_init__(self) -> None:
        self.epsilon = _checks.number("epsilon", self.epsilon, 0, 1)
        self.ridge = check_ridge(self.ridge)

    def start(self, setting: Setting) -> None:
        # A_a ← λI;  b_a ← 0;  w_a ← 0, for each arm a
        self.start_regression(setting, self.ridge)

    def choose(self) -> Ints:
        # Q(x, a) = w_aᵀx
        Q = self.w_dot(self.x)
        # arm ← argmax Q(x, a), with ties broken at random
        arm = random_argmax(Q, self.rng)
        # With probability ε, arm ← any of the k arms instead
        k, runs = Q.shape
        exploring = self.rng.random(runs) < self.epsilon
        return np.where(exploring, self.rng.integers(k, size=runs), arm)

    def update(self, arm: Ints, R: Floats) -> None:
        # A_a ← A_a + x xᵀ;  b_a ← b_a + R x;  w_a ← A_a⁻¹ b_a, for the arm that was pulled
        self.update_regression(arm, self.x, R)

    @property
    def _title(self) -> str:
        return "linear ε = {epsilon}" if self.epsilon else "linear greedy"

    def _default_family(self) -> str:
        return "ε-greedy" if self.epsilon else "greedy"


@dataclass
class LinearSoftmax(RidgeAgent):
    """Boltzmann exploration on linear estimates. x is the context of this step, τ is `temperature`,
    and λ is `ridge`."""

    temperature: float = 0.2
    ridge: float = 1.0
    family, _title = "softmax", "linear softmax, τ = {temperature}"

    def __post_init__(self) -> None:
        self.temperature = _checks.number("temperature", self.temperature, above=0)
        self.ridge = check_ridge(self.ridge)

    def start(self, setting: Setting) -> None:
        # A_a ← λI;  b_a ← 0;  w_a ← 0, for each arm a
        self.start_regression(setting, self.ridge)

    def choose(self) -> Ints:
        # Q(x, a) = w_aᵀx
        Q = self.w_dot(self.x)
        # arm ~ π, where π(a | x) = exp(Q(x, a) / τ) / Σ_b exp(Q(x, b) / τ)
        return categorical(softmax(Q, self.temperature), self.rng)

    def update(self, arm: Ints, R: Floats) -> None:
        # A_a ← A_a + x xᵀ;  b_a ← b_a + R x;  w_a ← A_a⁻¹ b_a, for the arm that was pulled
        self.update_regression(arm, self.x, R)


@dataclass
class LinUCB(RidgeAgent):
    """Pulls the arm whose upper confidence bound is the highest. x is the context of this step, and
    λ is `ridge`."""

    c: float = 1.0
    ridge: float = 1.0
    family, _title = "UCB", "LinUCB, c = {c}"

    def __post_init__(self) -> None:
        self.c = _checks.number("c", self.c, 0)
        self.ridge = check_ridge(self.ridge)

    def start(self, setting: Setting) -> None:
        # A_a ← λI;  b_a ← 0;  w_a ← 0, for each arm a
        self.start_regression(setting, self.ridge)

    def choose(self) -> Ints:
        # Q(x, a) = w_aᵀx;  width(x, a) = √(xᵀ A_a⁻¹ x)
        Q, width = self.w_dot(self.x), self.widths(self.x)
        self.scores = self.scores_for(Q, width, self.rng)
        # arm ← argmax score(a), with ties broken at random
        return random_argmax(self.scores, self.rng)

    def scores_for(self, Q: Floats, width: Floats, rng: np.random.Generator) -> Floats:
        # score(a) = Q(x, a) + c · width(x, a)
        return Q + self.c * width

    def update(self, arm: Ints, R: Floats) -> None:
        # A_a ← A_a + x xᵀ;  b_a ← b_a + R x;  w_a ← A_a⁻¹ b_a, for the arm that was pulled
        self.update_regression(arm, self.x, R)


@dataclass
class LinearThompson(RidgeAgent):
    """Draws each arm's weights from Normal(w_a, c² A_a⁻¹), and pulls the arm that then scores
    highest. x is the context of this step, and λ is `ridge`."""

    c: float = 1.0
    ridge: float = 1.0
    family, _title = "Thompson", "linear Thompson, c = {c}"

    def __post_init__(self) -> None:
        self.c = _checks.number("c", self.c, 0)
        self.ridge = check_ridge(self.ridge)

    def start(self, setting: Setting) -> None:
        # A_a ← λI;  b_a ← 0;  w_a ← 0, for each arm a
        self.start_regression(setting, self.ridge)

    def choose(self) -> Ints:
        # Q(x, a) = w_aᵀx;  width(x, a) = √(xᵀ A_a⁻¹ x)
        Q, width = self.w_dot(self.x), self.widths(self.x)
        self.scores = self.scores_for(Q, width, self.rng)
        # arm ← argmax score(a)
        return random_argmax(self.scores, self.rng)

    def scores_for(self, Q: Floats, width: Floats, rng: np.random.Generator) -> Floats:
        # score(a) ~ Normal(Q(x, a), c² · width(x, a)²). This is the distribution of the drawn
        # weights times x, so the weights themselves need not be drawn.
        return Q + self.c * width * rng.standard_normal(Q.shape)

    def update(self, arm: Ints, R: Floats) -> None:
        # A_a ← A_a + x xᵀ;  b_a ← b_a + R x;  w_a ← A_a⁻¹ b_a, for the arm that was pulled
        self.update_regression(arm, self.x, R)


@dataclass
class LinearGradient(LinearAgent):
    """The gradient bandit with linear preferences. It learns a policy, and no values. x is the
    context of this step."""

    alpha: float = 0.1
    family, _title = "gradient", "linear gradient, α = {alpha}"

    def __post_init__(self) -> None:
        self.alpha = _checks.number("alpha", self.alpha, above=0)

    def start(self, setting: Setting) -> None:
        # w_a ← 0, for each arm a;  R̄ ← 0;  t ← 0
        self.start_weights(setting)
        self.R_bar, self.t = np.zeros(setting.runs), 0

    def choose(self) -> Ints:
        # H(x, a) = w_aᵀx
        H = self.w_dot(self.x)
        # arm ~ π, where π(a | x) = exp(H(x, a)) / Σ_b exp(H(x, b))
        self.pi = softmax(H)
        return categorical(self.pi, self.rng)

    def update(self, arm: Ints, R: Floats) -> None:
        # R̄ ← R̄ + (R − R̄) / t: the average of all rewards so far, this one included
        self.t += 1
        self.R_bar += (R - self.R_bar) / self.t
        # w_a ← w_a + α (R − R̄) (1[a = arm] − π(a | x)) x, for every arm a
        direction = -self.pi.astype(float)
        add(direction, arm, 1)
        self.add_to_weights(self.alpha * (R - self.R_bar) * direction, self.x)


@dataclass
class Supervised(RidgeAgent):
    """A supervised learner, to compare bandit agents with. It is greedy, and after each step it is
    told the value of every arm: for a data set, 1 for the right label and 0 for the others. x is
    the context of this step, and λ is `ridge`."""

    ridge: float = 1.0
    _title = "supervised"

    def __post_init__(self) -> None:
        self.ridge = check_ridge(self.ridge)

    def start(self, setting: Setting) -> None:
        # A ← λI, which all arms share;  b_a ← 0 and w_a ← 0, for each arm a
        self.start_regression(setting, self.ridge, shared=True)

    def choose(self) -> Ints:
        # arm ← argmax w_aᵀx, with ties broken at random
        return random_argmax(self.w_dot(self.x), self.rng)

    def update(self, arm: Ints, R: Floats) -> None:
        """The reward adds nothing to what `instruct` is told."""

    def instruct(self, q_star: Floats) -> None:
        # A ← A + x xᵀ. A is stored as a matrix U, and the update also gives the new A⁻¹x.
        A_inverse_x = rank_one_update(self.U[:, 0], self.x)
        # b_a ← b_a + q*(x, a) x and w_a ← A⁻¹ b_a, for every arm a. That is the same as
        # w_a ← w_a + [q*(x, a) − w_aᵀx] A⁻¹x
        self.add_to_weights(q_star - self.w_dot(self.x), A_inverse_x)
