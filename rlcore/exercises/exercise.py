"""What an exercise is, and how an answer is judged."""

import copy
import dis
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np

Function = Callable[..., Any]

TRIALS = 4000  # calls for each case of a random exercise
SURPRISE = 5  # standard errors: a right answer fails less than once in ten thousand checks


class Wrong(Exception):
    """Says what is wrong with an answer."""


def show(value: Any) -> str:
    """A value as a student would type it."""
    if isinstance(value, np.random.Generator):
        return "rng"
    if isinstance(value, np.ndarray | np.generic):
        return show(value.tolist())
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        inside = ", ".join(map(show, value[:12])) + ", …" * (len(value) > 12)
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return textwrap.shorten(repr(value), 200)


def same(given: Any, expected: Any, tolerance: float) -> bool:
    """Equal up to rounding; a list, a tuple and an array are all as good as each other."""
    if isinstance(expected, Mapping):
        keys_agree = isinstance(given, Mapping) and given.keys() == expected.keys()
        return keys_agree and all(same(given[key], expected[key], tolerance) for key in expected)
    if isinstance(expected, np.ndarray):
        return same(given, expected.tolist(), tolerance)
    if isinstance(expected, list | tuple):
        listed = given.tolist() if isinstance(given, np.ndarray) else given
        lengths_agree = isinstance(listed, list | tuple) and len(listed) == len(expected)
        return lengths_agree and all(map(same, listed, expected, repeat(tolerance)))
    if isinstance(given, np.ndarray | np.generic) and given.ndim == 0:
        given = given.item()
    return isinstance(given, int | float) and bool(
        np.isclose(given, expected, 1e-6, tolerance, equal_nan=True)
    )


def untouched(answer: Any) -> bool:
    """Whether the body is still `...`; of a class, whether that of `choose` is."""
    function = getattr(answer, "choose", None) if isinstance(answer, type) else answer
    if not inspect.isfunction(function):
        return False
    return all(
        step.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or (step.opname in ("LOAD_CONST", "RETURN_CONST") and step.argval is None)
        for step in dis.get_instructions(function)
    )


def _attempt(call: Function, *arguments: Any) -> Any:
    """What the call returns, or the exception that it raises."""
    try:
        with np.errstate(all="ignore"):
            return call(*arguments)
    except Exception as error:  # A student's code may raise anything.
        return error


def _call(function: Function, case: dict[str, Any], *more: Any) -> Any:
    return function(*copy.deepcopy(list(case.values())), *more)


@dataclass
class Exercise:
    """An answer must return what `solution` returns on every case.

    `mistakes` maps a diagnosis to a function that makes just that mistake. An answer that behaves
    like one of them gets its diagnosis.
    """

    solution: Any
    hint: str
    cases: Sequence[dict[str, Any]] = ()
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    tolerance: float = 1e-9  # more for an answer that is itself an estimate

    def judge(self, answer: Any) -> str:
        """Praise in one line, or raise `Wrong`."""
        outcomes = [_attempt(self.outcome, answer, case) for case in self.cases]
        for case, outcome in zip(self.cases, outcomes, strict=True):
            expected = self.expected(self.solution, case)
            if not self._alike(outcome, expected):
                inputs = ", ".join(f"{name}={show(value)}" for name, value in case.items())
                failed = isinstance(outcome, Exception)
                lines = [
                    f"  input:    {inputs}",
                    f"  raised:   {type(outcome).__name__}: {outcome}"
                    if failed
                    else f"  returned: {self.describe(outcome)}",
                    f"  expected: {self.describe(expected)}",
                ]
                raise Wrong("\n".join(lines + self._diagnosis(outcomes)))
        return f"all {len(self.cases)} cases agree"

    def _diagnosis(self, outcomes: list[Any]) -> list[str]:
        if all(outcome is None for outcome in outcomes):
            return ["  likely mistake: the function has no return statement"]
        for name, mistake in self.mistakes.items():
            symptoms = (_attempt(self.expected, mistake, case) for case in self.cases)
            if all(map(self._alike, outcomes, symptoms)):
                return [f"  likely mistake: {name}"]
        return []

    def _alike(self, outcome: Any, expected: Any) -> bool:
        if isinstance(outcome, Exception) or isinstance(expected, Exception):
            return type(outcome) is type(expected) and str(outcome) == str(expected)
        return self.agree(outcome, expected)

    def outcome(self, function: Function, case: dict[str, Any]) -> Any:
        return _call(function, case)

    def expected(self, function: Function, case: dict[str, Any]) -> Any:
        return self.outcome(function, case)

    def agree(self, outcome: Any, expected: Any) -> bool:
        return same(outcome, expected, self.tolerance)

    def describe(self, outcome: Any) -> str:
        return show(outcome)


@dataclass
class RandomExercise(Exercise):
    """The answer takes `rng` last and returns a random whole number. Only how often each number
    comes up is judged, so it may draw its random numbers in any way."""

    def outcome(self, function: Function, case: dict[str, Any], trials: int = TRIALS) -> Any:
        rng = np.random.default_rng(trials)
        drawn = [_call(function, case, rng) for _ in range(trials)]
        for value in drawn:
            if isinstance(value, bool) or not isinstance(value, int | np.integer):
                return None if value is None else f"a {type(value).__name__}, not an int"
        values, counts = np.unique(drawn, return_counts=True)
        return dict(zip(values.tolist(), (counts / trials).tolist(), strict=True))

    def expected(self, function: Function, case: dict[str, Any]) -> Any:
        return self.outcome(function, case, TRIALS + 1)  # Another count brings another seed.

    def agree(self, outcome: Any, expected: Any) -> bool:
        if not (isinstance(outcome, dict) and isinstance(expected, dict)):
            return bool(outcome == expected)
        for value in outcome.keys() | expected.keys():
            one, other = outcome.get(value, 0), expected.get(value, 0)
            share = (one + other) / 2
            if abs(one - other) > SURPRISE * np.sqrt(2 * share * (1 - share) / TRIALS):
                return False
        return True

    def describe(self, outcome: Any) -> str:
        if not isinstance(outcome, dict):
            return str(outcome)
        shares = ", ".join(f"{value} ({share:.0%})" for value, share in outcome.items())
        return f"over {TRIALS:,} calls, {shares}"
