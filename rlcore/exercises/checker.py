"""The calls that a student makes."""

import ast
import dis
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from rlcore import _checks, _printing, _progress
from rlcore._stopping import Failure, Stopped, Watchdog
from rlcore.copying import copy_for_run
from rlcore.exercises.exercise import Exercise, Wrong, failure_report
from rlcore.exercises.mistakes import source_of
from rlcore.labels import Labelled

T = TypeVar("T")

LESSON_FILES = "bandits", "thompson", "contextual", "prediction", "blackjack", "control"
MEGABYTES = 400
WAITING = 12  # Code that waits, and so uses no processor time, may take this many times as long.

_checked: dict[Any, Exercise] = {}  # the exercise that each answer was last checked against
_stopped: dict[str, Any] = {}  # by name, the last answer that a check had to stop


def check(answer: Any, exercise: Exercise | None = None, *, strict: bool = False) -> None:
    """Test your function or class, and print the result.

    Its name says which exercise of the lessons it answers, unless you give an `exercise`. With
    `strict=True`, an answer that is not right raises AssertionError.
    """
    name, strict = _name(answer), _checks.flag("strict", strict)
    if isinstance(answer, str):
        raise TypeError(f"answer must be the function itself, not {answer!r}: write check({name})")
    if not (callable(answer) or isinstance(answer, Labelled)):
        raise TypeError(f"answer must be a function or a class, not {_checks.brief(answer)}")
    if exercise is None:
        exercise = _lesson_exercise(name)
    _checks.instance("exercise", exercise, Exercise, "an Exercise(solution, cases=[...])")
    _checked[_key(answer)] = exercise
    if _is_blank(answer):
        right, verdict = (
            False,
            f"not attempted yet. For help, run hint({name}) or solution({name}).",
        )
    else:
        right, verdict = _verdict(answer, exercise)
    if strict and not right:
        raise AssertionError(f"{name}: {verdict}")
    print(f"{name}: {verdict}")


def hint(answer: Any) -> None:
    """Print a hint for an exercise. Give your function, its name, or an `Exercise`."""
    print(_exercise_of(answer).hint)


def solution(answer: Any) -> None:
    """Print one right answer to an exercise. Give your function, its name, or an `Exercise`."""
    right_answer = _exercise_of(answer).solution
    try:
        print(_without_annotations(source_of(right_answer)))
    except (OSError, TypeError, SyntaxError):
        print("This solution cannot be shown, because it was not written with def.")


def entered(rival: T) -> list[T]:
    """A list that holds your agent or learner, labelled as yours, for the rivals of a lab.

    The list is empty if you have not written the class yet, or if `check` had to stop it.
    """
    allowed = "an instance of your agent or learner, as in entered(MyAgent())"
    _checks.instance("rival", rival, Labelled, allowed)
    name = _name(rival)
    if _is_blank(rival):
        print(f"To add {name} to this picture: write it, run its cell, and run this cell again.")
        return []
    if _stopped.get(name) is type(rival):
        print(f"{name} is left out, because check had to stop it. Fix it, and run its cell again.")
        return []
    copy = copy_for_run(rival, np.random.default_rng(0))
    vars(copy).setdefault("label", f"your {name}")
    return [copy]


def lesson_exercises() -> Iterator[tuple[str, Exercise]]:
    """Each exercise with its name. A lesson's file is imported only when its turn comes."""
    for file in LESSON_FILES:
        for value in vars(import_module(f"rlcore.exercises.{file}")).values():
            if isinstance(value, Exercise):
                yield value.solution.__name__, value


def _lesson_exercise(wanted: str) -> Exercise:
    for name, exercise in lesson_exercises():
        if name == wanted:
            return exercise
    names = ", ".join(repr(name) for name, _ in lesson_exercises())
    raise ValueError(f"the exercise's name must be one of {names}, not {wanted!r}")


def _exercise_of(answer: Any) -> Exercise:
    if isinstance(answer, Exercise):
        return answer
    return _checked.get(_key(answer)) or _lesson_exercise(_name(answer))


def _name(answer: Any) -> str:
    return answer if isinstance(answer, str) else getattr(answer, "__name__", type(answer).__name__)


def _key(answer: Any) -> Any:
    """An answer is known by its name, which it keeps when it is rewritten. A lambda has none."""
    return answer if _name(answer) == "<lambda>" else _name(answer)


def _is_blank(answer: Any) -> bool:
    """Whether the body of a function, an agent's `choose` or a learner's `update` does nothing."""
    function = getattr(answer, "choose", getattr(answer, "update", answer))
    function = getattr(function, "__func__", function)
    if not inspect.isfunction(function):
        return False
    return all(
        step.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or ("CONST" in step.opname and step.argval is None)  # The full name varies with Python.
        for step in dis.get_instructions(function)
    )


def _verdict(answer: Any, exercise: Exercise) -> tuple[bool, str]:
    """Whether the answer is right, and the words that say so."""
    watchdog = Watchdog(WAITING * exercise.seconds, MEGABYTES, cpu_seconds=exercise.seconds)
    with _printing.caught() as printed, _progress.without_bars():
        try:
            with np.errstate(all="ignore"):
                right, verdict = True, f"correct. {watchdog.run(lambda: exercise._judge(answer))}"
        except (Wrong, Stopped) as error:
            wrong = error if isinstance(error, Wrong) else Wrong(failure_report(Failure.of(error)))
            right, verdict = False, f"not right yet.\n{wrong}"
            if wrong.stopped:
                _stopped[_name(answer)] = answer
    if printed.lines():
        verdict += "\n    ".join(["\n  Your code printed:", *printed.lines()])
    return right, verdict


def _without_annotations(source: str) -> str:
    """The lessons are written without type annotations, and do not import the names in ours."""
    result = source
    for node in ast.walk(ast.parse(source)):
        for field, sign in ("annotation", ": "), ("returns", " -> "):
            if annotation := getattr(node, field, None):
                text = re.escape(f"{sign}{ast.get_source_segment(source, annotation)}")
                result = re.sub(rf"{text}(?=[,):\n]| =)", "", result)
    return result
