"""The calls that a student makes."""

import ast
import copy
import dis
import inspect
import re
import textwrap
from typing import Any, TypeVar

from rlcore import _checks, _printing, _progress
from rlcore.bandits import Agent, SimpleAgent
from rlcore.exercises import bandits, blackjack, contextual, control, guard, prediction, thompson
from rlcore.exercises.exercise import Exercise, Wrong
from rlcore.montecarlo import SimpleLearner

EXERCISES: dict[str, Exercise] = {
    exercise.solution.__name__: exercise
    for lesson in (bandits, thompson, contextual, prediction, blackjack, control)
    for exercise in lesson.EXERCISES
}
T = TypeVar("T")

_runaways: dict[str, Any] = {}  # by name, the last answer that a check had to stop


def _name(answer: Any) -> str:
    return answer if isinstance(answer, str) else getattr(answer, "__name__", type(answer).__name__)


def _find(answer: Any) -> Exercise:
    if isinstance(answer, Exercise):
        return answer
    return EXERCISES[_checks.one_of("the exercise's name", _name(answer), EXERCISES)]


def _untouched(answer: Any) -> bool:
    """Whether the body is still `...`; of an agent, that of `choose`; of a learner, of `update`."""
    function = getattr(answer, "choose", getattr(answer, "update", answer))
    function = getattr(function, "__func__", function)
    if not inspect.isfunction(function):
        return False
    return all(
        step.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or ("CONST" in step.opname and step.argval is None)  # whose name varies with Python
        for step in dis.get_instructions(function)
    )


def check(answer: Any, exercise: Exercise | None = None, *, strict: bool = False) -> None:
    """Try your function, or class, and say how it did. Its name says which of the lessons'
    exercises it answers, unless an `exercise` is given. With `strict`, an answer that is not right
    raises AssertionError."""
    name, strict = _name(answer), _checks.flag("strict", strict)
    if exercise is not None:
        _checks.instance("exercise", exercise, Exercise, "an Exercise(solution, cases=[...])")
    if isinstance(answer, Exercise) or (exercise and not callable(answer)):
        raise TypeError(f"answer must be a function, not {_checks.brief(answer)}")
    found = exercise or _find(answer)
    if isinstance(answer, str):
        raise TypeError(f"answer must be the function itself, not {answer!r}: write check({name})")
    if _untouched(answer):
        offer = "" if exercise else f" For help, run hint({name}) or solution({name})."
        right, verdict = False, f"not attempted yet.{offer}"
    else:
        right, verdict = _verdict(answer, found)
    if strict and not right:
        raise AssertionError(f"{name}: {verdict}")
    print(f"{name}: {verdict}")


def _verdict(answer: Any, exercise: Exercise) -> tuple[bool, str]:
    with _printing.caught() as printed, _printing.displays_printed(), _progress.without_bars():
        try:
            with guard.limited(exercise.seconds):
                right, verdict = True, f"correct; {exercise._judge(answer)}."
        except Wrong as wrong:
            right, verdict = False, f"not right yet.\n{wrong}"
            if wrong.stopped:
                _runaways[_name(answer)] = answer
        except guard.Stopped as stop:
            right, verdict = False, f"not right yet.\n{Wrong(guard.Crash.of(stop).report())}"
    lines = printed.lines()
    return right, verdict + "\n    ".join(["\n  it printed:", *lines] if lines else [])


def entered(rival: T) -> list[T]:
    """For a lab's list of rivals: a list that holds your agent or learner, labelled as yours. If
    its class is still blank, or `check` had to stop it, this says so, and the list is empty."""
    allowed = "an instance of your agent or learner, as in entered(MyAgent())"
    _checks.instance("rival", rival, (Agent, SimpleAgent, SimpleLearner), allowed)
    name = _name(rival)
    if _untouched(rival):
        print(f"To enter {name}: write it, run its cell, and run this cell again.")
    elif _runaways.get(name) is type(rival):
        print(f"{name} is left out, since its check had to stop it.")
    else:
        vars(rival := copy.copy(rival)).setdefault("label", f"your {name}")
        return [rival]
    return []


def hint(answer: Any) -> None:
    """A nudge for an exercise, given your function, its name, or an `Exercise`."""
    print(_find(answer).hint)


def solution(answer: Any) -> None:
    """One right answer to an exercise, given your function, its name, or an `Exercise`."""
    try:
        print(_without_annotations(textwrap.dedent(inspect.getsource(_find(answer).solution))))
    except (OSError, TypeError, SyntaxError):
        print("This solution's source cannot be shown: it must be written with def.")


def _without_annotations(source: str) -> str:
    """The lessons are written without type annotations, and do not import the names in ours."""
    for node in ast.walk(ast.parse(original := source)):
        for field, lead in ("annotation", ": "), ("returns", " -> "):
            if annotation := getattr(node, field, None):
                text = re.escape(f"{lead}{ast.get_source_segment(original, annotation)}")
                source = re.sub(rf"{text}(?=[,):\n]| =)", "", source)
    return source
