"""The answer key: values and optimal policies, from a task's rules and the Bellman equations."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # SciPy imports scipy.sparse when it is first used.
from numpy.typing import ArrayLike, NDArray

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints, sums
from rlcore.tasks.task import EndlessError, Task, check_task, checked_policy

__all__ = ["Values", "evaluate", "solve", "start_values"]

ROUNDING = 1e-13  # A gain is real if it exceeds this share of the rewards that went into it.
MAX_MOVES = 1e12  # in an average episode; beyond this, rounding errors spoil the values


@dataclass(frozen=True, eq=False, repr=False)
class Values:
    """The exact values of a policy, on this task and at this discount."""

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
    rules = _Rules(task)
    # P_π(s, s′) = Σ π(a | s) p(s′ | s, a)
    P = rules.chain(policy)
    endless = np.flatnonzero(_never_ends(P))
    if len(endless) and discount == 1:
        raise EndlessError(
            f"policy never ends an episode from the state {task.states[endless[0]]!r}, so it has "
            "no value at discount 1: use a policy that ends, or a discount below 1"
        )
    # v(s) = Σ π(a | s) [r(s, a) + γ Σ p(s′ | s, a) v(s′)], which is v = r_π + γ P_π v
    system = _LinearSystem(P, discount)
    v = system.values((policy * rules.r).sum(axis=1))
    # q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′)
    q = rules.r + discount * rules.expected_next(v)

    # The expected visits obey η = start + P_πᵀ η. If they are endless, they are discounted.
    if discount < 1 and not len(endless):
        with suppress(EndlessError):
            system = _LinearSystem(P, 1)
    visits = system.visits(rules.start)
    visits[visits < 1e-14 * visits.max()] = 0  # No sample will ever hold such a state.
    start_value = float(rules.start_reward + rules.start @ v)
    return Values(task, discount, policy, v, q, start_value, visits / (visits.sum() or 1))


@reusable
def solve(task: Task, *, epsilon: float = 0.0, discount: float = 1.0) -> Values:
    """v* and q*, with an optimal policy; for epsilon > 0, the best ε-soft policy and its values.
    At discount 1 it is the best among the policies that end their episodes."""
    check_task(task)
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    discount = _checks.number("discount", discount, 0, 1)
    rules, tried = _Rules(task), set[int]()
    # Policy iteration. The first policy ends, and an action is replaced only by a strictly better
    # one. So a loop that merely ties with the best action is never chosen.
    choice = _first_choice(rules)
    while hash(choice.tobytes()) not in tried:
        tried.add(hash(choice.tobytes()))
        policy = _epsilon_greedy(task, choice, epsilon)
        P = rules.chain(policy)
        if discount == 1 and _never_ends(P).any():
            raise EndlessError(
                "discount must be below 1 for this task: from some state it never ends, or a loop "
                "pays for ever"
            )
        # v = r_π + γ P_π v
        system = _LinearSystem(P, discount)
        v = system.values((policy * rules.r).sum(axis=1))
        size = system.values((policy * rules.r_size).sum(axis=1))
        rounding = ROUNDING * (rules.r_size + discount * rules.expected_next(abs(size)))
        choice = _improve(rules, choice, v, rounding, epsilon, discount)
    return evaluate(task, policy, discount=discount)


def start_values(task: Task, policies: ArrayLike, *, discount: float = 1.0) -> Floats:
    """The value of the start under each of a stack of policies, (..., states, actions).

    It is NaN for a policy that `evaluate` would refuse as endless, except that a loop among states
    that the policy cannot reach does no harm.
    """
    check_task(task)
    stack, discount = _checked_stack(task, policies), _checks.number("discount", discount, 0, 1)
    rules, flat = _Rules(task), stack.reshape(-1, *task.allowed.shape)
    values, together = np.empty(len(flat)), max(1, 500_000 // len(task.model.pair))
    method = _by_solving if task.repeats else _by_sweeping
    with _progress.progress(len(flat), "policy") as report:
        for done in range(0, len(flat), together):
            report(done)
            values[done : done + together] = method(rules, flat[done : done + together], discount)
    return values.reshape(stack.shape[:-2])


class _Rules:
    """A task's rules as matrices. The end of an episode is one more state, the last."""

    def __init__(self, task: Task) -> None:
        self.task, model, n, pairs = task, task.model, task.n_states, task.allowed.size
        entries = model.probability, (model.pair, model.next % (n + 1))
        p = scipy.sparse.csr_array(entries, (pairs + 1, n + 1))
        self.p = p[:pairs]  # p(s′ | s, a), with a row for each pair (s, a)
        self.start = p[[pairs]].toarray()[0, :n]  # the chance that an episode starts in s
        r = sums(model.pair, model.probability * model.reward)
        self.r, self.start_reward = r[:-1].reshape(n, -1), r[-1]  # r(s, a), and before any action
        # The size of the rewards in r(s, a), before gains and losses cancel
        self.r_size = sums(model.pair, model.probability * abs(model.reward))[:-1].reshape(n, -1)

    def expected_next(self, v: Floats) -> Floats:
        """Σ p(s′ | s, a) v(s′), where the end is worth 0; NaN for an action that s lacks."""
        return np.where(self.task.allowed, (self.p @ np.append(v, 0)).reshape(self.r.shape), np.nan)

    def chain(self, policies: Floats) -> Any:
        """P_π. A stack of policies gives one matrix, with a copy of the states for each."""
        n, flat = self.task.n_states, policies.reshape(-1, self.r.size)
        copy, pair = np.nonzero(flat)
        end, rows = len(flat) * n, copy * n + pair // self.task.n_actions
        pi = scipy.sparse.csr_array((flat[copy, pair], (rows, pair)), (end, self.r.size))
        steps = (pi @ self.p).tocoo()
        columns = np.where(steps.col == n, end, steps.row // n * n + steps.col)
        places = steps.row.astype(np.int32), columns.astype(np.int32)  # as SciPy's dijkstra needs
        return scipy.sparse.csr_array((steps.data, places), (end + 1, end + 1))


class _LinearSystem:
    """Solves v = r + γ P v by SciPy's sparse LU factorisation, or refuses if it is inaccurate."""

    def __init__(self, P: Any, discount: float) -> None:
        # In floating point, 1 − P(s, s) is 0 for a state that is left once in 10¹⁷ steps. So the
        # diagonal of I − γP is found by adding up the ways to leave, not by subtracting from 1.
        n, steps = P.shape[0] - 1, P.tocoo()
        ends, diagonal = steps.col == n, np.arange(n)
        moves = ~ends & (steps.row != steps.col)
        self.here, self.there = steps.row[moves], steps.col[moves]
        self.chance = discount * steps.data[moves]
        self.stop = 1 - discount + discount * sums(steps.row[ends], steps.data[ends], n)
        leave = self.stop + sums(self.here, self.chance, n)
        places = np.append(self.here, diagonal), np.append(self.there, diagonal)
        matrix = scipy.sparse.csc_array((np.append(-self.chance, leave), places), (n, n))
        order: Any = "NATURAL" if n <= 2000 else "COLAMD"  # Reordering pays only in large tasks.
        try:
            # With the pivots on the diagonal, a huge reward adds no rounding error to the values of
            # states that cannot reach it.
            self.lu: Any = scipy.sparse.linalg.splu(matrix, order, diag_pivot_thresh=0)
            lengths = self.lu.solve(leave)  # Each move of an episode adds about one rounding error.
        except RuntimeError:  # After rounding, the matrix is singular.
            lengths = np.array(np.inf)
        if not ((lengths > 0.5) & (lengths < MAX_MOVES) & (leave > 1e-280)).all():
            raise EndlessError(
                "discount must be further below 1: a policy's episodes last over 10¹² steps on "
                "average, which is too long for its values to be computed accurately"
            )
        self.refinements = 3 if lengths.max() > 100 else 0

    def values(self, r: Floats) -> Floats:
        v: Floats = self.lu.solve(r)
        for _ in range(self.refinements):  # Solve again for the residual, r + γ P v − v.
            change = sums(self.here, self.chance * (v[self.there] - v[self.here]), len(v))
            v += self.lu.solve(r + change - self.stop * v)
        return v

    def visits(self, start: Floats) -> Floats:
        """η = start + γ Pᵀ η."""
        return np.asarray(self.lu.solve(start, "T"))


# A solver may not notice an endless loop, because of rounding. A search of the graph always does.
def _towards_end(P: Any) -> Ints:
    """For each state, a next state that is nearer to the end; negative if there is none."""
    return np.asarray(scipy.sparse.csgraph.breadth_first_order(P.T, P.shape[0] - 1)[1][:-1])


def _never_ends(P: Any) -> NDArray[np.bool_]:
    return _towards_end(P) < 0


def _reached(P: Any, sources: ArrayLike) -> NDArray[np.bool_]:
    """Whether each state can be reached from any of the sources."""
    steps = scipy.sparse.csgraph.dijkstra(P, indices=np.flatnonzero(sources), min_only=True)
    return np.asarray(np.isfinite(steps[:-1]))


def _epsilon_greedy(task: Task, choice: Ints, epsilon: float) -> Floats:
    policy = epsilon * task.uniform_policy()
    policy[np.arange(len(choice)), choice] += 1 - epsilon
    return policy


def _first_choice(rules: _Rules) -> Ints:
    """An action for each state, which make a policy that ends wherever any policy can."""
    task, steps = rules.task, rules.p.tocoo()
    P = rules.chain(task.uniform_policy())
    nearer = steps.row[steps.col == _towards_end(P)[steps.row // task.n_actions]]
    to_end = np.asarray(task.allowed.argmax(axis=1))
    to_end[nearer // task.n_actions] = nearer % task.n_actions
    try:
        # The uniform policy gets everywhere, so its values point towards distant rewards.
        v = _LinearSystem(P, 1).values((task.uniform_policy() * rules.r).sum(axis=1))
    except EndlessError:
        return to_end
    greedy = np.nanargmax(rules.r + rules.expected_next(v), axis=1)
    return np.where(_never_ends(rules.chain(_epsilon_greedy(task, greedy, 0))), to_end, greedy)


def _improve(
    rules: _Rules, choice: Ints, v: Floats, rounding: Floats, epsilon: float, discount: float
) -> Ints:
    """Greedy actions. One improvement passes a gain back by only one step, so a long corridor would
    need a linear system for each state. Sweeps of value iteration pass it on more cheaply."""
    states, uniform = np.arange(len(v)), rules.task.uniform_policy()
    for _ in states:
        _progress.pulse()
        # q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′)
        q = rules.r + discount * rules.expected_next(v)
        margin = rounding + ROUNDING * abs(q) + 1e-300
        low, high = q - margin, q + margin
        # π(s) ← argmax q(s, a), where that is better by more than rounding
        best = np.nanargmax(low, axis=1)
        better = low[states, best] > high[states, choice]
        if not better.any():
            break
        choice = np.where(better, best, choice)
        # v(s) ← Σ π(a | s) q(s, a), where that is a gain
        average = np.nansum(uniform * low, axis=1)
        v = np.maximum(v, (1 - epsilon) * low[states, choice] + epsilon * average)
    return choice


def _checked_stack(task: Task, policies: Any) -> Floats:
    if hasattr(policies, "columns"):  # A DataFrame is read by its labels.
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
    if wrong.any():  # The check of one policy words the error.
        index = tuple(np.argwhere(wrong)[0, :-2].tolist())
        checked_policy(task, stack[index], f"policies{list(index) or ''}")
    return np.asarray(stack / totals)


def _by_solving(rules: _Rules, policies: Floats, discount: float) -> Floats:
    """One linear system for all the policies, among the states that each of them reaches."""
    P, r = rules.chain(policies), (policies * rules.r).sum(axis=2)
    endless: Any = np.zeros(len(policies), dtype=bool)
    if discount == 1:
        may_loop = _reached(P.T, _never_ends(P)).reshape(r.shape)
        endless = may_loop[:, rules.start > 0].any(axis=1)
    states, v = np.flatnonzero(_reached(P, np.outer(~endless, rules.start))), np.zeros(r.size)
    kept = np.append(states, r.size)  # with the end
    try:
        if len(states):
            v[states] = _LinearSystem(P[kept][:, kept], discount).values(r.ravel()[states])
    except EndlessError:  # Find the policies whose episodes are too long, by halving the stack.
        if len(policies) == 1:
            return np.array([np.nan])
        halves = np.array_split(policies, 2)
        return np.concatenate([_by_solving(rules, half, discount) for half in halves])
    return np.where(endless, np.nan, rules.start_reward + v.reshape(r.shape) @ rules.start)


def _by_sweeping(rules: _Rules, policies: Floats, discount: float) -> Floats:
    """With no loops, v ← r_π + γ P_π v is exact after as many sweeps as the longest episode has
    steps. That is the quickest way if episodes are short, as in blackjack."""
    pi = np.ascontiguousarray(policies.transpose(1, 2, 0))  # (states, actions, policies)
    r, p = np.einsum("sak,sa->sk", pi, rules.r), discount * rules.p[:, :-1]
    v = np.zeros(r.shape)
    for _ in range(50):
        v, before = r + np.einsum("sak,sak->sk", pi, np.reshape(p @ v, pi.shape)), v
        if np.array_equal(v, before):
            return np.asarray(rules.start_reward + rules.start @ v)
    return _by_solving(rules, policies, discount)
