"""The exercises of lesson 04."""

from typing import Any

import numpy as np

from rlcore import montecarlo as mc
from rlcore.batch import Floats
from rlcore.exercises.averaging import LearnerExercise, Rule, known_episodes
from rlcore.exercises.exercise import Exercise
from rlcore.exercises.values import fraction, number, numbers, whole
from rlcore.tasks import RandomWalk


def returns(rewards: list[float], gamma: float) -> list[float]:
    G, backwards = 0.0, []
    for R in reversed(rewards):
        G = R + gamma * G
        backwards.append(G)
    return backwards[::-1]


def first_visit(episodes: list[list[tuple[str, float]]]) -> dict[str, float]:
    seen: dict[str, list[float]] = {}
    for episode in episodes:
        G, first = 0.0, {}
        for S, R in reversed(episode):
            G += R
            first[S] = G  # An earlier visit overwrites a later one.
        for S, G in first.items():
            seen.setdefault(S, []).append(G)
    return {S: sum(found) / len(found) for S, found in seen.items()}


def gradient_step(theta: Floats, x: Floats, G: float, alpha: float) -> Floats:
    return theta + alpha * (G - float(theta @ x)) * x


class Neighbours(mc.SimpleLearner):
    def __init__(self, policy: Floats, reach: int) -> None:
        self.policy, self.reach = policy, reach

    def start(self, task: Any, rng: np.random.Generator) -> None:
        self.gamma = task.discount
        self.V, self.N = np.zeros(task.n_states), np.zeros(task.n_states)

    def update(self, episode: Any) -> None:
        G = 0.0
        for S, _, R in reversed(episode):
            G = R + self.gamma * G
            near = slice(max(S - self.reach, 0), S + self.reach + 1)
            self.N[near] += 1
            self.V[near] += (G - self.V[near]) / self.N[near]


def _near(S: int, A: int, reach: int) -> slice:
    return slice(max(S - reach, 0), S + reach + 1)


def _walks() -> Any:
    for states, right in (1000, 0.5), (100, 0.6):
        walk = RandomWalk(states, stride=states // 10)
        yield f"a walk of {states} states", walk, 150, [walk.leaning(right), states // 20]


def _averaging(pick: Any, combine: Any = np.mean) -> Any:
    """Prediction that keeps pick(returns after each visit, all rewards) from each episode."""

    def predict(episodes: list[list[tuple[str, float]]]) -> dict[str, float]:
        seen: dict[str, list[float]] = {}
        for episode in episodes:
            rewards = [R for _, R in episode]
            for state in dict(episode):
                after = [sum(rewards[t:]) for t, (S, _) in enumerate(episode) if state == S]
                seen.setdefault(state, []).extend(pick(after, rewards))
        return {state: combine(found) for state, found in seen.items()}

    return predict


def _episode(rng: np.random.Generator) -> list[tuple[str, float]]:
    return [("abcde"[whole(rng, 0, 4)], R) for R in numbers(rng, whole(rng, 1, 8)).tolist()]


EXERCISES = [
    Exercise(
        returns,
        "Work backwards: the last return is the last reward, and G = R + γ × (the next G).",
        lambda rng: (numbers(rng, whole(rng, 1, 20)).tolist(), fraction(rng)),
        {
            "the list is backwards; G_0 comes first": lambda r, g: returns(r, g)[::-1],
            "the discount is not used": lambda r, g: returns(r, 1),
            "these sum the past rewards, not the future ones": lambda r, g: returns(r[::-1], g)[
                ::-1
            ],
            "it starts at R_{t+2}; start at R_{t+1}": lambda r, g: [*returns(r, g)[1:], 0],
            "it discounts the first reward too": lambda r, g: [g * G for G in returns(r, g)],
            "it discounts from the episode's start, not from t": lambda r, g: [
                g**t * G for t, G in enumerate(returns(r, g))
            ],
            "this is G_0 alone; return a list with every G_t": lambda r, g: returns(r, g)[0],
        },
    ),
    Exercise(
        first_visit,
        "Go through each episode backwards, and store G under its state. The last to be stored is "
        "the first visit's.",
        lambda rng: [_episode(rng) for _ in range(whole(rng, 1, 6))],
        {
            "this is every-visit: each state counts once an episode": _averaging(lambda G, r: G),
            "this is the last visit; going backwards, it is met first": _averaging(
                lambda G, r: G[-1:]
            ),
            "it counts rewards from before the visit": _averaging(lambda G, r: [sum(r)]),
            "these are sums of returns; divide each by its count": _averaging(
                lambda G, r: G[:1], sum
            ),
            "only a state's first episode counts; start `seen` afresh in each": _averaging(
                lambda G, r: G[:1], lambda found: found[0]
            ),
            "only a state's last episode counts; average over them all": _averaging(
                lambda G, r: G[:1], lambda found: found[-1]
            ),
        },
    ),
    Exercise(
        gradient_step,
        "The estimate is theta @ x, and its gradient is x.",
        lambda rng: (
            numbers(rng, d := whole(rng, 1, 6)),
            numbers(rng, d),
            number(rng),
            fraction(rng),
        ),
        {
            "the error is not multiplied by the gradient x": lambda w, x, G, a: w + a * (G - w @ x),
            "it uses estimate − G; the error is the reverse": lambda w, x, G, a: (
                w - a * (G - w @ x) * x
            ),
            "its estimate is theta * x; use the sum theta @ x": lambda w, x, G, a: (
                w + a * (G - w * x) * x
            ),
            "it steps by the return; step by the error": lambda w, x, G, a: w + a * G * x,
        },
    ),
    LearnerExercise(
        Neighbours,
        "Keep V and a count N for each state. Go backwards for G, and update a whole slice of both "
        "at each step. A slice leaves out its upper end, and a negative start counts from the end.",
        lambda rng: known_episodes(rng, whole(rng, 2, 9), policy=True, reach=whole(rng, 0, 4)),
        table="V",
        rule=Rule(visits=slice(None), key=lambda S, A: S, cells=_near),
        tasks=_walks,
        slips={
            "it uses first visits only; use every visit": {"visits": slice(1)},
            "only the state itself learns": {"cells": lambda S, A, reach: S},
            "the state S + reach is left out": {
                "cells": lambda S, A, r: slice(max(S - r, 0), S + r)
            },
            "near the left end the slice starts below 0, and so counts from the back": {
                "cells": lambda S, A, reach: slice(S - reach, S + reach + 1)
            },
        },
    ),
]
