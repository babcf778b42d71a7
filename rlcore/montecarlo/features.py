"""Functions v̂(s, θ) to approximate values with, and a fast way to descend their gradients."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _progress
from rlcore.batch import Floats, Ints
from rlcore.montecarlo.batches import Batch
from rlcore.montecarlo.interface import Setting
from rlcore.tasks import Task
from rlcore.tasks.task import check_task

MAX_FEATURES = 50_000_000
MAX_STRETCH = 1_000_000  # steps
SAFE_SUM = 0.25  # of α ‖∇v̂‖² over a stretch

Stretch = tuple[Floats, Ints, Floats, Ints | int, Floats]  # θ, S, G, n and ∇v̂


def _size(task: Task, name: str, size: int) -> int:
    check_task(task)
    return _checks.count(name, size, min(task.n_states, MAX_FEATURES // task.n_states))


def aggregation(task: Task, groups: int) -> Floats:
    """Neighbouring states share a weight: x(s) has a 1 for the group of s, and 0 elsewhere."""
    groups = _size(task, "groups", groups)
    group = np.arange(task.n_states) * groups // task.n_states
    return np.asarray(group[:, None] == np.arange(groups), dtype=float)


def fourier(task: Task, terms: int) -> Floats:
    """xᵢ(s) = cos(i π z) for i = 0 … terms − 1, where z runs from 0 to 1 across the states."""
    terms = _size(task, "terms", terms)
    return np.cos(np.pi * np.outer(np.linspace(0, 1, task.n_states), np.arange(terms)))


class Differentiable(ABC):
    """Any function of a state and a vector of weights, with its gradient. States are indices."""

    @abstractmethod
    def first_weights(self, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def values(self, weights: Floats, states: Ints) -> Floats:
        """v̂(s, θ) for each state."""

    @abstractmethod
    def gradients(self, weights: Floats, states: Ints) -> Floats:
        """∇v̂(s, θ), with a row for each state."""


class Linear(Differentiable):
    """v̂(s, θ) = θᵀx(s), so the gradient is x(s)."""

    def __init__(self, features: ArrayLike) -> None:
        self.inputs = _checks.numbers("features", features)

    def first_weights(self, rng: np.random.Generator) -> Floats:
        return np.zeros(self.inputs.shape[1])

    def values(self, weights: Floats, states: Ints) -> Floats:
        return np.asarray(self.inputs.take(states, axis=0) @ weights)

    def gradients(self, weights: Floats, states: Ints) -> Floats:
        return self.inputs.take(states, axis=0)


class NeuralNet(Differentiable):
    """One hidden layer: v̂(s, θ) = c + uᵀ tanh(W x(s) + b).

    `inputs` has a row x(s) for each state, or one number for each; they should be about 1 in size.
    """

    def __init__(self, inputs: ArrayLike, hidden: int = 10) -> None:
        x = _checks.numbers("inputs", inputs)
        if x.ndim not in (1, 2):
            raise ValueError(f"inputs must have the shape (states, d), not {x.shape}")
        self.inputs = np.column_stack([x, np.ones(len(x))])  # The ones carry b.
        self.hidden = _checks.count("hidden", hidden, 1000)
        _checks.at_most("states × inputs × hidden", self.inputs.size * self.hidden, MAX_FEATURES)

    def first_weights(self, rng: np.random.Generator) -> Floats:
        # θ is (c, u, W and b). Random W makes the units differ; u = 0 starts v̂ at 0.
        inner = rng.standard_normal(self.hidden * self.inputs.shape[1])
        return np.concatenate([np.zeros(1 + self.hidden), inner])

    def _units(self, weights: Floats, states: Ints) -> Floats:
        inner = weights[1 + self.hidden :].reshape(-1, self.hidden)
        return np.asarray(np.tanh(self.inputs.take(states, axis=0) @ inner))

    def values(self, weights: Floats, states: Ints) -> Floats:
        return np.asarray(weights[0] + self._units(weights, states) @ weights[1 : 1 + self.hidden])

    def gradients(self, weights: Floats, states: Ints) -> Floats:
        units = self._units(weights, states)
        back = weights[1 : 1 + self.hidden] * (1 - units**2)  # the chain rule; tanh′ = 1 − tanh²
        inner = self.inputs.take(states, axis=0)[:, :, None] * back[:, None, :]
        return np.concatenate([np.ones((len(states), 1)), units, inner.reshape(len(states), -1)], 1)


class Stretches:
    """Divides each run's steps into stretches whose gradient updates can be summed.

    One update for each step is slow in Python. A stretch goes on while α Σ‖∇v̂‖² stays below 0.25.
    Such a sum cannot overshoot, so it is stable wherever single steps are, and the gradients of a
    neural net change little within it.
    """

    def __init__(self, v_hat: Differentiable, alpha: float, setting: Setting) -> None:
        self.v_hat, self.alpha, self.setting = v_hat, alpha, setting
        self.states = np.arange(setting.task.n_states)
        self.windows = [1] * setting.runs  # how many steps each run looks ahead
        self.largest = 0.0  # the size of the largest return or first estimate

    def first_weights(self) -> Floats:
        """A row for each run. It also checks that v̂ suits the task."""
        v_hat, runs, n = self.v_hat, self.setting.runs, len(self.states)
        shape = np.shape(getattr(v_hat, "inputs", np.empty((n, 0))))
        if len(shape) != 2 or shape[0] != n:
            raise ValueError(f"features must have the shape ({n}, d), not {shape}")
        rows = []
        for rng in self.setting.rng.spawn(runs):
            rows.append(_checks.numbers("first_weights", v_hat.first_weights(rng)))
            _checks.at_most("runs × weights", runs * rows[0].size, MAX_FEATURES)
        for method, shape in (v_hat.values, (n,)), (v_hat.gradients, (n, len(rows[0]))):
            name = f"what the model's {method.__name__}() returns"
            found = _checks.numbers(name, method(rows[0], self.states)).shape
            if found != shape:
                raise ValueError(f"{name} for {n} states must have the shape {shape}, not {found}")
        self.largest = max(abs(v_hat.values(theta, self.states)).max() for theta in rows)
        return np.array(rows)

    def values(self, weights: Floats) -> Floats:
        """v̂ in every state of every run."""
        V = np.concatenate([self.v_hat.values(theta, self.states) for theta in weights])
        if not abs(V).max() <= 1e6 * (1 + self.largest):
            raise ValueError(
                f"alpha={self.alpha:g} is too large: the weights diverge. Try a smaller α, or "
                "smaller features"
            )
        return V

    def of(self, batch: Batch, returns: Floats, weights: Floats) -> Iterator[Stretch]:
        self.largest = abs(returns).max(initial=self.largest)
        S, start = batch.episodes.states, 0
        for run, end in enumerate(batch.run_steps.cumsum().tolist()):
            while start < end:
                ahead = slice(start, min(end, start + self.windows[run]))
                taken, stretch = self._safe(weights[run], S[ahead], returns[ahead])
                yield stretch
                start += taken
                # The next stretch will be about as long as this one, unless the window limited it.
                window = 2 * self.windows[run] if start == ahead.stop else taken + taken // 8 + 1
                self.windows[run] = min(window, self.setting.batch or MAX_STRETCH)
                _progress.pulse()

    def _safe(self, theta: Floats, S: Ints, G: Floats) -> tuple[int, Stretch]:
        """How many of these steps can be summed, and their stretch."""
        # In a long stretch the states repeat, so each is evaluated once.
        short = len(S) <= len(self.states)
        gradients = self.v_hat.gradients(theta, S if short else self.states)
        sizes = self.alpha * np.einsum("sd,sd->s", gradients, gradients)
        taken = max(1, int((sizes if short else sizes.take(S)).cumsum().searchsorted(SAFE_SUM)))
        if short:
            return taken, (theta, S[:taken], G[:taken], 1, gradients[:taken])
        n = np.bincount(S[:taken], minlength=len(self.states))
        means = np.bincount(S[:taken], G[:taken], len(self.states)) / np.maximum(n, 1)
        return taken, (theta, self.states, means, n, gradients)
