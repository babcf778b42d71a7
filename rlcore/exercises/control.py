"""The exercises of lesson 06."""

from typing import Any

import numpy as np

from rlcore import exact
from rlcore.batch import Floats
from rlcore.exercises.exercise import Exercise, Wrong, show
from rlcore.tasks import TabularTask, Task
from rlcore.tasks.task import checked_policy


def greedy_policy(q: Floats) -> Floats:
    policy = np.zeros(q.shape)
    policy[np.arange(len(q)), q.argmax(axis=1)] = 1
    return policy


def soft_probabilities(q: Floats, epsilon: float) -> Floats:
    probabilities = np.full(len(q), epsilon / len(q))
    probabilities[q.argmax()] += 1 - epsilon
    return probabilities


def my_control(task: Task, epsilon: float, episodes: int, rng: np.random.Generator) -> Floats:
    policy = task.uniform_policy()
    Q, N = np.zeros(policy.shape), np.zeros(policy.shape)
    for _ in range(episodes):
        G, first = 0.0, {}
        for S, A, R in reversed(task.episode(policy, rng)):
            G += R
            first[S, A] = G
        for (S, A), G in first.items():
            N[S, A] += 1
            Q[S, A] += (G - Q[S, A]) / N[S, A]
            policy[S] = epsilon / task.n_actions
            policy[S, Q[S].argmax()] += 1 - epsilon
    return policy


class _LearnsTheBestSoftPolicy(Exercise):
    EPSILON, EPISODES = 0.3, 4000

    def judge(self, answer: Any) -> str:
        # Waiting pays only once the later choice is right, and the quick reward comes first.
        table: Any = {
            "early": {"take": [(1, None, 1)], "wait": [(1, "late", -1)]},
            "late": {"take": [(0.5, None, 5), (0.5, None, 7)], "wait": [(1, None, -3)]},
        }
        task, rng = TabularTask(table, start="early"), np.random.default_rng(0)
        case = {"task": task, "epsilon": self.EPSILON, "episodes": self.EPISODES, "rng": rng}
        inputs = f"  input:    states early and late, actions take and wait, ε = {self.EPSILON}"
        returned = self.outcome(answer, case)
        try:
            policy = checked_policy(task, returned, "the result")
        except (TypeError, ValueError) as error:
            raise Wrong(
                f"{inputs}\n  returned: {show(returned)}\n  expected: a policy; {error}\n"
                "  likely mistake: it returns Q, or nothing, or its rows do not add up to 1"
            ) from None
        value, best = (
            exact.evaluate(task, policy).start_value,
            exact.solve(task, epsilon=self.EPSILON),
        )
        soft = policy.min() >= self.EPSILON / 2 - 1e-9
        if soft and value > best.start_value - 1e-6:
            return f"its policy is worth exactly {value:.3f}, the best that is ε-soft"
        if not soft:
            mistake = "the policy is not ε-soft: every action needs at least ε / |A|"
        elif np.allclose(policy, 0.5):
            mistake = "the policy is never improved"
        elif policy.argmax(axis=1).tolist() == [0, 0]:
            mistake = "Q averages the next reward, or G is summed from the start, not the end"
        elif policy.argmax(axis=1).tolist() == [1, 0]:
            mistake = "it explores too much: an action that is not greedy gets just ε / |A|"
        else:
            mistake = "the greedy action is not the one with the highest Q"
        raise Wrong(
            f"{inputs}\n  returned: {show(policy)}, worth {value:.3f}\n"
            f"  expected: {show(best.policy)}, worth {best.start_value:.3f}\n"
            f"  likely mistake: {mistake}"
        )


def _soft_with(others: Any, greedy: Any) -> Any:
    return lambda q, e: np.where(q == q.max(), greedy(e, len(q)), others(e, len(q)))


EXERCISES = [
    Exercise(
        greedy_policy,
        "Start from zeros of q's shape. In row s, put a 1 at q[s].argmax().",
        [{"q": np.array([[0.1, 0.5], [-1.0, -2.0], [3.0, 0.7]])}, {"q": np.array([[2.0, 5, 1]])}],
        {
            "these are actions; a policy has a row of probabilities": lambda q: q.argmax(axis=1),
            "the best is taken down each column, not along each row": lambda q: q == q.max(axis=0),
            "it takes one maximum for all states": lambda q: q == q.max(),
            "it picks the lowest value": lambda q: greedy_policy(-q),
        },
    ),
    Exercise(
        soft_probabilities,
        "Give every action ε / len(q). Then give the best one 1 − ε on top.",
        [
            {"q": np.array([1.0, 3.0]), "epsilon": 0.1},
            {"q": np.array([-1.0, -4, -2, -3]), "epsilon": 0.4},
        ],
        {
            "the greedy action misses its own share of ε": _soft_with(
                lambda e, n: e / n, lambda e, n: 1 - e
            ),
            "it shares ε among the other actions only": _soft_with(
                lambda e, n: e / (n - 1), lambda e, n: 1 - e
            ),
            "ε is not divided among the actions": _soft_with(lambda e, n: e, lambda e, n: 1 - e),
        },
    ),
    _LearnsTheBestSoftPolicy(
        my_control,
        "Start from the loop for exploring starts. Leave out `first`, and after each update set "
        "policy[S] to the ε-greedy probabilities of Q[S].",
    ),
]
