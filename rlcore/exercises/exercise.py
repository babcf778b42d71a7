"""What an exercise is, and how an answer is judged.

Every exercise is judged in the same steps, which are in `Exercise._judge`. Other kinds of exercise
change only how the answer is run (`_outcome`), what is wrong with that outcome (`_fault`), whether
it is the outcome of a known mistake (`_behaves_as`), and what a right answer is told (`_praise`).
"""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np

from rlcore import _checks
from rlcore._stopping import Failure, attempt
from rlcore.exercises.mistakes import Mistakes, changed
from rlcore.exercises.values import drawn, kind, plain, same, show, show_arguments

Function = Callable[..., Any]
Case = dict[str, Any]  # the arguments, by name
Report = dict[str, str]  # the lines of a message, by label

RETURNS_NONE = (
    "Your function returns None. Add a return statement. If you have one, it may return the result "
    "of a call such as .reverse(), which changes a list and gives None."
)


class Wrong(Exception):
    """Says what is wrong with an answer."""

    def __init__(self, report: Report) -> None:
        lines = {f"{label}:": text for label, text in report.items() if text}
        width = max(map(len, lines))
        super().__init__("\n".join(f"  {label:{width}} {text}" for label, text in lines.items()))
        self.stopped = "stopped" in report


def failure_report(failure: Failure) -> Report:
    return {"stopped" if failure.stopped else "error": failure.what, "at": failure.where}


def or_wrong(heading: Report, call: Function, *arguments: Any) -> Any:
    """What the call returns. If it fails, raise `Wrong` with this heading."""
    result = attempt(call, *arguments)
    if isinstance(result, Failure):
        raise Wrong(heading | failure_report(result))
    return result


@dataclass(eq=False, repr=False)
class Exercise:
    """An exercise of your own, for `check(answer, exercise)`. The answer must return what
    `solution` returns on every case.

    A case is a tuple of arguments, or a dict of them by name, or the argument itself if there is
    only one. `cases` is a list of them, or a function that draws one from a NumPy generator and is
    called 300 times. `mistakes` maps a diagnosis to a function that makes just that mistake, or to
    a list of such functions. An answer that behaves like one of them on every case is given the
    diagnosis. `asked` is shown to a wrong answer. Numbers may be off by `tolerance`, or by one part
    in a million. One call may take `seconds` of processor time.
    """

    solution: Any
    hint: str = "This exercise has no hint."
    cases: Sequence[Any] | Callable[[np.random.Generator], Any] = ()
    mistakes: Mistakes = field(default_factory=dict)
    _: KW_ONLY
    asked: str = ""
    tolerance: float = 1e-9
    seconds: float = 5.0
    _also_shown: ClassVar[tuple[str, ...]] = ()  # entries of a case, after the solution's arguments

    def __post_init__(self) -> None:
        try:
            self._signature = inspect.signature(self.solution)
        except (TypeError, ValueError):
            given = _checks.brief(self.solution)
            raise TypeError(f"solution must be a function in Python, not {given}") from None
        _checks.instance("hint", self.hint, str, "text")
        _checks.instance("asked", self.asked, str, "text")
        _checks.number("tolerance", self.tolerance, 0)
        _checks.number("seconds", self.seconds, 0, 3600, above=0)
        _checks.instance("mistakes", self.mistakes, Mapping, "a dict: diagnosis → function")
        for diagnosis, mistake in self._known_mistakes():
            if not (callable(mistake) or isinstance(mistake, dict)):
                given = _checks.brief(mistake)
                raise TypeError(f"mistakes[{diagnosis!r}] must be a function, not {given}")
        if not callable(self.cases):
            allowed = "a list of cases, or a function that draws one"
            _checks.instance("cases", self.cases, (list, tuple, range, np.ndarray), allowed)
            if not self._cases:
                raise ValueError(f"cases must hold at least one case, not {self.cases!r}")

    def __repr__(self) -> str:
        return f"Exercise({getattr(self.solution, '__name__', '…')})"

    def _judge(self, answer: Any) -> str:
        """Return praise for a right answer. Raise `Wrong` at the smallest case that fails."""

        @cache
        def outcome(index: int) -> Any:
            result = attempt(self._outcome, answer, self._cases[index])
            if isinstance(result, Failure) and result.stopped:
                raise Wrong(self._heading(self._cases[index]) | failure_report(result))
            return result

        for index, case in enumerate(self._cases):
            if fault := self._fault(outcome(index), case):
                diagnosis = self._diagnosis(outcome, index)
                raise Wrong(self._heading(case) | fault | {"likely mistake": diagnosis})
        return self._praise(answer, outcome(len(self._cases) - 1))

    def _diagnosis(self, outcome: Callable[[int], Any], failed: int) -> str:
        """The first mistake that explains the outcome of every case, or "" if none does."""
        order = [failed, *range(len(self._cases))]
        if all(outcome(i) is None for i in order):
            return RETURNS_NONE
        for diagnosis, mistake in self._known_mistakes():
            wrong = changed(self.solution, mistake) if isinstance(mistake, dict) else mistake
            if all(self._behaves_as(outcome(i), wrong, self._cases[i]) for i in order):
                return diagnosis
        return ""

    def _known_mistakes(self) -> list[tuple[str, Any]]:
        return [
            (diagnosis, mistake)
            for diagnosis, versions in self.mistakes.items()
            for mistake in (versions if isinstance(versions, list) else [versions])
        ]

    @cached_property
    def _cases(self) -> list[Case]:
        cases = drawn(self.cases, 300) if callable(self.cases) else self.cases
        return sorted((self._named(i, case) for i, case in enumerate(cases)), key=self._size)

    def _size(self, case: Case) -> Any:
        """A case that is short to write has few numbers, and simple ones."""
        return len(show(case))

    def _named(self, index: int, case: Any) -> Case:
        names = self._signature.parameters
        try:
            if isinstance(case, dict) and (len(names) > 1 or case.keys() == names.keys()):
                return self._signature.bind(**case).arguments
            if isinstance(case, tuple) or (isinstance(case, list) and len(names) > 1):
                return self._signature.bind(*case).arguments
            return self._signature.bind(case).arguments
        except TypeError as error:
            raise TypeError(
                f"cases[{index}] must be a tuple or dict of the solution's arguments "
                f"({', '.join(names)}), not {_checks.brief(case)}: {error}"
            ) from None

    def _heading(self, case: Case) -> Report:
        names = [*self._signature.parameters, *self._also_shown]
        shown = {name: case[name] for name in names if name in case}
        return {"asked": self.asked, "input": show_arguments(shown)}

    def _outcome(self, answer: Any, case: Case) -> Any:
        call = inspect.BoundArguments(self._signature, copy.deepcopy(case))
        return plain(answer(*call.args, **call.kwargs))

    def _fault(self, outcome: Any, case: Case) -> Report:
        """What is wrong with the outcome. The report is empty if nothing is."""
        expected = attempt(self._outcome, self.solution, case)
        if isinstance(expected, Failure):
            inputs = show_arguments(case)
            raise ValueError(f"solution must work on every case, but on {inputs}: {expected.what}")
        if isinstance(outcome, Failure):
            return failure_report(outcome) | {"expected": show(expected)}
        if attempt(self._alike, outcome, expected, case) is True:
            return {}
        if not self._behaves_as(expected, self.solution, case):
            raise ValueError(
                "solution must return equal results each time, such as numbers, lists or dicts, "
                f"but on {show_arguments(case)} it does not"
            )
        if outcome is None or kind(outcome) == kind(expected):
            return {"returned": show(outcome), "expected": show(expected)}
        return {
            "returned": f"{show(outcome)}, which is {kind(outcome)}",
            "expected": f"{show(expected)}, which is {kind(expected)}",
        }

    def _behaves_as(self, outcome: Any, mistake: Function, case: Case) -> bool:
        other = attempt(self._outcome, mistake, case)
        if isinstance(outcome, Failure) and isinstance(other, Failure):
            return outcome.what == other.what
        return attempt(self._alike, outcome, other, case) is True

    def _alike(self, one: Any, other: Any, case: Case) -> bool:
        return same(one, other, self.tolerance)

    def _praise(self, answer: Any, last_outcome: Any) -> str:
        if len(self._cases) == 1:
            return "It passed the test case."
        return f"It passed all {len(self._cases)} test cases."


class ClassExercise(Exercise):
    """The answer is an agent or a learner. A case holds its settings, and what it is to meet."""

    def _named(self, index: int, case: Any) -> Case:
        return dict(case)

    def _instance(self, answer: Any, case: Case, base: type) -> Any:
        """A new object with the case's settings. The answer is its class, or an instance of it."""
        own_class = answer if isinstance(answer, type) else type(answer)
        if not issubclass(own_class, base):
            raise TypeError(f"your answer must be a subclass of {base.__name__}, as in the lesson")
        return own_class(*(copy.copy(case[name]) for name in self._signature.parameters))


@dataclass(eq=False, repr=False, kw_only=True)
class Goal(Exercise):
    """Any answer that does well enough is right, so there are no cases to compare."""

    judge: Callable[[Any], str]  # It returns praise, or raises `Wrong`.

    def __post_init__(self) -> None:
        """There are no cases to check."""

    def _judge(self, answer: Any) -> str:
        return self.judge(answer)
