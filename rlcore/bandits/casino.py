"""One problem, with no agent: what its arms pay, and a game that a person plays on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlcore import _checks
from rlcore.bandits.interface import AnyAgent, Problem, SimpleAgent, check_agent, check_problem
from rlcore.bandits.problems import GaussianBandit
from rlcore.bandits.simulation import Result, simulate
from rlcore.bandits.tracing import trace
from rlcore.batch import Floats, Ints

MAX_PULLS = 10_000_000  # in one sample, over all arms


@dataclass(frozen=True, eq=False)
class ArmSamples:
    q_star: Floats  # (k,)
    rewards: Floats  # (k, pulls)


@dataclass(frozen=True, eq=False)
class Game:
    """A person's pulls, and how the rivals fare with as many pulls of the same arms."""

    actions: Ints
    rewards: Floats
    q_star: Floats  # (k,)
    rivals: list[Result]  # empty before the first pull
    problem: GaussianBandit


class _Script(SimpleAgent):
    """Pulls the arms that it is told to."""

    def __init__(self, pulls: list[int]) -> None:
        self.pulls = pulls

    def start(self, k: int, rng: np.random.Generator) -> None:
        self.t = 0

    def choose(self) -> int:
        return self.pulls[self.t]

    def update(self, action: int, reward: float) -> None:
        self.t += 1


def sample_arms(problem: Problem, *, pulls: int = 2000, seed: int | None = 0) -> ArmSamples:
    """Draw one problem, the one that `trace` meets with this seed, and pull each of its arms."""
    check_problem(problem)
    if problem.clues or problem.features:
        raise ValueError(
            "problem must be one with no context, such as GaussianBandit(), "
            f"not a {type(problem).__name__}"
        )
    pulls = _checks.count("pulls", pulls, MAX_PULLS // problem.k)
    one = trace(problem, _Script([0]), steps=1, seed=seed).problem
    q_star = one.q_star[:, 0].astype(float)
    rewards = [one.pull(np.full(pulls, arm), np.full(pulls, q)) for arm, q in enumerate(q_star)]
    return ArmSamples(q_star, np.array(rewards, dtype=float))


def play_by_hand(
    problem: GaussianBandit,
    pulls: Sequence[int],
    *,
    rivals: Sequence[AnyAgent] = (),
    seed: int | None = 0,
) -> Game:
    """Draw one problem and pull these arms, in order. Each rival gets 2000 tries at it."""
    _checks.instance("problem", problem, GaussianBandit, "a GaussianBandit")
    _checks.instance("pulls", pulls, (list, tuple, range, np.ndarray), "a list of arms")
    arms = [_checks.count("each arm in pulls", arm, problem.k - 1, low=0) for arm in pulls]
    _checks.instance("rivals", rivals, (list, tuple), "a list of agents")
    for index, rival in enumerate(rivals):
        check_agent(rival, f"rivals[{index}]")
    n = len(arms)
    played = trace(problem, _Script(arms or [0]), steps=max(n, 1), seed=seed)
    same_arms = GaussianBandit(values=played.q_star[0], noise=problem.noise)
    results = [simulate(same_arms, rival, steps=n, seed=seed) for rival in rivals if n]
    return Game(played.actions[:n], played.rewards[:n], played.q_star[0], results, problem)
