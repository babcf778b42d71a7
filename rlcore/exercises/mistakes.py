"""Known mistakes, and those that several exercises share.

In the lessons' exercises, a mistake is written as a change to the text of the solution. For
example, {"/ n": "/ (n + 1)"} is the solution with "/ (n + 1)" in place of every "/ n". The changed
solution is run like any answer, so functions, agents and learners are all diagnosed in one way.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

Change = dict[str, str]  # a piece of the solution's text, and what is written in its place
Mistake = Change | Callable[..., Any]
Mistakes = Mapping[str, Mistake | list[Any]]  # by diagnosis; a list holds versions of one mistake

STEP_SIZES = [0.001, 0.005, 0.01, 0.02, 0.03, *(percent / 100 for percent in range(5, 100, 5))]


def source_of(solution: Any) -> str:
    return textwrap.dedent(inspect.getsource(solution))


def changed(solution: Any, change: Change) -> Any:
    """The function or class that we get by making this change to the solution's text."""
    source = source_of(solution)
    for old, new in change.items():
        if old not in source:
            raise ValueError(f"a mistake must change text that is in the solution, not {old!r}")
        source = source.replace(old, new)
    namespace = dict(vars(inspect.getmodule(solution)))
    exec(source, namespace)
    return namespace[solution.__name__]


def average_mistakes(target: str, Q: str, N: str) -> Mistakes:
    """For a solution that takes an average, and writes it as Q += (target - Q) / N."""
    noun, step = "return" if target == "G" else "reward", f"({target} - {Q}) / {N}"
    return {
        f"You keep only the latest {noun}. Use the average of all.": {step: f"{target} - {Q}"},
        f"You add up the {noun}s. Divide each sum by its count.": {step: target},
        f"You add {noun} / N. Add ({noun} − estimate) / N.": {step: f"{target} / {N}"},
        f"Your step size is constant. For an average, use 1 / N, where N counts the {noun}s.": [
            {step: f"{alpha} * ({target} - {Q})"} for alpha in STEP_SIZES
        ],
    }


NOT_RESET = "G is not reset. Set G = 0 at the start of each episode."
WHOLE_RETURN = "Every step gets the return of the whole episode. Count only the rewards after it."

# For a solution that computes G = R + ... in a loop over reversed(...).
RETURN_MISTAKES: Mistakes = {
    "You use only the next reward. Use the return G, which includes the later rewards.": {
        "G = R +": "G = R + 0 *"
    },
    "You add up G from the start of the episode. Go backwards from its end.": {"reversed": "list"},
}

# For a learner, which also has the discount.
LEARNER_MISTAKES: Mistakes = {
    **RETURN_MISTAKES,
    "You do not use the discount. Write G = R + γ G, with task.discount.": {"self.gamma * ": ""},
    NOT_RESET: {"G = 0.0": "G = getattr(self, 'G', 0.0)", "G = R +": "G = self.G = R +"},
    WHOLE_RETURN: {
        "R + self.gamma * G": "sum(self.gamma**i * step[2] for i, step in enumerate(episode))"
    },
}

# For a solution that finds a first visit by looking at the steps [:t].
VISIT_MISTAKES: Mistakes = {
    "You count every visit. In each episode, count only the first visit.": {"[:t]": "[:0]"},
    "You count the last visit. Count the first: when you go backwards, you meet it last.": {
        "[:t]": "[t + 1 :]"
    },
}

Q_MISTAKES: Mistakes = {
    **average_mistakes("G", "self.Q[S, A]", "self.N[S, A]"),
    **LEARNER_MISTAKES,
    **VISIT_MISTAKES,
    "You count the first visit to each state. Count the first visit to each pair (S, A).": {
        "(S, A) not in pairs[:t]": "S not in dict(pairs[:t])"
    },
    "You learn only from the first step of an episode. Learn from the first visit to each pair.": {
        "(S, A) not in pairs[:t]": "t == 0"
    },
}
