"""Gradient Monte Carlo: θ ← θ + α [G − v̂(S, θ)] ∇v̂(S, θ)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _jobs
from rlcore.batch import Floats, Ints
from rlcore.montecarlo.features import Differentiable, Linear
from rlcore.montecarlo.stream import Stream
from rlcore.tasks import Task
from rlcore.tasks.task import MAX_STEPS, checked_policy

# Steps are summed into one update only while α Σ‖∇v̂‖² stays below this. Such a sum cannot
# overshoot, so it is stable wherever single steps are.
GENTLE = 0.5
UPDATES, STEPS = 60, 10_000  # A slice of work ends once it has passed either.


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    v: Floats
    weights: Floats
    history: list[tuple[int, Floats]]  # (episodes, v) as it learned, ending with the present
    planned: int  # the episodes asked for; in a lab, they may not all be played yet

    def __repr__(self) -> str:
        return f"{len(self.weights):,} weights, fitted to {self.history[-1][0]:,} episodes"


class _Descending(Stream):
    def __init__(
        self,
        task: Task,
        policy: Floats,
        model: Differentiable,
        *,
        alpha: float,
        episodes: int,
        discount: float,
        batch: int | None,
        seed: int | None,
        max_steps: int,
    ) -> None:
        super().__init__(task, episodes, seed, max_steps)
        self.policy, self.model = policy, model
        self.alpha = _checks.number("alpha", alpha, above=0)
        self.discount = _checks.number("discount", discount, 0, 1)
        self.most = 10**6 if batch is None else _checks.count("batch", batch, 10**6)
        self.everywhere = np.arange(task.n_states)
        self.weights = _checks.numbers("first_weights", model.first_weights(self.rng.spawn(1)[0]))
        self._check_model()
        self.history = [(0, model.values(self.weights, self.everywhere))]
        self.scale = float(abs(self.history[0][1]).max())  # of the returns and the first estimates
        self.states, self.ends = self.everywhere[:0], self.everywhere[:0]
        self.returns: Floats = np.empty(0)
        self.at, self.window = 0, 1

    def _check_model(self) -> None:
        n, d = self.task.n_states, len(self.weights)
        for method, shape in (self.model.values, (n,)), (self.model.gradients, (n, d)):
            name = f"what the model's {method.__name__}() returns"
            found = _checks.numbers(name, method(self.weights, self.everywhere)).shape
            if found != shape:
                raise ValueError(f"{name} for {n} states must have the shape {shape}, not {found}")

    def advance(self) -> None:
        if self.at == len(self.states):
            batch = self.next_batch(self.policy)
            self.states, self.returns = batch.states, batch.returns(self.discount)
            self.at, self.ends = 0, batch.ends
            self.scale = abs(self.returns).max(initial=self.scale)
        with np.errstate(over="ignore", invalid="ignore"):
            stop = min(len(self.states), self.at + STEPS)
            for _ in range(UPDATES):
                if self.at < stop:
                    self._update()
            v = self.model.values(self.weights, self.everywhere)
        if not abs(v).max() <= 1e6 * (1 + self.scale):
            raise ValueError(
                f"alpha={self.alpha:g} is too large: the weights diverge. Try a smaller α, or "
                "smaller features"
            )
        self.done = self.played - int(np.count_nonzero(self.ends > self.at))
        if self.history[-1][0] + self.total / 60 <= self.done < self.total:
            self.history.append((self.done, v))

    def _update(self) -> None:
        states = self.states[self.at : self.at + self.window]
        # In a long stretch states repeat, so each is evaluated once.
        short = len(states) <= len(self.everywhere)
        rows: Ints = states if short else self.everywhere
        gradients = self.model.gradients(self.weights, rows)
        sizes = self.alpha * np.einsum("sd,sd->s", gradients, gradients)
        n = max(1, int(np.searchsorted(np.cumsum(sizes if short else sizes.take(states)), GENTLE)))

        values, returns = self.model.values(self.weights, rows), self.returns[self.at : self.at + n]
        # θ ← θ + α Σ [G − v̂(S, θ)] ∇v̂(S, θ)
        if short:
            self.weights += self.alpha * ((returns - values[:n]) @ gradients[:n])
        else:
            errors = np.bincount(states[:n], returns - values.take(states[:n]), len(rows))
            self.weights += self.alpha * (errors @ gradients)
        self.at += n
        self.window = min(self.most, 2 * self.window if n == len(states) else n + n // 8 + 1)

    def result(self) -> Fit:
        v = self.model.values(self.weights, self.everywhere)
        past = [entry for entry in self.history if entry[0] < self.done]
        return Fit(v, self.weights.copy(), [*past, (self.done, v)], self.total)


def gradient(
    task: Task,
    policy: ArrayLike,
    features: ArrayLike | Differentiable,
    *,
    alpha: float,
    episodes: int,
    discount: float = 1.0,
    batch: int | None = None,
    seed: int | None = 0,
    max_steps: int = MAX_STEPS,
) -> Fit:
    """Fit v̂ ≈ v_π. `features` is an array (states, d) for a linear fit, or a `Differentiable`.

    `batch` is the most steps that one update may sum. 1 is the textbook's algorithm; the default
    sums as many as is safe, and learns as well in far less time.
    """
    checked = checked_policy(task, policy)
    model = features if isinstance(features, Differentiable) else Linear(features)
    shape = np.shape(getattr(model, "inputs", np.empty((task.n_states, 0))))
    if len(shape) != 2 or shape[0] != task.n_states:
        raise ValueError(f"features must have the shape ({task.n_states}, d), not {shape}")
    return _jobs.run(
        _Descending,
        task,
        checked,
        model,
        alpha=alpha,
        episodes=episodes,
        discount=discount,
        batch=batch,
        seed=seed,
        max_steps=max_steps,
    )
