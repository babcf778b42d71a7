"""The exercises of lesson 01."""

import inspect
from typing import Any

import numpy as np

from rlcore import _progress
from rlcore._stopping import Failure, attempt, beat
from rlcore.bandits import EpsilonGreedy, GaussianBandit, SimpleAgent, simulate
from rlcore.batch import Floats
from rlcore.estimates import Estimate
from rlcore.exercises.choices import AgentExercise, RandomExercise, random_bandits
from rlcore.exercises.exercise import Case, Exercise, Goal, Wrong, or_wrong
from rlcore.exercises.mistakes import STEP_SIZES, average_mistakes
from rlcore.exercises.values import action_values, drawn, fraction, number, numbers, whole


def incremental_mean(estimate: float, reward: float, n: int) -> float:
    return estimate + (reward - estimate) / n


INCREMENTAL_MEAN = Exercise(
    incremental_mean,
    "The new estimate is the old one plus step size × (reward − old estimate). The step size is "
    "1 / n, where n already counts the new reward.",
    lambda rng: (number(rng), number(rng), whole(rng, 1, 5 if rng.random() < 0.5 else 999)),
    {
        "You divide by n + 1. Divide by n, which already counts this reward.": {"/ n": "/ (n + 1)"},
        "You use estimate − reward. Use reward − estimate.": {"estimate +": "estimate -"},
        "You add reward / n. Add (reward − estimate) / n.": {"reward - estimate": "reward"},
        "You return only the change. Add it to the old estimate.": {"estimate + ": ""},
        "Your step size is constant. Use 1 / n.": [{"/ n": f"* {alpha}"} for alpha in STEP_SIZES],
    },
)


def epsilon_greedy(Q: Floats, epsilon: float, rng: np.random.Generator) -> int:
    if rng.random() < epsilon:
        return int(rng.integers(len(Q)))
    return int(rng.choice(np.flatnonzero(Q.max() == Q)))


def _epsilon_chances(Q: Floats, epsilon: float) -> Any:
    best = Q.max() == Q
    return epsilon / len(Q) + (1 - epsilon) * best / best.sum()


def _epsilon_case(rng: np.random.Generator) -> tuple[Any, ...]:
    epsilon = fraction(rng) if rng.random() < 0.5 else 0.0
    return action_values(rng, whole(rng, 2, 12)).astype(float), epsilon, 150


EPSILON_GREEDY = RandomExercise(
    epsilon_greedy,
    "The test rng.random() < epsilon is true with probability ε. np.flatnonzero(Q == Q.max()) "
    "lists the arms that have the highest value, and rng.choice picks one of them.",
    drawn(_epsilon_case, 80)
    + [
        (np.array(Q, float), epsilon, 4000)
        for Q in ([0, 1], [-1, -3, -1], [2, 0, 2, 2, 1])
        for epsilon in (0.03, 0.3, 0.8)
    ],
    {
        "In a tie, you always take the first arm. Pick one at random.": {"rng.choice": "min"},
        "You explore with probability 1 − ε. Explore if rng.random() < epsilon.": {"<": ">"},
        "You never explore. With probability ε, pick any arm at random.": {"< epsilon": "< 0"},
        "You never explore the last arm. Use rng.integers(len(Q)).": {"len(Q)": "len(Q) - 1"},
        "When you explore, you leave out the greedy arm. Pick among all the arms.": {
            "integers(len(Q))": "choice(np.delete(range(len(Q)), epsilon_greedy(Q, 0, rng)))"
        },
    },
    asked="With probability ε, pick any arm. Otherwise pick a best arm, and break ties at random.",
    chances=_epsilon_chances,
)


def ucb_score(estimate: float, n: int, t: int, c: float) -> float:
    if n == 0:
        return np.inf
    return estimate + c * float(np.sqrt(np.log(t) / n))


def _ucb_case(rng: np.random.Generator) -> tuple[Any, ...]:
    n = whole(rng, 0, 40)
    t = max(1, n + whole(rng, 0, 3 if rng.random() < 0.5 else 5000))
    return number(rng), n, t, whole(rng, 1, 30) / 10


UCB_SCORE = Exercise(
    ucb_score,
    "First handle n = 0, and return np.inf, which is larger than every number. np.log is the "
    "natural logarithm, ln.",
    _ucb_case,
    {
        "You divide by n even when it is 0. If n is 0, return np.inf first.": [
            {"n == 0": "False"},
            {"n == 0": "False", "np.log(t)": "float(np.log(t))"},
        ],
        "You give an untried arm a finite score. If n is 0, return np.inf.": [
            {"np.inf": score} for score in ["estimate", "0", "999", "9999", "1000", "1e6", "1e9"]
        ],
        "You add a number to n. Divide by n itself, and return np.inf if n is 0.": [
            {"/ n": f"/ (n + 1e-{digits})", "n == 0": test}
            for digits in range(13)
            for test in ("n == 0", "False")
        ],
        "You use 2 ln t. Use ln t.": {"np.log": "2 * np.log"},
        "You use ln(t + 1). Use ln t.": {"log(t)": "log(t + 1)"},
        "You use ln(t / n). Use ln(t) / n.": {"(t) / n": "(t / n)"},
        "You use the logarithm to base 10. Use np.log.": {"log": "log10"},
        "You left out c. Multiply the square root by c.": {"c * ": ""},
        "You left out the square root. Take np.sqrt of ln t / n.": {"np.sqrt": ""},
        "c is inside your square root. Move it out.": {"c * ": "", "np.log": "c * np.log"},
        "n is outside your square root. Move it in.": {" / n)": ") / n"},
    },
    asked="Return estimate + c √(ln t / n), or np.inf if n is 0.",
)


def gradient_update(H: Floats, action: int, reward: float, baseline: float, alpha: float) -> Floats:
    pi = np.exp(H) / np.exp(H).sum()
    chosen = np.arange(len(H)) == action
    new_H: Floats = H + alpha * (reward - baseline) * (chosen - pi)
    return new_H


def _gradient_case(rng: np.random.Generator) -> tuple[Any, ...]:
    k = whole(rng, 2, 10)
    return numbers(rng, k), int(rng.integers(k)), number(rng), number(rng), fraction(rng)


GRADIENT_UPDATE = Exercise(
    gradient_update,
    "First compute π = exp(H) / Σ exp(H). Subtract α (R − R̄) π(a) from the preference of every "
    "arm a. Then add α (R − R̄) to the preference of the arm that was pulled.",
    _gradient_case,
    {
        "You change only the pulled arm. Change the other arms too.": {"- pi": "* (1 - pi)"},
        "You add α (R − R̄) π(a) to the other arms. Subtract it.": {"(chosen": "abs(chosen"},
        "Your step has the wrong sign. Add α (R − R̄) (𝟙 − π) to H.": {"H +": "H -"},
        "You use the preferences H in the step. Use the probabilities π.": {"- pi": "- H"},
        "You use the pulled arm's π for every arm. Use each arm's own.": {"- pi": "- pi[action]"},
        "You left out the baseline. Subtract it from the reward.": {" - baseline": ""},
    },
)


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
        if not self.waiting:  # The round is over.
            width = self.c * np.sqrt(np.log(self.N.sum()) / self.N)
            self.lower, self.upper = self.Q - width, self.Q + width
            highest_lower = self.lower[self.alive].max()
            self.alive = [a for a in self.alive if self.upper[a] >= highest_lower]
            self.waiting = list(self.alive)


def _bounds(agent: Elimination) -> str:
    if agent.waiting != agent.alive:
        return ""
    pulled = np.flatnonzero(agent.N.max() == agent.N)  # the arms of the round that has just ended
    bounds = [f"arm {a} from {agent.lower[a]:.2f} to {agent.upper[a]:.2f}" for a in pulled]
    return f"The bounds: {', '.join(bounds)}. The living arms: {agent.alive}."


def _elimination_case(rng: np.random.Generator) -> Case:
    settings, shape = {"c": whole(rng, 1, 15) / 10}, (1, whole(rng, 3, 80), whole(rng, 2, 6))
    case = random_bandits(rng, settings, shape, mean=number(rng), noise=whole(rng, 1, 3))
    if shape[1] < 12:  # Whole rewards make a short case easy to work by hand.
        case["rewards"] = case["rewards"].round() + 0.0
    return case


DEAD_COUNT, DEAD_RETURN = (
    {"[self.alive].max": ".max"},
    {"in self.alive if": "in range(len(self.Q)) if"},
)
ONE_WIDTH = {"/ self.N)": "/ self.N[action])"}

ELIMINATION = AgentExercise(
    Elimination,
    "Keep Q, N and two lists: the arms that are alive, and the arms that still wait for their pull "
    "in this round. When no arm is waiting, compute the bounds and make a new list of the living "
    "arms. They all wait for the next round.",
    drawn(_elimination_case, 400)
    + drawn(lambda rng: random_bandits(rng, {"c": 1.0}, (10, 1000, 10)), 1),
    {
        "You never drop an arm. Drop it if its upper bound is below a living arm's lower bound.": {
            ">= highest_lower": "> -np.inf"
        },
        **average_mistakes("reward", "self.Q[action]", "self.N[action]"),
        "You compare with the bounds of dead arms too. Use only those of the living arms.": [
            DEAD_COUNT,
            DEAD_COUNT | ONE_WIDTH,
        ],
        "A dead arm can become alive again. Choose the new living arms among the old ones.": [
            DEAD_RETURN | more for more in ({}, ONE_WIDTH, DEAD_COUNT, DEAD_COUNT | ONE_WIDTH)
        ],
        "You compare a bound with a Q. Compare an upper bound with a lower one.": {" + width": ""},
        "Your t counts the pulls of one arm. Count those of all arms.": {"N.sum()": "N"},
        "Your t is too large by 1. Count only the pulls so far.": {"N.sum()": "N.sum() + 1"},
        "You left out c. Multiply the square root by c.": {"self.c * ": ""},
        "You left out the square root. Take np.sqrt of ln t / N.": {"np.sqrt": ""},
    },
    chances=lambda agent: np.array([a in agent.waiting for a in range(len(agent.Q))]),
    describe=_bounds,
)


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


LEAD = 0.12  # more than a better ε alone can give


def _judge_agent(answer: Any) -> str:
    if isinstance(answer, type) and isinstance(attempt(inspect.signature(answer).bind), Failure):
        advice = "Give each argument of __init__ a default, as in __init__(self, c=1.0)."
        raise Wrong({"input": f"{answer.__name__}(), with no arguments", "advice": advice})
    lead, result = or_wrong({}, _race, answer)
    if lead.mean >= LEAD:
        return f"On the testbed, it earns {lead} more in each step than ε-greedy with ε = 0.1."
    raise Wrong(
        {
            "input": "the testbed, with 10 arms and 1,000 steps",
            "result": f"a lead of {lead} in each step over ε-greedy with ε = 0.1",
            "expected": f"a lead of at least {LEAD}",
            "likely mistake": _weakness(result.arm_pulls, result.problem.q_star),
        }
    )


def _race(answer: Any) -> tuple[Estimate, Any]:
    """The agent's lead, and its last result. More runs are played while the verdict is in doubt."""
    agent = answer() if isinstance(answer, type) else answer
    leads: list[float] = []
    for seed in range(10):
        with _progress.watched(beat):
            own = simulate(GaussianBandit(), agent, runs=100, seed=seed)
            rival = simulate(GaussianBandit(), EpsilonGreedy(0.1), runs=100, seed=seed)
        leads.extend(own.run_rewards - rival.run_rewards)
        lead = Estimate.of(leads)
        if abs(lead.mean - LEAD) > 3 * lead.sem:
            break
    return lead, own


def _weakness(pulls: Floats, q_star: Floats) -> str:
    """Regret comes from a wrong favourite arm, or from the pulls of the other arms."""
    if np.average(q_star, weights=pulls) < 0.3:
        return "Your agent hardly does better than random choices. Prefer arms that have paid well."
    regret, runs = pulls * (q_star.max(axis=0) - q_star), np.arange(pulls.shape[1])
    on_favourite = regret[pulls.argmax(axis=0), runs]
    best_is_untried = pulls[q_star.argmax(axis=0), runs] < 10
    if on_favourite[best_is_untried].sum() > regret.sum() / 2:
        return "Your agent often stays with one arm, and hardly tries the best. Explore more."
    if on_favourite.sum() < regret.sum() / 3:
        return "Your agent loses most on arms other than its favourite one. Explore less."
    return ""


MY_AGENT = Goal(
    MyAgent,
    "With ε = 0.1, one pull in ten is random, even when the best arm has long been clear. Try "
    "every arm once. After that, explore only the arms whose values are still uncertain.",
    judge=_judge_agent,
)
