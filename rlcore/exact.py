"""The answer key: values and optimal policies, computed from a task's rules."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlcore import _checks, _progress
from rlcore._chains import TooLongError, Totals, ways_out, ways_to
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints, sums
from rlcore.tasks.task import EndlessError, Task, check_task, checked_policy

__all__ = ["Values", "evaluate", "solve", "start_values"]

ROUNDING = 1e-13  # A gain is real if it exceeds this share of the rewards that went into it.
PLAIN_ROUNDS = 5  # of policy iteration, which are enough for most tasks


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
    return _Bellman(task, discount).evaluate(checked)


@reusable
def solve(task: Task, *, epsilon: float = 0.0, discount: float = 1.0) -> Values:
    """v* and q*, with an optimal policy; for epsilon > 0, the best ε-soft policy and its values.
    At discount 1 it is the best among the policies that end their episodes."""
    check_task(task)
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    bellman = _Bellman(task, discount)
    return bellman.evaluate(_policy_iteration(bellman, epsilon))


def start_values(task: Task, policies: ArrayLike, *, discount: float = 1.0) -> Floats:
    """The value of the start under each of a stack of policies, (..., states, actions).

    At discount 1 it is NaN for a policy that may never end from the start. A loop among states
    that the policy cannot reach does no harm.
    """
    check_task(task)
    stack, bellman = _checked_stack(task, policies), _Bellman(task, discount)
    flat = stack.reshape(-1, *task.allowed.shape)
    values, together = np.empty(len(flat)), max(1, 500_000 // len(task.model.pair))
    with _progress.progress(len(flat), "policy") as report:
        for done in range(0, len(flat), together):
            report(done)
            values[done : done + together] = bellman.start_values(flat[done : done + together])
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


class _Bellman:
    """A task's rules as matrices, and the equations that they give."""

    def __init__(self, task: Task, discount: float) -> None:
        self.task, self.discount = task, _checks.number("discount", discount, 0, 1)
        rules, n, pairs = task.model, task.n_states, task.allowed.size
        # p(s′ | s, a), with a last column for the end, and a last row for the start.
        entries = rules.pair, rules.next % (n + 1)
        p = sparse.csr_array((rules.probability, entries), (pairs + 1, n + 1))
        self.p, self.start = p[:pairs], p[[pairs]].toarray()[0, :n]
        paid = sums(rules.pair, rules.probability * rules.reward)
        self.r, self.opening = paid[:-1].reshape(n, -1), paid[-1]
        self.stakes = sums(rules.pair, rules.probability * abs(rules.reward))[:-1].reshape(n, -1)

    def chain(self, policies: Floats) -> Any:
        """P_π(s, s′), with one more state for the end. A stack of policies gives one chain, with
        a copy of the states for each."""
        n, flat = self.task.n_states, policies.reshape(-1, self.r.size)
        copy, pair = np.nonzero(flat)
        end, entries = len(flat) * n, (copy * n + pair // self.task.n_actions, pair)
        steps = (sparse.csr_array((flat[copy, pair], entries), (end, self.r.size)) @ self.p).tocoo()
        there = np.where(steps.col == n, end, steps.row // n * n + steps.col)
        return sparse.csr_array((steps.data, (steps.row, there)), (end + 1, end + 1))

    def backed_up(self, r: Floats, v: Floats) -> Floats:
        # q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′); the end is worth 0.
        q = r + self.discount * (self.p @ np.append(v, 0)).reshape(r.shape)
        return np.where(self.task.allowed, q, np.nan)

    def appraise(self, policy: Floats) -> tuple[Floats, Floats, Floats]:
        """v_π, q_π, and how much of each q may be rounding."""
        chain = self.chain(policy)
        if self.discount == 1 and (ways_out(chain) < 0).any():
            raise EndlessError(
                "discount must be below 1 for this task: from some state it never ends, or a loop "
                "pays for ever"
            )
        totals = Totals(chain, self.discount)
        v, size = (totals.values((policy * r).sum(axis=1)) for r in (self.r, self.stakes))
        noise = ROUNDING * self.backed_up(self.stakes, abs(size)) + 1e-300
        return v, self.backed_up(self.r, v), noise

    def evaluate(self, policy: Floats) -> Values:
        chain = self.chain(policy)
        # Rounding can hide a singular matrix from a solver, so look for endless loops in the graph.
        trapped = np.flatnonzero(ways_out(chain) < 0)
        if len(trapped) and self.discount == 1:
            raise EndlessError(
                f"policy never ends an episode from the state {self.task.states[trapped[0]]!r}, so "
                "it has no value at discount 1: use a policy that ends, or a discount below 1"
            )
        totals = Totals(chain, self.discount)
        v = totals.values((policy * self.r).sum(axis=1))  # v = r_π + γ P_π v
        q, start_value = self.backed_up(self.r, v), float(self.opening + self.start @ v)

        visits = totals.visits(self.start)
        if self.discount < 1 and not len(trapped):
            with suppress(TooLongError):
                visits = Totals(chain, 1).visits(self.start)
        visits[visits < 1e-14 * visits.max()] = 0  # No sample will ever hold such a state.
        shares = visits / (visits.sum() or 1)
        return Values(self.task, self.discount, policy, v, q, start_value, shares)

    def start_values(self, policies: Floats) -> Floats:
        if not self.task.repeats:
            # With no loops, backing up gives exact values after as many sweeps as the longest
            # episode has steps. That is the quickest way, if they are short.
            weights = np.ascontiguousarray(policies.transpose(1, 2, 0))
            v, onward = np.zeros((self.task.n_states, len(policies))), self.p[:, :-1]
            paid, weights = np.einsum("sak,sa->sk", weights, self.r), self.discount * weights
            for _ in range(50):
                later = np.asarray(onward @ v).reshape(weights.shape)
                v, before = paid + np.einsum("sak,sak->sk", weights, later), v
                if np.array_equal(v, before):
                    return np.asarray(self.opening + self.start @ v)

        chain, r = self.chain(policies), (policies * self.r).sum(axis=2)
        ends: Any = np.ones(len(policies), dtype=bool)
        if self.discount == 1:
            risky = (ways_to(chain, ways_out(chain) < 0)[:-1] >= 0).reshape(r.shape)
            ends = ~risky[:, self.start > 0].any(axis=1)
        reached = ways_to(chain.T, np.outer(ends, self.start)) >= 0
        reached[-1], v = True, np.zeros(r.size)
        if (states := np.flatnonzero(reached[:-1])).size:
            v[states] = Totals(chain[reached][:, reached], self.discount).values(r.ravel()[states])
        return np.where(ends, self.opening + v.reshape(r.shape) @ self.start, np.nan)


def _first_choice(bellman: _Bellman) -> Ints:
    """An action for each state, to make a fair policy that ends wherever any policy can."""
    task, steps = bellman.task, bellman.p.tocoo()
    uniform = task.uniform_policy()
    nearer = ways_out(bellman.chain(uniform))
    out = steps.row[steps.col == nearer[steps.row // task.n_actions]]
    exits = np.asarray(task.allowed.argmax(axis=1))
    exits[out // task.n_actions] = out % task.n_actions
    try:
        # A random walker gets everywhere, so its values point towards rewards that are far off.
        choice = _improved(exits, *bellman.appraise(uniform)[1:])
    except (EndlessError, TooLongError):
        return exits
    return np.where(ways_out(bellman.chain(_soft(task, choice, 0))) < 0, exits, choice)


def _soft(task: Task, choice: Ints, epsilon: float) -> Floats:
    policy = epsilon * task.uniform_policy()
    policy[np.arange(len(choice)), choice] += 1 - epsilon
    return policy


def _improved(choice: Ints, q: Floats, noise: Floats) -> Ints:
    states, best = np.arange(len(choice)), np.nanargmax(q - noise, axis=1)
    return np.where((q - noise)[states, best] > (q + noise)[states, choice], best, choice)


def _policy_iteration(bellman: _Bellman, epsilon: float) -> Floats:
    """It starts from a policy that ends, and changes an action only for a strictly better one; so
    it never takes up a loop that merely ties with the best."""
    task, seen, settled = bellman.task, set[int](), 0
    with _progress.progress(task.n_states, "state") as report:
        choice = _first_choice(bellman)
        while True:
            report(settled)
            seen.add(hash(choice.tobytes()))
            v, q, noise = bellman.appraise(policy := _soft(task, choice, epsilon))
            before, choice = choice, _improved(choice, q, noise)
            if hash(choice.tobytes()) in seen:  # Nothing has changed, or only by rounding.
                return policy
            changed = np.flatnonzero(choice != before)
            settled = max(settled, task.n_states - len(changed))
            if len(seen) >= PLAIN_ROUNDS:
                for _ in _spread(bellman, epsilon, choice, v, q, noise, changed):
                    report(settled)


def _spread(
    bellman: _Bellman,
    epsilon: float,
    choice: Ints,
    v: Floats,
    q: Floats,
    noise: Floats,
    seeds: Ints,
) -> Iterator[None]:
    """A round carries good news only one step, and a corridor would need a round for each of its
    states. This passes each gain on to the states that lead to it, best first, and improves their
    `choice` on the way. It yields now and then."""
    m, into = bellman.task.n_actions, bellman.p.tocsc()
    starts, pairs, weights = into.indptr, into.indices, bellman.discount * into.data
    offered = [np.flatnonzero(row).tolist() for row in bellman.task.allowed]
    worth, margin, done = q.tolist(), noise.tolist(), set[int]()
    queue = sorted(zip((-q[seeds, choice[seeds]]).tolist(), seeds.tolist(), strict=True))
    while queue:
        if (state := heapq.heappop(queue)[1]) in done:
            continue
        done.add(state)
        if len(done) % 100 == 0:
            yield
        row, doubt, action = worth[state], margin[state], choice.item(state)
        for other in offered[state]:
            if row[other] - doubt[other] > row[action] + doubt[action]:
                action = other
        choice[state] = action
        mean = sum(row[a] for a in offered[state]) / len(offered[state])
        gain = (1 - epsilon) * row[action] + epsilon * mean - v.item(state)
        gain -= doubt[action] + ROUNDING * abs(gain)
        if gain > 0:
            span = slice(starts.item(state), starts.item(state + 1))
            for pair, weight in zip(pairs[span].tolist(), weights[span].tolist(), strict=True):
                before, a = divmod(pair, m)
                if before not in done:
                    worth[before][a] += weight * gain
                    margin[before][a] += ROUNDING * weight * gain
                    heapq.heappush(queue, (-worth[before][a], before))
