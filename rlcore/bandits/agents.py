"""The classic bandit algorithms (Sutton & Barto, 2nd ed., chapter 2).

Tables have a row for each arm and a column for each run, so one line plays every run.
"""

from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import Agent, Setting
from rlcore.batch import (
    Floats,
    Ints,
    add,
    categorical,
    entries,
    has_nan,
    random_argmax,
    softmax,
    store,
)
from rlcore.labels import default_label, settable


def epsilon_greedy(values: Floats, epsilon: float, rng: np.random.Generator) -> Ints:
    """A = argmax Q(a), except that with probability ε it is any of the k arms."""
    k, runs = values.shape
    actions = random_argmax(values, rng)
    if epsilon > 0:
        (explorers,) = np.less(rng.random(runs), epsilon).nonzero()
        actions.put(explorers, k * rng.random(len(explorers)))  # rounds down, to 0 … k − 1
    return actions


class _ActionValues(Agent):
    """Keeps an estimate Q(a) and a count N(a). Subclasses say how to choose from them."""

    alpha: float | None = None  # None: sample averages
    initial: float = 0.0  # Q₁

    def __post_init__(self) -> None:
        if self.alpha is not None:
            self.alpha = _checks.number("alpha", self.alpha, above=0, high=1)
        self.initial = _checks.number("initial", self.initial)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        self.values = np.full((setting.k, setting.runs), self.initial)
        # float32 counts exactly up to 16 million, which is more than the limit on steps.
        self.counts = np.zeros((setting.k, setting.runs), dtype=np.float32)

    def update(self, actions: Ints, rewards: Floats) -> None:
        A = entries(actions)
        # N(A) ← N(A) + 1
        N = self.counts.take(A) + 1
        store(self.counts, A, N)
        # Q(A) ← Q(A) + step · [R − Q(A)], where the step is 1 / N(A) or a constant α
        Q = self.values.take(A)
        Q += (rewards - Q) / N if self.alpha is None else self.alpha * (rewards - Q)
        store(self.values, A, Q)

    def _named(self, name: str) -> str:
        alpha = "" if self.alpha is None else f", α = {self.alpha:g}"
        return name + (f", Q₁ = {self.initial:g}" if self.initial else "") + alpha


@dataclass
class EpsilonGreedy(_ActionValues):
    """Greedy, but with probability `epsilon` it pulls an arm at random.

    It learns by Q(A) ← Q(A) + [R − Q(A)] / N(A), where N counts the arm's pulls; or with `alpha`,
    by Q(A) ← Q(A) + α [R − Q(A)]. Q starts from `initial`.
    """

    epsilon: float = 0.1
    alpha: float | None = None
    initial: float = 0.0

    def __post_init__(self) -> None:
        self.epsilon = _checks.number("epsilon", self.epsilon, 0, 1)
        super().__post_init__()

    def choose(self) -> Ints:
        # A = argmax Q(a), with ties broken at random; but with probability ε, any of the k arms
        return epsilon_greedy(self.values, self.epsilon, self.rng)

    @settable
    def family(self) -> str:
        if self.epsilon:
            return "ε-greedy"
        return "optimistic" if self.initial > 0 else "greedy"

    @default_label
    def label(self) -> str:
        return self._named(f"ε = {self.epsilon:g}" if self.epsilon else "greedy")


@dataclass
class UCB(_ActionValues):
    """Upper confidence bounds: the best estimate, after a bonus of `c` times its uncertainty.

    It learns by Q(A) ← Q(A) + [R − Q(A)] / N(A), where N counts the arm's pulls; or with `alpha`,
    by Q(A) ← Q(A) + α [R − Q(A)]. Q starts from 0, and ties are broken at random.
    """

    c: float = 2.0
    alpha: float | None = None

    def __post_init__(self) -> None:
        self.c = _checks.number("c", self.c, 0)
        super().__post_init__()

    @np.errstate(divide="ignore", invalid="ignore")
    def choose(self) -> Ints:
        # A = argmax Q(a) + c √(ln t / N(a)); an untried arm comes first.
        t = np.add.reduce(self.counts, initial=1)  # 1 + Σ N(a)
        self.bonus = np.sqrt(self.c**2 * np.log(t) / self.counts)
        if has_nan(self.bonus):  # An untried arm's bonus is ∞, or else it is 0 / 0.
            self.bonus[self.counts == 0] = np.inf
        return random_argmax(self.values + self.bonus, self.rng)

    @settable
    def family(self) -> str:
        return "UCB"

    @default_label
    def label(self) -> str:
        return self._named(f"UCB, c = {self.c:g}")


@dataclass
class Softmax(_ActionValues):
    """Boltzmann exploration: better estimates are pulled more often, the more so when cold.

    It learns by Q(A) ← Q(A) + [R − Q(A)] / N(A), where N counts the arm's pulls; or with `alpha`,
    by Q(A) ← Q(A) + α [R − Q(A)]. Q starts from `initial`.
    """

    temperature: float = 0.2
    alpha: float | None = None
    initial: float = 0.0

    def __post_init__(self) -> None:
        self.temperature = _checks.number("temperature", self.temperature, above=0)
        super().__post_init__()

    def choose(self) -> Ints:
        # π(a) ∝ exp(Q(a) / τ)
        self.policy = softmax(self.values, self.temperature)
        return categorical(self.policy, self.rng)

    @settable
    def family(self) -> str:
        return "softmax"

    @default_label
    def label(self) -> str:
        return self._named(f"softmax, τ = {self.temperature:g}")


@dataclass
class GradientBandit(Agent):
    """Learns a preference H(a) for each arm by stochastic gradient ascent, with step `alpha`."""

    alpha: float = 0.1
    baseline: bool = True

    def __post_init__(self) -> None:
        self.alpha = _checks.number("alpha", self.alpha, above=0)
        self.baseline = _checks.flag("baseline", self.baseline)

    def start(self, setting: Setting) -> None:
        self.rng = setting.rng
        self.preferences = np.zeros((setting.k, setting.runs))
        self.average_reward = np.zeros(setting.runs)
        self.t = np.zeros(setting.runs)

    def choose(self) -> Ints:
        # π(a) ∝ exp(H(a))
        self.policy = softmax(self.preferences)
        return categorical(self.policy, self.rng)

    def update(self, actions: Ints, rewards: Floats) -> None:
        if self.baseline:
            # R̄ is the average of all rewards so far, this one included.
            self.t += 1
            self.average_reward += (rewards - self.average_reward) / self.t
        # H(a) ← H(a) + α (R − R̄) (1[a = A] − π(a))
        step = self.alpha * (rewards - self.average_reward)
        add(self.preferences, actions, step)
        self.preferences -= step.astype(self.policy.dtype) * self.policy

    @settable
    def family(self) -> str:
        return "gradient"

    @default_label
    def label(self) -> str:
        return f"gradient, α = {self.alpha:g}" + ("" if self.baseline else ", no baseline")
