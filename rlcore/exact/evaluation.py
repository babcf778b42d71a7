"""A policy's exact values, from the Bellman equation."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Floats
from rlcore.exact.markov_chains import Rules, TooLongError, Totals, ways_out, ways_to
from rlcore.tasks.task import EndlessError, Task, check_task, checked_policy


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

    def msve(self, v: ArrayLike) -> Any:
        """Σ d(s) [v_π(s) − v̂(s)]². It needs an estimate for each state that the policy visits.
        A stack of estimates, such as `runs.v`, gives an array with the error of each."""
        if np.shape(v)[-1:] != self.v.shape:
            raise ValueError(f"v must have the shape (..., {len(self.v)}), not {np.shape(v)}")
        estimate = _checks.numbers("v", np.where(self.visit_share > 0, v, 0))
        errors = (self.v - estimate) ** 2 @ self.visit_share
        return errors if errors.ndim else float(errors)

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
    policy, discount = checked_policy(task, policy), _checks.number("discount", discount, 0, 1)
    rules = Rules(task)
    chain = rules.chain(policy)  # P_π(s, s′) = Σ π(a | s) p(s′ | s, a)
    # Rounding can hide a singular matrix from a solver, so look for endless loops in the graph.
    trapped = np.flatnonzero(ways_out(chain) < 0)
    if len(trapped) and discount == 1:
        raise EndlessError(
            f"policy never ends an episode from the state {task.states[trapped[0]]!r}, so it has "
            "no value at discount 1: use a policy that ends, or a discount below 1"
        )

    # The Bellman equation, v(s) = Σ π(a | s) [r(s, a) + γ Σ p(s′ | s, a) v(s′)], is the linear
    # system v = r_π + γ P_π v.
    totals = Totals(chain, discount)
    v = totals.values((policy * rules.r).sum(axis=1))
    # q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′)
    q = rules.r + discount * rules.expected_next(v)
    start_value = float(rules.opening + rules.start @ v)

    # The expected visits obey η = start + P_πᵀ η. If they are endless, they are discounted.
    visits = totals.visits(rules.start)
    if discount < 1 and not len(trapped):
        with suppress(TooLongError):
            visits = Totals(chain, 1).visits(rules.start)
    visits[visits < 1e-14 * visits.max()] = 0  # No sample will ever hold such a state.
    return Values(task, discount, policy, v, q, start_value, visits / (visits.sum() or 1))


def start_values(task: Task, policies: ArrayLike, *, discount: float = 1.0) -> Floats:
    """The value of the start under each of a stack of policies, (..., states, actions).

    At discount 1 it is NaN for a policy that may never end from the start. A loop among states
    that the policy cannot reach does no harm.
    """
    check_task(task)
    stack, discount = _checked_stack(task, policies), _checks.number("discount", discount, 0, 1)
    rules, flat = Rules(task), stack.reshape(-1, *task.allowed.shape)
    values, together = np.empty(len(flat)), max(1, 500_000 // len(task.model.pair))
    method = _by_solving if task.repeats else _by_backing_up
    with _progress.progress(len(flat), "policy") as report:
        for done in range(0, len(flat), together):
            report(done)
            values[done : done + together] = method(rules, flat[done : done + together], discount)
    return values.reshape(stack.shape[:-2])


def _checked_stack(task: Task, policies: Any) -> Floats:
    if hasattr(policies, "columns"):  # A table's labels count.
        return checked_policy(task, policies, "policies")
    if isinstance(policies, list | tuple) and any(hasattr(one, "columns") for one in policies):
        return np.array([checked_policy(task, one, "policies") for one in policies])
    stack = _checks.numbers("policies", policies)
    if stack.shape[-2:] != task.allowed.shape:
        raise ValueError(
            f"policies must have the shape (..., {task.n_states}, {task.n_actions}), for "
            f"(..., states, actions), not {stack.shape}"
        )
    totals = (stack @ np.ones(task.n_actions))[..., None]
    wrong = (abs(totals - 1) > 1e-6) | (stack < 0) | ((stack > 0) & ~task.allowed)
    if wrong.any():
        index = tuple(np.argwhere(wrong)[0, :-2].tolist())
        checked_policy(task, stack[index], f"policies{list(index) or ''}")
    return np.asarray(stack / totals)


def _by_solving(rules: Rules, policies: Floats, discount: float) -> Floats:
    """One linear system for all, among the states that each policy reaches."""
    chain, r = rules.chain(policies), (policies * rules.r).sum(axis=2)
    ends: Any = np.ones(len(policies), dtype=bool)
    if discount == 1:
        risky = (ways_to(chain, ways_out(chain) < 0)[:-1] >= 0).reshape(r.shape)
        ends = ~risky[:, rules.start > 0].any(axis=1)
    reached = ways_to(chain.T, np.outer(ends, rules.start)) >= 0
    reached[-1], v = True, np.zeros(r.size)
    if (states := np.flatnonzero(reached[:-1])).size:
        v[states] = Totals(chain[reached][:, reached], discount).values(r.ravel()[states])
    return np.where(ends, rules.opening + v.reshape(r.shape) @ rules.start, np.nan)


def _by_backing_up(rules: Rules, policies: Floats, discount: float) -> Floats:
    """With no loops, v ← r_π + γ P_π v is exact after as many sweeps as the longest episode has
    steps. That is the quickest way, if they are short."""
    weights = np.ascontiguousarray(policies.transpose(1, 2, 0))
    v, onward = np.zeros((len(rules.r), len(policies))), discount * rules.p[:, :-1]
    paid = np.einsum("sak,sa->sk", weights, rules.r)
    for _ in range(50):
        later = np.asarray(onward @ v).reshape(weights.shape)
        v, before = paid + np.einsum("sak,sak->sk", weights, later), v
        if np.array_equal(v, before):
            return np.asarray(rules.opening + rules.start @ v)
    return _by_solving(rules, policies, discount)
