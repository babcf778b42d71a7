"""The exercises of lesson 01."""

import copy
import inspect
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rlcore import _progress
from rlcore.bandits import EpsilonGreedy, GaussianBandit, SimpleAgent, simulate
from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.exercises.agent import AgentExercise, Run, Trial
from rlcore.exercises.exercise import Exercise, Goal, RandomExercise, Report, Wrong
from rlcore.exercises.guard import Crash, attempt, beat
from rlcore.exercises.values import action_values, fraction, number, numbers, whole


def incremental_mean(estimate: float, reward: float, n: int) -> float:
    return estimate + (reward - estimate) / n


def epsilon_greedy(Q: Floats, epsilon: float, rng: np.random.Generator) -> int:
    if rng.random() < epsilon:
        return int(rng.integers(len(Q)))
    return int(rng.choice(np.flatnonzero(Q.max() == Q)))


def ucb_score(estimate: float, n: int, t: int, c: float) -> float:
    if n == 0:
        return np.inf
    return estimate + c * float(np.sqrt(np.log(t) / n))


def gradient_update(H: Floats, action: int, reward: float, baseline: float, alpha: float) -> Floats:
    pi = np.exp(H) / np.exp(H).sum()
    chosen = np.arange(len(H)) == action
    new_H: Floats = H + alpha * (reward - baseline) * (chosen - pi)
    return new_H


class MyAgent(SimpleAgent):
    """UCB with c = 1."""

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.k, self.t = k, 0
        self.Q, self.N = np.zeros(k), np.zeros(k)

    def choose(self) -> int:
        if self.t < self.k:
            return self.t
        return int(np.argmax(self.Q + np.sqrt(np.log(self.t + 1) / self.N)))

    def update(self, action: int, reward: float) -> None:
        self.t += 1
        self.N[action] += 1
        self.Q[action] += (reward - self.Q[action]) / self.N[action]


class Elimination(SimpleAgent):
    def __init__(self, c: float) -> None:
        self.c = c

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.Q, self.N = np.zeros(k), np.zeros(k)
        self.alive, self.waiting = list(range(k)), list(range(k))

    def choose(self) -> int:
        return self.waiting[0]

    def update(self, action: int, reward: float) -> None:
        self.N[action] += 1
        self.Q[action] += (reward - self.Q[action]) / self.N[action]
        self.waiting.remove(action)
        if not self.waiting:  # The round is over, so all arms that are alive have the same N.
            width = self.c * np.sqrt(np.log(self.N.sum()) / self.N[action])
            highest_lower = max(self.Q[a] for a in self.alive) - width
            self.alive = [a for a in self.alive if self.Q[a] + width >= highest_lower]
            self.waiting = list(self.alive)


def _two_widths(c: float, t: int, n: int) -> float:
    return 2 * c * math.sqrt(math.log(t) / n)


def _arms_due(k: int, run: Run, c: float, gap: Any = _two_widths) -> Iterator[Any]:
    sums, alive, due, n = np.zeros(k), np.full(k, True), np.full(k, True), 0
    for t, (_, A, R) in enumerate(run, 1):
        yield due.copy()
        sums[A], due[A] = sums[A] + R, False
        if not due.any():
            n += 1
            alive &= (sums[alive].max() - sums) / n <= gap(c, t, n)
            due = alive.copy()


def _elimination_trials(rng: np.random.Generator) -> list[Trial]:
    small = [
        Trial(rng, {"c": whole(rng, 1, 15) / 10}, whole(rng, 2, 6), n, problems=5, mean=number(rng))
        for n in range(4, 84)
    ]
    return [*small, Trial(rng, {"c": 1.0}, 10, 1000, problems=10)]


class _BeatEpsilonGreedy(Goal):
    LEAD = 0.12  # more than a better ε alone can give
    RUNS, ROUNDS = 100, 10  # Further rounds are played only while the verdict is in doubt.

    def _judge(self, answer: Any) -> str:
        if isinstance(answer, type) and isinstance(attempt(inspect.signature(answer).bind), Crash):
            advice = "give each argument of __init__ a default, as in __init__(self, c=1.0)"
            raise Wrong({"input": f"{answer.__name__}(), with no arguments", "advice": advice})
        verdict = attempt(self._race, answer)
        if isinstance(verdict, str):
            return verdict
        raise Wrong(verdict.report() if isinstance(verdict, Crash) else verdict)

    def _race(self, answer: Any) -> str | Report:
        agent = answer() if isinstance(answer, type) else answer
        leads: list[float] = []
        for seed in range(self.ROUNDS):
            leads.extend(self._rewards(agent, seed) - self._rewards(EpsilonGreedy(0.1), seed))
            lead = Estimate.of(np.array(leads))  # paired: the same problems
            if abs(lead.mean - self.LEAD) > 3 * lead.sem:
                break
        if lead.mean >= self.LEAD:
            return f"on {len(leads):,} testbed problems it earns {lead} a step more than ε = 0.1"
        return {
            "input": f"{len(leads):,} testbed problems of 1,000 steps",
            "returned": f"a lead of {lead} a step over ε = 0.1",
            "expected": f"a lead of at least {self.LEAD}",
            "likely mistake": _weakness(agent) if isinstance(agent, SimpleAgent) else "",
        }

    def _rewards(self, agent: Any, seed: int) -> Floats:
        token = _progress.WATCHER.set(beat)
        try:
            return simulate(GaussianBandit(), agent, runs=self.RUNS, seed=seed).run_rewards
        finally:
            _progress.WATCHER.reset(token)


def _pulls(agent: SimpleAgent, means: Floats, seed: int) -> Floats:
    """How often it pulls each arm, in one run."""
    agent, pulls, rng = copy.deepcopy(agent), np.zeros(len(means)), np.random.default_rng(seed)
    agent.start(len(means), rng)
    for noise in rng.normal(size=1000):
        beat()
        pulls[arm := agent.choose()] += 1
        agent.update(int(arm), float(means[arm] + noise))
    return pulls


def _weakness(agent: SimpleAgent) -> str:
    """Its regret comes from a wrong favourite, or from pulls of the other arms."""
    means, runs = np.random.default_rng(0).normal(size=(40, 10)), np.arange(40)
    pulls = np.array([_pulls(agent, means[run], 1 + run) for run in range(40)])
    if all((_pulls(agent, -means[run], 1 + run) == pulls[run]).all() for run in range(10)):
        return "its choices ignore the rewards"
    regret = pulls * (means.max(axis=1, keepdims=True) - means)
    settled, best = regret[runs, pulls.argmax(axis=1)], pulls[runs, means.argmax(axis=1)]
    if (pulls * means).sum() < 0.2 * pulls.sum():
        return ""
    if settled[best < 10].sum() > regret.sum() / 2:
        return "it explores too little: it often settles on one arm, and hardly tries the best"
    if settled.sum() < regret.sum() / 3:
        return "it explores too much: most of its regret is on arms other than its favourite"
    return ""


def _epsilon_chances(Q: Floats, epsilon: float) -> Any:
    best = Q.max() == Q
    return epsilon / len(Q) + (1 - epsilon) * best / best.sum()


def _ucb_case(rng: np.random.Generator) -> tuple[Any, ...]:
    n = whole(rng, 0, 40)
    t = max(1, n + whole(rng, 0, 3 if rng.random() < 0.5 else 5000))
    return number(rng), n, t, round(3 * fraction(rng) + 0.1 * (n == 0), 2)


def _gradient_case(rng: np.random.Generator) -> tuple[Any, ...]:
    k = whole(rng, 2, 10)
    return numbers(rng, k), int(rng.integers(k)), number(rng), number(rng), fraction(rng)


def _explore_among_others(Q: Floats, epsilon: float, rng: np.random.Generator) -> int:
    greedy = epsilon_greedy(Q, 0, rng)
    others = np.delete(np.arange(len(Q)), greedy)
    return int(rng.choice(others)) if rng.random() < epsilon else greedy


def _ucb_with(bonus: Any, untried: float = np.inf) -> Any:
    return lambda estimate, n, t, c: estimate + bonus(n, t, c) if n else estimate + untried


def _gradient_with(direction: Any) -> Any:
    def update(H: Floats, action: int, reward: float, baseline: float, alpha: float) -> Any:
        chosen = np.arange(len(H)) == action
        return H + alpha * (reward - baseline) * direction(chosen, np.exp(H) / np.exp(H).sum(), H)

    return update


EXERCISES = [
    Exercise(
        incremental_mean,
        "new ← old + step × (target − old). Here n already counts the new reward.",
        lambda rng: (number(rng), number(rng), whole(rng, 1, 5 if rng.random() < 0.5 else 999)),
        {
            "it divides by n + 1, but n already counts this reward": lambda q, r, n: (
                q + (r - q) / (n + 1)
            ),
            "it uses estimate − reward; the error is the reverse": lambda q, r, n: q + (q - r) / n,
            "it adds reward / n; add the error / n": lambda q, r, n: q + r / n,
            "it returns the change alone; add the old estimate": lambda q, r, n: (r - q) / n,
            "old and new get equal weight, whatever n is": lambda q, r, n: (q + r) / 2,
        },
    ),
    RandomExercise(
        epsilon_greedy,
        "rng.random() < epsilon is true with probability ε. np.flatnonzero(Q == Q.max()) lists "
        "the greedy arms, and rng.choice picks one.",
        lambda rng: (
            action_values(rng, whole(rng, 1, 12)).astype(float),  # as estimates are
            fraction(rng) * (rng.random() < 0.5),
        ),
        {
            "ties always go to the first arm": lambda Q, epsilon, rng: (
                rng.integers(len(Q)) if rng.random() < epsilon else Q.argmax()
            ),
            "exploring leaves out the greedy arm; pick among all k": _explore_among_others,
            "it explores with probability 1 − ε": lambda Q, e, rng: epsilon_greedy(Q, 1 - e, rng),
            "it returns the best value; return that arm's number": lambda Q, e, rng: Q.max(),
            "it never explores": lambda Q, e, rng: epsilon_greedy(Q, 0, rng),
            "exploring never reaches the last arm": lambda Q, epsilon, rng: (
                rng.integers(len(Q) - 1) if rng.random() < epsilon else epsilon_greedy(Q, 0, rng)
            ),
        },
        asked="with probability ε any of the arms, else a best one; break ties at random",
        chances=_epsilon_chances,
        telling=[
            (np.array(Q, float), epsilon)
            for Q in ([0, 1], [-1, -3, -1], [2, 0, 2, 2, 1])
            for epsilon in (0.03, 0.3, 0.8)
        ],
    ),
    Exercise(
        ucb_score,
        "Deal with n = 0 first: np.inf beats every number. np.log is the natural logarithm.",
        _ucb_case,
        {
            "an untried arm gets no bonus; give it np.inf": _ucb_with(
                lambda n, t, c: c * np.sqrt(np.log(t) / n), untried=0
            ),
            "it has no case for n = 0; return np.inf there": lambda q, n, t, c: (
                q + c * np.sqrt(np.log(t) / n)
            ),
            "an untried arm gets a large score; give it np.inf": _ucb_with(
                lambda n, t, c: c * np.sqrt(np.log(t) / n), untried=1e9
            ),
            "the square root is missing": _ucb_with(lambda n, t, c: c * np.log(t) / n),
            "c is inside the root; move it out": _ucb_with(
                lambda n, t, c: np.sqrt(c * np.log(t) / n)
            ),
            "n is outside the root; move it in": _ucb_with(
                lambda n, t, c: c * np.sqrt(np.log(t)) / n
            ),
            "it takes the logarithm to base 10; use np.log": _ucb_with(
                lambda n, t, c: c * np.sqrt(np.log10(t) / n)
            ),
            "it takes ln(t / n); take ln(t) / n": _ucb_with(
                lambda n, t, c: c * np.sqrt(np.log(t / n))
            ),
            "it divides by n = 0; return np.inf there first": lambda q, n, t, c: (
                q + c * math.sqrt(math.log(t) / n)
            ),
            "c is left out": _ucb_with(lambda n, t, c: np.sqrt(np.log(t) / n)),
        },
        asked="estimate + c √(ln t / n), and np.inf for an untried arm",
    ),
    Exercise(
        gradient_update,
        "First π = exp(H) / Σ exp(H). Every arm moves by −α (R − R̄) π(a), and the arm that was "
        "pulled gets α (R − R̄) on top.",
        _gradient_case,
        {
            "only the pulled arm moves; move the others too": _gradient_with(
                lambda a, p, H: a * (1 - p)
            ),
            "the other arms move with the pulled one, not against it": _gradient_with(
                lambda a, p, H: abs(a - p)
            ),
            "the sign is reversed: this is descent": _gradient_with(lambda a, p, H: p - a),
            "it uses preferences H in place of probabilities π": _gradient_with(
                lambda a, p, H: a - H
            ),
            "the baseline is not taken off": lambda H, a, r, b, alpha: gradient_update(
                H, a, r, 0, alpha
            ),
        },
    ),
    _BeatEpsilonGreedy(
        MyAgent,
        "ε = 0.1 still pulls at random one time in ten when it has long known the best arm. Try "
        "every arm once, then explore only where you are unsure.",
    ),
    AgentExercise(
        Elimination,
        "Keep Q, N and two lists: the arms that are alive, and those still waiting in this round. "
        "When nobody is waiting, build a new list of the living, and let them all wait again.",
        trials=_elimination_trials,
        rule=_arms_due,
        slips={
            name: {"gap": gap}
            for name, gap in {
                "no arm is ever dropped": lambda c, t, n: np.inf,
                "only one of the two bounds has its width": lambda c, t, n: _two_widths(
                    c / 2, t, n
                ),
                "t must count the pulls of all arms": lambda c, t, n: _two_widths(c, n, n),
                "t is one too large": lambda c, t, n: _two_widths(c, t + 1, n),
                "c is left out": lambda c, t, n: _two_widths(1, t, n),
                "the square root is missing": lambda c, t, n: 2 * c * math.log(t) / n,
                "it compares sums, not averages": lambda c, t, n: _two_widths(c / n, t, n),
            }.items()
        },
    ),
]
