"""The answer key: values and optimal policies, computed from a task's rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import splu

from rlcore import _checks
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints, sums
from rlcore.tasks.task import END, EndlessError, Task, check_task, checked_policy

__all__ = ["Values", "evaluate", "solve"]


@dataclass(frozen=True, eq=False, repr=False)
class Values:
    """The exact values of a policy."""

    task: Task
    discount: float
    policy: Floats
    v: Floats
    q: Floats  # NaN for an action that the state does not offer
    start_value: float  # the expected return of a whole episode
    visit_share: Floats  # d(s), the share of steps in s; if episodes never end, of discounted steps

    def msve(self, v: ArrayLike) -> float:
        """Σ d(s) [v_π(s) − v̂(s)]². It needs an estimate for each state that the policy visits."""
        if np.shape(v) != self.v.shape:
            raise ValueError(f"v must have the shape {self.v.shape}, not {np.shape(v)}")
        estimate = _checks.numbers("v", np.where(self.visit_share > 0, v, 0))
        return float(self.visit_share @ (self.v - estimate) ** 2)

    def best_fit(self, features: ArrayLike) -> Floats:
        """The v̂ with the least MSVE that these linear features allow."""
        x, root = _checks.numbers("features", features), np.sqrt(self.visit_share)
        if x.ndim != 2 or len(x) != len(self.v):
            raise ValueError(f"features must have the shape ({len(self.v)}, d), not {x.shape}")
        return np.asarray(x @ np.linalg.lstsq(root[:, None] * x, root * self.v)[0])

    def __repr__(self) -> str:
        return f"exact values of {len(self.v):,} states; the start is worth {self.start_value:.6f}"


@reusable
def evaluate(task: Task, policy: ArrayLike, *, discount: float = 1.0) -> Values:
    """v_π and q_π. At discount 1 the policy must be able to end an episode from every state."""
    checked = checked_policy(task, policy)
    return _evaluate(task, checked, _checks.number("discount", discount, 0, 1))


@reusable
def solve(task: Task, *, epsilon: float = 0.0, discount: float = 1.0) -> Values:
    """v* and q*, with an optimal policy; for epsilon > 0, the best ε-soft policy and its values.
    At discount 1 it is the best among the policies that end their episodes."""
    check_task(task)
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    return _solve(task, epsilon, _checks.number("discount", discount, 0, 1))


def _flow(task: Task, policy: Floats) -> sparse.csr_array:
    """P_π(s, s′), with one more state for the end."""
    rules, n = task.model, task.n_states
    chance = np.append(policy.ravel(), 0)[rules.pair] * rules.probability
    used = np.flatnonzero(chance)
    here, there = rules.pair[used] // task.n_actions, rules.next[used] % (n + 1)  # END becomes n
    return sparse.csr_array((chance[used], (here, there)), (n + 1, n + 1))


def _ways_out(flow: sparse.csr_array) -> Ints:
    """For each state, a next state that is nearer to the end; negative if there is none."""
    return np.asarray(breadth_first_order(flow.T, flow.shape[0] - 1)[1][:-1])


def _evaluate(task: Task, policy: Floats, discount: float) -> Values:
    rules, n, flow = task.model, task.n_states, _flow(task, policy)
    # Rounding can hide a singular matrix from a solver, so look for endless loops in the graph.
    trapped = np.flatnonzero(_ways_out(flow) < 0)
    if len(trapped) and discount == 1:
        raise EndlessError(
            f"policy never ends an episode from the state {task.states[trapped[0]]!r}, so it has "
            "no value at discount 1: use a policy that ends, or a discount below 1"
        )

    def backed_up(v: Floats) -> Floats:
        # q(s, a) = Σ p(s′, r | s, a) [r + γ v(s′)]; the end, at index −1, is worth 0.
        worth = rules.probability * (rules.reward + discount * np.append(v, 0)[rules.next])
        return sums(rules.pair, worth)[:-1].reshape(policy.shape)

    # The Bellman equation v = r_π + γ P_π v is a linear system.
    identity, inner = sparse.eye_array(n, format="csr"), flow[:n, :n]
    order: Any = "NATURAL" if n <= 2000 else "COLAMD"  # Reordering pays only in large tasks.
    system: Any = splu((identity - discount * inner).tocsc(), order)
    v = system.solve((policy * backed_up(np.zeros(n))).sum(axis=1))
    q = np.where(task.allowed, backed_up(v), np.nan)

    opening = slice(np.searchsorted(rules.pair, policy.size), None)
    odds, first = rules.probability[opening], rules.next[opening]
    start_value = odds @ (rules.reward[opening] + np.append(v, 0)[first])
    # The expected visits obey η = start + P_πᵀ η.
    if discount < 1 and not len(trapped):
        system = splu((identity - inner).tocsc(), order)
    visits = system.solve(sums(first[first != END], odds[first != END], n), trans="T")
    visits[visits < 1e-14 * visits.max()] = 0  # rounding, in states that are never reached
    return Values(task, discount, policy, v, q, float(start_value), visits / visits.sum())


def _solve(task: Task, epsilon: float, discount: float) -> Values:
    """Policy iteration. It starts from a policy that heads for the end, and changes an action only
    for a strictly better one; so it never takes up a loop that merely ties with the best."""
    rules, uniform, states = task.model, task.uniform_policy(), np.arange(task.n_states)
    ways_out = np.append(_ways_out(_flow(task, uniform)), -1)
    leads_out = rules.next % (task.n_states + 1) == ways_out[rules.pair // task.n_actions]
    choice = task.allowed.argmax(axis=1)
    choice[rules.pair[leads_out] // task.n_actions] = rules.pair[leads_out] % task.n_actions
    while True:
        policy = epsilon * uniform
        policy[states, choice] += 1 - epsilon
        try:
            values = _evaluate(task, policy, discount)
        except EndlessError:
            raise EndlessError(
                "discount must be below 1 for this task: from some state it never ends, or a loop "
                "pays for ever"
            ) from None
        best = np.nanargmax(values.q, axis=1)
        gain = values.q[states, best] - values.q[states, choice]
        better = gain > 1e-11 * np.nanmax(abs(values.q))
        if not better.any():
            return values
        choice[better] = best[better]
