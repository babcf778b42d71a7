"""The exercises of lesson 04."""

from typing import Any

import numpy as np

from rlcore.batch import Floats
from rlcore.exercises.exercise import Exercise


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


def _averaging(pick: Any) -> Any:
    """Prediction that keeps pick(returns after each visit, all rewards) from each episode."""

    def predict(episodes: list[list[tuple[str, float]]]) -> dict[str, float]:
        seen: dict[str, list[float]] = {}
        for episode in episodes:
            rewards = [R for _, R in episode]
            for state in dict(episode):
                after = [sum(rewards[t:]) for t, (S, _) in enumerate(episode) if state == S]
                seen.setdefault(state, []).extend(pick(after, rewards))
        return {state: sum(found) / len(found) for state, found in seen.items()}

    return predict


EXERCISES = [
    Exercise(
        returns,
        "Work backwards: the last return is the last reward, and G = R + γ × (the next G).",
        [
            {"rewards": [1.0, 2.0, 4.0], "gamma": 1.0},
            {"rewards": [-2.0, 0.0, 0.0, 8.0], "gamma": 0.5},
            {"rewards": [3.0], "gamma": 0.9},
        ],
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
        [
            {"episodes": [[("s", 1.0), ("s", 1.0)]]},
            {
                "episodes": [
                    [("a", 1.0), ("b", 2.0), ("a", 4.0)],
                    [("b", -3.0)],
                    [("b", 0.0), ("a", 10.0)],
                ]
            },
        ],
        {
            "this is every-visit: each state counts once an episode": _averaging(lambda G, r: G),
            "this is the last visit; going backwards, it is met first": _averaging(
                lambda G, r: G[-1:]
            ),
            "it counts rewards from before the visit": _averaging(lambda G, r: [sum(r)]),
        },
    ),
    Exercise(
        gradient_step,
        "The estimate is theta @ x, and its gradient is x.",
        [
            {"theta": np.zeros(3), "x": np.array([0.0, 1.0, 0.0]), "G": 1.0, "alpha": 0.1},
            {"theta": np.array([0.5, -1.0]), "x": np.array([2.0, 0.5]), "G": -1.0, "alpha": 0.2},
        ],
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
]
