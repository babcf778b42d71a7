"""Gradient Monte Carlo: prediction with a function v̂(s, θ) in place of a table."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _progress
from rlcore.batch import Floats, Ints
from rlcore.labels import default_label
from rlcore.montecarlo.batches import Batch
from rlcore.montecarlo.features import Differentiable, Linear
from rlcore.montecarlo.interface import BatchLearner, Knowledge, Plan
from rlcore.tasks.task import read_policy

# Steps are summed into one update only while α Σ‖∇v̂‖² stays below this. Such a sum cannot
# overshoot, so it is stable wherever single steps are, and a net's gradients have little time to
# go stale.
GENTLE = 0.25
MAX_STRETCH = 1_000_000
MAX_WEIGHTS = 50_000_000

Stretch = tuple[Floats, Ints, Floats, Any, Floats]


class _Descent(BatchLearner):
    """The checks of gradient descent, and its way of taking many steps at once."""

    model: Differentiable
    alpha: float
    given: ArrayLike

    def start(self, plan: Plan) -> None:
        task = plan.task
        self.policy, self.discount = read_policy(task, self.given), task.discount
        shape = np.shape(getattr(self.model, "inputs", np.empty((task.n_states, 0))))
        if len(shape) != 2 or shape[0] != task.n_states:
            raise ValueError(f"features must have the shape ({task.n_states}, d), not {shape}")
        self.everywhere, self.longest = np.arange(task.n_states), plan.batch or MAX_STRETCH
        self.weights, self.windows = [], [1] * plan.runs
        for rng in plan.rng.spawn(plan.runs):
            self.weights.append(_checks.numbers("first_weights", self.model.first_weights(rng)))
            _checks.at_most("runs × weights", plan.runs * self.weights[0].size, MAX_WEIGHTS)
        n, d = task.n_states, len(self.weights[0])
        for method, shape in (self.model.values, (n,)), (self.model.gradients, (n, d)):
            name = f"what the model's {method.__name__}() returns"
            found = _checks.numbers(name, method(self.weights[0], self.everywhere)).shape
            if found != shape:
                raise ValueError(f"{name} for {n} states must have the shape {shape}, not {found}")
        self.scale = float(abs(self._v()).max())  # of the returns and the first estimates

    def _v(self) -> Floats:
        return np.array([self.model.values(theta, self.everywhere) for theta in self.weights])

    def knowledge(self) -> Knowledge:
        return Knowledge(self.policy, v=self._v())

    def stretches(self, episodes: Batch, returns: Floats) -> Iterator[Stretch]:
        """Each run's steps in order, as many at a time as is gentle. With the run's weights come
        the states, the mean of each one's returns, their number, and its gradient."""
        self.scale = abs(returns).max(initial=self.scale)
        ends = episodes.run_steps.cumsum()
        for run in episodes.run_steps.nonzero()[0]:
            at, theta = ends[run] - episodes.run_steps[run], self.weights[run]
            while at < ends[run]:
                ahead = slice(at, min(ends[run], at + self.windows[run]))
                taken, stretch = self._gentle(theta, episodes.states[ahead], returns[ahead])
                yield stretch
                at += taken
                window = 2 * self.windows[run] if at == ahead.stop else taken + taken // 8 + 1
                self.windows[run] = min(self.longest, window)
                _progress.pulse()
            if not abs(self.model.values(theta, self.everywhere)).max() <= 1e6 * (1 + self.scale):
                raise ValueError(
                    f"alpha={self.alpha:g} is too large: the weights diverge. Try a smaller α, or "
                    "smaller features"
                )

    def _gentle(self, theta: Floats, states: Ints, returns: Floats) -> tuple[int, Stretch]:
        # In a long stretch states repeat, so each is evaluated once.
        short = len(states) <= len(self.everywhere)
        gradients = self.model.gradients(theta, states if short else self.everywhere)
        sizes = self.alpha * np.einsum("sd,sd->s", gradients, gradients)
        n = max(1, int((sizes if short else sizes.take(states)).cumsum().searchsorted(GENTLE)))
        if short:
            return n, (theta, states[:n], returns[:n], 1, gradients[:n])
        visits = np.bincount(states[:n], minlength=len(sizes))
        means = np.bincount(states[:n], returns[:n], len(sizes)) / np.maximum(visits, 1)
        return n, (theta, self.everywhere, means, visits, gradients)


class Gradient(_Descent):
    """Gradient Monte Carlo: follow `policy`, and fit v̂(s, θ) to its values.

    `features` is an array with a row x(s) for each state, for v̂ = θᵀx(s) from θ = 0; or a
    `Differentiable`, which brings its own v̂, ∇v̂ and first θ. Every step of an episode makes an
    update, in order. For speed, the updates of a stretch of steps are summed, while
    α Σ‖∇v̂‖² < 0.25; with `learn(…, batch=1)`, a stretch is one step.
    """

    family = "gradient Monte Carlo"

    def __init__(
        self, policy: ArrayLike, features: ArrayLike | Differentiable, alpha: float
    ) -> None:
        self.given, self.alpha = copy.deepcopy(policy), _checks.number("alpha", alpha, above=0)
        self.model = features if isinstance(features, Differentiable) else Linear(features)

    @np.errstate(over="ignore", invalid="ignore")  # Divergence is reported in words.
    def update(self, episodes: Batch) -> None:
        # G_t = R_{t+1} + γ G_{t+1}, from G_T = 0
        returns = episodes.returns(self.discount)
        # In a stretch, the state S comes n times, with the mean return G; gradient = ∇v̂(S, θ).
        for theta, S, G, n, gradient in self.stretches(episodes, returns):
            # θ ← θ + α [G − v̂(S, θ)] ∇v̂(S, θ), for each of its steps
            theta += self.alpha * ((n * (G - self.model.values(theta, S))) @ gradient)

    @default_label
    def label(self) -> str:
        return f"gradient Monte Carlo, α = {self.alpha:g}"
