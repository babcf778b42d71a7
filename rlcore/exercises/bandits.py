"""The exercises of lesson 01."""

from typing import Any

import numpy as np

from rlcore.bandits import EpsilonGreedy, GaussianBandit, SimpleAgent, simulate
from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.exercises.exercise import Exercise, RandomExercise, Wrong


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


class _BeatEpsilonGreedy(Exercise):
    LEAD = 0.12  # more than a better ε alone can give

    def judge(self, answer: Any) -> str:
        own = simulate(GaussianBandit(), answer() if isinstance(answer, type) else answer, runs=200)
        rival = simulate(GaussianBandit(), EpsilonGreedy(0.1), runs=200)
        lead = Estimate.of(own.run_rewards - rival.run_rewards)  # paired: the same problems
        if lead.mean > max(self.LEAD, 2 * lead.sem):
            return f"on 200 testbed problems it earns {lead} a step more than ε = 0.1"
        early, late = own.optimal.mean[100:200].mean(), own.optimal.mean[-100:].mean()
        if late < 0.2:
            mistake = "its choices ignore the rewards"
        elif late < early + 0.03 and late < 0.6:
            mistake = "it stops exploring too soon, or never stops pulling at random"
        else:
            mistake = "it learns, but spends too many pulls on arms that it knows to be poor"
        raise Wrong(
            "  input:    200 testbed problems of 1,000 steps\n"
            f"  returned: a lead of {lead} a step over ε = 0.1; {late:.0%} optimal at the end\n"
            f"  expected: a lead of more than {self.LEAD}\n"
            f"  likely mistake: {mistake}"
        )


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
        [
            {"estimate": 2.0, "reward": 5.0, "n": 3},
            {"estimate": 7.0, "reward": -1.0, "n": 10},
            {"estimate": 5.0, "reward": 1.5, "n": 1},
        ],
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
        [
            {"Q": np.array([0.5, 2.0, -1.0]), "epsilon": 0.0},
            {"Q": np.array([0.5, 2.0, -1.0]), "epsilon": 0.6},
            {"Q": np.array([1.0, 0.0, 1.0, 1.0]), "epsilon": 0.0},
            {"Q": np.array([-3.0, -1.0, -2.0, -1.0]), "epsilon": 0.2},
        ],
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
    ),
    Exercise(
        ucb_score,
        "Deal with n = 0 first: np.inf beats every number. np.log is the natural logarithm.",
        [
            {"estimate": 0.0, "n": 1, "t": 10, "c": 2**0.5},
            {"estimate": 1.5, "n": 4, "t": 100, "c": 2.0},
            {"estimate": -0.5, "n": 30, "t": 31, "c": 0.5},
            {"estimate": 0.0, "n": 0, "t": 3, "c": 2.0},
            {"estimate": 0.0, "n": 0, "t": 1, "c": 2.0},
        ],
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
        },
    ),
    Exercise(
        gradient_update,
        "First π = exp(H) / Σ exp(H). Every arm moves by −α (R − R̄) π(a), and the arm that was "
        "pulled gets α (R − R̄) on top.",
        [
            {"H": np.zeros(4), "action": 1, "reward": 3.0, "baseline": 1.0, "alpha": 0.1},
            {
                "H": np.array([1.0, 0, -1]),
                "action": 2,
                "reward": 0.5,
                "baseline": 2.0,
                "alpha": 0.4,
            },
        ],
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
]
