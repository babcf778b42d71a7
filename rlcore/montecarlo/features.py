"""Functions v̂(s, θ) to approximate values with."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks
from rlcore.batch import Floats, Ints
from rlcore.tasks import Task
from rlcore.tasks.task import check_task

MAX_FEATURES = 50_000_000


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
