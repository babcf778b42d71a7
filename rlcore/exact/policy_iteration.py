"""The best policy, by policy iteration."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlcore import _checks, _progress
from rlcore._reuse import reusable
from rlcore.batch import Floats, Ints
from rlcore.exact.evaluation import Values, evaluate
from rlcore.exact.markov_chains import Rules, TooLongError, Totals, ways_out
from rlcore.tasks.task import EndlessError, Task, check_task

ROUNDING = 1e-13  # A gain is real if it exceeds this share of the rewards that went into it.
PLAIN_ROUNDS = 5  # which are enough for most tasks


@reusable
def solve(task: Task, *, epsilon: float = 0.0, discount: float = 1.0) -> Values:
    """v* and q*, with an optimal policy; for epsilon > 0, the best ε-soft policy and its values.
    At discount 1 it is the best among the policies that end their episodes."""
    check_task(task)
    epsilon = _checks.number("epsilon", epsilon, 0, 1)
    discount = _checks.number("discount", discount, 0, 1)
    rules, seen, settled = Rules(task), set[int](), 0
    # Evaluate π, and let π(s) ← argmax q_π(s, a), until v(s) = max q(s, a) in every state. The
    # first π ends, and only a strictly better action is taken up; so never a loop that merely ties.
    with _progress.progress(task.n_states, "state") as report:
        choice = _first_choice(rules, discount)
        while True:
            report(settled)
            seen.add(hash(choice.tobytes()))
            policy = _soft(task, choice, epsilon)
            worth = _appraise(rules, policy, discount)
            before, choice = choice, _improved(choice, worth)
            if hash(choice.tobytes()) in seen:  # Nothing has changed, or only by rounding.
                return evaluate(task, policy, discount=discount)
            changed = np.flatnonzero(choice != before)
            settled = max(settled, task.n_states - len(changed))
            if len(seen) >= PLAIN_ROUNDS:
                for _ in _spread(rules, epsilon, discount, choice, worth, changed):
                    report(settled)


class _Worth(NamedTuple):
    v: Floats
    q: Floats
    noise: Floats  # how much of each q may be rounding


def _appraise(rules: Rules, policy: Floats, discount: float) -> _Worth:
    chain = rules.chain(policy)
    if discount == 1 and (ways_out(chain) < 0).any():
        raise EndlessError(
            "discount must be below 1 for this task: from some state it never ends, or a loop "
            "pays for ever"
        )
    totals = Totals(chain, discount)
    v, size = (totals.values((policy * r).sum(axis=1)) for r in (rules.r, rules.stakes))
    noise = ROUNDING * (rules.stakes + discount * rules.expected_next(abs(size))) + 1e-300
    return _Worth(v, rules.r + discount * rules.expected_next(v), noise)


def _soft(task: Task, choice: Ints, epsilon: float) -> Floats:
    policy = epsilon * task.uniform_policy()
    policy[np.arange(len(choice)), choice] += 1 - epsilon
    return policy


def _improved(choice: Ints, worth: _Worth) -> Ints:
    low, high = worth.q - worth.noise, worth.q + worth.noise
    states, best = np.arange(len(choice)), np.nanargmax(low, axis=1)
    return np.where(low[states, best] > high[states, choice], best, choice)


def _first_choice(rules: Rules, discount: float) -> Ints:
    """An action for each state, to make a fair policy that ends wherever any policy can."""
    task, steps = rules.task, rules.p.tocoo()
    uniform = task.uniform_policy()
    nearer = ways_out(rules.chain(uniform))
    out = steps.row[steps.col == nearer[steps.row // task.n_actions]]
    exits = np.asarray(task.allowed.argmax(axis=1))
    exits[out // task.n_actions] = out % task.n_actions
    try:
        # A random walker gets everywhere, so its values point towards rewards that are far off.
        choice = _improved(exits, _appraise(rules, uniform, discount))
    except (EndlessError, TooLongError):
        return exits
    return np.where(ways_out(rules.chain(_soft(task, choice, 0))) < 0, exits, choice)


def _spread(
    rules: Rules, epsilon: float, discount: float, choice: Ints, worth: _Worth, changed: Ints
) -> Iterator[None]:
    """A round carries good news only one step, and a corridor would need a round for each of its
    states. This passes each gain on to the states that lead to it, best first, and improves their
    `choice` on the way. It yields now and then."""
    into = rules.p.tocsc()
    starts, pairs, weights = into.indptr, into.indices, discount * into.data
    offered = [np.flatnonzero(row).tolist() for row in rules.task.allowed]
    q, noise, done = worth.q.tolist(), worth.noise.tolist(), set[int]()
    queue = sorted((-q[state][choice[state]], state) for state in changed.tolist())
    while queue:
        if (state := heapq.heappop(queue)[1]) in done:
            continue
        done.add(state)
        if len(done) % 100 == 0:
            yield
        row, doubt, action = q[state], noise[state], choice.item(state)
        for other in offered[state]:
            if row[other] - doubt[other] > row[action] + doubt[action]:
                action = other
        choice[state] = action
        mean = sum(row[a] for a in offered[state]) / len(offered[state])
        gain = (1 - epsilon) * row[action] + epsilon * mean - worth.v.item(state)
        gain -= doubt[action] + ROUNDING * abs(gain)
        if gain > 0:
            span = slice(starts.item(state), starts.item(state + 1))
            for pair, weight in zip(pairs[span].tolist(), weights[span].tolist(), strict=True):
                before, a = divmod(pair, len(row))
                if before not in done:
                    q[before][a] += weight * gain
                    noise[before][a] += ROUNDING * weight * gain
                    heapq.heappush(queue, (-q[before][a], before))
