"""The three calls that a student makes."""

import ast
import inspect
import re
from typing import Any

from rlcore import _checks
from rlcore.exercises import bandits, blackjack, contextual, control, prediction, thompson
from rlcore.exercises.exercise import Exercise, Wrong, untouched

EXERCISES: dict[str, Exercise] = {
    exercise.solution.__name__: exercise
    for lesson in (bandits, thompson, contextual, prediction, blackjack, control)
    for exercise in lesson.EXERCISES
}


def _find(answer: Any) -> tuple[str, Exercise]:
    name = answer if isinstance(answer, str) else getattr(answer, "__name__", type(answer).__name__)
    return name, EXERCISES[_checks.one_of("the exercise's name", name, EXERCISES)]


def check(answer: Any) -> None:
    """Try your function, or class, and say how it did. Its name says which exercise it answers."""
    name, exercise = _find(answer)
    if isinstance(answer, str):
        raise TypeError(f"answer must be the function itself, not {answer!r}: write check({name})")
    if untouched(answer):
        print(f"{name}: not attempted yet. For help, run hint({name}) or solution({name}).")
        return
    try:
        print(f"{name}: correct; {exercise.judge(answer)}.")
    except Wrong as wrong:
        print(f"{name}: not right yet.\n{wrong}")
    except Exception as error:  # A student's code may raise anything.
        print(f"{name}: not right yet.\n  raised:   {type(error).__name__}: {error}")


def hint(answer: Any) -> None:
    """A nudge for an exercise, given your function or its name."""
    print(_find(answer)[1].hint)


def solution(answer: Any) -> None:
    """One right answer to an exercise, given your function or its name."""
    print(_without_annotations(inspect.getsource(_find(answer)[1].solution)))


def _without_annotations(source: str) -> str:
    """The lessons are written without type annotations, and do not import the names in ours."""
    for node in ast.walk(ast.parse(original := source)):
        for field, lead in ("annotation", ": "), ("returns", " -> "):
            if annotation := getattr(node, field, None):
                text = re.escape(f"{lead}{ast.get_source_segment(original, annotation)}")
                source = re.sub(rf"{text}(?=[,):\n]| =)", "", source)
    return source
