"""The exercises of lesson 04."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlcore import montecarlo as mc
from rlcore.batch import Floats
from rlcore.exercises import mistakes
from rlcore.exercises.exercise import Exercise
from rlcore.exercises.learners import LearnerExercise, random_episodes
from rlcore.exercises.values import fraction, number, numbers, whole
from rlcore.montecarlo.interface import TaskInfo
from rlcore.tasks import RandomWalk
from rlcore.tasks.episodes import Episode


def returns(rewards: list[float], gamma: float) -> list[float]:
    G, backwards = 0.0, []
    for R in reversed(rewards):
        G = R + gamma * G
        backwards.append(G)
    return backwards[::-1]


RETURNS = Exercise(
    returns,
    "Work backwards. The last return is the last reward. Each earlier return is its own reward "
    "plus γ times the next return.",
    lambda rng: (numbers(rng, whole(rng, 1, 20)).tolist(), fraction(rng)),
    {
        "Your list is backwards. Put G_0 first.": {"[::-1]": ""},
        "You do not use the discount. Write G = R + γ G.": {"gamma * ": ""},
        "You discount the first reward too. Write G = R + γ G.": {
            "R + gamma * G": "gamma * (R + G)"
        },
        "You return only G_0. Return a list of every G_t.": {"backwards[::-1]": "G"},
        "You add up the past rewards. Go backwards from the end.": {"reversed": "", "[::-1]": ""},
        "G_t leaves out its first reward. Start it with rewards[t].": {
            "(rewards)": "([*rewards[1:], 0])"
        },
        "You count the powers of γ from the start of the episode. For G_t, count them from t.": {
            "backwards[::-1]": "[gamma**t * G for t, G in enumerate(backwards[::-1])]"
        },
    },
)


def first_visit(episodes: list[list[tuple[str, float]]]) -> dict[str, float]:
    V: dict[str, float] = {}
    N: dict[str, int] = {}
    for episode in episodes:
        states = [S for S, _ in episode]
        G = 0.0
        for t in reversed(range(len(episode))):
            S, R = episode[t]
            G = R + G
            if S not in states[:t]:  # This is the first visit to S.
                if S not in V:
                    V[S], N[S] = 0.0, 0
                N[S] += 1
                V[S] += (G - V[S]) / N[S]
    return V


def _episode(rng: np.random.Generator) -> list[tuple[str, float]]:
    return [("abcde"[whole(rng, 0, 4)], R) for R in numbers(rng, whole(rng, 1, 8)).tolist()]


FIRST_VISIT = Exercise(
    first_visit,
    "Go through each episode backwards, and add up G. A step is the first visit to its state if no "
    "earlier step of the episode has that state. Average the G of those steps.",
    lambda rng: [_episode(rng) for _ in range(whole(rng, 1, 6))],
    {
        **mistakes.average_mistakes("G", "V[S]", "N[S]"),
        **mistakes.RETURN_MISTAKES,
        **mistakes.VISIT_MISTAKES,
        mistakes.NOT_RESET: {"G = 0.0": "G = G if V else 0.0"},
        mistakes.WHOLE_RETURN: {"R + G": "sum(R for _, R in episode)"},
        "A state counts only in its first episode. Count its first visit in every episode.": {
            "states[:t]": "[*states[:t], *V]"
        },
    },
)


def gradient_step(theta: Floats, x: Floats, G: float, alpha: float) -> Floats:
    return theta + alpha * (G - float(theta @ x)) * x


def _gradient_case(rng: np.random.Generator) -> tuple[Any, ...]:
    d = whole(rng, 1, 6)
    return numbers(rng, d), numbers(rng, d), number(rng), fraction(rng)


GRADIENT_STEP = Exercise(
    gradient_step,
    "The estimate is theta @ x, and its gradient is x. Move theta by α × error × gradient.",
    _gradient_case,
    {
        "You left out x. Multiply the step by it.": {") * x": ")"},
        "You use estimate − G. Use G − estimate.": {"theta +": "theta -"},
        "You use theta * x as the estimate. Use theta @ x.": {"float(theta @ x)": "theta * x"},
        "You multiply x by G. Multiply it by G − estimate.": {" - float(theta @ x)": ""},
    },
)


class Neighbours(mc.SimpleLearner):
    def __init__(self, policy: Floats, reach: int) -> None:
        self.policy, self.reach = policy, reach

    def start(self, task: TaskInfo, rng: np.random.Generator) -> None:
        self.gamma = task.discount
        self.V, self.N = np.zeros(task.n_states), np.zeros(task.n_states)

    def update(self, episode: Episode) -> None:
        G = 0.0
        for t in reversed(range(len(episode))):
            S, _, R = episode[t]
            G = R + self.gamma * G
            near = slice(max(S - self.reach, 0), S + self.reach + 1)
            self.N[near] += 1
            self.V[near] += (G - self.V[near]) / self.N[near]


def _long_walk() -> Iterator[Any]:
    walk = RandomWalk(1000, stride=100)
    yield "a walk with 1000 states", walk, 150, {"policy": walk.uniform_policy(), "reach": 50}


NEIGHBOURS = LearnerExercise(
    Neighbours,
    "Keep V and a count N for each state. Go backwards to compute G, and update a slice of both "
    "arrays at each step. A slice leaves out its upper end, and its start must not be below 0.",
    lambda rng: random_episodes(rng, whole(rng, 2, 9), reach=whole(rng, 0, 4)),
    {
        **mistakes.average_mistakes("G", "self.V[near]", "self.N[near]"),
        **mistakes.LEARNER_MISTAKES,
        "You count only the first visit to a state in each episode. Count every visit.": {
            "near = ": "near = [] if S in [step[0] for step in episode[:t]] else "
        },
        "Only the state S itself learns. Update its neighbours too.": {"[near]": "[S]"},
        "You leave out the state S + reach. End the slice at S + reach + 1.": {" + 1)": ")"},
        "Your slice can start below 0. Start it at max(S − reach, 0).": {"max": "", ", 0)": ")"},
    },
    table="V",
    tasks=_long_walk,
)
