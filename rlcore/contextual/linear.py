"""Agents that score an arm by a weighted sum of the context's features: w_aᵀx."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.bandits.agents import epsilon_greedy
from rlcore.bandits.interface import MAX_MEMORY, Agent, Context, Setting
from rlcore.batch import Floats, Ints, add, categorical, random_argmax, softmax
from rlcore.contextual import ridge
from rlcore.labels import default_label, settable


class LinearAgent(Agent):
    def start(self, setting: Setting) -> None:
        self.features = setting.features or setting.clues
        if not self.features:
            raise ValueError(
                f"problem must have a context for {type(self).__name__}, as LinearBandit and a "
                "Log with context columns do; with none, use a plain agent such as UCB"
            )
        size = setting.runs, setting.k, self.features
        _checks.at_most("runs × k × features", size[0] * size[1] * size[2], MAX_MEMORY)
        self.rng, self._run = setting.rng, np.arange(setting.runs)
        self._w = np.zeros(size)  # The run comes first here, which suits matrix products.

    def step_work(self, k: int, clues: int, features: int) -> tuple[str, int]:
        return "k × features", k * (features or clues)

    @property
    def weights(self) -> Floats:
        """What has been learned, with the shape (k, features, runs)."""
        return self._w.transpose(1, 2, 0)

    def memory(self) -> dict[str, Floats]:
        public = {name: a for name, a in super().memory().items() if not name.startswith("_")}
        return {"weights": self.weights, **public}

    def observe(self, context: Context) -> None:
        if context.ndim == 1:  # a clue: one feature for each of its values
            context = (context[:, None] == np.arange(self.features)).astype(float)
        self._x = context
        # Q(x, a) = w_aᵀx
        self.values: Floats = np.einsum("rad,rd->ar", self._w, context, order="C")


class RidgeAgent(LinearAgent):
    """Fits each arm's weights to that arm's rewards by ridge regression."""

    ridge: float

    def __post_init__(self) -> None:
        self.ridge = _checks.number("ridge", self.ridge, above=0)
        _checks.number("ridge", self.ridge, 1e-12)  # Below this, rounding would swamp the fit.

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self._roots = ridge.first_roots(setting.runs, setting.k, self.features, self.ridge)

    def step_work(self, k: int, clues: int, features: int) -> tuple[str, int]:
        d = features or clues
        return "(k + features) × features", (k + d) * d

    def update(self, actions: Ints, rewards: Floats) -> None:
        # A ← A + x xᵀ and w ← w + A⁻¹x (R − wᵀx), for the arm that was pulled
        pulled = self._run, actions
        roots = self._roots[pulled]
        error = rewards - self.values[actions, self._run]
        self._w[pulled] += ridge.learn(roots, self._x) * error[:, None]
        self._roots[pulled] = roots

    def predict(self, contexts: Floats, run: int = 0) -> tuple[Floats, Floats]:
        """One run's w_aᵀx and √(xᵀA_a⁻¹x) at each row of `contexts`, as two (k, rows) arrays."""
        x = np.atleast_2d(_checks.numbers("contexts", contexts)).T
        if len(x) != self.features:
            raise ValueError(f"contexts must have {self.features} columns, not {len(x)}")
        return self._w[run] @ x, np.linalg.norm(self._roots[run] @ x, axis=1)


@dataclass
class LinearEpsilonGreedy(RidgeAgent):
    """Pulls the arm with the highest w_aᵀx, but with probability `epsilon` any arm at random.

    x is the context, and λ is `ridge`. Over the steps on which arm a was pulled, it learns
    A_a = λI + Σ x xᵀ and w_a = A_a⁻¹ Σ R x; so w_a starts from 0.
    """

    epsilon: float = 0.1
    ridge: float = 1.0

    def __post_init__(self) -> None:
        self.epsilon = _checks.number("epsilon", self.epsilon, 0, 1)
        super().__post_init__()

    def choose(self) -> Ints:
        return epsilon_greedy(self.values, self.epsilon, self.rng)

    @settable
    def family(self) -> str:
        return "ε-greedy" if self.epsilon else "greedy"

    @default_label
    def label(self) -> str:
        return f"linear ε = {self.epsilon:g}" if self.epsilon else "linear greedy"


@dataclass
class LinearSoftmax(RidgeAgent):
    """Boltzmann exploration on linear estimates.

    x is the context, and λ is `ridge`. Over the steps on which arm a was pulled, it learns
    A_a = λI + Σ x xᵀ and w_a = A_a⁻¹ Σ R x; so w_a starts from 0.
    """

    temperature: float = 0.2
    ridge: float = 1.0

    def __post_init__(self) -> None:
        self.temperature = _checks.number("temperature", self.temperature, above=0)
        super().__post_init__()

    def choose(self) -> Ints:
        # π(a | x) ∝ exp(w_aᵀx / τ)
        return categorical(softmax(self.values, self.temperature), self.rng)

    @settable
    def family(self) -> str:
        return "softmax"

    @default_label
    def label(self) -> str:
        return f"linear softmax, τ = {self.temperature:g}"


@dataclass
class UncertainAgent(RidgeAgent):
    """Explores by the width √(xᵀA_a⁻¹x) of each estimate, scaled by `c`."""

    c: float = 1.0
    ridge: float = 1.0

    def __post_init__(self) -> None:
        self.c = _checks.number("c", self.c, 0)
        super().__post_init__()

    def step_work(self, k: int, clues: int, features: int) -> tuple[str, int]:
        return "k × features²", k * (features or clues) ** 2

    @abstractmethod
    def score(self, values: Floats, widths: Floats, rng: np.random.Generator) -> Floats: ...

    def choose(self) -> Ints:
        self.scores = self.score(self.values, ridge.widths(self._roots, self._x), self.rng)
        return random_argmax(self.scores, self.rng)


class LinUCB(UncertainAgent):
    """LinUCB(c=1, ridge=1) pulls the arm whose upper confidence bound is the highest.

    x is the context, and λ is `ridge`. Over the steps on which arm a was pulled, it learns
    A_a = λI + Σ x xᵀ and w_a = A_a⁻¹ Σ R x; so w_a starts from 0.
    """

    def score(self, values: Floats, widths: Floats, rng: np.random.Generator) -> Floats:
        # w_aᵀx + c √(xᵀA_a⁻¹x)
        return values + self.c * widths

    @settable
    def family(self) -> str:
        return "UCB"

    @default_label
    def label(self) -> str:
        return f"LinUCB, c = {self.c:g}"


class LinearThompson(UncertainAgent):
    """LinearThompson(c=1, ridge=1) draws each arm's weights from Normal(w_a, c² A_a⁻¹), and pulls
    the arm that then scores highest.

    x is the context, and λ is `ridge`. Over the steps on which arm a was pulled, it learns
    A_a = λI + Σ x xᵀ and w_a = A_a⁻¹ Σ R x; so w_a starts from 0.
    """

    def score(self, values: Floats, widths: Floats, rng: np.random.Generator) -> Floats:
        # Only the score of the drawn weights matters, and it is Normal(w_aᵀx, c² xᵀA_a⁻¹x).
        return values + self.c * widths * rng.standard_normal(values.shape)

    @settable
    def family(self) -> str:
        return "Thompson"

    @default_label
    def label(self) -> str:
        return f"linear Thompson, c = {self.c:g}"


@dataclass
class LinearGradient(LinearAgent):
    """The gradient bandit with preferences H(x, a) = θ_aᵀx: it learns a policy, not values.

    x is the context. θ starts from 0, and is kept in `_w`; `values` holds the preferences.
    """

    alpha: float = 0.1

    def __post_init__(self) -> None:
        self.alpha = _checks.number("alpha", self.alpha, above=0)

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.average_reward, self.t = np.zeros(setting.runs), 0

    def choose(self) -> Ints:
        # π(a | x) ∝ exp(θ_aᵀx)
        self.policy = softmax(self.values)
        return categorical(self.policy, self.rng)

    def update(self, actions: Ints, rewards: Floats) -> None:
        self.t += 1
        self.average_reward += (rewards - self.average_reward) / self.t
        # θ_a ← θ_a + α (R − R̄) (1[a = A] − π(a | x)) x
        direction = -self.policy.astype(float)
        add(direction, actions, 1)
        step = self.alpha * (rewards - self.average_reward) * direction
        self._w += np.einsum("ar,rd->rad", step, self._x)

    @settable
    def family(self) -> str:
        return "gradient"

    @default_label
    def label(self) -> str:
        return f"linear gradient, α = {self.alpha:g}"


class Supervised(RidgeAgent):
    """Not a bandit agent, but a yardstick for them: the same ridge regression, greedy, and told
    every arm's value (for a data set, the right label) after each step."""

    def __init__(self, ridge: float = 1.0) -> None:
        self.ridge = ridge
        self.__post_init__()

    def start(self, setting: Setting) -> None:
        super().start(setting)
        # All arms see all rows, so they share one A.
        self._shared = self._roots[:, 0].copy()
        self._roots = np.broadcast_to(self._shared[:, None], self._roots.shape)

    def choose(self) -> Ints:
        return random_argmax(self.values, self.rng)

    def update(self, actions: Ints, rewards: Floats) -> None:
        """The reward adds nothing to what `instruct` is told."""

    def instruct(self, q_star: Floats) -> None:
        self._w += np.einsum("ar,rd->rad", q_star - self.values, ridge.learn(self._shared, self._x))

    @default_label
    def label(self) -> str:
        return "supervised"
