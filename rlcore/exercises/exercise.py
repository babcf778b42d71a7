"""What an exercise is, and how an answer is judged."""

import copy
import inspect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.special import bdtr

from rlcore import _checks
from rlcore.exercises.guard import Crash, attempt, beat
from rlcore.exercises.values import kind, plain, same, show, size

Function = Callable[..., Any]
Case = dict[str, Any]  # the arguments, by name
Report = dict[str, str]  # the lines of a message, by label

DRAWN = 300  # cases, when a function draws them
UNLIKELY = 1e-8  # for one count; chance fails a right answer in under one check in 100,000


class Wrong(Exception):
    """Says what is wrong with an answer."""

    def __init__(self, report: Report) -> None:
        lines = (f"  {label + ':':9} {text}" for label, text in report.items() if text)
        super().__init__("\n".join(lines))
        self.stopped = "stopped" in report


@dataclass(eq=False)
class Exercise:
    """An exercise of your own, for `check(answer, exercise)`. The answer must return what
    `solution` returns on every case.

    A case is a tuple of arguments, or a dict of them by name, or the argument itself if there is
    only one. `cases` is a list of them, or a function that draws one from a NumPy generator, and is
    called 300 times. `mistakes` maps a diagnosis to a function that makes just that mistake; an
    answer that behaves like it on every case gets the diagnosis. `asked` is shown to a wrong
    answer. Numbers may be off by `tolerance`, or by one part in a million. One call may take
    `seconds` of processor time.
    """

    solution: Any
    hint: str = "This exercise has no hint."
    cases: Sequence[Any] | Callable[[np.random.Generator], Any] = ()
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    asked: str = ""
    tolerance: float = 1e-9
    seconds: float = 5.0

    def __post_init__(self) -> None:
        try:
            self._signature = inspect.signature(self.solution)
        except (TypeError, ValueError):
            raise TypeError(
                f"solution must be a function in Python, not {_checks.brief(self.solution)}"
            ) from None
        _checks.instance("hint", self.hint, str, "text")
        _checks.instance("asked", self.asked, str, "text")
        _checks.number("tolerance", self.tolerance, 0)
        _checks.number("seconds", self.seconds, 0, 3600, above=0)
        _checks.instance("mistakes", self.mistakes, Mapping, "a dict: diagnosis → function")
        for name, mistake in self.mistakes.items():
            if not callable(mistake):
                raise TypeError(
                    f"mistakes[{name!r}] must be a function, not {_checks.brief(mistake)}"
                )
        if not callable(self.cases):
            allowed = "a list of cases, or a function that draws one"
            _checks.instance("cases", self.cases, (list, tuple, range, np.ndarray), allowed)
            self._cases  # noqa: B018  (A bad case is named now, not at the first check.)

    def __repr__(self) -> str:
        return f"Exercise({getattr(self.solution, '__name__', '…')})"

    def _draw(self, count: int = DRAWN) -> Sequence[Any]:
        rng = np.random.default_rng(0)
        return [self.cases(rng) for _ in range(count)] if callable(self.cases) else self.cases

    @cached_property
    def _cases(self) -> list[Case]:
        """The smallest first."""
        cases = [self._named(index, case) for index, case in enumerate(self._draw())]
        if not cases:
            raise ValueError(f"cases must hold at least one case, not {self.cases!r}")
        return sorted(cases, key=self._size)

    def _size(self, case: Case) -> tuple[int, int]:
        return size(plain(copy.deepcopy(case))), len(show(case))

    def _named(self, index: int, case: Any) -> Case:
        names = self._signature.parameters
        try:
            if isinstance(case, dict) and (len(names) > 1 or case.keys() == names.keys()):
                return self._signature.bind(**case).arguments
            several = isinstance(case, tuple) or (isinstance(case, list) and len(names) > 1)
            return self._signature.bind(*(case if several else [case])).arguments
        except TypeError as error:
            raise TypeError(
                f"cases[{index}] must be a tuple or dict of the solution's arguments "
                f"({', '.join(names)}), not {_checks.brief(case)}: {error}"
            ) from None

    def _judge(self, answer: Any) -> str:
        """Praise in one line, or raise `Wrong`."""

        @cache
        def outcome(index: int) -> Any:
            result = attempt(self._outcome, answer, self._cases[index])
            if isinstance(result, Crash) and result.stopped:
                raise Wrong(self._heading(self._cases[index]) | result.report())
            return result

        for index, case in enumerate(self._cases):
            if fault := self._fault(outcome(index), case):
                diagnosis = self._diagnosis(outcome, index)
                raise Wrong(self._heading(case) | fault | {"likely mistake": diagnosis})
        return f"all {len(self._cases)} cases agree" if index else "its one case agrees"

    def _heading(self, case: Case) -> Report:
        inputs = ", ".join(f"{name}={show(value)}" for name, value in case.items())
        return {"asked": self.asked, "input": inputs}

    def _outcome(self, function: Function, case: Case) -> Any:
        call = inspect.BoundArguments(self._signature, copy.deepcopy(case))
        return plain(function(*call.args, **call.kwargs))

    def _fault(self, outcome: Any, case: Case) -> Report:
        """What is wrong with the outcome. Empty if nothing is."""
        expected = attempt(self._outcome, self.solution, case)
        if isinstance(expected, Crash):
            inputs = self._heading(case)["input"]
            raise ValueError(f"solution must work on every case, but on {inputs}: {expected.what}")
        if isinstance(outcome, Crash):
            return outcome.report() | {"expected": show(expected)}
        if attempt(self._alike, outcome, expected, case) is True:
            return {}
        if attempt(same, attempt(self._outcome, self.solution, case), expected) is not True:
            raise ValueError(
                "solution must return equal results each time, such as numbers, lists or dicts, "
                f"but on {self._heading(case)['input']} it does not"
            )
        if outcome is None or kind(outcome) == kind(expected):
            return {"returned": show(outcome), "expected": show(expected)}
        pair = ("returned", outcome), ("expected", expected)
        return {label: f"{show(value)}, which is {kind(value)}" for label, value in pair}

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        return same(one, other, self.tolerance)

    def _diagnosis(self, outcome: Callable[[int], Any], failed: int) -> str:
        order = [failed, *range(len(self._cases))]
        if all(outcome(index) is None for index in order):
            return (
                "it returns None: it has no return statement, or returns a call that works in "
                "place, such as .reverse()"
            )

        def behaves_as(mistake: Function, index: int) -> bool:
            own, case = outcome(index), self._cases[index]
            symptom = attempt(self._outcome, mistake, case)
            if isinstance(own, Crash) and isinstance(symptom, Crash):
                return own.what == symptom.what
            return attempt(self._alike, own, symptom, case) is True

        for name, mistake in self.mistakes.items():
            if all(behaves_as(mistake, index) for index in order):
                return name
        return ""


class Goal(Exercise):
    """Any answer that does well enough is right, so it has no cases, and a `_judge` of its own."""

    def __post_init__(self) -> None:
        self._signature = inspect.signature(self.solution)


def plausible(count: Any, trials: Any, chance: Any) -> Any:
    """Whether the count, or each of an array, is in neither far tail of its binomial law."""
    chance = np.clip(chance, 0.0, 1.0)
    tails = bdtr(count, trials, chance), bdtr(trials - count, trials, 1 - chance)
    return np.minimum(*tails) > UNLIKELY


@dataclass(eq=False, repr=False, kw_only=True)
class RandomExercise(Exercise):
    """The answer takes `rng` last and returns an arm. Only how often each arm comes up is judged,
    against its exact chance, so the answer may draw its random numbers in any way."""

    chances: Function
    telling: Sequence[Any]  # cases that get many calls; the drawn ones get a few each

    def _draw(self, count: int = 80) -> Sequence[Any]:
        drawn = super()._draw(count)
        return [(*case, 4000) for case in self.telling] + [(*case, 150) for case in drawn]

    def _named(self, index: int, case: Any) -> Case:
        names = list(self._signature.parameters)[:-1]
        return dict(zip([*names, "calls"], case, strict=True))

    def _outcome(self, function: Function, case: Case) -> Any:
        *arguments, calls = case.values()
        rng, arms = np.random.default_rng(list(show(case).encode())), Counter[int]()
        for _ in range(calls):
            beat()
            arm = function(*map(copy.copy, arguments), rng)
            if isinstance(arm, bool) or not isinstance(arm, int | np.integer):
                return None if arm is None else f"a value of type {type(arm).__name__}, not an int"
            arms[int(arm)] += 1
        return arms

    def _fault(self, outcome: Any, case: Case) -> Report:
        *arguments, calls = case.values()
        chances = dict(enumerate(self.chances(*arguments)))
        if isinstance(outcome, Counter):
            arms = outcome.keys() | chances.keys()
            if all(plausible(outcome[arm], calls, chances.get(arm, 0)) for arm in arms):
                return {}
            outcome = shares({arm: count / calls for arm, count in outcome.items()})
        own = outcome.report() if isinstance(outcome, Crash) else {"returned": str(outcome)}
        return own | {"expected": shares(chances)}

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        if not (isinstance(one, Counter) and isinstance(other, Counter)):
            return bool(one == other)
        return all(plausible(one[arm], one[arm] + other[arm], 0.5) for arm in one | other)


def shares(of: dict[int, float]) -> str:
    return ", ".join(f"arm {arm} ({of[arm]:.1%})" for arm in sorted(of)[:12] if of[arm])
